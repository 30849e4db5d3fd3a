//! Who uses what. Nothing is recorded until somebody asks, and then only what is new each time.
//!
//! An entry is never corrected when its user changes, so whoever reads one checks it first.
//! This lock is taken before a module's.

use ahash::RandomState;
use hashbrown::{HashMap, HashSet};

use super::LlvmContext;
use crate::ir::kind::NodeKind;
use crate::ir::module::ModuleData;
use crate::store::{Id, IdMap, Scan};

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
    /// Any part of a symbol, as it was when it was read for the `reading`th time.
    Symbol { global: Id, reading: u32 },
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
    known_modules: HashSet<Id, RandomState>,
    /// By global: how often its symbol has been read.
    readings: HashMap<Id, u32, RandomState>,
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
            + crate::store::capacity_bytes(&self.entries)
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

    /// Records what the symbols of a module use, for those that may have changed.
    pub(crate) fn read_symbols(&mut self, cx: &LlvmContext, id: Id, module: &mut ModuleData) {
        let is_new = self.known_modules.insert(id);
        module.visit_touched_symbols(is_new, |record| {
            let global = record.global;
            let reading = *self.readings.entry(global).and_modify(|count| *count += 1).or_insert(0);
            let entry = Use::Symbol { global, reading };
            record.visit_references(&mut |operand| {
                let operand = cx.current_id(*operand);
                let is_covered = !operand.is_none() && cx.coverage_for(operand) <= self.coverage;
                if is_covered && operand != global && self.uses(operand).next() != Some(entry) {
                    self.add(operand, entry);
                }
            });
        });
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

    /// Whether an entry of `value` still holds. A symbol may have been erased all the same.
    pub(crate) fn holds(&self, cx: &LlvmContext, value: Id, entry: Use) -> bool {
        match entry {
            Use::Operand { user, position } => {
                let operand = cx.node(user).id_at(position as usize);
                cx.current_id(user) == user && cx.current_id(operand) == cx.current_id(value)
            }
            Use::Symbol { global, reading } => self.readings.get(&global) == Some(&reading),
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

    fn replace_head(&mut self, value: Id, head: u32) -> u32 {
        let before = self.head(value);
        if value.is_node() {
            self.heads.insert(value, head);
        } else {
            self.immediate_heads.insert(value, head);
        }
        before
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
