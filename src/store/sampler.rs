//! Timing a sample of requests, and every table growth and wait on a lock.
//!
//! Each request takes its size off a countdown, and the one that ends it is timed. With no profiler
//! the countdown is too long to end, so off and on run the same code. Countdowns are drawn from an
//! exponential distribution, which gives each request a known chance whatever the caller's rhythm;
//! a sample stands for the inverse of that chance.

use std::cell::Cell;
use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::counters::Incidents;
use super::handle::WideId;
use super::key::scatter;
use super::recording::{Recording, Sample, Site};
use super::{Id, KINDS, Key, Store};
use crate::sync::{Mutex, MutexGuard};

/// An owner samples a kind about this often each time that its requests grow by a factor of e, until
/// the interval is reached. So short runs and rare kinds are seen too.
const EARLY_SAMPLES: u64 = 32;

/// A request that takes longer than this, plus a little for each word, was probably descheduled. The
/// excess counts once, and not for all the requests that the sample stands for.
const USUAL_NANOS: f64 = 10_000.0;
const USUAL_NANOS_PER_WORD: f64 = 10.0;

/// What the owners of a profiled store share.
pub(crate) struct Profiler {
    /// The mean number of words between two samples of a kind.
    pub(crate) interval: u64,
    pub(crate) started: Instant,
    /// What timing nothing takes.
    pub(crate) clock_cost: Duration,
    pub(crate) recording: Mutex<Recording>,
}

impl Profiler {
    pub(crate) fn new(interval: u64) -> Self {
        let mut costs: [Duration; 31] = std::array::from_fn(|_| Instant::now().elapsed());
        costs.sort_unstable();
        let (started, clock_cost) = (Instant::now(), costs[costs.len() / 2]);
        Self { interval, started, clock_cost, recording: Mutex::default() }
    }
}

/// One owner's side of the profiler.
#[derive(Default)]
pub(super) struct Sampler {
    /// By kind, in words.
    countdowns: [Cell<u64>; KINDS],
    /// By kind: the mean that the countdown was drawn with.
    means: [Cell<u64>; KINDS],
    random: Cell<u64>,
    /// The latest call that makes one request.
    caller: Cell<Option<Site>>,
    /// The running call that makes many, which takes the blame for all of them.
    outer_caller: Cell<Option<Site>>,
}

impl Sampler {
    pub(super) fn new(profiler: &Option<Arc<Profiler>>) -> Self {
        let (countdown, seed) = match profiler {
            Some(profiler) => (0, scatter(profiler.started.elapsed().subsec_nanos())),
            None => (u64::MAX, 0),
        };
        Self {
            countdowns: std::array::from_fn(|_| Cell::new(countdown)),
            random: Cell::new(seed | 1),
            ..Self::default()
        }
    }

    /// Starts the next countdown, and returns the mean of the one that ended.
    fn restart(&self, kind: usize, mean: u64) -> u64 {
        let mut bits = self.random.get();
        bits ^= bits << 13;
        bits ^= bits >> 7;
        bits ^= bits << 17;
        self.random.set(bits);
        let uniform = ((bits >> 11) + 1) as f64 / (1u64 << 53) as f64;
        self.countdowns[kind].set((-uniform.ln() * mean as f64) as u64);
        self.means[kind].replace(mean)
    }
}

/// While it lives, requests are put down to the call site that made it, or to an outer one.
#[must_use]
pub(crate) struct CallerScope<'a> {
    slot: &'a Cell<Option<Site>>,
    outer: Option<Site>,
}

impl Drop for CallerScope<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.slot.set(self.outer);
    }
}

impl Store {
    pub(crate) fn profiler(&self) -> Option<&Arc<Profiler>> {
        self.shared.profiler.as_ref()
    }

