//! Exception handling: landing pads, and the funclet pads that Windows and WebAssembly use.
//!
//! Pads may be built in any order, so how they nest is checked on finishing.

use smallvec::SmallVec;

use super::{FunctionBuilder, invalid};
use crate::error::Result;
use crate::ir::body::{Block, Instruction, Operand, Operation, Value};
use crate::ir::handles::{Constant, Type};
use crate::ir::opcode::Opcode;
use crate::store::Id;

impl FunctionBuilder<'_> {
    /// Starts a block that an `invoke` unwinds to. A clause of pointer type is a `catch`, and one
    /// of array type a `filter`. `cleanup` is a [flag](Self::set_flags).
    pub fn landing_pad(&mut self, ty: Type, clauses: &[Constant]) -> Result<Value> {
        let built = self.build(Opcode::LandingPad, |b| {
            let ty = b.cx.id(ty)?;
            b.typing().require_data("the result", ty)?;
            let clauses = clauses.iter().map(|&clause| {
                let (clause, _) = b.operand(clause.into())?;
                b.view().code().check_clause(clause).map(|()| clause)
            });
            let clauses = &clauses.collect::<Result<SmallVec<_, 4>>>()?;
            b.add(ty, Operation::LandingPad { clauses })
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Goes on unwinding with the value of a landing pad.
    pub fn resume(&mut self, exception: impl Into<Value>) -> Result<Instruction> {
        let exception = exception.into();
        let built = self.build(Opcode::Resume, |b| {
            let (exception, ty) = b.operand(exception)?;
            b.typing().require_data("the exception", ty)?;
            b.add(Id::VOID, Operation::Resume(exception))
        });
        self.note_exceptions(built)
    }

    /// Offers an exception to `handlers`, then unwinds to `unwind` or to the caller. `parent` is
    /// the enclosing pad, if there is one.
    pub fn catch_switch(
        &mut self,
        parent: Option<Value>,
        handlers: &[Block],
        unwind: Option<Block>,
    ) -> Result<Value> {
        let built = self.build(Opcode::CatchSwitch, |b| {
            if handlers.is_empty() {
                return Err(invalid("it needs a handler"));
            }
            let (parent, handlers) = (b.parent(parent)?, &b.labels(handlers)?);
            let unwind = unwind.map(|block| b.block_index(block)).transpose()?;
            b.add(Id::TOKEN, Operation::CatchSwitch { parent, handlers, unwind })
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Starts a handler of `catch_switch`.
    pub fn catch_pad(&mut self, catch_switch: Value, arguments: &[Value]) -> Result<Value> {
        let built = self.build(Opcode::CatchPad, |b| {
            let (parent, arguments) =
                (b.pad(catch_switch, Opcode::CatchSwitch)?, &b.free_arguments(arguments)?);
            b.add(Id::TOKEN, Operation::CatchPad { parent, arguments })
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Starts a cleanup. `parent` is the enclosing pad, if there is one.
    pub fn cleanup_pad(&mut self, parent: Option<Value>, arguments: &[Value]) -> Result<Value> {
        let built = self.build(Opcode::CleanupPad, |b| {
            let (parent, arguments) = (b.parent(parent)?, &b.free_arguments(arguments)?);
            b.add(Id::TOKEN, Operation::CleanupPad { parent, arguments })
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Ends the handler that `pad` started, and goes to `target`.
    pub fn catch_ret(&mut self, pad: Value, target: Block) -> Result<Instruction> {
        let built = self.build(Opcode::CatchRet, |b| {
            let (pad, target) = (b.pad(pad, Opcode::CatchPad)?, b.block_index(target)?);
            b.add(Id::VOID, Operation::CatchReturn { pad, target })
        });
        self.note_exceptions(built)
    }

    /// Ends the cleanup that `pad` started, and unwinds to `unwind` or to the caller.
    pub fn cleanup_ret(&mut self, pad: Value, unwind: Option<Block>) -> Result<Instruction> {
        let built = self.build(Opcode::CleanupRet, |b| {
            let pad = b.pad(pad, Opcode::CleanupPad)?;
            let unwind = unwind.map(|block| b.block_index(block)).transpose()?;
            b.add(Id::VOID, Operation::CleanupReturn { pad, unwind })
        });
        self.note_exceptions(built)
    }

    fn parent(&self, pad: Option<Value>) -> Result<Operand> {
        let none = || self.cx.const_zero(self.cx.handle(Id::TOKEN)).map(Value::from);
        let parent = self.operand_of_type("the pad", pad.map_or_else(none, Ok)?, Id::TOKEN)?;
        self.view().code().check_parent(parent).map(|()| parent)
    }

    fn pad(&self, pad: Value, opcode: Opcode) -> Result<Operand> {
        let pad = self.operand_of_type("the pad", pad, Id::TOKEN)?;
        self.view().code().check_pad(pad, &[opcode]).map(|()| pad)
    }

    fn note_exceptions(&mut self, built: Result<Instruction>) -> Result<Instruction> {
        self.body.data.needs_personality |= built.is_ok();
        built
    }
}
