//! One call of an intrinsic, as its rules read it.

use std::cell::{OnceCell, RefCell};
use std::fmt::Display;
use std::ops::RangeInclusive;

use ahash::AHashMap;

use crate::DataLayout;
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{
    BlockIndex, BodyData, CallSite, ControlFlow, InstructionIndex, MetadataContent, Operand,
    OperandKind, Operation, ValueData, links,
};
use crate::ir::escape::name_for_message;
use crate::ir::module::SymbolRecord;
use crate::ir::node::{
    self, ConstantView, MetadataView, SetPlace, StoredAttribute, StoredList, StoredSet, Uniform,
};
use crate::ir::opcode::Opcode;
use crate::store::Id;
use crate::verify::{Site, Subject};

pub(crate) struct IntrinsicCall<'a> {
    pub(super) cx: &'a LlvmContext,
    pub(super) body: &'a BodyData,
    /// The callee's.
    name: Id,
    pub(super) parts: CallSite<'a>,
    /// `None` while the call is being built. A rule that needs it then lets the call pass.
    pub(super) setting: Option<Setting<'a>>,
}

/// Where a call stands in a whole module.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) site: &'a Site<'a>,
    pub(super) facts: &'a Facts,
}

/// What few modules need, and is worked out when a rule first asks.
#[derive(Default)]
pub(super) struct Facts {
    layout: OnceCell<DataLayout>,
    /// Of the body that is being walked.
    pub(super) flow: OnceCell<ControlFlow>,
    /// By function: how many values it passes to `llvm.localescape`.
    pub(super) escapes: RefCell<AHashMap<Id, usize>>,
}

/// An argument, or the result.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    call: &'a IntrinsicCall<'a>,
    /// Its position and its value, unless it is the result.
    argument: Option<(usize, Operand)>,
    pub(super) ty: Id,
}

impl<'a> IntrinsicCall<'a> {
    pub(crate) fn new(
        cx: &'a LlvmContext,
        body: &'a BodyData,
        name: Id,
        parts: CallSite<'a>,
    ) -> Self {
        Self { cx, body, name, parts, setting: None }
    }

    /// `position` is that of a parameter, which the signature has made sure of.
    pub(super) fn argument(&self, position: usize) -> Part<'_> {
        let operand = self.parts.arguments[position];
        Part { call: self, argument: Some((position, operand)), ty: self.type_of(operand) }
    }

    pub(super) fn arguments(&self) -> impl DoubleEndedIterator<Item = Part<'_>> + Clone {
        (0..self.parts.arguments.len()).map(|position| self.argument(position))
    }

    pub(super) fn result(&self) -> Part<'_> {
        let shape = self.cx.function_shape(self.parts.abi.function_type);
        Part { call: self, argument: None, ty: shape.map_or(Id::VOID, |shape| shape.0) }
    }

    pub(super) fn type_of(&self, operand: Operand) -> Id {
        self.body
            .local_type(operand)
            .unwrap_or_else(|id| self.cx.type_id_of(self.cx.current_id(id)))
    }

    pub(super) fn constant(&self, operand: Operand) -> Option<ConstantView<'a>> {
        self.cx.constant_view(self.cx.current_id(operand.as_constant()?))
    }

    /// The instruction that gives `operand`.
    pub(super) fn definition(&self, operand: Operand) -> Option<&'a ValueData> {
        Some(self.body.value(operand.as_instruction()?)).filter(|it| it.place.block().is_some())
    }

    /// Whether `operand` stands in for a value that may turn out to be anything.
    pub(super) fn is_pending(&self, operand: Operand) -> bool {
        operand.as_instruction().is_some() && self.definition(operand).is_none()
    }

    pub(super) fn attributes(&self, place: SetPlace) -> StoredSet<'a> {
        set_at(self.cx, self.parts.abi.attributes, place)
    }

    /// The inputs of each bundle with this tag.
    pub(super) fn bundles_of(
        &self,
        call: CallSite<'a>,
        tag: &'static [u8],
    ) -> impl Iterator<Item = &'a [Operand]> + use<'a> {
        let cx = self.cx;
        call.bundles.iter().filter(move |(name, _)| cx.name(*name) == tag).map(|(_, inputs)| inputs)
    }

    /// The error is the intrinsic's name, followed by `otherwise`.
    pub(super) fn require(&self, holds: bool, otherwise: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.fault(None, &otherwise)) }
    }

    #[cold]
    pub(super) fn fault(&self, argument: Option<usize>, reason: &dyn Display) -> Error {
        let intrinsic = name_for_message("@", self.cx.name(self.name));
        ErrorKind::InvalidIntrinsicCall { intrinsic, argument, reason: reason.to_string() }.into()
    }
}

impl<'a> Part<'a> {
    pub(super) fn operand(self) -> Option<Operand> {
        self.argument.map(|(_, operand)| operand)
    }

