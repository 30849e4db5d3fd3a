//! How a function body is stored: a few flat vectors, with indexes for links.
//!
//! An instruction owns one run of `words`: its operands in LLVM's order, then a trailer.
//!
//! | Opcode | Operands | Trailer |
//! |---|---|---|
//! | `call`, `invoke`, `callbr` | arguments, bundle inputs, blocks, callee | function type, attributes, argument count; with bundles, their count and each one's tag and length |
//! | `alloca`, `getelementptr` | count; base and indices | the type |
//! | atomic operations | as written | sync scope |
//! | `extractvalue`, `insertvalue` | as written | index count, indices |
//! | `dbg_assign` | value, address | variable, expression, assign id, address expression |
//! | `dbg_label` | | label |
//! | other debug records | value | variable, expression |
//! | `phi` | value and block, by turns | |
//! | `switch` | value, default, then case and block by turns | |
//! | `catchswitch` | parent, unwind block if any, handlers | |
//!
//! Indexes are never reused, so the handle of an erased instruction stays refused.

mod callees_seen;
mod value;

use std::ops::Range;

pub(crate) use callees_seen::CalleesSeen;
pub use value::{Argument, Block, Instruction, MetadataValue, Value, Variable};
pub(crate) use value::{BodyStamp, Operand, OperandKind};

use crate::ir::opcode::{OpFlags, Opcode, Shape};
use crate::store::Id;

/// Ends a linked list.
pub(crate) const NIL: u32 = u32::MAX;

/// What an entry of [`BodyData::values`] is. An instruction has the index of its block here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(pub(crate) u32);

impl Place {
    pub(crate) const ARGUMENT: Self = Self(NIL);
    /// Metadata as a value; its one word is the node.
    pub(crate) const NODE: Self = Self(NIL - 1);
    /// Its one operand, as metadata.
    pub(crate) const WRAPPER: Self = Self(NIL - 2);
    /// A `DIArgList` of its operands.
    pub(crate) const ARG_LIST: Self = Self(NIL - 3);
    /// Stands for a value that is not built yet.
    pub(crate) const PLACEHOLDER: Self = Self(NIL - 4);
    /// Stands for what a variable holds on entry to a block.
    pub(crate) const VARIABLE_READ: Self = Self(NIL - 5);
    /// A former stand-in; `start` is the operand that it stood for.
    pub(crate) const RESOLVED: Self = Self(NIL - 6);
    pub(crate) const ERASED: Self = Self(NIL - 7);

    #[inline]
    pub(crate) fn block(self) -> Option<u32> {
        (self.0 < Self::ERASED.0).then_some(self.0)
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
    /// The predicate or `atomicrmw` operation; otherwise a set of the `DETAIL_` bits.
    pub(crate) detail: u8,
    /// The calling convention, or a packed [`MemoryBits`].
    pub(crate) immediate: u16,
    pub(crate) flags: OpFlags,
    pub(crate) ty: Id,
    /// Where the operands start in `words`.
    pub(crate) start: u32,
    pub(crate) operand_count: u32,
    pub(crate) location: Id,
    pub(crate) name: NameRef,
    pub(crate) place: Place,
    pub(crate) previous: u32,
    pub(crate) next: u32,
    pub(crate) first_attachment: u32,
}

const _: () = assert!(size_of::<ValueData>() == 44);

/// The operands have room up to the next power of two.
pub(crate) const DETAIL_HAS_ROOM: u8 = 1;
pub(crate) const DETAIL_HAS_BUNDLES: u8 = 2;
/// A `catchswitch` unwinds to a block.
pub(crate) const DETAIL_HAS_UNWIND: u8 = 4;
/// A call has its callee's ABI, whatever that becomes. One without this stays as a text wrote it.
pub(crate) const DETAIL_FOLLOWS_CALLEE: u8 = 8;
/// A call was given its convention, so that a callee with another is an error.
pub(crate) const DETAIL_STATES_CONVENTION: u8 = 16;
/// A call was given ABI attributes, so that a callee that lacks one of those it has is an error.
pub(crate) const DETAIL_STATES_ATTRIBUTES: u8 = 32;

impl ValueData {
    #[inline]
    pub(crate) fn new(opcode: Opcode, ty: Id) -> Self {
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
            previous: NIL,
            next: NIL,
            first_attachment: NIL,
        }
    }

    /// A value that is no instruction. Its opcode is one that takes no flags and has no trailer.
    pub(crate) fn outside_blocks(place: Place, ty: Id) -> Self {
        Self { place, ..Self::new(Opcode::Freeze, ty) }
    }

    #[inline]
    pub(crate) fn slots(&self) -> Range<usize> {
        self.start as usize..self.trailer_start()
    }

    #[inline]
    pub(crate) fn trailer_start(&self) -> usize {
        self.start as usize + self.operand_count as usize
    }

