//! Nodes that do not lie where their id points: the contents of reserved nodes, and survivors that
//! a collection moved out of a mostly dead page.

use std::mem::MaybeUninit;

use bumpalo::Bump;

use super::pages::{View, layout_of};
use super::stamp::Stamp;
use super::{Id, KINDS, capacity_bytes};

#[derive(Default)]
pub(super) struct Annex {
    pub(super) arenas: [Bump; KINDS],
    /// By reservation: its content, once filled.
    pub(super) contents: Vec<Option<View>>,
    /// The reserved nodes that have content, in the order they got it.
    pub(super) filled: Vec<Id>,
}

impl Annex {
    /// Room for `words` words, as `write` leaves them.
    pub(super) fn allocate(
        &mut self,
        kind: usize,
        words: usize,
        write: impl FnOnce(&mut [MaybeUninit<u32>]),
    ) -> View {
        let start = self.arenas[kind].alloc_layout(layout_of(words)).cast::<u32>().as_ptr();
        // SAFETY: the arena just gave out these words, and nothing else points to them.
        write(unsafe { std::slice::from_raw_parts_mut(start.cast(), words) });
        View { start, low: 0, words: words as u32, stamp: Stamp::MIN }
    }

    /// Without the arenas, which count for their kinds.
    pub(super) fn heap_bytes(&self) -> usize {
        capacity_bytes(&self.contents) + capacity_bytes(&self.filled)
    }

    pub(super) fn copy(&mut self, kind: usize, stored: &[u32]) -> View {
        self.allocate(kind, stored.len(), |room| _ = room.write_copy_of_slice(stored))
    }
}
