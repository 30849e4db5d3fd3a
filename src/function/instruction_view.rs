//! Views of one instruction, to `match` on.

use std::marker::PhantomData;

use super::{Assignment, Atomic, BodyView};
use crate::ir::body::{
    Atomicity, Block, CallSite, Edge, Exits, Instruction, InstructionIndex, Label, Operand,
    Operation, Value, ValueData,
};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::handles::{AttributeList, Constant, Metadata, Type};
use crate::ir::opcode::{AtomicOrdering, FloatPredicate, IntPredicate, OpFlags, Opcode, RmwOp};
use crate::store::Id;

/// One instruction or debug record.
#[derive(Clone, Copy)]
pub struct InstructionView<'a> {
    body: BodyView<'a>,
    index: InstructionIndex,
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
    pub(crate) fn new(body: BodyView<'a>, index: InstructionIndex) -> Self {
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
        self.body.block(self.data.block())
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
        Operands::new(self.body, self.body.data.operands(self.data))
    }

    /// The blocks that it may go to, once per edge.
    pub fn successors(self) -> impl Iterator<Item = Block> + 'a {
        self.body.data.successors(self.index).map(move |index| self.body.block(index))
    }

    /// Its operands, by role.
    #[inline]
    pub fn kind(self) -> InstructionKind<'a> {
        use InstructionKind as Kind;
        let (body, cx) = (self.body, self.body.cx);
        let (value, block) = (|operand| body.value(operand), |index| body.block(index));
        let values = |operands| Operands::new(body, operands);
        let blocks = |labels| Operands::new(body, Label::operands(labels));
        let scoped = |Atomicity { ordering, scope }| Atomic { ordering, scope: cx.name(scope) };
        match body.data.operation(self.data) {
            Operation::Return(result) => Kind::Return(result.map(value)),
            Operation::Branch(target) => Kind::Branch(block(target)),
            Operation::ConditionalBranch { condition, then, otherwise } => {
                Kind::ConditionalBranch {
                    condition: value(condition),
                    then: block(then),
                    otherwise: block(otherwise),
                }
            }
            Operation::Switch { value: tested, default, cases } => Kind::Switch {
                value: value(tested),
                default: block(default),
                cases: Pairs { body, edges: cases },
            },
            Operation::IndirectBranch { address, targets } => {
                Kind::IndirectBranch { address: value(address), targets: blocks(targets) }
            }
            Operation::Call(CallSite { exits, .. }) => match (CallView(self), exits) {
                (call, Exits::Call) => Kind::Call(call),
                (call, Exits::Invoke { normal, unwind }) => {
                    Kind::Invoke { call, normal: block(normal), unwind: block(unwind) }
                }
                (call, Exits::CallBranch { fallthrough, targets }) => Kind::CallBranch {
                    call,
                    fallthrough: block(fallthrough),
                    targets: blocks(targets),
                },
            },
            Operation::Resume(exception) => Kind::Resume(value(exception)),
            Operation::Unreachable => Kind::Unreachable,
            Operation::CleanupReturn { pad, unwind } => {
                Kind::CleanupReturn { pad: value(pad), unwind: unwind.map(block) }
            }
            Operation::CatchReturn { pad, target } => {
                Kind::CatchReturn { pad: value(pad), target: block(target) }
            }
            Operation::CatchSwitch { parent, handlers, unwind } => Kind::CatchSwitch {
                parent: value(parent),
                handlers: blocks(handlers),
                unwind: unwind.map(block),
            },
            Operation::Negate(operand) | Operation::Freeze(operand) => Kind::Unary(value(operand)),
            Operation::Binary { left, right, .. } => {
                Kind::Binary { left: value(left), right: value(right) }
            }
            Operation::Cast { value: operand, .. } => Kind::Cast(value(operand)),
            Operation::IntCompare { predicate, left, right } => {
                Kind::IntCompare { predicate, left: value(left), right: value(right) }
            }
            Operation::FloatCompare { predicate, left, right } => {
                Kind::FloatCompare { predicate, left: value(left), right: value(right) }
            }
            Operation::Select { condition, then, otherwise } => Kind::Select {
                condition: value(condition),
                then: value(then),
                otherwise: value(otherwise),
            },
            Operation::Phi(edges) => Kind::Phi(Pairs { body, edges }),
            Operation::Alloca { ty, count, align } => {
                Kind::Alloca { ty: cx.handle(ty), count: value(count), align: align.bytes() }
            }
            Operation::Load { pointer, align, atomic } => Kind::Load {
                pointer: value(pointer),
                align: align.bytes(),
                atomic: atomic.map(scoped),
            },
            Operation::Store { value: stored, pointer, align, atomic } => Kind::Store {
                value: value(stored),
                pointer: value(pointer),
                align: align.bytes(),
                atomic: atomic.map(scoped),
            },
            Operation::GetElementPtr { source_type, base, indices } => Kind::GetElementPtr {
                source_type: cx.handle(source_type),
                base: value(base),
                indices: values(indices),
            },
            Operation::Fence(atomic) => Kind::Fence(scoped(atomic)),
            Operation::CompareExchange { pointer, expected, new, align, success, failure } => {
                Kind::CompareExchange {
                    pointer: value(pointer),
                    expected: value(expected),
                    new: value(new),
                    align: align.bytes(),
                    success: scoped(success),
                    failure,
                }
            }
            Operation::AtomicRmw { op, pointer, value: operand, align, atomic } => {
                Kind::AtomicRmw {
                    op,
                    pointer: value(pointer),
                    value: value(operand),
                    align: align.bytes(),
                    atomic: scoped(atomic),
                }
            }
            Operation::VaArg(list) => Kind::VaArg(value(list)),
            Operation::ExtractElement { vector, index } => {
                Kind::ExtractElement { vector: value(vector), index: value(index) }
            }
            Operation::InsertElement { vector, element, index } => Kind::InsertElement {
                vector: value(vector),
                element: value(element),
                index: value(index),
            },
            Operation::ShuffleVector { left, right, mask } => Kind::ShuffleVector {
                left: value(left),
                right: value(right),
                mask: cx.handle(mask),
            },
            Operation::ExtractValue { aggregate, indices } => {
                Kind::ExtractValue { aggregate: value(aggregate), indices }
            }
            Operation::InsertValue { aggregate, element, indices } => {
                Kind::InsertValue { aggregate: value(aggregate), element: value(element), indices }
            }
            Operation::LandingPad { clauses } => Kind::LandingPad { clauses: values(clauses) },
            Operation::CatchPad { parent, arguments }
            | Operation::CleanupPad { parent, arguments } => {
                Kind::Pad { parent: value(parent), arguments: values(arguments) }
            }
            Operation::DebugRecord(record) => match record.subject() {
                Ok(about) => Kind::DebugRecord {
                    value: value(about.value),
                    variable: cx.handle(about.variable),
                    expression: cx.handle(about.expression),
                    assignment: record.assignment().map(|assignment| Assignment {
                        id: cx.handle(assignment.id),
                        address: value(assignment.address),
                        address_expression: cx.handle(assignment.address_expression),
                    }),
                },
                Err(label) => Kind::DebugLabel(cx.handle(label)),
            },
        }
    }
}

