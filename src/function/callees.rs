//! Finding the function that a call calls, and keeping the call in step with it.
//!
//! A call takes its callee's ABI when it is built. Each owner remembers the callees that it has
//! met, so that most calls take no lock. The context has a *callee version*, which changes whenever
//! an answer may have: a body notes the version that its calls are right for, and one that is behind
//! is brought up to date when it is finished, or read from its module.

use std::sync::Arc;

use super::call_abi::{Site, abi_mismatch};
use super::{BodyView, FunctionBuilder};
use crate::context::{Callee, Callees, KnownCallees};
use crate::ir::body::{Abi, BodyData, CalleeTie, CalleesSeen, InstructionIndex, Operand};
use crate::ir::intrinsic::INTRINSIC_PREFIX;
use crate::ir::module::{ModuleData, SymbolKind, SymbolRecord};
use crate::ir::node::ConstantView;
use crate::ir::tag::Tag;
use crate::module::{ModuleRef, ModuleSnapshot};
use crate::store::Id;
use crate::{Error, Global, LlvmContext, Opcode, Result};

/// What one symbol is to a call.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Function(Callee),
    Alias(Id),
    Unknown,
}

/// A call that states something other than what its callee has come to have.
pub(crate) struct Contradiction {
    function: Id,
    call: InstructionIndex,
    reason: String,
}

impl Contradiction {
    /// The function that holds the call, and the error.
    pub(crate) fn explain(&self, module: &ModuleSnapshot<'_>) -> Option<(Global, Error)> {
        let entry = module.entry_by_id(self.function)?;
        Some((entry.global(), entry.body()?.contradiction_at(self.call, &self.reason)))
    }
}

impl LlvmContext {
    /// Changes a symbol of a locked module, and moves the version on if its calls can tell.
    pub(crate) fn edit_callee(
        &self,
        module: &mut ModuleData,
        index: u32,
        edit: impl FnOnce(&mut SymbolRecord),
    ) {
        let before = module.has_known_callees.then(|| self.target_of(module.symbol_at(index)));
        module.edit_symbol(&self.store, index, edit);
        if before
            .is_some_and(|it| !self.are_called_alike(it, self.target_of(module.symbol_at(index))))
        {
            self.outdate_callees();
        }
    }

    /// Moves the version on if calls can tell the global `old` from `new`, which will replace it.
    pub(crate) fn note_replaced_callee(&self, old: Id, new: Id) {
        let target = |global| {
            let read = |module: &mut ModuleData| {
                module.has_known_callees = true;
                self.target_of(module.symbol_at(self.global_node(global).index))
            };
            self.in_home_of(global, read).unwrap_or(Target::Unknown)
        };
        let after = match self.node(new) {
            node if node.tag() == Tag::Global => target(new),
            node if node.may_hold_address() => Target::Alias(new),
            _ => Target::Unknown,
        };
        if !self.are_called_alike(target(old), after) {
            self.outdate_callees();
        }
    }

    fn are_called_alike(&self, first: Target, second: Target) -> bool {
        let (Target::Function(first), Target::Function(second)) = (first, second) else {
            return first == second;
        };
        (first.intrinsic, first.abi.function_type) == (second.intrinsic, second.abi.function_type)
            && Site { abi: first.abi, tie: CalleeTie::empty() }.agrees_with(self, second.abi)
    }

    fn target_of(&self, record: &SymbolRecord) -> Target {
        match record.traits.kind {
            SymbolKind::Function => Target::Function(Callee {
                abi: Abi {
                    function_type: record.value_type,
                    convention: record.traits.calling_convention.resolved(),
                    attributes: record.attributes,
                },
                intrinsic: match self.name(record.name).starts_with(INTRINSIC_PREFIX) {
                    true => record.name,
                    false => Id::NONE,
                },
            }),
            SymbolKind::Alias => Target::Alias(record.initializer),
            // An ifunc has neither a convention nor attributes.
            SymbolKind::Variable | SymbolKind::IFunc => Target::Unknown,
        }
    }

