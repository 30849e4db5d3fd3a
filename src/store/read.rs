//! From handles to ids to nodes. Reading takes a lock only the first time an owner meets a page,
//! a newer part of one, or a reserved node.

use std::hint::cold_path;

use super::key::scatter;
use super::node::{DEAD, DEAD_NODE, FORWARDED, Header, MAX_SMALL_WORDS, RESERVED};
use super::pages::{View, page_of};
use super::stamp::Stamp;
use super::{Id, Key, RawHandle, RawNode, Store, prefetch};

/// In a reserved node, the stand-in follows the header and the reservation's index.
pub(super) const STAND_IN: usize = 2;

impl Store {
    /// Whether `handle` is, at a glance, this store's, live and not replaced.
    #[inline(always)]
    pub(crate) fn trusts(&self, handle: RawHandle) -> bool {
        handle.stamp() == self.stamps.trusted
    }

    /// Whether all of `handles` are this store's, live and not replaced. It may say no in doubt.
    #[inline(always)]
    pub(crate) fn trusts_all(&self, handles: impl Iterator<Item = RawHandle> + Clone) -> bool {
        // One by one, since wide loads of handles that were just stored stall.
        handles.clone().all(|handle| self.trusts(handle)) || {
            cold_path();
            self.are_current(handles)
        }
    }

    #[inline(never)]
    fn are_current(&self, mut handles: impl Iterator<Item = RawHandle>) -> bool {
        handles.all(|handle| self.is_current(handle))
    }

    #[inline(always)]
    fn is_current(&self, handle: RawHandle) -> bool {
        self.current_stamp(handle.unchecked_id()).is_some_and(|it| it.get() == handle.stamp())
    }

    /// The stamp of `id`, if it is plain to see that it is live and not replaced.
    #[inline(always)]
    fn current_stamp(&self, id: Id) -> Option<Stamp> {
        if !id.is_node() {
            return Some(self.stamps.first);
        }
        let is_current = |view: &View| !matches!(self.header(*view).tag(), FORWARDED | DEAD);
        self.seen(id).filter(is_current).map(|view| view.stamp)
    }

    /// The id that `handle` stands for now, unless it is foreign or stale.
    #[inline(always)]
    pub(crate) fn check(&self, handle: RawHandle) -> Option<Id> {
        if self.trusts(handle) {
            return Some(handle.unchecked_id());
        }
        cold_path();
        self.check_untrusted(handle)
    }

    #[inline(never)]
    fn check_untrusted(&self, handle: RawHandle) -> Option<Id> {
        if self.is_current(handle) {
            Some(handle.unchecked_id())
        } else {
            self.check_closely(handle)
        }
    }

    #[cold]
    #[inline(never)]
    fn check_closely(&self, handle: RawHandle) -> Option<Id> {
        let id = handle.unchecked_id();
        let view = self.locate(id).filter(|view| view.stamp.get() == handle.stamp())?;
        match self.header(view).tag() {
            DEAD => None,
            FORWARDED => Some(self.settled().forwards.current(id)),
            _ => Some(id),
        }
    }

    /// The handle of what `id` stands for now.
    #[inline(always)]
    pub(crate) fn handle(&self, id: Id) -> RawHandle {
        let Some(stamp) = self.stamps.only else {
            cold_path();
            return self.look_up_handle(id);
        };
        RawHandle::new(stamp, id)
    }

    #[inline(never)]
    fn look_up_handle(&self, id: Id) -> RawHandle {
        match self.current_stamp(id) {
            Some(stamp) => RawHandle::new(stamp, id),
            None => self.look_up_handle_closely(id),
        }
    }

    #[cold]
    #[inline(never)]
    fn look_up_handle_closely(&self, id: Id) -> RawHandle {
        match self.locate(id) {
            Some(view) if self.header(view).tag() == FORWARDED => {
                self.look_up_handle(self.settled().forwards.current(id))
            }
            Some(view) => RawHandle::new(view.stamp, id),
            None => RawHandle::new(self.stamps.first, id),
        }
    }

    /// What `id` was replaced by, or else `id`.
    #[inline(always)]
    pub(crate) fn current(&self, id: Id) -> Id {
        if self.stamps.trusted == 0 { self.settled().forwards.current(id) } else { id }
    }

    /// Whether another id may stand for `id`, which is current.
    #[inline]
    pub(crate) fn may_have_replaced_another(&self, id: Id) -> bool {
        self.stamps.trusted == 0 && self.settled().forwards.may_lead_to(id)
    }

    /// Changes whenever an id stops being current.
    #[inline]
    pub(crate) fn forward_count(&self) -> u64 {
        self.settled().forward_count
    }

    /// Names this store until its next sweep.
    pub(crate) fn epoch(&self) -> u32 {
        self.stamps.latest.get()
    }

