//! Reads the top-level entities that are neither types, symbols, attributes nor numbered metadata.

use super::Reader;
use crate::context::presets;
use crate::text::lexer::Token;
use crate::{ComdatSelection, Result};

impl Reader<'_> {
    pub(super) fn read_header_entity(&mut self) -> Result<()> {
        match self.token() {
            Token::ComdatName => return self.read_comdat(),
            Token::SummaryNumber => return self.skip_summary_entry(),
            _ => {}
        }
        if self.eat_word("source_filename") {
            self.expect(Token::Equal)?;
            let name = self.read_string()?;
            self.module.set_source_filename(name)
        } else if self.eat_word("module") {
            self.expect_word("asm")?;
            let line = self.read_string()?;
            self.module.append_asm(line)
        } else {
            self.expect_word("target")?;
            self.read_target()
        }
    }

    fn read_target(&mut self) -> Result<()> {
        let is_triple = self.eat_word("triple");
        if !is_triple && !self.eat_word("datalayout") {
            return Err(self.expected("`triple` or `datalayout`"));
        }
        self.expect(Token::Equal)?;
        let text = self.read_string()?;
        if is_triple {
            self.module.set_triple_with(&text, presets::for_triple_in_text(&text))?;
        } else {
            self.module.set_data_layout(text)?;
        }
        self.layout = self.module.provisional_layout()?;
        Ok(())
    }

    fn read_comdat(&mut self) -> Result<()> {
        let (start, shown) = (self.offset(), self.name());
        let name = self.read_text(Token::ComdatName)?;
        self.expect(Token::Equal)?;
        self.expect_word("comdat")?;
        let selection = self.eat_keyword(ComdatSelection::from_keyword).ok_or_else(|| {
            self.expected("`any`, `exactmatch`, `largest`, `nodeduplicate` or `samesize`")
        })?;
        self.at(start, self.module.set_comdat(&name, selection))?;
        if !self.comdats.insert(name) {
            return Err(self.error_at(start, format_args!("comdat `${shown}` is defined twice")));
        }
        Ok(())
    }

    pub(super) fn read_named_metadata(&mut self) -> Result<()> {
        let start = self.offset();
        let name = self.read_text(Token::MetadataName)?;
        if *name == *crate::ir::module_flag::FLAGS {
            self.flags_start = start;
        }
        self.expect(Token::Equal)?;
        self.expect(Token::Bang)?;
        self.expect(Token::OpenBrace)?;
        let mut nodes = Vec::new();
        self.read_list(Token::CloseBrace, |reader| {
            nodes.push(reader.read_node_reference()?);
            Ok(())
        })?;
        self.at(start, self.module.add_named_metadata(name, &nodes))
    }

    /// A ThinLTO summary is derived from the module, and is no part of it.
    fn skip_summary_entry(&mut self) -> Result<()> {
        self.advance();
        self.expect(Token::Equal)?;
        self.expect(Token::Label)?;
        if self.token() == Token::OpenParen {
            self.skip_brackets()
        } else {
            self.expect(Token::Integer)
        }
    }

    /// The order of a use list is a detail of LLVM's memory, with no effect on meaning.
    pub(super) fn skip_use_list_order(&mut self) -> Result<()> {
        if self.eat_word("uselistorder") {
            self.read_typed_constant()?;
        } else {
            self.expect_word("uselistorder_bb")?;
            self.read_global()?;
            self.expect(Token::Comma)?;
            self.expect(Token::LocalName)?;
        }
        self.skip_use_list_indexes()
    }

    /// Passes over the `, { 1, 0 }` that ends a `uselistorder`.
    pub(super) fn skip_use_list_indexes(&mut self) -> Result<()> {
        self.expect(Token::Comma)?;
        let (start, mut indexes) = (self.offset(), Vec::new());
        self.expect(Token::OpenBrace)?;
        self.read_list(Token::CloseBrace, |reader| reader.read_u32().map(|it| indexes.push(it)))?;
        let is_unchanged = indexes.is_sorted();
        indexes.sort_unstable();
        if is_unchanged || (0..).zip(&indexes).any(|(position, &index)| position != index) {
            return Err(
                self.error_at(start, "this must list the numbers from 0 up in another order")
            );
        }
        Ok(())
    }
}
