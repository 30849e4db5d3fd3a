//! What the instructions ask of the types of their operands.

use super::{FunctionBuilder, invalid};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::Operand;
use crate::ir::debug::DebugKind;
use crate::ir::handles::Metadata;
use crate::ir::node::VectorShape;
use crate::ir::tag::Tag;
use crate::store::Id;

/// The families of scalar type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Int,
    Float,
    Pointer,
    Other,
}

impl Class {
    #[inline(always)]
    pub(super) fn of(ty: Id) -> Self {
        if ty.int_width().is_some() {
            Self::Int
        } else if ty.address_space().is_some() {
            Self::Pointer
        } else if ty.float_format().is_some() {
            Self::Float
        } else {
            Self::Other
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Int => "an integer",
            Self::Float => "a float",
            Self::Pointer => "a pointer",
            Self::Other => "no scalar",
        }
    }
}

impl FunctionBuilder<'_> {
    /// The class of a scalar, or of the lanes of a vector.
    #[inline(always)]
    pub(super) fn lane_class(&self, ty: Id) -> Class {
        Class::of(self.cx.scalar_type(ty))
    }

    #[inline(always)]
    pub(super) fn require(&self, role: &str, ty: Id, class: Class) -> Result<()> {
        if Class::of(ty) == class {
            return Ok(());
        }
        Err(self.wrong_type(role, class.description(), ty))
    }

    #[inline(always)]
    pub(super) fn require_lanes(&self, role: &str, ty: Id, class: Class) -> Result<()> {
        if self.lane_class(ty) == class {
            return Ok(());
        }
        Err(self.wrong_type(role, format_args!("{} or a vector of them", class.description()), ty))
    }

    /// The type is one that a computed value can have.
    #[inline]
    pub(super) fn require_data(&self, role: &str, ty: Id) -> Result<()> {
        if matches!(ty, Id::VOID | Id::LABEL | Id::METADATA) || self.cx.is_function_type(ty) {
            return Err(self.cx.unsuitable_type(role, ty));
        }
        Ok(())
    }

    /// The origin of a token must be plain to see, so no phi or `select` may merge two. An opaque
    /// struct has no values to merge.
    #[inline]
    pub(super) fn require_mergeable(&self, role: &str, ty: Id) -> Result<()> {
        if ty == Id::TOKEN || (ty.is_node() && self.cx.is_opaque_struct(ty)) {
            return Err(self.cx.unsuitable_type(role, ty));
        }
        self.require_data(role, ty)
    }

    #[inline]
    pub(super) fn require_sized(&self, role: &str, ty: Id) -> Result<()> {
        if self.cx.is_sized(ty) {
            return Ok(());
        }
        Err(self.wrong_type(role, "a type that has a size", ty))
    }

    pub(super) fn require_fast_math(&self, ty: Id) -> Result<()> {
        if self.cx.is_made_of_floats(ty) {
            return Ok(());
        }
        Err(self.wrong_type("a result with fast-math flags", "made of floats", ty))
    }

    /// `i1`, or a vector of them with the lanes of `ty`.
    #[inline]
    pub(super) fn booleans_like(&self, ty: Id) -> Result<Id> {
        match self.cx.vector_shape(ty) {
            Some(shape) => self.cx.vector_type_id(VectorShape { element: Id::I1, ..shape }),
            None => Ok(Id::I1),
        }
    }

    /// What a node is. Small integers have none.
    #[inline(always)]
    pub(super) fn tag_of(&self, id: Id) -> Tag {
        if id.is_node() { self.cx.node(id).tag() } else { Tag::Int }
    }

    /// The function type of an operand that is inline assembly.
    #[inline]
    pub(super) fn inline_asm_type(&self, operand: Operand) -> Option<Id> {
        self.cx.inline_asm_type(operand.as_constant()?)
    }

    /// The id of a debug node of one kind, or of a reserved node that may yet become one.
    #[inline(always)]
    pub(super) fn debug_id(&self, role: &str, node: Metadata, kind: DebugKind) -> Result<Id> {
        let id = self.cx.id(node)?;
        let tag = self.tag_of(id);
        if tag == kind.tag() || tag == Tag::Placeholder {
            return Ok(id);
        }
        Err(wrong_node(role, kind))
    }

    #[cold]
    pub(super) fn wrong_type(
        &self,
        role: &str,
        wanted: impl std::fmt::Display,
        found: Id,
    ) -> Error {
        let (place, wanted) = (role.into(), wanted.to_string());
        ErrorKind::WrongOperandType { place, wanted, found: self.cx.type_name(found) }.into()
    }
}

#[cold]
fn wrong_node(role: &str, kind: DebugKind) -> Error {
    invalid(format!("{role} must be a `{kind}`"))
}
