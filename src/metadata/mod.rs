//! Metadata: strings, tuples and debug nodes, and the ways to build cycles of them.

mod tuple;
mod view;

pub use view::MetadataKind;
