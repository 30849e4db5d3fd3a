//! The metadata attached to variables, functions and ifuncs, but for debug info.

use super::contents::check_unknown_profile;
use super::invalid_attachment;
use super::ranges::{Span, check_ranges};
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::limits::MAX_OPERANDS_CHECKED_AT_CALL;
use crate::store::Id;
use crate::verify::operand::{Item, Verdict, require};
use crate::verify::symbols::{Addresses, invalid_symbol};
use crate::verify::{Faults, Spot, Subject};

const CHECKED: [&str; 5] = ["associated", "implicit.ref", "absolute_symbol", "prof", "kcfi_type"];

fn checked_kind(name: &[u8]) -> Option<&'static str> {
    CHECKED.into_iter().find(|kind| kind.as_bytes() == name)
}

/// The rules that the call which attaches `node` to `symbol` can know.
pub(crate) fn check_symbol_attachment(
    cx: &LlvmContext,
    symbol: &SymbolRecord,
    kind: &[u8],
    node: Id,
) -> Result<()> {
    let (name, node) = (cx.name(symbol.name), Item::new(cx, node));
    if symbol.traits.kind == SymbolKind::Alias {
        return Err(invalid_symbol(name, "an alias cannot have metadata"));
    }
    let is_short = node.items().is_none_or(|items| items.len() <= MAX_OPERANDS_CHECKED_AT_CALL);
    match checked_kind(kind) {
        Some(kind) if is_short && !node.is_pending() => check_node(symbol, kind, node)
            .map_err(|reason| invalid_attachment(kind, reason).in_symbol(name)),
        _ => Ok(()),
    }
}

fn check_node(symbol: &SymbolRecord, kind: &str, node: Item<'_>) -> Verdict {
    let only = node.exactly().map(|[only]| only);
    match (kind, symbol.traits.kind) {
        ("associated" | "implicit.ref", _) => require(
            only.and_then(Item::constant_type).is_some_and(|ty| ty.address_space().is_some()),
            "must hold one pointer",
        ),
        ("absolute_symbol", _) => check_ranges(node.items().ok_or("must be a tuple")?, Span::Whole),
        ("prof", SymbolKind::IFunc) => Err("cannot be on an ifunc"),
        ("prof", SymbolKind::Function) => {
            let items = node.items().ok_or("must be a tuple")?;
            match items.at(0).string() {
                Some(b"unknown") => check_unknown_profile(items),
                Some(b"function_entry_count" | b"synthetic_function_entry_count") => require(
                    items.at(1).constant_type().is_some(),
                    "needs a count as its second operand",
                ),
                _ => Err(
                    "must start with \"function_entry_count\", \"synthetic_function_entry_count\" or \"unknown\"",
                ),
            }
        }
        ("kcfi_type", SymbolKind::Function) => {
            require(only.and_then(Item::width) == Some(32), "must hold one i32")
        }
        _ => Ok(()),
    }
}

pub(in crate::verify) fn check_attachments_of_symbol(
    module: Subject<'_>,
    addresses: &mut Addresses,
    symbol: &SymbolRecord,
    faults: &mut Faults,
) {
    let (cx, mut seen) = (module.cx, smallvec::SmallVec::<&str, 2>::new());
    for &(kind, node) in symbol.attachments() {
        let Some(kind) = checked_kind(cx.name(kind)) else { continue };
        let (node, is_repeated) = (Item::new(cx, node), seen.contains(&kind));
        if !is_repeated {
            seen.push(kind);
        } else if matches!(kind, "associated" | "absolute_symbol") {
            // LLVM reads only the first of these.
            continue;
        }
        let first = node.items().map_or(node, |items| items.at(0));
        let is_function = symbol.traits.kind == SymbolKind::Function;
        let verdict = check_node(symbol, kind, node).and_then(|()| match kind {
            "implicit.ref" if symbol.is_declaration() => Err("cannot be on a declaration"),
            "prof" if is_function && symbol.is_declaration() => Err("cannot be on a declaration"),
            "associated" | "implicit.ref" => require(
                addresses.object_at(module, first.id) != symbol.global,
                "cannot point to its own symbol",
            ),
            "absolute_symbol" => {
                let space = cx.global_node(symbol.global).address_space();
                let bits = module.layout().ok().map(|layout| layout.pointer_bits(space));
                require(first.width() == bits, "needs bounds that are as wide as a pointer")
            }
            _ => require(!is_repeated || symbol.body.is_none(), "can be on a function only once"),
        });
        let outcome = verdict
            .map_err(|reason| invalid_attachment(kind, reason).in_symbol(module.name_of(symbol)));
        faults.check(Spot::Symbol(symbol.global), outcome);
    }
}
