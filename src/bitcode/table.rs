//! Numbers things by first use, which is what keeps ids and hashes out of the output.

use std::hash::Hash;

use ahash::RandomState;
use hashbrown::HashMap;

pub(super) struct Table<K> {
    numbers: HashMap<K, u32, RandomState>,
    keys: Vec<K>,
}

impl<K> Default for Table<K> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), keys: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash> Table<K> {
    /// The number of `key`, counting from 0. A new key gets the next.
    #[inline]
    pub(super) fn number(&mut self, key: K) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    #[inline]
    pub(super) fn get(&self, key: K) -> Option<u32> {
        self.numbers.get(&key).copied()
    }

    /// In the order of their numbers.
    #[inline]
    pub(super) fn keys(&self) -> &[K] {
        &self.keys
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        clear_cheaply(&mut self.numbers);
        self.keys.clear();
    }
}

/// Clears in time that is in proportion to what was added, however much the map once held.
#[inline]
pub(super) fn clear_cheaply<K: Eq + Hash>(map: &mut HashMap<K, u32, RandomState>) {
    let length = map.len();
    map.clear();
    if map.capacity() > 1024 + 8 * length {
        map.shrink_to(length);
    }
}
