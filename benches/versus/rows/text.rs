//! Reading whole modules from text in memory, and verifying and printing them to a sink that drops
//! the text.

use llvm_context::LlvmContext;

use crate::bench::{Bench, whole_corpus};
use crate::measure::timed;
use crate::report::Row;
use crate::{Result, Section};

pub const READING: Section = Section {
    name: "reading",
    title: "Reading text, against `LLParser`",
    jobs: &[("read", read)],
    add_rows: |bench| add_rows(bench, "read", 5.0),
};

pub const PRINTING: Section = Section {
    name: "printing",
    title: "Verifying and printing text, against `verifyModule` and `Module::print`",
    jobs: &[("print", print)],
    add_rows: |bench| add_rows(bench, "print", 2.0),
};

fn add_rows(bench: &mut Bench, job: &str, full_target: f64) -> Result<()> {
    for (label, path) in whole_corpus()? {
        let [ours, llvm] = bench.both(&[job, &path])?;
        let target = if label.starts_with("full/") { full_target } else { 2.0 };
        bench.add(Row::seconds(label, ours[0], llvm[0]).aiming_at(target));
    }
    Ok(())
}

fn read(arguments: &[String]) -> Result<Vec<f64>> {
    let (cx, text) = (LlvmContext::new(), std::fs::read(&arguments[0])?);
    let (module, seconds) = timed(|| cx.parse_module(&arguments[0], &text));
    module?;
    Ok(vec![seconds])
}

fn print(arguments: &[String]) -> Result<Vec<f64>> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module(&arguments[0], std::fs::read(&arguments[0])?)?)?;
    let (outcome, seconds) = timed(|| module.write_text(std::io::sink()));
    outcome?;
    Ok(vec![seconds])
}
