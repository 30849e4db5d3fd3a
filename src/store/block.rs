//! Blocks of memory, and the places of nodes in them. Only this file knows a node's bytes.
//!
//! A block is one bumpalo arena, laid over a run of pages so that a node's id follows from its
//! address. Each page has a bit for each id, which is set once a whole node starts there. A [`Place`]
//! is made only for such an id, so its header can be believed.
//!
//! A node that a collection has copied has its handle in the two words before its header. A node
//! with a link has that after its last word, aligned.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;

use bumpalo::Bump;

use super::node::{Header, MAX_SMALL_WORDS, State};
use super::stamp::Stamp;
use super::{ARC_BYTES, Full, Id, Key, RawHandle, RawNode};
use crate::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering};
use crate::sync::{Arc, RaceCheckedWords};

pub(super) const PAGE_WORDS: usize = if cfg!(loom) { 64 } else { 2048 };
const END_MARKER: Layout = Layout::new::<u128>();
const HANDLE_WORDS: usize = 2;
const LINK_WORDS: usize = size_of::<AtomicU64>() / 4;

/// The words that a node takes, at most.
#[inline(always)]
pub(super) fn room_for(length: usize, has_link: bool, has_handle: bool) -> usize {
    length + usize::from(has_link) * (LINK_WORDS + 1) + usize::from(has_handle) * HANDLE_WORDS
}

struct Page {
    /// The length of the large node that starts in the page, if one does.
    large_length: AtomicU32,
    /// That of its nodes' handles, unless they are copies.
    stamp: Option<Stamp>,
    starts: [AtomicU64; PAGE_WORDS / 64],
    headers: RaceCheckedWords,
}

impl Page {
    #[inline(always)]
    fn has_node_at(&self, offset: usize) -> bool {
        self.starts[offset / 64].load(Ordering::Acquire) >> (offset % 64) & 1 != 0
    }
}

/// What a block is opened for.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) kind: usize,
    /// The block has at least this much room.
    pub(super) words: usize,
    /// Whether it is for one node, which takes that room.
    pub(super) is_for_one: bool,
}

pub(super) struct Block {
    /// Used only through the block's one `OpenBlock`.
    memory: Bump<4>,
    /// The address that the first of `ids` stands for.
    base: *mut u32,
    pub(super) ids: Range<u32>,
    pages: Box<[Page]>,
    pub(super) kind: usize,
    pub(super) reserved_bytes: usize,
    /// The newest node's id. bumpalo hands out memory downwards.
    newest: AtomicU32,
    is_closed: AtomicBool,
}

// SAFETY: `base` points into `memory`, which moves between threads with it.
unsafe impl Send for Block {}
// SAFETY: `memory` is reached only through the block's one `OpenBlock`, by `&mut`.
unsafe impl Sync for Block {}

impl Block {
    /// Whether the block has all the nodes that it will ever have.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }

    /// Every node from this id up is published.
    pub(super) fn newest(&self) -> u32 {
        self.newest.load(Ordering::Acquire)
    }

    /// Makes the nodes whose bits are not in `kept` unreadable. No owner may add to the block again.
    pub(super) fn keep_only(&self, kept: &[u64]) {
        let starts = self.pages.iter().flat_map(|page| &page.starts);
        starts.zip(kept).for_each(|(starts, kept)| _ = starts.fetch_and(*kept, Ordering::Relaxed));
    }

    /// Visits the published nodes whose ids are in `ids`, which lie within the block's.
    #[inline]
    pub(super) fn for_each<'a>(&'a self, ids: Range<u32>, mut visit: impl FnMut(Id, Place<'a>)) {
        let (start, end) =
            ((ids.start - self.ids.start) as usize, (ids.end - self.ids.start) as usize);
        for first in (start / 64 * 64..end).step_by(64) {
            let page = &self.pages[first / PAGE_WORDS];
            let mut bits = page.starts[first % PAGE_WORDS / 64].load(Ordering::Acquire);
            bits &= u64::MAX << start.saturating_sub(first);
            bits &= u64::MAX >> (first + 64).saturating_sub(end);
            while bits != 0 {
                let offset = first + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                page.headers.note_read(offset % PAGE_WORDS);
                let place = Place { start: self.base.wrapping_add(offset), page };
                visit(Id::from_word(self.ids.start + offset as u32), place);
            }
        }
    }
}

/// The sole right to add nodes to a block.
pub(super) struct OpenBlock(Arc<Block>);

