//! The module's metadata block. It holds every node, those of single functions too.

mod numbers;

pub(super) use numbers::MetadataNumbers;

use super::Writer;
use super::codes::metadata;
use super::constants::Constants;
use super::debug_records::{self, Column};
use super::stream::Field::{Literal, Variable};
use super::stream::{Abbreviation, Field, Tail, packed_numbers, signed};
use crate::ir::debug::{DebugField, DebugKind, FieldSpec};
use crate::ir::node::{DebugFields, Tuple};
use crate::{LlvmContext, Result};

/// A type and a value. Functions use it too.
pub(super) const VALUE: Abbreviation<'_> =
    Abbreviation::new(4, metadata::VALUE, &[Variable(4), Variable(8)]);
const STRINGS: Abbreviation<'_> =
    Abbreviation::new(5, metadata::STRINGS, &[Variable(6), Variable(6)]).then(Tail::Blob);
const TUPLE: Abbreviation<'_> = Abbreviation::new(6, metadata::TUPLE, &[]);
const DISTINCT_TUPLE: Abbreviation<'_> = Abbreviation::new(7, metadata::DISTINCT_TUPLE, &[]);
const FIRST_DEBUG_ID: u32 = 8;

/// The abbreviation of one kind of debug node, fitted to the module at hand.
struct DebugLayout {
    id: u32,
    /// The operands that are not the same in all nodes. The first is the header.
    varying: Vec<(Field, Source)>,
}

