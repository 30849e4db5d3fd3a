//! The checks and errors about types that every layer above shares.

use super::LlvmContext;
use crate::error::{Error, ErrorKind, Result, check_range};
use crate::ir::node::VectorShape;
use crate::store::Id;

/// A place in a list, for an error: a role, such as "field", and an index.
pub(crate) struct Numbered(pub(crate) &'static str, pub(crate) usize);

impl std::fmt::Display for Numbered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

impl LlvmContext {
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
