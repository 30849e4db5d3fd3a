//! Finding what each read of a variable gives, and building the phis that this takes.
//!
//! A variable is *marked* in the blocks that assign it, and in their iterated dominance frontier,
//! where assignments meet. A read gives the value of the nearest mark that dominates it, so the
//! blocks in between cost nothing. A meeting gets its phi only when a read reaches it.
//!
//! Most meetings of a short-lived variable are never reached. A frontier is never deeper in the
//! dominator tree than its block, so frontiers are followed from the deepest block up, in rounds of
//! doubling size, and only until no mark that is still to come can change an answer.

use std::collections::BinaryHeap;

use super::frontiers::Frontiers;
use super::variables::VariableData;
use super::{ControlFlow, Dominators, FunctionBuilder};
use crate::error::Result;
use crate::ir::body::{BlockIndex, Edge, InstructionIndex, NIL, OpenBody, Operand};

/// Dropping one phi can make another redundant. Sweeping both ways settles any nest of loops and
/// branches in a few rounds, and a phi left over after this many is harmless.
const SWEEPS: usize = 16;

impl FunctionBuilder<'_> {
    /// Builds the phis that `variables` need, and resolves every read.
    pub(super) fn place_phis(
        &mut self,
        variables: Vec<VariableData>,
        flow: &ControlFlow,
        dominators: &Dominators,
    ) -> Result<()> {
        self.body.forget_uses();
        let mut placement = Placement {
            marks: Marks::new(Frontiers::new(flow, dominators)),
            builder: self,
            flow,
            dominators,
            questions: Vec::new(),
            postponed: Vec::new(),
            phis: Vec::new(),
            edges: Vec::new(),
        };
        for variable in variables {
            placement.resolve_reads(&variable)?;
        }
        let mut phis = placement.phis;
        drop_redundant(&mut self.body, &mut phis, dominators);
        // In reverse, because each goes first in its block.
        for &(phi, block) in phis.iter().rev() {
            self.body.data.prepend_instruction(phi, block);
        }
        Ok(())
    }
}

struct Placement<'a, 'cx> {
    builder: &'a mut FunctionBuilder<'cx>,
    flow: &'a ControlFlow,
    dominators: &'a Dominators,
    marks: Marks,
    questions: Vec<Question>,
    /// The questions that wait for the next round.
    postponed: Vec<Question>,
    /// Each with the block that it is for. They are in no block yet.
    phis: Vec<(InstructionIndex, BlockIndex)>,
    /// Kept only for its allocation.
    edges: Vec<Edge>,
}

/// What does the variable hold at some place?
#[derive(Clone, Copy)]
enum Question {
    /// On entry to a block, for a read.
    Entry { position: u32, stand_in: InstructionIndex },
    /// At the end of a block, for one edge of a phi.
    Exit { position: u32, phi: InstructionIndex, edge: u32 },
}

impl Placement<'_, '_> {
    fn resolve_reads(&mut self, variable: &VariableData) -> Result<()> {
        if !variable.is_read() {
            return Ok(());
        }
        let cx = self.builder.cx;
        let undef = Operand::constant(cx.id(cx.const_undef(cx.handle(variable.ty))?)?);
        self.marks.restart(undef);
        for access in &variable.accesses {
            let position = self.dominators.subtree(access.block).start;
            if let Some(value) = access.assigned().filter(|_| position != NIL) {
                self.marks.assign(position, value);
            }
            match (access.stand_in, position) {
                (InstructionIndex::NONE, _) => {}
                (stand_in, NIL | 0) => self.builder.body.resolve_stand_in(stand_in, undef),
                (stand_in, _) => self.questions.push(Question::Entry { position, stand_in }),
            }
        }
        let mut budget = 2 * variable.accesses.len();
        while !self.questions.is_empty() {
            self.marks.spread(budget);
            budget *= 2;
            while let Some(question) = self.questions.pop() {
                self.answer(question, variable, undef)?;
            }
            std::mem::swap(&mut self.questions, &mut self.postponed);
        }
        Ok(())
    }

    fn answer(
        &mut self,
        question: Question,
        variable: &VariableData,
        undef: Operand,
    ) -> Result<()> {
        let source = match question {
            Question::Entry { position, .. } => self.marks.on_entry(position),
            Question::Exit { position, .. } => self.marks.on_exit(position),
        };
        let value = match source {
            Source::Value(value) => value,
            Source::Meeting(position) => self.add_phi(position, variable, undef)?,
            Source::NotYetKnown => {
                self.postponed.push(question);
                return Ok(());
            }
        };
        let body = &mut self.builder.body;
        match question {
            Question::Exit { phi, edge, .. } => body.set_incoming(phi, edge as usize, value),
            Question::Entry { stand_in, .. } => {
                // A placeholder that was assigned may have been resolved to this very read.
                let value =
                    Some(body.follow(value)).filter(|it| *it != Operand::instruction(stand_in));
                body.resolve_stand_in(stand_in, value.unwrap_or(undef));
            }
        }
        Ok(())
    }

    fn add_phi(
        &mut self,
        position: u32,
        variable: &VariableData,
        undef: Operand,
    ) -> Result<Operand> {
        let block = self.marks.frontiers.node(position).block;
        let predecessors = self.flow.predecessors.of(block);
        self.builder.require_room()?;
        self.edges.clear();
        self.edges.extend(predecessors.iter().map(|&from| Edge::new(undef, from)));
        let phi = self.builder.body.add_loose_phi(variable.ty, variable.name, &self.edges);
        for (edge, &from) in (0..).zip(predecessors) {
            let position = self.dominators.subtree(from).start;
            if position != NIL {
                self.questions.push(Question::Exit { position, phi, edge });
            }
        }
        self.phis.push((phi, block));
        self.marks.at[position as usize].phi = phi;
        Ok(Operand::instruction(phi))
    }
}