    /// Puts the requests that follow down to the caller. It is one store, for the hottest calls.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn note_caller(&self) {
        self.sampler.caller.set(Some(Location::caller()));
    }

    /// As [`Self::note_caller`], for a call that goes on to make other public calls.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn caller_scope(&self) -> CallerScope<'_> {
        let slot = &self.sampler.outer_caller;
        CallerScope { slot, outer: slot.replace(slot.get().or(Some(Location::caller()))) }
    }

    /// Whether this request must go through [`Self::sample`].
    #[inline(always)]
    pub(super) fn is_sample_due(&self, key: impl Key) -> bool {
        let countdown = &self.sampler.countdowns[key.class().kind()];
        let (left, has_ended) = countdown.get().overflowing_sub(key.length() as u64);
        countdown.set(left);
        has_ended
    }

    /// Times `request`. One that fails, or gives some other node than `key`'s, is not recorded, just
    /// as it is not counted.
    #[cold]
    #[inline(never)]
    pub(super) fn sample<K: Key, E>(
        &self,
        key: K,
        request: impl FnOnce(K) -> Result<WideId, E>,
    ) -> Result<WideId, E> {
        let Some(profiler) = self.profiler() else { return request(key) };
        let (kind, words) = (key.class().kind(), key.length());
        let weight = self.restart_countdown(profiler, kind, words);
        let counters = &self.counters.kinds[kind];
        let (created, growing) = (counters.created_words.get(), counters.growths.nanos.get());
        let waiting = counters.waits.nanos.get();
        let start = Instant::now();
        let id = request(key)?.get();
        let end = Instant::now();
        if key.matches(self.node(id)) {
            let apart =
                counters.growths.nanos.get() - growing + counters.waits.nanos.get() - waiting;
            let taken =
                (end - start).saturating_sub(profiler.clock_cost + Duration::from_nanos(apart));
            let is_miss = counters.created_words.get() != created;
            self.record(profiler, Timed { id, kind, words, is_miss, weight, taken, end });
        }
        Ok(id.into())
    }

    /// Returns how many requests of this size the one that ended the countdown stands for.
    fn restart_countdown(&self, profiler: &Profiler, kind: usize, words: usize) -> f64 {
        let early = self.counters.kinds[kind].requested_words.get() / EARLY_SAMPLES;
        match self.sampler.restart(kind, early.min(profiler.interval)) {
            0 => 1.0,
            mean => -1.0 / (-(words as f64) / mean as f64).exp_m1(),
        }
    }

    fn record(&self, profiler: &Profiler, timed: Timed) {
        let Timed { id, kind, words, is_miss, weight, taken, end } = timed;
        let taken = taken.as_nanos() as f64;
        let usual = taken.min(USUAL_NANOS + USUAL_NANOS_PER_WORD * words as f64);
        let nanos = usual * weight + (taken - usual);
        self.counters.sampled_nanos.add(nanos as usize);
        let site = self.sampler.outer_caller.get().or(self.sampler.caller.get());
        let sample = Sample { node: self.handle(id), kind, words, is_miss, weight, nanos, site };
        let mut recording = profiler.recording.lock();
        recording.add(sample);
        recording.note_size(end - profiler.started, || self.node_bytes());
    }

    /// Runs `work`. If it says that it did anything, it is added to `incidents`, with its time if
    /// there is a profiler.
    #[cold]
    pub(super) fn time_incident(&self, incidents: &Incidents, work: impl FnOnce() -> bool) -> bool {
        let start = self.profiler().map(|_| Instant::now());
        let has_worked = work();
        if has_worked {
            incidents.count.add(1);
            incidents.nanos.add(start.map_or(0, |start| start.elapsed().as_nanos() as usize));
        }
        has_worked
    }

    /// Takes a lock of the tenant's, and lets the profiler see a wait.
    #[inline]
    pub(crate) fn lock<'a, T>(&self, mutex: &'a Mutex<T>) -> MutexGuard<'a, T> {
        let mut guard = mutex.lock_if_free();
        if guard.is_none() {
            let wait = || guard.replace(mutex.lock()).is_none();
            self.time_incident(&self.counters.tenant_waits, wait);
        }
        guard.expect("locked by now")
    }
}

struct Timed {
    id: Id,
    kind: usize,
    words: usize,
    is_miss: bool,
    weight: f64,
    taken: Duration,
    end: Instant,
}