    #[inline]
    pub(crate) fn is_call_site(&self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    /// Whether it is a call, and `slot` is where `words` has its callee.
    #[inline]
    pub(crate) fn has_callee_at(&self, slot: usize) -> bool {
        self.is_call_site() && slot + 1 == self.trailer_start()
    }

    #[inline]
    pub(crate) fn has_bundles(&self) -> bool {
        self.is_call_site() && self.detail & DETAIL_HAS_BUNDLES != 0
    }

    /// Whether its operands are only described, so that they may be erased under it.
    #[inline]
    pub(crate) fn only_describes(&self) -> bool {
        self.opcode.is_debug_record() || self.place.is_metadata()
    }

    /// How many words at the start of the trailer are ids.
    pub(crate) fn trailer_ids(&self) -> usize {
        match self.opcode {
            Opcode::DbgAssign => 4,
            Opcode::DbgLabel | Opcode::Alloca | Opcode::GetElementPtr => 1,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => 2,
            opcode if opcode.is_debug_record() => 2,
            opcode if opcode.shape() == Shape::Memory => {
                usize::from(MemoryBits(self.immediate).ordering() != 0)
            }
            _ => usize::from(self.place == Place::NODE),
        }
    }
}

/// The alignment and orderings of a memory instruction. An ordering of 0 is none.
#[derive(Clone, Copy)]
pub(crate) struct MemoryBits(pub(crate) u16);

impl MemoryBits {
    #[inline]
    pub(crate) fn new(align: u64, ordering: u8, failure_ordering: u8) -> Self {
        let exponent = align.trailing_zeros() as u16;
        Self(exponent | u16::from(ordering) << 6 | u16::from(failure_ordering) << 9)
    }

    #[inline]
    pub(crate) fn align(self) -> u64 {
        1 << (self.0 & 63)
    }

    #[inline]
    pub(crate) fn ordering(self) -> u8 {
        (self.0 >> 6 & 7) as u8
    }

    #[inline]
    pub(crate) fn failure_ordering(self) -> u8 {
        (self.0 >> 9 & 7) as u8
    }
}

#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    pub(crate) name: NameRef,
    pub(crate) first: u32,
    pub(crate) last: u32,
    pub(crate) previous: u32,
    pub(crate) next: u32,
    pub(crate) is_erased: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct AttachmentData {
    pub(crate) kind: Id,
    pub(crate) node: Id,
    pub(crate) next: u32,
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
    pub(crate) values: Vec<ValueData>,
    pub(crate) words: Vec<u32>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) first_block: u32,
    pub(crate) last_block: u32,
    pub(crate) names: NamePool,
    pub(crate) attachments: Vec<AttachmentData>,
    /// Labels by which `blockaddress` constants find a block, ahead of any block's name.
    pub(crate) address_labels: Vec<(NameRef, u32)>,
    /// Whether an exception pad or `resume` was built, for which LLVM wants a personality.
    pub(crate) needs_personality: bool,
    /// Whether a default in it came from the data layout of `function`'s module.
    pub(crate) relies_on_layout: bool,
    pub(crate) callees_seen: CalleesSeen,
}

impl BodyData {
    #[inline]
    pub(crate) fn value(&self, index: u32) -> &ValueData {
        &self.values[index as usize]
    }

    #[inline]
    pub(crate) fn value_mut(&mut self, index: u32) -> &mut ValueData {
        &mut self.values[index as usize]
    }

    #[inline]
    pub(crate) fn block(&self, index: u32) -> &BlockData {
        &self.blocks[index as usize]
    }

    #[inline]
    pub(crate) fn block_mut(&mut self, index: u32) -> &mut BlockData {
        &mut self.blocks[index as usize]
    }

    #[inline]
    pub(crate) fn operand_words(&self, value: &ValueData) -> &[u32] {
        &self.words[value.slots()]
    }

    #[inline]
    pub(crate) fn operands(&self, value: &ValueData) -> impl Iterator<Item = Operand> {
        self.operand_words(value).iter().map(|&word| Operand(word))
    }

    /// What a `call`, `invoke` or `callbr` calls.
    #[inline]
    pub(crate) fn callee(&self, call: u32) -> Operand {
        Operand(self.words[self.value(call).trailer_start() - 1])
    }

    /// The words from a value's trailer on.
    #[inline]
    pub(crate) fn trailer(&self, value: &ValueData) -> &[u32] {
        &self.words[value.trailer_start()..]
    }

    /// The id that is word `at` of a value's trailer.
    #[inline(always)]
    pub(crate) fn trailer_id(&self, value: &ValueData, at: usize) -> Id {
        Id::from_word(self.trailer(value)[at])
    }

    /// The kind and the node of each attachment of an instruction, in the order first set.
    #[inline]
    pub(crate) fn attachments_of(
        &self,
        value: &ValueData,
    ) -> impl Iterator<Item = (Id, Id)> + Clone {
        let at = |index: u32| self.attachments[index as usize];
        links(value.first_attachment, move |index| at(index).next)
            .map(move |index| (at(index).kind, at(index).node))
    }

    /// The blocks, in order.
    #[inline]
    pub(crate) fn block_order(&self) -> impl Iterator<Item = u32> + Clone {
        links(self.first_block, |block| self.block(block).next)
    }

