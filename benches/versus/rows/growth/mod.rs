//! How patterns of API calls grow: each at ten times the size, against 15 times the cost.

mod patterns;

use llvm_context::LlvmContext;

use self::patterns::PATTERNS;
use crate::bench::{Bench, Run};
use crate::measure::{peak_resident_bytes, resident_bytes, timed};
use crate::report::Row;
use crate::{Result, Section};

/// Large enough to hide what a process pays once, and small enough that both fit the caches.
const SIZES: [&str; 2] = ["4000", "40000"];

pub const SECTION: Section = Section {
    name: "growth",
    title: "Patterns of calls at size 40,000, against 15 times our 4,000",
    jobs: &[("growth", grow)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    for (label, _) in PATTERNS {
        let jobs = SIZES.map(|size| ["growth", label, size]);
        let [small, large] = bench.in_turn([Run::Ours(&jobs[0]), Run::Ours(&jobs[1])])?;
        bench.add(Row::seconds(*label, large[0], 15.0 * small[0]).aiming_at(1.0));
        bench.add(Row::bytes("its peak memory", large[1], 15.0 * small[1]).aiming_at(1.0));
    }
    Ok(())
}

/// The seconds and the peak bytes of one pattern, with its set-up.
fn grow(arguments: &[String]) -> Result<Vec<f64>> {
    let found = PATTERNS.iter().find(|(label, _)| *label == arguments[0]);
    let ((_, pattern), size) = (found.ok_or("no such pattern")?, arguments[1].parse()?);
    let (mut cx, before) = (LlvmContext::new(), resident_bytes()?);
    let (outcome, seconds) = timed(|| pattern(&mut cx, size));
    outcome?;
    Ok(vec![seconds, peak_resident_bytes()? - before])
}
