//! The rules on symbols that hold only in a finished module, since its parts come in any order.

use super::addresses::Addresses;
use super::invalid_symbol;
use super::linker_lists::check_linker_list;
use crate::error::Result;
use crate::ir::linkage::{DllStorage, Linkage};
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::Uniform;
use crate::ir::triple::{ObjectFormat, Triple};
use crate::store::{Id, IdSet};
use crate::verify::operand::{Verdict, require};
use crate::verify::placement::{Home, Homes, is_token_like};
use crate::verify::{Faults, Spot, Subject};

pub(in crate::verify) fn check_finished_symbol(
    module: Subject<'_>,
    homes: &mut Homes,
    addresses: &mut Addresses,
    symbol: &SymbolRecord,
) -> Result<()> {
    let verdict = check_linkage(symbol).and_then(|()| match symbol.traits.kind {
        SymbolKind::Variable => check_variable(module, homes, symbol),
        SymbolKind::Alias => addresses.check_alias(module, symbol),
        SymbolKind::IFunc => addresses.check_resolver(module, symbol),
        SymbolKind::Function => check_function(module, symbol),
    });
    verdict.map_err(|reason| invalid_symbol(module.name_of(symbol), reason))
}

fn check_linkage(symbol: &SymbolRecord) -> Verdict {
    let linkage = symbol.traits.linkage;
    let is_elsewhere = linkage == Linkage::AvailableExternally;
    Err(if symbol.is_declaration() {
        if matches!(symbol.traits.kind, SymbolKind::Alias | SymbolKind::IFunc) {
            "an alias or ifunc needs a target"
        } else if !matches!(linkage, Linkage::External | Linkage::ExternWeak) {
            "it is never defined, so its linkage must be `external` or `extern_weak`"
        } else if !symbol.comdat.is_none() {
            "it is never defined, so it cannot be in a comdat"
        } else if has_personality(symbol) {
            "it has no body, so it cannot have a personality"
        } else {
            return Ok(());
        }
    } else if linkage == Linkage::ExternWeak {
        "a definition cannot have `extern_weak` linkage"
    } else if symbol.traits.dll_storage == DllStorage::Import && !is_elsewhere {
        "a definition can be `dllimport` only if it is `available_externally`"
    } else if is_elsewhere && !symbol.comdat.is_none() {
        "an `available_externally` symbol cannot be in a comdat"
    } else {
        return Ok(());
    })
}

fn check_variable(module: Subject<'_>, homes: &mut Homes, variable: &SymbolRecord) -> Verdict {
    let (cx, ty, linkage) = (module.cx, variable.value_type, variable.traits.linkage);
    let is_zero = || cx.uniform_of(variable.initializer) == Some(Uniform::Zero);
    Err(if !variable.is_declaration() && !cx.is_sized(ty) {
        "a variable with an initializer needs a type that has a size"
    } else if cx.is_scalable(ty) {
        "a variable cannot hold a scalable type"
    } else if !homes.allows(cx, Home::Global, ty) {
        "it holds a target type that no global can have"
    } else if linkage == Linkage::Appending && cx.array_shape(ty).is_none() {
        "an `appending` variable must be an array"
    } else if linkage == Linkage::Common
        && (variable.traits.is_constant || !variable.comdat.is_none() || !is_zero())
    {
        "a `common` variable must be zero, writable and in no comdat"
    } else {
        return check_linker_list(module, variable);
    })
}

fn check_function(module: Subject<'_>, function: &SymbolRecord) -> Verdict {
    let cx = module.cx;
    let Some((result, parameters, _)) = cx.function_shape(function.value_type) else {
        return Ok(());
    };
    let parameters = || parameters.iter().map(|ty| Id::from_word(*ty));
    let is_special = |ty| matches!(ty, Id::METADATA | Id::X86_AMX) || is_token_like(cx, ty);
    if module.name_of(function).starts_with(b"llvm.") {
        require(
            function.body.is_none(),
            "a function whose name starts with `llvm.` cannot have a body",
        )?;
    } else if parameters().chain([result]).any(is_special) {
        return Err("only an intrinsic can take or return `metadata`, a token or `x86_amx`");
    }
    require(
        !parameters().any(|ty| ty.is_node() && cx.is_opaque_struct(ty)),
        "a parameter cannot be an opaque struct",
    )?;
    let handles_exceptions =
        || function.body.as_ref().is_some_and(|it| it.exception_handling().is_some());
    require(
        has_personality(function) || !handles_exceptions(),
        "it handles exceptions, so it needs a personality",
    )
}

fn has_personality(function: &SymbolRecord) -> bool {
    function.rare.as_ref().is_some_and(|rare| !rare.personality.is_none())
}

/// COFF names a comdat by a symbol, and its table has no private ones.
pub(in crate::verify) fn check_comdats(module: Subject<'_>, faults: &mut Faults) {
    let mut seen = IdSet::default();
    let mut comdats = module
        .data
        .records
        .iter()
        .map(|symbol| symbol.comdat)
        .filter(|name| seen.insert(*name))
        .peekable();
    if comdats.peek().is_none()
        || Triple::parse_by_position(module.triple()).object_format != ObjectFormat::Coff
    {
        return;
    }
    for name in comdats.map(|name| module.cx.name(name)) {
        if let Some(key) =
            module.symbol_named(name).filter(|it| it.traits.linkage == Linkage::Private)
        {
            let error =
                invalid_symbol(name, "a comdat has its name, so on COFF it cannot be private");
            faults.check(Spot::Symbol(key.global), Err(error));
        }
    }
}
