//! Drafts: metadata that refers forward, even in cycles, and is interned as a whole.

mod graph;
mod merge;

use std::fmt;
// Not loom's: a static outlives a model, and this counter orders nothing.
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use graph::DraftGraph;

use crate::ir::node::{ShortLocation, metadata_node_key};
use crate::ir::tag::Tag;
use crate::store::{Id, Uniquing};
use crate::{Constant, DebugNodeBuilder, ErrorKind, LlvmContext, Metadata, Result};

/// Metadata nodes that may refer to each other in any order, from [`LlvmContext::md_draft`].
///
/// Committing gives each uniqued node the handle that it would have got had its operands been built
/// first. The nodes of a cycle stay uniqued and get new handles: as in LLVM, two cycles of one shape
/// do not merge, and a node that is its own operand turns distinct.
///
/// ```
/// use llvm_context::{DebugField, DebugKind, LlvmContext, dwarf};
///
/// // struct list { struct list *next; }
/// let cx = LlvmContext::new();
/// let mut draft = cx.md_draft();
/// let [list, members, next, pointer] = [(); 4].map(|()| draft.declare());
/// draft.define(
///     list,
///     cx.debug_node(DebugKind::CompositeType)
///         .set(DebugField::Tag, dwarf::DW_TAG_structure_type)?
///         .set(DebugField::Elements, members)?,
/// )?;
/// draft.define_tuple(members, &[next])?;
/// let mut derived = cx.debug_node(DebugKind::DerivedType);
/// derived.set(DebugField::Tag, dwarf::DW_TAG_member)?.set(DebugField::BaseType, pointer)?;
/// draft.define(next, &derived)?;
/// derived.set(DebugField::Tag, dwarf::DW_TAG_pointer_type)?.set(DebugField::BaseType, list)?;
/// draft.define(pointer, &derived)?;
///
/// let nodes = draft.commit()?;
/// let again = derived.set(DebugField::BaseType, nodes.get(list)?)?.build()?;
/// assert_eq!(again, nodes.get(pointer)?);
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[must_use]
pub struct MetadataDraft<'cx> {
    cx: &'cx LlvmContext,
    id: DraftId,
    graph: DraftGraph,
}

/// A node of a [`MetadataDraft`]. Any other draft refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DraftNode {
    pub(crate) draft: DraftId,
    slot: u32,
}

/// An operand of a tuple in a draft. Handles and draft nodes convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DraftOperand {
    /// No operand.
    Null,
    /// Metadata that exists.
    Metadata(Metadata),
    /// A node of the same draft, defined or not.
    Draft(DraftNode),
}

/// What the nodes of a committed draft became.
#[derive(Clone, Debug)]
pub struct CommittedDraft {
    id: DraftId,
    nodes: Vec<Metadata>,
}

impl LlvmContext {
    /// Starts a draft, for metadata with forward references or cycles.
    pub fn md_draft(&self) -> MetadataDraft<'_> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let id = DraftId(DRAFTS.fetch_add(1, Ordering::Relaxed));
        MetadataDraft { cx: self, id, graph: DraftGraph::default() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn make_node(&self, tag: Tag, words: &[u32], uniquing: Uniquing) -> Result<Id> {
        self.make_checked_node(tag, words, uniquing, || Ok(()))
    }

    /// As [`Self::make_node`]. A node that is not there yet must pass `check`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn make_checked_node(
        &self,
        tag: Tag,
        words: &[u32],
        uniquing: Uniquing,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<Id> {
        let check = || check().map(|()| None);
        // Most nodes are of these two shapes, and a key of a known length hashes with no loop.
        match (uniquing, tag == Tag::DiLocation, ShortLocation::from_packed(words)) {
            (Uniquing::Uniqued, true, Some((location, None))) => {
                self.intern_unless(location.key(), check)
            }
            (Uniquing::Uniqued, true, Some((location, Some(caller)))) => {
                self.intern_unless(location.inlined_key(caller), check)
            }
            (Uniquing::Uniqued, ..) => {
                self.intern_unless(metadata_node_key(tag, words, uniquing), check)
            }
            (Uniquing::Distinct, ..) => check()
                .and_then(|_: Option<Id>| self.create(metadata_node_key(tag, words, uniquing))),
        }
    }
}

impl MetadataDraft<'_> {
    /// A new node. It can be an operand at once, and must be defined once before the commit.
    pub fn declare(&mut self) -> DraftNode {
        DraftNode { draft: self.id, slot: self.graph.declare() }
    }

    /// Defines `node` as a uniqued tuple.
    pub fn define_tuple<O: Into<DraftOperand> + Copy>(
        &mut self,
        node: DraftNode,
        operands: &[O],
    ) -> Result<()> {
        let list = OperandList::of(self.cx, &mut Some(self.id), operands)?;
        self.add(node, Tag::Tuple, &list.words, &list.forward, Uniquing::Uniqued)
    }

    /// Defines `node` as a distinct tuple.
    pub fn define_distinct_tuple<O: Into<DraftOperand> + Copy>(
        &mut self,
        node: DraftNode,
        operands: &[O],
    ) -> Result<()> {
        let list = OperandList::of(self.cx, &mut Some(self.id), operands)?;
        self.add(node, Tag::Tuple, &list.words, &list.forward, Uniquing::Distinct)
    }

