//! How a function body is stored: a few flat vectors, with indexes for links.
//!
//! Other code sees an instruction as an [`Operation`]. Indexes are never reused, so the handle of an
//! erased instruction stays refused.

mod callees_seen;
mod control_flow;
mod dominators;
mod encoding;
mod index;
mod labels;
mod open;
mod operation;
mod places;
mod value;

use std::ops::Range;

pub(crate) use callees_seen::CalleesSeen;
pub use control_flow::ControlFlow;
pub use dominators::Dominators;
pub(crate) use encoding::Draft;
pub(crate) use index::{
    AttachmentIndex, BlockIndex, InstructionIndex, PerBlock, PerValue, Table, ValueIndex, links,
};
pub(crate) use open::{OpenBody, UseSite};
pub(crate) use operation::*;
pub(crate) use places::Positions;
pub use value::{Argument, Block, Instruction, MetadataValue, Value, Variable};
pub(crate) use value::{BodyStamp, Label, Operand, OperandKind};

use crate::ir::opcode::{OpFlags, Opcode};
use crate::store::Id;

/// Stands for "none" among plain numbers, such as positions in a tree.
pub(crate) const NIL: u32 = u32::MAX;

/// What an entry of [`BodyData::values`] is. An instruction has the index of its block here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(u32);

impl Place {
    pub(crate) const ARGUMENT: Self = Self(NIL);
    /// Metadata as a value; its one word is the node.
    const NODE: Self = Self(NIL - 1);
    /// Its one operand, as metadata.
    const WRAPPER: Self = Self(NIL - 2);
    /// A `DIArgList` of its operands.
    const ARG_LIST: Self = Self(NIL - 3);
    /// Stands for a value that is not built yet.
    pub(crate) const PLACEHOLDER: Self = Self(NIL - 4);
    /// Stands for what a variable holds on entry to a block.
    pub(crate) const VARIABLE_READ: Self = Self(NIL - 5);
    /// A former stand-in; `start` is the operand that it stood for.
    pub(crate) const RESOLVED: Self = Self(NIL - 6);
    pub(crate) const ERASED: Self = Self(NIL - 7);

    #[inline]
    pub(crate) fn block(self) -> Option<BlockIndex> {
        (self.0 < Self::ERASED.0).then_some(BlockIndex(self.0))
    }

    #[inline]
    pub(crate) fn is_metadata(self) -> bool {
        matches!(self, Self::NODE | Self::WRAPPER | Self::ARG_LIST)
    }
}

/// An instruction, or another value local to the body.
#[derive(Clone, Copy)]
pub(crate) struct ValueData {
    pub(crate) opcode: Opcode,
    /// The meaning of this and the next depends on the opcode: see [`encoding`].
    detail: u8,
    immediate: u16,
    pub(crate) flags: OpFlags,
    pub(crate) ty: Id,
    /// Where the operands start in `words`.
    start: u32,
    operand_count: u32,
    pub(crate) location: Id,
    pub(crate) name: NameRef,
    pub(crate) place: Place,
    pub(crate) previous: InstructionIndex,
    pub(crate) next: InstructionIndex,
    pub(crate) first_attachment: AttachmentIndex,
}

const _: () = assert!(size_of::<ValueData>() == 44);

impl ValueData {
    #[inline]
    fn new(opcode: Opcode, ty: Id) -> Self {
        Self {
            opcode,
            detail: 0,
            immediate: 0,
            flags: OpFlags::empty(),
            ty,
            start: 0,
            operand_count: 0,
            location: Id::NONE,
            name: NameRef::NONE,
            place: Place::ERASED,
            previous: InstructionIndex::NONE,
            next: InstructionIndex::NONE,
            first_attachment: AttachmentIndex::NONE,
        }
    }

    /// A value that is no instruction. Its opcode is one that takes no flags and has no trailer.
    fn outside_blocks(place: Place, ty: Id) -> Self {
        Self { place, ..Self::new(Opcode::Freeze, ty) }
    }

    #[inline]
    fn slots(&self) -> Range<usize> {
        self.start as usize..self.trailer_start()
    }

    #[inline]
    fn trailer_start(&self) -> usize {
        self.start as usize + self.operand_count as usize
    }

