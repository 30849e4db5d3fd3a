//! The map of one kind while it has several owners. A hit takes no lock and writes nothing.
//!
//! A bucket is one cache line: seven entries, and a control word with a tag for each. An entry goes
//! into the first bucket from its home that is not full, so a search ends at such a bucket. To add
//! an entry, a thread locks that bucket by swapping the control word that its search saw. If that
//! works, nothing has changed since, and the key is still absent.
//!
//! The table doubles in place, by gaining a segment as large as all before it, so no memory is
//! outgrown. Each control word names the size that it belongs to. The thread that doubles first
//! spoils them all, and then moves entries. A search meanwhile can miss an entry but cannot find a
//! wrong one, and it sees from the control word that it must wait and look again.

use super::Id;
use super::key::{Entry, Hash};
use crate::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use crate::sync::{self, Mutex};

/// Under loom a few calls must reach overflow and growth.
const SLOTS: usize = if cfg!(loom) { 2 } else { 7 };
/// A table has 2^level buckets. No index reaches this, since there are fewer ids.
const MAX_LEVEL: usize = if cfg!(loom) { 8 } else { 32 };

/// The top bit of each tag, which says that the slot is taken.
const TAKEN: u64 = 0x0080_8080_8080_8080 >> (8 * (7 - SLOTS));
const LEVEL_SHIFT: u32 = 56;
const LOCKED: u64 = 1 << 62;
/// No table has the level 0.
const LEVEL: u64 = 63 << LEVEL_SHIFT;

#[repr(align(64))]
struct Bucket {
    control: AtomicU64,
    entries: [AtomicU64; SLOTS],
}

#[inline(always)]
fn is_full(control: u64) -> bool {
    control & 0x80 << (8 * (SLOTS - 1)) != 0
}

#[inline(always)]
fn taken_slots(control: u64) -> usize {
    ((!control & TAKEN | 0x80 << (8 * SLOTS)).trailing_zeros() / 8) as usize
}

fn empty_control(level: u32) -> u64 {
    u64::from(level) << LEVEL_SHIFT
}

/// The home bucket, before it is cut to the table's size, and the tag. The high bits are mixed in,
/// since the low ones of grouped nodes differ too little for a search that goes bucket by bucket.
#[inline(always)]
fn spread(hash: Hash) -> (usize, u64) {
    ((hash ^ hash >> 12) as usize, u64::from(hash >> 24 | 0x80))
}

impl Bucket {
    /// Fills the first free slot, and ends any lock. Returns whether the bucket is full now.
    #[inline(always)]
    fn push(&self, control: u64, entry: Entry) -> bool {
        let slot = taken_slots(control);
        self.entries[slot].store(entry.pack(), Ordering::Release);
        self.control.store(control | spread(entry.hash).1 << (8 * slot), Ordering::Release);
        slot + 1 == SLOTS
    }

    /// Empties the bucket, and then visits what it had. Returns whether it was full.
    #[inline(always)]
    fn drain(&self, level: u32, mut visit: impl FnMut(Entry)) -> bool {
        let control = self.control.load(Ordering::Relaxed);
        self.control.store(empty_control(level), Ordering::Release);
        // An entry that comes back takes a slot that has been read.
        let entries = self.entries[..taken_slots(control)].iter();
        entries.for_each(|entry| visit(Entry::unpack(entry.load(Ordering::Relaxed))));
        is_full(control)
    }

    /// Keeps any more entries out, once the one that is going in is there.
    fn spoil(&self) {
        loop {
            let control = self.control.load(Ordering::Acquire) & !LOCKED;
            if is_full(control) || self.swap(control, control & !LEVEL) {
                return;
            }
            sync::yield_now();
        }
    }

    #[inline(always)]
    fn swap(&self, seen: u64, new: u64) -> bool {
        self.control.compare_exchange(seen, new, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }
}

/// Where a search for an absent key ended. The bucket is full if all are.
#[derive(Clone, Copy)]
pub(super) struct Vacancy<'a> {
    bucket: &'a Bucket,
    control: u64,
    level: u32,
}

/// A bucket that this thread has locked. Dropping it unlocks it, unchanged.
pub(super) struct Locked<'a> {
    bucket: &'a Bucket,
    control: u64,
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.bucket.control.store(self.control, Ordering::Release);
    }
}

/// Why the table cannot take an entry just now.
pub(super) enum Obstacle {
    /// Another thread is adding to the same bucket, or is doubling the table.
    Busy,
    /// The table of this level must double first.
    Crowded(u32),
}

