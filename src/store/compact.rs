//! Collection: the marked nodes are copied to new blocks, and all the old blocks are freed.
//!
//! So afterwards the ids, the memory and the maps are as dense as if only the survivors had ever
//! been made, and no dead node is visited. A survivor gets a new id, but its handle must stay good.
//! The handle is kept in front of the node, and one table leads from handles to ids.

use std::mem;

use ahash::AHashSet;
use hashbrown::HashTable;

use super::block::{PageEntry, Place, room_for};
use super::key::Entry;
use super::maps::Maps;
use super::node::{Header, MAX_SMALL_WORDS, State};
use super::pages::{Arena, Directory};
use super::stamp::{HeldStamp, Stamps};
use super::{Exclusive, Full, Id, KINDS, Key, RawHandle, RawNode, Store};
use crate::sync::Arc;
use crate::sync::atomic::Ordering;

/// The nodes that are to survive, at one bit for each id.
pub(crate) struct Marks(Vec<u64>);

impl Marks {
    /// Returns whether `id` is a node that was not marked.
    #[inline]
    pub(crate) fn insert(&mut self, id: Id) -> bool {
        let bit = 1 << (id.word() % 64);
        let bits = self.0.get_mut(id.word() as usize / 64).filter(|_| !id.is_none());
        bits.is_some_and(|bits| mem::replace(bits, *bits | bit) & bit == 0)
    }

    #[inline]
    pub(crate) fn contains(&self, id: Id) -> bool {
        self.0.get(id.word() as usize / 64).is_some_and(|bits| bits >> (id.word() % 64) & 1 != 0)
    }

    /// In rising order.
    fn ids(&self) -> impl Iterator<Item = Id> {
        (0..).step_by(64).zip(&self.0).flat_map(|(first, &bits)| {
            let rest = |bits: &u64| Some(bits & (bits - 1)).filter(|bits| *bits != 0);
            let sets = std::iter::successors(Some(bits).filter(|bits| *bits != 0), rest);
            sets.map(move |bits| Id::from_word(first + bits.trailing_zeros()))
        })
    }
}

/// Where the survivors of a collection went.
pub(crate) struct Moves {
    marks: Marks,
    /// For each word of the marks: how many are set before it.
    ranks: Vec<u32>,
    /// In the order of the old ids.
    new_ids: Vec<Id>,
}

impl Moves {
    /// The new id of `old`; absent if it was freed. What has no node stays as it is.
    #[inline]
    pub(crate) fn get(&self, old: Id) -> Id {
        if !self.marks.contains(old) {
            return if old.is_node() { Id::NONE } else { old };
        }
        let index = old.word() as usize / 64;
        let before = self.marks.0[index] & ((1 << (old.word() % 64)) - 1);
        self.new_ids[(self.ranks[index] + before.count_ones()) as usize]
    }
}

/// The ids of the survivors, by their handles.
#[derive(Default)]
pub(super) struct Survivors(HashTable<Id>);

impl Survivors {
    /// Nobody outside can choose a handle. Nodes that were made together get neighbouring buckets.
    #[inline(always)]
    fn hash(handle: RawHandle) -> u64 {
        let id = handle.unchecked_id().word();
        let run = (u64::from(handle.stamp()) << 32 | u64::from(id / 64)) as u128;
        let mixed = run * 0x9E37_79B9_7F4A_7C15;
        (mixed as u64 ^ (mixed >> 64) as u64).wrapping_add(u64::from(id % 64) * (1 << 57 | 1))
    }

    #[inline(always)]
    pub(super) fn find(&self, handle: RawHandle, is_it: impl Fn(Id) -> bool) -> Option<Id> {
        self.0.find(Self::hash(handle), |id| is_it(*id)).copied()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.allocation_size()
    }
}

/// What the survivors of one kind need.
#[derive(Clone, Copy, Default)]
struct Needs {
    nodes: usize,
    words: usize,
    /// Of the small nodes, in words.
    room: usize,
}

impl Store {
    pub(crate) fn no_marks(&self) -> Marks {
        Marks(vec![0; self.directory().id_bound() as usize / 64])
    }

    /// Where the marked `id` lies, the node that it goes on as, and its header then.
    #[inline]
    fn survivor(&self, id: Id) -> (Place<'_>, RawNode<'_>, Header) {
        let place = self.locate(id).expect("a mark is on a node");
        assert!(!place.header().is(State::Forwarded), "a replaced node is still in use");
        match self.content_of(place) {
            Some(content) => (place, content.node(), content.header().in_state(State::Filled)),
            None => (place, place.node(), place.header()),
        }
    }

