//! How an [`Operation`] is stored. Nothing else knows which word or bit is what.
//!
//! An instruction owns one run of a body's words: its operands in LLVM's order, then a trailer.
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
//! Its `detail` is a predicate, the operation of an `atomicrmw`, or a set of the bits below. Its
//! `immediate` is a calling convention, or an alignment and two orderings.

use bytemuck::cast_slice;

use super::{
    Abi, Alignment, AssignmentRecord, Atomicity, BlockIndex, BodyData, Bundles, CallSite,
    CalleeTie, DebugRecord, Edge, Exits, InstructionIndex, Label, MetadataContent, Operand,
    Operation, Place, Role, ValueData, ValueIndex, VariableRecord,
};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::opcode::{
    AtomicOrdering, FloatPredicate, IntPredicate, Opcode, RmwOp, binary_opcode, cast_opcode,
    record_opcode,
};
use crate::store::Id;

/// A call has bundles. The bits below this one are its [`CalleeTie`].
const HAS_BUNDLES: u8 = 8;
/// A `catchswitch` unwinds to a block.
const HAS_UNWIND: u8 = 1;
/// The edges of a `phi` or a `switch` have room up to the next power of two of all its operands.
pub(super) const HAS_ROOM: u8 = 1;

/// Where the parts of a call's trailer are.
const CALL_TYPE: usize = 0;
const CALL_ATTRIBUTES: usize = 1;
const ARGUMENT_COUNT: usize = 2;
const BUNDLE_COUNT: usize = 3;
const BUNDLE_HEADS: usize = 4;

/// Where the orderings are in `immediate`, above the alignment. Zero is no ordering.
const ORDERING_SHIFT: u32 = 6;
const FAILURE_SHIFT: u32 = 9;

const ENCODED: &str = "`encode` wrote it";

/// An instruction whose words are at the end of a body, and which is not one of its values yet.
#[derive(Clone, Copy)]
pub(crate) struct Draft {
    pub(super) opcode: Opcode,
    pub(super) detail: u8,
    pub(super) immediate: u16,
    pub(super) start: u32,
    pub(super) operand_count: u32,
}

impl Draft {
    #[inline]
    pub(crate) fn opcode(self) -> Opcode {
        self.opcode
    }
}

/// Appends the words of one operation.
struct Encoder<'a> {
    words: &'a mut Vec<u32>,
    draft: Draft,
}

