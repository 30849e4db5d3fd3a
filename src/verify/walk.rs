//! One walk over all that a module reaches. It asks the [rules](super::rules), and finds the named
//! structs and the kinds of attachment that writing needs.
//!
//! The order is the one in which LLVM finds structs, since text lists them so. What LLVM does not
//! look into, such as a function's own attachments, comes last.

use ahash::{AHashMap, AHashSet};

use super::rules::Rules;
use super::{Cause, Extent, Fault, KindNumbers, Site, Spot, Subject};
use crate::ir::body::{BodyData, MetadataContent, OperandKind, ValueData, ValueIndex};
use crate::ir::escape::name_for_message;
use crate::ir::kind::NodeKind;
use crate::ir::module::SymbolRecord;
use crate::ir::node::{BlockAddress, Placeholder};
use crate::ir::tag::Tag;
use crate::store::{Id, IdSet};
use crate::{ErrorKind, LlvmContext};

/// What a walk finds.
pub(crate) struct Survey {
    /// Those within the extent that was asked for, and perhaps others.
    pub(crate) faults: Vec<Fault>,
    pub(crate) structs: Vec<Id>,
    pub(crate) kinds: KindNumbers,
}

pub(crate) fn survey(module: Subject<'_>, extent: Extent) -> Survey {
    let mut walk = Walk {
        cx: module.cx,
        module,
        rules: Rules::new(module, extent),
        asks_rules: extent > Extent::Spelling,
        user: Spot::Module,
        seen: IdSet::default(),
        pending: Vec::new(),
        pending_types: Vec::new(),
        postponed: Vec::new(),
        structs: Vec::new(),
        kinds: KindNumbers::default(),
        labels: AHashMap::new(),
    };
    module.data.records.iter().for_each(|record| walk.visit_symbol(record));
    walk.user = Spot::Module;
    for (_, list) in &module.data.named_metadata {
        list.operands.iter().for_each(|node| walk.visit(*node));
    }
    for id in std::mem::take(&mut walk.postponed) {
        walk.visit(id);
    }
    if walk.asks_rules {
        walk.rules.module();
    }
    Survey { faults: walk.rules.faults.0, structs: walk.structs, kinds: walk.kinds }
}

struct Walk<'a> {
    cx: &'a LlvmContext,
    module: Subject<'a>,
    rules: Rules<'a>,
    asks_rules: bool,
    /// The part whose nodes are being visited.
    user: Spot,
    seen: IdSet,
    pending: Vec<Id>,
    pending_types: Vec<Id>,
    postponed: Vec<Id>,
    structs: Vec<Id>,
    kinds: KindNumbers,
    /// By function: the labels that a block address may have.
    labels: AHashMap<Id, AHashSet<&'a [u8]>>,
}

impl<'a> Walk<'a> {
    fn visit_symbol(&mut self, record: &'a SymbolRecord) {
        self.user = Spot::Symbol(record.global);
        if self.asks_rules {
            self.rules.symbol(record);
        }
        self.visit_all([record.value_type, record.initializer, record.attributes]);
        if let Some(rare) = &record.rare {
            self.visit_all([rare.personality, rare.prefix, rare.prologue]);
            for &(kind, node) in rare.attachments.as_slice() {
                self.kinds.number(self.cx, kind);
                self.postpone(node);
            }
        }
        if let Some(body) = &record.body {
            self.visit_body(record, body);
        }
    }

    fn visit_body(&mut self, function: &'a SymbolRecord, body: &'a BodyData) {
        if self.asks_rules {
            self.rules.body(function, body);
        }
        // To LLVM, debug records are part of the instruction that follows them.
        let mut records = Vec::new();
        for block in body.block_order() {
            for index in body.instructions(block) {
                let value = body.value(index);
                let site = Site { module: self.module, function, body, index, value };
                self.user = site.spot();
                if self.asks_rules {
                    self.rules.instruction(&site);
                }
                self.postpone(value.location);
                if value.opcode.is_debug_record() {
                    records.push(value);
                    continue;
                }
                self.visit_instruction(body, value);
                if !records.is_empty() {
                    records.drain(..).for_each(|record| self.visit_record(body, record));
                }
            }
        }
    }