/// The table at one level, whose origins are set: this thread set them, or has seen the level.
#[derive(Clone, Copy)]
struct Buckets<'a> {
    origins: &'a [AtomicPtr<Bucket>; MAX_LEVEL],
    level: u32,
}

impl<'a> Buckets<'a> {
    /// The bucket at `index`, cut to the table's size.
    #[inline(always)]
    fn at(self, index: usize) -> &'a Bucket {
        let index = index & ((1 << self.level) - 1);
        let origin = self.origins[(index as u32 | 1).ilog2() as usize].load(Ordering::Relaxed);
        // SAFETY: the origin of an index within the level is set, and segments go only with the map.
        unsafe { &*origin.wrapping_add(index) }
    }

    /// Adds an entry while no other thread can. Returns whether that filled a bucket.
    #[inline(always)]
    fn place(self, entry: Entry) -> bool {
        let mut index = spread(entry.hash).0;
        loop {
            let bucket = self.at(index);
            let control = bucket.control.load(Ordering::Relaxed);
            if !is_full(control) {
                return bucket.push(control, entry);
            }
            index = index.wrapping_add(1);
        }
    }
}

pub(super) struct SharedMap {
    level: AtomicU32,
    /// Bucket `i` lies at `i` from `origins[log2(i)]`. Each is set before the level that needs it.
    origins: [AtomicPtr<Bucket>; MAX_LEVEL],
    growth: Growth,
}

/// What changes often, on a line apart from what every search reads.
#[repr(align(64))]
struct Growth {
    full_buckets: AtomicUsize,
    /// Locked while the table doubles.
    segments: Mutex<Vec<Vec<Bucket>>>,
}

impl SharedMap {
    /// A map of `entries`, of which there are `count`.
    pub(super) fn new(count: usize, entries: impl Iterator<Item = Entry>) -> Self {
        let level = (count * 3 / 2).div_ceil(SLOTS).next_power_of_two().ilog2().max(1);
        let mut segment = new_segment(1 << level, level);
        let map = Self {
            level: AtomicU32::new(level),
            origins: std::array::from_fn(|_| AtomicPtr::new(segment.as_mut_ptr())),
            growth: Growth {
                full_buckets: AtomicUsize::new(0),
                segments: Mutex::new(vec![segment]),
            },
        };
        let full = entries.take(count).filter(|entry| map.buckets().place(*entry)).count();
        map.growth.full_buckets.store(full, Ordering::Relaxed);
        map
    }

