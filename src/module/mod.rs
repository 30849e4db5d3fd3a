//! Modules: their header, symbols, attributes and named metadata.
//!
//! One mutex guards each module. Handles are checked and names interned before it is taken, no
//! user code runs under it, and what leaves it is a copy.

mod attributes;
pub(crate) mod digest;
mod flags;
mod globals;
mod intrinsics;
mod metadata;
mod names;
pub(crate) mod numbering;
mod snapshot;
mod sort;
mod symbol;
mod target;
mod verify;

pub use flags::PicLevel;
pub(crate) use intrinsics::Declaration;
pub use snapshot::{ModuleSnapshot, SymbolEntry};
pub use symbol::Symbol;

pub(crate) use attributes::AttributeSetBuilder;

use crate::ir::module::{Header, ModuleData};
use crate::ir::node::module_key;
use crate::store::Id;
use crate::sync::{Arc, Mutex, MutexGuard};
use crate::{ErrorKind, LlvmContext, Module, Result};

/// A module, as one owner of its context works on it.
///
/// Each thread gets its own from [`LlvmContext::module`], and all of them may work at once. Every
/// call fails once the module has been removed.
///
/// ```
/// use llvm_context::{Linkage, LlvmContext, Symbol};
///
/// let cx = LlvmContext::new();
/// let module = cx.module(cx.add_module("demo"))?;
/// module.set_triple("x86_64-unknown-linux-gnu")?;
///
/// let counter = module.add(&Symbol {
///     linkage: Linkage::Internal,
///     initializer: Some(cx.const_int(cx.i32_type(), 0)?),
///     ..Symbol::variable("counter", cx.i32_type())
/// })?;
/// assert_eq!(module.get("counter")?, Some(counter));
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone)]
pub struct ModuleRef<'cx> {
    cx: &'cx LlvmContext,
    pub(crate) id: Id,
    data: Arc<Mutex<ModuleData>>,
}

impl LlvmContext {
    /// Adds an empty module. Its name is only a label, and need not be unique.
    ///
    /// A context that is full gives a handle that every call refuses.
    #[track_caller]
    pub fn add_module(&self, name: impl AsRef<[u8]>) -> Module {
        self.store.note_caller();
        let name = name.as_ref();
        let add = || -> Result<Id> {
            let name = self.optional_name_id(name)?;
            let id = self.create(module_key())?;
            self.records().modules.insert(id, ModuleData::new(name));
            Ok(id)
        };
        self.handle(add().unwrap_or(Id::NONE))
    }

    /// Opens a module for reading and building.
    pub fn module(&self, module: Module) -> Result<ModuleRef<'_>> {
        self.module_by_id(self.id(module)?)
    }

    /// The modules that have not been removed, oldest first.
    pub fn modules(&self) -> Vec<Module> {
        self.records().modules.all().into_iter().map(|(id, _)| self.handle(id)).collect()
    }

    pub(crate) fn module_by_id(&self, id: Id) -> Result<ModuleRef<'_>> {
        let data = self.records().modules.get(id).ok_or(ErrorKind::RemovedModule)?;
        Ok(ModuleRef { cx: self, id, data })
    }

    /// Interns a name that may be empty.
    fn optional_name_id(&self, name: &[u8]) -> Result<Id> {
        if name.is_empty() { Ok(Id::NONE) } else { self.intern_name(name) }
    }
}

impl<'cx> ModuleRef<'cx> {
    /// The handle, which other threads can open too.
    pub fn handle(&self) -> Module {
        self.cx.handle(self.id)
    }

    /// The owner through which the module was opened.
    pub fn context(&self) -> &'cx LlvmContext {
        self.cx
    }

    /// The name that the module was added under.
    pub fn name(&self) -> Result<&'cx [u8]> {
        self.header_text(|header| header.name)
    }

    /// The name of the source file; empty if unset.
    pub fn source_filename(&self) -> Result<&'cx [u8]> {
        self.header_text(|header| header.source_filename)
    }

    /// Sets the name of the source file.
    #[track_caller]
    pub fn set_source_filename(&self, name: impl AsRef<[u8]>) -> Result<()> {
        self.cx.store.note_caller();
        let name = self.cx.optional_name_id(name.as_ref())?;
        self.lock()?.header.source_filename = name;
        Ok(())
    }

    /// The module-level assembly. Each line ends in a newline.
    pub fn asm(&self) -> Result<Vec<u8>> {
        Ok(self.lock()?.header.asm.clone())
    }

    /// Appends module-level assembly, and a newline unless it ends in one.
    pub fn append_asm(&self, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        let asm = &mut self.lock()?.header.asm;
        asm.extend_from_slice(text);
        if asm.last().is_some_and(|&last| last != b'\n') {
            asm.push(b'\n');
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, ModuleData>> {
        let data = self.cx.store.lock(&self.data);
        if data.is_removed { Err(ErrorKind::RemovedModule.into()) } else { Ok(data) }
    }

    fn header_text(&self, field: fn(&Header) -> Id) -> Result<&'cx [u8]> {
        Ok(self.cx.name(field(&self.lock()?.header)))
    }
}

impl std::fmt::Debug for ModuleRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ModuleRef").field(&self.handle()).finish()
    }
}
