//! Where replaced ids lead.
//!
//! Readers cannot shorten paths, since they share the table. So the ids of one value form a tree,
//! joined by size, and any chain of replacements is followed in logarithmic time.

use super::{Id, IdMap, capacity_bytes};

#[derive(Default)]
pub(super) struct Forwards {
    /// For each node that was replaced, or that replaced another: its index in `links`.
    places: IdMap,
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
enum Link {
    Parent(u32),
    Root { current: Id, size: u32 },
}

impl Forwards {
    pub(super) fn heap_bytes(&self) -> usize {
        self.places.heap_bytes() + capacity_bytes(&self.links)
    }

    /// Whether `id` may have replaced another. Only of a node is that recorded.
    pub(super) fn may_lead_to(&self, id: Id) -> bool {
        !id.is_node() || self.places.get(id).is_some()
    }

    #[inline]
    pub(super) fn current(&self, id: Id) -> Id {
        self.root(id).map_or(id, |(_, current, _)| current)
    }

    /// From now on `old`, and all that led to it, leads to `new`.
    pub(super) fn insert(&mut self, old: Id, new: Id) {
        let (root, size) = match (self.root(old), self.root(new)) {
            (Some((a, _, a_size)), Some((b, _, b_size))) => {
                let (child, root) = if a_size > b_size { (b, a) } else { (a, b) };
                self.links[child as usize] = Link::Parent(root);
                (root, a_size + b_size)
            }
            (Some((root, _, size)), None) | (None, Some((root, _, size))) => (root, size),
            (None, None) => {
                self.links.push(Link::Parent(0));
                (self.links.len() as u32 - 1, 1)
            }
        };
        self.links[root as usize] = Link::Root { current: new, size };
        // What has no node is never replaced, so it need not be found again.
        [old, new]
            .into_iter()
            .filter(|id| id.is_node())
            .for_each(|id| self.places.insert(id, root));
    }

    /// The root of the tree, the id that the tree stands for, and its size.
    #[inline]
    fn root(&self, id: Id) -> Option<(u32, Id, u32)> {
        let mut place = self.places.get(id)?;
        loop {
            match self.links[place as usize] {
                Link::Parent(parent) => place = parent,
                Link::Root { current, size } => return Some((place, current, size)),
            }
        }
    }
}
