//! Handles to the parts of a function body, and the four-byte operand that stores one.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};

use bytemuck::{Pod, Zeroable};

use super::{BlockIndex, InstructionIndex, ValueIndex};
use crate::ir::handles::{Constant, Global};
use crate::store::Id;

/// Names one body, so that it can refuse the handles of another.
pub(crate) type BodyStamp = NonZeroU32;

macro_rules! local_handle {
    ($(#[$doc:meta])* $name:ident, $index:ident, $capacity:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        // One word, like a `Constant`, so that a `Value` travels in two registers.
        pub struct $name(NonZeroU64);

        impl $name {
            #[inline]
            pub(crate) fn new(stamp: BodyStamp, index: $index) -> Self {
                Self(NonZeroU64::from(stamp) | u64::from(index.0) << 32)
            }

            /// The index, if the body with this stamp gave out the handle.
            #[inline]
            pub(crate) fn index_in(self, stamp: BodyStamp) -> Option<$index> {
                (self.0.get() as u32 == stamp.get()).then_some($index::at(self.index()))
            }

            #[doc = concat!("A key for side tables, below [`BodyView::", $capacity, "`](crate::BodyView::", $capacity, ").")]
            #[inline]
            pub fn index(self) -> usize {
                (self.0.get() >> 32) as usize
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.index()).finish()
            }
        }

        const _: () = assert!(size_of::<Option<$name>>() == 8);
    };
}

local_handle! {
    /// A basic block of one function body.
    Block, BlockIndex, "block_capacity"
}
local_handle! {
    /// An instruction or debug record of one function body.
    Instruction, InstructionIndex, "value_capacity"
}
local_handle! {
    /// An argument of one function body.
    Argument, ValueIndex, "value_capacity"
}
local_handle! {
    /// An operand of type `metadata` in one function body, as intrinsics and debug records take.
    MetadataValue, ValueIndex, "value_capacity"
}

/// A variable of one [`FunctionBuilder`](crate::FunctionBuilder), which places the phis for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub(crate) builder: BodyStamp,
    pub(crate) index: u32,
}

/// Anything that an instruction can have as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A constant, a global or inline assembly.
    Constant(Constant),
    /// The result of an instruction.
    Instruction(Instruction),
    /// An argument of the function.
    Argument(Argument),
    /// Metadata passed as a value.
    Metadata(MetadataValue),
    /// A block, which has type `label`.
    Block(Block),
}

impl Value {
    /// The instruction that computes this value, if one does.
    #[inline]
    pub fn as_instruction(self) -> Option<Instruction> {
        match self {
            Self::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }

    /// The constant that this value is, if it is one.
    #[inline]
    pub fn as_constant(self) -> Option<Constant> {
        match self {
            Self::Constant(constant) => Some(constant),
            _ => None,
        }
    }
}

macro_rules! into_value {
    ($($handle:ty => $variant:ident,)*) => {$(
        impl From<$handle> for Value {
            #[inline]
            fn from(handle: $handle) -> Self {
                Self::$variant(handle.into())
            }
        }
    )*};
}

into_value! {
    Constant => Constant,
    Global => Constant,
    Instruction => Instruction,
    Argument => Argument,
    MetadataValue => Metadata,
    Block => Block,
}

/// A stored [`Value`]: the [`Id`] of a constant, or a word that no `Id` has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Operand(pub(super) u32);

/// An [`Operand`], decoded.
#[derive(Clone, Copy)]
pub(crate) enum OperandKind {
    Constant(Id),
    Instruction(InstructionIndex),
    Argument(ValueIndex),
    Metadata(ValueIndex),
    Block(BlockIndex),
}

impl Operand {
    pub(crate) const INDEX_BITS: u32 = 26;
    const INDEX_MASK: u32 = (1 << Self::INDEX_BITS) - 1;
    const FIRST_LOCAL: u32 = Id::FIRST_UNUSED;

    const fn local(kind: u32, index: u32) -> Self {
        Self(Self::FIRST_LOCAL | kind << Self::INDEX_BITS | index)
    }

    #[inline]
    pub(crate) fn constant(id: Id) -> Self {
        Self(id.word())
    }

    #[inline]
    pub(crate) const fn instruction(index: InstructionIndex) -> Self {
        Self::local(0, index.0)
    }

    #[inline]
    pub(crate) const fn argument(index: ValueIndex) -> Self {
        Self::local(1, index.0)
    }

    #[inline]
    pub(crate) const fn metadata(index: ValueIndex) -> Self {
        Self::local(2, index.0)
    }

    #[inline]
    pub(crate) const fn block(index: BlockIndex) -> Self {
        Self::local(3, index.0)
    }

    #[inline]
    pub(crate) fn kind(self) -> OperandKind {
        let index = self.index();
        match (self.0 ^ Self::FIRST_LOCAL) >> Self::INDEX_BITS {
            0 => OperandKind::Instruction(InstructionIndex(index)),
            1 => OperandKind::Argument(ValueIndex(index)),
            2 => OperandKind::Metadata(ValueIndex(index)),
            3 => OperandKind::Block(BlockIndex(index)),
            _ => OperandKind::Constant(Id::from_word(self.0)),
        }
    }

    #[inline]
    const fn index(self) -> u32 {
        self.0 & Self::INDEX_MASK
    }

    #[inline]
    pub(crate) fn as_constant(self) -> Option<Id> {
        match self.kind() {
            OperandKind::Constant(id) => Some(id),
            _ => None,
        }
    }

    #[inline]
    fn index_if(self, first_of_kind: Self) -> Option<u32> {
        (self.0 & !Self::INDEX_MASK == first_of_kind.0).then_some(self.index())
    }

    #[inline]
    pub(crate) fn as_instruction(self) -> Option<InstructionIndex> {
        self.index_if(Self::instruction(InstructionIndex(0))).map(InstructionIndex)
    }

    #[inline]
    pub(crate) fn as_metadata(self) -> Option<ValueIndex> {
        self.index_if(Self::metadata(ValueIndex(0))).map(ValueIndex)
    }

    #[inline]
    pub(crate) fn as_block(self) -> Option<BlockIndex> {
        self.index_if(Self::block(BlockIndex(0))).map(BlockIndex)
    }

    /// The constant, if it has a node. That takes one comparison, since the body's own values and
    /// small constants are numbered above all nodes.
    #[inline]
    pub(crate) fn as_node(self) -> Option<Id> {
        Some(Id::from_word(self.0)).filter(|id| id.is_node())
    }
}

impl From<BlockIndex> for Operand {
    #[inline]
    fn from(block: BlockIndex) -> Self {
        Self::block(block)
    }
}

/// An [`Operand`] that is a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Label(Operand);

impl Label {
    /// For an operand that is known to be a block.
    #[inline]
    pub(crate) fn known(operand: Operand) -> Self {
        Self(operand)
    }

    #[inline]
    pub(crate) fn block(self) -> BlockIndex {
        BlockIndex(self.0.index())
    }

    #[inline]
    pub(crate) fn operands(labels: &[Self]) -> &[Operand] {
        bytemuck::cast_slice(labels)
    }
}

impl From<BlockIndex> for Label {
    #[inline]
    fn from(block: BlockIndex) -> Self {
        Self(block.into())
    }
}
