//! Collection. A block that is mostly alive stays, and its dead nodes lose their bits. Any other is
//! freed, once its survivors are copied to new blocks, which they fill.
//!
//! So no survivor pins the memory or the ids around it. A copy has a
//! new id, but its handle must stay good: it is kept in front of the node, and [`Survivors`] leads
//! from it to the id. The maps are made anew.

use std::mem;

use ahash::AHashSet;

use super::block::{Block, PageEntry, Place, room_for};
use super::key::Entry;
use super::maps::Maps;
use super::node::State;
use super::pages::{Arena, Directory};
use super::stamp::{HeldStamp, Stamps};
use super::survivors::Survivors;
use super::{Exclusive, Full, Id, KINDS, Key, Marks, Moves, Store};
use crate::sync::Arc;
use crate::sync::atomic::Ordering;

/// Only a block below this id may stay, so the gaps between such blocks cost at most these ids.
const STAYS_BELOW: u32 = Id::FIRST_IMMEDIATE / 8;
/// What a copy takes in [`Survivors`], rounded up.
const INDEX_WORDS: usize = 2;

/// What is known before anything is copied.
#[derive(Default)]
struct Census {
    /// In the order of their ids, each with whether it stays.
    blocks: Vec<(Arc<Block>, bool)>,
    /// By kind, as the counters count them.
    nodes: [usize; KINDS],
    words: [usize; KINDS],
    /// By kind: the words that the copies take.
    room: [usize; KINDS],
}

fn room_of_copy(place: Place<'_>) -> usize {
    room_for(place.node().length(), place.header().has_link(), true)
}

impl Store {
    fn survivor(&self, id: Id) -> Place<'_> {
        let place = PageEntry::locate(self.page_table(), id).expect("a mark is on a node");
        assert!(!place.header().is(State::Forwarded), "a replaced node is still in use");
        place
    }

    fn take_census(&self, marks: &Marks) -> Census {
        let mut census = Census::default();
        let mut blocks = self.directory().blocks().to_vec();
        blocks.sort_unstable_by_key(|block| block.ids.start);
        for block in blocks {
            let (mut room, mut words_if_copied) = (0, 0);
            for place in marks.within(&block.ids).map(|id| self.survivor(id)) {
                let kind = self.content_of(place).unwrap_or(place).header().kind();
                census.nodes[kind] += usize::from(!place.header().is(State::Content));
                census.words[kind] += place.node().length();
                room += room_of_copy(place);
                words_if_copied += room_of_copy(place) + INDEX_WORDS;
            }
            // Copying costs time now, and at each use of a handle, so it must save an eighth.
            let is_dense = 4 * words_if_copied >= block.reserved_bytes / 8 * 7;
            let stays = is_dense && block.ids.end <= STAYS_BELOW;
            census.room[block.kind] += if stays { 0 } else { room };
            census.blocks.push((block, stays));
        }
        census
    }

    /// The directory after the collection, and the ids in it of all the marked nodes. Their operands
    /// are old ids still, and the store is left as it is.
    fn copy(&self, census: &mut Census, marks: &Marks) -> Result<(Directory, Vec<Id>), Full> {
        let staying = census.blocks.iter().filter(|(_, stays)| *stays);
        let mut directory =
            Directory::around(staying.map(|(block, _)| Arc::clone(block)).collect());
        let (mut arenas, mut new_ids) = (<[Arena; KINDS]>::default(), Vec::new());
        new_ids.reserve(census.nodes.iter().sum());
        for (block, stays) in &census.blocks {
            if *stays {
                new_ids.extend(marks.within(&block.ids));
                continue;
            }
            let (arena, room) = (&mut arenas[block.kind], &mut census.room[block.kind]);
            for id in marks.within(&block.ids) {
                let place = self.survivor(id);
                let (node, header, handle) = (place.node(), place.header(), Some(place.handle(id)));
                let new = match arena.push(node, header, handle) {
                    Some(new) => new,
                    None => {
                        arena.push_to_new_block((node, header, handle), Some(*room), |plan| {
                            directory.open(plan, None)
                        })?
                    }
                };
                *room -= room_of_copy(place);
                if let Some(link) = place.link() {
                    let copy = PageEntry::locate(directory.table(), new).and_then(Place::link);
                    copy.expect("a link").store(link.load(Ordering::Relaxed), Ordering::Relaxed);
                }
                new_ids.push(new);
            }
        }
        Ok((directory, new_ids))
    }
}

