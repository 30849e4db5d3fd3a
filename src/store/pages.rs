//! Pages of ids, and the blocks of memory behind them.
//!
//! A block is one bumpalo arena, laid over a run of ids within one page so that a node's id follows
//! from its address. bumpalo hands out memory downwards, so a block's nodes fill `low..end`.

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use bumpalo::Bump;

use super::node::{MAX_NODE_WORDS, MAX_SMALL_WORDS};
use super::stamp::Stamp;
use super::{ARC_BYTES, Full, Id, capacity_bytes};
use crate::sync::RaceCheckedWords;
use crate::sync::atomic::{AtomicBool, AtomicU32, Ordering};

const PAGE_BITS: u32 = 14;
pub(super) const PAGE_WORDS: u32 = 1 << PAGE_BITS;
/// Blocks start small, so that a small context is cheap, and double up to a page.
pub(super) const FIRST_BLOCK_WORDS: u32 = if cfg!(loom) { 32 } else { 128 };
/// What bumpalo and the allocator keep for themselves in a chunk, and the block's end marker.
const BLOCK_OVERHEAD_WORDS: u32 = 17;

#[inline(always)]
pub(super) fn page_of(id: Id) -> usize {
    (id.word() >> PAGE_BITS) as usize
}

/// All the ids of a page. Id 0 is never given out.
pub(super) fn ids_of_page(page: usize) -> Range<u32> {
    let start = page as u32 * PAGE_WORDS;
    start.max(1)..start + PAGE_WORDS
}

pub(super) struct Block {
    /// Used only by the one store that has this block open.
    memory: Bump<4>,
    /// The address that id `end` stands for.
    end_address: NonNull<u32>,
    end: u32,
    /// The newest node's id. Every word from here to `end` is written.
    low: AtomicU32,
    /// Set once `low` is final.
    is_closed: AtomicBool,
    /// By distance from `end`.
    headers: RaceCheckedWords,
    pub(super) page: usize,
    pub(super) kind: usize,
    pub(super) stamp: Stamp,
    pub(super) reserved_bytes: usize,
}

// SAFETY: `end_address` points into `memory`, which moves between threads with it.
unsafe impl Send for Block {}
// SAFETY: `memory` is reached only through the block's one `OpenBlock`, by `&mut`.
unsafe impl Sync for Block {}

impl Block {
    /// The nodes that are published so far.
    pub(super) fn view(&self) -> View {
        let low = self.low.load(Ordering::Acquire);
        let words = self.end - low;
        self.headers.note_read(words as usize);
        let start = self.end_address.as_ptr().wrapping_sub(words as usize);
        View { start, low, words, stamp: self.stamp }
    }

    /// Whether a view that is taken from now on has all the nodes that the block will ever have.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }
}

/// The sole right to add nodes to a block.
pub(super) struct OpenBlock(Arc<Block>);

impl OpenBlock {
    /// Room for a node, if there is any: a view that starts at it. Nobody may read that view before
    /// [`Self::publish`].
    #[inline(always)]
    pub(super) fn allocate(&mut self, words: usize) -> Option<View> {
        let block = &*self.0;
        let layout = Layout::array::<u32>(words).ok()?;
        // Otherwise the arena would go on in a second chunk, which no ids stand for.
        if words == 0 || layout.size() > block.memory.chunk_capacity() {
            return None;
        }
        let start = block.memory.alloc_layout(layout).cast::<u32>().as_ptr();
        let words = ((block.end_address.addr().get() - start.addr()) / 4) as u32;
        Some(View { start, low: block.end - words, words, stamp: block.stamp })
    }

    #[inline(always)]
    pub(super) fn publish(&self, view: View) {
        self.0.headers.note_write(view.words as usize);
        self.0.low.store(view.low, Ordering::Release);
    }
}

impl Drop for OpenBlock {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::Release);
    }
}

#[inline(always)]
pub(super) fn layout_of(words: usize) -> Layout {
    Layout::array::<u32>(words).expect("a node is at most 4 GiB")
}