impl Encoder<'_> {
    #[inline]
    fn begin<const N: usize>(&mut self, opcode: Opcode, operands: [Operand; N]) -> &mut Self {
        self.draft.opcode = opcode;
        self.and(operands)
    }

    #[inline]
    fn and<const N: usize>(&mut self, operands: [Operand; N]) -> &mut Self {
        self.draft.operand_count += N as u32;
        self.trailer(operands.map(|operand| operand.0))
    }

    #[inline]
    fn and_if(&mut self, operand: Option<impl Into<Operand>>) -> &mut Self {
        match operand {
            Some(operand) => self.and([operand.into()]),
            None => self,
        }
    }

    #[inline]
    fn and_all(&mut self, operands: &[impl bytemuck::Pod]) -> &mut Self {
        let words: &[u32] = cast_slice(operands);
        self.draft.operand_count += words.len() as u32;
        // Most lists are too short to be worth a call of `memcpy`.
        words.iter().for_each(|&word| self.words.push(word));
        self
    }

    #[inline]
    fn trailer<const N: usize>(&mut self, words: [u32; N]) -> &mut Self {
        self.words.extend_from_slice(&words);
        self
    }

    #[inline]
    fn ids<const N: usize>(&mut self, ids: [Id; N]) -> &mut Self {
        self.trailer(ids.map(Id::word))
    }

    fn indices(&mut self, indices: &[u32]) -> &mut Self {
        self.trailer([indices.len() as u32]).words.extend_from_slice(indices);
        self
    }

    #[inline]
    fn detail(&mut self, detail: u8) -> &mut Self {
        self.draft.detail |= detail;
        self
    }

    #[inline]
    fn access(&mut self, align: Alignment, atomic: Option<Atomicity>) -> &mut Self {
        self.draft.immediate |= u16::from(align.exponent);
        let Some(Atomicity { ordering, scope }) = atomic else { return self };
        self.draft.immediate |= (ordering as u16) << ORDERING_SHIFT;
        self.ids([scope])
    }

    #[inline(always)]
    fn call(&mut self, call: CallSite<'_>) -> &mut Self {
        let CallSite { callee, abi, tie, arguments, bundles, exits } = call;
        self.begin(exits.opcode(), []).and_all(arguments).and_all(bundles.inputs);
        match exits {
            Exits::Call => &mut *self,
            Exits::Invoke { normal, unwind } => self.and([normal.into(), unwind.into()]),
            Exits::CallBranch { fallthrough, targets } => {
                self.and([fallthrough.into()]).and_all(targets)
            }
        };
        self.draft.immediate = abi.convention.number() as u16;
        self.and([callee]).detail(tie.bits());
        self.trailer([abi.function_type.word(), abi.attributes.word(), arguments.len() as u32]);
        if !bundles.is_empty() {
            self.detail(HAS_BUNDLES).trailer([bundles.heads.len() as u32]);
            self.words.extend_from_slice(bundles.heads.as_flattened());
        }
        self
    }

    #[inline]
    fn debug_record(&mut self, record: DebugRecord) -> &mut Self {
        let (opcode, VariableRecord { value, variable, expression }) = match record {
            DebugRecord::Value(about) => (Opcode::DbgValue, about),
            DebugRecord::Declare(about) => (Opcode::DbgDeclare, about),
            DebugRecord::DeclareValue(about) => (Opcode::DbgDeclareValue, about),
            DebugRecord::Assign(about, AssignmentRecord { id, address, address_expression }) => {
                self.begin(Opcode::DbgAssign, [about.value, address]);
                return self.ids([about.variable, about.expression, id, address_expression]);
            }
            DebugRecord::Label(label) => return self.begin(Opcode::DbgLabel, []).ids([label]),
        };
        self.begin(opcode, [value]).ids([variable, expression])
    }
}

