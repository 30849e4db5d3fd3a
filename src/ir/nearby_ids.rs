//! A hash under which nodes that were made together land in neighbouring buckets.
//!
//! A table that is filled in the order in which its keys were made then misses the cache once for
//! a run of keys, and not once for each. Unlike an `IdMap`, it takes no room for absent ids.

use std::hash::{BuildHasher, Hasher};

use ahash::{AHasher, RandomState};

/// The words of a run. Longer runs that overlap would make probes long.
const RUN: u32 = 128;

#[derive(Clone, Default)]
pub(super) struct NearbyIds(RandomState);

pub(super) struct NearbyHasher {
    run: AHasher,
    offset: u32,
}

impl BuildHasher for NearbyIds {
    type Hasher = NearbyHasher;

    #[inline]
    fn build_hasher(&self) -> NearbyHasher {
        NearbyHasher { run: self.0.build_hasher(), offset: 0 }
    }
}

impl Hasher for NearbyHasher {
    #[inline]
    fn write_u32(&mut self, id: u32) {
        self.run.write_u32(id / RUN);
        self.offset = id % RUN;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.run.write(bytes);
    }

    /// hashbrown takes its bucket from the low bits and its tag from the top seven.
    #[inline]
    fn finish(&self) -> u64 {
        self.run.finish().wrapping_add(u64::from(self.offset) * (1 << 57 | 1))
    }
}
