//! The rules on variables, functions, aliases and ifuncs.
//!
//! Those in this file need only the symbol, and fire at the call that describes it.

mod addresses;
mod finished;
mod linker_lists;

pub(super) use self::addresses::{Addresses, without_casts};
pub(super) use self::finished::{check_comdats, check_finished_symbol};
pub(super) use self::linker_lists::check_linker_list_is_unused;
use super::attributes::{
    check_attributes_fit, check_attributes_of_variable, check_attributes_on_type,
};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result, symbol_label};
use crate::ir::attribute::AttributeKind::*;
use crate::ir::calling_convention::CallingConvention;
use crate::ir::linkage::{DllStorage, Linkage, UnnamedAddr, Visibility};
use crate::ir::module::{SymbolKind, SymbolRecord, SymbolTraits};
use crate::limits::MAX_ALIGNMENT;
use crate::store::Id;
use crate::verify::code::convention_flaw;

#[cold]
pub(crate) fn invalid_symbol(name: &[u8], reason: impl Into<String>) -> Error {
    let kind = ErrorKind::InvalidSymbol { symbol: symbol_label(name), reason: reason.into() };
    Error::from(kind).of_symbol(name)
}

pub(crate) fn check_alignment(bytes: u64) -> Result<(), &'static str> {
    let is_valid = bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT;
    if is_valid { Ok(()) } else { Err("must be a power of two, at most 4294967296") }
}

/// Checks the record of a symbol whose address will have the type `pointer_type`.
#[inline]
pub(crate) fn check_symbol(
    cx: &LlvmContext,
    name: &[u8],
    record: &SymbolRecord,
    pointer_type: Id,
) -> Result<()> {
    let &SymbolRecord { value_type, initializer, attributes, traits, .. } = record;
    if let Some(reason) = contradiction(name, cx.name(record.comdat), traits) {
        return Err(invalid_symbol(name, reason));
    }
    check_value_type(cx, name, traits.kind, value_type)?;
    if traits.calling_convention != CallingConvention::C
        && let Some(reason) = convention_flaw(cx, record, None)
    {
        return Err(invalid_symbol(name, reason));
    }
    if !initializer.is_none() {
        check_initializer(cx, name, traits.kind, value_type, pointer_type, initializer)?;
    }
    match traits.kind {
        _ if attributes.is_none() => Ok(()),
        SymbolKind::Function => check_function_attributes(cx, name, record),
        _ => check_attributes_of_variable(cx, attributes),
    }
}

#[inline]
pub(crate) fn check_value_type(
    cx: &LlvmContext,
    name: &[u8],
    kind: SymbolKind,
    value_type: Id,
) -> Result<()> {
    let suits = match kind {
        SymbolKind::Function => cx.is_function_type(value_type),
        SymbolKind::Alias | SymbolKind::IFunc => true,
        SymbolKind::Variable => {
            !matches!(value_type, Id::VOID | Id::LABEL | Id::METADATA | Id::TOKEN | Id::X86_AMX)
                && !cx.is_function_type(value_type)
                && !cx.is_scalable(value_type)
        }
    };
    if !suits {
        let place = format!("{}, {},", symbol_label(name), kind.noun());
        return Err(cx.unsuitable_type(place, value_type));
    }
    Ok(())
}

#[inline]
pub(crate) fn check_initializer(
    cx: &LlvmContext,
    name: &[u8],
    kind: SymbolKind,
    value_type: Id,
    pointer_type: Id,
    value: Id,
) -> Result<()> {
    let (role, expected) = match kind {
        SymbolKind::Variable => ("initializer", value_type),
        SymbolKind::Alias => ("aliasee", pointer_type),
        SymbolKind::IFunc => ("resolver", pointer_type),
        SymbolKind::Function => {
            return Err(invalid_symbol(name, "a function cannot have `initializer`"));
        }
    };
    let found = cx.operand_type(value)?;
    if found == expected {
        return Ok(());
    }
    let place = format!("the {role} of {}", symbol_label(name));
    Err(cx.type_mismatch(place, expected, found).of_symbol(name))
}

fn check_function_attributes(cx: &LlvmContext, name: &[u8], function: &SymbolRecord) -> Result<()> {
    let Some((result, parameters, _)) = cx.function_shape(function.value_type) else {
        return Ok(());
    };
    let refuse = |reason| Err(invalid_symbol(name, reason));
    let sets = cx.attribute_sets_of(function.attributes);
    let own = cx.attributes_of(sets.function_id());
    if sets.parameter_count() > parameters.len() {
        return refuse("it has attributes for a parameter that it lacks");
    } else if own.contains(JumpTable) && function.traits.unnamed_addr != UnnamedAddr::Global {
        return refuse("`jumptable` needs `unnamed_addr`");
    } else if own.contains(Builtin) {
        return refuse("`builtin` applies to a call, not to a function");
    } else if own.string(b"aarch64_zt0_undef").is_some() {
        return refuse("`aarch64_zt0_undef` applies to a call, not to a function");
    }
    check_attributes_fit(cx, sets.result_id(), result)?;
    for (index, &ty) in parameters[..sets.parameter_count()].iter().enumerate() {
        let set = sets.parameter_id(index);
        let kinds = cx.attributes_of(set).kinds();
        if kinds.contains(SRet) && result != Id::VOID {
            return refuse("it has an `sret` parameter, so it must return void");
        } else if kinds.contains(ElementType) {
            return refuse("`elementtype` applies to a call, not to a function");
        } else if kinds.contains(ImmArg) && !name.starts_with(b"llvm.") {
            return refuse("only an intrinsic can have an `immarg` parameter");
        }
        check_attributes_fit(cx, set, Id::from_word(ty))?;
    }
    check_attributes_on_type(cx, function.attributes, function.value_type)
}

/// A combination that no later initializer or body can put right.
#[inline]
fn contradiction(name: &[u8], comdat: &[u8], traits: SymbolTraits) -> Option<&'static str> {
    let SymbolTraits { kind, linkage, visibility, dll_storage, .. } = traits;
    let is_indirect = matches!(kind, SymbolKind::Alias | SymbolKind::IFunc);
    Some(if memchr::memchr(0, name).is_some() {
        "a name cannot hold a NUL byte"
    } else if comdat.contains(&0) {
        "a comdat's name cannot hold a NUL byte"
    } else if linkage.is_local() && visibility != Visibility::Default {
        "a private or internal symbol must have default visibility"
    } else if linkage.is_local() && dll_storage != DllStorage::Default {
        "a private or internal symbol cannot be `dllimport` or `dllexport`"
    } else if dll_storage == DllStorage::Import
        && (traits.dso_local || visibility != Visibility::Default)
    {
        "a `dllimport` symbol cannot be `dso_local`, hidden or protected"
    } else if dll_storage == DllStorage::Export && visibility == Visibility::Hidden {
        "a `dllexport` symbol cannot be hidden"
    } else if matches!(linkage, Linkage::Appending | Linkage::Common)
        && kind != SymbolKind::Variable
    {
        "only a variable can have `appending` or `common` linkage"
    } else if is_indirect && linkage == Linkage::ExternWeak {
        "an alias or ifunc cannot have `extern_weak` linkage"
    } else if kind == SymbolKind::IFunc && linkage == Linkage::AvailableExternally {
        "an ifunc cannot have `available_externally` linkage"
    } else {
        return None;
    })
}
