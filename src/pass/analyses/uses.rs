//! What symbols use. Only globals and the constants that may hold one are followed, and a mention
//! in metadata is no use.

use crate::LlvmContext;
use crate::ir::body::{BodyData, Operand, ValueData};
use crate::ir::module::{ModuleData, SymbolKind, SymbolRecord};
use crate::store::{Id, IdSet};

/// How many words of a body are tested at once.
const LANES: usize = 16;
/// A body with fewer values is read instruction by instruction. Its words would name too many
/// types and debug variables for the first time, each of which has to be looked up.
const SEARCHED_FROM: usize = 1024;

/// Finds all that some symbols of a module use, directly or not.
///
/// Bodies are most of a module, so they are read last, and only while some symbol is missing.
pub(super) struct Reach<'a> {
    cx: &'a LlvmContext,
    module: &'a ModuleData,
    seen: IdSet,
    pending: Vec<Id>,
    /// Each with how many of its words have been read.
    bodies: Vec<(&'a BodyData, usize)>,
    missing_symbols: usize,
}

impl<'a> Reach<'a> {
    /// Starts from the symbols that `is_root` picks.
    pub(super) fn new(
        cx: &'a LlvmContext,
        module: &'a ModuleData,
        is_root: impl Fn(&SymbolRecord) -> bool,
    ) -> Self {
        let (seen, pending, bodies) = Default::default();
        let mut reach =
            Self { cx, module, seen, pending, bodies, missing_symbols: module.symbol_count() };
        for (_, root) in module.symbols().filter(|(_, record)| is_root(record)) {
            reach.seen.insert(root.global);
            reach.pending.push(root.global);
        }
        reach
    }

    /// Reaches `id`, if it may hold an address.
    #[inline]
    pub(super) fn add(&mut self, id: Id) {
        if !self.seen.contains(id)
            && let Some(holder) = address_holder(self.cx, id)
            && self.seen.insert(holder)
        {
            self.pending.push(holder);
        }
    }

    /// The next symbol that is reached, roots included, with its index.
    pub(super) fn next_symbol(&mut self) -> Option<(u32, &'a SymbolRecord)> {
        while self.missing_symbols > 0 {
            let Some(id) = self.pending.pop() else {
                let (body, from) = self.bodies.pop()?;
                self.read_body(body, from);
                continue;
            };
            let Some((index, record)) = self.cx.symbol_in(self.module, id) else {
                visit_operands(self.cx, id, |operand| self.add(operand));
                continue;
            };
            self.missing_symbols -= 1;
            if record.traits.kind == SymbolKind::Function {
                let rare = record.rare.iter();
                rare.flat_map(|it| [it.personality, it.prefix, it.prologue])
                    .for_each(|constant| self.add(constant));
                self.bodies.extend(record.body.as_deref().map(|body| (body, 0)));
            } else {
                self.add(record.initializer);
            }
            return Some((index, record));
        }
        None
    }

    /// The symbols that were not reached, in no useful order. Call it once there is no next symbol.
    pub(super) fn missing(&self) -> impl Iterator<Item = &'a SymbolRecord> {
        let records = self.module.symbols().map(|(_, record)| record);
        records.filter(|record| !self.seen.contains(record.global)).take(self.missing_symbols)
    }

    /// Reads on until a large body uses something new.
    ///
    /// Its words are a fraction of the size of its instructions, and hold every operand, so they are
    /// searched first. They also hold plain numbers and what erased instructions left behind, so a
    /// find counts only if it is sure to be an operand. In doubt, the instructions are read.
    fn read_body(&mut self, body: &'a BodyData, from: usize) {
        if body.values.len() < SEARCHED_FROM {
            return self.read_instructions(body);
        }
        let words = body.possible_operands();
        let Some(at) = self.find_new_holder(&words[from..]).map(|at| from + at) else {
            return;
        };
        if let Some(holder) = words[at].as_node()
            && body.evident_user(at).is_some_and(is_user)
        {
            self.add(holder);
            self.bodies.push((body, at + 1));
        } else {
            self.read_instructions(body);
        }
    }

    fn read_instructions(&mut self, body: &BodyData) {
        for user in body.values.iter().filter(|value| is_user(value)) {
            body.operands(user).iter().filter_map(|it| it.as_node()).for_each(|id| self.add(id));
        }
    }

    /// Where the first word is that may name a holder of an address that has not been seen.
    fn find_new_holder(&mut self, words: &[Operand]) -> Option<usize> {
        let (chunks, rest) = words.as_chunks::<LANES>();
        for (index, chunk) in chunks.iter().enumerate() {
            let is_node = |lane: usize| u16::from(chunk[lane].as_node().is_some()) << lane;
            let mut nodes = (0..LANES).fold(0, |nodes, lane| nodes | is_node(lane));
            while nodes != 0 {
                let lane = nodes.trailing_zeros() as usize;
                if chunk[lane].as_node().is_some_and(|id| self.is_new_holder(id)) {
                    return Some(index * LANES + lane);
                }
                nodes &= nodes - 1;
            }
        }
        let is_wanted = |word: &Operand| word.as_node().is_some_and(|id| self.is_new_holder(id));
        let at = rest.iter().position(is_wanted)?;
        Some(chunks.len() * LANES + at)
    }

    #[inline(always)]
    fn is_new_holder(&mut self, id: Id) -> bool {
        !self.seen.contains(id) && self.judge_unseen(id)
    }

    /// What leads to nothing new counts as seen from now on, so that it is looked up only once.
    #[inline(never)]
    fn judge_unseen(&mut self, id: Id) -> bool {
        let is_new = address_holder(self.cx, id).is_some_and(|holder| !self.seen.contains(holder));
        if !is_new {
            self.seen.insert(id);
        }
        is_new
    }
}

fn is_user(value: &ValueData) -> bool {
    value.place.block().is_some() && !value.only_describes()
}

/// The present form of `id`, if that is a global or a constant that may hold one.
#[inline(always)]
pub(in crate::pass) fn address_holder(cx: &LlvmContext, id: Id) -> Option<Id> {
    let id = cx.current_id(id);
    (id.is_node() && cx.node(id).may_hold_address()).then_some(id)
}

/// Calls `visit` on the operands of a constant. A global has none.
#[inline]
pub(in crate::pass) fn visit_operands(cx: &LlvmContext, constant: Id, mut visit: impl FnMut(Id)) {
    if let Some(constant) = cx.constant_view(constant) {
        constant.for_each_operand(|operand| {
            if operand.is_node() {
                visit(operand)
            }
        });
    }
}
