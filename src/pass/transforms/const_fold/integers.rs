//! Arithmetic on integers of up to 128 bits.
//!
//! Where a flag such as `nsw` makes the result poison, any value will do, so flags are not read.

use crate::{Constant, IntPredicate, LlvmContext, Opcode, Type};

/// One integer, read both ways.
#[derive(Clone, Copy)]
pub(super) struct Int {
    pub(super) width: u32,
    pub(super) unsigned: u128,
    pub(super) signed: i128,
}

impl Int {
    pub(super) fn of(cx: &LlvmContext, constant: Constant) -> Option<Self> {
        let value = cx.int_value(cx.id(constant).ok()?).filter(|value| value.width() <= 128)?;
        Some(Self { width: value.width(), unsigned: value.to_u128()?, signed: value.to_i128()? })
    }
}

pub(super) fn binary(
    cx: &LlvmContext,
    opcode: Opcode,
    left: Constant,
    right: Constant,
) -> Option<Constant> {
    let (a, b) = (Int::of(cx, left)?, Int::of(cx, right)?);
    let shift = || u32::try_from(b.unsigned).ok().filter(|&shift| shift < a.width);
    let overflows = b.signed == -1 && a.unsigned == 1 << (a.width - 1);
    let bits = match opcode {
        Opcode::Add => a.unsigned.wrapping_add(b.unsigned),
        Opcode::Sub => a.unsigned.wrapping_sub(b.unsigned),
        Opcode::Mul => a.unsigned.wrapping_mul(b.unsigned),
        Opcode::UDiv => a.unsigned.checked_div(b.unsigned)?,
        Opcode::URem => a.unsigned.checked_rem(b.unsigned)?,
        Opcode::SDiv if !overflows => a.signed.checked_div(b.signed)?.cast_unsigned(),
        Opcode::SRem if !overflows => a.signed.checked_rem(b.signed)?.cast_unsigned(),
        Opcode::Shl => a.unsigned << shift()?,
        Opcode::LShr => a.unsigned >> shift()?,
        Opcode::AShr => (a.signed >> shift()?).cast_unsigned(),
        Opcode::And => a.unsigned & b.unsigned,
        Opcode::Or => a.unsigned | b.unsigned,
        Opcode::Xor => a.unsigned ^ b.unsigned,
        _ => return None,
    };
    cx.const_int(cx.type_of(left).ok()?, bits & u128::MAX >> (128 - a.width)).ok()
}

pub(super) fn extend(
    cx: &LlvmContext,
    opcode: Opcode,
    value: Constant,
    to: Type,
) -> Option<Constant> {
    match opcode {
        Opcode::ZExt => cx.const_int(to, Int::of(cx, value)?.unsigned).ok(),
        Opcode::SExt => cx.const_int(to, Int::of(cx, value)?.signed).ok(),
        _ => None,
    }
}

pub(super) fn compare(
    cx: &LlvmContext,
    predicate: IntPredicate,
    left: Constant,
    right: Constant,
) -> Option<Constant> {
    let (a, b) = (Int::of(cx, left)?, Int::of(cx, right)?);
    Some(cx.const_bool(match predicate {
        IntPredicate::Eq => a.unsigned == b.unsigned,
        IntPredicate::Ne => a.unsigned != b.unsigned,
        IntPredicate::Ugt => a.unsigned > b.unsigned,
        IntPredicate::Uge => a.unsigned >= b.unsigned,
        IntPredicate::Ult => a.unsigned < b.unsigned,
        IntPredicate::Ule => a.unsigned <= b.unsigned,
        IntPredicate::Sgt => a.signed > b.signed,
        IntPredicate::Sge => a.signed >= b.signed,
        IntPredicate::Slt => a.signed < b.signed,
        IntPredicate::Sle => a.signed <= b.signed,
    }))
}
