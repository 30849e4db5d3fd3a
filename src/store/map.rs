//! The unique map of one kind: hashbrown tables of ids, probed against the nodes themselves.
//!
//! Every request first probes the owner's own table, with no lock. For a sole owner that table is
//! the whole map. Cloning moves the map into locked shards, and own tables become caches of recent
//! hits. An owner that is alone again takes the map back once it has made enough requests to pay
//! for the move.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem;
use std::sync::Arc;

use hashbrown::HashTable;

use super::key::{WIDE, hash_node};
use super::{Full, Id, KINDS, Key, Store};
use crate::sync::Mutex;

const SHARDS: usize = if cfg!(loom) { 2 } else { 32 };
/// What a table of 32,768 buckets holds. A full cache starts again.
const CACHED_HITS: usize = 28_672;
/// How many requests reach the shards between two looks at whether the owner is alone.
const REQUESTS_PER_LOOK: usize = if cfg!(loom) { 2 } else { 1024 };

pub(super) type Table = HashTable<Id>;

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

#[derive(Default)]
pub(super) struct Shards([Shard; SHARDS]);

impl Shards {
    /// Middle bits, since hashbrown takes its bucket from the low ones and its tag from the top.
    #[inline(always)]
    fn for_hash(&self, hash: u64) -> &Mutex<Table> {
        &self.0[(hash >> 40) as usize % SHARDS].0
    }

    fn sum(&self, measure: impl Fn(&Table) -> usize) -> usize {
        self.0.iter().map(|shard| measure(&shard.0.lock())).sum()
    }
}