/// The marks of one variable at a time. Blocks go by their positions in [`Frontiers`].
struct Marks {
    frontiers: Frontiers,
    at: Vec<Mark>,
    marked: Vec<u32>,
    /// Counts the variables, so that nothing needs clearing between them.
    search: u32,
    /// The depth and position of each marked block whose frontier has not been followed.
    unfollowed: BinaryHeap<(u32, u32)>,
    /// Ascending positions, each with the mark that is nearest from there up to the next.
    nearest: Vec<(u32, u32)>,
    enclosing: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    search: u32,
    assigned: Option<Operand>,
    is_meeting: bool,
    phi: InstructionIndex,
}

enum Source {
    Value(Operand),
    /// A meeting that has no phi yet.
    Meeting(u32),
    NotYetKnown,
}

impl Marks {
    fn new(frontiers: Frontiers) -> Self {
        let at = vec![Mark::default(); frontiers.len()];
        let (marked, unfollowed, nearest, enclosing) = Default::default();
        Self { frontiers, at, marked, search: 0, unfollowed, nearest, enclosing }
    }

    /// Starts on a variable that holds `initial` in the entry block.
    fn restart(&mut self, initial: Operand) {
        self.search += 1;
        self.marked.clear();
        self.unfollowed.clear();
        self.assign(0, initial);
    }

    fn assign(&mut self, position: u32, value: Operand) {
        let (node, search) = (self.frontiers.node(position), self.search);
        let mark = Mark {
            search,
            assigned: Some(value),
            is_meeting: node.is_header,
            phi: InstructionIndex::NONE,
        };
        if std::mem::replace(&mut self.at[position as usize], mark).search != search {
            self.marked.push(position);
            self.unfollowed.extend(node.has_frontier().then_some((node.depth, position)));
        }
    }

    /// Follows the frontiers of up to `budget` blocks.
    fn spread(&mut self, budget: usize) {
        let Self { frontiers, at, marked, unfollowed, search, .. } = self;
        for _ in 0..budget {
            let Some((_, position)) = unfollowed.pop() else { break };
            frontiers.visit(position, *search, |meeting, node| {
                let mark = &mut at[meeting as usize];
                if mark.search != *search {
                    *mark = Mark {
                        search: *search,
                        assigned: None,
                        is_meeting: true,
                        phi: InstructionIndex::NONE,
                    };
                    marked.push(meeting);
                    if node.has_frontier() {
                        unfollowed.push((node.depth, meeting));
                    }
                }
                mark.is_meeting = true;
            });
        }
        self.index_nearest();
    }

    fn index_nearest(&mut self) {
        let Self { frontiers, marked, nearest, enclosing, .. } = self;
        marked.sort_unstable();
        nearest.clear();
        enclosing.clear();
        for &position in marked.iter().chain(&[NIL]) {
            while let [.., outer, inner] = enclosing[..]
                && frontiers.node(inner).end <= position
            {
                nearest.push((frontiers.node(inner).end, outer));
                enclosing.pop();
            }
            nearest.push((position, position));
            enclosing.push(position);
        }
    }

    fn on_entry(&self, position: u32) -> Source {
        match self.at[position as usize] {
            mark if mark.search == self.search && mark.is_meeting => self.meeting(position),
            _ => self.inherited_from(self.frontiers.node(position).parent),
        }
    }

    fn on_exit(&self, position: u32) -> Source {
        match self.at[position as usize].search == self.search {
            true => self.left_by(position),
            false => self.inherited_from(position),
        }
    }

    /// What the nearest mark at or above a block leaves, unless a deeper one may yet be made.
    fn inherited_from(&self, position: u32) -> Source {
        let (_, mark) = self.nearest[self.nearest.partition_point(|it| it.0 <= position) - 1];
        match self.unfollowed.peek() {
            Some(&(depth, _)) if depth > self.frontiers.node(mark).depth => Source::NotYetKnown,
            _ => self.left_by(mark),
        }
    }

    fn left_by(&self, mark: u32) -> Source {
        self.at[mark as usize].assigned.map_or_else(|| self.meeting(mark), Source::Value)
    }

    fn meeting(&self, position: u32) -> Source {
        match self.at[position as usize].phi {
            InstructionIndex::NONE => Source::Meeting(position),
            phi => Source::Value(Operand::instruction(phi)),
        }
    }
}

/// Replaces each phi that merges only one value by that value.
fn drop_redundant(
    body: &mut OpenBody,
    phis: &mut Vec<(InstructionIndex, BlockIndex)>,
    dominators: &Dominators,
) {
    for _ in 0..SWEEPS / 2 {
        let count = phis.len();
        for _ in 0..2 {
            phis.retain(|&(phi, _)| {
                let Some(value) = only_value(body, phi, dominators) else { return true };
                body.resolve_stand_in(phi, value);
                false
            });
            if phis.len() == count {
                return;
            }
            phis.reverse();
        }
    }
}

/// The one value other than itself that can reach a phi, if there is just one.
fn only_value(
    body: &mut OpenBody,
    phi: InstructionIndex,
    dominators: &Dominators,
) -> Option<Operand> {
    let mut only = None;
    for position in 0..body.data.incoming(body.data.value(phi)).len() {
        let edge = body.data.incoming(body.data.value(phi))[position];
        let value = body.follow(edge.value);
        if value != Operand::instruction(phi)
            && dominators.index_is_reachable(edge.block())
            && *only.get_or_insert(value) != value
        {
            return None;
        }
    }
    only
}
