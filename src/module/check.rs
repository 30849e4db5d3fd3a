//! What a symbol must satisfy on its own, checked at the call that describes it.

use super::Symbol;
use crate::ir::escape::name_for_message;
use crate::limits::MAX_ALIGNMENT;
use crate::store::Id;
use crate::{
    AttributePlaces, CallingConvention, DllStorage, Error, ErrorKind, Linkage, LlvmContext, Result,
    SymbolKind, ThreadLocal, Visibility,
};

/// Targets have more.
const NEVER_VARIADIC: [CallingConvention; 2] = [CallingConvention::FAST, CallingConvention::COLD];

/// What an error calls the symbol `name`.
pub(crate) fn symbol_label(name: &[u8]) -> String {
    if name.is_empty() { "an unnamed global".into() } else { name_for_message("@", name) }
}

#[cold]
pub(crate) fn invalid_symbol(name: &[u8], reason: impl Into<String>) -> Error {
    let kind = ErrorKind::InvalidSymbol { symbol: symbol_label(name), reason: reason.into() };
    Error::from(kind).of_symbol(name)
}

pub(super) fn check_alignment(bytes: u64) -> Result<(), &'static str> {
    let is_valid = bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT;
    if is_valid { Ok(()) } else { Err("must be a power of two, at most 4294967296") }
}

impl LlvmContext {
    pub(super) fn check_symbol(&self, symbol: &Symbol<'_>) -> Result<()> {
        self.check_symbol_fields(symbol).map_err(|error| error.of_symbol(symbol.name))
    }

    fn check_symbol_fields(&self, symbol: &Symbol<'_>) -> Result<()> {
        let &Symbol { name, kind, .. } = symbol;
        if let Some(field) = stray_field(symbol) {
            return Err(invalid_symbol(name, format!("{} cannot have `{field}`", kind.noun())));
        }
        if let Some(reason) = contradiction(symbol) {
            return Err(invalid_symbol(name, reason));
        }
        if let Some(Err(reason)) = symbol.align.map(check_alignment) {
            return Err(invalid_symbol(name, format!("its alignment {reason}")));
        }
        let value_type = self.id(symbol.value_type)?;
        self.check_value_type(name, kind, value_type)?;
        if NEVER_VARIADIC.contains(&symbol.calling_convention)
            && matches!(self.function_shape(value_type), Some((_, _, true)))
        {
            return Err(invalid_symbol(name, "its calling convention does not allow `...`"));
        }
        let pointer_type = self.id(self.ptr_type_in(symbol.address_space)?)?;
        if let Some(value) = symbol.initializer {
            self.check_initializer(name, kind, value_type, pointer_type, self.id(value)?)?;
        }
        if let Some(set) = symbol.variable_attributes {
            self.check_attribute_places(self.id(set)?, AttributePlaces::FUNCTION)?;
        }
        if let Some(list) = symbol.attributes
            && let Some((result, parameters, _)) = self.function_shape(value_type)
        {
            self.check_function_attributes(symbol, self.id(list)?, result, parameters)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_value_type(
        &self,
        name: &[u8],
        kind: SymbolKind,
        value_type: Id,
    ) -> Result<()> {
        let suits = match kind {
            SymbolKind::Function => self.is_function_type(value_type),
            SymbolKind::Alias | SymbolKind::IFunc => true,
            SymbolKind::Variable => {
                !matches!(value_type, Id::VOID | Id::LABEL | Id::METADATA | Id::TOKEN | Id::X86_AMX)
                    && !self.is_function_type(value_type)
                    && !self.is_scalable(value_type)
            }
        };
        if !suits {
            let place = format!("{}, {},", symbol_label(name), kind.noun());
            return Err(self.unsuitable_type(place, value_type));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_initializer(
        &self,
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
        let found = self.operand_type(value)?;
        if found == expected {
            return Ok(());
        }
        let place = format!("the {role} of {}", symbol_label(name));
        Err(self.type_mismatch(place, expected, found).of_symbol(name))
    }
}

/// A field that is set, and that this kind of symbol does not have.
#[inline]
fn stray_field(symbol: &Symbol<'_>) -> Option<&'static str> {
    let is_variable = symbol.kind == SymbolKind::Variable;
    let is_function = symbol.kind == SymbolKind::Function;
    let is_object = is_variable || is_function;
    Some(match symbol {
        it if is_function && it.thread_local != ThreadLocal::No => "thread_local",
        it if !is_variable && it.is_constant => "is_constant",
        it if !is_variable && it.externally_initialized => "externally_initialized",
        it if !is_variable && it.code_model.is_some() => "code_model",
        it if !is_variable && !it.sanitizer.is_empty() => "sanitizer",
        it if !is_variable && it.variable_attributes.is_some() => "variable_attributes",
        it if !is_object && it.align.is_some() => "align",
        it if !is_object && !it.section.is_empty() => "section",
        it if !is_object && it.comdat.is_some() => "comdat",
        _ if is_function => return None,
        it if it.calling_convention != CallingConvention::C => "calling_convention",
        it if it.attributes.is_some() => "attributes",
        it if !it.gc.is_empty() => "gc",
        it if it.personality.is_some() => "personality",
        it if it.prefix.is_some() => "prefix",
        it if it.prologue.is_some() => "prologue",
        _ => return None,
    })
}

/// A combination that no later initializer or body can put right.
fn contradiction(symbol: &Symbol<'_>) -> Option<&'static str> {
    let &Symbol { kind, linkage, visibility, dll_storage, .. } = symbol;
    let is_indirect = matches!(kind, SymbolKind::Alias | SymbolKind::IFunc);
    Some(if memchr::memchr(0, symbol.name).is_some() {
        "a name cannot hold a NUL byte"
    } else if symbol.comdat.is_some_and(|name| name.is_empty() || name.contains(&0)) {
        "a comdat's name cannot be empty or hold a NUL byte"
    } else if linkage.is_local() && visibility != Visibility::Default {
        "a private or internal symbol must have default visibility"
    } else if linkage.is_local() && dll_storage != DllStorage::Default {
        "a private or internal symbol cannot be `dllimport` or `dllexport`"
    } else if dll_storage == DllStorage::Import
        && (symbol.dso_local || visibility != Visibility::Default)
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
