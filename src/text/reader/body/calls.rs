//! Reads `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{BodyReader, Values};
use crate::store::Id;
use crate::text::lexer::Token;
use crate::{Attributes, Bundle, Call, OpFlags, Opcode, Result, Type, TypeKind, Value};

#[derive(Default)]
struct Arguments {
    values: Values,
    types: SmallVec<Type, 8>,
    attributes: SmallVec<Option<Attributes>, 8>,
}

enum Callee {
    Value(Value),
    /// Where `asm` stands. It is read once the arguments have given it a type.
    InlineAsm(usize),
    /// Its name. It takes its type from the call.
    UndeclaredIntrinsic(Id),
}

impl<'a> BodyReader<'_, 'a> {
    pub(super) fn read_call(&mut self, opcode: Opcode, flags: OpFlags) -> Result<Value> {
        let cx = self.text.cx;
        let calling_convention = self.text.read_calling_convention()?;
        let result_attributes = self.text.read_parameter_attributes()?;
        let space = self.text.read_address_space()?;
        let written_type = self.text.read_type()?;
        let (start, intrinsic) = (self.text.offset(), self.text.intrinsic_name()?);
        let callee = self.read_callee(space, intrinsic)?;
        let mut arguments = Arguments::default();
        self.read_arguments(&mut arguments, flags)?;
        let function_type = match cx.type_kind(written_type)? {
            TypeKind::Function { .. } => written_type,
            _ => cx.function_type(written_type, &arguments.types)?,
        };
        let callee = match callee {
            Callee::Value(value) => value,
            Callee::InlineAsm(start) => self.read_inline_asm_at(start, function_type)?,
            Callee::UndeclaredIntrinsic(name) => {
                let declared = self.text.implied_intrinsic(name, function_type);
                self.text.at(start, declared)?.into()
            }
        };
        let own = self.text.read_function_attributes()?;
        let has_attributes =
            own.or(result_attributes).is_some() || arguments.attributes.iter().any(Option::is_some);
        let attributes = has_attributes
            .then(|| cx.attribute_list(own, result_attributes, &arguments.attributes));
        let call = Call {
            calling_convention,
            attributes: attributes.transpose()?,
            ..Call::new(function_type, callee, &arguments.values)
        };
        let built = if self.text.token() == Token::OpenBracket {
            let bundles = self.read_bundles()?;
            let bundles: Vec<_> =
                bundles.iter().map(|(tag, inputs)| Bundle { tag, inputs }).collect();
            self.finish_call(opcode, &Call { bundles: &bundles, ..call })?
        } else {
            self.finish_call(opcode, &call)?
        };
        if let Some(name) = intrinsic {
            self.text.at(start, self.builder.check_call_as_written(built, name))?;
        }
        Ok(built)
    }

    /// Reads the blocks that the call may go to, and builds it.
    fn finish_call(&mut self, opcode: Opcode, call: &Call<'_>) -> Result<Value> {
        if opcode == Opcode::Call {
            return self.builder.call_with(call);
        }
        self.text.expect_word("to")?;
        let next = self.read_label()?;
        if opcode == Opcode::CallBr {
            let targets = self.read_labels()?;
            return self.builder.call_br(call, next, &targets);
        }
        self.text.expect_word("unwind")?;
        let unwind = self.read_label()?;
        self.builder.invoke(call, next, unwind)
    }

    fn read_callee(&mut self, space: Option<u32>, intrinsic: Option<Id>) -> Result<Callee> {
        let start = self.text.offset();
        if self.text.word() == b"asm" {
            while matches!(self.text.token(), Token::Word | Token::String | Token::Comma) {
                self.text.advance();
            }
            return Ok(Callee::InlineAsm(start));
        }
        if let Some(name) = intrinsic.filter(|&name| self.text.declared(name).is_none()) {
            self.text.advance();
            return Ok(Callee::UndeclaredIntrinsic(name));
        }
        let space = space.unwrap_or_else(|| self.text.layout.program_address_space());
        self.read_value(self.text.cx.ptr_type_in(space)?).map(Callee::Value)
    }

    fn read_inline_asm_at(&mut self, start: usize, function_type: Type) -> Result<Value> {
        let resume = self.text.offset();
        self.text.seek(start);
        let asm = self.text.read_inline_asm(function_type)?;
        self.text.expect(Token::OpenParen)?;
        self.text.seek(resume);
        Ok(asm.into())
    }

    fn read_arguments(&mut self, arguments: &mut Arguments, flags: OpFlags) -> Result<()> {
        let (metadata_type, mut forwards) = (self.text.cx.metadata_type(), false);
        self.text.expect(Token::OpenParen)?;
        self.read_list(Token::CloseParen, |body| {
            if body.text.token() == Token::Ellipsis {
                forwards = true;
                return body.read_forwarded_arguments(flags);
            }
            let ty = body.text.read_type()?;
            let (attributes, value) = if ty == metadata_type {
                (None, body.read_metadata_operand()?)
            } else {
                (body.text.read_attributes_before_name()?, body.read_value(ty)?)
            };
            arguments.types.push(ty);
            arguments.attributes.push(attributes);
            arguments.values.push(value);
            Ok(())
        })?;
        if !forwards && self.must_forward(flags)? {
            let message =
                "a `musttail` call in a variadic function must end its arguments with `...`";
            return Err(self.text.error_at(self.text.offset(), message));
        }
        Ok(())
    }

    fn must_forward(&self, flags: OpFlags) -> Result<bool> {
        let caller = || self.text.cx.type_kind(self.builder.view().function_type());
        Ok(flags.contains(OpFlags::MUSTTAIL)
            && matches!(caller()?, TypeKind::Function { is_variadic: true, .. }))
    }

    /// The `...` only shows what every `musttail` call in a variadic function does.
    fn read_forwarded_arguments(&mut self, flags: OpFlags) -> Result<()> {
        if !self.must_forward(flags)? {
            let message = "only a `musttail` call in a variadic function can pass `...`";
            return Err(self.text.error_at(self.text.offset(), message));
        }
        self.text.eat_ellipsis().map(drop)
    }

    fn read_bundles(&mut self) -> Result<Vec<(Cow<'a, [u8]>, Values)>> {
        let mut bundles = Vec::new();
        self.text.expect(Token::OpenBracket)?;
        if self.text.token() == Token::CloseBracket {
            return Err(self.text.expected("an operand bundle"));
        }
        self.read_list(Token::CloseBracket, |body| {
            let (tag, mut inputs) = (body.text.read_string()?, Values::new());
            body.text.expect(Token::OpenParen)?;
            body.read_list(Token::CloseParen, |body| body.read_input().map(|it| inputs.push(it)))?;
            bundles.push((tag, inputs));
            Ok(())
        })?;
        Ok(bundles)
    }

    /// Reads an operand of a bundle or a pad, which may be metadata.
    pub(super) fn read_input(&mut self) -> Result<Value> {
        match self.text.read_type()? {
            ty if ty == self.text.cx.metadata_type() => self.read_metadata_operand(),
            ty => self.read_value(ty),
        }
    }
}
