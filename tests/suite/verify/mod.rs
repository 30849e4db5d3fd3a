//! The rules of LLVM's verifier, as data: each is a faulty module and its valid twin.

mod attachments;
mod attributes;
mod calls;
mod convergence;
mod damage;
mod debug_info;
mod earlier;
mod exceptions;
mod instructions;
mod intrinsics;
mod random_graphs;
mod random_programs;
mod reporting;
mod symbols;

use llvm_context::{LlvmContext, Result};

use crate::conformance::inputs;
use crate::llvm;

/// A module with `??` in it, what makes it faulty there, what makes it valid, and a part of the error.
pub type Rule = (&'static str, &'static str, &'static str, &'static str);

/// Makes the two tests of a table of rules. A second argument is text that ends every module.
macro_rules! test_rules {
    ($rules:expr) => {
        crate::verify::test_rules!($rules, "");
    };
    ($rules:expr, $ending:expr) => {
        #[test]
        fn faults_are_refused_and_their_twins_written() {
            crate::verify::check_rules($rules, $ending);
        }

        #[test]
        #[ignore = "needs LLVM 22"]
        fn llvm_agrees() {
            crate::verify::confirm_rules($rules, $ending);
        }
    };
}
pub(crate) use test_rules;

#[test]
fn the_refused_conformance_files_are_not_written() {
    for (path, text) in inputs("refused") {
        assert!(read_and_write(str::from_utf8(&text).unwrap()).is_err(), "{path:?}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_complains_of_the_refused_conformance_files() {
    for (path, text) in inputs("refused") {
        assert!(llvm_complaint(&text).is_some(), "{path:?}");
    }
}

/// Reads a module, and writes it as text and as bitcode. Both writers and `verify` must agree.
pub fn read_and_write(text: &str) -> Result<(Vec<u8>, Vec<u8>)> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("a.ll", text)?)?;
    let (mut written, mut bitcode) = (Vec::new(), Vec::new());
    let outcomes = [module.write_text(&mut written), module.write_bitcode(&mut bitcode)];
    let verdict = module.verify();
    for outcome in outcomes {
        assert_eq!(outcome.is_ok(), verdict.is_ok(), "{outcome:?} against {verdict:?}\n{text}");
    }
    assert!(verdict.is_ok() || written.is_empty() && bitcode.is_empty());
    verdict.map(|()| (written, bitcode))
}

/// Why LLVM refuses a module or drops its debug info, if it does.
pub fn llvm_complaint(module: &[u8]) -> Option<String> {
    let ask = |program| {
        let output = llvm::run(program, &["-disable-output"], module);
        let said = String::from_utf8_lossy(&output.stderr);
        (!output.status.success() || !said.is_empty()).then(|| said.chars().take(400).collect())
    };
    // `opt` merges debug types by identifier, and so leaves out one rule on units and adds another.
    let has_units = module.windows(11).any(|it| it == b"CompileUnit");
    ask("opt-22").or_else(|| has_units.then(|| ask("llvm-as-22"))?)
}

pub fn check_rules(rules: &[Rule], ending: &str) {
    each_rule(rules, ending, |faulty, valid, message| {
        match (read_and_write(faulty), read_and_write(valid)) {
            (Ok(_), _) => Some("the fault is accepted".into()),
            (_, Err(error)) => Some(format!("the twin is refused: {error}")),
            (Err(error), _) => {
                (!error.to_string().contains(message)).then(|| format!("the error is: {error}"))
            }
        }
    });
}

pub fn confirm_rules(rules: &[Rule], ending: &str) {
    each_rule(rules, ending, |faulty, valid, _| match llvm_complaint(faulty.as_bytes()) {
        None => Some("LLVM accepts the fault".into()),
        Some(_) => {
            llvm_complaint(valid.as_bytes()).map(|it| format!("LLVM refuses the twin: {it}"))
        }
    });
}

/// Reports all the rules that `problem` finds something wrong with.
fn each_rule(rules: &[Rule], ending: &str, problem: impl Fn(&str, &str, &str) -> Option<String>) {
    let problems = rules.iter().filter_map(|&(module, faulty, valid, message)| {
        let with = |filling| format!("{module}\n{ending}").replace("??", filling);
        let problem = problem(&with(faulty), &with(valid), message)?;
        Some(format!("{module}\n  with {faulty:?} or {valid:?}, for {message:?}\n  {problem}"))
    });
    let problems: Vec<_> = problems.collect();
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}
