//! Use lists, and the only code that changes an operand or the order of instructions.
//!
//! Building and printing never ask who uses a value, so the lists are made on first need. From
//! then on every change keeps them up to date. They last as long as the builder.

use ahash::AHashMap;

use crate::ir::body::{
    BodyData, DETAIL_HAS_ROOM, NIL, Operand, OperandKind, Place, ValueData, links,
};

/// A body that is being built or edited.
pub(super) struct OpenBody {
    pub(super) data: BodyData,
    uses: Option<Box<UseLists>>,
    /// Whether an operand may still name a resolved stand-in.
    has_stale_operands: bool,
}

/// For each value, a doubly linked list of the slots in `words` that hold it.
#[derive(Default)]
struct UseLists {
    /// One per slot.
    links: Vec<Link>,
    of_values: Vec<u32>,
    of_blocks: Vec<u32>,
    of_constants: AHashMap<Operand, u32>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    user: u32,
    previous: u32,
    next: u32,
}

impl UseLists {
    fn head(&mut self, operand: Operand) -> &mut u32 {
        let heads = match operand.kind() {
            OperandKind::Constant(_) => return self.of_constants.entry(operand).or_insert(NIL),
            OperandKind::Block(_) => &mut self.of_blocks,
            _ => &mut self.of_values,
        };
        let index = operand.index() as usize;
        if heads.len() <= index {
            heads.resize(index + 1, NIL);
        }
        &mut heads[index]
    }

    fn link(&mut self, slot: usize, user: u32, operand: Operand) {
        if self.links.len() <= slot {
            self.links.resize(slot + 1, Link::default());
        }
        let next = std::mem::replace(self.head(operand), slot as u32);
        self.links[slot] = Link { user, previous: NIL, next };
        if let Some(following) = self.links.get_mut(next as usize) {
            following.previous = slot as u32;
        }
    }

    fn unlink(&mut self, slot: usize, operand: Operand) {
        let Link { previous, next, .. } = self.links[slot];
        match self.links.get_mut(previous as usize) {
            Some(preceding) => preceding.next = next,
            None => *self.head(operand) = next,
        }
        if let Some(following) = self.links.get_mut(next as usize) {
            following.previous = previous;
        }
    }

    #[inline(never)]
    fn link_operands(&mut self, body: &BodyData, user: u32) {
        let value = body.value(user);
        if value.place != Place::RESOLVED {
            value.slots().for_each(|slot| self.link(slot, user, Operand(body.words[slot])));
        }
    }

    fn unlink_operands(&mut self, body: &BodyData, user: u32) {
        body.value(user).slots().for_each(|slot| self.unlink(slot, Operand(body.words[slot])));
    }
}

impl OpenBody {
    pub(super) fn new(data: BodyData) -> Self {
        Self { data, uses: None, has_stale_operands: false }
    }

    /// Drops the lists, so that operands may be written directly. The next need makes them again.
    pub(super) fn forget_uses(&mut self) {
        self.uses = None;
    }

    /// Each use of `operand`, latest first, as its user and its slot in `words`.
    pub(super) fn uses_of(
        &mut self,
        operand: Operand,
    ) -> (&BodyData, impl Iterator<Item = (u32, usize)>) {
        self.patch_stand_ins();
        let data = &self.data;
        let lists = self.uses.get_or_insert_with(|| {
            let mut lists = Box::<UseLists>::default();
            lists.links.resize(data.words.len(), Link::default());
            (0..data.values.len() as u32).for_each(|user| lists.link_operands(data, user));
            lists
        });
        let first = *lists.head(operand);
        let table = &lists.links;
        let slots = links(first, move |slot| table[slot as usize].next);
        (data, slots.map(move |slot| (table[slot as usize].user, slot as usize)))
    }

    /// Adds a value whose operands are already in `words`.
    #[inline(always)]
    pub(super) fn push_value(&mut self, value: ValueData) -> u32 {
        let index = self.data.values.len() as u32;
        self.data.values.push(value);
        if let Some(uses) = &mut self.uses {
            uses.link_operands(&self.data, index);
        }
        index
    }

    /// Adds an instruction to `block`, before the instruction `next` or, given [`NIL`], at the end.
    #[inline(always)]
    pub(super) fn insert_instruction(
        &mut self,
        mut value: ValueData,
        block: u32,
        next: u32,
    ) -> u32 {
        let previous = self.data.splice(self.data.values.len() as u32, block, next);
        (value.place, value.previous, value.next) = (Place(block), previous, next);
        self.push_value(value)
    }

    /// Takes an instruction out of its block and drops its operands.
    pub(super) fn remove_instruction(&mut self, index: u32) {
        if let Some(uses) = &mut self.uses {
            uses.unlink_operands(&self.data, index);
        }
        self.data.remove_instruction(index);
    }

