//! The thread-safe record of passes.
//!
//! One mutex guards all of it, and no user code runs under that mutex: listeners are called, and
//! descriptions and listeners are dropped, only after it is released. The `Arc`s here are std's
//! even under loom, as they only share immutable data.

use std::any::TypeId;
use std::sync::Arc;

use super::catalog::{Argument, Catalog, GroupInfo};
use super::initialize::Initializers;
use super::{AnalysisGroup, Pass, PassInfoRef};
use crate::Result;
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Condvar, Mutex, MutexGuard};

/// A record of passes and analysis groups that any number of threads may use.
///
/// ```
/// use llvm_context::pass::{GlobalDce, PassRegistry};
///
/// let registry = PassRegistry::new();
/// registry.initialize::<GlobalDce>()?;
/// assert!(registry.find_by_argument("globaldce").is_some());
///
/// registry.shutdown();
/// assert!(registry.passes().is_empty());
/// # Ok::<(), llvm_context::Error>(())
/// ```
pub struct PassRegistry {
    pub(super) state: Mutex<State>,
    /// Signalled whenever an initialiser ends, well or badly.
    pub(super) initializer_ended: Condvar,
    /// Counts changes of the catalog. Written under the mutex, and read without it only to learn
    /// whether taking it is needed.
    version: AtomicU64,
}

#[derive(Default)]
pub(super) struct State {
    /// `None` while empty, so that a registry that has been shut down owns no memory.
    catalog: Option<Arc<Catalog>>,
    listeners: Vec<(ListenerId, Arc<Listener>)>,
    pub(super) shutdowns: u64,
    pub(super) initializers: Initializers,
}

type Listener = dyn Fn(&PassRegistry, &PassInfoRef) + Send + Sync;

/// A registration of which some listeners have yet to hear.
pub(super) struct Notice {
    info: PassInfoRef,
    listeners: Vec<ListenerId>,
}

/// Names a listener, for [`PassRegistry::remove_listener`]. No two are ever equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListenerId(u64);

impl Default for PassRegistry {
    fn default() -> Self {
        Self::new()
    }
}

impl PassRegistry {
    /// An empty, private registry.
    pub fn new() -> Self {
        Self {
            state: Mutex::new(State::default()),
            initializer_ended: Condvar::default(),
            version: AtomicU64::new(0),
        }
    }

