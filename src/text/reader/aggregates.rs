//! Reads arrays, structs and vectors.
//!
//! Tables are most of some modules, and each element repeats a type that is already known. So an
//! element's type is first compared, as bytes, with how it was spelled the last time.

use super::Reader;
use crate::Result;
use crate::ir::node::Uniform;
use crate::store::Id;
use crate::text::lexer::{Token, leading_digits};

const SPELLING_BITS: u32 = 7;

/// How some types were last spelled, each with the space after it.
pub(super) struct Spellings<'a>([(Id, &'a [u8]); 1 << SPELLING_BITS]);

impl<'a> Spellings<'a> {
    pub(super) fn new() -> Box<Self> {
        Box::new(Spellings([(Id::NONE, b""); _]))
    }

    #[inline]
    fn slot(&mut self, ty: Id) -> &mut (Id, &'a [u8]) {
        &mut self.0[(ty.word().wrapping_mul(0x9E37_79B1) >> (32 - SPELLING_BITS)) as usize]
    }
}

/// What the type of an aggregate says of its text.
#[derive(Clone, Copy)]
enum Form<'a> {
    Struct { fields: &'a [u32], is_packed: bool },
    Array { element: Id },
    Vector { element: Id },
}

impl<'a> Reader<'a> {
    pub(super) fn read_aggregate(&mut self, ty: Id) -> Result<Id> {
        let form = self.open_aggregate(ty)?;
        let first = self.elements.len();
        let close = match form {
            Form::Struct { .. } => Token::CloseBrace,
            Form::Array { .. } => Token::CloseBracket,
            Form::Vector { .. } => Token::Greater,
        };
        self.read_list(close, |reader| reader.read_element(form, first))?;
        self.close_aggregate(ty, form, first)
    }

    /// Takes the opening bracket, which must suit `ty`.
    fn open_aggregate(&mut self, ty: Id) -> Result<Form<'a>> {
        let cx = self.cx;
        let is_angled = self.eat(Token::Less);
        let form = if self.token() == Token::OpenBrace {
            match cx.struct_shape(ty) {
                Some((fields, is_packed)) if is_packed == is_angled => {
                    Form::Struct { fields, is_packed }
                }
                _ if is_angled => return Err(self.cannot_be("a packed struct", ty)),
                _ => return Err(self.cannot_be("a struct that is not packed", ty)),
            }
        } else if is_angled {
            let shape = cx.vector_shape(ty).ok_or_else(|| self.cannot_be("a vector", ty))?;
            return Ok(Form::Vector { element: shape.element });
        } else {
            let (element, _) = cx.array_shape(ty).ok_or_else(|| self.cannot_be("an array", ty))?;
            Form::Array { element }
        };
        self.advance();
        Ok(form)
    }

    #[inline]
    fn read_element(&mut self, form: Form<'_>, first: usize) -> Result<()> {
        let ty = self.start_element(form, first)?;
        let element = self.read_constant_id(ty)?;
        self.elements.push(element.word());
        Ok(())
    }

    /// Reads up to the value of an element, and gives its type.
    #[inline]
    fn start_element(&mut self, form: Form<'_>, first: usize) -> Result<Id> {
        let mut at = self.offset();
        let expected = loop {
            let expected = match form {
                Form::Array { element } | Form::Vector { element } => element,
                Form::Struct { fields, .. } => fields
                    .get(self.elements.len() - first)
                    .map_or(Id::NONE, |ty| Id::from_word(*ty)),
            };
            let (known, spelling) = *self.spellings.slot(expected);
            let rest = &self.source()[at..];
            if known != expected || expected.is_none() || !starts_with(rest, spelling) {
                break expected;
            }
            let value = at + spelling.len();
            if let Some((id, length)) = self.scan_integer(expected, &rest[spelling.len()..]) {
                self.elements.push(id.word());
                at = value + length;
                continue;
            }
            self.seek(value);
            if !self.at_type_suffix() {
                return Ok(expected);
            }
            break expected;
        };
        if at != self.offset() {
            self.seek(at);
        }
        self.read_element_type(expected, self.elements.len() - first)
    }

    /// A short decimal integer with the `, ` after it, and the length of both.
    #[inline(always)]
    fn scan_integer(&self, ty: Id, text: &[u8]) -> Option<(Id, usize)> {
        let width = ty.int_width().filter(|width| *width <= 64)?;
        let sign = usize::from(text.first() == Some(&b'-'));
        let (digits, magnitude) = leading_digits(&text[sign..])?;
        let (end, magnitude) = (sign + digits, u64::from(magnitude));
        if !text[end..].starts_with(b", ") {
            return None;
        }
        let value = if sign == 0 { magnitude } else { magnitude.wrapping_neg() };
        Some((self.cx.int_id(width, value).ok()?, end + 2))
    }

    /// The aggregate would refuse a wrong type too, but could not point at it.
    #[inline(never)]
    fn read_element_type(&mut self, expected: Id, index: usize) -> Result<Id> {
        let start = self.offset();
        let found = self.cx.id(self.read_type()?)?;
        if found != expected && !expected.is_none() {
            let mismatch = self.cx.type_mismatch(format!("element {index}"), expected, found);
            return self.at(start, Err(mismatch));
        }
        let spelling = &self.source()[start..self.offset()];
        if spelling.ends_with(b" ") {
            *self.spellings.slot(found) = (found, spelling);
        }
        Ok(found)
    }

    fn close_aggregate(&mut self, ty: Id, form: Form<'_>, first: usize) -> Result<Id> {
        let cx = self.cx;
        if matches!(form, Form::Struct { is_packed: true, .. }) {
            self.expect(Token::Greater)?;
        }
        let id = match (form, &self.elements[first..]) {
            (Form::Struct { .. }, fields) => cx.struct_id(ty, fields),
            // LLVM reads `[]` as poison, though its API makes an empty array zero.
            (Form::Array { element }, []) if cx.array_shape(ty) == Some((element, 0)) => {
                cx.uniform_id(Uniform::Poison, ty)
            }
            (_, elements) => cx.sequence_id(ty, elements),
        };
        self.elements.truncate(first);
        id
    }
}

/// Most spellings are three or four bytes, too few to be worth a call to `memcmp`.
#[inline(always)]
fn starts_with(text: &[u8], start: &[u8]) -> bool {
    match start.len() {
        3 => text.first_chunk::<3>() == start.first_chunk(),
        4 => text.first_chunk::<4>() == start.first_chunk(),
        _ => text.starts_with(start),
    }
}