    pub(super) fn constant(self) -> Option<ConstantView<'a>> {
        self.call.constant(self.operand()?)
    }

    /// Its signed value, if it is a constant integer.
    pub(super) fn number(self) -> Option<i64> {
        self.call.cx.int_value(self.operand()?.as_constant()?)?.to_i64()
    }

    /// The unsigned value of an `immarg`.
    pub(super) fn immediate(self) -> u64 {
        let value = || self.call.cx.int_value(self.operand()?.as_constant()?)?.to_u64();
        value().unwrap_or(u64::MAX)
    }

    pub(super) fn is_pending(self) -> bool {
        self.operand().is_some_and(|operand| self.call.is_pending(operand))
    }

    pub(super) fn definition(self) -> Option<&'a ValueData> {
        self.call.definition(self.operand()?)
    }

    /// Whether it is, or may turn out to be, the result of such an instruction.
    pub(super) fn may_be(self, opcode: Opcode) -> bool {
        self.is_pending() || self.definition().is_some_and(|it| it.opcode == opcode)
    }

    /// The node or the string that it is, as metadata.
    pub(super) fn metadata(self) -> Option<Id> {
        match self.call.body.metadata(self.operand()?.as_metadata()?) {
            MetadataContent::Node(node) => Some(self.call.cx.current_id(node)),
            MetadataContent::Value(_) | MetadataContent::List(_) => None,
        }
    }

    pub(super) fn string(self) -> Option<&'a [u8]> {
        match self.call.cx.metadata_view(self.metadata()?) {
            MetadataView::String(text) => Some(text),
            _ => None,
        }
    }

    /// What the pointer is without its casts and its offsets of zero. `None` if that is not known yet.
    pub(super) fn stripped(self) -> Option<Operand> {
        let (call, cx, mut pointer) = (self.call, self.call.cx, self.operand()?);
        let is_zero = |id| cx.int_value(id).is_some() && cx.uniform_of(id) == Some(Uniform::Zero);
        // Instructions that nothing reaches may form a cycle.
        for _ in 0..call.body.values.len() {
            let Some(value) = call.definition(pointer) else { break };
            pointer = match call.body.operation(value) {
                Operation::Cast { opcode: Opcode::AddrSpaceCast | Opcode::BitCast, value } => value,
                Operation::GetElementPtr { base, indices, .. }
                    if indices.iter().all(|index| index.as_constant().is_some_and(is_zero)) =>
                {
                    base
                }
                Operation::Call(inner) => match call.setting?.returned_argument(inner) {
                    Some(argument) => argument,
                    None => break,
                },
                _ => break,
            };
        }
        while let Some(ConstantView::Expression(cast)) = call.constant(pointer)
            && match cast.opcode {
                Opcode::GetElementPtr => node::ids(cast.operands).skip(1).all(is_zero),
                opcode => opcode == Opcode::AddrSpaceCast,
            }
        {
            pointer = Operand::constant(cast.operand(0));
        }
        Some(pointer).filter(|&pointer| !call.is_pending(pointer))
    }

    /// Its number among the arguments of the calling function.
    pub(super) fn caller_parameter(self) -> Option<usize> {
        match self.operand()?.kind() {
            OperandKind::Argument(index) => Some(index.position()),
            _ => None,
        }
    }

    pub(super) fn attributes(self) -> StoredSet<'a> {
        let place = self.argument.map_or(SetPlace::Result, |(at, _)| SetPlace::Parameter(at));
        self.call.attributes(place)
    }

    pub(super) fn has(self, kind: AttributeKind) -> bool {
        self.attributes().kinds.contains(kind)
    }

    /// Its type, or that of its lanes.
    pub(super) fn scalar(self) -> Id {
        self.call.cx.scalar_type(self.ty)
    }

    /// The width of an integer or of its lanes, and else 0.
    pub(super) fn bits(self) -> u32 {
        self.scalar().int_width().unwrap_or(0)
    }

    /// The least number of lanes. A scalar has one.
    pub(super) fn lanes(self) -> u64 {
        self.call.cx.lane_count(self.ty).map_or(1, |(lanes, _)| lanes.into())
    }

    pub(super) fn is_vector(self) -> bool {
        self.scalar() != self.ty
    }

    pub(super) fn is_scalable(self) -> bool {
        self.call.cx.lane_count(self.ty).is_some_and(|(_, is_scalable)| is_scalable)
    }

    /// The error names this part, and goes on with `otherwise`.
    pub(super) fn require(self, holds: bool, otherwise: impl Display) -> Result<()> {
        match self.argument {
            _ if holds => Ok(()),
            Some((position, _)) => Err(self.call.fault(Some(position), &otherwise)),
            None => Err(self.call.fault(None, &format_args!("has a result that {otherwise}"))),
        }
    }

    /// For an `immarg`, read as signed.
    pub(super) fn require_within(self, range: RangeInclusive<i64>) -> Result<()> {
        let is_within = self.number().is_some_and(|number| range.contains(&number));
        self.require(is_within, format_args!("must be from {} to {}", range.start(), range.end()))
    }

    pub(super) fn require_type(self, expected: Id) -> Result<()> {
        if self.ty == expected {
            return Ok(());
        }
        let (cx, name) = (self.call.cx, name_for_message("@", self.call.cx.name(self.call.name)));
        Err(match self.argument {
            Some((at, _)) => {
                cx.type_mismatch(format!("argument {at} of {name}"), expected, self.ty)
            }
            None => cx.type_mismatch(format!("the result of {name}"), expected, self.ty),
        })
    }

    pub(super) fn require_lanes_of(self, other: Self) -> Result<()> {
        let lanes = |part: Self| self.call.cx.lane_count(part.ty);
        self.require(lanes(self) == lanes(other), "must have as many lanes as the first argument")
    }

    pub(super) fn require_element_of(self, other: Self) -> Result<()> {
        let wanted = "must have the same type of element as the other vectors";
        self.require(self.scalar() == other.scalar(), wanted)
    }

    /// For a string that must be one of the words in `choices`.
    pub(super) fn require_word(self, what: &str, choices: &str) -> Result<()> {
        let is_known = choices.split(", ").any(|word| Some(word.as_bytes()) == self.string());
        self.require(is_known, format_args!("must be a string that names {what}: {choices}"))
    }

    pub(super) fn require_element_type(self) -> Result<()> {
        self.require(self.has(AttributeKind::ElementType), "must have the attribute `elementtype`")
    }
}

