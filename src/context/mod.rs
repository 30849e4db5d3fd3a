//! The context: who owns it, and what its owners share.

mod callees;
mod keyed;
mod layout;
mod list;
mod modules;
mod nodes;
mod reading;
mod shared;
mod stats;
mod teardown;
mod type_checks;
mod uses;
mod value_cells;
mod value_handles;
mod view;

use std::cell::{Cell, RefCell};
use std::fmt;

use ahash::RandomState;
use hashbrown::{HashMap, HashSet};

pub(crate) use callees::{Callee, Callees, IntrinsicMemo, KnownCallees};
pub use layout::DataLayout;
pub(crate) use layout::presets;
pub use list::List;
pub(crate) use modules::{ModuleTable, SharedModule};
pub use reading::{AttributeIter, AttributeSets};
pub use shared::SharedContext;
pub use stats::{KindStats, Stats};
pub use teardown::{KindTeardown, TeardownReport};
pub(crate) use type_checks::{Numbered, int_type_id};
pub(crate) use uses::{Use, UseIndex};
pub use value_handles::{TrackingHandle, ValueEvent, Watcher, WeakHandle};
pub use view::ContextView;

use crate::store::{Id, Owner, Profiler};
use crate::sync::Mutex;

/// One owner of a context, which interns types, constants and metadata, and owns modules.
///
/// Equal values get equal handles, from any owner and by any route. To use the context on another
/// thread, `clone` this and send the clone, or for a pool of workers see [`SharedContext`]. The last
/// owner to go frees everything.
///
/// ```
/// use llvm_context::LlvmContext;
///
/// let cx = LlvmContext::new();
/// let double = cx.const_f64(0.5)?;
///
/// let worker = cx.clone();
/// let again = std::thread::spawn(move || worker.const_f64(0.5)).join().unwrap()?;
/// assert_eq!(double, again);
/// # Ok::<(), llvm_context::Error>(())
/// ```
///
/// An owner belongs to one thread at a time, which is what lets it work without locks:
///
/// ```compile_fail,E0277
/// let cx = llvm_context::LlvmContext::new();
/// std::thread::scope(|scope| _ = scope.spawn(|| cx.const_f64(0.5)));
/// ```
///
/// What is read from an owner borrows it, and so cannot be kept across a collection, a replacement
/// or the owner's drop, nor be sent to another thread:
///
/// ```compile_fail,E0502
/// let mut cx = llvm_context::LlvmContext::new();
/// let kind = cx.constant_kind(cx.const_bytes("text").unwrap());
/// cx.collect().unwrap();
/// drop(kind);
/// ```
///
/// ```compile_fail,E0502
/// let mut cx = llvm_context::LlvmContext::new();
/// let module = cx.module(cx.add_module("demo")).unwrap();
/// let [old, new] = ["old", "new"].map(|name| module.reserve(name, 0).unwrap());
/// cx.replace_global(old, new).unwrap();
/// module.get("new").unwrap();
/// ```
///
/// ```compile_fail,E0505
/// let cx = llvm_context::LlvmContext::new();
/// let name: &[u8] = cx.module(cx.add_module("demo")).unwrap().name().unwrap();
/// drop(cx);
/// assert_eq!(name, b"demo");
/// ```
///
/// ```compile_fail,E0277
/// let cx = llvm_context::LlvmContext::new();
/// let module = cx.module(cx.add_module("demo")).unwrap();
/// std::thread::scope(|scope| _ = scope.spawn(move || module.handle()));
/// ```
pub struct LlvmContext {
    pub(crate) store: Owner<Records>,
    /// What this owner has worked out about types.
    type_traits: RefCell<HashMap<Id, reading::Traits, RandomState>>,
    measures: RefCell<layout::Measures>,
    /// The steps that folds may still take, while this owner reads a text.
    pub(crate) fold_steps: Cell<Option<u64>>,
    /// The module that this owner last started a body for. Finding it again writes nothing shared.
    pub(crate) recent_home: RefCell<Option<SharedModule>>,
    known_callees: RefCell<KnownCallees>,
}

/// What a context holds besides nodes.
#[derive(Default)]
pub(crate) struct Records {
    pub(crate) modules: ModuleTable,
    /// Counts the edits of symbols that calls must follow. Not loom's: it orders nothing.
    pub(crate) callee_changes: std::sync::atomic::AtomicU32,
    pub(crate) value_cells: value_cells::ValueCells,
    /// Made when users are first asked for, and dropped by a collection.
    pub(crate) uses: Mutex<Option<Box<UseIndex>>>,
    /// Opaque structs that another named struct holds by value. Its lock is held while a body is
    /// set, so that two threads cannot close a cycle between them.
    pub(crate) embedded_structs: Mutex<HashSet<Id, RandomState>>,
}

impl LlvmContext {
    /// Makes an empty context.
    pub fn new() -> Self {
        Self::profiled_by(None)
    }

    pub(crate) fn profiled_by(profiler: Option<std::sync::Arc<Profiler>>) -> Self {
        Self::from_owner(Owner::new(Records::default(), profiler))
    }

    fn from_owner(store: Owner<Records>) -> Self {
        Self {
            store,
            type_traits: RefCell::default(),
            measures: RefCell::default(),
            fold_steps: Cell::new(None),
            recent_home: RefCell::default(),
            known_callees: RefCell::default(),
        }
    }

    /// The bytes that are in no node, map or module.
    pub(crate) fn bookkeeping_bytes(&self) -> usize {
        let records = self.records();
        let parts = [
            self.store.bookkeeping_bytes(),
            self.type_traits.borrow().allocation_size(),
            self.measures.borrow().heap_bytes(),
            self.known_callees.borrow().heap_bytes(),
            records.value_cells.heap_bytes(),
        ];
        let embedded = records.embedded_structs.lock().allocation_size();
        let uses = records.uses.lock().as_ref().map_or(0, |index| index.heap_bytes());
        parts.iter().sum::<usize>() + embedded + uses
    }

    /// Empties this owner's caches, which are keyed by id.
    pub(crate) fn forget_type_facts(&self) {
        self.type_traits.take();
        self.measures.take();
        self.known_callees.take();
    }

    #[inline(always)]
    pub(crate) fn records(&self) -> &Records {
        self.store.tenant()
    }
}

impl Default for LlvmContext {
    fn default() -> Self {
        Self::new()
    }
}

/// Another owner of the same context.
impl Clone for LlvmContext {
    fn clone(&self) -> Self {
        Self::from_owner(self.store.clone())
    }
}

impl fmt::Debug for LlvmContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LlvmContext").finish_non_exhaustive()
    }
}
