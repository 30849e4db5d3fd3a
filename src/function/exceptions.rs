//! Exception handling: landing pads, and the funclet pads that Windows and WebAssembly use.
//!
//! Pads may be built in any order, so how they fit together is checked on finishing.

use super::type_rules::Class;
use super::{FunctionBuilder, invalid};
use crate::error::Result;
use crate::ir::body::{Block, DETAIL_HAS_UNWIND, Instruction, Value};
use crate::ir::handles::{Constant, Type};
use crate::ir::opcode::Opcode;
use crate::store::Id;

impl FunctionBuilder<'_> {
    /// Starts a block that an `invoke` unwinds to. A clause of pointer type is a `catch`, and one
    /// of array type a `filter`. `cleanup` is a [flag](Self::set_flags).
    pub fn landing_pad(&mut self, ty: Type, clauses: &[Constant]) -> Result<Value> {
        let built = self.build(Opcode::LandingPad, |b| {
            let ty = b.cx.id(ty)?;
            b.require_data("the result", ty)?;
            for &clause in clauses {
                let found = b.push(clause.into())?;
                if Class::of(found) != Class::Pointer && b.cx.array_shape(found).is_none() {
                    return Err(b.wrong_type("a clause", "a pointer or an array", found));
                }
            }
            Ok(b.head(ty))
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Goes on unwinding with the value of a landing pad.
    pub fn resume(&mut self, exception: impl Into<Value>) -> Result<Instruction> {
        let exception = exception.into();
        let built = self.build(Opcode::Resume, |b| {
            let ty = b.push(exception)?;
            b.require_data("the exception", ty)?;
            Ok(b.head(Id::VOID))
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
            b.push_pad(parent)?;
            unwind.iter().chain(handlers).try_for_each(|&block| b.push_block(block))?;
            Ok(b.head(Id::TOKEN).with_detail(if unwind.is_some() { DETAIL_HAS_UNWIND } else { 0 }))
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Starts a handler of `catch_switch`.
    pub fn catch_pad(&mut self, catch_switch: Value, arguments: &[Value]) -> Result<Value> {
        self.funclet_pad(Opcode::CatchPad, Some(catch_switch), arguments)
    }

    /// Starts a cleanup. `parent` is the enclosing pad, if there is one.
    pub fn cleanup_pad(&mut self, parent: Option<Value>, arguments: &[Value]) -> Result<Value> {
        self.funclet_pad(Opcode::CleanupPad, parent, arguments)
    }

    fn funclet_pad(
        &mut self,
        opcode: Opcode,
        parent: Option<Value>,
        arguments: &[Value],
    ) -> Result<Value> {
        let built = self.build(opcode, |b| {
            b.push_pad(parent)?;
            arguments.iter().try_for_each(|&argument| b.push_any_argument(argument))?;
            Ok(b.head(Id::TOKEN))
        });
        self.note_exceptions(built).map(Value::from)
    }

    /// Ends the handler that `pad` started, and goes to `target`.
    pub fn catch_ret(&mut self, pad: Value, target: Block) -> Result<Instruction> {
        self.leave_pad(Opcode::CatchRet, pad, Some(target))
    }

    /// Ends the cleanup that `pad` started, and unwinds to `unwind` or to the caller.
    pub fn cleanup_ret(&mut self, pad: Value, unwind: Option<Block>) -> Result<Instruction> {
        self.leave_pad(Opcode::CleanupRet, pad, unwind)
    }

    fn leave_pad(&mut self, opcode: Opcode, pad: Value, to: Option<Block>) -> Result<Instruction> {
        let built = self.build(opcode, |b| {
            b.push_pad(Some(pad))?;
            to.into_iter().try_for_each(|block| b.push_block(block))?;
            Ok(b.head(Id::VOID))
        });
        self.note_exceptions(built)
    }

    fn push_pad(&mut self, pad: Option<Value>) -> Result<()> {
        let none = || self.cx.const_zero(self.cx.handle(Id::TOKEN)).map(Value::from);
        self.push_of_type("the pad", pad.map_or_else(none, Ok)?, Id::TOKEN)
    }

    fn note_exceptions(&mut self, built: Result<Instruction>) -> Result<Instruction> {
        self.body.data.needs_personality |= built.is_ok();
        built
    }
}