/// A [`Column`], with the look-up of its field done for the usual case.
enum Source {
    /// The word that holds an id.
    Reference(&'static FieldSpec),
    Number(&'static FieldSpec),
    Index(&'static FieldSpec),
    Constant(u64),
    Other(Column),
}

impl Writer<'_> {
    #[inline(never)]
    pub(super) fn write_metadata(&mut self, constants: &Constants<'_>) -> Result<()> {
        let cx = self.cx;
        let block = self.out.enter(metadata::BLOCK);
        let tuples = [TUPLE, DISTINCT_TUPLE].map(|tuple| tuple.then_array(self.metadata.field()));
        self.out.define(&[STRINGS, tuples[0], tuples[1]]);
        let layouts = self.define_debug_layouts();

        self.write_strings();
        for &constant in self.metadata.constants.keys() {
            let ty = self.types.number(cx.type_id_of(constant));
            self.out.short(VALUE, &[ty, constants.number(constant).into()]);
        }
        for &id in self.metadata.distinct.iter().chain(&self.metadata.uniqued) {
            let node = cx.node(id);
            let reference = |word| self.metadata.reference(word);
            let Some(fields @ DebugFields { kind, packed, .. }) = node.read() else {
                let operands = node.read::<Tuple>().unwrap_or_default().operands;
                let operands = operands.iter().map(|word| reference(*word));
                self.out.array_record(tuples[usize::from(node.is_distinct())], operands);
                continue;
            };
            let Some(layout) = &layouts[kind as usize] else {
                let code = irregular_record(cx, fields, reference, &mut self.record);
                self.out.record(code, &self.record);
                continue;
            };
            let mut distinct = u64::from(node.is_distinct());
            let operands = layout.varying.iter().map(|(field, source)| {
                let value = match source {
                    Source::Reference(spec) => reference(fields.operand_in(spec).word()),
                    Source::Number(spec) => spec.number(packed).unwrap_or(0),
                    Source::Index(spec) => {
                        reference(fields.operand_in(spec).word()).saturating_sub(1)
                    }
                    Source::Constant(value) => *value,
                    Source::Other(column) => column.value(kind.layout(), packed, reference),
                };
                (*field, value | std::mem::take(&mut distinct))
            });
            self.out.fitted(layout.id, operands);
        }
        self.write_named_metadata()?;
        self.write_symbol_attachments();
        self.out.end(block);
        Ok(())
    }

    /// The constants that metadata refers to.
    pub(super) fn add_metadata_constants(&self, constants: &mut Constants<'_>) {
        for &constant in self.metadata.constants.keys() {
            constants.add(constant);
        }
    }

    /// By kind. Those that do not occur, or whose records vary in length, have none.
    fn define_debug_layouts(&mut self) -> Vec<Option<DebugLayout>> {
        let mut ids = FIRST_DEBUG_ID..;
        let define = |kind: &DebugKind| {
            let seen = self.metadata.seen[*kind as usize].filter(|_| is_regular(*kind))?;
            let ((code, columns), layout) = (debug_records::record(*kind), kind.layout());
            let encoding = |column: &Column| column.encoding(layout, &seen, self.metadata.field());
            let fields: Vec<Field> = columns.iter().map(encoding).collect();
            let id = ids.next()?;
            self.out.define(&[Abbreviation::new(id, code, &fields)]);
            let source = |column| match column {
                Column::Is(field) if let Some(spec) = layout.spec(field) => {
                    match spec.is_reference() {
                        true => Source::Reference(spec),
                        false => Source::Number(spec),
                    }
                }
                Column::Index(field) if let Some(spec) = layout.spec(field) => Source::Index(spec),
                Column::Header(version, None) => Source::Constant(version),
                _ => Source::Other(column),
            };
            let varying =
                fields.iter().zip(columns).filter(|(field, _)| !matches!(field, Literal(_)));
            Some(DebugLayout {
                id,
                varying: varying.map(|(field, it)| (*field, source(*it))).collect(),
            })
        };
        DebugKind::ALL.iter().map(define).collect()
    }

    /// One blob holds all the lengths, then all the bytes.
    fn write_strings(&mut self) {
        if self.metadata.strings.is_empty() {
            return;
        }
        let strings = self.metadata.strings.iter().map(|id| self.cx.name(*id));
        let mut total = 0;
        let lengths = strings.clone().map(<[u8]>::len).inspect(|length| total += length);
        let lengths = packed_numbers(lengths.map(|length| length as u64));
        let operands = [strings.len() as u64, lengths.len() as u64];
        let pieces = [&lengths[..]].into_iter().chain(strings);
        self.out.blob(STRINGS, &operands, lengths.len() + total, pieces);
    }

    fn write_named_metadata(&mut self) -> Result<()> {
        for (name, nodes) in self.module.named_metadata() {
            self.out.string_record(metadata::NAME, name);
            self.record.clear();
            for node in nodes {
                self.record.push(self.metadata.number(self.cx.id(node)?));
            }
            self.out.record(metadata::NAMED_NODE, &self.record);
        }
        Ok(())
    }

    /// A function with a body has its attachments there.
    fn write_symbol_attachments(&mut self) {
        for entry in self.module.all_symbols() {
            let attachments = entry.record.attachments();
            if !attachments.is_empty() && entry.record.body.is_none() {
                self.record.clear();
                self.record.push(entry.position() as u64);
                self.metadata.push_attachments(attachments.iter().copied(), &mut self.record);
                self.out.record(metadata::SYMBOL_ATTACHMENT, &self.record);
            }
        }
    }
}

/// Whether all records of the kind have the same number of operands.
fn is_regular(kind: DebugKind) -> bool {
    use DebugKind::{Enumerator, Expression, File, FixedPointType, Generic};
    !matches!(kind, Enumerator | Expression | File | FixedPointType | Generic)
}

/// Fills `record`, and returns its code.
fn irregular_record(
    cx: &LlvmContext,
    fields: DebugFields<'_>,
    reference: impl Fn(u32) -> u64 + Copy,
    record: &mut Vec<u64>,
) -> u32 {
    let DebugFields { kind, is_distinct, packed: words } = fields;
    let ((code, columns), layout) = (debug_records::record(kind), kind.layout());
    record.clear();
    for column in columns {
        let Column::Wide(field) = column else {
            record.push(column.value(layout, words, reference));
            continue;
        };
        let constant = fields.operand(*field);
        let start = record.len();
        match Some(constant).filter(|id| !id.is_none()).and_then(|id| cx.int_value(id)) {
            Some(integer) => record.extend(integer.signed_words().map(|word| signed(word as i64))),
            None => record.push(0),
        }
        // An unsigned number needs no word for its sign.
        let is_unsigned = layout.number(DebugField::IsUnsigned, words) == Some(1);
        if is_unsigned && matches!(record[start..], [_, .., 0]) {
            record.pop();
        }
        let count = (record.len() - start) as u64;
        match kind {
            DebugKind::Enumerator => record.insert(1, count * 64),
            _ => record.insert(start, count << 32 | (count * 64)),
        }
    }
    record[0] |= u64::from(is_distinct);
    match kind {
        DebugKind::File => _ = record.pop_if(|source| *source == 0),
        DebugKind::Generic => {
            record.extend(fields.generic_operands().iter().map(|word| reference(*word)))
        }
        DebugKind::Expression => record.extend(fields.elements()),
        _ => {}
    }
    code
}
