//! Metadata in a body: values used as metadata, locations, and debug records.

use super::BodyWriter;
use super::layouts::{LOCATION_AGAIN, LOCATION_FIELDS};
use crate::Opcode;
use crate::bitcode::codes::metadata;
use crate::bitcode::debug_records::field_value;
use crate::bitcode::metadata::VALUE;
use crate::bitcode::stream::Abbreviation;
use crate::ir::body::{Operand, OperandKind, Place, ValueData};
use crate::ir::debug::LOCATION;
use crate::ir::node::DebugFields;
use crate::store::Id;

/// Metadata that belongs to one function. Its numbers follow the module's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LocalMetadata<'a> {
    Value(Operand),
    /// A `DIArgList` of these operands.
    List(&'a [u32]),
}

impl<'a> BodyWriter<'_, 'a> {
    /// What an operand is as metadata: something local, or else a node of the module.
    #[inline]
    fn as_metadata(&self, operand: Operand) -> Result<LocalMetadata<'a>, Id> {
        let OperandKind::Metadata(index) = operand.kind() else {
            return Ok(LocalMetadata::Value(operand));
        };
        let value = self.body.value(index);
        match value.place {
            Place::NODE => Err(self.body.trailer_id(value, 0)),
            Place::WRAPPER => Ok(LocalMetadata::Value(Operand(self.body.operand_words(value)[0]))),
            _ => Ok(LocalMetadata::List(self.body.operand_words(value))),
        }
    }

    /// Numbers the operands of a debug record.
    #[inline]
    pub(super) fn number_described(&mut self, record: &ValueData) {
        for operand in self.body.operands(record) {
            // A `dbg_value` can name an earlier value directly.
            match (record.opcode, operand.kind()) {
                (Opcode::DbgValue, OperandKind::Constant(id)) => self.add_constant(id),
                (Opcode::DbgValue, OperandKind::Argument(_)) => {}
                (Opcode::DbgValue, OperandKind::Instruction(index))
                    if self.locals.results[index as usize] != u32::MAX => {}
                _ => self.add_metadata(operand),
            }
        }
    }

    pub(super) fn add_metadata(&mut self, operand: Operand) {
        let Ok(local) = self.as_metadata(operand) else { return };
        match local {
            LocalMetadata::Value(value) => {
                value.as_constant().into_iter().for_each(|id| self.add_constant(id))
            }
            // The members are plain values, so this goes one level deep.
            LocalMetadata::List(words) => {
                words.iter().for_each(|word| self.add_metadata(Operand(*word)))
            }
        }
        self.locals.metadata.number(local);
    }

    #[inline(never)]
    pub(super) fn metadata_number(&self, operand: Operand) -> u32 {
        match self.as_metadata(operand) {
            Ok(local) => {
                let number =
                    self.locals.metadata.get(local).expect("metadata is added before its use");
                self.writer.metadata.count() + number
            }
            Err(node) => self.writer.metadata.number(node) as u32,
        }
    }

    pub(super) fn write_local_metadata(&mut self) {
        if self.locals.metadata.len() == 0 {
            return;
        }
        let block = self.out().enter(metadata::BLOCK);
        for at in 0..self.locals.metadata.len() {
            match self.locals.metadata.keys()[at] {
                LocalMetadata::Value(value) => {
                    let record = [self.type_of(value), self.number(value).into()];
                    self.out().short(VALUE, &record);
                }
                LocalMetadata::List(words) => {
                    self.writer.record.clear();
                    for word in words {
                        let member = self.metadata_number(Operand(*word));
                        self.writer.record.push(member.into());
                    }
                    self.writer.out.record(metadata::ARG_LIST, &self.writer.record);
                }
            }
        }
        self.out().end(block);
    }

    /// Gives the last instruction its location. `last` is the one that was written before.
    #[inline(never)]
    pub(super) fn write_location(&mut self, location: Id, last: &mut Id) {
        if std::mem::replace(last, location) == location {
            return self.out().short(LOCATION_AGAIN, &[]);
        }
        let words =
            self.writer.cx.node(location).read::<DebugFields>().map_or_default(|it| it.packed);
        let reference = |word| self.writer.metadata.reference(word);
        // With the field a constant, finding its bits takes no look-up.
        macro_rules! operands {
            ($($at:literal)*) => {
                [$(field_value(const { LOCATION.spec(LOCATION_FIELDS[$at]).unwrap() }, words, reference)),*]
            };
        }
        let [line, column, scope, inlined_at, implicit, group, rank] = operands!(0 1 2 3 4 5 6);
        let has_rare_fields = implicit | group | rank != 0;
        let Abbreviation { id, fields, .. } =
            self.layouts.location(inlined_at != 0, has_rare_fields);
        let usual =
            [(fields[0], line), (fields[1], column), (fields[2], scope), (fields[3], inlined_at)];
        let rare = [(fields[4], implicit), (fields[5], group), (fields[6], rank)];
        match has_rare_fields {
            false => self.writer.out.fitted(id, usual.iter().copied()),
            true => self.writer.out.fitted(id, usual.into_iter().chain(rare)),
        }
    }

    /// Writes the records that precede the last instruction.
    pub(super) fn write_debug_records(&mut self) {
        for at in 0..self.locals.records.len() {
            self.write_debug_record(self.locals.records[at]);
        }
        self.locals.records.clear();
    }

    #[inline]
    fn write_debug_record(&mut self, record: &ValueData) {
        let (layouts, code) = (self.layouts, record.opcode.bitcode().into());
        let trailer = self.body.trailer(record);
        let node = |at: usize| self.writer.metadata.number(Id::from_word(trailer[at]));
        let operand = |at: usize| Operand(self.body.operand_words(record)[at]);
        let described = |at| u64::from(self.metadata_number(operand(at)));
        let (location, variable) = (self.writer.metadata.number(record.location), node(0));
        match record.opcode {
            Opcode::DbgLabel => self.writer.out.record(code, &[location, variable]),
            Opcode::DbgAssign => {
                let operands =
                    [location, variable, node(1), described(0), node(2), node(3), described(1)];
                self.writer.out.short(layouts.debug_assign(), &operands);
            }
            Opcode::DbgValue
                if !matches!(operand(0).kind(), OperandKind::Metadata(_))
                    && let Some(distance @ 1..) =
                        self.next_value.checked_sub(self.number(operand(0))) =>
            {
                let operands = [location, variable, node(1), distance.into()];
                self.writer.out.short(layouts.simple_debug_value(), &operands);
            }
            opcode => {
                let operands = [location, variable, node(1), described(0)];
                let layout = if opcode == Opcode::DbgValue {
                    layouts.debug_value()
                } else {
                    layouts.debug_declare()
                };
                if !self.writer.out.try_short(layout, code, &operands) {
                    self.writer.out.record(code, &operands);
                }
            }
        }
    }
}
