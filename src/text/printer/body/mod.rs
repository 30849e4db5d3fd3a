//! Prints function bodies: blocks, the names and numbers of their values, and operands.

mod block_addresses;
mod calls;
mod instructions;

use self::block_addresses::BlockSpellings;
use super::Printer;
use crate::ir::body::{BodyData, NIL, NameRef, Operand, OperandKind, Place, ValueData, links};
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
    values: Vec<u32>,
    blocks: Vec<u32>,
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
        for index in 0..body.argument_count {
            self.values[index as usize] = take(body.value(index).name == NameRef::NONE);
        }
        for block in body.block_order() {
            self.blocks[block as usize] = take(body.block(block).name == NameRef::NONE);
            for index in body.instructions(block) {
                let value = body.value(index);
                self.values[index as usize] =
                    take(value.name == NameRef::NONE && value.ty != Id::VOID);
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
                self.put_number(self.bodies.numbers.blocks[block as usize]);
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
    fn write_statement(&mut self, body: &'a BodyData, index: u32) {
        let value = body.value(index);
        if value.opcode.is_debug_record() {
            return self.write_debug_record(body, value);
        }
        self.put("  ");
        if value.ty != Id::VOID {
            self.write_value_name(body, index);
            self.put(" = ");
        }
        self.write_operation(body, value);
        if !value.location.is_none() {
            self.put(", !dbg ");
            self.write_metadata(value.location);
        }
        if value.first_attachment != NIL {
            let entry = |index: u32| body.attachments[index as usize];
            let entries = links(value.first_attachment, |index| entry(index).next).map(entry);
            self.write_attachments(", ", entries.map(|entry| (entry.kind, entry.node)));
        }
    }

    fn write_debug_record(&mut self, body: &'a BodyData, record: &ValueData) {
        self.put("    #");
        self.put(record.opcode.keyword());
        self.put("(");
        let (operands, nodes) =
            (body.operand_words(record), &body.trailer(record)[..record.trailer_ids()]);
        // `#dbg_assign` has its address between its third and fourth node.
        for (position, &node) in nodes.iter().enumerate() {
            if let (0, [operand, ..]) | (3, [_, operand]) = (position, operands) {
                self.write_described(body, Operand(*operand));
                self.put(", ");
            }
            self.write_metadata(Id::from_word(node));
            self.put(", ");
        }
        self.write_metadata(record.location);
        self.put(")");
    }

    /// A debug record leaves out the type `metadata`.
    #[inline]
    fn write_described(&mut self, body: &'a BodyData, operand: Operand) {
        match operand.kind() {
            OperandKind::Metadata(index) => self.write_metadata_value(body, index),
            _ => self.write_typed_operand(body, operand),
        }
    }

    /// Metadata values do not nest, so this comes back to operands only once.
    #[inline(never)]
    fn write_metadata_value(&mut self, body: &'a BodyData, index: u32) {
        let value = body.value(index);
        match value.place {
            Place::NODE => self.write_metadata(body.trailer_id(value, 0)),
            Place::WRAPPER => self.write_typed_operands(body, body.operand_words(value)),
            _ => {
                self.put("!DIArgList(");
                self.write_typed_operands(body, body.operand_words(value));
                self.put(")");
            }
        }
    }

    #[inline]
    pub(super) fn write_value_name(&mut self, body: &BodyData, index: u32) {
        self.write_local(body, body.value(index).name, self.bodies.numbers.values[index as usize]);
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
            OperandKind::Instruction(index) | OperandKind::Argument(index) => {
                self.write_value_name(body, index);
            }
            OperandKind::Block(index) => {
                let number = self.bodies.numbers.blocks[index as usize];
                self.write_local(body, body.block(index).name, number);
            }
            OperandKind::Metadata(index) => self.write_metadata_value(body, index),
        }
    }

    #[inline(always)]
    fn operand_type(&self, body: &BodyData, operand: Operand) -> Id {
        match operand.kind() {
            OperandKind::Constant(id) => self.cx.type_id_of(id),
            OperandKind::Block(_) => Id::LABEL,
            _ => body.value(operand.index()).ty,
        }
    }

    fn write_typed_operand(&mut self, body: &'a BodyData, operand: Operand) {
        self.write_type(self.operand_type(body, operand));
        self.put(" ");
        self.write_operand(body, operand);
    }

    #[inline]
    fn write_typed_operands(&mut self, body: &'a BodyData, words: &[u32]) {
        for (position, &word) in words.iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            self.write_typed_operand(body, Operand(word));
        }
    }

    /// Prints `[a, b]`.
    fn write_bracketed(&mut self, body: &'a BodyData, words: &[u32]) {
        self.put("[");
        self.write_typed_operands(body, words);
        self.put("]");
    }
}
