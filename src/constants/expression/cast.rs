//! `trunc`, `ptrtoint`, `ptrtoaddr`, `inttoptr`, `bitcast` and `addrspacecast`.

use smallvec::SmallVec;

use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{Operation, Uniform, VectorShape};
use crate::ir::opcode::{Opcode, Shape};
use crate::store::Id;

impl LlvmContext {
    /// `trunc`, `ptrtoint`, `ptrtoaddr`, `inttoptr`, `bitcast` or `addrspacecast`.
    #[track_caller]
    pub fn const_cast(
        &self,
        opcode: Opcode,
        value: impl Into<Constant>,
        to: Type,
    ) -> Result<Constant> {
        self.store.note_caller();
        if opcode.shape() != Shape::Cast || !opcode.is_constant_expression() {
            return Err(ErrorKind::NoSuchExpression { opcode, family: "cast" }.into());
        }
        Ok(self.handle(self.cast_id(opcode, self.id(value.into())?, self.id(to)?)?))
    }

    pub(crate) fn cast_id(&self, opcode: Opcode, value: Id, to: Id) -> Result<Id> {
        self.intern_unless(Operation::cast_key(opcode, value, to), move || {
            self.check_cast(opcode, self.operand_type(value)?, to)?;
            self.fold_cast(opcode, value, to)
        })
    }

    fn fold_cast(&self, opcode: Opcode, value: Id, to: Id) -> Result<Option<Id>> {
        let from = self.type_id_of(value);
        if from == to {
            return Ok(Some(value));
        }
        match self.uniform_of(value) {
            Some(Uniform::Zero) if opcode == Opcode::AddrSpaceCast || to == Id::X86_AMX => {}
            Some(uniform) => return self.uniform_id(uniform, to).map(Some),
            None => {}
        }
        if let Some(inner) =
            self.read::<Operation>(value).filter(|inner| absorbs(inner.opcode, opcode))
        {
            // Two address-space casts can undo each other, which one cannot express.
            let original = inner.operand(0);
            if self.type_id_of(original) == to {
                return Ok(Some(original));
            }
            return self.cast_id(inner.opcode, original, to).map(Some);
        }
        if self.lane_count(from).is_some_and(|lanes| Some(lanes) == self.lane_count(to)) {
            let cast = |lane| self.cast_id(opcode, lane, self.scalar_type(to));
            return match self.splat_lane(value)? {
                Some(lane) => self.splat_id(to, cast(lane)?).map(Some),
                None => self.vector_by_lane(to, |lane| cast(self.lane(value, lane)?)),
            };
        }
        match (opcode, self.int_value(value).zip(to.int_width())) {
            (Opcode::Trunc, Some((number, width))) => {
                self.take_fold_steps(number.signed_words().len())?;
                let limbs: SmallVec<u64, 4> = number.signed_words().collect();
                self.wide_int_id(width, &limbs).map(Some)
            }
            (Opcode::BitCast, _) => self.fold_bitcast(value, to),
            _ => Ok(None),
        }
    }

    fn fold_bitcast(&self, value: Id, to: Id) -> Result<Option<Id>> {
        if to != Id::X86_AMX && self.is_all_ones(self.splat_lane(value)?.unwrap_or(value)) {
            return self.all_ones(to).map(Some);
        }
        let (int, float) = (self.int_value(value), self.float_value(value));
        if self.vector_shape(to).is_some() && (int.is_some() || float.is_some()) {
            let shape =
                VectorShape { element: self.type_id_of(value), lanes: 1, is_scalable: false };
            let wrapped = self.splat_id(self.vector_type_id(shape)?, value)?;
            return self.cast_id(Opcode::BitCast, wrapped, to).map(Some);
        }
        // The order of the two halves of a `ppc_fp128` depends on the target.
        let is_portable = |format: &FloatFormat| *format != FloatFormat::PpcFp128;
        if let Some(bits) = int.and_then(|int| int.to_u128())
            && let Some(format) = to.float_format().filter(is_portable)
        {
            return self.float_id(format, bits).map(Some);
        }
        let float = float.filter(|float| is_portable(&float.format)).zip(to.int_width());
        let words = |bits: u128| [bits as u64, (bits >> 64) as u64];
        float.map(|(float, width)| self.int_id_from_words(width, &words(float.bits))).transpose()
    }

    fn is_all_ones(&self, scalar: Id) -> bool {
        self.int_value(scalar).is_some_and(|int| int.to_i64() == Some(-1))
            || self.float_value(scalar).is_some_and(|it| it.bits.count_ones() == it.format.bits())
    }

    /// `ty` is a number type, or a vector of one.
    fn all_ones(&self, ty: Id) -> Result<Id> {
        let element = self.scalar_type(ty);
        let lane = match element.float_format() {
            Some(format) => self.float_id(format, u128::MAX >> (128 - format.bits()))?,
            None => self.signed_int_id(element.int_width().unwrap_or(1), -1)?,
        };
        if element == ty { Ok(lane) } else { self.splat_id(ty, lane) }
    }
}

/// Whether the cast `inner` can go straight to the type that `outer` then converts to.
fn absorbs(inner: Opcode, outer: Opcode) -> bool {
    use Opcode::{AddrSpaceCast, BitCast, PtrToInt, Trunc};

    matches!(
        (inner, outer),
        (Trunc | PtrToInt, Trunc) | (BitCast, BitCast) | (AddrSpaceCast, AddrSpaceCast)
    )
}
