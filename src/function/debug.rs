//! Metadata in a body: locations, metadata as an operand, and debug records.

use super::{FunctionBuilder, invalid};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{
    AssignmentRecord, DebugRecord, Instruction, InstructionIndex, MetadataContent, Operand,
    Operation, Value, VariableRecord,
};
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
            match b.typing().tag_of(id) {
                tag if tag == Tag::String || tag.is_metadata_node() => {
                    b.add_metadata(MetadataContent::Node(id))
                }
                _ => b.add_metadata(MetadataContent::Value(Operand::constant(id))),
            }
        })
    }

    /// Makes an operand of type `metadata` that describes a value: `metadata i32 %x`.
    pub fn value_as_metadata(&mut self, value: impl Into<Value>) -> Result<Value> {
        let value = value.into();
        self.attempt("value_as_metadata", |b| {
            b.add_metadata(MetadataContent::Value(b.described(value)?))
        })
    }

    /// Makes a `DIArgList`, for a debug record that computes a variable from several values.
    pub fn debug_arg_list(&mut self, values: &[Value]) -> Result<Value> {
        self.attempt("debug_arg_list", |b| {
            let values: Result<Vec<_>> = values.iter().map(|&value| b.described(value)).collect();
            b.add_metadata(MetadataContent::List(&values?))
        })
    }

    fn described(&self, value: Value) -> Result<Operand> {
        let (operand, ty) = self.operand(value)?;
        self.typing().require_data("a described value", ty)?;
        Ok(operand)
    }

    fn add_metadata(&mut self, content: MetadataContent<'_>) -> Result<Value> {
        self.require_room()?;
        let index = self.body.add_metadata(content);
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
        self.plain_record(opcode, value.into(), variable, expression)
    }

    /// Builds a `#dbg_assign` record, at the current location.
    pub fn debug_assign(
        &mut self,
        value: impl Into<Value>,
        variable: Metadata,
        expression: Metadata,
        assignment: Assignment,
    ) -> Result<Instruction> {
        let (value, Assignment { id, address, address_expression }) = (value.into(), assignment);
        self.build(Opcode::DbgAssign, |b| {
            let about = b.variable_record(value, variable, expression)?;
            let role = "the address expression";
            let assignment = AssignmentRecord {
                address: b.recorded(address)?,
                id: b.debug_id("the id", id, DebugKind::AssignId)?,
                address_expression: b.debug_id(role, address_expression, DebugKind::Expression)?,
            };
            b.add_record(DebugRecord::Assign(about, assignment))
        })
    }

    fn plain_record(
        &mut self,
        opcode: Opcode,
        value: Value,
        variable: Metadata,
        expression: Metadata,
    ) -> Result<Instruction> {
        self.build(opcode, |b| {
            let about = b.variable_record(value, variable, expression);
            b.add_record(match opcode {
                Opcode::DbgValue => DebugRecord::Value(about?),
                Opcode::DbgDeclare => DebugRecord::Declare(about?),
                Opcode::DbgDeclareValue => DebugRecord::DeclareValue(about?),
                _ => return Err(invalid("expected dbg_value, dbg_declare or dbg_declare_value")),
            })
        })
    }

    #[inline]
    fn variable_record(
        &self,
        value: Value,
        variable: Metadata,
        expression: Metadata,
    ) -> Result<VariableRecord> {
        self.require_location()?;
        Ok(VariableRecord {
            value: self.recorded(value)?,
            variable: self.debug_id("the variable", variable, DebugKind::LocalVariable)?,
            expression: self.debug_id("the expression", expression, DebugKind::Expression)?,
        })
    }

    /// A record holds a value itself, never the wrapper of one.
    fn recorded(&self, value: Value) -> Result<Operand> {
        let Value::Metadata(_) = value else { return self.described(value) };
        let operand = self.operand(value)?.0;
        Ok(match operand.as_metadata().map(|index| self.body.data.metadata(index)) {
            Some(MetadataContent::Value(wrapped)) => wrapped,
            _ => operand,
        })
    }

    #[inline]
    fn add_record(&mut self, record: DebugRecord) -> Result<InstructionIndex> {
        self.add(Id::VOID, Operation::DebugRecord(record))
    }

    /// The id of a debug node of one kind, or of a reserved node that may yet become one.
    #[inline(always)]
    fn debug_id(&self, role: &str, node: Metadata, kind: DebugKind) -> Result<Id> {
        let id = self.cx.id(node)?;
        let tag = self.typing().tag_of(id);
        // A text's debug info may be broken, since it can still be stripped.
        if tag == kind.tag()
            || tag == Tag::Placeholder
            || self.keeps_calls_as_written && tag.is_metadata_node()
        {
            return Ok(id);
        }
        Err(wrong_node(role, kind))
    }

    /// Builds a record that places a `DILabel` here, at the current location.
    pub fn debug_label(&mut self, label: Metadata) -> Result<Instruction> {
        self.build(Opcode::DbgLabel, |b| {
            b.require_location()?;
            b.add_record(DebugRecord::Label(b.debug_id("the label", label, DebugKind::Label)?))
        })
    }

    fn require_location(&self) -> Result<()> {
        match self.location.is_none() {
            true => Err(ErrorKind::MissingLocation.into()),
            false => Ok(()),
        }
    }
}

#[cold]
fn wrong_node(role: &str, kind: DebugKind) -> Error {
    invalid(format!("{role} must be a `{kind}`"))
}
