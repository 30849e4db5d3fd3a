//! `unused-variables`: the local variables that nothing uses.

use super::uses::{Reach, address_holder, visit_operands};
use crate::ir::module::SymbolRecord;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::store::{Id, IdMap, IdSet};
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
        let is_kept = |record: &SymbolRecord| {
            record.traits.kind != SymbolKind::Variable || !record.traits.linkage.is_local()
        };
        let mut used = Reach::new(cx, &module, is_kept);
        while used.next_symbol().is_some() {}

        // Those that are left can only use each other. As in LLVM, a cycle of them stays.
        let mut uses = IdMap::default();
        let (mut left, mut pending) = (IdSet::default(), Vec::new());
        for record in used.missing() {
            left.insert(record.global);
            pending.push(record.initializer);
            while let Some(id) = pending.pop() {
                let Some(holder) = address_holder(cx, id) else { continue };
                let before = uses.get(holder);
                uses.insert(holder, before.unwrap_or(0) + 1);
                if before.is_none() {
                    visit_operands(cx, holder, |operand| pending.push(operand));
                }
            }
        }
        let variables = used.missing().map(|record| record.global);
        pending.extend(variables.filter(|&id| uses.get(id).is_none()));
        while let Some(unused) = pending.pop() {
            let mut release = |id: Id| {
                let Some(holder) = address_holder(cx, id) else { return };
                let users = uses.get(holder).unwrap_or(0).saturating_sub(1);
                uses.insert(holder, users);
                pending.extend((users == 0).then_some(holder));
            };
            match cx.symbol_in(&module, unused) {
                Some((_, record)) if left.contains(unused) => {
                    self.unused.push(cx.handle(unused));
                    release(record.initializer);
                }
                _ => visit_operands(cx, unused, release),
            }
        }
        Ok(Preserved::all())
    }
}
