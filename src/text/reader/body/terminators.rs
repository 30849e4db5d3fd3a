//! Reads the terminators other than calls, and the pads that exceptions unwind to.

use smallvec::SmallVec;

use super::{BodyReader, Values};
use crate::text::lexer::Token;
use crate::{Block, Instruction, OpFlags, Result, TypeKind, Value};

impl BodyReader<'_, '_> {
    pub(super) fn read_branch(&mut self) -> Result<Instruction> {
        if self.text.eat_word("label") {
            let target = self.read_block_name()?;
            return self.builder.br(target);
        }
        let condition = self.read_typed_value()?;
        let (then, otherwise) = (self.read_next_label()?, self.read_next_label()?);
        self.builder.cond_br(condition, then, otherwise)
    }

    pub(super) fn read_return(&mut self) -> Result<Instruction> {
        let ty = self.text.read_type()?;
        if ty == self.text.cx.void_type() {
            return self.builder.ret_void();
        }
        let value = self.read_value(ty)?;
        self.builder.ret(value)
    }

    pub(super) fn read_indirect_branch(&mut self) -> Result<Instruction> {
        let address = self.read_typed_value()?;
        self.text.expect(Token::Comma)?;
        let targets = self.read_labels()?;
        self.builder.indirect_br(address, &targets)
    }

    pub(super) fn read_catch_switch(&mut self) -> Result<Value> {
        let parent = self.read_pad_after("within")?;
        let (handlers, unwind) = (self.read_labels()?, self.read_unwind_target()?);
        self.builder.catch_switch(Some(parent), &handlers, unwind)
    }

    pub(super) fn read_catch_return(&mut self) -> Result<Instruction> {
        let pad = self.read_pad_after("from")?;
        self.text.expect_word("to")?;
        let target = self.read_label()?;
        self.builder.catch_ret(pad, target)
    }

    pub(super) fn read_cleanup_return(&mut self) -> Result<Instruction> {
        let (pad, unwind) = (self.read_pad_after("from")?, self.read_unwind_target()?);
        self.builder.cleanup_ret(pad, unwind)
    }

    pub(super) fn read_switch(&mut self) -> Result<Instruction> {
        let (value, default) = (self.read_typed_value()?, self.read_next_label()?);
        let switch = self.builder.switch(value, default, &[])?;
        self.text.expect(Token::OpenBracket)?;
        while !self.text.eat(Token::CloseBracket) {
            let start = self.text.offset();
            let (case, target) = (self.text.read_typed_constant()?, self.read_next_label()?);
            self.text.at(start, self.builder.add_case(switch, case, target))?;
        }
        Ok(switch)
    }

    #[inline]
    fn read_next_label(&mut self) -> Result<Block> {
        self.text.expect(Token::Comma)?;
        self.read_label()
    }

    /// Reads `[label %a, label %b]`.
    pub(super) fn read_labels(&mut self) -> Result<SmallVec<Block, 4>> {
        let mut blocks = SmallVec::new();
        self.text.expect(Token::OpenBracket)?;
        self.read_list(Token::CloseBracket, |body| {
            body.read_label().map(|block| blocks.push(block))
        })?;
        Ok(blocks)
    }

    fn read_pad_after(&mut self, word: &str) -> Result<Value> {
        self.text.expect_word(word)?;
        self.read_value(self.text.cx.token_type())
    }

    fn read_unwind_target(&mut self) -> Result<Option<Block>> {
        self.text.expect_word("unwind")?;
        if self.text.eat_word("to") {
            return self.text.expect_word("caller").map(|()| None);
        }
        self.read_label().map(Some)
    }

    pub(super) fn read_landing_pad(&mut self, flags: &mut OpFlags) -> Result<Value> {
        let (cx, ty) = (self.text.cx, self.text.read_type()?);
        flags.set(OpFlags::CLEANUP, self.text.eat_word("cleanup"));
        let mut clauses = SmallVec::<_, 4>::new();
        while let word @ (b"catch" | b"filter") = self.text.word() {
            let start = self.text.offset();
            self.text.advance();
            let clause = self.text.read_typed_constant()?;
            let is_array = matches!(cx.type_kind(cx.type_of(clause)?)?, TypeKind::Array { .. });
            if is_array != (word == b"filter") {
                let message = "`catch` takes a pointer, and `filter` an array";
                return Err(self.text.error_at(start, message));
            }
            clauses.push(clause);
        }
        self.builder.landing_pad(ty, &clauses)
    }

    /// Reads the parent and the arguments of a `catchpad` or a `cleanuppad`.
    pub(super) fn read_funclet_pad(&mut self) -> Result<(Value, Values)> {
        let (parent, mut arguments) = (self.read_pad_after("within")?, Values::new());
        self.text.expect(Token::OpenBracket)?;
        self.read_list(Token::CloseBracket, |body| body.read_input().map(|it| arguments.push(it)))?;
        Ok((parent, arguments))
    }
}