/// Appends `operation` to a body's words. Each caller knows the variant, and keeps only its arm.
#[inline(always)]
pub(super) fn encode(operation: Operation<'_>, words: &mut Vec<u32>) -> Draft {
    use Operation::*;
    let (opcode, start) = (Opcode::Unreachable, words.len() as u32);
    let draft = Draft { opcode, detail: 0, immediate: 0, start, operand_count: 0 };
    let out = &mut Encoder { words, draft };
    let done = match operation {
        Return(value) => out.begin(Opcode::Ret, []).and_if(value),
        Branch(target) => out.begin(Opcode::Br, [target.into()]),
        ConditionalBranch { condition, then, otherwise } => {
            out.begin(Opcode::Br, [condition, then.into(), otherwise.into()])
        }
        Switch { value, default, cases } => {
            out.begin(Opcode::Switch, [value, default.into()]).and_all(cases)
        }
        IndirectBranch { address, targets } => {
            out.begin(Opcode::IndirectBr, [address]).and_all(targets)
        }
        Call(call) => out.call(call),
        Resume(exception) => out.begin(Opcode::Resume, [exception]),
        Unreachable => out.begin(Opcode::Unreachable, []),
        CleanupReturn { pad, unwind } => out.begin(Opcode::CleanupRet, [pad]).and_if(unwind),
        CatchReturn { pad, target } => out.begin(Opcode::CatchRet, [pad, target.into()]),
        CatchSwitch { parent, handlers, unwind } => {
            out.begin(Opcode::CatchSwitch, [parent]).and_if(unwind).and_all(handlers);
            out.detail(unwind.map_or(0, |_| HAS_UNWIND))
        }
        Negate(value) => out.begin(Opcode::FNeg, [value]),
        Freeze(value) => out.begin(Opcode::Freeze, [value]),
        Binary { opcode, left, right } => out.begin(opcode, [left, right]),
        Cast { opcode, value } => out.begin(opcode, [value]),
        IntCompare { predicate, left, right } => {
            out.begin(Opcode::ICmp, [left, right]).detail(predicate as u8)
        }
        FloatCompare { predicate, left, right } => {
            out.begin(Opcode::FCmp, [left, right]).detail(predicate as u8)
        }
        Select { condition, then, otherwise } => {
            out.begin(Opcode::Select, [condition, then, otherwise])
        }
        Phi(edges) => out.begin(Opcode::Phi, []).and_all(edges),
        Alloca { ty, count, align } => {
            out.begin(Opcode::Alloca, [count]).ids([ty]).access(align, None)
        }
        Load { pointer, align, atomic } => out.begin(Opcode::Load, [pointer]).access(align, atomic),
        Store { value, pointer, align, atomic } => {
            out.begin(Opcode::Store, [value, pointer]).access(align, atomic)
        }
        GetElementPtr { source_type, base, indices } => {
            out.begin(Opcode::GetElementPtr, [base]).and_all(indices).ids([source_type])
        }
        Fence(atomic) => out.begin(Opcode::Fence, []).access(Alignment::default(), Some(atomic)),
        CompareExchange { pointer, expected, new, align, success, failure } => {
            out.draft.immediate = (failure as u16) << FAILURE_SHIFT;
            out.begin(Opcode::CmpXchg, [pointer, expected, new]).access(align, Some(success))
        }
        AtomicRmw { op, pointer, value, align, atomic } => {
            out.begin(Opcode::AtomicRmw, [pointer, value]).detail(op as u8);
            out.access(align, Some(atomic))
        }
        VaArg(list) => out.begin(Opcode::VaArg, [list]),
        ExtractElement { vector, index } => out.begin(Opcode::ExtractElement, [vector, index]),
        InsertElement { vector, element, index } => {
            out.begin(Opcode::InsertElement, [vector, element, index])
        }
        ShuffleVector { left, right, mask } => {
            out.begin(Opcode::ShuffleVector, [left, right, Operand::constant(mask)])
        }
        ExtractValue { aggregate, indices } => {
            out.begin(Opcode::ExtractValue, [aggregate]).indices(indices)
        }
        InsertValue { aggregate, element, indices } => {
            out.begin(Opcode::InsertValue, [aggregate, element]).indices(indices)
        }
        LandingPad { clauses } => out.begin(Opcode::LandingPad, []).and_all(clauses),
        CatchPad { parent, arguments } => out.begin(Opcode::CatchPad, [parent]).and_all(arguments),
        CleanupPad { parent, arguments } => {
            out.begin(Opcode::CleanupPad, [parent]).and_all(arguments)
        }
        DebugRecord(record) => out.debug_record(record),
    };
    done.draft
}

/// Appends the words of a metadata value, and gives its entry.
pub(super) fn encode_metadata(content: MetadataContent<'_>, words: &mut Vec<u32>) -> ValueData {
    let start = words.len() as u32;
    let (place, operands) = match &content {
        MetadataContent::Node(node) => {
            words.push(node.word());
            (Place::NODE, &[][..])
        }
        MetadataContent::Value(value) => (Place::WRAPPER, std::slice::from_ref(value)),
        MetadataContent::List(values) => (Place::ARG_LIST, *values),
    };
    words.extend_from_slice(cast_slice(operands));
    let operand_count = operands.len() as u32;
    ValueData { start, operand_count, ..ValueData::outside_blocks(place, Id::METADATA) }
}

impl ValueData {
    #[inline]
    fn ordering(&self, shift: u32) -> Option<AtomicOrdering> {
        AtomicOrdering::from_index((self.immediate >> shift & 7) as u8)
    }

    #[inline]
    pub(crate) fn has_bundles(&self) -> bool {
        self.is_call_site() && self.detail & HAS_BUNDLES != 0
    }

    #[inline]
    pub(crate) fn is_atomic_load_or_store(&self) -> bool {
        matches!(self.opcode, Opcode::Load | Opcode::Store)
            && self.ordering(ORDERING_SHIFT).is_some()
    }

    /// How a call depends on its callee.
    #[inline]
    pub(crate) fn tie(&self) -> CalleeTie {
        CalleeTie::from_bits_truncate(self.detail)
    }

