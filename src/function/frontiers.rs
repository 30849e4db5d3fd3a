//! Dominance frontiers, in linear space: where the paths through a block meet paths that avoid it.
//!
//! Listed block by block, frontiers can be quadratic in size. Here a block keeps only the header of
//! its nearest loop, whose frontier has the outer headers, and its other edges are found by a search.
//!
//! A block goes by its *position* in a preorder walk of the dominator tree. The blocks that it
//! dominates then have the positions from its own up to its `end`.

use super::{ControlFlow, Dominators};
use crate::ir::body::{BlockIndex, NIL};

pub(super) struct Frontiers {
    /// By position.
    nodes: Vec<Node>,
    /// The target of each join edge, in the order of their sources. A join edge is one that neither
    /// closes a loop nor comes from its target's immediate dominator.
    targets: Vec<u32>,
    /// A binary tree over `targets`. The root is at 1, and the leaves are the second half.
    spans: Vec<Span>,
    pending: Vec<usize>,
}

/// A reachable block.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub(super) block: BlockIndex,
    pub(super) parent: u32,
    pub(super) end: u32,
    pub(super) depth: u32,
    /// Whether a block that it dominates goes back to it, so that it is in its own frontier.
    pub(super) is_header: bool,
    /// The nearest other dominator that is in its frontier.
    outer_header: u32,
    /// Whether a join edge leaves the blocks that it dominates.
    has_exit: bool,
    first_edge: u32,
}

/// A run of join edges.
#[derive(Clone, Copy)]
struct Span {
    /// The least key among them. An edge's key is the source of the edge before it to the same
    /// target, or else the target's parent. So of the edges from under a block, those with a key
    /// below its position lead to its frontier, and each to another target.
    least_key: u32,
    /// The last search that covered the run.
    search: u32,
}

impl Node {
    /// Whether its frontier has a block other than itself.
    pub(super) fn has_frontier(&self) -> bool {
        self.has_exit || self.outer_header != NIL
    }
}

impl Frontiers {
    pub(super) fn new(flow: &ControlFlow, dominators: &Dominators) -> Self {
        let mut nodes = vec![Node::default(); dominators.subtree(flow.entry).len()];
        for block in (0..flow.block_count()).map(BlockIndex::at) {
            let subtree = dominators.subtree(block);
            if let Some(node) = nodes.get_mut(subtree.start as usize) {
                let parent = dominators.parent_position(block);
                *node = Node { block, parent, end: subtree.end, outer_header: NIL, ..*node };
            }
        }

        let (mut targets, mut keys, mut back_edges) = (Vec::new(), Vec::new(), Vec::new());
        let mut next_keys: Vec<u32> = nodes.iter().map(|node| node.parent).collect();
        let mut least_keys = vec![NIL; nodes.len()];
        for source in 0..nodes.len() {
            let Node { block, parent, .. } = nodes[source];
            nodes[source].depth = nodes.get(parent as usize).map_or(0, |parent| parent.depth + 1);
            nodes[source].first_edge = targets.len() as u32;
            for &successor in flow.successors.of(block) {
                let subtree = dominators.subtree(successor);
                let target = subtree.start as usize;
                if subtree.contains(&(source as u32)) {
                    back_edges.push((subtree.start, source as u32));
                } else if nodes[target].parent != source as u32 {
                    let key = std::mem::replace(&mut next_keys[target], source as u32);
                    least_keys[source] = least_keys[source].min(key);
                    targets.push(subtree.start);
                    keys.push(key);
                }
            }
        }
        for (position, node) in nodes.iter_mut().enumerate().skip(1).rev() {
            let (key, parent) = (least_keys[position], node.parent as usize);
            node.has_exit = key < position as u32;
            least_keys[parent] = least_keys[parent].min(key);
        }
        find_headers(&mut nodes, back_edges);
        Self { nodes, targets, spans: spans_over(&keys), pending: Vec::new() }
    }

    /// How many blocks are reachable.
    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub(super) fn node(&self, position: u32) -> &Node {
        &self.nodes[position as usize]
    }

    /// Gives enough of a block's frontier that the rest is in the frontiers of those given.
    ///
    /// Calls with one `search` number must go from deeper blocks to shallower ones, and do not
    /// follow an edge twice.
    pub(super) fn visit(&mut self, position: u32, search: u32, mut found: impl FnMut(u32, &Node)) {
        let Self { nodes, targets, spans, pending } = self;
        let mut found = |target: u32| found(target, &nodes[target as usize]);
        let node = &nodes[position as usize];
        if node.outer_header != NIL {
            found(node.outer_header);
        }
        if !node.has_exit {
            return;
        }
        let leaves = spans.len() / 2;
        let end = nodes.get(node.end as usize).map_or(targets.len(), |it| it.first_edge as usize);
        let is_wanted = |span: Span| span.least_key < position && span.search != search;
        let mut cover = |index: usize| {
            pending.extend(is_wanted(spans[index]).then_some(index));
            spans[index].search = search;
        };
        let (mut low, mut high) = (leaves + node.first_edge as usize, leaves + end);
        while low < high {
            if low % 2 == 1 {
                cover(low);
            }
            if high % 2 == 1 {
                cover(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        while let Some(index) = pending.pop() {
            match index.checked_sub(leaves) {
                Some(edge) => found(targets[edge]),
                None => {
                    pending.extend((2 * index..2 * index + 2).filter(|&it| is_wanted(spans[it])))
                }
            }
        }
    }
}

/// Takes inner loops first, and steps over the blocks that have their header already.
fn find_headers(nodes: &mut [Node], mut back_edges: Vec<(u32, u32)>) {
    back_edges.sort_unstable();
    let mut skip_to: Vec<u32> = nodes.iter().map(|node| node.parent).collect();
    for &(header, source) in back_edges.iter().rev() {
        nodes[header as usize].is_header = true;
        let mut position = source;
        while position > header {
            let node = &mut nodes[position as usize];
            if node.outer_header == NIL {
                node.outer_header = header;
            }
            position = std::mem::replace(&mut skip_to[position as usize], header);
        }
    }
}

fn spans_over(keys: &[u32]) -> Vec<Span> {
    let leaves = keys.len().next_power_of_two();
    let mut spans = vec![Span { least_key: NIL, search: NIL }; 2 * leaves];
    spans[leaves..].iter_mut().zip(keys).for_each(|(span, &key)| span.least_key = key);
    for index in (1..leaves).rev() {
        spans[index].least_key = spans[2 * index].least_key.min(spans[2 * index + 1].least_key);
    }
    spans
}
