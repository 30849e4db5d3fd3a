//! What a context costs: counts that are always on, and a profiler that samples time.

mod footprint;
mod html;
mod phase;
mod report;
mod stats;
mod table;
mod terminal;
mod units;
mod values;

pub use footprint::{Footprint, ModuleSharing, Sharing};
pub use phase::Phase;
pub use report::{
    CallSiteCost, GrowthPoint, Incidents, KindTime, Pauses, PhaseCost, Profile, ProfilerOptions,
};
pub use stats::{KindStats, Stats};
pub use values::ValueCost;
