//! A module as it was at one moment, in the order in which it is written.

use std::cell::OnceCell;

use ahash::RandomState;
use hashbrown::HashMap;

use super::linkage::ComdatSelection;
use super::module::{Header, NamedMetadata, SymbolKind, SymbolRecord};
use crate::store::{Id, IdMap};

/// Every id in it is current.
pub(crate) struct FrozenModule {
    pub(crate) id: Id,
    pub(crate) header: Header,
    /// By kind, then by rank.
    pub(crate) records: Vec<SymbolRecord>,
    /// The position in `records` of the symbol at each index of the module.
    pub(crate) positions: Vec<u32>,
    pub(crate) comdats: HashMap<Id, ComdatSelection, RandomState>,
    pub(crate) named_metadata: Vec<(Id, NamedMetadata)>,
    /// These two are worked out when a rule first asks.
    pub(crate) positions_by_name: OnceCell<IdMap>,
    pub(crate) has_semantic_interposition: OnceCell<bool>,
}

impl FrozenModule {
    /// The position and record of `global`, whose node holds `index`, if it is this module's.
    #[inline]
    pub(crate) fn find(&self, index: u32, global: Id) -> Option<(u32, &SymbolRecord)> {
        let position = *self.positions.get(index as usize)?;
        let record = self.records.get(position as usize)?;
        (record.global == global).then_some((position, record))
    }

    /// Where the symbols of one kind are in `records`.
    pub(crate) fn positions_of(&self, kind: SymbolKind) -> std::ops::Range<usize> {
        let start = |kind| self.records.partition_point(|record| (record.traits.kind as u8) < kind);
        start(kind as u8)..start(kind as u8 + 1)
    }
}
