//! An order on metadata that depends on content alone, for lists that threads add to.

use std::cmp::Ordering;
use std::collections::VecDeque;

use ahash::AHashSet;

use crate::LlvmContext;
use crate::ir::kind::NodeKind;
use crate::ir::node::Part;
use crate::ir::tag::Tag;
use crate::store::Id;

impl LlvmContext {
    /// Sorts nodes by what they say, whatever their ids. Nodes that say the same keep their order.
    pub(crate) fn sort_by_content(&self, nodes: &mut [Id]) {
        let mut order = self.content_order();
        nodes.sort_by(|a, b| order.compare(*a, *b));
    }

    /// The order of `sort_by_content`. No node may be filled while it is in use.
    pub(crate) fn content_order(&self) -> ContentOrder<'_> {
        let (queue, seen, equal) = Default::default();
        ContentOrder { cx: self, queue, seen, equal }
    }
}

/// A hash that is the same in every run and on every machine.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn add(&mut self, word: impl Into<u64>) {
        self.0 = (self.0.rotate_left(29) ^ word.into()).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ 1;
    }

    pub(crate) fn add_bytes(&mut self, bytes: &[u8]) {
        self.add(bytes.len() as u64);
        bytes.iter().for_each(|&byte| self.add(byte));
    }

    pub(crate) fn value(self) -> u64 {
        self.0
    }
}

/// Walks two graphs in step, nearest nodes first, up to the first difference.
pub(crate) struct ContentOrder<'a> {
    cx: &'a LlvmContext,
    queue: VecDeque<(Id, Id)>,
    seen: AHashSet<(Id, Id)>,
    /// Pairs that an earlier walk found equal, so that twin graphs are walked once.
    equal: AHashSet<(Id, Id)>,
}

impl ContentOrder<'_> {
    pub(crate) fn compare(&mut self, a: Id, b: Id) -> Ordering {
        let cx = self.cx;
        self.queue.clear();
        self.seen.clear();
        self.seen.shrink_to(64);
        self.queue.push_back((a, b));
        while let Some((a, b)) = self.queue.pop_front() {
            let order = self.step(cx.current_id(a), cx.current_id(b));
            if order.is_ne() {
                return order;
            }
        }
        self.equal.extend(self.seen.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
        Ordering::Equal
    }

    /// Compares what two nodes hold besides references, and queues those.
    fn step(&mut self, a: Id, b: Id) -> Ordering {
        if !a.is_node() || !b.is_node() {
            // An id that is not a node's is its own content.
            let rank = |id: Id| (!id.is_node()).then_some(id.word());
            return rank(a).cmp(&rank(b));
        }
        if a == b || self.equal.contains(&(a, b)) || !self.seen.insert((a, b)) {
            return Ordering::Equal;
        }
        let (a, b) = (self.cx.node(a), self.cx.node(b));
        let order = (a.tag() as u8, a.is_distinct()).cmp(&(b.tag() as u8, b.is_distinct()));
        let lengths = a.part_count().cmp(&b.part_count());
        if order.is_ne() {
            return order;
        } else if a.tag() == Tag::String || a.tag().kind() == NodeKind::Name {
            return a.bytes().cmp(b.bytes());
        } else if a.tag() == Tag::Global {
            // Their words are a place in a module, which depends on timing.
            return Ordering::Equal;
        } else if a.tag() == Tag::Tuple && lengths.is_ne() {
            // A long list is not walked to tell it from a short one.
            return lengths;
        }
        for parts in a.parts().zip(b.parts()).take(a.part_count().max(b.part_count())) {
            match parts {
                (Part::Reference(a), Part::Reference(b)) => self.queue.push_back((a, b)),
                (Part::Plain(a), Part::Plain(b)) if a != b => return a.cmp(&b),
                _ => {}
            }
        }
        lengths
    }
}
