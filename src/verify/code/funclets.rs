//! How the pads of Windows and WebAssembly nest, and where each may unwind to.
//!
//! Each `catchswitch`, `catchpad` and `cleanuppad` names its parent, so together they form a forest.
//! An unwinding edge leaves any number of pads, and then enters exactly one.

use super::bundles::FUNCLET;
use super::{Code, Misplaced, NameOf, invalid};
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{
    BlockIndex, CallSite, Exits, InstructionIndex, Operand, Operation, PerBlock, PerValue,
};
use crate::ir::intrinsic::{INTRINSIC_PREFIX, Intrinsic};
use crate::ir::opcode::Opcode;

/// Stands for the function itself as a parent, and for its caller as a destination.
const OUTSIDE: InstructionIndex = InstructionIndex::NONE;

/// The personalities under which a call in a funclet must name it.
const SCOPED_PERSONALITIES: [&[u8]; 6] = [
    b"__CxxFrameHandler3",
    b"__C_specific_handler",
    b"_except_handler3",
    b"_except_handler4",
    b"ProcessCLRException",
    b"__gxx_wasm_personality_v0",
];

#[derive(Clone, Copy, Default)]
struct Pad {
    parent: InstructionIndex,
    first_child: InstructionIndex,
    next_sibling: InstructionIndex,
    /// It and the pads within it have this many places, from `start`, in a walk of the forest.
    start: u32,
    size: u32,
    /// The pad that an exception which leaves it goes to, once an edge has said so.
    exit: Option<InstructionIndex>,
}

struct Forest<'a> {
    code: Code<'a>,
    name_of: NameOf<'a>,
    pads: PerValue<Pad>,
}

/// For a body whose pads and edges have passed their [own rules](super::exceptions).
pub(super) fn check(code: Code<'_>, name_of: NameOf<'_>) -> Result<(), Misplaced> {
    let parents = code.body.placed().filter_map(|(pad, _)| Some((pad, code.parent_of(pad)?)));
    let parents: Vec<_> = parents.collect();
    let mut forest =
        Forest { code, name_of, pads: vec![Pad::default(); code.body.values.len()].into() };
    let order = forest.lay_out(&parents)?;
    for index in code.body.block_order().flat_map(|block| code.body.instructions(block)) {
        forest.check_instruction(index).map_err(|reason| (index.into(), invalid(reason)))?;
    }
    for &pad in order.iter().rev() {
        forest.pass_exit_up(pad).map_err(|reason| (pad.into(), invalid(reason)))?;
    }
    forest.check_siblings(&order)
}

