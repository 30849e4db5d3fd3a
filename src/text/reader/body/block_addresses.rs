//! Reads `blockaddress`, which may come before or after the body that it points into.

use ahash::{AHashMap, AHashSet};

use super::{BodyReader, Name, Reader};
use crate::text::lexer::Token;
use crate::{Constant, Global, Result};

/// The blocks whose address is taken, by function, each with the offset of that reference.
pub(super) type WantedBlocks<'a> = AHashMap<Global, Vec<(Name<'a>, usize)>>;

/// No name holds a NUL, so the label of a numbered block starts with one.
fn label_of(name: &Name<'_>) -> Vec<u8> {
    match name {
        Name::Text(text) => text.to_vec(),
        Name::Number(number) => format!("\0{number}").into_bytes(),
    }
}

impl Reader<'_> {
    /// Reads `blockaddress(@function, %block)`.
    pub(in crate::text::reader) fn read_block_address(&mut self) -> Result<Constant> {
        self.expect_word("blockaddress")?;
        self.expect(Token::OpenParen)?;
        let function = self.read_global()?;
        self.expect(Token::Comma)?;
        if !matches!(self.token(), Token::LocalName | Token::LocalNumber) {
            return Err(self.expected("a block, such as `%name`"));
        }
        let (name, offset) = (self.name(), self.offset());
        self.advance();
        self.expect(Token::CloseParen)?;
        let address = self.at(offset, self.cx.const_block_address(function, label_of(&name)))?;
        self.bodies.wanted_blocks.entry(function).or_default().push((name, offset));
        Ok(address)
    }

    /// Checks that every `blockaddress` has its block.
    pub(in crate::text::reader) fn finish_bodies(&mut self) -> Result<()> {
        let mut missing = Vec::new();
        for (function, wanted) in std::mem::take(&mut self.bodies.wanted_blocks) {
            let body = self.module.body(function)?;
            let view = body.as_ref().map(|body| body.view(self.cx)).transpose()?;
            let labels = view.into_iter().flat_map(|view| view.address_labels());
            let labels: AHashSet<_> = labels.map(|(label, _)| label).collect();
            missing
                .extend(wanted.into_iter().filter(|(name, _)| !labels.contains(&*label_of(name))));
        }
        let Some((name, offset)) = missing.into_iter().min_by_key(|(_, offset)| *offset) else {
            return Ok(());
        };
        let rule = match name {
            Name::Text(_) => "a block of that function, other than its entry",
            Name::Number(_) => "a block of that function, other than its entry, and not yet read",
        };
        Err(self.error_at(offset, format_args!("`%{name}` must be {rule}")))
    }
}

impl BodyReader<'_, '_> {
    /// Ties the addresses read so far to their blocks, so that they outlast a renaming.
    pub(super) fn label_wanted_blocks(&mut self, function: Global) -> Result<()> {
        for (name, offset) in self.text.bodies.wanted_blocks.get(&function).into_iter().flatten() {
            if let Some(block) = self.locals.block(name) {
                self.text.at(*offset, self.builder.set_address_label(block, label_of(name)))?;
            }
        }
        Ok(())
    }
}
