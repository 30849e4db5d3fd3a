//! A request for the one node that equals a key.
//!
//! Only a hit is inlined into the caller, where the key's length is known.

use super::block::Place;
use super::handle::WideId;
use super::key::Hash;
use super::read::link_at;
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
        self.request(key, instead, |_| {})
    }

    /// As [`Self::intern`] for a key of a linked class, with what its link holds.
    #[inline(always)]
    pub(crate) fn intern_linked(&self, key: impl Key) -> Result<(Id, [Id; 2]), Full> {
        let mut link = None;
        let id = self.request(key, nothing_instead, |place| link = Some(link_at(Some(place))))?;
        Ok((id, link.unwrap_or_else(|| self.link(id))))
    }

    /// The node that equals `key`, if there is one. It makes nothing, and counts no request.
    pub(crate) fn find(&self, key: impl Key) -> Option<Id> {
        self.find_hashed(key, key.hash(&self.seed))
    }

    /// As [`Self::find`] for a key of a linked class, but gives only what its link holds.
    #[inline(always)]
    pub(crate) fn find_link(&self, key: impl Key) -> [Id; 2] {
        let hash = key.hash(&self.seed);
        let place = self.candidate(key.class().kind(), hash).and_then(|(_, place)| place);
        match place.filter(|place| place.holds_small(key)) {
            None => self.find_hashed(key.spilled(), hash).map_or([Id::NONE; 2], |id| self.link(id)),
            place => link_at(place),
        }
    }

    #[inline(always)]
    fn request<E: From<Full>, V: Into<Verdict>>(
        &self,
        key: impl Key,
        instead: impl FnOnce() -> Result<V, E>,
        on_quick_hit: impl FnOnce(Place<'_>),
    ) -> Result<Id, E> {
        let outcome = if self.is_sample_due(key) {
            let hash = |key| Key::hash(key, &self.seed);
            self.sample(key.spilled(), move |key| {
                self.intern_hashed(key, hash(key), instead, |_| {})
            })
        } else {
            self.intern_hashed(key, key.hash(&self.seed), instead, on_quick_hit)
        };
        outcome.map(WideId::get)
    }

    #[inline(always)]
    pub(super) fn intern_hashed<E: From<Full>, V: Into<Verdict>>(
        &self,
        key: impl Key,
        hash: Hash,
        instead: impl FnOnce() -> Result<V, E>,
        on_quick_hit: impl FnOnce(Place<'_>),
    ) -> Result<WideId, E> {
        let kind = key.class().kind();
        self.counters.kinds[kind].count_request(key.length());
        let candidate = self.candidate(kind, hash);
        if let Some((id, place)) = candidate {
            if let Some(place) = place
                && place.holds_small(key)
            {
                on_quick_hit(place);
                return Ok(id.into());
            }
            std::hint::cold_path();
        }
        self.intern_slowly(key.spilled(), hash, candidate.is_some(), instead)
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
        // SAFETY: `allocate` publishes the node.
        let id = unsafe {
            self.find_or_enter(
                (key, hash),
                Some(size),
                #[inline(always)]
                move || self.allocate(key, key.header().marked(is_marked)),
            )
        }?;
        Ok(id.into())
    }
}

#[inline(always)]
pub(super) fn nothing_instead() -> Result<Option<Id>, Full> {
    Ok(None)
}
