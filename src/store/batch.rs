//! Requests for many nodes at once, whose cache misses overlap.

use super::block::Place;
use super::intern::nothing_instead;
use super::{Full, Id, Key, Store};

/// How many keys have their memory fetched together.
const GROUP: usize = 32;
/// Fewer nodes are in the cache already, with their table.
const FETCHED_FROM_NODES: u64 = 100_000;

impl Store {
    /// Interns each of `keys`, which are of one kind, and gives their ids to `found` in order.
    #[inline]
    pub(crate) fn intern_all<K: Key>(
        &self,
        mut keys: impl ExactSizeIterator<Item = K> + Clone,
        mut found: impl FnMut(Id),
    ) -> Result<(), Full> {
        let Some(kind) = keys.clone().next().map(|key| key.class().kind()) else { return Ok(()) };
        let is_small = !self.maps.is_shared()
            && self.counters.kinds[kind].created.get() + (keys.len() as u64) < FETCHED_FROM_NODES;
        // The profiler times requests one at a time.
        if is_small || self.profiler().is_some() {
            return keys.try_for_each(|key| self.intern(key).map(&mut found));
        }
        let mut group = Vec::with_capacity(GROUP);
        while keys.len() > 0 {
            group.extend(keys.by_ref().take(GROUP).map(|key| (key, key.hash(&self.seed))));
            group.iter().for_each(|(_, hash)| self.maps.prefetch(kind, *hash));
            let places = group.iter().filter_map(|(_, hash)| self.candidate(kind, *hash)?.1);
            places.for_each(Place::prefetch);
            for (key, hash) in group.drain(..) {
                found(self.intern_hashed(key, hash, nothing_instead, |_| {})?.get());
            }
        }
        Ok(())
    }
}
