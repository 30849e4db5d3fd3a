//! Function blocks: the numbers that are local to a body, and all that surrounds its instructions.
//!
//! A body's values follow the module's: first its arguments, then its constants, then its results.

mod block_addresses;
mod debug;
mod instructions;
mod layouts;

pub(super) use block_addresses::BlockAddresses;
pub(super) use instructions::flag_bits;
pub(super) use layouts::{FunctionLayouts, name_abbreviations};

use self::debug::LocalMetadata;
use super::codes::{attachment, function, local_name};
use super::constants::Constants;
use super::stream::Stream;
use super::table::Table;
use super::{Writer, unencodable};
use crate::error::symbol_label;
use crate::ir::body::{
    BodyData, InstructionIndex, NameRef, Operand, OperandKind, Operation, PerBlock, PerValue,
    ValueData,
};
use crate::store::Id;
use crate::verify::Code;
use crate::{Result, SymbolEntry, SymbolKind};

/// The tables of one body. Their memory serves the next.
struct Locals<'a> {
    /// For each entry of the body, how many results come before it.
    results: PerValue<u32>,
    blocks: PerBlock<u32>,
    constants: Constants<'a>,
    metadata: Table<LocalMetadata<'a>>,
    /// The index of each instruction that has attachments, and how many come before it.
    attached: Vec<(InstructionIndex, u32)>,
    /// Debug records that wait for the instruction that they precede.
    records: Vec<&'a ValueData>,
}

struct BodyWriter<'w, 'a> {
    writer: &'w mut Writer<'a>,
    layouts: &'w FunctionLayouts,
    locals: &'w mut Locals<'a>,
    body: &'a BodyData,
    first_argument: u32,
    first_result: u32,
    /// The number that the next result will get. Most operands count back from it.
    next_value: u32,
    has_names: bool,
    /// Whether metadata was met where the reader would take its number for a value's.
    has_stray_metadata: bool,
}

impl<'a> Writer<'a> {
    /// `constants` has the module's block.
    pub(super) fn write_bodies(
        &mut self,
        constants: Constants<'a>,
        layouts: &FunctionLayouts,
    ) -> Result<()> {
        let (start, first_value) = (self.out.mark(), constants.end());
        let mut locals = Locals {
            results: PerValue::default(),
            blocks: PerBlock::default(),
            constants,
            metadata: Table::default(),
            attached: Vec::new(),
            records: Vec::new(),
        };
        loop {
            let known_uses = self.block_addresses.use_count();
            for entry in self.module.symbols(SymbolKind::Function) {
                let Some(body) = entry.body_data() else { continue };
                let mut writer = BodyWriter {
                    writer: self,
                    layouts,
                    locals: &mut locals,
                    body,
                    first_argument: first_value,
                    first_result: 0,
                    next_value: 0,
                    has_names: false,
                    has_stray_metadata: false,
                };
                writer.write(entry)?;
            }
            // A function lists those that take the address of its blocks. That is too rare to
            // look for in advance, so finding one costs a second round.
            if self.block_addresses.use_count() == known_uses {
                return Ok(());
            }
            self.out.rewind(start);
        }
    }
}

