//! Follows links between nodes, so that many chains with a common tail take linear time.

use smallvec::SmallVec;

use crate::store::{Id, IdMap};

/// Where the chain from each node ends.
#[derive(Default)]
pub(super) struct Chains(IdMap);

impl Chains {
    /// The last id that `next` leads to from `first`, or [`Id::NONE`] if it leads in a circle.
    /// Every call must give the same `next`, which sees only nodes.
    #[inline]
    pub(super) fn end(&mut self, first: Id, next: impl Fn(Id) -> Option<Id>) -> Id {
        self.0.get(first).map_or_else(|| self.follow(first, next), Id::from_word)
    }

    #[inline(never)]
    fn follow(&mut self, mut id: Id, next: impl Fn(Id) -> Option<Id>) -> Id {
        let mut path = SmallVec::<Id, 8>::new();
        let end = loop {
            if !id.is_node() {
                break id;
            } else if let Some(end) = self.0.get(id) {
                break Id::from_word(end);
            }
            self.0.insert(id, Id::NONE.word());
            path.push(id);
            let Some(next) = next(id) else { break id };
            id = next;
        };
        path.into_iter().for_each(|id| self.0.insert(id, end.word()));
        end
    }
}
