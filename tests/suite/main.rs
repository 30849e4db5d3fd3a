//! The integration tests, as one binary so that they link once.

mod any_text;
mod attributes;
mod bitcode;
mod checks;
#[cfg(feature = "cli")]
mod command_line;
mod conformance;
mod data_layout;
mod debug_info;
mod debug_nodes;
mod errors;
mod examples;
mod expressions;
mod frontends;
mod function;
mod interning;
mod layers;
mod llvm;
mod metadata;
mod metadata_text;
mod modules;
mod mutations;
mod passes;
mod presets;
mod profile;
#[cfg(feature = "cli")]
mod profile_command;
mod random_expressions;
mod rewrite;
mod round_trip;
mod targets;
mod text;
mod verify;
