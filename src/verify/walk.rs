//! One walk over all that a module reaches. It asks the [rules](super::rules), and finds the named
//! structs and the kinds of attachment that writing needs.
//!
//! The order is the one in which LLVM finds structs, since text lists them so. What LLVM does not
//! look into for those, such as a function's own attachments, is postponed.

use ahash::{AHashMap, AHashSet};

use super::rules::{Rules, Scrutiny};
use super::{Cause, Extent, Fault, KindNumbers, Site, Spot, Subject};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind};
use crate::ir::body::{BodyData, MetadataContent, OperandKind, ValueIndex};
use crate::ir::debug::{DebugField, DebugKind};
use crate::ir::escape::name_for_message;
use crate::ir::kind::NodeKind;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::{Aggregate, BlockAddress, DebugFields, Node, Placeholder, location_field};
use crate::ir::tag::Tag;
use crate::store::{Id, IdSet};

/// What a walk finds. One of [`Extent::Code`] passes over types and debug nodes, and so finds only
/// the faults.
pub(crate) struct Survey {
    pub(crate) faults: Vec<Fault>,
    pub(crate) structs: Vec<Id>,
    pub(crate) kinds: KindNumbers,
}

/// The faults that have no spelling come first, and those of debug info last.
pub(crate) fn survey(module: Subject<'_>, extent: Extent) -> Survey {
    let mut walk = Walk {
        cx: module.cx,
        module,
        rules: Rules::new(module, extent),
        asks_rules: extent != Extent::Spelling,
        is_complete: extent != Extent::Code,
        user: Spot::Module,
        seen: IdSet::default(),
        pending: Vec::new(),
        pending_types: Vec::new(),
        is_postponed: IdSet::default(),
        postponed: Vec::new(),
        structs: Vec::new(),
        kinds: KindNumbers::default(),
        labels: AHashMap::new(),
    };
    module.data.records.iter().for_each(|record| walk.visit_symbol(record));
    walk.user = Spot::Module;
    for (_, list) in &module.data.named_metadata {
        list.operands.iter().for_each(|node| walk.visit(*node, Scrutiny::WithLocations));
    }
    for (id, scrutiny) in std::mem::take(&mut walk.postponed) {
        walk.visit(id, scrutiny);
    }
    // LLVM's verifier does not look into these, so they must not hide a node from what it does.
    for variable in module.symbols(SymbolKind::Variable) {
        variable.attachments().iter().for_each(|(_, node)| walk.visit(*node, Scrutiny::None));
    }
    if walk.asks_rules {
        walk.rules.module(&walk.seen);
    }
    let mut faults = walk.rules.faults.0;
    faults.sort_by_key(|fault| fault.extent);
    Survey { faults, structs: walk.structs, kinds: walk.kinds }
}

