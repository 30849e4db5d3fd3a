//! Finding a symbol by its name, in one probe and with no lock.
//!
//! A name is interned together with its module, and the link of that node is a [`Binding`].

use super::{ModuleRef, Symbol};
use crate::error::symbol_label;
use crate::ir::module::{Binding, SymbolKind};
use crate::ir::node::symbol_name_key;
use crate::store::Id;
use crate::verify::invalid_symbol;
use crate::{ErrorKind, Global, Result};

impl ModuleRef<'_> {
    /// The global with this name. It takes no lock, and keeps nothing if there is none.
    #[inline]
    pub fn get(&self, name: impl AsRef<[u8]>) -> Result<Option<Global>> {
        let global = self.find_global(name.as_ref());
        if global.is_none() && !self.cx.store.link(self.id)[0].is_none() {
            return Err(ErrorKind::RemovedModule.into());
        }
        Ok(global.map(|global| self.cx.handle(global)))
    }

    /// The global with `symbol`'s name, which is added if there is none. Threads that race get the
    /// same one. One that exists is left as it is, and must have the same kind, value type and
    /// address space; the other fields are then ignored.
    #[inline]
    #[track_caller]
    pub fn get_or_declare(&self, symbol: &Symbol<'_>) -> Result<Global> {
        self.cx.store.note_caller();
        if symbol.name.is_empty() {
            return Err(invalid_symbol(b"", "get-or-declare needs a name"));
        }
        let value_type = self.cx.id(symbol.value_type)?;
        let (name, link) = self.cx.store.intern_linked(symbol_name_key(self.id, symbol.name))?;
        let Binding { global, plain_type } = link.into();
        let kind = match self.cx.is_function_type(value_type) {
            true => SymbolKind::Function,
            false => SymbolKind::Variable,
        };
        if (plain_type, kind, 0) == (value_type, symbol.kind, symbol.address_space) {
            self.cx.check_handles_of(symbol)?;
            return Ok(self.cx.handle(global));
        }
        self.get_or_declare_locked(name, value_type, symbol)
    }

    #[track_caller]
    fn get_or_declare_locked(
        &self,
        name: Id,
        value_type: Id,
        symbol: &Symbol<'_>,
    ) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        let mut data = self.lock()?;
        let usual_space = data.header.target.choice.address_space_of(symbol);
        let existing = self.global_named(name).and_then(|global| self.cx.symbol_in(&data, global));
        let Some((_, existing)) = existing else {
            return self.push(&mut data, self.record_named(name, symbol)?, usual_space);
        };
        self.cx.check_handles_of(symbol)?;
        let space = self.cx.global_node(existing.global).address_space();
        let had = (existing.traits.kind, existing.value_type, space);
        let wanted = (symbol.kind, value_type, usual_space);
        if had == wanted || had == (symbol.kind, value_type, symbol.address_space) {
            return Ok(self.cx.handle(existing.global));
        }
        drop(data);
        let describe = |(kind, ty, space): (SymbolKind, Id, u32)| {
            format!("{} of type {} in address space {space}", kind.noun(), self.cx.type_name(ty))
        };
        let (existing, requested) = (describe(had), describe(wanted));
        Err(ErrorKind::ConflictingSymbol { symbol: symbol_label(symbol.name), existing, requested }
            .into())
    }

    #[inline]
    pub(crate) fn find_global(&self, name: &[u8]) -> Option<Id> {
        Binding::from(self.cx.store.find_link(symbol_name_key(self.id, name))).global()
    }

    /// What has the interned `name`.
    #[inline]
    pub(super) fn global_named(&self, name: Id) -> Option<Id> {
        Binding::from(self.cx.store.link(name)).global()
    }

    /// Interns the name of one of this module's symbols, which may be empty.
    #[inline]
    pub(crate) fn symbol_name(&self, name: &[u8]) -> Result<Id> {
        if name.is_empty() { Ok(Id::NONE) } else { self.comdat_name(name) }
    }

    /// A comdat is mostly named after a symbol, and then shares that name's node.
    pub(super) fn comdat_name(&self, name: &[u8]) -> Result<Id> {
        Ok(self.cx.store.intern(symbol_name_key(self.id, name))?)
    }
}
