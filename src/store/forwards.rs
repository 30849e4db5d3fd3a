//! Where replaced ids lead.
//!
//! Readers cannot shorten paths, since they share the table. So the ids of one value form a tree,
//! joined by size, and any chain of replacements is followed in logarithmic time.

use ahash::RandomState;
use hashbrown::HashMap;

use super::Id;

#[derive(Default)]
pub(super) struct Forwards {
    links: HashMap<Id, Link, RandomState>,
}

#[derive(Clone, Copy)]
enum Link {
    Parent(Id),
    Root { current: Id, size: u32 },
}

impl Forwards {
    pub(super) fn current(&self, id: Id) -> Id {
        self.root(id).1
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.links.allocation_size()
    }

    /// From now on `old`, and all that led to it, leads to `new`.
    pub(super) fn insert(&mut self, old: Id, new: Id) {
        let (old_root, _, old_size) = self.root(old);
        let (new_root, _, new_size) = self.root(new);
        let (child, root) =
            if old_size > new_size { (new_root, old_root) } else { (old_root, new_root) };
        self.links.insert(child, Link::Parent(root));
        self.links.insert(root, Link::Root { current: new, size: old_size + new_size });
    }

    /// The root of the tree, the id that the tree stands for, and its size.
    fn root(&self, mut id: Id) -> (Id, Id, u32) {
        loop {
            match self.links.get(&id) {
                Some(&Link::Parent(parent)) => id = parent,
                Some(&Link::Root { current, size }) => return (id, current, size),
                None => return (id, id, 1),
            }
        }
    }
}
