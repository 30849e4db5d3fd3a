//! Keeping a constant canonical when its operands change.

use smallvec::SmallVec;

use super::replace::Rewrite;
use crate::ir::debug::DebugKind;
use crate::ir::tag::Tag;
use crate::metadata::without_trailing_zeros;
use crate::store::Id;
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
        if !matches!(node.tag(), Tag::Array | Tag::Struct | Tag::Vector) {
            return !node.tag().is_metadata_node();
        }
        let length = node.words().len();
        let mut unremembered = [1; 2];
        let [plain, equal] = match length {
            ..REMEMBERED_FROM => &mut unremembered,
            _ => self.index.aggregate_progress.entry(user).or_insert(unremembered),
        };
        let element = |position| cx.current_id(node.id_at(position));
        let is_plain = |id: Id| !id.is_node() || !cx.node(id).tag().kind().can_hold_address();
        *plain = (*plain..length).find(|at| !is_plain(element(*at))).unwrap_or(length);
        if node.tag() == Tag::Vector {
            *equal = (*equal..length).find(|at| element(*at) != element(1)).unwrap_or(length);
        }
        *plain == length || node.tag() == Tag::Vector && *equal == length
    }

    /// Merges a uniqued debug node whose last fields have become null into one that leaves them out.
    pub(super) fn trim_debug_node(&mut self, id: Id) -> Result<()> {
        let (id, node) = (self.cx.current_id(id), self.cx.node(id));
        let has_only_fields = DebugKind::of(node.tag())
            .is_some_and(|kind| !matches!(kind, DebugKind::Generic | DebugKind::Expression));
        if !has_only_fields || node.is_distinct() {
            return Ok(());
        }
        match without_trailing_zeros(node.words()) {
            words if words.len() == node.words().len() => Ok(()),
            words => self.merge(id, self.cx.intern(node.tag(), [], words)?),
        }
    }
}

impl LlvmContext {
    /// The constant that building `id` again would give.
    pub(super) fn rebuild_with_current_operands(&self, id: Id) -> Result<Id> {
        let node = self.node(id);
        let mut words = SmallVec::<u32, 16>::from(node.words());
        for (position, operand) in node.references() {
            words[position] = self.current_id(operand).word();
        }
        let operand = Id::from_word(words[1]);
        if node.tag().needs_global() && self.node(operand).tag() != Tag::Global {
            // Only a discarded global gets here, and it has become poison.
            return Ok(operand);
        }
        self.rebuild_constant(node.tag(), &words)
    }
}
