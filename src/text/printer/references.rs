//! Prints what is used by name or by number: types, globals, metadata and attribute groups.
//!
//! Metadata nodes and attribute groups get their numbers on first use, as they do in LLVM.

use smallvec::SmallVec;

use super::Printer;
use crate::ir::debug::DebugKind;
use crate::ir::escape::{write_hex_escape, write_name};
use crate::ir::node::MetadataView;
use crate::ir::tag::Tag;
use crate::limits::MAX_TYPE_TEXT_BYTES;
use crate::module::numbering::{Numbering, StructName};
use crate::store::Id;
use crate::store::IdMap;
use crate::{ErrorKind, ModuleSnapshot, Result};

/// A longer spelling is worked out again at each use, so that the cache stays small.
const LONGEST_CACHED: usize = 4096;

const I16: Id = Id::int_type(16);

#[derive(Default)]
pub(super) struct References {
    /// The number of each attribute group, unnamed global and unnamed struct.
    numbers: IdMap,
    node_numbers: IdMap,
    pub(super) nodes: Vec<Id>,
    pub(super) attribute_groups: Vec<Id>,
    pending_nodes: Vec<Id>,
    /// Counts the unnamed structs that are displayed outside a module.
    loose_structs: u32,
    /// Where the spelling of a type or a global starts in `spellings`, with its two-byte length.
    spelled: IdMap,
    spellings: Vec<u8>,
}

impl References {
    pub(super) fn number_globals(&mut self, module: &ModuleSnapshot<'_>) {
        (0..)
            .zip(module.unnamed_globals())
            .for_each(|(number, id)| self.numbers.insert(id, number));
    }

