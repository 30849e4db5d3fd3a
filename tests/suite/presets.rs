//! The data layout of each triple, against recorded values and against clang.

use llvm_context::{DataLayout, ErrorKind};

use crate::llvm;

/// Each triple with its layout: Rust's tier 1 and 2 targets in both spellings, and some others.
fn recorded() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("presets.txt").split("\n\n").flat_map(|paragraph| {
        let (layout, triples) = paragraph.split_once('\n').unwrap();
        triples.split_whitespace().map(move |triple| (triple, layout))
    })
}

#[test]
fn presets_have_their_recorded_values() {
    assert!(recorded().count() > 140);
    for (triple, layout) in recorded() {
        assert_eq!(DataLayout::for_target(triple).unwrap().as_str(), layout, "{triple}");
    }
}

#[test]
fn a_triple_in_doubt_has_no_preset() {
    let triples = "pdp11-unknown-unix armadillo-none riscv64q-linux mips-linux-gnuabin32 \
        riscv64-none-macho aarch64_be-apple-darwin linux-x86_64 é";
    for triple in triples.split(' ').chain([""]) {
        let error = DataLayout::for_target(triple).expect_err(triple);
        assert!(matches!(error.kind(), ErrorKind::NoLayoutPreset { .. }), "{error}");
    }
}

/// Compares the triples that both we and clang know, and counts them.
fn compare_with_clang<T: AsRef<str>>(triples: impl Iterator<Item = T>) -> usize {
    let (mut count, mut differences) = (0, Vec::new());
    for triple in triples {
        let triple = triple.as_ref();
        let Ok(ours) = DataLayout::for_target(triple) else { continue };
        let arguments = ["-target", triple, "-nogpulib", "-S", "-emit-llvm", "-xc", "-o", "-", "-"];
        let module = String::from_utf8(llvm::run("clang-22", &arguments, b"").stdout).unwrap();
        let Some(line) = module.lines().find(|line| line.starts_with("target datalayout")) else {
            continue;
        };
        count += 1;
        if line != format!("target datalayout = \"{ours}\"") {
            differences.push(format!("{triple}: we have {ours}, and clang has {line}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    count
}

#[test]
#[ignore = "needs LLVM 22"]
fn all_of_rusts_targets_have_the_layout_that_clang_writes() {
    let list = llvm::output_of("rustc", &["--print", "target-list"], b"");
    let mut triples: Vec<&str> = str::from_utf8(&list).unwrap().lines().collect();
    triples.extend(recorded().map(|(triple, _)| triple));
    triples.sort_unstable();
    triples.dedup();
    triples.iter().for_each(|triple| drop(DataLayout::for_target(triple).unwrap()));
    assert!(compare_with_clang(triples.iter()) > 250);
}

/// Set `ALL_TRIPLES` to try every pair, which takes minutes.
#[test]
#[ignore = "needs LLVM 22"]
fn odd_spellings_have_the_layout_that_clang_writes() {
    const ARCHITECTURES: &str = "amd64 i386 aarch64 aarch64_be arm64e arm64_32 arm armv7k thumbv7m \
        armv7eb ppc ppc64 ppc64le s390x mips mips64el riscv32 wasm32 wasm64 sparcv9 bpf nvptx";
    const RESTS: &str = "linux none-elf none-eabi elf eabi darwin apple-ios12.1 apple-watchos \
        apple-none-eabi apple-darwin-eabi apple-none-macho none-macho apple-darwin-elf linux-macho \
        windows win32 w64-mingw32 pc-cygwin windows-gnu windows-itanium pc-windows-coreclr \
        pc-windows-elf pc-windows-msvc19.20 pc-windows-gnu-elf pc-windows-macho uefi \
        unknown-none-coff linux-coff netbsd netbsd-eabi unknown-netbsdelf-gnu freebsd12 freebsd14.1 \
        openbsd linux-musl linux-musleabi linux-ohos linux-android21 linux-gnux32 linux-muslx32 \
        linux-gnux32-elf linux-gnu_ilp32 linux-gnuabin32 linux-gnuabi64 gnu-linux none-zos ibm-aix \
        pc-elfiamcu scei-ps4 emscripten wasi unknown-linux-gnu-wasm banana";
    let pairs = ARCHITECTURES.split(' ').flat_map(|architecture| {
        RESTS.split(' ').map(move |rest| format!("{architecture}-{rest}"))
    });
    let step = if std::env::var_os("ALL_TRIPLES").is_some() { 1 } else { 7 };
    assert!(compare_with_clang(pairs.step_by(step)) > 100);
}
