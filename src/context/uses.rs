//! Who uses what. Nothing is recorded until somebody asks, and then only what is new each time.
//!
//! An entry is never corrected when its user changes, so whoever reads one checks it first, and
//! drops it if it no longer holds.
//! This lock is taken before a module's.

use std::ops::ControlFlow;

use ahash::RandomState;
use hashbrown::{HashMap, HashSet};

use super::LlvmContext;
use crate::ir::changes::{Change, SymbolPart};
use crate::ir::kind::NodeKind;
use crate::ir::module::ModuleData;
use crate::ir::node::Node;
use crate::store::{Id, IdMap, Scan, capacity_bytes};

const NO_ENTRY: u32 = u32::MAX;

/// Whose uses are recorded. Each level costs several times the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Coverage {
    /// Globals, and the constants that can hold one.
    #[default]
    Addresses,
    /// Metadata nodes too.
    Metadata,
    Everything,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// A word of a node.
    Operand { user: Id, position: u32 },
    /// A part of a symbol, as it was when it was read for the `reading`th time.
    Symbol { global: Id, part: SymbolPart, reading: u32 },
    /// An operand of named metadata, which [`UseIndex::listing`] describes.
    Listed(u32),
}

const _: () = assert!(size_of::<Use>() == 12);

/// A place in a module's named metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Listing {
    pub(crate) module: Id,
    pub(crate) list: Id,
    position: u32,
}

impl Listing {
    /// The node that is there now.
    pub(crate) fn node(self, cx: &LlvmContext, module: &ModuleData) -> Option<Id> {
        module.named_list(self.list).get(self.position as usize).map(|node| cx.current_id(*node))
    }
}

#[derive(Default)]
pub(crate) struct UseIndex {
    coverage: Coverage,
    scan: Scan,
    /// By node: its newest entry.
    heads: IdMap,
    /// The same for values that have no node.
    immediate_heads: HashMap<Id, u32, RandomState>,
    /// Each use, with the entry before it.
    entries: Vec<(Use, u32)>,
    /// The values that have had entries since the last compaction.
    values: Vec<Id>,
    /// How many entries have since come from reading a part again. About as many no longer hold.
    repeated: usize,
    listings: Vec<Listing>,
    known_modules: HashSet<Id, RandomState>,
    knows_all_modules: bool,
    /// By global: how often each part of its symbol has been read.
    readings: HashMap<Id, [u32; 2], RandomState>,
    /// Nodes that no module reaches. Emptied when one of them gets a user.
    pub(crate) unreached: HashSet<Id, RandomState>,
    /// The ids that were forwarded last, in order.
    pub(crate) forwarded: Vec<Id>,
    /// Forwarded ids that nodes still hold.
    pub(crate) outdated: Vec<Id>,
    /// By wide aggregate: how far its leading elements are known to be plain, and to be equal.
    pub(crate) aggregate_progress: HashMap<Id, [usize; 2], RandomState>,
}

impl UseIndex {
    pub(crate) fn heap_bytes(&self) -> usize {
        size_of::<Self>()
            + self.heads.heap_bytes()
            + self.immediate_heads.allocation_size()
            + capacity_bytes(&self.entries)
            + capacity_bytes(&self.values)
            + capacity_bytes(&self.listings)
            + capacity_bytes(&self.forwarded)
            + self.known_modules.allocation_size()
            + self.unreached.allocation_size()
            + self.readings.allocation_size()
            + self.aggregate_progress.allocation_size()
    }

    /// Records the operands of the nodes that are new, for `value` among others.
    pub(crate) fn read_nodes(&mut self, cx: &LlvmContext, value: Id) {
        let needed = cx.coverage_for(value);
        if needed > self.coverage {
            *self = Self { coverage: needed, ..Self::default() };
        }
        self.read_new_nodes(cx);
    }

    pub(crate) fn read_new_nodes(&mut self, cx: &LlvmContext) {
        let coverage = self.coverage;
        let can_use = |kind: NodeKind| match kind {
            NodeKind::Location => coverage > Coverage::Addresses,
            kind => kind.is_metadata_node() || kind.can_hold_address() && kind != NodeKind::Global,
        };
        let mut scan = std::mem::take(&mut self.scan);
        cx.store.scan(
            &mut scan,
            |kind| can_use(NodeKind::ALL[kind]),
            |user, node| {
                let node = Node::from(node);
                let is_plain_list =
                    node.tag().kind().can_hold_address() && !node.may_hold_address();
                if !can_use(node.tag().kind()) || is_plain_list && coverage < Coverage::Everything {
                    return;
                }
                for (position, operand) in node.references() {
                    let is_outdated = cx.current_id(operand) != operand;
                    if is_outdated {
                        self.outdated.push(operand);
                    }
                    if is_outdated || cx.coverage_for(operand) <= coverage {
                        self.add(operand, Use::Operand { user, position: position as u32 });
                    }
                }
            },
        );
        self.scan = scan;
    }

    /// Records what has changed in any module. Those that have not changed cost nothing.
    pub(crate) fn read_modules(&mut self, cx: &LlvmContext) {
        let all = !std::mem::replace(&mut self.knows_all_modules, true);
        cx.records().modules.visit_changed(all, |id, module| self.read_module(cx, id, module));
    }

    /// Records what has changed in the module `id`.
    pub(crate) fn read_module(&mut self, cx: &LlvmContext, id: Id, module: &mut ModuleData) {
        for change in module.take_changes(self.known_modules.insert(id)) {
            match change {
                Change::Symbol { index, part } => self.read_part(cx, module, index, part),
                Change::Listed { list, position } => {
                    let listing = Listing { module: id, list, position };
                    if let Some(node) = listing.node(cx, module)
                        && cx.coverage_for(node) <= self.coverage
                    {
                        self.add(node, Use::Listed(self.listings.len() as u32));
                        self.listings.push(listing);
                    }
                }
            }
        }
        if 2 * self.repeated > self.entries.len() {
            self.compact(cx);
        }
    }

