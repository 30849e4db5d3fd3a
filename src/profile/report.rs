//! Turning the profiler on, and gathering what it saw.

use std::cmp::Reverse;
use std::panic::Location;
use std::time::Duration;

use super::{Sharing, ValueCost};
use crate::context::Stats;
use crate::store::{Estimate, IncidentTotal, KINDS, PauseTotal, Profiler, Recording};
use crate::{LlvmContext, NodeKind};

/// How closely the profiler looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProfilerOptions {
    /// The mean bytes of nodes requested between two samples of a kind, 64 KiB by default. Each
    /// kind's first requests are sampled more densely. Zero times every request, which makes every
    /// count exact and interning several times slower.
    pub sample_interval: u64,
}

impl Default for ProfilerOptions {
    fn default() -> Self {
        Self { sample_interval: 64 << 10 }
    }
}

/// Where a context's time and memory went. `Display` gives one screen of text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The exact counts.
    pub stats: Stats,
    /// The time since the context was made.
    pub elapsed: Duration,
    /// The [option](ProfilerOptions::sample_interval) that samples were taken with.
    pub sample_interval: u64,
    /// What reading the clock twice takes. It is subtracted from each sample.
    pub clock_cost: Duration,
    /// The kinds that were requested, the slowest first.
    pub times: Vec<KindTime>,
    /// Waits for a module that another thread was using.
    pub module_waits: Incidents,
    /// The [collections](LlvmContext::collect).
    pub collections: Pauses,
    /// The bytes that they gave back together.
    pub collected_bytes: u64,
    /// The calls of [`exclusively`](crate::SharedContext::exclusively), each from when it began to
    /// hold up workers until they could go on. Those that timed out count too.
    pub pauses: Pauses,
    /// The size of each kind, from start to end, at up to 129 moments.
    pub growth: Vec<GrowthPoint>,
    /// The ten largest nodes.
    pub largest: Vec<ValueCost>,
    /// Up to ten nodes that were asked for again most often.
    pub most_requested: Vec<ValueCost>,
    /// The places that called the library, the slowest first.
    pub call_sites: Vec<CallSiteCost>,
    /// The [phases](LlvmContext::phase), in the order in which they first ended.
    pub phases: Vec<PhaseCost>,
    /// Empty unless the caller fills it in, for the reports to show.
    pub sharing: Option<Sharing>,
}

/// The time spent on one kind of node, summed over threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KindTime {
    /// The kind.
    pub kind: NodeKind,
    /// How many requests were timed.
    pub samples: u64,
    /// Finding nodes that were there. An estimate.
    pub hits: Duration,
    /// Checking and making new nodes, without the next two. An estimate.
    pub misses: Duration,
    /// Moving a table's entries to a larger one.
    pub table_growth: Incidents,
    /// Waits for a table that another thread was using.
    pub lock_waits: Incidents,
}

/// Events that are rare enough for each to be timed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Incidents {
    /// How many there were.
    pub count: u64,
    /// What they took together.
    pub time: Duration,
}

/// Stretches of time in which a context served nobody else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pauses {
    /// How many there were.
    pub count: u64,
    /// What they took together.
    pub time: Duration,
    /// What the longest took.
    pub longest: Duration,
}

/// The size of a context at one moment.
#[derive(Clone, Copy, Debug)]
pub struct GrowthPoint {
    /// The time since the context was made.
    pub time: Duration,
    node_bytes: [u64; KINDS],
}

/// What the calls at one place in the frontend cost. All numbers but the samples are estimates.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallSiteCost {
    /// The file, line and column of the call.
    pub location: &'static Location<'static>,
    /// How many of its requests were timed.
    pub samples: u64,
    /// The nodes that it asked for.
    pub requests: u64,
    /// The requests that found their node already there.
    pub hits: u64,
    /// The bytes of the nodes that it made.
    pub new_bytes: u64,
    /// The time of its hits and misses.
    pub time: Duration,
}

/// What the phases of one name cost. Counts are exact.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PhaseCost {
    /// The name that they were given.
    pub name: String,
    /// How many of them ended.
    pub runs: u64,
    /// From start to end, summed over runs.
    pub elapsed: Duration,
    /// The nodes that they asked for.
    pub requests: u64,
    /// The requests that found their node already there.
    pub hits: u64,
    /// The bytes of the nodes that they made.
    pub new_bytes: u64,
    /// The part of `elapsed` that went on interning. An estimate.
    pub time: Duration,
}

