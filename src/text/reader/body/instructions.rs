//! Picks the rule for an opcode, and reads the instructions that only compute a value.

use smallvec::SmallVec;

use super::BodyReader;
use crate::ir::opcode::{binary_opcode, cast_opcode, record_opcode};
use crate::text::lexer::Token;
use crate::{FloatPredicate, IntPredicate, OpFlags, Opcode, Result, Value};

impl BodyReader<'_, '_> {
    /// Reads what follows the opcode, up to the attachments. The caller sets the `flags`.
    #[inline]
    pub(super) fn read_operation(&mut self, opcode: Opcode, flags: &mut OpFlags) -> Result<Value> {
        let is_atomic =
            matches!(opcode, Opcode::Load | Opcode::Store) && self.text.eat_word("atomic");
        let allowed = opcode.allowed_flags() - OpFlags::TAIL_KINDS - OpFlags::CLEANUP;
        if !allowed.is_empty() {
            *flags |= self.read_flags(allowed);
        }
        match opcode {
            Opcode::Load => self.read_load(is_atomic),
            Opcode::Store => self.read_store(is_atomic),
            Opcode::Alloca => self.read_alloca(),
            Opcode::GetElementPtr => self.read_gep(),
            Opcode::Fence => self.read_fence(),
            Opcode::CmpXchg => self.read_cmpxchg(),
            Opcode::AtomicRmw => self.read_atomicrmw(),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.read_call(opcode, *flags),
            Opcode::Phi => self.read_phi(),
            Opcode::ICmp => {
                let predicate = self.text.eat_keyword(IntPredicate::from_keyword);
                let predicate =
                    predicate.ok_or_else(|| self.text.expected("a predicate, such as `eq`"))?;
                let (left, right) = self.read_pair()?;
                self.builder.icmp(predicate, left, right)
            }
            Opcode::FCmp => {
                let predicate = self.text.eat_keyword(FloatPredicate::from_keyword);
                let predicate =
                    predicate.ok_or_else(|| self.text.expected("a predicate, such as `oeq`"))?;
                let (left, right) = self.read_pair()?;
                self.builder.fcmp(predicate, left, right)
            }
            Opcode::LandingPad => self.read_landing_pad(flags),
            Opcode::CatchPad => {
                let (parent, arguments) = self.read_funclet_pad()?;
                self.builder.catch_pad(parent, &arguments)
            }
            Opcode::CleanupPad => {
                let (parent, arguments) = self.read_funclet_pad()?;
                self.builder.cleanup_pad(Some(parent), &arguments)
            }
            Opcode::Br => self.read_branch().map(Value::from),
            Opcode::Ret => self.read_return().map(Value::from),
            Opcode::Switch => self.read_switch().map(Value::from),
            Opcode::IndirectBr => self.read_indirect_branch().map(Value::from),
            Opcode::Resume => {
                let exception = self.read_typed_value()?;
                self.builder.resume(exception).map(Value::from)
            }
            Opcode::CatchSwitch => self.read_catch_switch(),
            Opcode::CatchRet => self.read_catch_return().map(Value::from),
            Opcode::CleanupRet => self.read_cleanup_return().map(Value::from),
            Opcode::Unreachable => self.builder.unreachable().map(Value::from),
            binary_opcode!() => {
                let (left, right) = self.read_pair()?;
                self.builder.binary(opcode, left, right)
            }
            cast_opcode!() => {
                let value = self.read_typed_value()?;
                self.text.expect_word("to")?;
                self.builder.cast(opcode, value, self.text.read_type()?)
            }
            Opcode::FNeg | Opcode::Freeze => {
                let [value] = self.read_listed()?;
                self.builder.unary(opcode, value)
            }
            Opcode::Select => {
                let [condition, then, otherwise] = self.read_listed()?;
                self.builder.select(condition, then, otherwise)
            }
            Opcode::ExtractValue => {
                let ([aggregate], indices) = (self.read_listed()?, self.read_indices()?);
                self.builder.extract_value(aggregate, &indices)
            }
            Opcode::InsertValue => {
                let ([aggregate, element], indices) = (self.read_listed()?, self.read_indices()?);
                self.builder.insert_value(aggregate, element, &indices)
            }
            Opcode::ExtractElement => {
                let [vector, index] = self.read_listed()?;
                self.builder.extract_element(vector, index)
            }
            Opcode::InsertElement => {
                let [vector, element, index] = self.read_listed()?;
                self.builder.insert_element(vector, element, index)
            }
            Opcode::ShuffleVector => {
                let [left, right] = self.read_listed()?;
                self.text.expect(Token::Comma)?;
                self.builder.shuffle_vector(left, right, self.text.read_typed_constant()?)
            }
            Opcode::VaArg => {
                let [list] = self.read_listed()?;
                self.text.expect(Token::Comma)?;
                self.builder.va_arg(list, self.text.read_type()?)
            }
            record_opcode!() => unreachable!("a debug record is a statement of another form"),
        }
    }

    /// Reads two values that share one type.
    #[inline]
    fn read_pair(&mut self) -> Result<(Value, Value)> {
        let ty = self.text.read_type()?;
        let left = self.read_value(ty)?;
        self.text.expect(Token::Comma)?;
        Ok((left, self.read_value(ty)?))
    }

    fn read_phi(&mut self) -> Result<Value> {
        let ty = self.text.read_type()?;
        let phi = self.builder.phi(ty)?;
        let mut has_more = self.text.token() == Token::OpenBracket;
        while has_more {
            self.text.expect(Token::OpenBracket)?;
            let value = self.read_value(ty)?;
            self.text.expect(Token::Comma)?;
            let block = self.read_block_name()?;
            self.text.expect(Token::CloseBracket)?;
            self.builder.add_incoming(phi, value, block)?;
            has_more = self.eat_operand_comma();
        }
        Ok(phi)
    }

    /// Reads operands that each have their own type.
    #[inline(never)]
    fn read_listed<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut values = [self.read_typed_value()?; N];
        for value in &mut values[1..] {
            *value = self.read_next_value()?;
        }
        Ok(values)
    }

    fn read_indices(&mut self) -> Result<SmallVec<u32, 4>> {
        let mut indices = SmallVec::new();
        while self.eat_operand_comma() {
            indices.push(self.text.read_u32()?);
        }
        Ok(indices)
    }
}
