//! What each thread does in batches, so that threads that build bodies seldom meet.

use std::cell::Cell;
// Not loom's: a static outlives a model, and the counter orders nothing.
use std::sync::atomic::{AtomicU32, Ordering};

use crate::ir::body::BodyStamp;

/// After 2^32 stamps one comes round again. Indexes are checked, so that is memory-safe.
pub(super) fn fresh_stamp() -> BodyStamp {
    const BATCH: u32 = 64;
    static NEXT_BATCH: AtomicU32 = AtomicU32::new(0);
    thread_local!(static NEXT: Cell<u32> = const { Cell::new(0) });

    let mut stamp = NEXT.get();
    if stamp.is_multiple_of(BATCH) {
        stamp = NEXT_BATCH.fetch_add(BATCH, Ordering::Relaxed).max(1);
    }
    NEXT.set(stamp.wrapping_add(1));
    BodyStamp::new(stamp).unwrap_or(BodyStamp::MAX)
}

/// Makes the heap grow ahead of the bodies, one of which has just taken `bytes`.
///
/// On any thread but the first, glibc grows the heap by just the pages that are missing, each time
/// with an `mprotect` that locks the whole address space. It keeps what one large request added.
pub(super) fn grow_heap_ahead(bytes: usize) {
    /// Half the size from which glibc maps a block apart, and gives free memory back.
    const STEP: usize = 64 << 10;
    thread_local!(static ROOM: Cell<usize> = const { Cell::new(STEP) });

    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        ROOM.set(ROOM.get().checked_sub(bytes).unwrap_or_else(|| {
            drop(std::hint::black_box(Vec::<u8>::with_capacity(STEP)));
            STEP
        }));
    }
}
