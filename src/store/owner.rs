//! Owners: what each thread keeps for itself, what all share, and how owners come and go.

use std::cell::{Cell, RefCell};
use std::mem;
use std::ops::Deref;
use std::time::{Duration, Instant};

use ahash::RandomState;
use hashbrown::HashMap;

use super::block::{OpenBlock, PageEntry, Plan};
use super::counters::Counters;
use super::forwards::Forwards;
use super::gate::{Gate, Roll};
use super::key::{Hash, Seed};
use super::maps::Maps;
use super::pages::{Arena, Directory};
use super::sampler::{Profiler, Sampler};
use super::shared_map::EMPTY_MAP_BYTES;
use super::stamp::{HeldStamp, Stamps};
use super::survivors::Survivors;
use super::{ARC_BYTES, Exclusive, Full, Id, KINDS, capacity_bytes};
use crate::sync::{Arc, Mutex, MutexGuard, RaceCheckedCell};

/// What the owners of a store share besides it.
pub(crate) trait Tenant: Sized {
    /// The bits of its second word in which a [grouped](super::Class::grouped) node may differ from
    /// its neighbours.
    const NEARBY_BITS: u32;

    /// Runs once, on the thread that drops the last owner or shared handle.
    fn last_owner_dropped(owner: Owner<Self>);
}

struct House<T> {
    gate: Gate,
    shared: Arc<Shared>,
    tenant: T,
}

/// One of the owners of a store and its tenant. `Send`, but not `Sync`.
pub(crate) struct Owner<T: Tenant> {
    /// Taken only when the owner goes.
    store: mem::ManuallyDrop<Box<Store>>,
    house: Arc<House<T>>,
    /// Whether this is the last owner, and the tenant knows.
    is_closing: bool,
}

impl<T: Tenant> Owner<T> {
    pub(crate) fn new(tenant: T, profiler: Option<std::sync::Arc<Profiler>>) -> Self {
        let shared = Arc::new(Shared::new(Seed::new(T::NEARBY_BITS), profiler));
        let house = Arc::new(House { gate: Gate::default(), shared, tenant });
        let mut roll = house.gate.enter();
        Self::enrol(&house, &mut roll)
    }

    /// An owner that `roll` already counts.
    fn enrol(house: &Arc<House<T>>, roll: &mut Roll) -> Self {
        let shared = Arc::clone(&house.shared);
        let Desk { counters, arenas, sampler } = roll.parked.pop().unwrap_or_else(|| {
            let counters = std::sync::Arc::<Counters>::default();
            shared.counters.lock().push(counters.clone());
            Desk { counters, arenas: Default::default(), sampler: Sampler::new(&shared.profiler) }
        });
        let page_table = Cell::new(std::ptr::from_ref(shared.directory.lock().table()));
        let store = Box::new(Store {
            // SAFETY: a writer holds the gate's lock, as the caller does.
            stamps: unsafe { &*shared.settled.for_reading() }.stamps,
            seed: shared.seed.clone(),
            page_table,
            counters,
            sampler,
            maps: roll.maps.clone().map_or_else(Maps::default, Maps::joining),
            arenas: RefCell::new(arenas),
            shared,
        });
        Self { store: mem::ManuallyDrop::new(store), house: Arc::clone(house), is_closing: false }
    }

    #[inline(always)]
    pub(crate) fn tenant(&self) -> &T {
        &self.house.tenant
    }