impl OpenBlock {
    /// `find_ids` gives the first of so many free ids, which are whole pages.
    pub(super) fn new(
        plan: Plan,
        stamp: Option<Stamp>,
        find_ids: impl FnOnce(u32) -> u32,
    ) -> Result<Self, Full> {
        let Plan { kind, words, is_for_one } = plan;
        let memory = Bump::try_with_min_align_and_capacity(words * 4 + END_MARKER.size())
            .map_err(|_| Full::Exhausted)?;
        // A marker ends the room on a boundary, so that short nodes seldom straddle cache lines.
        let end = memory.alloc_layout(END_MARKER).cast::<u32>().as_ptr();
        let room = memory.chunk_capacity() / 4;
        // One node needs ids only up to where it starts.
        let ids = if is_for_one { room - words + HANDLE_WORDS + 1 } else { room };
        let page = |_| Page {
            large_length: AtomicU32::new(0),
            stamp,
            starts: std::array::from_fn(|_| AtomicU64::new(0)),
            headers: RaceCheckedWords::new(PAGE_WORDS),
        };
        let pages: Box<[Page]> = (0..ids.div_ceil(PAGE_WORDS)).map(page).collect();
        let count = (pages.len() * PAGE_WORDS) as u32;
        let first_id = find_ids(count);
        let ids = first_id..first_id + count;
        if ids.end > Id::FIRST_IMMEDIATE {
            return Err(Full::Exhausted);
        }
        let overhead = ARC_BYTES + size_of::<Block>() + size_of_val(&*pages);
        Ok(Self(Arc::new(Block {
            reserved_bytes: memory.allocated_bytes_including_metadata() + overhead,
            base: end.wrapping_sub(room),
            newest: AtomicU32::new(ids.end),
            is_closed: AtomicBool::new(false),
            memory,
            ids,
            pages,
            kind,
        })))
    }

    pub(super) fn block(&self) -> &Arc<Block> {
        &self.0
    }

    /// Writes and publishes a node, if there is room. The first word is `header`, with `key`'s length.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        key: impl Key,
        header: Header,
        handle: Option<RawHandle>,
    ) -> Option<Id> {
        let (block, length) = (&*self.0, key.length());
        let room = room_for(length, header.has_link(), handle.is_some());
        // Otherwise the arena would go on in a second chunk, which no ids stand for.
        if room > block.memory.chunk_capacity() / 4 {
            return None;
        }
        let first = block.memory.alloc_layout(Layout::array::<u32>(room).ok()?).cast::<u32>();
        let start = first.as_ptr().wrapping_add(handle.map_or(0, |_| HANDLE_WORDS));
        let offset = (start.addr() - block.base.addr()) / 4;
        let page = &block.pages[offset / PAGE_WORDS];
        if length > MAX_SMALL_WORDS {
            const { assert!(MAX_SMALL_WORDS + 1 >= PAGE_WORDS) };
            page.large_length.store(length as u32, Ordering::Relaxed);
        }
        // SAFETY: the arena just gave out `room` words, which hold these three parts, and no place
        // leads to them yet. By the promise of `Key`, every word of the node is then written.
        unsafe {
            if let Some(handle) = handle {
                first.cast::<RawHandle>().write_unaligned(handle);
            }
            start.write(header.class().header(length).with_handle(handle.is_some()).0);
            let words = start.add(1).cast::<MaybeUninit<u32>>();
            key.write(std::slice::from_raw_parts_mut(words, length - 1));
            if header.has_link() {
                link_after(start, length).write(AtomicU64::new(0));
            }
        }
        page.headers.note_write(offset % PAGE_WORDS);
        // This is the only writer, so it needs no locked instruction.
        let starts = &page.starts[offset % PAGE_WORDS / 64];
        starts.store(starts.load(Ordering::Relaxed) | 1 << (offset % 64), Ordering::Release);
        let id = block.ids.start + offset as u32;
        block.newest.store(id, Ordering::Release);
        Some(Id::from_word(id))
    }
}

impl Drop for OpenBlock {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::Release);
    }
}

#[inline(always)]
fn link_after(start: *mut u32, length: usize) -> *mut AtomicU64 {
    start.wrapping_add(length).map_addr(|end| end.next_multiple_of(8)).cast()
}

/// An entry of the page table. It is set once.
#[derive(Default)]
pub(super) struct PageEntry {
    page: AtomicPtr<Page>,
    /// The address of the page's first id.
    base: AtomicPtr<u32>,
}

impl PageEntry {
    /// Points the entries of `block`'s pages to them.
    ///
    /// # Safety
    /// `block` outlives every use of `table`, and no other block has had these entries.
    pub(super) unsafe fn enter(table: &[Self], block: &Block) {
        let entries = &table[block.ids.start as usize / PAGE_WORDS..];
        for (index, (entry, page)) in entries.iter().zip(&block.pages).enumerate() {
            entry.base.store(block.base.wrapping_add(index * PAGE_WORDS), Ordering::Relaxed);
            entry.page.store(std::ptr::from_ref(page).cast_mut(), Ordering::Release);
        }
    }