    /// The process-wide registry. It starts empty.
    pub fn global() -> &'static Self {
        crate::sync::lazy_static!(static GLOBAL: PassRegistry = PassRegistry::new());
        &GLOBAL
    }

    /// Adds a [`PassInfo`](super::PassInfo), owned or `&'static`, and tells the listeners. What it
    /// requires is left alone; [`initialize`](Self::initialize) registers that too.
    ///
    /// Fails if the argument or the type is taken, or if it would give a group a second default.
    pub fn register(&self, info: impl Into<PassInfoRef>) -> Result<PassInfoRef> {
        let info = info.into();
        let mut state = self.state.lock();
        let notice = self.insert(&mut state, &info)?;
        self.announce(state, vec![notice]);
        Ok(info)
    }

    /// Removes a pass, and returns its description if it was there.
    pub fn unregister(&self, argument: &str) -> Option<PassInfoRef> {
        let mut state = self.state.lock();
        let info = state.catalog()?.by_argument(Argument::new(argument))?.clone();
        self.catalog_mut(&mut state).remove(info.pass_type());
        Some(info)
    }

    /// Adds the group `G`, before or after its implementations. Fails if it is there already.
    pub fn register_group<G: AnalysisGroup + ?Sized>(&self) -> Result<()> {
        self.catalog_mut(&mut self.state.lock()).insert_group(TypeId::of::<G>(), G::NAME)
    }

    /// The description of the pass `P`.
    pub fn find<P: Pass>(&self) -> Option<PassInfoRef> {
        self.find_by_type(TypeId::of::<P>())
    }

    /// The description of the pass with this type.
    #[inline]
    pub fn find_by_type(&self, pass: TypeId) -> Option<PassInfoRef> {
        self.state.lock().catalog()?.by_type(pass).cloned()
    }

    /// The description of the pass with this argument.
    #[inline]
    pub fn find_by_argument(&self, argument: &str) -> Option<PassInfoRef> {
        let argument = Argument::new(argument);
        self.state.lock().catalog()?.by_argument(argument).cloned()
    }

    /// A way for one thread to make many look-ups without taking a lock.
    pub fn lookup(&self) -> PassLookup<'_> {
        let state = self.state.lock();
        let version = self.version.load(Ordering::Relaxed);
        PassLookup { registry: self, version, catalog: state.catalog.clone() }
    }

    /// Every pass, sorted by argument.
    pub fn passes(&self) -> Vec<PassInfoRef> {
        self.state.lock().catalog().map(Catalog::passes).unwrap_or_default()
    }

    /// The group `G`, if it is registered.
    pub fn group<G: AnalysisGroup + ?Sized>(&self) -> Option<GroupInfo> {
        let state = self.state.lock();
        let (_, info) = state.catalog()?.groups().find(|entry| entry.0 == TypeId::of::<G>())?;
        Some(info)
    }

    /// Every registered group, sorted by name.
    pub fn groups(&self) -> Vec<GroupInfo> {
        let state = self.state.lock();
        state.catalog().into_iter().flat_map(Catalog::groups).map(|entry| entry.1).collect()
    }

    /// Calls `listener` after each later registration, on the thread that made it. The listener
    /// may use the registry.
    pub fn add_listener(
        &self,
        listener: impl Fn(&Self, &PassInfoRef) + Send + Sync + 'static,
    ) -> ListenerId {
        self.state.lock().add_listener(Arc::new(listener))
    }

    /// As [`add_listener`](Self::add_listener), and also calls `listener` for each pass that is
    /// there already. It hears of every pass exactly once, whatever other threads are doing.
    pub fn add_listener_and_enumerate(
        &self,
        listener: impl Fn(&Self, &PassInfoRef) + Send + Sync + 'static,
    ) -> ListenerId {
        let mut state = self.state.lock();
        let id = state.add_listener(Arc::new(listener));
        let passes = state.catalog().map(Catalog::passes).unwrap_or_default();
        drop(state);
        passes.iter().for_each(|info| self.tell(id, info));
        id
    }

    /// Removes a listener, and says whether it was still there. This never waits: a call that
    /// another thread has begun goes on, and the listener is dropped when that call ends.
    pub fn remove_listener(&self, id: ListenerId) -> bool {
        let mut state = self.state.lock();
        let position = state.listeners.iter().position(|entry| entry.0 == id);
        let removed = position.map(|position| state.listeners.remove(position));
        drop(state);
        removed.is_some()
    }

    /// Drops every pass, group and listener. The registry can then be used as if it were new.
    pub fn shutdown(&self) {
        let mut state = self.state.lock();
        let contents = (state.catalog.take(), std::mem::take(&mut state.listeners));
        state.shutdowns += 1;
        self.version.fetch_add(1, Ordering::Relaxed);
        drop(state);
        drop(contents);
    }

    /// Adds a pass, and says whom to tell: the listeners of this moment.
    pub(super) fn insert(&self, state: &mut State, info: &PassInfoRef) -> Result<Notice> {
        self.catalog_mut(state).insert(info)?;
        let listeners = state.listeners.iter().map(|entry| entry.0).collect();
        Ok(Notice { info: info.clone(), listeners })
    }

    /// Tells the listeners, unless this thread is inside an initialiser. Then they are told when
    /// that ends, since one of them might want the very pass that is being initialised.
    pub(super) fn announce(&self, mut state: MutexGuard<'_, State>, notices: Vec<Notice>) {
        if let Some(deferred) = state.initializers.deferred_notices() {
            return deferred.extend(notices);
        }
        drop(state);
        for Notice { info, listeners } in notices {
            listeners.into_iter().for_each(|id| self.tell(id, &info));
        }
    }

    pub(super) fn catalog_mut<'a>(&self, state: &'a mut State) -> &'a mut Catalog {
        self.version.fetch_add(1, Ordering::Relaxed);
        Arc::make_mut(state.catalog.get_or_insert_default())
    }

    /// Calls a listener, unless an earlier call has removed it.
    fn tell(&self, id: ListenerId, info: &PassInfoRef) {
        let listener = self.state.lock().listeners.iter().find(|entry| entry.0 == id).cloned();
        if let Some((_, listener)) = listener {
            listener(self, info);
        }
    }
}

impl State {
    #[inline]
    pub(super) fn catalog(&self) -> Option<&Catalog> {
        self.catalog.as_deref()
    }

    fn add_listener(&mut self, listener: Arc<Listener>) -> ListenerId {
        // Process-wide, so that one registry's id removes nothing from another.
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        let id = ListenerId(NEXT.fetch_add(1, Ordering::Relaxed));
        self.listeners.push((id, listener));
        id
    }
}

/// One thread's view of a [`PassRegistry`]. Its answers are as current as the registry's own, but
/// it takes the lock only after a change. It keeps the passes that it last saw alive.
pub struct PassLookup<'a> {
    registry: &'a PassRegistry,
    version: u64,
    catalog: Option<Arc<Catalog>>,
}

impl PassLookup<'_> {
    /// The description of the pass with this type.
    #[inline]
    pub fn find_by_type(&mut self, pass: TypeId) -> Option<&PassInfoRef> {
        self.current()?.by_type(pass)
    }

    /// The description of the pass with this argument.
    #[inline]
    pub fn find_by_argument(&mut self, argument: &str) -> Option<&PassInfoRef> {
        self.current()?.by_argument(Argument::new(argument))
    }

    #[inline]
    fn current(&mut self) -> Option<&Catalog> {
        if self.registry.version.load(Ordering::Relaxed) != self.version {
            *self = self.registry.lookup();
        }
        self.catalog.as_deref()
    }
}
