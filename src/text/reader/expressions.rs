//! Reads constant expressions, the wrappers of globals, and inline assembly.

use std::ops::Range;

use super::Reader;
use crate::ir::asm_flags::ASM_KEYWORDS;
use crate::store::Id;
use crate::text::int_literal;
use crate::text::lexer::Token;
use crate::{
    AsmFlags, Constant, Error, GepOptions, Global, OpFlags, Opcode, PtrAuth, Result, Shape, Type,
};

/// What stands before the operands.
enum Opening {
    Operation(Opcode, OpFlags),
    Gep(GepModifiers, Type),
    PtrAuth,
}

pub(super) struct GepModifiers {
    flags: OpFlags,
    /// As written: the base's index width has yet to cut it.
    in_range: Option<Box<Range<i128>>>,
}

impl Reader<'_> {
    /// This is on the recursive path, so all but the loop over operands is in other frames.
    pub(super) fn read_expression(&mut self) -> Result<Constant> {
        if matches!(self.word(), b"dso_local_equivalent" | b"no_cfi") {
            return self.read_wrapped_global();
        }
        let opening = self.open_expression()?;
        let first = self.elements.len();
        loop {
            self.push_operand()?;
            if !self.eat(Token::Comma) {
                return self.close_expression(opening, first);
            }
        }
    }

    #[inline]
    fn push_operand(&mut self) -> Result<()> {
        let operand = self.read_typed_constant()?;
        self.elements.push(self.cx.id(operand)?.word());
        Ok(())
    }

    #[inline(never)]
    fn open_expression(&mut self) -> Result<Opening> {
        if self.eat_word("ptrauth") {
            return self.expect(Token::OpenParen).map(|()| Opening::PtrAuth);
        }
        let opcode = match Opcode::from_keyword(self.word()) {
            Some(opcode) if opcode.is_constant_expression() => opcode,
            other => return Err(self.not_an_expression(other)),
        };
        self.advance();
        if opcode == Opcode::GetElementPtr {
            let modifiers = self.read_gep_modifiers()?;
            self.expect(Token::OpenParen)?;
            let source = self.read_type()?;
            self.expect(Token::Comma)?;
            return Ok(Opening::Gep(modifiers, source));
        }
        let flags = match opcode.shape() {
            Shape::IntBinary => self.read_expression_flags(opcode),
            _ => OpFlags::empty(),
        };
        self.expect(Token::OpenParen)?;
        Ok(Opening::Operation(opcode, flags))
    }

    #[cold]
    fn not_an_expression(&self, opcode: Option<Opcode>) -> Error {
        match opcode.filter(|_| self.peek() != Token::End) {
            Some(opcode) if !opcode.is_terminator() => self.error_at(
                self.offset(),
                format_args!("LLVM 22 has no `{opcode}` constant expression; use an instruction"),
            ),
            _ => self.expected("a constant"),
        }
    }

    fn read_expression_flags(&mut self, opcode: Opcode) -> OpFlags {
        let allowed =
            |word| OpFlags::from_keyword(word).filter(|it| opcode.allowed_flags().contains(*it));
        std::iter::from_fn(|| self.eat_keyword(allowed)).collect()
    }

    /// Reads what lies between `getelementptr` and its parenthesis.
    pub(super) fn read_gep_modifiers(&mut self) -> Result<GepModifiers> {
        let flags = self.read_expression_flags(Opcode::GetElementPtr);
        if !self.eat_word("inrange") {
            return Ok(GepModifiers { flags, in_range: None });
        }
        self.expect(Token::OpenParen)?;
        let start = self.read_in_range_bound()?;
        self.expect(Token::Comma)?;
        let end = self.read_in_range_bound()?;
        self.expect(Token::CloseParen)?;
        Ok(GepModifiers { flags, in_range: Some(Box::new(start..end)) })
    }

    fn read_in_range_bound(&mut self) -> Result<i128> {
        if self.token() != Token::Integer {
            return Err(self.expected("an integer"));
        }
        let limbs = int_literal::parse(self.text(), 128);
        let limbs = limbs.map_err(|error| self.error_at(self.offset(), error))?;
        self.advance();
        Ok(i128::from(limbs[1].cast_signed()) << 64 | i128::from(limbs[0]))
    }

    #[inline(never)]
    fn close_expression(&mut self, opening: Opening, first: usize) -> Result<Constant> {
        let cx = self.cx;
        let operands = self.elements.drain(first..).map(|word| cx.handle(Id::from_word(word)));
        let operands: smallvec::SmallVec<Constant, 5> = operands.collect();
        let built = match (opening, &operands[..]) {
            (Opening::Operation(opcode, _), &[value]) if opcode.shape() == Shape::Cast => {
                self.expect_word("to")?;
                cx.const_cast(opcode, value, self.read_type()?)
            }
            (Opening::Operation(opcode, flags), &[left, right])
                if opcode.shape() == Shape::IntBinary =>
            {
                cx.const_binary_with(opcode, flags, left, right)
            }
            (Opening::Operation(Opcode::ExtractElement, _), &[vector, index]) => {
                cx.const_extract_element(vector, index)
            }
            (Opening::Operation(Opcode::InsertElement, _), &[vector, element, index]) => {
                cx.const_insert_element(vector, element, index)
            }
            (Opening::Operation(Opcode::ShuffleVector, _), &[left, right, mask]) => {
                cx.const_shuffle_vector(left, right, mask)
            }
            (Opening::Gep(modifiers, source), [base, indices @ ..]) => {
                let in_range = modifiers.in_range.map(|range| self.cut_range(*range, *base));
                let options =
                    GepOptions { flags: modifiers.flags, in_range: in_range.transpose()? };
                cx.const_gep_with(options, source, *base, indices)
            }
            (Opening::PtrAuth, [pointer, key, rest @ ..]) if rest.len() <= 3 => {
                self.signed_pointer(*pointer, *key, rest)
            }
            (opening, _) => return Err(self.wrong_operand_count(&opening, operands.len())),
        };
        self.expect(Token::CloseParen)?;
        built
    }

    #[cold]
    fn wrong_operand_count(&self, opening: &Opening, found: usize) -> Error {
        let (name, expected) = match opening {
            Opening::Operation(opcode, _) => (
                opcode.keyword(),
                match opcode {
                    Opcode::InsertElement | Opcode::ShuffleVector => "3 operands",
                    _ if opcode.shape() == Shape::Cast => "1 operand",
                    _ => "2 operands",
                },
            ),
            _ => ("ptrauth", "2 to 5 operands"),
        };
        self.error_at(self.offset(), format_args!("`{name}` takes {expected}, but has {found}"))
    }

    fn cut_range(&self, range: Range<i128>, base: Constant) -> Result<Range<i64>> {
        let pointer = self.cx.scalar_type(self.cx.type_id_of(self.cx.id(base)?));
        let width = self.layout.index_bits(pointer.address_space().unwrap_or(0));
        let spare = 128u32.saturating_sub(width);
        let cut = |bound: i128| {
            i64::try_from(bound << spare >> spare)
                .map_err(|_| self.error_at(self.offset(), "a bound of `inrange` must fit 64 bits"))
        };
        Ok(cut(range.start)?..cut(range.end)?)
    }

    fn signed_pointer(
        &self,
        pointer: Constant,
        key: Constant,
        rest: &[Constant],
    ) -> Result<Constant> {
        let number = |operand: Constant, width: u32, what: &str| {
            let value = self.cx.int_value(self.cx.id(operand)?).filter(|it| it.width() == width);
            value.and_then(|value| value.to_u64()).ok_or_else(|| {
                let message =
                    format_args!("the {what} of `ptrauth` must be a number of type i{width}");
                self.error_at(self.offset(), message)
            })
        };
        self.cx.const_ptr_auth(PtrAuth {
            pointer,
            key: number(key, 32, "key")? as u32,
            discriminator: rest.first().map_or(Ok(0), |it| number(*it, 64, "discriminator"))?,
            address_discriminator: rest.get(1).copied(),
            deactivation_symbol: rest.get(2).copied(),
        })
    }

    fn read_wrapped_global(&mut self) -> Result<Constant> {
        if self.eat_word("no_cfi") {
            return self.cx.const_no_cfi(self.read_global()?);
        }
        self.advance();
        let (offset, function) = (self.offset(), self.read_global()?);
        self.local_equivalents.push((offset, function));
        self.cx.unchecked_dso_local_equivalent(function)
    }

    /// A global's type is known only once all symbols have been read.
    pub(super) fn check_local_equivalents(&self) -> Result<()> {
        let check = |&(offset, function): &(usize, Global)| {
            self.at(offset, self.cx.const_dso_local_equivalent(function)).map(drop)
        };
        self.local_equivalents.iter().try_for_each(check)
    }

    /// Reads from `asm` to the end of the constraints.
    pub(super) fn read_inline_asm(&mut self, function_type: Type) -> Result<Constant> {
        let start = self.offset();
        self.expect_word("asm")?;
        let stated = ASM_KEYWORDS.iter().filter(|(_, keyword)| self.eat_word(keyword));
        let flags: AsmFlags = stated.map(|(flag, _)| *flag).collect();
        let template = self.read_string()?;
        self.expect(Token::Comma)?;
        let constraints = self.read_string()?;
        self.at(start, self.cx.inline_asm(function_type, template, constraints, flags))
    }
}
