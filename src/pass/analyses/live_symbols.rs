//! `live-symbols`: what can be reached from the symbols that a module must keep.

use ahash::AHashMap;
use smallvec::SmallVec;

use super::uses::Reach;
use crate::ir::module::{ModuleData, SymbolRecord};
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::store::Id;
use crate::{Global, LlvmContext, Result, SymbolKind};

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
        let (cx, module) = (run.context(), run.module()?);
        let module = module.lock()?;
        let comdats = comdats_by_index(cx, &module);
        let mut members = AHashMap::<Id, SmallVec<Id, 4>>::new();
        let comdat_at = |index: u32| comdats.get(index as usize).filter(|name| !name.is_none());
        for (index, record) in module.symbols() {
            if let Some(&comdat) = comdat_at(index) {
                members.entry(comdat).or_default().push(record.global);
            }
        }
        let is_exported = |record: &SymbolRecord| {
            !record.is_declaration() && !record.traits.linkage.is_discardable_if_unused()
        };
        let mut live = Reach::new(cx, &module, is_exported);
        while let Some((index, _)) = live.next_symbol() {
            if let Some(others) = comdat_at(index).and_then(|comdat| members.remove(comdat)) {
                others.into_iter().for_each(|member| live.add(member));
            }
        }
        let mut dead: Vec<_> = live.missing().collect();
        dead.sort_by_key(|record| (record.traits.kind as u8, record.rank));
        self.dead = dead.into_iter().map(|record| cx.handle(record.global)).collect();
        Ok(Preserved::all())
    }
}

/// An alias is in the comdat of what it points into. Empty if the module has no comdat.
fn comdats_by_index(cx: &LlvmContext, module: &ModuleData) -> Vec<Id> {
    if module.symbols().all(|(_, record)| record.comdat.is_none()) {
        return Vec::new();
    }
    let mut comdats = vec![Id::NONE; module.index_bound()];
    module.symbols().for_each(|(index, record)| comdats[index as usize] = record.comdat);
    let is_alias = |(_, record): &(u32, &SymbolRecord)| record.traits.kind == SymbolKind::Alias;
    let mut is_followed = vec![false; comdats.len()];
    let mut chain = Vec::new();
    for alias in module.symbols().filter(is_alias) {
        let mut link = Some(alias);
        while let Some((index, record)) = link.filter(is_alias)
            && !std::mem::replace(&mut is_followed[index as usize], true)
        {
            chain.push(index);
            link = cx.symbol_in(module, cx.base_of_address(record.initializer));
        }
        let comdat = link.map_or(Id::NONE, |(index, _)| comdats[index as usize]);
        chain.drain(..).for_each(|index| comdats[index as usize] = comdat);
    }
    comdats
}
