//! Running LLVM 22's tools. Tests that do are `#[ignore]`d, and fail if a tool is missing.

use std::io::Write;
use std::process::{Command, Output, Stdio};

/// Runs `program` with `input` on its standard input.
pub fn run(program: &str, arguments: &[&str], input: &[u8]) -> Output {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A tool that stops reading says why in its output.
        scope.spawn(move || _ = stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

/// What `program` prints. It must succeed without a warning, since LLVM only warns of broken debug info.
pub fn output_of(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let output = run(program, arguments, input);
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && complaint.is_empty(),
        "{program}: {}\n{complaint}",
        output.status
    );
    output.stdout
}

/// `text` as LLVM prints it after reading and verifying it.
pub fn reprint(text: impl AsRef<[u8]>) -> String {
    let output = run("llvm-as-22", &["-d", "-disable-output"], text.as_ref());
    let printed = String::from_utf8_lossy(&output.stderr);
    match printed.strip_prefix("Here's the assembly:\n") {
        Some(assembly) if output.status.success() => assembly.to_owned(),
        _ => panic!("llvm-as-22: {}\n{printed}", output.status),
    }
}
