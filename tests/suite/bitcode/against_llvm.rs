//! LLVM reads, links and runs our bitcode.

use std::process::Command;

use super::{assemble, inputs};
use crate::conformance::{assert_same_code, with_intrinsics_sorted};
use crate::llvm::output_of;

/// Checks that LLVM reads our bitcode of `text` as it reads its own, and that ours is not large.
#[track_caller]
fn assert_read_alike(text: &[u8], what: impl std::fmt::Debug) {
    // As we do, `opt` gives a triple its layout. `llvm-as` does not.
    let has = |line: &str| String::from_utf8_lossy(text).contains(line);
    let lacks_layout = has("target triple") && !has("target datalayout");
    let llvm = if lacks_layout { "opt-22" } else { "llvm-as-22" };
    let (ours, llvms) = (assemble(text), output_of(llvm, &[], text));
    assert!(
        ours.len() * 10 <= llvms.len() * 11,
        "{what:?}: {} bytes against {}",
        ours.len(),
        llvms.len()
    );
    let [ours, llvms] = [ours, llvms].map(|bitcode| output_of("llvm-dis-22", &[], &bitcode));
    let [ours, llvms] =
        [ours, llvms].map(|text| with_intrinsics_sorted(String::from_utf8_lossy(&text).into()));
    assert_same_code(&ours, &llvms, what);
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_reads_our_bitcode_as_it_reads_its_own() {
    for (path, text) in inputs() {
        assert_read_alike(&text, path);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn what_clang_makes_for_other_targets_survives() {
    for target in
        ["aarch64-linux-gnu", "i686-pc-windows-msvc", "wasm32", "arm64e-apple-macos", "avr"]
    {
        for level in ["-O0", "-O3"] {
            let options =
                ["-xc++", "-", "-S", "-emit-llvm", "-o-", "-g", "-w", level, "-target", target];
            let text = output_of("clang-22", &options, include_bytes!("sample.cpp"));
            assert_read_alike(&text, (target, level));
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn clang_links_it_with_and_without_lto() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["program.bc", "program"].map(|name| folder.path().join(name));
    let [bitcode, program] = paths.each_ref().map(|path| path.to_str().unwrap());
    std::fs::write(bitcode, assemble(include_str!("text/block-addresses.ll"))).unwrap();
    for options in [&[][..], &["-flto"], &["-flto", "-Xlinker"]] {
        // With `-Xlinker`, the linker gets our bytes as they are.
        output_of("clang-22", &[options, &[bitcode, "-o", program]].concat(), b"");
        assert_eq!(Command::new(program).status().unwrap().code(), Some(42), "{options:?}");
    }
    // This loads each function only when it gets to it.
    let linked = output_of("llvm-link-22", &["-S", bitcode], b"");
    assert!(String::from_utf8_lossy(&linked).contains("ret ptr blockaddress(@jump, %two)"));
}
