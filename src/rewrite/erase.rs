//! Erasing globals and removing modules.

use std::ops::ControlFlow::{Break, Continue};

use ahash::AHashSet;

use crate::context::{Use, UseIndex};
use crate::error::symbol_label;
use crate::ir::escape::name_for_message;
use crate::ir::module::ModuleData;
use crate::ir::node::Uniform;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{ErrorKind, Global, LlvmContext, Module, Result};

impl LlvmContext {
    /// Takes `global` out of its module, from any thread.
    ///
    /// It is an error, which names a user, if the rest of the module still reaches it, through
    /// metadata too. Constants that the module does not reach are no obstacle.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// let target = module.add_variable("target", cx.i32_type())?;
    /// let pointer = module.add_variable("pointer", cx.ptr_type())?;
    /// module.set_initializer(pointer, target)?;
    ///
    /// let refusal = cx.erase_global(target).unwrap_err();
    /// assert_eq!(refusal.to_string(), "@target cannot be erased while @pointer uses it");
    /// cx.erase_global(pointer)?;
    /// cx.erase_global(target)?;
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn erase_global(&self, global: Global) -> Result<()> {
        let global = self.global_id(global)?;
        self.check_unused(global)?;
        let cells = &self.records().value_cells;
        let _panic = self.tell_deleted(cells.take([global]));
        let was_there = self.remove_symbol(global);
        // Another thread may have made a value handle meanwhile.
        let _later_panic = self.tell_deleted(cells.take([global]));
        if was_there { Ok(()) } else { Err(ErrorKind::ErasedGlobal.into()) }
    }

    /// Takes globals out of their modules whatever uses them, so they may use each other.
    ///
    /// Where a metadata node held one it gets `null`; all other users get `poison`. It is an error
    /// if another owner exists.
    #[track_caller]
    pub fn discard_globals(&mut self, globals: &[Global]) -> Result<()> {
        self.store.note_caller();
        self.exclusive()?;
        if globals.is_empty() {
            return Ok(());
        }
        let check = |global: &Global| {
            let id = self.global_id(*global)?;
            self.check_not_erased(id).map(|()| id)
        };
        let globals = globals.iter().map(check).collect::<Result<Vec<Id>>>()?;
        let _panic = self.tell_deleted(self.records().value_cells.take(globals.iter().copied()));
        self.rewrite(|rewrite| {
            for global in globals {
                // It may be listed twice.
                if rewrite.cx.current_id(global) != global {
                    continue;
                }
                rewrite.cx.remove_symbol(global);
                let uses = rewrite.operand_uses(global);
                for &(user, position) in &uses {
                    let cx = &*rewrite.cx;
                    if cx.current_id(user) == user && cx.node(user).tag().is_metadata_node() {
                        rewrite.patch(user, std::iter::once(position), Id::NONE)?;
                    }
                }
                uses.iter().try_for_each(|(user, _)| rewrite.trim_debug_node(*user))?;
                let poison =
                    rewrite.cx.uniform_id(Uniform::Poison, rewrite.cx.type_id_of(global))?;
                rewrite.merge_indexed(global, poison)?;
            }
            Ok(())
        })
    }

    /// Removes a module with its symbols and bodies, from any thread. The constants and metadata
    /// that only it used stay until the next [`collect`](Self::collect).
    pub fn remove_module(&self, module: Module) -> Result<()> {
        let id = self.id(module)?;
        let (cells, shared) = (&self.records().value_cells, self.module_by_id(id)?);
        let values = |data: &ModuleData| {
            data.symbols().map(|(_, record)| record.global).chain([id]).collect::<Vec<_>>()
        };
        let watched = if cells.is_empty() { Vec::new() } else { values(&*shared.lock()?) };
        let _panic = self.tell_deleted(cells.take(watched));
        let removed =
            self.records().modules.remove(&self.store, id).ok_or(ErrorKind::RemovedModule)?;
        // Another thread may have made a value handle meanwhile.
        let watched = if cells.is_empty() { Vec::new() } else { values(&removed) };
        let _later_panic = self.tell_deleted(cells.take(watched));
        Ok(())
    }

    /// Returns whether the global was in its module.
    pub(super) fn remove_symbol(&self, global: Id) -> bool {
        let node = self.global_node(global);
        let removed = self.records().modules.get(node.module).and_then(|module| {
            let mut module = module.lock();
            module.symbol_if_still(node.index, global)?;
            module.remove_symbol(&self.store, node.index)
        });
        removed.is_some()
    }

    fn check_unused(&self, global: Id) -> Result<()> {
        let home = self.module_by_id(self.global_node(global).module)?;
        let mut index = self.records().uses.lock();
        let mut module = home.lock()?;
        let name = self.symbol_name(&module, global).ok_or(ErrorKind::ErasedGlobal)?;
        match self.find_user(index.get_or_insert_default(), &mut module, global) {
            Some(user) => Err(ErrorKind::GlobalInUse { global: symbol_label(name), user }.into()),
            None => Ok(()),
        }
    }

    /// Climbs from `global` through constants and metadata to something that `module` holds.
    ///
    /// A climb that finds nothing is remembered, so many globals can share the garbage above them.
    fn find_user(
        &self,
        index: &mut UseIndex,
        module: &mut ModuleData,
        global: Id,
    ) -> Option<String> {
        let module_id = self.global_node(global).module;
        let (mut pending, mut seen) = (vec![global], AHashSet::new());
        let (mut user, mut lists, mut is_reached_elsewhere) = (None, Vec::new(), false);
        while user.is_none()
            && let Some(value) = pending.pop()
        {
            index.read_nodes(self, value);
            index.read_module(self, module_id, module);
            index.unreached.insert(value);
            let found = index.visit_uses(self, value, |index, entry| match entry {
                Use::Operand { user, .. } => {
                    let is_new = !index.unreached.contains(&user) && seen.insert(user);
                    pending.extend(is_new.then_some(user));
                    Continue(true)
                }
                Use::Symbol { global: user, .. } => match self.symbol_name(module, user) {
                    Some(_) if user == global => Continue(true),
                    Some(name) => Break(symbol_label(name)),
                    None => {
                        let is_foreign = self.node(user).tag() == Tag::Global
                            && self.global_node(user).module != module_id;
                        is_reached_elsewhere |= is_foreign;
                        Continue(is_foreign)
                    }
                },
                Use::Listed(number) if index.listing(number).module == module_id => {
                    let listing = index.listing(number);
                    let holds = listing.node(self, module) == Some(value);
                    lists.extend(holds.then_some(listing.list));
                    Continue(holds)
                }
                Use::Listed(_) => {
                    is_reached_elsewhere = true;
                    Continue(true)
                }
            });
            user = found.break_value();
        }
        let list = lists.into_iter().min_by_key(|name| module.named_lists()[name].rank);
        let user = user.or_else(|| list.map(|name| name_for_message("!", self.name(name))));
        // The global is missing if the set was emptied meanwhile, as another thread can cause.
        if !index.unreached.remove(&global) || user.is_some() || is_reached_elsewhere {
            seen.iter().for_each(|id| _ = index.unreached.remove(id));
        }
        user
    }

    /// `None` unless `global` is one of the module's symbols.
    fn symbol_name(&self, module: &ModuleData, global: Id) -> Option<&[u8]> {
        self.symbol_in(module, global).map(|(_, record)| self.name(record.name))
    }
}
