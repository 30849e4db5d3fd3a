//! The layout strings that LLVM 22's code generators expect for common targets.

/// How a target's object files spell symbols, which its layout string states.
#[derive(Clone, Copy)]
enum Objects {
    Elf,
    MachO,
    Coff,
}

/// `None` for a target that has no preset. A wrong layout miscompiles, so variants with an ABI of
/// their own get none rather than a near one.
pub(super) fn layout_string(triple: &str) -> Option<&'static str> {
    use Objects::{Coff, Elf, MachO};

    let (architecture, rest) = triple.split_once('-')?;
    let has = |names: &[&str]| {
        rest.split('-').any(|part| names.iter().any(|name| part.starts_with(name)))
    };
    let objects = if has(&["apple", "darwin", "macos", "ios", "macho"]) {
        MachO
    } else if has(&["windows", "mingw", "uefi"]) {
        Coff
    } else {
        Elf
    };
    let is_known = match objects {
        Elf => {
            has(&["linux", "freebsd", "netbsd", "openbsd", "fuchsia", "none", "elf"])
                || rest == "unknown-unknown"
        }
        MachO | Coff => !has(&["elf", "coff"]),
    };
    let is_variant = rest.ends_with("x32") || rest.ends_with("ilp32") || has(&["elfiamcu"]);
    let is_arm = ["armv6", "armv7", "armv8", "thumbv6", "thumbv7", "thumbv8"]
        .iter()
        .any(|name| architecture.starts_with(name));
    Some(match (architecture, objects) {
        ("wasm32", _) if has(&["emscripten"]) => {
            "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20"
        }
        ("wasm32", Elf) => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        ("nvptx64", _) => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        _ if !is_known || is_variant => return None,
        ("x86_64", Elf) => {
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        ("x86_64", MachO) => {
            "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        ("x86_64", Coff) => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        ("i386" | "i486" | "i586" | "i686", Elf) => {
            "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
        }
        ("i386" | "i486" | "i586" | "i686", Coff) if has(&["msvc"]) => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
        }
        ("i386" | "i486" | "i586" | "i686", Coff) if has(&["gnu", "mingw"]) => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"
        }
        ("aarch64" | "arm64", Elf) => {
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        ("aarch64" | "arm64" | "arm64e", MachO) => {
            "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32"
        }
        ("aarch64" | "arm64", Coff) if !has(&["uefi"]) => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        (_, Elf)
            if is_arm
                && !architecture.ends_with("eb")
                && (rest.contains("eabi") || has(&["android"])) =>
        {
            "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
        }
        ("riscv32", Elf) => "e-m:e-p:32:32-i64:64-n32-S128",
        ("riscv64" | "loongarch64", Elf) => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        ("powerpc64le", Elf) if has(&["linux"]) => {
            "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"
        }
        ("s390x", Elf) => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
        _ => return None,
    })
}
