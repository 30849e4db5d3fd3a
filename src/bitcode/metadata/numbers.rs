//! Finds and numbers all the metadata that a module reaches.
//!
//! Strings come first, then constants, distinct nodes, and uniqued nodes with their operands
//! before them. LLVM reads that order without temporary nodes, except within uniqued cycles.

use crate::bitcode::codes::metadata_kind;
use crate::bitcode::stream::{Field, Stream};
use crate::bitcode::table::Table;
use crate::bitcode::{characters, unencodable};
use crate::ir::body::{BodyData, MetadataContent, ValueData};
use crate::ir::debug::{DebugKind, FieldType, Integers, MAX_WORDS};
use crate::ir::metadata_kinds::FIXED_METADATA_KINDS;
use crate::ir::node::{DebugFields, Node};
use crate::ir::tag::{Tag, constant_tags, debug_tags, other_tags, type_tags};
use crate::store::Id;
use crate::store::IdMap;
use crate::verify::KindNumbers;
use crate::{LlvmContext, ModuleSnapshot, Result};

/// The runs of numbers, in order. Until their lengths are known, a number is a run and an index.
#[derive(Clone, Copy)]
enum Run {
    String,
    Constant,
    Distinct,
    Uniqued,
}

const INDEX_BITS: u32 = 30;
/// Marks a uniqued node whose operands are being numbered.
const OPEN: u32 = 0;

/// For each kind, the words whose constants go in the node's own record.
const INLINE_WORDS: [u64; DebugKind::ALL.len()] = {
    let (mut masks, mut kind) = ([0; DebugKind::ALL.len()], 0);
    while kind < masks.len() {
        let mut fields = DebugKind::ALL[kind].layout().fields;
        while let [spec, rest @ ..] = fields {
            let is_inline = matches!(spec.ty, FieldType::Operand(_, Integers::Wide));
            masks[kind] |= (is_inline as u64) << spec.word();
            fields = rest;
        }
        kind += 1;
    }
    masks
};

/// The bits that are set in any of some nodes. They tell how wide each field has to be.
pub(in crate::bitcode) type SeenWords = [u32; MAX_WORDS];

pub(in crate::bitcode) struct MetadataNumbers<'a> {
    cx: &'a LlvmContext,
    numbers: IdMap,
    /// One more than the first number of each run.
    starts: [u32; 4],
    pub(super) strings: Vec<Id>,
    pub(super) constants: Table<Id>,
    pub(super) distinct: Vec<Id>,
    pub(super) uniqued: Vec<Id>,
    /// Uniqued nodes to number, each with whether its operands have been queued.
    pending: Vec<(Id, bool)>,
    /// By kind, for the kinds that occur.
    pub(super) seen: Box<[Option<SeenWords>; DebugKind::ALL.len()]>,
    /// The locations of instructions, which are not nodes in bitcode.
    pub(in crate::bitcode) seen_in_locations: SeenWords,
    kinds: KindNumbers,
    /// A bit for each fixed kind that is used.
    fixed_kinds: u64,
    /// The kind and the node of each attachment of one instruction or symbol.
    attachments: Vec<(u32, Id)>,
}

