//! The calls that every kind of value is built on: checking handles, and reading and making nodes.

use std::ops::Deref;

use smallvec::SmallVec;

use super::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::handles::{Handle, Operand};
use crate::ir::node::{Node, NodeView, name_key, node_of};
use crate::store::{Checked, FillError, Id, Key, Verdict};

type Copies<O> = SmallVec<Checked<O>, 8>;

/// What [`LlvmContext::checked`] gives.
pub(crate) enum CheckedList<'a, O> {
    Trusted(&'a [Checked<O>]),
    Copied(Copies<O>),
}

impl<O> Deref for CheckedList<'_, O> {
    type Target = [Checked<O>];

    #[inline]
    fn deref(&self) -> &[Checked<O>] {
        match self {
            Self::Trusted(handles) => handles,
            Self::Copied(handles) => handles,
        }
    }
}

impl LlvmContext {
    /// The present form of `handle`: itself, unless it has been replaced or merged into another.
    ///
    /// Every call accepts a replaced handle, but only current ones compare equal.
    #[inline]
    pub fn current<H: Handle>(&self, handle: H) -> Result<H> {
        Ok(self.handle(self.id(handle)?))
    }

    /// What a handle stands for now; `None` gives [`Id::NONE`].
    #[inline(always)]
    pub(crate) fn id<O: Operand>(&self, handle: O) -> Result<Id> {
        match handle.raw_if_present() {
            Some(raw) => self.store.check(raw).ok_or_else(|| invalid_handle(O::WHAT)),
            None => Ok(Id::NONE),
        }
    }

    /// The id of a handle that this context has just given out, and so cannot refuse.
    #[inline]
    pub(crate) fn own_id(&self, handle: impl Handle) -> Id {
        self.store.check(handle.to_raw()).unwrap_or_default()
    }

    /// The handles in a form whose words can be stored.
    #[inline(always)]
    pub(crate) fn checked<'a, O: Operand>(&self, handles: &'a [O]) -> Result<CheckedList<'a, O>> {
        if let Some(trusted) = self.store.trust_all(handles) {
            return Ok(CheckedList::Trusted(trusted));
        }
        let mut copy = SmallVec::new();
        self.check_closely(handles, &mut copy)?;
        Ok(CheckedList::Copied(copy))
    }

    /// As [`Self::checked`], for the hottest calls: `work` is compiled apart for the usual case, in
    /// which it sees the caller's own slice.
    #[inline(always)]
    pub(crate) fn with_checked<O: Operand, R>(
        &self,
        handles: &[O],
        work: impl FnOnce(&[Checked<O>]) -> Result<R>,
    ) -> Result<R> {
        #[inline(never)]
        fn apart<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if let Some(trusted) = self.store.trust_all(handles) {
            return work(trusted);
        }
        std::hint::cold_path();
        apart(move || {
            let mut copy = SmallVec::new();
            self.check_closely(handles, &mut copy)?;
            work(&copy)
        })
    }

    #[inline(never)]
    fn check_closely<O: Operand>(&self, handles: &[O], copy: &mut Copies<O>) -> Result<()> {
        self.store.check_all(handles, copy).ok_or_else(|| invalid_handle(O::WHAT))
    }

    /// The handle of what `id` stands for now. As an `Option`, [`Id::NONE`] gives `None`.
    #[inline(always)]
    pub(crate) fn handle<O: Operand>(&self, id: Id) -> O {
        O::from_raw(self.store.handle(id))
    }

    #[inline(always)]
    pub(crate) fn current_id(&self, id: Id) -> Id {
        self.store.current(id)
    }

    /// Names this context until its next collection.
    #[inline]
    pub(crate) fn epoch(&self) -> u32 {
        self.store.epoch()
    }

    /// An id with no node reads as an empty one tagged `None`, though not as quickly.
    #[inline(always)]
    pub(crate) fn node(&self, id: Id) -> Node<'_> {
        self.store.node(id).into()
    }

    /// The node of `id` as the view `V`, unless it has another tag or there is none.
    #[inline(always)]
    pub(crate) fn read<'a, V: NodeView<'a>>(&'a self, id: Id) -> Option<V> {
        node_of(&self.store, id)?.read()
    }

    /// `key` comes from a view. A list in it is words, or handles from [`Self::checked`].
    #[inline(always)]
    pub(crate) fn intern(&self, key: impl Key) -> Result<Id> {
        Ok(self.store.intern(key)?)
    }

    /// Interns, leaving checks and folds to `instead`, which a hit skips: a node that is there has
    /// passed them. It returns an error, the value that this folds to, or `None` to go ahead.
    #[inline(always)]
    pub(crate) fn intern_unless<V: Into<Verdict>>(
        &self,
        key: impl Key,
        instead: impl FnOnce() -> Result<V>,
    ) -> Result<Id> {
        self.store.intern_unless(key, instead)
    }

    pub(crate) fn intern_name(&self, name: &[u8]) -> Result<Id> {
        self.intern(name_key(name))
    }

    /// The name, if anything has it. A look-up uses this, so that one that fails keeps nothing.
    pub(crate) fn find_name(&self, name: &[u8]) -> Option<Id> {
        self.store.find(name_key(name))
    }

    /// The bytes of a name or a metadata string; none for [`Id::NONE`].
    #[inline]
    pub(crate) fn name(&self, id: Id) -> &[u8] {
        if id.is_none() { &[] } else { self.node(id).bytes() }
    }

    /// Makes a distinct node.
    pub(crate) fn create(&self, key: impl Key) -> Result<Id> {
        Ok(self.store.create(key)?)
    }

    /// Makes a distinct node that [`Self::fill`] can change once.
    #[inline]
    pub(crate) fn reserve(&self, key: impl Key) -> Result<Id> {
        Ok(self.store.reserve(key)?)
    }

    pub(crate) fn fill(&self, id: Id, key: impl Key) -> Result<()> {
        self.store.fill(id, key).map_err(|error| match error {
            FillError::NotReserved => ErrorKind::NotReserved.into(),
            FillError::AlreadyFilled => ErrorKind::AlreadyFilled.into(),
            FillError::Full(full) => full.into(),
        })
    }
}

#[cold]
fn invalid_handle(what: &'static str) -> Error {
    ErrorKind::InvalidHandle { what }.into()
}
