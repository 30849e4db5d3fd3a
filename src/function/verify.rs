//! The checks that need the whole body: the order within blocks, edges, phis and dominance.
//!
//! Types were checked as each instruction was built. All of this is linear in the size of the
//! body, apart from the dominator tree and the sorting of switch cases.

use std::cell::OnceCell;

use super::{BodyView, ControlFlow, Dominators, invalid};
use crate::CallingConvention;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{
    BlockIndex, BodyData, CallSite, Edge, Exits, InstructionIndex, Operand, OperandKind, Operation,
    PerBlock, PerValue, Place, ValueData, links,
};
use crate::ir::opcode::{OpFlags, Opcode, Shape};
use crate::ir::tag::Tag;
use crate::store::Id;

pub(crate) fn verify(view: BodyView<'_>, flow: &ControlFlow) -> Result<()> {
    verify_with(view, flow, OnceCell::new())
}

/// For a caller that may have the dominator tree already.
pub(super) fn verify_with(
    view: BodyView<'_>,
    flow: &ControlFlow,
    dominators: OnceCell<Dominators>,
) -> Result<()> {
    let body = view.data;
    if body.first_block.is_none() {
        return Err(view.error_in("its body".into(), None, ErrorKind::EmptyBody.into()));
    }
    for block in body.block_order() {
        if body.terminator(block).is_none() {
            return Err(view.error_in_block(block, ErrorKind::MissingTerminator.into()));
        }
    }
    if !flow.predecessors.of(body.first_block).is_empty() {
        let cause = invalid("the entry block cannot be branched to");
        return Err(view.error_in_block(body.first_block, cause));
    }
    let mut verifier = Verifier {
        view,
        body,
        flow,
        dominators,
        passed_in: vec![BlockIndex::NONE; body.values.len()].into(),
        edges: PerBlock::default(),
        has_one_way_in: PerBlock::default(),
        exception_type: Id::NONE,
    };
    body.block_order().try_for_each(|block| verifier.check_block(block))
}

struct Verifier<'a> {
    view: BodyView<'a>,
    body: &'a BodyData,
    flow: &'a ControlFlow,
    dominators: OnceCell<Dominators>,
    /// The block of each instruction that the walk has been through. An `invoke` has none, since
    /// its result does not reach all that its block dominates.
    passed_in: PerValue<BlockIndex>,
    /// Per block, while one phi is checked: the edges from it not yet seen, and the value they carry.
    edges: PerBlock<(u32, Option<Operand>)>,
    /// The blocks known to be entered by a single edge, loops through them aside.
    has_one_way_in: PerBlock<bool>,
    /// The one type that landing pads give and `resume` takes.
    exception_type: Id,
}

/// How far into a block the walk is.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Phis,
    DebugRecords,
    Instructions,
}

