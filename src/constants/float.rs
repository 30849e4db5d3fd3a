//! Floating-point constants. The key is the bits, so signed zeros and NaN payloads all count.

use super::int::{join, number_key, split};
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::Constant;
use crate::ir::tag::Tag;
use crate::store::{Id, NO_TAIL};

/// A floating-point constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatValue {
    /// Its format.
    pub format: FloatFormat,
    /// Its bits, from the low end.
    pub bits: u128,
}

impl LlvmContext {
    /// A `float`.
    #[inline]
    #[track_caller]
    pub fn const_f32(&self, value: f32) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.float_id(FloatFormat::Float, value.to_bits().into())?))
    }

    /// A `double`.
    #[inline]
    #[track_caller]
    pub fn const_f64(&self, value: f64) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.float_id(FloatFormat::Double, value.to_bits().into())?))
    }

    /// A value of any format, from its bits. They are kept exactly, except that an `x86_fp80`
    /// encoding that the x87 never produces is normalised, as in LLVM.
    #[track_caller]
    pub fn const_float_bits(&self, format: FloatFormat, bits: u128) -> Result<Constant> {
        self.store.note_caller();
        if bits.unbounded_shr(format.bits()) != 0 {
            return Err(self.does_not_fit(format_args!("{bits:#x}"), Id::float_type(format)));
        }
        Ok(self.handle(self.float_id(format, bits)?))
    }

    /// `bits` fit the format.
    #[inline(always)]
    pub(crate) fn float_id(&self, format: FloatFormat, bits: u128) -> Result<Id> {
        let bits = if format == FloatFormat::X86Fp80 { normalise_x87(bits) } else { bits };
        let ty = Id::float_type(format);
        if format.bits() <= 64 {
            return Ok(self.store.intern(number_key(Tag::Float, ty, bits as u64))?);
        }
        let ([a, b], [c, d]) = (split(bits as u64), split((bits >> 64) as u64));
        self.intern(Tag::Float, [ty.word(), a, b, c, d], NO_TAIL)
    }

    /// The value of `id`, if it is a floating-point constant.
    #[inline]
    pub(crate) fn float_value(&self, id: Id) -> Option<FloatValue> {
        let node = id.is_node().then(|| self.node(id)).filter(|node| node.tag() == Tag::Float)?;
        let limb = |at| u128::from(join([node.word_at(at), node.word_at(at + 1)]));
        Some(FloatValue { format: node.id_at(0).float_format()?, bits: limb(1) | limb(3) << 64 })
    }
}

/// The x87 stores its integer bit, which can therefore contradict the exponent.
fn normalise_x87(bits: u128) -> u128 {
    const EXPONENT: u128 = 0x7FFF << 64;
    match (bits & EXPONENT == 0, bits & 1 << 63 != 0) {
        (true, true) => bits | 1 << 64,
        (false, false) => bits | EXPONENT,
        _ => bits,
    }
}
