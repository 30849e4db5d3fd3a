//! What a module says about its target, and what has come to depend on that.

use ahash::RandomState;
use hashbrown::HashSet;

use super::debug::DebugNeeds;
use crate::store::Id;

#[derive(Clone, Default)]
pub(crate) struct Target {
    pub(crate) choice: TargetChoice,
    pub(crate) origin: Origin,
    /// Something was built from the layout's answers. This is never cleared, so it does not matter
    /// which thread asks first.
    pub(crate) is_relied_on: bool,
    /// An `alloca` took the default address space, which is all that it needed of the layout.
    pub(crate) has_default_alloca: bool,
    pub(crate) debug_needs: DebugNeeds,
    /// The types that text, with no layout to go by, gave LLVM's generic alignment.
    pub(crate) guessed_types: HashSet<Id, RandomState>,
}

/// The triple and the layout that were set, and what follows from them.
#[derive(Clone, Copy, Default)]
pub(crate) struct TargetChoice {
    pub(crate) triple: Id,
    pub(crate) data_layout: Id,
    /// The triple's layout, if it is known.
    pub(crate) preset: Option<&'static str>,
    pub(crate) alloca_address_space: u32,
    pub(crate) program_address_space: u32,
    pub(crate) globals_address_space: u32,
}

/// Where a module came from, which decides what it means to name no target.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Api,
    BeingRead,
    Text,
}

impl Target {
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        visit(&mut self.choice.triple);
        visit(&mut self.choice.data_layout);
        let mut types: Vec<Id> = self.guessed_types.drain().collect();
        types.iter_mut().for_each(visit);
        self.guessed_types.extend(types);
    }
}
