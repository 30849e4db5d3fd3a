//! Views of types.

use super::{Node, NodeView, distinct_key, id, ids, join, key, node_of, split};
use crate::ir::float_format::FloatFormat;
use crate::ir::tag::{Tag, constant_tags, metadata_tags, other_tags};
use crate::store::{Id, Key, NO_TAIL, Store, Word};

/// In a struct's word of flags.
const PACKED: u32 = 1;
const OPAQUE: u32 = 2;

/// Any type, with a node or without.
#[derive(Clone, Copy)]
pub(crate) enum TypeView<'a> {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int { width: u32 },
    Float(FloatFormat),
    Pointer { address_space: u32 },
    Array(ArrayShape),
    Vector(VectorShape),
    Struct(StructShape<'a>),
    Function(FunctionShape<'a>),
    Target(TargetShape<'a>),
}

impl<'a> TypeView<'a> {
    /// What is no type reads as `void`.
    #[inline]
    pub(crate) fn of(store: &'a Store, ty: Id) -> Self {
        let Some(node) = node_of(store, ty) else { return Self::of_immediate(ty) };
        let view = match node.tag() {
            Tag::ArrayType => node.read().map(Self::Array),
            Tag::VectorType => node.read().map(Self::Vector),
            Tag::StructType => node.read().map(Self::Struct),
            Tag::FunctionType => node.read().map(Self::Function),
            Tag::TargetType => node.read().map(Self::Target),
            constant_tags!() | metadata_tags!() | other_tags!() => None,
        };
        view.unwrap_or(Self::Void)
    }

    #[inline]
    fn of_immediate(ty: Id) -> Self {
        match ty {
            _ if let Some(width) = ty.int_width() => Self::Int { width },
            _ if let Some(address_space) = ty.address_space() => Self::Pointer { address_space },
            _ if let Some(format) = ty.float_format() => Self::Float(format),
            _ if let Some((element, length)) = ty.as_data_array_type() => {
                Self::Array(ArrayShape { element, length })
            }
            Id::LABEL => Self::Label,
            Id::METADATA => Self::Metadata,
            Id::TOKEN => Self::Token,
            Id::X86_AMX => Self::X86Amx,
            _ => Self::Void,
        }
    }

    /// The types that it is made of, in the order of the text.
    #[inline]
    pub(crate) fn parts(self) -> impl Iterator<Item = Id> {
        let (first, rest) = match self {
            Self::Array(ArrayShape { element, .. }) | Self::Vector(VectorShape { element, .. }) => {
                (Some(element), &[][..])
            }
            Self::Struct(shape) => (None, shape.fields.unwrap_or_default()),
            Self::Function(shape) => (Some(shape.result), shape.parameters),
            Self::Target(shape) => (None, shape.types),
            Self::Void | Self::Label | Self::Metadata | Self::Token | Self::X86Amx => {
                (None, &[][..])
            }
            Self::Int { .. } | Self::Float(_) | Self::Pointer { .. } => (None, &[][..]),
        };
        first.into_iter().chain(ids(rest))
    }
}

/// A short array of plain numbers has no node: see [`Id::as_data_array_type`].
#[derive(Clone, Copy)]
pub(crate) struct ArrayShape {
    pub(crate) element: Id,
    pub(crate) length: u64,
}

impl NodeView<'_> for ArrayShape {
    #[inline]
    fn of(node: Node<'_>) -> Option<Self> {
        let (true, [element, low, high]) = (node.is(Tag::ArrayType), node.words()) else {
            return None;
        };
        Some(Self { element: id(element), length: join([*low, *high]) })
    }
}

impl ArrayShape {
    #[inline]
    pub(crate) fn key(self) -> impl Key {
        let [low, high] = split(self.length);
        key(Tag::ArrayType, [self.element.word(), low, high], NO_TAIL)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct VectorShape {
    pub(crate) element: Id,
    pub(crate) lanes: u32,
    pub(crate) is_scalable: bool,
}

impl NodeView<'_> for VectorShape {
    #[inline]
    fn of(node: Node<'_>) -> Option<Self> {
        let (true, [element, lanes, scales]) = (node.is(Tag::VectorType), node.words()) else {
            return None;
        };
        Some(Self { element: id(element), lanes: *lanes, is_scalable: *scales != 0 })
    }
}

impl VectorShape {
    #[inline]
    pub(crate) fn key(self) -> impl Key {
        key(Tag::VectorType, [self.element.word(), self.lanes, self.is_scalable.into()], NO_TAIL)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct StructShape<'a> {
    /// `None` for a literal struct.
    pub(crate) name: Option<Id>,
    /// `None` while it is opaque.
    pub(crate) fields: Option<&'a [u32]>,
    pub(crate) is_packed: bool,
}

impl<'a> NodeView<'a> for StructShape<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        let (true, [name, flags, fields @ ..]) = (node.is(Tag::StructType), node.words()) else {
            return None;
        };
        Some(Self {
            name: node.is_distinct().then(|| id(name)),
            fields: (flags & OPAQUE == 0).then_some(fields),
            is_packed: flags & PACKED != 0,
        })
    }
}

impl StructShape<'_> {
    #[inline]
    pub(crate) fn literal_key(fields: &[impl Word], is_packed: bool) -> impl Key {
        key(Tag::StructType, [Id::NONE.word(), if is_packed { PACKED } else { 0 }], fields)
    }

    #[inline]
    pub(crate) fn named_key(name: Id, fields: &[impl Word], is_packed: bool) -> impl Key {
        distinct_key(Tag::StructType, [name.word(), if is_packed { PACKED } else { 0 }], fields)
    }

    #[inline]
    pub(crate) fn opaque_key(name: Id) -> impl Key {
        distinct_key(Tag::StructType, [name.word(), OPAQUE], NO_TAIL)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FunctionShape<'a, W = u32> {
    pub(crate) result: Id,
    pub(crate) parameters: &'a [W],
    pub(crate) is_variadic: bool,
}

impl<'a> NodeView<'a> for FunctionShape<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        let (true, [result, variadic, parameters @ ..]) =
            (node.is(Tag::FunctionType), node.words())
        else {
            return None;
        };
        Some(Self { result: id(result), parameters, is_variadic: *variadic != 0 })
    }
}

