//! Variables: values that can be assigned in any block, turned into phis when the body is finished.
//!
//! Reading a variable that its block has not set gives a stand-in. Once all edges are known, a
//! search backwards from those reads finds each block that the variable is live into and proposes
//! a phi there. Proposals that merge only one value are dropped, and the rest are built.

use std::ops::Range;

use ahash::AHashMap;

use super::{ControlFlow, FunctionBuilder};
use crate::error::Result;
use crate::ir::body::{NIL, NameRef, Operand, Place, Value, ValueData, Variable};
use crate::ir::handles::Type;
use crate::ir::opcode::Opcode;
use crate::store::Id;

/// Dropping one proposal can make another redundant. Sweeping both ways settles any nest of loops
/// and branches in a few rounds, and a phi left over after this many is harmless.
const SWEEPS: usize = 16;

#[derive(Default)]
pub(super) struct Variables {
    declared: Vec<(Id, NameRef)>,
    /// What a variable holds at the end of a block, so far, keyed by variable and block.
    latest: AHashMap<(u32, u32), Operand>,
    /// The reads that came before any assignment in their block.
    reads: Vec<Read>,
}

#[derive(Clone, Copy)]
struct Read {
    variable: u32,
    block: u32,
    stand_in: u32,
}

impl FunctionBuilder<'_> {
    /// Declares a variable. Its phis get the name.
    ///
    /// ```
    /// # use llvm_context::*;
    /// # let cx = LlvmContext::new();
    /// # let module = cx.module(cx.add_module("demo"))?;
    /// let int = cx.i32_type();
    /// let function = module.add_function("choose", cx.function_type(int, &[cx.i1_type()])?)?;
    /// let mut b = cx.build_function(function)?;
    /// let (entry, then, join) = (b.add_block("entry")?, b.add_block("then")?, b.add_block("join")?);
    /// let answer = b.variable(int, "answer")?;
    ///
    /// b.position_at_end(entry)?;
    /// b.set_variable(answer, cx.const_int(int, 1)?)?;
    /// b.cond_br(b.argument(0)?, then, join)?;
    /// b.position_at_end(then)?;
    /// b.set_variable(answer, cx.const_int(int, 2)?)?;
    /// b.br(join)?;
    /// b.position_at_end(join)?;
    /// let merged = b.get_variable(answer)?; // phi i32 [ 1, %entry ], [ 2, %then ]
    /// b.ret(merged)?;
    /// module.attach_body(function, b.finish()?)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn variable(&mut self, ty: Type, name: impl AsRef<[u8]>) -> Result<Variable> {
        self.attempt("variable", |b| {
            let ty = b.cx.id(ty)?;
            b.require_mergeable("the variable", ty)?;
            let name = b.add_name(name.as_ref())?;
            b.variables().declared.push((ty, name));
            Ok(Variable { builder: b.session, index: b.variables().declared.len() as u32 - 1 })
        })
    }

    /// Assigns a variable at the end of the current block.
    ///
    /// An assignment is not a use: editing does not follow it, and finishing fails if the value
    /// was erased in between.
    pub fn set_variable(&mut self, variable: Variable, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        self.attempt("set_variable", |b| {
            let ((variable, ty), block) = (b.variable_here(variable)?, b.block);
            let value = b.operand_of_type("the value", value, ty)?;
            b.variables().latest.insert((variable, block), value);
            Ok(())
        })
    }

    /// What a variable holds at the end of the current block: `undef` on a path that never set it.
    pub fn get_variable(&mut self, variable: Variable) -> Result<Value> {
        self.attempt("get_variable", |b| {
            let ((variable, ty), block) = (b.variable_here(variable)?, b.block);
            if let Some(&operand) = b.variables().latest.get(&(variable, block)) {
                return Ok(b.view().value(operand));
            }
            let mut read = ValueData::outside_blocks(Place::VARIABLE_READ, ty);
            read.next = b.variables().reads.len() as u32;
            let stand_in = b.add_outside_blocks(read)?;
            b.variables().reads.push(Read { variable, block, stand_in });
            b.variables().latest.insert((variable, block), Operand::instruction(stand_in));
            Ok(b.view().value(Operand::instruction(stand_in)))
        })
    }

    fn variables(&mut self) -> &mut Variables {
        self.variables.get_or_insert_default()
    }

    fn variable_here(&self, variable: Variable) -> Result<(u32, Id)> {
        let Variable { builder, index } = variable;
        if builder != self.session {
            return Err(super::foreign_value());
        }
        if self.block == NIL || self.before != NIL {
            return Err(super::invalid("the builder is not at the end of a block"));
        }
        let declared = self.variables.as_ref().and_then(|all| all.declared.get(index as usize));
        let (ty, _) = declared.ok_or_else(super::foreign_value)?;
        Ok((index, *ty))
    }

    /// Builds the phis that the variables need, and resolves every read.
    pub(super) fn place_phis(&mut self, flow: &ControlFlow) -> Result<()> {
        let Some(variables) = self.variables.take() else { return Ok(()) };
        let mut proposals = self.propose_phis(&variables, flow);
        proposals.drop_redundant();

        // In reverse, because each phi goes first in its block.
        let mut phis = Vec::new();
        for index in (0..proposals.list.len()).rev() {
            let Proposal { variable, block, outcome, .. } = proposals.list[index];
            if outcome.is_some() {
                continue;
            }
            let (ty, name) = variables.declared[variable as usize];
            let operand = if !proposals.merges_anything(index) {
                Operand::constant(self.cx.id(self.cx.const_undef(self.cx.handle(ty))?)?)
            } else {
                self.require_room()?;
                let phi = ValueData { name, ..ValueData::new(Opcode::Phi, ty) };
                let first = self.body.data.block(block).first;
                let phi = self.body.insert_instruction(phi, block, first);
                phis.push((phi, index));
                Operand::instruction(phi)
            };
            proposals.list[index].outcome = Some(Source::Operand(operand));
        }
        for (phi, index) in phis {
            let Proposal { block, ref incoming, .. } = proposals.list[index];
            for (edge, &from) in incoming.clone().zip(flow.predecessors.of(block)) {
                self.require_room()?;
                self.body.push_operand(phi, proposals.operand(proposals.sources[edge]));
                self.body.push_operand(phi, Operand::block(from));
            }
        }
        for (index, read) in variables.reads.iter().enumerate() {
            let operand = proposals.operand(Source::Proposal(index as u32));
            self.body.resolve_stand_in(read.stand_in, operand);
        }
        Ok(())
    }

    /// The first proposals are those of the reads, in the same order.
    fn propose_phis(&mut self, variables: &Variables, flow: &ControlFlow) -> Proposals {
        let reads = variables.reads.iter();
        let mut list: Vec<_> = reads.map(|read| Proposal::new(read.variable, read.block)).collect();
        let mut sources = Vec::new();
        let mut passing_through = AHashMap::new();
        let mut index = 0;
        while let Some(&Proposal { variable, block, .. }) = list.get(index) {
            let start = sources.len();
            for &from in flow.predecessors.of(block) {
                sources.push(match variables.latest.get(&(variable, from)) {
                    Some(&operand) => self.source_of(operand),
                    None => Source::Proposal(
                        *passing_through.entry((variable, from)).or_insert_with(|| {
                            list.push(Proposal::new(variable, from));
                            list.len() as u32 - 1
                        }),
                    ),
                });
            }
            list[index].incoming = start..sources.len();
            index += 1;
        }
        Proposals { list, sources }
    }

    fn source_of(&mut self, operand: Operand) -> Source {
        let operand = self.body.follow(operand);
        match operand.as_instruction().map(|index| self.body.data.value(index)) {
            Some(value) if value.place == Place::VARIABLE_READ => Source::Proposal(value.next),
            _ => Source::Operand(operand),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Operand(Operand),
    Proposal(u32),
}

/// What a variable holds on entry to a block.
struct Proposal {
    variable: u32,
    block: u32,
    /// One of `sources` per predecessor.
    incoming: Range<usize>,
    outcome: Option<Source>,
}

impl Proposal {
    fn new(variable: u32, block: u32) -> Self {
        Self { variable, block, incoming: 0..0, outcome: None }
    }
}

struct Proposals {
    list: Vec<Proposal>,
    sources: Vec<Source>,
}

impl Proposals {
    fn drop_redundant(&mut self) {
        let mut open: Vec<usize> = (0..self.list.len()).collect();
        for _ in 0..SWEEPS {
            let count = open.len();
            open.retain(|&index| {
                self.list[index].outcome = self.only_source(index);
                self.list[index].outcome.is_none()
            });
            if open.len() == count {
                break;
            }
            open.reverse();
        }
    }

    /// The one value other than itself that reaches a proposal, if there is just one.
    fn only_source(&mut self, index: usize) -> Option<Source> {
        let mut others = self.other_sources(index);
        let first = others.next()?;
        others.all(|source| source == first).then_some(first)
    }

    fn merges_anything(&mut self, index: usize) -> bool {
        self.other_sources(index).next().is_some()
    }

    fn other_sources(&mut self, index: usize) -> impl Iterator<Item = Source> {
        let edges = self.list[index].incoming.clone();
        let sources = edges.map(|edge| self.find(self.sources[edge]));
        sources.filter(move |&source| source != Source::Proposal(index as u32))
    }

    /// Follows outcomes to their end, and shortens the way for next time.
    fn find(&mut self, start: Source) -> Source {
        let mut end = start;
        while let Source::Proposal(index) = end
            && let Some(outcome) = self.list[index as usize].outcome
        {
            end = outcome;
        }
        let mut step = start;
        while let Source::Proposal(index) = step
            && let Some(outcome) = &mut self.list[index as usize].outcome
        {
            step = std::mem::replace(outcome, end);
        }
        end
    }

    fn operand(&mut self, source: Source) -> Operand {
        match self.find(source) {
            Source::Operand(operand) => operand,
            Source::Proposal(_) => unreachable!("every proposal has an outcome by now"),
        }
    }
}