    /// The instructions of a block, in order.
    #[inline]
    pub(crate) fn instructions(&self, block: u32) -> impl Iterator<Item = u32> + Clone {
        links(self.block(block).first, |index| self.value(index).next)
    }

    #[inline]
    pub(crate) fn terminator(&self, block: u32) -> Option<u32> {
        let last = self.block(block).last;
        (last != NIL && self.value(last).opcode.is_terminator()).then_some(last)
    }

    /// The first pad or `resume`. Those that were built may all have been erased since.
    pub(crate) fn exception_handling(&self) -> Option<u32> {
        let blocks = self.needs_personality.then(|| self.block_order())?;
        blocks.flat_map(|block| self.instructions(block)).find(|&index| {
            let opcode = self.value(index).opcode;
            opcode.is_exception_pad() || opcode == Opcode::Resume
        })
    }

    /// The blocks that an instruction may go to, once per edge.
    pub(crate) fn successors(&self, instruction: u32) -> impl Iterator<Item = u32> {
        let value = self.value(instruction);
        let words = if value.opcode.is_terminator() { self.operand_words(value) } else { &[] };
        words.iter().filter_map(|&word| Operand(word).as_block())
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

    /// Puts a value that is in no block into `block`, before `next` or, given [`NIL`], at the end.
    pub(crate) fn link_instruction(&mut self, index: u32, block: u32, next: u32) {
        let previous = self.splice(index, block, next);
        let value = self.value_mut(index);
        (value.place, value.previous, value.next) = (Place(block), previous, next);
    }

    /// Points the neighbours of a new instruction at it, and gives the one before it.
    #[inline]
    pub(crate) fn splice(&mut self, index: u32, block: u32, next: u32) -> u32 {
        let previous = std::mem::replace(self.backward_link(block, next), index);
        *self.forward_link(block, previous) = index;
        previous
    }

    /// Takes an instruction out of its block and drops its operands.
    #[inline]
    pub(crate) fn remove_instruction(&mut self, index: u32) {
        let ValueData { place: Place(block), previous, next, .. } = *self.value(index);
        *self.forward_link(block, previous) = next;
        *self.backward_link(block, next) = previous;
        let value = self.value_mut(index);
        (value.place, value.operand_count) = (Place::ERASED, 0);
    }

    /// The link to the instruction after `from` or, given [`NIL`], to the block's first.
    #[inline]
    pub(crate) fn forward_link(&mut self, block: u32, from: u32) -> &mut u32 {
        match from {
            NIL => &mut self.block_mut(block).first,
            _ => &mut self.value_mut(from).next,
        }
    }

    #[inline]
    pub(crate) fn backward_link(&mut self, block: u32, from: u32) -> &mut u32 {
        match from {
            NIL => &mut self.block_mut(block).last,
            _ => &mut self.value_mut(from).previous,
        }
    }

    /// The link that follows `entry` in an instruction's attachments or, given [`NIL`], starts them.
    #[inline]
    pub(crate) fn attachment_link(&mut self, instruction: u32, entry: u32) -> &mut u32 {
        match entry {
            NIL => &mut self.value_mut(instruction).first_attachment,
            _ => &mut self.attachments[entry as usize].next,
        }
    }

    /// Calls `visit` on every id that the body keeps.
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        let mut visit_word = |word: &mut u32| {
            if let Some(mut id) = Operand(*word).as_constant().filter(|&id| id != Id::NONE) {
                visit(&mut id);
                *word = id.word();
            }
        };
        let mut visit_words = |ids: &mut [&mut Id], words: &mut [u32]| {
            for id in ids {
                let mut word = id.word();
                visit_word(&mut word);
                **id = Id::from_word(word);
            }
            words.iter_mut().for_each(&mut visit_word);
        };
        visit_words(&mut [&mut self.function, &mut self.function_type], &mut []);
        for value in &mut self.values {
            if value.place == Place::RESOLVED {
                visit_words(&mut [], std::slice::from_mut(&mut value.start));
            } else if value.place != Place::ERASED {
                let ids_end = value.trailer_start() + value.trailer_ids();
                let (words, rest) = self.words.split_at_mut(ids_end);
                let words = &mut words[value.start as usize..];
                visit_words(&mut [&mut value.ty, &mut value.location], words);
                if value.has_bundles() {
                    let count = rest[1] as usize;
                    for bundle in rest[2..].chunks_mut(2).take(count) {
                        visit_words(&mut [], &mut bundle[..1]);
                    }
                }
                let mut next = value.first_attachment;
                while let Some(attachment) = self.attachments.get_mut(next as usize) {
                    visit_words(&mut [&mut attachment.kind, &mut attachment.node], &mut []);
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

/// Follows a linked list from `first` until [`NIL`].
#[inline]
pub(crate) fn links(
    first: u32,
    next: impl Fn(u32) -> u32 + Clone,
) -> impl Iterator<Item = u32> + Clone {
    let mut current = first;
    std::iter::from_fn(move || {
        let index = current;
        (index != NIL).then(|| {
            current = next(index);
            index
        })
    })
}
