//! Views of integers and floats, and of the constants that are all zero, undef or poison.
//!
//! An integer is kept signed, in as few 64-bit limbs as hold it, so its cost does not grow with its
//! type.

use smallvec::SmallVec;

use super::{Node, NodeView, id, join, key, split};
use crate::ir::float_format::FloatFormat;
use crate::ir::tag::{Tag, metadata_tags, other_tags, type_tags};
use crate::store::{Id, Key, NO_TAIL, Store};

/// An integer constant. LLVM's integers have no sign of their own, so it can be read either way.
#[derive(Clone, Copy, Debug)]
pub struct IntValue<'a> {
    width: u32,
    low: u64,
    /// The limbs above `low`, in halves.
    high: &'a [u32],
}

impl IntValue<'_> {
    /// The type's width in bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.width
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.high.last().map_or(self.low.cast_signed() < 0, |top| top.cast_signed() < 0)
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        self.high.is_empty().then_some(self.low.cast_signed())
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        (self.high.len() <= 2).then(|| self.low_128().cast_signed())
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u128(self) -> Option<u128> {
        if self.width <= 128 {
            return Some(self.low_128() & u128::MAX >> (128 - self.width));
        }
        (!self.is_negative() && self.high.iter().skip(2).all(|half| *half == 0))
            .then(|| self.low_128())
    }

    /// All the bits, lowest word first. Those above the width are clear.
    pub fn to_words(self) -> Vec<u64> {
        let mut words: Vec<u64> =
            (0..self.width.div_ceil(64) as usize).map(|index| self.limb(index)).collect();
        if let Some(top) = words.last_mut() {
            *top &= u64::MAX >> (self.width.wrapping_neg() % 64);
        }
        words
    }

    /// The fewest words that hold the signed value, lowest first.
    pub(crate) fn signed_words(self) -> impl ExactSizeIterator<Item = u64> {
        (0..1 + self.high.len() / 2).map(move |index| self.limb(index))
    }

    #[inline]
    fn low_128(self) -> u128 {
        u128::from(self.low) | u128::from(self.limb(1)) << 64
    }

    #[inline]
    pub(crate) fn limb(self, index: usize) -> u64 {
        match index.checked_sub(1).map(|index| self.high.as_chunks().0.get(index)) {
            None => self.low,
            Some(Some(halves)) => join(*halves),
            Some(None) => u64::from(self.is_negative()).wrapping_neg(),
        }
    }
}

impl<'a> NodeView<'a> for IntValue<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        node.is(Tag::Int).then(|| Self::from_words(node.words()))?
    }
}

impl<'a> IntValue<'a> {
    /// The value of an integer that has no node.
    #[inline]
    pub(crate) fn of_small(id: Id) -> Option<Self> {
        let (width, value) = id.as_small_int()?;
        Some(Self { width, low: value.cast_unsigned(), high: &[] })
    }

    #[inline]
    pub(super) fn from_words(words: &'a [u32]) -> Option<Self> {
        let [ty, a, b, high @ ..] = words else { return None };
        Some(Self { width: id(ty).int_width()?, low: join([*a, *b]), high })
    }

    /// For a value that is too large to live in an id.
    #[inline]
    pub(crate) fn one_limb_key(width: u32, value: i64) -> impl Key + use<> {
        let [low, high] = split(value.cast_unsigned());
        key(Tag::Int, [Id::int_type(width).word(), low, high], NO_TAIL)
    }

    /// For a value that does not fit one limb.
    #[inline]
    pub(crate) fn two_limb_key(width: u32, value: i128) -> impl Key + use<> {
        let ([a, b], [c, d]) = (split(value as u64), split((value >> 64) as u64));
        key(Tag::Int, [Id::int_type(width).word(), a, b, c, d], NO_TAIL)
    }
}

/// An integer of any number of limbs, ready to be interned.
pub(crate) struct WideInt {
    width: u32,
    halves: SmallVec<u32, 8>,
}

impl WideInt {
    /// `limbs` are the fewest that hold the signed value.
    pub(crate) fn new(width: u32, limbs: &[u64]) -> Self {
        Self { width, halves: limbs.iter().flat_map(|limb| split(*limb)).collect() }
    }

    pub(crate) fn key(&self) -> impl Key {
        key(Tag::Int, [Id::int_type(self.width).word()], &self.halves)
    }
}

/// A floating-point constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatValue {
    /// Its format.
    pub format: FloatFormat,
    /// Its bits, from the low end.
    pub bits: u128,
}

impl NodeView<'_> for FloatValue {
    #[inline]
    fn of(node: Node<'_>) -> Option<Self> {
        node.is(Tag::Float).then(|| Self::from_words(node.words()))?
    }
}

impl FloatValue {
    #[inline]
    pub(super) fn from_words(words: &[u32]) -> Option<Self> {
        let (ty, low, high) = match *words {
            [ty, a, b] => (ty, join([a, b]), 0),
            [ty, a, b, c, d] => (ty, join([a, b]), join([c, d])),
            _ => return None,
        };
        let bits = u128::from(low) | u128::from(high) << 64;
        Some(Self { format: id(&ty).float_format()?, bits })
    }

    /// For a format of at most 64 bits.
    #[inline]
    pub(crate) fn narrow_key(self) -> impl Key {
        let [low, high] = split(self.bits as u64);
        key(Tag::Float, [Id::float_type(self.format).word(), low, high], NO_TAIL)
    }

    /// For any other format.
    #[inline]
    pub(crate) fn wide_key(self) -> impl Key {
        let ([a, b], [c, d]) = (split(self.bits as u64), split((self.bits >> 64) as u64));
        key(Tag::Float, [Id::float_type(self.format).word(), a, b, c, d], NO_TAIL)
    }
}

/// The values that an aggregate collapses to when all its elements are one of them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Uniform {
    Zero,
    Undef,
    Poison,
}

impl Uniform {
    /// Which of the three a constant is, if any. `-0.0` is not zero.
    #[inline]
    pub(crate) fn of(store: &Store, constant: Id) -> Option<Self> {
        if let Some((_, value)) = constant.as_small_int() {
            return (value == 0).then_some(Self::Zero);
        }
        let node = Node::from(store.node(constant));
        match node.tag() {
            Tag::Zero | Tag::Null => Some(Self::Zero),
            Tag::Int | Tag::Float => {
                node.words().iter().skip(1).all(|word| *word == 0).then_some(Self::Zero)
            }
            Tag::Undef => Some(Self::Undef),
            Tag::Poison => Some(Self::Poison),
            Tag::Data | Tag::Array | Tag::Struct | Tag::Vector | Tag::Splat => None,
            Tag::Operation | Tag::GetElementPtr | Tag::InlineAsm | Tag::Global => None,
            Tag::DsoLocalEquivalent | Tag::NoCfi | Tag::PtrAuth | Tag::BlockAddress => None,
            type_tags!() | metadata_tags!() | other_tags!() => None,
        }
    }

    /// For any but the zero of a number type, which is a number.
    #[inline]
    pub(crate) fn key(self, ty: Id) -> impl Key {
        let tag = match self {
            Self::Zero if ty.address_space().is_some() => Tag::Null,
            Self::Zero => Tag::Zero,
            Self::Undef => Tag::Undef,
            Self::Poison => Tag::Poison,
        };
        key(tag, [ty.word()], NO_TAIL)
    }
}
