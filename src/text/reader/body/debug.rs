//! Reads debug records, and metadata as an operand.

use super::{BodyReader, Values};
use crate::text::lexer::Token;
use crate::{Assignment, Metadata, Opcode, Result, Value};

impl BodyReader<'_, '_> {
    pub(super) fn read_debug_record(&mut self) -> Result<Opcode> {
        let start = self.text.offset();
        let opcode = Opcode::from_keyword(self.text.text()).filter(|it| it.is_debug_record());
        let opcode =
            opcode.ok_or_else(|| self.text.expected("a debug record, such as `#dbg_value`"))?;
        self.text.advance();
        self.text.expect(Token::OpenParen)?;
        let record = if opcode == Opcode::DbgLabel {
            let label = self.text.read_node_reference()?;
            self.read_record_location()?;
            self.builder.debug_label(label)
        } else {
            let value = self.read_described()?;
            let (variable, expression) = (self.read_next_node()?, self.read_next_node()?);
            if opcode == Opcode::DbgAssign {
                let assignment = self.read_assignment()?;
                self.read_record_location()?;
                self.builder.debug_assign(value, variable, expression, assignment)
            } else {
                self.read_record_location()?;
                self.builder.debug_record(opcode, value, variable, expression)
            }
        };
        self.locals.note_instruction(record?, start);
        self.builder.set_location(None)?;
        Ok(opcode)
    }

    fn read_assignment(&mut self) -> Result<Assignment> {
        let id = self.read_next_node()?;
        self.text.expect(Token::Comma)?;
        let address = self.read_described()?;
        Ok(Assignment { id, address, address_expression: self.read_next_node()? })
    }

    /// Reads the last operand of a record, and the closing parenthesis.
    fn read_record_location(&mut self) -> Result<()> {
        let location = self.read_next_node()?;
        self.builder.set_location(Some(location))?;
        self.text.expect(Token::CloseParen)
    }

    #[inline]
    fn read_next_node(&mut self) -> Result<Metadata> {
        self.text.expect(Token::Comma)?;
        self.text.read_node_reference()
    }

    /// Reads what follows the type `metadata`.
    pub(super) fn read_metadata_operand(&mut self) -> Result<Value> {
        match self.read_described()? {
            value @ Value::Metadata(_) => Ok(value),
            value => self.builder.value_as_metadata(value),
        }
    }

    /// Reads metadata, an argument list, or a value with its type.
    fn read_described(&mut self) -> Result<Value> {
        match self.text.token() {
            Token::MetadataName if self.text.text() == b"DIArgList" => {
                let mut values = Values::new();
                self.text.advance();
                self.text.expect(Token::OpenParen)?;
                self.read_list(Token::CloseParen, |body| {
                    body.read_typed_value().map(|it| values.push(it))
                })?;
                self.builder.debug_arg_list(&values)
            }
            Token::MetadataName | Token::MetadataNumber | Token::MetadataString | Token::Bang => {
                self.builder.metadata_as_value(self.text.read_metadata()?)
            }
            _ => self.read_typed_value(),
        }
    }
}
