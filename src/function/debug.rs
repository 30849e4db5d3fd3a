//! Metadata in a body: locations, metadata as an operand, and debug records.

use super::{FunctionBuilder, invalid};
use crate::error::{ErrorKind, Result};
use crate::ir::body::{Instruction, Operand, OperandKind, Place, Value, ValueData};
use crate::ir::debug::DebugKind;
use crate::ir::handles::Metadata;
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;

/// What a `#dbg_assign` record has beyond a `#dbg_value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The `DIAssignID` that links the record to the instructions that store.
    pub id: Metadata,
    /// Where the value is stored.
    pub address: Value,
    /// The `DIExpression` applied to the address.
    pub address_expression: Metadata,
}

impl FunctionBuilder<'_> {
    /// Sets the `DILocation` that new instructions and debug records get.
    #[inline]
    pub fn set_location(&mut self, location: Option<Metadata>) -> Result<()> {
        self.location = self.attempt("set_location", |b| b.location_id(location))?;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn location_id(&self, location: Option<Metadata>) -> Result<Id> {
        match location {
            Some(node) => self.debug_id("the location", node, DebugKind::Location),
            None => Ok(Id::NONE),
        }
    }

    /// Makes an operand of type `metadata` from a node, a string or a constant.
    pub fn metadata_as_value(&mut self, metadata: Metadata) -> Result<Value> {
        self.attempt("metadata_as_value", |b| {
            let id = b.cx.id(metadata)?;
            match b.tag_of(id) {
                tag if tag == Tag::String || tag.is_metadata_node() => {
                    b.add_metadata(Place::NODE, &[id.word()], 0)
                }
                _ => b.add_metadata(Place::WRAPPER, &[Operand::constant(id).0], 1),
            }
        })
    }

    /// Makes an operand of type `metadata` that describes a value: `metadata i32 %x`.
    pub fn value_as_metadata(&mut self, value: impl Into<Value>) -> Result<Value> {
        let value = value.into();
        self.attempt("value_as_metadata", |b| {
            b.add_metadata(Place::WRAPPER, &[b.described(value)?.0], 1)
        })
    }

    /// Makes a `DIArgList`, for a debug record that computes a variable from several values.
    pub fn debug_arg_list(&mut self, values: &[Value]) -> Result<Value> {
        self.attempt("debug_arg_list", |b| {
            let words: Result<Vec<_>> =
                values.iter().map(|&value| Ok(b.described(value)?.0)).collect();
            b.add_metadata(Place::ARG_LIST, &words?, values.len())
        })
    }

    fn described(&self, value: Value) -> Result<Operand> {
        let (operand, ty) = self.operand(value)?;
        self.require_data("a described value", ty)?;
        Ok(operand)
    }

    fn add_metadata(&mut self, place: Place, words: &[u32], operand_count: usize) -> Result<Value> {
        let mut value = ValueData::outside_blocks(place, Id::METADATA);
        (value.start, value.operand_count) =
            (self.body.data.words.len() as u32, operand_count as u32);
        self.body.data.words.extend_from_slice(words);
        let index = self.add_outside_blocks(value)?;
        Ok(self.view().value(Operand::metadata(index)))
    }

    /// Builds a record about a `DILocalVariable`, at the current location. `opcode` is one of:
    ///
    /// - [`Opcode::DbgDeclare`]: the variable lives at the address `value`.
    /// - [`Opcode::DbgValue`]: from here on, the variable is `value`.
    /// - [`Opcode::DbgDeclareValue`]: throughout, the variable is `value`.
    ///
    /// The `DIExpression` is applied to `value`, which may be an [argument list](Self::debug_arg_list).
    #[inline]
    pub fn debug_record(
        &mut self,
        opcode: Opcode,
        value: impl Into<Value>,
        variable: Metadata,
        expression: Metadata,
    ) -> Result<Instruction> {
        self.variable_record(opcode, value.into(), variable, expression, None)
    }

    /// Builds a `#dbg_assign` record, at the current location.
    pub fn debug_assign(
        &mut self,
        value: impl Into<Value>,
        variable: Metadata,
        expression: Metadata,
        assignment: Assignment,
    ) -> Result<Instruction> {
        self.variable_record(
            Opcode::DbgAssign,
            value.into(),
            variable,
            expression,
            Some(&assignment),
        )
    }

    fn variable_record(
        &mut self,
        opcode: Opcode,
        value: Value,
        variable: Metadata,
        expression: Metadata,
        assignment: Option<&Assignment>,
    ) -> Result<Instruction> {
        self.build(opcode, |b| {
            let is_plain =
                matches!(opcode, Opcode::DbgValue | Opcode::DbgDeclare | Opcode::DbgDeclareValue);
            if assignment.is_none() && !is_plain {
                return Err(invalid("expected dbg_value, dbg_declare or dbg_declare_value"));
            }
            b.require_location()?;
            b.push_described(value)?;
            assignment
                .into_iter()
                .try_for_each(|assignment| b.push_described(assignment.address))?;
            let head = b.head(Id::VOID);
            b.push_id(b.debug_id("the variable", variable, DebugKind::LocalVariable)?);
            b.push_id(b.debug_id("the expression", expression, DebugKind::Expression)?);
            if let Some(&Assignment { id, address_expression, .. }) = assignment {
                b.push_id(b.debug_id("the id", id, DebugKind::AssignId)?);
                b.push_id(b.debug_id(
                    "the address expression",
                    address_expression,
                    DebugKind::Expression,
                )?);
            }
            Ok(head)
        })
    }

    /// A record holds a value itself, never the wrapper of one.
    fn push_described(&mut self, value: Value) -> Result<()> {
        let word = match self.operand(value)?.0.kind() {
            OperandKind::Metadata(index) => match self.body.data.value(index) {
                wrapper if wrapper.place == Place::WRAPPER => {
                    self.body.data.operand_words(wrapper)[0]
                }
                _ => Operand::metadata(index).0,
            },
            _ => self.described(value)?.0,
        };
        self.body.data.words.push(word);
        Ok(())
    }

    /// Builds a record that places a `DILabel` here, at the current location.
    pub fn debug_label(&mut self, label: Metadata) -> Result<Instruction> {
        self.build(Opcode::DbgLabel, |b| {
            b.require_location()?;
            let head = b.head(Id::VOID);
            b.push_id(b.debug_id("the label", label, DebugKind::Label)?);
            Ok(head)
        })
    }

    fn require_location(&self) -> Result<()> {
        match self.location.is_none() {
            true => Err(ErrorKind::MissingLocation.into()),
            false => Ok(()),
        }
    }
}
