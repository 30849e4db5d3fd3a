//! Storage for uniqued nodes. It knows nothing of LLVM, and holds all of the crate's `unsafe`.
//!
//! A node is a header and some 32-bit words. Its [`Id`] is its address: a page number and an
//! offset. Each thread works through a [`Store`] of its own, and all stores of one context share
//! the pages and the unique maps.
//!
//! What always holds:
//! - A published node's memory is written or freed only through [`Exclusive`], which exists only
//!   while there is one owner and nothing borrows from it.
//! - Any id can be read. One that names no node reads as garbage or as a dead node, never as
//!   memory that is freed or still being written.
//! - Locks are taken in the order shard, then directory or annex, and no caller's code runs under one.

#![allow(unsafe_code)]

mod annex;
mod batch;
mod counters;
mod exclusive;
mod forwards;
mod handle;
mod id_map;
mod intern;
mod key;
mod map;
mod node;
mod owner;
mod pages;
mod prefetch;
mod read;
mod recording;
mod sampler;
mod scan;
mod shard;
mod stamp;
mod sweep;
mod table;
mod write;

pub(crate) use batch::BATCH;
pub(crate) use counters::{IncidentTotal, KindUsage, WorkMeter};
pub(crate) use exclusive::Exclusive;
pub(crate) use handle::{Id, RawHandle};
pub(crate) use id_map::IdMap;
pub(crate) use intern::Verdict;
pub(crate) use key::{Bytes, Key, NO_TAIL, Word, Words, hash_bytes, same_bytes};
pub(crate) use node::{Class, MAX_NODE_WORDS, RawNode};
pub(crate) use owner::{Owner, Store, Tenant};
pub(crate) use recording::{Estimate, Recording, Work};
pub(crate) use sampler::Profiler;
pub(crate) use scan::Scan;
pub(crate) use sweep::IdSet;
pub(crate) use table::widen_hash;
pub(crate) use write::{FillError, Uniquing};

/// How many kinds of node a store can keep apart, each with its own map and arena.
pub(crate) const KINDS: usize = 24;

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
