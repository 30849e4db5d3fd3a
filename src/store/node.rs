//! A node's header, and a borrowed view of a node.
//!
//! From its low bit up, a header holds: tag (7), kind (5), distinct (1), holds bytes (1), has a
//! word before its bytes (1), padding bytes (2), state (3), has a handle (1), and length in words,
//! itself included (11). A node of words has no padding, and uses those bits as a mark and to say
//! that it is grouped.

use super::{Id, KINDS};

/// A node's words, header included, fit 4 GiB.
pub(crate) const MAX_NODE_WORDS: usize = 1 << 30;
/// The length of a longer node is in its page, in which no other large node can start.
pub(super) const MAX_SMALL_WORDS: usize = 2047;

const TAG: u32 = 0x7F;
const KIND_SHIFT: u32 = 7;
const DISTINCT: u32 = 1 << 12;
const HOLDS_BYTES: u32 = 1 << 13;
const PREFIX_SHIFT: u32 = 14;
const PADDING_SHIFT: u32 = 15;
const MARK: u32 = 1 << PADDING_SHIFT;
const GROUPED: u32 = 2 << PADDING_SHIFT;
const STATE_SHIFT: u32 = 17;
const HAS_HANDLE: u32 = 1 << 20;
const LENGTH_SHIFT: u32 = 21;
const STATE: u32 = 7 << STATE_SHIFT;

/// What an id that names nothing reads as. No class has its tag.
pub(super) const DEAD_NODE: RawNode<'static> = RawNode { header: Header(TAG), words: &[] };

/// What has become of a node. It is no part of the node's identity, and most nodes have none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// The content of a reserved node, which is reached only through that node.
    Content = 2,
    /// It has a link, whose meaning is the caller's.
    Linked = 3,
    /// It was replaced, and the table of forwards has its successor.
    Forwarded = 4,
    /// It has a link to its content, and stands in for that until the link is set.
    Reserved = 7,
}

/// A node's tag, which the store only keeps, and its kind, which picks the map and the arena.
#[derive(Clone, Copy)]
pub(crate) struct Class(u32);

impl Class {
    #[inline(always)]
    pub(crate) const fn new(tag: u8, kind: u8) -> Self {
        assert!((tag as u32) < TAG && (kind as usize) < KINDS);
        Self(tag as u32 | (kind as u32) << KIND_SHIFT)
    }

    /// The same class, for a node that is in no map.
    #[inline(always)]
    pub(crate) const fn distinct(self) -> Self {
        Self(self.0 | DISTINCT)
    }

    /// The same class, for short nodes of words that lie close in a sole owner's map if they differ
    /// only in the tenant's [`NEARBY_BITS`](super::Tenant::NEARBY_BITS).
    #[inline(always)]
    pub(crate) const fn grouped(self) -> Self {
        Self(self.0 | GROUPED)
    }

    /// The same class, for a node with a [link](super::Store::link).
    #[inline(always)]
    pub(crate) const fn linked(self) -> Self {
        Self(Header(self.0).in_state(State::Linked).0)
    }

    #[inline(always)]
    pub(super) const fn kind(self) -> usize {
        Header(self.0).kind()
    }

    #[inline(always)]
    pub(super) const fn holding_bytes(self, prefix_words: usize, bytes: usize) -> Self {
        let padding = (bytes.wrapping_neg() % 4) as u32;
        Self(
            self.0 | HOLDS_BYTES | (prefix_words as u32) << PREFIX_SHIFT | padding << PADDING_SHIFT,
        )
    }

    #[inline(always)]
    pub(super) const fn is_distinct(self) -> bool {
        self.0 & DISTINCT != 0
    }

    #[inline(always)]
    pub(super) const fn is_grouped(self) -> bool {
        self.0 & GROUPED != 0
    }

    /// The bits that two equal nodes have in common. `holds_bytes` is that of the key.
    #[inline(always)]
    pub(super) const fn identity(self, holds_bytes: bool) -> u32 {
        self.0 & !(3 << STATE_SHIFT | if holds_bytes { 0 } else { MARK })
    }

