//! The unique map of one kind, and who holds it.
//!
//! Every request first probes the owner's own table, with no lock. For a sole owner that table is
//! the whole map. Cloning moves the map into shards, and own tables become caches of frequent hits.
//! An owner that is alone again takes the map back once it has made enough requests to pay for the
//! move.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem;
use std::sync::Arc;

use super::key::{WIDE, hash_node};
use super::shard::{KnownShard, KnownShards, Shard, Shards, shard_of};
use super::table::{Entry, Hash, Table};
use super::{Id, KINDS, Store};

/// What a table of 32,768 buckets holds. A full cache starts again.
const CACHED_HITS: usize = 28_672;
/// One hit in this many is cached, so that a scan of cold nodes costs little.
const HITS_PER_CACHED: usize = if cfg!(loom) { 2 } else { 16 };
/// How many requests reach the shards between two looks at whether the owner is alone.
const REQUESTS_PER_LOOK: usize = if cfg!(loom) { 2 } else { 1024 };

/// One owner's side of a map.
pub(super) struct LocalMap {
    table: UnsafeCell<Table>,
    /// Whether `table` is the map and not a cache. Only ever true of a sole owner.
    is_whole: Cell<bool>,
    shards: RefCell<Option<Box<KnownShards>>>,
    /// Requests that reached the shards since the owner last saw company.
    lonely_requests: Cell<usize>,
}

impl LocalMap {
    pub(super) fn new(is_whole: bool) -> Self {
        let (table, shards, lonely_requests) = Default::default();
        Self { table, is_whole: Cell::new(is_whole), shards, lonely_requests }
    }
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

    /// Runs `work` on this owner's snapshot of the shard that `hash` is in, if it has one.
    #[inline(always)]
    pub(super) fn peek_snapshot<R>(
        &self,
        kind: usize,
        hash: Hash,
        work: impl FnOnce(&Table) -> Option<R>,
    ) -> Option<R> {
        let shards = self.maps[kind].shards.borrow();
        work(shards.as_ref()?.known[shard_of(hash)].snapshot.as_ref()?)
    }

    /// Locks the shard that `hash` is in.
    #[inline(always)]
    pub(super) fn with_shard<R>(
        &self,
        kind: usize,
        hash: Hash,
        work: impl FnOnce(&mut Shard, &mut KnownShard) -> R,
    ) -> R {
        let mut shards = self.maps[kind].shards.borrow_mut();
        let shards = &mut **shards.get_or_insert_with(|| self.open_shards(kind));
        let (locked, known) = (&shards.shared.0[shard_of(hash)], &mut shards.known[shard_of(hash)]);
        // The lock and the table may both be in another core's cache. This way they come together.
        known.whereabouts.prefetch_to_insert(hash);
        let mut shard = self.lock_counting(&self.counters.kinds[kind].waits, &locked.0);
        known.whereabouts = shard.whereabouts();
        work(&mut shard, known)
    }

    #[cold]
    fn open_shards(&self, kind: usize) -> Box<KnownShards> {
        let shared = self.shared.shards.lock()[kind].get_or_insert_default().clone();
        Box::new(KnownShards { shared, known: std::array::from_fn(|_| KnownShard::default()) })
    }

    fn existing_shards(&self, kind: usize) -> Option<Arc<Shards>> {
        self.shared.shards.lock()[kind].clone()
    }

    pub(super) fn shard_bytes(&self, kind: usize) -> usize {
        self.existing_shards(kind).map_or(0, |shards| {
            // Each owner's `KnownShards` holds a count, and so do the context and this call.
            let known = Arc::strong_count(&shards).saturating_sub(2) * size_of::<KnownShards>();
            size_of::<Shards>() + known + shards.each(|shard| shard.bytes()).sum::<usize>()
        })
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

    #[inline]
    pub(super) fn cache_hit(&self, kind: usize, entry: Entry) {
        if self.maps[kind].lonely_requests.get().is_multiple_of(HITS_PER_CACHED) {
            if self.peek_own_table(kind, Table::len) == CACHED_HITS {
                self.own_table(kind, Table::clear);
            }
            self.add_to_own_table(kind, entry);
        }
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
        let enter = |table: &mut Table| {
            let equal = table.find(hash, |other| {
                let other = self.node(other);
                other.header.marked(false) == node.header.marked(false)
                    && other.words() == node.words()
            });
            if equal.is_none() {
                self.insert(kind, table, Entry { hash, id });
            }
            equal
        };
        if self.has_whole_map(kind) {
            self.resize_own_table(kind, enter)
        } else {
            self.with_shard(kind, hash, |shard, _| enter(shard.table_to_extend()))
        }
    }

    /// Takes a node out of its map, and returns whether it was there. For a sole owner only.
    pub(super) fn withdraw(&self, kind: usize, hash: Hash, id: Id) -> bool {
        let entry = Entry { hash, id };
        let was_in_own_table = self.own_table(kind, |table| table.remove(entry));
        if self.has_whole_map(kind) {
            return was_in_own_table;
        }
        self.with_shard(kind, hash, |shard, known| {
            known.snapshot = None;
            shard.table_to_change().remove(entry)
        })
    }

    /// Keeps only the nodes that `is_live` accepts, in tables that fit. For a sole owner only.
    pub(super) fn retain_in_maps(&self, is_live: impl Fn(Id) -> bool) {
        for kind in 0..KINDS {
            self.resize_own_table(kind, |table| table.retain(&is_live));
            // With the snapshots in it.
            self.maps[kind].shards.take();
            if let Some(shards) = self.existing_shards(kind) {
                shards.each(|shard| shard.table_to_change().retain(&is_live)).for_each(drop);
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
                    self.with_shard(kind, entry.hash, |shard, _| {
                        shard.table_to_extend().insert(entry)
                    });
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
        let nodes = shards.each(|shard| shard.table().len()).sum();
        if requests.get() * 2 >= nodes {
            self.drop_map(kind);
            self.resize_own_table(kind, |table| {
                table.reserve(nodes);
                let tables = shards.each(|shard| mem::take(shard.table_to_change()));
                tables.flat_map(Table::into_entries).for_each(|entry| table.insert(entry));
            });
        }
    }
}
