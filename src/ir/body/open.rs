//! Use lists, and the only code that adds a value, or changes an operand or the order of blocks.
//!
//! Building and printing never ask who uses a value, so the lists are made on first need. From
//! then on every change keeps them up to date. They last as long as the builder.

use ahash::AHashMap;

use super::encoding::{HAS_ROOM, encode, encode_metadata};
use super::{
    BlockData, BlockIndex, BodyData, Draft, Edge, InstructionIndex, MetadataContent, NIL, NameRef,
    Operand, OperandKind, Operation, PerBlock, PerValue, Place, ValueData, ValueIndex,
};
use crate::store::Id;

/// A body that is being built or edited.
pub(crate) struct OpenBody {
    pub(crate) data: BodyData,
    uses: Option<Box<UseLists>>,
    /// Whether an operand may still name a resolved stand-in.
    has_stale_operands: bool,
}

/// One operand of one value.
#[derive(Clone, Copy)]
pub(crate) struct UseSite {
    /// An instruction, a debug record or a metadata value.
    pub(crate) user: ValueIndex,
    /// The position among its [operands](BodyData::operands).
    pub(crate) number: usize,
}

/// For each value, a doubly linked list of the slots in `words` that hold it.
#[derive(Default)]
struct UseLists {
    /// One per slot.
    links: Vec<Link>,
    of_values: PerValue<u32>,
    of_blocks: PerBlock<u32>,
    of_constants: AHashMap<Operand, u32>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    user: ValueIndex,
    previous: u32,
    next: u32,
}

impl UseLists {
    fn head(&mut self, operand: Operand) -> &mut u32 {
        let (heads, index): (&mut Vec<u32>, _) = match operand.kind() {
            OperandKind::Constant(_) => return self.of_constants.entry(operand).or_insert(NIL),
            OperandKind::Block(block) => (&mut self.of_blocks, block.position()),
            OperandKind::Instruction(index) => (&mut self.of_values, index.position()),
            OperandKind::Argument(index) | OperandKind::Metadata(index) => {
                (&mut self.of_values, index.position())
            }
        };
        if heads.len() <= index {
            heads.resize(index + 1, NIL);
        }
        &mut heads[index]
    }

    fn link(&mut self, slot: usize, user: ValueIndex, operand: Operand) {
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
    fn link_operands(&mut self, body: &BodyData, user: ValueIndex) {
        let value = body.value(user);
        if value.place != Place::RESOLVED {
            value.slots().for_each(|slot| self.link(slot, user, Operand(body.words[slot])));
        }
    }

    fn unlink_operands(&mut self, body: &BodyData, user: ValueIndex) {
        body.value(user).slots().for_each(|slot| self.unlink(slot, Operand(body.words[slot])));
    }
}

impl OpenBody {
    pub(crate) fn new(data: BodyData) -> Self {
        Self { data, uses: None, has_stale_operands: false }
    }

    /// Drops the lists, for a change that would only waste time on them. The next need makes them again.
    pub(crate) fn forget_uses(&mut self) {
        self.uses = None;
    }

    /// Each use of `operand`, latest first.
    pub(crate) fn uses_of(
        &mut self,
        operand: Operand,
    ) -> (&BodyData, impl Iterator<Item = UseSite>) {
        self.patch_stand_ins();
        let data = &self.data;
        let lists = self.uses.get_or_insert_with(|| {
            let mut lists = Box::<UseLists>::default();
            lists.links.resize(data.words.len(), Link::default());
            data.values.indexes().for_each(|user| lists.link_operands(data, user));
            lists
        });
        let mut slot = *lists.head(operand);
        let table = &lists.links;
        let uses = std::iter::from_fn(move || {
            let Link { user, next, .. } = *table.get(slot as usize)?;
            let number = std::mem::replace(&mut slot, next) - data.value(user).start;
            Some(UseSite { user, number: number as usize })
        });
        (data, uses)
    }

    /// Whether the body has fewer than `limit` values, and words to spare. Half the words that 32
    /// bits reach stay free, for moving a growing list of operands.
    #[inline]
    pub(crate) fn has_room(&self, limit: usize) -> bool {
        self.data.values.len() < limit && self.data.words.len() < 1 << 30
    }