    /// The header of a node of `words` words. That of a large node has the length zero.
    #[inline(always)]
    pub(super) const fn header(self, words: usize) -> Header {
        Header(self.0 | (if words > MAX_SMALL_WORDS { 0 } else { words as u32 }) << LENGTH_SHIFT)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header(pub(super) u32);

impl Header {
    #[inline(always)]
    pub(super) const fn kind(self) -> usize {
        (self.0 >> KIND_SHIFT & 31) as usize
    }

    #[inline(always)]
    pub(super) const fn class(self) -> Class {
        Class(self.0 & (HAS_HANDLE - 1))
    }

    /// In words, with the header. Zero for a large node.
    #[inline(always)]
    pub(super) const fn length(self) -> usize {
        (self.0 >> LENGTH_SHIFT) as usize
    }

    #[inline(always)]
    pub(super) const fn is(self, state: State) -> bool {
        self.0 & STATE == (state as u32) << STATE_SHIFT
    }

    /// Whether the node is forwarded or reserved.
    #[inline(always)]
    pub(super) const fn is_indirect(self) -> bool {
        self.0 & 4 << STATE_SHIFT != 0
    }

    /// Whether the node is linked or reserved.
    #[inline(always)]
    pub(super) const fn has_link(self) -> bool {
        self.0 & 3 << STATE_SHIFT == 3 << STATE_SHIFT
    }

    /// Whether the node is a collection's copy.
    #[inline(always)]
    pub(super) const fn has_handle(self) -> bool {
        self.0 & HAS_HANDLE != 0
    }

    #[inline(always)]
    pub(super) const fn with_handle(self, has_handle: bool) -> Self {
        Self(self.0 | if has_handle { HAS_HANDLE } else { 0 })
    }

    #[inline(always)]
    pub(super) const fn in_state(self, state: State) -> Self {
        Self(self.0 & !STATE | (state as u32) << STATE_SHIFT)
    }

    #[inline(always)]
    pub(super) const fn marked(self, is_marked: bool) -> Self {
        Self(self.0 | if is_marked { MARK } else { 0 })
    }

    pub(super) const fn made_distinct(self) -> Self {
        Self(self.0 | DISTINCT)
    }
}

/// A borrowed node.
#[derive(Clone, Copy)]
pub(crate) struct RawNode<'a> {
    pub(super) header: Header,
    pub(super) words: &'a [u32],
}

impl<'a> RawNode<'a> {
    #[inline(always)]
    pub(crate) fn kind_number(self) -> usize {
        self.header.kind()
    }

    #[inline(always)]
    pub(crate) fn tag_number(self) -> u8 {
        (self.header.0 & TAG) as u8
    }

    #[inline(always)]
    pub(crate) fn is_distinct(self) -> bool {
        self.header.class().is_distinct()
    }

    #[inline(always)]
    pub(crate) fn holds_bytes(self) -> bool {
        self.header.0 & HOLDS_BYTES != 0
    }

    /// Whether this node of words was made on a [`Verdict::MakeMarked`](super::Verdict).
    #[inline(always)]
    pub(crate) fn is_marked(self) -> bool {
        self.header.0 & MARK != 0
    }

    /// The words after the header.
    #[inline(always)]
    pub(crate) fn words(self) -> &'a [u32] {
        self.words
    }

    /// One word, or zero past the end, so that a node may leave out trailing zeros.
    #[inline(always)]
    pub(crate) fn word_at(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn id_at(self, index: usize) -> Id {
        Id::from_word(self.word_at(index))
    }

    /// The word before the bytes, if a node of bytes has one.
    #[inline(always)]
    pub(crate) fn prefix(self) -> &'a [u32] {
        self.words.get(..(self.header.0 >> PREFIX_SHIFT & 1) as usize).unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a [u8] {
        let padded: &[u8] = bytemuck::cast_slice(&self.words[self.prefix().len()..]);
        &padded[..padded.len().saturating_sub((self.header.0 >> PADDING_SHIFT & 3) as usize)]
    }
}