/// # Profiling
impl LlvmContext {
    /// Makes an empty context whose owners are all profiled.
    ///
    /// ```
    /// use llvm_context::{LlvmContext, ProfilerOptions};
    ///
    /// let cx = LlvmContext::with_profiler(ProfilerOptions::default());
    /// let strings = cx.phase("strings");
    /// for _ in 0..1000 {
    ///     cx.const_bytes("index out of bounds")?;
    /// }
    /// drop(strings);
    ///
    /// let profile = cx.profile().unwrap();
    /// assert_eq!(profile.phases[0].hits, 999);
    /// assert_eq!(profile.most_requested[0].text, r#"[19 x i8] c"index out of bounds""#);
    /// println!("{profile}");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn with_profiler(options: ProfilerOptions) -> Self {
        Self::profiled_by(Some(Profiler::new(options.sample_interval / 4).into()))
    }

    /// All that the profiler has seen so far, or `None` for a context that was not made
    /// [with one](Self::with_profiler). It reads every node once.
    pub fn profile(&self) -> Option<Profile> {
        let profiler = self.store.profiler()?;
        let recording = profiler.recording.lock().clone();
        let elapsed = profiler.started.elapsed();
        let sizes = recording.sizes.iter().copied().chain([(elapsed, self.store.node_bytes())]);
        Some(Profile {
            stats: self.stats(),
            elapsed,
            sample_interval: profiler.interval * 4,
            clock_cost: profiler.clock_cost,
            times: self.kind_times(&recording),
            module_waits: Incidents::of(self.store.tenant_waits()),
            collections: Pauses::of(recording.collections),
            collected_bytes: recording.collected_bytes,
            pauses: Pauses::of(recording.pauses),
            growth: sizes.map(|(time, node_bytes)| GrowthPoint { time, node_bytes }).collect(),
            largest: self.largest_values(&recording),
            most_requested: self.most_requested_values(&recording),
            call_sites: call_sites(&recording),
            phases: phases(recording),
            sharing: None,
        })
    }

    fn kind_times(&self, recording: &Recording) -> Vec<KindTime> {
        let usage = self.store.usage();
        let requested = NodeKind::ALL.iter().filter(|kind| usage[**kind as usize].requests > 0);
        let time = |&kind: &NodeKind| {
            let (usage, estimate) = (&usage[kind as usize], &recording.kinds[kind as usize]);
            KindTime {
                kind,
                samples: estimate.samples,
                hits: nanos(estimate.hit_nanos),
                misses: nanos(estimate.miss_nanos),
                table_growth: Incidents::of(usage.growths),
                lock_waits: Incidents::of(usage.waits),
            }
        };
        let mut times: Vec<_> = requested.map(time).collect();
        times.sort_by_key(|time| Reverse(time.total()));
        times
    }
}

impl Profile {
    /// The time spent interning, summed over threads.
    pub fn interning_time(&self) -> Duration {
        self.times.iter().map(KindTime::total).sum()
    }

    /// The times of one kind, if it was requested.
    pub fn time(&self, kind: NodeKind) -> Option<&KindTime> {
        self.times.iter().find(|time| time.kind == kind)
    }
}

impl KindTime {
    /// Hits, misses, table growth and waits together.
    pub fn total(&self) -> Duration {
        self.hits + self.misses + self.table_growth.time + self.lock_waits.time
    }
}

impl Incidents {
    fn of(total: IncidentTotal) -> Self {
        Self { count: total.count, time: Duration::from_nanos(total.nanos) }
    }
}

impl Pauses {
    fn of(PauseTotal { count, time, longest }: PauseTotal) -> Self {
        Self { count, time, longest }
    }
}

impl std::iter::Sum for Incidents {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self { count: a.count + b.count, time: a.time + b.time })
    }
}

impl GrowthPoint {
    /// The bytes in the nodes of one kind.
    pub fn node_bytes(&self, kind: NodeKind) -> u64 {
        self.node_bytes[kind as usize]
    }

    /// The bytes in all nodes.
    pub fn total_node_bytes(&self) -> u64 {
        self.node_bytes.iter().sum()
    }
}

fn call_sites(recording: &Recording) -> Vec<CallSiteCost> {
    let cost = |(&location, estimate): (&&'static Location<'static>, &Estimate)| CallSiteCost {
        location,
        samples: estimate.samples,
        requests: (estimate.hits + estimate.misses).round() as u64,
        hits: estimate.hits.round() as u64,
        new_bytes: estimate.created_bytes.round() as u64,
        time: nanos(estimate.hit_nanos + estimate.miss_nanos),
    };
    let mut sites: Vec<_> = recording.sites.iter().map(cost).collect();
    sites.sort_by_key(|site| (Reverse((site.time, site.requests)), site.location));
    sites
}

fn phases(recording: Recording) -> Vec<PhaseCost> {
    let mut phases: Vec<_> = recording.phases.into_iter().collect();
    phases.sort_by_key(|(_, phase)| phase.rank);
    let costs = phases.into_iter().map(|(name, phase)| PhaseCost {
        name: name.into(),
        runs: phase.runs,
        elapsed: phase.elapsed,
        requests: phase.work.requests,
        hits: phase.work.requests.saturating_sub(phase.work.misses),
        new_bytes: phase.work.created_bytes,
        time: Duration::from_nanos(phase.work.nanos),
    });
    costs.collect()
}

fn nanos(nanos: f64) -> Duration {
    Duration::from_nanos(nanos as u64)
}
