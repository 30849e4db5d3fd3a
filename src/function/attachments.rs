//! The metadata attached to instructions: for each, a linked list in the order first set.

use ahash::AHashMap;

use super::{FunctionBuilder, invalid, too_large};
use crate::error::{ErrorKind, Result};
use crate::ir::body::{AttachmentData, AttachmentIndex, BodyData, InstructionIndex, Value};
use crate::ir::handles::Metadata;
use crate::store::Id;
use crate::verify::check_new_attachment;

/// A list is searched this far before it is indexed.
const SHORT_LIST: usize = 16;

/// For the instructions with long lists: by instruction and kind, the entry before that kind's.
/// The end of a list counts as the kind [`Id::NONE`].
#[derive(Default)]
pub(super) struct LongLists(AHashMap<(InstructionIndex, Id), AttachmentIndex>);

impl FunctionBuilder<'_> {
    /// Attaches a node to an instruction under a kind such as `tbaa`, or removes that kind.
    /// The kind `dbg` is the instruction's location.
    #[inline]
    #[track_caller]
    pub fn set_attachment(
        &mut self,
        instruction: impl Into<Value>,
        kind: impl AsRef<[u8]>,
        node: Option<Metadata>,
    ) -> Result<()> {
        self.cx.store.note_caller();
        let value = instruction.into();
        let index = self.attempt("set_attachment", |b| b.view().instruction_index(value))?;
        let keeps_record_whole =
            node.is_some() || !self.body.data.value(index).opcode.is_debug_record();
        let outcome = if kind.as_ref() == b"dbg" && keeps_record_whole {
            self.location_id(node).map(|id| self.body.data.value_mut(index).location = id)
        } else {
            self.attach(index, kind.as_ref(), node)
        };
        outcome.map_err(|cause| self.view().error_at(index, cause))
    }

    fn attach(
        &mut self,
        index: InstructionIndex,
        kind: &[u8],
        node: Option<Metadata>,
    ) -> Result<()> {
        if self.body.data.value(index).opcode.is_debug_record() {
            return Err(invalid("a debug record has a location and no other attachment"));
        }
        if kind.is_empty() {
            return Err(ErrorKind::EmptyName { what: "the kind of an attachment" }.into());
        }
        let node = node.map(|node| self.cx.id(node)).transpose()?;
        if node.is_some_and(|node| !self.typing().tag_of(node).is_metadata_node()) {
            return Err(ErrorKind::NotAMetadataNode { place: "an attachment" }.into());
        }
        if let Some(node) = node {
            check_new_attachment(
                self.cx,
                &self.body.data,
                self.body.data.value(index),
                kind,
                node,
            )?;
        }
        let kind = self.cx.intern_name(kind)?;
        let (previous, is_indexed) = self.entry_before(index, kind);
        let data = &mut self.body.data;
        let found = *data.attachment_link(index, previous);
        match (data.attachments.get_mut(found), node) {
            (Some(attachment), Some(node)) => attachment.node = node,
            (Some(&mut AttachmentData { next, .. }), None) => {
                *data.attachment_link(index, previous) = next;
                if is_indexed && let Some(lists) = &mut self.long_attachment_lists {
                    lists.0.remove(&(index, kind));
                    lists.0.insert((index, kind_at(data, next)), previous);
                }
            }
            (None, Some(node)) => {
                let entry = data.attachments.next_index().if_some().ok_or_else(too_large)?;
                data.attachments.push(AttachmentData { kind, node, next: AttachmentIndex::NONE });
                *data.attachment_link(index, previous) = entry;
                if is_indexed && let Some(lists) = &mut self.long_attachment_lists {
                    lists.0.extend([((index, kind), previous), ((index, Id::NONE), entry)]);
                }
            }
            (None, None) => {}
        }
        Ok(())
    }

    /// The entry before that of `kind`, or else the last; and whether the list is indexed.
    #[inline]
    fn entry_before(&mut self, instruction: InstructionIndex, kind: Id) -> (AttachmentIndex, bool) {
        if let Some(entry) = self.indexed_entry_before(instruction, kind) {
            return (entry, true);
        }
        let data = &self.body.data;
        let (mut previous, mut entry) =
            (AttachmentIndex::NONE, data.value(instruction).first_attachment);
        for _ in 0..SHORT_LIST {
            match data.attachments.get(entry) {
                Some(other) if other.kind != kind => (previous, entry) = (entry, other.next),
                _ => return (previous, false),
            }
        }
        self.index_attachments(instruction);
        (self.indexed_entry_before(instruction, kind).expect("the list was just indexed"), true)
    }

    #[inline]
    fn indexed_entry_before(
        &self,
        instruction: InstructionIndex,
        kind: Id,
    ) -> Option<AttachmentIndex> {
        let lists = &self.long_attachment_lists.as_ref()?.0;
        lists.get(&(instruction, kind)).or_else(|| lists.get(&(instruction, Id::NONE))).copied()
    }

    #[cold]
    fn index_attachments(&mut self, instruction: InstructionIndex) {
        let (data, lists) = (&self.body.data, self.long_attachment_lists.get_or_insert_default());
        let (mut previous, mut entry) =
            (AttachmentIndex::NONE, data.value(instruction).first_attachment);
        while let Some(attachment) = data.attachments.get(entry) {
            lists.0.insert((instruction, attachment.kind), previous);
            (previous, entry) = (entry, attachment.next);
        }
        lists.0.insert((instruction, Id::NONE), previous);
    }
}

fn kind_at(body: &BodyData, entry: AttachmentIndex) -> Id {
    body.attachments.get(entry).map_or(Id::NONE, |attachment| attachment.kind)
}