/// What `call`, `invoke` and `callbr` have in common.
#[derive(Clone, Copy)]
pub struct CallView<'a>(InstructionView<'a>);

impl<'a> CallView<'a> {
    /// The type that the callee is called with.
    #[inline]
    pub fn function_type(self) -> Type {
        self.0.body.cx.handle(self.0.body.data.abi(self.0.data).function_type)
    }

    /// A pointer to the function, or inline assembly.
    #[inline]
    pub fn callee(self) -> Value {
        self.0.body.value(self.0.body.data.callee(self.0.data))
    }

    /// The arguments.
    #[inline]
    pub fn arguments(self) -> Operands<'a> {
        Operands::new(self.0.body, self.0.body.data.call_site(self.0.data).arguments)
    }

    /// The calling convention.
    #[inline]
    pub fn calling_convention(self) -> CallingConvention {
        self.0.body.data.abi(self.0.data).convention
    }

    /// The attributes of the call, its result and its arguments.
    #[inline]
    pub fn attributes(self) -> Option<AttributeList> {
        let id = self.0.body.data.abi(self.0.data).attributes;
        (!id.is_none()).then(|| self.0.body.cx.handle(id))
    }

    /// The operand bundles, each as its tag and inputs.
    #[inline]
    pub fn bundles(self) -> impl ExactSizeIterator<Item = (&'a [u8], Operands<'a>)> {
        let body = self.0.body;
        let bundles = body.data.call_site(self.0.data).bundles.iter();
        bundles.map(move |(tag, inputs)| (body.cx.name(tag), Operands::new(body, inputs)))
    }
}

/// A run of operands: values, or blocks.
#[derive(Clone, Copy)]
pub struct Operands<'a, T = Value> {
    body: BodyView<'a>,
    operands: &'a [Operand],
    item: PhantomData<T>,
}

impl<'a, T> Operands<'a, T> {
    #[inline]
    pub(super) fn new(body: BodyView<'a>, operands: &'a [Operand]) -> Self {
        Self { body, operands, item: PhantomData }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.operands.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.operands.is_empty()
    }
}

impl<'a> Operands<'a> {
    /// The value at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value> {
        self.operands.get(index).map(|&operand| self.body.value(operand))
    }

    /// The values, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + 'a {
        self.operands.iter().map(move |&operand| self.body.value(operand))
    }
}

impl<'a> Operands<'a, Block> {
    /// The blocks, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Block> + Clone + 'a {
        self.operands.iter().map(move |&label| self.body.block(Label::known(label).block()))
    }
}

/// Values that each go with a block: the cases of a `switch`, or the edges into a `phi`.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    body: BodyView<'a>,
    edges: &'a [Edge],
}

impl<'a> Pairs<'a> {
    /// The pairs, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone + 'a {
        self.edges
            .iter()
            .map(move |edge| (self.body.value(edge.value), self.body.block(edge.block())))
    }
}
