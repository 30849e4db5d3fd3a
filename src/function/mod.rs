//! Function bodies: building, editing, checking and reading them.
//!
//! A [`FunctionBuilder`] owns its body and writes nothing shared beyond interning, so functions
//! build in parallel and a dropped builder leaves nothing behind. Only [`FunctionBuilder::finish`]
//! makes a [`Body`], so every body in a module has passed the checks.

mod aggregates;
mod arithmetic;
mod attachments;
mod block_address;
mod builder;
mod call_abi;
mod callees;
mod calls;
mod debug;
mod edit;
mod exceptions;
mod finished;
mod frontiers;
mod instruction_view;
mod intrinsics;
mod memory;
mod names;
mod phi_placement;
mod stamps;
mod terminators;
mod variables;
mod view;

pub use crate::ir::body::{ControlFlow, Dominators};
pub use builder::FunctionBuilder;
pub(crate) use callees::Contradiction;
pub use calls::{Bundle, Call};
pub use debug::Assignment;
pub use edit::Use;
pub use finished::Body;
pub use instruction_view::{CallView, InstructionKind, InstructionView, Operands, Pairs};
pub use memory::{Access, Allocation, Atomic};
pub use view::{BodyView, MetadataValueKind};

use crate::error::{Error, ErrorKind};
use crate::limits::MAX_BODY_VALUES;
use crate::verify::invalid;

#[cold]
fn foreign_value() -> Error {
    ErrorKind::ForeignValue.into()
}

#[cold]
fn past_limit(what: &'static str, limit: usize) -> Error {
    ErrorKind::LimitExceeded { what, limit: limit as u64 }.into()
}

#[cold]
fn too_large() -> Error {
    past_limit("values or blocks in a function", MAX_BODY_VALUES)
}