/// A run of written words, and the ids that they stand for.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) start: *mut u32,
    pub(super) low: u32,
    pub(super) words: u32,
    pub(super) stamp: Stamp,
}

// SAFETY: a view is only an address; those who read through it say why they may.
unsafe impl Send for View {}
// SAFETY: as above.
unsafe impl Sync for View {}

impl View {
    pub(super) const EMPTY: Self =
        Self { start: std::ptr::null_mut(), low: 0, words: 0, stamp: Stamp::MIN };

    /// The part of this view from `id` on, which is not empty.
    #[inline(always)]
    pub(super) fn from(self, id: Id) -> Option<Self> {
        let offset = id.word().wrapping_sub(self.low);
        (offset < self.words).then(|| Self {
            start: self.start.wrapping_add(offset as usize),
            low: id.word(),
            words: self.words - offset,
            stamp: self.stamp,
        })
    }
}

/// Which block stands behind each page.
#[derive(Default)]
pub(super) struct Directory {
    pub(super) pages: Vec<Option<Arc<Block>>>,
    /// The pages that have a block, in the order they got it.
    pub(super) opened: Vec<u32>,
    /// Pages that a collection left with no block and no survivor.
    pub(super) empty_pages: Vec<usize>,
    /// For pages with no block but some survivors: the longest run of ids between them.
    pub(super) gaps: Vec<Range<u32>>,
}

impl Directory {
    /// Opens a block of about `wanted` words, with room for a node of `needed`.
    pub(super) fn open(
        &mut self,
        kind: usize,
        stamp: Stamp,
        needed: usize,
        wanted: u32,
    ) -> Result<OpenBlock, Full> {
        if needed > MAX_NODE_WORDS {
            return Err(Full::NodeTooLarge);
        }
        let is_large = needed > MAX_SMALL_WORDS;
        let words =
            if is_large { needed } else { needed.max((wanted - BLOCK_OVERHEAD_WORDS) as usize) };
        let ids = match self.gaps.pop_if(|gap| !is_large && gap.len() >= needed) {
            Some(gap) => gap,
            None => self.empty_page()?,
        };
        let words = if is_large { words } else { words.min(ids.len()) };
        let memory =
            Bump::try_with_min_align_and_capacity((words + 1) * 4).map_err(|_| Full::Exhausted)?;
        // Taking what is left over marks the end, and keeps the nodes within their ids.
        let left_over = memory.chunk_capacity() / 4 - words;
        let end_address = memory.alloc_layout(layout_of(left_over)).cast();
        let end = ids.start + words as u32;
        let page = page_of(Id::from_word(ids.start));
        let reserved_bytes =
            memory.allocated_bytes_including_metadata() + ARC_BYTES + size_of::<Block>();
        let low = AtomicU32::new(end);
        let is_closed = AtomicBool::new(false);
        let block = Arc::new(Block {
            memory,
            end_address,
            end,
            low,
            is_closed,
            headers: RaceCheckedWords::new(words + 1),
            page,
            kind,
            stamp,
            reserved_bytes,
        });
        self.place(Arc::clone(&block));
        Ok(OpenBlock(block))
    }

    pub(super) fn place(&mut self, block: Arc<Block>) {
        let page = block.page;
        self.opened.push(page as u32);
        self.pages[page] = Some(block);
    }

    fn empty_page(&mut self) -> Result<Range<u32>, Full> {
        if let Some(page) = self.empty_pages.pop() {
            return Ok(ids_of_page(page));
        }
        if self.pages.len() == (Id::FIRST_IMMEDIATE / PAGE_WORDS) as usize {
            return Err(Full::Exhausted);
        }
        self.pages.push(None);
        Ok(ids_of_page(self.pages.len() - 1))
    }

    /// Without the blocks, which count for their kinds.
    pub(super) fn heap_bytes(&self) -> usize {
        let Self { pages, opened, empty_pages, gaps } = self;
        capacity_bytes(pages)
            + capacity_bytes(opened)
            + capacity_bytes(empty_pages)
            + capacity_bytes(gaps)
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.pages.iter().flatten()
    }
}
