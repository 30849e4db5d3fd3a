//! Instructions that end a block, apart from calls and exception handling.

use smallvec::SmallVec;

use super::{FunctionBuilder, invalid};
use crate::error::Result;
use crate::ir::body::{Block, Edge, Instruction, Operation, Value};
use crate::ir::handles::Constant;
use crate::ir::opcode::Opcode;
use crate::store::Id;
use crate::verify::Class;

impl FunctionBuilder<'_> {
    /// Returns `value`.
    #[inline]
    pub fn ret(&mut self, value: impl Into<Value>) -> Result<Instruction> {
        let value = value.into();
        self.build(Opcode::Ret, |b| {
            let value = b.operand_of_type("the returned value", value, b.return_type)?;
            if b.return_type == Id::VOID {
                return Err(invalid("a void result is not a value; call `ret_void`"));
            }
            b.add(Id::VOID, Operation::Return(Some(value)))
        })
    }

    /// Returns from a function that has no result.
    pub fn ret_void(&mut self) -> Result<Instruction> {
        self.build(Opcode::Ret, |b| {
            b.typing().same("the returned value", b.return_type, Id::VOID)?;
            b.add(Id::VOID, Operation::Return(None))
        })
    }

    /// Goes to `target`.
    pub fn br(&mut self, target: Block) -> Result<Instruction> {
        self.build(Opcode::Br, |b| b.add(Id::VOID, Operation::Branch(b.block_index(target)?)))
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
            let condition = b.operand_of_type("the condition", condition, Id::I1)?;
            let (then, otherwise) = (b.block_index(then)?, b.block_index(otherwise)?);
            b.add(Id::VOID, Operation::ConditionalBranch { condition, then, otherwise })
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
            let (value, ty) = b.operand(value)?;
            b.typing().require("the value", ty, Class::Int)?;
            let default = b.block_index(default)?;
            let cases = cases.iter().map(|&(case, target)| b.case(ty, case, target));
            let cases = &cases.collect::<Result<SmallVec<_, 16>>>()?;
            b.add(Id::VOID, Operation::Switch { value, default, cases })
        })
    }

    /// Adds a case to a `switch`.
    pub fn add_case(&mut self, switch: Instruction, case: Constant, target: Block) -> Result<()> {
        self.extend("add_case", Opcode::Switch, switch.into(), |b, switch| {
            let Operation::Switch { value, .. } = b.body.data.operation(b.body.data.value(switch))
            else {
                unreachable!("`extend` checked the opcode")
            };
            b.case(b.view().type_id(value), case, target)
        })
    }

    #[inline]
    fn case(&self, ty: Id, case: Constant, target: Block) -> Result<Edge> {
        let (case, found) = self.operand(case.into())?;
        self.typing().case(ty, case, found)?;
        Ok(Edge::new(case, self.block_index(target)?))
    }

    /// Goes to the [block address](Self::block_address) `address`, which must be one of `targets`.
    pub fn indirect_br(
        &mut self,
        address: impl Into<Value>,
        targets: &[Block],
    ) -> Result<Instruction> {
        let address = address.into();
        self.build(Opcode::IndirectBr, |b| {
            let (address, ty) = b.operand(address)?;
            b.typing().address(ty)?;
            b.add(Id::VOID, Operation::IndirectBranch { address, targets: &b.labels(targets)? })
        })
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(&mut self) -> Result<Instruction> {
        self.build(Opcode::Unreachable, |b| b.add(Id::VOID, Operation::Unreachable))
    }
}
