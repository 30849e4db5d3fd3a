//! Constant expressions: the thirteen operations that LLVM 22 allows, folded as it folds them.
//!
//! No fold needs a data layout.

mod binary;
mod cast;
mod gep;
mod lanes;
mod steps;

use std::ops::Range;

pub use gep::GepOptions;

use crate::context::{List, LlvmContext};
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{InRange, Operation};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::store::Id;

/// A constant expression that did not fold.
///
/// ```
/// use llvm_context::{ConstantKind, LlvmContext, Opcode};
///
/// let cx = LlvmContext::new();
/// let address = cx.const_int(cx.i64_type(), 0xB8000)?;
/// let screen = cx.const_cast(Opcode::IntToPtr, address, cx.ptr_type())?;
/// let ConstantKind::Expression(cast) = cx.constant_kind(screen)? else { panic!() };
/// assert_eq!((cast.opcode(), cast.operands().to_vec()), (Opcode::IntToPtr, vec![address]));
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    cx: &'a LlvmContext,
    operation: Operation<'a>,
}

impl<'a> Expression<'a> {
    pub(crate) fn new(cx: &'a LlvmContext, operation: Operation<'a>) -> Self {
        Self { cx, operation }
    }

    /// The operation.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.operation.opcode
    }

    /// The flags. Only `add`, `sub` and `getelementptr` have any.
    #[inline]
    pub fn flags(self) -> OpFlags {
        self.operation.flags
    }

    /// The operands, in the order of the text. A `getelementptr` has its base and then its indices.
    #[inline]
    pub fn operands(self) -> List<'a, Constant> {
        List::new(self.cx, self.operation.operands)
    }

    /// The type that a `getelementptr` steps over.
    #[inline]
    pub fn source_type(self) -> Option<Type> {
        (!self.operation.source.is_none()).then(|| self.cx.handle(self.operation.source))
    }

    /// The `inrange` of a `getelementptr`.
    pub fn in_range(self) -> Option<Range<i64>> {
        self.cx.read(self.operation.range).map(|InRange(range)| range)
    }
}

impl Opcode {
    /// Whether LLVM 22 has a constant expression with this opcode.
    pub(crate) const fn is_constant_expression(self) -> bool {
        use Opcode::*;

        matches!(self, Add | Sub | Xor | GetElementPtr)
            || matches!(self, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast)
            || matches!(self, ExtractElement | InsertElement | ShuffleVector)
    }
}

impl LlvmContext {
    #[inline]
    fn expression_with(&self, opcode: Opcode, id: Id) -> Option<Operation<'_>> {
        self.read::<Operation>(id).filter(|expression| expression.opcode == opcode)
    }

    /// The canonical form of an expression whose operands may have been changed.
    pub(super) fn rebuild_expression(&self, it: Operation<'_>) -> Result<Id> {
        match it.opcode {
            Opcode::GetElementPtr => self.gep_like(it, it.operand(0), &it.operands[1..]),
            Opcode::Add | Opcode::Sub | Opcode::Xor => {
                self.binary_id(it.opcode, it.flags, it.operand(0), it.operand(1))
            }
            Opcode::ExtractElement => self.extract_id(it.operand(0), it.operand(1)),
            Opcode::InsertElement => self.insert_id(it.operand(0), it.operand(1), it.operand(2)),
            Opcode::ShuffleVector => self.shuffle_id(it.operand(0), it.operand(1), it.operand(2)),
            cast => self.cast_id(cast, it.operand(0), it.ty),
        }
    }

    /// Interns an operation that has been checked, and does not fold.
    fn unfolded<const N: usize>(&self, ty: Id, opcode: Opcode, operands: [Id; N]) -> Result<Id> {
        self.intern(Operation::lanes_key(ty, opcode, &operands.map(Id::word)))
    }
}

/// Returns the flags with those that they imply.
#[inline]
fn checked_flags(opcode: Opcode, flags: OpFlags) -> Result<OpFlags> {
    if !opcode.allowed_flags().contains(flags) {
        let flag = (flags - opcode.allowed_flags()).keywords().next().unwrap_or("inbounds");
        return Err(ErrorKind::FlagNotAllowed { opcode, flag }.into());
    }
    let is_inbounds = flags.intersects(OpFlags::INBOUNDS - OpFlags::NUSW);
    Ok(if is_inbounds { flags | OpFlags::INBOUNDS } else { flags })
}
