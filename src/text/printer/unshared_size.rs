//! Refuses a constant whose text would have no practical end.
//!
//! Text repeats a shared part at each use, so a few nodes can stand for an exponentially long one.

use ahash::AHashMap;

use super::Printer;
use super::constants::MOST_LISTED_LANES;
use crate::ErrorKind;
use crate::ir::kind::NodeKind;
use crate::ir::node::Splat;
use crate::ir::tag::Tag;
use crate::limits::MAX_UNSHARED_BYTES;
use crate::store::Id;

/// The least and the most of one constant that is written before its whole size is worked out.
/// The text of one that is past the limit is longer than either.
const LEAST_UNMEASURED: u64 = 16 << 20;
const MOST_UNMEASURED: u64 = 512 << 20;

/// Text is seldom this many times longer than its nodes, unless it repeats them.
const USUAL_EXPANSION: u64 = 8;

/// Says when to look at the length of the constant that is being written.
pub(super) struct LengthWatch {
    start: u64,
    due: u64,
}

impl LengthWatch {
    /// `start` counts the bytes written before the constant.
    #[inline]
    pub(super) fn starting_at(start: u64) -> Self {
        Self { start, due: start + LEAST_UNMEASURED }
    }

    #[inline]
    pub(super) fn is_due(&self, written: u64) -> bool {
        written > self.due
    }
}

impl Printer<'_> {
    /// Measuring costs about as much as printing, so it waits until the text has outgrown the context.
    #[cold]
    pub(super) fn review_length(&mut self, root: Id, watch: &mut LengthWatch) {
        let node_bytes: u64 = self.cx.store.node_bytes().iter().sum();
        watch.due = watch.start + MOST_UNMEASURED.min(USUAL_EXPANSION * node_bytes);
        if watch.is_due(self.flushed_bytes) {
            watch.due = u64::MAX;
            if self.unshared_bytes(self.cx.current_id(root)) > MAX_UNSHARED_BYTES {
                self.fail(ErrorKind::ConstantTooLong.into());
            }
        }
    }

    /// The bytes of the constant's nodes, each counted as often as it is printed.
    fn unshared_bytes(&self, root: Id) -> u64 {
        let mut sizes = AHashMap::<Id, u64>::new();
        let mut pending = vec![(root, false)];
        while let Some((id, has_parts_measured)) = pending.pop() {
            if has_parts_measured {
                let parts = self.printed_parts(id).map(|part| sizes[&part]);
                let own = self.cx.node(id).size();
                let size = parts.fold(own as u64, u64::saturating_add);
                sizes.insert(id, size.saturating_mul(self.repetitions(id)));
            } else if !sizes.contains_key(&id) {
                pending.push((id, true));
                pending.extend(self.printed_parts(id).map(|part| (part, false)));
            }
        }
        sizes[&root]
    }

    fn printed_parts(&self, id: Id) -> impl Iterator<Item = Id> {
        let node = self.cx.node(id);
        let parts = node.references().map(|(_, part)| self.cx.current_id(part));
        parts.filter(move |&part| {
            node.tag() != Tag::Global
                && part.is_node()
                && self.cx.node(part).tag().kind() != NodeKind::Type
        })
    }

    /// How often a node's operands are printed, which is once unless it is a splat that is listed.
    fn repetitions(&self, id: Id) -> u64 {
        self.cx
            .read(id)
            .and_then(|Splat { ty, lane }| self.shape_unless_numbers(ty, lane))
            .filter(|shape| !shape.is_scalable && shape.lanes <= MOST_LISTED_LANES)
            .map_or(1, |shape| shape.lanes.into())
    }
}
