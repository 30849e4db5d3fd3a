//! The layout strings that clang 22 writes for each target.
//!
//! A wrong layout miscompiles, so a combination that clang refuses, or whose ABI is in doubt, gets
//! none rather than a near one.

use std::sync::OnceLock;

use super::DataLayout;
use crate::error::{Error, ErrorKind};
use crate::ir::triple::ObjectFormat::{Coff, Elf, Goff, MachO, Wasm, Xcoff};
use crate::ir::triple::{Architecture, ArmProfile, Environment, Os, Triple};

/// The layout of a triple as a compiler's `--target` takes it.
pub(crate) fn for_triple(triple: &[u8]) -> Option<&'static str> {
    layout_string(Triple::parse(triple))
}

/// The layout of a triple that stands in text.
///
/// `opt` takes the parts of that by their position, and clang in any order, so the two can differ
/// over a short triple such as `x86_64-linux-gnux32`. Where sizes are at stake, there is no layout.
pub(crate) fn for_triple_in_text(triple: &[u8]) -> Option<&'static str> {
    let (for_opt, for_clang) =
        (layout_string(Triple::parse_by_position(triple))?, for_triple(triple)?);
    let agree = for_opt == for_clang
        || DataLayout::parse(for_opt).ok()?.measures_like(&DataLayout::parse(for_clang).ok()?);
    agree.then_some(for_opt)
}

pub(crate) fn for_host() -> Option<&'static str> {
    static HOST: OnceLock<Option<&str>> = OnceLock::new();
    *HOST.get_or_init(|| layout_string(Triple::host()))
}

/// The error for a triple that has no preset.
pub(crate) fn missing(triple: &[u8]) -> Error {
    ErrorKind::NoLayoutPreset { triple: String::from_utf8_lossy(triple).escape_debug().to_string() }
        .into()
}

/// The string that starts with the triple's byte order and goes on with `$rest`.
macro_rules! either_endian {
    ($triple:expr, $rest:literal) => {
        if $triple.is_big_endian { concat!("E-", $rest) } else { concat!("e-", $rest) }
    };
}

fn layout_string(triple: Triple) -> Option<&'static str> {
    use Architecture::*;

    let environment = triple.environment;
    Some(match (triple.architecture, triple.object_format) {
        (X86, _) => x86(triple)?,
        (X86_64, _) => x86_64(triple)?,
        (AArch64, _) => aarch64(triple)?,
        (Arm(profile), _) => arm(triple, profile)?,
        (PowerPc | PowerPc64, _) => powerpc(triple)?,
        (AArch64_32, MachO) => {
            "e-m:o-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32"
        }
        (AmdGcn, Elf) => {
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
             p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-\
             v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        }
        (Avr, Elf) => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        (Bpf | LoongArch64 | RiscV64, Elf) => {
            either_endian!(triple, "m:e-p:64:64-i64:64-i128:128-n32:64-S128")
        }
        (Csky, Elf) => {
            "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-\
             Fi32-n32"
        }
        (Hexagon, Elf) => {
            "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-\
             v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        (LoongArch32 | RiscV32, Elf) => "e-m:e-p:32:32-i64:64-n32-S128",
        (M68k, Elf) => "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
        (Mips, Elf) if !matches!(environment, Environment::N32 | Environment::N64) => {
            either_endian!(triple, "m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64")
        }
        (Mips64, Elf) if environment == Environment::N32 => {
            either_endian!(triple, "m:e-p:32:32-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128")
        }
        (Mips64, Elf) => {
            either_endian!(triple, "m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128")
        }
        (Msp430, Elf) => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        (Nvptx, Elf) => {
            "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
        }
        (Nvptx64, Elf) => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        (RiscV32E, Elf) => "e-m:e-p:32:32-i64:64-n32-S32",
        (Sparc, Elf) => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        (Sparc64, Elf) => "E-m:e-i64:64-i128:128-n32:64-S128",
        (SystemZ, Elf) if triple.os != Os::Zos => {
            "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"
        }
        (SystemZ, Goff) if triple.os == Os::Zos => {
            "E-m:l-p1:32:32-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"
        }
        (Wasm32, Wasm) if triple.os == Os::Emscripten => {
            "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20"
        }
        (Wasm32, Wasm) => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        (Wasm64, Wasm) if triple.os == Os::Emscripten => {
            "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20"
        }
        (Wasm64, Wasm) => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        (Xtensa, Elf) => "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
        _ => return None,
    })
}