    /// The right to rewrite and free nodes, unless another owner exists or can come.
    pub(crate) fn exclusive(&mut self) -> Option<Exclusive<'_>> {
        Exclusive::new(&mut self.store, self.house.gate.lock())
    }

    /// A handle through which any thread can become an owner.
    pub(crate) fn share(&self) -> SharedOwner<T> {
        self.roll_with_shared_maps().shared_handles += 1;
        SharedOwner(Arc::clone(&self.house))
    }

    fn roll_with_shared_maps(&self) -> MutexGuard<'_, Roll> {
        let maps = self.maps.share();
        let mut roll = self.house.gate.lock();
        roll.maps.get_or_insert_with(|| Arc::clone(maps));
        roll
    }

    /// Gives up ownership. The last owner gets itself back, and the tenant is not told.
    pub(crate) fn into_last(mut self) -> Option<Self> {
        let is_last = self.leave();
        self.is_closing = true;
        is_last.then_some(self)
    }

    /// Returns whether this is the last owner, which stays one. Any other must be dropped unused.
    fn leave(&mut self) -> bool {
        let mut roll = self.house.gate.lock();
        let is_last = roll.owners == 1 && roll.shared_handles == 0;
        if !is_last {
            let Store { counters, arenas, sampler, .. } = &mut **self.store;
            let (arenas, sampler) = (arenas.take(), mem::take(sampler));
            roll.parked.push(Desk { counters: counters.clone(), arenas, sampler });
            self.house.gate.leave(&mut roll);
        }
        is_last
    }

    /// The bytes that are in no arena and no map.
    pub(crate) fn bookkeeping_bytes(&self) -> usize {
        let roll = self.house.gate.lock();
        let owners = roll.owners * size_of::<Store>() + capacity_bytes(&roll.parked);
        drop(roll);
        let (shared, settled) = (&self.shared, self.settled());
        let counters = shared.counters.lock().len() * (64 + size_of::<Counters>());
        let directory = shared.directory.lock().heap_bytes();
        let parts = [
            2 * ARC_BYTES + size_of::<House<T>>() + size_of::<Shared>(),
            capacity_bytes(&shared.filled.lock()),
            usize::from(self.maps.is_shared()) * KINDS * EMPTY_MAP_BYTES,
            settled.survivors.heap_bytes(),
            settled.forwards.heap_bytes(),
            settled.wide_hashes.allocation_size(),
        ];
        owners + counters + directory + parts.iter().sum::<usize>()
    }
}

impl<T: Tenant> Clone for Owner<T> {
    fn clone(&self) -> Self {
        let mut roll = self.roll_with_shared_maps();
        roll.owners += 1;
        Self::enrol(&self.house, &mut roll)
    }
}

