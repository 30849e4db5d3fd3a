//! Arithmetic on `float` and `double`.
//!
//! NaNs and subnormal numbers are left alone, since targets and functions differ on them. A
//! `float` is worked on as a `double`, which is wide enough that rounding twice does no harm.

use std::cmp::Ordering;
use std::num::FpCategory;

use super::integers::Int;
use crate::{Constant, FloatFormat, FloatPredicate, LlvmContext, Opcode, Type};

pub(super) fn binary(
    cx: &LlvmContext,
    opcode: Opcode,
    left: Constant,
    right: Constant,
) -> Option<Constant> {
    let (a, b) = (number(cx, left)?, number(cx, right)?);
    let result = match opcode {
        Opcode::FAdd => a + b,
        Opcode::FSub => a - b,
        Opcode::FMul => a * b,
        Opcode::FDiv => a / b,
        _ => return None,
    };
    constant(cx, cx.type_of(left).ok()?, result)
}

pub(super) fn negate(cx: &LlvmContext, value: Constant) -> Option<Constant> {
    constant(cx, cx.type_of(value).ok()?, -number(cx, value)?)
}

pub(super) fn convert(
    cx: &LlvmContext,
    opcode: Opcode,
    value: Constant,
    to: Type,
) -> Option<Constant> {
    let is_exact = |magnitude: u128| magnitude <= 1 << f64::MANTISSA_DIGITS;
    match opcode {
        Opcode::FpExt | Opcode::FpTrunc => constant(cx, to, number(cx, value)?),
        Opcode::UiToFp => {
            constant(cx, to, Int::of(cx, value).filter(|it| is_exact(it.unsigned))?.unsigned as f64)
        }
        Opcode::SiToFp => {
            let integer = Int::of(cx, value).filter(|it| is_exact(it.signed.unsigned_abs()))?;
            constant(cx, to, integer.signed as f64)
        }
        // A result that does not fit is poison, for which any value will do.
        Opcode::FpToSi => {
            cx.const_int(to, number(cx, value).filter(|it| it.abs() < 1e38)? as i128).ok()
        }
        Opcode::FpToUi => {
            cx.const_int(to, number(cx, value).filter(|it| it.abs() < 1e38)? as u128).ok()
        }
        _ => None,
    }
}

pub(super) fn compare(
    cx: &LlvmContext,
    predicate: FloatPredicate,
    left: Constant,
    right: Constant,
) -> Option<Constant> {
    // A predicate's number has one bit for each outcome that makes it true.
    let outcome = match number(cx, left)?.partial_cmp(&number(cx, right)?)? {
        Ordering::Equal => 1,
        Ordering::Greater => 2,
        Ordering::Less => 4,
    };
    Some(cx.const_bool(predicate as u8 & outcome != 0))
}

fn is_portable(category: FpCategory) -> bool {
    !matches!(category, FpCategory::Nan | FpCategory::Subnormal)
}

fn number(cx: &LlvmContext, constant: Constant) -> Option<f64> {
    let value = cx.float_value(cx.id(constant).ok()?)?;
    match value.format {
        FloatFormat::Float => Some(f32::from_bits(value.bits as u32))
            .filter(|it| is_portable(it.classify()))
            .map(f64::from),
        FloatFormat::Double => {
            Some(f64::from_bits(value.bits as u64)).filter(|it| is_portable(it.classify()))
        }
        _ => None,
    }
}

fn constant(cx: &LlvmContext, ty: Type, value: f64) -> Option<Constant> {
    match cx.id(ty).ok()?.float_format()? {
        FloatFormat::Float if is_portable((value as f32).classify()) => {
            cx.const_f32(value as f32).ok()
        }
        FloatFormat::Double if is_portable(value.classify()) => cx.const_f64(value).ok(),
        _ => None,
    }
}
