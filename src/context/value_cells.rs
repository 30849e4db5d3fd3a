//! What value handles share with the context: one cell each, and a table of cells by value.
//!
//! A cell holds no node, so it may outlive the context. No callback runs, or is dropped, under a lock.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use ahash::RandomState;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{ContextView, LlvmContext};
use crate::store::{Id, Moves, RawHandle};
use crate::sync::{Arc, Mutex};

/// Takes the old value, and its replacement unless it was deleted.
pub(super) type Callback = Box<dyn FnMut(ContextView<'_>, RawHandle, Option<RawHandle>) + Send>;

/// The table is pruned of dropped handles no more often than this many additions.
const MIN_ADDITIONS_PER_PRUNE: usize = 64;

pub(crate) struct ValueCell {
    pub(super) keeps_alive: bool,
    pub(super) state: Mutex<CellState>,
}

#[derive(Default)]
pub(super) struct CellState {
    /// `None` once the value is deleted, or the watcher dropped.
    pub(super) value: Option<RawHandle>,
    /// Taken out while it runs.
    pub(super) callback: Option<Callback>,
}

/// The cells of one value, oldest first.
pub(crate) type Cells = SmallVec<Arc<ValueCell>, 1>;

#[derive(Default)]
pub(crate) struct ValueCells(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_value: HashMap<Id, Cells, RandomState>,
    additions_until_prune: usize,
}

impl Table {
    /// Forgets the cells that only the table holds.
    fn prune(&mut self) {
        self.by_value.retain(|_, cells| {
            cells.retain(|cell| Arc::strong_count(cell) > 1);
            !cells.is_empty()
        });
        self.by_value.shrink_to_fit();
        let kept: usize = self.by_value.values().map(Cells::len).sum();
        self.additions_until_prune = kept.max(MIN_ADDITIONS_PER_PRUNE);
    }
}

impl ValueCells {
    /// Without the cells, which belong to their handles.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.0.lock().by_value.allocation_size()
    }

    pub(super) fn add(&self, value: Id, cell: Arc<ValueCell>) {
        let mut table = self.0.lock();
        if table.additions_until_prune == 0 {
            table.prune();
        }
        table.additions_until_prune -= 1;
        table.by_value.entry(value).or_default().push(cell);
    }

    pub(crate) fn follow_moves(&self, moves: &Moves) {
        let by_value = &mut self.0.lock().by_value;
        *by_value = by_value.drain().map(|(value, cells)| (moves.get(value), cells)).collect();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().by_value.is_empty()
    }

    /// The values that a tracking handle keeps alive.
    pub(crate) fn tracked(&self) -> Vec<Id> {
        let mut table = self.0.lock();
        table.prune();
        let is_tracked = |cells: &Cells| cells.iter().any(|cell| cell.keeps_alive);
        table.by_value.iter().filter(|(_, cells)| is_tracked(cells)).map(|(id, _)| *id).collect()
    }

    pub(crate) fn take(&self, values: impl IntoIterator<Item = Id>) -> Vec<Cells> {
        let mut table = self.0.lock();
        if table.by_value.is_empty() {
            return Vec::new();
        }
        values.into_iter().filter_map(|value| table.by_value.remove(&value)).collect()
    }

    pub(crate) fn take_where(&self, is_taken: impl Fn(Id) -> bool) -> Vec<Cells> {
        let mut table = self.0.lock();
        if table.by_value.is_empty() {
            return Vec::new();
        }
        table.prune();
        table.by_value.extract_if(|value, _| is_taken(*value)).map(|(_, cells)| cells).collect()
    }
}

/// The first panic of a callback, which carries on when this is dropped: after the work is done.
#[derive(Default)]
#[must_use]
pub(crate) struct DeferredPanic {
    payload: Option<Box<dyn Any + Send>>,
    /// Whether any callback ran, with or without a panic.
    pub(crate) has_called_back: bool,
}

impl DeferredPanic {
    fn catch(&mut self, call: impl FnOnce()) {
        self.has_called_back = true;
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(call)) {
            self.payload.get_or_insert(payload);
        }
    }
}

impl Drop for DeferredPanic {
    fn drop(&mut self) {
        if let Some(payload) = self.payload.take().filter(|_| !std::thread::panicking()) {
            panic::resume_unwind(payload);
        }
    }
}

impl LlvmContext {
    /// Empties all the cells, and then runs their callbacks.
    pub(crate) fn tell_deleted(&self, cells: Vec<Cells>) -> DeferredPanic {
        let empty = |cell: Arc<ValueCell>| {
            let value = cell.state.lock().value.take();
            Some((value?, cell))
        };
        let emptied: Vec<_> = cells.into_iter().flatten().filter_map(empty).collect();
        let mut deferred = DeferredPanic::default();
        for (value, cell) in emptied {
            let callback = cell.state.lock().callback.take();
            if let Some(mut callback) = callback {
                deferred.catch(move || callback(ContextView::new(self), value, None));
            }
        }
        deferred
    }

    /// Moves the cells of forwarded values to their successors, and then runs their callbacks.
    pub(crate) fn tell_replaced(&self, forwarded: &[Id]) -> DeferredPanic {
        let cells = &self.records().value_cells;
        let mut moved = Vec::new();
        for cell in cells.take(forwarded.iter().copied()).into_iter().flatten() {
            let mut state = cell.state.lock();
            let Some(old) = state.value else { continue };
            let Some(id) = self.store.check(old) else { continue };
            let new = self.store.handle(id);
            state.value = Some(new);
            drop(state);
            cells.add(id, Arc::clone(&cell));
            moved.push((cell, old, new));
        }
        let mut deferred = DeferredPanic::default();
        for (cell, old, new) in moved {
            let Some(mut callback) = cell.state.lock().callback.take() else { continue };
            deferred.catch(|| callback(ContextView::new(self), old, Some(new)));
            let mut state = cell.state.lock();
            if state.value.is_some() {
                state.callback = Some(callback);
            } else {
                drop(state);
                deferred.catch(|| drop(callback));
            }
        }
        deferred
    }
}
