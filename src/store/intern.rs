//! A request for the one node that equals a key.
//!
//! Only a hit in the owner's own table is inlined into the caller, where the key's length is known.

use super::handle::WideId;
use super::shard::{KnownShard, Shard};
use super::table::{Entry, Hash};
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
    /// another node. So checks cost nothing on a hit. If it lets the key through, it must have
    /// interned nothing of this kind: that could turn the cache, which missed, into the whole map.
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

    #[inline(always)]
    pub(super) fn intern_hashed<E: From<Full>, V: Into<Verdict>>(
        &self,
        key: impl Key,
        hash: Hash,
        instead: impl FnOnce() -> Result<V, E>,
    ) -> Result<WideId, E> {
        let kind = key.class().kind();
        self.counters.kinds[kind].count_request(key.length());
        let candidate = self.peek_own_table(
            kind,
            #[inline(always)]
            |table| table.candidate(hash),
        );
        if let Some(id) = candidate {
            if self.is_in_place(id, key) {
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
        let kind = key.class().kind();
        if may_be_there && let Some(id) = self.find_in_own_table(key.spilled(), hash) {
            return Ok(id.into());
        }
        if !self.has_whole_map(kind)
            && let Some(id) = self.find_in_snapshot(key.spilled(), hash)
        {
            return Ok(id.into());
        }
        let instead_of_making = |outcome| {
            self.counters.kinds[kind].uncount_request(key.length());
            outcome
        };
        let is_marked = match instead().map(V::into) {
            Ok(Verdict::Make) => false,
            Ok(Verdict::MakeMarked) => true,
            Ok(Verdict::Use(other)) => return instead_of_making(Ok(other.into())),
            Err(error) => return instead_of_making(Err(error)),
        };
        if !self.has_whole_map(kind) {
            return Ok(self.intern_shared(key.spilled(), hash, is_marked)?.into());
        }
        let id = self.allocate_node(key, is_marked)?;
        self.add_to_own_table(kind, Entry { hash, id });
        Ok(id.into())
    }

    #[cold]
    fn find_in_own_table(&self, key: impl Key, hash: Hash) -> Option<Id> {
        self.peek_own_table(key.class().kind(), |table| {
            table.find(hash, |id| key.matches(self.node(id)))
        })
    }

    #[inline(never)]
    fn find_in_snapshot(&self, key: impl Key, hash: Hash) -> Option<Id> {
        let kind = key.class().kind();
        // Any other case is left to the shard.
        let id = self.peek_snapshot(kind, hash, |snapshot| snapshot.candidate(hash))?;
        self.is_in_place(id, key).then(|| {
            self.cache_hit(kind, Entry { hash, id });
            self.count_shared_requests(kind, 1);
            id
        })
    }

    #[inline(never)]
    fn intern_shared(&self, key: impl Key, hash: Hash, is_marked: bool) -> Result<Id, Full> {
        let kind = key.class().kind();
        let (id, was_there) = self.with_shard(
            kind,
            hash,
            #[inline(always)]
            |shard, known| self.find_or_make(shard, known, key, hash, is_marked),
        )?;
        // Only what was asked for twice is cached, since most new nodes never are again.
        if was_there {
            self.cache_hit(kind, Entry { hash, id });
        }
        self.count_shared_requests(kind, 1);
        Ok(id)
    }

    /// Also says whether the node was there.
    #[inline(always)]
    pub(super) fn find_or_make(
        &self,
        shard: &mut Shard,
        known: &mut KnownShard,
        key: impl Key,
        hash: Hash,
        is_marked: bool,
    ) -> Result<(Id, bool), Full> {
        if let Some(id) = shard.table().find(hash, |id| key.matches(self.node(id))) {
            shard.count_hit(known);
            return Ok((id, true));
        }
        let id = self.allocate_node(key, is_marked)?;
        self.insert(key.class().kind(), shard.table_to_extend(), Entry { hash, id });
        Ok((id, false))
    }
}

#[inline(always)]
pub(super) fn nothing_instead() -> Result<Option<Id>, Full> {
    Ok(None)
}
