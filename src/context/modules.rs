//! The modules that a context owns.
//!
//! The table's lock is never held while a module's is taken.

use ahash::RandomState;
use hashbrown::HashMap;

use super::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::changes::ChangedModules;
use crate::ir::module::ModuleData;
use crate::ir::node::GlobalNode;
use crate::ir::tag::Tag;
use crate::store::{Id, Moves, Store};
use crate::sync::{Arc, Mutex};

pub(crate) type SharedModule = Arc<Mutex<ModuleData>>;

#[derive(Default)]
pub(crate) struct ModuleTable(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Each module with the number of those added before it.
    by_id: HashMap<Id, (u64, SharedModule), RandomState>,
    added: u64,
    /// Kept from the first time that somebody asks.
    changed: Option<ChangedModules>,
}

impl ModuleTable {
    pub(crate) fn insert(&self, id: Id, data: ModuleData) {
        let module = Arc::new(Mutex::new(data));
        let mut entries = self.0.lock();
        let age = entries.added;
        entries.added += 1;
        entries.by_id.insert(id, (age, module));
        if let Some(changed) = &entries.changed {
            changed.lock().insert(id);
        }
    }

    /// Visits the modules that are new or have changed since the last call, or else `all`, oldest
    /// first. `visit` takes their changes. The caller holds the index of uses.
    pub(super) fn visit_changed(&self, all: bool, mut visit: impl FnMut(Id, &mut ModuleData)) {
        let changed = self.0.lock().changed.get_or_insert_default().clone();
        let ids = std::mem::take(&mut *changed.lock());
        let modules = if all {
            self.all()
        } else {
            let entries = self.0.lock();
            by_age(ids.iter().filter_map(|id| entries.by_id.get_key_value(id)))
        };
        for (id, module) in modules {
            let mut module = module.lock();
            visit(id, &mut module);
            module.changes.announce_next(&changed, id);
        }
    }

    pub(crate) fn get(&self, id: Id) -> Option<SharedModule> {
        self.0.lock().by_id.get(&id).map(|(_, module)| module.clone())
    }

    /// Every module, oldest first.
    pub(crate) fn all(&self) -> Vec<(Id, SharedModule)> {
        by_age(self.0.lock().by_id.iter())
    }

    /// The index of uses, which the record of changes serves, is dropped at the same time.
    pub(crate) fn follow_moves(&self, moves: &Moves) {
        let mut entries = self.0.lock();
        entries.by_id = entries.by_id.drain().map(|(id, entry)| (moves.get(id), entry)).collect();
        entries.changed = None;
        drop(entries);
        for (_, module) in self.all() {
            let mut module = module.lock();
            module.visit_references(&mut |id| *id = moves.get(*id));
            module.changes = Default::default();
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let table = self.0.lock().by_id.allocation_size();
        table + self.all().iter().map(|(_, module)| module.lock().heap_bytes()).sum::<usize>()
    }

    /// Takes a module's content out. Threads that still hold the module find it removed.
    pub(crate) fn remove(&self, store: &Store, id: Id) -> Option<ModuleData> {
        let (_, module) = self.0.lock().by_id.remove(&id)?;
        let mut data = module.lock();
        let content = std::mem::take(&mut *data);
        data.is_removed = true;
        store.set_link(id, [id, Id::NONE]);
        content.symbols().for_each(|(_, record)| record.withdraw_name(store));
        drop(data);
        if let Some(changed) = &self.0.lock().changed {
            changed.lock().remove(&id);
        }
        Some(content)
    }
}

fn by_age<'a>(
    entries: impl Iterator<Item = (&'a Id, &'a (u64, SharedModule))>,
) -> Vec<(Id, SharedModule)> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort_unstable_by_key(|(_, (age, _))| *age);
    entries.into_iter().map(|(id, (_, module))| (*id, module.clone())).collect()
}

impl LlvmContext {
    /// Refuses a module that was removed, and a global that is no longer in its module.
    pub(crate) fn check_not_erased(&self, id: Id) -> Result<()> {
        let (modules, node) = (&self.records().modules, self.node(id));
        let is_erased = |global: GlobalNode| {
            let is_at =
                |module: SharedModule| module.lock().symbol_if_still(global.index, id).is_some();
            !modules.get(global.module).is_some_and(is_at)
        };
        if node.tag() == Tag::Module && modules.get(id).is_none() {
            Err(ErrorKind::RemovedModule.into())
        } else if node.read().is_some_and(is_erased) {
            Err(ErrorKind::ErasedGlobal.into())
        } else {
            Ok(())
        }
    }
}
