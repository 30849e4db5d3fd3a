//! What `%type` stands for, and the names that a text takes from a module that was there before it.

use ahash::AHashMap;

use super::{Name, Reader};
use crate::module::numbering::{Numbering, StructName};
use crate::{Result, Type};

#[derive(Default)]
pub(super) struct Names<'a> {
    types: AHashMap<Name<'a>, NamedType>,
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

    #[inline]
    pub(super) fn inherit_names(&mut self) -> Result<()> {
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
            self.globals.add_numbered(number, global);
        }
        Ok(())
    }
}
