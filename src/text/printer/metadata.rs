//! Prints the content of tuples and debug nodes.

use smallvec::SmallVec;

use super::Printer;
use crate::ir::debug::{
    CodeSet, FieldSpec, FieldType, FlagNames, Integers, LOCATION, Layout, each_location_field,
    expression,
};
use crate::ir::node::{DebugFields, Placeholder, Tuple};
use crate::store::Id;
use crate::text::int_literal;
use crate::{DebugCode, DebugFlags, DebugKind, SubprogramFlags, dwarf};

/// Follows every item of a list, until [`Printer::close_items`] takes the last one back.
const SEPARATOR: &str = ", ";

impl Printer<'_> {
    /// Prints what follows `!12 = `.
    pub(super) fn write_metadata_node(&mut self, id: Id) {
        let node = self.cx.node(id);
        if let Some(Placeholder { label }) = node.read() {
            self.put("<unfilled ");
            self.put_quoted(self.cx.name(label));
            return self.put(">");
        }
        if node.is_distinct() {
            self.put("distinct ");
        }
        let Some(fields) = node.read::<DebugFields>() else {
            self.put("!");
            return self.write_operand_list(node.read::<Tuple>().unwrap_or_default().operands);
        };
        match (fields.kind, fields.packed) {
            (DebugKind::Location, &[a, b]) => self.write_location(&[a, b]),
            (DebugKind::Location, &[a, b, c]) => self.write_location(&[a, b, c]),
            (DebugKind::Location, packed) => self.write_location(packed),
            (DebugKind::Expression, _) => self.write_debug_expression(fields),
            _ => self.write_debug_node(fields),
        }
    }

    fn write_operand_list(&mut self, operands: &[u32]) {
        self.put("{");
        for operand in operands {
            self.flush_if_full();
            self.write_metadata(Id::from_word(*operand));
            self.put(SEPARATOR);
        }
        self.close_items(b'}');
    }

    #[inline(always)]
    fn close_items(&mut self, bracket: u8) {
        if self.out.last() == SEPARATOR.as_bytes().last() {
            self.out.truncate(self.out.len() - SEPARATOR.len());
        }
        self.out.push(bracket);
    }

    /// Inlined, so that the fields past a known length cost nothing.
    #[inline(always)]
    fn write_location(&mut self, words: &[u32]) {
        self.put("!DILocation(");
        each_location_field(
            #[inline(always)]
            |spec| {
                self.write_field(LOCATION, spec, words);
                true
            },
        );
        self.close_items(b')');
    }

    #[inline(never)]
    fn write_debug_node(&mut self, fields: DebugFields<'_>) {
        let DebugFields { kind, packed: words, .. } = fields;
        let layout = kind.layout();
        self.put("!");
        self.put(kind.name());
        self.put("(");
        let mut candidates = layout.fields_that_may_print(words);
        while let Some(spec) = layout.fields.get(candidates.trailing_zeros() as usize) {
            candidates &= candidates - 1;
            self.write_field(layout, spec, words);
        }
        if let operands @ [_, ..] = fields.generic_operands() {
            self.put("operands: ");
            self.write_operand_list(operands);
        }
        self.close_items(b')');
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_field(&mut self, layout: &Layout, spec: &FieldSpec, words: &[u32]) {
        let stored = spec.load(words);
        if stored == 0 && !layout.prints_default(spec, words) {
            return;
        }
        spec.field.label().write(&mut self.out);
        let (id, number) = (Id::from_word(stored as u32), spec.number(words).unwrap_or(0));
        match spec.ty {
            FieldType::Unsigned { .. } => self.put_number(number),
            FieldType::Signed => self.put_number(number as i32),
            FieldType::Bool => self.put(if number != 0 { "true" } else { "false" }),
            FieldType::Code(set) => self.write_debug_code(set, number),
            FieldType::Flags => self.write_debug_flags(DebugFlags::NAMES, number as u32),
            FieldType::SubprogramFlags => {
                self.write_debug_flags(SubprogramFlags::NAMES, number as u32);
            }
            FieldType::String => self.put_quoted(self.cx.name(id)),
            FieldType::Operand(_, Integers::Refused | Integers::TypedBound) => {
                self.write_metadata(id);
            }
            FieldType::Operand(_, integers) => self.write_integer_operand(integers, id),
        }
        self.put(SEPARATOR);
    }

    fn write_integer_operand(&mut self, integers: Integers, id: Id) {
        match self.cx.operand_as_integer(integers, id).map(|value| (i64::try_from(value), value)) {
            Some((Ok(short), _)) => self.put_number(short),
            Some((_, long)) => self.put_number(long),
            None => match self.cx.int_value(id).filter(|_| integers == Integers::Wide) {
                Some(wide) => int_literal::write(&mut self.out, wide),
                None => self.write_metadata(id),
            },
        }
    }

    fn write_debug_code(&mut self, set: CodeSet, number: u64) {
        match u32::try_from(number).ok().and_then(|value| DebugCode::new(set, value).name()) {
            Some(name) => self.put(name),
            None => self.put_number(number),
        }
    }

    fn write_debug_flags(&mut self, names: FlagNames, mut bits: u32) {
        while let Some(name) = names.take_first(&mut bits) {
            self.put(name);
            if bits == 0 {
                return;
            }
            self.put(" | ");
        }
        self.put_number(bits);
    }

    /// As in LLVM, only a well-formed expression has its operations named.
    #[inline(never)]
    fn write_debug_expression(&mut self, fields: DebugFields<'_>) {
        if fields.packed.is_empty() {
            return self.put("!DIExpression()");
        }
        let elements: SmallVec<u64, 16> = fields.elements().collect();
        let is_well_formed = expression::is_well_formed(&elements);
        self.put("!DIExpression(");
        for operation in expression::operations(&elements) {
            for (index, &element) in operation.iter().enumerate() {
                match (index, operation[0]) {
                    _ if !is_well_formed => self.put_number(element),
                    (0, _) if let Some(name) = expression::operation_name(element) => {
                        self.put(name)
                    }
                    (2, dwarf::DW_OP_LLVM_convert) => {
                        self.write_debug_code(CodeSet::Encoding, element);
                    }
                    _ => self.put_number(element),
                }
                self.put(SEPARATOR);
            }
        }
        self.close_items(b')');
    }
}