    /// Writes an operation, which must next be inserted or discarded.
    #[inline(always)]
    pub(crate) fn draft(&mut self, operation: Operation<'_>) -> Draft {
        encode(operation, &mut self.data.words)
    }

    pub(crate) fn discard(&mut self, draft: Draft) {
        self.data.words.truncate(draft.start as usize);
    }

    /// Adds an instruction to `block`, before the instruction `next` or, given none, at the end.
    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        draft: Draft,
        ty: Id,
        location: Id,
        block: BlockIndex,
        next: InstructionIndex,
    ) -> InstructionIndex {
        let index = self.data.values.next_index().assume_instruction();
        let previous = self.data.splice(index, block, next);
        let place = Place(block.0);
        self.push_value(ValueData { location, place, previous, next, ..entry(draft, ty) });
        index
    }

    /// Adds a stand-in whose place is [`Place::PLACEHOLDER`] or [`Place::VARIABLE_READ`].
    pub(crate) fn add_stand_in(&mut self, place: Place, ty: Id) -> InstructionIndex {
        self.push_value(ValueData::outside_blocks(place, ty)).assume_instruction()
    }

    /// Adds a phi that is a stand-in until it is [put in a block](BodyData::prepend_instruction).
    pub(crate) fn add_loose_phi(
        &mut self,
        ty: Id,
        name: NameRef,
        edges: &[Edge],
    ) -> InstructionIndex {
        let phi = entry(self.draft(Operation::Phi(edges)), ty);
        self.push_value(ValueData { name, place: Place::PLACEHOLDER, ..phi }).assume_instruction()
    }

    pub(crate) fn add_metadata(&mut self, content: MetadataContent<'_>) -> ValueIndex {
        let value = encode_metadata(content, &mut self.data.words);
        self.push_value(value)
    }

    /// Adds a value whose operands are already in `words`.
    #[inline(always)]
    fn push_value(&mut self, value: ValueData) -> ValueIndex {
        let index = self.data.values.next_index();
        self.data.values.push(value);
        if let Some(uses) = &mut self.uses {
            uses.link_operands(&self.data, index);
        }
        index
    }

    /// Takes an instruction out of its block and drops its operands.
    pub(crate) fn remove_instruction(&mut self, index: InstructionIndex) {
        if let Some(uses) = &mut self.uses {
            uses.unlink_operands(&self.data, index.into());
        }
        self.data.remove_instruction(index);
    }

    /// Adds an empty block after all others.
    #[inline]
    pub(crate) fn add_block(&mut self, name: NameRef) -> BlockIndex {
        let (index, (first, last, previous, next)) =
            (self.data.blocks.next_index(), Default::default());
        self.data.blocks.push(BlockData { name, first, last, previous, next, is_erased: false });
        self.link_block(index, self.data.last_block);
        index
    }

    /// Puts a block that is not in the layout after `previous` or, given none, first.
    pub(crate) fn link_block(&mut self, block: BlockIndex, previous: BlockIndex) {
        let next = std::mem::replace(self.block_after(previous), block);
        *self.block_before(next) = block;
        let data = self.data.block_mut(block);
        (data.previous, data.next) = (previous, next);
    }

    pub(crate) fn unlink_block(&mut self, block: BlockIndex) {
        let data = *self.data.block(block);
        *self.block_after(data.previous) = data.next;
        *self.block_before(data.next) = data.previous;
    }

    fn block_after(&mut self, block: BlockIndex) -> &mut BlockIndex {
        match block {
            BlockIndex::NONE => &mut self.data.first_block,
            _ => &mut self.data.block_mut(block).next,
        }
    }

    fn block_before(&mut self, block: BlockIndex) -> &mut BlockIndex {
        match block {
            BlockIndex::NONE => &mut self.data.last_block,
            _ => &mut self.data.block_mut(block).previous,
        }
    }

    #[inline]
    pub(crate) fn set_operand(&mut self, UseSite { user, number }: UseSite, operand: Operand) {
        let slot = self.data.value(user).start as usize + number;
        let old = Operand(std::mem::replace(&mut self.data.words[slot], operand.0));
        if let Some(uses) = &mut self.uses {
            uses.unlink(slot, old);
            uses.link(slot, user, operand);
        }
    }

