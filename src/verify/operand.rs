//! Metadata as the rules on tuples read it.

use crate::context::LlvmContext;
use crate::ir::node::Tuple;
use crate::ir::tag::Tag;
use crate::store::Id;

/// A node, a string, a constant, or null.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) cx: &'a LlvmContext,
    pub(super) id: Id,
}

/// The operands of a tuple.
#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    cx: &'a LlvmContext,
    words: &'a [u32],
}

impl<'a> Item<'a> {
    #[inline]
    pub(super) fn new(cx: &'a LlvmContext, id: Id) -> Self {
        Self { cx, id }
    }

    /// [`Tag::None`] for null and for a small integer.
    #[inline]
    pub(super) fn tag(self) -> Tag {
        if self.id.is_node() { self.cx.node(self.id).tag() } else { Tag::None }
    }

    /// Whether it is reserved, so that nothing can be said yet of what it holds.
    #[inline]
    pub(super) fn is_pending(self) -> bool {
        self.tag() == Tag::Placeholder
    }

    #[inline]
    pub(super) fn is_node(self) -> bool {
        self.tag().is_metadata_node()
    }

    pub(super) fn is_distinct(self) -> bool {
        self.is_node() && self.cx.node(self.id).is_distinct()
    }

    #[inline]
    pub(super) fn is_string(self) -> bool {
        self.tag() == Tag::String
    }

    #[inline]
    pub(super) fn string(self) -> Option<&'a [u8]> {
        self.is_string().then(|| self.cx.name(self.id))
    }

    #[inline]
    pub(super) fn is_integer(self) -> bool {
        self.cx.int_value(self.id).is_some()
    }

    /// The value of an integer, read as unsigned.
    #[inline]
    pub(super) fn number(self) -> Option<u64> {
        self.cx.int_value(self.id)?.to_u64()
    }

    /// The type of a constant.
    #[inline]
    pub(super) fn constant_type(self) -> Option<Id> {
        let is_constant = !self.id.is_none() && !self.is_node() && !self.is_string();
        is_constant.then(|| self.cx.type_id_of(self.id))
    }

    /// The width of an integer.
    #[inline]
    pub(super) fn width(self) -> Option<u32> {
        Some(self.cx.int_value(self.id)?.width())
    }

    /// To LLVM, an expression and an assignment id are nodes with no operands.
    #[inline]
    pub(super) fn items(self) -> Option<Items<'a>> {
        let words = match self.tag() {
            Tag::Tuple => self.cx.read::<Tuple<'_>>(self.id)?.operands,
            Tag::DiExpression | Tag::DiAssignId => &[],
            _ => return None,
        };
        Some(Items { cx: self.cx, words })
    }

    /// The operands of a tuple that has exactly `N`.
    #[inline]
    pub(super) fn exactly<const N: usize>(self) -> Option<[Self; N]> {
        let words: &[u32; N] = self.items()?.words.as_array()?;
        Some(words.map(|word| Self::new(self.cx, Id::from_word(word))))
    }
}

impl<'a> Items<'a> {
    #[inline]
    pub(super) fn len(self) -> usize {
        self.words.len()
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// Null past the end.
    #[inline]
    pub(super) fn at(self, position: usize) -> Item<'a> {
        Item::new(self.cx, self.words.get(position).map_or(Id::NONE, |word| Id::from_word(*word)))
    }

    #[inline]
    pub(super) fn skip(self, count: usize) -> Self {
        Self { words: self.words.get(count..).unwrap_or_default(), ..self }
    }

    #[inline]
    pub(super) fn iter(self) -> impl Iterator<Item = Item<'a>> + Clone {
        self.words.iter().map(move |word| Item::new(self.cx, Id::from_word(*word)))
    }

    #[inline]
    pub(super) fn all(self, is_fit: impl FnMut(Item<'a>) -> bool) -> bool {
        self.iter().all(is_fit)
    }
}

/// What a rule on metadata gives: nothing, or what the metadata lacks.
pub(super) type Verdict = Result<(), &'static str>;

#[inline]
pub(super) fn require(is_met: bool, reason: &'static str) -> Verdict {
    if is_met { Ok(()) } else { Err(reason) }
}
