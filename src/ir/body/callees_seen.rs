//! A body's note of when its calls last agreed with their callees.

// Not loom's: the note orders nothing, and losing an update only repeats a check.
use std::sync::atomic::{AtomicU64, Ordering};

/// The context's callee version at that time. It can be set while the body is shared.
#[derive(Default)]
pub(crate) struct CalleesSeen(AtomicU64);

impl CalleesSeen {
    /// No call of the body follows its callee. Like [`Self::NEVER`], this is no version.
    const NO_CALLS: u64 = 0;
    pub(crate) const NEVER: u64 = 1;

    #[inline]
    pub(crate) fn set(&self, version: u64) {
        self.0.store(version, Ordering::Relaxed);
    }

    /// Has the calls checked again, if there are any.
    pub(crate) fn forget(&self) {
        self.set(self.get().min(Self::NEVER));
    }

    #[inline]
    pub(crate) fn has_no_calls(&self) -> bool {
        self.get() == Self::NO_CALLS
    }

    #[inline]
    pub(crate) fn is_behind(&self, version: u64) -> bool {
        ![Self::NO_CALLS, version].contains(&self.get())
    }

    #[inline]
    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Clone for CalleesSeen {
    fn clone(&self) -> Self {
        Self(AtomicU64::new(self.get()))
    }
}
