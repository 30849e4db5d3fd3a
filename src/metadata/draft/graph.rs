//! Nodes that refer to each other before they exist, and the order in which to make them.
//!
//! Operands are made before their users, so that equal nodes get one id. A node is reserved only
//! when a cycle leads back to it. Time is linear in nodes and edges, and nothing recurses.

use std::ops::Range;

use super::merge::{self, Member};
use crate::ir::node::{Placeholder, metadata_node_key};
use crate::ir::tag::Tag;
use crate::store::{Id, Uniquing};
use crate::{ErrorKind, LlvmContext, Result};

/// A graph of metadata nodes, each named by a slot. It knows nodes only as a tag and words.
#[derive(Default)]
pub(crate) struct DraftGraph {
    slots: Vec<PackedSlot>,
    /// How many slots are referred to and not defined.
    awaited: usize,
    pending: Vec<Pending>,
    words: Vec<u32>,
    edges: Vec<Edge>,
    /// The stack of `commit`, kept for its memory: a node and its edges yet to follow.
    path: Vec<(usize, Range<u32>)>,
}

#[derive(Clone, Copy)]
enum Slot {
    Unmentioned,
    Awaited,
    /// An index into `pending`.
    Pending(u32),
    Built(Id),
}

/// A [`Slot`] in four bytes, since a module has one for each of its nodes. A node's id is positive.
#[derive(Clone, Copy)]
struct PackedSlot(i32);

impl Slot {
    #[inline(always)]
    fn pack(self) -> PackedSlot {
        PackedSlot(match self {
            Slot::Built(id) => id.word().cast_signed(),
            Slot::Unmentioned => 0,
            Slot::Awaited => -1,
            Slot::Pending(index) => -2 - index.cast_signed(),
        })
    }
}

impl PackedSlot {
    #[inline(always)]
    fn unpack(self) -> Slot {
        match self.0 {
            1.. => Slot::Built(Id::from_word(self.0.cast_unsigned())),
            0 => Slot::Unmentioned,
            -1 => Slot::Awaited,
            other => Slot::Pending((-2 - other).cast_unsigned()),
        }
    }
}

/// A node that is defined, and waits for some of its operands.
struct Pending {
    slot: u32,
    tag: Tag,
    uniquing: Uniquing,
    visited: bool,
    words: Range<u32>,
    edges: Range<u32>,
    /// Set once the node is reserved or built.
    id: Id,
    /// The earliest node that this one reaches in the search for cycles; zero until it is met.
    rank: u32,
}

/// The word at `position` in a node stands for `target`.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) position: u32,
    pub(super) target: u32,
}

/// A node on the path of the search for cycles.
struct Step {
    node: usize,
    edges: Range<u32>,
    rank: u32,
    first_finished: usize,
}

impl DraftGraph {
    /// A graph that starts with the slots `0..count`.
    pub(crate) fn with_slots(count: usize) -> Self {
        Self { slots: vec![Slot::Unmentioned.pack(); count], ..Self::default() }
    }

    pub(crate) fn slot_count(&self) -> u32 {
        self.slots.len() as u32
    }

    pub(crate) fn declare(&mut self) -> u32 {
        self.slots.push(Slot::Unmentioned.pack());
        self.slots.len() as u32 - 1
    }

