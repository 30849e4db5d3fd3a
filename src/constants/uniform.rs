//! Zero, undef and poison: the values that an aggregate collapses to when all its elements are one of them.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::handles::{Constant, Type};
use crate::ir::tag::Tag;
use crate::store::{Id, NO_TAIL};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Uniform {
    Zero,
    Undef,
    Poison,
}

impl LlvmContext {
    /// The zero of a type: `0`, `0.0`, `null`, `zeroinitializer`, or `none` for `token`.
    #[track_caller]
    pub fn const_zero(&self, ty: Type) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.uniform_id(Uniform::Zero, self.id(ty)?)?))
    }

    /// `undef`.
    #[track_caller]
    pub fn const_undef(&self, ty: Type) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.uniform_id(Uniform::Undef, self.id(ty)?)?))
    }

    /// `poison`.
    #[track_caller]
    pub fn const_poison(&self, ty: Type) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.uniform_id(Uniform::Poison, self.id(ty)?)?))
    }

    pub(crate) fn uniform_id(&self, uniform: Uniform, ty: Id) -> Result<Id> {
        let (tag, name) = match (uniform, ty.int_width(), ty.float_format()) {
            (Uniform::Zero, Some(width), _) => return self.signed_int_id(width, 0),
            (Uniform::Zero, _, Some(format)) => return self.float_id(format, 0),
            (Uniform::Zero, ..) if ty.address_space().is_some() => (Tag::Null, "null"),
            (Uniform::Zero, ..) => (Tag::Zero, "zeroinitializer"),
            (Uniform::Undef, ..) => (Tag::Undef, "undef"),
            (Uniform::Poison, ..) => (Tag::Poison, "poison"),
        };
        self.intern_unless(tag, [ty.word()], NO_TAIL, move || {
            let has_values = !matches!(ty, Id::VOID | Id::LABEL | Id::METADATA)
                && !self.is_function_type(ty)
                && !self.is_opaque_struct(ty);
            let lacks_zero = ty == Id::X86_AMX
                || self.type_node(ty, Tag::TargetType).is_some()
                    && !self.target_properties(ty).has_zero;
            if !has_values || tag == Tag::Zero && lacks_zero {
                Err(self.unsuitable_type(name, ty))
            } else {
                Ok(None)
            }
        })
    }

    /// Which of the three a constant is, if any. `-0.0` is not zero.
    #[inline]
    pub(crate) fn uniform_of(&self, id: Id) -> Option<Uniform> {
        if let Some((_, value)) = id.as_small_int() {
            return (value == 0).then_some(Uniform::Zero);
        }
        let node = self.node(id);
        match node.tag() {
            Tag::Zero | Tag::Null => Some(Uniform::Zero),
            Tag::Int | Tag::Float => {
                node.words().iter().skip(1).all(|word| *word == 0).then_some(Uniform::Zero)
            }
            Tag::Undef => Some(Uniform::Undef),
            Tag::Poison => Some(Uniform::Poison),
            _ => None,
        }
    }
}
