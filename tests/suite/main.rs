//! The integration tests, as one binary so that they link once.

#[cfg(feature = "cli")]
mod command_line;
mod conformance;
mod debug_nodes;
mod function;
mod llvm;
mod metadata;
mod metadata_text;
mod round_trip;
mod text;