impl<'a> Setting<'a> {
    pub(super) fn module(self) -> Subject<'a> {
        self.site.module
    }

    /// A call in the same body, of the intrinsic that has the name `name`.
    pub(super) fn call(self, name: Id, parts: CallSite<'a>) -> IntrinsicCall<'a> {
        let call = IntrinsicCall::new(self.module().cx, self.site.body, name, parts);
        IntrinsicCall { setting: Some(self), ..call }
    }

    pub(super) fn symbol(self, operand: Operand) -> Option<&'a SymbolRecord> {
        self.module().symbol(operand.as_constant()?)
    }

    /// The parts of `value`, if it calls a function whose name starts so.
    pub(super) fn call_of(
        self,
        body: &'a BodyData,
        value: &ValueData,
        start: &[u8],
    ) -> Option<CallSite<'a>> {
        let call = value.is_call_site().then(|| body.call_site(value))?;
        self.module().name_of(self.symbol(call.callee)?).starts_with(start).then_some(call)
    }

    /// The instructions before the call in its block, nearest first.
    pub(super) fn before(self) -> impl Iterator<Item = &'a ValueData> {
        self.neighbours(|value| value.previous)
    }

    /// The instructions after the call in its block.
    pub(super) fn after(self) -> impl Iterator<Item = &'a ValueData> {
        self.neighbours(|value| value.next)
    }

    fn neighbours(
        self,
        step: fn(&ValueData) -> InstructionIndex,
    ) -> impl Iterator<Item = &'a ValueData> {
        let body = self.site.body;
        let indexes = links(step(self.site.value), move |index| step(body.value(index)));
        indexes.map(|index| body.value(index)).filter(|value| !value.opcode.is_debug_record())
    }

    /// The terminator that every edge into `block` comes from.
    pub(super) fn only_way_into(self, block: BlockIndex) -> Option<&'a ValueData> {
        let body = self.site.body;
        let flow = self.facts.flow.get_or_init(|| ControlFlow::new(body));
        let (first, others) = flow.predecessors.of(block).split_first()?;
        others.iter().all(|other| other == first).then_some(body.value(body.terminator(*first)?))
    }

    /// The layout that the written module states.
    pub(super) fn layout(self) -> &'a DataLayout {
        self.facts.layout.get_or_init(|| {
            let Subject { cx, data } = self.module();
            let text = str::from_utf8(cx.stated_layout(&data.header.target)).unwrap_or_default();
            DataLayout::parse(text).unwrap_or_default()
        })
    }

    fn returned_argument(self, call: CallSite<'_>) -> Option<Operand> {
        let declared = self.symbol(call.callee).map_or(Id::NONE, |callee| callee.attributes);
        let is_returned = |&position: &usize| {
            [call.abi.attributes, declared].into_iter().any(|list| {
                let set = set_at(self.module().cx, list, SetPlace::Parameter(position));
                set.kinds.contains(AttributeKind::Returned)
            })
        };
        (0..call.arguments.len()).find(is_returned).map(|position| call.arguments[position])
    }
}

pub(super) fn list_of(cx: &LlvmContext, list: Id) -> StoredList<'_> {
    cx.read(cx.current_id(list)).unwrap_or_default()
}

pub(super) fn set_at(cx: &LlvmContext, list: Id, place: SetPlace) -> StoredSet<'_> {
    cx.read(list_of(cx, list).get(place)).unwrap_or_default()
}

/// The argument of an attribute that takes a number.
pub(super) fn number_in(
    cx: &LlvmContext,
    mut set: StoredSet<'_>,
    wanted: AttributeKind,
) -> Option<u64> {
    set.find_map(|attribute| match attribute {
        StoredAttribute::Int(kind, number) if kind == wanted => cx.int_value(number)?.to_u64(),
        _ => None,
    })
}
