//! Declaring and changing the globals of a module.

use std::sync::Arc;

use super::{ModuleRef, Symbol};
use crate::error::symbol_label;
use crate::ir::body::BodyData;
use crate::ir::escape::name_for_message;
use crate::ir::module::{ModuleData, SymbolKind, SymbolRecord, SymbolTraits};
use crate::ir::node::GlobalNode;
use crate::ir::tag::Tag;
use crate::ir::target::TargetChoice;
use crate::store::Id;
use crate::sync::MutexGuard;
use crate::verify::{check_initializer, check_value_type, invalid_symbol};
use crate::{
    ComdatSelection, Constant, Error, ErrorKind, Global, Linkage, LlvmContext, Module, Result,
    ThreadLocal, Type, UnnamedAddr,
};

impl LlvmContext {
    /// The module that `global` was added to.
    pub fn module_of(&self, global: Global) -> Result<Module> {
        Ok(self.home_of(global)?.handle())
    }

    /// A copy of everything about `global`. [`ModuleRef::symbol`] does the same with less locking.
    pub fn symbol(&self, global: Global) -> Result<Symbol<'_>> {
        self.home_of(global)?.symbol(global)
    }

    /// Opens the module that `global` was added to.
    pub(crate) fn home_of(&self, global: Global) -> Result<ModuleRef<'_>> {
        self.module_by_id(self.global_node(self.global_id(global)?).module)
    }

    /// The id of a global that has not been replaced by some other kind of constant.
    #[inline]
    pub(crate) fn global_id(&self, global: Global) -> Result<Id> {
        let id = self.id(global)?;
        if id.is_node() && self.node(id).tag() == Tag::Global {
            Ok(id)
        } else {
            Err(ErrorKind::ErasedGlobal.into())
        }
    }

    /// The index and the record of `id`, if that is one of the module's globals.
    #[inline(always)]
    pub(crate) fn symbol_in<'a>(
        &self,
        module: &'a ModuleData,
        id: Id,
    ) -> Option<(u32, &'a SymbolRecord)> {
        let index = self.node(id).read::<GlobalNode>()?.index;
        Some((index, module.symbol_if_still(index, id)?))
    }

    /// The error for a global that is not in the module `module`. Call it with no module locked.
    #[cold]
    pub(crate) fn not_in_module(&self, global: Global, module: &[u8]) -> Error {
        let describe = || {
            let home = self.home_of(global)?;
            let (id, data) = (self.id(global)?, home.lock()?);
            let name = self.name(self.symbol_in(&data, id).ok_or(ErrorKind::ErasedGlobal)?.1.name);
            Ok(ErrorKind::ForeignGlobal {
                global: symbol_label(name),
                owner: name_for_message("", self.name(data.header.name)),
                module: name_for_message("", module),
            })
        };
        describe().map_or_else(|error: Error| error, Error::from)
    }
}

impl<'cx> ModuleRef<'cx> {
    /// Adds a global, after all the others of its kind. Fails if the name is taken.
    #[track_caller]
    pub fn add(&self, symbol: &Symbol<'_>) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        self.add_record(self.record_of(symbol)?, |target| target.address_space_of(symbol))
    }

    /// [`Self::reserve`], for a name that is interned and holds no NUL.
    pub(crate) fn reserve_interned(&self, name: Id, address_space: u32) -> Result<Global> {
        let record = SymbolRecord { name, value_type: Id::I8, ..SymbolRecord::default() };
        self.add_record(record, |_| address_space)
    }

    /// [`Self::define`], for a symbol whose name is interned as `name`.
    pub(crate) fn define_interned(
        &self,
        global: Global,
        name: Id,
        symbol: &Symbol<'_>,
    ) -> Result<()> {
        let record = self.record_named(name, symbol)?;
        let (mut data, index) = self.lock_symbol(global)?;
        self.overwrite(&mut data, index, symbol, record)
    }

