//! Replacing all uses of a value.
//!
//! The old id is forwarded first, so modules and bodies need no visit. Then each node that holds it
//! is patched in place, or rebuilt if its form may change. Either may merge it into another node,
//! whose users are then treated alike. Nothing recurses.

use ahash::AHashSet;

use crate::context::{Use, UseIndex};
use crate::ir::debug::DebugKind;
use crate::ir::kind::NodeKind;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{Constant, ErrorKind, Global, LlvmContext, Metadata, Result};

/// # Replacing, erasing and collecting
impl LlvmContext {
    /// Makes everything that uses `old` use `new`, and takes `old` out of its module.
    ///
    /// Each user ends up as if it had been built with `new`: it may fold, or merge with an equal
    /// one. Old handles carry on working, and [`current`](Self::current) gives their present form.
    ///
    /// It is an error if the types differ, if `new` holds `old`, or if another owner exists.
    ///
    /// ```
    /// let mut cx = llvm_context::LlvmContext::new();
    /// let global = cx.module(cx.add_module("demo"))?.add_variable("g", cx.i32_type())?;
    /// let table = cx.const_array(cx.ptr_type(), &[global.into()])?;
    ///
    /// cx.replace_global(global, cx.const_zero(cx.ptr_type())?)?;
    /// assert_eq!(cx.current(table)?, cx.const_zero(cx.type_of(table)?)?);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn replace_global(&mut self, old: Global, new: impl Into<Constant>) -> Result<()> {
        self.store.note_caller();
        self.exclusive()?;
        let (old, new) = (self.global_id(old)?, self.id(new.into())?);
        self.check_not_erased(old)?;
        self.check_not_erased(new)?;
        if old == new {
            return Ok(());
        }
        if self.type_id_of(old) != self.type_id_of(new) {
            let place = "the replacement";
            return Err(self.type_mismatch(place, self.type_id_of(old), self.type_id_of(new)));
        }
        if self.constant_holds(new, old) {
            return Err(ErrorKind::CircularReplacement.into());
        }
        self.note_replaced_callee(old, new);
        self.rewrite(|rewrite| {
            rewrite.check_wrappers(old, new)?;
            rewrite.cx.remove_symbol(old);
            rewrite.merge(old, new)
        })
    }

    /// Makes everything that uses the metadata node `old` use the node `new`, as
    /// [`replace_global`](Self::replace_global) does. `old` may be reserved and not yet filled.
    ///
    /// A uniqued node that becomes its own operand turns distinct. It is an error if `new` cannot
    /// stand where `old` does, or if another owner exists.
    #[track_caller]
    pub fn replace_metadata(&mut self, old: Metadata, new: Metadata) -> Result<()> {
        self.store.note_caller();
        self.exclusive()?;
        let (old, new) = (self.id(old)?, self.id(new)?);
        for (id, place) in [(old, "what is replaced"), (new, "the replacement")] {
            if !self.node(id).tag().is_metadata_node() {
                return Err(ErrorKind::NotAMetadataNode { place }.into());
            }
        }
        if old == new {
            return Ok(());
        }
        self.rewrite(|rewrite| {
            rewrite.check_debug_uses(old, new)?;
            rewrite.merge(old, new)
        })
    }

    /// [`replace_global`](Self::replace_global) for many pairs of one module's symbols, with no
    /// checks: each pair has one type, and no symbol that is replaced is in a second pair.
    pub(crate) fn merge_globals(&mut self, module: Id, pairs: &[(Id, Id)]) -> Result<()> {
        self.exclusive()?;
        let Some(&(first, _)) = pairs.first() else { return Ok(()) };
        self.outdate_callees();
        let home = self.module_by_id(module)?;
        let mut data = home.lock()?;
        pairs
            .iter()
            .for_each(|&(old, _)| _ = data.remove_symbol(&self.store, self.global_node(old).index));
        drop(data);
        drop(home);
        self.rewrite(|rewrite| {
            rewrite.index.read_nodes(rewrite.cx, first);
            pairs.iter().try_for_each(|&(old, new)| rewrite.merge_indexed(old, new))
        })
    }

    /// Runs `start`, follows all that it sets off, and then tells the value handles.
    pub(super) fn rewrite(
        &mut self,
        start: impl FnOnce(&mut Rewrite<'_>) -> Result<()>,
    ) -> Result<()> {
        // A callback that has just run may have entered through a shared handle, and stayed.
        self.exclusive()?;
        let index = self.records().uses.lock().take().unwrap_or_default();
        let mut rewrite = Rewrite { cx: self, index, forwarded: Vec::new() };
        let result = start(&mut rewrite).and_then(|()| rewrite.finish());
        let Rewrite { index, forwarded, .. } = rewrite;
        *self.records().uses.lock() = Some(index);
        let _panic = self.tell_replaced(&forwarded);
        result
    }

    fn constant_holds(&self, constant: Id, global: Id) -> bool {
        if self.node(constant).tag() == Tag::Global {
            return false;
        }
        let (mut pending, mut seen) = (vec![constant], AHashSet::new());
        while let Some(id) = pending.pop() {
            let node = self.node(id);
            if node.may_hold_address() && node.tag() != Tag::Global {
                pending.extend(node.references().map(|(_, id)| id).filter(|id| seen.insert(*id)));
            }
        }
        seen.contains(&global)
    }
}

