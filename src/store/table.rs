//! One hash table of nodes. It holds no keys: an entry is a node's id and 32 bits of its hash.
//!
//! Those bits let a table grow, and move between owners, without reading a node.

use hashbrown::HashTable;

use super::Id;

/// Below this many entries a table grows fourfold, which wastes little and halves the moves.
const QUICK_GROWTH_BELOW: usize = 1024;

pub(crate) type Hash = u32;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) hash: Hash,
    pub(super) id: Id,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    entries: HashTable<Entry>,
    /// The address of bucket 0; the others lie below it. It is only ever prefetched, so a wrong one
    /// costs nothing but time.
    first_bucket: usize,
}

/// hashbrown takes its bucket from the low bits and its tag from the top.
#[inline(always)]
fn widen(hash: Hash) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline(always)]
fn hash_of(entry: &Entry) -> u64 {
    widen(entry.hash)
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing and cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
}

impl Table {
    /// The first node with this hash, which is nearly always the only one.
    #[inline(always)]
    pub(super) fn candidate(&self, hash: Hash) -> Option<Id> {
        self.find(hash, |_| true)
    }

    #[inline(always)]
    pub(super) fn find(&self, hash: Hash, is_wanted: impl Fn(Id) -> bool) -> Option<Id> {
        // Otherwise the entry's cache miss starts only when that of its control byte has ended.
        let home = widen(hash) as usize & (self.entries.num_buckets() - 1);
        prefetch(self.first_bucket.wrapping_sub(home * size_of::<Entry>()));
        let found = self.entries.find(
            widen(hash),
            #[inline(always)]
            move |entry| entry.hash == hash && is_wanted(entry.id),
        );
        found.map(|entry| entry.id)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, entry: Entry) {
        let placed = self.entries.insert_unique(hash_of(&entry), entry, hash_of);
        let address = std::ptr::from_ref(placed.get()).addr();
        self.first_bucket = address.wrapping_add(placed.bucket_index() * size_of::<Entry>());
    }

    /// Returns whether the entry was there.
    pub(super) fn remove(&mut self, entry: Entry) -> bool {
        let found = self.entries.find_entry(hash_of(&entry), |other| other.id == entry.id);
        found.map(|found| found.remove()).is_ok()
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    pub(super) fn grow(&mut self) {
        self.reserve(if self.len() < QUICK_GROWTH_BELOW { 3 * self.len().max(1) } else { 1 });
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.entries.reserve(additional, hash_of);
    }

    /// Also shrinks to fit.
    pub(super) fn retain(&mut self, is_kept: impl Fn(Id) -> bool) {
        self.entries.retain(|entry| is_kept(entry.id));
        self.entries.shrink_to_fit(hash_of);
    }

    pub(super) fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.entries.into_iter()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.entries.allocation_size()
    }
}
