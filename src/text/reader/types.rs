//! Reads types.

use smallvec::SmallVec;

use super::Reader;
use crate::limits::MAX_NESTING;
use crate::store::Id;
use crate::text::lexer::{Token, leading_digits};
use crate::{FloatFormat, Result, Type};

pub(super) type Types = SmallVec<Type, 8>;

impl Reader<'_> {
    pub(super) fn at_struct(&self) -> bool {
        self.token() == Token::OpenBrace
            || self.token() == Token::Less && self.peek() == Token::OpenBrace
    }

    #[inline]
    pub(super) fn read_type(&mut self) -> Result<Type> {
        let start = self.offset();
        let ty = if self.token() == Token::IntType {
            let ty = self.at(start, self.cx.int_type(self.number()))?;
            self.advance();
            ty
        } else if self.eat_word("ptr") {
            if self.word() == b"addrspace" || self.token() == Token::Star {
                self.finish_pointer_type()?
            } else {
                self.cx.ptr_type()
            }
        } else {
            self.read_other_type()?
        };
        if self.at_type_suffix() { self.read_type_suffixes(start, ty) } else { Ok(ty) }
    }

    fn finish_pointer_type(&mut self) -> Result<Type> {
        let address_space = self.read_address_space()?.unwrap_or(0);
        if self.token() == Token::Star {
            return Err(self.error_at(self.offset(), "there is no `ptr*`: write `ptr`"));
        }
        self.cx.ptr_type_in(address_space)
    }

    fn read_other_type(&mut self) -> Result<Type> {
        match self.token() {
            Token::LocalName | Token::LocalNumber => self.read_type_name(),
            Token::OpenBracket if let Some(ty) = self.scan_byte_array() => Ok(ty),
            Token::OpenBracket => self.nested_type(Self::read_array_type),
            Token::OpenBrace | Token::Less if self.at_struct() => {
                self.nested_type(Self::read_struct_type)
            }
            Token::Less => self.nested_type(Self::read_vector_type),
            _ if self.word() == b"target" => self.nested_type(Self::read_target_type),
            _ => self.read_plain_type(),
        }
    }

    /// Puts an error of the API at the type's start.
    fn nested_type(&mut self, read: fn(&mut Self) -> Result<Type>) -> Result<Type> {
        let start = self.offset();
        let ty = self.nested(read);
        self.at(start, ty)
    }

    fn read_plain_type(&mut self) -> Result<Type> {
        let cx = self.cx;
        let ty = self.eat_keyword(|word| match word {
            b"void" => Some(cx.void_type()),
            b"label" => Some(cx.label_type()),
            b"metadata" => Some(cx.metadata_type()),
            b"token" => Some(cx.token_type()),
            b"x86_amx" => Some(cx.x86_amx_type()),
            _ => {
                let mut formats = FloatFormat::ALL.into_iter();
                Some(cx.float_type(formats.find(|format| format.keyword().as_bytes() == word)?))
            }
        });
        ty.ok_or_else(|| self.expected("a type"))
    }

    /// Takes `[12 x i8]` without the lexer. It is the type of strings, and of all that rustc allocates.
    #[inline]
    fn scan_byte_array(&mut self) -> Option<Type> {
        const END: &[u8] = b" x i8]";
        let rest = &self.source()[self.offset() + 1..];
        let (digits, length) = leading_digits(rest)?;
        let ty = Id::data_array_type(Id::I8, length.into())?;
        if !rest[digits..].starts_with(END) || self.depth == MAX_NESTING {
            return None;
        }
        self.seek(self.offset() + 1 + digits + END.len());
        Some(self.cx.handle(ty))
    }

    fn read_array_type(&mut self) -> Result<Type> {
        self.advance();
        let length = self.read_u64()?;
        self.expect_word("x")?;
        let element = self.read_type()?;
        self.expect(Token::CloseBracket)?;
        self.cx.array_type(element, length)
    }

    fn read_vector_type(&mut self) -> Result<Type> {
        self.advance();
        let is_scalable = self.eat_word("vscale");
        if is_scalable {
            self.expect_word("x")?;
        }
        let lanes = self.read_u32()?;
        self.expect_word("x")?;
        let element = self.read_type()?;
        self.expect(Token::Greater)?;
        if is_scalable {
            self.cx.scalable_vector_type(element, lanes)
        } else {
            self.cx.vector_type(element, lanes)
        }
    }

    fn read_struct_type(&mut self) -> Result<Type> {
        let mut fields = Types::new();
        if self.read_fields(&mut fields)? {
            self.cx.packed_struct_type(&fields)
        } else {
            self.cx.struct_type(&fields)
        }
    }

    /// Reads `{ ... }` or `<{ ... }>`, and tells whether it is the packed one.
    pub(super) fn read_fields(&mut self, fields: &mut Types) -> Result<bool> {
        let is_packed = self.eat(Token::Less);
        self.advance();
        self.read_list(Token::CloseBrace, |reader| reader.read_type().map(|ty| fields.push(ty)))?;
        if is_packed {
            self.expect(Token::Greater)?;
        }
        Ok(is_packed)
    }

    fn read_target_type(&mut self) -> Result<Type> {
        self.advance();
        self.expect(Token::OpenParen)?;
        let name = self.read_string()?;
        let (mut types, mut integers) = (Vec::new(), Vec::new());
        while self.eat(Token::Comma) {
            if self.token() == Token::Integer || !integers.is_empty() {
                integers.push(self.read_u32()?);
            } else {
                types.push(self.read_type()?);
            }
        }
        self.expect(Token::CloseParen)?;
        self.cx.target_type(name, &types, &integers)
    }

    #[inline]
    pub(super) fn at_type_suffix(&self) -> bool {
        matches!(self.token(), Token::OpenParen | Token::Star) || self.word() == b"addrspace"
    }

    /// Reads parameter lists, and the stars of typed pointers, which now all mean `ptr`.
    fn read_type_suffixes(&mut self, start: usize, mut ty: Type) -> Result<Type> {
        while self.at_type_suffix() {
            let longer = if self.token() == Token::OpenParen {
                self.nested(|reader| reader.read_parameter_types(ty))
            } else {
                self.read_typed_pointer(ty)
            };
            ty = self.at(start, longer)?;
        }
        Ok(ty)
    }

    fn read_typed_pointer(&mut self, pointee: Type) -> Result<Type> {
        let cx = self.cx;
        let address_space = self.read_address_space()?.unwrap_or(0);
        self.expect(Token::Star)?;
        let refused = [
            cx.void_type(),
            cx.label_type(),
            cx.metadata_type(),
            cx.token_type(),
            cx.x86_amx_type(),
        ];
        if refused.contains(&pointee) {
            return Err(cx.unsuitable_type("what a pointer points to", cx.id(pointee)?));
        }
        cx.ptr_type_in(address_space)
    }

    fn read_parameter_types(&mut self, result: Type) -> Result<Type> {
        let (mut parameters, mut is_variadic) = (Types::new(), false);
        self.advance();
        self.read_list(Token::CloseParen, |reader| {
            is_variadic = reader.eat_ellipsis()?;
            if !is_variadic {
                parameters.push(reader.read_type()?);
            }
            Ok(())
        })?;
        self.function_type(result, &parameters, is_variadic)
    }

    #[inline]
    pub(super) fn function_type(
        &self,
        result: Type,
        parameters: &[Type],
        is_variadic: bool,
    ) -> Result<Type> {
        if is_variadic {
            self.cx.variadic_function_type(result, parameters)
        } else {
            self.cx.function_type(result, parameters)
        }
    }

    /// Takes a `...`, which must end its list.
    #[inline]
    pub(super) fn eat_ellipsis(&mut self) -> Result<bool> {
        let found = self.eat(Token::Ellipsis);
        if found && self.token() != Token::CloseParen {
            return Err(self.expected("`)` after `...`"));
        }
        Ok(found)
    }

    /// Reads `addrspace(N)`, if it is there.
    #[inline]
    pub(super) fn read_address_space(&mut self) -> Result<Option<u32>> {
        self.eat_word("addrspace").then(|| self.read_address_space_number()).transpose()
    }

    fn read_address_space_number(&mut self) -> Result<u32> {
        self.expect(Token::OpenParen)?;
        let address_space = if self.token() == Token::String {
            let name = String::from_utf8_lossy(self.text());
            let Some(address_space) = self.layout.named_address_space(&name) else {
                return Err(
                    self.expected(r#"a number, "A", "G", "P" or a name from the data layout"#)
                );
            };
            self.advance();
            address_space
        } else {
            self.read_u32()?
        };
        self.cx.ptr_type_in(address_space)?;
        self.expect(Token::CloseParen)?;
        Ok(address_space)
    }
}