    /// The global whose very address `pointer` is, through casts and wrappers.
    #[inline]
    fn global_behind(&self, mut pointer: Id) -> Option<Id> {
        let keeps_address = |opcode| {
            use Opcode::*;
            matches!(opcode, AddrSpaceCast | BitCast | IntToPtr | PtrToInt)
        };
        loop {
            pointer = self.current_id(pointer);
            pointer = match self.constant_view(pointer)? {
                ConstantView::Global(_) => return Some(pointer),
                ConstantView::Wrapper(wrapper) => wrapper.global,
                ConstantView::PtrAuth(signed) => signed.pointer,
                ConstantView::Expression(cast) if keeps_address(cast.opcode) => cast.operand(0),
                _ => return None,
            };
        }
    }

    /// The function that a global of `module` is, or is an alias of. No alias is followed twice.
    fn find_callee(
        &self,
        module: &ModuleData,
        mut global: Id,
        aliases: &mut Callees,
    ) -> Option<Callee> {
        let mut passed = Vec::new();
        let found = loop {
            let Some((_, record)) = self.symbol_in(module, global) else { break None };
            let aliasee = match self.target_of(record) {
                Target::Function(callee) => break Some(callee),
                Target::Alias(aliasee) => aliasee,
                Target::Unknown => break None,
            };
            // Until the walk ends an alias leads nowhere, which is the answer for a cycle.
            if let Err(known) = aliases.try_insert(global, None) {
                break *known.entry.get();
            }
            passed.push(global);
            let Some(next) = self.global_behind(aliasee) else { break None };
            global = next;
        };
        aliases.extend(passed.into_iter().map(|alias| (alias, found)));
        found
    }

    /// The function that `global` leads to, with only its ABI attributes.
    #[inline]
    fn known_callee(&self, global: Id) -> Result<Option<Callee>> {
        let known = &mut *self.current_callees();
        match known.called.get(&global) {
            Some(&callee) => Ok(callee),
            None => self.learn_callee(global, known),
        }
    }

    fn learn_callee(&self, global: Id, known: &mut KnownCallees) -> Result<Option<Callee>> {
        let found = self.in_home_of(global, |module| {
            module.has_known_callees = true;
            self.find_callee(module, global, &mut known.aliases)
        });
        // Writing the module reports a global that has gone.
        let mut found = found.ok().flatten();
        if let Some(callee) = found.as_mut().filter(|callee| !callee.abi.attributes.is_none()) {
            let bare = Site::stating(self, Abi { attributes: Id::NONE, ..callee.abi }, false);
            callee.abi = bare.calling(self, *callee)?.abi;
        }
        known.called.insert(global, found);
        Ok(found)
    }

    /// Brings the calls of every body in a locked module up to date, but for those that cannot be.
    pub(crate) fn follow_callees(&self, module: &mut ModuleData) -> Option<Contradiction> {
        let mut aliases = Callees::default();
        let indexes = 0..module.index_bound() as u32;
        indexes.fold(None, |first, index| first.or(self.follow(module, index, &mut aliases)))
    }

    /// The same for one symbol. A contradiction is left for writing to report.
    pub(crate) fn follow_callees_of(&self, module: &mut ModuleData, index: u32) {
        self.follow(module, index, &mut Callees::default());
    }

    fn follow(
        &self,
        module: &mut ModuleData,
        index: u32,
        aliases: &mut Callees,
    ) -> Option<Contradiction> {
        let version = self.callee_version();
        module.symbol(index)?.body.as_ref().filter(|body| body.callees_seen.is_behind(version))?;
        module.has_known_callees = true;
        let record = module.symbol(index)?;
        let (body, function) = (record.body.as_ref()?, record.global);
        let (mut changes, mut contradiction) = (Vec::new(), None);
        for (call, site, global) in self.direct_calls(body, CalleeTie::FOLLOWS) {
            match self.find_callee(module, global, aliases).map(|it| site.calling(self, it)) {
                Some(Ok(new)) if new != site => changes.push((call, new)),
                Some(Err(error)) if contradiction.is_none() => {
                    contradiction =
                        Some(Contradiction { function, call, reason: error.to_string() });
                }
                _ => {}
            }
        }
        if !changes.is_empty() {
            let body = Arc::make_mut(module.body_mut(index).as_mut()?);
            changes.into_iter().for_each(|(call, site)| site.store(body, call));
        }
        if contradiction.is_none() {
            module.symbol(index)?.body.as_ref()?.callees_seen.set(version);
        }
        contradiction
    }