    /// Changes the value of the edge at `position` of a phi.
    #[inline]
    pub(crate) fn set_incoming(&mut self, phi: InstructionIndex, position: usize, value: Operand) {
        self.set_operand(UseSite { user: phi.into(), number: Edge::value_number(position) }, value);
    }

    pub(crate) fn replace_uses(&mut self, old: Operand, new: Operand) {
        let uses: Vec<_> = self.uses_of(old).1.collect();
        uses.into_iter().for_each(|site| self.set_operand(site, new));
    }

    /// Adds an edge to a phi or a case to a `switch`, in amortised constant time.
    #[inline]
    pub(crate) fn push_edge(&mut self, user: InstructionIndex, edge: Edge) {
        let (value, words) = (*self.data.value(user), bytemuck::cast::<_, [u32; 2]>(edge));
        let count = value.operand_count as usize;
        if value.detail & HAS_ROOM != 0 && count > 0 && count < count.next_power_of_two() {
            self.data.words[value.trailer_start()..][..2].copy_from_slice(&words);
        } else if value.trailer_start() == self.data.words.len() {
            self.data.words.extend_from_slice(&words);
            self.data.value_mut(user).detail &= !HAS_ROOM;
        } else {
            let start = self.move_operands_to_end(user.into());
            self.data.words.extend_from_slice(&words);
            self.data.words.resize(start + (count + 2).next_power_of_two(), 0);
            self.data.value_mut(user).detail |= HAS_ROOM;
        }
        let value = self.data.value_mut(user);
        let slot = value.trailer_start();
        value.operand_count += 2;
        if let Some(uses) = &mut self.uses {
            uses.link(slot, user.into(), Operand(words[0]));
            uses.link(slot + 1, user.into(), Operand(words[1]));
        }
    }

    fn move_operands_to_end(&mut self, user: ValueIndex) -> usize {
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

    /// Removes the edge at `position` of a phi. The last edge takes its place.
    pub(crate) fn swap_remove_incoming(&mut self, phi: InstructionIndex, position: usize) {
        let last = self.data.value(phi).trailer_start() - 2;
        for offset in 0..2 {
            let (moved, number) = (Operand(self.data.words[last + offset]), 2 * position + offset);
            self.set_operand(UseSite { user: phi.into(), number }, moved);
            if let Some(uses) = &mut self.uses {
                uses.unlink(last + offset, moved);
            }
        }
        self.data.value_mut(phi).operand_count -= 2;
    }

    /// Makes the stand-in at `index` mean `target`, which must not lead back to it. If it is a loose
    /// phi, the use lists must have been [forgotten](Self::forget_uses).
    pub(crate) fn resolve_stand_in(&mut self, index: InstructionIndex, target: Operand) {
        if self.uses.is_some() {
            self.replace_uses(Operand::instruction(index), target);
        } else {
            self.has_stale_operands = true;
        }
        let value = self.data.value_mut(index);
        (value.place, value.start, value.operand_count) = (Place::RESOLVED, target.0, 0);
    }

    /// Like [`BodyData::resolved`], but shortens the chain for the next caller.
    #[inline]
    pub(crate) fn follow(&mut self, mut operand: Operand) -> Operand {
        let target = self.data.resolved(operand);
        while let Some(stand_in) = operand.as_instruction().filter(|_| operand != target) {
            let link = &mut self.data.value_mut(stand_in).start;
            operand = Operand(std::mem::replace(link, target.0));
        }
        target
    }

    /// Rewrites, in one pass, every operand that names a resolved stand-in.
    pub(crate) fn patch_stand_ins(&mut self) {
        if !std::mem::take(&mut self.has_stale_operands) {
            return;
        }
        for index in self.data.values.indexes() {
            for slot in self.data.values[index].slots() {
                self.data.words[slot] = self.follow(Operand(self.data.words[slot])).0;
            }
        }
    }
}

#[inline]
fn entry(Draft { opcode, detail, immediate, start, operand_count }: Draft, ty: Id) -> ValueData {
    ValueData { detail, immediate, start, operand_count, ..ValueData::new(opcode, ty) }
}
