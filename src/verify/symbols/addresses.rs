//! Where aliases and ifuncs lead.

use crate::context::LlvmContext;
use crate::ir::kind::NodeKind;
use crate::ir::linkage::Linkage;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::Operation;
use crate::ir::opcode::Opcode;
use crate::store::{Id, IdSet};
use crate::verify::Subject;
use crate::verify::chain::Chains;
use crate::verify::operand::{Verdict, require};

/// What is known of the module's aliases, so that long chains of them take linear time.
#[derive(Default)]
pub(in crate::verify) struct Addresses {
    entered: IdSet,
    left: IdSet,
    objects: Chains,
}

impl Addresses {
    pub(super) fn check_alias(&mut self, module: Subject<'_>, alias: &SymbolRecord) -> Verdict {
        let aliasee = module.symbol(alias.initializer);
        let kind = module.cx.node(alias.initializer).tag().kind();
        Err(if !matches!(kind, NodeKind::Global | NodeKind::Expression) {
            "an aliasee must be a global or a constant expression"
        } else if is_elsewhere(alias) && !aliasee.is_some_and(is_elsewhere) {
            "it is `available_externally`, so its aliasee must be a global that is too"
        } else if !is_elsewhere(alias) && aliasee.is_some_and(is_elsewhere) {
            "an alias must lead to a definition"
        } else if aliasee
            .is_some_and(|it| it.traits.kind == SymbolKind::Alias && module.is_interposable(it))
        {
            "an alias cannot lead through one that may be interposed"
        } else {
            return self.check_reach(module, alias);
        })
    }

    /// A fault is reported for the first alias that reaches it.
    fn check_reach(&mut self, module: Subject<'_>, alias: &SymbolRecord) -> Verdict {
        let (mut verdict, mut pending) = (Ok(()), vec![(alias.global, false)]);
        while let Some((id, is_leaving)) = pending.pop() {
            if is_leaving {
                self.left.insert(id);
                continue;
            }
            let (node, target) = (module.cx.node(id), module.symbol(id));
            match target {
                Some(target)
                    if target.is_declaration() || is_elsewhere(target) && !is_elsewhere(alias) =>
                {
                    verdict = Err("an alias must lead to a definition");
                    continue;
                }
                Some(target) if target.traits.kind == SymbolKind::Alias => {}
                None if node.may_hold_address() && node.tag().kind() != NodeKind::Global => {}
                _ => continue,
            }
            if !self.entered.insert(id) {
                verdict =
                    verdict.and(require(self.left.contains(id), "it leads to a cycle of aliases"));
                continue;
            }
            pending.push((id, true));
            match target {
                Some(target) => pending.push((target.initializer, false)),
                None => pending.extend(node.references().map(|(_, id)| (id, false))),
            }
        }
        verdict
    }

    pub(super) fn check_resolver(&mut self, module: Subject<'_>, ifunc: &SymbolRecord) -> Verdict {
        let can_resolve = |resolver: &SymbolRecord| {
            let shape = module.cx.function_shape(resolver.value_type);
            resolver.body.is_some()
                && !is_elsewhere(resolver)
                && shape.is_some_and(|(result, ..)| result.address_space().is_some())
        };
        require(
            module.symbol(self.object_at(module, ifunc.initializer)).is_some_and(can_resolve),
            "its resolver must be a function that is defined here and returns a pointer",
        )
    }

    /// What is left of an address without its casts and aliases.
    pub(in crate::verify) fn object_at(&mut self, module: Subject<'_>, address: Id) -> Id {
        self.objects.end(address, |id| {
            let alias = module.symbol(id).filter(|it| it.traits.kind == SymbolKind::Alias);
            alias.map(|alias| alias.initializer).or_else(|| cast_operand(module.cx, id))
        })
    }
}

/// What is left of an address without its casts between address spaces.
pub(in crate::verify) fn without_casts(cx: &LlvmContext, address: Id) -> Id {
    // A cast of a cast is folded into one.
    cast_operand(cx, address).unwrap_or(address)
}

fn cast_operand(cx: &LlvmContext, id: Id) -> Option<Id> {
    Some(cx.read::<Operation<'_>>(id).filter(|it| it.opcode == Opcode::AddrSpaceCast)?.operand(0))
}

fn is_elsewhere(symbol: &SymbolRecord) -> bool {
    symbol.traits.linkage == Linkage::AvailableExternally
}
