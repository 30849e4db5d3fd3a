//! What an instruction does, with its operands by name.
//!
//! [`BodyData::operation`](super::BodyData::operation) reads one out of a body, and
//! [`OpenBody::draft`](super::OpenBody::draft) writes one in. Both are inlined, so that a `match` on
//! an operation costs what a `match` on its opcode would.

use bytemuck::{Pod, Zeroable};

use super::{BlockIndex, Label, Operand};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::opcode::{AtomicOrdering, FloatPredicate, IntPredicate, Opcode, RmwOp};
use crate::store::Id;

/// An instruction or a debug record, but for its type, flags, name, location and attachments.
#[derive(Clone, Copy)]
pub(crate) enum Operation<'a> {
    Return(Option<Operand>),
    Branch(BlockIndex),
    ConditionalBranch {
        condition: Operand,
        then: BlockIndex,
        otherwise: BlockIndex,
    },
    Switch {
        value: Operand,
        default: BlockIndex,
        cases: &'a [Edge],
    },
    IndirectBranch {
        address: Operand,
        targets: &'a [Label],
    },
    /// `call`, `invoke` or `callbr`.
    Call(CallSite<'a>),
    Resume(Operand),
    Unreachable,
    CleanupReturn {
        pad: Operand,
        unwind: Option<BlockIndex>,
    },
    CatchReturn {
        pad: Operand,
        target: BlockIndex,
    },
    CatchSwitch {
        parent: Operand,
        handlers: &'a [Label],
        unwind: Option<BlockIndex>,
    },
    Negate(Operand),
    Freeze(Operand),
    Binary {
        opcode: Opcode,
        left: Operand,
        right: Operand,
    },
    Cast {
        opcode: Opcode,
        value: Operand,
    },
    IntCompare {
        predicate: IntPredicate,
        left: Operand,
        right: Operand,
    },
    FloatCompare {
        predicate: FloatPredicate,
        left: Operand,
        right: Operand,
    },
    Select {
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    },
    Phi(&'a [Edge]),
    Alloca {
        ty: Id,
        count: Operand,
        align: Alignment,
    },
    Load {
        pointer: Operand,
        align: Alignment,
        atomic: Option<Atomicity>,
    },
    Store {
        value: Operand,
        pointer: Operand,
        align: Alignment,
        atomic: Option<Atomicity>,
    },
    GetElementPtr {
        source_type: Id,
        base: Operand,
        indices: &'a [Operand],
    },
    Fence(Atomicity),
    CompareExchange {
        pointer: Operand,
        expected: Operand,
        new: Operand,
        align: Alignment,
        success: Atomicity,
        failure: AtomicOrdering,
    },
    AtomicRmw {
        op: RmwOp,
        pointer: Operand,
        value: Operand,
        align: Alignment,
        atomic: Atomicity,
    },
    VaArg(Operand),
    ExtractElement {
        vector: Operand,
        index: Operand,
    },
    InsertElement {
        vector: Operand,
        element: Operand,
        index: Operand,
    },
    ShuffleVector {
        left: Operand,
        right: Operand,
        mask: Id,
    },
    ExtractValue {
        aggregate: Operand,
        indices: &'a [u32],
    },
    InsertValue {
        aggregate: Operand,
        element: Operand,
        indices: &'a [u32],
    },
    LandingPad {
        clauses: &'a [Operand],
    },
    CatchPad {
        parent: Operand,
        arguments: &'a [Operand],
    },
    CleanupPad {
        parent: Operand,
        arguments: &'a [Operand],
    },
    DebugRecord(DebugRecord),
}

/// A value that goes with a block: a case of a `switch`, or an edge into a `phi`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Edge {
    pub(crate) value: Operand,
    label: Label,
}

impl Edge {
    #[inline]
    pub(crate) fn new(value: Operand, block: BlockIndex) -> Self {
        Self { value, label: block.into() }
    }

    #[inline]
    pub(crate) fn block(self) -> BlockIndex {
        self.label.block()
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Alignment {
    pub(crate) exponent: u8,
}

impl Alignment {
    #[inline]
    pub(crate) fn of(power_of_two: u64) -> Self {
        Self { exponent: power_of_two.trailing_zeros() as u8 }
    }

    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        1 << self.exponent
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Atomicity {
    pub(crate) ordering: AtomicOrdering,
    /// The name of the sync scope.
    pub(crate) scope: Id,
}

/// A `call`, an `invoke` or a `callbr`.
#[derive(Clone, Copy)]
pub(crate) struct CallSite<'a> {
    pub(crate) callee: Operand,
    pub(crate) abi: Abi,
    pub(crate) tie: CalleeTie,
    pub(crate) arguments: &'a [Operand],
    pub(crate) bundles: Bundles<'a>,
    pub(crate) exits: Exits<'a>,
}

/// How a function is called, or how a call calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Abi {
    pub(crate) function_type: Id,
    pub(crate) convention: CallingConvention,
    /// A list, which may have other attributes than those of the ABI.
    pub(crate) attributes: Id,
}

/// Where a call goes when its callee is done.
#[derive(Clone, Copy)]
pub(crate) enum Exits<'a> {
    /// A `call` goes on to the next instruction.
    Call,
    Invoke {
        normal: BlockIndex,
        unwind: BlockIndex,
    },
    CallBranch {
        fallthrough: BlockIndex,
        targets: &'a [Label],
    },
}

