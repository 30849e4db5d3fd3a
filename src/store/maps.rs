//! The unique map of each kind, in either of its two forms.
//!
//! A map holds no keys: an entry is a node's id and 32 bits of its hash, which let a table grow
//! without reading a node. A sole owner has the maps to itself, as hashbrown tables. Before anybody
//! joins it, it moves them to the shared form, where they stay until a collection finds it alone.

use std::cell::{OnceCell, RefCell};

use hashbrown::HashTable;

use super::block::{PageEntry, Place};
use super::key::{Entry, Hash};
use super::shared_map::{Locked, Obstacle, SharedMap};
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
    ///
    /// # Safety
    /// They are for a store in which each entry's node is published.
    pub(super) unsafe fn new(entries: [Vec<Entry>; KINDS], is_shared: bool) -> Self {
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

    #[inline(always)]
    fn candidate(&self, kind: usize, hash: Hash) -> Option<Id> {
        // SAFETY: the reference ends with the search, which calls nothing that could borrow the table.
        let table = unsafe { self.own[kind].try_borrow_unguarded() }.ok()?;
        if !(2..FETCHED_FROM_BUCKETS).contains(&table.num_buckets()) {
            if let Some(map) = self.shared(kind) {
                return map.search(hash, |_| true).ok();
            }
            // A guess at the entry, whose cache miss would otherwise start only after the search.
            table.get_bucket(hash as usize & (table.num_buckets() - 1)).inspect(|it| prefetch(*it));
        }
        find_in(table, hash, |_| true)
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

    /// The first node with this hash, which is nearly always the only one, and its place unless this
    /// owner's page table is too old. It may miss a node that is there.
    #[inline(always)]
    pub(super) fn candidate(&self, kind: usize, hash: Hash) -> Option<(Id, Option<Place<'_>>)> {
        let id = self.maps.candidate(kind, hash)?;
        // SAFETY: a node is entered after it is published, the search acquired its entry, and the
        // maps are replaced together with the directory.
        Some((id, unsafe { PageEntry::locate_published(self.page_table(), id) }))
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
    ///
    /// # Safety
    /// `make` gives the id of a node of this store that is published.
    #[inline(always)]
    pub(super) unsafe fn find_or_enter(
        &self,
        (key, hash): (impl Key, Hash),
        absent_at: Option<usize>,
        make: impl FnOnce() -> Result<Id, Full>,
    ) -> Result<Id, Full> {
        let kind = key.class().kind();
        let shared = match self.maps.shared(kind) {
            Some(map) => match self.find_or_lock(map, key, hash) {
                Ok(id) => return Ok(id),
                Err(locked) => Some((map, locked)),
            },
            None if absent_at == Some(self.maps.own_size(kind)) => None,
            None => match self.find_hashed(key.spilled(), hash) {
                Some(id) => return Ok(id),
                None => None,
            },
        };
        let entry = Entry { hash, id: make()? };
        if let Some((map, locked)) = shared {
            map.insert(locked, entry).inspect(|level| _ = self.grow_shared(map, kind, *level));
            return Ok(entry.id);
        }
        let mut table = self.maps.own[kind].borrow_mut();
        if table.len() == table.capacity() {
            self.grow_own(kind, &mut table);
        }
        table.insert_unique(widen(hash), entry, hash_of);
        Ok(entry.id)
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

    #[inline(always)]
    fn find_or_lock<'a>(
        &self,
        map: &'a SharedMap,
        key: impl Key,
        hash: Hash,
    ) -> Result<Id, Locked<'a>> {
        loop {
            match map
                .search(hash, |id| self.matches_apart(key.spilled(), id))
                .map_err(|it| map.lock(it))
            {
                Ok(id) => return Ok(id),
                Err(Ok(locked)) => return Err(locked),
                Err(Err(obstacle)) => self.get_past(obstacle, map, key.class().kind()),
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