impl Forest<'_> {
    /// Numbers the pads, and gives them with each before those within it.
    fn lay_out(
        &mut self,
        parents: &[(InstructionIndex, InstructionIndex)],
    ) -> Result<Vec<InstructionIndex>, Misplaced> {
        let (mut pending, mut order) = (Vec::new(), Vec::new());
        for &(pad, parent) in parents {
            self.pads[pad].parent = parent;
            match self.pads.get_mut(parent) {
                Some(parent) => {
                    self.pads[pad].next_sibling = std::mem::replace(&mut parent.first_child, pad)
                }
                None => pending.push(pad),
            }
        }
        while let Some(pad) = pending.pop() {
            self.pads[pad].start = order.len() as u32;
            order.push(pad);
            pending.extend(self.pads[pad].next_sibling.if_some());
            pending.extend(self.pads[pad].first_child.if_some());
        }
        for &pad in order.iter().rev() {
            self.pads[pad].size += 1;
            let Pad { parent, size, .. } = self.pads[pad];
            self.pads.get_mut(parent).into_iter().for_each(|parent| parent.size += size);
        }
        match parents.iter().find(|&&(pad, _)| self.pads[pad].size == 0) {
            Some(&(pad, _)) => Err((pad.into(), invalid("its parents lead round in a circle"))),
            None => Ok(order),
        }
    }

    /// Whether `inner` is `outer`, or is within it at any depth.
    fn encloses(&self, outer: InstructionIndex, inner: InstructionIndex) -> bool {
        let Some(outer) = self.pads.get(outer) else { return true };
        self.pads.get(inner).is_some_and(|it| it.start.wrapping_sub(outer.start) < outer.size)
    }

    fn funclet(&self, operand: Operand) -> Option<InstructionIndex> {
        let opcode = self.code.definition(operand)?.opcode;
        operand.as_instruction().filter(|_| matches!(opcode, Opcode::CatchPad | Opcode::CleanupPad))
    }

    fn destination(&self, unwind: Option<BlockIndex>) -> InstructionIndex {
        unwind.and_then(|block| self.code.pad_of(block)).unwrap_or(OUTSIDE)
    }

    fn check_instruction(&mut self, index: InstructionIndex) -> Result<(), &'static str> {
        let body = self.code.body;
        let others = match body.operation(body.value(index)) {
            Operation::Call(call @ CallSite { exits: Exits::Invoke { unwind, .. }, .. }) => {
                let to = self.destination(Some(unwind));
                let from =
                    self.code.bundle(&call, FUNCLET).and_then(|it| self.funclet(*it.first()?));
                if let Err(reason) = self.check_edge(from.unwrap_or(OUTSIDE), to)
                    && !self.code.never_unwinds(&call, &(self.name_of)(call.callee))
                {
                    return Err(reason);
                }
                for &operand in body.operands(body.value(index)) {
                    self.funclet(operand).map_or(Ok(()), |pad| self.note_exit(pad, to))?;
                }
                &[]
            }
            Operation::CleanupReturn { pad, unwind } => {
                let (from, to) = (self.funclet(pad).unwrap_or(OUTSIDE), self.destination(unwind));
                if self.pads.get(to).is_some_and(|to| to.parent == from) {
                    return Err("it must leave its cleanup, but unwinds to a pad within it");
                }
                self.check_edge(from, to)?;
                self.note_exit(from, to)?;
                &[]
            }
            Operation::CatchSwitch { unwind, .. } => {
                let to = self.destination(unwind);
                self.check_edge(index, to)?;
                self.pads[index].exit = Some(to);
                // With no `nounwind` form, one that goes to the caller may mean that it never does.
                unwind.map_or(Ok(()), |_| self.note_exit(self.pads[index].parent, to))?;
                &[]
            }
            Operation::Call(CallSite { exits: Exits::Call, .. })
            | Operation::CatchReturn { .. }
            | Operation::DebugRecord(_) => &[],
            Operation::CleanupPad { arguments, .. } => arguments,
            _ => body.operands(body.value(index)),
        };
        match others.iter().any(|&operand| self.funclet(operand).is_some()) {
            true => Err("only a call, or what is within a pad or leaves it, can use its token"),
            false => Ok(()),
        }
    }

    fn check_edge(&self, from: InstructionIndex, to: InstructionIndex) -> Result<(), &'static str> {
        if to == OUTSIDE || self.code.body.value(to).opcode == Opcode::LandingPad {
            Ok(())
        } else if self.encloses(to, from) {
            Err("it unwinds to a pad that it is within, and no pad handles its own exceptions")
        } else if !self.encloses(self.pads[to].parent, from) {
            Err(
                "it unwinds to a pad whose parent it is not within, and an edge enters only one pad",
            )
        } else {
            Ok(())
        }
    }

    /// Notes an edge from inside `pad`, which leaves it unless it goes to one of its children.
    fn note_exit(
        &mut self,
        pad: InstructionIndex,
        to: InstructionIndex,
    ) -> Result<(), &'static str> {
        let stays = self.pads.get(to).is_some_and(|to| to.parent == pad);
        let pad = self.pads.get_mut(pad).filter(|_| !stays);
        match pad.is_none_or(|pad| *pad.exit.get_or_insert(to) == to) {
            true => Ok(()),
            false => Err("all the edges that unwind out of one pad must go to the same place"),
        }
    }

    /// For a pad whose children have all been passed.
    fn pass_exit_up(&mut self, pad: InstructionIndex) -> Result<(), &'static str> {
        let Pad { parent, exit: Some(exit), .. } = self.pads[pad] else { return Ok(()) };
        let opcode = self.code.body.value(pad).opcode;
        if opcode == Opcode::CatchPad && self.pads[parent].exit != Some(exit) {
            return Err("the edges that unwind out of it must go where its catchswitch does");
        }
        if opcode == Opcode::CleanupPad { self.note_exit(parent, exit) } else { Ok(()) }
    }

    /// Pads with one parent may hand an exception on, but not round.
    fn check_siblings(&self, pads: &[InstructionIndex]) -> Result<(), Misplaced> {
        let next = |pad: InstructionIndex| {
            let Pad { parent, exit, .. } = self.pads[pad];
            exit.filter(|&to| self.pads.get(to).is_some_and(|to| to.parent == parent))
        };
        let mut met_from = PerValue::from(vec![OUTSIDE; self.pads.len()]);
        for &first in pads {
            let mut chain = std::iter::successors(Some(first), |&pad| next(pad));
            let met = chain.find(|&pad| {
                let is_new = met_from[pad] == OUTSIDE;
                met_from[pad] = if is_new { first } else { met_from[pad] };
                !is_new
            });
            if let Some(pad) = met.filter(|&pad| met_from[pad] == first) {
                let reason = "it and other pads unwind to each other in a circle";
                return Err((pad.into(), invalid(reason)));
            }
        }
        Ok(())
    }
}

