//! The unique map of one kind, and who holds it.
//!
//! Every request first probes the owner's own table, with no lock. For a sole owner that table is
//! the whole map. Cloning moves the map into locked shards, and own tables become caches of recent
//! hits. An owner that is alone again takes the map back once it has made enough requests to pay
//! for the move.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem;
use std::sync::Arc;

use super::key::{WIDE, hash_node};
use super::table::{Entry, Hash, Table};
use super::{Id, KINDS, Store};
use crate::sync::Mutex;

/// So many that one has usually finished growing before another owner comes to it.
pub(super) const SHARDS: usize = if cfg!(loom) { 2 } else { 128 };
const SHARD_SHIFT: u32 = Hash::BITS - SHARDS.ilog2();
/// Past this size a cache takes one hit in eight, so that a scan of cold nodes costs little.
const EAGERLY_CACHED_HITS: usize = 7_000;
/// What a table of 32,768 buckets holds. A full cache starts again.
const CACHED_HITS: usize = 28_672;
/// How many requests reach the shards between two looks at whether the owner is alone.
const REQUESTS_PER_LOOK: usize = if cfg!(loom) { 2 } else { 1024 };

/// One owner's side of a map.
pub(super) struct LocalMap {
    table: UnsafeCell<Table>,
    /// Whether `table` is the map and not a cache. Only ever true of a sole owner.
    is_whole: Cell<bool>,
    shards: RefCell<Option<Arc<Shards>>>,
    /// Requests that reached the shards since the owner last saw company.
    lonely_requests: Cell<usize>,
}

impl LocalMap {
    pub(super) fn new(is_whole: bool) -> Self {
        let (table, shards, lonely_requests) = Default::default();
        Self { table, is_whole: Cell::new(is_whole), shards, lonely_requests }
    }
}

#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<Table>);

pub(super) struct Shards([Shard; SHARDS]);

impl Default for Shards {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Shard::default()))
    }
}