impl Exits<'_> {
    #[inline]
    pub(crate) fn opcode(self) -> Opcode {
        match self {
            Self::Call => Opcode::Call,
            Self::Invoke { .. } => Opcode::Invoke,
            Self::CallBranch { .. } => Opcode::CallBr,
        }
    }
}

bitflags::bitflags! {
    /// How a call depends on its callee. With none of these, it stays as a text wrote it.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct CalleeTie: u8 {
        /// It has its callee's ABI, whatever that becomes.
        const FOLLOWS = 1;
        /// It was given its convention, so that a callee with another is an error.
        const STATES_CONVENTION = 2;
        /// It was given ABI attributes, so that a callee that lacks one of them is an error.
        const STATES_ATTRIBUTES = 4;
    }
}

/// The operand bundles of a call.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bundles<'a> {
    /// For each, the name that is its tag, and how many of the inputs it has.
    pub(super) heads: &'a [[u32; 2]],
    pub(super) inputs: &'a [Operand],
}

impl<'a> Bundles<'a> {
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.heads.is_empty()
    }

    /// The tag of each, which is a name, and its inputs.
    #[inline]
    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = (Id, &'a [Operand])> + Clone {
        let mut rest = self.inputs;
        self.heads.iter().map(move |&[tag, length]| {
            let inputs;
            (inputs, rest) = rest.split_at(length as usize);
            (Id::from_word(tag), inputs)
        })
    }
}

/// Gathers the bundles of a call that is being built.
#[derive(Default)]
pub(crate) struct BundleList {
    heads: Vec<[u32; 2]>,
    inputs: Vec<Operand>,
}

impl BundleList {
    pub(crate) fn push(&mut self, tag: Id, inputs: &[Operand]) {
        self.heads.push([tag.word(), inputs.len() as u32]);
        self.inputs.extend_from_slice(inputs);
    }

    #[inline]
    pub(crate) fn bundles(&self) -> Bundles<'_> {
        Bundles { heads: &self.heads, inputs: &self.inputs }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum DebugRecord {
    Value(VariableRecord),
    Declare(VariableRecord),
    DeclareValue(VariableRecord),
    Assign(VariableRecord, AssignmentRecord),
    Label(Id),
}

/// What every record about a variable has.
#[derive(Clone, Copy)]
pub(crate) struct VariableRecord {
    /// A plain value, or metadata that is a node or a list.
    pub(crate) value: Operand,
    pub(crate) variable: Id,
    pub(crate) expression: Id,
}

/// What only `#dbg_assign` has.
#[derive(Clone, Copy)]
pub(crate) struct AssignmentRecord {
    pub(crate) id: Id,
    pub(crate) address: Operand,
    pub(crate) address_expression: Id,
}

impl DebugRecord {
    /// What it says of a variable, or else its label.
    #[inline]
    pub(crate) fn subject(self) -> Result<VariableRecord, Id> {
        match self {
            Self::Value(record)
            | Self::Declare(record)
            | Self::DeclareValue(record)
            | Self::Assign(record, _) => Ok(record),
            Self::Label(label) => Err(label),
        }
    }

    #[inline]
    pub(crate) fn assignment(self) -> Option<AssignmentRecord> {
        match self {
            Self::Assign(_, assignment) => Some(assignment),
            Self::Value(_) | Self::Declare(_) | Self::DeclareValue(_) | Self::Label(_) => None,
        }
    }
}

/// What a value of type `metadata` holds. Such values do not nest.
#[derive(Clone, Copy)]
pub(crate) enum MetadataContent<'a> {
    /// A node or a string.
    Node(Id),
    Value(Operand),
    /// A `DIArgList`.
    List(&'a [Operand]),
}

/// What an operand is to its instruction, where more than its type matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Callee,
    /// The value of a case of a `switch`.
    Case,
    /// A clause of a `landingpad`.
    Clause,
    /// The mask of a `shufflevector`.
    Mask,
    /// The index at this position among those of a `getelementptr`.
    Index(usize),
    Plain,
}
