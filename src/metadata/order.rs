//! An order on metadata that depends on content alone, for lists that threads add to.

use std::cmp::Ordering;
use std::collections::VecDeque;

use ahash::AHashSet;

use crate::LlvmContext;
use crate::ir::tag::Tag;
use crate::store::Id;

impl LlvmContext {
    /// Sorts nodes by what they say, whatever their ids. Nodes that say the same keep their order.
    pub(crate) fn sort_by_content(&self, nodes: &mut [Id]) {
        let mut search = Search::default();
        nodes.sort_by(|a, b| search.compare(self, *a, *b));
    }
}

/// Walks two graphs in step, nearest nodes first, up to the first difference.
#[derive(Default)]
struct Search {
    queue: VecDeque<(Id, Id)>,
    seen: AHashSet<(Id, Id)>,
}

impl Search {
    fn compare(&mut self, cx: &LlvmContext, a: Id, b: Id) -> Ordering {
        self.queue.clear();
        self.seen.clear();
        self.seen.shrink_to(64);
        self.queue.push_back((a, b));
        while let Some((a, b)) = self.queue.pop_front() {
            let order = self.step(cx, cx.current_id(a), cx.current_id(b));
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }

    /// Compares what two nodes hold besides references, and queues those.
    fn step(&mut self, cx: &LlvmContext, a: Id, b: Id) -> Ordering {
        if !a.is_node() || !b.is_node() {
            // An id that is not a node's is its own content.
            let rank = |id: Id| (!id.is_node()).then_some(id.word());
            return rank(a).cmp(&rank(b));
        }
        if a == b || !self.seen.insert((a, b)) {
            return Ordering::Equal;
        }
        let (a, b) = (cx.node(a), cx.node(b));
        let order = (a.tag() as u8, a.is_distinct()).cmp(&(b.tag() as u8, b.is_distinct()));
        match a.tag() {
            _ if order.is_ne() => return order,
            Tag::String | Tag::Name => return a.bytes().cmp(b.bytes()),
            // Their words are a place in a module, which depends on timing.
            Tag::Global => return Ordering::Equal,
            _ => {}
        }
        let length = a.words().len().max(b.words().len());
        let mut references = a.tag().references().positions(length).peekable();
        for at in 0..length {
            if references.next_if_eq(&at).is_some() {
                self.queue.push_back((a.id_at(at), b.id_at(at)));
            } else if a.word_at(at) != b.word_at(at) {
                return a.word_at(at).cmp(&b.word_at(at));
            }
        }
        a.words().len().cmp(&b.words().len())
    }
}