impl<T: Tenant> Drop for Owner<T> {
    fn drop(&mut self) {
        let is_last = !self.is_closing && self.leave();
        // SAFETY: this is the owner's last use.
        let store = unsafe { mem::ManuallyDrop::take(&mut self.store) };
        if is_last {
            let (store, house) = (mem::ManuallyDrop::new(store), Arc::clone(&self.house));
            T::last_owner_dropped(Self { store, house, is_closing: true });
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

/// Keeps a store alive without being an owner, and lets any thread become one.
pub(crate) struct SharedOwner<T: Tenant>(Arc<House<T>>);

impl<T: Tenant> SharedOwner<T> {
    pub(crate) fn enter(&self) -> Owner<T> {
        Owner::enrol(&self.0, &mut self.0.gate.enter())
    }

    /// Runs `work` with the only owner, or gives the number of owners that stayed past `timeout`.
    pub(crate) fn exclusively<R>(
        &self,
        timeout: Duration,
        work: impl FnOnce(Owner<T>) -> R,
    ) -> Result<R, usize> {
        let start = Instant::now();
        let outcome = self.0.gate.close(timeout).map(|_door| {
            let owner = Owner::enrol(&self.0, &mut self.0.gate.lock());
            work(owner)
        });
        if let Some(profiler) = &self.0.shared.profiler {
            profiler.recording.lock().pauses.add(start.elapsed());
        }
        outcome
    }
}

impl<T: Tenant> Clone for SharedOwner<T> {
    fn clone(&self) -> Self {
        self.0.gate.lock().shared_handles += 1;
        Self(Arc::clone(&self.0))
    }
}

impl<T: Tenant> Drop for SharedOwner<T> {
    fn drop(&mut self) {
        let mut roll = self.0.gate.lock();
        roll.shared_handles -= 1;
        if roll.shared_handles == 0 && roll.owners == 0 {
            roll.owners = 1;
            let last = Owner::enrol(&self.0, &mut roll);
            drop(roll);
            drop(last);
        }
    }
}

/// What an owner leaves for the next.
pub(super) struct Desk {
    counters: std::sync::Arc<Counters>,
    pub(super) arenas: [Arena; KINDS],
    sampler: Sampler,
}

/// One owner's way into the nodes. Its size does not depend on them.
pub(crate) struct Store {
    /// A copy of the settled ones.
    pub(super) stamps: Stamps,
    pub(super) seed: Seed,
    /// One of the tables of `shared.directory`. It has at least the survivors of the last collection.
    page_table: Cell<*const [PageEntry]>,
    pub(super) counters: std::sync::Arc<Counters>,
    pub(super) sampler: Sampler,
    pub(super) maps: Maps,
    pub(super) arenas: RefCell<[Arena; KINDS]>,
    pub(super) shared: Arc<Shared>,
}

// SAFETY: the page table is `Sync`, and `shared` keeps it alive.
unsafe impl Send for Store {}

pub(super) struct Shared {
    seed: Seed,
    pub(super) profiler: Option<std::sync::Arc<Profiler>>,
    directory: Mutex<Directory>,
    /// The reserved nodes that have content, in the order they got it. Locked while one gets it.
    pub(super) filled: Mutex<Vec<Id>>,
    /// Of every owner, present or parked.
    pub(super) counters: Mutex<Vec<std::sync::Arc<Counters>>>,
    /// Written only through `Exclusive`. Under loom it stands for the nodes and page tables too.
    pub(super) settled: RaceCheckedCell<Settled>,
}

// SAFETY: `settled` is written only while no other owner exists; all else is `Sync`.
unsafe impl Sync for Shared {}

pub(super) struct Settled {
    pub(super) stamps: Stamps,
    pub(super) held_stamps: Vec<HeldStamp>,
    pub(super) survivors: Survivors,
    pub(super) forwards: Forwards,
    /// How many nodes were ever forwarded.
    pub(super) forward_count: u64,
    /// The hashes of wide nodes that were patched, so that the next patch need not read them whole.
    pub(super) wide_hashes: HashMap<Id, Hash, RandomState>,
    pub(super) is_freed: bool,
}

impl Shared {
    fn new(seed: Seed, profiler: Option<std::sync::Arc<Profiler>>) -> Self {
        let held = HeldStamp::take();
        let settled = RaceCheckedCell::new(Settled {
            stamps: Stamps::new(held.get(), held.get(), 0),
            held_stamps: vec![held],
            survivors: Survivors::default(),
            forwards: Forwards::default(),
            forward_count: 0,
            wide_hashes: HashMap::default(),
            is_freed: false,
        });
        let (directory, filled, counters) = Default::default();
        Self { seed, profiler, directory, filled, counters, settled }
    }
}

impl Store {
    #[inline(always)]
    pub(super) fn settled(&self) -> &Settled {
        // SAFETY: a writer needs `&mut` of the only store, so none exists while this one is borrowed.
        unsafe { &*self.shared.settled.for_reading() }
    }

    /// The page table as this owner last saw it.
    #[inline(always)]
    pub(super) fn page_table(&self) -> &[PageEntry] {
        // Lets loom see that this reads what a collection frees.
        self.shared.settled.for_reading();
        // SAFETY: only `take_directory` takes the directory's tables away, and it needs `&mut self`.
        unsafe { &*self.page_table.get() }
    }

    /// The directory, whose newest page table this owner takes up.
    pub(super) fn directory(&self) -> impl Deref<Target = Directory> {
        let directory = self.shared.directory.lock();
        self.page_table.set(directory.table());
        directory
    }

    pub(super) fn open_block(&self, plan: Plan) -> Result<OpenBlock, Full> {
        let mut directory = self.shared.directory.lock();
        directory
            .open(plan, Some(self.stamps.given[0]))
            .inspect(|_| self.page_table.set(directory.table()))
    }

    /// # Safety
    /// No other store of the context exists or can be made meanwhile.
    pub(super) unsafe fn take_directory(&mut self, new: Directory) -> Directory {
        self.page_table.set(new.table());
        mem::replace(&mut self.shared.directory.lock(), new)
    }
}
