//! The debug-info builder: the nodes that a frontend usually needs, with defaults filled in.

mod functions;
mod lists;
mod members;
mod reading;
mod structs;
mod types;

use std::fmt;

pub use functions::{DebugFunction, DebugGlobal, DebugVariable};
pub use members::{DebugMember, DebugMemberKind};
pub use structs::DebugStruct;
pub use types::DebugEnum;

use crate::DebugField as Field;
use crate::ir::debug::{DebugDefaults, DebugFormat, DebugNeeds};
use crate::sync::Mutex;
use crate::{
    DataLayout, DebugCode, DebugKind, Error, ErrorKind, FlagBehavior, LlvmContext, Metadata,
    Module, ModuleRef, Result, dwarf,
};

/// The version of LLVM's debug metadata. Without this flag, LLVM drops all debug info.
const DEBUG_INFO_VERSION: u32 = 3;

/// The module flags that choose a format.
const DWARF_VERSION: &str = "Dwarf Version";
const CODE_VIEW: &str = "CodeView";

const C_PLUS_PLUS: [DebugCode; 7] = [
    dwarf::DW_LANG_C_plus_plus,
    dwarf::DW_LANG_C_plus_plus_03,
    dwarf::DW_LANG_C_plus_plus_11,
    dwarf::DW_LANG_C_plus_plus_14,
    dwarf::DW_LANG_C_plus_plus_17,
    dwarf::DW_LANG_C_plus_plus_20,
    dwarf::DW_LANG_ObjC_plus_plus,
];

/// What a compile unit is. Start from [`new`](Self::new) and override fields.
#[derive(Clone, Copy, Debug)]
pub struct DebugUnit<'a> {
    /// A `DW_LANG` code.
    pub language: DebugCode,
    /// The name of the main source file.
    pub filename: &'a str,
    /// What relative file names start from.
    pub directory: &'a str,
    /// The compiler's name and version.
    pub producer: &'a str,
    /// The compiler's command line.
    pub flags: &'a str,
    /// Marks every function as optimized, and keeps the variables that optimization removes, so
    /// that a debugger can say so.
    pub is_optimized: bool,
    /// How much LLVM emits; all of it by default.
    pub emission_kind: DebugCode,
    /// The module's `Dwarf Version`, from 2 to 5, unless it has one already. `None` asks for
    /// CodeView instead. The default is [`TARGET_FORMAT`](Self::TARGET_FORMAT).
    pub dwarf_version: Option<u8>,
    /// The index of names that LLVM adds, such as [`dwarf::NAME_TABLE_DEFAULT`]. By default, Apple's
    /// targets get Apple's and the others none.
    pub name_table: Option<DebugCode>,
}

impl<'a> DebugUnit<'a> {
    /// The `dwarf_version` that leaves the format to the module's flags, or else to its triple:
    /// CodeView or the version of DWARF that clang gives that target.
    pub const TARGET_FORMAT: Option<u8> = Some(0);

    /// An unoptimized unit with full debug info, in the target's format.
    pub fn new(language: DebugCode, filename: &'a str, directory: &'a str) -> Self {
        Self {
            language,
            filename,
            directory,
            producer: "",
            flags: "",
            is_optimized: false,
            emission_kind: dwarf::EMIT_FULL_DEBUG,
            dwarf_version: Self::TARGET_FORMAT,
            name_table: None,
        }
    }
}

