//! Integers of any width.

use std::fmt;

use smallvec::SmallVec;

use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{IntValue, WideInt};
use crate::store::Id;

/// Any of Rust's integer types.
pub trait Integer: sealed::Limbs + Copy + fmt::Display {}

mod sealed {
    pub trait Limbs {
        /// The value modulo 2^128, and whether it is negative.
        fn wrapped(self) -> (u128, bool);
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {}

        impl sealed::Limbs for $ty {
            #[inline(always)]
            fn wrapped(self) -> (u128, bool) {
                (self as u128, <$ty>::MIN != 0 && (self as i128) < 0)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// # Constants
impl LlvmContext {
    /// `i1 true` or `i1 false`.
    #[inline]
    pub fn const_bool(&self, value: bool) -> Constant {
        self.store.count_immediate();
        self.handle(if value { Id::TRUE } else { Id::FALSE })
    }

    /// An integer, which must fit its type as signed or as unsigned: `i8` takes -128 to 255.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// assert_eq!(cx.const_int(cx.i8_type(), 255)?, cx.const_int(cx.i8_type(), -1)?);
    /// assert_eq!(cx.const_int(cx.i8_type(), 300).unwrap_err().to_string(), "300 does not fit i8");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn const_int(&self, ty: Type, value: impl Integer) -> Result<Constant> {
        self.store.note_caller();
        let (ty, (bits, is_negative)) = (self.id(ty)?, value.wrapped());
        let significant = if is_negative { !bits << 1 } else { bits };
        let id = match ty.int_width() {
            Some(width @ 1..=64)
                if significant >> 64 == 0 && significant as u64 >> 1 >> (width - 1) == 0 =>
            {
                self.int_id(width, bits as u64)?
            }
            Some(width @ 65..) if significant.unbounded_shr(width) == 0 => {
                self.int_id_past_64_bits(width, bits, is_negative)?
            }
            _ => {
                return Err(self
                    .width_of(ty)
                    .err()
                    .unwrap_or_else(|| self.does_not_fit(value, ty)));
            }
        };
        Ok(self.handle(id))
    }

    /// An integer from its bits, lowest word first. Missing words are zero, and a bit set above the
    /// type's width is an error.
    #[track_caller]
    pub fn const_int_words(&self, ty: Type, words: &[u64]) -> Result<Constant> {
        self.store.note_caller();
        let ty = self.id(ty)?;
        let width = self.width_of(ty)?;
        let top = words.iter().rposition(|word| *word != 0);
        let bits =
            top.map_or(0, |top| (top as u64 + 1) * 64 - u64::from(words[top].leading_zeros()));
        if bits > width.into() {
            return Err(self.does_not_fit(format_args!("a number of {bits} bits"), ty));
        }
        Ok(self.handle(self.int_id_from_words(width, words)?))
    }

    /// The integer whose bits are `value`, cut or zero-extended to `width`.
    #[inline(always)]
    pub(crate) fn int_id(&self, width: u32, value: u64) -> Result<Id> {
        match 64u32.checked_sub(width) {
            Some(spare) => self.signed_int_id(width, (value << spare).cast_signed() >> spare),
            None => self.wide_int_id(width, &[value, 0]),
        }
    }

    /// As [`Self::int_id`], from words.
    pub(crate) fn int_id_from_words(&self, width: u32, words: &[u64]) -> Result<Id> {
        let mut limbs = SmallVec::<u64, 4>::from(words);
        limbs.push(0);
        self.wide_int_id(width, &limbs)
    }

    /// `value` fits `width` as a signed number.
    #[inline(always)]
    pub(crate) fn signed_int_id(&self, width: u32, value: i64) -> Result<Id> {
        if let Some(id) = Id::small_int(width, value) {
            self.store.count_immediate();
            return Ok(id);
        }
        self.intern(IntValue::one_limb_key(width, value))
    }

    #[inline]
    fn int_id_past_64_bits(&self, width: u32, bits: u128, is_negative: bool) -> Result<Id> {
        if width > 128 {
            let sign = u64::from(is_negative).wrapping_neg();
            return self.wide_int_id(width, &[bits as u64, (bits >> 64) as u64, sign]);
        }
        let value = (bits << (128 - width)).cast_signed() >> (128 - width);
        if let Ok(narrow) = i64::try_from(value) {
            return self.signed_int_id(width, narrow);
        }
        self.intern(IntValue::two_limb_key(width, value))
    }

    /// The integer whose bits are the signed `limbs`, at least one, cut or sign-extended to `width`.
    pub(crate) fn wide_int_id(&self, width: u32, limbs: &[u64]) -> Result<Id> {
        let count = width.div_ceil(64) as usize;
        let mut limbs = SmallVec::<u64, 4>::from(&limbs[..limbs.len().min(count)]);
        if let Some(top) = limbs.get_mut(count - 1) {
            let spare = width.wrapping_neg() % 64;
            *top = ((*top << spare).cast_signed() >> spare).cast_unsigned();
        }
        while matches!(limbs[..], [.., below, top] if top.cast_signed() == below.cast_signed() >> 63)
        {
            limbs.pop();
        }
        if let [only] = limbs[..] {
            return self.signed_int_id(width, only.cast_signed());
        }
        self.intern(WideInt::new(width, &limbs).key())
    }

    #[inline(always)]
    fn width_of(&self, ty: Id) -> Result<u32> {
        ty.int_width().ok_or_else(|| self.unsuitable_type("an integer", ty))
    }

    #[cold]
    pub(super) fn does_not_fit(&self, value: impl fmt::Display, ty: Id) -> Error {
        ErrorKind::DoesNotFit { value: value.to_string(), ty: self.type_name(ty) }.into()
    }
}
