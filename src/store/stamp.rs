//! Process-wide stamps. A context takes one when it is made and one at each collection.
//!
//! The counter wraps after 2^32 stamps and then skips those still held, so two live contexts never
//! share one. Only a dead handle kept across a whole lap can be mistaken for a live one.

use std::num::NonZeroU32;
// Not loom's: a static outlives a model, and nothing else is ordered by this lock.
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;

use super::key::scatter;

pub(super) type Stamp = NonZeroU32;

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
