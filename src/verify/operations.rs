//! The type rules of the operations that are both instructions and constant expressions.

use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::node::{Aggregate, Data, Splat, TargetShape, Uniform, VectorShape, ids};
use crate::ir::opcode::Opcode;
use crate::store::Id;

impl LlvmContext {
    #[inline]
    pub(crate) fn check_cast(&self, opcode: Opcode, from: Id, to: Id) -> Result<()> {
        let (source, target) = (self.scalar_type(from), self.scalar_type(to));
        let ints = source.int_width().zip(target.int_width());
        let floats = source.float_format().zip(target.float_format());
        let is_int = |ty: Id| ty.int_width().is_some();
        let is_float = |ty: Id| ty.float_format().is_some();
        let is_pointer = |ty: Id| ty.address_space().is_some();
        let lanes_convert = match opcode {
            Opcode::Trunc => ints.is_some_and(|(from, to)| from > to),
            Opcode::ZExt | Opcode::SExt => ints.is_some_and(|(from, to)| from < to),
            Opcode::FpTrunc => floats.is_some_and(|(from, to)| from.bits() > to.bits()),
            Opcode::FpExt => floats.is_some_and(|(from, to)| from.bits() < to.bits()),
            Opcode::FpToUi | Opcode::FpToSi => is_float(source) && is_int(target),
            Opcode::UiToFp | Opcode::SiToFp => is_int(source) && is_float(target),
            Opcode::PtrToInt | Opcode::PtrToAddr => is_pointer(source) && is_int(target),
            Opcode::IntToPtr => is_int(source) && is_pointer(target),
            Opcode::AddrSpaceCast => is_pointer(source) && is_pointer(target) && source != target,
            Opcode::BitCast if self.can_bitcast(from, to) => return Ok(()),
            _ => false,
        };
        if lanes_convert && self.lane_count(from) == self.lane_count(to) {
            return Ok(());
        }
        Err(self.invalid_cast(opcode, from, to))
    }

    #[cold]
    fn invalid_cast(&self, opcode: Opcode, from: Id, to: Id) -> Error {
        ErrorKind::InvalidCast { opcode, from: self.type_name(from), to: self.type_name(to) }.into()
    }

    fn can_bitcast(&self, from: Id, to: Id) -> bool {
        let lanes = |ty| self.lane_count(ty).unwrap_or((1, false));
        let (source, target) = (self.scalar_type(from), self.scalar_type(to));
        if source.address_space().is_some() || target.address_space().is_some() {
            return source == target && lanes(from) == lanes(to);
        }
        let size = |ty, lane: Id| {
            let bits = lane.int_width().or(lane.float_format().map(|format| format.bits()));
            let bits = bits.or((lane == Id::X86_AMX).then_some(8192))?;
            let (count, is_scalable) = lanes(ty);
            Some((u64::from(bits) * u64::from(count), is_scalable))
        };
        match size(from, source) {
            Some(bits) => Some(bits) == size(to, target),
            None => from == to && self.read::<TargetShape>(from).is_some(),
        }
    }

    /// The type of a `getelementptr`. An index is its type, and its value if that is a constant or
    /// else [`Id::NONE`].
    #[inline]
    pub(crate) fn gep_type(
        &self,
        source: Id,
        base: Id,
        indices: impl Iterator<Item = (Id, Id)>,
    ) -> Result<Id> {
        let pointer = self.scalar_type(base);
        if pointer.address_space().is_none() {
            return Err(self.unsuitable_type("the base of `getelementptr`", base));
        }
        let (mut result, mut indexed) = (base, source);
        for (position, (ty, value)) in indices.enumerate() {
            if ty.int_width().is_none() {
                result = self.widen_by_index(result, position, ty)?;
            }
            if position > 0 {
                indexed = self.index_into(indexed, position, value)?;
            } else {
                self.check_stride(source)?;
            }
        }
        Ok(result)
    }

    /// What the first index of a `getelementptr` steps over.
    #[inline]
    pub(crate) fn check_stride(&self, source: Id) -> Result<()> {
        if self.has_fixed_size(source)
            || self.is_sized(source) && self.struct_fields(source).is_none()
        {
            return Ok(());
        }
        let role = match self.is_sized(source) {
            true => "what `getelementptr` steps over, as its fields are scalable,",
            false => "what `getelementptr` steps over",
        };
        Err(self.unsuitable_type(role, source))
    }