    /// Copies the marked nodes, whose operands are old ids still. The store is left as it is.
    fn copy_marked(&self, marks: Marks) -> Result<(Directory, Moves, [Needs; KINDS]), Full> {
        let mut needs = [Needs::default(); KINDS];
        for (_, node, header) in marks.ids().map(|id| self.survivor(id)) {
            let (needs, length) = (&mut needs[header.kind()], node.length());
            let room = room_for(length, header.has_link(), true);
            (needs.nodes, needs.words) = (needs.nodes + 1, needs.words + length);
            needs.room += if length <= MAX_SMALL_WORDS { room } else { 0 };
        }
        let (mut directory, mut arenas) = (Directory::default(), <[Arena; KINDS]>::default());
        let mut new_ids = Vec::with_capacity(needs.iter().map(|needs| needs.nodes).sum());
        for id in marks.ids() {
            let (place, node, header) = self.survivor(id);
            let (arena, room) = (&mut arenas[header.kind()], &mut needs[header.kind()].room);
            let handle = place.handle().or_else(|| Some(self.passing_handle(id)));
            let new = match arena.push(node, header, handle) {
                Some(new) => new,
                None => arena.push_to_new_block((node, header, handle), Some(*room), |plan| {
                    directory.open(plan)
                })?,
            };
            if node.length() <= MAX_SMALL_WORDS {
                *room -= room_for(node.length(), header.has_link(), true);
            }
            let copy = || PageEntry::locate(directory.table(), new)?.link();
            if let Some((link, copy)) = place.link().and_then(|link| Some((link, copy()?))) {
                copy.store(link.load(Ordering::Relaxed), Ordering::Relaxed);
            }
            new_ids.push(new);
        }
        let rank =
            |count: &mut u32, bits: &u64| Some(mem::replace(count, *count + bits.count_ones()));
        let ranks = marks.0.iter().scan(0, rank).collect();
        Ok((directory, Moves { marks, ranks, new_ids }, needs))
    }
}

impl Exclusive<'_> {
    /// Frees every node that is not marked, and gives the others new ids. `references` gives the
    /// positions of the ids among the words of a node with this tag and length; none of them is
    /// forwarded. If there is no room for the copies, nothing changes.
    pub(crate) fn compact<P: Iterator<Item = usize>>(
        &mut self,
        marks: Marks,
        references: impl Fn(u8, usize) -> P,
    ) -> Result<Moves, Full> {
        let (directory, moves, needs) = self.store.copy_marked(marks)?;
        let plain_from = if moves.new_ids.is_empty() { 0 } else { directory.id_bound() };
        for (kind, (had, needs)) in self.store.usage().iter().zip(needs).enumerate() {
            let counters = &self.store.counters.kinds[kind];
            counters.removed.add((had.nodes as usize).wrapping_sub(needs.nodes));
            counters.removed_words.add((had.node_bytes as usize / 4).wrapping_sub(needs.words));
        }
        drop(self.take_nodes(directory));
        let forwards = mem::take(&mut self.settled_mut().forwards);
        (self.settled_mut().survivors, self.settled_mut().wide_hashes) = Default::default();

        let store = &*self.store;
        let mut entries = needs.map(|needs| Vec::with_capacity(needs.nodes));
        let mut survivors = HashTable::with_capacity(moves.new_ids.len());
        let (first_stamp, mut stamps_in_use) = (store.stamps.given[1], AHashSet::new());
        let mut last_stamp = first_stamp.get();
        let handle_of = |id: Id| store.locate(id).and_then(Place::handle).expect("a survivor");
        for &id in &moves.new_ids {
            let place = store.locate(id).expect("a survivor");
            let tag = place.node().tag_number();
            // SAFETY: there is no other store, this one is borrowed mutably, and no node is kept.
            let words = unsafe { place.words_mut() };
            for position in references(tag, words.len()) {
                words[position] = moves.get(Id::from_word(words[position])).word();
            }
            if let Some(link) = place.link() {
                let ids = Id::unpack(link.load(Ordering::Relaxed));
                let moved = ids.map(|id| moves.get(forwards.current(id)));
                link.store(Id::pack(moved), Ordering::Relaxed);
            }
            let (node, handle) = (place.node(), handle_of(id));
            if !node.is_distinct() {
                entries[node.kind_number()].push(Entry { hash: node.hash(&store.seed), id });
            }
            survivors
                .insert_unique(Survivors::hash(handle), id, |id| Survivors::hash(handle_of(*id)));
            if mem::replace(&mut last_stamp, handle.stamp()) != handle.stamp() {
                stamps_in_use.insert(handle.stamp());
            }
        }
        let is_shared = self.roll.shared_handles > 0;
        self.store.maps = Maps::new(entries, is_shared);
        self.roll.maps = is_shared.then(|| Arc::clone(self.store.maps.share()));

        // New nodes get a new stamp, and those that no handle has any more are given back.
        let held = HeldStamp::take();
        self.set_stamps(Stamps::new(held.get(), first_stamp, plain_from));
        let settled = self.settled_mut();
        stamps_in_use.insert(first_stamp.get());
        settled.held_stamps.retain(|held| stamps_in_use.contains(&held.get().get()));
        settled.held_stamps.push(held);
        settled.survivors = Survivors(survivors);
        Ok(moves)
    }
}
