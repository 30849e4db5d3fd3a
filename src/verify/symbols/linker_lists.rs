//! The `llvm.*` variables that are lists for the linker to join.

use super::{invalid_symbol, without_casts};
use crate::error::symbol_label;
use crate::ir::linkage::Linkage;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::Aggregate;
use crate::ir::tag::Tag;
use crate::store::{Id, IdSet};
use crate::verify::operand::{Verdict, require};
use crate::verify::{Faults, Spot, Subject};

enum List {
    Used,
    Structors,
}

fn list_of(module: Subject<'_>, variable: &SymbolRecord) -> Option<List> {
    match module.name_of(variable) {
        b"llvm.used" | b"llvm.compiler.used" => Some(List::Used),
        b"llvm.global_ctors" | b"llvm.global_dtors" => Some(List::Structors),
        _ => None,
    }
}

pub(super) fn check_linker_list(module: Subject<'_>, variable: &SymbolRecord) -> Verdict {
    let (cx, Some(list)) = (module.cx, list_of(module, variable)) else { return Ok(()) };
    let is_appended = variable.is_declaration() || variable.traits.linkage == Linkage::Appending;
    require(is_appended, "it needs `appending` linkage")?;
    let Some((element, _)) = cx.array_shape(variable.value_type) else { return Ok(()) };
    match list {
        List::Used => {
            let is_named_global = |entry: &u32| {
                let global = without_casts(cx, Id::from_word(*entry));
                // Another module's global is a fault of its own.
                cx.node(global).tag() == Tag::Global
                    && module.symbol(global).is_none_or(|symbol| {
                        !symbol.name.is_none() && symbol.traits.kind != SymbolKind::IFunc
                    })
            };
            let entries = cx.read::<Aggregate<'_>>(variable.initializer);
            let is_listed = variable.is_declaration()
                || entries.is_some_and(|entries| entries.elements.iter().all(is_named_global));
            require(
                element.address_space().is_some() && is_listed,
                "it must list pointers to variables, functions or aliases that have names",
            )
        }
        List::Structors => {
            let code = module.data.header.target.choice.program_address_space;
            let fields = cx.struct_fields(element).and_then(<[u32]>::as_array);
            let is_entry = |[priority, function, data]: [Id; 3]| {
                priority.int_width() == Some(32)
                    && function.address_space() == Some(code)
                    && data.address_space().is_some()
            };
            require(
                fields.is_some_and(|fields| is_entry(fields.map(Id::from_word))),
                "its elements must be `{ i32, ptr, ptr }`, with the function in the program's address space",
            )
        }
    }
}

/// If `variable` is a linker's list, only metadata may refer to it.
pub(in crate::verify) fn check_linker_list_is_unused(
    module: Subject<'_>,
    variable: &SymbolRecord,
    faults: &mut Faults,
) {
    if let Some(user) =
        list_of(module, variable).and_then(|_| user_of_linker_list(module, variable.global))
    {
        let reason = format!(
            "it refers to {}, which only the linker can use",
            symbol_label(module.name_of(variable))
        );
        faults.check(Spot::Symbol(user.global), Err(invalid_symbol(module.name_of(user), reason)));
    }
}

/// The first symbol that has the address of `list` in its initializer or its code.
#[cold]
fn user_of_linker_list(module: Subject<'_>, list: Id) -> Option<&SymbolRecord> {
    let (mut seen, mut pending) = (IdSet::default(), Vec::new());
    module.data.records.iter().find(|symbol| {
        pending.push(symbol.initializer);
        pending.extend(symbol.rare.iter().flat_map(|it| [it.personality, it.prefix, it.prologue]));
        if let Some(body) = &symbol.body {
            let users = body.placed().filter(|(_, value)| !value.opcode.is_debug_record());
            let operands = users.flat_map(|(_, value)| body.operands(value));
            pending.extend(operands.filter_map(|operand| operand.as_constant()));
        }
        while let Some(id) = pending.pop() {
            if id == list {
                return true;
            } else if seen.insert(id) && module.cx.node(id).may_hold_address() {
                module.cx.node(id).push_references(&mut pending, |_| true);
            }
        }
        false
    })
}
