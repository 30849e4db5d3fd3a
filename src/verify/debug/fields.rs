//! Reading the fields of a debug node, and saying what one must be.

use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::debug::{
    Accepts, DebugCode, DebugField, DebugFlags, DebugKind, FieldSpec, FieldType, SubprogramFlags,
};
use crate::ir::node::{DebugFields, Tuple};
use crate::ir::tag::Tag;
use crate::store::Id;

#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub(super) cx: &'a LlvmContext,
    pub(super) node: DebugFields<'a>,
}

impl<'a> Fields<'a> {
    #[inline]
    pub(super) fn of(cx: &'a LlvmContext, id: Id) -> Option<Self> {
        Some(Self { cx, node: cx.read(id)? })
    }

    #[inline]
    pub(super) fn of_kind(cx: &'a LlvmContext, id: Id, kind: DebugKind) -> Option<Self> {
        let node: DebugFields<'_> = cx.read(id)?;
        (node.kind == kind).then(|| Self { cx, node }.known_as(kind))
    }

    /// Tells the compiler the node's kind, so that it finds each field's place.
    #[inline]
    pub(super) fn known_as(self, kind: DebugKind) -> Self {
        debug_assert_eq!(self.node.kind, kind);
        Self { node: DebugFields { kind, ..self.node }, ..self }
    }

    #[inline]
    pub(super) fn id(self, field: DebugField) -> Id {
        self.node.operand(field)
    }

    #[inline]
    pub(super) fn has(self, field: DebugField) -> bool {
        !self.id(field).is_none()
    }

    #[inline]
    pub(super) fn child(self, field: DebugField) -> Option<Self> {
        Self::of(self.cx, self.id(field))
    }

    #[inline]
    pub(super) fn number(self, field: DebugField) -> u64 {
        self.node.number(field).unwrap_or(0)
    }

    #[inline]
    pub(super) fn is(self, field: DebugField, codes: &[DebugCode]) -> bool {
        let number = self.number(field);
        codes.iter().any(|code| u64::from(code.value()) == number)
    }

    #[inline]
    pub(super) fn flags(self) -> DebugFlags {
        DebugFlags::from_bits_retain(self.number(DebugField::Flags) as u32)
    }

    #[inline]
    pub(super) fn is_declared_subprogram(self) -> bool {
        self.node.kind == DebugKind::Subprogram
            && self.number(DebugField::SubprogramFlags) as u32 & SubprogramFlags::DEFINITION.bits()
                == 0
    }

    /// The operands of a field that is a tuple, and otherwise none.
    #[inline]
    pub(super) fn list(self, field: DebugField) -> impl ExactSizeIterator<Item = Id> + 'a {
        let tuple = self.cx.read::<Tuple<'_>>(self.id(field)).unwrap_or_default();
        tuple.operands.iter().map(|word| Id::from_word(*word))
    }

    /// `expected` follows "the field must be".
    #[inline]
    pub(super) fn require(
        self,
        field: DebugField,
        is_met: bool,
        expected: &'static str,
    ) -> Result<()> {
        if is_met { Ok(()) } else { Err(invalid_field(self.node.kind, field, expected)) }
    }

    /// The field is null or of one of the kinds in `accepts`.
    #[inline]
    pub(super) fn among(self, field: DebugField, accepts: Accepts) -> Result<()> {
        let id = self.id(field);
        self.require(field, id.is_none() || is_among(self.cx, id, accepts), accepts.description())
    }

    /// `field` is set to one of `codes`.
    #[inline]
    pub(super) fn one_of(self, field: DebugField, codes: &[DebugCode]) -> Result<()> {
        if self.is(field, codes) { Ok(()) } else { Err(self.not_one_of(field, codes)) }
    }

    #[cold]
    fn not_one_of(self, field: DebugField, codes: &[DebugCode]) -> Error {
        let names: Vec<_> = codes.iter().filter_map(|code| code.name()).collect();
        let start = if names.len() == 1 { "" } else { "one of " };
        invalid_field(self.node.kind, field, &format!("{start}{}", names.join(", ")))
    }
}

/// Whether `id` is of a kind that an operand field accepts, or may yet become so.
#[inline(always)]
pub(crate) fn field_takes(cx: &LlvmContext, spec: &FieldSpec, id: Id) -> bool {
    matches!(spec.ty, FieldType::Operand(accepts, _) if is_among(cx, id, accepts))
}

/// Null counts as a constant.
#[inline(always)]
pub(super) fn is_among(cx: &LlvmContext, id: Id, accepts: Accepts) -> bool {
    if !id.is_node() {
        return accepts.any_of(Accepts::CONSTANT);
    }
    accepts.any_of(ACCEPTED_AS[usize::from(cx.node(id).tag_number())])
}

/// For each tag's number, the bits of [`Accepts`] that such a node satisfies.
static ACCEPTED_AS: [u64; 128] = {
    let mut bits = [Accepts::CONSTANT; 128];
    bits[Tag::Placeholder as usize] = u64::MAX;
    bits[Tag::Tuple as usize] = Accepts::TUPLE;
    bits[Tag::String as usize] = Accepts::STRING;
    let mut kinds = DebugKind::ALL;
    while let [kind, rest @ ..] = kinds {
        bits[kind.tag() as usize] = Accepts::bit(*kind);
        kinds = rest;
    }
    bits
};

#[cold]
fn invalid_field(kind: DebugKind, field: DebugField, expected: &str) -> Error {
    ErrorKind::InvalidDebugField { kind, field, expected: expected.into() }.into()
}
