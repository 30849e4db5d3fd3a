//! Editing a body through its use lists.

use super::call_abi::Site;
use super::{FunctionBuilder, invalid};
use crate::CallingConvention;
use crate::error::{ErrorKind, Result};
use crate::ir::body::{
    Block, BlockIndex, CallSite, CalleeTie, Edge, Instruction, InstructionIndex, Operand,
    Operation, Role, UseSite, Value,
};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::store::Id;

/// Searching this many edges is not worth indexing a body's uses for.
const MOST_EDGES_SEARCHED: usize = 32;

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The instruction.
    pub user: Instruction,
    /// The operand's position in [`InstructionView::operands`](crate::InstructionView::operands).
    pub operand: usize,
}

/// The first of these calls on a builder indexes the body's uses, in linear time. After that each
/// costs only as much as the uses that it touches.
///
/// Debug records and metadata values describe a value without using it. They follow a replacement,
/// and get `poison` when the value is erased.
impl FunctionBuilder<'_> {
    /// The uses of a value, block or constant in this body, oldest first.
    pub fn uses(&mut self, value: impl Into<Value>) -> Result<Vec<Use>> {
        let operand = self.known_operand("uses", value.into())?;
        let (body, uses) = self.body.uses_of(operand);
        let real = uses.filter(|site| !body.value(site.user).only_describes());
        let to_use = |UseSite { user, number }| Use {
            user: Instruction::new(body.stamp, user.assume_instruction()),
            operand: number,
        };
        let mut uses: Vec<_> = real.map(to_use).collect();
        uses.reverse();
        Ok(uses)
    }

    /// Whether an instruction uses the value.
    pub fn is_used(&mut self, value: impl Into<Value>) -> Result<bool> {
        let operand = self.known_operand("is_used", value.into())?;
        let (body, mut uses) = self.body.uses_of(operand);
        Ok(uses.any(|site| !body.value(site.user).only_describes()))
    }

    /// The blocks that may go to `block`, once per edge.
    pub fn predecessors(&mut self, block: Block) -> Result<Vec<Block>> {
        let uses = self.uses(block)?;
        let users =
            uses.iter().map(|found| self.body.data.value(InstructionIndex::at(found.user.index())));
        let terminators = users.filter(|user| user.opcode.is_terminator());
        Ok(terminators.map(|user| self.view().block(user.block())).collect())
    }

    /// The blocks that `block` may go to, once per edge.
    pub fn successors(&self, block: Block) -> Result<Vec<Block>> {
        let terminator = self.view().terminator(block);
        let terminator = terminator.map_err(|cause| self.error_here("successors", cause))?;
        Ok(terminator.into_iter().flat_map(|found| found.successors()).collect())
    }

    /// Changes one operand to another value of its type. A call takes the convention and the ABI
    /// attributes of a new callee, and it is an error if it was given others.
    pub fn set_operand(
        &mut self,
        instruction: impl Into<Value>,
        operand: usize,
        value: impl Into<Value>,
    ) -> Result<()> {
        let (instruction, value) = (instruction.into(), value.into());
        let user = self.attempt("set_operand", |b| b.view().instruction_index(instruction))?;
        let new = self.replacement(user, operand, value);
        let new = new.map_err(|cause| self.view().error_at(user, cause))?;
        if self.body.data.value(user).role_of(operand) == Role::Callee {
            self.redirected(user, new)?.store(&mut self.body.data, user);
        }
        self.body.set_operand(UseSite { user: user.into(), number: operand }, new);
        Ok(())
    }

    /// What a call must become to call `callee` instead.
    fn redirected(&self, call: InstructionIndex, callee: Operand) -> Result<Site> {
        let mut site = Site::of(&self.body.data, call);
        if !site.tie.contains(CalleeTie::FOLLOWS) {
            // A text that leaves the convention out has the C one.
            let states_convention = site.abi.convention != CallingConvention::C;
            site.tie |= Site::stating(self.cx, site.abi, states_convention).tie;
        }
        let parts = self.body.data.call_site(self.body.data.value(call));
        // With the callee's convention and attributes, other rules apply.
        let checked = self.site_calling(site, callee).and_then(|(site, _)| {
            self.check_call(&CallSite { callee, abi: site.abi, ..parts }, true).map(|()| site)
        });
        checked.map_err(|cause| self.view().error_at(call, cause))
    }

    fn check_new_callee(&self, call: InstructionIndex, callee: Operand) -> Result<()> {
        let parts = self.body.data.call_site(self.body.data.value(call));
        self.check_call(&CallSite { callee, ..parts }, true)
    }

    /// Checks that `value` can be operand `number` of `user`.
    fn replacement(&self, user: InstructionIndex, number: usize, value: Value) -> Result<Operand> {
        let (body, data) = (&self.body.data, self.body.data.value(user));
        let missing = || ErrorKind::NoSuchOperand { index: number };
        let ty = self.view().type_id(*body.operands(data).get(number).ok_or_else(missing)?);
        let role = data.role_of(number);
        if role == Role::Callee {
            let (callee, _) = self.view().typed_operand(value)?;
            return self.check_new_callee(user, callee).map(|()| callee);
        }
        let new = self.operand_of_type(format_args!("operand {number}"), value, ty)?;
        let type_of = |operand| self.view().type_id(operand);
        let constant =
            || new.as_constant().ok_or_else(|| invalid("that operand must be a constant"));
        match (role, body.operation(data)) {
            (Role::Case, _) => self.typing().case(ty, new, ty)?,
            (Role::Clause, _) => constant().and_then(|_| self.view().code().check_clause(new))?,
            (Role::Mask, Operation::ShuffleVector { left, right, .. }) => {
                self.cx.shuffle_type(type_of(left), type_of(right), constant()?)?;
            }
            (Role::Index(changed), Operation::GetElementPtr { source_type, base, indices }) => {
                let indices =
                    (0..indices.len()).map(|at| if at == changed { new } else { indices[at] });
                self.gep_type(source_type, type_of(base), indices)?;
            }
            (Role::Callee | Role::Mask | Role::Index(_) | Role::Plain, _) => {}
        }
        Ok(new)
    }

    /// Makes every use of `old` a use of `new`, which must have its type. If one use cannot take
    /// `new`, none changes.
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) -> Result<()> {
        let (old, new) = (old.into(), new.into());
        let (old, operand) = self.attempt("replace_all_uses", |b| {
            let (old, ty) = b.view().typed_operand(old)?;
            Ok((old, b.operand_of_type("the replacement", new, ty)?))
        })?;
        // But for a callee, only a constant can sit where more than the type matters.
        if old.as_constant().is_some() {
            for found in self.uses(self.view().value(old))? {
                let user = InstructionIndex::at(found.user.index());
                let checked = self.replacement(user, found.operand, new);
                checked.map_err(|cause| self.view().error_at(user, cause))?;
            }
        }
        let (body, uses) = self.body.uses_of(old);
        let calls = uses.filter(|site| body.value(site.user).role_of(site.number) == Role::Callee);
        let mut calls: Vec<_> = calls.map(|site| site.user.assume_instruction()).collect();
        for &call in &calls {
            self.check_new_callee(call, operand)
                .map_err(|cause| self.view().error_at(call, cause))?;
        }
        calls.retain(|&call| self.body.data.value(call).tie().contains(CalleeTie::FOLLOWS));
        let sites = calls.iter().map(|&call| {
            let (site, data) = (self.redirected(call, operand)?, &self.body.data);
            let is_bound = data.value(call).flags.contains(OpFlags::MUSTTAIL);
            if is_bound && site.abi != Site::of(data, call).abi {
                let reason = "a musttail call must keep its caller's convention and attributes";
                return Err(self.view().error_at(call, invalid(reason)));
            }
            Ok(site)
        });
        for (site, call) in sites.collect::<Result<Vec<_>>>()?.into_iter().zip(calls) {
            site.store(&mut self.body.data, call);
        }
        self.body.replace_uses(old, operand);
        Ok(())
    }

    /// Erases an instruction or debug record. It is refused while another instruction uses it.
    ///
    /// Erasing a terminator leaves the phis of its successors as they are; see
    /// [`remove_incoming`](Self::remove_incoming).
    pub fn erase(&mut self, instruction: impl Into<Value>) -> Result<()> {
        let value = instruction.into();
        let index = self.attempt("erase", |b| b.view().instruction_index(value))?;
        let (body, uses) = self.body.uses_of(Operand::instruction(index));
        let mut users = uses.map(|site| site.user.assume_instruction());
        let user = users.find(|&user| user != index && !body.value(user).only_describes());
        drop(users);
        match user {
            Some(user) => Err(self.view().error_at(index, self.still_used_by(user))),
            None => self.detach_and_remove(index),
        }
    }

    /// Erases an instruction, and gives its users `poison` in its place.
    #[track_caller]
    pub fn erase_detaching(&mut self, instruction: impl Into<Value>) -> Result<()> {
        self.cx.store.note_caller();
        let value = instruction.into();
        let index = self.attempt("erase_detaching", |b| b.view().instruction_index(value))?;
        self.detach_and_remove(index)
    }

    fn detach_and_remove(&mut self, index: InstructionIndex) -> Result<()> {
        let (operand, value) = (Operand::instruction(index), *self.body.data.value(index));
        if value.ty != Id::VOID && self.body.uses_of(operand).1.next().is_some() {
            let poison = self.cx.id(self.cx.const_poison(self.cx.handle(value.ty))?)?;
            self.body.replace_uses(operand, Operand::constant(poison));
        }
        if self.before == index {
            self.before = value.next;
        }
        self.body.remove_instruction(index);
        Ok(())
    }

    /// Erases a block. It is refused while another block branches to it.
    ///
    /// Phis lose their edges from it, and the users of its instructions get `poison`.
    #[track_caller]
    pub fn erase_block(&mut self, block: Block) -> Result<()> {
        self.cx.store.note_caller();
        let block = self.attempt("erase_block", |b| b.view().block_index(block))?;
        let operand = Operand::block(block);
        let (body, uses) = self.body.uses_of(operand);
        let mut users = uses.map(|site| (site.user.assume_instruction(), body.value(site.user)));
        let branch = users.find(|(_, user)| user.opcode != Opcode::Phi && user.block() != block);
        let branch = branch.map(|(user, _)| user);
        drop(users);
        if let Some(user) = branch {
            return Err(self.view().error_in_block(block, self.still_used_by(user)));
        }
        while let Some(last) = self.body.data.block(block).last.if_some() {
            self.detach_and_remove(last)?;
        }
        loop {
            let Some(UseSite { user, number }) = self.body.uses_of(operand).1.next() else { break };
            self.body.swap_remove_incoming(user.assume_instruction(), Edge::holding(number));
        }
        self.body.unlink_block(block);
        self.body.data.block_mut(block).is_erased = true;
        if self.block == block {
            (self.block, self.before) = (BlockIndex::NONE, InstructionIndex::NONE);
        }
        Ok(())
    }

    /// Removes one edge from `block` from a phi. The phi's last edge takes its place.
    pub fn remove_incoming(&mut self, phi: impl Into<Value>, block: Block) -> Result<()> {
        let phi = phi.into();
        self.attempt("remove_incoming", |b| {
            let phi = b.instruction_with(Opcode::Phi, phi)?;
            let edge = b.first_edge_from(phi, b.block_index(block)?);
            let edge = edge.ok_or_else(|| invalid("the phi has no edge from that block"))?;
            b.body.swap_remove_incoming(phi, edge);
            Ok(())
        })
    }

    /// Searches the edges of `phi` or the uses of `block`, whichever are fewer.
    fn first_edge_from(&mut self, phi: InstructionIndex, block: BlockIndex) -> Option<usize> {
        let count = self.body.data.incoming(self.body.data.value(phi)).len();
        if count > MOST_EDGES_SEARCHED {
            let mut uses = self.body.uses_of(block.into()).1;
            let own = uses.by_ref().take(count).filter(|site| site.user == phi.into());
            let first = own.map(|site| Edge::holding(site.number)).min();
            if uses.next().is_none() {
                return first;
            }
        }
        let edges = self.body.data.incoming(self.body.data.value(phi));
        edges.iter().position(|edge| edge.block() == block)
    }

    fn known_operand(&mut self, what: &'static str, value: Value) -> Result<Operand> {
        self.attempt(what, |b| Ok(b.view().typed_operand(value)?.0))
    }

    fn still_used_by(&self, user: InstructionIndex) -> crate::error::Error {
        ErrorKind::ValueInUse { user: self.body.data.describe_instruction(user) }.into()
    }
}
