//! How nodes are named: by [`Id`] inside a context, and by [`RawHandle`] outside it.

use std::num::NonZeroU64;

use super::stamp::Stamp;

/// A node's address, or, with the top bit set, a value that needs no node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub(crate) struct Id(u32);

impl Id {
    /// Stands for an absent operand.
    pub(crate) const NONE: Self = Self(0);
    /// Ids from here up are the caller's to give meaning to.
    pub(crate) const FIRST_IMMEDIATE: u32 = 1 << 31;

    #[inline(always)]
    pub(crate) const fn from_word(word: u32) -> Self {
        Self(word)
    }

    #[inline(always)]
    pub(crate) const fn word(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub(crate) const fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub(crate) const fn is_immediate(self) -> bool {
        self.0 >= Self::FIRST_IMMEDIATE
    }

    #[inline(always)]
    pub(crate) const fn is_node(self) -> bool {
        self.0.cast_signed() > 0
    }
}

/// An id as wide as a boxed error, so that a result of the two returns in registers, not in memory.
#[derive(Clone, Copy)]
pub(super) struct WideId(usize);

impl WideId {
    #[inline(always)]
    pub(super) fn get(self) -> Id {
        Id(self.0 as u32)
    }
}

impl From<Id> for WideId {
    #[inline(always)]
    fn from(id: Id) -> Self {
        Self(id.0 as usize)
    }
}

/// An id with the stamp that it was made under, which tells foreign and stale handles from live ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RawHandle(NonZeroU64);

impl RawHandle {
    #[inline(always)]
    pub(super) fn new(stamp: Stamp, id: Id) -> Self {
        let bits = u64::from(stamp.get()) << 32 | u64::from(id.0);
        // SAFETY: the upper half is a stamp, which is not zero.
        Self(unsafe { NonZeroU64::new_unchecked(bits) })
    }

    #[inline(always)]
    pub(super) fn stamp(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The id as it stands, which may be foreign, stale or replaced.
    #[inline(always)]
    pub(crate) fn unchecked_id(self) -> Id {
        Id(self.0.get() as u32)
    }
}
