//! The unique map of each kind, in either of its two forms.
//!
//! A map holds no keys: an entry is a node's id and 32 bits of its hash, which let a table grow
//! without reading a node. A sole owner has the maps to itself, as hashbrown tables. Before anybody
//! joins it, it moves them to the shared form, where they stay until a collection finds it alone.

use std::cell::{OnceCell, RefCell};

use hashbrown::HashTable;

use super::key::{Entry, Hash};
use super::shared_map::{Obstacle, SharedMap};
use super::{Full, Id, KINDS, Key, Store, prefetch};
use crate::sync::Arc;

/// Below this many entries a table grows fourfold, which wastes little and halves the moves.
const QUICK_GROWTH_BELOW: usize = 1024;

/// A smaller table is in the cache.
const FETCHED_FROM_BUCKETS: usize = 1 << 16;

pub(super) type SharedMaps = Arc<Box<[SharedMap; KINDS]>>;

#[derive(Default)]
pub(super) struct Maps {
    /// Empty once there is the shared form.
    own: [RefCell<HashTable<Entry>>; KINDS],
    shared: OnceCell<SharedMaps>,
}

/// hashbrown takes 64 bits. The low ones stay as they are, so that close hashes stay close.
#[inline(always)]
fn widen(hash: Hash) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_0000_0001)
}

#[inline(always)]
fn hash_of(entry: &Entry) -> u64 {
    widen(entry.hash)
}

fn shared_maps(map: impl FnMut(usize) -> SharedMap) -> SharedMaps {
    // Built on the heap, since a loom thread's stack is small.
    let maps: Box<[SharedMap]> = (0..KINDS).map(map).collect();
    Arc::new(maps.try_into().ok().expect("a map for each kind"))
}

impl Maps {
    /// Maps in the form asked for, with the entries of each kind.
    pub(super) fn new(entries: [Vec<Entry>; KINDS], is_shared: bool) -> Self {
        let mut entries = entries.into_iter();
        if is_shared {
            let map = |list: Vec<Entry>| SharedMap::new(list.len(), list.into_iter());
            return Self::joining(shared_maps(|_| map(entries.next().unwrap_or_default())));
        }
        let mut maps = Self::default();
        for (table, entries) in maps.own.iter_mut().map(RefCell::get_mut).zip(entries) {
            table.reserve(entries.len(), hash_of);
            entries.into_iter().for_each(|it| _ = table.insert_unique(hash_of(&it), it, hash_of));
        }
        maps
    }

    pub(super) fn joining(shared: SharedMaps) -> Self {
        Self { shared: shared.into(), ..Self::default() }
    }

    /// The shared form, which the entries move to if they are not there yet.
    pub(super) fn share(&self) -> &SharedMaps {
        let map = |table: HashTable<Entry>| SharedMap::new(table.len(), table.into_iter());
        self.shared.get_or_init(|| shared_maps(|kind| map(self.own[kind].take())))
    }

    /// How many nodes a sole owner's map has.
    #[inline(always)]
    pub(super) fn own_size(&self, kind: usize) -> usize {
        self.own[kind].borrow().len()
    }

    pub(super) fn is_shared(&self) -> bool {
        self.shared.get().is_some()
    }

    #[inline(always)]
    fn shared(&self, kind: usize) -> Option<&SharedMap> {
        self.shared.get().map(|maps| &maps[kind])
    }

    /// The first node with this hash, which is nearly always the only one. It may miss one that is
    /// there.
    #[inline(always)]
    pub(super) fn candidate(&self, kind: usize, hash: Hash) -> Option<Id> {
        // SAFETY: the reference ends with the search, which calls nothing that could borrow the table.
        match unsafe { self.own[kind].try_borrow_unguarded() } {
            Ok(table) if (2..FETCHED_FROM_BUCKETS).contains(&table.num_buckets()) => {
                find_in(table, hash, |_| true)
            }
            _ => match self.shared(kind) {
                Some(map) => shared_candidate(map, hash),
                None => self.candidate_in_large_table(kind, hash),
            },
        }
    }

    #[inline(never)]
    fn candidate_in_large_table(&self, kind: usize, hash: Hash) -> Option<Id> {
        // A guess at the entry, whose cache miss would otherwise start only after the search.
        let table = self.own[kind].borrow();
        table.get_bucket(hash as usize & (table.num_buckets() - 1)).inspect(|it| prefetch(*it));
        find_in(&table, hash, |_| true)
    }

    #[inline]
    pub(super) fn prefetch(&self, kind: usize, hash: Hash) {
        self.shared(kind).inspect(|map| map.prefetch(hash));
    }

