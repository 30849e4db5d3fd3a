//! Verifying modules that are already in memory and writing them as bitcode, into memory.

use llvm_context::LlvmContext;

use crate::bench::{Bench, whole_corpus};
use crate::measure::timed;
use crate::report::Row;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "bitcode",
    title: "Verifying and writing bitcode, against `verifyModule` and `WriteBitcodeToFile`",
    jobs: &[("bitcode", write)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    for (label, path) in whole_corpus()? {
        let [ours, llvm] = bench.both(&["bitcode", &path])?;
        bench.add(Row::seconds(&label, ours[0], llvm[0]).aiming_at(2.0));
        bench.add(Row::bytes(label + ", file size", ours[1], llvm[1]).aiming_at(1.0 / 1.1));
    }
    Ok(())
}

/// The seconds, and the size of the file.
fn write(arguments: &[String]) -> Result<Vec<f64>> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module(&arguments[0], std::fs::read(&arguments[0])?)?)?;
    let mut bitcode = Vec::new();
    let (outcome, seconds) = timed(|| module.write_bitcode(&mut bitcode));
    outcome?;
    Ok(vec![seconds, bitcode.len() as f64])
}
