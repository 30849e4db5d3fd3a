//! A table from nodes to numbers that needs no hashing.

use super::{Id, capacity_bytes};

const CHUNK: usize = 1 << 10;

/// Ids are addresses, so nodes made together share a chunk, and the table is as local as they are.
#[derive(Default)]
pub(crate) struct IdMap {
    /// Each entry is one more than its number, so that a new chunk is all zeros.
    chunks: Vec<Option<Box<[u32; CHUNK]>>>,
}

impl IdMap {
    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<u32> {
        let at = id.word() as usize;
        self.chunks.get(at / CHUNK)?.as_ref()?[at % CHUNK].checked_sub(1)
    }

    /// `id` is a node, and `number` is below `u32::MAX`.
    #[inline]
    pub(crate) fn insert(&mut self, id: Id, number: u32) {
        debug_assert!(id.is_node());
        let at = id.word() as usize;
        if self.chunks.len() <= at / CHUNK {
            self.chunks.resize(at / CHUNK + 1, None);
        }
        self.chunks[at / CHUNK].get_or_insert_with(new_chunk)[at % CHUNK] = number + 1;
    }

    pub(crate) fn remove(&mut self, id: Id) -> Option<u32> {
        let at = id.word() as usize;
        std::mem::take(&mut self.chunks.get_mut(at / CHUNK)?.as_mut()?[at % CHUNK]).checked_sub(1)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        capacity_bytes(&self.chunks)
            + self.chunks.iter().flatten().count() * size_of::<[u32; CHUNK]>()
    }
}

#[cold]
fn new_chunk() -> Box<[u32; CHUNK]> {
    Box::new([0; CHUNK])
}