    /// What the operand at `number` is to this instruction.
    pub(crate) fn role_of(&self, number: usize) -> Role {
        use Opcode::*;
        let (role, has_it) = match self.opcode {
            Call | Invoke | CallBr => (Role::Callee, number + 1 == self.operand_count as usize),
            Switch => (Role::Case, number > 0 && number.is_multiple_of(2)),
            LandingPad => (Role::Clause, true),
            ShuffleVector => (Role::Mask, number == 2),
            GetElementPtr => (Role::Index(number.saturating_sub(1)), number > 0),
            Ret | Br | IndirectBr | Resume | Unreachable | CleanupRet | CatchRet | CatchSwitch => {
                return Role::Plain;
            }
            FNeg | Freeze | binary_opcode!() | cast_opcode!() | ICmp | FCmp => return Role::Plain,
            Alloca | Load | Store | Fence | CmpXchg | AtomicRmw | VaArg => return Role::Plain,
            ExtractElement | InsertElement | ExtractValue | InsertValue => return Role::Plain,
            Phi | Select | CatchPad | CleanupPad | record_opcode!() => return Role::Plain,
        };
        if has_it { role } else { Role::Plain }
    }

    /// How many words at the start of the trailer are ids.
    #[inline]
    fn trailer_ids(&self) -> usize {
        use Opcode::*;
        match self.opcode {
            DbgAssign => 4,
            Call | Invoke | CallBr | DbgValue | DbgDeclare | DbgDeclareValue => 2,
            DbgLabel | Alloca | GetElementPtr | Fence | CmpXchg | AtomicRmw => 1,
            Load | Store => usize::from(self.is_atomic_load_or_store()),
            // Values outside blocks have this opcode too.
            Freeze => usize::from(self.place == Place::NODE),
            Ret | Br | Switch | IndirectBr | Resume | Unreachable => 0,
            CleanupRet | CatchRet | CatchSwitch | LandingPad | CatchPad | CleanupPad => 0,
            FNeg | binary_opcode!() | cast_opcode!() | ICmp | FCmp | Phi | Select | VaArg => 0,
            ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => 0,
        }
    }

    /// Calls `visit` on each of its words that is a constant or another id.
    pub(super) fn visit_words(&self, words: &mut [u32], mut visit: impl FnMut(&mut u32)) {
        let trailer = self.trailer_start();
        words[self.start as usize..trailer + self.trailer_ids()].iter_mut().for_each(&mut visit);
        if self.has_bundles() {
            let count = words[trailer + BUNDLE_COUNT] as usize;
            let heads = words[trailer + BUNDLE_HEADS..].as_chunks_mut::<2>().0;
            heads[..count].iter_mut().for_each(|[tag, _]| visit(tag));
        }
    }
}

