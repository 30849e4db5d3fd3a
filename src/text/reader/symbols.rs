//! Reads global variables, aliases and ifuncs, and what they share with functions.
//!
//! Each symbol is visited twice. The first visit only finds its name and address space, which is all that
//! a use of it needs; the second reads it whole.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::attributes::flag_named;
use super::globals::Reserved;
use super::qualifiers::Qualifiers;
use super::{Name, Reader};
use crate::text::lexer::Token;
use crate::{CodeModel, Linkage, Metadata, Result, Sanitizer, Symbol, SymbolKind, Type, TypeKind};

/// What the text says of a symbol and a [`Symbol`] cannot own.
#[derive(Default)]
pub(super) struct Extras<'a> {
    pub(super) name: &'a [u8],
    pub(super) section: Cow<'a, [u8]>,
    pub(super) partition: Cow<'a, [u8]>,
    pub(super) gc: Cow<'a, [u8]>,
    pub(super) comdat: Option<Cow<'a, [u8]>>,
    pub(super) attachments: SmallVec<(Cow<'a, [u8]>, Metadata), 2>,
}

impl<'a> Reader<'a> {
    /// Gives a handle to the symbol that starts at the current token.
    pub(super) fn reserve_symbol(&mut self) -> Result<()> {
        let is_function = self.token() == Token::Word;
        if is_function {
            self.skip_to_function_name()?;
        }
        let (start, name) = (self.offset(), self.name());
        self.advance();
        let address_space =
            if is_function { self.find_function_space()? } else { self.find_data_space()? };
        self.reserve_global(start, &name, address_space)
    }

    fn find_data_space(&mut self) -> Result<u32> {
        self.expect(Token::Equal)?;
        self.read_data_qualifiers()?;
        if !self.eat_word("alias") && !self.eat_word("ifunc") {
            return Ok(self.read_address_space()?.unwrap_or(0));
        }
        self.read_type()?;
        self.expect(Token::Comma)?;
        let start = self.offset();
        let ty = self.find_target_type()?;
        match self.cx.type_kind(ty)? {
            TypeKind::Pointer { address_space } => Ok(address_space),
            _ => Err(self.error_at(start, "an alias or ifunc must point at a pointer")),
        }
    }

    /// The type of an aliasee or resolver, which an expression there does not state up front.
    fn find_target_type(&mut self) -> Result<Type> {
        if !self.at_untyped_target() {
            return self.read_type();
        }
        let is_cast = self.word() != b"getelementptr";
        self.advance();
        if is_cast {
            self.expect(Token::OpenParen)?;
            while !self.eat_word("to") {
                match self.token() {
                    Token::OpenParen => self.skip_brackets()?,
                    Token::CloseParen | Token::End | Token::Invalid => {
                        return Err(self.expected("`to`"));
                    }
                    _ => self.advance(),
                }
            }
        } else {
            self.read_gep_modifiers()?;
            self.expect(Token::OpenParen)?;
            self.read_type()?;
            self.expect(Token::Comma)?;
        }
        self.read_type()
    }

    fn at_untyped_target(&self) -> bool {
        matches!(self.word(), b"getelementptr" | b"bitcast" | b"addrspacecast" | b"inttoptr")
    }

    /// Reads the symbol that starts at the current token into the handle reserved for it.
    pub(super) fn read_symbol(&mut self, reserved: Reserved) -> Result<()> {
        if self.token() == Token::Word {
            return self.read_function(reserved);
        }
        let start = self.offset();
        let mut extras = Extras { name: self.cx.name(reserved.name), ..Extras::default() };
        self.skip_symbol_name()?;
        self.expect(Token::Equal)?;
        let qualifiers = self.read_data_qualifiers()?;
        let symbol = match self.word() {
            b"alias" | b"ifunc" => self.read_indirect_symbol(&mut extras)?,
            _ => self.read_variable(qualifiers.linkage, &mut extras)?,
        };
        self.define_symbol(start, reserved, symbol, &qualifiers, &extras)
    }

    /// The first visit has read the name.
    pub(super) fn skip_symbol_name(&mut self) -> Result<()> {
        if self.eat(Token::GlobalNumber) { Ok(()) } else { self.expect(Token::GlobalName) }
    }

