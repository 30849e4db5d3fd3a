//! Meeting each node once, as nodes come, while other owners carry on.

use super::block::Block;
use super::node::State;
use super::{Id, RawNode, Store};
use crate::sync::Arc;

/// How far a reader has got. It must start afresh after a collection.
#[derive(Default)]
pub(crate) struct Scan {
    blocks_met: usize,
    fills_met: usize,
    /// The blocks that may still grow, each with the lowest id that was met in it.
    growing: Vec<(Arc<Block>, u32)>,
}

impl Store {
    /// Visits the live nodes that `scan` has not met, passing over blocks of kinds that are not
    /// `wanted`. A reserved node is met once it is filled.
    pub(crate) fn scan(
        &self,
        scan: &mut Scan,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(Id, RawNode<'_>),
    ) {
        let directory = self.directory();
        let new = directory.blocks()[scan.blocks_met..].iter().filter(|block| wanted(block.kind));
        scan.growing.extend(new.map(|block| (Arc::clone(block), block.ids.end)));
        scan.blocks_met = directory.blocks().len();
        drop(directory);
        // Lets loom see that this reads node memory.
        self.shared.settled.for_reading();
        scan.growing.retain_mut(|(block, lowest_met)| {
            let (is_closed, newest) = (block.is_closed(), block.newest());
            block.for_each(newest..std::mem::replace(lowest_met, newest), |id, place| {
                if !place.header().is_indirect() && !place.header().is(State::Content) {
                    visit(id, place.node());
                }
            });
            !is_closed
        });
        let filled = self.shared.filled.lock()[scan.fills_met..].to_vec();
        scan.fills_met += filled.len();
        for id in filled.into_iter().filter(|id| self.current(*id) == *id) {
            visit(id, self.node(id));
        }
    }
}
