//! Reads numbers and the other constants that have no operands.

use super::Reader;
use crate::ir::node::Uniform;
use crate::store::Id;
use crate::text::lexer::Token;
use crate::text::{float_literal, int_literal};
use crate::{Constant, Error, Result, Type};

impl Reader<'_> {
    #[inline]
    pub(super) fn read_typed_constant(&mut self) -> Result<Constant> {
        let ty = self.read_type()?;
        self.read_constant(ty)
    }

    #[inline]
    pub(super) fn read_constant(&mut self, ty: Type) -> Result<Constant> {
        let id = self.read_constant_id(self.cx.id(ty)?)?;
        Ok(self.cx.handle(id))
    }

    #[inline]
    pub(super) fn read_constant_id(&mut self, ty: Id) -> Result<Id> {
        if let (Some(value), Some(width @ ..=64)) = (self.lexer.small_integer(), ty.int_width()) {
            self.advance();
            return self.cx.int_id(width, value.cast_unsigned());
        }
        self.read_any_constant(ty)
    }

    fn read_any_constant(&mut self, ty: Id) -> Result<Id> {
        let start = self.offset();
        let id = match self.token() {
            Token::OpenBracket | Token::OpenBrace | Token::Less => {
                self.nested(|reader| reader.read_aggregate(ty))
            }
            Token::Word => self.read_constant_word(ty),
            _ => self.read_literal(ty),
        };
        self.check_constant(start, ty, id)
    }

    fn check_constant(&self, start: usize, ty: Id, id: Result<Id>) -> Result<Id> {
        let id = self.at(start, id)?;
        match self.cx.type_id_of(id) {
            found if found == ty => Ok(id),
            found => self.at(start, Err(self.cx.type_mismatch("this constant", ty, found))),
        }
    }

    fn read_literal(&mut self, ty: Id) -> Result<Id> {
        let cx = self.cx;
        let malformed = |error| self.error_at(self.offset(), error);
        let id = match self.token() {
            Token::GlobalName | Token::GlobalNumber => return cx.id(self.read_global()?),
            Token::Integer => {
                let width =
                    ty.int_width().ok_or_else(|| self.cannot_be("an integer literal", ty))?;
                match self.lexer.small_integer() {
                    Some(value) => cx.wide_int_id(width, &[value.cast_unsigned()])?,
                    None => {
                        let words = int_literal::parse(self.text(), width).map_err(malformed)?;
                        cx.wide_int_id(width, &words)?
                    }
                }
            }
            Token::Float => {
                let format = ty.float_format();
                let format =
                    format.ok_or_else(|| self.cannot_be("a floating-point literal", ty))?;
                cx.float_id(format, float_literal::parse(self.text(), format).map_err(malformed)?)?
            }
            Token::CString => cx.id(cx.const_bytes(self.unescaped())?)?,
            _ => return Err(self.expected("a constant")),
        };
        self.advance();
        Ok(id)
    }

    fn read_constant_word(&mut self, ty: Id) -> Result<Id> {
        match self.text() {
            b"null" | b"zeroinitializer" | b"undef" | b"poison" | b"none" | b"true" | b"false" => {
                self.read_keyword_constant(ty)
            }
            b"splat" => self.nested(|reader| reader.read_splat(ty)),
            _ => self.nested(|reader| reader.read_compound_constant()),
        }
    }

    fn read_keyword_constant(&mut self, ty: Id) -> Result<Id> {
        let word = self.text();
        self.advance();
        let uniform = match word {
            b"true" => return Ok(Id::TRUE),
            b"false" => return Ok(Id::FALSE),
            b"undef" => Uniform::Undef,
            b"poison" => Uniform::Poison,
            b"null" if ty.address_space().is_none() => return Err(self.cannot_be("`null`", ty)),
            b"none" if ty != Id::TOKEN => return Err(self.cannot_be("`none`", ty)),
            _ => Uniform::Zero,
        };
        self.cx.uniform_id(uniform, ty)
    }

    fn read_compound_constant(&mut self) -> Result<Id> {
        let constant = match self.text() {
            b"blockaddress" => self.read_block_address(),
            _ => self.read_expression(),
        };
        self.cx.id(constant?)
    }

    fn read_splat(&mut self, ty: Id) -> Result<Id> {
        self.advance();
        self.expect(Token::OpenParen)?;
        let lane = self.read_typed_constant()?;
        self.expect(Token::CloseParen)?;
        self.cx.splat_id(ty, self.cx.id(lane)?)
    }

    #[cold]
    pub(super) fn cannot_be(&self, what: &str, ty: Id) -> Error {
        self.cx.unsuitable_type(what, ty)
    }
}
