//! The dominator tree, by Lengauer and Tarjan's method with path compression.
//!
//! That takes O(edges × log blocks) on every graph. The simpler iterative and nearest-common-
//! ancestor methods are quadratic on a long chain of blocks that a `switch` also enters.

use std::ops::Range;

use super::{Block, BlockIndex, BodyStamp, ControlFlow, NIL, PerBlock};

/// Which blocks lie on every path from the entry block to another.
///
/// Like the [`ControlFlow`] that it comes from, it is a snapshot.
#[derive(Clone, Debug)]
pub struct Dominators {
    stamp: BodyStamp,
    nodes: PerBlock<TreeNode>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: BlockIndex,
    /// The block's subtree has the positions from this one on.
    position: u32,
    /// Zero for an unreachable block.
    size: u32,
}

const UNREACHABLE: TreeNode = TreeNode { parent: BlockIndex::NONE, position: NIL, size: 0 };

impl Dominators {
    /// Computes the dominator tree.
    pub fn new(flow: &ControlFlow) -> Self {
        let mut nodes = PerBlock::from(vec![UNREACHABLE; flow.block_count()]);
        let mut search = Search::depth_first(flow);
        search.find_dominators(flow);
        let vertices = &search.vertices;

        // A dominator is visited before all that it dominates, so two sweeps lay out the tree.
        for (number, vertex) in vertices.iter().enumerate().rev() {
            nodes[vertex.block].size += 1;
            if number > 0 {
                let parent = vertices[vertex.dominator as usize].block;
                nodes[vertex.block].parent = parent;
                nodes[parent].size += nodes[vertex.block].size;
            }
        }
        let mut next_free = search.numbers;
        for vertex in vertices {
            let node = &mut nodes[vertex.block];
            node.position = match next_free.get_mut(node.parent) {
                Some(free) => std::mem::replace(free, *free + node.size),
                None => 0,
            };
            next_free[vertex.block] = node.position + 1;
        }
        Self { stamp: flow.stamp, nodes }
    }

    /// Whether some path leads from the entry block to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).size > 0
    }

    /// Whether every path from the entry block to `block` passes through `dominator`.
    ///
    /// A block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.node(dominator).covers(self.node(block))
    }

    /// The nearest block that dominates `block`. The entry block and unreachable ones have none.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.node(block).parent.if_some().map(|index| Block::new(self.stamp, index))
    }

    #[inline]
    pub(crate) fn index_dominates(&self, dominator: BlockIndex, block: BlockIndex) -> bool {
        self.nodes[dominator].covers(self.nodes[block])
    }

    pub(crate) fn index_is_reachable(&self, block: BlockIndex) -> bool {
        self.nodes[block].size > 0
    }

    /// The positions, in a preorder walk of the tree, of a block and of all that it dominates.
    /// They start at [`NIL`] if it is unreachable.
    #[inline]
    pub(crate) fn subtree(&self, block: BlockIndex) -> Range<u32> {
        let TreeNode { position, size, .. } = self.nodes[block];
        position..position + size
    }

    /// The position of a block's immediate dominator, or [`NIL`].
    pub(crate) fn parent_position(&self, block: BlockIndex) -> u32 {
        self.nodes.get(self.nodes[block].parent).map_or(NIL, |it| it.position)
    }

    fn node(&self, block: Block) -> TreeNode {
        let node = block.index_in(self.stamp).and_then(|index| self.nodes.get(index));
        node.copied().unwrap_or(UNREACHABLE)
    }
}

impl TreeNode {
    #[inline]
    fn covers(self, other: Self) -> bool {
        other.size == 0 || other.position.wrapping_sub(self.position) < self.size
    }
}

/// A reachable block. All fields but `block` are depth-first numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: BlockIndex,
    parent: u32,
    /// `parent`, shortened by path compression.
    ancestor: u32,
    semidominator: u32,
    /// The vertex with the least semidominator on the path up to `ancestor`.
    best: u32,
    dominator: u32,
    /// The vertices whose semidominator this is, linked through `next_waiting`.
    first_waiting: u32,
    next_waiting: u32,
}

struct Search {
    vertices: Vec<Vertex>,
    /// The depth-first number of each block.
    numbers: PerBlock<u32>,
    path: Vec<u32>,
}

impl Search {
    fn depth_first(flow: &ControlFlow) -> Self {
        let mut numbers = PerBlock::from(vec![NIL; flow.block_count()]);
        let mut vertices = Vec::with_capacity(numbers.len());
        let mut stack = Vec::with_capacity(numbers.len());
        stack.extend(flow.entry.if_some().map(|entry| (entry, 0)));
        while let Some((block, parent)) = stack.pop() {
            if numbers[block] != NIL {
                continue;
            }
            let number = vertices.len() as u32;
            numbers[block] = number;
            vertices.push(Vertex {
                block,
                parent,
                ancestor: parent,
                semidominator: number,
                best: number,
                dominator: parent,
                first_waiting: NIL,
                next_waiting: NIL,
            });
            stack.extend(flow.successors.of(block).iter().map(|&next| (next, number)));
        }
        Self { vertices, numbers, path: Vec::new() }
    }

    fn find_dominators(&mut self, flow: &ControlFlow) {
        for number in (0..self.vertices.len() as u32).rev() {
            let mut waiting = self.vertex(number).first_waiting;
            while waiting != NIL {
                let best = self.best_below(waiting, number);
                let is_settled = self.vertex(best).semidominator >= number;
                self.vertices[waiting as usize].dominator = if is_settled { number } else { best };
                waiting = self.vertex(waiting).next_waiting;
            }
            if number == 0 {
                break;
            }
            let mut semidominator = self.vertex(number).parent;
            for &predecessor in flow.predecessors.of(self.vertex(number).block) {
                let from = self.numbers[predecessor];
                if from <= number {
                    semidominator = semidominator.min(from);
                } else if from != NIL {
                    let best = self.best_below(from, number);
                    semidominator = semidominator.min(self.vertex(best).semidominator);
                }
            }
            let next_waiting =
                std::mem::replace(&mut self.vertices[semidominator as usize].first_waiting, number);
            let vertex = &mut self.vertices[number as usize];
            (vertex.semidominator, vertex.next_waiting) = (semidominator, next_waiting);
        }
        for number in 1..self.vertices.len() {
            let Vertex { dominator, semidominator, .. } = self.vertices[number];
            if dominator != semidominator {
                self.vertices[number].dominator = self.vertex(dominator).dominator;
            }
        }
    }

    /// Of `start` and its ancestors numbered above `limit`, the one with the least semidominator.
    fn best_below(&mut self, start: u32, limit: u32) -> u32 {
        let mut top = start;
        while self.vertex(top).ancestor > limit {
            self.path.push(top);
            top = self.vertex(top).ancestor;
        }
        while let Some(lower) = self.path.pop() {
            let (above, below) = (self.vertex(top), self.vertex(lower));
            if self.vertex(above.best).semidominator < self.vertex(below.best).semidominator {
                self.vertices[lower as usize].best = above.best;
            }
            self.vertices[lower as usize].ancestor = above.ancestor;
            top = lower;
        }
        self.vertex(start).best
    }

    #[inline]
    fn vertex(&self, number: u32) -> Vertex {
        self.vertices[number as usize]
    }
}