    /// The place of `id`, if a published node starts there.
    #[inline(always)]
    pub(super) fn locate(table: &[Self], id: Id) -> Option<Place<'_>> {
        // SAFETY: the test of the bit is the proof.
        unsafe { Self::locate_if(table, id, Page::has_node_at) }
    }

    /// Whether the node of `handle` is alive, and still where it was made.
    #[inline(always)]
    pub(super) fn has_in_place(table: &[Self], handle: RawHandle) -> bool {
        let is_there = |page: &Page, offset| {
            page.stamp.map_or(0, Stamp::get) == handle.stamp() && page.has_node_at(offset)
        };
        // SAFETY: as in `locate`.
        unsafe { Self::locate_if(table, handle.unchecked_id(), is_there) }.is_some()
    }

    /// As [`Self::locate`], without the test of the node's bit, which is often a cache miss.
    ///
    /// # Safety
    /// This thread has seen a node published at `id`, in the directory that `table` belongs to.
    #[inline(always)]
    pub(super) unsafe fn locate_published(table: &[Self], id: Id) -> Option<Place<'_>> {
        // SAFETY: the caller's promise.
        unsafe { Self::locate_if(table, id, |_, _| true) }
    }

    /// # Safety
    /// `is_there` accepts the page and the offset of `id` only if a published node starts there.
    #[inline(always)]
    unsafe fn locate_if(
        table: &[Self],
        id: Id,
        is_there: impl Fn(&Page, usize) -> bool,
    ) -> Option<Place<'_>> {
        let (page, offset) = (id.word() as usize / PAGE_WORDS, id.word() as usize % PAGE_WORDS);
        let entry = table.get(page)?;
        // SAFETY: the promise of `enter`, which alone sets the pointer.
        let page = unsafe { entry.page.load(Ordering::Acquire).as_ref() }?;
        is_there(page, offset).then(|| {
            page.headers.note_read(offset);
            Place { start: entry.base.load(Ordering::Relaxed).wrapping_add(offset), page }
        })
    }

    /// As [`Place::handle`] for a copy, with no check.
    ///
    /// # Safety
    /// [`Self::locate`] would give the place of a copy, and this thread has seen it published.
    #[inline(always)]
    pub(super) unsafe fn handle_of_copy(table: &[Self], id: Id) -> RawHandle {
        let (page, offset) = (id.word() as usize / PAGE_WORDS, id.word() as usize % PAGE_WORDS);
        // SAFETY: the caller's promise.
        unsafe {
            let start = table.get_unchecked(page).base.load(Ordering::Relaxed).add(offset);
            start.sub(HANDLE_WORDS).cast::<RawHandle>().read_unaligned()
        }
    }
}

/// Where a published node starts. Its words change only through the `unsafe` methods here.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    start: *mut u32,
    page: &'a Page,
}

impl<'a> Place<'a> {
    #[inline(always)]
    pub(super) fn header(self) -> Header {
        // SAFETY: `push` wrote it before it set the bit that this place was made from.
        Header(unsafe { *self.start })
    }

    #[inline(always)]
    fn length(self) -> usize {
        match self.header().length() {
            0 => self.page.large_length.load(Ordering::Relaxed) as usize,
            length => length,
        }
    }

    #[inline]
    pub(super) fn prefetch(self) {
        // A short node often crosses into a second cache line.
        [0, 7].into_iter().for_each(|words| super::prefetch(self.start.wrapping_add(words)));
    }

    /// The node as it lies here, whatever its state.
    #[inline(always)]
    pub(super) fn node(self) -> RawNode<'a> {
        // SAFETY: as for the header. `push` recorded the length before it set the bit.
        let words = unsafe { std::slice::from_raw_parts(self.start.add(1), self.length() - 1) };
        RawNode { header: self.header(), words }
    }

    /// Whether the node is small and equals `key`. The compiler often knows the key's length.
    #[inline(always)]
    pub(super) fn holds_small(self, key: impl Key) -> bool {
        let (header, length) = (self.header(), key.length());
        header.length() == length && {
            // SAFETY: as in `node`.
            let words = unsafe { std::slice::from_raw_parts(self.start.add(1), length - 1) };
            key.matches(RawNode { header, words })
        }
    }

    #[inline(always)]
    pub(super) fn link(self) -> Option<&'a AtomicU64> {
        // SAFETY: `push` wrote a link there, since the header says so, and no other word overlaps it.
        self.header().has_link().then(|| unsafe { &*link_after(self.start, self.length()) })
    }

    /// The handle that the node, which is at `id`, has had since it was made.
    #[inline(always)]
    pub(super) fn handle(self, id: Id) -> RawHandle {
        if !self.header().has_handle() {
            return RawHandle::new(self.page.stamp.expect("only a page of copies has none"), id);
        }
        // SAFETY: `push` wrote a handle there, since the header says so.
        unsafe { self.start.sub(HANDLE_WORDS).cast::<RawHandle>().read_unaligned() }
    }

    /// # Safety
    /// Nothing else reads or writes the node while the result lives.
    #[inline(always)]
    pub(super) unsafe fn words_mut(self) -> &'a mut [u32] {
        // SAFETY: as in `node`, and the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(1), self.length() - 1) }
    }

    /// Makes the node distinct, and forwarded if `is_forwarded`. Neither adds a link or a word.
    ///
    /// # Safety
    /// Nothing else reads or writes the node meanwhile.
    pub(super) unsafe fn retire(self, is_forwarded: bool) {
        let header = self.header().made_distinct();
        let header = if is_forwarded { header.in_state(State::Forwarded) } else { header };
        // SAFETY: the caller's promise.
        unsafe { self.start.write(header.0) };
    }
}