/// One compile unit under construction, from [`ModuleRef::add_debug_info`].
///
/// Threads share it by reference, and each takes its own [`builder`](Self::builder). The module
/// cannot be written until [`finish`](Self::finish) is called, which must be before a collection.
///
/// ```
/// use llvm_context::{DebugFunction, DebugUnit, LlvmContext, dwarf};
///
/// let cx = LlvmContext::new();
/// let module = cx.module(cx.add_module("demo"))?;
/// let main = module.add_function("main", cx.function_type(cx.i32_type(), &[])?)?;
///
/// let info = module.add_debug_info(&DebugUnit::new(dwarf::DW_LANG_C11, "demo.c", "/src"))?;
/// let di = info.builder(&cx)?;
/// let int = di.basic_type("int", 32, dwarf::DW_ATE_signed)?;
/// let scope = di.function(main, &DebugFunction { result: Some(int), ..DebugFunction::new("main", 1) })?;
///
/// let mut b = cx.build_function(main)?;
/// let entry = b.add_block("entry")?;
/// b.position_at_end(entry)?;
/// b.set_location(Some(cx.debug_location(2, 3, scope, None)?))?;
/// b.ret(cx.const_int(cx.i32_type(), 0)?)?;
/// module.attach_body(main, b.finish()?)?;
///
/// info.finish(&cx)?;
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[must_use = "the module cannot be written until `finish` is called"]
pub struct DebugInfo {
    module: Module,
    /// Reserved until the end.
    unit: Metadata,
    /// A distinct node that has all the fields of `unit` but its lists.
    draft: Metadata,
    file: Metadata,
    is_optimized: bool,
    is_c_plus_plus: bool,
    format: DebugFormat,
    /// Whether CodeView is the format, or can still be added by a module flag.
    may_be_code_view: bool,
    /// `None` under a triple that has no preset, where line tables can still be described.
    layout: Option<DataLayout>,
    lists: Mutex<lists::Lists>,
    structs: Mutex<structs::Structs>,
    chains: Mutex<reading::Chains>,
}

/// One thread's way to add to a [`DebugInfo`].
///
/// In every description, a `file` of `None` is the unit's, and a `line` of 0 is unknown. Sizes and
/// offsets come from IR types and the module's data layout. For what is not covered here,
/// [`LlvmContext::debug_node`] builds any node, and the results mix freely.
#[derive(Clone, Copy, Debug)]
pub struct DebugInfoBuilder<'a> {
    cx: &'a LlvmContext,
    info: &'a DebugInfo,
}

impl ModuleRef<'_> {
    /// Starts a compile unit, and sets the module flags that LLVM needs for debug info.
    ///
    /// Set the module's triple first. Setting one later that would have given other defaults is an
    /// error.
    #[track_caller]
    pub fn add_debug_info(&self, unit: &DebugUnit<'_>) -> Result<DebugInfo> {
        let _caller = self.context().store.caller_scope();
        let cx = self.context();
        if unit.filename.is_empty() {
            return Err(invalid(DebugKind::CompileUnit, Field::File, "a file that has a name"));
        }
        let (triple, file) = (self.triple()?, debug_file(cx, unit.filename, unit.directory)?);
        let defaults = DebugDefaults::of(triple);
        let chosen = self.chosen_debug_format(unit)?;
        let format = chosen.unwrap_or(defaults.format);
        let draft = cx
            .debug_node(DebugKind::CompileUnit)
            .set(Field::Language, unit.language)?
            .set(Field::File, file)?
            .set(Field::Producer, unit.producer)?
            .set(Field::Flags, unit.flags)?
            .set(Field::IsOptimized, unit.is_optimized)?
            .set(Field::EmissionKind, unit.emission_kind)?
            .set(Field::SplitDebugInlining, false)?
            .set(Field::NameTableKind, unit.name_table.unwrap_or(defaults.name_table))?
            .build_distinct()?;
        self.rely_on_debug_defaults(DebugNeeds {
            format: chosen.is_none().then_some(format),
            name_table: unit.name_table.is_none().then_some(defaults.name_table),
            code_view: format == DebugFormat::CodeView,
        })?;
        let layout = self.layout().ok();
        let format_flag = match format {
            DebugFormat::Dwarf(version) => (FlagBehavior::Max, DWARF_VERSION, version.into()),
            DebugFormat::CodeView => (FlagBehavior::Warning, CODE_VIEW, 1),
        };
        let version = (FlagBehavior::Warning, "Debug Info Version", DEBUG_INFO_VERSION);
        for (behavior, key, value) in [format_flag, version] {
            if self.flag(key)?.is_none() {
                self.set_flag(behavior, key, cx.const_int(cx.i32_type(), value)?)?;
            }
        }
        let reserved =
            cx.md_reserve(format!("the unit {}: call DebugInfo::finish", unit.filename))?;
        self.add_named_metadata("llvm.dbg.cu", &[reserved])?;
        Ok(DebugInfo {
            module: self.handle(),
            unit: reserved,
            draft,
            file,
            is_optimized: unit.is_optimized,
            is_c_plus_plus: C_PLUS_PLUS.contains(&unit.language),
            format,
            may_be_code_view: format == DebugFormat::CodeView
                || defaults.allows_code_view && !triple.is_empty(),
            layout,
            lists: Mutex::default(),
            structs: Mutex::default(),
            chains: Mutex::default(),
        })
    }

    /// The format that `unit` or the module's flags ask for, if they do.
    fn chosen_debug_format(&self, unit: &DebugUnit<'_>) -> Result<Option<DebugFormat>> {
        let cx = self.context();
        let number = |key| -> Result<Option<u64>> {
            let value = cx.int_value(cx.id(self.flag(key)?)?);
            Ok(value.and_then(|value| value.to_u64()).filter(|number| *number != 0))
        };
        let flagged = number(DWARF_VERSION)?.map(|it| DebugFormat::Dwarf(it.min(5) as u8));
        Ok(match unit.dwarf_version {
            None => Some(DebugFormat::CodeView),
            DebugUnit::TARGET_FORMAT => {
                number(CODE_VIEW)?.map(|_| DebugFormat::CodeView).or(flagged)
            }
            Some(version) => {
                crate::error::check_range("the DWARF version", version, 2..=5)?;
                flagged.or(Some(DebugFormat::Dwarf(version)))
            }
        })
    }
}

