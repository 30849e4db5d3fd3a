//! Views of one instruction, to `match` on.

use std::marker::PhantomData;

use super::{Assignment, Atomic, BodyView};
use crate::ir::body::{
    Block, DETAIL_HAS_UNWIND, Instruction, MemoryBits, Operand, Value, ValueData,
};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::handles::{AttributeList, Constant, Metadata, Type};
use crate::ir::opcode::{
    AtomicOrdering, FloatPredicate, IntPredicate, OpFlags, Opcode, RmwOp, Shape,
};
use crate::store::Id;

/// One instruction or debug record.
#[derive(Clone, Copy)]
pub struct InstructionView<'a> {
    body: BodyView<'a>,
    index: u32,
    data: &'a ValueData,
}

/// The operands of an instruction, by role. [`InstructionView::opcode`] tells apart the opcodes
/// that share a variant, and [`InstructionView::flags`] has the optional words.
///
/// The fields are the parameters of the [`FunctionBuilder`](crate::FunctionBuilder) method that
/// builds the instruction.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the builder's methods describe the fields")]
pub enum InstructionKind<'a> {
    /// `ret`.
    Return(Option<Value>),
    /// `br` to one block.
    Branch(Block),
    /// `br` on a condition.
    ConditionalBranch { condition: Value, then: Block, otherwise: Block },
    /// `switch`.
    Switch { value: Value, default: Block, cases: Pairs<'a> },
    /// `indirectbr`.
    IndirectBranch { address: Value, targets: Operands<'a, Block> },
    /// `invoke`.
    Invoke { call: CallView<'a>, normal: Block, unwind: Block },
    /// `callbr`.
    CallBranch { call: CallView<'a>, fallthrough: Block, targets: Operands<'a, Block> },
    /// `resume`.
    Resume(Value),
    /// `unreachable`.
    Unreachable,
    /// `cleanupret`.
    CleanupReturn { pad: Value, unwind: Option<Block> },
    /// `catchret`.
    CatchReturn { pad: Value, target: Block },
    /// `catchswitch`. A parent of `none` is the token constant.
    CatchSwitch { parent: Value, handlers: Operands<'a, Block>, unwind: Option<Block> },
    /// `fneg` or `freeze`.
    Unary(Value),
    /// Integer or float arithmetic.
    Binary { left: Value, right: Value },
    /// A conversion to the instruction's type.
    Cast(Value),
    /// `icmp`.
    IntCompare { predicate: IntPredicate, left: Value, right: Value },
    /// `fcmp`.
    FloatCompare { predicate: FloatPredicate, left: Value, right: Value },
    /// `select`.
    Select { condition: Value, then: Value, otherwise: Value },
    /// `phi`, with the value for each incoming edge.
    Phi(Pairs<'a>),
    /// `alloca`.
    Alloca { ty: Type, count: Value, align: u64 },
    /// `load`.
    Load { pointer: Value, align: u64, atomic: Option<Atomic<'a>> },
    /// `store`.
    Store { value: Value, pointer: Value, align: u64, atomic: Option<Atomic<'a>> },
    /// `getelementptr`.
    GetElementPtr { source_type: Type, base: Value, indices: Operands<'a> },
    /// `fence`.
    Fence(Atomic<'a>),
    /// `cmpxchg`.
    CompareExchange {
        pointer: Value,
        expected: Value,
        new: Value,
        align: u64,
        success: Atomic<'a>,
        failure: AtomicOrdering,
    },
    /// `atomicrmw`.
    AtomicRmw { op: RmwOp, pointer: Value, value: Value, align: u64, atomic: Atomic<'a> },
    /// `call`.
    Call(CallView<'a>),
    /// `va_arg`.
    VaArg(Value),
    /// `extractelement`.
    ExtractElement { vector: Value, index: Value },
    /// `insertelement`.
    InsertElement { vector: Value, element: Value, index: Value },
    /// `shufflevector`.
    ShuffleVector { left: Value, right: Value, mask: Constant },
    /// `extractvalue`.
    ExtractValue { aggregate: Value, indices: &'a [u32] },
    /// `insertvalue`.
    InsertValue { aggregate: Value, element: Value, indices: &'a [u32] },
    /// `landingpad`. A clause of array type is a `filter`, and any other a `catch`.
    LandingPad { clauses: Operands<'a> },
    /// `catchpad` or `cleanuppad`.
    Pad { parent: Value, arguments: Operands<'a> },
    /// A debug record about a variable. Only `#dbg_assign` has an assignment.
    DebugRecord {
        value: Value,
        variable: Metadata,
        expression: Metadata,
        assignment: Option<Assignment>,
    },
    /// `#dbg_label`.
    DebugLabel(Metadata),
}

impl<'a> InstructionView<'a> {
    #[inline]
    pub(crate) fn new(body: BodyView<'a>, index: u32) -> Self {
        Self { body, index, data: body.data.value(index) }
    }

    /// The instruction's handle, which is also its result.
    #[inline]
    pub fn handle(self) -> Instruction {
        Instruction::new(self.body.data.stamp, self.index)
    }

    /// What it does.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.data.opcode
    }

    /// Its optional words, such as `nsw`, `volatile` or `tail`.
    #[inline]
    pub fn flags(self) -> OpFlags {
        self.data.flags
    }

    /// The type of its result, which may be `void`.
    #[inline]
    pub fn ty(self) -> Type {
        self.body.cx.handle(self.data.ty)
    }

    /// Whether its type is other than `void`.
    #[inline]
    pub fn has_result(self) -> bool {
        self.data.ty != Id::VOID
    }

    /// The name of its result; empty if it has none.
    #[inline]
    pub fn name(self) -> &'a [u8] {
        self.body.data.names.get(self.data.name)
    }

    /// The block that it is in.
    #[inline]
    pub fn block(self) -> Block {
        self.body.block(self.data.place.0)
    }

    /// Its debug location.
    #[inline]
    pub fn location(self) -> Option<Metadata> {
        (!self.data.location.is_none()).then(|| self.body.cx.handle(self.data.location))
    }

    /// Its metadata other than the location, by kind name, in the order first set.
    #[inline]
    pub fn attachments(self) -> impl Iterator<Item = (&'a [u8], Metadata)> + Clone {
        let (cx, attachments) = (self.body.cx, self.body.data.attachments_of(self.data));
        attachments.map(move |(kind, node)| (cx.name(kind), cx.handle(node)))
    }

    /// All its operands, blocks included, numbered as for
    /// [`set_operand`](crate::FunctionBuilder::set_operand).
    ///
    /// They come in the order written, except that a call's callee is last and the unwind block
    /// of a `catchswitch` is second.
    #[inline]
    pub fn operands(self) -> Operands<'a> {
        Operands::new(self.body, self.words())
    }

    /// The blocks that it may go to, once per edge.
    pub fn successors(self) -> impl Iterator<Item = Block> + 'a {
        self.body.data.successors(self.index).map(move |index| self.body.block(index))
    }

    /// Its operands, by role.
    #[inline]
    pub fn kind(self) -> InstructionKind<'a> {
        use InstructionKind as Kind;
        let (body, words, data) = (self.body, self.words(), self.data);
        let value = |number: usize| body.value(Operand(words[number]));
        let block = |number: usize| body.block(Operand(words[number]).index());
        let rest = |first: usize| Operands::new(body, &words[first..]);
        let bits = MemoryBits(data.immediate);
        const STORED: &str = "the builder stored it";
        match data.opcode {
            Opcode::Ret => Kind::Return((!words.is_empty()).then(|| value(0))),
            Opcode::Br if words.len() == 1 => Kind::Branch(block(0)),
            Opcode::Br => {
                Kind::ConditionalBranch { condition: value(0), then: block(1), otherwise: block(2) }
            }
            Opcode::Switch => {
                Kind::Switch { value: value(0), default: block(1), cases: Pairs(rest(2)) }
            }
            Opcode::IndirectBr => Kind::IndirectBranch {
                address: value(0),
                targets: Operands::new(body, &words[1..]),
            },
            Opcode::Invoke => Kind::Invoke {
                call: CallView(self),
                normal: block(words.len() - 3),
                unwind: block(words.len() - 2),
            },
            Opcode::CallBr => {
                let call = CallView(self);
                let inputs: usize = call.bundles().map(|(_, inputs)| inputs.len()).sum();
                let first = call.arguments().len() + inputs;
                let targets = Operands::new(body, &words[first + 1..words.len() - 1]);
                Kind::CallBranch { call, fallthrough: block(first), targets }
            }
            Opcode::Resume => Kind::Resume(value(0)),
            Opcode::Unreachable => Kind::Unreachable,
            Opcode::CleanupRet => {
                Kind::CleanupReturn { pad: value(0), unwind: (words.len() > 1).then(|| block(1)) }
            }
            Opcode::CatchRet => Kind::CatchReturn { pad: value(0), target: block(1) },
            Opcode::CatchSwitch => {
                let unwind = (data.detail & DETAIL_HAS_UNWIND != 0).then(|| block(1));
                let handlers = Operands::new(body, &words[1 + usize::from(unwind.is_some())..]);
                Kind::CatchSwitch { parent: value(0), handlers, unwind }
            }
            Opcode::ICmp => {
                let predicate = IntPredicate::from_index(data.detail).expect(STORED);
                Kind::IntCompare { predicate, left: value(0), right: value(1) }
            }
            Opcode::FCmp => {
                let predicate = FloatPredicate::from_index(data.detail).expect(STORED);
                Kind::FloatCompare { predicate, left: value(0), right: value(1) }
            }
            Opcode::Select => {
                Kind::Select { condition: value(0), then: value(1), otherwise: value(2) }
            }
            Opcode::Phi => Kind::Phi(Pairs(rest(0))),
            Opcode::Alloca => {
                let ty = body.cx.handle(self.trailer_id(0));
                Kind::Alloca { ty, count: value(0), align: bits.align() }
            }
            Opcode::Load => {
                Kind::Load { pointer: value(0), align: bits.align(), atomic: self.atomic() }
            }
            Opcode::Store => Kind::Store {
                value: value(0),
                pointer: value(1),
                align: bits.align(),
                atomic: self.atomic(),
            },
            Opcode::GetElementPtr => {
                let source_type = body.cx.handle(self.trailer_id(0));
                Kind::GetElementPtr { source_type, base: value(0), indices: rest(1) }
            }
            Opcode::Fence => Kind::Fence(self.atomic().expect(STORED)),
            Opcode::CmpXchg => Kind::CompareExchange {
                pointer: value(0),
                expected: value(1),
                new: value(2),
                align: bits.align(),
                success: self.atomic().expect(STORED),
                failure: AtomicOrdering::from_index(bits.failure_ordering()).expect(STORED),
            },
            Opcode::AtomicRmw => Kind::AtomicRmw {
                op: RmwOp::from_index(data.detail).expect(STORED),
                pointer: value(0),
                value: value(1),
                align: bits.align(),
                atomic: self.atomic().expect(STORED),
            },
            Opcode::Call => Kind::Call(CallView(self)),
            Opcode::VaArg => Kind::VaArg(value(0)),
            Opcode::ExtractElement => Kind::ExtractElement { vector: value(0), index: value(1) },
            Opcode::InsertElement => {
                Kind::InsertElement { vector: value(0), element: value(1), index: value(2) }
            }
            Opcode::ShuffleVector => {
                let mask = body.cx.handle(Id::from_word(words[2]));
                Kind::ShuffleVector { left: value(0), right: value(1), mask }
            }
            Opcode::ExtractValue => {
                Kind::ExtractValue { aggregate: value(0), indices: self.indices() }
            }
            Opcode::InsertValue => Kind::InsertValue {
                aggregate: value(0),
                element: value(1),
                indices: self.indices(),
            },
            Opcode::LandingPad => Kind::LandingPad { clauses: rest(0) },
            Opcode::CatchPad | Opcode::CleanupPad => {
                Kind::Pad { parent: value(0), arguments: rest(1) }
            }
            Opcode::DbgLabel => Kind::DebugLabel(self.trailer_node(0)),
            opcode => match opcode.shape() {
                Shape::Unary => Kind::Unary(value(0)),
                Shape::Cast => Kind::Cast(value(0)),
                Shape::DebugRecord => Kind::DebugRecord {
                    value: value(0),
                    variable: self.trailer_node(0),
                    expression: self.trailer_node(1),
                    assignment: (opcode == Opcode::DbgAssign).then(|| Assignment {
                        id: self.trailer_node(2),
                        address: value(1),
                        address_expression: self.trailer_node(3),
                    }),
                },
                _ => Kind::Binary { left: value(0), right: value(1) },
            },
        }
    }

    #[inline]
    fn words(self) -> &'a [u32] {
        self.body.data.operand_words(self.data)
    }

    #[inline]
    fn trailer(self) -> &'a [u32] {
        self.body.data.trailer(self.data)
    }

    #[inline]
    fn trailer_id(self, position: usize) -> Id {
        self.body.data.trailer_id(self.data, position)
    }

    #[inline]
    fn trailer_node(self, position: usize) -> Metadata {
        self.body.cx.handle(self.trailer_id(position))
    }

    fn indices(self) -> &'a [u32] {
        let trailer = self.trailer();
        &trailer[1..=trailer[0] as usize]
    }

    #[inline]
    fn atomic(self) -> Option<Atomic<'a>> {
        let ordering = AtomicOrdering::from_index(MemoryBits(self.data.immediate).ordering())?;
        Some(Atomic { ordering, scope: self.body.cx.name(self.trailer_id(0)) })
    }
}

/// What `call`, `invoke` and `callbr` have in common.
#[derive(Clone, Copy)]
pub struct CallView<'a>(InstructionView<'a>);

impl<'a> CallView<'a> {
    /// The type that the callee is called with.
    #[inline]
    pub fn function_type(self) -> Type {
        self.0.body.cx.handle(self.0.trailer_id(0))
    }

    /// A pointer to the function, or inline assembly.
    #[inline]
    pub fn callee(self) -> Value {
        let words = self.0.words();
        self.0.body.value(Operand(words[words.len() - 1]))
    }

    /// The arguments.
    #[inline]
    pub fn arguments(self) -> Operands<'a> {
        Operands::new(self.0.body, &self.0.words()[..self.0.trailer()[2] as usize])
    }

    /// The calling convention.
    #[inline]
    pub fn calling_convention(self) -> CallingConvention {
        CallingConvention::from_number(self.0.data.immediate.into()).expect("the builder stored it")
    }

    /// The attributes of the call, its result and its arguments.
    #[inline]
    pub fn attributes(self) -> Option<AttributeList> {
        let id = self.0.trailer_id(1);
        (!id.is_none()).then(|| self.0.body.cx.handle(id))
    }

    /// The operand bundles, each as its tag and inputs.
    #[inline]
    pub fn bundles(self) -> impl ExactSizeIterator<Item = (&'a [u8], Operands<'a>)> {
        let (body, trailer) = (self.0.body, self.0.trailer());
        let table =
            if self.0.data.has_bundles() { &trailer[4..][..2 * trailer[3] as usize] } else { &[] };
        let mut rest = &self.0.words()[trailer[2] as usize..];
        table.as_chunks::<2>().0.iter().map(move |bundle| {
            let inputs;
            (inputs, rest) = rest.split_at(bundle[1] as usize);
            (body.cx.name(Id::from_word(bundle[0])), Operands::new(body, inputs))
        })
    }
}

/// A run of operands: values, or blocks.
#[derive(Clone, Copy)]
pub struct Operands<'a, T = Value> {
    body: BodyView<'a>,
    words: &'a [u32],
    item: PhantomData<T>,
}

impl<'a, T> Operands<'a, T> {
    #[inline]
    pub(super) fn new(body: BodyView<'a>, words: &'a [u32]) -> Self {
        Self { body, words, item: PhantomData }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}

impl<'a> Operands<'a> {
    /// The value at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value> {
        self.words.get(index).map(|&word| self.body.value(Operand(word)))
    }

    /// The values, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + 'a {
        self.words.iter().map(move |&word| self.body.value(Operand(word)))
    }
}

impl<'a> Operands<'a, Block> {
    /// The blocks, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Block> + Clone + 'a {
        self.words.iter().map(move |&word| self.body.block(Operand(word).index()))
    }
}

/// Values that each go with a block: the cases of a `switch`, or the edges into a `phi`.
#[derive(Clone, Copy)]
pub struct Pairs<'a>(Operands<'a>);

impl<'a> Pairs<'a> {
    /// The pairs, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone + 'a {
        let body = self.0.body;
        let pairs = self.0.words.as_chunks::<2>().0.iter();
        pairs.map(move |pair| (body.value(Operand(pair[0])), body.block(Operand(pair[1]).index())))
    }
}
