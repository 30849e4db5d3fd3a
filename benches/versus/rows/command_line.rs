//! Whole runs of `llvm-context emit` against LLVM's tools, in time and in peak memory.

use crate::bench::{Bench, Run, corpus};
use crate::report::Row;
use crate::{Result, Section};

const OURS: &str = env!("CARGO_BIN_EXE_llvm-context");
/// From this size on, a process's memory is mostly the module's.
const LARGE_FILE_BYTES: u64 = 20_000_000;

pub const SECTION: Section =
    Section { name: "emit", title: "`emit`, against `opt -S` and `llvm-as`", jobs: &[], add_rows };

fn add_rows(bench: &mut Bench) -> Result<()> {
    for (format, tool) in [("text", &["opt-22", "-S"][..]), ("bc", &["llvm-as-22"])] {
        let output = crate::peer::work_folder().join("output").display().to_string();
        for folder in ["data", "full"] {
            for (name, path) in corpus(folder)? {
                let [ours, llvm] = bench.in_turn([
                    Run::Command(&[OURS, "emit", &path, "--format", format, "-o", &output]),
                    Run::Command(&[tool, &["-disable-verify", &path, "-o", &output]].concat()),
                ])?;
                let label = format!("{folder}/{name} to {format}");
                bench.add(Row::seconds(&label, ours[0], llvm[0]).aiming_at(4.0));
                if std::fs::metadata(&path)?.len() > LARGE_FILE_BYTES {
                    bench.add(Row::bytes(label + ", peak memory", ours[1], llvm[1]).aiming_at(3.0));
                }
            }
        }
    }
    Ok(())
}
