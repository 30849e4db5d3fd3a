//! The module that is being verified, as rules read it.

use super::Spot;
use super::named_metadata::Flag;
use super::operand::Item;
use crate::context::DataLayout;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::body::{BodyData, InstructionIndex, ValueData};
use crate::ir::frozen::FrozenModule;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::module_flag::FLAGS;
use crate::ir::node::symbol_name_key;
use crate::ir::tag::Tag;
use crate::store::{Id, IdMap};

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

    /// The layout that the module is written with, or else LLVM's generic one.
    pub(crate) fn layout(self) -> Result<DataLayout> {
        self.cx.parsed_layout(self.cx.stated_layout(&self.data.header.target))
    }

    pub(crate) fn symbol_named(self, name: &[u8]) -> Option<&'a SymbolRecord> {
        let name = self.cx.store.find(symbol_name_key(self.data.id, name))?;
        let positions = self.data.positions_by_name.get_or_init(|| {
            let mut positions = IdMap::default();
            let named = (0..).zip(&self.data.records).filter(|(_, record)| !record.name.is_none());
            named.for_each(|(position, record)| positions.insert(record.name, position));
            positions
        });
        Some(&self.data.records[positions.get(name)? as usize])
    }

    /// Whether the linker or the loader may put another definition in the symbol's place.
    pub(crate) fn is_interposable(self, symbol: &SymbolRecord) -> bool {
        let by_loader = || self.flag_number(b"SemanticInterposition").is_some_and(|it| it != 0);
        symbol.traits.linkage.is_interposable()
            || !symbol.traits.dso_local
                && *self.data.has_semantic_interposition.get_or_init(by_loader)
    }

    /// The value of the first module flag with this key, if that is an integer.
    pub(crate) fn flag_number(self, key: &[u8]) -> Option<u64> {
        let mut flags = self.named_list(FLAGS).iter().filter_map(|node| Flag::read(self.cx, *node));
        Item::new(self.cx, flags.find(|flag| flag.key == key)?.value).number()
    }

    pub(crate) fn has_named_list(self, name: &[u8]) -> bool {
        self.data.named_metadata.iter().any(|(id, _)| self.cx.name(*id) == name)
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
