//! Zero, undef and poison: the values that an aggregate collapses to when all its elements are one of them.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{TargetShape, Uniform};
use crate::store::Id;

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
        let name = match (uniform, ty.int_width(), ty.float_format()) {
            (Uniform::Zero, Some(width), _) => return self.signed_int_id(width, 0),
            (Uniform::Zero, _, Some(format)) => return self.float_id(format, 0),
            (Uniform::Zero, ..) if ty.address_space().is_some() => "null",
            (Uniform::Zero, ..) => "zeroinitializer",
            (Uniform::Undef, ..) => "undef",
            (Uniform::Poison, ..) => "poison",
        };
        self.intern_unless(uniform.key(ty), move || {
            let has_values = !matches!(ty, Id::VOID | Id::LABEL | Id::METADATA)
                && !self.is_function_type(ty)
                && !self.is_opaque_struct(ty);
            let lacks_zero = ty == Id::X86_AMX
                || self.read::<TargetShape>(ty).is_some() && !self.target_properties(ty).has_zero;
            if !has_values || uniform == Uniform::Zero && lacks_zero {
                Err(self.unsuitable_type(name, ty))
            } else {
                Ok(None)
            }
        })
    }
}
