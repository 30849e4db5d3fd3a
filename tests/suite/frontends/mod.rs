//! What clang writes for other languages and under instrumentation, printed as LLVM prints it.

use crate::conformance::{assert_same_code, reprint};
use crate::llvm;

const GLOBALS: &str = include_str!("globals.c");
const KERNEL: &str = include_str!("kernel.cl");

const BUILDS: &[(&str, &str)] = &[
    (GLOBALS, "-x c -g3 -fcommon -fopenmp"),
    (GLOBALS, "-x c -O1 -fsanitize=address,undefined"),
    (GLOBALS, "-x c -O1 -fsanitize=memory -fsanitize-coverage=trace-pc-guard,pc-table"),
    (GLOBALS, "-x c -O2 -g -fsanitize=kcfi -fpseudo-probe-for-profiling"),
    (GLOBALS, "-x c -fprofile-instr-generate -fcoverage-mapping"),
    (GLOBALS, "-x c -O2 -g -flto=thin"),
    (
        include_str!("classes.m"),
        "-x objective-c --target=arm64e-apple-macos14 -fobjc-arc -fblocks -g -O1",
    ),
    (KERNEL, "-x cl --target=spirv64 -g"),
    (KERNEL, "-x cl --target=amdgcn-amd-amdhsa -nogpulib -O2 -g"),
];

#[test]
#[ignore = "needs LLVM 22"]
fn clangs_output_prints_as_llvm_prints_it() {
    for (source, options) in BUILDS {
        let arguments: Vec<_> =
            options.split(' ').chain(["-w", "-S", "-emit-llvm", "-", "-o", "-"]).collect();
        let text = llvm::output_of("clang-22", &arguments, source.as_bytes());
        // LLVM upgrades intrinsics on the first load, and we drop an LTO summary.
        let upgraded = llvm::reprint(text);
        assert_same_code(&reprint(&upgraded), upgraded.split("\n^0 = ").next().unwrap(), options);
    }
}
