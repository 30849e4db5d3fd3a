//! One locked part of a shared map, and the snapshots of it that owners read with no lock.
//!
//! While a map is shared, nodes are only added to it. So whatever an old snapshot holds is still
//! there, and only a key that it lacks needs the lock.

use std::mem;
use std::sync::Arc;

use super::ARC_BYTES;
use super::table::{Hash, Table, Whereabouts};
use crate::sync::Mutex;

/// So many that one has usually finished growing before another owner comes to it.
pub(super) const SHARDS: usize = if cfg!(loom) { 2 } else { 128 };
const SHARD_SHIFT: u32 = Hash::BITS - SHARDS.ilog2();
/// The next new node copies a table that became a snapshot. Each hit that took the lock pays for
/// this many of its entries.
const ENTRIES_PER_HIT: usize = 8;
const MIN_HITS_PER_SNAPSHOT: usize = if cfg!(loom) { 1 } else { 2 };

#[inline(always)]
pub(super) fn shard_of(hash: Hash) -> usize {
    (hash >> SHARD_SHIFT) as usize
}

/// `hash`, moved to the shard that `other` is in.
#[inline(always)]
pub(super) fn in_shard_of(other: Hash, hash: Hash) -> Hash {
    other >> SHARD_SHIFT << SHARD_SHIFT | hash & ((1 << SHARD_SHIFT) - 1)
}

#[derive(Default)]
pub(super) struct Shard {
    /// Empty while the snapshot has all the entries.
    table: Table,
    snapshot: Option<Arc<Table>>,
    is_all_in_snapshot: bool,
    /// The hits since the snapshot was made.
    hits: u32,
}

impl Shard {
    #[inline(always)]
    pub(super) fn table(&self) -> &Table {
        match &self.snapshot {
            Some(snapshot) if self.is_all_in_snapshot => snapshot,
            _ => &self.table,
        }
    }

    /// For adding entries, which leaves snapshots true.
    #[inline(always)]
    pub(super) fn table_to_extend(&mut self) -> &mut Table {
        if self.is_all_in_snapshot {
            self.copy_snapshot();
        }
        &mut self.table
    }

    #[cold]
    fn copy_snapshot(&mut self) {
        self.table = self.table().clone();
        self.is_all_in_snapshot = false;
    }

    /// For any change. No owner may go on using a snapshot from before it.
    pub(super) fn table_to_change(&mut self) -> &mut Table {
        let was_all_in_snapshot = mem::take(&mut self.is_all_in_snapshot);
        if let Some(snapshot) = self.snapshot.take().filter(|_| was_all_in_snapshot) {
            self.table = Arc::unwrap_or_clone(snapshot);
        }
        &mut self.table
    }

    /// Counts a hit that took the lock, and brings that owner's snapshot up to date.
    #[inline]
    pub(super) fn count_hit(&mut self, known: &mut KnownShard) {
        if !self.is_all_in_snapshot {
            self.hits += 1;
            if self.hits as usize >= MIN_HITS_PER_SNAPSHOT + self.table.len() / ENTRIES_PER_HIT {
                self.snapshot = Some(Arc::new(mem::take(&mut self.table)));
                (self.is_all_in_snapshot, self.hits) = (true, 0);
            }
        }
        if known.snapshot.as_ref().map(Arc::as_ptr) != self.snapshot.as_ref().map(Arc::as_ptr) {
            known.snapshot.clone_from(&self.snapshot);
        }
    }

    /// Of the table that takes new entries.
    #[inline(always)]
    pub(super) fn whereabouts(&self) -> Whereabouts {
        self.table.whereabouts()
    }

    pub(super) fn bytes(&self) -> usize {
        let snapshot = self.snapshot.as_ref();
        self.table.bytes() + snapshot.map_or(0, |it| ARC_BYTES + size_of::<Table>() + it.bytes())
    }
}

/// Has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct LockedShard(pub(super) Mutex<Shard>);

pub(super) struct Shards(pub(super) [LockedShard; SHARDS]);

impl Default for Shards {
    fn default() -> Self {
        Self(std::array::from_fn(|_| LockedShard::default()))
    }
}

impl Shards {
    /// Locks one at a time.
    pub(super) fn each<R>(&self, mut work: impl FnMut(&mut Shard) -> R) -> impl Iterator<Item = R> {
        self.0.iter().map(move |shard| work(&mut shard.0.lock()))
    }
}

/// One owner's way to the shards of a map, and what it knows of each with no lock.
pub(super) struct KnownShards {
    pub(super) shared: Arc<Shards>,
    pub(super) known: [KnownShard; SHARDS],
}

#[derive(Default)]
pub(super) struct KnownShard {
    pub(super) snapshot: Option<Arc<Table>>,
    pub(super) whereabouts: Whereabouts,
}
