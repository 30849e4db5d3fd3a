//! Nodes that are found by a key of the caller's, since their content cannot identify them.

use std::ops::Range;

use ahash::RandomState;
use hashbrown::HashTable;

use crate::error::Result;
use crate::store::{Id, capacity_bytes, hash_bytes, same_bytes, widen_hash};
use crate::sync::Mutex;

/// A key does not keep its node alive.
#[derive(Default)]
pub(crate) struct KeyedNodes {
    seed: RandomState,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    entries: HashTable<Entry>,
    /// All the keys, end to end.
    keys: Vec<u8>,
}

struct Entry {
    hash: u32,
    id: Id,
    key: Range<usize>,
}

impl KeyedNodes {
    /// The key's node, and whether this call made it.
    pub(crate) fn get_or_create(
        &self,
        key: &[u8],
        create: impl FnOnce() -> Result<Id>,
    ) -> Result<(Id, bool)> {
        let hash = hash_bytes(&self.seed, &[], key);
        let Table { entries, keys } = &mut *self.table.lock();
        let has_key = |entry: &Entry| same_bytes(&keys[entry.key.clone()], key);
        if let Some(entry) = entries.find(widen_hash(hash), has_key) {
            return Ok((entry.id, false));
        }
        let entry = Entry { hash, id: create()?, key: append(keys, key) };
        Ok((entries.insert_unique(widen_hash(hash), entry, hash_of).get().id, true))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let table = self.table.lock();
        table.entries.allocation_size() + capacity_bytes(&table.keys)
    }

    pub(crate) fn retain(&self, mut keep: impl FnMut(&mut Id) -> bool) {
        let Table { entries, keys } = &mut *self.table.lock();
        entries.retain(|entry| keep(&mut entry.id));
        entries.shrink_to_fit(hash_of);
        let old_keys = std::mem::take(keys);
        entries.iter_mut().for_each(|entry| entry.key = append(keys, &old_keys[entry.key.clone()]));
    }
}

fn append(keys: &mut Vec<u8>, key: &[u8]) -> Range<usize> {
    keys.extend_from_slice(key);
    keys.len() - key.len()..keys.len()
}

fn hash_of(entry: &Entry) -> u64 {
    widen_hash(entry.hash)
}
