//! Bulk calls on one thread. LLVM has none, so its side makes one call for each key.

use super::interning::{SIZES, new_and_hit, per_key};
use super::workloads::{self, Key, STRING};
use crate::bench::{Bench, Run};
use crate::measure::timed;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "bulk",
    title: "Bulk calls, per key",
    jobs: &[("intern-in-bulk", intern)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    for kind in ["double", STRING, "tuple of 4"] {
        for size in SIZES {
            let keys = size.to_string();
            let figures = bench.in_turn([
                Run::Ours(&["intern-in-bulk", kind, &keys]),
                Run::Llvm(&["intern", kind, &keys]),
            ])?;
            bench.add_all(new_and_hit(kind, size, &figures, Some(2.0)));
        }
    }
    Ok(())
}

fn intern(arguments: &[String]) -> Result<Vec<f64>> {
    per_key(arguments, |cx, passes| match arguments[0].as_str() {
        "double" => time(passes, Key::number, |numbers| cx.const_f64s(numbers)),
        STRING => time(passes, Key::bytes, |strings| cx.md_strings(strings)),
        _ => {
            let names = workloads::names(cx)?;
            time(passes, |key| key.operands(&names), |tuples| cx.md_tuples(tuples))
        }
    })
}

/// Listing the items is timed too, since LLVM's side also takes each from its key.
fn time<'a, T, H>(
    passes: &[&'a [Key]],
    item: impl Fn(&'a Key) -> T,
    call: impl Fn(&[T]) -> llvm_context::Result<Vec<H>>,
) -> Result<Vec<f64>> {
    const KEYS_PER_CALL: usize = 1_000;
    let call = |keys: &'a [Key]| {
        call(&keys.iter().map(&item).collect::<Vec<_>>()).map(|it| _ = std::hint::black_box(it))
    };
    let pass = |keys: &&'a [Key]| {
        let (outcome, seconds) = timed(|| keys.chunks(KEYS_PER_CALL).try_for_each(call));
        Ok(outcome.map(|()| seconds)?)
    };
    passes.iter().map(pass).collect()
}
