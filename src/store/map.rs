//! The unique map of one kind, and who holds it.
//!
//! A sole owner has the whole map in one table, and needs no lock. Cloning moves the map into locked
//! shards, and each owner then first probes its snapshot of a shard. An owner that is alone again
//! takes the map back once it has made enough requests to pay for the move.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem;
use std::sync::Arc;

use super::key::{WIDE, hash_node};
use super::shard::{SHARDS, Shard, Shards, Snapshot, shard_of};
use super::table::{Entry, Hash, Table, Whereabouts};
use super::{Id, KINDS, Store};

/// How many requests reach the shards between two looks at whether the owner is alone.
const REQUESTS_PER_LOOK: usize = if cfg!(loom) { 2 } else { 1024 };

/// One owner's side of a map.
pub(super) struct LocalMap {
    own: UnsafeCell<OwnTables>,
    /// Only ever true of a sole owner.
    is_whole: Cell<bool>,
    shards: RefCell<Option<Box<KnownShards>>>,
    /// Requests that reached the shards since the owner last saw company.
    lonely_requests: Cell<usize>,
}

/// What an owner reads with no lock.
#[derive(Default)]
struct OwnTables {
    /// Empty while the map is shared.
    whole: Table,
    /// By shard. `None` while the map is whole, and until the first snapshot.
    snapshots: Option<Box<[Snapshot; SHARDS]>>,
}

struct KnownShards {
    shared: Arc<Shards>,
    whereabouts: [Whereabouts; SHARDS],
}

impl LocalMap {
    pub(super) fn new(is_whole: bool) -> Self {
        let (own, shards, lonely_requests) = Default::default();
        Self { own, is_whole: Cell::new(is_whole), shards, lonely_requests }
    }
}

/// Reaching a table. Each `work` only reads and makes nodes, and uses no other table.
impl Store {
    #[inline(always)]
    pub(super) fn has_whole_map(&self, kind: usize) -> bool {
        self.maps[kind].is_whole.get()
    }

    /// Runs `work` on the whole map, or on what this owner knows of the shard that `hash` is in.
    #[inline(always)]
    pub(super) fn peek<R>(&self, kind: usize, hash: Hash, work: impl FnOnce(&Table) -> R) -> R {
        // SAFETY: the store is on one thread, and no `work` reaches a table again.
        let own = unsafe { &*self.maps[kind].own.get() };
        work(match &own.snapshots {
            None => &own.whole,
            Some(snapshots) => {
                // Only to keep this a branch. A select would make a sole owner wait for the hash.
                std::hint::cold_path();
                snapshots[shard_of(hash)].table()
            }
        })
    }

    #[inline(always)]
    fn with_own<R>(&self, kind: usize, work: impl FnOnce(&mut OwnTables) -> R) -> R {
        // SAFETY: as in `peek`.
        work(unsafe { &mut *self.maps[kind].own.get() })
    }

    /// For `work` that may change the size of the owner's tables.
    fn resize_own<R>(&self, kind: usize, work: impl FnOnce(&mut OwnTables) -> R) -> R {
        self.with_own(kind, |own| {
            let result = work(own);
            let snapshots = own.snapshots.as_deref().map_or(0, size_of_val);
            self.counters.kinds[kind].table_bytes.set(own.whole.bytes() + snapshots);
            result
        })
    }

    /// Runs `work` on the shard that `hash` is in.
    #[inline(always)]
    pub(super) fn with_shard<R>(
        &self,
        kind: usize,
        hash: Hash,
        work: impl FnOnce(&mut Shard) -> R,
    ) -> R {
        let mut known = self.maps[kind].shards.borrow_mut();
        let KnownShards { shared, whereabouts } =
            &mut **known.get_or_insert_with(|| self.open_shards(kind));
        let index = shard_of(hash);
        // The lock and the table may both be in another core's cache. This way they come together.
        whereabouts[index].prefetch_to_insert(hash);
        let mut shard = self.lock_counting(&self.counters.kinds[kind].waits, &shared.0[index].0);
        whereabouts[index] = shard.whereabouts();
        work(&mut shard)
    }

    #[cold]
    fn open_shards(&self, kind: usize) -> Box<KnownShards> {
        let shared = self.shared.shards.lock()[kind].get_or_insert_default().clone();
        Box::new(KnownShards { shared, whereabouts: [Whereabouts::default(); SHARDS] })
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
    pub(super) fn add_to_whole_map(&self, kind: usize, entry: Entry) {
        if self.with_own(kind, |own| own.whole.is_full()) {
            self.grow_whole_map(kind);
        }
        self.with_own(
            kind,
            #[inline(always)]
            |own| own.whole.insert(entry),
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
    fn grow_whole_map(&self, kind: usize) {
        self.resize_own(kind, |own| self.grow(kind, &mut own.whole));
    }

    #[cold]
    fn grow(&self, kind: usize, table: &mut Table) {
        self.time_incident(&self.counters.kinds[kind].growths, || table.grow());
    }

    /// Counts a hit that took the lock of shard number `index`, and takes its latest snapshot.
    #[inline]
    pub(super) fn count_locked_hit(&self, kind: usize, index: usize, shard: &mut Shard) {
        let Some(latest) = shard.count_hit() else { return };
        let is_known =
            |own: &mut OwnTables| own.snapshots.iter().any(|all| all[index].is_of(latest));
        if !self.with_own(kind, is_known) {
            let none = || Box::new(std::array::from_fn(|_| Snapshot::default()));
            self.resize_own(kind, |own| {
                own.snapshots.get_or_insert_with(none)[index] = Snapshot::of(latest);
            });
        }
    }

    /// Sizes a sole owner's map for `additional` new nodes, which saves moving them as it grows.
    pub(crate) fn make_room(&self, kind: usize, additional: usize) {
        if self.has_whole_map(kind) {
            self.resize_own(kind, |own| own.whole.reserve(additional));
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
            self.resize_own(kind, |own| enter(&mut own.whole))
        } else {
            self.with_shard(kind, hash, |shard| enter(shard.table_to_extend()))
        }
    }

    /// Takes a node out of its map, and returns whether it was there. For a sole owner only.
    pub(super) fn withdraw(&self, kind: usize, hash: Hash, id: Id) -> bool {
        let (entry, index) = (Entry { hash, id }, shard_of(hash));
        if self.has_whole_map(kind) {
            return self.with_own(kind, |own| own.whole.remove(entry));
        }
        self.with_own(kind, |own| {
            own.snapshots.iter_mut().for_each(|all| all[index] = Snapshot::default())
        });
        self.with_shard(kind, hash, |shard| shard.table_to_change().remove(entry))
    }

    /// Keeps only the nodes that `is_live` accepts, in tables that fit. For a sole owner only.
    pub(super) fn retain_in_maps(&self, is_live: impl Fn(Id) -> bool) {
        for kind in 0..KINDS {
            self.resize_own(kind, |own| {
                own.snapshots = None;
                own.whole.retain(&is_live);
            });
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
        self.resize_own(kind, mem::take);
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
                for entry in self.resize_own(kind, mem::take).whole.into_entries() {
                    let insert = |shard: &mut Shard| shard.table_to_extend().insert(entry);
                    self.with_shard(kind, entry.hash, insert);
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
            self.resize_own(kind, |own| {
                own.whole.reserve(nodes);
                let tables = shards.each(|shard| mem::take(shard.table_to_change()));
                tables.flat_map(Table::into_entries).for_each(|entry| own.whole.insert(entry));
            });
        }
    }
}
