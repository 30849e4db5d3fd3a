//! The abbreviations of function blocks. A record that fits none is written in full.

use crate::bitcode::codes::{function, local_name};
use crate::bitcode::debug_records::Column;
use crate::bitcode::metadata::MetadataNumbers;
use crate::bitcode::stream::Field::{Fixed, Literal, Variable};
use crate::bitcode::stream::{Abbreviation, Field, TextAbbreviation};
use crate::ir::debug::{DebugField, LOCATION};
use crate::ir::opcode::Opcode;

/// The distance back to a value.
const VALUE: Field = Variable(6);
const TYPE: Field = Variable(5);
const BLOCK: Field = Variable(6);
const ALIGN: Field = Fixed(3);
const OPERATOR: Field = Fixed(4);
const FLAGS: Field = Variable(3);
const ZERO: Field = Literal(0);

/// Says that a call's record has its function type.
pub(super) const EXPLICIT_TYPE: u64 = 1 << 15;

const fn of(id: u32, opcode: Opcode, fields: &[Field]) -> Abbreviation<'_> {
    Abbreviation::new(id, opcode.bitcode() as u32, fields)
}

type Layout = Abbreviation<'static>;

pub(super) const LOAD: Layout = of(4, Opcode::Load, &[VALUE, Variable(4), ALIGN, ZERO]);
pub(super) const STORE: Layout = of(5, Opcode::Store, &[VALUE, VALUE, ALIGN, ZERO]);
pub(super) const ALLOCA: Layout =
    of(6, Opcode::Alloca, &[TYPE, Variable(2), Variable(8), Fixed(7), ZERO]);
pub(super) const GEP: Layout = of(7, Opcode::GetElementPtr, &[Fixed(3), TYPE]).then_array(VALUE);
pub(super) const BINARY: Layout = Layout::new(8, function::BINARY, &[VALUE, VALUE, OPERATOR]);
pub(super) const FLAGGED_BINARY: Layout =
    Layout::new(9, function::BINARY, &[VALUE, VALUE, OPERATOR, FLAGS]);
pub(super) const CAST: Layout = Layout::new(10, function::CAST, &[VALUE, TYPE, OPERATOR]);
pub(super) const FLAGGED_CAST: Layout =
    Layout::new(11, function::CAST, &[VALUE, TYPE, OPERATOR, FLAGS]);
pub(super) const COMPARE: Layout = of(12, Opcode::ICmp, &[VALUE, VALUE, Fixed(6)]);
pub(super) const JUMP: Layout = of(13, Opcode::Br, &[BLOCK]);
pub(super) const BRANCH: Layout = of(14, Opcode::Br, &[BLOCK, BLOCK, VALUE]);
pub(super) const RETURN: Layout = of(15, Opcode::Ret, &[]).then_array(VALUE);
pub(super) const UNREACHABLE: Layout = of(16, Opcode::Unreachable, &[]);
pub(super) const PHI: Layout = of(17, Opcode::Phi, &[TYPE]).then_array(VALUE);
pub(super) const PLAIN_CALL: Layout =
    of(18, Opcode::Call, &[Variable(6), Literal(EXPLICIT_TYPE), TYPE, Variable(8)])
        .then_array(VALUE);
pub(super) const CALL: Layout =
    of(19, Opcode::Call, &[Variable(6), Fixed(18), TYPE]).then_array(VALUE);
pub(super) const EXTRACT_VALUE: Layout = of(20, Opcode::ExtractValue, &[VALUE, Variable(3)]);
pub(super) const LOCATION_AGAIN: Layout = Layout::new(21, function::LOCATION_AGAIN, &[]);

pub(super) const VALUE_NAME: TextAbbreviation<'_> =
    TextAbbreviation::new(4, local_name::OF_VALUE, &[Variable(8)]);
pub(super) const BLOCK_NAME: TextAbbreviation<'_> =
    TextAbbreviation::new(7, local_name::OF_BLOCK, &[Variable(8)]);

pub(in crate::bitcode) fn name_abbreviations() -> Vec<Layout> {
    [VALUE_NAME.all(), BLOCK_NAME.all()].concat()
}

/// The operands of an instruction's location.
pub(super) const LOCATION_FIELDS: [DebugField; 7] = {
    use DebugField::*;
    [Line, Column, Scope, InlinedAt, IsImplicitCode, AtomGroup, AtomRank]
};

/// The abbreviations whose widths depend on the module's metadata.
pub(in crate::bitcode) struct FunctionLayouts {
    /// With a scope alone, with `inlinedAt` too, and with everything.
    locations: [[Field; 7]; 3],
    /// A location, a variable, an expression, and a value as metadata or as it is.
    records: [[Field; 4]; 2],
    assignment: [Field; 7],
}

impl FunctionLayouts {
    pub(in crate::bitcode) fn new(metadata: &MetadataNumbers<'_>) -> Self {
        let node = metadata.field();
        let encoding =
            |field| Column::Is(field).encoding(LOCATION, &metadata.seen_in_locations, node);
        let full = LOCATION_FIELDS.map(encoding);
        let first = |count| std::array::from_fn(|at| if at < count { full[at] } else { ZERO });
        // This leaves room for the metadata of nearly any function.
        let local = Field::up_to(u64::from(metadata.count()) * 5 / 4 + 255);
        Self {
            locations: [first(3), first(4), full],
            records: [[node, node, node, local], [node, node, node, VALUE]],
            assignment: [node, node, node, local, node, node, local],
        }
    }

    /// The shortest that fits the location of any instruction, given the operands after its scope.
    #[inline(always)]
    pub(super) fn location(&self, is_inlined: bool, has_rare_fields: bool) -> Abbreviation<'_> {
        let form = if has_rare_fields { 2 } else { usize::from(is_inlined) };
        Abbreviation::new(22 + form as u32, function::LOCATION, &self.locations[form])
    }

    #[inline(always)]
    pub(super) fn debug_declare(&self) -> Abbreviation<'_> {
        of(25, Opcode::DbgDeclare, &self.records[0])
    }

    #[inline(always)]
    pub(super) fn debug_value(&self) -> Abbreviation<'_> {
        of(26, Opcode::DbgValue, &self.records[0])
    }

    #[inline(always)]
    pub(super) fn simple_debug_value(&self) -> Abbreviation<'_> {
        Abbreviation::new(27, function::SIMPLE_DEBUG_VALUE, &self.records[1])
    }

    #[inline(always)]
    pub(super) fn debug_assign(&self) -> Abbreviation<'_> {
        of(28, Opcode::DbgAssign, &self.assignment)
    }

    #[rustfmt::skip]
    pub(in crate::bitcode) fn abbreviations(&self) -> Vec<Abbreviation<'_>> {
        vec![
            LOAD, STORE, ALLOCA, GEP, BINARY, FLAGGED_BINARY, CAST, FLAGGED_CAST, COMPARE, JUMP, BRANCH,
            RETURN, UNREACHABLE, PHI, PLAIN_CALL, CALL, EXTRACT_VALUE, LOCATION_AGAIN,
            self.location(false, false), self.location(true, false), self.location(true, true),
            self.debug_declare(), self.debug_value(), self.simple_debug_value(), self.debug_assign(),
        ]
    }
}
