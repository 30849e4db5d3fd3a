//! The pass registry, a small pass manager, and the built-in passes.
//!
//! A pass implements [`Pass`] and describes itself with [`DeclaredPass`]. A [`PassRegistry`]
//! records the descriptions, and a [`PassManager`] runs the passes that it finds there.

mod analyses;
mod builtin;
mod catalog;
mod info;
mod initialize;
mod manager;
mod pipeline;
mod registry;
mod transforms;

pub use analyses::{
    AttributeEffects, DominatorTrees, LiveSymbols, OpcodeEffects, SideEffects, UnusedVariables,
};
pub use catalog::GroupInfo;
pub use info::{
    AnalysisGroup, DeclaredPass, Interface, PassInfo, PassInfoBuilder, PassInfoRef, PassOption,
    PassSetup,
};
pub use manager::{Pass, PassContext, PassManager, PassTime, PassTimes, Preserved};
pub use registry::{ListenerId, PassLookup, PassRegistry};
pub use transforms::{ConstFold, ConstMerge, Dce, GlobalDce, StripDebug, Verify};
