//! Tables by node that need no hashing. Ids are addresses, so nodes made together share a chunk, and
//! a table is as local as they are. Its size follows the chunks that it touches, not the context.

use super::{Id, capacity_bytes};

const CHUNK_IDS: usize = 1 << 10;
const GROUP_CHUNKS: usize = 1 << 8;

type Group<C> = [Option<Box<C>>; GROUP_CHUNKS];

/// An array of `N` numbers for each chunk of ids. They start as zero.
struct Chunks<T, const N: usize>(Vec<Option<Box<Group<[T; N]>>>>);

impl<T, const N: usize> Default for Chunks<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + Default, const N: usize> Chunks<T, N> {
    /// The number that covers `id`.
    #[inline]
    fn get(&self, id: Id) -> Option<T> {
        let (chunk, offset) = (id.word() as usize / CHUNK_IDS, id.word() as usize % CHUNK_IDS);
        let chunk = self.0.get(chunk / GROUP_CHUNKS)?.as_ref()?[chunk % GROUP_CHUNKS].as_ref()?;
        Some(chunk[offset / (CHUNK_IDS / N)])
    }

    #[inline]
    fn get_mut(&mut self, id: Id) -> &mut T {
        debug_assert!(id.is_node());
        let (chunk, offset) = (id.word() as usize / CHUNK_IDS, id.word() as usize % CHUNK_IDS);
        if self.0.len() <= chunk / GROUP_CHUNKS {
            self.0.resize(chunk / GROUP_CHUNKS + 1, None);
        }
        let group = self.0[chunk / GROUP_CHUNKS].get_or_insert_with(new_array);
        &mut group[chunk % GROUP_CHUNKS].get_or_insert_with(new_array)[offset / (CHUNK_IDS / N)]
    }
}

#[cold]
fn new_array<T: Default, const N: usize>() -> Box<[T; N]> {
    let items: Box<[T]> = std::iter::repeat_with(T::default).take(N).collect();
    items.try_into().ok().expect("N items")
}

/// A table from nodes to numbers. Each entry is one more than its number.
#[derive(Default)]
pub(crate) struct IdMap(Chunks<u32, CHUNK_IDS>);

impl IdMap {
    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<u32> {
        self.0.get(id)?.checked_sub(1)
    }

    /// `id` is a node, and `number` is below `u32::MAX`.
    #[inline]
    pub(crate) fn insert(&mut self, id: Id, number: u32) {
        *self.0.get_mut(id) = number + 1;
    }

    pub(crate) fn remove(&mut self, id: Id) -> Option<u32> {
        self.get(id).inspect(|_| *self.0.get_mut(id) = 0)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let of_group = |group: &Group<_>| {
            size_of_val(group) + group.iter().flatten().count() * size_of::<[u32; CHUNK_IDS]>()
        };
        let groups = &self.0.0;
        capacity_bytes(groups) + groups.iter().flatten().map(|it| of_group(it)).sum::<usize>()
    }
}

/// A set of nodes, at one bit for each id.
#[derive(Default)]
pub(crate) struct IdSet(Chunks<u64, { CHUNK_IDS / 64 }>);

impl IdSet {
    /// Returns whether `id` is a node that was not in the set.
    #[inline]
    pub(crate) fn insert(&mut self, id: Id) -> bool {
        id.is_node() && {
            let (bits, bit) = (self.0.get_mut(id), 1 << (id.word() % 64));
            std::mem::replace(bits, *bits | bit) & bit == 0
        }
    }

    #[inline]
    pub(crate) fn contains(&self, id: Id) -> bool {
        self.0.get(id).is_some_and(|bits| bits >> (id.word() % 64) & 1 != 0)
    }
}
