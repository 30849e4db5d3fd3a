//! The module that is being verified, as rules read it.

#![allow(dead_code, reason = "rules are still moving here")]

use super::Spot;
use crate::context::LlvmContext;
use crate::ir::body::{BodyData, InstructionIndex, ValueData};
use crate::ir::frozen::FrozenModule;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::tag::Tag;
use crate::store::Id;

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) cx: &'a LlvmContext,
    pub(crate) data: &'a FrozenModule,
}

impl<'a> Subject<'a> {
    /// The record of `id`, if that is one of this module's globals.
    #[inline]
    pub(crate) fn symbol(self, id: Id) -> Option<&'a SymbolRecord> {
        let is_global = id.is_node() && self.cx.node(id).tag() == Tag::Global;
        Some(is_global.then(|| self.data.find(self.cx.global_node(id).index, id))??.1)
    }

    pub(crate) fn symbols(self, kind: SymbolKind) -> &'a [SymbolRecord] {
        &self.data.records[self.data.positions_of(kind)]
    }

    /// Empty for a symbol that has none.
    #[inline]
    pub(crate) fn name_of(self, symbol: &SymbolRecord) -> &'a [u8] {
        self.cx.name(symbol.name)
    }

    /// Empty if unset.
    pub(crate) fn triple(self) -> &'a [u8] {
        self.cx.name(self.data.header.target.choice.triple)
    }

    /// The operands of the named metadata `!name`.
    pub(crate) fn named_list(self, name: &[u8]) -> &'a [Id] {
        let mut lists = self.data.named_metadata.iter();
        lists.find(|(id, _)| self.cx.name(*id) == name).map_or(&[], |(_, list)| &list.operands)
    }
}

/// An instruction or a debug record, in its function and its module.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) module: Subject<'a>,
    pub(crate) function: &'a SymbolRecord,
    pub(crate) body: &'a BodyData,
    pub(crate) index: InstructionIndex,
    pub(crate) value: &'a ValueData,
}

impl Site<'_> {
    #[inline]
    pub(crate) fn spot(&self) -> Spot {
        Spot::Instruction { function: self.function.global, index: self.index }
    }
}
