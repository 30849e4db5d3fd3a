//! The public description of a global, and its conversion to and from the stored record.

use crate::context::ContextView;
use crate::ir::module::{RareFields, SymbolKind, SymbolRecord, SymbolTraits};
use crate::store::Id;
use crate::verify::{check_alignment, check_symbol, invalid_symbol};
use crate::{
    AttributeList, Attributes, CallingConvention, CodeModel, Constant, DllStorage, Global, Linkage,
    LlvmContext, Result, Sanitizer, ThreadLocal, Type, UnnamedAddr, Visibility,
};

/// A copy of everything about one global, but for its body and its metadata.
///
/// Start from one of the four constructors and override fields. An empty string means "none". A
/// field that does not apply to the [`kind`](Self::kind) must keep its default.
///
/// ```
/// use llvm_context::{LlvmContext, Symbol, ThreadLocal};
///
/// let cx = LlvmContext::new();
/// let errno = Symbol {
///     thread_local: ThreadLocal::InitialExec,
///     align: Some(4),
///     ..Symbol::variable("errno", cx.i32_type())
/// };
/// let global = cx.module(cx.add_module("demo"))?.add(&errno)?;
/// assert_eq!(cx.symbol(global)?, errno);
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Variable, function, alias or ifunc.
    pub kind: SymbolKind,
    /// Any bytes but NUL. A symbol with no name is numbered when its module is written.
    pub name: &'a [u8],
    /// The type of what the global points to; a function type for a function.
    pub value_type: Type,
    /// The address space of the global's pointer type. It can never change. For a new function or
    /// variable, 0 stands for the one that the data layout gives to its kind, such as 1 for a
    /// function on AVR; [`ModuleRef::reserve`](crate::ModuleRef::reserve) takes 0 as it is.
    pub address_space: u32,
    /// The linkage.
    pub linkage: Linkage,
    /// The visibility. A local symbol has the default.
    pub visibility: Visibility,
    /// The DLL storage class. A local symbol has the default.
    pub dll_storage: DllStorage,
    /// The thread-local model. Not for functions.
    pub thread_local: ThreadLocal,
    /// Whether the address matters.
    pub unnamed_addr: UnnamedAddr,
    /// Resolved within the same linked unit. Stored as true where that is
    /// [implied](Self::is_implicitly_dso_local).
    pub dso_local: bool,
    /// A variable's initializer, an alias's aliasee or an ifunc's resolver.
    pub initializer: Option<Constant>,
    /// A variable that is never written.
    pub is_constant: bool,
    /// A variable that something outside the program may set before it starts.
    pub externally_initialized: bool,
    /// A variable's own code model.
    pub code_model: Option<CodeModel>,
    /// How sanitizers treat a variable.
    pub sanitizer: Sanitizer,
    /// A variable's attributes.
    pub variable_attributes: Option<Attributes>,
    /// The alignment of a variable or function in bytes, a power of two.
    pub align: Option<u64>,
    /// The section of a variable or function.
    pub section: &'a [u8],
    /// The loadable partition.
    pub partition: &'a [u8],
    /// The name of the comdat that a variable or function is in.
    pub comdat: Option<&'a [u8]>,
    /// A function's calling convention.
    pub calling_convention: CallingConvention,
    /// The attributes of a function, its result and its parameters.
    pub attributes: Option<AttributeList>,
    /// A function's garbage collector strategy.
    pub gc: &'a [u8],
    /// A function's exception-handling routine.
    pub personality: Option<Constant>,
    /// Data placed before a function's entry point.
    pub prefix: Option<Constant>,
    /// Bytes placed at a function's entry point, and executed.
    pub prologue: Option<Constant>,
}

impl<'a> Symbol<'a> {
    /// An external variable with no initializer.
    pub fn variable(name: &'a (impl AsRef<[u8]> + ?Sized), value_type: Type) -> Self {
        Self {
            kind: SymbolKind::Variable,
            name: name.as_ref(),
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: DllStorage::Default,
            thread_local: ThreadLocal::No,
            unnamed_addr: UnnamedAddr::None,
            dso_local: false,
            initializer: None,
            is_constant: false,
            externally_initialized: false,
            code_model: None,
            sanitizer: Sanitizer::empty(),
            variable_attributes: None,
            align: None,
            section: b"",
            partition: b"",
            comdat: None,
            calling_convention: CallingConvention::C,
            attributes: None,
            gc: b"",
            personality: None,
            prefix: None,
            prologue: None,
        }
    }

    /// An external function with the C calling convention.
    pub fn function(name: &'a (impl AsRef<[u8]> + ?Sized), function_type: Type) -> Self {
        Self { kind: SymbolKind::Function, ..Self::variable(name, function_type) }
    }

    /// An external alias.
    pub fn alias(
        name: &'a (impl AsRef<[u8]> + ?Sized),
        value_type: Type,
        aliasee: impl Into<Constant>,
    ) -> Self {
        let initializer = Some(aliasee.into());
        Self { kind: SymbolKind::Alias, initializer, ..Self::variable(name, value_type) }
    }

    /// An external ifunc.
    pub fn ifunc(
        name: &'a (impl AsRef<[u8]> + ?Sized),
        function_type: Type,
        resolver: impl Into<Constant>,
    ) -> Self {
        Self { kind: SymbolKind::IFunc, ..Self::alias(name, function_type, resolver) }
    }

    /// Whether the linkage or the visibility implies `dso_local`, which text then leaves out.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local()
            || self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak
    }
}

