//! `llvm-context emit`, run as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::llvm::run;

const BINARY: &str = env!("CARGO_BIN_EXE_llvm-context");
const INPUT: &[u8] = b"@g = global i8 257";
const PRINTED: &[u8] = b"@g = global i8 1\n";

fn emit(arguments: &[&str], input: &[u8]) -> Output {
    run(BINARY, &[&["emit"], arguments].concat(), input)
}

fn name(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[track_caller]
fn assert_fails(output: Output, code: i32, message: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{said}");
    assert!(said.contains(message), "{said}");
    assert_eq!(output.stdout, b"");
}

#[test]
fn reads_standard_input_and_writes_standard_output() {
    for arguments in [&["-"][..], &["-", "-o", "-"]] {
        let output = emit(arguments, INPUT);
        assert!(output.status.success());
        assert_eq!((&output.stdout[..], &output.stderr[..]), (PRINTED, &b""[..]));
    }
}

#[test]
fn a_file_can_be_rewritten_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.ll");
    fs::write(&file, INPUT).unwrap();
    assert!(emit(&[name(&file), "-o", name(&file)], b"").status.success());
    assert_eq!(fs::read(&file).unwrap(), PRINTED);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn bad_input_leaves_the_output_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.ll"), folder.path().join("new.ll"));
    fs::write(&old, "kept").unwrap();
    for file in [&old, &new] {
        assert_fails(
            emit(&["-", "-o", name(file)], b"@g = global"),
            1,
            "<stdin>:1:12: expected a type",
        );
    }
    assert_eq!(fs::read(&old).unwrap(), b"kept");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn bad_usage_exits_with_2() {
    assert_fails(emit(&[], b""), 2, "<FILE>");
    assert_fails(emit(&["-", "--nonsense"], b""), 2, "--nonsense");
    assert_fails(run(BINARY, &[], b""), 2, "Usage");
}

#[test]
fn what_is_not_assembly_is_named() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(emit(&[name(&folder.path().join("missing.ll"))], b""), 1, "cannot read");
    assert_fails(emit(&[name(folder.path())], b""), 1, "cannot read");
    assert_fails(emit(&["-", "-o", name(folder.path())], INPUT), 1, "cannot write");
    assert_fails(emit(&["-"], b"BC\xC0\xDE\x35\x14"), 1, "llvm-dis");
    for binary in [&b"\x7FELF\x02\x01\x01\0\0"[..], b"\x1F\x8B\x08\0\0\0"] {
        assert_fails(emit(&["-"], binary), 1, "binary data");
    }
    assert_fails(emit(&["-"], b"#include <stdio.h>\nint main() {}"), 1, "clang -S -emit-llvm");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("long.ll");
    fs::write(&file, format!("@s = global [{0} x i8] c\"{1}\"", 1 << 20, "a".repeat(1 << 20)))
        .unwrap();
    let mut command = Command::new(BINARY);
    command.args(["emit", name(&file)]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
#[cfg(unix)]
fn writing_through_a_link_keeps_the_link_and_the_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file.ll"), folder.path().join("link.ll"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("file.ll", &link).unwrap();
    assert!(emit(&["-", "-o", name(&link)], INPUT).status.success());
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), PRINTED);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    assert_fails(emit(&["-", "-o", "/dev/full"], INPUT), 1, "No space left");
}

#[test]
fn the_format_is_the_one_asked_for_or_else_follows_the_extension() {
    let folder = tempfile::tempdir().unwrap();
    let bitcode = emit(&["-", "--format", "bc"], INPUT).stdout;
    assert_eq!(bitcode, crate::bitcode::assemble(INPUT));
    for (file, options, expected) in [
        ("a.bc", &[][..], &bitcode[..]),
        ("a.bc", &["--format", "text"], PRINTED),
        ("a.bc.ll", &[], PRINTED),
        ("a.o", &["--format", "bc"], &bitcode),
    ] {
        let file = folder.path().join(file);
        assert!(emit(&[&["-", "-o", name(&file)], options].concat(), INPUT).status.success());
        assert_eq!(fs::read(&file).unwrap(), expected, "{file:?} {options:?}");
    }
    assert_fails(emit(&["-"], &bitcode), 1, "llvm-dis");
}

#[test]
#[cfg(target_os = "linux")]
fn bitcode_is_not_written_to_a_terminal() {
    // Opening this makes a new terminal.
    const TERMINAL: &str = "/dev/ptmx";
    let terminal = fs::OpenOptions::new().write(true).open(TERMINAL).unwrap();
    let mut command = Command::new(BINARY);
    command.args(["emit", "-", "--format", "bc"]).stdin(Stdio::null()).stdout(terminal);
    assert_fails(command.output().unwrap(), 1, "terminal");
    assert_fails(emit(&["-", "--format", "bc", "-o", TERMINAL], b""), 1, "terminal");
}