impl Verifier<'_> {
    fn check_block(&mut self, block: BlockIndex) -> Result<()> {
        let mut stage = Stage::Phis;
        for index in self.body.instructions(block) {
            let value = self.body.value(index);
            if self.is_plainly_sound(block, value) {
                stage = Stage::Instructions;
            } else {
                let checked = self.check_instruction(block, index, &mut stage);
                checked.map_err(|cause| self.view.error_at(index, cause))?;
            }
            self.passed_in[index] =
                if value.opcode == Opcode::Invoke { BlockIndex::NONE } else { block };
        }
        Ok(())
    }

    /// Most instructions have no rule of their own, and use only what came just before.
    #[inline(always)]
    fn is_plainly_sound(&self, block: BlockIndex, value: &ValueData) -> bool {
        let has_rules = value.opcode == Opcode::Phi
            || matches!(value.opcode.shape(), Shape::Terminator | Shape::Pad | Shape::DebugRecord)
            || value.flags.contains(OpFlags::MUSTTAIL);
        !has_rules
            && self.body.operands(value).iter().all(|operand| match operand.as_instruction() {
                Some(definition) => self.has_passed(definition, block),
                None => !matches!(operand.kind(), OperandKind::Metadata(_)),
            })
    }

    /// Whether the walk has met `definition` in `block` or in the entry block.
    #[inline(always)]
    fn has_passed(&self, definition: InstructionIndex, block: BlockIndex) -> bool {
        [block, self.body.first_block].contains(&self.passed_in[definition])
    }

    #[inline(never)]
    fn check_instruction(
        &mut self,
        block: BlockIndex,
        index: InstructionIndex,
        stage: &mut Stage,
    ) -> Result<()> {
        let value = self.body.value(index);
        let opcode = value.opcode;
        if opcode == Opcode::Phi {
            if *stage != Stage::Phis {
                return Err(invalid("phis must come first in their block"));
            }
            return self.check_phi(block, value);
        }
        if opcode.is_debug_record() {
            if *stage == Stage::Phis {
                *stage = Stage::DebugRecords;
            }
            return self.check_described(value);
        }
        if opcode.is_exception_pad() {
            if *stage == Stage::Instructions || block == self.body.first_block {
                return Err(invalid("a pad must follow the phis of a block other than the entry"));
            }
        }
        *stage = Stage::Instructions;
        for (number, operand) in self.body.operands(value).iter().enumerate() {
            if let Some(definition) = operand.as_instruction() {
                if !self.has_passed(definition, block) {
                    self.check_dominance(definition, block, number, None)?;
                }
            } else if let OperandKind::Metadata(index) = operand.kind() {
                self.check_described(self.body.value(index))?;
            }
        }
        self.check_operation(block, index)
    }

    fn check_operation(&mut self, block: BlockIndex, index: InstructionIndex) -> Result<()> {
        use Opcode::{CatchPad, CatchSwitch, CleanupPad, LandingPad};
        let value = self.body.value(index);
        let funclet = |target| self.check_edge(target, &[CleanupPad, CatchSwitch]);
        match self.body.operation(value) {
            Operation::Call(CallSite { exits: Exits::Invoke { normal, unwind }, .. }) => {
                self.check_edge(normal, &[])?;
                return self.check_edge(unwind, &[LandingPad, CleanupPad, CatchSwitch]);
            }
            Operation::CatchSwitch { parent, handlers, unwind } => {
                self.check_parent(parent)?;
                unwind.into_iter().try_for_each(funclet)?;
                return handlers.iter().try_for_each(|it| self.check_edge(it.block(), &[CatchPad]));
            }
            Operation::CleanupReturn { pad, unwind } => {
                unwind.into_iter().try_for_each(funclet)?;
                return self.check_pad_operand(pad, &[CleanupPad]);
            }
            Operation::LandingPad { clauses } => {
                if clauses.is_empty() && !value.flags.contains(OpFlags::CLEANUP) {
                    return Err(invalid("it needs a clause or the `cleanup` flag"));
                }
                self.check_exception_type(value.ty)?;
            }
            Operation::CatchPad { parent, .. } => {
                self.check_pad_operand(parent, &[CatchSwitch])?;
                let home = parent.as_instruction().map(|parent| self.body.value(parent).block());
                if self.flow.predecessors.of(block).iter().any(|&from| Some(from) != home) {
                    return Err(invalid("only its own catchswitch may enter it"));
                }
            }
            Operation::CleanupPad { parent, .. } => self.check_parent(parent)?,
            Operation::Switch { cases, .. } => check_cases(cases)?,
            Operation::Resume(exception) => {
                self.check_exception_type(self.view.type_id(exception))?
            }
            Operation::CatchReturn { pad, .. } => self.check_pad_operand(pad, &[CatchPad])?,
            _ if value.flags.contains(OpFlags::MUSTTAIL) => self.check_must_tail(index)?,
            _ => {}
        }
        if !self.body.needs_personality {
            return Ok(());
        }
        self.body.successors(index).try_for_each(|target| self.check_edge(target, &[]))
    }

    /// Debug records and metadata may describe any value that exists, dominating or not.
    fn check_described(&self, value: &ValueData) -> Result<()> {
        for (number, operand) in self.body.operands(value).iter().enumerate() {
            match operand.kind() {
                OperandKind::Instruction(index) => _ = self.home_block(index, number)?,
                // Metadata values do not nest, so this goes one level down.
                OperandKind::Metadata(index) => self.check_described(self.body.value(index))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn home_block(&self, definition: InstructionIndex, number: usize) -> Result<BlockIndex> {
        let place = self.body.value(definition).place;
        place.block().ok_or_else(|| match place {
            Place::ERASED => ErrorKind::ErasedOperand { operand: number }.into(),
            _ => ErrorKind::UnresolvedPlaceholder { operand: number }.into(),
        })
    }

    /// Checks a use in `block`. For a phi, that is the incoming block, and `phi_block` is its own.
    fn check_dominance(
        &mut self,
        definition: InstructionIndex,
        block: BlockIndex,
        number: usize,
        phi_block: Option<BlockIndex>,
    ) -> Result<()> {
        let home = self.home_block(definition, number)?;
        let value = self.body.value(definition);
        let dominates = if value.opcode == Opcode::Invoke
            && let Exits::Invoke { normal, .. } = self.body.call_site(value).exits
        {
            (home == block && phi_block == Some(normal))
                || (self.dominators().index_dominates(normal, block)
                    && self.is_only_entered_from(normal, home))
        } else if home == block {
            phi_block.is_some()
        } else {
            home == self.body.first_block || self.dominators().index_dominates(home, block)
        };
        if dominates || !self.dominators().index_is_reachable(block) {
            return Ok(());
        }
        let defined = self.view.describe_instruction(definition);
        Err(ErrorKind::NotDominated { operand: number, definition: defined }.into())
    }

    /// The result of an `invoke` exists only along its normal edge.
    fn is_only_entered_from(&mut self, block: BlockIndex, from: BlockIndex) -> bool {
        let dominators = self.dominators.get_or_init(|| Dominators::new(self.flow));
        if dominators.index_dominates(block, from) {
            return false;
        }
        self.has_one_way_in.resize(self.body.blocks.len(), false);
        let known = &mut self.has_one_way_in[block];
        let mut predecessors = self.flow.predecessors.of(block).iter();
        *known = *known || predecessors.all(|&p| p == from || dominators.index_dominates(block, p));
        *known
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.flow))
    }

    fn check_phi(&mut self, block: BlockIndex, phi: &ValueData) -> Result<()> {
        let predecessors = self.flow.predecessors.of(block);
        self.edges.resize(self.body.blocks.len(), (0, None));
        for &from in predecessors {
            let edge = &mut self.edges[from];
            *edge = (edge.0 + 1, None);
        }
        let view = self.view;
        let fault = |from: BlockIndex, reason| {
            ErrorKind::PhiMismatch { block: view.describe_block(from), reason }.into()
        };
        for (pair, edge) in self.body.incoming(phi).iter().enumerate() {
            let (operand, from) = (edge.value, edge.block());
            let (unseen, carried) = &mut self.edges[from];
            if *unseen == 0 {
                return Err(match predecessors.contains(&from) {
                    true => fault(from, "is listed more often than it branches here"),
                    false => fault(from, "is listed, but is not a predecessor"),
                });
            }
            *unseen -= 1;
            if *carried.get_or_insert(operand) != operand {
                return Err(fault(from, "is listed with two different values"));
            }
            if let Some(definition) = operand.as_instruction() {
                self.check_dominance(definition, from, Edge::value_number(pair), Some(block))?;
            }
        }
        match predecessors.iter().find(|&&from| self.edges[from].0 > 0) {
            Some(&from) => Err(fault(from, "branches here, but that edge has no incoming value")),
            None => Ok(()),
        }
    }

    /// Unwinding edges lead to pads, and no others do.
    #[inline]
    fn check_edge(&self, target: BlockIndex, allowed: &[Opcode]) -> Result<()> {
        let fault = |what: &str| invalid(format!("{} {what}", self.view.describe_block(target)));
        match self.pad_of(target) {
            Some(pad) if allowed.contains(&pad) => Ok(()),
            None if allowed.is_empty() => Ok(()),
            _ if allowed.is_empty() => {
                Err(fault("starts with a pad, so only unwinding may enter it"))
            }
            _ => Err(fault(&format!("must start with a {}", one_of(allowed)))),
        }
    }

    /// A block with k phis and n edges has k × n operands, so skipping them per edge stays linear.
    fn pad_of(&self, block: BlockIndex) -> Option<Opcode> {
        let mut opcodes = self.body.instructions(block).map(|index| self.body.value(index).opcode);
        let first = opcodes.find(|&opcode| opcode != Opcode::Phi && !opcode.is_debug_record());
        first.filter(|opcode| opcode.is_exception_pad())
    }

    fn check_parent(&self, parent: Operand) -> Result<()> {
        match parent.as_constant() {
            Some(_) => Ok(()),
            None => self.check_pad_operand(parent, &[Opcode::CatchPad, Opcode::CleanupPad]),
        }
    }

    fn check_pad_operand(&self, pad: Operand, allowed: &[Opcode]) -> Result<()> {
        if pad.as_instruction().is_some_and(|pad| allowed.contains(&self.body.value(pad).opcode)) {
            return Ok(());
        }
        Err(invalid(format!("operand 0 must be a {}", one_of(allowed))))
    }

    fn check_exception_type(&mut self, ty: Id) -> Result<()> {
        let earlier = std::mem::replace(&mut self.exception_type, ty);
        if earlier.is_none() || earlier == ty {
            return Ok(());
        }
        Err(self.view.cx.type_mismatch(
            "the exception, which has one type per function",
            earlier,
            ty,
        ))
    }

    fn check_must_tail(&self, index: InstructionIndex) -> Result<()> {
        let (body, call) = (self.body, self.body.value(index));
        let following = links(call.next, |next| body.value(next).next);
        let mut following =
            following.filter(|&next| !body.value(next).opcode.is_debug_record()).peekable();
        let cast = following.next_if(|&next| body.value(next).opcode == Opcode::BitCast);
        let ret = following.next().map(|next| body.value(next));
        let Some(ret) = ret.filter(|ret| ret.opcode == Opcode::Ret) else {
            return Err(invalid("a `ret` must follow a musttail call"));
        };
        let is_undefined = |id| matches!(self.view.cx.node(id).tag(), Tag::Undef | Tag::Poison);
        let is_result = |returned: Operand| {
            returned == Operand::instruction(cast.unwrap_or(index))
                || returned.as_constant().is_some_and(is_undefined)
        };
        if cast.is_some_and(|cast| {
            self.body.operands(body.value(cast)) != [Operand::instruction(index)]
        }) || !body.operands(ret).iter().copied().all(is_result)
        {
            return Err(invalid("the result of a musttail call must be returned"));
        }
        let ty = self.body.abi(call).function_type;
        if ty != self.body.function_type && !self.may_tail_call_another_type(call) {
            let place = "the callee of a musttail call";
            return Err(self.view.cx.type_mismatch(place, self.body.function_type, ty));
        }
        Ok(())
    }

    fn may_tail_call_another_type(&self, call: &ValueData) -> bool {
        matches!(
            self.body.abi(call).convention,
            CallingConvention::TAIL | CallingConvention::SWIFTTAIL
        ) || self.view.is_intrinsic(self.body.callee(call))
    }
}

fn check_cases(cases: &[Edge]) -> Result<()> {
    let mut values: Vec<_> =
        cases.iter().filter_map(|it| it.value.as_constant()).map(Id::word).collect();
    values.sort_unstable();
    if values.windows(2).all(|pair| pair[0] != pair[1]) {
        return Ok(());
    }
    Err(repeated_case(cases))
}

/// Names the first repeat by position, which does not depend on how the constants are numbered.
#[cold]
fn repeated_case(cases: &[Edge]) -> Error {
    let mut seen = ahash::AHashSet::new();
    let repeat = cases.iter().position(|case| !seen.insert(case.value));
    ErrorKind::DuplicateCase { index: repeat.unwrap_or_default() }.into()
}

/// `a, b or c`.
fn one_of(opcodes: &[Opcode]) -> String {
    let names: Vec<_> = opcodes.iter().map(|opcode| opcode.keyword()).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
