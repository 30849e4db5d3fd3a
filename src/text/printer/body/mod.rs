//! Prints function bodies: blocks, the names and numbers of their values, and operands.

mod block_addresses;
mod calls;
mod instructions;

use self::block_addresses::BlockSpellings;
use super::Printer;
use crate::ir::body::{
    BlockIndex, BodyData, InstructionIndex, MetadataContent, NameRef, Operand, OperandKind,
    PerBlock, PerValue, ValueData, ValueIndex,
};
use crate::ir::escape::write_name;
use crate::store::Id;

#[derive(Default)]
pub(super) struct BodyState {
    numbers: LocalNumbers,
    block_spellings: BlockSpellings,
}

/// The number of each value and block that has no name, by its index.
#[derive(Default)]
struct LocalNumbers {
    values: PerValue<u32>,
    blocks: PerBlock<u32>,
}

impl LocalNumbers {
    fn assign(&mut self, body: &BodyData) {
        self.values.resize(body.values.len(), 0);
        self.blocks.resize(body.blocks.len(), 0);
        let mut next = 0;
        let mut take = |is_unnamed: bool| {
            next += u32::from(is_unnamed);
            next.wrapping_sub(1)
        };
        for index in body.arguments() {
            self.values[index] = take(body.value(index).name == NameRef::NONE);
        }
        for block in body.block_order() {
            self.blocks[block] = take(body.block(block).name == NameRef::NONE);
            for index in body.instructions(block) {
                let value = body.value(index);
                self.values[index] = take(value.name == NameRef::NONE && value.ty != Id::VOID);
            }
        }
    }
}

impl<'a> Printer<'a> {
    /// Numbers the values of the body that is printed next.
    pub(super) fn begin_body(&mut self, body: &'a BodyData) {
        self.bodies.numbers.assign(body);
    }

    /// Prints from ` {` to the end of the line of `}`.
    pub(super) fn write_body(&mut self, body: &'a BodyData) {
        self.put(" {");
        for block in body.block_order() {
            let name = body.block(block).name;
            if name != NameRef::NONE {
                self.put("\n");
                write_name(&mut self.out, body.names.get(name));
                self.put(":");
            } else if block != body.first_block {
                self.put("\n");
                self.put_number(self.bodies.numbers.blocks[block]);
                self.put(":");
            }
            self.end_line();
            for index in body.instructions(block) {
                self.write_statement(body, index);
                self.end_line();
            }
        }
        self.put("}");
        self.end_line();
    }

    #[inline]
    fn write_statement(&mut self, body: &'a BodyData, index: InstructionIndex) {
        let value = body.value(index);
        if value.opcode.is_debug_record() {
            return self.write_debug_record(body, value);
        }
        self.put("  ");
        if value.ty != Id::VOID {
            self.write_value_name(body, index.into());
            self.put(" = ");
        }
        self.write_operation(body, value);
        if !value.location.is_none() {
            self.put(", !dbg ");
            self.write_metadata(value.location);
        }
        if value.has_attachments() {
            self.write_attachments(", ", body.attachments_of(value));
        }
    }

    fn write_debug_record(&mut self, body: &'a BodyData, record: &ValueData) {
        self.put("    #");
        self.put(record.opcode.keyword());
        self.put("(");
        let parts = body.debug_record(record);
        match parts.subject() {
            Ok(about) => {
                self.write_described(body, about.value);
                self.write_record_node(about.variable);
                self.write_record_node(about.expression);
            }
            Err(label) => self.write_record_node(label),
        }
        if let Some(assignment) = parts.assignment() {
            self.write_record_node(assignment.id);
            self.write_described(body, assignment.address);
            self.write_record_node(assignment.address_expression);
        }
        self.write_metadata(record.location);
        self.put(")");
    }

    #[inline]
    fn write_record_node(&mut self, node: Id) {
        self.write_metadata(node);
        self.put(", ");
    }

    /// A debug record leaves out the type `metadata`.
    #[inline]
    fn write_described(&mut self, body: &'a BodyData, operand: Operand) {
        match operand.as_metadata() {
            Some(index) => self.write_metadata_value(body, index),
            None => self.write_typed_operand(body, operand),
        }
        self.put(", ");
    }

    /// Metadata values do not nest, so this comes back to operands only once.
    #[inline(never)]
    fn write_metadata_value(&mut self, body: &'a BodyData, index: ValueIndex) {
        match body.metadata(index) {
            MetadataContent::Node(node) => self.write_metadata(node),
            MetadataContent::Value(value) => self.write_typed_operand(body, value),
            MetadataContent::List(values) => {
                self.put("!DIArgList(");
                self.write_typed_operands(body, values);
                self.put(")");
            }
        }
    }

    #[inline]
    pub(super) fn write_value_name(&mut self, body: &BodyData, index: ValueIndex) {
        self.write_local(body, body.value(index).name, self.bodies.numbers.values[index]);
    }

    #[inline(always)]
    fn write_local(&mut self, body: &BodyData, name: NameRef, number: u32) {
        if name == NameRef::NONE {
            self.put("%");
            self.put_number(number);
        } else {
            self.put_name(b'%', body.names.get(name));
        }
    }

    fn write_operand(&mut self, body: &'a BodyData, operand: Operand) {
        match operand.kind() {
            OperandKind::Constant(id) => self.write_constant(id),
            OperandKind::Instruction(index) => self.write_value_name(body, index.into()),
            OperandKind::Argument(index) => self.write_value_name(body, index),
            OperandKind::Block(index) => {
                let number = self.bodies.numbers.blocks[index];
                self.write_local(body, body.block(index).name, number);
            }
            OperandKind::Metadata(index) => self.write_metadata_value(body, index),
        }
    }

    #[inline(always)]
    fn operand_type(&self, body: &BodyData, operand: Operand) -> Id {
        body.local_type(operand).unwrap_or_else(|constant| self.cx.type_id_of(constant))
    }

    fn write_typed_operand(&mut self, body: &'a BodyData, operand: Operand) {
        self.write_type(self.operand_type(body, operand));
        self.put(" ");
        self.write_operand(body, operand);
    }

    #[inline]
    fn write_typed_operands(&mut self, body: &'a BodyData, operands: &[Operand]) {
        for (position, &operand) in operands.iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            self.write_typed_operand(body, operand);
        }
    }

    #[inline]
    fn write_label(&mut self, body: &'a BodyData, before: &str, block: BlockIndex) {
        self.put(before);
        self.put("label ");
        self.write_operand(body, block.into());
    }

    /// Prints `[a, b]`.
    fn write_bracketed(&mut self, body: &'a BodyData, operands: &[Operand]) {
        self.put("[");
        self.write_typed_operands(body, operands);
        self.put("]");
    }
}
