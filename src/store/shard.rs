//! One locked part of a shared map, and the snapshots of it that owners read with no lock.
//!
//! While a map is shared, nodes are only added to it. So whatever an old snapshot holds is still
//! there, and only a key that it lacks needs the lock.

use std::mem::{self, ManuallyDrop};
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

/// An owner's hold on a snapshot. The default one is empty.
#[derive(Default)]
pub(super) struct Snapshot {
    /// The fields of `shared`, which saves each hit a load.
    table: ManuallyDrop<Table>,
    shared: Option<Arc<Table>>,
}

impl Snapshot {
    pub(super) fn of(shared: &Arc<Table>) -> Self {
        // SAFETY: the copy is only read, and never dropped. While this holds a count, nobody else can
        // change or free the table.
        let table = ManuallyDrop::new(unsafe { Arc::as_ptr(shared).read() });
        Self { table, shared: Some(Arc::clone(shared)) }
    }

    #[inline(always)]
    pub(super) fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub(super) fn is_of(&self, other: &Arc<Table>) -> bool {
        self.shared.as_ref().is_some_and(|shared| Arc::ptr_eq(shared, other))
    }
}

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

    /// Counts a hit, and gives the latest snapshot.
    #[inline]
    pub(super) fn count_hit(&mut self) -> Option<&Arc<Table>> {
        if !self.is_all_in_snapshot {
            self.hits += 1;
            if self.hits as usize >= MIN_HITS_PER_SNAPSHOT + self.table.len() / ENTRIES_PER_HIT {
                self.snapshot = Some(Arc::new(mem::take(&mut self.table)));
                (self.is_all_in_snapshot, self.hits) = (true, 0);
            }
        }
        self.snapshot.as_ref()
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
