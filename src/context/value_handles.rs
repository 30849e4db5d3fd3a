//! Handles that learn what becomes of their value. They are not owners, and may outlive the context.

use std::fmt;
use std::marker::PhantomData;

use super::value_cells::{Callback, CellState, ValueCell};
use super::{ContextView, LlvmContext};
use crate::error::Result;
use crate::ir::handles::Handle;
use crate::store::RawHandle;
use crate::sync::{Arc, Mutex};

/// Follows its value through replacements, and empties when the value is erased, collected or torn
/// down. From [`LlvmContext::weak`].
#[derive(Clone)]
pub struct WeakHandle<H>(Arc<ValueCell>, PhantomData<H>);

/// Follows its value through replacements, and keeps it from being collected. It empties only when
/// the value is erased or torn down. From [`LlvmContext::track`].
#[derive(Clone)]
pub struct TrackingHandle<H>(WeakHandle<H>);

/// Keeps a callback from [`LlvmContext::watch`] in place. Dropping it cancels the callback.
#[must_use = "the callback is cancelled when this is dropped"]
pub struct Watcher<H>(WeakHandle<H>);

/// What has happened to a watched value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueEvent<H> {
    /// It was replaced, or merged into an equal value. The watcher now watches `new`.
    Replaced {
        /// The handle that was watched until now.
        old: H,
        /// Its present form.
        new: H,
    },
    /// It is about to be erased, collected or torn down, and can still be read. This comes once.
    Deleted(H),
}

/// # Value handles
impl LlvmContext {
    /// A handle that empties when `value` goes.
    ///
    /// ```
    /// let mut cx = llvm_context::LlvmContext::new();
    /// let (kept, lost) = (cx.md_string("kept")?, cx.md_string("lost")?);
    /// let (tracking, weak) = (cx.track(kept)?, cx.weak(lost)?);
    /// cx.collect()?;
    /// assert_eq!((tracking.get(), weak.get()), (Some(kept), None));
    /// drop(cx);
    /// assert_eq!(tracking.get(), None);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn weak<H: Handle>(&self, value: H) -> Result<WeakHandle<H>> {
        self.value_handle(value, false, None)
    }

    /// A handle that keeps `value`, and all that it refers to, from being collected.
    pub fn track<H: Handle>(&self, value: H) -> Result<TrackingHandle<H>> {
        self.value_handle(value, true, None).map(TrackingHandle)
    }

    /// Calls `callback` whenever `value` is replaced, and once when it is deleted.
    ///
    /// It runs on the thread that does so, under no lock, and before anything is freed. If it
    /// panics, the work is finished first, and the panic then carries on.
    ///
    /// ```
    /// use llvm_context::{LlvmContext, ValueEvent};
    ///
    /// let cx = LlvmContext::new();
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// let _watcher = cx.watch(cx.const_f64(0.5)?, move |view, event| {
    ///     if let ValueEvent::Deleted(value) = event {
    ///         sender.send(view.display(value).to_string()).unwrap();
    ///     }
    /// })?;
    /// drop(cx);
    /// assert_eq!(receiver.recv().unwrap(), "double 5.000000e-01");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn watch<H: Handle>(
        &self,
        value: H,
        mut callback: impl FnMut(ContextView<'_>, ValueEvent<H>) + Send + 'static,
    ) -> Result<Watcher<H>> {
        let untyped = move |view: ContextView<'_>, old, new: Option<RawHandle>| {
            let old = H::from_raw(old);
            let replaced = |new| ValueEvent::Replaced { old, new: H::from_raw(new) };
            callback(view, new.map_or(ValueEvent::Deleted(old), replaced));
        };
        self.value_handle(value, false, Some(Box::new(untyped))).map(Watcher)
    }

    fn value_handle<H: Handle>(
        &self,
        value: H,
        keeps_alive: bool,
        callback: Option<Callback>,
    ) -> Result<WeakHandle<H>> {
        let id = self.id(value)?;
        let state = Mutex::new(CellState { value: Some(self.store.handle(id)), callback });
        let cell = Arc::new(ValueCell { keeps_alive, state });
        self.records().value_cells.add(id, Arc::clone(&cell));
        // Checked after the cell is in place, so that an erasure on another thread cannot miss both.
        if let Err(erased) = self.check_not_erased(id) {
            let state = std::mem::take(&mut *cell.state.lock());
            drop(state);
            return Err(erased);
        }
        Ok(WeakHandle(cell, PhantomData))
    }
}

impl<H: Handle> WeakHandle<H> {
    /// The value in its present form, unless it has gone.
    pub fn get(&self) -> Option<H> {
        self.0.state.lock().value.map(H::from_raw)
    }
}

impl<H: Handle> TrackingHandle<H> {
    /// The value in its present form, unless it has been erased or torn down.
    pub fn get(&self) -> Option<H> {
        self.0.get()
    }
}

impl<H: Handle> Watcher<H> {
    /// The value in its present form, unless it has gone.
    pub fn get(&self) -> Option<H> {
        self.0.get()
    }
}

impl<H> Drop for Watcher<H> {
    fn drop(&mut self) {
        let state = std::mem::take(&mut *self.0.0.state.lock());
        drop(state);
    }
}

macro_rules! debug_as_value {
    ($($name:ident)*) => {$(
        impl<H: Handle> fmt::Debug for $name<H> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.get()).finish()
            }
        }
    )*};
}

debug_as_value!(WeakHandle TrackingHandle Watcher);
