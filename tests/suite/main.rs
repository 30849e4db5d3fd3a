//! The integration tests, as one binary so that they link once.

#[cfg(feature = "cli")]
mod command_line;
mod conformance;
mod function;
mod llvm;
mod round_trip;
mod text;
mod debug_nodes;
mod llvm;
mod metadata;
mod metadata_text;
