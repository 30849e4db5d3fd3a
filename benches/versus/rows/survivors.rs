//! What is left after a collection, against a fresh context that holds only the same nodes.

use std::any::Any;
use std::hint::black_box;

use llvm_context::{Constant, Handle, LlvmContext, Metadata, Module};

use super::interning::time_passes;
use super::workloads::{self, Experiment, Key, STRING};
use crate::bench::{Bench, Run};
use crate::measure::{median, shuffled, timed};
use crate::report::Row;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "survivors",
    title: "Survivors of 700,000 nodes, against a fresh context of as many",
    jobs: &[("survivors", survivors)],
    add_rows,
};

const NODES: usize = 700_000;
const PASSES: usize = 3;

fn add_rows(bench: &mut Bench) -> Result<()> {
    for kind in ["random i64", STRING, "tuple of 4", "struct of 4"] {
        for step in [100, 5, 2] {
            let every = step.to_string();
            let [collected, fresh] = bench.in_turn([
                Run::Ours(&["survivors", kind, &every, "collected"]),
                Run::Ours(&["survivors", kind, &every, "fresh"]),
            ])?;
            let label = |what: &str| format!("{kind}, {}% alive: {what}", 100 / step);
            for (at, what) in ["a hit", "a read", "writing bitcode"].into_iter().enumerate() {
                bench.add(Row::seconds(label(what), collected[at], fresh[at]).aiming_at(1.0 / 1.5));
            }
            bench.add(Row::bytes(label("memory"), collected[3], fresh[3]).aiming_at(1.0 / 1.5));
            let row =
                Row::seconds(label("collecting, against interning"), collected[4], collected[5]);
            bench.add(Row { table: "the collection itself", ..row.aiming_at(1.0) });
        }
    }
    Ok(())
}

/// Seconds for a hit, for a read and for writing; bytes; and seconds to collect and to intern.
fn survivors(arguments: &[String]) -> Result<Vec<f64>> {
    let (kind, step, is_collected) =
        (&arguments[0], arguments[1].parse()?, arguments[2] == "collected");
    let all = workloads::keys(0..NODES);
    let kept: Vec<Key> = all.iter().copied().step_by(step).collect();
    let mut cx = LlvmContext::new();
    let keys = if is_collected { &all } else { &kept };
    let (made, interning) = workloads::run(&cx, kind, Make(&cx, keys))?;
    let alive: Vec<_> = made.into_iter().step_by(if is_collected { step } else { 1 }).collect();

    let module = root(&cx, &alive)?;
    let (report, collecting) = timed(|| is_collected.then(|| cx.collect()).transpose());
    report?;
    let bytes = cx.stats().total_bytes() as f64;
    let hit = workloads::run(&cx, kind, Hit(&cx, &shuffled(&kept)))?;
    let scattered = shuffled(&alive);
    let read = typical(|| scattered.iter().try_for_each(|handle| read(&cx, *handle)))?;
    let write = typical(|| cx.module(module)?.write_bitcode(std::io::sink()))?;
    let count = alive.len() as f64;
    Ok(vec![hit / count, read / count, write, bytes, collecting, interning])
}

/// Keeps `alive` through the module that has the pools' globals, which can then be written.
fn root(cx: &LlvmContext, alive: &[Metadata]) -> Result<Module> {
    let module = cx.modules().pop().unwrap_or_else(|| cx.add_module("roots"));
    cx.module(module)?.add_named_metadata("alive", &[cx.md_distinct_tuple(alive)?])?;
    Ok(module)
}

fn read(cx: &LlvmContext, handle: Metadata) -> llvm_context::Result<()> {
    match black_box(cx.metadata_kind(handle)?) {
        llvm_context::MetadataKind::Constant(it) => _ = black_box(cx.constant_kind(it)?),
        llvm_context::MetadataKind::Tuple { operands, .. } => _ = black_box(operands.get(0)),
        _ => {}
    }
    Ok(())
}

fn typical(work: impl Fn() -> llvm_context::Result<()>) -> Result<f64> {
    let pass = |_| {
        let (outcome, seconds) = timed(&work);
        outcome.map(|()| seconds)
    };
    Ok(median((0..PASSES).map(pass).collect::<llvm_context::Result<_>>()?))
}

struct Make<'a>(&'a LlvmContext, &'a [Key]);

impl Experiment for Make<'_> {
    type Output = (Vec<Metadata>, f64);

    fn run<H: Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H>,
    ) -> Result<Self::Output> {
        let seconds = time_passes(&[self.1], |key| intern(self.0, key))?[0];
        let as_metadata = |key| {
            let handle: &dyn Any = &intern(self.0, key)?;
            let constant = handle.downcast_ref::<Constant>().map(|it| Metadata::from(*it));
            Ok(constant.or(handle.downcast_ref().copied()).ok_or("a type is no metadata")?)
        };
        Ok((self.1.iter().map(as_metadata).collect::<Result<_>>()?, seconds))
    }
}

struct Hit<'a>(&'a LlvmContext, &'a [Key]);

impl Experiment for Hit<'_> {
    type Output = f64;

    fn run<H: Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H>,
    ) -> Result<f64> {
        Ok(median(time_passes(&[self.1; PASSES], |key| intern(self.0, key))?))
    }
}