    pub(super) fn define_symbol(
        &mut self,
        start: usize,
        reserved: Reserved,
        symbol: Symbol<'_>,
        qualifiers: &Qualifiers,
        extras: &Extras<'_>,
    ) -> Result<()> {
        let symbol = Symbol {
            name: extras.name,
            linkage: qualifiers.linkage.unwrap_or(Linkage::External),
            dso_local: qualifiers.dso_local,
            visibility: qualifiers.visibility,
            dll_storage: qualifiers.dll_storage,
            thread_local: qualifiers.thread_local,
            unnamed_addr: qualifiers.unnamed_addr,
            section: &extras.section,
            partition: &extras.partition,
            gc: &extras.gc,
            comdat: extras.comdat.as_deref(),
            ..symbol
        };
        let global = self.cx.handle(reserved.global);
        self.at(start, self.module.define_interned(global, reserved.name, &symbol))?;
        for (kind, node) in &extras.attachments {
            self.at(start, self.module.add_attachment(global, kind, *node))?;
        }
        Ok(())
    }

    fn read_variable(
        &mut self,
        linkage: Option<Linkage>,
        extras: &mut Extras<'a>,
    ) -> Result<Symbol<'static>> {
        let address_space = self.read_address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let is_constant = self.eat_word("constant");
        if !is_constant && !self.eat_word("global") {
            return Err(self.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        let ty = self.read_type()?;
        let mut symbol = Symbol {
            address_space,
            externally_initialized,
            is_constant,
            ..Symbol::variable("", ty)
        };
        if !matches!(linkage, Some(Linkage::External | Linkage::ExternWeak)) {
            symbol.initializer = Some(self.read_constant(ty)?);
        }
        while self.eat(Token::Comma) {
            self.read_variable_property(&mut symbol, extras)?;
        }
        if matches!(self.token(), Token::AttributeGroup | Token::String | Token::Word) {
            symbol.variable_attributes = self.read_function_attributes()?;
        }
        Ok(symbol)
    }

    fn read_variable_property(
        &mut self,
        symbol: &mut Symbol<'_>,
        extras: &mut Extras<'a>,
    ) -> Result<()> {
        if self.eat_word("align") {
            symbol.align = Some(self.read_alignment()?);
        } else if self.token() == Token::MetadataName {
            extras.attachments.push(self.read_attachment()?);
        } else if self.eat_word("section") {
            extras.section = self.read_string()?;
        } else if self.eat_word("partition") {
            extras.partition = self.read_string()?;
        } else if self.word() == b"comdat" {
            extras.comdat = Some(self.read_comdat_use(extras.name)?);
        } else if self.eat_word("code_model") {
            let models = "\"tiny\", \"small\", \"kernel\", \"medium\" or \"large\"";
            let model = CodeModel::from_keyword(&self.unescaped());
            symbol.code_model = Some(model.ok_or_else(|| self.expected(models))?);
            self.expect(Token::String)?;
        } else if let Some(flag) = self.eat_keyword(|word| flag_named(&Sanitizer::KEYWORDS, word)) {
            symbol.sanitizer |= flag;
        } else {
            return Err(self.expected("a property of a global variable, such as `align`"));
        }
        Ok(())
    }

    pub(super) fn read_comdat_use(&mut self, own_name: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let start = self.offset();
        self.advance();
        let name = if self.eat(Token::OpenParen) {
            let name = self.read_text(Token::ComdatName)?;
            self.expect(Token::CloseParen)?;
            name
        } else if own_name.is_empty() {
            return Err(self.error_at(start, "a symbol without a name must name its comdat"));
        } else {
            own_name.into()
        };
        if !self.comdats.contains(&name) {
            let name = Name::Text(name);
            return Err(self.error_at(start, format_args!("comdat `${name}` is never defined")));
        }
        Ok(name)
    }

    fn read_indirect_symbol(&mut self, extras: &mut Extras<'a>) -> Result<Symbol<'static>> {
        let is_alias = self.word() == b"alias";
        self.advance();
        let ty = self.read_type()?;
        self.expect(Token::Comma)?;
        let start = self.offset();
        let target_type = self.find_target_type()?;
        self.seek(start);
        let target = if self.at_untyped_target() {
            self.read_constant(target_type)?
        } else {
            self.read_typed_constant()?
        };
        let mut symbol = Symbol::alias("", ty, target);
        if !is_alias {
            symbol.kind = SymbolKind::IFunc;
        }
        if let TypeKind::Pointer { address_space } = self.cx.type_kind(target_type)? {
            symbol.address_space = address_space;
        }
        while self.eat(Token::Comma) {
            if !is_alias && self.token() == Token::MetadataName {
                extras.attachments.push(self.read_attachment()?);
            } else {
                self.expect_word("partition")?;
                extras.partition = self.read_string()?;
            }
        }
        Ok(symbol)
    }
}
