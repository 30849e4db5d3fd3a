//! Reads the fields of a debug node.

use std::fmt;

use crate::ir::debug::{FieldSpec, FieldType, Integers};
use crate::ir::node::DebugFields;
use crate::store::Id;
use crate::{
    DebugCode, DebugField, DebugFlags, DebugKind, DebugValue, LlvmContext, Metadata,
    SubprogramFlags,
};

/// A borrowed debug node, from [`LlvmContext::metadata_kind`].
///
/// ```
/// use llvm_context::{DebugField, DebugKind, DebugValue, LlvmContext, MetadataKind};
///
/// let cx = LlvmContext::new();
/// let range = cx.debug_node(DebugKind::Subrange).set(DebugField::Count, 4)?.build()?;
/// let MetadataKind::Debug(node) = cx.metadata_kind(range)? else { unreachable!() };
/// assert_eq!(node.get(DebugField::Count), Some(DebugValue::Int(4)));
/// assert_eq!(node.get(DebugField::LowerBound), Some(DebugValue::Null));
/// assert_eq!(node.get(DebugField::Name), None);
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct DebugNode<'cx> {
    cx: &'cx LlvmContext,
    stored: DebugFields<'cx>,
}

impl<'cx> DebugNode<'cx> {
    #[inline]
    pub(crate) fn new(cx: &'cx LlvmContext, stored: DebugFields<'cx>) -> Self {
        Self { cx, stored }
    }

    /// Which of the debug nodes this is.
    #[inline]
    pub fn kind(self) -> DebugKind {
        self.stored.kind
    }

    /// Whether the node is equal to no other, whatever its fields.
    #[inline]
    pub fn is_distinct(self) -> bool {
        self.stored.is_distinct
    }

    /// The value of a field, which is its default if it was not set. `None` if this kind has no
    /// such field.
    #[inline]
    pub fn get(self, field: DebugField) -> Option<DebugValue<'cx>> {
        Some(self.value(self.stored.kind.layout().spec(field)?))
    }

    /// Every field with its value, in printed order.
    pub fn fields(self) -> impl ExactSizeIterator<Item = (DebugField, DebugValue<'cx>)> {
        self.stored.kind.layout().fields.iter().map(move |spec| (spec.field, self.value(spec)))
    }

    /// The operands of a `GenericDINode`. Other kinds have none.
    pub fn operands(self) -> impl ExactSizeIterator<Item = Option<Metadata>> {
        let operands = self.stored.generic_operands().iter();
        operands.map(move |word| (*word != 0).then(|| self.cx.handle(Id::from_word(*word))))
    }

    /// The operations and arguments of a `DIExpression`. Other kinds have none.
    pub fn elements(self) -> impl ExactSizeIterator<Item = u64> {
        self.stored.elements()
    }

    #[inline(always)]
    pub(crate) fn value(self, spec: &FieldSpec) -> DebugValue<'cx> {
        let id = || self.stored.operand_in(spec);
        match spec.ty {
            FieldType::String => match id() {
                Id::NONE if spec.optional => DebugValue::Null,
                Id::NONE => DebugValue::String(b""),
                string => DebugValue::String(self.cx.node(string).bytes()),
            },
            FieldType::Operand(_, Integers::Refused) => self.operand(id()),
            FieldType::Operand(_, integers) => match self.cx.operand_as_integer(integers, id()) {
                Some(value) => DebugValue::Int(value),
                None => self.operand(id()),
            },
            ty => match (spec.number(self.stored.packed), ty) {
                (None, _) => DebugValue::Null,
                (Some(n), FieldType::Signed) => DebugValue::Int((n as i32).into()),
                (Some(n), FieldType::Bool) => DebugValue::Bool(n != 0),
                (Some(n), FieldType::Code(set)) => DebugValue::Code(DebugCode::new(set, n as u32)),
                (Some(n), FieldType::Flags) => {
                    DebugValue::Flags(DebugFlags::from_bits_retain(n as u32))
                }
                (Some(n), FieldType::SubprogramFlags) => {
                    DebugValue::SubprogramFlags(SubprogramFlags::from_bits_retain(n as u32))
                }
                (Some(n), _) => DebugValue::Int(n.into()),
            },
        }
    }

    #[inline]
    fn operand(self, id: Id) -> DebugValue<'cx> {
        if id.is_none() { DebugValue::Null } else { DebugValue::Node(self.cx.handle(id)) }
    }
}

impl fmt::Debug for DebugNode<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut node = f.debug_struct(self.stored.kind.name());
        for (field, value) in self.fields() {
            node.field(field.name(), &value);
        }
        node.finish_non_exhaustive()
    }
}
