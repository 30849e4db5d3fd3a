//! A number for a symbol's content, the same in every run and on every machine. It orders the
//! symbols that have neither a name nor a user.
//!
//! Metadata is ordered by comparing it instead, which sees into cycles. That would not do here: two
//! links of one long chain of symbols differ only at its end.
//!
//! An operand that leads to a cycle counts only as being there: its digest would otherwise depend
//! on where the walk entered the cycle.

use ahash::RandomState;
use hashbrown::HashMap;

use super::ModuleSnapshot;
use crate::ir::module::SymbolRecord;
use crate::ir::tag::Tag;
use crate::store::Id;

pub(super) struct Digests<'a> {
    module: &'a ModuleSnapshot<'a>,
    known: HashMap<Id, Digest, RandomState>,
}

#[derive(Clone, Copy)]
struct Digest {
    value: u64,
    leads_to_cycle: bool,
}

struct Visit {
    id: Id,
    digest: Digest,
    operands: std::vec::IntoIter<Id>,
}

impl Digest {
    /// What a node reads as while its operands are being walked.
    const UNFINISHED: Self = Self { value: 0, leads_to_cycle: true };

    fn of(value: impl Into<u64>) -> Self {
        Self { value: value.into(), leads_to_cycle: false }
    }

    fn add(&mut self, word: impl Into<u64>) {
        self.value =
            (self.value.rotate_left(29) ^ word.into()).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ 1;
    }

    fn add_operand(&mut self, operand: Self) {
        self.leads_to_cycle |= operand.leads_to_cycle;
        self.add(if operand.leads_to_cycle { 1 } else { operand.value });
    }
}

impl<'a> Digests<'a> {
    pub(super) fn new(module: &'a ModuleSnapshot<'a>) -> Self {
        Self { module, known: HashMap::default() }
    }

    pub(super) fn of(&mut self, root: Id) -> u64 {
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
        finished.map_or(0, |digest| digest.value)
    }

    /// The digest of `id` if it is known; otherwise `id` joins the path.
    fn enter(&mut self, id: Id, path: &mut Vec<Visit>) -> Option<Digest> {
        let id = self.module.context().current_id(id);
        if !id.is_node() {
            return Some(Digest::of(id.word()));
        }
        if let Err(known) = self.known.try_insert(id, Digest::UNFINISHED) {
            return Some(*known.entry.get());
        }
        let (digest, operands) = self.own_part(id);
        path.push(Visit { id, digest, operands: operands.into_iter() });
        None
    }

    fn own_part(&self, id: Id) -> (Digest, Vec<Id>) {
        let node = self.module.context().node(id);
        let mut digest = Digest::of(node.tag_number());
        if node.tag() == Tag::Global {
            let Some(entry) = self.module.entry_by_id(id) else { return (digest, Vec::new()) };
            if !entry.record.name.is_none() {
                return (digest, vec![entry.record.name]);
            }
            entry.record.traits.words().into_iter().for_each(|word| digest.add(word));
            return (digest, operands_of_symbol(entry.record));
        }
        digest.add(node.is_distinct());
        let words = if node.holds_bytes() { node.prefix() } else { node.words() };
        let mut references = node.tag().references().positions(words.len()).peekable();
        let mut operands = Vec::new();
        for (position, &word) in words.iter().enumerate() {
            match references.next_if_eq(&position) {
                Some(_) => operands.push(Id::from_word(word)),
                None => digest.add(word),
            }
        }
        if node.holds_bytes() {
            node.bytes().iter().for_each(|&byte| digest.add(byte));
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
