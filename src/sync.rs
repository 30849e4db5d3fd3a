//! Every lock, atomic and shared cell: from `std` in a normal build, from loom under `--cfg loom`.

#[cfg(loom)]
use loom::{cell, sync, thread};
#[cfg(not(loom))]
use std::{cell, sync, thread};

use std::sync::PoisonError;

pub(crate) use sync::{Arc, MutexGuard, atomic};
pub(crate) use thread::yield_now;

/// A lock that ignores poisoning: no user code runs under one, so a panic leaves nothing half done.
#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Under loom it waits, since trying first would only multiply the schedules to check.
    #[inline]
    pub(crate) fn lock_if_free(&self) -> Option<MutexGuard<'_, T>> {
        if cfg!(loom) { Some(self.lock()) } else { self.0.try_lock().ok() }
    }
}

/// The condition variable that goes with [`Mutex`].
#[derive(Debug, Default)]
pub(crate) struct Condvar(sync::Condvar);

impl Condvar {
    pub(crate) fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    /// Under loom the time never runs out.
    pub(crate) fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: std::time::Duration,
    ) -> MutexGuard<'a, T> {
        self.0.wait_timeout(guard, timeout).unwrap_or_else(PoisonError::into_inner).0
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

pub(crate) type ThreadId = thread::ThreadId;

pub(crate) fn current_thread_id() -> ThreadId {
    thread::current().id()
}

/// A cell whose accesses loom checks for races.
pub(crate) struct RaceCheckedCell<T>(cell::UnsafeCell<T>);

impl<T> RaceCheckedCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(cell::UnsafeCell::new(value))
    }

    #[inline(always)]
    pub(crate) fn for_reading(&self) -> *const T {
        #[cfg(loom)]
        return self.0.with(|value| value);
        #[cfg(not(loom))]
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn for_writing(&self) -> *mut T {
        #[cfg(loom)]
        return self.0.with_mut(|value| value);
        #[cfg(not(loom))]
        self.0.get()
    }
}

/// Stands for a run of raw memory, so that loom can check who may read each word. Otherwise empty.
pub(crate) struct RaceCheckedWords(#[cfg(loom)] Vec<RaceCheckedCell<()>>);

#[cfg(loom)]
impl RaceCheckedWords {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).map(|_| RaceCheckedCell::new(())).collect())
    }

    pub(crate) fn note_read(&self, word: usize) {
        self.0[word].for_reading();
    }

    pub(crate) fn note_write(&self, word: usize) {
        self.0[word].for_writing();
    }
}

#[cfg(not(loom))]
impl RaceCheckedWords {
    pub(crate) fn new(_count: usize) -> Self {
        Self()
    }

    #[inline(always)]
    pub(crate) fn note_read(&self, _word: usize) {}

    #[inline(always)]
    pub(crate) fn note_write(&self, _word: usize) {}
}

/// A static that is made on first use. Under loom each execution of a model has its own.
macro_rules! lazy_static {
    (static $name:ident: $type:ty = $value:expr) => {
        #[cfg(loom)]
        loom::lazy_static!(static ref $name: $type = $value;);
        #[cfg(not(loom))]
        static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(|| $value);
    };
}
pub(crate) use lazy_static;