impl Store {
    /// The one node that equals `key`. A debug build does not inline it, to keep callers' frames small.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn intern(&self, key: impl Key) -> Result<Id, Full> {
        if self.is_sample_due(key) {
            return self.sample(key, |key| self.intern_untimed(key));
        }
        self.intern_untimed(key)
    }

    #[inline(always)]
    fn intern_untimed(&self, key: impl Key) -> Result<Id, Full> {
        match self.probe(key) {
            Ok(id) => Ok(id),
            Err(hash) => self.intern_missed(key, hash),
        }
    }

    /// As [`Self::intern`], but unless the key is known to be there, `instead` may refuse it or name
    /// another node. So checks cost nothing on a hit. `instead` must not intern this key.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn intern_unless<E: From<Full>>(
        &self,
        key: impl Key,
        instead: impl FnOnce() -> Result<Option<Id>, E>,
    ) -> Result<Id, E> {
        if self.is_sample_due(key) {
            return self.sample(key, move |key| self.intern_untimed_unless(key, instead));
        }
        self.intern_untimed_unless(key, instead)
    }

    #[inline(always)]
    fn intern_untimed_unless<E: From<Full>>(
        &self,
        key: impl Key,
        instead: impl FnOnce() -> Result<Option<Id>, E>,
    ) -> Result<Id, E> {
        match self.probe(key) {
            Ok(id) => Ok(id),
            Err(hash) => self.intern_missed_unless(key, hash, instead),
        }
    }

    #[inline(never)]
    fn intern_missed_unless<E: From<Full>>(
        &self,
        key: impl Key,
        hash: u64,
        instead: impl FnOnce() -> Result<Option<Id>, E>,
    ) -> Result<Id, E> {
        let Some(other) = instead().transpose() else { return Ok(self.add(key, hash)?) };
        self.counters.kinds[key.class().kind()].uncount_request(key.length());
        other
    }

    /// The node that equals `key` if the owner's own table has it, and otherwise the key's hash.
    #[inline(always)]
    fn probe(&self, key: impl Key) -> Result<Id, u64> {
        let kind = key.class().kind();
        self.counters.kinds[kind].count_request(key.length());
        let hash = key.hash(&self.seed);
        // SAFETY: comparing a key with nodes uses no table.
        let table = unsafe { &*self.maps[kind].table.get() };
        self.find_in(table, key, hash).ok_or(hash)
    }

    #[inline(always)]
    #[expect(clippy::manual_find, reason = "`find` is not inlined into other crates")]
    fn find_in(&self, table: &Table, key: impl Key, hash: u64) -> Option<Id> {
        for &id in table.iter_hash(hash) {
            if key.matches(self.node(id)) {
                return Some(id);
            }
        }
        None
    }

    #[inline(never)]
    fn intern_missed(&self, key: impl Key, hash: u64) -> Result<Id, Full> {
        self.add(key, hash)
    }

    /// Interns a key that the owner's own table lacks.
    #[inline(always)]
    fn add(&self, key: impl Key, hash: u64) -> Result<Id, Full> {
        let kind = key.class().kind();
        if !self.maps[kind].is_whole.get() {
            return self.intern_shared(key, hash);
        }
        let id = self.allocate_node(key)?;
        self.with_own_table(kind, |table| self.insert(table, hash, id));
        Ok(id)
    }

    #[inline(never)]
    fn intern_shared(&self, key: impl Key, hash: u64) -> Result<Id, Full> {
        let kind = key.class().kind();
        let (id, was_there) = self.with_table(kind, hash, |table| {
            if let Some(id) = self.find_in(table, key, hash) {
                return Ok((id, true));
            }
            let id = self.allocate_node(key)?;
            self.insert(table, hash, id);
            Ok((id, false))
        })?;
        // Only what was asked for twice is cached, since most new nodes never are again.
        if was_there {
            self.with_own_table(kind, |cache| {
                if cache.len() == CACHED_HITS {
                    cache.clear();
                }
                self.insert(cache, hash, id);
            });
        }
        let requests = &self.maps[kind].lonely_requests;
        requests.set(requests.get() + 1);
        if requests.get().is_multiple_of(REQUESTS_PER_LOOK) {
            self.take_map_back_if_due(kind);
        }
        Ok(id)
    }

    /// Sizes a sole owner's map for `additional` new nodes, which saves hashing them again as it grows.
    pub(crate) fn make_room(&self, kind: usize, additional: usize) {
        if self.maps[kind].is_whole.get() {
            self.with_own_table(kind, |table| table.reserve(additional, |id| self.hash_of(*id)));
        }
    }

    /// Enters a node in its map, unless an equal one is there: then returns that one.
    pub(super) fn enter(&self, kind: usize, hash: u64, id: Id) -> Option<Id> {
        let node = self.node(id);
        self.with_table(kind, hash, |table| {
            let is_equal = |other: &Id| {
                let other = self.node(*other);
                other.header == node.header && other.words() == node.words()
            };
            let equal = table.find(hash, is_equal).copied();
            if equal.is_none() {
                self.insert(table, hash, id);
            }
            equal
        })
    }

    /// Takes a node out of its map, and returns whether it was there. For a sole owner only.
    pub(super) fn withdraw(&self, kind: usize, hash: u64, id: Id) -> bool {
        let remove = |table: &mut Table| {
            table.find_entry(hash, |other| *other == id).map(|entry| entry.remove()).is_ok()
        };
        if !self.maps[kind].is_whole.get() {
            self.with_own_table(kind, remove);
        }
        self.with_table(kind, hash, remove)
    }

    /// Keeps only the nodes that `is_live` accepts, in tables that fit. For a sole owner only.
    pub(super) fn retain_in_maps(&self, is_live: impl Fn(Id) -> bool) {
        let sweep = |table: &mut Table| {
            table.retain(|id| is_live(*id));
            table.shrink_to_fit(|id| self.hash_of(*id));
        };
        for kind in 0..KINDS {
            self.with_own_table(kind, sweep);
            if let Some(shards) = self.existing_shards(kind) {
                shards.0.iter().for_each(|shard| sweep(&mut shard.0.lock()));
            }
        }
    }

    /// Frees a kind's tables. For a sole owner only.
    pub(super) fn drop_map(&self, kind: usize) {
        self.with_own_table(kind, mem::take);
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
                for id in self.with_own_table(kind, mem::take) {
                    let hash = self.hash_of(id);
                    self.with_table(kind, hash, |table| self.insert(table, hash, id));
                }
            }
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
            self.with_own_table(kind, |table| {
                *table = Table::with_capacity(nodes);
                for id in shards.0.iter().flat_map(|shard| mem::take(&mut *shard.0.lock())) {
                    self.insert(table, self.hash_of(id), id);
                }
            });
        }
    }

    pub(super) fn shard_bytes(&self, kind: usize) -> usize {
        self.existing_shards(kind)
            .map_or(0, |shards| size_of::<Shards>() + shards.sum(Table::allocation_size))
    }

    fn existing_shards(&self, kind: usize) -> Option<Arc<Shards>> {
        self.shared.shards.lock()[kind].clone()
    }

    /// Runs `work`, which must use no other table, on the part of the map that `hash` belongs to.
    #[inline(always)]
    fn with_table<R>(&self, kind: usize, hash: u64, work: impl FnOnce(&mut Table) -> R) -> R {
        let map = &self.maps[kind];
        if map.is_whole.get() {
            return self.with_own_table(kind, work);
        }
        let mut shards = map.shards.borrow_mut();
        let shards = shards
            .get_or_insert_with(|| self.shared.shards.lock()[kind].get_or_insert_default().clone());
        work(&mut self.lock_counting(&self.counters.kinds[kind].waits, shards.for_hash(hash)))
    }

    /// Runs `work`, which must use no other table, on the owner's own.
    #[inline(always)]
    fn with_own_table<R>(&self, kind: usize, work: impl FnOnce(&mut Table) -> R) -> R {
        // SAFETY: every `work` is in this file, and only reads and makes nodes.
        let table = unsafe { &mut *self.maps[kind].table.get() };
        let buckets = table.num_buckets();
        let result = work(table);
        if table.num_buckets() != buckets {
            self.counters.kinds[kind].table_bytes.set(table.allocation_size());
        }
        result
    }

    #[inline(always)]
    fn insert(&self, table: &mut Table, hash: u64, id: Id) {
        if table.len() == table.capacity() {
            self.grow(table, id);
        }
        table.insert_unique(hash, id, |id| self.hash_of(*id));
    }

    /// Does what inserting `next` is about to, where the profiler can see it.
    #[cold]
    fn grow(&self, table: &mut Table, next: Id) {
        let growths = &self.counters.kinds[self.node(next).header.kind()].growths;
        self.time_incident(growths, || table.reserve(1, |id| self.hash_of(*id)));
    }

    #[inline(always)]
    pub(super) fn hash_of(&self, id: Id) -> u64 {
        let node = self.node(id);
        if node.words().len() >= WIDE
            && let Some(hash) = self.settled().wide_hashes.get(&id)
        {
            return *hash;
        }
        hash_node(&self.seed, node)
    }
}
