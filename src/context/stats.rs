//! The counts that every context keeps.

use std::ops::Sub;

use crate::store::KindUsage;
use crate::{LlvmContext, NodeKind};

/// A snapshot of what a context has been asked for and what it holds, over all its owners.
///
/// Subtract an earlier snapshot to measure what happened in between. Numbers are signed because
/// that can be a collection.
///
/// ```
/// use llvm_context::{LlvmContext, NodeKind};
///
/// let cx = LlvmContext::new();
/// let before = cx.stats();
/// for value in [0.5, 1.5, 0.5] {
///     cx.const_f64(value)?;
/// }
/// let spent = cx.stats() - before;
/// let floats = spent.kind(NodeKind::Float);
/// assert_eq!((floats.requests, floats.hits, floats.unique), (3, 1, 2));
/// println!("{spent}");
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stats {
    kinds: Vec<KindStats>,
    /// Requests for integers that live in their handle, and so need no node and no look-up.
    pub small_integers: i64,
    /// The bytes of modules' symbol tables and attached bodies.
    pub module_bytes: i64,
    /// The bytes of everything else: each owner's own state, and the directory of nodes.
    pub bookkeeping_bytes: i64,
}

/// The counts of one kind of node, or of several together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KindStats {
    /// Calls that asked for a node. One that folds counts for the kind that it folds to, and one
    /// that is refused does not count.
    pub requests: i64,
    /// The requests that found their node already there.
    pub hits: i64,
    /// The nodes that exist now.
    pub unique: i64,
    /// The bytes that those nodes take.
    pub node_bytes: i64,
    /// The bytes of the hash tables that find them.
    pub table_bytes: i64,
    /// The bytes of the arenas that hold them, the unused part included.
    pub reserved_bytes: i64,
    /// The bytes that the hits would have taken as nodes of their own.
    pub saved_bytes: i64,
}

impl LlvmContext {
    /// Counts requests, nodes and bytes. The counts are exact while no other owner is at work.
    ///
    /// It takes time in proportion to the symbols of all modules.
    pub fn stats(&self) -> Stats {
        let usage = self.store.usage();
        Stats {
            kinds: NodeKind::ALL.iter().map(|kind| KindStats::of(&usage[*kind as usize])).collect(),
            small_integers: self.store.immediate_requests().cast_signed(),
            module_bytes: self.records().modules.heap_bytes() as i64,
            bookkeeping_bytes: self.bookkeeping_bytes() as i64,
        }
    }
}

impl Stats {
    /// The counts of one kind.
    pub fn kind(&self, kind: NodeKind) -> KindStats {
        self.kinds[kind as usize]
    }

    /// The kinds that have any count, those with the most bytes first.
    pub fn kinds(&self) -> Vec<(NodeKind, KindStats)> {
        let all = NodeKind::ALL.iter().map(|kind| (*kind, self.kind(*kind)));
        let mut used: Vec<_> = all.filter(|(_, stats)| *stats != KindStats::default()).collect();
        used.sort_by_key(|(_, stats)| std::cmp::Reverse(stats.bytes()));
        used
    }

    /// The sum over all kinds.
    pub fn total(&self) -> KindStats {
        self.kinds.iter().fold(KindStats::default(), |sum, kind| sum.combine(*kind, |a, b| a + b))
    }

    /// All the memory that the context has from the allocator.
    pub fn total_bytes(&self) -> i64 {
        self.total().bytes() + self.module_bytes + self.bookkeeping_bytes
    }
}

impl KindStats {
    /// The memory that the kind has from the allocator: its arenas and its tables.
    pub fn bytes(&self) -> i64 {
        self.reserved_bytes + self.table_bytes
    }

    /// A busy owner's counters are read one by one, so a difference of two can be briefly negative.
    fn of(usage: &KindUsage) -> Self {
        let count = |count: u64| count.cast_signed().max(0);
        Self {
            requests: count(usage.requests),
            hits: count(usage.requests.wrapping_sub(usage.misses)),
            unique: count(usage.nodes),
            node_bytes: count(usage.node_bytes),
            table_bytes: count(usage.table_bytes),
            reserved_bytes: count(usage.reserved_bytes),
            saved_bytes: count(usage.requested_bytes.wrapping_sub(usage.created_bytes)),
        }
    }

    fn combine(self, other: Self, operation: fn(i64, i64) -> i64) -> Self {
        Self {
            requests: operation(self.requests, other.requests),
            hits: operation(self.hits, other.hits),
            unique: operation(self.unique, other.unique),
            node_bytes: operation(self.node_bytes, other.node_bytes),
            table_bytes: operation(self.table_bytes, other.table_bytes),
            reserved_bytes: operation(self.reserved_bytes, other.reserved_bytes),
            saved_bytes: operation(self.saved_bytes, other.saved_bytes),
        }
    }
}

impl Sub for &Stats {
    type Output = Stats;

    fn sub(self, earlier: Self) -> Stats {
        let pairs = self.kinds.iter().zip(&earlier.kinds);
        Stats {
            kinds: pairs.map(|(now, then)| now.combine(*then, i64::sub)).collect(),
            small_integers: self.small_integers - earlier.small_integers,
            module_bytes: self.module_bytes - earlier.module_bytes,
            bookkeeping_bytes: self.bookkeeping_bytes - earlier.bookkeeping_bytes,
        }
    }
}

impl Sub for Stats {
    type Output = Stats;

    fn sub(self, earlier: Self) -> Stats {
        &self - &earlier
    }
}
