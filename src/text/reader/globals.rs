//! What `@name` and `@12` stand for.
//!
//! In a large module every probe of a hash table misses the cache. So each name is interned once, and
//! a use first tries the symbol after the last one used.

use ahash::AHashMap;

use super::{Name, Reader};
use crate::ir::intrinsic::INTRINSIC_PREFIX;
use crate::store::{Id, same_bytes};
use crate::text::lexer::Token;
use crate::{Global, ModuleRef, NodeKind, Result, Type};

/// A symbol that has its handle, and is yet to be read.
#[derive(Clone, Copy)]
pub(super) struct Reserved {
    pub(super) global: Id,
    /// Absent for a numbered symbol.
    pub(super) name: Id,
}

#[derive(Default)]
pub(super) struct Globals {
    /// In the order of the source, which is that of their indexes in the module.
    pub(super) reserved: Vec<Reserved>,
    /// The position after that of the last symbol used.
    likely_next: usize,
    /// In ascending order.
    numbered: Vec<(u32, Id)>,
    /// The intrinsics that calls have declared, by the name and the type that those gave.
    implied: AHashMap<(Id, Id), Global>,
}

impl Globals {
    pub(super) fn add_numbered(&mut self, number: u32, global: Id) {
        self.numbered.push((number, global));
    }

    #[inline]
    fn find(&mut self, module: &ModuleRef<'_>, name: &Name<'_>) -> Option<Id> {
        match name {
            Name::Text(text) => self.find_named(module, text),
            Name::Number(number) => self.find_numbered(*number),
        }
    }

    fn find_named(&mut self, module: &ModuleRef<'_>, name: &[u8]) -> Option<Id> {
        let cx = module.context();
        let has_name = |it: &&Reserved| !it.name.is_none() && same_bytes(cx.name(it.name), name);
        if let Some(likely) = self.reserved.get(self.likely_next).filter(has_name) {
            self.likely_next += 1;
            return Some(likely.global);
        }
        let global = module.find_global(name)?;
        let at = cx.global_node(global).index as usize;
        self.likely_next = at + 1;
        // Not one that the module had before this text, or that a call has declared.
        (self.reserved.get(at)?.global == global).then_some(global)
    }

    fn find_numbered(&self, number: u32) -> Option<Id> {
        let at = match self.numbered.get(number as usize) {
            Some(&(found, _)) if found == number => number as usize,
            _ => self.numbered.binary_search_by_key(&number, |&(number, _)| number).ok()?,
        };
        Some(self.numbered[at].1)
    }
}

impl<'a> Reader<'a> {
    /// Growing a table would visit every name in it again.
    pub(super) fn make_room_for_symbols(&mut self, count: usize) -> Result<()> {
        self.globals.reserved.reserve(count);
        self.cx.store.make_room(NodeKind::Name as usize, count);
        self.module.lock()?.make_room_for_symbols(count);
        Ok(())
    }

    /// Gives a handle to the symbol whose name stands at `start`.
    pub(super) fn reserve_global(
        &mut self,
        start: usize,
        written: &Name<'a>,
        address_space: u32,
    ) -> Result<()> {
        let name = self.module.symbol_name(written.bytes())?;
        let global = self.at(start, self.module.reserve_interned(name, address_space))?;
        let global = self.cx.id(global)?;
        if name.is_none() {
            let number = self.number_of_unnamed(start, written)?;
            self.globals.add_numbered(number, global);
        }
        self.globals.reserved.push(Reserved { global, name });
        Ok(())
    }

    /// `@""` takes the next number.
    fn number_of_unnamed(&self, start: usize, written: &Name<'a>) -> Result<u32> {
        let next = self.globals.numbered.last().map_or(0, |&(last, _)| u64::from(last) + 1);
        let number = if let Name::Number(number) = written { *number } else { next as u32 };
        if u64::from(number) < next {
            let message = format_args!("globals count up, so this must be `@{next}` or more");
            return Err(self.error_at(start, message));
        }
        Ok(number)
    }

    /// Reads `@name` or `@12`.
    pub(super) fn read_global(&mut self) -> Result<Global> {
        if !matches!(self.token(), Token::GlobalName | Token::GlobalNumber) {
            return Err(self.expected("a global, such as `@name`"));
        }
        let name = self.name();
        let global = match self.globals.find(&self.module, &name) {
            Some(global) => self.cx.handle(global),
            None => self.find_inherited_global(&name)?,
        };
        self.advance();
        Ok(global)
    }

    /// The name at the current token if it is an intrinsic's.
    #[inline]
    pub(super) fn intrinsic_name(&self) -> Result<Option<Id>> {
        let is_intrinsic =
            self.token() == Token::GlobalName && self.text().starts_with(INTRINSIC_PREFIX);
        is_intrinsic.then(|| self.cx.intern_name(&self.unescaped())).transpose()
    }

    /// The symbol that the text gives this name to.
    pub(super) fn declared(&mut self, name: Id) -> Option<Global> {
        self.globals
            .find_named(&self.module, self.cx.name(name))
            .map(|global| self.cx.handle(global))
    }

    /// The function for a call of an intrinsic that the text does not declare by that name.
    #[cold]
    pub(super) fn implied_intrinsic(&mut self, name: Id, ty: Type) -> Result<Global> {
        let ty = self.cx.id(ty)?;
        if let Some(&global) = self.globals.implied.get(&(name, ty)) {
            return Ok(global);
        }
        let declaration = self.cx.implied_declaration(name, ty)?;
        let global = match self.declared(declaration.name).filter(|_| !declaration.is_ambiguous) {
            Some(global) => global,
            None => self.module.declare(declaration, self.layout.program_address_space())?,
        };
        self.globals.implied.insert((name, ty), global);
        Ok(global)
    }

    #[cold]
    fn find_inherited_global(&mut self, name: &Name<'a>) -> Result<Global> {
        let global = match name {
            Name::Text(text) => self.module.get(text)?,
            Name::Number(number) => {
                self.inherit_names()?;
                self.globals.find_numbered(*number).map(|global| self.cx.handle(global))
            }
        };
        global
            .ok_or_else(|| self.error_at(self.offset(), format_args!("`@{name}` is never defined")))
    }
}
