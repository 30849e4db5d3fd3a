//! Reads global variables, aliases, ifuncs and function headers.
//!
//! Each is visited twice. The first visit only finds its name and address space, which is all that
//! a use of it needs; the second reads it whole.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Name, Reader};
use crate::text::lexer::Token;
use crate::{
    Attributes, CodeModel, Constant, DllStorage, Global, Linkage, Metadata, Result, Sanitizer,
    Symbol, SymbolKind, ThreadLocal, Type, TypeKind, UnnamedAddr, Visibility,
};

/// A parameter in a function's header.
pub(super) struct Parameter<'a> {
    pub(super) name: Option<Name<'a>>,
    pub(super) offset: usize,
}

/// The keywords that open every kind of symbol.
struct Qualifiers {
    linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Visibility,
    dll_storage: DllStorage,
    thread_local: ThreadLocal,
    unnamed_addr: UnnamedAddr,
}

/// What the text says of a symbol and a [`Symbol`] cannot own.
#[derive(Default)]
struct Extras<'a> {
    name: Cow<'a, [u8]>,
    section: Cow<'a, [u8]>,
    partition: Cow<'a, [u8]>,
    gc: Cow<'a, [u8]>,
    comdat: Option<Cow<'a, [u8]>>,
    attachments: SmallVec<[(Cow<'a, [u8]>, Metadata); 2]>,
}

/// What stands between the parentheses of a function's header.
#[derive(Default)]
struct Signature<'a> {
    types: SmallVec<[Type; 8]>,
    attributes: SmallVec<[Option<Attributes>; 8]>,
    parameters: SmallVec<[Parameter<'a>; 8]>,
    is_variadic: bool,
}

impl<'a> Reader<'a> {
    /// Gives a handle to the symbol that starts at the current token.
    pub(super) fn reserve_symbol(&mut self) -> Result<Global> {
        let is_function = self.token() == Token::Word;
        if is_function {
            self.skip_to_function_name()?;
        }
        let (start, name) = (self.offset(), self.name());
        self.advance();
        let address_space =
            if is_function { self.find_function_space()? } else { self.find_data_space()? };
        let global = self.at(start, self.module.reserve(name.bytes(), address_space))?;
        self.bind_global(start, name, global)?;
        Ok(global)
    }

    fn skip_to_function_name(&mut self) -> Result<()> {
        self.advance();
        loop {
            match (self.token(), self.word()) {
                (Token::GlobalName | Token::GlobalNumber, _) => return Ok(()),
                (Token::OpenParen | Token::OpenBracket | Token::OpenBrace, _) => {
                    self.skip_brackets()?;
                }
                (Token::End | Token::Invalid | Token::Equal, _) | (_, b"define" | b"declare") => {
                    return Err(self.expected("the function's name, which starts with `@`"));
                }
                _ => self.advance(),
            }
        }
    }

    fn find_function_space(&mut self) -> Result<u32> {
        if self.token() != Token::OpenParen {
            return Err(self.expected("`(` and the function's parameters"));
        }
        self.skip_brackets()?;
        self.eat_keyword(UnnamedAddr::from_keyword);
        Ok(self.read_address_space()?.unwrap_or(self.layout.program_address_space()))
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
    pub(super) fn read_symbol(&mut self, global: Global) -> Result<()> {
        if self.token() == Token::Word {
            return self.read_function(global);
        }
        let start = self.offset();
        let mut extras = Extras { name: self.read_symbol_name()?, ..Extras::default() };
        self.expect(Token::Equal)?;
        let qualifiers = self.read_data_qualifiers()?;
        let symbol = match self.word() {
            b"alias" | b"ifunc" => self.read_indirect_symbol(&mut extras)?,
            _ => self.read_variable(qualifiers.linkage, &mut extras)?,
        };
        self.define_symbol(start, global, symbol, &qualifiers, &extras)
    }

    fn read_symbol_name(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.eat(Token::GlobalNumber) {
            return Ok(Cow::default());
        }
        self.read_text(Token::GlobalName)
    }

    fn define_symbol(
        &mut self,
        start: usize,
        global: Global,
        symbol: Symbol<'_>,
        qualifiers: &Qualifiers,
        extras: &Extras<'_>,
    ) -> Result<()> {
        let symbol = Symbol {
            name: &extras.name,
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
        self.at(start, self.module.define(global, &symbol))?;
        for (kind, node) in &extras.attachments {
            self.at(start, self.module.add_attachment(global, kind, *node))?;
        }
        Ok(())
    }

    fn read_qualifiers(&mut self) -> Qualifiers {
        let linkage = self.eat_keyword(Linkage::from_keyword);
        let dso_local = self.eat_word("dso_local");
        if !dso_local {
            self.eat_word("dso_preemptable");
        }
        let visibility = if self.eat_word("default") {
            None
        } else {
            self.eat_keyword(Visibility::from_keyword)
        };
        Qualifiers {
            linkage,
            dso_local,
            visibility: visibility.unwrap_or(Visibility::Default),
            dll_storage: self.eat_keyword(DllStorage::from_keyword).unwrap_or(DllStorage::Default),
            thread_local: ThreadLocal::No,
            unnamed_addr: UnnamedAddr::None,
        }
    }

    fn read_data_qualifiers(&mut self) -> Result<Qualifiers> {
        let mut qualifiers = self.read_qualifiers();
        if self.eat_word("thread_local") {
            qualifiers.thread_local = ThreadLocal::GeneralDynamic;
            if self.eat(Token::OpenParen) {
                qualifiers.thread_local = self
                    .eat_keyword(ThreadLocal::from_keyword)
                    .ok_or_else(|| self.expected("`localdynamic`, `initialexec` or `localexec`"))?;
                self.expect(Token::CloseParen)?;
            }
        }
        qualifiers.unnamed_addr = self.read_unnamed_addr();
        Ok(qualifiers)
    }

    fn read_unnamed_addr(&mut self) -> UnnamedAddr {
        self.eat_keyword(UnnamedAddr::from_keyword).unwrap_or(UnnamedAddr::None)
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
        let sanitizer = |word: &[u8]| {
            let mut keywords = Sanitizer::KEYWORDS.iter();
            keywords.find_map(|(flag, keyword)| (keyword.as_bytes() == word).then_some(*flag))
        };
        if self.eat_word("align") {
            symbol.align = Some(self.read_alignment()?);
        } else if self.token() == Token::MetadataName {
            extras.attachments.push(self.read_attachment()?);
        } else if self.eat_word("section") {
            extras.section = self.read_string()?;
        } else if self.eat_word("partition") {
            extras.partition = self.read_string()?;
        } else if self.word() == b"comdat" {
            extras.comdat = Some(self.read_comdat_use(&extras.name)?);
        } else if self.eat_word("code_model") {
            let models = "\"tiny\", \"small\", \"kernel\", \"medium\" or \"large\"";
            let model = CodeModel::from_keyword(&self.unescaped());
            symbol.code_model = Some(model.ok_or_else(|| self.expected(models))?);
            self.expect(Token::String)?;
        } else if let Some(flag) = self.eat_keyword(sanitizer) {
            symbol.sanitizer |= flag;
        } else {
            return Err(self.expected("a property of a global variable, such as `align`"));
        }
        Ok(())
    }

    fn read_comdat_use(&mut self, own_name: &Cow<'a, [u8]>) -> Result<Cow<'a, [u8]>> {
        let start = self.offset();
        self.advance();
        let name = if self.eat(Token::OpenParen) {
            let name = self.read_text(Token::ComdatName)?;
            self.expect(Token::CloseParen)?;
            name
        } else if own_name.is_empty() {
            return Err(self.error_at(start, "a symbol without a name must name its comdat"));
        } else {
            own_name.clone()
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

    fn read_function(&mut self, global: Global) -> Result<()> {
        let start = self.offset();
        let has_body = self.word() == b"define";
        self.advance();
        let mut extras = Extras::default();
        if !has_body {
            self.read_function_attachments(&mut extras)?;
        }
        let mut qualifiers = self.read_function_qualifiers(has_body)?;
        let calling_convention = self.read_calling_convention()?;
        let result_attributes = self.read_parameter_attributes()?;
        let result_start = self.offset();
        let result = self.read_type()?;
        extras.name = self.read_symbol_name()?;
        let signature = self.read_signature()?;
        let ty = self.function_type(result, &signature.types, signature.is_variadic);
        let ty = self.at(result_start, ty)?;
        qualifiers.unnamed_addr = self.read_unnamed_addr();
        let address_space =
            self.read_address_space()?.unwrap_or(self.layout.program_address_space());
        let (mut attributes, align) = self.read_header_attributes()?;
        if extras.name.starts_with(b"llvm.") {
            attributes = attributes.map(|set| self.without_inferred_attributes(set)).transpose()?;
        }
        let attributes =
            self.cx.attribute_list(attributes, result_attributes, &signature.attributes);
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
        self.define_symbol(start, global, symbol, &qualifiers, &extras)?;
        if has_body {
            self.read_body(global, &signature.parameters)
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
            extras.comdat = Some(self.read_comdat_use(&extras.name)?);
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

    /// Reads `!kind !node`.
    #[inline]
    pub(super) fn read_attachment(&mut self) -> Result<(Cow<'a, [u8]>, Metadata)> {
        Ok((self.read_text(Token::MetadataName)?, self.read_node_reference()?))
    }

    /// Reads metadata in a place that takes neither a string nor a constant.
    #[inline]
    pub(super) fn read_node_reference(&mut self) -> Result<Metadata> {
        match self.token() {
            Token::MetadataNumber | Token::MetadataName | Token::Bang => self.read_metadata(),
            _ => Err(self.expected("a metadata node")),
        }
    }
}
