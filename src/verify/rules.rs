//! Which rules the walk asks at each part of a module.
//!
//! A rule that always fires at the call that makes a part, and that no later change can break, need
//! not be asked again here.

use super::attachments::{Attachments, Kind, check_attachments_of_symbol};
use super::attributes::{check_attributes_in_module, check_attributes_of_call};
use super::code::CodeRules;
use super::constants::check_constant;
use super::debug::DebugRules;
use super::intrinsics::IntrinsicUses;
use super::named_metadata::{check_named_metadata, check_tuple};
use super::placement::Homes;
use super::symbols::{
    Addresses, check_comdats, check_finished_symbol, check_linker_list_is_unused,
};
use super::{Extent, Faults, Site, Spot, Subject};
use crate::ir::body::BodyData;
use crate::ir::linkage::Linkage;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::Node;
use crate::store::{Id, IdMap, IdSet};

/// How LLVM's verifier looks at the debug nodes that a part of a module reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    /// Not at all.
    None,
    /// No node may hold a location.
    Strict,
    WithLocations,
}

/// What the rules remember during one walk.
pub(super) struct Rules<'a> {
    module: Subject<'a>,
    pub(super) faults: Faults,
    debug: Option<DebugRules<'a>>,
    intrinsics: IntrinsicUses<'a>,
    attachments: Attachments,
    addresses: Addresses,
    code: CodeRules,
    homes: Homes,
    /// By list of attributes, the function type that it last passed with, on a function and on a
    /// call.
    passed_attributes: [IdMap; 2],
}

impl<'a> Rules<'a> {
    pub(super) fn new(module: Subject<'a>, extent: Extent) -> Self {
        Self {
            module,
            faults: Faults::default(),
            debug: (extent == Extent::DebugInfo).then(|| DebugRules::new(module)),
            intrinsics: IntrinsicUses::new(module),
            attachments: Attachments::default(),
            addresses: Addresses::default(),
            code: CodeRules::new(module),
            homes: Homes::default(),
            passed_attributes: Default::default(),
        }
    }

    /// For what is debug info by its place, which LLVM drops unseen if the version flag is missing.
    #[inline]
    pub(super) fn scrutiny_of_debug_info(&self) -> Scrutiny {
        match &self.debug {
            Some(debug) if debug.has_version => Scrutiny::WithLocations,
            _ => Scrutiny::None,
        }
    }

    /// Each node or string that an instruction or a debug record has as an operand.
    pub(super) fn metadata_operand(&mut self, site: &Site<'a>, node: Id) -> Scrutiny {
        if !site.value.is_call_site()
            || self.debug.as_ref().is_some_and(|debug| debug.is_old_form(site))
        {
            return self.scrutiny_of_debug_info();
        }
        let callee =
            site.body.callee(site.value).as_constant().and_then(|id| self.module.symbol(id));
        if callee
            .is_some_and(|it| self.module.name_of(it) == b"llvm.experimental.noalias.scope.decl")
        {
            self.faults.check(site.spot(), self.attachments.check_scope_list(self.module.cx, node));
        } else if let Some(debug) = &mut self.debug {
            self.faults.check_debug(site.spot(), debug.check_argument(node));
        }
        Scrutiny::Strict
    }

    /// Each symbol, before its body.
    pub(super) fn symbol(&mut self, symbol: &'a SymbolRecord) {
        let (module, spot) = (self.module, Spot::Symbol(symbol.global));
        self.faults.check(
            spot,
            check_finished_symbol(module, &mut self.homes, &mut self.addresses, symbol),
        );
        let (list, ty) = (symbol.attributes, symbol.value_type);
        if symbol.traits.kind == SymbolKind::Function && !self.has_passed(list, ty, false) {
            let outcome = check_attributes_in_module(module, &mut self.homes, list, ty);
            self.note_attributes(list, ty, false, outcome.is_ok());
            self.faults
                .check(spot, outcome.map_err(|error| error.in_symbol(module.name_of(symbol))));
        }
        self.faults.check(spot, self.intrinsics.check_symbol(symbol));
        self.faults.check(spot, CodeRules::check_symbol(module, symbol));
        check_attachments_of_symbol(module, &mut self.addresses, symbol, &mut self.faults);
        if let Some(debug) = &mut self.debug {
            debug.symbol(symbol, &mut self.faults);
        }
    }