    /// The node that `id` stands for now. What has no node reads as an empty one with an unused tag.
    #[inline(always)]
    pub(crate) fn node(&self, id: Id) -> RawNode<'_> {
        match self.seen(id) {
            Some(view) if !self.header(view).is_indirect() => RawNode::new(self.stored(view)),
            _ => RawNode::new(self.stored_elsewhere(id)),
        }
    }

    /// Whether `key` equals the node at `id`. False too if the node lies elsewhere, or is large.
    #[inline(always)]
    pub(super) fn is_in_place(&self, id: Id, key: impl Key) -> bool {
        let length = key.length();
        self.with_view_of_page(id, |view| {
            let offset = id.word().wrapping_sub(view.low) as usize;
            // The header of a larger node does not give its length.
            (length <= MAX_SMALL_WORDS && offset as u64 + length as u64 <= view.words.into())
                .then(|| view.start.wrapping_add(offset))
        })
        .is_some_and(
            #[inline(always)]
            |start| {
                // SAFETY: as in `header`, and these words are within the view.
                key.matches(RawNode::new(unsafe { std::slice::from_raw_parts(start, length) }))
            },
        )
    }

    #[inline(always)]
    pub(super) fn prefetch_node(&self, id: Id) {
        if let Some(view) = self.seen(id) {
            // A short node often crosses into a second cache line.
            [0, 28].into_iter().for_each(|bytes| prefetch::for_reading(view.start.addr() + bytes));
        }
    }

    #[inline(never)]
    fn stored_elsewhere(&self, id: Id) -> &[u32] {
        // Named structs and scopes come here at each read.
        let known = |view| self.known_content(self.reservation(view)?);
        match self.seen(id).and_then(known) {
            Some(content) => self.stored(content),
            None => self.stored_anywhere(id),
        }
    }

    #[inline(never)]
    fn stored_anywhere(&self, id: Id) -> &[u32] {
        self.resolve(id).map_or(&DEAD_NODE, |view| self.stored(view))
    }

    /// The index in the annex of the node that `view` starts with, if it is a reserved one.
    #[inline(always)]
    pub(super) fn reservation(&self, view: View) -> Option<usize> {
        let node = RawNode::new(self.stored(view));
        (node.header.tag() == RESERVED).then(|| node.word_at(0) as usize)
    }

    /// Where the words that `id` stands for lie.
    #[inline]
    pub(super) fn resolve(&self, id: Id) -> Option<View> {
        let view = self.locate(id)?;
        match self.header(view).tag() {
            DEAD => None,
            // The successor is never itself forwarded.
            FORWARDED => Some(self.settled().forwards.current(id))
                .filter(|new| *new != id)
                .and_then(|new| self.resolve(new)),
            RESERVED => self.resolve_reserved(view),
            _ => Some(view),
        }
    }

    pub(super) fn resolve_reserved(&self, view: View) -> Option<View> {
        self.content(self.reservation(view)?)
            .or_else(|| view.from(Id::from_word(view.low + STAND_IN as u32)))
    }

    #[inline(always)]
    fn known_content(&self, index: usize) -> Option<View> {
        *self.contents.borrow().get(index)?
    }

    pub(super) fn content(&self, index: usize) -> Option<View> {
        if let Some(content) = self.known_content(index) {
            return Some(content);
        }
        let content = (*self.shared.annex.lock().contents.get(index)?)?;
        self.remember_content(index, content);
        Some(content)
    }

    pub(super) fn remember_content(&self, index: usize, content: View) {
        let mut contents = self.contents.borrow_mut();
        if contents.len() <= index {
            contents.resize(index + 1, None);
        }
        contents[index] = Some(content);
    }

    /// A view that starts at `id` itself, whatever has become of that node.
    #[inline]
    pub(super) fn locate(&self, id: Id) -> Option<View> {
        self.seen(id).or_else(|| self.locate_unseen(id))
    }

    #[inline(always)]
    fn seen(&self, id: Id) -> Option<View> {
        self.with_view_of_page(id, |view| view.from(id))
    }

    #[inline(always)]
    fn with_view_of_page<R>(&self, id: Id, read: impl FnOnce(&View) -> Option<R>) -> Option<R> {
        // Lets loom see that this reads node memory.
        self.shared.settled.for_reading();
        // SAFETY: no `read` reaches the store.
        read(unsafe { &*self.views.get() }.get(page_of(id))?)
    }

    #[inline(never)]
    fn locate_unseen(&self, id: Id) -> Option<View> {
        if !id.is_node() {
            return None;
        }
        if let Some(view) =
            self.settled().survivors.find(scatter(id.word()), |view| view.low == id.word())
        {
            return Some(*view);
        }
        let view = self.shared.directory.lock().pages.get(page_of(id))?.as_ref()?.view();
        self.remember_view(page_of(id), view);
        view.from(id)
    }

    #[inline(always)]
    pub(super) fn remember_view(&self, page: usize, view: View) {
        // SAFETY: nothing called here reaches the store.
        let views = unsafe { &mut *self.views.get() };
        #[cold]
        fn lengthen(views: &mut Vec<View>, page: usize) -> &mut View {
            views.resize(page + 1, View::EMPTY);
            &mut views[page]
        }
        *if page < views.len() { &mut views[page] } else { lengthen(views, page) } = view;
    }

    #[inline(always)]
    pub(super) fn header(&self, view: View) -> Header {
        // SAFETY: the views that reach here are not empty, and cover only published words, which
        // stay as they are while a store is borrowed.
        Header(unsafe { *view.start })
    }

    /// The node that `view` starts with, header included.
    #[inline(always)]
    pub(super) fn stored(&self, view: View) -> &[u32] {
        let length = 1 + self.header(view).words_within(view.words - 1);
        // SAFETY: as in `header`, and `length` stays within the view.
        unsafe { std::slice::from_raw_parts(view.start, length) }
    }
}
