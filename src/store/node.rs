//! A node's header, and a borrowed view of a node.
//!
//! From its low bit up, a header holds: tag (7), kind (5), distinct (1), holds bytes (1), has a
//! word before its bytes (1), padding bytes (2), and length in words, itself included (15). A node
//! of words has no padding, and uses those bits as a mark and to say that it is grouped.

use super::{Id, KINDS};

/// A node's words, header included, fit 4 GiB.
pub(crate) const MAX_NODE_WORDS: usize = 1 << 30;
/// A longer node has a page to itself, and ends where that page does.
pub(super) const MAX_SMALL_WORDS: usize = 4096;

const TAG: u32 = 0x7F;
const KIND_SHIFT: u32 = 7;
const DISTINCT: u32 = 1 << 12;
const HOLDS_BYTES: u32 = 1 << 13;
const PREFIX_SHIFT: u32 = 14;
const PADDING_SHIFT: u32 = 15;
const MARK: u32 = 1 << PADDING_SHIFT;
const GROUPED: u32 = 2 << PADDING_SHIFT;
const LENGTH_SHIFT: u32 = 17;

/// A reserved node: its index in the annex follows, then the node that stands in until it is filled.
pub(super) const RESERVED: u8 = 125;
/// A replaced node: the forwarding table has its successor.
pub(super) const FORWARDED: u8 = 126;
/// A collected node whose page lives on.
pub(super) const DEAD: u8 = 127;

/// What an id that names nothing reads as.
pub(super) static DEAD_NODE: [u32; 1] = [DEAD as u32 | 1 << LENGTH_SHIFT];

/// A node's tag, which the store only keeps, and its kind, which picks the map and the arena.
#[derive(Clone, Copy)]
pub(crate) struct Class(u32);

impl Class {
    #[inline(always)]
    pub(crate) const fn new(tag: u8, kind: u8) -> Self {
        assert!(tag < RESERVED && (kind as usize) < KINDS);
        Self(tag as u32 | (kind as u32) << KIND_SHIFT)
    }

    /// The same class, for a node that is in no map.
    #[inline(always)]
    pub(crate) const fn distinct(self) -> Self {
        Self(self.0 | DISTINCT)
    }

    /// The same class, for short nodes of words that share a shard if they share their first word.
    /// An owner that makes many such nodes in a row then keeps that shard in its own cache. Those
    /// whose second words are close also lie close in the table.
    #[inline(always)]
    pub(crate) const fn grouped(self) -> Self {
        Self(self.0 | GROUPED)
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
    pub(super) const fn header(self, words: usize) -> Header {
        let length = if words > MAX_SMALL_WORDS { u32::MAX } else { words as u32 };
        Header(self.0 | length << LENGTH_SHIFT)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Header(pub(super) u32);

impl Header {
    #[inline(always)]
    pub(super) const fn tag(self) -> u8 {
        (self.0 & TAG) as u8
    }

    #[inline(always)]
    pub(super) const fn kind(self) -> usize {
        (self.0 >> KIND_SHIFT & 31) as usize
    }

    /// Whether the node is reserved, forwarded or dead.
    #[inline(always)]
    pub(super) const fn is_indirect(self) -> bool {
        self.tag() >= RESERVED
    }

    #[inline(always)]
    pub(super) const fn holds_bytes(self) -> bool {
        self.0 & HOLDS_BYTES != 0
    }

    #[inline(always)]
    pub(super) const fn is_grouped(self) -> bool {
        self.0 & GROUPED != 0
    }

    /// How many words follow the header, given that at most `available` can.
    #[inline(always)]
    pub(super) fn words_within(self, available: u32) -> usize {
        // A large node's all-ones length extends to nearly `u32::MAX`.
        ((self.0.cast_signed() >> LENGTH_SHIFT) - 1).cast_unsigned().min(available) as usize
    }

    /// The header of a node of words, with or without the mark, which is no part of its identity.
    #[inline(always)]
    pub(super) const fn marked(self, is_marked: bool) -> Self {
        Self(self.0 & !MARK | if is_marked { MARK } else { 0 })
    }

    pub(super) const fn with_tag(self, tag: u8) -> Self {
        Self(self.0 & !TAG | tag as u32)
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
    pub(super) fn new(stored: &'a [u32]) -> Self {
        let (header, words) = stored.split_first().unwrap_or((&DEAD_NODE[0], &[]));
        Self { header: Header(*header), words }
    }

    #[inline(always)]
    pub(crate) fn kind_number(self) -> usize {
        self.header.kind()
    }

    #[inline(always)]
    pub(crate) fn tag_number(self) -> u8 {
        self.header.tag()
    }

    #[inline(always)]
    pub(crate) fn is_distinct(self) -> bool {
        self.header.0 & DISTINCT != 0
    }

    #[inline(always)]
    pub(crate) fn holds_bytes(self) -> bool {
        self.header.holds_bytes()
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