impl DebugInfoBuilder<'_> {
    fn layout(self) -> Result<DataLayout> {
        let ask = || self.cx.module(self.info.module)?.layout();
        self.info.layout.clone().map_or_else(ask, Ok)
    }
}

impl DebugInfo {
    /// A builder for the thread that owns `cx`, which must be the module's context.
    pub fn builder<'a>(&'a self, cx: &'a LlvmContext) -> Result<DebugInfoBuilder<'a>> {
        cx.id(self.module)?;
        Ok(DebugInfoBuilder { cx, info: self })
    }

    /// Completes the compile unit with its lists of enums, globals and retained variables.
    #[track_caller]
    pub fn finish(self, cx: &LlvmContext) -> Result<()> {
        let _caller = cx.store.caller_scope();
        self.builder(cx)?.write_lists()
    }
}

fn debug_file(cx: &LlvmContext, filename: &str, directory: &str) -> Result<Metadata> {
    cx.debug_node(DebugKind::File)
        .set(Field::Filename, filename)?
        .set(Field::Directory, directory)?
        .build()
}

#[cold]
fn invalid(kind: DebugKind, field: Field, expected: impl Into<String>) -> Error {
    ErrorKind::InvalidDebugField { kind, field, expected: expected.into() }.into()
}

impl DebugInfoBuilder<'_> {
    /// The `DICompileUnit`, which is a reserved node until the end.
    pub fn unit(self) -> Metadata {
        self.info.unit
    }

    /// A source file.
    #[track_caller]
    pub fn file(self, filename: &str, directory: &str) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        debug_file(self.cx, filename, directory)
    }

    /// A namespace, at the top level or inside `parent`.
    #[track_caller]
    pub fn namespace(self, name: &str, parent: Option<Metadata>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let parent = self.declaration_scope(parent)?;
        let mut node = self.cx.debug_node(DebugKind::Namespace);
        node.set(Field::Name, name)?.set(Field::Scope, parent)?.build()
    }

    fn file_or_default(self, file: Option<Metadata>) -> Metadata {
        file.unwrap_or(self.info.file)
    }
}

impl fmt::Debug for DebugInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DebugInfo").field("module", &self.module).finish_non_exhaustive()
    }
}
