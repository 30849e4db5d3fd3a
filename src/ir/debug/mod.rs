//! Debug nodes as plain data: which kinds exist, which fields each has, and where they are stored.
//!
//! [`table`] is the one description of all kinds. The builder, the views, the text reader, the
//! printer and the bitcode writer all follow it.

mod code;
mod defaults;
pub mod dwarf;
pub(crate) mod expression;
mod flags;
mod layout;
mod names;
mod table;

pub(crate) use code::CodeSet;
pub use code::DebugCode;
pub(crate) use defaults::{DebugDefaults, DebugFormat, DebugNeeds};
pub(crate) use flags::FlagNames;
pub use flags::{DebugFlags, SubprogramFlags};
pub(crate) use layout::{Accepts, FieldSpec, FieldType, Integers, Layout, MAX_WORDS, Printed};
pub use names::{DebugField, DebugKind};
pub(crate) use table::{LOCATION, TYPE, each_location_field};