pub(super) struct Rewrite<'a> {
    pub(super) cx: &'a mut LlvmContext,
    pub(super) index: Box<UseIndex>,
    forwarded: Vec<Id>,
}

impl Rewrite<'_> {
    /// From now on `old` stands for `new`. Its users are seen to by `finish`.
    pub(super) fn merge(&mut self, old: Id, new: Id) -> Result<()> {
        self.index.read_nodes(self.cx, old);
        self.merge_indexed(old, new)
    }

    /// As `merge`, when the index already has the users of `old`.
    pub(super) fn merge_indexed(&mut self, old: Id, new: Id) -> Result<()> {
        self.cx.exclusive()?.forward(old, new);
        self.index.outdated.push(old);
        self.index.forwarded.push(old);
        self.forwarded.push(old);
        Ok(())
    }

    /// The nodes that hold `value`, each with the position.
    pub(super) fn operand_uses(&mut self, value: Id) -> Vec<(Id, usize)> {
        self.index.read_nodes(self.cx, value);
        let uses = self.index.uses(value).filter(|entry| self.index.holds(self.cx, value, *entry));
        uses.filter_map(|entry| match entry {
            Use::Operand { user, position } => Some((user, position as usize)),
            Use::Symbol { .. } | Use::Listed(_) => None,
        })
        .collect()
    }

    fn finish(&mut self) -> Result<()> {
        let mut operands = Vec::new();
        while let Some(old) = self.index.outdated.pop() {
            // If `new` merges meanwhile, its turn is yet to come, and it has these entries by then.
            let new = self.cx.current_id(old);
            self.index.transfer(self.cx, [old, new], &mut operands);
            // By position too, so that a wide node is walked forwards.
            operands.sort_unstable_by_key(|(user, position)| (user.word(), *position));
            for uses in operands.chunk_by(|a, b| a.0 == b.0) {
                self.update(uses[0].0, uses.iter().map(|(_, position)| *position as usize), new)?;
            }
            operands.clear();
            if self.index.outdated.is_empty() {
                // A fold may have copied an operand that was not patched yet.
                self.index.read_new_nodes(self.cx);
            }
        }
        Ok(())
    }

    /// Brings up to date a node that should have `new` at `positions`.
    fn update(&mut self, user: Id, positions: impl Iterator<Item = usize>, new: Id) -> Result<()> {
        if self.cx.current_id(user) != user {
            return Ok(());
        }
        // A fold that runs into a limit is left undone, since there is no going back.
        if self.may_change_form(user)
            && let Ok(rebuilt) = self.cx.rebuild_with_current_operands(user)
        {
            return if rebuilt == user { Ok(()) } else { self.merge(user, rebuilt) };
        }
        self.patch(user, positions, new)
    }

    pub(super) fn patch(
        &mut self,
        user: Id,
        positions: impl Iterator<Item = usize>,
        new: Id,
    ) -> Result<()> {
        if new == user {
            self.cx.exclusive()?.make_distinct(user);
        }
        let equal = self.cx.exclusive()?.patch(user, positions.map(|position| (position, new)));
        equal.map_or(Ok(()), |equal| self.merge(user, equal))
    }

    /// A wrapper cannot hold just any pointer, so each is tried before anything changes.
    fn check_wrappers(&mut self, old: Id, new: Id) -> Result<()> {
        for (user, position) in self.operand_uses(old) {
            let node = self.cx.node(user);
            if node.tag().needs_global() && self.cx.node(new).tag() != Tag::Global {
                return Err(invalid_replacement(
                    "a `blockaddress`, `dso_local_equivalent` or `no_cfi` names the global, \
                     so only another global can replace it",
                ));
            } else if node.tag() == Tag::DsoLocalEquivalent {
                self.cx.const_dso_local_equivalent(self.cx.handle(new))?;
            } else if node.tag().kind() == NodeKind::Wrapper {
                let mut copy = node.copy();
                copy.set_reference(position, new);
                self.cx.rebuild_constant(&copy)?;
            }
        }
        Ok(())
    }

    fn check_debug_uses(&mut self, old: Id, new: Id) -> Result<()> {
        use DebugKind::*;
        let uses = self.operand_uses(old);
        let kind_of = |id| DebugKind::of(self.cx.node(id).tag());
        // Instructions, symbols and modules hold these where no other kind may stand.
        if let Some(
            kind @ (Location
            | AssignId
            | LocalVariable
            | Label
            | Expression
            | Subprogram
            | CompileUnit
            | GlobalVariableExpression),
        ) = kind_of(old)
            && kind_of(new) != Some(kind)
        {
            return Err(invalid_replacement(format!(
                "only another `{kind}` can replace a `{kind}`"
            )));
        }
        for (user, position) in uses {
            let Some(kind) = kind_of(user) else { continue };
            let mut fields = kind.layout().fields.iter();
            if let Some(spec) = fields.find(|spec| spec.word() == position)
                && crate::verify::field_takes(self.cx, spec, old)
                && !crate::verify::field_takes(self.cx, spec, new)
            {
                let (field, expected) = (spec.field, spec.ty.description().into());
                return Err(ErrorKind::InvalidDebugField { kind, field, expected }.into());
            }
        }
        Ok(())
    }
}

#[cold]
fn invalid_replacement(reason: impl Into<String>) -> crate::Error {
    ErrorKind::InvalidReplacement { reason: reason.into() }.into()
}
