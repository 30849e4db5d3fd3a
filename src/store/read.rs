//! From handles to ids to nodes, and back. It takes a lock only when the page table has grown.

use std::hint::cold_path;

use super::block::{PageEntry, Place};
use super::node::{DEAD_NODE, State};
use super::{Id, RawHandle, RawNode, Store};
use crate::sync::atomic::Ordering;

/// Handles.
impl Store {
    /// Whether `handle` is, at a glance, this store's, and holds the current id of a live value.
    #[inline(always)]
    pub(crate) fn trusts(&self, handle: RawHandle) -> bool {
        handle.stamp() == self.stamps.trusted[usize::from(handle.unchecked_id().is_immediate())]
    }

    /// The id that `handle` stands for now, unless it is foreign or stale.
    #[inline(always)]
    pub(crate) fn check(&self, handle: RawHandle) -> Option<Id> {
        if self.trusts(handle) {
            return Some(handle.unchecked_id());
        }
        cold_path();
        self.check_apart(handle)
    }

    #[inline(never)]
    fn check_apart(&self, handle: RawHandle) -> Option<Id> {
        self.check_closely(handle)
    }

    /// As [`Self::check`], for a caller that expects handles that are not trusted.
    #[inline(always)]
    pub(super) fn check_closely(&self, handle: RawHandle) -> Option<Id> {
        let id = handle.unchecked_id();
        if handle.stamp() == self.stamps.given[usize::from(id.is_immediate())].get()
            || PageEntry::has_in_place(self.page_table(), handle)
        {
            return Some(self.current(id));
        }
        // SAFETY: an owner takes up the newest table when it is made, and when it collects.
        unsafe { self.settled().survivors.find(self.page_table(), handle) }
            .map(|id| self.current(id))
    }

    /// The handle of what `id` stands for now.
    #[inline(always)]
    pub(crate) fn handle(&self, id: Id) -> RawHandle {
        if id.word() < self.stamps.plain_from {
            cold_path();
            return self.look_up_handle(id);
        }
        self.plain_handle(id)
    }

    /// The handle of an immediate, or of a node that was made since the last collection.
    #[inline(always)]
    fn plain_handle(&self, id: Id) -> RawHandle {
        RawHandle::new(self.stamps.given[usize::from(id.is_immediate())], id)
    }

    #[inline(never)]
    fn look_up_handle(&self, id: Id) -> RawHandle {
        let id = self.current(id);
        self.locate(id).map_or_else(|| self.plain_handle(id), |place| place.handle(id))
    }

    /// What `id` was replaced by, or else `id`.
    #[inline(always)]
    pub(crate) fn current(&self, id: Id) -> Id {
        if self.stamps.has_forwards() { self.follow_forwards(id) } else { id }
    }

    #[inline(never)]
    fn follow_forwards(&self, id: Id) -> Id {
        self.settled().forwards.current(id)
    }

    /// Whether another id may stand for `id`, which is current.
    #[inline]
    pub(crate) fn may_have_replaced_another(&self, id: Id) -> bool {
        self.stamps.has_forwards() && self.settled().forwards.may_lead_to(id)
    }

    /// Changes whenever an id is replaced.
    #[inline]
    pub(crate) fn forward_count(&self) -> u64 {
        self.settled().forward_count
    }

    /// Names this store until its next collection.
    pub(crate) fn epoch(&self) -> u32 {
        self.stamps.given[0].get()
    }
}

/// Nodes.
impl Store {
    /// The node that `id` stands for now. What has no node reads as an empty one with an unused tag.
    #[inline(always)]
    pub(crate) fn node(&self, id: Id) -> RawNode<'_> {
        match PageEntry::locate(self.page_table(), id) {
            Some(place) if !place.header().is_indirect() => place.node(),
            _ => self.place_of_content(id).map_or(DEAD_NODE, Place::node),
        }
    }

    /// Where the words that `id` stands for lie.
    #[inline(never)]
    pub(super) fn place_of_content(&self, id: Id) -> Option<Place<'_>> {
        let mut place = self.locate(id)?;
        if place.header().is(State::Forwarded) {
            // The successor is never itself forwarded.
            place = self.locate(self.settled().forwards.current(id))?;
        }
        Some(self.content_of(place).unwrap_or(place))
    }

    /// The content of a reserved node that is filled.
    #[inline]
    pub(super) fn content_of(&self, place: Place<'_>) -> Option<Place<'_>> {
        let link = place.link().filter(|_| place.header().is(State::Reserved))?;
        self.locate(Id::from_word(link.load(Ordering::Acquire) as u32))
    }

    /// Where `id` itself lies, whatever has become of that node.
    #[inline(always)]
    pub(super) fn locate(&self, id: Id) -> Option<Place<'_>> {
        match PageEntry::locate(self.page_table(), id) {
            None if id.is_node() => self.locate_in_newest_table(id),
            place => place,
        }
    }

    #[cold]
    fn locate_in_newest_table(&self, id: Id) -> Option<Place<'_>> {
        drop(self.directory());
        PageEntry::locate(self.page_table(), id)
    }
}

/// Links. A node of a [linked](super::Class::linked) class has two ids that any owner may read and
/// change at once, with no lock. They start absent, keep nothing alive, and do not follow
/// replacements. A collection makes absent those that it frees.
impl Store {
    #[inline]
    pub(crate) fn link(&self, id: Id) -> [Id; 2] {
        link_at(self.locate(id))
    }

    #[inline]
    pub(crate) fn set_link(&self, id: Id, ids: [Id; 2]) {
        let place = self.locate(id).filter(|place| place.header().is(State::Linked));
        if let Some(link) = place.and_then(Place::link) {
            link.store(Id::pack(ids), Ordering::Release);
        }
    }

    /// Sets a link unless it is set, and returns what it holds then. Of racing calls, one wins.
    #[inline]
    pub(crate) fn set_link_once(&self, id: Id, ids: [Id; 2]) -> [Id; 2] {
        let place = self.locate(id).filter(|place| place.header().is(State::Linked));
        let link = place.and_then(Place::link).expect("a linked node");
        let outcome = link.compare_exchange(0, Id::pack(ids), Ordering::AcqRel, Ordering::Acquire);
        outcome.map_or_else(Id::unpack, |_| ids)
    }
}

#[inline(always)]
pub(super) fn link_at(place: Option<Place<'_>>) -> [Id; 2] {
    Id::unpack(place.and_then(Place::link).map_or(0, |link| link.load(Ordering::Acquire)))
}
