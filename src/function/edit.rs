//! Editing a body through its use lists.

use super::call_abi::Site;
use super::{FunctionBuilder, invalid};
use crate::error::{ErrorKind, Result};
use crate::ir::body::{Block, DETAIL_FOLLOWS_CALLEE, Instruction, NIL, Operand, Place, Value};
use crate::ir::opcode::Opcode;
use crate::store::Id;

/// Searching this many operands is not worth indexing a body's uses for.
const MOST_SLOTS_SEARCHED: usize = 64;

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
        let real = uses.filter(|&(user, _)| !body.value(user).only_describes());
        let to_use = |(user, slot): (u32, usize)| Use {
            user: Instruction::new(body.stamp, user),
            operand: slot - body.value(user).start as usize,
        };
        let mut uses: Vec<_> = real.map(to_use).collect();
        uses.reverse();
        Ok(uses)
    }

    /// Whether an instruction uses the value.
    pub fn is_used(&mut self, value: impl Into<Value>) -> Result<bool> {
        let operand = self.known_operand("is_used", value.into())?;
        let (body, mut uses) = self.body.uses_of(operand);
        Ok(uses.any(|(user, _)| !body.value(user).only_describes()))
    }

    /// The blocks that may go to `block`, once per edge.
    pub fn predecessors(&mut self, block: Block) -> Result<Vec<Block>> {
        let uses = self.uses(block)?;
        let users = uses.iter().map(|found| &self.body.data.values[found.user.index()]);
        let terminators = users.filter(|user| user.opcode.is_terminator());
        Ok(terminators.map(|user| self.view().block(user.place.0)).collect())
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
        let slot = self.body.data.value(user).start as usize + operand;
        if self.body.data.value(user).has_callee_at(slot) {
            self.redirected(user, new)?.store(&mut self.body.data, user);
        }
        self.body.set_slot(user, slot, new);
        Ok(())
    }

    /// What a call must become to call `callee` instead.
    fn redirected(&self, call: u32, callee: Operand) -> Result<Site> {
        let mut site = Site::of(&self.body.data, call);
        if site.detail & DETAIL_FOLLOWS_CALLEE == 0 {
            // A text that leaves the convention out has the C one, which is zero.
            site.detail |= Site::stating(self.cx, site.abi, site.abi.convention != 0).detail;
        }
        Ok(self.site_calling(site, callee).map_err(|cause| self.view().error_at(call, cause))?.0)
    }

    /// Checks that `value` can be operand `number` of `user`.
    fn replacement(&self, user: u32, number: usize, value: Value) -> Result<Operand> {
        let (body, data) = (&self.body.data, self.body.data.value(user));
        let words = body.operand_words(data);
        let missing = || ErrorKind::NoSuchOperand { index: number };
        let ty = self.view().type_id(Operand(*words.get(number).ok_or_else(missing)?));
        if data.is_call_site() && number + 1 == words.len() {
            let jumps = (data.opcode == Opcode::CallBr).then(|| body.successors(user).count() - 1);
            return self.callee(value, body.trailer_id(data, 0), body.trailer_id(data, 1), jumps);
        }
        let new = self.operand_of_type(format_args!("operand {number}"), value, ty)?;
        let type_at = |number: usize| self.view().type_id(Operand(words[number]));
        let constant =
            || new.as_constant().ok_or_else(|| invalid("that operand must be a constant"));
        match data.opcode {
            Opcode::Switch if number > 0 && number.is_multiple_of(2) => _ = self.case(value, ty)?,
            Opcode::LandingPad => _ = constant()?,
            Opcode::ShuffleVector if number == 2 => {
                self.cx.shuffle_type(type_at(0), type_at(1), constant()?)?;
            }
            Opcode::GetElementPtr if number > 0 => {
                let indices =
                    (1..words.len()).map(|at| if at == number { new } else { Operand(words[at]) });
                self.gep_type(body.trailer_id(data, 0), type_at(0), indices)?;
            }
            _ => {}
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
        // Only a constant can sit where more than the type matters.
        if old.as_constant().is_some() {
            for found in self.uses(self.view().value(old))? {
                let user = found.user.index() as u32;
                let checked = self.replacement(user, found.operand, new);
                checked.map_err(|cause| self.view().error_at(user, cause))?;
            }
        }
        let (body, uses) = self.body.uses_of(old);
        let calls = uses.filter(|&(user, slot)| {
            let user = body.value(user);
            user.has_callee_at(slot) && user.detail & DETAIL_FOLLOWS_CALLEE != 0
        });
        let calls: Vec<u32> = calls.map(|(call, _)| call).collect();
        let sites = calls.iter().map(|&call| self.redirected(call, operand));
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
        let (body, mut uses) = self.body.uses_of(Operand::instruction(index));
        let user = uses.find(|&(user, _)| user != index && !body.value(user).only_describes());
        drop(uses);
        match user {
            Some((user, _)) => Err(self.view().error_at(index, self.still_used_by(user))),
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

    fn detach_and_remove(&mut self, index: u32) -> Result<()> {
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
        let mut users = uses.map(|(user, _)| (user, body.value(user)));
        let branch =
            users.find(|(_, user)| user.opcode != Opcode::Phi && user.place != Place(block));
        let branch = branch.map(|(user, _)| user);
        drop(users);
        if let Some(user) = branch {
            return Err(self.view().error_in_block(block, self.still_used_by(user)));
        }
        while self.body.data.block(block).last != NIL {
            self.detach_and_remove(self.body.data.block(block).last)?;
        }
        loop {
            let Some((phi, slot)) = self.body.uses_of(operand).1.next() else { break };
            self.body.swap_remove_incoming(phi, slot - 1);
        }
        self.body.unlink_block(block);
        self.body.data.block_mut(block).is_erased = true;
        if self.block == block {
            (self.block, self.before) = (NIL, NIL);
        }
        Ok(())
    }

    /// Removes one edge from `block` from a phi. The phi's last edge takes its place.
    pub fn remove_incoming(&mut self, phi: impl Into<Value>, block: Block) -> Result<()> {
        let phi = phi.into();
        self.attempt("remove_incoming", |b| {
            let phi = b.instruction_with(Opcode::Phi, phi)?;
            let block = Operand::block(b.view().block_index(block)?);
            let slot = b.first_slot_with(phi, block);
            let slot = slot.ok_or_else(|| invalid("the phi has no edge from that block"))?;
            b.body.swap_remove_incoming(phi, slot - 1);
            Ok(())
        })
    }

    /// Searches the operands of `user` or the uses of `operand`, whichever are fewer.
    fn first_slot_with(&mut self, user: u32, operand: Operand) -> Option<usize> {
        let mut slots = self.body.data.value(user).slots();
        if slots.len() > MOST_SLOTS_SEARCHED {
            let mut uses = self.body.uses_of(operand).1;
            let own = uses.by_ref().take(slots.len()).filter(|(other, _)| *other == user);
            let first = own.map(|(_, slot)| slot).min();
            if uses.next().is_none() {
                return first;
            }
        }
        slots.find(|&slot| self.body.data.words[slot] == operand.0)
    }

    fn known_operand(&mut self, what: &'static str, value: Value) -> Result<Operand> {
        self.attempt(what, |b| Ok(b.view().typed_operand(value)?.0))
    }

    fn still_used_by(&self, user: u32) -> crate::error::Error {
        ErrorKind::ValueInUse { user: self.view().describe_instruction(user) }.into()
    }
}
