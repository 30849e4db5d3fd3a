//! What has changed in a module since the index of uses last read it.
//!
//! Nothing is recorded for a module that the index has never read.

use std::sync::Arc;

use ahash::RandomState;
use hashbrown::HashSet;

use crate::store::Id;
use crate::sync::Mutex;

/// The parts of a symbol that are read apart, so that renaming a function leaves its body unread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SymbolPart {
    Fields,
    Body,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Symbol {
        index: u32,
        part: SymbolPart,
    },
    /// One operand of the named metadata `list`.
    Listed {
        list: Id,
        position: u32,
    },
}

/// The modules of a context that have changed. No other lock is taken under this one.
pub(crate) type ChangedModules = Arc<Mutex<HashSet<Id, RandomState>>>;

#[derive(Clone, Default)]
pub(crate) struct Changes {
    /// `None` stands for everything.
    recorded: Option<HashSet<Change, RandomState>>,
    /// Where the next change is announced, and under which id.
    listener: Option<(ChangedModules, Id)>,
}

impl Changes {
    #[inline]
    pub(crate) fn note(&mut self, change: Change) {
        if self.recorded.is_some() {
            self.record(change);
        }
    }

    pub(crate) fn note_everything(&mut self) {
        self.recorded = None;
        self.announce();
    }

    /// The changes since the last call, in an order that no hash seed affects. `None` stands for
    /// everything.
    pub(crate) fn take(&mut self) -> Option<Vec<Change>> {
        let mut changes = Vec::from_iter(self.recorded.replace(HashSet::default())?);
        changes.sort_unstable_by_key(|change| match *change {
            Change::Symbol { index, part } => (0, index, part as u32),
            Change::Listed { list, position } => (1, list.word(), position),
        });
        Some(changes)
    }

    /// Has the next change put `module` into `changed`.
    pub(crate) fn announce_next(&mut self, changed: &ChangedModules, module: Id) {
        self.listener = Some((changed.clone(), module));
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.recorded.as_ref().map_or(0, HashSet::allocation_size)
    }

    fn record(&mut self, change: Change) {
        self.recorded.get_or_insert_default().insert(change);
        self.announce();
    }

    fn announce(&mut self) {
        if let Some((changed, module)) = self.listener.take() {
            changed.lock().insert(module);
        }
    }
}
