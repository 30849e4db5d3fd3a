//! The checks that need the whole body: the order within blocks, edges, phis and dominance.
//!
//! Types were checked as each instruction was built. All of this is linear in the size of the
//! body, apart from the dominator tree and the sorting of switch cases.

use std::cell::OnceCell;

use super::exceptions::Exceptions;
use super::{Code, Culprit, Misplaced, NameOf, funclets, invalid};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{
    BlockIndex, BodyData, ControlFlow, Dominators, Edge, Exits, InstructionIndex, Operand,
    OperandKind, Operation, PerBlock, PerValue, Place, ValueData,
};
use crate::ir::opcode::{OpFlags, Opcode, Shape};
use crate::store::Id;

/// Asks every rule that needs all of a body. The caller may have the dominator tree already.
pub(crate) fn check_body(
    code: Code<'_>,
    flow: &ControlFlow,
    dominators: OnceCell<Dominators>,
    name_of: NameOf<'_>,
) -> Result<(), Misplaced> {
    let body = code.body;
    if body.first_block.is_none() {
        return Err((Culprit::Body, ErrorKind::EmptyBody.into()));
    }
    if let Some(block) = body.block_order().find(|&block| body.terminator(block).is_none()) {
        return Err((Culprit::Block(block), ErrorKind::MissingTerminator.into()));
    }
    if !flow.predecessors.of(body.first_block).is_empty() {
        let cause = invalid("the entry block cannot be branched to");
        return Err((Culprit::Block(body.first_block), cause));
    }
    let mut verifier = Verifier {
        code,
        body,
        flow,
        name_of,
        dominators,
        passed_in: vec![BlockIndex::NONE; body.values.len()].into(),
        edges: PerBlock::default(),
        has_one_way_in: PerBlock::default(),
        exceptions: Exceptions::new(code, flow),
        has_funclets: false,
    };
    body.block_order().try_for_each(|block| verifier.check_block(block))?;
    if verifier.has_funclets { funclets::check(code, name_of) } else { Ok(()) }
}

struct Verifier<'a> {
    code: Code<'a>,
    name_of: NameOf<'a>,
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
    exceptions: Exceptions<'a>,
    has_funclets: bool,
}

/// How far into a block the walk is.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Phis,
    DebugRecords,
    Instructions,
}

impl Verifier<'_> {
    fn check_block(&mut self, block: BlockIndex) -> Result<(), Misplaced> {
        let mut stage = Stage::Phis;
        for index in self.body.instructions(block) {
            let value = self.body.value(index);
            if self.is_plainly_sound(block, value) {
                stage = Stage::Instructions;
            } else {
                let checked = self.check_instruction(block, index, &mut stage);
                checked.map_err(|cause| (index.into(), cause))?;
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
            self.has_funclets |= opcode != Opcode::LandingPad;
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
        if value.flags.contains(OpFlags::MUSTTAIL) {
            let call = self.body.call_site(value);
            self.code.check_tail_position(index)?;
            return self.code.check_tail_callee(&call, self.name_of);
        }
        if opcode == Opcode::Switch
            && let Operation::Switch { cases, .. } = self.body.operation(value)
        {
            check_cases(cases)?;
        }
        if self.body.needs_personality || opcode == Opcode::Invoke {
            self.exceptions.check(index)?;
        }
        Ok(())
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
        let defined = self.body.describe_instruction(definition);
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
        let body = self.body;
        let fault = |from: BlockIndex, reason| {
            ErrorKind::PhiMismatch { block: body.describe_block(from), reason }.into()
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
