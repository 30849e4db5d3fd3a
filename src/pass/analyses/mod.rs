//! The built-in analyses.

mod dominator_trees;
mod live_symbols;
mod side_effects;
mod unused_variables;
mod uses;

pub use dominator_trees::DominatorTrees;
pub use live_symbols::LiveSymbols;
pub use side_effects::{AttributeEffects, OpcodeEffects, SideEffects};
pub use unused_variables::UnusedVariables;
pub(super) use uses::{address_holder, visit_operands};