impl<W: Word> FunctionShape<'_, W> {
    #[inline]
    pub(crate) fn key(self) -> impl Key {
        key(Tag::FunctionType, [self.result.word(), self.is_variadic.into()], self.parameters)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TargetShape<'a, W = u32> {
    pub(crate) name: Id,
    pub(crate) types: &'a [W],
    /// A node of [`Numbers`].
    pub(crate) integers: Id,
}

impl<'a> NodeView<'a> for TargetShape<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        let (true, [name, integers, types @ ..]) = (node.is(Tag::TargetType), node.words()) else {
            return None;
        };
        Some(Self { name: id(name), types, integers: id(integers) })
    }
}

impl<W: Word> TargetShape<'_, W> {
    pub(crate) fn key(self) -> impl Key {
        key(Tag::TargetType, [self.name.word(), self.integers.word()], self.types)
    }
}

/// Plain words, which another node keeps apart from its references.
#[derive(Clone, Copy, Default)]
pub(crate) struct Numbers<'a>(pub(crate) &'a [u32]);

impl<'a> NodeView<'a> for Numbers<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        node.is(Tag::Numbers).then(|| Self(node.words()))
    }
}

impl Numbers<'_> {
    pub(crate) fn key(self) -> impl Key {
        key(Tag::Numbers, [], self.0)
    }
}

/// The types that an array or a struct holds by value. Any other type holds none.
#[derive(Clone, Copy, Default)]
pub(crate) struct PartsByValue<'a>(pub(crate) &'a [u32]);

impl<'a> NodeView<'a> for PartsByValue<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        match node.read::<StructShape>() {
            Some(shape) => shape.fields.map(Self),
            None => node.words().get(..1).filter(|_| node.is(Tag::ArrayType)).map(Self),
        }
    }
}