fn x86(triple: Triple) -> Option<&'static str> {
    Some(match (triple.object_format, triple.os) {
        (Coff, Os::Windows) if triple.environment == Environment::Msvc => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
        }
        // Rust compiles for UEFI as for MinGW.
        (Coff, Os::Windows | Os::Uefi) => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"
        }
        (_, Os::Windows | Os::Uefi) => return None,
        (Elf, Os::Iamcu) => {
            "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32"
        }
        (MachO, os) if os.is_darwin() => {
            "e-m:o-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:128-n8:16:32-S128"
        }
        (MachO, Os::Other) => {
            "e-m:o-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
        }
        (Elf, os) if !os.is_darwin() => {
            "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
        }
        _ => return None,
    })
}

fn x86_64(triple: Triple) -> Option<&'static str> {
    let is_x32 = triple.environment == Environment::X32;
    Some(match (triple.object_format, triple.os) {
        (_, Os::Iamcu) => return None,
        (Elf, Os::Linux | Os::Other) if is_x32 => {
            "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        _ if is_x32 => return None,
        (Elf, _) => {
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        (MachO, _) => {
            "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        (Coff, Os::Windows | Os::Uefi) => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        _ => return None,
    })
}

fn aarch64(triple: Triple) -> Option<&'static str> {
    Some(match triple.object_format {
        Elf if triple.environment == Environment::Ilp32 => either_endian!(
            triple,
            "m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-\
             S128-Fn32"
        ),
        Elf => either_endian!(
            triple,
            "m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
        ),
        _ if triple.is_big_endian => return None,
        MachO => "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32",
        Coff => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        Goff | Wasm | Xcoff => return None,
    })
}

/// The old procedure call standard, which aligns `i64` to four bytes, lives on in NetBSD and iOS.
fn arm(triple: Triple, profile: ArmProfile) -> Option<&'static str> {
    use Environment::{Android, Eabi, HostedEabi, OpenHarmony};

    let environment = triple.environment;
    let is_embedded = environment == Eabi || profile == ArmProfile::Microcontroller;
    Some(match (triple.object_format, triple.os) {
        (Elf, Os::NetBsd) if !matches!(environment, Android | Eabi | HostedEabi | OpenHarmony) => {
            either_endian!(triple, "m:e-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32")
        }
        (Elf, _) => either_endian!(triple, "m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"),
        _ if triple.is_big_endian => return None,
        (Coff, Os::Windows) => "e-m:w-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
        (MachO, _) if is_embedded && profile == ArmProfile::Watch => return None,
        (MachO, os) if os == Os::Other || is_embedded => {
            "e-m:o-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
        }
        (MachO, os) if os.is_darwin() && profile == ArmProfile::Watch => {
            "e-m:o-p:32:32-Fi8-i64:64-a:0:32-n32-S128"
        }
        (MachO, os) if os.is_darwin() => {
            "e-m:o-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
        }
        _ => return None,
    })
}

fn powerpc(triple: Triple) -> Option<&'static str> {
    use Environment::{ElfV2, HostedEabi, Musl, N32, N64, OpenHarmony, X32};

    let is_64_bit = triple.architecture == Architecture::PowerPc64;
    // These belong to other architectures, and may or may not stand for musl.
    if is_64_bit && matches!(triple.environment, HostedEabi | N32 | N64 | X32) {
        return None;
    }
    // The first ELF ABI, like AIX, calls through descriptors, which have an alignment of their own.
    let has_descriptors = triple.is_big_endian
        && !matches!(triple.environment, ElfV2 | Musl | OpenHarmony)
        && match triple.os {
            Os::FreeBsd => (1..13).contains(&triple.os_version[0]),
            os => os != Os::OpenBsd,
        };
    Some(match (triple.object_format, triple.os) {
        (Xcoff, Os::Aix) if triple.is_big_endian && is_64_bit => {
            "E-m:a-Fi64-i64:64-i128:128-n32:64-f64:32:64-S128-v256:256:256-v512:512:512"
        }
        (Xcoff, Os::Aix) if triple.is_big_endian => "E-m:a-p:32:32-Fi32-i64:64-n32-f64:32:64",
        (_, Os::Aix | Os::Lv2) => return None,
        (Elf, _) if !is_64_bit => either_endian!(triple, "m:e-p:32:32-Fn32-i64:64-n32"),
        (Elf, Os::Linux) if has_descriptors => {
            "E-m:e-Fi64-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"
        }
        (Elf, Os::Linux) => {
            either_endian!(triple, "m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512")
        }
        (Elf, _) if has_descriptors => "E-m:e-Fi64-i64:64-i128:128-n32:64",
        (Elf, _) => either_endian!(triple, "m:e-Fn32-i64:64-i128:128-n32:64"),
        _ => return None,
    })
}
