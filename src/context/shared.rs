//! A context for a pool of workers, which come and go while it is collected.

use std::fmt;
use std::time::Duration;

use super::{LlvmContext, Records};
use crate::error::{ErrorKind, Result};
use crate::store::SharedOwner;

/// A handle to a context that any number of threads can share by reference.
///
/// It is not an owner, so it does not stand in the way of a collection. A worker
/// [enters](Self::enter) for each request, and anybody can have the context
/// [to itself](Self::exclusively) between requests. The context is torn down when the last of its
/// owners and shared handles is dropped.
///
/// ```
/// use std::time::Duration;
/// use llvm_context::LlvmContext;
///
/// let shared = LlvmContext::new().into_shared();
/// std::thread::scope(|scope| {
///     for worker in 0..4 {
///         let shared = &shared;
///         scope.spawn(move || shared.enter().const_bytes(format!("worker {worker}")));
///     }
/// });
/// let report = shared.exclusively(Duration::from_secs(1), |cx| cx.collect())?;
/// assert_eq!(report.nodes_freed, 4);
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone)]
pub struct SharedContext(SharedOwner<Records>);

impl LlvmContext {
    /// Gives up this owner for a handle through which any thread can become one.
    ///
    /// While such a handle exists, the calls that need the only owner work only within
    /// [`SharedContext::exclusively`].
    pub fn into_shared(self) -> SharedContext {
        SharedContext(self.store.share())
    }
}

impl SharedContext {
    /// A new owner, for one request. That is cheap in a context of any size, so do not keep it.
    ///
    /// It waits while a call of [`exclusively`](Self::exclusively) on another thread waits or runs.
    pub fn enter(&self) -> LlvmContext {
        LlvmContext::from_owner(self.0.enter())
    }

    /// Holds up those who [`enter`](Self::enter), waits for the present owners to be dropped, and
    /// then runs `work` as the only owner, which may collect, replace and run any pass.
    ///
    /// Only the wait is bounded by `timeout`. `work` may enter on its own thread. Another thread that
    /// enters waits until `work` ends, so give a clone of the owner to any that `work` waits for. The
    /// calls that need the only owner work on this thread alone.
    ///
    /// # Errors
    /// Those of `work`, or [`ErrorKind::OwnersStayed`] if the time ran out. Then `work` has not run,
    /// and those who were held up go on. A call from within `work` fails so at once.
    ///
    /// ```
    /// use std::time::Duration;
    /// use llvm_context::{ErrorKind, LlvmContext};
    ///
    /// let shared = LlvmContext::new().into_shared();
    /// let busy = shared.enter();
    /// let refusal = shared.exclusively(Duration::from_millis(1), |cx| cx.collect()).unwrap_err();
    /// assert!(matches!(refusal.kind(), ErrorKind::OwnersStayed { owners: 1 }));
    ///
    /// drop(busy);
    /// shared.exclusively(Duration::ZERO, |cx| cx.collect())?;
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn exclusively<R>(
        &self,
        timeout: Duration,
        work: impl FnOnce(&mut LlvmContext) -> Result<R>,
    ) -> Result<R> {
        let outcome =
            self.0.exclusively(timeout, |owner| work(&mut LlvmContext::from_owner(owner)));
        outcome.map_err(|owners| ErrorKind::OwnersStayed { owners })?
    }
}

impl fmt::Debug for SharedContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedContext").finish_non_exhaustive()
    }
}