    fn add_record(
        &self,
        record: SymbolRecord,
        address_space: impl FnOnce(&TargetChoice) -> u32,
    ) -> Result<Global> {
        let mut data = self.lock()?;
        let address_space = address_space(&data.header.target.choice);
        if self.global_named(record.name).is_some() {
            let symbol = symbol_label(self.cx.name(record.name));
            return Err(ErrorKind::DuplicateSymbol { symbol }.into());
        }
        self.push(&mut data, record, address_space)
    }

    /// Adds a global of which only the name and the address space are known yet, so that it can be
    /// used before it is [defined](Self::define). Until then it is an external `i8` variable.
    #[track_caller]
    pub fn reserve(&self, name: impl AsRef<[u8]>, address_space: u32) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        let record = self.record_of(&Symbol::variable(&name, self.cx.i8_type()))?;
        self.add_record(record, |_| address_space)
    }

    /// Adds an external variable with no initializer. Fails if the name is taken.
    #[track_caller]
    pub fn add_variable(&self, name: impl AsRef<[u8]>, value_type: Type) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        self.add(&Symbol::variable(&name, value_type))
    }

    /// Adds an external function with no body. Fails if the name is taken.
    #[track_caller]
    pub fn add_function(&self, name: impl AsRef<[u8]>, function_type: Type) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        self.add(&Symbol::function(&name, function_type))
    }

    pub(super) fn record_named(&self, name: Id, symbol: &Symbol<'_>) -> Result<SymbolRecord> {
        let comdat = symbol.comdat.map_or(Ok(Id::NONE), |name| self.comdat_name(name))?;
        self.cx.record_with(name, comdat, symbol)
    }

    /// Checks `symbol`, and gives the record for it, which has no global yet.
    fn record_of(&self, symbol: &Symbol<'_>) -> Result<SymbolRecord> {
        self.record_named(self.symbol_name(symbol.name)?, symbol)
    }

    /// The `private unnamed_addr constant` that holds `content`: one per content and module.
    ///
    /// It has no name, so it cannot clash with one, and is numbered when the module is written.
    #[track_caller]
    pub fn private_constant(&self, content: Constant) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        let content_id = self.cx.id(content)?;
        let mut data = match self.cx.store.may_have_replaced_another(content_id) {
            true => self.lock_with_current_keys()?,
            false => self.lock()?,
        };
        if let Some(existing) = data.with_content(content_id) {
            return Ok(self.cx.handle(existing.global));
        }
        let value_type = self.cx.operand_type(content_id)?;
        check_value_type(self.cx, b"", SymbolKind::Variable, value_type)?;
        let traits = SymbolTraits {
            linkage: Linkage::Private,
            unnamed_addr: UnnamedAddr::Global,
            dso_local: true,
            is_constant: true,
            ..SymbolTraits::default()
        };
        let (initializer, empty) = (content_id, SymbolRecord::default());
        let record = SymbolRecord { value_type, initializer, traits, per_content: true, ..empty };
        let address_space = data.header.target.choice.globals_address_space;
        self.push(&mut data, record, address_space)
    }

    /// A copy of everything about `global`.
    pub fn symbol(&self, global: Global) -> Result<Symbol<'cx>> {
        let (data, index) = self.lock_symbol(global)?;
        Ok(self.cx.symbol_of(data.symbol_at(index)))
    }

    /// Overwrites `global` with `symbol`, keeping its handle, its users, its place in the order and
    /// its metadata. This is how a declaration becomes a definition of another type or kind. The
    /// address space cannot change, nor can the type of a function that has a body.
    #[track_caller]
    pub fn define(&self, global: Global, symbol: &Symbol<'_>) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.define_interned(global, self.symbol_name(symbol.name)?, symbol)
    }

    /// Changes some fields of `global`, as [`define`](Self::define) would.
    ///
    /// `change` works on a copy, under no lock. It is called again if another thread changes the
    /// symbol meanwhile, so no change is lost; it must not itself change the symbol by other calls.
    ///
    /// ```
    /// # let cx = llvm_context::LlvmContext::new();
    /// # let module = cx.module(cx.add_module("demo"))?;
    /// let table = module.add_variable("table", cx.i64_type())?;
    /// module.update(table, |symbol| symbol.section = b".table")?;
    /// assert_eq!(module.symbol(table)?.section, b".table");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn update<'a>(&self, global: Global, mut change: impl FnMut(&mut Symbol<'a>)) -> Result<()>
    where
        'cx: 'a,
    {
        let _caller = self.cx.store.caller_scope();
        loop {
            let before = self.symbol(global)?;
            let mut after = before;
            change(&mut after);
            let record = self.record_of(&after)?;
            let (mut data, index) = self.lock_symbol(global)?;
            if self.cx.symbol_of(data.symbol_at(index)) == before {
                return self.overwrite(&mut data, index, &after, record);
            }
        }
    }

    /// Sets a variable's initializer, an alias's aliasee or an ifunc's resolver.
    #[track_caller]
    pub fn set_initializer(&self, global: Global, value: impl Into<Constant>) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let value = self.cx.id(value.into())?;
        let (mut data, index) = self.lock_symbol(global)?;
        let record = data.symbol_at(index);
        let (name, pointer_type) = (record.name, self.cx.type_id_of(record.global));
        let name = self.cx.name(name);
        check_initializer(
            self.cx,
            name,
            record.traits.kind,
            record.value_type,
            pointer_type,
            value,
        )?;
        self.cx.edit_callee(&mut data, index, |record| {
            record.per_content &= self.cx.current_id(record.initializer) == value;
            record.initializer = value;
        });
        Ok(())
    }

    /// Gives `global` another name, or none. Fails if the name is taken.
    #[track_caller]
    pub fn rename(&self, global: Global, name: impl AsRef<[u8]>) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.update(global, |symbol| symbol.name = name.as_ref())
    }

    /// Says how the linker chooses among the comdats called `name`. A comdat exists by being named
    /// in [`Symbol::comdat`], and selects [`ComdatSelection::Any`] unless told otherwise here.
    #[track_caller]
    pub fn set_comdat(&self, name: impl AsRef<[u8]>, selection: ComdatSelection) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let name = self.comdat_name(name.as_ref())?;
        let comdats = &mut self.lock()?.comdats;
        match selection {
            ComdatSelection::Any => comdats.remove(&name),
            _ => comdats.insert(name, selection),
        };
        Ok(())
    }

    /// Gives a body of type `function_type` to a function that has none.
    pub(crate) fn store_body(
        &self,
        function: Global,
        mut body: Arc<BodyData>,
        function_type: Id,
    ) -> Result<()> {
        if self.cx.store.forward_count() != 0 {
            // The module may count all that it holds as current.
            Arc::make_mut(&mut body).visit_references(&mut |id| *id = self.cx.current_id(*id));
        }
        let (mut data, index) = self.lock_symbol(function)?;
        let record = data.symbol_at(index);
        let name = self.cx.name(record.name);
        if record.traits.kind != SymbolKind::Function {
            return Err(invalid_symbol(name, "only a function can have a body"));
        }
        if record.body.is_some() {
            let kind = ErrorKind::BodyRedefined { symbol: symbol_label(name) };
            return Err(crate::Error::from(kind).of_symbol(name));
        }
        if record.value_type != function_type {
            let place = format!("the body of {}", symbol_label(name));
            return Err(self
                .cx
                .type_mismatch(place, record.value_type, function_type)
                .of_symbol(name));
        }
        *data.body_mut(index) = Some(body);
        Ok(())
    }

    pub(crate) fn remove_body(&self, function: Global) -> Result<Option<Arc<BodyData>>> {
        let (mut data, index) = self.lock_symbol(function)?;
        self.cx.follow_callees_of(&mut data, index);
        Ok(data.body_mut(index).take())
    }

    pub(crate) fn shared_body(&self, function: Global) -> Result<Option<Arc<BodyData>>> {
        let (mut data, index) = self.lock_symbol(function)?;
        self.cx.follow_callees_of(&mut data, index);
        Ok(data.symbol_at(index).body.clone())
    }

    /// Locks the module, for finding a content or a flag that a replacement may have changed.
    pub(super) fn lock_with_current_keys(&self) -> Result<MutexGuard<'_, ModuleData>> {
        let (data, forwards) = (self.lock()?, self.cx.store.forward_count());
        if data.key_forwards_seen == forwards {
            return Ok(data);
        }
        drop(data);
        let index = self.cx.records().uses.lock();
        let latest = index.as_ref().map_or(&[][..], |index| &index.forwarded);
        let mut data = self.lock()?;
        data.follow_keys(forwards, latest, |id| self.cx.current_id(id));
        Ok(data)
    }

    /// Locks the module and gives the index of `global`, which must be one of its symbols.
    #[inline]
    pub(crate) fn lock_symbol(&self, global: Global) -> Result<(MutexGuard<'_, ModuleData>, u32)> {
        let id = self.cx.global_id(global)?;
        let data = self.lock()?;
        if let Some((index, _)) = self.cx.symbol_in(&data, id) {
            return Ok((data, index));
        }
        let name = self.cx.name(data.header.name);
        drop(data);
        Err(self.cx.not_in_module(global, name))
    }

    pub(super) fn push(
        &self,
        data: &mut ModuleData,
        record: SymbolRecord,
        address_space: u32,
    ) -> Result<Global> {
        let pointer_type = self.cx.id(self.cx.ptr_type_in(address_space)?)?;
        let node = GlobalNode { ty: pointer_type, module: self.id, index: data.next_index() };
        let global = self.cx.create(node.key())?;
        data.push_symbol(&self.cx.store, SymbolRecord { global, ..record });
        Ok(self.cx.handle(global))
    }

    /// Puts `new`, the record of `symbol`, at `index`.
    fn overwrite(
        &self,
        data: &mut ModuleData,
        index: u32,
        symbol: &Symbol<'_>,
        mut new: SymbolRecord,
    ) -> Result<()> {
        let global = data.symbol_at(index).global;
        if new.name != data.symbol_at(index).name && self.global_named(new.name).is_some() {
            return Err(ErrorKind::DuplicateSymbol { symbol: symbol_label(symbol.name) }.into());
        }
        let spaces = [symbol.address_space, data.header.target.choice.address_space_of(symbol)];
        if !spaces.contains(&self.cx.global_node(global).address_space()) {
            return Err(invalid_symbol(symbol.name, "its address space cannot change"));
        }
        let old = data.symbol_at(index);
        if old.body.is_some()
            && (old.traits.kind, old.value_type) != (new.traits.kind, new.value_type)
        {
            return Err(invalid_symbol(symbol.name, "its type cannot change while it has a body"));
        }
        let has_attachments = !old.attachments().is_empty();
        if has_attachments && matches!(symbol.kind, SymbolKind::Alias) {
            return Err(invalid_symbol(symbol.name, "an alias cannot have metadata"));
        }
        new.per_content = old.per_content
            && self.cx.current_id(old.initializer) == new.initializer
            && is_shareable(symbol);
        self.cx.edit_callee(data, index, |old| {
            if let Some(rare) = old.rare.take().filter(|_| has_attachments) {
                new.rare.get_or_insert_default().attachments = rare.attachments;
            }
            *old = SymbolRecord { global, rank: old.rank, body: old.body.take(), ..new };
        });
        Ok(())
    }
}

/// Whether `symbol` can still serve all who ask for a private constant with its content.
fn is_shareable(symbol: &Symbol<'_>) -> bool {
    symbol.is_constant
        && symbol.linkage.is_local()
        && symbol.unnamed_addr == UnnamedAddr::Global
        && symbol.thread_local == ThreadLocal::No
        && !symbol.externally_initialized
        && symbol.section.is_empty()
        && symbol.comdat.is_none()
}