    #[inline]
    pub(crate) fn built(&self, slot: u32) -> Option<Id> {
        match self.slots[slot as usize].unpack() {
            Slot::Built(id) => Some(id),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_defined(&self, slot: u32) -> bool {
        matches!(self.slots[slot as usize].unpack(), Slot::Pending(_) | Slot::Built(_))
    }

    /// Whether every slot that is referred to is defined, as `commit` needs.
    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.awaited == 0
    }

    /// Whether the graph is closed and has nodes to make.
    #[inline]
    pub(crate) fn is_ready(&self) -> bool {
        self.is_closed() && !self.pending.is_empty()
    }

    /// Defines a slot that is not defined yet. `forward` lists, in rising order, the positions in
    /// `words` that hold a slot plus one in place of an id.
    #[inline]
    pub(crate) fn define(
        &mut self,
        cx: &LlvmContext,
        slot: u32,
        tag: Tag,
        words: &[u32],
        forward: &[u32],
        uniquing: Uniquing,
    ) -> Result<()> {
        if forward.is_empty() {
            self.define_as(slot, cx.make_node(tag, words, uniquing)?);
            return Ok(());
        }
        self.defer(slot, tag, words, forward, uniquing)
    }

    /// Defines a slot as a node that is made at the next commit.
    pub(crate) fn defer(
        &mut self,
        slot: u32,
        tag: Tag,
        words: &[u32],
        forward: &[u32],
        uniquing: Uniquing,
    ) -> Result<()> {
        let (first_word, first_edge) = (self.words.len(), self.edges.len());
        let word_range = range_of(first_word, words.len())?;
        self.words.extend_from_slice(words);
        let mut uniquing = uniquing;
        for &position in forward {
            let target = words[position as usize] - 1;
            self.edges.push(Edge { position, target });
            if let Slot::Unmentioned = self.slots[target as usize].unpack() {
                self.slots[target as usize] = Slot::Awaited.pack();
                self.awaited += 1;
            }
            // As in LLVM, a node that is its own operand turns distinct.
            if target == slot {
                uniquing = Uniquing::Distinct;
            }
        }
        self.settle_slot(slot, Slot::Pending(self.pending.len() as u32));
        self.pending.push(Pending {
            slot,
            tag,
            uniquing,
            visited: false,
            words: word_range,
            edges: first_edge as u32..self.edges.len() as u32,
            id: Id::NONE,
            rank: 0,
        });
        Ok(())
    }

    /// Defines a slot that is not defined yet as a node that exists.
    #[inline]
    pub(crate) fn define_as(&mut self, slot: u32, id: Id) {
        self.settle_slot(slot, Slot::Built(id));
    }

    #[inline]
    fn settle_slot(&mut self, slot: u32, state: Slot) {
        let before = std::mem::replace(&mut self.slots[slot as usize], state.pack()).unpack();
        debug_assert!(matches!(before, Slot::Unmentioned | Slot::Awaited));
        self.awaited -= usize::from(matches!(before, Slot::Awaited));
    }

    /// Makes every defined node. The graph must be closed, and takes more definitions afterwards.
    pub(crate) fn commit(&mut self, cx: &LlvmContext) -> Result<()> {
        debug_assert!(self.is_closed());
        for root in 0..self.pending.len() {
            self.visit(root);
            while let Some((node, edges)) = self.path.last_mut() {
                let node = *node;
                if let Some(edge) = edges.next() {
                    if let Some(operand) = self.unbuilt(edge) {
                        self.visit(operand);
                    }
                } else {
                    self.path.pop();
                    self.build_with_operands(cx, node)?;
                }
            }
        }
        self.pending.clear();
        self.words.clear();
        self.edges.clear();
        Ok(())
    }

    /// Frees all but the ids of the built nodes.
    pub(crate) fn release_scratch(&mut self) {
        *self = Self { slots: std::mem::take(&mut self.slots), ..Self::default() };
    }

    #[inline]
    fn visit(&mut self, node: usize) {
        let pending = &mut self.pending[node];
        if !std::mem::replace(&mut pending.visited, true) {
            self.path.push((node, pending.edges.clone()));
        }
    }

    /// The node that an edge leads to, unless it is built.
    #[inline]
    fn unbuilt(&self, edge: u32) -> Option<usize> {
        match self.slots[self.edges[edge as usize].target as usize].unpack() {
            Slot::Pending(node) => Some(node as usize),
            _ => None,
        }
    }

    /// Only a uniqued operand has to be built first. A distinct one can be reserved.
    #[inline]
    fn blocker(&self, edge: u32) -> Option<usize> {
        self.unbuilt(edge).filter(|node| self.pending[*node].uniquing == Uniquing::Uniqued)
    }

    #[inline]
    fn is_built(&self, node: usize) -> bool {
        self.built(self.pending[node].slot).is_some()
    }

    /// Builds a node whose operands have all been visited. Those still unbuilt are on a cycle.
    #[inline]
    fn build_with_operands(&mut self, cx: &LlvmContext, node: usize) -> Result<()> {
        for edge in self.pending[node].edges.clone() {
            if let Some(operand) = self.blocker(edge) {
                self.build_components(cx, operand)?;
            }
        }
        if self.is_built(node) { Ok(()) } else { self.build(cx, node) }
    }

    /// Builds the uniqued nodes that `root` reaches through uniqued nodes, one strongly connected
    /// component at a time. This is Pearce's form of Tarjan's search, which lists the members of a
    /// component with most operands before their users.
    fn build_components(&mut self, cx: &LlvmContext, root: usize) -> Result<()> {
        let (mut path, mut finished) = (Vec::<Step>::new(), Vec::new());
        let (mut entering, mut met) = (Some(root), 0);
        loop {
            if let Some(node) = entering.take() {
                met += 1;
                self.pending[node].rank = met;
                let edges = self.pending[node].edges.clone();
                path.push(Step { node, edges, rank: met, first_finished: finished.len() });
            }
            let Some(step) = path.last_mut() else { return Ok(()) };
            if !step.edges.is_empty() {
                let operand = self.blocker(step.edges.start);
                match operand.map(|operand| self.pending[operand].rank) {
                    // The edge is looked at again once the operand is finished.
                    Some(0) => entering = operand,
                    reached => {
                        let rank = &mut self.pending[step.node].rank;
                        *rank = reached.unwrap_or(u32::MAX).min(*rank);
                        step.edges.start += 1;
                    }
                }
                continue;
            }
            finished.push(step.node);
            if self.pending[step.node].rank == step.rank {
                match finished[step.first_finished..] {
                    [only] => self.build(cx, only)?,
                    ref members => self.build_cycle(cx, members)?,
                }
                finished.truncate(step.first_finished);
            }
            path.pop();
        }
    }

    fn build_cycle(&mut self, cx: &LlvmContext, members: &[usize]) -> Result<()> {
        let survivors = self.merge_identical(cx, members)?;
        for (&member, &survivor) in members.iter().zip(&survivors) {
            self.slots[self.pending[member].slot as usize] =
                Slot::Pending(members[survivor] as u32).pack();
        }
        for (index, &member) in members.iter().enumerate() {
            if survivors[index] == index {
                self.build(cx, member)?;
            }
        }
        for (&member, &survivor) in members.iter().zip(&survivors) {
            let id = self.pending[members[survivor]].id;
            self.slots[self.pending[member].slot as usize] = Slot::Built(id).pack();
        }
        Ok(())
    }

    /// For each member of a component, the index of the one that stands for it.
    fn merge_identical(&mut self, cx: &LlvmContext, members: &[usize]) -> Result<Vec<usize>> {
        // Ranks have done their job here, and become indexes into `members`.
        for (index, &member) in members.iter().enumerate() {
            self.pending[member].rank = index as u32;
        }
        let (mut inner_edges, mut ends) = (Vec::new(), Vec::with_capacity(members.len()));
        for &member in members {
            for edge in self.pending[member].edges.clone() {
                let position = self.edges[edge as usize].position;
                let word = match self.blocker(edge) {
                    Some(operand) => {
                        inner_edges.push(Edge { position, target: self.pending[operand].rank });
                        0
                    }
                    None => self.id_of(cx, edge)?.word(),
                };
                self.words[(self.pending[member].words.start + position) as usize] = word;
            }
            ends.push(inner_edges.len());
        }
        let mut start = 0;
        let members = members.iter().zip(ends).map(|(&member, end)| Member {
            tag: self.pending[member].tag,
            words: self.words_of(member),
            edges: &inner_edges[std::mem::replace(&mut start, end)..end],
        });
        Ok(merge::survivors(&members.collect::<Vec<_>>()))
    }

    /// Makes a node, and reserves those of its operands that are not built.
    fn build(&mut self, cx: &LlvmContext, node: usize) -> Result<()> {
        let first_word = self.pending[node].words.start;
        for edge in self.pending[node].edges.clone() {
            let position = first_word + self.edges[edge as usize].position;
            self.words[position as usize] = self.id_of(cx, edge)?.word();
        }
        let Pending { slot, tag, uniquing, id: reserved, .. } = self.pending[node];
        let id = if reserved.is_none() {
            cx.make_node(tag, self.words_of(node), uniquing)?
        } else {
            cx.fill(reserved, metadata_node_key(tag, self.words_of(node), uniquing))?;
            reserved
        };
        self.pending[node].id = id;
        self.slots[slot as usize] = Slot::Built(id).pack();
        Ok(())
    }

    #[inline]
    fn id_of(&mut self, cx: &LlvmContext, edge: u32) -> Result<Id> {
        let Some(node) = self.unbuilt(edge) else {
            return Ok(self.built(self.edges[edge as usize].target).unwrap_or_default());
        };
        let id = &mut self.pending[node].id;
        if id.is_none() {
            *id = cx.reserve(Placeholder::unlabelled_key())?;
        }
        Ok(*id)
    }

    #[inline]
    fn words_of(&self, node: usize) -> &[u32] {
        let Range { start, end } = self.pending[node].words;
        &self.words[start as usize..end as usize]
    }
}

#[inline]
fn range_of(start: usize, length: usize) -> Result<Range<u32>> {
    // A pending node has a word at least, so this also bounds their number.
    let end = i32::try_from(start + length).map_err(|_| ErrorKind::ContextFull)?;
    Ok(start as u32..end.cast_unsigned())
}