    /// The type of a `getelementptr` so far, once it has an index that is not a scalar.
    fn widen_by_index(&self, result: Id, position: usize, index: Id) -> Result<Id> {
        let place = format_args!("index {position} of `getelementptr`");
        let shape = self.vector_shape(index).filter(|shape| shape.element.int_width().is_some());
        let shape = shape.ok_or_else(|| self.unsuitable_type(place, index))?;
        let Some(earlier) = self.vector_shape(result) else {
            return self.vector_type_id(VectorShape { element: result, ..shape });
        };
        let expected = self.vector_type_id(VectorShape { element: shape.element, ..earlier })?;
        if index == expected { Ok(result) } else { Err(self.type_mismatch(place, expected, index)) }
    }

    /// The type that index number `position` of a `getelementptr` selects within `ty`.
    #[inline]
    pub(crate) fn index_into(&self, ty: Id, position: usize, index: Id) -> Result<Id> {
        let Some(fields) = self.struct_fields(ty) else {
            let element = self.array_shape(ty).map(|(element, _)| element);
            let element = element.or_else(|| Some(self.vector_shape(ty)?.element));
            let place = format_args!("what index {position} of `getelementptr` selects from");
            return element.ok_or_else(|| self.unsuitable_type(place, ty));
        };
        let Some(field) = self.field_number(index) else {
            return Err(ErrorKind::InvalidFieldIndex { position, ty: self.type_name(ty) }.into());
        };
        match fields.get(field as usize) {
            Some(field) => Ok(Id::from_word(*field)),
            None => Err(ErrorKind::NoSuchField { ty: self.type_name(ty), index: field }.into()),
        }
    }

    /// The value of an `i32`, or of a fixed splat of one.
    #[inline]
    fn field_number(&self, index: Id) -> Option<u64> {
        if index.is_none() {
            return None;
        }
        let scalar = match self.lane_count(self.type_id_of(index)) {
            None => index,
            Some((_, false)) if self.uniform_of(index) == Some(Uniform::Zero) => {
                return (self.scalar_type(self.type_id_of(index)) == Id::I32).then_some(0);
            }
            Some((_, false)) => self.read::<Splat>(index)?.lane,
            Some((_, true)) => return None,
        };
        self.int_value(scalar).filter(|value| value.width() == 32)?.to_u64()
    }

    pub(crate) fn extract_element_type(&self, vector: Id, index: Id) -> Result<Id> {
        let shape = self.vector_operand(vector)?;
        if index.int_width().is_none() {
            return Err(self.unsuitable_type("the index of a lane", index));
        }
        Ok(shape.element)
    }

    pub(crate) fn check_insert_element(&self, vector: Id, element: Id, index: Id) -> Result<()> {
        match self.extract_element_type(vector, index)? {
            expected if expected == element => Ok(()),
            expected => Err(self.type_mismatch("the inserted lane", expected, element)),
        }
    }

    /// The type of a `shufflevector`, from its vectors' types and the constant `mask`.
    pub(crate) fn shuffle_type(&self, left: Id, right: Id, mask: Id) -> Result<Id> {
        let shape = self.vector_operand(left)?;
        if right != left {
            return Err(self.type_mismatch("the second vector", left, right));
        }
        let mask_type = self.type_id_of(mask);
        let mask_shape = self
            .vector_shape(mask_type)
            .filter(|mask| mask.element == Id::I32 && mask.is_scalable == shape.is_scalable)
            .ok_or_else(|| self.unsuitable_type("the mask of this `shufflevector`", mask_type))?;
        let choices = if shape.is_scalable { 1 } else { 2 * u64::from(shape.lanes) };
        if let Some(lane) = self.first_invalid_lane(mask, choices) {
            return Err(ErrorKind::InvalidShuffleMask { lane: lane as u32, choices }.into());
        }
        self.vector_type_id(VectorShape { element: shape.element, ..mask_shape })
    }

    /// The first lane of a vector of `i32` that is not undef, poison or a number below `choices`.
    fn first_invalid_lane(&self, mask: Id, choices: u64) -> Option<usize> {
        let is_invalid = |choice| match self.int_value(choice) {
            Some(value) => value.to_u64().is_none_or(|number| number >= choices),
            None => self.uniform_of(choice).is_none(),
        };
        if let Some(Aggregate { elements, .. }) = self.read::<Aggregate>(mask) {
            ids(elements).position(is_invalid)
        } else if let Some(Data { bytes, .. }) = self.read(mask) {
            let mut numbers = bytes.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes));
            numbers.position(|number| u64::from(number) >= choices)
        } else if let Some(Splat { lane, .. }) = self.read(mask) {
            is_invalid(lane).then_some(0)
        } else {
            self.uniform_of(mask).is_none().then_some(0)
        }
    }

    fn vector_operand(&self, ty: Id) -> Result<VectorShape> {
        self.vector_shape(ty).ok_or_else(|| self.unsuitable_type("the vector operand", ty))
    }
}