    fn read_part(&mut self, cx: &LlvmContext, module: &mut ModuleData, at: u32, part: SymbolPart) {
        let Some(global) = module.symbol(at).map(|record| record.global) else { return };
        let count = &mut self.readings.entry(global).or_default()[part as usize];
        *count = count.wrapping_add(1);
        let (reading, before) = (*count, self.entries.len());
        let entry = Use::Symbol { global, part, reading };
        module.read_part(at, part, |operand| {
            let operand = cx.current_id(operand);
            let is_covered = !operand.is_none() && cx.coverage_for(operand) <= self.coverage;
            if is_covered && operand != global && self.uses(operand).next() != Some(entry) {
                self.add(operand, entry);
            }
        });
        if reading > 1 {
            self.repeated += self.entries.len() - before;
        }
    }

    /// Keeps only the entries that hold.
    fn compact(&mut self, cx: &LlvmContext) {
        let mut kept = Vec::new();
        for value in std::mem::take(&mut self.values) {
            let uses = self.uses(value).filter(|entry| self.holds(cx, value, *entry));
            kept.extend(uses.map(|entry| (value, entry)));
            self.set_head(value, NO_ENTRY);
        }
        self.entries.clear();
        self.repeated = 0;
        kept.into_iter().rev().for_each(|(value, entry)| self.add(value, entry));
    }

    /// Shows `visit` the uses of `value`, newest first, until it breaks. It answers whether a use
    /// is still true, which for a symbol or a list only the module can tell.
    pub(crate) fn visit_uses<T>(
        &mut self,
        cx: &LlvmContext,
        value: Id,
        mut visit: impl FnMut(&Self, Use) -> ControlFlow<T, bool>,
    ) -> ControlFlow<T> {
        let (mut last_kept, mut next) = (NO_ENTRY, self.head(value));
        while let Some(&(entry, before)) = self.entries.get(next as usize) {
            if self.holds(cx, value, entry) && visit(self, entry)? {
                last_kept = next;
            } else if let Some((_, link)) = self.entries.get_mut(last_kept as usize) {
                *link = before;
            } else {
                self.set_head(value, before);
            }
            next = before;
        }
        ControlFlow::Continue(())
    }

    pub(crate) fn listing(&self, number: u32) -> Listing {
        self.listings[number as usize]
    }

    /// Newest first, and perhaps no longer true.
    pub(crate) fn uses(&self, value: Id) -> impl Iterator<Item = Use> {
        let mut next = self.head(value);
        std::iter::from_fn(move || {
            let (entry, before) = self.entries.get(next as usize)?;
            next = *before;
            Some(*entry)
        })
    }

    /// Whether an entry of `value` still holds. A symbol may have been erased, or a list changed, all
    /// the same.
    pub(crate) fn holds(&self, cx: &LlvmContext, value: Id, entry: Use) -> bool {
        match entry {
            Use::Operand { user, position } => {
                let operand = cx.node(user).reference_at(position as usize);
                cx.current_id(user) == user && cx.current_id(operand) == cx.current_id(value)
            }
            Use::Symbol { global, part, reading } => {
                self.readings.get(&global).is_some_and(|counts| counts[part as usize] == reading)
            }
            Use::Listed(_) => true,
        }
    }

    /// Hands the entries of `old` that still hold to `new`, and adds those of nodes to `operands`.
    pub(crate) fn transfer(
        &mut self,
        cx: &LlvmContext,
        [old, new]: [Id; 2],
        operands: &mut Vec<(Id, u32)>,
    ) {
        let is_covered = cx.coverage_for(new) <= self.coverage;
        let mut next = self.heads.remove(old).unwrap_or(NO_ENTRY);
        while let Some(&(entry, before)) = self.entries.get(next as usize) {
            if self.holds(cx, old, entry) {
                if let Use::Operand { user, position } = entry {
                    operands.push((user, position));
                }
                if is_covered {
                    self.entries[next as usize].1 = self.replace_head(new, next);
                }
            }
            next = before;
        }
    }

    fn add(&mut self, value: Id, entry: Use) {
        let before = self.replace_head(value, self.entries.len() as u32);
        self.entries.push((entry, before));
    }

    fn head(&self, value: Id) -> u32 {
        let head = if value.is_node() {
            self.heads.get(value)
        } else {
            self.immediate_heads.get(&value).copied()
        };
        head.unwrap_or(NO_ENTRY)
    }

    /// Gives `value` a newest entry, and returns the one before.
    fn replace_head(&mut self, value: Id, head: u32) -> u32 {
        let before = self.head(value);
        if before == NO_ENTRY {
            self.values.push(value);
        }
        if self.unreached.contains(&value) {
            self.unreached = HashSet::default();
        }
        self.set_head(value, head);
        before
    }

    fn set_head(&mut self, value: Id, head: u32) {
        match (value.is_node(), head) {
            (true, NO_ENTRY) => _ = self.heads.remove(value),
            (true, _) => self.heads.insert(value, head),
            (false, _) => _ = self.immediate_heads.insert(value, head),
        }
    }
}

impl LlvmContext {
    #[inline]
    fn coverage_for(&self, value: Id) -> Coverage {
        match value.is_node().then(|| self.node(value)) {
            Some(node) if node.may_hold_address() => Coverage::Addresses,
            Some(node) if node.tag().is_metadata_node() => Coverage::Metadata,
            _ => Coverage::Everything,
        }
    }
}
