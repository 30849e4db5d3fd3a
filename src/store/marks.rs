//! Which nodes survive a collection, and where they went.

use std::mem;
use std::ops::Range;

use super::{Id, Store};

/// The nodes that are to survive, at one bit for each id.
pub(crate) struct Marks(Vec<u64>);

impl Store {
    pub(crate) fn no_marks(&self) -> Marks {
        Marks(vec![0; self.directory().id_bound() as usize / 64])
    }
}

impl Marks {
    /// Returns whether `id` is a node that was not marked.
    #[inline]
    pub(crate) fn insert(&mut self, id: Id) -> bool {
        let bit = 1 << (id.word() % 64);
        let bits = self.0.get_mut(id.word() as usize / 64).filter(|_| !id.is_none());
        bits.is_some_and(|bits| mem::replace(bits, *bits | bit) & bit == 0)
    }

    #[inline]
    pub(crate) fn contains(&self, id: Id) -> bool {
        self.0.get(id.word() as usize / 64).is_some_and(|bits| bits >> (id.word() % 64) & 1 != 0)
    }

    /// The bits of `ids`, which are whole pages.
    pub(super) fn bits(&self, ids: &Range<u32>) -> &[u64] {
        &self.0[ids.start as usize / 64..ids.end as usize / 64]
    }

    /// The marked ones of `ids`, which are whole pages, in rising order.
    #[inline]
    pub(super) fn within(&self, ids: &Range<u32>) -> impl Iterator<Item = Id> {
        (ids.start..).step_by(64).zip(self.bits(ids)).flat_map(|(first, &bits)| {
            let rest = |bits: &u64| Some(bits & (bits - 1)).filter(|bits| *bits != 0);
            let sets = std::iter::successors(Some(bits).filter(|bits| *bits != 0), rest);
            sets.map(move |bits| Id::from_word(first + bits.trailing_zeros()))
        })
    }
}

/// Where the survivors of a collection went.
pub(crate) struct Moves {
    marks: Marks,
    /// For each word of the marks: how many are set before it.
    ranks: Vec<u32>,
    pub(super) new_ids: Vec<Id>,
}

impl Moves {
    /// `new_ids` are in the order of the old ones.
    pub(super) fn new(marks: Marks, new_ids: Vec<Id>) -> Self {
        let rank = |sum: &mut u32, bits: &u64| Some(mem::replace(sum, *sum + bits.count_ones()));
        Self { ranks: marks.0.iter().scan(0, rank).collect(), marks, new_ids }
    }

    /// The new id of `old`; absent if it was freed. What has no node stays as it is.
    #[inline]
    pub(crate) fn get(&self, old: Id) -> Id {
        if !self.marks.contains(old) {
            return if old.is_node() { Id::NONE } else { old };
        }
        let index = old.word() as usize / 64;
        let before = self.marks.0[index] & ((1 << (old.word() % 64)) - 1);
        self.new_ids[(self.ranks[index] + before.count_ones()) as usize]
    }
}
