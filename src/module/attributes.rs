//! Interning attribute sets and lists.

use crate::ir::node::{ListParts, SetParts, StoredAttribute, bytes_of_ranges};
use crate::store::Id;
use crate::verify::{check_attribute, check_attribute_list};
use crate::{
    Attribute, AttributeArgument, AttributeKind, AttributeList, Attributes, LlvmContext, Result,
};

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
        let check = || check_attribute_list(self, list).map(|()| None);
        Ok(self.handle(self.intern_unless(list.key(), check)?))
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
            (Given::Ranges(ranges), _) => Stored::Ranges(cx.intern_name(&bytes_of_ranges(ranges))?),
            (Given::None, Some(kind)) => Stored::Flag(kind),
            (Given::Int(bits), Some(kind)) => Stored::Int(kind, cx.int_id(64, bits)?),
            (Given::Type(ty), Some(kind)) => Stored::Type(kind, cx.id(ty)?),
            (_, None) => unreachable!("only a string attribute has no kind"),
        };
        if let Some(kind) = kind {
            check_attribute(cx, kind, attribute)?;
        }
        self.0.insert(stored);
        Ok(())
    }

    #[inline]
    pub(crate) fn intern(&mut self, cx: &LlvmContext) -> Result<Id> {
        Ok(self.0.intern(&cx.store)?)
    }
}
