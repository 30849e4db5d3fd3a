//! Owners: what each thread keeps for itself, what all share, and how owners come and go.

use std::cell::{RefCell, UnsafeCell};
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;

use ahash::RandomState;
use hashbrown::{HashMap, HashTable};

use super::annex::Annex;
use super::counters::Counters;
use super::forwards::Forwards;
use super::map::LocalMap;
use super::pages::{Directory, View};
use super::sampler::{Profiler, Sampler};
use super::shard::Shards;
use super::stamp::{HeldStamp, Stamp};
use super::table::Hash;
use super::write::Arena;
use super::{Exclusive, Id, KINDS, capacity_bytes};
use crate::sync::atomic::{AtomicUsize, Ordering};
use crate::sync::{Arc, Mutex, RaceCheckedCell};

/// What the owners of a store share besides it.
pub(crate) trait Tenant: Sized {
    /// Runs once, on the thread of the last owner to be dropped.
    fn last_owner_dropped(owner: Owner<Self>);
}

/// One of the owners of a store and its tenant. `Send`, but not `Sync`.
pub(crate) struct Owner<T: Tenant> {
    /// Taken only when the owner goes.
    store: ManuallyDrop<Box<Store>>,
    tenant: ManuallyDrop<std::sync::Arc<T>>,
}

impl<T: Tenant> Owner<T> {
    pub(crate) fn new(tenant: T, profiler: Option<std::sync::Arc<Profiler>>) -> Self {
        Self::from_parts(Store::new(profiler), std::sync::Arc::new(tenant))
    }

    fn from_parts(store: Box<Store>, tenant: std::sync::Arc<T>) -> Self {
        Self { store: ManuallyDrop::new(store), tenant: ManuallyDrop::new(tenant) }
    }

    #[inline(always)]
    pub(crate) fn tenant(&self) -> &T {
        &self.tenant
    }

    /// The right to rewrite and free nodes, unless there is another owner.
    pub(crate) fn exclusive(&mut self) -> Option<Exclusive<'_>> {
        Exclusive::new(&mut self.store)
    }

    /// Gives up ownership. The last owner gets itself back, and the tenant is not told.
    pub(crate) fn into_last(self) -> Option<Self> {
        // SAFETY: `ManuallyDrop` keeps the owner from being used or dropped again.
        unsafe { ManuallyDrop::new(self).leave() }
    }

    /// # Safety
    /// `self` is neither used nor dropped afterwards.
    unsafe fn leave(&mut self) -> Option<Self> {
        // SAFETY: the caller's promise.
        let (mut store, tenant) =
            unsafe { (ManuallyDrop::take(&mut self.store), ManuallyDrop::take(&mut self.tenant)) };
        (!store.is_closing && store.leave()).then(|| Self::from_parts(store, tenant))
    }
}

impl<T: Tenant> Clone for Owner<T> {
    fn clone(&self) -> Self {
        Self::from_parts(self.store.join(), std::sync::Arc::clone(&self.tenant))
    }
}

impl<T: Tenant> Drop for Owner<T> {
    fn drop(&mut self) {
        // SAFETY: this is the owner's last use.
        if let Some(last) = unsafe { self.leave() } {
            T::last_owner_dropped(last);
        }
    }
}

impl<T: Tenant> Deref for Owner<T> {
    type Target = Store;

    #[inline(always)]
    fn deref(&self) -> &Store {
        &self.store
    }
}

/// One owner's way into the nodes. Its `UnsafeCell`s are borrowed only for the length of one
/// method, which calls nothing that borrows the same cell.
pub(crate) struct Store {
    pub(super) stamps: Stamps,
    pub(super) seed: RandomState,
    /// By page: as much of it as this owner has seen published.
    pub(super) views: UnsafeCell<Vec<View>>,
    pub(super) counters: std::sync::Arc<Counters>,
    pub(super) sampler: Sampler,
    pub(super) maps: [LocalMap; KINDS],
    pub(super) arenas: UnsafeCell<[Arena; KINDS]>,
    /// By reservation: the contents that this owner has seen.
    pub(super) contents: RefCell<Vec<Option<View>>>,
    pub(super) shared: Arc<Shared>,
    is_closing: bool,
}

/// Changes only while there is one owner, so each owner has a copy.
#[derive(Clone, Copy)]
pub(super) struct Stamps {
    /// Handles with this stamp are live and not replaced. Zero if that holds of no stamp.
    pub(super) trusted: u32,
    /// The stamp of every handle, until the first replacement or collection.
    pub(super) only: Option<Stamp>,
    /// The stamp of immediates, which never go stale.
    pub(super) first: Stamp,
    /// The stamp of new nodes.
    pub(super) latest: Stamp,
}

pub(super) struct Shared {
    owners: AtomicUsize,
    pub(super) directory: Mutex<Directory>,
    pub(super) annex: Mutex<Annex>,
    /// By kind: the map, unless it is empty or the sole owner has it.
    pub(super) shards: Mutex<[Option<std::sync::Arc<Shards>>; KINDS]>,
    pub(super) roster: Mutex<Roster>,
    /// Written only through `Exclusive`. Under loom it stands for the nodes' memory too.
    pub(super) settled: RaceCheckedCell<Settled>,
}

// SAFETY: `settled` is written only while no other owner exists; all else is behind locks.
unsafe impl Sync for Shared {}

