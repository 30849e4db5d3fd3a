//! What the profiler costs: the same work with it and without.

use std::hint::black_box;

use llvm_context::{LlvmContext, ProfilerOptions};

use super::workloads::{self, Experiment, Key};
use crate::bench::{Bench, Run, corpus};
use crate::measure::{medians, shuffled, timed};
use crate::report::Row;
use crate::{Result, Section};

const TARGET: f64 = 1.0 / 1.1;
const KEYS: usize = 50_000;
const HIT_PASSES: usize = 10;

pub const SECTION: Section = Section {
    name: "profiler",
    title: "With the profiler, against our own time without it",
    jobs: &[("profiled-intern", intern), ("profiled-read", read)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    for kind in ["random i64", "struct of 4", "24-byte metadata string", "DILocation"] {
        let [times] = bench.in_turn([Run::Ours(&["profiled-intern", kind])])?;
        bench.add(Row::seconds(format!("{kind}, new"), times[0], times[2]).aiming_at(TARGET));
        bench.add(Row::seconds(format!("{kind}, hit"), times[1], times[3]).aiming_at(TARGET));
    }
    for (name, path) in corpus("full")? {
        let [times] = bench.in_turn([Run::Ours(&["profiled-read", &path])])?;
        bench.add(Row::seconds(format!("reading {name}"), times[0], times[1]).aiming_at(TARGET));
    }
    Ok(())
}

/// The medians of `work`'s figures with the profiler, then without. The two take turns to go first.
fn on_and_off(rounds: usize, work: impl Fn(LlvmContext) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
    let mut samples = [Vec::new(), Vec::new()];
    for side in [0, 1, 1, 0].into_iter().cycle().take(2 * rounds) {
        samples[side].push(work(match side {
            0 => LlvmContext::with_profiler(ProfilerOptions::default()),
            _ => LlvmContext::new(),
        })?);
    }
    Ok(samples.map(|side| medians(&side)).concat())
}

fn intern(arguments: &[String]) -> Result<Vec<f64>> {
    let keys = workloads::keys(0..KEYS);
    let scattered = shuffled(&keys);
    on_and_off(20, |cx| workloads::run(&cx, &arguments[0], NewThenHits(&cx, &keys, &scattered)))
}

fn read(arguments: &[String]) -> Result<Vec<f64>> {
    let text = std::fs::read(&arguments[0])?;
    on_and_off(4, |cx| {
        let (module, seconds) = timed(|| cx.parse_module("input", &text));
        Ok(module.map(|_| vec![seconds])?)
    })
}

/// Seconds per new key, and per hit.
struct NewThenHits<'a>(&'a LlvmContext, &'a [Key], &'a [Key]);

impl Experiment for NewThenHits<'_> {
    type Output = Vec<f64>;

    fn run<H: Copy + PartialEq>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H> + Sync,
    ) -> Result<Vec<f64>> {
        let per_key = |(keys, passes): (&[Key], usize)| {
            let pass =
                |_| keys.iter().try_for_each(|key| intern(self.0, key).map(|it| _ = black_box(it)));
            let (outcome, seconds) = timed(|| (0..passes).try_for_each(pass));
            Ok(outcome.map(|()| seconds / (keys.len() * passes) as f64)?)
        };
        [(self.1, 1), (self.2, HIT_PASSES)].into_iter().map(per_key).collect()
    }
}
