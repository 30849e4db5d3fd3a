//! `getelementptr`. Offsets are never merged or carried, and no flag is inferred.

use std::ops::Range;

use smallvec::SmallVec;

use super::checked_flags;
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{GepForm, InRange, Operation, Uniform, VectorShape};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::store::{Id, Word};

/// What a constant `getelementptr` promises.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GepOptions {
    /// Any of `inbounds`, `nusw` and `nuw`.
    pub flags: OpFlags,
    /// `inrange`: the bytes, counted from the result, that may be accessed through it.
    pub in_range: Option<Range<i64>>,
}

impl LlvmContext {
    /// `getelementptr`: the address of a part of a `source_type` at `base`.
    ///
    /// Only an instruction can step over a scalable type, whose size is not a constant.
    #[inline]
    #[track_caller]
    pub fn const_gep(
        &self,
        source_type: Type,
        base: impl Into<Constant>,
        indices: &[Constant],
    ) -> Result<Constant> {
        self.const_gep_with(GepOptions::default(), source_type, base, indices)
    }

    /// `getelementptr inbounds`.
    #[inline]
    #[track_caller]
    pub fn const_inbounds_gep(
        &self,
        source_type: Type,
        base: impl Into<Constant>,
        indices: &[Constant],
    ) -> Result<Constant> {
        let options = GepOptions { flags: OpFlags::INBOUNDS, in_range: None };
        self.const_gep_with(options, source_type, base, indices)
    }

    /// `getelementptr` with any flags, and perhaps `inrange`.
    #[inline]
    #[track_caller]
    pub fn const_gep_with(
        &self,
        options: GepOptions,
        source_type: Type,
        base: impl Into<Constant>,
        indices: &[Constant],
    ) -> Result<Constant> {
        self.store.note_caller();
        let form = GepForm {
            flags: checked_flags(Opcode::GetElementPtr, options.flags)?,
            source: self.id(source_type)?,
            range: options.in_range.map_or(Ok(Id::NONE), |range| self.range_id(range))?,
        };
        let base = self.id(base.into())?;
        self.with_checked(
            indices,
            #[inline(always)]
            move |indices| Ok(self.handle(self.gep_id(form, base, indices)?)),
        )
    }

    /// `model`, with other operands.
    pub(super) fn gep_like(&self, model: Operation<'_>, base: Id, indices: &[u32]) -> Result<Id> {
        let Operation { flags, source, range, .. } = model;
        self.gep_id(GepForm { flags, source, range }, base, indices)
    }

    fn range_id(&self, Range { start, end }: Range<i64>) -> Result<Id> {
        if start >= end {
            return Err(ErrorKind::EmptyInRange { start, end }.into());
        }
        self.intern(InRange(start..end).key())
    }

    /// Looks for a node of the base's type first, so that the usual hit needs no check.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn gep_id(&self, form: GepForm, base: Id, indices: &[impl Word]) -> Result<Id> {
        let base_type = self.type_id_of(base);
        self.intern_unless(form.key(base_type, base, indices), move || {
            if self.is_scalable(form.source) {
                let place = "what a constant `getelementptr` steps over";
                return Err(self.unsuitable_type(place, form.source));
            }
            let ids = || indices.iter().map(|index| Id::from_word(index.to_word()));
            let typed = ids().map(|index| (self.type_id_of(index), index));
            let ty = self.gep_type(form.source, self.operand_type(base)?, typed)?;
            if let Some(uniform @ (Uniform::Undef | Uniform::Poison)) = self.uniform_of(base) {
                return self.uniform_id(uniform, ty).map(Some);
            }
            let stays_put = ids().all(|index| self.uniform_of(index).is_some());
            if stays_put && (form.range.is_none() || indices.is_empty()) {
                return if ty == base_type { Ok(base) } else { self.splat_id(ty, base) }.map(Some);
            }
            let Some(shape) = self.vector_shape(ty) else { return Ok(None) };
            let canonical = self.vector_indices(form.source, shape, ids())?;
            if ty == base_type && ids().map(Id::word).eq(canonical.iter().copied()) {
                return Ok(None);
            }
            self.intern(form.key(ty, base, &canonical)).map(Some)
        })
    }

    /// In a `getelementptr` that gives a vector, field numbers are scalars and all else is vectors.
    fn vector_indices(
        &self,
        source: Id,
        shape: VectorShape,
        indices: impl Iterator<Item = Id>,
    ) -> Result<SmallVec<u32, 8>> {
        let mut indexed = source;
        let canonical = indices.enumerate().map(|(position, index)| {
            let is_field = position > 0 && self.struct_fields(indexed).is_some();
            if position > 0 {
                indexed = self.index_into(indexed, position, index)?;
            }
            let element = self.type_id_of(index);
            let index = match (is_field, element.int_width()) {
                (true, None) => self.lane(index, 0)?,
                (false, Some(_)) => {
                    self.splat_id(self.vector_type_id(VectorShape { element, ..shape })?, index)?
                }
                _ => index,
            };
            Ok(index.word())
        });
        canonical.collect()
    }
}
