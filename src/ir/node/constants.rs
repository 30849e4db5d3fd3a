//! Views of constants. The first word of each is its type.

use std::ops::Range;

use super::{FloatValue, IntValue, Node, NodeView, Numbers};
use super::{bytes_key, distinct_key, id, join, key, node_of, split};
use crate::ir::asm_flags::AsmFlags;
use crate::ir::opcode::{OpFlags, Opcode};
use crate::ir::tag::{Tag, metadata_tags, other_tags, type_tags};
use crate::store::{Id, Key, NO_TAIL, Store, Word};

/// Any constant, with a node or without.
#[derive(Clone, Copy)]
pub(crate) enum ConstantView<'a> {
    Int(IntValue<'a>),
    Float(FloatValue),
    Data(Data<'a>),
    /// Of an aggregate, a vector, a target type or `token`.
    Zero {
        ty: Id,
    },
    Null,
    Undef,
    Poison,
    Aggregate(Aggregate<'a>),
    Splat(Splat),
    Expression(Operation<'a>),
    Wrapper(WrappedGlobal),
    PtrAuth(SignedPointer),
    BlockAddress(BlockAddress),
    InlineAsm(Assembly),
    Global(GlobalNode),
}

impl<'a> ConstantView<'a> {
    /// `None` if `id` is not a constant. Inlined, so that the caller's `match` and this become one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of(store: &'a Store, id: Id) -> Option<Self> {
        match node_of(store, id) {
            Some(node) => Self::from_parts(node.tag(), node.words(), || node.bytes()),
            None => IntValue::of_small(id).map(Self::Int),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn from_parts(
        tag: Tag,
        words: &'a [u32],
        bytes: impl FnOnce() -> &'a [u8],
    ) -> Option<Self> {
        let (ty, rest) = words.split_first().map(|(ty, rest)| (id(ty), rest))?;
        let list = |kind| Self::Aggregate(Aggregate { kind, ty, elements: rest });
        let wrapper = |kind| Some(WrappedGlobal { kind, ty, global: id(rest.first()?) });
        Some(match tag {
            Tag::Int => Self::Int(IntValue::from_words(words)?),
            Tag::Float => Self::Float(FloatValue::from_words(words)?),
            Tag::Data => Self::Data(Data { ty, bytes: bytes() }),
            Tag::Zero => Self::Zero { ty },
            Tag::Null => Self::Null,
            Tag::Undef => Self::Undef,
            Tag::Poison => Self::Poison,
            Tag::Array => list(AggregateKind::Array),
            Tag::Struct => list(AggregateKind::Struct),
            Tag::Vector => list(AggregateKind::Vector),
            Tag::Splat => Self::Splat(Splat { ty, lane: id(rest.first()?) }),
            Tag::Operation | Tag::GetElementPtr => {
                Self::Expression(Operation::from_words(ty, rest)?)
            }
            Tag::DsoLocalEquivalent => Self::Wrapper(wrapper(WrapperKind::DsoLocalEquivalent)?),
            Tag::NoCfi => Self::Wrapper(wrapper(WrapperKind::NoCfi)?),
            Tag::PtrAuth => {
                let [pointer, key, discriminator, address_discriminator, deactivation_symbol] =
                    rest.as_array()?.map(Id::from_word);
                Self::PtrAuth(SignedPointer {
                    pointer,
                    key,
                    discriminator,
                    address_discriminator,
                    deactivation_symbol,
                })
            }
            Tag::BlockAddress => {
                let [function, label] = rest.as_array()?.map(Id::from_word);
                Self::BlockAddress(BlockAddress { ty, function, label })
            }
            Tag::InlineAsm => {
                let [function_type, template, constraints, flags] = rest.as_array()?;
                Self::InlineAsm(Assembly {
                    function_type: id(function_type),
                    template: id(template),
                    constraints: id(constraints),
                    flags: AsmFlags::from_bits_retain(*flags),
                })
            }
            Tag::Global => {
                let [module, index] = rest.as_array()?;
                Self::Global(GlobalNode { ty, module: id(module), index: *index })
            }
            type_tags!() | metadata_tags!() | other_tags!() => return None,
        })
    }

    /// Calls `visit` with each constant that this is made of, in the order of the text.
    #[inline]
    pub(crate) fn for_each_operand(self, mut visit: impl FnMut(Id)) {
        match self {
            Self::Aggregate(Aggregate { elements: operands, .. })
            | Self::Expression(Operation { operands, .. }) => {
                operands.iter().map(id).for_each(visit)
            }
            Self::Splat(Splat { lane: operand, .. })
            | Self::Wrapper(WrappedGlobal { global: operand, .. })
            | Self::BlockAddress(BlockAddress { function: operand, .. }) => visit(operand),
            Self::PtrAuth(signed) => signed.operands().into_iter().for_each(visit),
            Self::Int(_)
            | Self::Float(_)
            | Self::Data(_)
            | Self::InlineAsm(_)
            | Self::Global(_) => {}
            Self::Zero { .. } | Self::Null | Self::Undef | Self::Poison => {}
        }
    }
}

impl Node<'_> {
    /// The type, if this is a constant.
    #[inline(always)]
    pub(crate) fn constant_type(self) -> Id {
        self.id_at(0)
    }
}

/// Lets `cx.read` give the view in one variant of [`ConstantView`], which these tags have.
macro_rules! read_as_variant {
    ($($view:ty: $variant:ident for $($tag:ident)|+;)*) => {$(
        impl<'a> NodeView<'a> for $view {
            #[inline]
            fn of(node: Node<'a>) -> Option<Self> {
                $(if node.is(Tag::$tag)
                    && let Some(ConstantView::$variant(view)) =
                        ConstantView::from_parts(Tag::$tag, node.words(), || node.bytes())
                {
                    return Some(view);
                })+
                None
            }
        }
    )*};
}

read_as_variant! {
    Data<'a>: Data for Data;
    Aggregate<'a>: Aggregate for Array | Struct | Vector;
    Splat: Splat for Splat;
    Operation<'a>: Expression for Operation | GetElementPtr;
    BlockAddress: BlockAddress for BlockAddress;
    Assembly: InlineAsm for InlineAsm;
    GlobalNode: Global for Global;
}

/// An array or a vector of plain numbers.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    pub(crate) ty: Id,
    /// Each element is little-endian.
    pub(crate) bytes: &'a [u8],
}

impl Data<'_> {
    #[inline]
    pub(crate) fn key(self) -> impl Key {
        bytes_key(Tag::Data, [self.ty.word()], self.bytes)
    }
}

/// An array, a struct or a vector that lists its elements.
#[derive(Clone, Copy)]
pub(crate) struct Aggregate<'a, W = u32> {
    pub(crate) kind: AggregateKind,
    pub(crate) ty: Id,
    pub(crate) elements: &'a [W],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AggregateKind {
    Array,
    Struct,
    Vector,
}

