//! The directory of blocks, the page table that all owners read, and the arenas that fill blocks.
//!
//! Ids are given out in rising order and never twice, until a collection starts a new directory.
//! That one gives out all ids again, but for those of the blocks that stayed.

use std::ops::Range;

use super::block::{Block, OpenBlock, PAGE_WORDS, PageEntry, Plan, room_for};
use super::node::{Header, MAX_NODE_WORDS, MAX_SMALL_WORDS};
use super::stamp::Stamp;
use super::{Full, Id, Key, RawHandle, capacity_bytes};
use crate::sync::Arc;

/// Blocks start small, so that a small context is cheap, and double up to the usual size.
const FIRST_BLOCK_WORDS: usize = if cfg!(loom) { 32 } else { 128 };
const USUAL_BLOCK_WORDS: usize = if cfg!(loom) { 32 } else { 16 << 10 };
/// Later blocks are an eighth of their arena, up to this, which spares the allocator system calls.
const MAX_BLOCK_WORDS: usize = 256 << 10;
/// What bumpalo and the allocator keep for themselves in a chunk, and the block's end marker.
const BLOCK_OVERHEAD_WORDS: usize = 20;
const FIRST_TABLE_PAGES: usize = if cfg!(loom) { 2 } else { 8 };

#[derive(Default)]
pub(super) struct Directory {
    /// The last is the page table. The others are outgrown, but an owner may still read one, so they
    /// go only with the directory. Together they are smaller than the last.
    tables: Vec<Vec<PageEntry>>,
    /// Those that stayed through the last collection come first, in the order of their ids.
    blocks: Vec<Arc<Block>>,
    /// The positions in `blocks` of those that stayed and lie above `given_out`.
    ahead: Range<usize>,
    /// No lower id is free.
    given_out: u32,
}

impl Directory {
    /// A directory that starts with `blocks`, which are in the order of their ids.
    pub(super) fn around(blocks: Vec<Arc<Block>>) -> Self {
        assert!(blocks.is_sorted_by(|a, b| a.ids.end <= b.ids.start));
        let mut directory = Self { ahead: 0..blocks.len(), blocks, ..Self::default() };
        directory.enter_from(0);
        directory
    }

    /// The page table. It stays where it is for as long as the directory lives.
    pub(super) fn table(&self) -> &[PageEntry] {
        self.tables.last().map_or(&[], |table| table)
    }

    pub(super) fn blocks(&self) -> &[Arc<Block>] {
        &self.blocks
    }

    /// Every node's id is below this.
    pub(super) fn id_bound(&self) -> u32 {
        self.blocks[self.ahead.clone()].last().map_or(self.given_out, |block| block.ids.end)
    }

    /// `stamp` is that of the handles of the block's nodes, unless they are copies.
    pub(super) fn open(&mut self, plan: Plan, stamp: Option<Stamp>) -> Result<OpenBlock, Full> {
        // The first page is left out, so that no node has the id 0.
        let (mut first, mut ahead) = (self.given_out.max(PAGE_WORDS as u32), self.ahead.clone());
        let open = OpenBlock::new(plan, stamp, |count| {
            while let Some(next) = self.blocks[ahead.clone()].first()
                && next.ids.start < first + count
            {
                (first, ahead.start) = (next.ids.end, ahead.start + 1);
            }
            first
        })?;
        (self.given_out, self.ahead) = (open.block().ids.end, ahead);
        self.blocks.push(Arc::clone(open.block()));
        self.enter_from(self.blocks.len() - 1);
        Ok(open)
    }

    /// Enters the blocks from `position` on in the page table, or all in a larger one.
    fn enter_from(&mut self, mut position: usize) {
        let pages = self.id_bound() as usize / PAGE_WORDS;
        if pages > self.table().len() {
            let length = pages.next_power_of_two().max(FIRST_TABLE_PAGES);
            self.tables.push(std::iter::repeat_with(PageEntry::default).take(length).collect());
            position = 0;
        }
        for block in &self.blocks[position..] {
            // SAFETY: the directory keeps its blocks as long as its tables, and their ids differ.
            unsafe { PageEntry::enter(self.table(), block) };
        }
    }

    /// Frees the blocks kind by kind, in the order given.
    pub(super) fn free(mut self, order: impl IntoIterator<Item = usize>) {
        self.tables.clear();
        let present = self.blocks.iter().fold(0u32, |kinds, block| kinds | 1 << block.kind);
        for kind in order.into_iter().filter(|kind| present & 1 << kind != 0) {
            self.blocks.retain(|block| block.kind != kind);
        }
    }

    /// Without the blocks, which count for their kinds.
    pub(super) fn heap_bytes(&self) -> usize {
        let tables: usize = self.tables.iter().map(capacity_bytes).sum();
        tables + capacity_bytes(&self.tables) + capacity_bytes(&self.blocks)
    }
}

/// Where one owner puts new nodes of one kind.
#[derive(Default)]
pub(super) struct Arena {
    open: Option<OpenBlock>,
    /// The words of all the blocks that it has opened.
    words: usize,
}

impl Arena {
    /// Adds a node, if the open block has room.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        key: impl Key,
        header: Header,
        handle: Option<RawHandle>,
    ) -> Option<Id> {
        self.open.as_mut()?.push(key, header, handle)
    }

    /// Adds a node to a new block. `words_to_come` is the room that this and all later nodes take, if
    /// that is known.
    #[cold]
    pub(super) fn push_to_new_block(
        &mut self,
        (key, header, handle): (impl Key, Header, Option<RawHandle>),
        words_to_come: Option<usize>,
        open: impl FnOnce(Plan) -> Result<OpenBlock, Full>,
    ) -> Result<Id, Full> {
        if key.length() > MAX_NODE_WORDS {
            return Err(Full::NodeTooLarge);
        }
        let needed = room_for(key.length(), header.has_link(), handle.is_some());
        let plan = self.plan(header.kind(), needed, words_to_come);
        let mut block = open(plan)?;
        let id = block.push(key, header, handle).expect("the block was made to fit");
        if !plan.is_for_one {
            self.open = Some(block);
        }
        Ok(id)
    }

    /// A large node that would take over an eighth of a block gets its own, and the arena carries on
    /// where it was. So little is left over at the end of any block.
    fn plan(&mut self, kind: usize, needed: usize, words_to_come: Option<usize>) -> Plan {
        let doubled = (self.words + FIRST_BLOCK_WORDS).min(USUAL_BLOCK_WORDS);
        let grown = 1 << (self.words / 8).clamp(doubled, MAX_BLOCK_WORDS).ilog2();
        let most = words_to_come.map_or(grown, |_| MAX_BLOCK_WORDS) - BLOCK_OVERHEAD_WORDS;
        let is_for_one = needed > MAX_SMALL_WORDS.max(most / 8);
        let words = if is_for_one { needed } else { words_to_come.unwrap_or(most).min(most) };
        self.words += words.max(needed) + BLOCK_OVERHEAD_WORDS;
        Plan { kind, words: words.max(needed), is_for_one }
    }
}
