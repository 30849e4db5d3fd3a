//! Floating-point constants. The key is the bits, so signed zeros and NaN payloads all count.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::Constant;
use crate::ir::node::FloatValue;
use crate::store::Id;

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
        let value = FloatValue { format, bits };
        if format.bits() <= 64 {
            self.intern(value.narrow_key())
        } else {
            self.intern(value.wide_key())
        }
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
