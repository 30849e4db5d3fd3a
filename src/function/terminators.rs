//! Instructions that end a block, apart from calls and exception handling.

use super::type_rules::Class;
use super::{FunctionBuilder, invalid};
use crate::error::Result;
use crate::ir::body::{Block, Instruction, Operand, Value};
use crate::ir::handles::Constant;
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;

impl FunctionBuilder<'_> {
    /// Returns `value`.
    #[inline]
    pub fn ret(&mut self, value: impl Into<Value>) -> Result<Instruction> {
        let value = value.into();
        self.build(Opcode::Ret, |b| {
            b.push_of_type("the returned value", value, b.return_type)?;
            if b.return_type == Id::VOID {
                return Err(invalid("a void result is not a value; call `ret_void`"));
            }
            Ok(b.head(Id::VOID))
        })
    }

    /// Returns from a function that has no result.
    pub fn ret_void(&mut self) -> Result<Instruction> {
        self.build(Opcode::Ret, |b| match b.return_type {
            Id::VOID => Ok(b.head(Id::VOID)),
            ty => Err(b.cx.type_mismatch("the returned value", ty, Id::VOID)),
        })
    }

    /// Goes to `target`.
    pub fn br(&mut self, target: Block) -> Result<Instruction> {
        self.build(Opcode::Br, |b| {
            b.push_block(target)?;
            Ok(b.head(Id::VOID))
        })
    }

    /// Goes to `then` if the `i1` is true, and else to `otherwise`.
    #[inline]
    pub fn cond_br(
        &mut self,
        condition: impl Into<Value>,
        then: Block,
        otherwise: Block,
    ) -> Result<Instruction> {
        let condition = condition.into();
        self.build(Opcode::Br, |b| {
            b.push_of_type("the condition", condition, Id::I1)?;
            b.push_block(then)?;
            b.push_block(otherwise)?;
            Ok(b.head(Id::VOID))
        })
    }

    /// Goes to the block of the case that equals the integer `value`, or else to `default`.
    pub fn switch(
        &mut self,
        value: impl Into<Value>,
        default: Block,
        cases: &[(Constant, Block)],
    ) -> Result<Instruction> {
        let value = value.into();
        self.build(Opcode::Switch, |b| {
            let ty = b.push(value)?;
            b.require("the value", ty, Class::Int)?;
            b.push_block(default)?;
            for &(case, target) in cases {
                let case = b.case(case.into(), ty)?;
                b.body.data.words.push(case.0);
                b.push_block(target)?;
            }
            Ok(b.head(Id::VOID))
        })
    }

    /// Adds a case to a `switch`.
    pub fn add_case(&mut self, switch: Instruction, case: Constant, target: Block) -> Result<()> {
        self.extend("add_case", Opcode::Switch, switch.into(), |b, switch| {
            let value = Operand(b.body.data.operand_words(b.body.data.value(switch))[0]);
            let case = b.case(case.into(), b.view().type_id(value))?;
            Ok([case, Operand::block(b.view().block_index(target)?)])
        })
    }

    pub(super) fn case(&self, case: Value, ty: Id) -> Result<Operand> {
        let operand = self.operand_of_type("a case", case, ty)?;
        match operand.as_constant().is_some_and(|id| self.tag_of(id) == Tag::Int) {
            true => Ok(operand),
            false => Err(invalid("a case must be a plain integer")),
        }
    }

    /// Goes to the [block address](Self::block_address) `address`, which must be one of `targets`.
    pub fn indirect_br(
        &mut self,
        address: impl Into<Value>,
        targets: &[Block],
    ) -> Result<Instruction> {
        let address = address.into();
        self.build(Opcode::IndirectBr, |b| {
            b.push_pointer(address)?;
            targets.iter().try_for_each(|&target| b.push_block(target))?;
            Ok(b.head(Id::VOID))
        })
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(&mut self) -> Result<Instruction> {
        self.build(Opcode::Unreachable, |b| Ok(b.head(Id::VOID)))
    }
}
