//! Constant expressions: the thirteen operations that LLVM 22 allows, folded as it folds them.
//!
//! A node is a type, a word with the opcode and the flags, and operands. A `getelementptr` has its
//! source type and its `inrange` before the operands. No fold needs a data layout.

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
use crate::ir::opcode::{OpFlags, Opcode};
use crate::ir::tag::Tag;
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
    opcode: Opcode,
    /// All of the node's.
    words: &'a [u32],
}

impl<'a> Expression<'a> {
    /// The operation.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.opcode
    }

    /// The flags. Only `add`, `sub` and `getelementptr` have any.
    #[inline]
    pub fn flags(self) -> OpFlags {
        OpFlags::from_bits_retain(self.words[1] >> 8)
    }

    /// The operands, in the order of the text. A `getelementptr` has its base and then its indices.
    #[inline]
    pub fn operands(self) -> List<'a, Constant> {
        List::new(self.cx, self.operand_words())
    }

    /// The type that a `getelementptr` steps over.
    #[inline]
    pub fn source_type(self) -> Option<Type> {
        self.is_gep().then(|| self.cx.handle(Id::from_word(self.words[gep::SOURCE])))
    }

    /// The `inrange` of a `getelementptr`.
    pub fn in_range(self) -> Option<Range<i64>> {
        self.cx.range_of(Id::from_word(self.is_gep().then(|| self.words[gep::RANGE])?))
    }

    #[inline]
    fn is_gep(self) -> bool {
        self.opcode == Opcode::GetElementPtr
    }

    #[inline]
    fn operand_words(self) -> &'a [u32] {
        &self.words[if self.is_gep() { gep::BASE } else { 2 }..]
    }

    #[inline]
    fn operand(self, index: usize) -> Id {
        Id::from_word(self.operand_words()[index])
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
    /// The value of `id`, if it is an expression.
    #[inline]
    pub(crate) fn expression(&self, id: Id) -> Option<Expression<'_>> {
        let node = id.is_node().then(|| self.node(id))?;
        matches!(node.tag(), Tag::Operation | Tag::GetElementPtr)
            .then(|| self.expression_from(node.words()))?
    }

    #[inline]
    fn expression_from<'a>(&'a self, words: &'a [u32]) -> Option<Expression<'a>> {
        Some(Expression { cx: self, opcode: Opcode::from_index(*words.get(1)? as u8)?, words })
    }

    #[inline]
    fn expression_with(&self, opcode: Opcode, id: Id) -> Option<Expression<'_>> {
        self.expression(id).filter(|expression| expression.opcode == opcode)
    }

    /// The canonical form of the expression whose node would have `words`.
    pub(super) fn rebuild_expression(&self, words: &[u32]) -> Result<Id> {
        let it =
            self.expression_from(words).ok_or(ErrorKind::InvalidHandle { what: "constant" })?;
        match it.opcode {
            Opcode::GetElementPtr => self.gep_like(it, it.operand(0), &it.operand_words()[1..]),
            Opcode::Add | Opcode::Sub | Opcode::Xor => {
                self.binary_id(it.opcode, it.flags(), it.operand(0), it.operand(1))
            }
            Opcode::ExtractElement => self.extract_id(it.operand(0), it.operand(1)),
            Opcode::InsertElement => self.insert_id(it.operand(0), it.operand(1), it.operand(2)),
            Opcode::ShuffleVector => self.shuffle_id(it.operand(0), it.operand(1), it.operand(2)),
            cast => self.cast_id(cast, it.operand(0), Id::from_word(words[0])),
        }
    }

    /// Interns an operation that has been checked, and does not fold.
    fn unfolded<const N: usize>(&self, ty: Id, opcode: Opcode, operands: [Id; N]) -> Result<Id> {
        let head = [ty.word(), opcode_word(opcode, OpFlags::empty())];
        self.intern(Tag::Operation, head, &operands.map(Id::word))
    }
}

#[inline]
fn opcode_word(opcode: Opcode, flags: OpFlags) -> u32 {
    opcode as u32 | flags.bits() << 8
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
