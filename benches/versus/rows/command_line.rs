//! Whole runs of `llvm-context emit`, in time and in peak memory, against a program that does the
//! same work with LLVM's libraries: both read, verify and write. `opt` and `llvm-as` do more, as
//! `llvm/emit.cpp` says.

use crate::bench::{Bench, Run, corpus};
use crate::peer::work_folder;
use crate::report::Row;
use crate::{Result, Section};

const OURS: &str = env!("CARGO_BIN_EXE_llvm-context");
/// From this size on, a process's memory is mostly the module's.
const LARGE_FILE_BYTES: u64 = 20_000_000;

pub const SECTION: Section = Section {
    name: "emit",
    title: "`emit`, against reading, verifying and writing with LLVM's libraries",
    jobs: &[],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    let empty = work_folder().join("empty.ll").display().to_string();
    std::fs::write(&empty, "")?;
    for format in ["text", "bc"] {
        let [our_floor, llvm_floor] = emit(bench, &empty, format)?;
        let label = format!("an empty file to {format}");
        bench.add(Row::seconds(&label, our_floor[0], llvm_floor[0]));
        bench.add(Row::bytes(label + ", peak memory", our_floor[1], llvm_floor[1]));
        for folder in ["data", "full"] {
            for (name, path) in corpus(folder)? {
                let [ours, llvm] = emit(bench, &path, format)?;
                let label = format!("{folder}/{name} to {format}");
                let target = if folder == "full" { 5.0 } else { 4.0 };
                bench.add(Row::seconds(&label, ours[0], llvm[0]).aiming_at(target));
                if std::fs::metadata(&path)?.len() > LARGE_FILE_BYTES {
                    let label = label + ", peak memory above an empty file's";
                    let (ours, llvm) = (ours[1] - our_floor[1], llvm[1] - llvm_floor[1]);
                    bench.add(Row::bytes(label, ours, llvm).aiming_at(3.0));
                }
            }
        }
    }
    Ok(())
}

/// Our seconds and peak bytes, then LLVM's.
fn emit(bench: &Bench, path: &str, format: &str) -> Result<[Vec<f64>; 2]> {
    let output = work_folder().join("output").display().to_string();
    let peer = crate::peer::program().display().to_string();
    bench.in_turn([
        Run::Command(&[OURS, "emit", path, "--format", format, "-o", &output]),
        Run::Command(&[&peer, "emit", path, format, &output]),
    ])
}
