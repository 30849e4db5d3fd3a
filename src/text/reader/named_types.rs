//! Reads the definitions of named structs, and of abbreviations such as `%t = type i32`.

use super::Reader;
use super::outline::{Outline, Section};
use super::types::Types;
use crate::store::{IdMap, IdSet};
use crate::text::lexer::Token;
use crate::{Result, Type};

/// A struct's body as it was read, and where its definition starts.
struct Body {
    start: usize,
    ty: Type,
    fields: Types,
    is_packed: bool,
}

impl Reader<'_> {
    pub(super) fn read_named_types(&mut self, outline: &Outline) -> Result<()> {
        self.visit_section(outline, Section::Types, Self::declare_named_type)?;
        let mut bodies = Vec::new();
        self.read_section(outline, Section::Types, |reader| {
            bodies.extend(reader.read_named_type()?);
            Ok(())
        })?;
        self.set_bodies(&bodies)
    }

    /// Binds the name that the current token defines, to a new struct unless it is an abbreviation.
    fn declare_named_type(&mut self) -> Result<()> {
        let (start, name) = (self.offset(), self.name());
        self.start_type_definition()?;
        let is_struct = self.word() == b"opaque" || self.at_struct();
        let ty = is_struct.then(|| self.cx.named_struct(name.bytes())).transpose()?;
        self.bind_type(start, name, ty)
    }

    fn read_named_type(&mut self) -> Result<Option<Body>> {
        let (start, name) = (self.offset(), self.name());
        self.start_type_definition()?;
        let Some(ty) = self.bound_struct(&name) else {
            let ty = self.read_type()?;
            self.complete_abbreviation(name, ty);
            return Ok(None);
        };
        if self.eat_word("opaque") {
            return Ok(None);
        }
        let mut fields = Types::new();
        let is_packed = self.read_fields(&mut fields)?;
        Ok(Some(Body { start, ty, fields, is_packed }))
    }

    fn start_type_definition(&mut self) -> Result<()> {
        self.advance();
        self.expect(Token::Equal)?;
        self.expect_word("type")
    }

    /// Inner structs go first. In any other order, each check that a struct does not hold itself
    /// may walk all that lies below it.
    fn set_bodies(&self, bodies: &[Body]) -> Result<()> {
        let id = |ty: &Type| self.cx.own_id(*ty);
        let mut positions = IdMap::default();
        (0..).zip(bodies).for_each(|(position, body)| positions.insert(id(&body.ty), position));
        let mut entered = IdSet::default();
        let mut pending: Vec<_> = bodies.iter().rev().map(|body| (id(&body.ty), false)).collect();
        while let Some((ty, is_leaving)) = pending.pop() {
            match positions.get(ty).map(|position| &bodies[position as usize]) {
                Some(body) if is_leaving => self.set_body(body)?,
                _ if !entered.insert(ty) => {}
                Some(body) => {
                    pending.push((ty, true));
                    pending.extend(body.fields.iter().map(|field| (id(field), false)));
                }
                None => {
                    pending.extend(self.cx.node(ty).references().map(|(_, part)| (part, false)))
                }
            }
        }
        Ok(())
    }

    fn set_body(&self, body: &Body) -> Result<()> {
        let outcome = if body.is_packed {
            self.cx.set_packed_struct_body(body.ty, &body.fields)
        } else {
            self.cx.set_struct_body(body.ty, &body.fields)
        };
        self.at(body.start, outcome)
    }
}
