//! What only a sole owner may do: rewrite nodes in place, forward them, and free them.

use super::gate::Roll;
use super::key::{Entry, Hash, WIDE, hash_term};
use super::maps::Maps;
use super::node::State;
use super::owner::Settled;
use super::pages::Directory;
use super::stamp::Stamps;
use super::{Id, KINDS, Key, Store};
use crate::sync::MutexGuard;

/// Proof that a store is the only one, and that nothing borrows from it. It holds the gate's lock,
/// so no other can be made meanwhile.
pub(crate) struct Exclusive<'a> {
    pub(super) store: &'a mut Store,
    pub(super) roll: MutexGuard<'a, Roll>,
}

impl<'a> Exclusive<'a> {
    pub(super) fn new(store: &'a mut Store, roll: MutexGuard<'a, Roll>) -> Option<Self> {
        roll.has_sole_owner().then(|| {
            // Lets loom see that node memory may now be written.
            store.shared.settled.for_writing();
            Self { store, roll }
        })
    }

    /// Sets words of a node. If that makes it equal to another in its map, returns that other, and
    /// the node stays out of the map.
    pub(crate) fn patch(
        &mut self,
        id: Id,
        changes: impl IntoIterator<Item = (usize, Id)>,
    ) -> Option<Id> {
        let node = self.store.place_of_content(id)?.node();
        let is_wide = node.words().len() >= WIDE && !node.holds_bytes();
        let mut hash = self.hash_of(id);
        let was_mapped = self.withdraw(id, hash);
        let (store, place) = (&*self.store, self.store.place_of_content(id)?);
        for (index, value) in changes {
            let term = || if is_wide { hash_term(&store.seed, place.node(), index) } else { 0 };
            hash = hash.wrapping_sub(term());
            // SAFETY: there is no other store, this one is borrowed mutably, and no node is kept.
            unsafe { place.words_mut()[index] = value.word() };
            hash = hash.wrapping_add(term());
        }
        if is_wide {
            self.settled_mut().wide_hashes.insert(id, hash);
        }
        let entry = (self.store.node(id), self.hash_of(id));
        // SAFETY: `id` was located above.
        let enter = || unsafe { self.store.find_or_enter(entry, None, || Ok(id)) };
        was_mapped.then(enter)?.ok().filter(|found| *found != id)
    }

    /// Takes a node out of its map for good.
    pub(crate) fn make_distinct(&mut self, id: Id) {
        self.withdraw(id, self.hash_of(id));
        if let Some(place) = self.store.place_of_content(id) {
            // SAFETY: there is no other store, and this one is borrowed mutably.
            unsafe { place.retire(false) };
        }
    }

    /// From now on `old` stands for `new`. Both are current, and they differ.
    pub(crate) fn forward(&mut self, old: Id, new: Id) {
        self.withdraw(old, self.hash_of(old));
        let Some(place) = self.store.locate(old) else { return };
        let content = self.store.content_of(place);
        let words = place.node().length() + content.map_or(0, |it| it.node().length());
        self.store.counters.kinds[content.unwrap_or(place).header().kind()].count_removed(words);
        // SAFETY: there is no other store, and this one is borrowed mutably.
        unsafe { place.retire(true) };
        self.settled_mut().forwards.insert(old, new);
        self.settled_mut().forward_count += 1;
        self.set_stamps(self.store.stamps.with_forwards());
    }

    /// Takes a node out of its map, and returns whether it was there.
    fn withdraw(&mut self, id: Id, hash: Hash) -> bool {
        let node = self.store.node(id);
        let (kind, is_distinct) = (node.kind_number(), node.is_distinct());
        !is_distinct && kind < KINDS && self.store.maps.remove(kind, Entry { hash, id })
    }

    /// The hash that a node is entered under.
    fn hash_of(&self, id: Id) -> Hash {
        let node = self.store.node(id);
        let is_wide = node.words().len() >= WIDE;
        let known = is_wide.then(|| self.store.settled().wide_hashes.get(&id)).flatten();
        known.copied().unwrap_or_else(|| node.hash(&self.store.seed))
    }

    /// Visits the tag and words of each live node, passing over blocks of kinds that are not
    /// `wanted`. A node whose words are changed can no longer be found in its map.
    #[inline]
    pub(crate) fn for_each_node(
        &mut self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(u8, &mut [u32]),
    ) {
        let store = &*self.store;
        for block in store.directory().blocks().iter().filter(|block| wanted(block.kind)) {
            block.for_each(block.newest()..block.ids.end, |_, place| {
                let place = match place.header() {
                    header if header.is(State::Reserved) => {
                        store.content_of(place).unwrap_or(place)
                    }
                    header if header.is(State::Content) || header.is_indirect() => return,
                    _ => place,
                };
                // SAFETY: there is no other store, and `visit` cannot reach this one.
                visit(place.node().tag_number(), unsafe { place.words_mut() });
            });
        }
    }

    /// Frees every node, kind by kind in the order given, and leaves an empty store.
    pub(crate) fn free_all(&mut self, order: impl IntoIterator<Item = usize>) {
        self.settled_mut().is_freed = true;
        self.take_nodes(Directory::default()).free(order);
    }

    /// Whether [`Self::free_all`] is yet to come.
    pub(crate) fn nothing_is_freed(&self) -> bool {
        !self.store.settled().is_freed
    }

    /// Puts `new` in the place of all the nodes, and leaves the maps empty.
    pub(super) fn take_nodes(&mut self, new: Directory) -> Directory {
        const { assert!(KINDS <= 32) };
        (self.store.maps, self.roll.maps) = (Maps::default(), None);
        (self.settled_mut().survivors, self.settled_mut().wide_hashes) = Default::default();
        self.store.arenas.take();
        self.roll.parked.iter_mut().for_each(|desk| desk.arenas = Default::default());
        *self.store.shared.filled.lock() = Vec::new();
        // SAFETY: this type is the proof.
        unsafe { self.store.take_directory(new) }
    }

    pub(super) fn set_stamps(&mut self, stamps: Stamps) {
        (self.store.stamps, self.settled_mut().stamps) = (stamps, stamps);
    }

    pub(super) fn settled_mut(&mut self) -> &mut Settled {
        // SAFETY: there is no other store, and this one is borrowed mutably.
        unsafe { &mut *self.store.shared.settled.for_writing() }
    }
}