impl<'a> MetadataNumbers<'a> {
    pub(in crate::bitcode) fn of(module: &ModuleSnapshot<'a>) -> Result<Self> {
        let cx = module.context();
        let mut this = Self {
            cx,
            numbers: IdMap::default(),
            starts: [0; 4],
            strings: Vec::new(),
            constants: Table::default(),
            distinct: Vec::new(),
            uniqued: Vec::new(),
            pending: Vec::new(),
            seen: Box::new([None; DebugKind::ALL.len()]),
            seen_in_locations: SeenWords::default(),
            kinds: KindNumbers::default(),
            fixed_kinds: 0,
            attachments: Vec::new(),
        };
        for entry in module.all_symbols() {
            this.visit_attachments(entry.record.attachments().iter().copied());
            if let Some(body) = entry.body_data() {
                this.visit_body(body);
            }
        }
        for node in module.named_metadata().flat_map(|(_, nodes)| nodes) {
            this.visit(cx.id(node)?);
        }
        // Distinct nodes end every cycle but the uniqued ones, so they wait in line.
        let mut next = 0;
        while let Some(&id) = this.distinct.get(next) {
            let node = cx.node(id);
            if let Some(placeholder) = node.read() {
                return Err(cx.unfilled_placeholder(placeholder));
            }
            this.meet_operands(node);
            this.number_pending();
            next += 1;
        }
        let lengths = [this.strings.len(), this.constants.len(), this.distinct.len()];
        if lengths.iter().sum::<usize>() + this.uniqued.len() >= (1 << INDEX_BITS) - 1 {
            return Err(unencodable(format!("2^{INDEX_BITS} metadata nodes")));
        }
        this.starts = std::array::from_fn(|run| 1 + lengths[..run].iter().sum::<usize>() as u32);
        Ok(this)
    }

    /// How many numbers there are. Those of a function follow.
    pub(in crate::bitcode) fn count(&self) -> u32 {
        self.starts[Run::Uniqued as usize] - 1 + self.uniqued.len() as u32
    }

    /// A field that holds any [`Self::reference`].
    pub(in crate::bitcode) fn field(&self) -> Field {
        Field::up_to(u64::from(self.count()) | 1)
    }

    /// One more than the number of what `word` names, or 0 for null.
    #[inline(always)]
    pub(in crate::bitcode) fn reference(&self, word: u32) -> u64 {
        match self.numbers.get(Id::from_word(word)) {
            Some(number) => self.settle(number),
            None if word == 0 => 0,
            None => self.unusual_reference(Id::from_word(word)),
        }
    }

    /// The number of a node.
    #[inline(always)]
    pub(in crate::bitcode) fn number(&self, node: Id) -> u64 {
        self.reference(node.word()).wrapping_sub(1)
    }

    #[inline(always)]
    fn settle(&self, number: u32) -> u64 {
        (self.starts[(number >> INDEX_BITS) as usize] + number % (1 << INDEX_BITS)).into()
    }

    #[inline(never)]
    fn unusual_reference(&self, id: Id) -> u64 {
        let id = self.cx.current_id(id);
        let constant = self.constants.get(id).map(|index| in_run(Run::Constant, index as usize));
        constant.or_else(|| self.numbers.get(id)).map_or(0, |number| self.settle(number))
    }

    /// Adds each attachment's kind and node to `record`.
    pub(in crate::bitcode) fn push_attachments(
        &mut self,
        attachments: impl Iterator<Item = (Id, Id)>,
        record: &mut Vec<u64>,
    ) {
        self.sort_attachments(attachments);
        for &(kind, node) in &self.attachments {
            record.extend([kind.into(), self.number(node)]);
        }
    }

    pub(in crate::bitcode) fn write_kinds(&self, out: &mut Stream) {
        let fixed = FIXED_METADATA_KINDS.iter().map(|name| name.as_bytes());
        let custom = self.kinds.custom().iter().map(|name| self.cx.name(*name));
        let block = out.enter(metadata_kind::BLOCK);
        for (number, name) in fixed.chain(custom).enumerate() {
            if number >= FIXED_METADATA_KINDS.len() || self.fixed_kinds >> number & 1 != 0 {
                let record: Vec<u64> =
                    [number as u64].into_iter().chain(characters(name)).collect();
                out.record(metadata_kind::ENTRY, &record);
            }
        }
        out.end(block);
    }

    /// The order in which attachments of different kinds were set must leave no trace.
    #[inline]
    fn sort_attachments(&mut self, attachments: impl Iterator<Item = (Id, Id)>) {
        self.attachments.clear();
        for (name, node) in attachments {
            self.attachments.push((self.kinds.number(self.cx, name), node));
        }
        self.attachments.sort_by_key(|(kind, _)| *kind);
    }