impl LlvmContext {
    /// Checks `symbol`, whose name and comdat are interned, and gives its record, with no global yet.
    pub(super) fn record_with(
        &self,
        name: Id,
        comdat: Id,
        symbol: &Symbol<'_>,
    ) -> Result<SymbolRecord> {
        self.checked_record(name, comdat, symbol).map_err(|error| error.of_symbol(symbol.name))
    }

    #[inline]
    fn checked_record(&self, name: Id, comdat: Id, symbol: &Symbol<'_>) -> Result<SymbolRecord> {
        check_fields(symbol)?;
        let has_rare =
            !(symbol.section.is_empty() && symbol.partition.is_empty() && symbol.gc.is_empty())
                || symbol.personality.or(symbol.prefix).or(symbol.prologue).is_some();
        let rare = if has_rare { Some(self.rare_fields_of(symbol)?) } else { None };
        let attributes = match symbol.kind {
            SymbolKind::Function => self.id(symbol.attributes)?,
            _ => self.id(symbol.variable_attributes)?,
        };
        let record = SymbolRecord {
            name,
            value_type: self.id(symbol.value_type)?,
            initializer: self.id(symbol.initializer)?,
            attributes: if self.has_no_attributes(attributes) { Id::NONE } else { attributes },
            comdat,
            traits: SymbolTraits {
                kind: symbol.kind,
                linkage: symbol.linkage,
                visibility: symbol.visibility,
                dll_storage: symbol.dll_storage,
                thread_local: symbol.thread_local,
                unnamed_addr: symbol.unnamed_addr,
                dso_local: symbol.dso_local || symbol.is_implicitly_dso_local(),
                is_constant: symbol.is_constant,
                externally_initialized: symbol.externally_initialized,
                code_model: symbol.code_model,
                sanitizer: symbol.sanitizer & Sanitizer::all(),
                align: symbol.align.map_or(0, |align| align.ilog2() as u8 + 1),
                calling_convention: symbol.calling_convention,
            },
            rare,
            ..SymbolRecord::default()
        };
        let pointer_type = self.id(self.ptr_type_in(symbol.address_space)?)?;
        check_symbol(self, symbol.name, &record, pointer_type)?;
        Ok(record)
    }

    /// Refuses a foreign or stale handle in a field that will not be used.
    #[inline]
    pub(super) fn check_handles_of(&self, symbol: &Symbol<'_>) -> Result<()> {
        self.checked(&[symbol.initializer, symbol.personality, symbol.prefix, symbol.prologue])?;
        self.id(symbol.attributes).and(self.id(symbol.variable_attributes)).map(drop)
    }

    #[inline(never)]
    fn rare_fields_of(&self, symbol: &Symbol<'_>) -> Result<Box<RareFields>> {
        Ok(Box::new(RareFields {
            section: self.optional_name_id(symbol.section)?,
            partition: self.optional_name_id(symbol.partition)?,
            gc: self.optional_name_id(symbol.gc)?,
            personality: self.id(symbol.personality)?,
            prefix: self.id(symbol.prefix)?,
            prologue: self.id(symbol.prologue)?,
            ..RareFields::default()
        }))
    }

    #[inline]
    pub(super) fn symbol_of(&self, record: &SymbolRecord) -> Symbol<'_> {
        let traits = record.traits;
        let rare = |field: fn(&RareFields) -> Id| record.rare.as_deref().map_or(Id::NONE, field);
        let (list, set) = match traits.kind {
            SymbolKind::Function => (record.attributes, Id::NONE),
            _ => (Id::NONE, record.attributes),
        };
        Symbol {
            kind: traits.kind,
            name: self.name(record.name),
            value_type: self.handle(record.value_type),
            address_space: self.global_node(record.global).address_space(),
            linkage: traits.linkage,
            visibility: traits.visibility,
            dll_storage: traits.dll_storage,
            thread_local: traits.thread_local,
            unnamed_addr: traits.unnamed_addr,
            dso_local: traits.dso_local,
            initializer: self.handle(record.initializer),
            is_constant: traits.is_constant,
            externally_initialized: traits.externally_initialized,
            code_model: traits.code_model,
            sanitizer: traits.sanitizer,
            variable_attributes: self.handle(set),
            align: traits.align_in_bytes(),
            section: self.name(rare(|rare| rare.section)),
            partition: self.name(rare(|rare| rare.partition)),
            comdat: (!record.comdat.is_none()).then(|| self.name(record.comdat)),
            calling_convention: traits.calling_convention,
            attributes: self.handle(list),
            gc: self.name(rare(|rare| rare.gc)),
            personality: self.handle(rare(|rare| rare.personality)),
            prefix: self.handle(rare(|rare| rare.prefix)),
            prologue: self.handle(rare(|rare| rare.prologue)),
        }
    }
}

impl<'a> ContextView<'a> {
    /// As [`LlvmContext::symbol`].
    pub fn symbol(self, global: Global) -> Result<Symbol<'a>> {
        self.context().symbol(global)
    }
}

/// Refuses what a record could not hold.
#[inline]
fn check_fields(symbol: &Symbol<'_>) -> Result<()> {
    let reason = if let Some(field) = stray_field(symbol) {
        format!("{} cannot have `{field}`", symbol.kind.noun())
    } else if let Some(Err(reason)) = symbol.align.map(check_alignment) {
        format!("its alignment {reason}")
    } else if symbol.comdat.is_some_and(<[u8]>::is_empty) {
        "a comdat's name cannot be empty".into()
    } else {
        return Ok(());
    };
    Err(invalid_symbol(symbol.name, reason))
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