    /// Each call of a global that is tied at least by `tie`, with that global.
    fn direct_calls(
        &self,
        body: &BodyData,
        tie: CalleeTie,
    ) -> impl Iterator<Item = (InstructionIndex, Site, Id)> {
        let calls =
            body.placed().filter(move |(_, it)| it.is_call_site() && it.tie().contains(tie));
        calls.filter_map(|(call, value)| {
            let global = self.global_behind(body.callee(value).as_constant()?)?;
            Some((call, Site::of(body, call), global))
        })
    }
}

impl ModuleRef<'_> {
    /// For a module that has just been read: makes the calls that agree with their callees follow
    /// them from now on. The others stay as written.
    pub(crate) fn tie_calls_to_callees(&self) -> Result<()> {
        let (cx, module) = (self.context(), &mut *self.lock()?);
        module.has_known_callees = true;
        let (version, mut aliases, mut agreeing) =
            (cx.callee_version(), Callees::default(), Vec::new());
        for index in 0..module.index_bound() as u32 {
            let Some(body) = module.symbol(index).and_then(|it| it.body.as_ref()) else { continue };
            agreeing.extend(cx.direct_calls(body, CalleeTie::empty()).filter_map(
                |(call, site, global)| {
                    let callee = cx.find_callee(module, global, &mut aliases)?;
                    (callee.intrinsic.is_none() && site.agrees_with(cx, callee.abi)).then_some(call)
                },
            ));
            if let Some(body) = module.body_mut(index).as_mut().filter(|_| !agreeing.is_empty()) {
                let body = Arc::make_mut(body);
                for call in agreeing.drain(..) {
                    Site { tie: CalleeTie::FOLLOWS, ..Site::of(body, call) }.store(body, call);
                }
                body.callees_seen.set(version);
            }
        }
        Ok(())
    }
}

impl FunctionBuilder<'_> {
    /// What `site` must become to call `callee`, for a call that is about to. With it comes the
    /// name of the callee, if that is an intrinsic.
    #[inline]
    pub(super) fn site_calling(&self, mut site: Site, callee: Operand) -> Result<(Site, Id)> {
        let (cx, body) = (self.cx, &self.body.data);
        if body.callees_seen.has_no_calls() {
            body.callees_seen.set(cx.callee_version());
        }
        // A stand-in may turn out to be a function.
        if callee.as_instruction().is_some_and(|index| body.value(index).place.block().is_none()) {
            body.callees_seen.set(CalleesSeen::NEVER);
        }
        let Some(global) = callee.as_constant().and_then(|id| cx.global_behind(id)) else {
            return Ok((site, Id::NONE));
        };
        let Some(known) = cx.known_callee(global)? else { return Ok((site, Id::NONE)) };
        let is_bare = site.tie == CalleeTie::FOLLOWS && site.abi.attributes.is_none();
        if site.abi == known.abi || is_bare && site.abi.function_type == known.abi.function_type {
            site.abi = known.abi;
            return Ok((site, known.intrinsic));
        }
        let site = site.calling(cx, known);
        Ok((site.map_err(|reason| cx.disagreement(global, &reason.to_string()))?, known.intrinsic))
    }

    /// Brings the calls up to date with stand-ins and with callees that have changed meanwhile.
    pub(super) fn follow_callees(&mut self) -> Result<()> {
        let version = self.cx.callee_version();
        if self.body.data.callees_seen.is_behind(version) {
            let calls: Vec<_> = self.cx.direct_calls(&self.body.data, CalleeTie::FOLLOWS).collect();
            for (call, site, global) in calls {
                let site = self.site_calling(site, Operand::constant(global));
                site.map_err(|cause| self.view().error_at(call, cause))?
                    .0
                    .store(&mut self.body.data, call);
            }
            self.body.data.callees_seen.set(version);
        }
        Ok(())
    }
}

impl LlvmContext {
    /// Call this with no module locked.
    #[cold]
    fn disagreement(&self, callee: Id, reason: &str) -> Error {
        abi_mismatch(format!("it disagrees with {}: {reason}", self.function_name(callee)))
    }
}

impl BodyView<'_> {
    #[cold]
    fn contradiction_at(self, call: InstructionIndex, reason: &str) -> Error {
        let callee = self
            .data
            .callee(self.data.value(call))
            .as_constant()
            .and_then(|id| self.cx.global_behind(id));
        self.error_at(call, self.cx.disagreement(callee.unwrap_or_default(), reason))
    }
}