impl<W: Word> Aggregate<'_, W> {
    #[inline]
    pub(crate) fn key(self) -> impl Key {
        let tag = match self.kind {
            AggregateKind::Array => Tag::Array,
            AggregateKind::Struct => Tag::Struct,
            AggregateKind::Vector => Tag::Vector,
        };
        key(tag, [self.ty.word()], self.elements)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Splat {
    pub(crate) ty: Id,
    pub(crate) lane: Id,
}

impl Splat {
    #[inline]
    pub(crate) fn key(self) -> impl Key {
        key(Tag::Splat, [self.ty.word(), self.lane.word()], NO_TAIL)
    }
}

/// A constant expression.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation<'a> {
    pub(crate) ty: Id,
    pub(crate) opcode: Opcode,
    pub(crate) flags: OpFlags,
    /// What a `getelementptr` steps over. Absent from any other.
    pub(crate) source: Id,
    /// An [`InRange`], or absent.
    pub(crate) range: Id,
    /// A `getelementptr` has its base and then its indices.
    pub(crate) operands: &'a [u32],
}

impl<'a> Operation<'a> {
    #[inline]
    fn from_words(ty: Id, words: &'a [u32]) -> Option<Self> {
        let (code, rest) = words.split_first()?;
        let (opcode, flags) =
            (Opcode::from_index(*code as u8)?, OpFlags::from_bits_retain(code >> 8));
        let (source, range, operands) = match (opcode == Opcode::GetElementPtr, rest) {
            (true, [source, range, operands @ ..]) => (id(source), id(range), operands),
            _ => (Id::NONE, Id::NONE, rest),
        };
        Some(Self { ty, opcode, flags, source, range, operands })
    }

    #[inline]
    pub(crate) fn operand(self, index: usize) -> Id {
        id(&self.operands[index])
    }
}

impl Operation<'_> {
    #[inline]
    pub(crate) fn cast_key(opcode: Opcode, value: Id, to: Id) -> impl Key {
        key(Tag::Operation, [to.word(), code(opcode, OpFlags::empty()), value.word()], NO_TAIL)
    }

    #[inline]
    pub(crate) fn binary_key(
        ty: Id,
        opcode: Opcode,
        flags: OpFlags,
        [left, right]: [Id; 2],
    ) -> impl Key {
        key(Tag::Operation, [ty.word(), code(opcode, flags), left.word(), right.word()], NO_TAIL)
    }

    /// For `extractelement`, `insertelement` and `shufflevector`.
    pub(crate) fn lanes_key(ty: Id, opcode: Opcode, operands: &[u32]) -> impl Key {
        key(Tag::Operation, [ty.word(), code(opcode, OpFlags::empty())], operands)
    }
}

