//! Two threads against one, and strings against lasso. Both sides of these rows are in Rust.
//!
//! The work is the same in total, whatever the number of threads. One thread is measured in a shared
//! context, which shows the scaling, and as a sole owner, which is the hardest baseline.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use ahash::RandomState;
use lasso::{Rodeo, Spur, ThreadedRodeo};
use llvm_context::LlvmContext;

use super::interning::{SIZES, new_and_hit, text_of};
use super::states::State;
use super::workloads::{self, Experiment, Key, STRING};
use crate::bench::{Bench, Run, corpus};
use crate::measure::{medians, shuffled, timed};
use crate::report::Row;
use crate::{Result, Section};

const NEW_KEYS: usize = 700_000;
const HOT_KEYS: usize = 4_000;
const HOT_PASSES: usize = 1_000;

pub const SCALING: Section = Section {
    name: "threads",
    title: "Two threads, against our own one",
    jobs: &[("hot", hot), ("new", new), ("bulk", bulk)],
    add_rows: scaling_rows,
};
pub const LASSO: Section = Section {
    name: "lasso",
    title: "Strings, against lasso",
    jobs: &[("strings", strings)],
    add_rows: lasso_rows,
};

fn scaling_rows(bench: &mut Bench) -> Result<()> {
    let kinds = ["random i64", STRING, "tuple of 4", "DILocation"];
    let rows = [
        ("hot", "hits in a hot set", &kinds[..], 1.5),
        ("bulk", "new keys in bulk", &["double", STRING], 1.5),
        ("new", "new keys, one call each", &kinds, 1.5),
    ];
    for (job, label, kinds, target) in rows {
        for kind in kinds {
            let jobs =
                [["2", "sole"], ["1", "shared"], ["1", "sole"]].map(|[n, it]| [job, kind, n, it]);
            let [two, shared, sole] = bench.in_turn(jobs.each_ref().map(|job| Run::Ours(job)))?;
            let row = |one: &[f64]| Row::seconds(format!("{label}: {kind}"), two[0], one[0]);
            bench.add(State::Shared.row(row(&shared).aiming_at(target)));
            bench.add(State::Sole.row(row(&sole).aiming_at(1.0)));
        }
    }
    let files = [corpus("data")?, corpus("full")?].concat();
    let profile = |threads| {
        let paths = files.iter().map(|(_, path)| path.as_str());
        [env!("CARGO_BIN_EXE_llvm-context"), "profile", "--threads", threads]
            .into_iter()
            .chain(paths)
            .collect::<Vec<_>>()
    };
    let [two, one] = bench.in_turn([Run::Command(&profile("2")), Run::Command(&profile("1"))])?;
    let row = Row::seconds(format!("`profile` of {} files", files.len()), two[0], one[0]);
    bench.add(State::Sole.row(row.aiming_at(1.7)));
    Ok(())
}

fn lasso_rows(bench: &mut Bench) -> Result<()> {
    for (threads, other, target) in
        [("1", "`Rodeo`", 1.5), ("2", "`ThreadedRodeo`, two threads", 2.0)]
    {
        for size in SIZES {
            let keys = size.to_string();
            let figures = bench.in_turn([
                Run::Ours(&["strings", "ours", threads, &keys]),
                Run::Ours(&["strings", "lasso", threads, &keys]),
            ])?;
            bench.add_all(new_and_hit(other, size, &figures, Some(target)));
        }
    }
    Ok(())
}

/// The seconds that the slowest thread takes, once all have started. This thread works on `own`, and
/// one more on each of `others`. Each gets a share of `items`.
fn in_parallel<S: Send, T: Sync>(
    own: &S,
    others: &mut [S],
    items: &[T],
    work: impl Fn(&S, &[T]) + Sync,
) -> f64 {
    let threads = 1 + others.len();
    let waiting = AtomicUsize::new(threads);
    let run = |state: &S, items| {
        // Spinning, since waking a thread takes longer than the smallest jobs.
        waiting.fetch_sub(1, Ordering::Relaxed);
        while waiting.load(Ordering::Relaxed) > 0 {
            std::thread::yield_now();
        }
        timed(|| work(state, items)).1
    };
    let mut shares = items.chunks(items.len().div_ceil(threads));
    std::thread::scope(|scope| {
        let others = others.iter_mut().zip(&mut shares);
        let others: Vec<_> =
            others.map(|(state, items)| scope.spawn(move || run(state, items))).collect();
        let seconds = run(own, shares.next().expect("a share for each thread"));
        others.into_iter().map(|thread| thread.join().expect("no panic")).fold(seconds, f64::max)
    })
}