impl Exclusive<'_> {
    /// Frees every node that is not marked, and may give the others new ids. `references` gives the
    /// positions of the ids among the words of a node with this tag and length; none of them is
    /// forwarded. If there is no room for the copies, nothing changes.
    pub(crate) fn compact<P: Iterator<Item = usize>>(
        &mut self,
        mut marks: Marks,
        references: impl Fn(u8, usize) -> P,
    ) -> Result<Moves, Full> {
        let mut filled = self.store.shared.filled.lock().clone();
        filled.retain(|id| marks.contains(*id));
        filled.iter().for_each(|id| _ = marks.insert(self.store.link(*id)[0]));
        let mut census = self.store.take_census(&marks);
        let (directory, new_ids) = self.store.copy(&mut census, &marks)?;

        for (kind, had) in self.store.usage().iter().enumerate() {
            let counters = &self.store.counters.kinds[kind];
            counters.removed.add((had.nodes as usize).wrapping_sub(census.nodes[kind]));
            counters
                .removed_words
                .add((had.node_bytes as usize / 4).wrapping_sub(census.words[kind]));
        }
        let plain_from = if new_ids.is_empty() { 0 } else { directory.id_bound() };
        for (block, _) in census.blocks.drain(..).filter(|(_, stays)| *stays) {
            block.keep_only(marks.bits(&block.ids));
        }
        drop(self.take_nodes(directory));

        let moves = Moves::new(marks, new_ids);
        filled.iter_mut().for_each(|id| *id = moves.get(*id));
        filled.shrink_to_fit();
        let stamps = self.renumber(&moves, &filled, census.nodes, references);
        *self.store.shared.filled.lock() = filled;
        self.restamp(stamps, plain_from);
        Ok(moves)
    }

    /// Gives the survivors their operands' new ids, enters them in new maps and makes their handles
    /// lead to them. Returns the stamps of those handles.
    fn renumber<P: Iterator<Item = usize>>(
        &mut self,
        moves: &Moves,
        filled: &[Id],
        counts: [usize; KINDS],
        references: impl Fn(u8, usize) -> P,
    ) -> AHashSet<u32> {
        let forwards = mem::take(&mut self.settled_mut().forwards);
        let (store, mut entries) = (&*self.store, counts.map(Vec::with_capacity));
        let mut enter = |id: Id| {
            let node = store.node(id);
            if !node.is_distinct() {
                entries[node.kind_number()].push(Entry { hash: node.hash(&store.seed), id });
            }
        };
        let (mut copies, mut stamps, mut last_stamp) = (Vec::new(), AHashSet::new(), 0);
        for &id in &moves.new_ids {
            let place = store.survivor(id);
            let (header, tag) = (place.header(), place.node().tag_number());
            // SAFETY: there is no other store, this one is borrowed mutably, and no node is kept.
            let words = unsafe { place.words_mut() };
            for position in references(tag, words.len()) {
                words[position] = moves.get(Id::from_word(words[position])).word();
            }
            if let Some(link) = place.link() {
                let ids = Id::unpack(link.load(Ordering::Relaxed));
                link.store(
                    Id::pack(ids.map(|id| moves.get(forwards.current(id)))),
                    Ordering::Relaxed,
                );
            }
            if !header.is_indirect() && !header.is(State::Content) {
                enter(id);
            }
            copies.extend(header.has_handle().then_some(id));
            let stamp = place.handle(id).stamp();
            if mem::replace(&mut last_stamp, stamp) != stamp {
                stamps.insert(stamp);
            }
        }
        filled.iter().copied().for_each(enter);

        let is_shared = self.roll.shared_handles > 0;
        // SAFETY: each entry is of a node that was just read.
        self.store.maps = unsafe { Maps::new(entries, is_shared) };
        self.roll.maps = is_shared.then(|| Arc::clone(self.store.maps.share()));
        self.settled_mut().survivors = Survivors::new(self.store.page_table(), &copies);
        stamps
    }

    /// New nodes get a new stamp, and those that no handle has any more are given back.
    fn restamp(&mut self, mut in_use: AHashSet<u32>, plain_from: u32) {
        let (held, for_immediates) = (HeldStamp::take(), self.store.stamps.given[1]);
        self.set_stamps(Stamps::new(held.get(), for_immediates, plain_from));
        in_use.insert(for_immediates.get());
        let held_stamps = &mut self.settled_mut().held_stamps;
        held_stamps.retain(|held| in_use.contains(&held.get().get()));
        held_stamps.push(held);
    }
}