    /// Defines `node` as a uniqued debug node, with the checks of [`DebugNodeBuilder::build`].
    pub fn define(&mut self, node: DraftNode, content: &DebugNodeBuilder<'_>) -> Result<()> {
        self.add_debug_node(node, content, Uniquing::Uniqued)
    }

    /// Defines `node` as a distinct debug node.
    pub fn define_distinct(
        &mut self,
        node: DraftNode,
        content: &DebugNodeBuilder<'_>,
    ) -> Result<()> {
        self.add_debug_node(node, content, Uniquing::Distinct)
    }

    /// Interns every node, in time linear in their size. It is an error if one is not defined.
    #[track_caller]
    pub fn commit(mut self) -> Result<CommittedDraft> {
        let _caller = self.cx.store.caller_scope();
        let slots = 0..self.graph.slot_count();
        if let Some(slot) = slots.clone().find(|slot| !self.graph.is_defined(*slot)) {
            return Err(ErrorKind::UndefinedDraftNode { index: slot as usize }.into());
        }
        self.graph.commit(self.cx)?;
        let nodes = slots.filter_map(|slot| self.graph.built(slot)).map(|id| self.cx.handle(id));
        Ok(CommittedDraft { id: self.id, nodes: nodes.collect() })
    }

    fn add_debug_node(
        &mut self,
        node: DraftNode,
        content: &DebugNodeBuilder<'_>,
        uniquing: Uniquing,
    ) -> Result<()> {
        if content.cx.epoch() != self.cx.epoch() {
            return Err(ErrorKind::InvalidHandle { what: "debug node builder" }.into());
        }
        content.check(uniquing)?;
        content.with_words(|tag, words, forward| {
            if !forward.is_empty() && content.draft != Some(self.id) {
                return Err(ErrorKind::DraftNodeOutsideItsDraft.into());
            } else if forward.is_empty() {
                content.check_whole(words)?;
            }
            self.add(node, tag, words, forward, uniquing)
        })
    }

    fn add(
        &mut self,
        node: DraftNode,
        tag: Tag,
        words: &[u32],
        forward: &[u32],
        uniquing: Uniquing,
    ) -> Result<()> {
        let slot = node.slot_in(self.id)?;
        if self.graph.is_defined(slot) {
            return Err(ErrorKind::RedefinedDraftNode { index: slot as usize }.into());
        }
        self.graph.define(self.cx, slot, tag, words, forward, uniquing)
    }
}

impl fmt::Debug for MetadataDraft<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MetadataDraft")
            .field("nodes", &self.graph.slot_count())
            .finish_non_exhaustive()
    }
}

impl CommittedDraft {
    /// The handle of a node of the draft.
    pub fn get(&self, node: DraftNode) -> Result<Metadata> {
        Ok(self.nodes[node.slot_in(self.id)? as usize])
    }
}

impl DraftNode {
    #[inline]
    pub(crate) fn slot_in(self, draft: DraftId) -> Result<u32> {
        if self.draft == draft {
            Ok(self.slot)
        } else {
            Err(ErrorKind::DraftNodeOutsideItsDraft.into())
        }
    }
}

impl From<Metadata> for DraftOperand {
    fn from(metadata: Metadata) -> Self {
        Self::Metadata(metadata)
    }
}

impl From<Constant> for DraftOperand {
    fn from(constant: Constant) -> Self {
        Self::Metadata(constant.into())
    }
}

impl From<DraftNode> for DraftOperand {
    fn from(node: DraftNode) -> Self {
        Self::Draft(node)
    }
}

impl<T: Into<DraftOperand>> From<Option<T>> for DraftOperand {
    fn from(operand: Option<T>) -> Self {
        operand.map_or(Self::Null, Into::into)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DraftId(u64);

/// An operand whose handle has been checked.
#[derive(Clone, Copy)]
pub(crate) enum Operand {
    /// Null is `Id::NONE`.
    Built(Id),
    Slot(u32),
}

impl Operand {
    pub(crate) const NULL: Self = Self::Built(Id::NONE);
}

/// Operands in the form that [`DraftGraph::define`] takes.
#[derive(Clone, Default)]
pub(crate) struct OperandList {
    pub(crate) words: Vec<u32>,
    pub(crate) forward: Vec<u32>,
}

impl OperandList {
    /// Draft nodes must all belong to `draft`, which the first of them sets if it is `None`.
    pub(crate) fn of<O: Into<DraftOperand> + Copy>(
        cx: &LlvmContext,
        draft: &mut Option<DraftId>,
        operands: &[O],
    ) -> Result<Self> {
        let mut list = Self::default();
        for operand in operands {
            list.push(match (*operand).into() {
                DraftOperand::Null => Operand::Built(Id::NONE),
                DraftOperand::Metadata(metadata) => Operand::Built(cx.id(metadata)?),
                DraftOperand::Draft(node) => {
                    Operand::Slot(node.slot_in(*draft.get_or_insert(node.draft))?)
                }
            });
        }
        Ok(list)
    }

    /// This list behind `fields`, none of which is a slot.
    pub(crate) fn after(&self, fields: &[u32]) -> Self {
        let forward = self.forward.iter().map(|position| position + fields.len() as u32);
        Self { words: [fields, &self.words].concat(), forward: forward.collect() }
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.forward.clear();
    }

    #[inline]
    pub(crate) fn push(&mut self, operand: Operand) {
        match operand {
            Operand::Built(id) => self.words.push(id.word()),
            Operand::Slot(slot) => {
                self.forward.push(self.words.len() as u32);
                self.words.push(slot + 1);
            }
        }
    }
}
