//! Reads a function body through the builder, which does all the checking.

mod block_addresses;
mod calls;
mod debug;
mod instructions;
mod locals;
mod memory;
mod terminators;

use smallvec::SmallVec;

use self::block_addresses::WantedBlocks;
use self::locals::Locals;
use super::{Name, Parameter, Reader};
use crate::text::lexer::{Token, leading_digits};
use crate::{Block, FunctionBuilder, Global, Instruction, OpFlags, Opcode, Result, Type, Value};

/// What outlasts one body.
#[derive(Default)]
pub(super) struct BodyState<'a> {
    wanted_blocks: WantedBlocks<'a>,
    /// Kept only for its allocations.
    locals: Option<Locals<'a>>,
}

struct BodyReader<'r, 'a> {
    text: &'r mut Reader<'a>,
    builder: FunctionBuilder<'a>,
    locals: Locals<'a>,
}

type Values = SmallVec<Value, 8>;

impl<'a> Reader<'a> {
    /// Reads from `{` to `}`, and gives the body to `function`.
    pub(super) fn read_body(
        &mut self,
        function: Global,
        parameters: &[Parameter<'a>],
    ) -> Result<()> {
        self.read_and_attach_body(function, parameters).map_err(|error| {
            error.of_symbol(self.cx.symbol(function).map_or(&[], |symbol| symbol.name))
        })
    }

    fn read_and_attach_body(
        &mut self,
        function: Global,
        parameters: &[Parameter<'a>],
    ) -> Result<()> {
        let start = self.offset();
        self.expect(Token::OpenBrace)?;
        let mut builder = self.at(start, self.cx.build_function(function))?;
        builder.keep_calls_as_written();
        let locals = self.bodies.locals.take().unwrap_or_default();
        let mut body = BodyReader { text: self, builder, locals };
        body.define_arguments(parameters)?;
        body.read_blocks()?;
        body.require_all_defined()?;
        body.label_wanted_blocks(function)?;

        let BodyReader { builder, mut locals, .. } = body;
        let finished = builder.finish_with_unique_names();
        if let Err(error) = finished.and_then(|body| self.module.attach_body(function, body)) {
            return self.at(locals.offset_of(error.value()).unwrap_or(start), Err(error));
        }
        locals.clear();
        self.bodies.locals = Some(locals);
        Ok(())
    }
}

impl<'a> BodyReader<'_, 'a> {
    fn define_arguments(&mut self, parameters: &[Parameter<'a>]) -> Result<()> {
        for (index, parameter) in parameters.iter().enumerate() {
            let argument = self.builder.argument(index)?;
            let ty = self.builder.view().type_of(argument)?;
            self.define_value(parameter.offset, parameter.name.clone(), argument, ty)?;
        }
        Ok(())
    }

    fn read_blocks(&mut self) -> Result<()> {
        if self.text.token() == Token::CloseBrace {
            return Err(self.text.expected("a block: a body needs at least one"));
        }
        let mut previous = self.read_block(None)?;
        while self.text.token() != Token::CloseBrace && self.text.word() != b"uselistorder" {
            previous = self.read_block(Some(previous))?;
        }
        // The order of a use list changes no meaning, and is not kept.
        while self.text.eat_word("uselistorder") {
            self.read_typed_value()?;
            self.text.skip_use_list_indexes()?;
        }
        self.text.expect(Token::CloseBrace)
    }

    fn read_block(&mut self, previous: Option<Block>) -> Result<Block> {
        let start = self.text.offset();
        let label = self.eat_name([Token::Label, Token::LabelNumber]);
        let block = self.define_block(start, label)?;
        if let Some(previous) = previous {
            self.builder.move_block_after(block, previous)?;
        }
        self.builder.position_at_end(block)?;
        loop {
            let start = self.text.offset();
            let opcode = self.read_statement();
            if self.text.at(start, opcode)?.is_terminator() {
                return Ok(block);
            }
        }
    }

    #[inline(always)]
    fn eat_name(&mut self, tokens: [Token; 2]) -> Option<Name<'a>> {
        let name = tokens.contains(&self.text.token()).then(|| self.text.name())?;
        self.text.advance();
        Some(name)
    }

    /// Reads an instruction with its name and attachments, or a debug record.
    #[inline]
    fn read_statement(&mut self) -> Result<Opcode> {
        let start = self.text.offset();
        if self.text.token() == Token::DebugRecord {
            return self.read_debug_record();
        }
        let name = self.eat_name([Token::LocalName, Token::LocalNumber]);
        if name.is_some() {
            self.text.expect(Token::Equal)?;
        }
        let (opcode, mut flags) = self.read_opcode()?;
        let value = self.read_operation(opcode, &mut flags)?;
        if !flags.is_empty() {
            self.builder.set_flags(value, flags)?;
        }
        let Value::Instruction(instruction) = value else {
            unreachable!("the builder folds nothing");
        };
        self.locals.note_instruction(instruction, start);
        let built = self.builder.view().instruction(instruction)?;
        if built.has_result() {
            self.define_value(start, name, value, built.ty())?;
        } else if name.is_some() {
            return Err(self.text.error_at(start, "this has no result, so it cannot have a name"));
        }
        self.read_attachments(instruction)?;
        Ok(opcode)
    }

    /// Reads the opcode, and the `tail` that may come before `call`.
    #[inline]
    fn read_opcode(&mut self) -> Result<(Opcode, OpFlags)> {
        let instruction = |word| Opcode::from_keyword(word).filter(|it| !it.is_debug_record());
        if let Some(opcode) = self.text.eat_keyword(instruction) {
            return Ok((opcode, OpFlags::empty()));
        }
        let tail =
            |word| OpFlags::from_keyword(word).filter(|&it| OpFlags::TAIL_KINDS.contains(it));
        let Some(flags) = self.text.eat_keyword(tail) else {
            return Err(self.text.expected(match self.text.token() {
                Token::Label | Token::LabelNumber | Token::CloseBrace => {
                    "an instruction: the block has no terminator"
                }
                _ => "an instruction",
            }));
        };
        self.text.expect_word("call")?;
        Ok((Opcode::Call, flags))
    }

    /// Reads as many of the `allowed` flags as come next.
    #[inline]
    fn read_flags(&mut self, allowed: OpFlags) -> OpFlags {
        let mut flags = OpFlags::empty();
        let look_up = |word| OpFlags::from_keyword(word).filter(|&flag| allowed.contains(flag));
        while self.text.word() != b"ptr"
            && let Some(flag) = self.text.eat_keyword(look_up)
        {
            flags |= flag;
        }
        flags
    }

    /// Takes a comma, unless it is the one that starts the attachments.
    #[inline]
    fn eat_operand_comma(&mut self) -> bool {
        if self.text.token() != Token::Comma {
            return false;
        }
        let has_operand = match self.text.source().get(self.text.offset() + 1..) {
            Some([b' ', b'!', ..]) => false,
            Some([b' ', b'a'..=b'z' | b'0'..=b'9' | b'[', ..]) => true,
            _ => self.text.peek() != Token::MetadataName,
        };
        has_operand && self.text.eat(Token::Comma)
    }

    /// The number and its end, if the source goes on with exactly `prefix` and a short number.
    /// Most lines end in such a run of tokens, and this saves lexing them one by one.
    #[inline(always)]
    fn number_after<const N: usize>(&self, prefix: &[u8; N]) -> Option<(u32, usize)> {
        let digits = self.text.source()[self.text.offset()..].strip_prefix(prefix)?;
        let (length, number) = leading_digits(digits)?;
        let is_whole = matches!(digits.get(length), Some(b',' | b'\n'));
        is_whole.then(|| (number, self.text.offset() + N + length))
    }

    #[inline]
    fn read_attachments(&mut self, instruction: Instruction) -> Result<()> {
        if let Some((number, end)) = self.number_after(b", !dbg !")
            && let Some(node) = self.text.numbered_metadata(number)
        {
            self.text.seek(end);
            self.builder.set_attachment(instruction, b"dbg", Some(self.text.cx.handle(node)))?;
        }
        while self.text.eat(Token::Comma) {
            let (kind, node) = self.text.read_attachment()?;
            self.builder.set_attachment(instruction, kind, Some(node))?;
        }
        Ok(())
    }

    #[inline]
    fn read_typed_value(&mut self) -> Result<Value> {
        let ty = self.text.read_type()?;
        self.read_value(ty)
    }

    /// Reads a comma, then a value with its type.
    #[inline]
    fn read_next_value(&mut self) -> Result<Value> {
        self.text.expect(Token::Comma)?;
        self.read_typed_value()
    }

    #[inline]
    fn read_value(&mut self, ty: Type) -> Result<Value> {
        match self.text.token() {
            Token::LocalNumber | Token::LocalName => self.read_local(ty),
            _ => self.text.read_constant(ty).map(Value::from),
        }
    }

    /// Reads `label %name`.
    #[inline]
    fn read_label(&mut self) -> Result<Block> {
        self.text.expect_word("label")?;
        self.read_block_name()
    }

    /// As [`Reader::read_list`], for items that may name local values.
    #[inline]
    fn read_list(
        &mut self,
        close: Token,
        mut read_item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.text.eat(close) {
            return Ok(());
        }
        loop {
            read_item(self)?;
            if !self.text.eat(Token::Comma) {
                return self.text.close_list(close);
            }
        }
    }
}
