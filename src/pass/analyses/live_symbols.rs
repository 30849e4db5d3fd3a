//! `live-symbols`: what can be reached from the symbols that a module must keep.

use ahash::AHashMap;
use smallvec::SmallVec;

use super::{address_holder, visit_operands, visit_used_constants};
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::store::{Id, IdSet};
use crate::{Global, ModuleSnapshot, Result, SymbolEntry, SymbolKind};

/// The analysis `live-symbols`.
///
/// A definition that other modules may rely on is live. So is all that a live symbol uses, and all
/// that shares its comdat. A mention in metadata is not a use.
#[derive(Default)]
pub struct LiveSymbols {
    dead: Vec<Global>,
}

impl LiveSymbols {
    /// The symbols that are not live, in the module's order.
    pub fn dead(&self) -> &[Global] {
        &self.dead
    }
}

impl DeclaredPass for LiveSymbols {
    fn info() -> PassInfo {
        let name = "Symbols that the exported ones reach";
        PassInfo::analysis("live-symbols", name, |_| Ok(Self::default())).build()
    }
}

impl Pass for LiveSymbols {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let (cx, module) = (run.context(), run.module()?.snapshot()?);
        let comdats = comdats_by_position(&module);
        let mut members = AHashMap::<Id, SmallVec<[Id; 4]>>::new();
        let (mut seen, mut pending) = (IdSet::default(), Vec::new());
        for (entry, &comdat) in module.all_symbols().zip(&comdats) {
            let record = entry.record;
            if !comdat.is_none() {
                members.entry(comdat).or_default().push(record.global);
            }
            if !record.is_declaration() && !record.traits.linkage.is_discardable_if_unused() {
                seen.insert(record.global);
                pending.push(record.global);
            }
        }
        while let Some(id) = pending.pop() {
            let mut reach = |id| {
                if !seen.contains(id) {
                    pending.extend(address_holder(cx, id).filter(|&id| seen.insert(id)));
                }
            };
            let Some(entry) = module.entry_if_global(id) else {
                visit_operands(cx, id, reach);
                continue;
            };
            visit_used_constants(entry.record, &mut reach);
            let comdat = comdats[entry.position()];
            if !comdat.is_none() {
                members.remove(&comdat).into_iter().flatten().for_each(reach);
            }
        }
        let dead = module.all_symbols().filter(|entry| !seen.contains(entry.record.global));
        self.dead = dead.map(SymbolEntry::global).collect();
        Ok(Preserved::all())
    }
}

/// An alias is in the comdat of what it points into.
fn comdats_by_position(module: &ModuleSnapshot<'_>) -> Vec<Id> {
    let cx = module.context();
    let mut comdats: Vec<_> = module.all_symbols().map(|entry| entry.record.comdat).collect();
    let mut is_followed = vec![false; comdats.len()];
    let mut chain = Vec::new();
    for alias in module.symbols(SymbolKind::Alias) {
        let mut link = Some(alias);
        while let Some(entry) = link.filter(|entry| entry.kind() == SymbolKind::Alias)
            && !std::mem::replace(&mut is_followed[entry.position()], true)
        {
            chain.push(entry.position());
            link = module.entry_if_global(cx.base_of_address(entry.record.initializer));
        }
        let comdat = link.map_or(Id::NONE, |entry| comdats[entry.position()]);
        chain.drain(..).for_each(|position| comdats[position] = comdat);
    }
    comdats
}

impl crate::LlvmContext {
    /// What is left of an address without its casts and offsets.
    pub(in crate::pass) fn base_of_address(&self, address: Id) -> Id {
        let mut base = self.current_id(address);
        while let Some(operand) = self.expression(base).and_then(|it| it.operands().words().first())
        {
            base = self.current_id(Id::from_word(*operand));
        }
        base
    }
}
