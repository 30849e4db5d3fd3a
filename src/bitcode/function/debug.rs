//! Metadata in a body: values used as metadata, locations, and debug records.

use super::BodyWriter;
use super::layouts::{LOCATION_AGAIN, LOCATION_FIELDS};
use crate::Opcode;
use crate::bitcode::codes::metadata;
use crate::bitcode::debug_records::field_value;
use crate::bitcode::metadata::VALUE;
use crate::bitcode::stream::Abbreviation;
use crate::ir::body::{
    DebugRecord, MetadataContent, Operand, OperandKind, ValueData, VariableRecord,
};
use crate::ir::debug::LOCATION;
use crate::ir::node::DebugFields;
use crate::store::Id;

/// Metadata that belongs to one function. Its numbers follow the module's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LocalMetadata<'a> {
    Value(Operand),
    /// A `DIArgList` of these operands.
    List(&'a [Operand]),
}

impl<'a> BodyWriter<'_, 'a> {
    /// What an operand is as metadata: something local, or else a node of the module.
    #[inline]
    fn as_metadata(&self, operand: Operand) -> Result<LocalMetadata<'a>, Id> {
        let OperandKind::Metadata(index) = operand.kind() else {
            return Ok(LocalMetadata::Value(operand));
        };
        match self.body.metadata(index) {
            MetadataContent::Node(node) => Err(node),
            MetadataContent::Value(value) => Ok(LocalMetadata::Value(value)),
            MetadataContent::List(values) => Ok(LocalMetadata::List(values)),
        }
    }

    /// Numbers the operands of a debug record.
    #[inline]
    pub(super) fn number_described(&mut self, record: &ValueData) {
        for &operand in self.body.operands(record) {
            // A `dbg_value` can name an earlier value directly.
            match (record.opcode, operand.kind()) {
                (Opcode::DbgValue, OperandKind::Constant(id)) => self.add_constant(id),
                (Opcode::DbgValue, OperandKind::Argument(_)) => {}
                (Opcode::DbgValue, OperandKind::Instruction(index))
                    if self.locals.results[index] != u32::MAX => {}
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
            LocalMetadata::List(values) => {
                values.iter().for_each(|&value| self.add_metadata(value))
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
                LocalMetadata::List(values) => {
                    self.writer.record.clear();
                    for &value in values {
                        let member = self.metadata_number(value);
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
        let node = |id| self.writer.metadata.number(id);
        let described = |operand| u64::from(self.metadata_number(operand));
        let location = node(record.location);
        let head = |about: VariableRecord, value| {
            [location, node(about.variable), node(about.expression), value]
        };
        let (layout, about) = match self.body.debug_record(record) {
            DebugRecord::Label(label) => {
                let operands = [location, node(label)];
                return self.writer.out.record(code, &operands);
            }
            DebugRecord::Assign(about, to) => {
                let [location, variable, expression, value] = head(about, described(about.value));
                let (id, steps) = (node(to.id), node(to.address_expression));
                let operands =
                    [location, variable, expression, value, id, steps, described(to.address)];
                return self.writer.out.short(layouts.debug_assign(), &operands);
            }
            DebugRecord::Value(about)
                if about.value.as_metadata().is_none()
                    && let Some(distance @ 1..) =
                        self.next_value.checked_sub(self.number(about.value)) =>
            {
                let operands = head(about, distance.into());
                return self.writer.out.short(layouts.simple_debug_value(), &operands);
            }
            DebugRecord::Value(about) => (layouts.debug_value(), about),
            DebugRecord::Declare(about) | DebugRecord::DeclareValue(about) => {
                (layouts.debug_declare(), about)
            }
        };
        let operands = head(about, described(about.value));
        if !self.writer.out.try_short(layout, code, &operands) {
            self.writer.out.record(code, &operands);
        }
    }
}
