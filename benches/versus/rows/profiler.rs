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
const HIT_PASSES: usize = 3;
/// The overhead is smaller than a busy machine's noise, so keys are timed in steps that are too short
/// to be interrupted often, and each step's median counts.
const STEP: usize = 5_000;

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
fn on_and_off(
    rounds: usize,
    work: impl Fn(LlvmContext) -> Result<Vec<f64>>,
) -> Result<[Vec<f64>; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for side in [0, 1, 1, 0].into_iter().cycle().take(2 * rounds) {
        samples[side].push(work(match side {
            0 => LlvmContext::with_profiler(ProfilerOptions::default()),
            _ => LlvmContext::new(),
        })?);
    }
    Ok(samples.map(|side| medians(&side)))
}

/// Seconds per new key and per hit, with the profiler and then without.
fn intern(arguments: &[String]) -> Result<Vec<f64>> {
    let new = workloads::keys(0..KEYS);
    let keys = [new.clone(), shuffled(&new).repeat(HIT_PASSES)].concat();
    let sides = on_and_off(40, |cx| workloads::run(&cx, &arguments[0], InSteps(&cx, &keys)))?;
    let per_key = |steps: &[f64]| steps.iter().sum::<f64>() / (steps.len() * STEP) as f64;
    let split = |steps: &Vec<f64>| <[_; 2]>::from(steps.split_at(KEYS / STEP)).map(per_key);
    Ok(sides.iter().flat_map(split).collect())
}

fn read(arguments: &[String]) -> Result<Vec<f64>> {
    let text = std::fs::read(&arguments[0])?;
    let sides = on_and_off(8, |cx| {
        let (module, seconds) = timed(|| cx.parse_module("input", &text));
        Ok(module.map(|_| vec![seconds])?)
    })?;
    Ok(sides.concat())
}

/// Gives the seconds of each step.
struct InSteps<'a>(&'a LlvmContext, &'a [Key]);

impl Experiment for InSteps<'_> {
    type Output = Vec<f64>;

    fn run<H: llvm_context::Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H> + Sync,
    ) -> Result<Vec<f64>> {
        let step = |keys: &[Key]| {
            let (outcome, seconds) = timed(|| {
                keys.iter().try_for_each(|key| intern(self.0, key).map(|it| _ = black_box(it)))
            });
            Ok(outcome.map(|()| seconds)?)
        };
        self.1.chunks(STEP).map(step).collect()
    }
}