struct Walk<'a> {
    cx: &'a LlvmContext,
    module: Subject<'a>,
    rules: Rules<'a>,
    asks_rules: bool,
    is_complete: bool,
    /// The part whose nodes are being visited.
    user: Spot,
    seen: IdSet,
    pending: Vec<Id>,
    pending_types: Vec<Id>,
    is_postponed: IdSet,
    postponed: Vec<(Id, Scrutiny)>,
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
                let is_subprogram = self.kinds.number(self.cx, kind) == 0;
                match record.traits.kind {
                    SymbolKind::Variable => {}
                    SymbolKind::Function if is_subprogram => {
                        self.postpone(node, self.rules.scrutiny_of_debug_info())
                    }
                    SymbolKind::Function if record.body.is_none() => {
                        self.postpone(node, Scrutiny::WithLocations)
                    }
                    _ => self.postpone(node, Scrutiny::Strict),
                }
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
        let (mut records, mut last_location) = (Vec::new(), Id::NONE);
        for block in body.block_order() {
            for index in body.instructions(block) {
                let value = body.value(index);
                let site = Site { module: self.module, function, body, index, value };
                self.user = site.spot();
                if self.asks_rules {
                    self.rules.instruction(&site);
                }
                if self.is_complete && value.location != last_location && !value.location.is_none()
                {
                    last_location = value.location;
                    self.postpone_location(value.location);
                }
                if value.opcode.is_debug_record() {
                    records.extend(self.is_complete.then_some(index));
                    continue;
                }
                self.visit_instruction(&site);
                if !records.is_empty() {
                    for index in records.drain(..) {
                        self.visit_record(&Site { index, value: body.value(index), ..site });
                    }
                }
            }
        }
    }

    #[inline]
    fn visit_instruction(&mut self, site: &Site<'a>) {
        let Site { body, value, .. } = *site;
        self.visit(value.ty, Scrutiny::Strict);
        self.visit_operands(site);
        if value.is_call_site() {
            let abi = body.abi(value);
            self.visit(abi.attributes, Scrutiny::Strict);
            self.postpone(abi.function_type, Scrutiny::Strict);
        } else if let Some(ty) = body.element_type(value) {
            self.visit(ty, Scrutiny::Strict);
        }
        for (kind, node) in body.attachments_of(value) {
            let number = self.kinds.number(self.cx, kind);
            let scrutiny = match self.asks_rules {
                true => self.rules.attachment(site, kind, number, node),
                false => Scrutiny::None,
            };
            self.visit(node, scrutiny);
        }
    }

    fn visit_record(&mut self, record: &Site<'a>) {
        let scrutiny = self.rules.scrutiny_of_debug_info();
        record.body.nodes_of_record(record.value).for_each(|node| self.postpone(node, scrutiny));
        self.visit_operands(record)
    }

    #[inline]
    fn visit_operands(&mut self, site: &Site<'a>) {
        for operand in site.body.operands(site.value) {
            match operand.kind() {
                OperandKind::Constant(id) => self.visit(id, Scrutiny::Strict),
                OperandKind::Metadata(index) => self.visit_wrapper(site, index),
                _ => {}
            }
        }
    }

    fn visit_wrapper(&mut self, site: &Site<'a>, wrapper: ValueIndex) {
        if let MetadataContent::Node(node) = site.body.metadata(wrapper) {
            let scrutiny = if self.asks_rules {
                self.rules.metadata_operand(site, node)
            } else {
                Scrutiny::None
            };
            return self.visit(node, scrutiny);
        }
        let wrapped = site.body.operands(site.body.value(wrapper)).iter();
        wrapped.filter_map(|it| it.as_constant()).for_each(|id| self.visit(id, Scrutiny::Strict));
    }

    /// Most of a module's nodes are the locations of its instructions. The rules have just read this
    /// one, so only what it refers to is left.
    #[inline]
    fn postpone_location(&mut self, location: Id) {
        let scrutiny = self.rules.scrutiny_of_debug_info();
        match self.cx.read::<DebugFields<'_>>(location) {
            Some(fields @ DebugFields { kind: DebugKind::Location, .. }) => {
                self.postpone(
                    fields.operand_in(const { location_field(DebugField::Scope) }),
                    scrutiny,
                );
                self.postpone(
                    fields.operand_in(const { location_field(DebugField::InlinedAt) }),
                    scrutiny,
                );
            }
            _ => self.postpone(location, scrutiny),
        }
    }

    #[inline]
    fn postpone(&mut self, id: Id, scrutiny: Scrutiny) {
        if self.is_complete && id.is_node() && !self.is_postponed.contains(id) {
            self.postpone_new(id, scrutiny);
        }
    }

    #[inline(never)]
    fn postpone_new(&mut self, id: Id, scrutiny: Scrutiny) {
        self.is_postponed.insert(id);
        self.postponed.push((id, scrutiny));
    }

    fn visit_all<const N: usize>(&mut self, ids: [Id; N]) {
        ids.into_iter().for_each(|id| self.visit(id, Scrutiny::Strict))
    }

    #[inline(always)]
    fn visit(&mut self, id: Id, scrutiny: Scrutiny) {
        if id.is_node() && !self.seen.contains(id) {
            self.explore(id, scrutiny)
        }
    }

    /// Visits a node and then its references, depth first.
    fn explore(&mut self, root: Id, scrutiny: Scrutiny) {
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
                tag if !self.is_complete
                    && (tag.kind() == NodeKind::Type || DebugKind::of(tag).is_some()) => {}
                tag if tag.kind() == NodeKind::Type => self.explore_type(id),
                _ => {
                    if self.asks_rules {
                        self.rules.node(id, node, self.user, scrutiny);
                    }
                    self.push_parts(node);
                }
            }
        }
    }

    /// Leaves out what can hold no fault and no struct that is not found anyway.
    #[inline]
    fn push_parts(&mut self, node: Node<'_>) {
        let mut push = |id: Id| {
            if id.is_node() && !self.seen.contains(id) {
                self.pending.push(id);
            }
        };
        if let Some(fields) = node.read::<DebugFields<'_>>() {
            fields.each_operand_backwards(push);
        } else if let Some(list) = node.read::<Aggregate<'_>>().filter(|_| !node.may_hold_address())
        {
            push(list.ty);
        } else {
            node.push_references(&mut self.pending, |id| !self.seen.contains(id));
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
    pub(crate) fn unfilled_placeholder(&self, Placeholder { label }: Placeholder) -> Error {
        ErrorKind::UnfilledPlaceholder { label: name_for_message("", self.name(label)) }.into()
    }
}