impl BodyData {
    /// What an instruction that is in a block does.
    #[inline(always)]
    pub(crate) fn operation(&self, value: &ValueData) -> Operation<'_> {
        use Operation::*;
        let (opcode, operands) = (value.opcode, self.operands(value));
        let block = |number: usize| Label::known(operands[number]).block();
        let id = || self.trailer_id(value, 0);
        let align = Alignment { exponent: (value.immediate & 63) as u8 };
        let atomic = || Some(Atomicity { ordering: value.ordering(ORDERING_SHIFT)?, scope: id() });
        let indices = || &self.trailer(value)[1..=self.trailer(value)[0] as usize];
        match opcode {
            Opcode::Ret => Return(operands.first().copied()),
            Opcode::Br if operands.len() == 1 => Branch(block(0)),
            Opcode::Br => {
                ConditionalBranch { otherwise: block(2), then: block(1), condition: operands[0] }
            }
            Opcode::Switch => {
                Switch { cases: cast_slice(&operands[2..]), value: operands[0], default: block(1) }
            }
            Opcode::IndirectBr => {
                IndirectBranch { address: operands[0], targets: cast_slice(&operands[1..]) }
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => Call(self.call_site(value)),
            Opcode::Resume => Resume(operands[0]),
            Opcode::Unreachable => Unreachable,
            Opcode::CleanupRet => {
                CleanupReturn { pad: operands[0], unwind: (operands.len() > 1).then(|| block(1)) }
            }
            Opcode::CatchRet => CatchReturn { target: block(1), pad: operands[0] },
            Opcode::CatchSwitch => {
                let unwind = (value.detail & HAS_UNWIND != 0).then(|| block(1));
                let handlers = cast_slice(&operands[1 + usize::from(unwind.is_some())..]);
                CatchSwitch { parent: operands[0], handlers, unwind }
            }
            Opcode::FNeg => Negate(operands[0]),
            Opcode::Freeze => Freeze(operands[0]),
            binary_opcode!() => Binary { opcode, right: operands[1], left: operands[0] },
            cast_opcode!() => Cast { opcode, value: operands[0] },
            Opcode::ICmp => {
                let predicate = IntPredicate::from_index(value.detail).expect(ENCODED);
                IntCompare { predicate, right: operands[1], left: operands[0] }
            }
            Opcode::FCmp => {
                let predicate = FloatPredicate::from_index(value.detail).expect(ENCODED);
                FloatCompare { predicate, right: operands[1], left: operands[0] }
            }
            Opcode::Select => {
                Select { otherwise: operands[2], then: operands[1], condition: operands[0] }
            }
            Opcode::Phi => Phi(self.incoming(value)),
            Opcode::Alloca => Alloca { ty: id(), count: operands[0], align },
            Opcode::Load => Load { pointer: operands[0], align, atomic: atomic() },
            Opcode::Store => {
                Store { pointer: operands[1], value: operands[0], align, atomic: atomic() }
            }
            Opcode::GetElementPtr => {
                GetElementPtr { source_type: id(), base: operands[0], indices: &operands[1..] }
            }
            Opcode::Fence => Fence(atomic().expect(ENCODED)),
            Opcode::CmpXchg => CompareExchange {
                new: operands[2],
                expected: operands[1],
                pointer: operands[0],
                align,
                success: atomic().expect(ENCODED),
                failure: value.ordering(FAILURE_SHIFT).expect(ENCODED),
            },
            Opcode::AtomicRmw => AtomicRmw {
                op: RmwOp::from_index(value.detail).expect(ENCODED),
                value: operands[1],
                pointer: operands[0],
                align,
                atomic: atomic().expect(ENCODED),
            },
            Opcode::VaArg => VaArg(operands[0]),
            Opcode::ExtractElement => ExtractElement { index: operands[1], vector: operands[0] },
            Opcode::InsertElement => {
                InsertElement { index: operands[2], element: operands[1], vector: operands[0] }
            }
            Opcode::ShuffleVector => {
                let mask = Id::from_word(operands[2].0);
                ShuffleVector { left: operands[0], right: operands[1], mask }
            }
            Opcode::ExtractValue => ExtractValue { aggregate: operands[0], indices: indices() },
            Opcode::InsertValue => {
                InsertValue { element: operands[1], aggregate: operands[0], indices: indices() }
            }
            Opcode::LandingPad => LandingPad { clauses: operands },
            Opcode::CatchPad => CatchPad { parent: operands[0], arguments: &operands[1..] },
            Opcode::CleanupPad => CleanupPad { parent: operands[0], arguments: &operands[1..] },
            record_opcode!() => DebugRecord(self.debug_record(value)),
        }
    }

