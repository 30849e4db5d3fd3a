//! How nodes are named: by [`Id`] inside a context, and by [`RawHandle`] outside it.

use std::num::NonZeroU64;

use smallvec::SmallVec;

use super::stamp::Stamp;
use super::{Store, Word};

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

    #[inline(always)]
    pub(super) fn pack([low, high]: [Self; 2]) -> u64 {
        u64::from(low.0) | u64::from(high.0) << 32
    }

    #[inline(always)]
    pub(super) fn unpack(bits: u64) -> [Self; 2] {
        [Self(bits as u32), Self((bits >> 32) as u32)]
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

/// The id that a value got when it was made, with the stamp of that time. The stamp tells foreign and
/// stale handles from live ones. A collection gives the value another id, but leaves it its handle.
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
    fn with_id(self, id: Id) -> Self {
        // SAFETY: the stamp stays, and is not zero.
        Self(unsafe { NonZeroU64::new_unchecked(self.bits() >> 32 << 32 | u64::from(id.0)) })
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub(super) fn stamp(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The id as it stands, which may be foreign, stale, moved or replaced.
    #[inline(always)]
    pub(crate) fn unchecked_id(self) -> Id {
        Id(self.0.get() as u32)
    }
}

/// A handle of the tenant's, or perhaps none.
pub(crate) trait HoldsHandle: Copy {
    fn raw_if_present(self) -> Option<RawHandle>;
    fn from_raw(raw: RawHandle) -> Self;
}

/// A handle that holds its value's current id. It serves only to be stored as a word.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Checked<H>(H);

impl<H: HoldsHandle> Word for Checked<H> {
    #[inline(always)]
    fn to_word(self) -> u32 {
        self.0.raw_if_present().map_or(0, |raw| raw.unchecked_id().0)
    }
}

impl Store {
    /// `handles` as they are, if all are trusted.
    #[inline(always)]
    pub(crate) fn trust_all<'a, H: HoldsHandle>(
        &self,
        handles: &'a [H],
    ) -> Option<&'a [Checked<H>]> {
        // One by one, since wide loads of handles that were just stored stall.
        let mut present = handles.iter().filter_map(|handle| handle.raw_if_present());
        // SAFETY: `Checked` is transparent.
        let checked = unsafe { &*(std::ptr::from_ref(handles) as *const [Checked<H>]) };
        present.all(|handle| self.trusts(handle)).then_some(checked)
    }

    /// Adds each of `handles` to `checked`, or fails at one that is foreign or stale.
    #[inline]
    pub(crate) fn check_all<H: HoldsHandle>(
        &self,
        handles: &[H],
        checked: &mut SmallVec<Checked<H>, 8>,
    ) -> Option<()> {
        checked.extend(handles.iter().copied().map(Checked));
        for Checked(handle) in checked.iter_mut() {
            if let Some(raw) = handle.raw_if_present() {
                *handle = H::from_raw(raw.with_id(self.check_closely(raw)?));
            }
        }
        Some(())
    }
}