    /// Returns whether the entry was there. No other owner may exist.
    pub(super) fn remove(&mut self, kind: usize, entry: Entry) -> bool {
        if let Some(map) = self.shared(kind) {
            return map.remove(entry);
        }
        let found = self.own[kind].get_mut().find_entry(hash_of(&entry), |it| it.id == entry.id);
        found.map(|found| found.remove()).is_ok()
    }

    pub(super) fn bytes(&self, kind: usize) -> usize {
        self.shared(kind).map_or(0, SharedMap::bytes) + self.own[kind].borrow().allocation_size()
    }
}

#[inline(never)]
fn shared_candidate(map: &SharedMap, hash: Hash) -> Option<Id> {
    map.search(hash, |_| true).ok()
}

#[inline(always)]
fn find_in(table: &HashTable<Entry>, hash: Hash, is_wanted: impl Fn(Id) -> bool) -> Option<Id> {
    let found = table.find(
        widen(hash),
        #[inline(always)]
        move |entry| entry.hash == hash && is_wanted(entry.id),
    );
    found.map(|entry| entry.id)
}

impl Store {
    /// Sizes a sole owner's map for `additional` new nodes, which saves moving them as it grows.
    pub(crate) fn make_room(&self, kind: usize, additional: usize) {
        if !self.maps.is_shared() {
            self.maps.own[kind].borrow_mut().reserve(additional, hash_of);
        }
    }

    /// The node that equals `key`, whose hash is `hash`.
    #[inline(never)]
    pub(super) fn find_hashed(&self, key: impl Key, hash: Hash) -> Option<Id> {
        let (kind, is_wanted) = (key.class().kind(), |id| key.matches(self.node(id)));
        let Some(map) = self.maps.shared(kind) else {
            return find_in(&self.maps.own[kind].borrow(), hash, is_wanted);
        };
        loop {
            match map.search(hash, is_wanted).map_err(|vacancy| map.confirms(vacancy)) {
                Ok(id) => return Some(id),
                Err(Ok(())) => return None,
                Err(Err(obstacle)) => self.get_past(obstacle, map, kind),
            }
        }
    }

    /// The node that equals `key`, or else the one that `make` gives, which is entered. The key is
    /// known to be absent from a sole owner's map while that has the size `absent_at`.
    #[inline(always)]
    pub(super) fn find_or_enter(
        &self,
        (key, hash): (impl Key, Hash),
        absent_at: Option<usize>,
        make: impl Fn() -> Result<Id, Full>,
    ) -> Result<Id, Full> {
        let kind = key.class().kind();
        if let Some(map) = self.maps.shared(kind) {
            let key = key.spilled();
            return self.find_or_enter_shared(
                map,
                kind,
                hash,
                &|id| self.matches_apart(key, id),
                make,
            );
        }
        if absent_at != Some(self.maps.own_size(kind))
            && let Some(id) = self.find_hashed(key.spilled(), hash)
        {
            return Ok(id);
        }
        let (id, mut table) = (make()?, self.maps.own[kind].borrow_mut());
        if table.len() == table.capacity() {
            self.grow_own(kind, &mut table);
        }
        table.insert_unique(widen(hash), Entry { hash, id }, hash_of);
        Ok(id)
    }

    #[cold]
    fn matches_apart(&self, key: impl Key, id: Id) -> bool {
        key.matches(self.node(id))
    }

    #[cold]
    fn grow_own(&self, kind: usize, table: &mut HashTable<Entry>) {
        let additional = if table.len() < QUICK_GROWTH_BELOW { 3 * table.len().max(1) } else { 1 };
        self.time_incident(&self.counters.kinds[kind].growths, || {
            table.reserve(additional, hash_of);
            true
        });
    }

    #[inline(never)]
    fn find_or_enter_shared(
        &self,
        map: &SharedMap,
        kind: usize,
        hash: Hash,
        is_wanted: &dyn Fn(Id) -> bool,
        make: impl Fn() -> Result<Id, Full>,
    ) -> Result<Id, Full> {
        loop {
            match map.search(hash, is_wanted).map_err(|vacancy| map.insert(vacancy, hash, &make)) {
                Ok(id) => return Ok(id),
                Err(Ok((made, crowded))) => {
                    crowded.inspect(|level| _ = self.grow_shared(map, kind, *level));
                    return made;
                }
                Err(Err(obstacle)) => self.get_past(obstacle, map, kind),
            }
        }
    }

    #[cold]
    fn grow_shared(&self, map: &SharedMap, kind: usize, level: u32) -> bool {
        self.time_incident(&self.counters.kinds[kind].growths, || map.grow(level))
    }

    #[cold]
    fn get_past(&self, obstacle: Obstacle, map: &SharedMap, kind: usize) {
        if !matches!(obstacle, Obstacle::Crowded(level) if self.grow_shared(map, kind, level)) {
            self.time_incident(&self.counters.kinds[kind].waits, || {
                map.wait();
                true
            });
        }
    }
}
