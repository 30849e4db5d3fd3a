//! Requests for many nodes at once, whose cache misses overlap and which share their locks.

use super::intern::nothing_instead;
use super::shard::{SHARDS, shard_of};
use super::table::{Hash, Table};
use super::{Full, Id, Key, Store};

/// So many keys give each shard a few dozen, and stay in the cache while they are sorted.
pub(crate) const BATCH: usize = 8192;
/// How many keys have their memory fetched together.
const GROUP: usize = 32;
/// A smaller table is in the cache already, with its nodes.
const FETCHED_FROM_ENTRIES: usize = 100_000;

impl Store {
    /// Whether `count` nodes of a kind are interned more quickly in batches than one by one.
    pub(crate) fn batches_pay(&self, kind: usize, count: usize) -> bool {
        let is_worth_it = match self.has_whole_map(kind) {
            true => self.peek_own_table(kind, Table::len) + count >= FETCHED_FROM_ENTRIES,
            false => count >= 2 * SHARDS,
        };
        // The profiler times requests one at a time.
        is_worth_it && self.profiler().is_none()
    }

    /// The ids of the keys that `key_of` gives for about [`BATCH`] items. The keys are of one kind,
    /// and `key_of` does not use the store.
    pub(crate) fn intern_batch<'a, T, K: Key>(
        &self,
        items: &'a [T],
        key_of: impl Fn(&'a T) -> K,
    ) -> Result<Vec<Id>, Full> {
        let Some(kind) = items.first().map(|item| key_of(item).class().kind()) else {
            return Ok(Vec::new());
        };
        if !self.has_whole_map(kind) {
            return self.intern_by_shard(kind, items, key_of);
        }
        let mut ids = Vec::with_capacity(items.len());
        for group in items.chunks(GROUP) {
            let mut hashes = [0; GROUP];
            self.peek_own_table(kind, |table| {
                for (hash, item) in hashes.iter_mut().zip(group) {
                    *hash = key_of(item).hash(&self.seed);
                    table.whereabouts().prefetch_to_insert(*hash);
                }
                self.prefetch_candidates(table, hashes[..group.len()].iter().copied());
            });
            for (item, hash) in group.iter().zip(hashes) {
                ids.push(self.intern_hashed(key_of(item), hash, nothing_instead)?.get());
            }
        }
        Ok(ids)
    }

    fn intern_by_shard<'a, T, K: Key>(
        &self,
        kind: usize,
        items: &'a [T],
        key_of: impl Fn(&'a T) -> K,
    ) -> Result<Vec<Id>, Full> {
        let hash = |key: K| {
            self.counters.kinds[kind].count_request(key.length());
            key.hash(&self.seed)
        };
        let hashes: Vec<Hash> = items.iter().map(&key_of).map(hash).collect();
        let mut ids = vec![Id::NONE; items.len()];
        for keys in sort_by_shard(&hashes).chunk_by(|a, b| shard_of(a.0) == shard_of(b.0)) {
            self.with_shard(kind, keys[0].0, |shard, known| {
                let hashes = keys.iter().map(|(hash, _)| *hash);
                hashes.clone().for_each(|hash| shard.whereabouts().prefetch_to_insert(hash));
                self.prefetch_candidates(shard.table(), hashes);
                keys.iter().try_for_each(|&(hash, index)| {
                    let key = key_of(&items[index as usize]);
                    (ids[index as usize], _) = self.find_or_make(shard, known, key, hash, false)?;
                    Ok(())
                })
            })?;
        }
        self.count_shared_requests(kind, items.len());
        Ok(ids)
    }

    #[inline(always)]
    fn prefetch_candidates(&self, table: &Table, hashes: impl Iterator<Item = Hash>) {
        hashes.filter_map(|hash| table.candidate(hash)).for_each(|id| self.prefetch_node(id));
    }
}

/// Each hash with its index. The first hash's shard comes first, so that owners do not queue behind
/// each other.
fn sort_by_shard(hashes: &[Hash]) -> Vec<(Hash, u32)> {
    let first = shard_of(hashes[0]);
    let rank = |hash: Hash| shard_of(hash).wrapping_sub(first) % SHARDS;
    let mut places = [0; SHARDS];
    hashes.iter().for_each(|hash| places[rank(*hash)] += 1);
    places.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut sorted = vec![(0, 0); hashes.len()];
    for (index, &hash) in (0..).zip(hashes) {
        sorted[places[rank(hash)]] = (hash, index);
        places[rank(hash)] += 1;
    }
    sorted
}
