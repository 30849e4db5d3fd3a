//! The types that rules have to make, by id, and the errors about types that every layer shares.

use super::LlvmContext;
use crate::error::{Error, ErrorKind, Result, check_range};
use crate::ir::node::{Numbers, StructShape, TargetShape, VectorShape};
use crate::ir::target_types::TargetProperties;
use crate::limits::MAX_INT_WIDTH;
use crate::store::{Id, Word};

/// A place in a list, for an error: a role, such as "field", and an index.
pub(crate) struct Numbered(pub(crate) &'static str, pub(crate) usize);

impl std::fmt::Display for Numbered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

#[inline]
pub(crate) fn int_type_id(width: u32) -> Result<Id> {
    check_range("the width of an integer type", width, 1..=MAX_INT_WIDTH.into())?;
    Ok(Id::int_type(width))
}

impl LlvmContext {
    #[inline]
    pub(crate) fn struct_type_id(&self, fields: &[impl Word], is_packed: bool) -> Result<Id> {
        self.intern_unless(StructShape::literal_key(fields, is_packed), move || {
            self.check_fields(fields).map(|()| None)
        })
    }

    pub(crate) fn check_fields(&self, fields: &[impl Word]) -> Result<()> {
        self.check_each("field", fields, |ty| self.can_be_field(ty))
    }

    pub(crate) fn can_be_field(&self, ty: Id) -> bool {
        !matches!(ty, Id::VOID | Id::LABEL | Id::METADATA | Id::TOKEN) && !self.is_function_type(ty)
    }

    #[inline(always)]
    pub(crate) fn check_each(
        &self,
        role: &'static str,
        types: &[impl Word],
        is_allowed: impl Fn(Id) -> bool,
    ) -> Result<()> {
        for (index, ty) in types.iter().map(|ty| Id::from_word(ty.to_word())).enumerate() {
            if !is_allowed(ty) {
                return Err(self.unsuitable_type(Numbered(role, index), ty));
            }
        }
        Ok(())
    }

    pub(crate) fn target_type_id(
        &self,
        name: &[u8],
        types: &[impl Word],
        integers: &[u32],
    ) -> Result<Id> {
        let shape = TargetShape {
            name: self.intern_name(name)?,
            types,
            integers: self.intern(Numbers(integers).key())?,
        };
        let id = self.intern(shape.key())?;
        if let Some((type_count, integer_count)) = TargetProperties::of(name).parameters {
            self.check_count(id, "type parameters", type_count, types.len())?;
            self.check_count(id, "integer parameters", integer_count, integers.len())?;
        }
        Ok(id)
    }

    pub(crate) fn vector_type_id(
        &self,
        VectorShape { element, lanes, is_scalable }: VectorShape,
    ) -> Result<Id> {
        check_range("the number of lanes", lanes, 1..=u32::MAX.into())?;
        if !element.is_scalar_type() {
            return Err(self.unsuitable_type("a vector's element", element));
        }
        self.intern(VectorShape { element, lanes, is_scalable }.key())
    }

    #[cold]
    pub(crate) fn type_mismatch(
        &self,
        place: impl std::fmt::Display,
        expected: Id,
        found: Id,
    ) -> Error {
        ErrorKind::TypeMismatch {
            place: place.to_string(),
            expected: self.type_name(expected),
            found: self.type_name(found),
        }
        .into()
    }

    #[cold]
    pub(crate) fn unsuitable_type(&self, place: impl std::fmt::Display, found: Id) -> Error {
        ErrorKind::UnsuitableType { place: place.to_string(), found: self.type_name(found) }.into()
    }

    pub(crate) fn check_count(
        &self,
        ty: Id,
        unit: &'static str,
        expected: u64,
        found: usize,
    ) -> Result<()> {
        if expected == found as u64 {
            return Ok(());
        }
        Err(ErrorKind::WrongCount { ty: self.type_name(ty), unit, expected, found: found as u64 }
            .into())
    }

    /// The type of a constant that is about to become part of another, which assembly cannot.
    #[inline(always)]
    pub(crate) fn operand_type(&self, constant: Id) -> Result<Id> {
        match self.type_id_of(constant) {
            Id::PTR if self.inline_asm_type(constant).is_some() => {
                Err(ErrorKind::InlineAsmAsOperand.into())
            }
            ty => Ok(ty),
        }
    }
}
