//! Attributes as plain data: the table, and the types of arguments.

mod arguments;
mod table;

use std::ops::Range;

pub use arguments::{
    AllocKind, AllocSize, CaptureComponents, Captures, FloatClass, MemoryAccess, MemoryEffects,
    MemoryLocation, UnwindTable, VscaleRange,
};
use table::ROWS;
pub use table::{Attribute, AttributeKind};

use super::handles::{Constant, Type};

/// An attribute's argument, by shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeArgument<'a> {
    /// The keyword stands alone.
    None,
    /// A number, or fields packed into one as LLVM packs them.
    Int(u64),
    /// A type.
    Type(Type),
    /// The bounds of `range`.
    Range {
        /// The first value.
        start: Constant,
        /// One past the last value.
        end: Constant,
    },
    /// The byte ranges of `initializes`.
    Ranges(&'a [Range<i64>]),
    /// A string attribute.
    String {
        /// The key.
        key: &'a [u8],
        /// The value, which may be empty.
        value: &'a [u8],
    },
}

bitflags::bitflags! {
    /// Where an attribute may stand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct AttributePlaces: u8 {
        /// On a function or a call as a whole, or on a global variable.
        const FUNCTION = 1;
        /// On a parameter or an argument.
        const PARAMETER = 2;
        /// On a result.
        const RESULT = 4;
    }
}

impl AttributeKind {
    /// The spelling in text.
    pub const fn keyword(self) -> &'static str {
        ROWS[self as usize].keyword
    }

    /// The key under which bitcode stores it.
    pub(crate) const fn bitcode_id(self) -> u32 {
        ROWS[self as usize].bitcode_id as u32
    }

    /// Where it may stand.
    pub const fn places(self) -> AttributePlaces {
        ROWS[self as usize].places
    }

    pub(crate) const fn shape(self) -> AttributeShape {
        ROWS[self as usize].shape
    }
}

impl<'a> Attribute<'a> {
    /// The attribute `"key"="value"`.
    pub fn string(
        key: &'a (impl AsRef<[u8]> + ?Sized),
        value: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> Self {
        Self::String { key: key.as_ref(), value: value.as_ref() }
    }
}

struct Row {
    keyword: &'static str,
    bitcode_id: u8,
    shape: AttributeShape,
    places: AttributePlaces,
    fits: Fits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AttributeShape {
    Flag,
    Type,
    Int,
    Range,
    Ranges,
}

/// The types of parameter or result that an attribute may describe. A plural also takes vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fits {
    Any,
    /// Anything but `void`.
    Value,
    Integer,
    Integers,
    Pointer,
    Pointers,
    /// Floats, and aggregates of them.
    Floats,
}

/// A set of kinds, which iterates in table order.
#[derive(Clone, Copy, Default)]
pub(crate) struct KindMask(u128);

const _: () = assert!(ROWS.len() <= u128::BITS as usize);

impl KindMask {
    pub(crate) const WORDS: usize = 4;

    pub(crate) const fn of(kinds: &[AttributeKind]) -> Self {
        match kinds {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    /// The kinds that may stand at `place`.
    pub(crate) const fn allowed_at(place: AttributePlaces) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < ROWS.len() {
            bits |= (ROWS[index].places.contains(place) as u128) << index;
            index += 1;
        }
        Self(bits)
    }

    /// The kinds that describe values in the way `fits`.
    pub(crate) const fn fitting(fits: Fits) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < ROWS.len() {
            bits |= ((ROWS[index].fits as u8 == fits as u8) as u128) << index;
            index += 1;
        }
        Self(bits)
    }

    #[inline]
    pub(super) fn from_words(words: [u32; Self::WORDS]) -> Self {
        Self(words.iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word)))
    }

    pub(super) fn words(self) -> [u32; Self::WORDS] {
        std::array::from_fn(|index| (self.0 >> (32 * index)) as u32)
    }

    pub(crate) fn contains(self, kind: AttributeKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    pub(crate) const fn of_shape(shape: AttributeShape) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < ROWS.len() {
            bits |= ((ROWS[index].shape as u8 == shape as u8) as u128) << index;
            index += 1;
        }
        Self(bits)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn insert(&mut self, kind: AttributeKind) {
        self.0 |= 1 << kind as u32;
    }

    #[inline]
    pub(crate) fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Iterator for KindMask {
    type Item = AttributeKind;

    #[inline]
    fn next(&mut self) -> Option<AttributeKind> {
        if self.is_empty() {
            return None;
        }
        let kind = *AttributeKind::ALL.get(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(kind)
    }
}
