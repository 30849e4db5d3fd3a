//! Making nodes: at once, or by reserving an id and filling it later.

use super::handle::WideId;
use super::node::{Header, State};
use super::{Full, Id, Key, Store};
use crate::sync::atomic::Ordering;

/// Whether a node can be found by its content.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Uniquing {
    Distinct,
    Uniqued,
}

pub(crate) enum FillError {
    NotReserved,
    AlreadyFilled,
    Full(Full),
}

impl Store {
    /// Makes a node that is in no map.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn create(&self, key: impl Key) -> Result<Id, Full> {
        assert!(key.class().is_distinct());
        self.counters.kinds[key.class().kind()].count_request(key.length());
        if self.is_sample_due(key) {
            let create = |key| self.allocate(key, Key::header(key)).map(WideId::from);
            return self.sample(key.spilled(), create).map(WideId::get);
        }
        self.allocate(key, key.header())
    }

    /// Makes a node that reads as `stand_in` until it is filled.
    #[inline]
    pub(crate) fn reserve(&self, stand_in: impl Key) -> Result<Id, Full> {
        self.counters.kinds[stand_in.class().kind()].count_request(stand_in.length());
        self.allocate(stand_in, stand_in.header().in_state(State::Reserved))
    }

    /// Gives a reserved node its content, by which it can be found unless that is distinct. Of racing calls, one wins.
    pub(crate) fn fill(&self, id: Id, content: impl Key) -> Result<(), FillError> {
        let fill = |content| self.fill_untimed(id, content).map(|()| id.into());
        if self.is_sample_due(content) { self.sample(content, fill) } else { fill(content) }
            .map(drop)
    }

    fn fill_untimed(&self, id: Id, content: impl Key) -> Result<(), FillError> {
        let reserved = self.locate(id).ok_or(FillError::NotReserved)?;
        let link = reserved.link().filter(|_| reserved.header().is(State::Reserved));
        let link = link.ok_or(FillError::NotReserved)?;
        let mut filled = self.shared.filled.lock();
        if link.load(Ordering::Relaxed) != 0 {
            return Err(FillError::AlreadyFilled);
        }
        let header = content.header().in_state(State::Content);
        let content_id = self.allocate(content, header).map_err(FillError::Full)?;
        link.store(Id::pack([content_id, Id::NONE]), Ordering::Release);
        filled.push(id);
        drop(filled);
        self.counters.count_fill(reserved.node(), header.kind(), content.length());
        if !content.class().is_distinct() {
            let hash = content.hash(&self.seed);
            // SAFETY: `id` was located above.
            unsafe { self.find_or_enter((content, hash), None, || Ok(id)) }
                .map_err(FillError::Full)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn allocate(&self, key: impl Key, header: Header) -> Result<Id, Full> {
        let arena = &mut self.arenas.borrow_mut()[key.class().kind()];
        let id = match arena.push(key, header, None) {
            Some(id) => id,
            None => arena.push_to_new_block((key.spilled(), header, None), None, |plan| {
                self.open_block(plan)
            })?,
        };
        self.counters.kinds[key.class().kind()].count_created(key.length());
        Ok(id)
    }
}
