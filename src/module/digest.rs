//! A number for the content of a symbol or a node, the same in every run and on every machine. It
//! orders the symbols that have neither a name nor a user, and debug nodes that share a name.
//!
//! Comparing two nodes sees into cycles, but would not do alone: two links of one long chain differ
//! only at its end.
//!
//! An operand that leads to a cycle counts only as being there: its digest would otherwise depend
//! on where the walk entered the cycle. Nearly all debug info leads to one, so a distinct debug
//! node counts only by its numbers and strings.

use ahash::RandomState;
use hashbrown::HashMap;

use super::ModuleSnapshot;
use crate::ir::kind::NodeKind;
use crate::ir::module::SymbolRecord;
use crate::ir::node::Part;
use crate::ir::tag::Tag;
use crate::metadata::Fingerprint;
use crate::store::Id;
use crate::{DebugKind, LlvmContext};

pub(crate) struct Digests<'a> {
    cx: &'a LlvmContext,
    /// Without it, all globals are alike.
    module: Option<&'a ModuleSnapshot<'a>>,
    known: HashMap<Id, Digest, RandomState>,
}

#[derive(Clone, Copy, Default)]
struct Digest {
    value: Fingerprint,
    leads_to_cycle: bool,
}

struct Visit {
    id: Id,
    digest: Digest,
    operands: std::vec::IntoIter<Id>,
}

impl Digest {
    fn of(word: impl Into<u64>) -> Self {
        let mut digest = Self::default();
        digest.add(word);
        digest
    }

    fn add(&mut self, word: impl Into<u64>) {
        self.value.add(word);
    }

    fn add_operand(&mut self, operand: Self) {
        self.leads_to_cycle |= operand.leads_to_cycle;
        self.add(if operand.leads_to_cycle { 1 } else { operand.value.value() });
    }
}

impl<'a> Digests<'a> {
    pub(crate) fn new(cx: &'a LlvmContext, module: Option<&'a ModuleSnapshot<'a>>) -> Self {
        Self { cx, module, known: HashMap::default() }
    }

    pub(crate) fn of(&mut self, root: Id) -> u64 {
        let mut path = Vec::new();
        let mut finished = self.enter(root, &mut path);
        while let Some(visit) = path.last_mut() {
            if let Some(operand) = finished {
                visit.digest.add_operand(operand);
            }
            if let Some(operand) = visit.operands.next() {
                finished = self.enter(operand, &mut path);
            } else {
                self.known.insert(visit.id, visit.digest);
                finished = path.pop().map(|visit| visit.digest);
            }
        }
        finished.map_or(0, |digest| digest.value.value())
    }

    /// The digest of `id` if it is known; otherwise `id` joins the path.
    fn enter(&mut self, id: Id, path: &mut Vec<Visit>) -> Option<Digest> {
        let id = self.cx.current_id(id);
        if !id.is_node() {
            return Some(Digest::of(id.word()));
        }
        // What a node reads as while its operands are being walked.
        let unfinished = Digest { leads_to_cycle: true, ..Digest::default() };
        if let Err(known) = self.known.try_insert(id, unfinished) {
            return Some(*known.entry.get());
        }
        let (digest, operands) = self.own_part(id);
        path.push(Visit { id, digest, operands: operands.into_iter() });
        None
    }

    fn own_part(&self, id: Id) -> (Digest, Vec<Id>) {
        let cx = self.cx;
        let node = cx.node(id);
        if node.tag().kind() == NodeKind::Name {
            // Only its text matters, however it is kept.
            let mut digest = Digest::of(Tag::Name as u8);
            digest.add(false);
            digest.value.add_bytes(node.bytes());
            return (digest, Vec::new());
        }
        let mut digest = Digest::of(node.tag_number());
        if node.tag() == Tag::Global {
            let Some(entry) = self.module.and_then(|module| module.entry_by_id(id)) else {
                return (digest, Vec::new());
            };
            if !entry.record.name.is_none() {
                return (digest, vec![entry.record.name]);
            }
            entry.record.traits.words().into_iter().for_each(|word| digest.add(word));
            return (digest, operands_of_symbol(entry.record));
        }
        digest.add(node.is_distinct());
        let mut operands = Vec::new();
        for part in node.parts().take(node.head_count()) {
            match part {
                Part::Reference(operand) => operands.push(operand),
                Part::Plain(word) => digest.add(word),
            }
        }
        if node.holds_bytes() {
            digest.value.add_bytes(node.bytes());
        }
        if node.is_distinct() && DebugKind::of(node.tag()).is_some() {
            operands.retain(|&operand| !operand.is_node() || cx.node(operand).tag() == Tag::String);
        }
        (digest, operands)
    }
}

/// All that a symbol refers to but itself, in an order that depends only on the symbol.
pub(super) fn operands_of_symbol(record: &SymbolRecord) -> Vec<Id> {
    let mut operands = Vec::new();
    record
        .clone()
        .visit_references(&mut |id| operands.extend((*id != record.global).then_some(*id)));
    operands
}
