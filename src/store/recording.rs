//! What the profiler's samples add up to. Its size is bounded however long the run.

use std::panic::Location;
use std::time::Duration;

use ahash::RandomState;
use hashbrown::HashMap;

use super::{KINDS, RawHandle};

/// How many often-requested nodes are tracked. When there are more, the rarer half goes.
const TRACKED_NODES: usize = 1 << 14;
/// How many sizes are kept. When there are more, every other one goes.
const SIZES: usize = 128;
const FIRST_SIZE_STEP: Duration = Duration::from_micros(20);

pub(crate) type Site = &'static Location<'static>;

pub(super) struct Sample {
    pub(super) node: RawHandle,
    pub(super) kind: usize,
    pub(super) words: usize,
    pub(super) is_miss: bool,
    /// The requests that it stands for, and their time.
    pub(super) weight: f64,
    pub(super) nanos: f64,
    pub(super) site: Option<Site>,
}

/// Sums over samples.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub(crate) samples: u64,
    pub(crate) hits: f64,
    pub(crate) misses: f64,
    pub(crate) hit_nanos: f64,
    pub(crate) miss_nanos: f64,
    pub(crate) created_bytes: f64,
}

/// What an owner has done so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub(crate) requests: u64,
    pub(crate) misses: u64,
    pub(crate) created_bytes: u64,
    /// Estimated from samples, with growths and waits.
    pub(crate) nanos: u64,
}

#[derive(Clone, Default)]
pub(crate) struct PhaseRecord {
    pub(crate) rank: usize,
    pub(crate) runs: u64,
    pub(crate) elapsed: Duration,
    pub(crate) work: Work,
}

/// Stretches of time in which a context served nobody else.
#[derive(Clone, Copy, Default)]
pub(crate) struct PauseTotal {
    pub(crate) count: u64,
    pub(crate) time: Duration,
    pub(crate) longest: Duration,
}

impl PauseTotal {
    pub(crate) fn add(&mut self, time: Duration) {
        (self.count, self.time) = (self.count + 1, self.time + time);
        self.longest = self.longest.max(time);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Recording {
    pub(crate) collections: PauseTotal,
    pub(crate) collected_bytes: u64,
    /// The calls that closed the door.
    pub(crate) pauses: PauseTotal,
    pub(crate) kinds: [Estimate; KINDS],
    pub(crate) sites: HashMap<Site, Estimate, RandomState>,
    /// By node: its samples that were hits, and the hits that they stand for.
    pub(crate) hits: HashMap<RawHandle, (u32, f64), RandomState>,
    /// The bytes in each kind's nodes, over time.
    pub(crate) sizes: Vec<(Duration, [u64; KINDS])>,
    size_step: Duration,
    pub(crate) phases: HashMap<Box<str>, PhaseRecord, RandomState>,
}

impl Estimate {
    fn add(&mut self, sample: &Sample) {
        self.samples += 1;
        if sample.is_miss {
            self.misses += sample.weight;
            self.miss_nanos += sample.nanos;
            self.created_bytes += sample.weight * 4.0 * sample.words as f64;
        } else {
            self.hits += sample.weight;
            self.hit_nanos += sample.nanos;
        }
    }
}

impl Recording {
    pub(super) fn add(&mut self, sample: Sample) {
        self.kinds[sample.kind].add(&sample);
        if let Some(site) = sample.site {
            self.sites.entry(site).or_default().add(&sample);
        }
        if !sample.is_miss {
            if self.hits.len() == TRACKED_NODES {
                self.forget_rare_nodes();
            }
            let (samples, hits) = self.hits.entry(sample.node).or_default();
            (*samples, *hits) = (samples.saturating_add(1), *hits + sample.weight);
        }
    }

    fn forget_rare_nodes(&mut self) {
        let mut hits: Vec<f64> = self.hits.values().map(|(_, hits)| *hits).collect();
        let median = *hits.select_nth_unstable_by(TRACKED_NODES / 2, f64::total_cmp).1;
        self.hits.retain(|_, (_, hits)| *hits > median);
    }

    pub(super) fn note_size(&mut self, now: Duration, measure: impl FnOnce() -> [u64; KINDS]) {
        let step = self.size_step.max(FIRST_SIZE_STEP);
        if self.sizes.last().is_some_and(|(then, _)| now < *then + step) {
            return;
        }
        if self.sizes.len() == SIZES {
            self.sizes = self.sizes.iter().step_by(2).copied().collect();
            self.size_step = (2 * step).max(now / SIZES as u32);
        }
        self.sizes.push((now, measure()));
    }
}
