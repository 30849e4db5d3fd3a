//! An order for a module that does not depend on the order in which it was built.

use std::cmp::Ordering::Equal;

use ahash::RandomState;
use hashbrown::HashSet;

use super::digest::{Digests, operands_of_symbol};
use super::{ModuleRef, ModuleSnapshot, SymbolEntry};
use crate::Result;
use crate::ir::module_flag::FLAGS;
use crate::store::Id;

/// The named metadata whose order means nothing to LLVM.
const UNORDERED_LISTS: [&[u8]; 3] = [FLAGS, b"llvm.dbg.cu", b"llvm.ident"];

impl ModuleRef<'_> {
    /// Orders the module so that it is written the same, whichever threads built it and when.
    ///
    /// Named symbols are sorted by name. The others follow by first use, and then by content.
    /// Comdats follow their members. Lists of named metadata are sorted by name, flags by key, and
    /// `!llvm.dbg.cu`, `!llvm.ident` and a variable's `!dbg` attachments by content. Other lists, and
    /// assembly, keep their order.
    #[track_caller]
    pub fn sort_symbols(&self) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.sort_descriptions()?;
        let listed = self.sort_named_metadata()?;
        let order = self.snapshot()?.symbol_order(listed);
        let mut data = self.lock()?;
        for global in order {
            if let Some((index, _)) = self.cx.symbol_in(&data, global) {
                data.symbol_mut(index).rank = data.next_rank();
            }
        }
        Ok(())
    }

    /// Sorts the `!dbg` attachments of each variable, since threads may share a private constant.
    fn sort_descriptions(&self) -> Result<()> {
        let (cx, dbg) = (self.cx, self.cx.intern_name(b"dbg")?);
        let (mut data, mut order) = (self.lock()?, cx.content_order());
        let is_description = |attachment: &&(Id, Id)| attachment.0 == dbg;
        let shared = data.symbols().filter(|(_, record)| {
            record.attachments().iter().filter(is_description).nth(1).is_some()
        });
        for index in shared.map(|(index, _)| index).collect::<Vec<_>>() {
            let attachments = &mut data.symbol_mut(index).rare.get_or_insert_default().attachments;
            let descriptions = attachments.as_slice().iter().filter(is_description);
            let mut nodes: Vec<_> = descriptions.map(|(_, node)| *node).collect();
            nodes.sort_by(|a, b| order.compare(*a, *b));
            attachments.remove_kind(dbg);
            nodes.into_iter().for_each(|node| attachments.push(dbg, node));
        }
        Ok(())
    }

    /// Returns the operands of all lists, in their new order.
    fn sort_named_metadata(&self) -> Result<Vec<Id>> {
        let (cx, mut data) = (self.cx, self.lock()?);
        let mut lists: Vec<_> = data.named_lists_mut().drain().collect();
        lists.sort_unstable_by_key(|(name, _)| cx.name(*name));
        let mut operands = Vec::new();
        for (name, list) in &mut lists {
            if UNORDERED_LISTS.contains(&cx.name(*name)) {
                cx.sort_by_content(&mut list.operands);
                list.operands.sort_by_cached_key(|&node| cx.flag_key(node));
            }
            operands.extend(&list.operands);
            list.rank = data.next_rank();
        }
        data.named_lists_mut().extend(lists);
        Ok(operands)
    }
}

impl ModuleSnapshot<'_> {
    /// Every global, in the order of `sort_symbols`. `listed` is walked after the named symbols.
    pub(crate) fn symbol_order(&self, listed: Vec<Id>) -> Vec<Id> {
        let (mut named, mut unnamed): (Vec<_>, Vec<_>) =
            self.all_symbols().partition(|entry| !entry.record.name.is_none());
        named.sort_unstable_by_key(|entry| entry.name());

        let mut uses = FirstUses::new(self, unnamed.len());
        let global_of = |entry: &SymbolEntry<'_>| entry.record.global;
        uses.walk(named.iter().map(global_of).chain(listed));
        unnamed.retain(|entry| !uses.seen.contains(&global_of(entry)));

        let cx = self.context();
        let (mut digests, mut order) = (Digests::new(cx, Some(self)), cx.content_order());
        let mut unused: Vec<_> =
            unnamed.iter().map(|entry| (digests.of(global_of(entry)), entry.record)).collect();
        // A digest sees little of debug info, so attachments break ties.
        unused.sort_by(|(a_digest, a), (b_digest, b)| {
            let pairs = a.attachments().iter().zip(b.attachments());
            let mut orders = pairs.map(|(a, b)| order.compare(a.1, b.1));
            a_digest.cmp(b_digest).then_with(|| orders.find(|it| it.is_ne()).unwrap_or(Equal))
        });
        uses.walk(unused.iter().map(|(_, record)| record.global));
        named.iter().map(global_of).chain(uses.unnamed).collect()
    }
}

/// A depth-first walk that lists the unnamed globals as it meets them.
struct FirstUses<'a> {
    module: &'a ModuleSnapshot<'a>,
    seen: HashSet<Id, RandomState>,
    unnamed: Vec<Id>,
    /// The walk ends once it has met this many.
    unnamed_count: usize,
}

impl<'a> FirstUses<'a> {
    fn new(module: &'a ModuleSnapshot<'a>, unnamed_count: usize) -> Self {
        Self { module, seen: HashSet::default(), unnamed: Vec::new(), unnamed_count }
    }

    fn walk(&mut self, roots: impl DoubleEndedIterator<Item = Id>) {
        let cx = self.module.context();
        let mut pending: Vec<_> = roots.rev().collect();
        while self.unnamed.len() < self.unnamed_count
            && let Some(id) = pending.pop()
        {
            let id = cx.current_id(id);
            if !id.is_node() || !self.seen.insert(id) {
                continue;
            }
            let start = pending.len();
            match self.module.entry_if_global(id) {
                Some(entry) => {
                    self.unnamed.extend(entry.record.name.is_none().then_some(id));
                    pending.extend(operands_of_symbol(entry.record));
                }
                None => pending.extend(cx.node(id).references().map(|(_, operand)| operand)),
            }
            pending[start..].reverse();
        }
    }
}
