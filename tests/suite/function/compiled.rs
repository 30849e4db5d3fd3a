//! What clang writes for many targets, read and printed again.

use llvm_context::LlvmContext;

use super::{code_of, parsed, text_of};
use crate::llvm::{output_of, reprint};

const TARGETS: [&[&str]; 6] = [
    &["--target=x86_64-linux-gnu", "-march=skylake-avx512", "-ffast-math"],
    &["--target=aarch64-linux-gnu", "-march=armv9-a"],
    &["--target=riscv64-linux-gnu", "-march=rv64gcv"],
    &["--target=x86_64-pc-windows-msvc"],
    &["--target=i686-pc-windows-msvc"],
    &["--target=wasm32", "-fwasm-exceptions"],
];

/// Its functions have an address space of their own. Clang's coroutines for it are not valid IR.
const AVR: &[&str] = &["--target=avr", "-mmcu=atmega328p"];

fn check(language: &[&str], source: &str, targets: &[&[&str]]) {
    for &target in targets {
        for level in [&["-O0"][..], &["-O3"], &["-O1", "-Xclang", "-disable-llvm-passes"]] {
            let arguments =
                [language, target, level, &["-w", "-g", "-S", "-emit-llvm", "-o-", "-"]].concat();
            let text = reprint(output_of("clang-22", &arguments, source.as_bytes()));
            let (ours, llvms) = (text_of(&parsed(&LlvmContext::new(), &text)), code_of(&text));
            for (ours, llvms) in ours.lines().zip(llvms.lines()) {
                assert_eq!(ours, llvms, "{arguments:?}");
            }
            assert_eq!(ours.len(), llvms.len(), "{arguments:?}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn c_prints_as_llvm_prints_it() {
    check(&["-xc"], include_str!("sources/features.c"), &[&TARGETS[..], &[AVR]].concat());
}

#[test]
#[ignore = "needs LLVM 22"]
fn cpp_prints_as_llvm_prints_it() {
    check(&["-xc++", "-std=c++20"], include_str!("sources/features.cpp"), &TARGETS);
}