impl<'a> BodyWriter<'_, 'a> {
    fn write(&mut self, entry: SymbolEntry<'a>) -> Result<()> {
        let (body, position) = (self.body, entry.position() as u32);
        self.locals.constants.restart(self.first_argument + body.argument_count)?;
        let block_count = self.number_locals();
        let block = self.out().enter(function::BLOCK);
        self.out().record(function::DECLARE_BLOCKS, &[block_count.into()]);
        self.writer.write_constants(&mut self.locals.constants, Some(position))?;
        self.first_result = self.locals.constants.end();
        self.next_value = self.first_result;
        self.write_local_metadata();

        let mut location = Id::NONE;
        for block in body.block_order() {
            for index in body.instructions(block) {
                let value = body.value(index);
                if value.opcode.is_debug_record() {
                    self.locals.records.push(value);
                    continue;
                }
                self.write_instruction(value);
                self.next_value += u32::from(value.ty != Id::VOID);
                if !value.location.is_none() {
                    self.write_location(value.location, &mut location);
                }
                if !self.locals.records.is_empty() {
                    self.write_debug_records();
                }
            }
        }

        if self.has_stray_metadata {
            let function = symbol_label(entry.name());
            return Err(unencodable(format!(
                "metadata as a variadic argument or in a pad, as {function} has"
            )));
        }
        if self.writer.types.has(Id::X86_AMX) && self.accesses_tile() {
            let function = symbol_label(entry.name());
            return Err(unencodable(format!("a load or store of `x86_amx`, as {function} has")));
        }
        let users: Vec<u64> =
            self.writer.block_addresses.users_of(position).map(u64::from).collect();
        if !users.is_empty() {
            self.out().record(function::BLOCK_ADDRESS_USERS, &users);
        }
        self.write_names();
        self.write_attachments(entry.record.attachments());
        self.out().end(block);
        Ok(())
    }

    /// LLVM takes this in text, but not in bitcode.
    #[cold]
    fn accesses_tile(&self) -> bool {
        let code = Code { cx: self.writer.cx, body: self.body };
        self.body.placed().any(|(_, value)| match self.body.operation(value) {
            Operation::Load { .. } => value.ty == Id::X86_AMX,
            Operation::Store { value, .. } => code.type_of(value) == Id::X86_AMX,
            _ => false,
        })
    }

    /// Numbers blocks, results and constants, and returns the number of blocks.
    #[inline(never)]
    fn number_locals(&mut self) -> u32 {
        let body = self.body;
        let Locals { results, blocks, metadata, attached, .. } = &mut *self.locals;
        results.clear();
        results.resize(body.values.len(), u32::MAX);
        blocks.resize(body.blocks.len(), 0);
        metadata.clear();
        attached.clear();

        let mut has_names = body.arguments().any(|index| body.value(index).name != NameRef::NONE);
        let (mut block_count, mut instruction_count, mut result_count) = (0, 0, 0);
        for block in body.block_order() {
            self.locals.blocks[block] = block_count;
            block_count += 1;
            has_names |= body.block(block).name != NameRef::NONE;
            for index in body.instructions(block) {
                let value = body.value(index);
                if value.opcode.is_debug_record() {
                    self.number_described(value);
                    continue;
                }
                for &operand in body.operands(value) {
                    match operand.kind() {
                        OperandKind::Constant(id) => self.add_constant(id),
                        OperandKind::Metadata(_) => self.add_metadata(operand),
                        _ => {}
                    }
                }
                if value.has_attachments() {
                    self.locals.attached.push((index, instruction_count));
                }
                has_names |= value.name != NameRef::NONE;
                self.locals.results[index] = result_count;
                result_count += u32::from(value.ty != Id::VOID);
                instruction_count += 1;
            }
        }
        self.has_names = has_names;
        block_count
    }

    #[inline(always)]
    fn add_constant(&mut self, id: Id) {
        self.locals.constants.add(id);
    }

    /// The number of an operand among values, blocks or metadata, whichever it is.
    #[inline(always)]
    fn number(&self, operand: Operand) -> u32 {
        match operand.kind() {
            OperandKind::Instruction(index) => self.first_result + self.locals.results[index],
            OperandKind::Argument(index) => self.first_argument + index.position() as u32,
            OperandKind::Block(index) => self.locals.blocks[index],
            OperandKind::Constant(id) => self.constant_number(id),
            OperandKind::Metadata(_) => self.metadata_number(operand),
        }
    }

    #[inline(never)]
    fn constant_number(&self, id: Id) -> u32 {
        self.locals.constants.number(id)
    }

    fn type_of(&mut self, operand: Operand) -> u64 {
        let ty = self.body.local_type(operand).unwrap_or_else(|id| self.writer.cx.type_id_of(id));
        self.writer.types.number(ty)
    }

    #[inline(always)]
    fn out(&mut self) -> &mut Stream {
        &mut self.writer.out
    }

    fn write_names(&mut self) {
        if !self.has_names {
            return;
        }
        let body = self.body;
        let table = self.out().enter(local_name::BLOCK);
        for index in body.arguments() {
            self.write_name(Operand::argument(index), body.value(index).name);
        }
        for block in body.block_order() {
            self.write_name(Operand::block(block), body.block(block).name);
            for index in body.instructions(block) {
                self.write_name(Operand::instruction(index), body.value(index).name);
            }
        }
        self.out().end(table);
    }

    #[inline(always)]
    fn write_name(&mut self, of: Operand, name: NameRef) {
        if name != NameRef::NONE {
            let layout =
                if of.as_block().is_some() { layouts::BLOCK_NAME } else { layouts::VALUE_NAME };
            let number = self.number(of).into();
            self.writer.out.text(layout, &[number], self.body.names.get(name));
        }
    }

    /// The function's own record is the one of even length.
    fn write_attachments(&mut self, own: &[(Id, Id)]) {
        if own.is_empty() && self.locals.attached.is_empty() {
            return;
        }
        let Writer { out, record, metadata, .. } = &mut *self.writer;
        let block = out.enter(attachment::BLOCK);
        if !own.is_empty() {
            record.clear();
            metadata.push_attachments(own.iter().copied(), record);
            out.record(attachment::ENTRY, record);
        }
        for &(index, position) in &self.locals.attached {
            record.clear();
            record.push(position.into());
            metadata.push_attachments(self.body.attachments_of(self.body.value(index)), record);
            out.record(attachment::ENTRY, record);
        }
        out.end(block);
    }
}
