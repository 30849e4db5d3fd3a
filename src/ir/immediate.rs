//! Types and integers that live in the id itself, and so need no look-up and no memory.
//!
//! | Ids from      | Hold                                                               |
//! |---------------|--------------------------------------------------------------------|
//! | `0x8000_0000` | an integer: log2 of its width (3 bits), and a signed value (27)    |
//! | `0xC000_0000` | a type with no parameter                                           |
//! | `0xC100_0000` | an integer type, by width                                          |
//! | `0xC200_0000` | a pointer type, by address space                                   |
//! | `0xD000_0000` | an array type: one of [`DATA_ELEMENTS`] (3 bits), and a length (24) |
//! | `0xE000_0000` | nothing here: function bodies number their own values in this range |

use super::float_format::FloatFormat;
use crate::store::Id;

const SMALL_INT: u32 = Id::FIRST_IMMEDIATE;
const SMALL_INT_BITS: u32 = 27;
const PLAIN_TYPE: u32 = 0xC000_0000;
const INT_TYPE: u32 = 0xC100_0000;
const POINTER_TYPE: u32 = 0xC200_0000;
const DATA_ARRAY_TYPE: u32 = 0xD000_0000;
const PAYLOAD_LIMIT: u32 = 1 << 24;

/// The element types that LLVM packs into a data sequence.
const DATA_ELEMENTS: [Id; 8] = [
    Id::I8,
    Id::int_type(16),
    Id::I32,
    Id::I64,
    Id::float_type(FloatFormat::Half),
    Id::float_type(FloatFormat::BFloat),
    Id::float_type(FloatFormat::Float),
    Id::float_type(FloatFormat::Double),
];

impl Id {
    /// No word from here up is an id.
    pub(crate) const FIRST_UNUSED: u32 = 0xE000_0000;

    pub(crate) const VOID: Self = Self::from_word(PLAIN_TYPE + 8);
    pub(crate) const LABEL: Self = Self::from_word(PLAIN_TYPE + 9);
    pub(crate) const METADATA: Self = Self::from_word(PLAIN_TYPE + 10);
    pub(crate) const TOKEN: Self = Self::from_word(PLAIN_TYPE + 11);
    pub(crate) const X86_AMX: Self = Self::from_word(PLAIN_TYPE + 12);
    pub(crate) const I1: Self = Self::int_type(1);
    pub(crate) const I8: Self = Self::int_type(8);
    pub(crate) const I32: Self = Self::int_type(32);
    pub(crate) const I64: Self = Self::int_type(64);
    pub(crate) const PTR: Self = Self::pointer_type(0);
    pub(crate) const FALSE: Self = Self::small_int(1, 0).unwrap();
    pub(crate) const TRUE: Self = Self::small_int(1, -1).unwrap();

    /// `width` is within its limit.
    #[inline(always)]
    pub(crate) const fn int_type(width: u32) -> Self {
        Self::from_word(INT_TYPE + width)
    }

    /// `space` is within its limit.
    #[inline(always)]
    pub(crate) const fn pointer_type(space: u32) -> Self {
        Self::from_word(POINTER_TYPE + space)
    }

    #[inline(always)]
    pub(crate) const fn float_type(format: FloatFormat) -> Self {
        Self::from_word(PLAIN_TYPE + format as u32)
    }

    /// The width, if this is an integer type.
    #[inline(always)]
    pub(crate) fn int_width(self) -> Option<u32> {
        self.offset_within(INT_TYPE, PAYLOAD_LIMIT)
    }

    /// The address space, if this is a pointer type.
    #[inline(always)]
    pub(crate) fn address_space(self) -> Option<u32> {
        self.offset_within(POINTER_TYPE, PAYLOAD_LIMIT)
    }

    /// The format, if this is a floating-point type.
    #[inline(always)]
    pub(crate) fn float_format(self) -> Option<FloatFormat> {
        FloatFormat::ALL.get(self.word().wrapping_sub(PLAIN_TYPE) as usize).copied()
    }

    /// Whether this is an integer, floating-point or pointer type.
    #[inline(always)]
    pub(crate) fn is_scalar_type(self) -> bool {
        self.int_width().is_some()
            || self.address_space().is_some()
            || self.float_format().is_some()
    }

    /// The size in bytes, if this type can be the element of a data sequence.
    #[inline(always)]
    pub(crate) fn data_element_size(self) -> Option<usize> {
        self.data_element_index().map(|index| [1, 2, 4, 8, 2, 2, 4, 8][index])
    }

    #[inline(always)]
    fn data_element_index(self) -> Option<usize> {
        DATA_ELEMENTS.iter().position(|element| *element == self)
    }

    /// The array type, if it needs no node.
    #[inline(always)]
    pub(crate) fn data_array_type(element: Id, length: u64) -> Option<Self> {
        let index = element.data_element_index().filter(|_| length < u64::from(PAYLOAD_LIMIT))?;
        Some(Self::from_word(DATA_ARRAY_TYPE + index as u32 * PAYLOAD_LIMIT + length as u32))
    }

    /// The element and the length, if this is an array type with no node.
    #[inline(always)]
    pub(crate) fn as_data_array_type(self) -> Option<(Id, u64)> {
        let offset = self.offset_within(DATA_ARRAY_TYPE, 8 * PAYLOAD_LIMIT)?;
        Some((DATA_ELEMENTS[(offset / PAYLOAD_LIMIT) as usize], u64::from(offset % PAYLOAD_LIMIT)))
    }

    /// The integer, if it needs no node. `value` is sign-extended from `width`.
    #[inline(always)]
    pub(crate) const fn small_int(width: u32, value: i64) -> Option<Self> {
        let is_small = (value.wrapping_add(1 << (SMALL_INT_BITS - 1)) as u64) < 1 << SMALL_INT_BITS;
        if is_small && width & width.wrapping_sub(1) == 0 && width <= 128 {
            let payload = value as u32 % (1 << SMALL_INT_BITS);
            Some(Self::from_word(SMALL_INT | width.trailing_zeros() << SMALL_INT_BITS | payload))
        } else {
            None
        }
    }

    /// The width and the signed value, if this is an integer with no node.
    #[inline(always)]
    pub(crate) fn as_small_int(self) -> Option<(u32, i64)> {
        let offset = self.offset_within(SMALL_INT, 8 << SMALL_INT_BITS)?;
        let value = (offset << (32 - SMALL_INT_BITS)).cast_signed() >> (32 - SMALL_INT_BITS);
        Some((1 << (offset >> SMALL_INT_BITS), value.into()))
    }

    /// Whether all of `ids` are integers of type `ty` with no node. It has no early exit, so that a
    /// table of numbers is checked several at a time.
    #[inline]
    pub(crate) fn are_small_ints_of(ty: Id, ids: impl Iterator<Item = Id>) -> bool {
        ty.int_width().and_then(|width| Self::small_int(width, 0)).is_some_and(|zero| {
            ids.fold(0, |differences, id| differences | id.word() ^ zero.word()) >> SMALL_INT_BITS
                == 0
        })
    }

    #[inline(always)]
    fn offset_within(self, start: u32, count: u32) -> Option<u32> {
        Some(self.word().wrapping_sub(start)).filter(|offset| *offset < count)
    }
}
