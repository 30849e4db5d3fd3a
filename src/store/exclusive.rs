//! What only a sole owner may do: rewrite nodes in place, forward them, and free them.

use std::mem;

use super::key::{WIDE, hash_term};
use super::node::{DEAD, FORWARDED, Header, RESERVED};
use super::owner::Settled;
use super::pages::View;
use super::{Id, KINDS, RawNode, Store};

/// Proof that a store is the only one, and that nothing borrows from it.
pub(crate) struct Exclusive<'a> {
    pub(super) store: &'a mut Store,
}

impl<'a> Exclusive<'a> {
    pub(super) fn new(store: &'a mut Store) -> Option<Self> {
        store.is_sole().then(|| {
            // Lets loom see that node memory may now be written.
            store.shared.settled.for_writing();
            Self { store }
        })
    }

    /// Sets words of a node. If that makes it equal to another in its map, returns that other, and
    /// the node stays out of the map.
    pub(crate) fn patch(
        &mut self,
        id: Id,
        changes: impl IntoIterator<Item = (usize, Id)>,
    ) -> Option<Id> {
        let view = self.store.resolve(id)?;
        let node = RawNode::new(self.store.stored(view));
        let (kind, is_wide) =
            (node.header.kind(), node.words().len() >= WIDE && !node.holds_bytes());
        let mut hash = self.store.hash_of(id);
        let was_mapped = self.store.withdraw(kind, hash, id);
        for (index, value) in changes {
            let term = |store: &Store| {
                if is_wide { hash_term(&store.seed, store.node(id), index) } else { 0 }
            };
            hash = hash.wrapping_sub(term(self.store));
            self.stored_mut(view)[1 + index] = value.word();
            hash = hash.wrapping_add(term(self.store));
        }
        if is_wide {
            self.settled_mut().wide_hashes.insert(id, hash);
        }
        was_mapped.then(|| self.store.enter(kind, self.store.hash_of(id), id)).flatten()
    }

    /// Takes a node out of its map for good.
    pub(crate) fn make_distinct(&mut self, id: Id) {
        self.withdraw(id);
        if let Some(view) = self.store.resolve(id) {
            let header = self.store.header(view).made_distinct();
            self.stored_mut(view)[0] = header.0;
        }
    }

    /// From now on `old` stands for `new`. Both are current, and they differ.
    pub(crate) fn forward(&mut self, old: Id, new: Id) {
        let Some(view) = self.store.locate(old) else { return };
        self.withdraw(old);
        self.count_removed(view);
        self.retag(view, FORWARDED);
        self.settled_mut().forwards.insert(old, new);
        self.settled_mut().forward_count += 1;
        self.store.stamps.trusted = 0;
        self.store.stamps.only = None;
    }

    fn withdraw(&mut self, id: Id) {
        let node = self.store.node(id);
        if !node.is_distinct() {
            self.store.withdraw(node.header.kind(), self.store.hash_of(id), id);
        }
    }

    /// Visits the tag and words of each live node, passing over pages of kinds that are not
    /// `wanted`. A node whose words are changed can no longer be found in its map.
    #[inline]
    pub(crate) fn for_each_node(
        &mut self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(u8, &mut [u32]),
    ) {
        let directory = self.store.shared.directory.lock();
        let mut runs: Vec<View> = directory
            .blocks()
            .filter(|block| wanted(block.kind))
            .map(|block| block.view())
            .collect();
        drop(directory);
        runs.extend(&self.store.settled().survivors);
        for run in runs {
            self.for_each_in(run, |this, view| {
                let content = match this.store.header(view).tag() {
                    DEAD | FORWARDED => None,
                    RESERVED => this.store.resolve_reserved(view),
                    _ => Some(view),
                };
                if let Some([header, words @ ..]) = content.map(|content| this.stored_mut(content))
                {
                    visit(Header(*header).tag(), words);
                }
            });
        }
    }

    /// Frees every node, kind by kind in the order given, and leaves an empty store.
    pub(crate) fn free_all(&mut self, order: impl IntoIterator<Item = usize>) {
        self.forget_addresses();
        self.settled_mut().survivors.clear();
        self.settled_mut().is_freed = true;
        let mut annex = mem::take(&mut *self.store.shared.annex.lock());
        let mut pages = mem::take(&mut *self.store.shared.directory.lock()).pages;
        let present = pages.iter().flatten().fold(0u32, |kinds, block| kinds | 1 << block.kind);
        for kind in order {
            self.store.drop_map(kind);
            drop(mem::take(&mut annex.arenas[kind]));
            if present & 1 << kind != 0 {
                pages.iter_mut().for_each(|page| drop(page.take_if(|block| block.kind == kind)));
            }
        }
    }

    /// Whether [`Self::free_all`] is yet to come.
    pub(crate) fn nothing_is_freed(&self) -> bool {
        !self.store.settled().is_freed
    }

    /// Drops every address that owners keep, since the memory behind them is about to go.
    pub(super) fn forget_addresses(&mut self) {
        const { assert!(KINDS <= 32) };
        let store = &mut *self.store;
        (store.views, store.contents, store.arenas) = Default::default();
        let mut roster = store.shared.roster.lock();
        roster.parked.iter_mut().for_each(|(_, arenas)| *arenas = Default::default());
    }

    /// Visits a view of each node in `run`, dead and forwarded ones too.
    #[inline(always)]
    pub(super) fn for_each_in(&mut self, run: View, mut visit: impl FnMut(&mut Self, View)) {
        let mut next = run.low;
        while let Some(view) = run.from(Id::from_word(next)) {
            next += self.store.stored(view).len() as u32;
            visit(self, view);
        }
    }

    pub(super) fn count_removed(&self, view: View) {
        let store = &*self.store;
        let content = store.reservation(view).and_then(|index| store.content(index));
        let words =
            store.stored(view).len() + content.map_or(0, |content| store.stored(content).len());
        store.counters.kinds[store.header(content.unwrap_or(view)).kind()].count_removed(words);
    }

    pub(super) fn retag(&mut self, view: View, tag: u8) {
        let header = self.store.header(view).with_tag(tag);
        self.stored_mut(view)[0] = header.0;
    }

    #[inline(always)]
    pub(super) fn stored_mut(&mut self, view: View) -> &mut [u32] {
        let length = self.store.stored(view).len();
        // SAFETY: these words are readable, and with one store, borrowed mutably, nothing else reads them.
        unsafe { std::slice::from_raw_parts_mut(view.start, length) }
    }

    pub(super) fn settled_mut(&mut self) -> &mut Settled {
        // SAFETY: there is no other store, and this one is borrowed mutably.
        unsafe { &mut *self.store.shared.settled.for_writing() }
    }
}
