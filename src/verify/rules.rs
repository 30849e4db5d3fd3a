//! Which rules the walk asks at each part of a module.
//!
//! A rule that always fires at the call that makes a part, and that no later change can break, need
//! not be asked again here.

#![allow(dead_code, reason = "rules are still moving here")]

use super::intrinsics::IntrinsicUses;
use super::{Extent, Faults, Site, Spot, Subject};
use crate::ir::body::BodyData;
use crate::ir::module::SymbolRecord;
use crate::ir::node::Node;
use crate::store::Id;

/// What the rules remember during one walk.
pub(super) struct Rules<'a> {
    module: Subject<'a>,
    extent: Extent,
    intrinsics: IntrinsicUses<'a>,
    pub(super) faults: Faults,
}

impl<'a> Rules<'a> {
    pub(super) fn new(module: Subject<'a>, extent: Extent) -> Self {
        Self { module, extent, intrinsics: IntrinsicUses::new(module), faults: Faults::default() }
    }

    /// Each symbol, before its body.
    pub(super) fn symbol(&mut self, symbol: &'a SymbolRecord) {
        self.faults.check(Spot::Symbol(symbol.global), self.intrinsics.check_symbol(symbol));
    }

    /// Each body, before its instructions.
    pub(super) fn body(&mut self, _function: &'a SymbolRecord, _body: &'a BodyData) {}

    /// Each instruction and debug record, in order. This is the hot path of writing.
    #[inline]
    pub(super) fn instruction(&mut self, site: &Site<'a>) {
        self.intrinsics.check_instruction(site, &mut self.faults);
    }

    /// Each constant, attribute set or list, and metadata node, once. `user` reached it first.
    #[inline]
    pub(super) fn node(&mut self, _id: Id, _node: Node<'a>, _user: Spot) {}

    /// The module as a whole, after all of its parts.
    pub(super) fn module(&mut self) {
        self.intrinsics.check_module(&mut self.faults);
    }
}
