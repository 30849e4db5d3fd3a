//! The rules that tie debug info to its function. If one is broken, LLVM warns and then drops all
//! the debug info of the module.

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;

use super::{BodyView, invalid};
use crate::ir::body::{ValueData, VariableRecord};
use crate::ir::debug::expression::is_well_formed;
use crate::ir::node::DebugFields;
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::module::{ModuleSnapshot, SymbolEntry, invalid_symbol};
use crate::store::{Id, IdMap};
use crate::verify::Class;
use crate::{DebugField, DebugKind, Result, SymbolKind};

pub(crate) fn verify_debug_info(module: &ModuleSnapshot<'_>) -> Result<()> {
    let mut verifier =
        DebugVerifier { module, ends: Default::default(), parameters: AHashMap::new() };
    let mut attached = AHashSet::new();
    for function in module.symbols(SymbolKind::Function) {
        let subprogram = attached_subprogram(function);
        if let Some(subprogram) = subprogram {
            let refuse = |reason| Err(invalid_symbol(function.name(), reason));
            match (function.is_declaration(), module.context().node(subprogram).is_distinct()) {
                (true, true) => return refuse("it has no body, so its `!dbg` cannot be distinct"),
                (false, false) => return refuse("it has a body, so its `!dbg` must be distinct"),
                (false, true) if !attached.insert(subprogram) => {
                    return refuse("its subprogram is attached to another function too");
                }
                _ => {}
            }
        }
        let Some(body) = function.body() else { continue };
        for index in body.data.block_order().flat_map(|block| body.data.instructions(block)) {
            if let Some(reason) = verifier.fault(body, body.data.value(index), subprogram) {
                return Err(body.error_at(index, invalid(reason)));
            }
        }
    }
    Ok(())
}

fn attached_subprogram(function: SymbolEntry<'_>) -> Option<Id> {
    let (cx, mut attachments) = (function.cx, function.record.attachments().iter());
    let &(_, node) = attachments.find(|(kind, _)| cx.name(*kind) == b"dbg")?;
    (cx.node(node).tag() == Tag::DiSubprogram).then_some(node)
}

struct DebugVerifier<'a> {
    module: &'a ModuleSnapshot<'a>,
    /// By node: where its chain of callers ends, and where its chain of scopes does.
    ends: [IdMap; 2],
    /// By subprogram and number: the variable that is that parameter.
    parameters: AHashMap<(Id, u64), Id>,
}

impl DebugVerifier<'_> {
    fn fault(
        &mut self,
        body: BodyView<'_>,
        value: &ValueData,
        subprogram: Option<Id>,
    ) -> Option<&'static str> {
        if value.location.is_none() {
            return (subprogram.is_some() && self.may_inline_debug_info(body, value))
                .then_some("a call from one function with debug info to another needs a location");
        }
        if value.opcode.is_debug_record() {
            let subject = body.data.debug_record(value).subject();
            let described = subject.map_or_else(|label| label, |about| about.variable);
            if self.subprogram_of(described) != self.subprogram_of(value.location) {
                return Some("what it describes and its location are in different subprograms");
            }
            if let Ok(about) = subject
                && let Some(fault) = self.variable_fault(body, value, about, subprogram)
            {
                return Some(fault);
            }
        }
        let outermost = self.follow(DebugField::InlinedAt, value.location);
        (subprogram? != self.subprogram_of(outermost))
            .then_some("its location is in the subprogram of another function")
    }

    fn variable_fault(
        &mut self,
        body: BodyView<'_>,
        record: &ValueData,
        VariableRecord { value, variable, expression }: VariableRecord,
        subprogram: Option<Id>,
    ) -> Option<&'static str> {
        let (cx, ty) = (body.cx, body.type_id(value));
        if record.opcode == Opcode::DbgDeclare
            && ty != Id::METADATA
            && !matches!(Class::of(ty), Class::Pointer | Class::Int)
        {
            return Some("it takes the variable's address, not its value");
        }
        if !is_well_formed(
            &cx.read::<DebugFields>(expression)?.elements().collect::<SmallVec<u64, 8>>(),
        ) {
            return Some("its expression is not well formed");
        }
        let number = cx.read::<DebugFields>(variable)?.number(DebugField::Argument)?;
        let is_inlined = self.follow(DebugField::InlinedAt, record.location) != record.location;
        (number > 0
            && !is_inlined
            && *self.parameters.entry((subprogram?, number)).or_insert(variable) != variable)
            .then_some("another variable is the same parameter")
    }

    fn may_inline_debug_info(&self, body: BodyView<'_>, value: &ValueData) -> bool {
        let callee = || {
            let callee = body.data.callee(value).as_constant()?;
            self.module.entry_if_global(callee)
        };
        matches!(value.opcode, Opcode::Call | Opcode::Invoke)
            && callee().is_some_and(|callee| {
                callee.body().is_some()
                    && !callee.record.traits.linkage.is_interposable()
                    && attached_subprogram(callee).is_some()
            })
    }

    fn subprogram_of(&mut self, node: Id) -> Id {
        self.follow(DebugField::Scope, node)
    }

    /// Follows `field` as far as a subprogram, or as far as it goes. Most nodes are only ever the
    /// first of a chain, so it is the rest that is remembered.
    #[inline(always)]
    fn follow(&mut self, field: DebugField, first: Id) -> Id {
        let Some(second) = self.link(field, first) else { return first };
        self.ends(field).get(second).map_or_else(|| self.follow_anew(field, second), Id::from_word)
    }

    fn follow_anew(&mut self, field: DebugField, mut id: Id) -> Id {
        let mut path = SmallVec::<Id, 8>::new();
        let end = loop {
            if let Some(end) = self.ends(field).get(id) {
                break Id::from_word(end);
            }
            if !id.is_node() {
                break id;
            }
            // Entered now, so that a cycle ends here.
            self.ends(field).insert(id, id.word());
            path.push(id);
            let Some(next) = self.link(field, id) else { break id };
            id = next;
        };
        path.into_iter().for_each(|id| self.ends(field).insert(id, end.word()));
        end
    }

    #[inline(always)]
    fn link(&self, field: DebugField, id: Id) -> Option<Id> {
        let node = self.module.context().read::<DebugFields>(id)?;
        Some(node.operand(field))
            .filter(|next| !next.is_none() && node.kind != DebugKind::Subprogram)
    }

    #[inline(always)]
    fn ends(&mut self, field: DebugField) -> &mut IdMap {
        &mut self.ends[usize::from(field == DebugField::Scope)]
    }
}
