//! `unused-variables`: the local variables that nothing uses.

use super::{address_holder, visit_operands, visit_used_constants};
use crate::ir::module::SymbolRecord;
use crate::ir::tag::Tag;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::store::Id;
use crate::store::IdMap;
use crate::{Global, Result, SymbolKind};

/// The analysis `unused-variables`: private and internal variables with no user, or none but others
/// of these. Unlike [`LiveSymbols`](super::LiveSymbols), it counts every function as a user.
#[derive(Default)]
pub struct UnusedVariables {
    unused: Vec<Global>,
}

impl UnusedVariables {
    /// The variables, each after those that use it.
    pub fn variables(&self) -> &[Global] {
        &self.unused
    }
}

impl DeclaredPass for UnusedVariables {
    fn info() -> PassInfo {
        let name = "Local variables that nothing uses";
        PassInfo::analysis("unused-variables", name, |_| Ok(Self::default())).build()
    }
}

impl Pass for UnusedVariables {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let (cx, module) = (run.context(), run.module()?);
        let module = module.lock()?;
        let mut uses = IdMap::default();
        let mut pending = Vec::new();
        let mut count = |id, pending: &mut Vec<Id>| {
            let Some(id) = address_holder(cx, id) else { return };
            let before = uses.get(id);
            uses.insert(id, before.unwrap_or(0) + 1);
            pending.extend(before.is_none().then_some(id));
        };
        for (_, record) in module.symbols() {
            visit_used_constants(record, |id| count(id, &mut pending));
            while let Some(constant) = pending.pop() {
                visit_operands(cx, constant, |id| count(id, &mut pending));
            }
        }

        let is_local_variable = |record: &&SymbolRecord| {
            record.traits.kind == SymbolKind::Variable && record.traits.linkage.is_local()
        };
        let locals = module.symbols().map(|(_, record)| record).filter(is_local_variable);
        pending.extend(locals.map(|record| record.global).filter(|&id| uses.get(id).is_none()));
        while let Some(unused) = pending.pop() {
            let release = |id| {
                let Some(id) = address_holder(cx, id) else { return };
                let left = uses.get(id).unwrap_or(0).saturating_sub(1);
                uses.insert(id, left);
                pending.extend((left == 0).then_some(id));
            };
            if cx.node(unused).tag() != Tag::Global {
                visit_operands(cx, unused, release);
            } else if let Some(record) = module.symbol(cx.global_node(unused).index)
                && record.global == unused
                && is_local_variable(&record)
            {
                self.unused.push(cx.handle(unused));
                visit_used_constants(record, release);
            }
        }
        Ok(Preserved::all())
    }
}
