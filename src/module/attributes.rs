//! Interning attribute sets and lists, and reading them back.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::attribute::{AttributeShape, KindMask};
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{
    Attribute, AttributeArgument, AttributeKind, AttributeList, AttributePlaces, Attributes,
    LlvmContext, Result,
};

/// The attributes of a set, in the order in which LLVM prints them.
#[derive(Clone)]
pub struct AttributeIter<'a> {
    cx: &'a LlvmContext,
    kinds: KindMask,
    arguments: &'a [u32],
}

/// The sets of an [`AttributeList`]. An empty set reads as `None`.
#[derive(Clone, Copy)]
pub struct AttributeSets<'a> {
    cx: &'a LlvmContext,
    sets: &'a [u32],
}

/// A set in the making. Of two attributes with one kind or key, the later wins.
#[derive(Default)]
pub(crate) struct AttributeSetBuilder {
    kinds: KindMask,
    /// In table order. Only `range` has a second id.
    arguments: SmallVec<(AttributeKind, [Id; 2]), 4>,
    strings: Vec<[Id; 2]>,
}

/// # Attributes
impl LlvmContext {
    /// A set of attributes. Their order does not matter, except that the last of one kind wins.
    ///
    /// ```
    /// use llvm_context::{Attribute, LlvmContext, Symbol};
    ///
    /// let cx = LlvmContext::new();
    /// let function = cx.attribute_set(&[Attribute::NoUnwind, Attribute::string("frame-pointer", "all")])?;
    /// let pointer = cx.attribute_set(&[Attribute::NonNull, Attribute::Align(8)])?;
    /// cx.module(cx.add_module("demo"))?.add(&Symbol {
    ///     attributes: Some(cx.attribute_list(Some(function), None, &[Some(pointer)])?),
    ///     ..Symbol::function("release", cx.function_type(cx.void_type(), &[cx.ptr_type()])?)
    /// })?;
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn attribute_set(&self, attributes: &[Attribute<'_>]) -> Result<Attributes> {
        let _caller = self.store.caller_scope();
        let mut set = AttributeSetBuilder::default();
        attributes.iter().try_for_each(|attribute| set.add(self, attribute))?;
        Ok(self.handle(set.intern(self)?))
    }

    /// The attributes of a function or a call. Fails if one cannot stand where it is put, or
    /// contradicts another, as `noinline` does `alwaysinline`.
    #[track_caller]
    pub fn attribute_list(
        &self,
        function: Option<Attributes>,
        result: Option<Attributes>,
        parameters: &[Option<Attributes>],
    ) -> Result<AttributeList> {
        let _caller = self.store.caller_scope();
        let mut sets = SmallVec::<u32, 16>::new();
        for &set in [function, result].iter().chain(parameters) {
            let set = self.id(set)?;
            sets.push(if self.has_no_attributes(set) { 0 } else { set.word() });
        }
        sets.truncate(sets.iter().rposition(|&set| set != 0).map_or(0, |last| last + 1));
        let check = || {
            for (position, &set) in sets.iter().enumerate() {
                let place = match position {
                    0 => AttributePlaces::FUNCTION,
                    1 => AttributePlaces::RESULT,
                    _ => AttributePlaces::PARAMETER,
                };
                self.check_attribute_places(Id::from_word(set), place)?;
            }
            self.check_attribute_conflicts(&sets).map(|()| None)
        };
        Ok(self.handle(self.intern_unless(Tag::AttributeList, [], &sets, check)?))
    }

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
        let words = if set.is_none() { &[] } else { self.node(set).words() };
        let arguments = words.get(KindMask::WORDS..).unwrap_or_default();
        AttributeIter { cx: self, kinds: KindMask::of_set(words), arguments }
    }

    /// [`Id::NONE`] reads as the empty list.
    #[inline]
    pub(crate) fn attribute_sets_of(&self, list: Id) -> AttributeSets<'_> {
        AttributeSets { cx: self, sets: if list.is_none() { &[] } else { self.node(list).words() } }
    }

    /// Whether a set or a list is empty or absent.
    #[inline]
    pub(crate) fn has_no_attributes(&self, id: Id) -> bool {
        id.is_none() || self.node(id).words().iter().all(|&word| word == 0)
    }

    fn byte_ranges_id(&self, ranges: &[Range<i64>]) -> Result<Id> {
        let bounds = ranges.iter().flat_map(|range| [range.start, range.end]);
        self.intern_name(&bounds.flat_map(i64::to_le_bytes).collect::<SmallVec<u8, 64>>())
    }

    fn byte_ranges(&self, id: Id) -> Vec<Range<i64>> {
        let pairs = self.name(id).as_chunks::<8>().0.as_chunks::<2>().0;
        pairs
            .iter()
            .map(|&[start, end]| i64::from_le_bytes(start)..i64::from_le_bytes(end))
            .collect()
    }
}

