//! The stamps of bodies. Each thread takes them in batches, so that builders seldom meet.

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