    /// Each body, before its instructions.
    pub(super) fn body(&mut self, function: &'a SymbolRecord, body: &'a BodyData) {
        self.code.check_body(self.module, function, body, &mut self.faults);
    }

    /// Each instruction and debug record, in order. This is the hot path of writing.
    #[inline]
    pub(super) fn instruction(&mut self, site: &Site<'a>) {
        self.intrinsics.check_instruction(site, &mut self.faults);
        self.code.check_instruction(site, &mut self.homes, &mut self.faults);
        if site.value.is_call_site() {
            self.call_attributes(site);
        }
        if let Some(debug) = &mut self.debug {
            debug.instruction(site, &mut self.faults);
        }
    }

    #[inline]
    fn call_attributes(&mut self, site: &Site<'a>) {
        let abi = site.body.abi(site.value);
        let (list, ty) = (abi.attributes, abi.function_type);
        if !self.has_passed(list, ty, true) {
            let outcome = check_attributes_of_call(self.module.cx, list, ty)
                .and_then(|()| check_attributes_in_module(self.module, &mut self.homes, list, ty));
            self.note_attributes(list, ty, true, outcome.is_ok());
            self.faults.check(site.spot(), outcome);
        }
    }

    #[inline]
    fn has_passed(&self, list: Id, function_type: Id, is_call: bool) -> bool {
        list.is_none()
            || self.passed_attributes[usize::from(is_call)].get(list) == Some(function_type.word())
    }

    fn note_attributes(&mut self, list: Id, function_type: Id, is_call: bool, has_passed: bool) {
        if has_passed {
            self.passed_attributes[usize::from(is_call)].insert(list, function_type.word());
        }
    }

    /// Each attachment of an instruction, with the name and the number of its kind.
    #[inline]
    pub(super) fn attachment(
        &mut self,
        site: &Site<'a>,
        name: Id,
        number: u32,
        node: Id,
    ) -> Scrutiny {
        let Some(kind) = Kind::numbered(number) else {
            let is_dropped = self.scrutiny_of_debug_info() == Scrutiny::None
                && self.module.cx.name(name) == b"heapallocsite";
            return if is_dropped { Scrutiny::None } else { Scrutiny::Strict };
        };
        if !matches!(kind, Kind::Loop | Kind::AssignId) {
            self.faults.check(site.spot(), self.attachments.check(site, kind, node));
            return Scrutiny::Strict;
        }
        if let Some(debug) = &mut self.debug {
            let outcome = match kind {
                Kind::Loop => debug.check_loop(node, &mut self.faults),
                _ => debug.check_assigner(site, node),
            };
            self.faults.check_debug(site.spot(), outcome);
        }
        self.scrutiny_of_debug_info()
    }

    /// Each constant, attribute set or list, and metadata node, once. `user` reached it first. The
    /// locations of instructions are not among them.
    #[inline]
    pub(super) fn node(&mut self, id: Id, node: Node<'a>, user: Spot, scrutiny: Scrutiny) {
        if !node.tag().is_metadata_node() {
            return self.faults.check(user, check_constant(self.module, node));
        } else if let Some(tuple) = node.read() {
            self.faults.check(user, check_tuple(self.module.cx, id, tuple));
        }
        if let Some(debug) = self.debug.as_mut().filter(|_| scrutiny != Scrutiny::None) {
            debug.node(id, node, scrutiny == Scrutiny::WithLocations, &mut self.faults);
        }
    }

    /// The module as a whole, after all of its parts. `reached` has the globals that it refers to.
    pub(super) fn module(&mut self, reached: &IdSet) {
        let module = self.module;
        for variable in module.symbols(SymbolKind::Variable) {
            if (variable.traits.linkage == Linkage::Appending || variable.is_declaration())
                && reached.contains(variable.global)
            {
                check_linker_list_is_unused(module, variable, &mut self.faults);
            }
        }
        self.intrinsics.check_module(&mut self.faults);
        check_comdats(module, &mut self.faults);
        check_named_metadata(module, &mut self.attachments.types, &mut self.faults);
        if let Some(debug) = &mut self.debug {
            debug.module(&mut self.faults);
        }
    }
}
