//! Registering a pass once, after what it requires.
//!
//! A pass counts as initialised while it is registered. A thread claims a pass before it runs the
//! initialiser, and others that want it wait. A wait that would close a ring of threads is refused
//! as a cycle, so the threads that do wait always lead to one that is running.

use std::any::{Any, TypeId, type_name};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::registry::{Notice, State};
use super::{AnalysisGroup, DeclaredPass, PassInfoRef, PassRegistry};
use crate::sync::{ThreadId, current_thread_id};
use crate::{ErrorKind, Result};

impl PassRegistry {
    /// Registers `P` unless it is there already, after the analyses and groups that it requires.
    /// If another thread is doing so, this blocks until that thread is done.
    ///
    /// A cycle of requirements is an error that names it, as is a panic in [`DeclaredPass::info`].
    /// After an error `P` is not registered, and a later call tries again.
    pub fn initialize<P: DeclaredPass>(&self) -> Result<()> {
        let (key, name) = (TypeId::of::<P>(), type_name::<P>());
        let prepare = || {
            let info = PassInfoRef::from(P::info());
            if info.pass_type() != key {
                let reason = "its `info` describes another type";
                return Err(ErrorKind::InvalidPassInfo { pass: name.into(), reason }.into());
            }
            info.requirements.iter().try_for_each(|initialize| initialize(self))?;
            Ok(info)
        };
        self.once(key, name, prepare, |state, info| self.insert(state, info).map(Some))
    }

    /// Registers the group `G` unless it is there already, after its default implementation.
    pub fn initialize_group<G: AnalysisGroup + ?Sized>(&self) -> Result<()> {
        let key = TypeId::of::<G>();
        self.once(
            key,
            G::NAME,
            || G::initialize_default(self),
            |state, ()| self.catalog_mut(state).insert_group(key, G::NAME).map(|()| None),
        )
    }

    /// Unless `key` is registered, runs `prepare` under a claim and no lock, and then `commit`.
    fn once<T>(
        &self,
        key: TypeId,
        name: &'static str,
        prepare: impl Fn() -> Result<T>,
        commit: impl Fn(&mut State, &T) -> Result<Option<Notice>>,
    ) -> Result<()> {
        while let Some(shutdowns) = self.claim(key, name)? {
            let outcome = catch_unwind(AssertUnwindSafe(&prepare)).unwrap_or_else(|panic| {
                Err(ErrorKind::PassInitializerPanicked { pass: name, message: message(&*panic) }
                    .into())
            });
            let mut state = self.state.lock();
            let mut notices = state.initializers.release(key);
            self.initializer_ended.notify_all();
            // A shutdown meanwhile has taken the requirements away, so they are made again.
            let is_due = state.shutdowns == shutdowns && !is_registered(&state, key);
            let committed = match &outcome {
                Ok(prepared) if is_due => commit(&mut state, prepared).map(|it| notices.extend(it)),
                _ => Ok(()),
            };
            self.announce(state, notices);
            outcome.and(committed)?;
            if is_due {
                break;
            }
        }
        Ok(())
    }

    /// Claims `key` and returns the number of shutdowns so far, or `None` if it is registered.
    fn claim(&self, key: TypeId, name: &'static str) -> Result<Option<u64>> {
        let thread = current_thread_id();
        let mut state = self.state.lock();
        while !is_registered(&state, key) {
            if state.initializers.position(key).is_none() {
                let claim = Claim { key, name, thread, waits_for: None, notices: Vec::new() };
                state.initializers.claims.push(claim);
                return Ok(Some(state.shutdowns));
            }
            if let Some(cycle) = state.initializers.cycle_through(key, thread) {
                return Err(ErrorKind::PassCycle { cycle }.into());
            }
            state.initializers.set_wait(thread, Some(key));
            state = self.initializer_ended.wait(state);
            state.initializers.set_wait(thread, None);
        }
        Ok(None)
    }
}

fn is_registered(state: &State, key: TypeId) -> bool {
    state.catalog().is_some_and(|catalog| catalog.by_type(key).is_some() || catalog.has_group(key))
}

fn message(panic: &(dyn Any + Send)) -> String {
    let literal = panic.downcast_ref::<&str>().copied();
    let text = literal.or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("no message").into()
}

/// The initialisers that are running. Each thread's claims are in order of nesting.
#[derive(Default)]
pub(super) struct Initializers {
    claims: Vec<Claim>,
}

struct Claim {
    key: TypeId,
    name: &'static str,
    thread: ThreadId,
    /// Set on a thread's innermost claim while that thread is blocked.
    waits_for: Option<TypeId>,
    /// What has been registered under this claim.
    notices: Vec<Notice>,
}

impl Initializers {
    fn position(&self, key: TypeId) -> Option<usize> {
        self.claims.iter().position(|claim| claim.key == key)
    }

    fn release(&mut self, key: TypeId) -> Vec<Notice> {
        let claim = self.position(key).map(|position| self.claims.remove(position));
        self.claims.shrink_to_fit();
        claim.map(|claim| claim.notices).unwrap_or_default()
    }

    /// Where this thread keeps its notices, if it is inside an initialiser.
    pub(super) fn deferred_notices(&mut self) -> Option<&mut Vec<Notice>> {
        self.innermost(current_thread_id()).map(|claim| &mut claim.notices)
    }

    fn innermost(&mut self, thread: ThreadId) -> Option<&mut Claim> {
        self.claims.iter_mut().rfind(|claim| claim.thread == thread)
    }

    fn set_wait(&mut self, thread: ThreadId, key: Option<TypeId>) {
        if let Some(claim) = self.innermost(thread) {
            claim.waits_for = key;
        }
    }

    /// The ring that `waiter` would close by waiting for `key`, with its first name also last.
    fn cycle_through(&self, mut key: TypeId, waiter: ThreadId) -> Option<Vec<String>> {
        let mut names = Vec::new();
        loop {
            let from = &self.claims[self.position(key)?..];
            let holder = from[0].thread;
            let mut nested = from.iter().filter(|claim| claim.thread == holder);
            names.extend(nested.clone().map(|claim| claim.name.to_owned()));
            if holder == waiter {
                names.push(names[0].clone());
                return Some(names);
            }
            key = nested.next_back()?.waits_for?;
        }
    }
}
