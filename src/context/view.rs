//! The read-only face of a context, which is all that a callback gets.

use super::LlvmContext;

/// Reads a context, but cannot change it or become an owner of it.
///
/// ```compile_fail,E0308
/// let cx = llvm_context::LlvmContext::new();
/// let _ = cx.watch(cx.i8_type(), |view, _| {
///     let _owner: llvm_context::LlvmContext = view.clone();
/// });
/// ```
///
/// Nothing that it reads outlives the callback:
///
/// ```compile_fail,E0521
/// let cx = llvm_context::LlvmContext::new();
/// let global = cx.module(cx.add_module("demo")).unwrap().reserve("g", 0).unwrap();
/// let mut names: Vec<&[u8]> = Vec::new();
/// let _ = cx.watch(global, move |view, _| names.push(view.symbol(global).unwrap().name));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ContextView<'a>(&'a LlvmContext);

impl<'a> ContextView<'a> {
    pub(super) fn new(cx: &'a LlvmContext) -> Self {
        Self(cx)
    }

    /// Each layer adds the methods that read what it defines.
    pub(crate) fn context(self) -> &'a LlvmContext {
        self.0
    }
}