impl AttributeSetBuilder {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.kinds.is_empty() && self.strings.is_empty()
    }

    /// `kind` takes no argument.
    #[inline]
    pub(crate) fn add_flag(&mut self, kind: AttributeKind) {
        self.kinds.insert(kind);
    }

    pub(crate) fn add(&mut self, cx: &LlvmContext, attribute: &Attribute<'_>) -> Result<()> {
        let ids = match attribute.argument() {
            AttributeArgument::None => [Id::NONE; 2],
            AttributeArgument::Int(bits) => [cx.int_id(64, bits)?, Id::NONE],
            AttributeArgument::Type(ty) => [cx.id(ty)?, Id::NONE],
            AttributeArgument::Range { start, end } => [cx.id(start)?, cx.id(end)?],
            AttributeArgument::Ranges(ranges) => [cx.byte_ranges_id(ranges)?, Id::NONE],
            AttributeArgument::String { key, value } => {
                [cx.intern_name(key)?, cx.optional_name_id(value)?]
            }
        };
        let Some(kind) = attribute.kind() else {
            self.strings.push(ids);
            return Ok(());
        };
        cx.check_attribute(kind, attribute)?;
        self.kinds.insert(kind);
        if kind.shape() != AttributeShape::Flag {
            match self.arguments.binary_search_by_key(&(kind as u8), |(kind, _)| *kind as u8) {
                Ok(at) => self.arguments[at].1 = ids,
                Err(at) => self.arguments.insert(at, (kind, ids)),
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn intern(&mut self, cx: &LlvmContext) -> Result<Id> {
        let mut words = SmallVec::<u32, 8>::new();
        for (_, [first, second]) in &self.arguments {
            words.push(first.word());
            if !second.is_none() {
                words.push(second.word());
            }
        }
        if !self.strings.is_empty() {
            self.strings.reverse();
            self.strings.sort_by_key(|&[key, _]| cx.name(key));
            self.strings.dedup_by_key(|&mut [key, _]| key);
            words.extend(self.strings.as_flattened().iter().map(|id| id.word()));
        }
        cx.intern(Tag::AttributeSet, self.kinds.words(), &words)
    }
}

impl<'a> AttributeIter<'a> {
    /// Whether an attribute of this kind is still to come, in constant time.
    #[inline]
    pub fn contains(&self, kind: AttributeKind) -> bool {
        self.kinds.contains(kind)
    }

    /// Leaves out the string attributes, of which there may be any number.
    pub(crate) fn with_kinds(self) -> impl Iterator<Item = Attribute<'a>> {
        self.take_while(|attribute| attribute.kind().is_some())
    }

    pub(crate) fn kinds(&self) -> KindMask {
        self.kinds
    }

    #[inline]
    fn next_argument(&mut self) -> Option<Id> {
        self.arguments.split_off_first().map(|word| Id::from_word(*word))
    }
}

impl<'a> Iterator for AttributeIter<'a> {
    type Item = Attribute<'a>;

    #[inline]
    fn next(&mut self) -> Option<Attribute<'a>> {
        let cx = self.cx;
        let Some(kind) = self.kinds.next() else {
            let (key, value) = (self.next_argument()?, self.next_argument()?);
            return Some(Attribute::String { key: cx.name(key), value: cx.name(value) });
        };
        match kind.shape() {
            AttributeShape::Flag => Attribute::flag(kind),
            AttributeShape::Type => Attribute::typed(kind, cx.handle(self.next_argument()?)),
            AttributeShape::Int => {
                Attribute::packed(kind, cx.int_value(self.next_argument()?)?.to_u64()?)
            }
            AttributeShape::Range => Some(Attribute::Range {
                start: cx.handle(self.next_argument()?),
                end: cx.handle(self.next_argument()?),
            }),
            AttributeShape::Ranges => {
                Some(Attribute::Initializes(Cow::Owned(cx.byte_ranges(self.next_argument()?))))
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
        self.sets.len().saturating_sub(2)
    }

    #[inline]
    pub(crate) fn function_id(self) -> Id {
        self.at(0)
    }

    #[inline]
    pub(crate) fn result_id(self) -> Id {
        self.at(1)
    }

    #[inline]
    pub(crate) fn parameter_id(self, index: usize) -> Id {
        self.at(index.saturating_add(2))
    }

    #[inline]
    fn at(self, position: usize) -> Id {
        self.sets.get(position).map_or(Id::NONE, |word| Id::from_word(*word))
    }
}

impl std::fmt::Debug for AttributeSets<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sets = self.sets.iter().map(|word| self.cx.attributes_of(Id::from_word(*word)));
        f.debug_list().entries(sets).finish()
    }
}
