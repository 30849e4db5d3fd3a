//! Collection: mark what modules and tracking handles reach, and free the rest.

use crate::store::{Id, IdSet};
use crate::{LlvmContext, Result};

/// What [`LlvmContext::collect`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectReport {
    /// The nodes that nothing reached.
    pub nodes_freed: u64,
    /// The nodes that survive.
    pub nodes_kept: u64,
    /// By how much arenas and tables shrank.
    pub bytes_freed: u64,
}

impl LlvmContext {
    /// Frees all that no module and no [tracking handle](Self::track) reaches.
    ///
    /// Current handles to survivors stay valid and equal, and so do built-in types and small
    /// integers. All others, those that were replaced too, are refused from now on. It is an error
    /// if another owner exists.
    ///
    /// ```
    /// let mut cx = llvm_context::LlvmContext::new();
    /// let (prelude, scratch) = (cx.const_bytes("prelude")?, cx.const_bytes("scratch")?);
    /// let _pin = cx.track(prelude)?;
    ///
    /// assert_eq!(cx.collect()?.nodes_freed, 1);
    /// assert_eq!(cx.const_bytes("prelude")?, prelude);
    /// assert!(cx.type_of(scratch).is_err());
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn collect(&mut self) -> Result<CollectReport> {
        self.exclusive()?;
        if self.records().uses.lock().is_some() {
            // Finishes a replacement that ran out of room, so that no node holds a forwarded id.
            self.rewrite(|rewrite| {
                rewrite.index.read_new_nodes(rewrite.cx);
                Ok(())
            })?;
        }
        let live = self.mark();
        let is_dead = |id: Id| id.is_node() && !live.contains(id);
        let _panic = self.tell_deleted(self.records().value_cells.take_where(is_dead));

        self.forget_dead(&live);
        let (nodes_before, bytes_before) = self.size();
        self.exclusive()?.sweep(&live);
        let (nodes_kept, bytes_after) = self.size();
        Ok(CollectReport {
            nodes_freed: nodes_before - nodes_kept,
            nodes_kept,
            bytes_freed: bytes_before.saturating_sub(bytes_after),
        })
    }

    /// Also brings the ids in modules up to date, since forwarded ones are about to go.
    fn mark(&self) -> IdSet {
        let (mut live, mut pending) = (IdSet::default(), Vec::new());
        let mut mark = |root: Id| {
            pending.extend(live.insert(root).then_some(root));
            while let Some(id) = pending.pop() {
                let operands = self.node(id).references().map(|(_, operand)| operand);
                pending.extend(operands.filter(|operand| live.insert(*operand)));
            }
        };
        self.records().value_cells.tracked().into_iter().for_each(&mut mark);
        for (id, module) in self.records().modules.all() {
            mark(id);
            module.lock().visit_references(&mut |id| {
                *id = self.current_id(*id);
                mark(*id);
            });
        }
        live
    }

    /// Dead ids will be given out again, so nothing may remember one.
    fn forget_dead(&self, live: &IdSet) {
        let records = self.records();
        for keyed in [&records.keyed_structs, &records.keyed_metadata] {
            keyed.retain(|id| {
                *id = self.current_id(*id);
                live.contains(*id)
            });
        }
        let mut embedded = records.embedded_structs.lock();
        embedded.retain(|id| live.contains(*id));
        embedded.shrink_to_fit();
        *records.uses.lock() = None;
        self.forget_type_facts();
    }

    fn size(&self) -> (u64, u64) {
        self.store.usage().iter().fold((0, 0), |(nodes, bytes), kind| {
            (nodes + kind.nodes, bytes + kind.reserved_bytes + kind.table_bytes)
        })
    }
}
