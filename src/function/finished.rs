//! Finished bodies, and moving them into and out of modules.

use std::fmt;
use std::sync::Arc;

use super::BodyView;
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::body::BodyData;
use crate::ir::handles::Global;
use crate::module::{ModuleRef, SymbolEntry};

/// A function body that has passed the checks. It can be sent to another thread, and a clone
/// shares it.
///
/// Outside a module it keeps no constant alive, so a collection makes it invalid.
#[derive(Clone)]
pub struct Body {
    data: Arc<BodyData>,
    /// The context that the body's ids belong to, until its next collection.
    epoch: u32,
}

impl Body {
    pub(crate) fn new(cx: &LlvmContext, data: Arc<BodyData>) -> Self {
        Self { data, epoch: cx.epoch() }
    }

    /// Reads the body.
    pub fn view<'a>(&'a self, cx: &'a LlvmContext) -> Result<BodyView<'a>> {
        self.check_owner(cx)?;
        Ok(BodyView::new(cx, &self.data))
    }

    pub(crate) fn into_data(self, cx: &LlvmContext) -> Result<Arc<BodyData>> {
        self.check_owner(cx)?;
        Ok(self.data)
    }

    fn check_owner(&self, cx: &LlvmContext) -> Result<()> {
        if self.epoch == cx.epoch() {
            return Ok(());
        }
        Err(ErrorKind::InvalidHandle { what: "function body" }.into())
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}

/// # Function bodies
impl ModuleRef<'_> {
    /// Gives `body` to a function of its type that has none.
    ///
    /// A body that handles exceptions needs the function to have its personality already.
    pub fn attach_body(&self, function: Global, body: Body) -> Result<()> {
        let cx = self.context();
        let (mut data, id) = (body.into_data(cx)?, cx.id(function)?);
        if data.function != id {
            if data.relies_on_layout {
                self.share_layout_with(data.function)?;
            }
            Arc::make_mut(&mut data).function = id;
            data.callees_seen.forget();
        }
        if data.needs_personality
            && self.symbol(function)?.personality.is_none()
            && let Some(found) = data.exception_handling()
        {
            let cause = ErrorKind::MissingPersonality.into();
            return Err(BodyView::new(cx, &data).error_at(found, cause));
        }
        let function_type = data.function_type;
        self.store_body(function, data, function_type)
    }

    /// The body of a function, shared with the module. A declaration has none.
    pub fn body(&self, function: Global) -> Result<Option<Body>> {
        Ok(self.shared_body(function)?.map(|data| Body::new(self.context(), data)))
    }

    /// Takes the body out of a function, to [edit](LlvmContext::edit_body) it or to drop it.
    pub fn take_body(&self, function: Global) -> Result<Option<Body>> {
        Ok(self.remove_body(function)?.map(|data| Body::new(self.context(), data)))
    }
}

impl<'a> SymbolEntry<'a> {
    /// The body, if this is a function that has one.
    #[inline]
    pub fn body(self) -> Option<BodyView<'a>> {
        self.body_data().map(|data| BodyView::new(self.cx, data))
    }
}
