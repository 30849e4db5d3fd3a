//! Keeping a constant canonical when its operands change.

use super::replace::Rewrite;
use crate::ir::debug::DebugKind;
use crate::ir::node::{
    Aggregate, AggregateKind, BlockAddress, ConstantView, DebugFields, WrappedGlobal,
    metadata_node_key,
};
use crate::ir::tag::Tag;
use crate::metadata::without_trailing_zeros;
use crate::store::{Id, Uniquing};
use crate::{LlvmContext, Result};

/// A narrower aggregate is read from its start each time.
const REMEMBERED_FROM: usize = 32;

impl Rewrite<'_> {
    /// Whether `user` may fold or collapse once its operands are current.
    ///
    /// A list does so only if all its elements are plain, or if it is a vector of equal lanes. No
    /// replacement undoes either for an element, so each search goes on from where the last stopped.
    pub(super) fn may_change_form(&mut self, user: Id) -> bool {
        let (cx, node) = (&*self.cx, self.cx.node(user));
        let Some(list) = node.read::<Aggregate>() else { return !node.tag().is_metadata_node() };
        let (length, is_vector) = (list.elements.len(), list.kind == AggregateKind::Vector);
        let mut unremembered = [0; 2];
        let [plain, equal] = match length {
            ..REMEMBERED_FROM => &mut unremembered,
            _ => self.index.aggregate_progress.entry(user).or_insert(unremembered),
        };
        let element = |index: usize| cx.current_id(Id::from_word(list.elements[index]));
        let is_plain = |id: Id| !id.is_node() || !cx.node(id).tag().kind().can_hold_address();
        *plain = (*plain..length).find(|at| !is_plain(element(*at))).unwrap_or(length);
        if is_vector {
            *equal = (*equal..length).find(|at| element(*at) != element(0)).unwrap_or(length);
        }
        *plain == length || is_vector && *equal == length
    }

    /// Merges a uniqued debug node whose last fields have become null into one that leaves them out.
    pub(super) fn trim_debug_node(&mut self, id: Id) -> Result<()> {
        let id = self.cx.current_id(id);
        let Some(DebugFields { kind, is_distinct: false, packed }) = self.cx.read(id) else {
            return Ok(());
        };
        let trimmed = without_trailing_zeros(packed);
        if trimmed.len() == packed.len()
            || matches!(kind, DebugKind::Generic | DebugKind::Expression)
        {
            return Ok(());
        }
        let shorter = self.cx.intern(metadata_node_key(kind.tag(), trimmed, Uniquing::Uniqued))?;
        self.merge(id, shorter)
    }
}

impl LlvmContext {
    /// The constant that building `id` again would give.
    pub(super) fn rebuild_with_current_operands(&self, id: Id) -> Result<Id> {
        let node = self.node(id);
        let mut copy = node.copy();
        for (position, operand) in node.references() {
            copy.set_reference(position, self.current_id(operand));
        }
        if let Some(
            ConstantView::Wrapper(WrappedGlobal { global, .. })
            | ConstantView::BlockAddress(BlockAddress { function: global, .. }),
        ) = copy.constant()
            && self.node(global).tag() != Tag::Global
        {
            // Only a discarded global gets here, and it has become poison.
            return Ok(global);
        }
        self.rebuild_constant(&copy)
    }
}
