//! Finds the block that a `blockaddress` means.

use std::collections::BTreeSet;

use ahash::AHashMap;

use crate::ir::node::BlockAddress;
use crate::store::Id;
use crate::{BodyView, ModuleSnapshot, Result};

#[derive(Default)]
pub(in crate::bitcode) struct BlockAddresses<'a> {
    /// For each function that is asked about, where the block of each label is among its blocks.
    labels: AHashMap<Id, AHashMap<&'a [u8], u32>>,
    /// The position of a function, and of another whose body has the address of one of its blocks.
    users: BTreeSet<(u32, u32)>,
}

impl<'a> BlockAddresses<'a> {
    /// The number of the block. `user` is the function that has the address, if any does.
    pub(in crate::bitcode) fn number(
        &mut self,
        module: &'a ModuleSnapshot<'a>,
        address: Id,
        user: Option<u32>,
    ) -> Result<u32> {
        let cx = module.context();
        let BlockAddress { function, label, .. } = cx.read(address).unwrap_or_default();
        let function = cx.current_id(function);
        let entry = module.entry_if_global(function).ok_or_else(|| cx.missing_block(address))?;
        let owner = entry.position() as u32;
        self.users.extend(user.filter(|user| *user != owner).map(|user| (owner, user)));
        let labels = self
            .labels
            .entry(function)
            .or_insert_with(|| entry.body().map(labels).unwrap_or_default());
        labels.get(cx.name(label)).copied().ok_or_else(|| cx.missing_block(address))
    }

    /// How many uses across functions have been found.
    pub(super) fn use_count(&self) -> usize {
        self.users.len()
    }

    pub(super) fn users_of(&self, function: u32) -> impl Iterator<Item = u32> {
        self.users.range((function, 0)..=(function, u32::MAX)).map(|(_, user)| *user)
    }
}

fn labels(body: BodyView<'_>) -> AHashMap<&[u8], u32> {
    let mut numbers = vec![0; body.block_capacity()];
    body.blocks().zip(0..).for_each(|(block, number)| numbers[block.index()] = number);
    body.address_labels().map(|(label, block)| (label, numbers[block.index()])).collect()
}
