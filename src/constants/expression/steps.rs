//! Bounds the work that one text can ask of the folds. Calls through the API have no such bound.

use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};

impl LlvmContext {
    /// Runs `work`, whose folds fail once they have taken `steps`.
    pub(crate) fn with_fold_steps<T>(&self, steps: u64, work: impl FnOnce() -> T) -> T {
        let outer = self.fold_steps.replace(Some(steps));
        let outcome = work();
        self.fold_steps.set(outer);
        outcome
    }

    #[inline]
    pub(super) fn take_fold_steps(&self, steps: usize) -> Result<()> {
        if let Some(left) = self.fold_steps.get() {
            let Some(left) = left.checked_sub(steps as u64) else {
                return Err(ErrorKind::TooManyFoldSteps.into());
            };
            self.fold_steps.set(Some(left));
        }
        Ok(())
    }
}
