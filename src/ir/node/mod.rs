//! Typed views of nodes: the only code that knows which word of a node is what.
//!
//! Each view reads a node, and gives the key from which the context makes one. `cx.read::<Splat>(id)`
//! reads a node of one tag; `cx.type_view`, `cx.constant_view` and `cx.metadata_view` read any of a
//! family. A list of words in a view holds ids, all in the same role.

mod attributes;
mod constants;
mod metadata;
mod names;
mod numbers;
mod types;

use smallvec::SmallVec;

pub(crate) use self::attributes::*;
pub(crate) use self::constants::*;
pub(crate) use self::metadata::*;
pub(crate) use self::names::*;
pub use self::numbers::{FloatValue, IntValue};
pub(crate) use self::numbers::{Uniform, WideInt};
pub(crate) use self::types::*;
use super::kind::NodeKind;
use super::tag::Tag;
use crate::store::{Bytes, Id, Key, RawNode, Store, Uniquing, Word, Words};

/// A node of any tag. To get at its parts, [`read`](Self::read) it as a view.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a>(RawNode<'a>);

/// What the nodes of one tag, or of a few, hold.
pub(crate) trait NodeView<'a>: Sized {
    /// `None` for a node of another tag.
    fn of(node: Node<'a>) -> Option<Self>;
}

impl<'a> From<RawNode<'a>> for Node<'a> {
    #[inline(always)]
    fn from(node: RawNode<'a>) -> Self {
        Self(node)
    }
}

impl<'a> Node<'a> {
    #[inline(always)]
    pub(crate) fn tag(self) -> Tag {
        Tag::from_number(self.tag_number())
    }

    /// Below 128, even for an id that has no node.
    #[inline(always)]
    pub(crate) fn tag_number(self) -> u8 {
        self.0.tag_number()
    }

    #[inline(always)]
    pub(crate) fn is_distinct(self) -> bool {
        self.0.is_distinct()
    }

    #[inline(always)]
    pub(crate) fn read<V: NodeView<'a>>(self) -> Option<V> {
        V::of(self)
    }

    /// The text of a name or a string, or the elements of a data sequence.
    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.0.bytes()
    }

    /// Whether this is a global, or a constant that may have one among its parts. A list that has
    /// none is marked when it is made, so that nobody need look through a table of numbers.
    #[inline(always)]
    pub(crate) fn may_hold_address(self) -> bool {
        NodeKind::HOLDING_ADDRESSES >> self.0.kind_number() & 1 != 0 && !self.0.is_marked()
    }

    #[inline(always)]
    fn is(self, tag: Tag) -> bool {
        self.tag_number() == tag as u8
    }

    /// Use a view instead: `node.read::<Tuple>()`, `node.read::<DebugFields>()`, and so on.
    #[inline(always)]
    fn words(self) -> &'a [u32] {
        self.0.words()
    }

    /// Use a view instead, as for [`Self::words`].
    #[inline(always)]
    fn id_at(self, position: usize) -> Id {
        self.0.id_at(position)
    }
}

/// For code that walks, copies or compares nodes of every tag alike.
impl<'a> Node<'a> {
    /// The size in bytes, with the header.
    #[inline]
    pub(crate) fn size(self) -> usize {
        size_of::<u32>() + size_of_val(self.words())
    }

    #[inline]
    pub(crate) fn holds_bytes(self) -> bool {
        self.0.holds_bytes()
    }

