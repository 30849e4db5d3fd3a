//! Freeing the nodes that are not marked, while the rest keep their ids.
//!
//! A block that is mostly alive stays, with its dead nodes flagged. Any other is freed, and its
//! survivors move to the annex. Its page is then opened again, under a new stamp, in the longest
//! run of ids that no survivor holds, so a few survivors pin neither memory nor ids.

use std::mem;

use ahash::AHashSet;
use hashbrown::HashTable;

use super::annex::Annex;
use super::key::scatter;
use super::node::{DEAD, FORWARDED, MAX_SMALL_WORDS};
use super::pages::{Directory, PAGE_WORDS, View, ids_of_page, page_of};
use super::stamp::HeldStamp;
use super::{Exclusive, Id};

/// A shorter run of free ids is not worth a block.
const MIN_GAP_WORDS: usize = 256;

/// A set of node ids, at one bit for each id of the pages that it touches.
#[derive(Default)]
pub(crate) struct IdSet {
    pages: Vec<Option<Box<[u64; PAGE_WORDS as usize / 64]>>>,
}

impl IdSet {
    /// Returns whether `id` is a node that was not in the set.
    #[inline]
    pub(crate) fn insert(&mut self, id: Id) -> bool {
        if !id.is_node() {
            return false;
        }
        if self.pages.len() <= page_of(id) {
            self.pages.resize(page_of(id) + 1, None);
        }
        let (index, bit) = Self::place(id);
        let word = &mut self.pages[page_of(id)].get_or_insert_with(|| Box::new([0; _]))[index];
        mem::replace(word, *word | bit) & bit == 0
    }

    #[inline]
    pub(crate) fn contains(&self, id: Id) -> bool {
        let (index, bit) = Self::place(id);
        matches!(self.pages.get(page_of(id)), Some(Some(page)) if page[index] & bit != 0)
    }

    fn place(id: Id) -> (usize, u64) {
        ((id.word() % PAGE_WORDS / 64) as usize, 1 << (id.word() % 64))
    }
}

impl Exclusive<'_> {
    /// Frees every node that is not in `live`, and all that was forwarded.
    pub(crate) fn sweep(&mut self, live: &IdSet) {
        let blocks: Vec<_> = self.store.shared.directory.lock().blocks().cloned().collect();
        let mut annex = Annex::default();
        let mut survivors = Vec::new();
        let mut kept_blocks = Vec::new();
        let mut live_nodes = Vec::new();
        for block in blocks {
            self.flag_dead(block.view(), live, &mut live_nodes);
            let live_words: usize =
                live_nodes.iter().map(|view| self.store.stored(*view).len()).sum();
            let is_one_large_node = live_nodes.len() == 1 && live_words > MAX_SMALL_WORDS;
            if is_one_large_node || live_words >= PAGE_WORDS as usize / 2 {
                live_nodes.drain(..).for_each(|view| self.move_content(view, &mut annex));
                kept_blocks.push(block);
            } else {
                survivors.append(&mut live_nodes);
            }
        }
        // Freed before the new table is made, which can then take its place.
        let old_survivors = mem::take(&mut self.settled_mut().survivors);
        // A size that creeps up with each collection would never fit the hole that the last one left.
        let room = (survivors.len() + old_survivors.len()).next_power_of_two();
        survivors.reserve_exact(room - survivors.len());
        for view in old_survivors {
            self.flag_dead(view, live, &mut survivors);
        }
        for view in &mut survivors {
            self.move_content(*view, &mut annex);
            let copy = annex.copy(self.store.header(*view).kind(), self.store.stored(*view));
            *view = View { start: copy.start, words: copy.words, ..*view };
        }

        let mut directory = Directory::default();
        let last_page = kept_blocks
            .iter()
            .map(|block| block.page)
            .chain(survivors.iter().map(page_of_view))
            .max();
        directory.pages.resize(last_page.map_or(0, |page| page + 1), None);
        kept_blocks.into_iter().for_each(|block| directory.place(block));
        list_free_ids(&mut directory, &mut survivors);

        self.forget_addresses();
        self.restamp(&directory, &survivors);
        *self.store.shared.annex.lock() = annex;
        let settled = self.settled_mut();
        settled.survivors = HashTable::with_capacity(survivors.len());
        for view in survivors {
            settled.survivors.insert_unique(scatter(view.low), view, |view| scatter(view.low));
        }
        (settled.forwards, settled.wide_hashes) = Default::default();
        *self.store.shared.directory.lock() = directory;
        self.store.retain_in_maps(|id| live.contains(id));
    }

    /// Flags the dead nodes of `run`, and adds the others to `live_nodes`.
    fn flag_dead(&mut self, run: View, live: &IdSet, live_nodes: &mut Vec<View>) {
        self.for_each_in(run, |this, view| match this.store.header(view).tag() {
            DEAD => {}
            FORWARDED => this.retag(view, DEAD),
            _ if live.contains(Id::from_word(view.low)) => live_nodes.push(view),
            _ => {
                this.count_removed(view);
                this.retag(view, DEAD);
            }
        });
    }

    /// If the node is a reserved one, gives it a place in the new annex.
    fn move_content(&mut self, view: View, annex: &mut Annex) {
        if let Some(index) = self.store.reservation(view) {
            let content = self.store.content(index);
            let content = content.map(|content| {
                annex.copy(self.store.header(content).kind(), self.store.stored(content))
            });
            self.stored_mut(view)[1] = annex.contents.len() as u32;
            annex.contents.push(content);
            annex.filled.extend(content.map(|_| Id::from_word(view.low)));
        }
    }

    /// Takes a stamp for the nodes to come, and gives back those that no node has any more.
    fn restamp(&mut self, directory: &Directory, survivors: &[View]) {
        let mut in_use = AHashSet::from([self.store.stamps.first]);
        let stamps = directory.blocks().map(|block| block.stamp);
        stamps
            .chain(survivors.iter().map(|view| view.stamp))
            .for_each(|stamp| _ = in_use.insert(stamp));
        let held = HeldStamp::take();
        let stamps = &mut self.store.stamps;
        (stamps.latest, stamps.trusted, stamps.only) = (held.get(), held.get().get(), None);
        let held_stamps = &mut self.settled_mut().held_stamps;
        held_stamps.retain(|held| in_use.contains(&held.get()));
        held_stamps.push(held);
    }
}

fn page_of_view(view: &View) -> usize {
    page_of(Id::from_word(view.low))
}

/// Finds, in each page with no block, the ids that a new block may take.
fn list_free_ids(directory: &mut Directory, survivors: &mut [View]) {
    survivors.sort_unstable_by_key(|view| view.low);
    let mut by_page = survivors.chunk_by(|a, b| page_of_view(a) == page_of_view(b)).peekable();
    for (page, block) in directory.pages.iter().enumerate() {
        match (block, by_page.next_if(|views| page_of_view(&views[0]) == page)) {
            (Some(_), _) => {}
            (None, None) => directory.empty_pages.push(page),
            (None, Some(views)) => {
                let ids = ids_of_page(page);
                let starts = [ids.start].into_iter().chain(views.iter().map(|view| view.low + 1));
                let ends = views.iter().map(|view| view.low).chain([ids.end]);
                let longest = starts
                    .zip(ends)
                    .map(|(start, end)| start..end)
                    .max_by_key(ExactSizeIterator::len);
                directory.gaps.extend(longest.filter(|gap| gap.len() >= MIN_GAP_WORDS));
            }
        }
    }
    // The longest runs, and the lowest pages, are taken first.
    directory.gaps.sort_unstable_by_key(ExactSizeIterator::len);
    directory.empty_pages.reverse();
}
