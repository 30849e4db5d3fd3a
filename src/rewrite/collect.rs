//! Collection: mark what modules and tracking handles reach, and free the rest.

use std::time::Instant;

use crate::ir::tag::Tag;
use crate::store::{Id, Marks, Moves};
use crate::{LlvmContext, Result};

/// What [`LlvmContext::collect`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectReport {
    /// The nodes that nothing reached.
    pub nodes_freed: u64,
    /// The nodes that survive.
    pub nodes_kept: u64,
    /// By how much [`Stats::total_bytes`](crate::Stats::total_bytes) fell: what went back to the
    /// allocator, less what was taken from it. Zero if nearly everything survived.
    pub bytes_freed: u64,
}

impl LlvmContext {
    /// Frees all that no module and no [tracking handle](Self::track) reaches.
    ///
    /// Current handles to survivors stay valid and equal, and so do built-in types and small
    /// integers. All others, those that were replaced too, are refused from now on.
    ///
    /// # Errors
    /// [`SharedContext`](crate::ErrorKind::SharedContext) unless this is the only owner. In a pool,
    /// call it within [`SharedContext::exclusively`](crate::SharedContext::exclusively).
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
        let (start, mut panics) = (Instant::now(), Vec::new());
        let (before, moves) = loop {
            self.exclusive()?;
            if self.records().uses.lock().is_some() {
                // Finishes a replacement that ran out of room, so that no node holds a forwarded id.
                self.rewrite(|rewrite| {
                    rewrite.index.read_new_nodes(rewrite.cx);
                    Ok(())
                })?;
            }
            let (before, marks) = (self.stats(), self.mark());
            let is_dead = |id: Id| id.is_node() && !marks.contains(id);
            panics.push(self.tell_deleted(self.records().value_cells.take_where(is_dead)));
            // Even a callback that only reads can make nodes, which the marks would miss.
            if !panics[panics.len() - 1].has_called_back {
                let references = |tag, length| Tag::from_number(tag).references().positions(length);
                break (before, self.exclusive()?.compact(marks, references)?);
            }
        };
        self.follow_moves(&moves);
        drop(moves);

        let after = self.stats();
        let report = CollectReport {
            nodes_freed: (before.total().unique - after.total().unique).max(0).cast_unsigned(),
            nodes_kept: after.total().unique.cast_unsigned(),
            bytes_freed: (before.total_bytes() - after.total_bytes()).max(0).cast_unsigned(),
        };
        if let Some(profiler) = self.store.profiler() {
            let mut recording = profiler.recording.lock();
            recording.collections.add(start.elapsed());
            recording.collected_bytes += report.bytes_freed;
        }
        Ok(report)
    }

    /// Also brings the ids in modules up to date, since forwarded ones are about to go.
    fn mark(&self) -> Marks {
        let (mut marks, mut pending) = (self.store.no_marks(), Vec::new());
        let mut mark = |root: Id| {
            pending.extend(marks.insert(root).then_some(root));
            while let Some(id) = pending.pop() {
                self.node(id).push_references(&mut pending, |operand| marks.insert(operand));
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
        self.mark_keys(&mut marks);
        marks
    }

    /// A survivor may have a new id, so nothing may remember an old one.
    fn follow_moves(&self, moves: &Moves) {
        let records = self.records();
        records.modules.follow_moves(moves);
        records.value_cells.follow_moves(moves);
        let mut embedded = records.embedded_structs.lock();
        *embedded = embedded.iter().map(|id| moves.get(*id)).filter(|id| !id.is_none()).collect();
        *records.uses.lock() = None;
        self.forget_type_facts();
    }
}
