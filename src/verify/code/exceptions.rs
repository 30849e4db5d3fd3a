//! Which edges may enter a pad, and what each pad and each way out of one must be given.

use super::{Code, invalid};
use crate::error::Result;
use crate::ir::body::{
    BlockIndex, CallSite, ControlFlow, Exits, InstructionIndex, Operand, Operation, ValueData,
};
use crate::ir::opcode::OpFlags;
use crate::ir::opcode::Opcode::{self, CatchPad, CatchSwitch, CleanupPad, LandingPad};
use crate::ir::tag::Tag;
use crate::store::Id;

/// The rules for the pads and terminators of one body.
pub(super) struct Exceptions<'a> {
    code: Code<'a>,
    flow: &'a ControlFlow,
    /// The one type that landing pads give and `resume` takes.
    exception_type: Id,
}

impl<'a> Exceptions<'a> {
    pub(super) fn new(code: Code<'a>, flow: &'a ControlFlow) -> Self {
        Self { code, flow, exception_type: Id::NONE }
    }

    /// Checks a pad or a terminator.
    pub(super) fn check(&mut self, index: InstructionIndex) -> Result<()> {
        let (code, body) = (self.code, self.code.body);
        let value = body.value(index);
        let funclet = |target| code.check_edge(target, &[CleanupPad, CatchSwitch]);
        match body.operation(value) {
            Operation::Call(CallSite { exits: Exits::Invoke { normal, unwind }, .. }) => {
                code.check_edge(normal, &[])?;
                return code.check_edge(unwind, &[LandingPad, CleanupPad, CatchSwitch]);
            }
            Operation::CatchSwitch { parent, handlers, unwind } => {
                code.check_parent(parent)?;
                unwind.into_iter().try_for_each(funclet)?;
                return handlers.iter().try_for_each(|it| code.check_edge(it.block(), &[CatchPad]));
            }
            Operation::CleanupReturn { pad, unwind } => {
                unwind.into_iter().try_for_each(funclet)?;
                return code.check_pad(pad, &[CleanupPad]);
            }
            Operation::LandingPad { clauses } => {
                if clauses.is_empty() && !value.flags.contains(OpFlags::CLEANUP) {
                    return Err(invalid("it needs a clause or the `cleanup` flag"));
                }
                clauses.iter().try_for_each(|&clause| code.check_clause(clause))?;
                self.note_exception(value.ty)?;
            }
            Operation::CatchPad { parent, .. } => {
                code.check_pad(parent, &[CatchSwitch])?;
                let home = code.definition(parent).map(ValueData::block);
                if self.flow.predecessors.of(value.block()).iter().any(|&from| Some(from) != home) {
                    return Err(invalid("only its own catchswitch may enter it"));
                }
            }
            Operation::CleanupPad { parent, .. } => code.check_parent(parent)?,
            Operation::Resume(exception) => self.note_exception(code.type_of(exception))?,
            Operation::CatchReturn { pad, .. } => code.check_pad(pad, &[CatchPad])?,
            // Any other terminator has only plain edges.
            _ => {}
        }
        body.successors(index).try_for_each(|target| code.check_edge(target, &[]))
    }

    fn note_exception(&mut self, ty: Id) -> Result<()> {
        match std::mem::replace(&mut self.exception_type, ty) {
            Id::NONE => Ok(()),
            earlier => self.code.typing().same(
                "the exception, which has one type per function",
                earlier,
                ty,
            ),
        }
    }
}

impl Code<'_> {
    /// The pad that a block starts with. A block with k phis and n edges has k × n operands, so
    /// skipping them for each edge stays linear.
    pub(super) fn pad_of(self, block: BlockIndex) -> Option<InstructionIndex> {
        let opcode = |index| self.body.value(index).opcode;
        let mut instructions = self.body.instructions(block);
        let first =
            instructions.find(|&it| opcode(it) != Opcode::Phi && !opcode(it).is_debug_record());
        first.filter(|&first| opcode(first).is_exception_pad())
    }

    /// Unwinding edges lead to one of the `allowed` pads, and no others lead to any.
    fn check_edge(self, target: BlockIndex, allowed: &[Opcode]) -> Result<()> {
        let fault = |what: &str| invalid(format!("{} {what}", self.body.describe_block(target)));
        match self.pad_of(target) {
            Some(pad) if allowed.contains(&self.body.value(pad).opcode) => Ok(()),
            None if allowed.is_empty() => Ok(()),
            _ if allowed.is_empty() => {
                Err(fault("starts with a pad, so only unwinding may enter it"))
            }
            _ => Err(fault(&format!("must start with a {}", one_of(allowed)))),
        }
    }

    /// What a `cleanuppad` or a `catchswitch` is within.
    pub(crate) fn check_parent(self, parent: Operand) -> Result<()> {
        match self.tag_of(parent) {
            Some(Tag::Undef | Tag::Poison) => Err(invalid("its parent must be a pad or `none`")),
            Some(_) => Ok(()),
            None => self.check_pad(parent, &[CatchPad, CleanupPad]),
        }
    }

    /// The pad that an instruction is within, or leaves.
    pub(crate) fn check_pad(self, pad: Operand, allowed: &[Opcode]) -> Result<()> {
        if self.may_be_made_by(pad, allowed) {
            return Ok(());
        }
        Err(invalid(format!("operand 0 must be a {}", one_of(allowed))))
    }

    /// A `catch` is a pointer, and a `filter` a list of them that is spelled out or zero.
    pub(crate) fn check_clause(self, clause: Operand) -> Result<()> {
        let ty = self.type_of(clause);
        if ty.address_space().is_some() {
            return Ok(());
        }
        if self.cx.array_shape(ty).is_none() {
            return Err(self.typing().wrong_type("a clause", "a pointer or an array", ty));
        }
        match self.tag_of(clause) {
            Some(Tag::Array | Tag::Zero) => Ok(()),
            _ => Err(invalid("a filter must list addresses, or be zero")),
        }
    }
}

/// `a, b or c`.
fn one_of(opcodes: &[Opcode]) -> String {
    let names: Vec<_> = opcodes.iter().map(|opcode| opcode.keyword()).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
