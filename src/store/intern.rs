//! A request for the one node that equals a key.
//!
//! Only a hit is inlined into the caller, where the key's length is known.

use super::block::PageEntry;
use super::handle::WideId;
use super::key::Hash;
use super::{Full, Id, Key, Store};

/// What to do about a key that is not known to be there.
pub(crate) enum Verdict {
    Make,
    /// For a key of words: make its node with the mark, whose meaning is the caller's.
    MakeMarked,
    Use(Id),
}

impl From<Option<Id>> for Verdict {
    #[inline(always)]
    fn from(other: Option<Id>) -> Self {
        other.map_or(Self::Make, Self::Use)
    }
}

impl Store {
    /// The one node that equals `key`. A debug build does not inline it, to keep callers' frames small.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn intern(&self, key: impl Key) -> Result<Id, Full> {
        self.intern_unless(key, nothing_instead)
    }

    /// As [`Self::intern`], but unless the key is known to be there, `instead` may refuse it or name
    /// another node. So checks cost nothing on a hit. It runs under no lock, and may intern anything.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn intern_unless<E: From<Full>, V: Into<Verdict>>(
        &self,
        key: impl Key,
        instead: impl FnOnce() -> Result<V, E>,
    ) -> Result<Id, E> {
        let outcome = if self.is_sample_due(key) {
            let request = move |key| self.intern_hashed(key, Key::hash(key, &self.seed), instead);
            self.sample(key.spilled(), request)
        } else {
            self.intern_hashed(key, key.hash(&self.seed), instead)
        };
        outcome.map(WideId::get)
    }

    /// The node that equals `key`, if there is one. It makes nothing, and counts no request.
    #[inline(always)]
    pub(crate) fn find(&self, key: impl Key) -> Option<Id> {
        let hash = key.hash(&self.seed);
        let candidate = self.maps.candidate(key.class().kind(), hash);
        match candidate.filter(|id| self.is_in_place(*id, key)) {
            None => self.find_hashed(key.spilled(), hash),
            found => found,
        }
    }

    #[inline(always)]
    pub(super) fn intern_hashed<E: From<Full>, V: Into<Verdict>>(
        &self,
        key: impl Key,
        hash: Hash,
        instead: impl FnOnce() -> Result<V, E>,
    ) -> Result<WideId, E> {
        let kind = key.class().kind();
        self.counters.kinds[kind].count_request(key.length());
        let candidate = self.maps.candidate(kind, hash);
        if let Some(id) = candidate {
            if self.is_in_place(id, key) {
                return Ok(id.into());
            }
            std::hint::cold_path();
        }
        self.intern_slowly(key.spilled(), hash, candidate.is_some(), instead)
    }

    /// Whether `key` equals the node at `id`. False too if that is large, reserved, or new to this owner.
    #[inline(always)]
    fn is_in_place(&self, id: Id, key: impl Key) -> bool {
        match PageEntry::locate(self.page_table(), id) {
            Some(place) => place.holds_small(key),
            None => false,
        }
    }

    #[inline(never)]
    fn intern_slowly<E: From<Full>, V: Into<Verdict>>(
        &self,
        key: impl Key,
        hash: Hash,
        may_be_there: bool,
        instead: impl FnOnce() -> Result<V, E>,
    ) -> Result<WideId, E> {
        if may_be_there && let Some(id) = self.find_hashed(key.spilled(), hash) {
            return Ok(id.into());
        }
        let size = self.maps.own_size(key.class().kind());
        let instead_of_making = |outcome| {
            self.counters.kinds[key.class().kind()].uncount_request(key.length());
            outcome
        };
        let is_marked = match instead().map(V::into) {
            Ok(Verdict::Make) => false,
            Ok(Verdict::MakeMarked) => true,
            Ok(Verdict::Use(other)) => return instead_of_making(Ok(other.into())),
            Err(error) => return instead_of_making(Err(error)),
        };
        let id = self.find_or_enter(
            (key, hash),
            Some(size),
            #[inline(always)]
            move || self.allocate(key, key.header().marked(is_marked)),
        )?;
        Ok(id.into())
    }
}

#[inline(always)]
pub(super) fn nothing_instead() -> Result<Option<Id>, Full> {
    Ok(None)
}
