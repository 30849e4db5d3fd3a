//! Named stretches of a frontend's work.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use crate::LlvmContext;
use crate::store::{Profiler, Work, WorkMeter};

/// A running phase, which ends when this is dropped. See [`LlvmContext::phase`].
#[must_use = "a phase ends when it is dropped"]
pub struct Phase(Option<Running>);

struct Running {
    name: Box<str>,
    profiler: Arc<Profiler>,
    meter: WorkMeter,
    before: Work,
    start: Instant,
}

impl LlvmContext {
    /// Has the profiler put what this owner does down to `name`, until the result is dropped.
    ///
    /// Phases of one name add up, over all owners, and a phase includes those within it. Each
    /// thread starts its own. With no profiler this does nothing.
    pub fn phase(&self, name: impl AsRef<str>) -> Phase {
        Phase(self.store.profiler().map(|profiler| {
            let (name, profiler) = (name.as_ref().into(), profiler.clone());
            let meter = self.store.work_meter();
            Running { name, profiler, before: meter.read(), meter, start: Instant::now() }
        }))
    }
}

impl Drop for Phase {
    fn drop(&mut self) {
        let Some(Running { name, profiler, meter, before, start }) = self.0.take() else { return };
        let (elapsed, after) = (start.elapsed(), meter.read());
        let phases = &mut profiler.recording.lock().phases;
        let rank = phases.len();
        let phase = phases.entry(name).or_default();
        if phase.runs == 0 {
            phase.rank = rank;
        }
        phase.runs += 1;
        phase.elapsed += elapsed;
        phase.work.requests += after.requests.saturating_sub(before.requests);
        phase.work.misses += after.misses.saturating_sub(before.misses);
        phase.work.created_bytes += after.created_bytes.saturating_sub(before.created_bytes);
        phase.work.nanos += after.nanos.saturating_sub(before.nanos);
    }
}

impl fmt::Debug for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Phase").field(&self.0.as_ref().map(|running| &running.name)).finish()
    }
}
