//! The files in `tests/conformance`, against LLVM's recorded answers and against LLVM itself.
//!
//! - `exact`: we print what LLVM prints. Each `.llvm` file is the output of `llvm-as-22 -d`.
//! - `equivalent`: LLVM upgrades these on load, and reads our text as it reads the input.
//! - `invalid`: we refuse them, as LLVM does.
//! - `refused`: we write none of them, since LLVM refuses them or drops their debug info.

use std::path::{Path, PathBuf};

use llvm_context::LlvmContext;

use crate::checks::text_of;
use crate::llvm;

/// Each input of a folder, with its text.
pub fn inputs(folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance").join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

/// `text` as we print it after reading it.
#[track_caller]
pub fn reprint(text: impl AsRef<[u8]>) -> String {
    let cx = LlvmContext::new();
    text_of(&cx.module(cx.parse_module("test.ll", text).unwrap()).unwrap()).unwrap()
}

/// Compares two texts without their comments and empty lines.
#[track_caller]
pub fn assert_same_code(ours: &str, llvms: &str, what: impl std::fmt::Debug) {
    let (mut ours, mut llvms) = (code_lines(ours), code_lines(llvms));
    loop {
        let (our_line, llvms_line) = (ours.next(), llvms.next());
        assert_eq!(our_line, llvms_line, "in {what:?}, ours and then LLVM's");
        if our_line.is_none() {
            return;
        }
    }
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().map(|line| {
        let mut is_quoted = false;
        let comment = line.find(|character| {
            is_quoted ^= character == '"';
            character == ';' && !is_quoted
        });
        line[..comment.unwrap_or(line.len())].trim_end()
    });
    code.filter(|line| !line.is_empty() && *line != r#"source_filename = "<stdin>""#)
}

fn recorded_answer(input: &Path) -> String {
    std::fs::read_to_string(input.with_extension("llvm")).unwrap()
}

#[test]
fn exact_files_print_as_llvm_printed_them() {
    for (path, text) in inputs("exact") {
        assert_same_code(&reprint(text), &recorded_answer(&path), path);
    }
}

#[test]
fn our_own_output_reads_back_and_prints_the_same() {
    for (path, text) in inputs("exact").into_iter().chain(inputs("equivalent")) {
        let once = reprint(text);
        assert_same_code(&reprint(&once), &once, path);
    }
}

#[test]
fn output_does_not_depend_on_what_else_the_context_holds() {
    let cx = LlvmContext::new();
    for (path, text) in inputs("exact").into_iter().rev().chain(inputs("exact")) {
        let module = cx.parse_module("test.ll", &text).unwrap();
        assert_same_code(&cx.display(module).to_string(), &reprint(text), path);
    }
}

#[test]
fn invalid_files_are_refused_with_a_place_and_leave_no_module() {
    let cx = LlvmContext::new();
    for (path, text) in inputs("invalid") {
        let error = cx.parse_module("test.ll", &text).expect_err(&path.to_string_lossy());
        let Some(position) = error.position() else { panic!("{path:?}: {error}") };
        assert!(position.line() > 1, "{path:?} has only a comment on its first line: {error}");
    }
    assert_eq!(cx.modules(), []);
}

#[test]
fn a_file_cut_short_anywhere_is_read_or_refused_with_a_place() {
    let cx = LlvmContext::new();
    for (path, text) in inputs("exact") {
        for length in (0..text.len()).step_by(23) {
            match cx.parse_module("test.ll", &text[..length]) {
                Ok(module) => cx.module(module).unwrap().write_text(std::io::sink()).unwrap(),
                Err(error) => {
                    assert!(error.position().is_some(), "{path:?}: {error}")
                }
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn recorded_answers_are_what_llvm_prints() {
    for (path, text) in inputs("exact") {
        assert_same_code(&recorded_answer(&path), &llvm::reprint(text), path);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_reads_our_text_as_it_reads_the_input() {
    for (path, text) in inputs("equivalent") {
        // We state the layout of a triple, as `opt` does and `llvm-as` does not.
        let ours = reprint(&text);
        let layout = ours.lines().find(|line| line.starts_with("target datalayout")).unwrap_or("");
        let text = [layout.as_bytes(), b"\n", &text].concat();
        let [ours, llvms] = [llvm::reprint(ours), llvm::reprint(text)].map(with_intrinsics_sorted);
        assert_same_code(&ours, &llvms, path);
    }
}

/// LLVM declares the intrinsics that a text only calls in an order of its own.
pub fn with_intrinsics_sorted(text: String) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_by_key(|line| {
        (line.starts_with("declare") && line.contains("@llvm.")).then_some(*line)
    });
    lines.join("\n")
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_refuses_the_invalid_files_too() {
    for (path, text) in inputs("invalid") {
        assert!(!llvm::run("llvm-as-22", &["-disable-output"], &text).status.success(), "{path:?}");
    }
}
