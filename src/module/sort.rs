//! An order for a module that does not depend on the order in which it was built.

use ahash::RandomState;
use hashbrown::HashSet;

use super::digest::{Digests, operands_of_symbol};
use super::flags::FLAGS;
use super::{ModuleRef, ModuleSnapshot, SymbolEntry};
use crate::Result;
use crate::store::Id;

/// The named metadata whose order means nothing to LLVM.
const UNORDERED_LISTS: [&[u8]; 3] = [FLAGS, b"llvm.dbg.cu", b"llvm.ident"];

impl ModuleRef<'_> {
    /// Orders the module so that it is written the same, whichever threads built it and when.
    ///
    /// Named symbols are sorted by name. The others follow by first use, and then by content.
    /// Comdats follow their members. Lists of named metadata are sorted by name, flags by key, and
    /// `!llvm.dbg.cu` and `!llvm.ident` by content. Other lists, and assembly, keep their order.
    #[track_caller]
    pub fn sort_symbols(&self) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let snapshot = self.snapshot()?;
        let listed = self.sort_named_metadata()?;
        let (mut named, mut unnamed): (Vec<_>, Vec<_>) =
            snapshot.all_symbols().partition(|entry| !entry.record.name.is_none());
        named.sort_unstable_by_key(|entry| entry.name());

        let mut uses = FirstUses::new(&snapshot, unnamed.len());
        let global_of = |entry: &SymbolEntry<'_>| entry.record.global;
        uses.walk(named.iter().map(global_of).chain(listed));
        unnamed.retain(|entry| !uses.seen.contains(&global_of(entry)));
        let mut digests = Digests::new(&snapshot);
        unnamed.sort_by_cached_key(|entry| digests.of(global_of(entry)));
        uses.walk(unnamed.iter().map(global_of));

        let mut data = self.lock()?;
        for global in named.iter().map(global_of).chain(uses.unnamed) {
            if let Some((index, _)) = self.cx.symbol_in(&data, global) {
                data.symbol_mut(index).rank = data.next_rank();
            }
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
