//! The built-in analyses.

mod dominator_trees;
mod live_symbols;
mod side_effects;
mod unused_variables;

pub use dominator_trees::DominatorTrees;
pub use live_symbols::LiveSymbols;
pub use side_effects::{AttributeEffects, OpcodeEffects, SideEffects};
pub use unused_variables::UnusedVariables;

use crate::LlvmContext;
use crate::ir::module::SymbolRecord;
use crate::ir::tag::Tag;
use crate::store::Id;

/// Calls `visit` on each constant node that a symbol uses directly. Metadata uses nothing.
#[inline]
fn visit_used_constants(record: &SymbolRecord, mut visit: impl FnMut(Id)) {
    let rare = record.rare.iter().flat_map(|rare| [rare.personality, rare.prefix, rare.prologue]);
    rare.chain([record.initializer]).filter(|id| id.is_node()).for_each(&mut visit);
    if let Some(body) = &record.body {
        for value in
            body.values.iter().filter(|it| it.place.block().is_some() && !it.only_describes())
        {
            // The body's own values are numbered above all nodes.
            let operands = body.operand_words(value).iter().map(|word| Id::from_word(*word));
            operands.filter(|id| id.is_node()).for_each(&mut visit);
        }
    }
}

/// The present form of `id`, if that is a global or a constant that may hold one.
#[inline]
pub(super) fn address_holder(cx: &LlvmContext, id: Id) -> Option<Id> {
    let id = cx.current_id(id);
    (id.is_node() && cx.node(id).may_hold_address()).then_some(id)
}

/// Calls `visit` on the operands of a constant. A global has none.
#[inline]
pub(super) fn visit_operands(cx: &LlvmContext, constant: Id, visit: impl FnMut(Id)) {
    let node = cx.node(constant);
    if node.tag() != Tag::Global {
        node.references().skip(1).map(|(_, id)| id).filter(|id| id.is_node()).for_each(visit);
    }
}