pub(super) struct Settled {
    /// Each survivor's view holds that node alone.
    pub(super) survivors: HashTable<View>,
    pub(super) forwards: Forwards,
    /// How many nodes were ever forwarded.
    pub(super) forward_count: u64,
    /// The hashes of wide nodes that were patched, so that the next patch need not read them whole.
    pub(super) wide_hashes: HashMap<Id, Hash, RandomState>,
    pub(super) held_stamps: Vec<HeldStamp>,
    pub(super) is_freed: bool,
}

#[derive(Default)]
pub(super) struct Roster {
    /// Of every owner, present or parked.
    pub(super) counters: Vec<std::sync::Arc<Counters>>,
    /// What dropped owners left for the next clones, so that cloning in a loop takes no more memory.
    pub(super) parked: Vec<(std::sync::Arc<Counters>, [Arena; KINDS])>,
}

impl Store {
    fn new(profiler: Option<std::sync::Arc<Profiler>>) -> Box<Self> {
        let held = HeldStamp::take();
        let stamp = held.get();
        let settled = Settled {
            survivors: HashTable::new(),
            forwards: Forwards::default(),
            forward_count: 0,
            wide_hashes: HashMap::default(),
            held_stamps: vec![held],
            is_freed: false,
        };
        let shared = Arc::new(Shared {
            owners: AtomicUsize::new(1),
            directory: Mutex::default(),
            annex: Mutex::default(),
            shards: Mutex::new(Default::default()),
            roster: Mutex::default(),
            settled: RaceCheckedCell::new(settled),
        });
        // Loom replays each execution, and must meet the same shards every time.
        let seed =
            if cfg!(loom) { RandomState::with_seeds(1, 2, 3, 4) } else { RandomState::new() };
        let stamps =
            Stamps { trusted: stamp.get(), only: Some(stamp), first: stamp, latest: stamp };
        Self::enrol(shared, stamps, seed, profiler, true)
    }

    fn join(&self) -> Box<Self> {
        self.share_maps();
        // The new owner reaches another thread only through something that synchronises.
        self.shared.owners.fetch_add(1, Ordering::Relaxed);
        let profiler = self.profiler().cloned();
        Self::enrol(Arc::clone(&self.shared), self.stamps, self.seed.clone(), profiler, false)
    }

    fn enrol(
        shared: Arc<Shared>,
        stamps: Stamps,
        seed: RandomState,
        profiler: Option<std::sync::Arc<Profiler>>,
        is_sole: bool,
    ) -> Box<Self> {
        let mut roster = shared.roster.lock();
        let (counters, arenas) = roster.parked.pop().unwrap_or_else(|| {
            let counters = std::sync::Arc::<Counters>::default();
            roster.counters.push(counters.clone());
            (counters, Default::default())
        });
        drop(roster);
        Box::new(Self {
            stamps,
            seed,
            sampler: Sampler::new(profiler),
            views: UnsafeCell::default(),
            counters,
            maps: std::array::from_fn(|_| LocalMap::new(is_sole)),
            arenas: UnsafeCell::new(arenas),
            contents: RefCell::default(),
            shared,
            is_closing: false,
        })
    }

    /// Whether no other owner exists. None can then appear except through this one.
    pub(super) fn is_sole(&self) -> bool {
        // Acquire, to see all that departed owners did.
        self.shared.owners.load(Ordering::Acquire) == 1
    }

    /// The bytes that are in no arena and no map. Other owners are taken to be as large as this one.
    pub(crate) fn bookkeeping_bytes(&self) -> usize {
        // SAFETY: the borrow ends within this line.
        let views = capacity_bytes(unsafe { &*self.views.get() });
        let own = size_of::<Self>() + views + capacity_bytes(&self.contents.borrow());
        let mut bytes = size_of::<Shared>() + own * self.shared.owners.load(Ordering::Relaxed);
        bytes += self.shared.directory.lock().heap_bytes();
        bytes += self.shared.annex.lock().heap_bytes();
        let (settled, roster) = (self.settled(), self.shared.roster.lock());
        bytes += roster.counters.len() * (align_of::<Counters>() + size_of::<Counters>())
            + capacity_bytes(&roster.parked);
        bytes += settled.survivors.allocation_size() + settled.wide_hashes.allocation_size();
        bytes + settled.forwards.heap_bytes()
    }

    /// Returns whether this was the last owner. If not, the store must be dropped unused.
    fn leave(&mut self) -> bool {
        if !self.is_sole() {
            self.park();
            // Release hands this owner's work to the last one, and Acquire takes the others'.
            if self.shared.owners.fetch_sub(1, Ordering::AcqRel) != 1 {
                return false;
            }
            self.shared.owners.store(1, Ordering::Relaxed);
        }
        self.is_closing = true;
        true
    }

    fn park(&mut self) {
        self.counters.kinds.iter().for_each(|kind| kind.table_bytes.set(0));
        let mut roster = self.shared.roster.lock();
        roster.parked.push((self.counters.clone(), mem::take(self.arenas.get_mut())));
    }

    #[inline(always)]
    pub(super) fn settled(&self) -> &Settled {
        // SAFETY: a writer needs `&mut` of the only store, so none exists while this one is borrowed.
        unsafe { &*self.shared.settled.for_reading() }
    }
}
