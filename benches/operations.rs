//! Times one operation at a time, with no need for LLVM: `cargo bench --bench operations [-- FILTER]`.
//!
//! The keys and the functions are those of `versus`.

#[path = "versus/rows/frontend.rs"]
mod frontend;
#[allow(dead_code, reason = "the clocks and memory figures are for `versus`")]
#[path = "versus/measure.rs"]
mod measure;
#[path = "versus/rows/workloads.rs"]
mod workloads;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BatchSize, Criterion, Throughput};
use llvm_context::{LlvmContext, Module};

use workloads::{Experiment, KINDS, Key};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const KEYS: usize = 10_000;
const FUNCTIONS: usize = 100;
const SAMPLE: &str = include_str!("../examples/sample.ll");

/// Gives the time that `rounds` passes over `keys` take, after one over `known`.
struct Interning<'a> {
    cx: &'a LlvmContext,
    known: &'a [Key],
    keys: &'a [Key],
    rounds: u64,
}

impl Experiment for Interning<'_> {
    type Output = Duration;

    fn run<H: llvm_context::Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H> + Sync,
    ) -> Result<Duration> {
        let pass = |keys: &[Key]| {
            keys.iter().try_for_each(|key| intern(self.cx, key).map(|it| _ = black_box(it)))
        };
        pass(self.known)?;
        let start = Instant::now();
        (0..self.rounds).try_for_each(|_| pass(self.keys))?;
        Ok(start.elapsed())
    }
}

fn intern(cx: &LlvmContext, kind: &str, known: &[Key], keys: &[Key], rounds: u64) -> Duration {
    workloads::run(cx, kind, Interning { cx, known, keys, rounds }).expect("the keys are valid")
}

fn interning(criterion: &mut Criterion) {
    let keys = workloads::keys(0..KEYS);
    let shuffled = measure::shuffled(&keys);
    let mut group = criterion.benchmark_group("intern");
    group.throughput(Throughput::Elements(KEYS as u64));
    for kind in KINDS {
        group.bench_function(format!("new/{kind}"), |bencher| {
            let once = |_| intern(&LlvmContext::new(), kind, &[], &keys, 1);
            bencher.iter_custom(|rounds| (0..rounds).map(once).sum());
        });
        group.bench_function(format!("hit/{kind}"), |bencher| {
            bencher
                .iter_custom(|rounds| intern(&LlvmContext::new(), kind, &keys, &shuffled, rounds));
        });
    }
}

fn building(criterion: &mut Criterion) {
    let build = || -> Result<Duration> {
        let cx = LlvmContext::new();
        let module = cx.module(cx.add_module("functions"))?;
        let mut functions = frontend::Functions::declare(&module, FUNCTIONS)?;
        functions.describe(&module)?;
        let start = Instant::now();
        (0..FUNCTIONS).try_for_each(|index| functions.define(&module, index))?;
        Ok(start.elapsed())
    };
    let mut group = criterion.benchmark_group("build");
    group.throughput(Throughput::Elements(FUNCTIONS as u64));
    group.bench_function("functions", |bencher| {
        bencher.iter_custom(|rounds| (0..rounds).map(|_| build().expect("valid bodies")).sum());
    });
}

fn read_sample(cx: &LlvmContext) -> Module {
    cx.parse_module("sample.ll", SAMPLE).expect("the sample is valid")
}

fn sample(criterion: &mut Criterion) {
    let cx = LlvmContext::new();
    let module = cx.module(read_sample(&cx)).expect("the module was just read");
    let mut group = criterion.benchmark_group("sample");
    group.throughput(Throughput::Bytes(SAMPLE.len() as u64));
    group.bench_function("read", |bencher| {
        bencher.iter_batched_ref(LlvmContext::new, |cx| read_sample(cx), BatchSize::PerIteration);
    });
    let mut output = Vec::new();
    group.bench_function("print", |bencher| {
        bencher.iter(|| {
            output.clear();
            module.write_text(black_box(&mut output)).expect("the sample prints");
        });
    });
    group.bench_function("bitcode", |bencher| {
        bencher.iter(|| {
            output.clear();
            module.write_bitcode(black_box(&mut output)).expect("the sample has bitcode");
        });
    });
}

fn lifetime(criterion: &mut Criterion) {
    let keys = workloads::keys(0..KEYS);
    // The sample is reachable, and nearly all of the rest is garbage.
    let filled = || {
        let cx = LlvmContext::new();
        read_sample(&cx);
        KINDS.iter().for_each(|kind| _ = intern(&cx, kind, &keys, &[], 0));
        cx
    };
    let mut group = criterion.benchmark_group("lifetime");
    // Filling a context takes far longer than either operation.
    group.sample_size(20);
    group.bench_function("collect", |bencher| {
        let collect = |cx: &mut LlvmContext| cx.collect().expect("the context has one owner");
        bencher.iter_batched_ref(filled, collect, BatchSize::PerIteration);
    });
    group.bench_function("teardown", |bencher| {
        bencher.iter_batched(filled, drop, BatchSize::PerIteration);
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for group in [interning, building, sample, lifetime] {
        group(&mut criterion);
    }
    criterion.final_summary();
}
