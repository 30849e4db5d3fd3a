//! Operands that stand for integers: sizes, bounds and the values of enumerators.
//!
//! Each number has one stored form, so that nodes which print alike are one node.

use smallvec::SmallVec;

use crate::ir::debug::Integers;
use crate::ir::node::DebugFields;
use crate::store::Id;
use crate::{LlvmContext, Result, dwarf};

impl LlvmContext {
    /// The operand for `value`, which is in the field's range.
    #[inline(always)]
    pub(super) fn integer_operand(&self, integers: Integers, value: i128) -> Result<Id> {
        match integers {
            Integers::Size | Integers::Wide if value == 0 => Ok(Id::NONE),
            Integers::Expression => self.intern_expression(&[dwarf::DW_OP_consts, value as u64]),
            Integers::Wide if i64::try_from(value).is_err() => {
                self.wide_int_id(128, &[value as u64, (value >> 64) as u64])
            }
            _ => self.signed_int_id(64, value as i64),
        }
    }

    /// The stored form of an operand, unless the field cannot take it.
    pub(super) fn canonical_operand(&self, integers: Integers, id: Id) -> Result<Option<Id>> {
        let Some(integer) = self.int_value(id) else {
            return Ok((integers != Integers::Wide).then_some(id));
        };
        let value = match integers {
            Integers::Size => integer.to_u64().map(i128::from),
            Integers::Bound => integer.to_i64().map(i128::from),
            Integers::Wide if integer.to_i128().is_none() => {
                let limbs: SmallVec<u64, 4> = integer.signed_words().collect();
                return self.wide_int_id(limbs.len() as u32 * 64, &limbs).map(Some);
            }
            Integers::Wide => integer.to_i128(),
            _ => return Ok(Some(id)),
        };
        value.map(|value| self.integer_operand(integers, value)).transpose()
    }

    /// The reverse of [`Self::integer_operand`].
    #[inline]
    pub(crate) fn operand_as_integer(&self, integers: Integers, id: Id) -> Option<i128> {
        match integers {
            Integers::Size | Integers::Wide if id.is_none() => Some(0),
            _ if id.is_none() => None,
            Integers::Wide => self.int_value(id)?.to_i128(),
            Integers::Expression => {
                let mut elements = self.read::<DebugFields>(id)?.elements();
                let is_constant =
                    elements.len() == 2 && elements.next() == Some(dwarf::DW_OP_consts);
                elements.next().filter(|_| is_constant).map(|value| value.cast_signed().into())
            }
            _ => {
                let value = self.int_value(id).filter(|integer| integer.width() == 64)?.to_i64()?;
                Some(if integers == Integers::Size { (value as u64).into() } else { value.into() })
            }
        }
    }
}
