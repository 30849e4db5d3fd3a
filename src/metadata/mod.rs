//! Metadata: strings, tuples and debug nodes, and the ways to build cycles of them.

mod debug;
pub(crate) mod draft;
mod order;
mod tuple;
mod view;

pub(crate) use debug::without_trailing_zeros;
pub use debug::{DebugNode, DebugNodeBuilder, DebugValue};
pub use draft::{CommittedDraft, DraftNode, DraftOperand, MetadataDraft};
pub(crate) use order::{ContentOrder, Fingerprint};
pub use view::MetadataKind;