    #[inline]
    pub(crate) fn is_call_site(&self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    /// The block of an instruction that is in one.
    #[inline]
    pub(crate) fn block(&self) -> BlockIndex {
        BlockIndex(self.place.0)
    }

    #[inline]
    pub(crate) fn has_attachments(&self) -> bool {
        !self.first_attachment.is_none()
    }

    /// Whether its operands are only described, so that they may be erased under it.
    #[inline]
    pub(crate) fn only_describes(&self) -> bool {
        self.opcode.is_debug_record() || self.place.is_metadata()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    pub(crate) name: NameRef,
    pub(crate) first: InstructionIndex,
    pub(crate) last: InstructionIndex,
    previous: BlockIndex,
    next: BlockIndex,
    pub(crate) is_erased: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct AttachmentData {
    pub(crate) kind: Id,
    pub(crate) node: Id,
    pub(crate) next: AttachmentIndex,
}

/// Where a name starts in the pool, after its two-byte length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct NameRef(u32);

impl NameRef {
    pub(crate) const NONE: Self = Self(0);
}

/// All the names of one body, end to end.
#[derive(Clone, Default)]
pub(crate) struct NamePool(Vec<u8>);

impl NamePool {
    /// Adds a name that is shorter than 64 KiB. `None` if the pool is full.
    #[inline]
    pub(crate) fn add(&mut self, name: &[u8]) -> Option<NameRef> {
        if name.is_empty() {
            return Some(NameRef::NONE);
        }
        let start = u32::try_from(self.0.len() + 2).ok()?;
        self.0.reserve(if self.0.is_empty() { 256 } else { name.len() + 2 });
        self.0.extend_from_slice(&(name.len() as u16).to_le_bytes());
        self.0.extend_from_slice(name);
        Some(NameRef(start))
    }

    #[inline]
    pub(crate) fn get(&self, name: NameRef) -> &[u8] {
        if name == NameRef::NONE {
            return &[];
        }
        let start = name.0 as usize;
        let length = u16::from_le_bytes([self.0[start - 2], self.0[start - 1]]);
        &self.0[start..start + usize::from(length)]
    }
}

/// One function body.
#[derive(Clone)]
pub(crate) struct BodyData {
    pub(crate) stamp: BodyStamp,
    pub(crate) function: Id,
    pub(crate) function_type: Id,
    pub(crate) argument_count: u32,
    /// The arguments, then all other values in the order they were made.
    pub(crate) values: PerValue<ValueData>,
    words: Vec<u32>,
    pub(crate) blocks: PerBlock<BlockData>,
    pub(crate) first_block: BlockIndex,
    pub(crate) last_block: BlockIndex,
    pub(crate) names: NamePool,
    pub(crate) attachments: Table<AttachmentIndex, AttachmentData>,
    /// Labels by which `blockaddress` constants find a block, ahead of any block's name.
    pub(crate) address_labels: Vec<(NameRef, BlockIndex)>,
    /// Whether an exception pad or `resume` was built, for which LLVM wants a personality.
    pub(crate) needs_personality: bool,
    /// Whether a default in it came from the data layout of `function`'s module.
    pub(crate) relies_on_layout: bool,
    pub(crate) callees_seen: CalleesSeen,
}

impl BodyData {
    /// A body with no blocks.
    pub(crate) fn new(
        stamp: BodyStamp,
        function: Id,
        function_type: Id,
        parameters: impl ExactSizeIterator<Item = Id>,
    ) -> Self {
        let mut values = Vec::with_capacity(parameters.len() + 64);
        values.extend(parameters.map(|ty| ValueData::outside_blocks(Place::ARGUMENT, ty)));
        Self {
            stamp,
            function,
            function_type,
            argument_count: values.len() as u32,
            values: values.into(),
            words: Vec::with_capacity(192),
            blocks: Vec::with_capacity(16).into(),
            first_block: BlockIndex::NONE,
            last_block: BlockIndex::NONE,
            names: NamePool::default(),
            attachments: Table::default(),
            address_labels: Vec::new(),
            needs_personality: false,
            relies_on_layout: false,
            callees_seen: CalleesSeen::default(),
        }
    }

    #[inline]
    pub(crate) fn value(&self, index: impl Into<ValueIndex>) -> &ValueData {
        &self.values[index]
    }

    #[inline]
    pub(crate) fn value_mut(&mut self, index: impl Into<ValueIndex>) -> &mut ValueData {
        &mut self.values[index]
    }

    #[inline]
    pub(crate) fn block(&self, index: BlockIndex) -> &BlockData {
        &self.blocks[index]
    }

    #[inline]
    pub(crate) fn block_mut(&mut self, index: BlockIndex) -> &mut BlockData {
        &mut self.blocks[index]
    }

    #[inline]
    pub(crate) fn arguments(&self) -> impl ExactSizeIterator<Item = ValueIndex> + use<> {
        (0..self.argument_count).map(ValueIndex)
    }

    /// All the operands of a value, blocks included, for code that treats them alike.
    #[inline]
    pub(crate) fn operands(&self, value: &ValueData) -> &[Operand] {
        bytemuck::cast_slice(&self.words[value.slots()])
    }

    /// The type of an operand, or else the constant that it is.
    #[inline]
    pub(crate) fn local_type(&self, operand: Operand) -> Result<Id, Id> {
        match operand.kind() {
            OperandKind::Constant(id) => Err(id),
            OperandKind::Block(_) => Ok(Id::LABEL),
            OperandKind::Instruction(index) => Ok(self.value(index).ty),
            OperandKind::Argument(index) | OperandKind::Metadata(index) => Ok(self.value(index).ty),
        }
    }

    /// Every operand of the body, among plain numbers and what erased instructions left behind.
    /// These are a fraction of the size of its values, and so quicker to search.
    #[inline]
    pub(crate) fn possible_operands(&self) -> &[Operand] {
        bytemuck::cast_slice(&self.words)
    }

    /// The value that has one of the [possible operands](Self::possible_operands), if that is plain
    /// to see: most instructions have their words in the order in which they were made.
    pub(crate) fn evident_user(&self, position: usize) -> Option<&ValueData> {
        let count = self.values.partition_point(|it| it.start as usize <= position);
        self.values.as_slice()[..count].last().filter(|user| user.slots().contains(&position))
    }

    /// The kind and the node of each attachment of an instruction, in the order first set.
    #[inline]
    pub(crate) fn attachments_of(
        &self,
        value: &ValueData,
    ) -> impl Iterator<Item = (Id, Id)> + Clone {
        let at = |index: AttachmentIndex| self.attachments[index];
        links(value.first_attachment, move |index| at(index).next)
            .map(move |index| (at(index).kind, at(index).node))
    }

    /// The blocks, in order.
    #[inline]
    pub(crate) fn block_order(&self) -> impl Iterator<Item = BlockIndex> + Clone {
        links(self.first_block, |block| self.block(block).next)
    }

    /// The instructions of a block, in order.
    #[inline]
    pub(crate) fn instructions(
        &self,
        block: BlockIndex,
    ) -> impl Iterator<Item = InstructionIndex> + Clone {
        links(self.block(block).first, |index| self.value(index).next)
    }

    /// The instructions of all blocks, in the order in which they were made.
    #[inline]
    pub(crate) fn placed(&self) -> impl Iterator<Item = (InstructionIndex, &ValueData)> + Clone {
        let placed = self.values.entries().filter(|(_, value)| value.place.block().is_some());
        placed.map(|(index, value)| (index.assume_instruction(), value))
    }

    #[inline]
    pub(crate) fn terminator(&self, block: BlockIndex) -> Option<InstructionIndex> {
        self.block(block).last.if_some().filter(|&last| self.value(last).opcode.is_terminator())
    }

    /// The first pad or `resume`. Those that were built may all have been erased since.
    pub(crate) fn exception_handling(&self) -> Option<InstructionIndex> {
        let blocks = self.needs_personality.then(|| self.block_order())?;
        blocks.flat_map(|block| self.instructions(block)).find(|&index| {
            let opcode = self.value(index).opcode;
            opcode.is_exception_pad() || opcode == Opcode::Resume
        })
    }

    /// The operand that a resolved stand-in stands for; any other operand as it is.
    #[inline]
    pub(crate) fn resolved(&self, mut operand: Operand) -> Operand {
        while let Some(index) = operand.as_instruction()
            && self.value(index).place == Place::RESOLVED
        {
            operand = Operand(self.value(index).start);
        }
        operand
    }

    /// Puts a value that is in no block first in `block`.
    pub(crate) fn prepend_instruction(&mut self, index: InstructionIndex, block: BlockIndex) {
        let next = self.block(block).first;
        let previous = self.splice(index, block, next);
        let value = self.value_mut(index);
        (value.place, value.previous, value.next) = (Place(block.0), previous, next);
    }

    /// Points the neighbours of a new instruction at it, and gives the one before it.
    #[inline]
    fn splice(
        &mut self,
        index: InstructionIndex,
        block: BlockIndex,
        next: InstructionIndex,
    ) -> InstructionIndex {
        let previous = std::mem::replace(self.backward_link(block, next), index);
        *self.forward_link(block, previous) = index;
        previous
    }

    /// Takes an instruction out of its block and drops its operands.
    #[inline]
    pub(crate) fn remove_instruction(&mut self, index: InstructionIndex) {
        let value = *self.value(index);
        *self.forward_link(value.block(), value.previous) = value.next;
        *self.backward_link(value.block(), value.next) = value.previous;
        let value = self.value_mut(index);
        (value.place, value.operand_count) = (Place::ERASED, 0);
    }

    /// The link to the instruction after `from` or, given none, to the block's first.
    #[inline]
    fn forward_link(&mut self, block: BlockIndex, from: InstructionIndex) -> &mut InstructionIndex {
        match from {
            InstructionIndex::NONE => &mut self.block_mut(block).first,
            _ => &mut self.value_mut(from).next,
        }
    }

    #[inline]
    fn backward_link(
        &mut self,
        block: BlockIndex,
        from: InstructionIndex,
    ) -> &mut InstructionIndex {
        match from {
            InstructionIndex::NONE => &mut self.block_mut(block).last,
            _ => &mut self.value_mut(from).previous,
        }
    }

    /// The link that follows `entry` in an instruction's attachments or, given none, starts them.
    #[inline]
    pub(crate) fn attachment_link(
        &mut self,
        instruction: InstructionIndex,
        entry: AttachmentIndex,
    ) -> &mut AttachmentIndex {
        match entry {
            AttachmentIndex::NONE => &mut self.value_mut(instruction).first_attachment,
            _ => &mut self.attachments[entry].next,
        }
    }

    /// Calls `visit` on every id that the body keeps.
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        fn visit_word(word: &mut u32, visit: &mut impl FnMut(&mut Id)) {
            if let Some(mut id) = Operand(*word).as_constant() {
                visit(&mut id);
                *word = id.word();
            }
        }
        let visit = &mut |id: &mut Id| {
            if *id != Id::NONE {
                visit(id);
            }
        };
        visit(&mut self.function);
        visit(&mut self.function_type);
        for value in self.values.iter_mut() {
            if value.place == Place::RESOLVED {
                visit_word(&mut value.start, visit);
            } else if value.place != Place::ERASED {
                visit(&mut value.ty);
                visit(&mut value.location);
                value.visit_words(&mut self.words, |word| visit_word(word, visit));
                let mut next = value.first_attachment;
                while let Some(attachment) = self.attachments.get_mut(next) {
                    visit(&mut attachment.kind);
                    visit(&mut attachment.node);
                    next = attachment.next;
                }
            }
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        /// A copy frees a small buffer whole, for the next body. Shrinking would leave a sliver.
        fn fit<T: Copy>(items: &mut Vec<T>) {
            if items.len() < items.capacity() && size_of_val(&items[..]) <= 1 << 16 {
                *items = items.to_vec();
            }
            items.shrink_to_fit();
        }
        fit(&mut self.values);
        fit(&mut self.words);
        fit(&mut self.blocks);
        fit(&mut self.names.0);
        fit(&mut self.attachments);
    }

    /// The bytes that the body holds, its own included.
    pub(crate) fn heap_bytes(&self) -> usize {
        fn held<T>(items: &Vec<T>) -> usize {
            items.capacity() * size_of::<T>()
        }
        size_of::<Self>()
            + held(&self.values)
            + held(&self.words)
            + held(&self.blocks)
            + held(&self.names.0)
            + held(&self.attachments)
            + held(&self.address_labels)
    }
}