    #[inline(always)]
    fn buckets(&self) -> Buckets<'_> {
        Buckets { origins: &self.origins, level: self.level.load(Ordering::Acquire) }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: Hash) {
        super::prefetch(self.buckets().at(spread(hash).0));
    }

    /// Looks for an id that has `hash` and is wanted. It may miss one while the table doubles.
    #[inline(always)]
    pub(super) fn search(
        &self,
        hash: Hash,
        is_wanted: impl Fn(Id) -> bool,
    ) -> Result<Id, Vacancy<'_>> {
        let (buckets, (home, tag)) = (self.buckets(), spread(hash));
        let (level, mut distance) = (buckets.level, 0);
        loop {
            let bucket = buckets.at(home.wrapping_add(distance));
            let control = bucket.control.load(Ordering::Acquire);
            let differences = control ^ (tag * 0x0101_0101_0101_0101);
            let mut equal = differences.wrapping_sub(0x0101_0101_0101_0101) & !differences & TAKEN;
            while equal != 0 {
                let slot = &bucket.entries[equal.trailing_zeros() as usize / 8];
                let entry = Entry::unpack(slot.load(Ordering::Acquire));
                if entry.hash == hash && is_wanted(entry.id) {
                    return Ok(entry.id);
                }
                equal &= equal - 1;
            }
            distance += 1;
            if !is_full(control) || distance >> level != 0 {
                return Err(Vacancy { bucket, control, level });
            }
        }
    }

    /// Whether the search that ended at `vacancy` cannot have missed its key.
    #[inline]
    pub(super) fn confirms(&self, vacancy: Vacancy<'_>) -> Result<(), Obstacle> {
        if is_full(vacancy.control) {
            return Err(Obstacle::Crowded(vacancy.level));
        }
        let level_now = vacancy.bucket.control.load(Ordering::Acquire) & LEVEL;
        if level_now == empty_control(vacancy.level) { Ok(()) } else { Err(Obstacle::Busy) }
    }

    /// Locks the bucket for a new entry, unless anything has changed since the search.
    #[inline(always)]
    pub(super) fn lock<'a>(&'a self, vacancy: Vacancy<'a>) -> Result<Locked<'a>, Obstacle> {
        let Vacancy { bucket, control, level } = vacancy;
        if is_full(control) {
            return Err(Obstacle::Crowded(level));
        }
        let is_as_seen = control & (LEVEL | LOCKED) == empty_control(level)
            && bucket.swap(control, control | LOCKED);
        is_as_seen.then(|| Locked { bucket, control }).ok_or(Obstacle::Busy)
    }

    /// Adds an entry, and unlocks. Gives the level of the table if it should double, which is when a
    /// quarter of its buckets are full.
    #[inline]
    pub(super) fn insert(&self, locked: Locked<'_>, entry: Entry) -> Option<u32> {
        let Locked { bucket, control } = *std::mem::ManuallyDrop::new(locked);
        let level = (control >> LEVEL_SHIFT) as u32;
        // Counted under the bucket's lock, and so never after a doubling has counted afresh.
        let is_due = taken_slots(control) + 1 == SLOTS
            && self.growth.full_buckets.fetch_add(1, Ordering::Relaxed) > 1 << level >> 2;
        bucket.push(control, entry);
        is_due.then_some(level)
    }

    /// Lets the thread that is in the way go on.
    pub(super) fn wait(&self) {
        drop(self.growth.segments.lock());
        sync::yield_now();
    }

    /// Doubles the table if it still has `level`, unless another thread is at it. Returns whether
    /// this call did.
    pub(super) fn grow(&self, level: u32) -> bool {
        let segments = self.growth.segments.lock_if_free();
        let Some(mut segments) = segments.filter(|_| self.level.load(Ordering::Relaxed) == level)
        else {
            return false;
        };
        // Fresh memory is the larger part of the cost, and the others carry on meanwhile.
        let (size, mut segment) = (1 << level, new_segment(1 << level, level + 1));
        let origin = segment.as_mut_ptr().wrapping_sub(size);
        self.origins[level as usize].store(origin, Ordering::Relaxed);
        segments.push(segment);
        let doubled = Buckets { origins: &self.origins, level: level + 1 };
        (0..size).for_each(|index| doubled.at(index).spoil());

        // An entry goes to a bucket that is done, but for those that had wrapped around the end.
        let (mut full, mut wrapped) = (0, Vec::new());
        for index in 0..size {
            doubled.at(index).drain(level + 1, |entry| {
                if spread(entry.hash).0 & (size - 1) > index {
                    wrapped.push(entry);
                } else {
                    full += usize::from(doubled.place(entry));
                }
            });
        }
        full += wrapped.into_iter().filter(|entry| doubled.place(*entry)).count();
        self.growth.full_buckets.store(full, Ordering::Relaxed);
        self.level.store(level + 1, Ordering::Release);
        true
    }

    /// Returns whether the entry was there. No other thread may use the map meanwhile.
    pub(super) fn remove(&self, unwanted: Entry) -> bool {
        // The rest of its run goes back in, since a search would now stop short of some of it.
        let (buckets, home) = (self.buckets(), spread(unwanted.hash).0);
        let (mut run, mut full) = (Vec::new(), self.growth.full_buckets.load(Ordering::Relaxed));
        let drain =
            |index: &usize| buckets.at(*index).drain(buckets.level, |entry| run.push(entry));
        full -= (home..).take_while(drain).count();
        let count = run.len();
        run.retain(|entry| entry.id != unwanted.id);
        full += run.iter().filter(|entry| buckets.place(**entry)).count();
        self.growth.full_buckets.store(full, Ordering::Relaxed);
        run.len() < count
    }

    /// The bytes besides those of an empty map.
    pub(super) fn bytes(&self) -> usize {
        ((1 << self.buckets().level) - 2) * size_of::<Bucket>()
    }
}

pub(super) const EMPTY_MAP_BYTES: usize =
    size_of::<SharedMap>() + size_of::<Vec<Bucket>>() + 2 * size_of::<Bucket>();

fn new_segment(buckets: usize, level: u32) -> Vec<Bucket> {
    let bucket = || Bucket {
        control: AtomicU64::new(empty_control(level)),
        entries: std::array::from_fn(|_| AtomicU64::new(0)),
    };
    std::iter::repeat_with(bucket).take(buckets).collect()
}