#[inline]
fn code(opcode: Opcode, flags: OpFlags) -> u32 {
    opcode as u32 | flags.bits() << 8
}

/// All of a `getelementptr` but its type and its operands.
#[derive(Clone, Copy)]
pub(crate) struct GepForm {
    pub(crate) flags: OpFlags,
    pub(crate) source: Id,
    pub(crate) range: Id,
}

impl GepForm {
    #[inline]
    pub(crate) fn key(self, ty: Id, base: Id, indices: &[impl Word]) -> impl Key {
        let code = code(Opcode::GetElementPtr, self.flags);
        let head = [ty.word(), code, self.source.word(), self.range.word(), base.word()];
        key(Tag::GetElementPtr, head, indices)
    }
}

/// The `inrange` of a `getelementptr`.
pub(crate) struct InRange(pub(crate) Range<i64>);

impl NodeView<'_> for InRange {
    fn of(node: Node<'_>) -> Option<Self> {
        let [a, b, c, d] = *node.read::<Numbers>()?.0.as_array()?;
        Some(Self(join([a, b]).cast_signed()..join([c, d]).cast_signed()))
    }
}

impl InRange {
    pub(crate) fn key(self) -> impl Key {
        let [[a, b], [c, d]] = [self.0.start, self.0.end].map(|bound| split(bound.cast_unsigned()));
        key(Tag::Numbers, [a, b, c, d], NO_TAIL)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct WrappedGlobal {
    pub(crate) kind: WrapperKind,
    pub(crate) ty: Id,
    pub(crate) global: Id,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WrapperKind {
    DsoLocalEquivalent,
    NoCfi,
}

impl WrappedGlobal {
    pub(crate) fn key(self) -> impl Key {
        let tag = match self.kind {
            WrapperKind::DsoLocalEquivalent => Tag::DsoLocalEquivalent,
            WrapperKind::NoCfi => Tag::NoCfi,
        };
        key(tag, [self.ty.word(), self.global.word()], NO_TAIL)
    }
}

/// `ptrauth`. An operand that is left out is a zero.
#[derive(Clone, Copy)]
pub(crate) struct SignedPointer {
    pub(crate) pointer: Id,
    /// An `i32`.
    pub(crate) key: Id,
    /// An `i64`.
    pub(crate) discriminator: Id,
    pub(crate) address_discriminator: Id,
    pub(crate) deactivation_symbol: Id,
}

impl SignedPointer {
    /// In the order of the text, and of bitcode.
    pub(crate) fn operands(self) -> [Id; 5] {
        let Self { pointer, key, discriminator, address_discriminator, deactivation_symbol } = self;
        [pointer, key, discriminator, address_discriminator, deactivation_symbol]
    }

    /// `ty` is the pointer's.
    pub(crate) fn node_key(self, ty: Id) -> impl Key {
        let [a, b, c, d, e] = self.operands().map(Id::word);
        key(Tag::PtrAuth, [ty.word(), a, b, c, d, e], NO_TAIL)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockAddress {
    pub(crate) ty: Id,
    pub(crate) function: Id,
    /// The name that labels the block.
    pub(crate) label: Id,
}

impl BlockAddress {
    pub(crate) fn key(self) -> impl Key {
        key(Tag::BlockAddress, [self.ty, self.function, self.label].map(Id::word), NO_TAIL)
    }
}

/// Inline assembly, whose own type is `ptr`.
#[derive(Clone, Copy)]
pub(crate) struct Assembly {
    pub(crate) function_type: Id,
    /// A name.
    pub(crate) template: Id,
    /// A name.
    pub(crate) constraints: Id,
    pub(crate) flags: AsmFlags,
}

impl Assembly {
    pub(crate) fn key(self) -> impl Key {
        let [a, b, c] = [self.function_type, self.template, self.constraints].map(Id::word);
        key(Tag::InlineAsm, [Id::PTR.word(), a, b, c, self.flags.bits()], NO_TAIL)
    }
}

/// The identity of a global. All else about it is in its module's record.
#[derive(Clone, Copy, Default)]
pub(crate) struct GlobalNode {
    /// A pointer type.
    pub(crate) ty: Id,
    pub(crate) module: Id,
    /// Its place among the module's symbols.
    pub(crate) index: u32,
}

impl GlobalNode {
    #[inline]
    pub(crate) fn address_space(self) -> u32 {
        self.ty.address_space().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn key(self) -> impl Key {
        distinct_key(Tag::Global, [self.ty.word(), self.module.word(), self.index], NO_TAIL)
    }
}