fn other_owners(cx: &LlvmContext, threads: usize) -> Vec<LlvmContext> {
    (1..threads).map(|_| cx.clone()).collect()
}

/// Seconds per call, when each thread goes `passes` times over its share of `keys`.
struct Shared<'a> {
    cx: &'a LlvmContext,
    threads: usize,
    keys: &'a [Key],
    passes: usize,
}

impl Experiment for Shared<'_> {
    type Output = f64;

    fn run<H: llvm_context::Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H> + Sync,
    ) -> Result<f64> {
        let Self { cx, threads, keys, passes } = self;
        let seconds = in_parallel(cx, &mut other_owners(cx, threads), keys, |cx, keys| {
            for _ in 0..passes {
                for key in keys {
                    black_box(intern(cx, key).expect("a valid key"));
                }
            }
        });
        Ok(seconds / (keys.len() * passes) as f64)
    }
}

fn per_call(arguments: &[String], keys: &[Key], passes: usize) -> Result<Vec<f64>> {
    let ((cx, _company), threads) =
        (&State::of(arguments.get(2)).context("")?, arguments[1].parse()?);
    Ok(vec![workloads::run(cx, &arguments[0], Shared { cx, threads, keys, passes })?])
}

fn hot(arguments: &[String]) -> Result<Vec<f64>> {
    let keys = workloads::keys(0..HOT_KEYS);
    // Twice over, so that both threads ask for every key.
    per_call(arguments, &[shuffled(&keys), keys].concat(), HOT_PASSES)
}

fn new(arguments: &[String]) -> Result<Vec<f64>> {
    per_call(arguments, &workloads::keys(0..NEW_KEYS), 1)
}

fn bulk(arguments: &[String]) -> Result<Vec<f64>> {
    let (cx, _company) = &State::of(arguments.get(2)).context("")?;
    let keys = workloads::keys(0..NEW_KEYS);
    let others = &mut other_owners(cx, arguments[1].parse()?);
    let seconds = if arguments[0] == STRING {
        let strings: Vec<_> = keys.iter().map(Key::bytes).collect();
        in_parallel(cx, others, &strings, |cx, strings| {
            _ = black_box(cx.md_strings(strings).expect("room"))
        })
    } else {
        let numbers: Vec<_> = keys.iter().map(Key::number).collect();
        in_parallel(cx, others, &numbers, |cx, numbers| {
            _ = black_box(cx.const_f64s(numbers).expect("room"))
        })
    };
    Ok(vec![seconds / NEW_KEYS as f64])
}

/// Seconds per new string and per hit. lasso gets ahash, as we use, in place of its slower default.
fn strings(arguments: &[String]) -> Result<Vec<f64>> {
    let (threads, size): (usize, usize) = (arguments[1].parse()?, arguments[2].parse()?);
    let keys = workloads::keys(0..size);
    let scattered = shuffled(&keys);
    let passes = [&keys, &scattered].map(|keys| keys.iter().map(text_of).collect());
    let once = || match (arguments[0].as_str(), threads) {
        ("ours", _) => {
            let cx = LlvmContext::new();
            both_passes(&cx, &mut other_owners(&cx, threads), &passes, |cx, texts| {
                texts.iter().for_each(|text| _ = black_box(cx.md_string(text).expect("room")));
            })
        }
        (_, 1) => {
            let rodeo = RefCell::new(Rodeo::<Spur, _>::with_hasher(RandomState::new()));
            both_passes(&rodeo, &mut [], &passes, |rodeo, texts| {
                let rodeo = &mut *rodeo.borrow_mut();
                texts.iter().for_each(|text| _ = black_box(rodeo.get_or_intern(text)));
            })
        }
        _ => {
            let rodeo = &ThreadedRodeo::<Spur, _>::with_hasher(RandomState::new());
            both_passes(&rodeo, &mut vec![rodeo; threads - 1], &passes, |rodeo, texts| {
                texts.iter().for_each(|text| _ = black_box(rodeo.get_or_intern(text)));
            })
        }
    };
    let samples: Vec<_> = (0..(NEW_KEYS / size).max(1)).map(|_| once()).collect();
    Ok(medians(&samples))
}

fn both_passes<S: Send>(
    own: &S,
    others: &mut [S],
    passes: &[Vec<&str>],
    pass: impl Fn(&S, &[&str]) + Sync,
) -> Vec<f64> {
    passes.iter().map(|texts| in_parallel(own, others, texts, &pass) / texts.len() as f64).collect()
}