    fn visit_attachments(&mut self, attachments: impl Iterator<Item = (Id, Id)>) {
        self.sort_attachments(attachments);
        for at in 0..self.attachments.len() {
            let (kind, node) = self.attachments[at];
            self.fixed_kinds |= 1u64.unbounded_shl(kind);
            self.visit(node);
        }
    }

    #[inline(never)]
    fn visit_body(&mut self, body: &BodyData) {
        let mut location = Id::NONE;
        for block in body.block_order() {
            for index in body.instructions(block) {
                let value = body.value(index);
                if value.opcode.is_debug_record() {
                    self.visit(value.location);
                    body.nodes_of_record(value).for_each(|node| self.visit(node));
                } else if value.location != location && !value.location.is_none() {
                    location = value.location;
                    self.visit_location(self.cx.node(location));
                }
                if value.is_call_site() || value.opcode.is_debug_record() {
                    self.visit_operands(body, value);
                }
                if value.has_attachments() {
                    self.visit_attachments(body.attachments_of(value));
                }
            }
        }
    }

    #[inline]
    fn visit_location(&mut self, node: Node<'_>) {
        let Some(DebugFields { packed, .. }) = node.read() else { return };
        include(&mut self.seen_in_locations, packed);
        for at in DebugKind::Location.tag().references().positions(packed.len()) {
            self.visit(node.reference_at(at));
        }
    }

    #[inline]
    fn visit_operands(&mut self, body: &BodyData, value: &ValueData) {
        for operand in body.operands(value) {
            if let Some(index) = operand.as_metadata()
                && let MetadataContent::Node(node) = body.metadata(index)
            {
                self.visit(node);
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, id: Id) {
        if self.numbers.get(id).is_none() && !id.is_none() {
            self.meet(id);
            self.number_pending();
        }
    }

    /// Numbers what was not seen before, or queues it if it is a uniqued node.
    fn meet(&mut self, id: Id) {
        let id = self.cx.current_id(id);
        if !id.is_node() {
            self.constants.number(id);
            return;
        }
        if self.numbers.get(id).is_some() {
            return;
        }
        let node = self.cx.node(id);
        let (run, list) = match node.tag() {
            Tag::String => (Run::String, &mut self.strings),
            constant_tags!() | type_tags!() | other_tags!() => {
                self.constants.number(id);
                return;
            }
            Tag::Tuple | Tag::Placeholder | debug_tags!() => match node.is_distinct() {
                true => (Run::Distinct, &mut self.distinct),
                false => return self.pending.push((id, false)),
            },
        };
        self.numbers.insert(id, in_run(run, list.len()));
        list.push(id);
    }

    fn number_pending(&mut self) {
        while let Some((id, has_operands)) = self.pending.pop() {
            if has_operands {
                self.numbers.insert(id, in_run(Run::Uniqued, self.uniqued.len()));
                self.uniqued.push(id);
            } else if self.numbers.get(id).is_none() {
                self.numbers.insert(id, OPEN);
                self.pending.push((id, true));
                self.meet_operands(self.cx.node(id));
            }
        }
    }

    #[inline]
    fn meet_operands(&mut self, node: Node<'_>) {
        let mut inline_words = 0;
        if let Some(DebugFields { kind, packed, .. }) = node.read() {
            include(self.seen[kind as usize].get_or_insert_default(), packed);
            inline_words = INLINE_WORDS[kind as usize];
        }
        for (at, id) in node.references() {
            if self.numbers.get(id).is_none() && inline_words.unbounded_shr(at as u32) & 1 == 0 {
                self.meet(id);
            }
        }
    }
}

#[inline(always)]
fn in_run(run: Run, index: usize) -> u32 {
    (run as u32) << INDEX_BITS | index as u32
}

#[inline(always)]
fn include(seen: &mut SeenWords, words: &[u32]) {
    seen.iter_mut().zip(words).for_each(|(seen, word)| *seen |= word);
}
