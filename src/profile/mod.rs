//! What a context costs: a profiler that samples time, and reports of it and of the counts.

mod footprint;
mod html;
mod phase;
mod report;

mod table;
mod terminal;
mod units;
mod values;

pub use footprint::{Footprint, ModuleSharing, Sharing};
pub use phase::Phase;
pub use report::{
    CallSiteCost, GrowthPoint, Incidents, KindTime, Pauses, PhaseCost, Profile, ProfilerOptions,
};

pub use values::ValueCost;
