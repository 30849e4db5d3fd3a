//! What `%type` and `@global` stand for.

use ahash::AHashMap;

use super::{Name, Reader};
use crate::module::numbering::{Numbering, StructName};
use crate::text::lexer::Token;
use crate::{Global, Result, Symbol, Type};

#[derive(Default)]
pub(super) struct Names<'a> {
    types: AHashMap<Name<'a>, NamedType>,
    globals: AHashMap<Name<'a>, Global>,
    /// The least number that the next global without a name may have.
    next_global_number: u32,
    /// The module was there before the text, and its names are not in the maps yet.
    inherits: bool,
}

#[derive(Clone, Copy)]
struct NamedType {
    /// Absent for an abbreviation that has not been read yet.
    ty: Option<Type>,
    /// Only a struct can be used before its definition.
    usable_from: usize,
}

impl Names<'_> {
    pub(super) fn of_existing_module() -> Self {
        Names { inherits: true, ..Names::default() }
    }
}

impl<'a> Reader<'a> {
    /// Growing a table would visit every name in it again.
    pub(super) fn make_room_for_symbols(&mut self, count: usize) -> Result<()> {
        self.names.globals.reserve(count);
        self.module.lock()?.make_room_for_symbols(count);
        Ok(())
    }

    /// Records the type definition at `start`. An abbreviation has no type until it is read.
    pub(super) fn bind_type(
        &mut self,
        start: usize,
        name: Name<'a>,
        ty: Option<Type>,
    ) -> Result<()> {
        let named = NamedType { ty, usable_from: if ty.is_some() { 0 } else { start } };
        match self.names.types.insert(name.clone(), named) {
            None => Ok(()),
            Some(_) => Err(self.error_at(start, format_args!("type `%{name}` is defined twice"))),
        }
    }

    /// The struct that was bound to `name`, or nothing if that is an abbreviation.
    pub(super) fn bound_struct(&self, name: &Name<'a>) -> Option<Type> {
        self.names.types.get(name)?.ty
    }

    pub(super) fn complete_abbreviation(&mut self, name: Name<'a>, ty: Type) {
        self.names.types.entry(name).and_modify(|named| named.ty = Some(ty));
    }

    /// Reads `%name` or `%12` as a type.
    pub(super) fn read_type_name(&mut self) -> Result<Type> {
        let (start, name) = (self.offset(), self.name());
        self.inherit_names()?;
        let problem = match self.names.types.get(&name) {
            Some(&NamedType { ty: Some(ty), usable_from }) if usable_from <= start => {
                self.advance();
                return Ok(ty);
            }
            Some(_) => "is not a struct, so it must be defined before it is used",
            None => "is never defined",
        };
        Err(self.error_at(start, format_args!("type `%{name}` {problem}")))
    }

    pub(super) fn bind_global(
        &mut self,
        start: usize,
        name: Name<'a>,
        global: Global,
    ) -> Result<()> {
        let next = self.names.next_global_number;
        let name = if name == Name::Text(b"".into()) { Name::Number(next) } else { name };
        if let Name::Number(number) = name {
            if number < next {
                let message = format_args!("globals count up, so this must be `@{next}` or more");
                return Err(self.error_at(start, message));
            }
            self.names.next_global_number = number.saturating_add(1);
        }
        self.names.globals.insert(name, global);
        Ok(())
    }

    /// Reads `@name` or `@12`.
    pub(super) fn read_global(&mut self) -> Result<Global> {
        if !matches!(self.token(), Token::GlobalName | Token::GlobalNumber) {
            return Err(self.expected("a global, such as `@name`"));
        }
        let name = self.name();
        let global = match self.names.globals.get(&name) {
            Some(global) => *global,
            None => self.find_inherited_global(&name)?,
        };
        self.advance();
        Ok(global)
    }

    /// Whether this is the name of an intrinsic that the text does not declare.
    #[inline]
    pub(super) fn at_undeclared_intrinsic(&self) -> bool {
        self.token() == Token::GlobalName
            && self.text().starts_with(b"llvm.")
            && !self.names.globals.contains_key(&self.name())
    }

    /// Declares the intrinsic that is named at `start`, as LLVM does for a call of it.
    #[cold]
    pub(super) fn declare_intrinsic_at(&mut self, start: usize, ty: Type) -> Result<Global> {
        let resume = self.offset();
        self.seek(start);
        let Name::Text(name) = self.name() else { return Err(self.expected("an intrinsic")) };
        let address_space = self.layout.program_address_space();
        let symbol = Symbol { address_space, ..Symbol::function(&name, ty) };
        self.seek(resume);
        self.at(start, self.module.get_or_declare(&symbol))
    }

    #[cold]
    fn find_inherited_global(&mut self, name: &Name<'a>) -> Result<Global> {
        let global = match name {
            Name::Text(text) => self.module.get(text)?,
            Name::Number(_) => {
                self.inherit_names()?;
                self.names.globals.get(name).copied()
            }
        };
        global
            .ok_or_else(|| self.error_at(self.offset(), format_args!("`@{name}` is never defined")))
    }

    #[inline]
    fn inherit_names(&mut self) -> Result<()> {
        if self.names.inherits { self.number_existing_module() } else { Ok(()) }
    }

    /// Struct names and the numbers of globals are settled by a walk of the whole module.
    #[cold]
    fn number_existing_module(&mut self) -> Result<()> {
        self.names.inherits = false;
        let snapshot = self.module.snapshot()?;
        let numbering = Numbering::of_module(&snapshot)?;
        for (ty, name) in numbering.structs() {
            let name = match name {
                StructName::Text(text) => Name::Text(text.to_vec().into()),
                StructName::Number(number) => Name::Number(*number),
            };
            self.names
                .types
                .insert(name, NamedType { ty: Some(self.cx.handle(ty)), usable_from: 0 });
        }
        for (number, global) in (0..).zip(snapshot.unnamed_globals()) {
            self.names.globals.insert(Name::Number(number), self.cx.handle(global));
        }
        Ok(())
    }
}
