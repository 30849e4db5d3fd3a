//! One walk over all that a module reaches. It finds the named structs and the kinds of attachment,
//! and refuses what cannot be written.
//!
//! The order is the one in which LLVM finds structs, since text lists them so. What LLVM does not
//! look into, such as a function's own attachments, comes last.

use ahash::{AHashMap, AHashSet};

use super::KindNumbers;
use crate::ir::body::{BodyData, Operand, OperandKind, Place, ValueData};
use crate::ir::escape::name_for_message;
use crate::ir::kind::NodeKind;
use crate::ir::module::SymbolRecord;
use crate::ir::opcode::Opcode;
use crate::ir::tag::{Node, Tag};
use crate::store::{Id, IdSet};
use crate::{BodyView, ErrorKind, LlvmContext, ModuleSnapshot, Result};

pub(super) struct Survey<'a> {
    cx: &'a LlvmContext,
    module: &'a ModuleSnapshot<'a>,
    seen: IdSet,
    pending: Vec<Id>,
    pending_types: Vec<Id>,
    postponed: Vec<Id>,
    structs: Vec<Id>,
    kinds: KindNumbers,
    /// By function: the labels that a block address may have.
    labels: AHashMap<Id, AHashSet<&'a [u8]>>,
}

impl<'a> Survey<'a> {
    pub(super) fn of(module: &'a ModuleSnapshot<'a>) -> Result<(Vec<Id>, KindNumbers)> {
        let mut survey = Survey {
            cx: module.context(),
            module,
            seen: IdSet::default(),
            pending: Vec::new(),
            pending_types: Vec::new(),
            postponed: Vec::new(),
            structs: Vec::new(),
            kinds: KindNumbers::default(),
            labels: AHashMap::new(),
        };
        for entry in module.all_symbols() {
            survey.visit_symbol(entry.record)?;
        }
        for node in module.named_metadata().flat_map(|(_, nodes)| nodes) {
            survey.visit(survey.cx.id(node)?)?;
        }
        for id in std::mem::take(&mut survey.postponed) {
            survey.visit(id)?;
        }
        Ok((survey.structs, survey.kinds))
    }

    fn visit_symbol(&mut self, record: &SymbolRecord) -> Result<()> {
        self.visit_all([record.value_type, record.initializer, record.attributes])?;
        if let Some(rare) = &record.rare {
            self.visit_all([rare.personality, rare.prefix, rare.prologue])?;
            for &(kind, node) in rare.attachments.as_slice() {
                self.kinds.number(self.cx, kind);
                self.postpone(node);
            }
        }
        record.body.as_deref().map_or(Ok(()), |body| self.visit_body(body))
    }

    fn visit_body(&mut self, body: &BodyData) -> Result<()> {
        // To LLVM, debug records are part of the instruction that follows them.
        let mut records = Vec::new();
        for block in body.block_order() {
            for index in body.instructions(block) {
                let value = body.value(index);
                self.postpone(value.location);
                if value.opcode.is_debug_record() {
                    records.push(value);
                    continue;
                }
                self.visit_instruction(body, value)?;
                if !records.is_empty() {
                    records.drain(..).try_for_each(|record| self.visit_record(body, record))?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn visit_instruction(&mut self, body: &BodyData, value: &ValueData) -> Result<()> {
        self.visit(value.ty)?;
        self.visit_operands(body, value)?;
        let trailer = |at: usize| body.trailer_id(value, at);
        if value.is_call_site() {
            self.visit(trailer(1))?;
            self.postpone(trailer(0));
        } else if matches!(value.opcode, Opcode::Alloca | Opcode::GetElementPtr) {
            self.visit(trailer(0))?;
        }
        for (kind, node) in body.attachments_of(value) {
            self.kinds.number(self.cx, kind);
            self.visit(node)?;
        }
        Ok(())
    }

    fn visit_record(&mut self, body: &BodyData, record: &ValueData) -> Result<()> {
        for word in &body.trailer(record)[..record.trailer_ids()] {
            self.postpone(Id::from_word(*word));
        }
        self.visit_operands(body, record)
    }

    /// Recurses only from a metadata operand into the plain values that it wraps.
    #[inline]
    fn visit_operands(&mut self, body: &BodyData, value: &ValueData) -> Result<()> {
        for word in body.operand_words(value) {
            match Operand(*word).kind() {
                OperandKind::Constant(id) => self.visit(id)?,
                OperandKind::Metadata(index) => self.visit_wrapper(body, body.value(index))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn visit_wrapper(&mut self, body: &BodyData, wrapper: &ValueData) -> Result<()> {
        if wrapper.place == Place::NODE {
            return self.visit(body.trailer_id(wrapper, 0));
        }
        self.visit_operands(body, wrapper)
    }

    #[inline]
    fn postpone(&mut self, id: Id) {
        if id.is_node() && self.postponed.last() != Some(&id) && !self.seen.contains(id) {
            self.postponed.push(id);
        }
    }

    fn visit_all<const N: usize>(&mut self, ids: [Id; N]) -> Result<()> {
        ids.into_iter().try_for_each(|id| self.visit(id))
    }

    #[inline(always)]
    fn visit(&mut self, id: Id) -> Result<()> {
        if id.is_node() && !self.seen.contains(id) { self.explore(id) } else { Ok(()) }
    }

    /// Visits a node and then its references, depth first.
    fn explore(&mut self, root: Id) -> Result<()> {
        self.pending.push(root);
        while let Some(id) = self.pending.pop() {
            let id = self.cx.current_id(id);
            if !self.seen.insert(id) {
                continue;
            }
            let node = self.cx.node(id);
            match node.tag() {
                Tag::Global if self.module.entry_by_id(id).is_some() => {}
                Tag::Global => {
                    return Err(self.cx.not_in_module(self.cx.handle(id), self.module.name()));
                }
                Tag::Placeholder => return Err(self.cx.unfilled_placeholder(node)),
                Tag::BlockAddress => {
                    self.check_block_address(id, node)?;
                    self.pending.push(node.id_at(1));
                }
                tag if tag.kind() == NodeKind::Type => self.explore_type(id),
                _ => node.push_references(&mut self.pending, |id| !self.seen.contains(id)),
            }
        }
        Ok(())
    }

    /// A function that is not the module's is refused next, with a better message.
    #[cold]
    fn check_block_address(&mut self, address: Id, node: Node<'_>) -> Result<()> {
        let function = self.cx.current_id(node.id_at(1));
        let Some(entry) = self.module.entry_if_global(function) else { return Ok(()) };
        let labels = self.labels.entry(function).or_insert_with(|| {
            let labels = entry.body().into_iter().flat_map(BodyView::address_labels);
            labels.map(|(label, _)| label).collect()
        });
        match labels.contains(self.cx.name(node.id_at(2))) {
            true => Ok(()),
            false => Err(self.cx.missing_block(address)),
        }
    }

    /// Unlike other nodes, a type counts as seen once it is queued.
    fn explore_type(&mut self, root: Id) {
        self.pending_types.push(root);
        while let Some(ty) = self.pending_types.pop() {
            if self.cx.is_named_struct(ty) {
                self.structs.push(ty);
            }
            self.cx
                .node(ty)
                .push_references(&mut self.pending_types, |part| self.seen.insert(part));
        }
    }
}

impl LlvmContext {
    #[cold]
    pub(crate) fn unfilled_placeholder(&self, node: Node<'_>) -> crate::Error {
        ErrorKind::UnfilledPlaceholder { label: name_for_message("", self.name(node.id_at(0))) }
            .into()
    }
}
