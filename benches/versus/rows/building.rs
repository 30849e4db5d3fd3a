//! Building functions as an unoptimising frontend does, with a location for each instruction and
//! with no debug info.
//!
//! The functions and their subprograms exist before the clock starts. Our side also checks each
//! body, which `IRBuilder` leaves to the verifier.

use llvm_context::{LlvmContext, ModuleRef};

use super::frontend::Functions;
use crate::bench::{Bench, Run};
use crate::measure::{resident_bytes, timed};
use crate::report::Row;
use crate::{Result, Section};

const FUNCTIONS: usize = 10_000;

pub const SECTION: Section = Section {
    name: "building",
    title: "Building functions, against `IRBuilder`",
    jobs: &[("build", build)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    let [ours, llvm, two] = bench.in_turn([
        Run::Ours(&["build", "locations", "1"]),
        Run::Llvm(&["build", "locations"]),
        Run::Ours(&["build", "locations", "2"]),
    ])?;
    assert_eq!(ours[2], llvm[2], "both sides build as many instructions");
    let label = format!("10,000 functions of {} instructions with locations", ours[2]);
    bench.add(Row::seconds(label, ours[0], llvm[0]).aiming_at(3.0));
    bench.add(Row::bytes("the memory that they take", ours[1], llvm[1]));
    bench.add(Row::seconds("on two threads, against our one", two[0], ours[0]).aiming_at(1.7));

    let [ours, llvm] = bench.both(&["build", "plain", "1"])?;
    assert_eq!(ours[2], llvm[2], "both sides build as many instructions");
    let label = "the same functions with no debug info";
    bench.add(Row::seconds(label, ours[0], llvm[0]).aiming_at(3.0));
    bench.add(Row::bytes("the memory that those take", ours[1], llvm[1]));
    Ok(())
}

/// Seconds, bytes, and instructions per function. The arguments are `locations` or `plain`, and
/// the number of threads.
fn build(arguments: &[String]) -> Result<Vec<f64>> {
    let threads: usize = arguments[1].parse()?;
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("functions"))?;
    let mut functions = Functions::declare(&module, FUNCTIONS)?;
    if arguments[0] == "locations" {
        functions.describe(&module)?;
    }
    let build_share = |module: &ModuleRef<'_>, share: usize| {
        (share * FUNCTIONS / threads..(share + 1) * FUNCTIONS / threads)
            .try_for_each(|index| functions.define(module, index))
    };

    let before = resident_bytes()?;
    let (outcome, seconds) = timed(|| {
        std::thread::scope(|scope| {
            let spawn = |share| {
                let (cx, module) = (cx.clone(), module.handle());
                scope.spawn(move || build_share(&cx.module(module)?, share))
            };
            let others: Vec<_> = (1..threads).map(spawn).collect();
            build_share(&module, 0)?;
            others.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })
    });
    outcome?;
    let bytes = resident_bytes()? - before;
    let snapshot = module.snapshot()?;
    let last = snapshot.all_symbols().last().and_then(|function| function.body());
    Ok(vec![
        seconds,
        bytes,
        last.ok_or("a function has no body")?.all_instructions().count() as f64,
    ])
}
