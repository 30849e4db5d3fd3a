//! The cycles of a body, reducible or not, nested as a depth-first search meets them.
//!
//! The *header* of a cycle is the first of its blocks that the search reaches.

use crate::ir::body::{BlockIndex, ControlFlow, NIL, PerBlock};

pub(super) struct Cycles {
    blocks: PerBlock<Visit>,
    /// The reachable blocks, each before all that it leads to but by going back to a header.
    pub(super) forward_order: Vec<BlockIndex>,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The search numbers the blocks that it reaches through this one from `start` up to `end`.
    start: u32,
    end: u32,
    is_header: bool,
    /// The header of the smallest cycle that holds the block, other than its own.
    outer: BlockIndex,
}

impl Cycles {
    pub(super) fn new(flow: &ControlFlow) -> Self {
        let unseen = Visit { start: NIL, end: 0, is_header: false, outer: BlockIndex::NONE };
        let mut blocks = PerBlock::from(vec![unseen; flow.block_count()]);
        let (mut met, mut forward_order) = (vec![flow.entry], Vec::new());
        let mut path = vec![(flow.entry, flow.successors.of(flow.entry).iter())];
        blocks[flow.entry].start = 0;
        while let Some((block, successors)) = path.last_mut() {
            if let Some(&next) = successors.find(|&&next| blocks[next].start == NIL) {
                blocks[next].start = met.len() as u32;
                met.push(next);
                path.push((next, flow.successors.of(next).iter()));
            } else {
                blocks[*block].end = met.len() as u32;
                forward_order.push(*block);
                path.pop();
            }
        }
        forward_order.reverse();
        let mut cycles = Self { blocks, forward_order };
        cycles.nest(flow, &met);
        cycles
    }

    /// Takes inner headers first, and walks back from each to gather its cycle. A cycle that is
    /// done counts as one block, whose predecessors are the ways into it.
    fn nest(&mut self, flow: &ControlFlow, met: &[BlockIndex]) {
        let mut merged_into = PerBlock::from(self.blocks.indexes().collect::<Vec<_>>());
        let mut side_entries = PerBlock::from(vec![Vec::new(); self.blocks.len()]);
        for &header in met.iter().rev() {
            let mut pending: Vec<_> = self.latches(flow, header).collect();
            self.blocks[header].is_header = !pending.is_empty();
            while let Some(mut block) = pending.pop() {
                if !self.is_under(block, header) {
                    side_entries[header].push(block);
                    continue;
                }
                while merged_into[block] != block {
                    merged_into[block] = merged_into[merged_into[block]];
                    block = merged_into[block];
                }
                if block != header {
                    (merged_into[block], self.blocks[block].outer) = (header, header);
                    pending.extend(
                        flow.predecessors
                            .of(block)
                            .iter()
                            .filter(|&&it| self.blocks[it].start != NIL),
                    );
                    pending.append(&mut side_entries[block]);
                }
            }
        }
    }

    fn is_under(&self, block: BlockIndex, header: BlockIndex) -> bool {
        (self.blocks[header].start..self.blocks[header].end).contains(&self.blocks[block].start)
    }

    /// The blocks of its cycle that go back to `header`.
    pub(super) fn latches(
        &self,
        flow: &ControlFlow,
        header: BlockIndex,
    ) -> impl Iterator<Item = BlockIndex> {
        flow.predecessors.of(header).iter().copied().filter(move |&it| self.is_under(it, header))
    }

    /// The headers of the cycles that hold `block` and not its dominator `without`, smallest first.
    pub(super) fn around(
        &self,
        block: BlockIndex,
        without: BlockIndex,
    ) -> impl Iterator<Item = BlockIndex> {
        let outer = |&block: &BlockIndex| self.blocks[block].outer.if_some();
        let first = if self.blocks[block].is_header { Some(block) } else { outer(&block) };
        std::iter::successors(first, outer)
            .take_while(move |&header| self.blocks[header].start > self.blocks[without].start)
    }
}
