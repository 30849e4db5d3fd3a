//! The edges between the blocks of a body, as a snapshot.

use super::{Block, BlockIndex, BodyData, BodyStamp};

/// The predecessors and successors of every block of a body, at one moment.
///
/// It borrows nothing, so a pass can keep it while it edits. A block that it does not know, such
/// as one added later, has no edges.
#[derive(Clone, Debug)]
pub struct ControlFlow {
    pub(crate) stamp: BodyStamp,
    pub(crate) entry: BlockIndex,
    pub(crate) successors: Edges,
    pub(crate) predecessors: Edges,
}

/// For each block, a run of blocks.
#[derive(Clone, Debug)]
pub(crate) struct Edges {
    starts: Vec<u32>,
    blocks: Vec<BlockIndex>,
}

impl Edges {
    #[inline]
    pub(crate) fn of(&self, block: BlockIndex) -> &[BlockIndex] {
        let block = block.position();
        &self.blocks[self.starts[block] as usize..self.starts[block + 1] as usize]
    }
}

impl ControlFlow {
    pub(crate) fn new(body: &BodyData) -> Self {
        let count = body.blocks.len();
        let mut successors =
            Edges { starts: Vec::with_capacity(count + 1), blocks: Vec::with_capacity(2 * count) };
        for block in body.blocks.indexes() {
            successors.starts.push(successors.blocks.len() as u32);
            if let Some(terminator) = body.terminator(block) {
                successors.blocks.extend(body.successors(terminator));
            }
        }
        successors.starts.push(successors.blocks.len() as u32);

        // A counting sort: each start begins as its run's end, and falls as the run is filled.
        let mut starts = vec![0; count + 1];
        for &target in &successors.blocks {
            starts[target.position()] += 1;
        }
        for block in 0..count {
            starts[block + 1] += starts[block];
        }
        let mut blocks = vec![BlockIndex::NONE; successors.blocks.len()];
        for block in body.blocks.indexes().rev() {
            for &target in successors.of(block) {
                starts[target.position()] -= 1;
                blocks[starts[target.position()] as usize] = block;
            }
        }
        let predecessors = Edges { starts, blocks };
        Self { stamp: body.stamp, entry: body.first_block, successors, predecessors }
    }

    /// The blocks that `block` may go to, once per edge, in its terminator's order.
    pub fn successors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> {
        self.neighbours(&self.successors, block)
    }

    /// The blocks that may go to `block`, once per edge, in the order they were added.
    pub fn predecessors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> {
        self.neighbours(&self.predecessors, block)
    }

    fn neighbours(&self, edges: &Edges, block: Block) -> impl ExactSizeIterator<Item = Block> {
        let stamp = self.stamp;
        let known = block.index_in(stamp).filter(|_| block.index() < self.block_count());
        let indexes = known.map_or(&[][..], |index| edges.of(index));
        indexes.iter().map(move |&index| Block::new(stamp, index))
    }

    pub(crate) fn block_count(&self) -> usize {
        self.successors.starts.len() - 1
    }
}
