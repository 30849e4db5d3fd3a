//! From the handle of a survivor that a collection has copied to its id.
//!
//! The set of copies stays the same until the next collection, so the table is a perfect hash:
//! each handle has a slot to itself, and a look-up never searches. A handle's hash picks a group of
//! two or three, and each group has a number, its pilot, that sends all its members to free slots.
//! A slot holds only an id. The node there has its handle, which tells whether it is the one.

use std::cmp::Reverse;

use super::block::PageEntry;
use super::{Id, RawHandle, capacity_bytes};

#[derive(Default)]
pub(super) struct Survivors {
    pilots: Vec<u16>,
    /// Each holds a copy, those that no handle leads to as well.
    slots: Vec<Id>,
}

/// No two handles have the same hash. Nobody outside can choose one.
#[inline(always)]
fn hash(handle: RawHandle) -> u64 {
    handle.bits().wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Scales the top half of `hash` to `0..count`.
#[inline(always)]
fn scale(hash: u64, count: usize) -> usize {
    (((hash >> 32) * count as u64) >> 32) as usize
}

#[inline(always)]
fn slot(hash: u64, pilot: u16, slots: usize) -> usize {
    scale((hash ^ u64::from(pilot)).wrapping_mul(0xD6E8_FEB8_6659_FD93), slots)
}

impl Survivors {
    /// Each of `ids` is a copy in `table`.
    pub(super) fn new(table: &[PageEntry], ids: &[Id]) -> Self {
        let (Some(&any), group_count) = (ids.first(), (ids.len() * 2).div_ceil(5)) else {
            return Self::default();
        };
        let member = |&id: &Id| {
            let place = PageEntry::locate(table, id).filter(|place| place.header().has_handle());
            (hash(place.expect("a copy").handle(id)), id)
        };
        let mut members: Vec<_> = ids.iter().map(member).collect();
        members.sort_unstable_by_key(|(hash, _)| *hash);
        let group_of = |(hash, _): &(u64, Id)| scale(*hash, group_count);
        let mut groups: Vec<_> = members.chunk_by(|a, b| group_of(a) == group_of(b)).collect();
        // The large groups are placed while most slots are free.
        groups.sort_by_key(|group| Reverse(group.len()));

        let attempt = |slot_count: usize| {
            let (mut pilots, mut slots) = (vec![0; group_count], vec![any; slot_count]);
            let mut taken = vec![false; slot_count];
            for group in &groups {
                let pilot = (0..=u16::MAX).find(|pilot| try_to_take(group, *pilot, &mut taken))?;
                pilots[group_of(&group[0])] = pilot;
                group.iter().for_each(|(hash, id)| slots[slot(*hash, pilot, slot_count)] = *id);
            }
            Some(Self { pilots, slots })
        };
        // A quarter more slots than handles. That no pilot fits a group is all but impossible.
        (5..).find_map(|quarters| attempt((members.len() * quarters).div_ceil(4))).expect("endless")
    }

    /// # Safety
    /// `table` is a page table of the directory whose table this was made from, and not an older one.
    #[inline(always)]
    pub(super) unsafe fn find(&self, table: &[PageEntry], handle: RawHandle) -> Option<Id> {
        let hash = hash(handle);
        let pilot = *self.pilots.get(scale(hash, self.pilots.len()))?;
        let id = *self.slots.get(slot(hash, pilot, self.slots.len()))?;
        // SAFETY: `new` saw that each id in a slot is a copy's, and `table` has them all.
        (unsafe { PageEntry::handle_of_copy(table, id) } == handle).then_some(id)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        capacity_bytes(&self.pilots) + capacity_bytes(&self.slots)
    }
}

/// Takes the slots that `pilot` gives to a group, if all are free and differ.
#[inline]
fn try_to_take(group: &[(u64, Id)], pilot: u16, taken: &mut [bool]) -> bool {
    let count = taken.len();
    let slots = || group.iter().map(|(hash, _)| slot(*hash, pilot, count));
    if slots().fold(false, |any, slot| any | taken[slot]) {
        return false;
    }
    let got = slots().take_while(|slot| !std::mem::replace(&mut taken[*slot], true)).count();
    if got < group.len() {
        slots().take(got).for_each(|slot| taken[slot] = false);
    }
    got == group.len()
}