    #[inline]
    fn visit_instruction(&mut self, body: &BodyData, value: &ValueData) {
        self.visit(value.ty);
        self.visit_operands(body, value);
        if value.is_call_site() {
            let abi = body.abi(value);
            self.visit(abi.attributes);
            self.postpone(abi.function_type);
        } else if let Some(ty) = body.element_type(value) {
            self.visit(ty);
        }
        for (kind, node) in body.attachments_of(value) {
            self.kinds.number(self.cx, kind);
            self.visit(node);
        }
    }

    fn visit_record(&mut self, body: &BodyData, record: &ValueData) {
        body.nodes_of_record(record).for_each(|node| self.postpone(node));
        self.visit_operands(body, record)
    }

    /// Recurses only from a metadata operand into the plain values that it wraps.
    #[inline]
    fn visit_operands(&mut self, body: &BodyData, value: &ValueData) {
        for operand in body.operands(value) {
            match operand.kind() {
                OperandKind::Constant(id) => self.visit(id),
                OperandKind::Metadata(index) => self.visit_wrapper(body, index),
                _ => {}
            }
        }
    }

    fn visit_wrapper(&mut self, body: &BodyData, wrapper: ValueIndex) {
        if let MetadataContent::Node(node) = body.metadata(wrapper) {
            return self.visit(node);
        }
        self.visit_operands(body, body.value(wrapper))
    }

    #[inline]
    fn postpone(&mut self, id: Id) {
        if id.is_node() && self.postponed.last() != Some(&id) && !self.seen.contains(id) {
            self.postponed.push(id);
        }
    }

    fn visit_all<const N: usize>(&mut self, ids: [Id; N]) {
        ids.into_iter().for_each(|id| self.visit(id))
    }

    #[inline(always)]
    fn visit(&mut self, id: Id) {
        if id.is_node() && !self.seen.contains(id) {
            self.explore(id)
        }
    }

    /// Visits a node and then its references, depth first.
    fn explore(&mut self, root: Id) {
        self.pending.push(root);
        while let Some(id) = self.pending.pop() {
            let id = self.cx.current_id(id);
            if !self.seen.insert(id) {
                continue;
            }
            let node = self.cx.node(id);
            match node.tag() {
                Tag::Global if self.module.symbol(id).is_some() => {}
                Tag::Global => self.cannot_spell(Cause::StrayGlobal(id)),
                Tag::Placeholder if let Some(placeholder) = node.read() => {
                    self.cannot_spell(Cause::Rule(self.cx.unfilled_placeholder(placeholder)))
                }
                Tag::BlockAddress if let Some(parts) = node.read() => {
                    self.check_block_address(id, parts);
                    self.pending.push(parts.function);
                }
                tag if tag.kind() == NodeKind::Type => self.explore_type(id),
                _ => {
                    if self.asks_rules {
                        self.rules.node(id, node, self.user);
                    }
                    node.push_references(&mut self.pending, |id| !self.seen.contains(id));
                }
            }
        }
    }

    /// A function that is not the module's is refused next, with a better message.
    #[cold]
    fn check_block_address(&mut self, address: Id, parts: BlockAddress) {
        let function = self.cx.current_id(parts.function);
        let Some(entry) = self.module.symbol(function) else { return };
        let labels = self.labels.entry(function).or_insert_with(|| {
            let labels = entry.body.iter().flat_map(|body| body.addressable_blocks());
            labels.map(|(label, _)| label).collect()
        });
        if !labels.contains(self.cx.name(parts.label)) {
            self.cannot_spell(Cause::MissingBlock(address));
        }
    }

    fn cannot_spell(&mut self, cause: Cause) {
        self.rules.faults.add(self.user, cause, Extent::Spelling);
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
    pub(crate) fn unfilled_placeholder(&self, Placeholder { label }: Placeholder) -> crate::Error {
        ErrorKind::UnfilledPlaceholder { label: name_for_message("", self.name(label)) }.into()
    }
}
