//! Making contexts, tearing them down, and replacing globals.

use llvm_context::{Constant, LlvmContext};

use super::workloads::{DENSE, KINDS};
use crate::bench::{Bench, Run};
use crate::measure::{random, resident_bytes, timed};
use crate::report::Row;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "lifetime",
    title: "Teardown, replacement and collection",
    jobs: &[("context", context), ("replace", replace), ("rounds", rounds)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    for kind in KINDS {
        let [ours, llvm] = bench.both(&["intern", kind, "1000000"])?;
        // LLVM frees these in bulk too.
        let is_compared = ![DENSE, "24-byte metadata string", "function type"].contains(&kind);
        let row =
            Row::seconds(format!("teardown of a million, per node: {kind}"), ours[2], llvm[2]);
        bench.add(row.aiming_at(is_compared.then_some(20.0)));
    }
    let [ours, llvm] = bench.both(&["context"])?;
    bench.add(
        Row::seconds("make and drop a context with one integer", ours[0], llvm[0]).aiming_at(2.0),
    );

    let [ours, llvm] = bench.both(&["replace", "16000"])?;
    bench.add(
        Row::seconds("replace each entry of a table of 16,000", ours[0], llvm[0]).aiming_at(50.0),
    );
    let [large, small] =
        bench.in_turn([Run::Ours(&["replace", "400000"]), Run::Ours(&["replace", "40000"])])?;
    let label = "the same for 400,000, against 15 times our 40,000";
    bench.add(Row::seconds(label, large[0], 15.0 * small[0]).aiming_at(1.0));

    let [flat, growing] =
        bench.in_turn([Run::Ours(&["rounds", "none"]), Run::Ours(&["rounds", "survivors"])])?;
    let label = "the process after 100,000 modules, against after 10,000";
    bench.add(Row::bytes(label, flat[1], flat[0]).aiming_at(1.0 / 1.1));
    let label = "its growth for each tracked survivor, against 256 bytes";
    bench.add(Row::bytes(label, (growing[1] - growing[0]) / 90_000.0, 256.0).aiming_at(1.0));
    Ok(())
}

/// Builds a small module and removes it, over and over, and collects every 100 rounds. Gives the
/// process's memory after 10,000 rounds and after 100,000.
fn rounds(arguments: &[String]) -> Result<Vec<f64>> {
    let (mut cx, mut survivors, mut sizes) = (LlvmContext::new(), Vec::new(), Vec::new());
    for round in 1..=100_000 {
        let module = cx.parse_module(
            "round",
            format!(
                "%Row = type {{ double, ptr }}\n\
             @text = private constant [10 x i8] c\"row {round:06}\"\n\
             @row{round} = global %Row {{ double {round}.5, ptr @text }}"
            ),
        )?;
        if arguments[0] == "survivors" {
            survivors.push(cx.track(cx.const_bytes(format!("row {round:06}"))?)?);
        }
        cx.remove_module(module)?;
        if round % 100 == 0 {
            cx.collect()?;
        }
        if [10_000, 100_000].contains(&round) {
            sizes.push(resident_bytes()?);
        }
    }
    Ok(sizes)
}

fn context(_: &[String]) -> Result<Vec<f64>> {
    const CONTEXTS: u64 = 10_000;
    let (outcome, seconds) = timed(|| {
        (0..CONTEXTS).try_for_each(|index| {
            let cx = LlvmContext::new();
            cx.const_int(cx.i64_type(), random(index)).map(drop)
        })
    });
    outcome?;
    Ok(vec![seconds / CONTEXTS as f64])
}

/// Seconds to replace each global in a table by another, which also erases it.
fn replace(arguments: &[String]) -> Result<Vec<f64>> {
    let size: usize = arguments[0].parse()?;
    let mut cx = LlvmContext::new();
    let module = cx.module(cx.add_module("table"))?;
    let add = |index| module.add_variable(format!("g{index}"), cx.i32_type());
    let globals = (0..2 * size).map(add).collect::<llvm_context::Result<Vec<_>>>()?;
    let (old, new) = globals.split_at(size);
    let table_of = |cx: &LlvmContext, entries: &[_]| {
        cx.const_array(
            cx.ptr_type(),
            &entries.iter().copied().map(Constant::from).collect::<Vec<_>>(),
        )
    };
    let table = table_of(&cx, old)?;
    module.set_initializer(module.add_variable("table", cx.type_of(table)?)?, table)?;
    drop(module);

    let (outcome, seconds) =
        timed(|| old.iter().zip(new).try_for_each(|(old, new)| cx.replace_global(*old, *new)));
    outcome?;
    assert_eq!(cx.current(table)?, table_of(&cx, new)?);
    Ok(vec![seconds])
}
