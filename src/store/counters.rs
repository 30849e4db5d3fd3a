//! What each kind costs. Every store counts for itself, so counting shares no cache line.

// Not loom's: counters order nothing.
use std::sync::atomic::{AtomicU64, Ordering};

use super::recording::Work;
use super::{KINDS, Key, RawNode, Store};

/// One kind's totals over all owners.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct KindUsage {
    /// Calls that asked for a node.
    pub(crate) requests: u64,
    /// Those of them that made one.
    pub(crate) misses: u64,
    /// The bytes that all requests would have taken as nodes of their own.
    pub(crate) requested_bytes: u64,
    /// The bytes of the nodes that were made, whether or not they still live.
    pub(crate) created_bytes: u64,
    pub(crate) nodes: u64,
    pub(crate) node_bytes: u64,
    pub(crate) table_bytes: u64,
    /// The bytes that the arenas hold, used or not.
    pub(crate) reserved_bytes: u64,
    pub(crate) growths: IncidentTotal,
    pub(crate) waits: IncidentTotal,
}

#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct IncidentTotal {
    pub(crate) count: u64,
    /// Zero with no profiler.
    pub(crate) nanos: u64,
}

/// Events that are rare enough to time each one.
#[derive(Default)]
pub(super) struct Incidents {
    pub(super) count: Counter,
    pub(super) nanos: Counter,
}

impl Incidents {
    fn total<'a>(all: impl Iterator<Item = &'a Self>) -> IncidentTotal {
        all.fold(IncidentTotal::default(), |sum, each| IncidentTotal {
            count: sum.count + each.count.get(),
            nanos: sum.nanos + each.nanos.get(),
        })
    }
}

/// A number with one writer, which therefore needs no locked instruction. Sums wrap, since one
/// owner may take away what another added.
#[derive(Default)]
pub(super) struct Counter(AtomicU64);

impl Counter {
    #[inline(always)]
    pub(super) fn add(&self, amount: usize) {
        self.0.store(self.get().wrapping_add(amount as u64), Ordering::Relaxed);
    }

    pub(super) fn subtract(&self, amount: usize) {
        self.add(amount.wrapping_neg());
    }

    #[inline(always)]
    pub(super) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub(super) struct KindCounters {
    pub(super) requests: Counter,
    pub(super) requested_words: Counter,
    pub(super) created: Counter,
    pub(super) created_words: Counter,
    pub(super) removed: Counter,
    pub(super) removed_words: Counter,
    pub(super) growths: Incidents,
    pub(super) waits: Incidents,
}

impl KindCounters {
    #[inline(always)]
    pub(super) fn count_request(&self, words: usize) {
        self.requests.add(1);
        self.requested_words.add(words);
    }

    pub(super) fn uncount_request(&self, words: usize) {
        self.requests.subtract(1);
        self.requested_words.subtract(words);
    }

    #[inline(always)]
    pub(super) fn count_created(&self, words: usize) {
        self.created.add(1);
        self.created_words.add(words);
    }

    pub(super) fn count_removed(&self, words: usize) {
        self.removed.add(1);
        self.removed_words.add(words);
    }
}

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Counters {
    pub(super) kinds: [KindCounters; KINDS],
    immediates: Counter,
    pub(super) tenant_waits: Incidents,
    /// The time that the profiler's samples stand for.
    pub(super) sampled_nanos: Counter,
}

impl Counters {
    /// Makes one request of a reservation and of its content, which was just counted as made.
    pub(super) fn count_fill(&self, reserved: RawNode<'_>, kind: usize, content_words: usize) {
        let (from, to) = (&self.kinds[reserved.kind_number()], &self.kinds[kind]);
        from.uncount_request(reserved.length());
        from.created.subtract(1);
        from.created_words.subtract(reserved.length());
        to.count_request(reserved.length() + content_words);
        to.created_words.add(reserved.length());
    }
}

/// Reads one owner's totals, without borrowing that owner.
pub(crate) struct WorkMeter(std::sync::Arc<Counters>);

impl WorkMeter {
    pub(crate) fn read(&self) -> Work {
        let total = |count: fn(&KindCounters) -> u64| {
            self.0.kinds.iter().map(count).fold(0, u64::wrapping_add)
        };
        Work {
            requests: total(|kind| kind.requests.get()),
            misses: total(|kind| kind.created.get()),
            created_bytes: total(|kind| kind.created_words.get()).wrapping_mul(4),
            nanos: self.0.sampled_nanos.get()
                + total(|kind| kind.growths.nanos.get() + kind.waits.nanos.get()),
        }
    }
}

impl Store {
    /// Counts a request that needed no node.
    #[inline(always)]
    pub(crate) fn count_immediate(&self) {
        self.counters.immediates.add(1);
    }

    pub(crate) fn immediate_requests(&self) -> u64 {
        self.shared.counters.lock().iter().map(|counters| counters.immediates.get()).sum()
    }

    pub(crate) fn work_meter(&self) -> WorkMeter {
        WorkMeter(self.counters.clone())
    }

    pub(crate) fn tenant_waits(&self) -> IncidentTotal {
        Incidents::total(self.shared.counters.lock().iter().map(|it| &it.tenant_waits))
    }

    /// By kind. Quicker than [`Self::usage`], which locks every table.
    pub(crate) fn node_bytes(&self) -> [u64; KINDS] {
        let counters = self.shared.counters.lock();
        std::array::from_fn(|kind| {
            let owners = counters.iter().map(|owner| &owner.kinds[kind]);
            let words =
                owners.map(|it| it.created_words.get().wrapping_sub(it.removed_words.get()));
            4 * words.fold(0, u64::wrapping_add).cast_signed().max(0).cast_unsigned()
        })
    }

    /// Exact while no other owner is at work.
    pub(crate) fn usage(&self) -> [KindUsage; KINDS] {
        let roster = self.shared.counters.lock().clone();
        let mut usage: [KindUsage; KINDS] = std::array::from_fn(|kind| {
            let total = |counter: fn(&KindCounters) -> &Counter| {
                roster
                    .iter()
                    .fold(0, |sum: u64, owner| sum.wrapping_add(counter(&owner.kinds[kind]).get()))
            };
            let (misses, created_words) = (total(|c| &c.created), total(|c| &c.created_words));
            KindUsage {
                requests: total(|c| &c.requests),
                misses,
                requested_bytes: total(|c| &c.requested_words).wrapping_mul(4),
                created_bytes: created_words.wrapping_mul(4),
                nodes: misses.saturating_sub(total(|c| &c.removed)),
                node_bytes: created_words
                    .saturating_sub(total(|c| &c.removed_words))
                    .wrapping_mul(4),
                table_bytes: self.maps.bytes(kind) as u64,
                reserved_bytes: 0,
                growths: Incidents::total(roster.iter().map(|owner| &owner.kinds[kind].growths)),
                waits: Incidents::total(roster.iter().map(|owner| &owner.kinds[kind].waits)),
            }
        });
        for block in self.directory().blocks() {
            usage[block.kind].reserved_bytes += block.reserved_bytes as u64;
        }
        usage
    }
}
