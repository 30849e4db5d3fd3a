//! Storage for uniqued nodes. It knows nothing of LLVM, and holds all of the crate's `unsafe`.
//!
//! A node is a header and some 32-bit words. Its [`Id`] is its address: a page number and an
//! offset. Each thread works through a [`Store`] of its own, and all stores of one context share
//! the pages and the unique maps.
//!
//! What always holds:
//! - A published node is written or freed only through [`Exclusive`], which exists only while there
//!   is one owner, nothing borrows from it, and no other can come.
//! - Any id can be read. One that names no node reads as a dead node.

#![allow(unsafe_code)]

mod batch;
mod block;
mod compact;
mod counters;
mod exclusive;
mod forwards;
mod gate;
mod handle;
mod id_map;
mod intern;
mod key;
mod maps;
mod marks;
mod node;
mod owner;
mod pages;
mod read;
mod recording;
mod sampler;
mod scan;
mod shared_map;
mod stamp;
mod survivors;
mod write;

pub(crate) use counters::{IncidentTotal, KindUsage, WorkMeter};
pub(crate) use exclusive::Exclusive;
pub(crate) use handle::{Checked, HoldsHandle, Id, RawHandle};
pub(crate) use id_map::{IdMap, IdSet};
pub(crate) use intern::Verdict;
pub(crate) use key::{Bytes, Key, NO_TAIL, Word, Words, same_bytes};
pub(crate) use marks::{Marks, Moves};
pub(crate) use node::{Class, MAX_NODE_WORDS, RawNode};
pub(crate) use owner::{Owner, SharedOwner, Store, Tenant};
pub(crate) use recording::{Estimate, PauseTotal, Recording, Work};
pub(crate) use sampler::Profiler;
pub(crate) use scan::Scan;
pub(crate) use write::{FillError, Uniquing};

/// How many kinds of node a store can keep apart, each with its own map and arena.
pub(crate) const KINDS: usize = 20;

/// The store has no room: the node is too large, or ids or memory have run out.
#[derive(Clone, Copy, Debug)]
// As wide as a `WideId`, for the same reason.
#[repr(usize)]
pub(crate) enum Full {
    NodeTooLarge,
    Exhausted,
}

/// The two counts in front of what an `Arc` holds.
pub(crate) const ARC_BYTES: usize = 2 * size_of::<usize>();

/// The bytes that `items` has from the allocator.
pub(crate) fn capacity_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// Fetches memory early. Any address will do, since a hint reads nothing and cannot fault.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}
