//! The labels by which a `blockaddress` can name the blocks of a body.

use ahash::AHashMap;

use super::{BlockIndex, BodyData};

impl BodyData {
    /// In no particular order.
    pub(crate) fn addressable_blocks(&self) -> impl Iterator<Item = (&[u8], BlockIndex)> {
        let names = self.block_order().map(|block| (self.block(block).name, block));
        let labels = names.chain(self.address_labels.iter().copied());
        // Collecting lets a label win over a name.
        let blocks: AHashMap<_, _> =
            labels.map(|(name, block)| (self.names.get(name), block)).collect();
        blocks.into_iter().filter(move |&(label, block)| {
            !label.is_empty() && block != self.first_block && !self.block(block).is_erased
        })
    }
}
