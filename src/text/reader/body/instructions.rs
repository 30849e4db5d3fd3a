//! Picks the rule for an opcode, and reads the instructions that only compute a value.

use smallvec::SmallVec;

use super::BodyReader;
use crate::text::lexer::Token;
use crate::{FloatPredicate, IntPredicate, OpFlags, Opcode, Result, Shape, Value};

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
            Opcode::CatchPad | Opcode::CleanupPad => self.read_funclet_pad(opcode),
            _ => match opcode.shape() {
                Shape::Terminator => self.read_terminator(opcode),
                Shape::IntBinary | Shape::FloatBinary => {
                    let (left, right) = self.read_pair()?;
                    self.builder.binary(opcode, left, right)
                }
                Shape::Cast => {
                    let value = self.read_typed_value()?;
                    self.text.expect_word("to")?;
                    self.builder.cast(opcode, value, self.text.read_type()?)
                }
                _ => self.read_listed_operands(opcode),
            },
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

    /// Reads the instructions whose operands each have their own type.
    fn read_listed_operands(&mut self, opcode: Opcode) -> Result<Value> {
        let first = self.read_typed_value()?;
        match opcode {
            Opcode::Select => {
                let (then, otherwise) = (self.read_next_value()?, self.read_next_value()?);
                self.builder.select(first, then, otherwise)
            }
            Opcode::ExtractValue => {
                let indices = self.read_indices()?;
                self.builder.extract_value(first, &indices)
            }
            Opcode::InsertValue => {
                let (element, indices) = (self.read_next_value()?, self.read_indices()?);
                self.builder.insert_value(first, element, &indices)
            }
            Opcode::ExtractElement => {
                let index = self.read_next_value()?;
                self.builder.extract_element(first, index)
            }
            Opcode::InsertElement => {
                let (element, index) = (self.read_next_value()?, self.read_next_value()?);
                self.builder.insert_element(first, element, index)
            }
            Opcode::ShuffleVector => {
                let second = self.read_next_value()?;
                self.text.expect(Token::Comma)?;
                self.builder.shuffle_vector(first, second, self.text.read_typed_constant()?)
            }
            Opcode::VaArg => {
                self.text.expect(Token::Comma)?;
                self.builder.va_arg(first, self.text.read_type()?)
            }
            _ => self.builder.unary(opcode, first),
        }
    }

    fn read_indices(&mut self) -> Result<SmallVec<u32, 4>> {
        let mut indices = SmallVec::new();
        while self.eat_operand_comma() {
            indices.push(self.text.read_u32()?);
        }
        Ok(indices)
    }
}