impl Code<'_> {
    /// `None` unless it is a `catchswitch`, a `catchpad` or a `cleanuppad`.
    fn parent_of(self, pad: InstructionIndex) -> Option<InstructionIndex> {
        let value = Some(self.body.value(pad)).filter(|it| it.opcode.is_exception_pad())?;
        let (Operation::CatchSwitch { parent, .. }
        | Operation::CatchPad { parent, .. }
        | Operation::CleanupPad { parent, .. }) = self.body.operation(value)
        else {
            return None;
        };
        Some(parent.as_instruction().unwrap_or(OUTSIDE))
    }

    /// Whether an `invoke` only marks a place, as that of `llvm.seh.scope.begin` does.
    fn never_unwinds(self, call: &CallSite<'_>, name: &[u8]) -> bool {
        let intrinsic = Intrinsic::of_function(name);
        name.starts_with(INTRINSIC_PREFIX)
            && !intrinsic.is_some_and(may_become_a_call)
            && (self.function_kinds(call.abi.attributes).contains(AttributeKind::NoUnwind)
                || intrinsic
                    .is_some_and(|it| super::calls::table_has(it, None, AttributeKind::NoUnwind)))
    }

    /// For each block, whether it may run as a part of a `catchpad` or a `cleanuppad`. `None` if
    /// it cannot be reached.
    pub(super) fn blocks_in_funclets(self) -> PerBlock<Option<bool>> {
        let body = self.body;
        let mut reached = PerBlock::from(vec![[false; 2]; body.blocks.len()]);
        let mut pending = vec![(body.first_block, false)];
        while let Some((block, mut is_inside)) = pending.pop() {
            if let Some(pad) = self.pad_of(block) {
                is_inside = matches!(body.value(pad).opcode, Opcode::CatchPad | Opcode::CleanupPad);
            }
            let is_new = !std::mem::replace(&mut reached[block][usize::from(is_inside)], true);
            let Some(terminator) = body.terminator(block).filter(|_| is_new) else { continue };
            if let Operation::CatchReturn { pad, .. } = body.operation(body.value(terminator)) {
                let catch_switch = pad.as_instruction().and_then(|pad| self.parent_of(pad));
                is_inside = catch_switch.and_then(|it| self.parent_of(it)) != Some(OUTSIDE);
            }
            pending.extend(body.successors(terminator).map(|next| (next, is_inside)));
        }
        let states = reached.iter().map(|&[outside, inside]| (outside || inside).then_some(inside));
        states.collect::<Vec<_>>().into()
    }
}

/// Whether it stands for a function of the Objective-C runtime.
pub(super) fn may_become_a_call(intrinsic: Intrinsic) -> bool {
    let is_marker = |name: &str| name.starts_with("clang.arc.") || name.starts_with("arc.");
    intrinsic.name.strip_prefix("objc.").is_some_and(|name| !is_marker(name))
}

pub(super) fn is_scoped_personality(name: &[u8]) -> bool {
    SCOPED_PERSONALITIES.contains(&name)
}
