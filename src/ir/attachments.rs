//! The metadata attached to one symbol.

use ahash::RandomState;
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::store::Id;

/// A shorter list is searched from its start.
const INDEXED_FROM: usize = 32;

/// Each attachment's kind and node, in the order added.
#[derive(Default)]
pub(crate) struct Attachments {
    /// While there is an index, up to half of these may be gaps, which have no kind.
    entries: SmallVec<(Id, Id), 2>,
    index: Option<Box<KindIndex>>,
}

#[derive(Default)]
struct KindIndex {
    positions: HashMap<Id, SmallVec<usize, 2>, RandomState>,
    /// How many of the entries `positions` covers.
    covered: usize,
    gaps: usize,
}

impl Attachments {
    /// May hold gaps, unless this is a fresh clone, as in a snapshot. Empty only if there is no
    /// attachment.
    pub(crate) fn as_slice(&self) -> &[(Id, Id)] {
        &self.entries
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Id, Id)> {
        self.entries.iter().copied().filter(|(kind, _)| !kind.is_none())
    }

    pub(crate) fn push(&mut self, kind: Id, node: Id) {
        self.entries.push((kind, node));
    }

    pub(crate) fn remove_kind(&mut self, kind: Id) {
        if self.entries.len() < INDEXED_FROM {
            return self.retain_kinds(|other| other != kind);
        }
        let index = self.index.get_or_insert_default();
        for (position, (kind, _)) in self.entries.iter().enumerate().skip(index.covered) {
            index.positions.entry(*kind).or_default().push(position);
        }
        index.covered = self.entries.len();
        for position in index.positions.remove(&kind).unwrap_or_default() {
            self.entries[position] = (Id::NONE, Id::NONE);
            index.gaps += 1;
        }
        if 2 * index.gaps > self.entries.len() {
            self.retain_kinds(|_| true);
        }
    }

    /// Also closes the gaps.
    pub(crate) fn retain_kinds(&mut self, keep: impl Fn(Id) -> bool) {
        self.index = None;
        self.entries.retain(|(kind, _)| !kind.is_none() && keep(*kind));
    }

    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        self.retain_kinds(|_| true);
        self.entries.iter_mut().flat_map(|(kind, node)| [kind, node]).for_each(visit);
    }
}

impl Clone for Attachments {
    fn clone(&self) -> Self {
        Self { entries: self.iter().collect(), index: None }
    }
}
