//! Interning one value at a time: time for new keys and for hits, and bytes per node.

use std::hint::black_box;

use llvm_context::LlvmContext;

use super::states::State;
use super::workloads::{self, DENSE, Experiment, KINDS, Key};
use crate::bench::{Bench, Run};
use crate::measure::{medians, random, resident_bytes, shuffled, timed};
use crate::report::{Row, with_commas};
use crate::{Result, Section};

pub const SIZES: [usize; 3] = [4_000, 50_000, 700_000];
/// Small sizes are run in fresh contexts until they add up to this.
const NODES_PER_RUN: usize = 700_000;

pub const TIME: Section = Section {
    name: "interning",
    title: "Interning, per call",
    jobs: &[("intern", intern)],
    add_rows: time_rows,
};
pub const MEMORY: Section = Section {
    name: "memory",
    title: "Bytes per node",
    jobs: &[("bytes", bytes)],
    add_rows: memory_rows,
};
pub const SLICE: Section = Section {
    name: "slice",
    title: "A slice of a million `u32`",
    jobs: &[("slice", slice)],
    add_rows: slice_rows,
};

fn time_rows(bench: &mut Bench) -> Result<()> {
    for (kind, size) in cases() {
        for (state, figures) in bench.in_each_state(&["intern", kind, &size.to_string()])? {
            let rows = new_and_hit(kind, size, &figures, (kind != DENSE).then_some(2.0));
            bench.add_all(rows.map(|row| state.row(row)));
        }
    }
    Ok(())
}

pub fn new_and_hit(
    label: &str,
    size: usize,
    [ours, other]: &[Vec<f64>; 2],
    target: Option<f64>,
) -> [Row; 2] {
    [(0, "new"), (1, "hit")].map(|(index, what)| {
        let label = format!("{label}, {what}, {}", with_commas(size));
        Row::seconds(label, ours[index], other[index]).aiming_at(target)
    })
}

fn memory_rows(bench: &mut Bench) -> Result<()> {
    for (kind, size) in cases() {
        let keys = size.to_string();
        let [sole, shared] =
            [State::Sole, State::Shared].map(|it| ["bytes", kind, &keys, it.name()]);
        // Memory hardly varies from run to run.
        let llvm = bench.once(Run::Llvm(&sole[..3]))?;
        for (state, job) in [(State::Sole, sole), (State::Shared, shared)] {
            let ours = bench.once(Run::Ours(&job))?;
            let row = Row::bytes(format!("{kind}, {}", with_commas(size)), ours[0], llvm[0]);
            bench.add(state.row(row.aiming_at((kind != DENSE).then_some(1.5))));
        }
    }
    Ok(())
}

fn slice_rows(bench: &mut Bench) -> Result<()> {
    let [ours, llvm] = bench.both(&["slice"])?;
    // Both sides must copy the data, so the target is set against the copy.
    bench.add(Row::seconds("time, against `ConstantDataArray::get`", ours[0], llvm[0]));
    bench.add(Row::seconds("time, against a plain copy", ours[0], ours[2]).aiming_at(1.0 / 1.5));
    bench.add(Row::bytes("memory, against the data", ours[1], 4e6).aiming_at(1.0 / 1.05));
    Ok(())
}

/// `VERSUS_KIND` narrows a run to one kind.
fn cases() -> impl Iterator<Item = (&'static str, usize)> {
    let only = std::env::var("VERSUS_KIND").unwrap_or_default();
    let kinds = KINDS.into_iter().filter(move |kind| kind.contains(&only));
    kinds.flat_map(|kind| SIZES.map(|size| (kind, size)))
}

/// Seconds per new key, per hit in scattered order, and per node torn down.
fn intern(arguments: &[String]) -> Result<Vec<f64>> {
    per_key(arguments, |cx, passes| workloads::run(cx, &arguments[0], Passes(cx, passes)))
}

/// Gives `run` new contexts, with keys in order and then scattered. It times each pass. The arguments
/// are the kind, the number of keys, and perhaps a state.
pub fn per_key(
    arguments: &[String],
    run: impl Fn(&LlvmContext, &[&[Key]]) -> Result<Vec<f64>>,
) -> Result<Vec<f64>> {
    let (size, state): (usize, _) = (arguments[1].parse()?, State::of(arguments.get(2)));
    let mut samples = Vec::new();
    for round in 0..(NODES_PER_RUN / size).max(1) {
        // Other keys each time, or the processor would learn the probes of an unseeded hash by heart.
        let keys = workloads::keys(round * size..(round + 1) * size);
        let scattered = shuffled(&keys);
        let (cx, _company) = state.context(&arguments[0])?;
        let mut sample = run(&cx, &[&keys, &scattered])?;
        sample.push(timed(|| drop(cx)).1);
        samples.push(sample);
    }
    Ok(medians(&samples).iter().map(|seconds| seconds / size as f64).collect())
}

/// Interns each list of keys, and gives the seconds of each.
struct Passes<'a>(&'a LlvmContext, &'a [&'a [Key]]);

impl Experiment for Passes<'_> {
    type Output = Vec<f64>;

    fn run<H: llvm_context::Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H>,
    ) -> Result<Vec<f64>> {
        time_passes(self.1, |key| intern(self.0, key))
    }
}

/// Makes `call` for each key of each list, and gives the seconds of each list.
pub fn time_passes<H>(
    passes: &[&[Key]],
    call: impl Fn(&Key) -> llvm_context::Result<H>,
) -> Result<Vec<f64>> {
    let pass = |keys: &&[Key]| {
        let (outcome, seconds) =
            timed(|| keys.iter().try_for_each(|key| call(key).map(|it| _ = black_box(it))));
        Ok(outcome.map(|()| seconds)?)
    };
    passes.iter().map(pass).collect()
}

pub fn text_of(key: &Key) -> &str {
    str::from_utf8(key.bytes()).expect("a key is ASCII")
}

/// By how much the process grows for each new key. Contexts are kept, so that none reuses memory.
fn bytes(arguments: &[String]) -> Result<Vec<f64>> {
    let size: usize = arguments[1].parse()?;
    let keys = workloads::keys(0..size);
    let context = |_| State::of(arguments.get(2)).context(&arguments[0]);
    let contexts = (0..(NODES_PER_RUN / size).max(1)).map(context).collect::<Result<Vec<_>>>()?;
    let mut growth = 0.0;
    for (cx, _) in &contexts {
        growth += workloads::run(cx, &arguments[0], Growth(Passes(cx, &[&keys])))?;
    }
    Ok(vec![growth / (size * contexts.len()) as f64])
}

struct Growth<'a>(Passes<'a>);

impl Experiment for Growth<'_> {
    type Output = f64;

    fn run<H: llvm_context::Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H> + Sync,
    ) -> Result<f64> {
        let before = resident_bytes()?;
        self.0.run(intern)?;
        Ok(resident_bytes()? - before)
    }
}

/// Seconds and bytes to intern a million numbers, and seconds to copy them. All take fresh memory.
fn slice(_: &[String]) -> Result<Vec<f64>> {
    let numbers: Vec<u32> = (0..1_000_000).map(|index| random(index) as u32).collect();
    let (mut kept, mut samples) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        let (cx, before) = (LlvmContext::new(), resident_bytes()?);
        let (constant, seconds) = timed(|| cx.const_data(&numbers));
        let growth = resident_bytes()? - before;
        let (copy, copy_seconds) = timed(|| numbers.clone());
        kept.push((cx, constant?, copy));
        samples.push(vec![seconds, growth, copy_seconds]);
    }
    Ok(medians(&samples))
}
