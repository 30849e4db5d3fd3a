//! Making nodes: at once, or by reserving an id and filling it later.

use std::mem::MaybeUninit;

use super::handle::WideId;
use super::node::{MAX_NODE_WORDS, MAX_SMALL_WORDS, RESERVED};
use super::pages::{FIRST_BLOCK_WORDS, OpenBlock, PAGE_WORDS, View, page_of};
use super::read::STAND_IN;
use super::{Full, Id, Key, Store};

/// Whether a filled node can be found by its content.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Uniquing {
    Distinct,
    Uniqued,
}

pub(crate) enum FillError {
    NotReserved,
    AlreadyFilled,
    TooLarge,
}

/// Where one owner puts new nodes of one kind.
#[derive(Default)]
pub(super) struct Arena {
    open: Option<OpenBlock>,
    last_large: Option<OpenBlock>,
    last_block_words: u32,
}

impl Store {
    /// Makes a node that is in no map.
    #[inline]
    pub(crate) fn create(&self, key: impl Key) -> Result<Id, Full> {
        self.counters.kinds[key.class().kind()].count_request(key.length());
        if self.is_sample_due(key) {
            let create = |key| self.allocate_node(key, false).map(WideId::from);
            return self.sample(key.spilled(), create).map(WideId::get);
        }
        self.allocate_node(key, false)
    }

    /// Makes a node that reads as `stand_in` until it is filled.
    pub(crate) fn reserve(&self, stand_in: impl Key) -> Result<Id, Full> {
        let (class, length) = (stand_in.class(), STAND_IN + stand_in.length());
        let index = {
            let contents = &mut self.shared.annex.lock().contents;
            contents.push(None);
            contents.len() as u32 - 1
        };
        self.counters.kinds[class.kind()].count_request(length);
        let write = |node: &mut [MaybeUninit<u32>]| {
            node[0].write(class.header(length).with_tag(RESERVED).0);
            node[1].write(index);
            stand_in.write(&mut node[STAND_IN..]);
        };
        // SAFETY: the two words and the key make up `length`, and none of them uses a store.
        unsafe { self.allocate(class.kind(), length, write) }
    }

    /// Gives a reserved node its content. Of racing calls, one wins.
    pub(crate) fn fill(
        &self,
        id: Id,
        content: impl Key,
        uniquing: Uniquing,
    ) -> Result<(), FillError> {
        let fill = |content| self.fill_untimed(id, content, uniquing).map(|()| id.into());
        if self.is_sample_due(content) { self.sample(content, fill) } else { fill(content) }
            .map(drop)
    }

    fn fill_untimed(&self, id: Id, content: impl Key, uniquing: Uniquing) -> Result<(), FillError> {
        let reserved = self.locate(id).ok_or(FillError::NotReserved)?;
        let index = self.reservation(reserved).ok_or(FillError::NotReserved)?;
        let (kind, length) = (content.class().kind(), content.length());
        if length > MAX_NODE_WORDS {
            return Err(FillError::TooLarge);
        }
        let mut annex = self.shared.annex.lock();
        if !matches!(annex.contents.get(index), Some(None)) {
            return Err(FillError::AlreadyFilled);
        }
        let view = annex.allocate(kind, length, |node| content.write(node));
        annex.contents[index] = Some(view);
        annex.filled.push(id);
        drop(annex);
        self.remember_content(index, view);
        self.count_fill(reserved, kind, length);
        if uniquing == Uniquing::Uniqued {
            self.enter(kind, content.hash(&self.seed), id);
        }
        Ok(())
    }

    /// Moves the reservation's counts to the kind that it turned out to be.
    fn count_fill(&self, reserved: View, kind: usize, content_words: usize) {
        let stored = self.stored(reserved);
        let reserved_as = self.header(reserved).kind();
        let (from, to) = (&self.counters.kinds[reserved_as], &self.counters.kinds[kind]);
        from.uncount_request(stored.len());
        from.created.subtract(1);
        from.created_words.subtract(stored.len());
        to.count_request(stored.len() + content_words);
        to.count_created(stored.len() + content_words);
    }

    #[inline(always)]
    pub(super) fn allocate_node(&self, key: impl Key, is_marked: bool) -> Result<Id, Full> {
        let write = |node: &mut [MaybeUninit<u32>]| {
            key.write(node);
            if is_marked {
                node[0].write(key.class().header(key.length()).marked(true).0);
            }
        };
        // SAFETY: the promise of `Key`.
        unsafe { self.allocate(key.class().kind(), key.length(), write) }
    }

    /// # Safety
    /// `write` initialises all `words` words, and does not use a store.
    #[inline(always)]
    unsafe fn allocate(
        &self,
        kind: usize,
        words: usize,
        write: impl FnOnce(&mut [MaybeUninit<u32>]),
    ) -> Result<Id, Full> {
        // SAFETY: nothing called here uses the arenas.
        let arena = &mut unsafe { &mut *self.arenas.get() }[kind];
        let room = arena.open.as_mut().filter(|_| words <= MAX_SMALL_WORDS);
        let (view, block) = match room.and_then(|block| Some((block.allocate(words)?, block))) {
            Some(room) => room,
            None => self.open_block(kind, words, arena)?,
        };
        // SAFETY: the block just gave out these words, and no view covers them yet.
        write(unsafe { std::slice::from_raw_parts_mut(view.start.cast(), words) });
        block.publish(view);
        let id = Id::from_word(view.low);
        self.remember_view(page_of(id), view);
        self.counters.kinds[kind].count_created(words);
        Ok(id)
    }

    /// Room for a node in a new block. A large node gets one to itself, and the arena carries on
    /// where it was.
    #[cold]
    fn open_block<'a>(
        &self,
        kind: usize,
        words: usize,
        arena: &'a mut Arena,
    ) -> Result<(View, &'a mut OpenBlock), Full> {
        let wanted = (arena.last_block_words * 2).clamp(FIRST_BLOCK_WORDS, PAGE_WORDS);
        let block = self.shared.directory.lock().open(kind, self.stamps.latest, words, wanted)?;
        let block = if words > MAX_SMALL_WORDS {
            arena.last_large.insert(block)
        } else {
            arena.last_block_words = wanted;
            arena.open.insert(block)
        };
        Ok((block.allocate(words).expect("the block was made to fit"), block))
    }
}
