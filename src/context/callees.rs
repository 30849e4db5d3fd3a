//! What one owner remembers of the functions that it has built calls of, until the context's
//! *callee version* moves on.

use std::any::Any;
use std::cell::RefMut;
use std::sync::atomic::Ordering;

use ahash::RandomState;
use hashbrown::HashMap;

use super::LlvmContext;
use crate::ir::body::Abi;
use crate::store::Id;

/// A function, as its calls see it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Callee {
    pub(crate) abi: Abi,
    /// Its name, if that is an intrinsic's.
    pub(crate) intrinsic: Id,
}

/// What each of some globals calls: `None` if it leads to no function.
pub(crate) type Callees = HashMap<Id, Option<Callee>, RandomState>;

/// The globals that one owner has built calls of.
#[derive(Default)]
pub(crate) struct KnownCallees {
    version: u64,
    /// Their lists hold only ABI attributes, ready for a call that has none of its own.
    pub(crate) called: Callees,
    pub(crate) aliases: Callees,
    intrinsics: Option<Box<dyn IntrinsicMemo>>,
}

/// What the builder has worked out about intrinsics, in terms that only higher layers know.
pub(crate) trait IntrinsicMemo: Any + Send {
    fn heap_bytes(&self) -> usize;
}

impl KnownCallees {
    /// The memo, which is made on first use. There is only one type of it.
    pub(crate) fn intrinsics<M: IntrinsicMemo + Default>(&mut self) -> &mut M {
        let memo: &mut dyn Any =
            &mut **self.intrinsics.get_or_insert_with(|| Box::new(M::default()));
        memo.downcast_mut().expect("one type of memo")
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let memo =
            self.intrinsics.as_deref().map_or(0, |memo| size_of_val(memo) + memo.heap_bytes());
        self.called.allocation_size() + self.aliases.allocation_size() + memo
    }
}

impl LlvmContext {
    #[inline]
    pub(crate) fn callee_version(&self) -> u64 {
        let changes = self.records().callee_changes.load(Ordering::Relaxed);
        u64::from(self.epoch()) << 32 | u64::from(changes)
    }

    /// Moves the version on. Whoever sees the new one reads a module under its lock, so the caller
    /// must hold that, or be the only owner, until its change is made.
    pub(crate) fn outdate_callees(&self) {
        self.records().callee_changes.fetch_add(1, Ordering::Relaxed);
    }

    /// What this owner remembers, less all that may be out of date.
    #[inline]
    pub(crate) fn current_callees(&self) -> RefMut<'_, KnownCallees> {
        let (mut known, version) = (self.known_callees.borrow_mut(), self.callee_version());
        if known.version != version {
            *known = KnownCallees { version, ..KnownCallees::default() };
        }
        known
    }
}
