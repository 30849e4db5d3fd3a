//! The three states of a context in which a table is measured. LLVM's context has only one.

use llvm_context::{Handle, LlvmContext};

use super::workloads::{self, Experiment, KINDS, Key};
use crate::Result;
use crate::bench::{Bench, Run};
use crate::report::Row;

/// The keys that are made before a collection. No row uses them, and they cover the pools.
const EARLIER_KEYS: std::ops::Range<usize> = 1_030_000..1_045_000;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// A new context with one owner.
    Sole,
    /// A new context that another owner, which does nothing, shares.
    Shared,
    /// One owner, after a collection that every fifth node survived, and so most operands.
    Collected,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Sole, Self::Shared, Self::Collected];

    pub fn name(self) -> &'static str {
        ["sole", "shared", "collected"][self as usize]
    }

    /// The state that a job's argument names.
    pub fn of(argument: Option<&String>) -> Self {
        let is_named = |state: &Self| argument.is_some_and(|name| name == state.name());
        Self::ALL.into_iter().find(is_named).unwrap_or(Self::Sole)
    }

    /// A context in this state, in which values of `kind` were made if it was collected, and any
    /// other owner of it.
    pub fn context(self, kind: &str) -> Result<(LlvmContext, Option<LlvmContext>)> {
        let mut cx = LlvmContext::new();
        if self == Self::Collected {
            let kinds = match KINDS.contains(&kind) {
                true => &[kind][..],
                false => &["struct of 4", "function type"],
            };
            let keep = |kind| workloads::run(&cx, kind, KeepEveryFifth(&cx));
            let _pins = kinds.iter().copied().map(keep).collect::<Result<Vec<_>>>()?;
            cx.collect()?;
        }
        let company = (self == Self::Shared).then(|| cx.clone());
        Ok((cx, company))
    }

    /// `row`, for this state's table.
    pub fn row(self, row: Row) -> Row {
        Row { table: self.name(), ..row }
    }
}

impl Bench {
    /// Runs a job in each state and on LLVM's side, in turn. Gives our medians and LLVM's for each.
    pub fn in_each_state(&self, job: &[&str]) -> Result<[(State, [Vec<f64>; 2]); 3]> {
        let jobs = State::ALL.map(|state| [job, &[state.name()]].concat());
        let [a, b, c] = jobs.each_ref().map(|job| Run::Ours(job));
        let figures = self.in_turn([a, b, c, Run::Llvm(job)])?;
        Ok(State::ALL.map(|state| (state, [state as usize, 3].map(|at| figures[at].clone()))))
    }
}

struct KeepEveryFifth<'a>(&'a LlvmContext);

impl Experiment for KeepEveryFifth<'_> {
    type Output = Box<dyn Send>;

    fn run<H: Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H>,
    ) -> Result<Self::Output> {
        let keys = workloads::keys(EARLIER_KEYS);
        let all = keys.iter().map(|key| intern(self.0, key)).collect::<Vec<_>>();
        let pins = all.into_iter().step_by(5).map(|handle| self.0.track(handle?));
        Ok(Box::new(pins.collect::<llvm_context::Result<Vec<_>>>()?))
    }
}
