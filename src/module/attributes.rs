//! Interning attribute sets and lists, and reading them back.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::attribute::KindMask;
use crate::ir::node::{
    ListParts, SetParts, SetPlace, StoredAttribute, StoredList, StoredSet, node_of,
};
use crate::store::Id;
use crate::{
    Attribute, AttributeArgument, AttributeKind, AttributeList, Attributes, LlvmContext, Result,
};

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

/// A set in the making. Of two attributes with one kind or key, the later wins.
#[derive(Default)]
pub(crate) struct AttributeSetBuilder(SetParts);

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
        let stored = |set: Option<Attributes>| {
            self.id(set).map(|set| if self.has_no_attributes(set) { Id::NONE } else { set })
        };
        let mut parts = ListParts::new(stored(function)?, stored(result)?);
        for &set in parameters {
            parts.push_parameter(stored(set)?);
        }
        let list = parts.list();
        let check = || {
            list.sets()
                .try_for_each(|(place, set)| self.check_attribute_places(set, place.class()))?;
            self.check_attribute_conflicts(list).map(|()| None)
        };
        Ok(self.handle(self.intern_unless(list.key(), check)?))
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
        self.0.is_empty()
    }

    /// `kind` takes no argument.
    #[inline]
    pub(crate) fn add_flag(&mut self, kind: AttributeKind) {
        self.0.insert(StoredAttribute::Flag(kind));
    }

    pub(crate) fn add(&mut self, cx: &LlvmContext, attribute: &Attribute<'_>) -> Result<()> {
        use {AttributeArgument as Given, StoredAttribute as Stored};
        let kind = attribute.kind();
        let stored = match (attribute.argument(), kind) {
            (Given::String { key, value }, _) => {
                Stored::String { key: cx.intern_name(key)?, value: cx.optional_name_id(value)? }
            }
            (Given::Range { start, end }, _) => {
                Stored::Range { start: cx.id(start)?, end: cx.id(end)? }
            }
            (Given::Ranges(ranges), _) => Stored::Ranges(cx.byte_ranges_id(ranges)?),
            (Given::None, Some(kind)) => Stored::Flag(kind),
            (Given::Int(bits), Some(kind)) => Stored::Int(kind, cx.int_id(64, bits)?),
            (Given::Type(ty), Some(kind)) => Stored::Type(kind, cx.id(ty)?),
            (_, None) => unreachable!("only a string attribute has no kind"),
        };
        if let Some(kind) = kind {
            cx.check_attribute(kind, attribute)?;
        }
        self.0.insert(stored);
        Ok(())
    }

    #[inline]
    pub(crate) fn intern(&mut self, cx: &LlvmContext) -> Result<Id> {
        Ok(self.0.intern(&cx.store)?)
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
                Some(Attribute::Initializes(Cow::Owned(cx.byte_ranges(bounds))))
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