impl Shards {
    fn sum(&self, measure: impl Fn(&Table) -> usize) -> usize {
        self.0.iter().map(|shard| measure(&shard.0.lock())).sum()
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

/// Reaching a table. Each `work` only reads and makes nodes, and uses no other table.
impl Store {
    #[inline(always)]
    pub(super) fn has_whole_map(&self, kind: usize) -> bool {
        self.maps[kind].is_whole.get()
    }

    #[inline(always)]
    pub(super) fn peek_own_table<R>(&self, kind: usize, work: impl FnOnce(&Table) -> R) -> R {
        // SAFETY: the store is on one thread, and no `work` reaches a table again.
        work(unsafe { &*self.maps[kind].table.get() })
    }

    #[inline(always)]
    fn own_table<R>(&self, kind: usize, work: impl FnOnce(&mut Table) -> R) -> R {
        // SAFETY: as in `peek_own_table`.
        work(unsafe { &mut *self.maps[kind].table.get() })
    }

    /// For `work` that may change the table's size.
    fn resize_own_table<R>(&self, kind: usize, work: impl FnOnce(&mut Table) -> R) -> R {
        let result = self.own_table(kind, work);
        self.counters.kinds[kind].table_bytes.set(self.peek_own_table(kind, Table::bytes));
        result
    }

    #[inline(always)]
    pub(super) fn with_shard<R>(
        &self,
        kind: usize,
        shard: usize,
        work: impl FnOnce(&mut Table) -> R,
    ) -> R {
        let mut shards = self.maps[kind].shards.borrow_mut();
        let shards = shards.get_or_insert_with(|| self.open_shards(kind));
        work(&mut self.lock_counting(&self.counters.kinds[kind].waits, &shards.0[shard].0))
    }

    /// Runs `work` on the part of the map that `hash` belongs to.
    fn with_table<R>(&self, kind: usize, hash: Hash, work: impl FnOnce(&mut Table) -> R) -> R {
        if self.has_whole_map(kind) {
            self.resize_own_table(kind, work)
        } else {
            self.with_shard(kind, shard_of(hash), work)
        }
    }

    #[cold]
    fn open_shards(&self, kind: usize) -> Arc<Shards> {
        self.shared.shards.lock()[kind].get_or_insert_default().clone()
    }

    fn existing_shards(&self, kind: usize) -> Option<Arc<Shards>> {
        self.shared.shards.lock()[kind].clone()
    }

    pub(super) fn shard_bytes(&self, kind: usize) -> usize {
        self.existing_shards(kind)
            .map_or(0, |shards| size_of::<Shards>() + shards.sum(Table::bytes))
    }
}

/// Adding and removing entries.
impl Store {
    #[inline(always)]
    pub(super) fn add_to_own_table(&self, kind: usize, entry: Entry) {
        if self.peek_own_table(kind, Table::is_full) {
            self.grow_own_table(kind);
        }
        self.own_table(
            kind,
            #[inline(always)]
            |table| table.insert(entry),
        );
    }

    #[inline(always)]
    pub(super) fn insert(&self, kind: usize, table: &mut Table, entry: Entry) {
        if table.is_full() {
            self.grow(kind, table);
        }
        table.insert(entry);
    }

    #[cold]
    fn grow_own_table(&self, kind: usize) {
        self.resize_own_table(kind, |table| self.grow(kind, table));
    }

    #[cold]
    fn grow(&self, kind: usize, table: &mut Table) {
        self.time_incident(&self.counters.kinds[kind].growths, || table.grow());
    }

    pub(super) fn cache_hit(&self, kind: usize, entry: Entry) {
        let cached = self.peek_own_table(kind, Table::len);
        if cached >= EAGERLY_CACHED_HITS && !self.maps[kind].lonely_requests.get().is_multiple_of(8)
        {
            return;
        }
        if cached == CACHED_HITS {
            self.own_table(kind, Table::clear);
        }
        self.add_to_own_table(kind, entry);
    }

    /// Sizes a sole owner's map for `additional` new nodes, which saves moving them as it grows.
    pub(crate) fn make_room(&self, kind: usize, additional: usize) {
        if self.has_whole_map(kind) {
            self.resize_own_table(kind, |table| table.reserve(additional));
        }
    }

    /// Enters a node of words in its map, unless an equal one is there: then returns that one.
    pub(super) fn enter(&self, kind: usize, hash: Hash, id: Id) -> Option<Id> {
        let node = self.node(id);
        self.with_table(kind, hash, |table| {
            let equal = table.find(hash, |other| {
                let other = self.node(other);
                other.header.marked(false) == node.header.marked(false)
                    && other.words() == node.words()
            });
            if equal.is_none() {
                self.insert(kind, table, Entry { hash, id });
            }
            equal
        })
    }

    /// Takes a node out of its map, and returns whether it was there. For a sole owner only.
    pub(super) fn withdraw(&self, kind: usize, hash: Hash, id: Id) -> bool {
        let remove = |table: &mut Table| table.remove(Entry { hash, id });
        if !self.has_whole_map(kind) {
            self.own_table(kind, remove);
        }
        self.with_table(kind, hash, remove)
    }

    /// Keeps only the nodes that `is_live` accepts, in tables that fit. For a sole owner only.
    pub(super) fn retain_in_maps(&self, is_live: impl Fn(Id) -> bool) {
        for kind in 0..KINDS {
            self.resize_own_table(kind, |table| table.retain(&is_live));
            if let Some(shards) = self.existing_shards(kind) {
                shards.0.iter().for_each(|shard| shard.0.lock().retain(&is_live));
            }
        }
    }

    /// The hash that a node is entered under.
    pub(super) fn hash_of(&self, id: Id) -> Hash {
        let node = self.node(id);
        let is_wide = node.words().len() >= WIDE;
        let known = is_wide.then(|| self.settled().wide_hashes.get(&id)).flatten();
        known.copied().unwrap_or_else(|| hash_node(&self.seed, node))
    }
}

/// Moving a map between a sole owner and the shards.
impl Store {
    /// Frees a kind's tables. For a sole owner only.
    pub(super) fn drop_map(&self, kind: usize) {
        self.resize_own_table(kind, mem::take);
        if !self.maps[kind].is_whole.replace(true) {
            self.maps[kind].shards.take();
            self.shared.shards.lock()[kind] = None;
        }
    }

    /// Moves every map that this owner holds whole into shards, before another owner joins.
    pub(super) fn share_maps(&self) {
        for kind in 0..KINDS {
            self.maps[kind].lonely_requests.set(0);
            if self.maps[kind].is_whole.replace(false) {
                for entry in self.resize_own_table(kind, mem::take).into_entries() {
                    self.with_shard(kind, shard_of(entry.hash), |table| table.insert(entry));
                }
            }
        }
    }

    #[inline]
    pub(super) fn count_shared_requests(&self, kind: usize, count: usize) {
        let requests = &self.maps[kind].lonely_requests;
        requests.set(requests.get() + count);
        if requests.get() % REQUESTS_PER_LOOK < count {
            self.take_map_back_if_due(kind);
        }
    }

    #[cold]
    fn take_map_back_if_due(&self, kind: usize) {
        let requests = &self.maps[kind].lonely_requests;
        let Some(shards) = self.is_sole().then(|| self.existing_shards(kind)).flatten() else {
            return requests.set(0);
        };
        let nodes = shards.sum(Table::len);
        if requests.get() * 2 >= nodes {
            self.drop_map(kind);
            self.resize_own_table(kind, |table| {
                table.reserve(nodes);
                let tables = shards.0.iter().map(|shard| mem::take(&mut *shard.0.lock()));
                tables.flat_map(Table::into_entries).for_each(|entry| table.insert(entry));
            });
        }
    }
}
