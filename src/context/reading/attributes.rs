//! Reading attribute sets and lists back.

use std::borrow::Cow;

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::attribute::{Attribute, AttributeKind, KindMask};
use crate::ir::handles::{AttributeList, Attributes};
use crate::ir::node::{SetPlace, StoredAttribute, StoredList, StoredSet, byte_ranges, node_of};
use crate::store::Id;

/// The attributes of a set, in the order in which LLVM prints them.
#[derive(Clone)]
pub struct AttributeIter<'a> {
    cx: &'a LlvmContext,
    set: StoredSet<'a>,
}

/// The sets of an [`AttributeList`]. An empty set reads as `None`.
#[derive(Clone, Copy)]
pub struct AttributeSets<'a> {
    cx: &'a LlvmContext,
    list: StoredList<'a>,
}

impl LlvmContext {
    /// Reads a set.
    #[inline]
    pub fn attributes(&self, set: Attributes) -> Result<AttributeIter<'_>> {
        Ok(self.attributes_of(self.id(set)?))
    }

    /// Reads a list.
    #[inline]
    pub fn attribute_sets(&self, list: AttributeList) -> Result<AttributeSets<'_>> {
        Ok(self.attribute_sets_of(self.id(list)?))
    }

    /// [`Id::NONE`] reads as the empty set.
    #[inline]
    pub(crate) fn attributes_of(&self, set: Id) -> AttributeIter<'_> {
        AttributeIter { cx: self, set: self.read(set).unwrap_or_default() }
    }

    /// [`Id::NONE`] reads as the empty list.
    #[inline]
    pub(crate) fn attribute_sets_of(&self, list: Id) -> AttributeSets<'_> {
        AttributeSets { cx: self, list: self.read(list).unwrap_or_default() }
    }

    /// Whether a set or a list is empty or absent.
    #[inline]
    pub(crate) fn has_no_attributes(&self, id: Id) -> bool {
        node_of(&self.store, id).is_none_or(|node| match node.read::<StoredSet>() {
            Some(set) => set.is_empty(),
            None => node.read().is_none_or(StoredList::is_empty),
        })
    }
}

impl<'a> AttributeIter<'a> {
    /// Whether an attribute of this kind is still to come, in constant time.
    #[inline]
    pub fn contains(&self, kind: AttributeKind) -> bool {
        self.set.kinds.contains(kind)
    }

    /// Leaves out the string attributes, of which there may be any number.
    pub(crate) fn with_kinds(self) -> impl Iterator<Item = Attribute<'a>> {
        self.take_while(|attribute| attribute.kind().is_some())
    }

    pub(crate) fn has_strings(&self) -> bool {
        !self.set.strings().is_empty()
    }

    /// The value of the string attribute `key`.
    #[inline]
    pub(crate) fn string(&self, key: &[u8]) -> Option<&'a [u8]> {
        let (strings, text) = (self.set.strings(), |word| self.cx.name(Id::from_word(word)));
        let at = strings.binary_search_by_key(&key, |[key, _]| text(*key)).ok()?;
        Some(text(strings[at][1]))
    }

    /// Each row of `table`, which is sorted by `key_of`, whose key the set has, with its value. The
    /// time follows the shorter of the two.
    pub(crate) fn strings_among<T>(
        &self,
        mut table: &'static [T],
        key_of: impl Fn(&T) -> &[u8],
    ) -> impl Iterator<Item = (&'static T, &'a [u8])> {
        let (mut strings, text) = (self.set.strings(), |word| self.cx.name(Id::from_word(word)));
        std::iter::from_fn(move || {
            loop {
                let &[key, value] = strings.first()?;
                table = &table[table.partition_point(|row| key_of(row) < text(key))..];
                let row = table.first()?;
                if key_of(row) == text(key) {
                    strings = &strings[1..];
                    return Some((row, text(value)));
                }
                strings = &strings[strings.partition_point(|[key, _]| text(*key) < key_of(row))..];
            }
        })
    }

    pub(crate) fn kinds(&self) -> KindMask {
        self.set.kinds
    }
}

impl<'a> Iterator for AttributeIter<'a> {
    type Item = Attribute<'a>;

    #[inline]
    fn next(&mut self) -> Option<Attribute<'a>> {
        let cx = self.cx;
        match self.set.next()? {
            StoredAttribute::Flag(kind) => Attribute::flag(kind),
            StoredAttribute::Type(kind, ty) => Attribute::typed(kind, cx.handle(ty)),
            StoredAttribute::Int(kind, bits) => {
                Attribute::packed(kind, cx.int_value(bits)?.to_u64()?)
            }
            StoredAttribute::Range { start, end } => {
                Some(Attribute::Range { start: cx.handle(start), end: cx.handle(end) })
            }
            StoredAttribute::Ranges(bounds) => {
                Some(Attribute::Initializes(Cow::Owned(byte_ranges(cx.name(bounds)))))
            }
            StoredAttribute::String { key, value } => {
                Some(Attribute::String { key: cx.name(key), value: cx.name(value) })
            }
        }
    }
}

impl std::fmt::Debug for AttributeIter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl AttributeSets<'_> {
    /// The attributes of the function or the call as a whole.
    #[inline]
    pub fn function(self) -> Option<Attributes> {
        self.cx.handle(self.function_id())
    }

    /// The attributes of the result.
    #[inline]
    pub fn result(self) -> Option<Attributes> {
        self.cx.handle(self.result_id())
    }

    /// The attributes of one parameter.
    #[inline]
    pub fn parameter(self, index: usize) -> Option<Attributes> {
        self.cx.handle(self.parameter_id(index))
    }

    /// One more than the index of the last parameter that has attributes.
    #[inline]
    pub fn parameter_count(self) -> usize {
        self.list.parameter_count()
    }

    #[inline]
    pub(crate) fn function_id(self) -> Id {
        self.list.get(SetPlace::Function)
    }

    #[inline]
    pub(crate) fn result_id(self) -> Id {
        self.list.get(SetPlace::Result)
    }

    #[inline]
    pub(crate) fn parameter_id(self, index: usize) -> Id {
        self.list.get(SetPlace::Parameter(index))
    }
}

impl std::fmt::Debug for AttributeSets<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sets = self.list.sets().map(|(place, set)| (place, self.cx.attributes_of(set)));
        f.debug_map().entries(sets).finish()
    }
}
