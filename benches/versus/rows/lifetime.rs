//! Making contexts, tearing them down, and replacing globals.

use llvm_context::{Constant, LlvmContext};

use super::workloads::{DENSE, KINDS};
use crate::bench::{Bench, Run};
use crate::measure::{random, timed};
use crate::report::Row;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "lifetime",
    title: "Teardown and replacement",
    jobs: &[("context", context), ("replace", replace)],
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
    Ok(())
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
