//! The debug-info builder: the nodes that a frontend usually needs, with defaults filled in.
//!
//! Lists that threads add to are written by [`DebugInfo::finish`], sorted by content, so the order
//! in which threads ran does not show in the output.

mod functions;
mod types;

use std::fmt;

use ahash::AHashMap;

pub use functions::{DebugFunction, DebugGlobal, DebugVariable};
pub use types::{DebugEnum, DebugMember, DebugStruct};

use crate::DebugField as Field;
use crate::store::Id;
use crate::sync::Mutex;
use crate::{
    DataLayout, DebugCode, DebugKind, Error, ErrorKind, FlagBehavior, LlvmContext, Metadata,
    Module, ModuleRef, Result, dwarf,
};

/// The version of LLVM's debug metadata. Without this flag, LLVM drops all debug info.
const DEBUG_INFO_VERSION: u32 = 3;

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
    /// The module's `Dwarf Version`, unless it has one already; 5 by default. `None` asks for
    /// CodeView instead.
    pub dwarf_version: Option<u8>,
}

impl<'a> DebugUnit<'a> {
    /// An unoptimized unit with full DWARF 5.
    pub fn new(language: DebugCode, filename: &'a str, directory: &'a str) -> Self {
        Self {
            language,
            filename,
            directory,
            producer: "",
            flags: "",
            is_optimized: false,
            emission_kind: dwarf::EMIT_FULL_DEBUG,
            dwarf_version: Some(5),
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
    layout: DataLayout,
    lists: Mutex<Lists>,
    structs: Mutex<AHashMap<types::StructKey, types::StructState>>,
}

#[derive(Default)]
struct Lists {
    enums: Vec<Metadata>,
    /// Each with the name of its symbol.
    globals: Vec<(Vec<u8>, Metadata)>,
    /// For each optimized function, its reserved `retainedNodes` and their content.
    retained: Vec<(Metadata, Vec<Metadata>)>,
    /// Where in `retained` the variables of each scope go.
    retained_by_scope: AHashMap<Metadata, usize>,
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
    /// Set the module's data layout first.
    #[track_caller]
    pub fn add_debug_info(&self, unit: &DebugUnit<'_>) -> Result<DebugInfo> {
        let _caller = self.context().store.caller_scope();
        let cx = self.context();
        if unit.filename.is_empty() {
            return Err(invalid(DebugKind::CompileUnit, Field::File, "a file that has a name"));
        }
        let file = debug_file(cx, unit.filename, unit.directory)?;
        let draft = cx
            .debug_node(DebugKind::CompileUnit)
            .set(Field::Language, unit.language)?
            .set(Field::File, file)?
            .set(Field::Producer, unit.producer)?
            .set(Field::Flags, unit.flags)?
            .set(Field::IsOptimized, unit.is_optimized)?
            .set(Field::EmissionKind, unit.emission_kind)?
            .set(Field::SplitDebugInlining, false)?
            .build_distinct()?;
        let format = match unit.dwarf_version {
            Some(version) => {
                crate::error::check_range("the DWARF version", version, 2..=5)?;
                (FlagBehavior::Max, "Dwarf Version", version.into())
            }
            None => (FlagBehavior::Warning, "CodeView", 1),
        };
        let layout = cx.parsed_layout(self.data_layout()?)?;
        let version = (FlagBehavior::Warning, "Debug Info Version", DEBUG_INFO_VERSION);
        for (behavior, key, value) in [format, version] {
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
            layout,
            lists: Mutex::default(),
            structs: Mutex::default(),
        })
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
        let mut lists = std::mem::take(&mut *self.lists.lock());
        // Content decides the order, and symbol names break ties. All is sorted before any fill.
        lists.globals.sort_by(|a, b| a.0.cmp(&b.0));
        let globals = sorted(cx, lists.globals.iter().map(|(_, node)| *node))?;
        let enums = sorted(cx, lists.enums)?;
        let retained =
            lists.retained.into_iter().map(|(list, nodes)| Ok((list, sorted(cx, nodes)?)));
        for (list, nodes) in retained.collect::<Result<Vec<_>>>()? {
            cx.md_fill_tuple(list, &nodes)?;
        }
        let mut unit = cx.edit_debug_node(self.draft)?;
        for (field, nodes) in [(Field::Enums, enums), (Field::Globals, globals)] {
            if !nodes.is_empty() {
                unit.set(field, cx.md_tuple(&nodes)?)?;
            }
        }
        unit.fill(self.unit)
    }
}

/// The nodes in an order of their content, each once.
fn sorted(cx: &LlvmContext, nodes: impl IntoIterator<Item = Metadata>) -> Result<Vec<Metadata>> {
    let mut ids = nodes.into_iter().map(|node| cx.id(node)).collect::<Result<Vec<Id>>>()?;
    let mut seen = ahash::AHashSet::with_capacity(ids.len());
    ids.retain(|id| seen.insert(*id));
    cx.sort_by_content(&mut ids);
    Ok(ids.into_iter().map(|id| cx.handle(id)).collect())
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