    /// The position and value of each reference that is not absent.
    #[inline]
    pub(crate) fn references(self) -> impl Iterator<Item = (usize, Id)> + 'a {
        let positions = self.tag().references().positions(self.words().len());
        positions.map(move |at| (at, self.id_at(at))).filter(|(_, id)| !id.is_none())
    }

    /// `position` came from [`Self::references`].
    #[inline]
    pub(crate) fn reference_at(self, position: usize) -> Id {
        self.id_at(position)
    }

    /// Pushes the referenced nodes that `is_wanted` accepts, so that they pop in their own order.
    #[inline(always)]
    pub(crate) fn push_references(
        self,
        stack: &mut Vec<Id>,
        mut is_wanted: impl FnMut(Id) -> bool,
    ) {
        let super::tag::References { mut mask, from } = self.tag().references();
        let mut push = |id: Id| {
            if id.is_node() && is_wanted(id) {
                stack.push(id);
            }
        };
        for word in self.words().get(from..).unwrap_or_default().iter().rev() {
            push(Id::from_word(*word));
        }
        while let Some(position) = mask.checked_ilog2() {
            mask ^= 1 << position;
            push(self.id_at(position as usize));
        }
    }

    /// How many [`parts`](Self::parts) it has.
    #[inline]
    pub(crate) fn part_count(self) -> usize {
        self.words().len()
    }

    /// How many of its parts come before its [`bytes`](Self::bytes): all, if it holds none.
    pub(crate) fn head_count(self) -> usize {
        if self.holds_bytes() { self.0.prefix().len() } else { self.part_count() }
    }

    /// Each word in turn, and then zeros without end, since a node may leave out its last zeros.
    pub(crate) fn parts(self) -> impl Iterator<Item = Part> + 'a {
        let mut references = self.tag().references().positions(usize::MAX).peekable();
        (0..).map(move |at| match references.next_if_eq(&at) {
            Some(_) => Part::Reference(self.id_at(at)),
            None => Part::Plain(self.0.word_at(at)),
        })
    }

    /// A copy in which references can be changed.
    pub(crate) fn copy(self) -> NodeCopy<'a> {
        let words = &self.words()[..self.head_count()];
        let bytes = self.holds_bytes().then(|| self.bytes());
        NodeCopy { tag: self.tag(), words: words.into(), bytes }
    }
}

/// One word of a node, whatever it means.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Reference(Id),
    Plain(u32),
}

/// The content of a node, outside the store.
pub(crate) struct NodeCopy<'a> {
    tag: Tag,
    words: SmallVec<u32, 16>,
    bytes: Option<&'a [u8]>,
}

impl NodeCopy<'_> {
    /// `position` came from [`Node::references`].
    pub(crate) fn set_reference(&mut self, position: usize, id: Id) {
        self.words[position] = id.word();
    }

    /// For a draft, which keeps the words of metadata nodes until it can make them.
    pub(crate) fn draft_words(&mut self) -> &mut [u32] {
        &mut self.words
    }

    /// `None` unless this is a constant that is made of words.
    pub(crate) fn constant(&self) -> Option<ConstantView<'_>> {
        ConstantView::from_parts(self.tag, &self.words, || &[]).filter(|_| self.bytes.is_none())
    }

    /// Interns it just as it is, with no check and no fold.
    pub(crate) fn intern(&self, store: &Store) -> Result<Id, crate::store::Full> {
        match (self.bytes, &self.words[..]) {
            (Some(bytes), []) => store.intern(bytes_key(self.tag, [], bytes)),
            (Some(bytes), [prefix, ..]) => store.intern(bytes_key(self.tag, [*prefix], bytes)),
            (None, words) => store.intern(key(self.tag, [], words)),
        }
    }
}

/// The node of `id`, unless the id holds all of its value itself.
#[inline(always)]
pub(crate) fn node_of(store: &Store, id: Id) -> Option<Node<'_>> {
    id.is_node().then(|| store.node(id).into())
}

/// The words of `head` stay in registers, so it takes all that a tag always has.
#[inline(always)]
fn key<const N: usize, W: Word>(tag: Tag, head: [u32; N], tail: &[W]) -> Words<'_, N, W> {
    Words { class: tag.class(), head, tail }
}

#[inline(always)]
fn distinct_key<const N: usize, W: Word>(tag: Tag, head: [u32; N], tail: &[W]) -> Words<'_, N, W> {
    Words { class: tag.class().distinct(), head, tail }
}

#[inline(always)]
fn bytes_key<const N: usize>(tag: Tag, prefix: [u32; N], bytes: &[u8]) -> Bytes<'_, N> {
    Bytes { class: tag.class(), prefix, bytes }
}

/// The key of a tuple or a debug node, from the words that a draft or the debug table laid out.
#[inline(always)]
pub(crate) fn metadata_node_key(tag: Tag, words: &[impl Word], uniquing: Uniquing) -> impl Key {
    match uniquing {
        Uniquing::Uniqued => key(tag, [], words),
        Uniquing::Distinct => distinct_key(tag, [], words),
    }
}

#[inline(always)]
fn id(word: &u32) -> Id {
    Id::from_word(*word)
}

/// The ids in a view's list.
#[inline]
pub(crate) fn ids(
    words: &[u32],
) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone {
    words.iter().map(id)
}

#[inline(always)]
fn split(limb: u64) -> [u32; 2] {
    [limb as u32, (limb >> 32) as u32]
}

#[inline(always)]
fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(low) | u64::from(high) << 32
}
