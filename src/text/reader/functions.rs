//! Reads the headers of functions.

use smallvec::SmallVec;

use super::globals::Reserved;
use super::qualifiers::Qualifiers;
use super::symbols::Extras;
use super::{Name, Reader};
use crate::text::lexer::Token;
use crate::{Attributes, Constant, Linkage, Result, Symbol, Type};

/// A parameter in a function's header.
pub(super) struct Parameter<'a> {
    pub(super) name: Option<Name<'a>>,
    pub(super) offset: usize,
}

/// What stands between the parentheses of a function's header.
#[derive(Default)]
struct Signature<'a> {
    types: SmallVec<Type, 8>,
    attributes: SmallVec<Option<Attributes>, 8>,
    parameters: SmallVec<Parameter<'a>, 8>,
    is_variadic: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn skip_to_function_name(&mut self) -> Result<()> {
        self.advance();
        loop {
            match (self.token(), self.word()) {
                (Token::GlobalName | Token::GlobalNumber, _) => return Ok(()),
                (Token::OpenParen | Token::OpenBracket | Token::OpenBrace, _) => {
                    self.skip_brackets()?;
                }
                // An attribute of the result, perhaps with a value.
                (Token::String, _) => {
                    self.advance();
                    self.eat(Token::Equal);
                }
                (Token::End | Token::Invalid | Token::Equal, _) | (_, b"define" | b"declare") => {
                    return Err(self.expected("the function's name, which starts with `@`"));
                }
                _ => self.advance(),
            }
        }
    }

    pub(super) fn find_function_space(&mut self) -> Result<u32> {
        if self.token() != Token::OpenParen {
            return Err(self.expected("`(` and the function's parameters"));
        }
        self.skip_brackets()?;
        self.read_unnamed_addr();
        Ok(self.read_address_space()?.unwrap_or(self.layout.program_address_space()))
    }

    pub(super) fn read_function(&mut self, reserved: Reserved) -> Result<()> {
        let start = self.offset();
        let has_body = self.word() == b"define";
        self.advance();
        let mut extras = Extras { name: self.cx.name(reserved.name), ..Extras::default() };
        if !has_body {
            self.read_function_attachments(&mut extras)?;
        }
        let mut qualifiers = self.read_function_qualifiers(has_body)?;
        let calling_convention = self.read_calling_convention()?;
        let result_attributes = self.read_parameter_attributes()?;
        let result_start = self.offset();
        let result = self.read_type()?;
        self.skip_symbol_name()?;
        let signature = self.read_signature()?;
        let ty = self.function_type(result, &signature.types, signature.is_variadic);
        let ty = self.at(result_start, ty)?;
        qualifiers.unnamed_addr = self.read_unnamed_addr();
        let address_space =
            self.read_address_space()?.unwrap_or(self.layout.program_address_space());
        let (attributes, align) = self.read_header_attributes()?;
        let attributes = match self.cx.attributes_of_intrinsic(extras.name, self.cx.id(ty)?)? {
            Some(list) => Ok(self.cx.handle(list)),
            None => self.cx.attribute_list(attributes, result_attributes, &signature.attributes),
        };
        let mut symbol = Symbol {
            calling_convention,
            address_space,
            align,
            attributes: Some(self.at(start, attributes)?),
            ..Symbol::function("", ty)
        };
        self.read_function_properties(&mut symbol, &mut extras)?;
        if has_body {
            self.read_function_attachments(&mut extras)?;
        }
        self.define_symbol(start, reserved, symbol, &qualifiers, &extras)?;
        if has_body {
            self.read_body(self.cx.handle(reserved.global), &signature.parameters)
        } else {
            self.check_unused_names(&signature.parameters)
        }
    }

    /// A declaration drops the names of its parameters, but they follow the rules of a definition's.
    fn check_unused_names(&self, parameters: &[Parameter<'a>]) -> Result<()> {
        let (mut names, mut next) = (Vec::new(), 0);
        for Parameter { name, offset } in parameters {
            match name {
                Some(name @ Name::Text(text)) if !text.is_empty() => {
                    names.push((text, *offset, name))
                }
                Some(Name::Number(number)) if u64::from(*number) < next => {
                    let message =
                        format_args!("values count up, so this must be `%{next}` or more");
                    return Err(self.error_at(*offset, message));
                }
                Some(Name::Number(number)) => next = u64::from(*number) + 1,
                _ => next += 1,
            }
        }
        names.sort_by_key(|(text, ..)| *text);
        match names.array_windows().find(|[first, second]| first.0 == second.0) {
            Some([_, (_, offset, name)]) => {
                Err(self.error_at(*offset, format_args!("`%{name}` is defined twice")))
            }
            None => Ok(()),
        }
    }

    fn read_function_qualifiers(&mut self, has_body: bool) -> Result<Qualifiers> {
        let start = self.offset();
        let qualifiers = self.read_qualifiers();
        let linkage = qualifiers.linkage.unwrap_or(Linkage::External);
        let fits = match linkage {
            Linkage::External => true,
            Linkage::Appending | Linkage::Common => false,
            Linkage::ExternWeak => !has_body,
            _ => has_body,
        };
        if fits {
            return Ok(qualifiers);
        }
        let what = if has_body { "definition" } else { "declaration" };
        let keyword = linkage.keyword();
        Err(self.error_at(start, format_args!("a function {what} cannot have `{keyword}` linkage")))
    }

    fn read_signature(&mut self) -> Result<Signature<'a>> {
        let mut signature = Signature::default();
        self.expect(Token::OpenParen)?;
        self.read_list(Token::CloseParen, |reader| {
            if reader.eat_ellipsis()? {
                signature.is_variadic = true;
                return Ok(());
            }
            signature.types.push(reader.read_type()?);
            signature.attributes.push(reader.read_attributes_before_name()?);
            let is_named = matches!(reader.token(), Token::LocalName | Token::LocalNumber);
            let name = is_named.then(|| reader.name());
            signature.parameters.push(Parameter { name, offset: reader.offset() });
            if is_named {
                reader.advance();
            }
            Ok(())
        })?;
        Ok(signature)
    }

    fn read_function_properties(
        &mut self,
        symbol: &mut Symbol<'_>,
        extras: &mut Extras<'a>,
    ) -> Result<()> {
        if self.eat_word("section") {
            extras.section = self.read_string()?;
        }
        if self.eat_word("partition") {
            extras.partition = self.read_string()?;
        }
        if self.word() == b"comdat" {
            extras.comdat = Some(self.read_comdat_use(extras.name)?);
        }
        if self.eat_word("align") {
            symbol.align = Some(self.read_alignment()?);
        }
        if self.eat_word("gc") {
            extras.gc = self.read_string()?;
        }
        symbol.prefix = self.read_constant_after("prefix")?;
        symbol.prologue = self.read_constant_after("prologue")?;
        symbol.personality = self.read_constant_after("personality")?;
        Ok(())
    }

    fn read_constant_after(&mut self, word: &str) -> Result<Option<Constant>> {
        self.eat_word(word).then(|| self.read_typed_constant()).transpose()
    }

    fn read_function_attachments(&mut self, extras: &mut Extras<'a>) -> Result<()> {
        while self.token() == Token::MetadataName {
            extras.attachments.push(self.read_attachment()?);
        }
        Ok(())
    }
}