    fn write_struct_name(
        &mut self,
        numbering: &Numbering<'_>,
        out: &mut Vec<u8>,
        ty: Id,
        own: &[u8],
    ) {
        out.push(b'%');
        let number = match numbering.struct_name(ty) {
            Some(StructName::Text(name)) => return write_name(out, name),
            Some(StructName::Number(number)) => *number,
            None if !own.is_empty() => return write_name(out, own),
            None => self.numbers.get(ty).unwrap_or_else(|| {
                self.numbers.insert(ty, self.loose_structs);
                self.loose_structs += 1;
                self.loose_structs - 1
            }),
        };
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

impl Printer<'_> {
    #[inline]
    pub(super) fn write_type(&mut self, ty: Id) {
        match ty {
            Id::PTR => self.put("ptr"),
            Id::I32 => self.put("i32"),
            Id::I64 => self.put("i64"),
            I16 => self.put("i16"),
            Id::I8 => self.put("i8"),
            Id::I1 => self.put("i1"),
            Id::VOID => self.put("void"),
            _ => self.write_other_type(ty),
        }
    }

    fn write_other_type(&mut self, ty: Id) {
        // These have no node to cache their spelling by.
        if let Some(width) = ty.int_width() {
            self.put("i");
            self.put_number(width);
        } else if let Some((element, length)) = ty.as_data_array_type() {
            self.put("[");
            self.put_number(length);
            self.put(" x ");
            self.write_type(element);
            self.put("]");
        } else if let Some(format) = ty.float_format() {
            self.put(format.keyword());
        } else {
            self.write_cached(ty, |printer| printer.spell_type(ty, false));
        }
    }

    /// Writes a type or, with `as_body`, what follows `%name = type`.
    pub(super) fn spell_type(&mut self, ty: Id, as_body: bool) {
        if self.has_failed() {
            return;
        }
        let limit = self.out.len() + MAX_TYPE_TEXT_BYTES;
        let write_named = |out: &mut Vec<u8>, ty: Id, name: &[u8]| {
            self.references.write_struct_name(&self.numbering, out, ty, name);
        };
        if as_body {
            self.cx.spell_struct_body(&mut self.out, ty, limit, write_named);
        } else {
            self.cx.spell_type(&mut self.out, ty, limit, write_named);
        }
        if self.out.len() > limit {
            self.fail(ErrorKind::TypeTooLong.into());
        }
    }

    /// Writes `@name` or `@12`.
    #[inline]
    pub(super) fn write_global(&mut self, global: Id) {
        self.write_cached(global, |printer| {
            if let Err(error) = printer.spell_global(printer.cx.current_id(global)) {
                printer.fail(error);
            }
        });
    }

    fn spell_global(&mut self, global: Id) -> Result<()> {
        let cx = self.cx;
        let name = match self.module.and_then(|module| module.entry_by_id(global)) {
            Some(entry) => entry.name(),
            None => cx.symbol(cx.handle(global))?.name,
        };
        if !name.is_empty() {
            self.put_name(b'@', name);
            return Ok(());
        }
        if self.references.numbers.get(global).is_none() {
            self.references.number_globals(&cx.home_of(cx.handle(global))?.snapshot()?);
        }
        self.put("@");
        self.put_number(self.references.numbers.get(global).ok_or(ErrorKind::ErasedGlobal)?);
        Ok(())
    }

    #[inline]
    fn write_cached(&mut self, id: Id, spell: impl FnOnce(&mut Self)) {
        if let Some(at) = self.references.spelled.get(id) {
            let entry = &self.references.spellings[at as usize..];
            let length = usize::from(u16::from_le_bytes([entry[0], entry[1]]));
            return self.out.extend_from_slice(&entry[2..][..length]);
        }
        let start = self.out.len();
        spell(self);
        let (spelling, cache) = (&self.out[start..], &mut self.references);
        if id.is_node()
            && spelling.len() <= LONGEST_CACHED
            && let Ok(at) = i32::try_from(cache.spellings.len())
        {
            cache.spelled.insert(id, at.cast_unsigned());
            cache.spellings.extend_from_slice(&(spelling.len() as u16).to_le_bytes());
            cache.spellings.extend_from_slice(spelling);
        }
    }

    /// Writes `#N`.
    pub(super) fn write_attribute_group(&mut self, set: Id) {
        let number = self.number_attribute_group(set);
        self.put("#");
        self.put_number(number);
    }

    pub(super) fn number_attribute_group(&mut self, set: Id) -> u32 {
        let References { numbers, attribute_groups, .. } = &mut self.references;
        numbers.get(set).unwrap_or_else(|| {
            numbers.insert(set, attribute_groups.len() as u32);
            attribute_groups.push(set);
            attribute_groups.len() as u32 - 1
        })
    }

    /// Writes metadata as an operand.
    #[inline]
    pub(super) fn write_metadata(&mut self, id: Id) {
        match self.references.node_numbers.get(id) {
            Some(number) => self.write_node_number(number),
            None => self.write_unnumbered_metadata(self.cx.current_id(id)),
        }
    }

    #[inline]
    pub(super) fn write_node_number(&mut self, number: u32) {
        self.out.push(b'!');
        self.put_number(number);
    }

    fn write_unnumbered_metadata(&mut self, id: Id) {
        match self.cx.metadata_view(id) {
            MetadataView::Absent => self.put("null"),
            MetadataView::String(text) => {
                self.out.push(b'!');
                self.put_quoted(text);
            }
            MetadataView::Debug(fields) if fields.kind == DebugKind::Expression => {
                self.write_metadata_node(id)
            }
            MetadataView::Tuple(_) | MetadataView::Debug(_) | MetadataView::Placeholder(_) => {
                self.number_metadata(id);
                self.write_node_number(self.references.node_numbers.get(id).unwrap_or_default());
            }
            MetadataView::Constant => self.write_typed_constant(id),
        }
    }

    /// Numbers a node and then those below it, depth first.
    pub(super) fn number_metadata(&mut self, root: Id) {
        let References { node_numbers, nodes, pending_nodes: pending, .. } = &mut self.references;
        pending.push(root);
        while let Some(id) = pending.pop() {
            let id = self.cx.current_id(id);
            if !id.is_node() || node_numbers.get(id).is_some() {
                continue;
            }
            let node = self.cx.node(id);
            if !node.tag().is_metadata_node() || node.tag() == Tag::DiExpression {
                continue;
            }
            node_numbers.insert(id, nodes.len() as u32);
            nodes.push(id);
            node.push_references(pending, |operand| node_numbers.get(operand).is_none());
        }
    }

    /// Writes each pair of a kind's name and a node after `separator`, in the order of the kinds.
    pub(super) fn write_attachments(
        &mut self,
        separator: &str,
        attachments: impl IntoIterator<Item = (Id, Id)>,
    ) {
        let mut attachments: SmallVec<(Id, Id), 8> = attachments.into_iter().collect();
        attachments.sort_by_key(|(kind, _)| self.numbering.kind_number(*kind));
        for (kind, node) in attachments {
            self.put(separator);
            self.write_cached(kind, |printer| printer.write_metadata_name(printer.cx.name(kind)));
            self.put(" ");
            self.write_metadata(node);
        }
    }

    /// Writes `!name`. Such a name has escapes but no quotes.
    pub(super) fn write_metadata_name(&mut self, name: &[u8]) {
        self.put("!");
        for (index, &byte) in name.iter().enumerate() {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'-' | b'$' | b'.' | b'_' => self.out.push(byte),
                b'0'..=b'9' if index > 0 => self.out.push(byte),
                _ => write_hex_escape(&mut self.out, byte),
            }
        }
    }
}