    /// The parts of an instruction that [is a call site](ValueData::is_call_site).
    #[inline(always)]
    pub(crate) fn call_site(&self, call: &ValueData) -> CallSite<'_> {
        let (trailer, abi) = (self.trailer(call), self.abi(call));
        let (&callee, rest) = self.operands(call).split_last().expect(ENCODED);
        let (arguments, mut rest) = rest.split_at(trailer[ARGUMENT_COUNT] as usize);
        let mut bundles = Bundles::default();
        if call.detail & HAS_BUNDLES != 0 {
            let count = trailer[BUNDLE_COUNT] as usize;
            bundles.heads = &trailer[BUNDLE_HEADS..].as_chunks().0[..count];
            let inputs = bundles.heads.iter().map(|&[_, length]| length as usize).sum();
            (bundles.inputs, rest) = rest.split_at(inputs);
        }
        let exits = match cast_slice::<_, Label>(rest) {
            [] => Exits::Call,
            [normal, unwind] if call.opcode == Opcode::Invoke => {
                Exits::Invoke { normal: normal.block(), unwind: unwind.block() }
            }
            [next, targets @ ..] => Exits::CallBranch { fallthrough: next.block(), targets },
        };
        CallSite { callee, abi, tie: call.tie(), arguments, bundles, exits }
    }

    /// What a call site calls.
    #[inline]
    pub(crate) fn callee(&self, call: &ValueData) -> Operand {
        Operand(self.words[call.trailer_start() - 1])
    }

    /// How a call site calls.
    #[inline]
    pub(crate) fn abi(&self, call: &ValueData) -> Abi {
        let number = u32::from(call.immediate);
        Abi {
            attributes: self.trailer_id(call, CALL_ATTRIBUTES),
            function_type: self.trailer_id(call, CALL_TYPE),
            convention: CallingConvention::from_number(number).unwrap_or_default(),
        }
    }

    /// Changes how a call site calls. Its function type stays.
    pub(crate) fn set_abi(&mut self, call: InstructionIndex, abi: Abi, tie: CalleeTie) {
        let value = self.value_mut(call);
        value.immediate = abi.convention.number() as u16;
        value.detail = value.detail & HAS_BUNDLES | tie.bits();
        let trailer = value.trailer_start();
        self.words[trailer + CALL_ATTRIBUTES] = abi.attributes.word();
    }

    /// The edges of a phi.
    #[inline]
    pub(crate) fn incoming(&self, phi: &ValueData) -> &[Edge] {
        cast_slice(self.operands(phi))
    }

    /// The parts of an instruction that [is a debug record](Opcode::is_debug_record).
    #[inline(always)]
    pub(crate) fn debug_record(&self, record: &ValueData) -> DebugRecord {
        let (operands, id) = (self.operands(record), |at| self.trailer_id(record, at));
        let about = || VariableRecord { value: operands[0], expression: id(1), variable: id(0) };
        match record.opcode {
            Opcode::DbgValue => DebugRecord::Value(about()),
            Opcode::DbgDeclare => DebugRecord::Declare(about()),
            Opcode::DbgDeclareValue => DebugRecord::DeclareValue(about()),
            Opcode::DbgAssign => DebugRecord::Assign(
                about(),
                AssignmentRecord { address_expression: id(3), id: id(2), address: operands[1] },
            ),
            Opcode::DbgLabel => DebugRecord::Label(id(0)),
            other => unreachable!("`{other}` is no debug record"),
        }
    }

    /// The nodes of a debug record other than its location, in the order of its text.
    #[inline]
    pub(crate) fn nodes_of_record(&self, record: &ValueData) -> impl Iterator<Item = Id> {
        self.trailer(record)[..record.trailer_ids()].iter().map(|&word| Id::from_word(word))
    }

    /// The type that an `alloca` makes room for, or that a `getelementptr` steps through.
    #[inline]
    pub(crate) fn element_type(&self, value: &ValueData) -> Option<Id> {
        matches!(value.opcode, Opcode::Alloca | Opcode::GetElementPtr)
            .then(|| self.trailer_id(value, 0))
    }

    /// What the value of an [`OperandKind::Metadata`](super::OperandKind::Metadata) holds.
    #[inline]
    pub(crate) fn metadata(&self, index: ValueIndex) -> MetadataContent<'_> {
        let value = self.value(index);
        match value.place {
            Place::NODE => MetadataContent::Node(self.trailer_id(value, 0)),
            Place::WRAPPER => MetadataContent::Value(self.operands(value)[0]),
            _ => MetadataContent::List(self.operands(value)),
        }
    }

    /// The blocks that an instruction may go to, once per edge.
    #[inline]
    pub(crate) fn successors(&self, index: InstructionIndex) -> impl Iterator<Item = BlockIndex> {
        let value = self.value(index);
        let operands = if value.opcode.is_terminator() { self.operands(value) } else { &[] };
        operands.iter().filter_map(|operand| operand.as_block())
    }

    #[inline]
    fn trailer(&self, value: &ValueData) -> &[u32] {
        &self.words[value.trailer_start()..]
    }

    #[inline]
    fn trailer_id(&self, value: &ValueData, at: usize) -> Id {
        Id::from_word(self.words[value.trailer_start() + at])
    }
}

impl Edge {
    /// The edge of a phi that the operand at `number` is a part of.
    #[inline]
    pub(crate) fn holding(number: usize) -> usize {
        number / 2
    }

    /// The number, among the operands of a phi, of the value of its edge at `position`.
    #[inline]
    pub(crate) fn value_number(position: usize) -> usize {
        2 * position
    }
}