    /// Puts a block that is not in the layout after `previous` or, given [`NIL`], first.
    pub(super) fn link_block(&mut self, block: u32, previous: u32) {
        let next = std::mem::replace(self.block_after(previous), block);
        *self.block_before(next) = block;
        let data = self.data.block_mut(block);
        (data.previous, data.next) = (previous, next);
    }

    pub(super) fn unlink_block(&mut self, block: u32) {
        let data = *self.data.block(block);
        *self.block_after(data.previous) = data.next;
        *self.block_before(data.next) = data.previous;
    }

    fn block_after(&mut self, block: u32) -> &mut u32 {
        match block {
            NIL => &mut self.data.first_block,
            _ => &mut self.data.block_mut(block).next,
        }
    }

    fn block_before(&mut self, block: u32) -> &mut u32 {
        match block {
            NIL => &mut self.data.last_block,
            _ => &mut self.data.block_mut(block).previous,
        }
    }

    pub(super) fn set_slot(&mut self, user: u32, slot: usize, operand: Operand) {
        let old = Operand(std::mem::replace(&mut self.data.words[slot], operand.0));
        if let Some(uses) = &mut self.uses {
            uses.unlink(slot, old);
            uses.link(slot, user, operand);
        }
    }

    pub(super) fn replace_uses(&mut self, old: Operand, new: Operand) {
        let uses: Vec<_> = self.uses_of(old).1.collect();
        for (user, slot) in uses {
            self.set_slot(user, slot, new);
        }
    }

    /// Adds an operand to an instruction that has no trailer, in amortised constant time.
    #[inline]
    pub(super) fn push_operand(&mut self, user: u32, operand: Operand) {
        let value = *self.data.value(user);
        let count = value.operand_count as usize;
        let has_room = value.detail & DETAIL_HAS_ROOM != 0 && count < count.next_power_of_two();
        if has_room && count > 0 {
            self.data.words[value.trailer_start()] = operand.0;
        } else if value.trailer_start() == self.data.words.len() {
            self.data.words.push(operand.0);
            self.data.value_mut(user).detail &= !DETAIL_HAS_ROOM;
        } else {
            let start = self.move_operands_to_end(user);
            self.data.words.push(operand.0);
            self.data.words.resize(start + (count + 1).next_power_of_two(), 0);
            self.data.value_mut(user).detail |= DETAIL_HAS_ROOM;
        }
        let value = self.data.value_mut(user);
        let slot = value.trailer_start();
        value.operand_count += 1;
        if let Some(uses) = &mut self.uses {
            uses.link(slot, user, operand);
        }
    }

    fn move_operands_to_end(&mut self, user: u32) -> usize {
        if let Some(uses) = &mut self.uses {
            uses.unlink_operands(&self.data, user);
        }
        let start = self.data.words.len();
        self.data.words.extend_from_within(self.data.value(user).slots());
        self.data.value_mut(user).start = start as u32;
        if let Some(uses) = &mut self.uses {
            uses.link_operands(&self.data, user);
        }
        start
    }

    /// Removes the value and block of one incoming edge of a phi. The last edge takes its place.
    pub(super) fn swap_remove_incoming(&mut self, phi: u32, value_slot: usize) {
        let last = self.data.value(phi).trailer_start() - 2;
        for offset in 0..2 {
            let moved = Operand(self.data.words[last + offset]);
            self.set_slot(phi, value_slot + offset, moved);
            if let Some(uses) = &mut self.uses {
                uses.unlink(last + offset, moved);
            }
        }
        self.data.value_mut(phi).operand_count -= 2;
    }

    /// Makes the stand-in at `index` mean `target`, which must not lead back to it.
    pub(super) fn resolve_stand_in(&mut self, index: u32, target: Operand) {
        if self.uses.is_some() {
            self.replace_uses(Operand::instruction(index), target);
        } else {
            self.has_stale_operands = true;
        }
        let value = self.data.value_mut(index);
        (value.place, value.start) = (Place::RESOLVED, target.0);
    }

    /// Like [`BodyData::resolved`], but shortens the chain for the next caller.
    #[inline]
    pub(super) fn follow(&mut self, mut operand: Operand) -> Operand {
        let target = self.data.resolved(operand);
        while operand != target {
            let link = &mut self.data.value_mut(operand.index()).start;
            operand = Operand(std::mem::replace(link, target.0));
        }
        target
    }

    /// Rewrites, in one pass, every operand that names a resolved stand-in.
    pub(super) fn patch_stand_ins(&mut self) {
        if !std::mem::take(&mut self.has_stale_operands) {
            return;
        }
        for index in 0..self.data.values.len() {
            for slot in self.data.values[index].slots() {
                self.data.words[slot] = self.follow(Operand(self.data.words[slot])).0;
            }
        }
    }
}
