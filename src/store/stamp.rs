//! Process-wide stamps. A context takes one when it is made and one at each collection.
//!
//! The counter wraps after 2^32 stamps and then skips those still held, so two live contexts never
//! share one. Only a dead handle kept across a whole lap can be mistaken for a live one.

use std::num::NonZeroU32;
// Not loom's: a static outlives a model, and nothing else is ordered by this lock.
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;

use super::Id;
use super::key::scatter;

pub(super) type Stamp = NonZeroU32;

/// What an owner needs to check and make most handles without reading anything else. Each pair is
/// for nodes, and then for immediates, which never go stale.
#[derive(Clone, Copy)]
pub(super) struct Stamps {
    /// What new handles get.
    pub(super) given: [Stamp; 2],
    /// A handle with this stamp holds its value's current id. Zero if that is true of no stamp.
    pub(super) trusted: [u32; 2],
    /// A lower id may be a survivor's, or may be replaced.
    pub(super) plain_from: u32,
}

impl Stamps {
    pub(super) fn new(for_nodes: Stamp, for_immediates: Stamp, plain_from: u32) -> Self {
        let given = [for_nodes, for_immediates];
        Self { given, trusted: given.map(Stamp::get), plain_from }
    }

    pub(super) fn with_forwards(self) -> Self {
        Self { trusted: [0, self.trusted[1]], plain_from: Id::FIRST_IMMEDIATE, ..self }
    }

    #[inline(always)]
    pub(super) fn has_forwards(&self) -> bool {
        self.trusted[0] == 0
    }
}

/// A stamp that nobody else gets until this is dropped.
pub(super) struct HeldStamp(Stamp);

impl HeldStamp {
    pub(super) fn take() -> Self {
        Self(registry().take())
    }

    pub(super) fn get(&self) -> Stamp {
        self.0
    }
}

impl Drop for HeldStamp {
    fn drop(&mut self) {
        registry().release(self.0);
    }
}

struct Registry {
    last: u32,
    held: HashTable<Stamp>,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry { last: 0, held: HashTable::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    fn take(&mut self) -> Stamp {
        loop {
            self.last = self.last.wrapping_add(1);
            let hash = scatter(self.last);
            if let Some(stamp) = Stamp::new(self.last)
                && self.held.find(hash, |held| *held == stamp).is_none()
            {
                self.held.insert_unique(hash, stamp, |held| scatter(held.get()));
                return stamp;
            }
        }
    }

    fn release(&mut self, stamp: Stamp) {
        if let Ok(entry) = self.held.find_entry(scatter(stamp.get()), |held| *held == stamp) {
            entry.remove();
        }
        // The last context leaves nothing allocated behind it.
        if self.held.is_empty() {
            self.held = HashTable::new();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_skips_zero_and_held_stamps() {
        let mut registry = Registry { last: 0, held: HashTable::new() };
        let [one, _two] = [registry.take(), registry.take()];
        registry.release(one);
        registry.last = u32::MAX - 1;
        assert_eq!([(); 3].map(|()| registry.take().get()), [u32::MAX, 1, 3]);
    }
}
