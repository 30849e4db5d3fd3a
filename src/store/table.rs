//! One hash table of nodes. It holds no keys: an entry is a node's id and 32 bits of its hash.
//!
//! Those bits let a table grow, and move between owners, without reading a node.

use hashbrown::HashTable;

use super::{Id, prefetch};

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
    /// The address of bucket 0; the others lie below it, and the control bytes above. It is only
    /// ever prefetched, so a wrong one costs nothing but time.
    first_bucket: usize,
}

/// hashbrown takes its bucket from the low bits, which stay as they are, and its tag from the top.
#[inline(always)]
pub(crate) fn widen_hash(hash: Hash) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_0000_0001)
}

#[inline(always)]
fn hash_of(entry: &Entry) -> u64 {
    widen_hash(entry.hash)
}

/// Where a table lay when it was last seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Whereabouts {
    first_bucket: usize,
    mask: usize,
}

impl Whereabouts {
    /// The addresses of the entry and the control byte at which a search for `hash` starts.
    #[inline(always)]
    fn home(self, hash: Hash) -> [usize; 2] {
        let index = widen_hash(hash) as usize & self.mask;
        let entry = self.first_bucket.wrapping_sub(index * size_of::<Entry>());
        [entry, self.first_bucket.wrapping_add(size_of::<Entry>() + index)]
    }

    #[inline(always)]
    pub(super) fn prefetch_to_insert(self, hash: Hash) {
        self.home(hash).into_iter().for_each(prefetch::for_writing);
    }
}

impl Table {
    #[inline(always)]
    pub(super) fn whereabouts(&self) -> Whereabouts {
        Whereabouts { first_bucket: self.first_bucket, mask: self.entries.num_buckets() - 1 }
    }

    /// The first node with this hash, which is nearly always the only one.
    #[inline(always)]
    pub(super) fn candidate(&self, hash: Hash) -> Option<Id> {
        self.find(hash, |_| true)
    }

    #[inline(always)]
    pub(super) fn find(&self, hash: Hash, is_wanted: impl Fn(Id) -> bool) -> Option<Id> {
        // Otherwise the entry's cache miss starts only when that of its control byte has ended.
        prefetch::for_reading(self.whereabouts().home(hash)[0]);
        let found = self.entries.find(
            widen_hash(hash),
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

    pub(super) fn clear(&mut self) {
        self.entries.clear();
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
