//! Listing the users of a value.

use std::convert::Infallible;
use std::ops::ControlFlow;

use ahash::AHashSet;

use crate::context::Use;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{Constant, Global, LlvmContext, Metadata, Module, Result};

/// Something that refers directly to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum User {
    /// An aggregate or an expression.
    Constant(Constant),
    /// A metadata node.
    Metadata(Metadata),
    /// Another symbol: by its initializer, its body, its attachments or any other part.
    Symbol(Global),
    /// The named metadata of a module.
    Module(Module),
}

impl LlvmContext {
    /// Each user of a constant, a global or a piece of metadata, once, in no set order.
    ///
    /// Constants and nodes count whether or not a module reaches them. The first call reads the whole
    /// context; later ones read only what has changed.
    ///
    /// ```
    /// use llvm_context::{LlvmContext, User};
    ///
    /// let cx = LlvmContext::new();
    /// let global = cx.module(cx.add_module("demo"))?.add_variable("g", cx.i32_type())?;
    /// let table = cx.const_array(cx.ptr_type(), &[global.into(); 2])?;
    /// assert_eq!(cx.users(global)?, [User::Constant(table)]);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn users(&self, value: impl Into<Metadata>) -> Result<Vec<User>> {
        let value = self.id(value.into())?;
        let mut users = Vec::new();
        let mut index = self.records().uses.lock();
        let index = index.get_or_insert_default();
        index.read_nodes(self, value);
        index.read_modules(self);
        let (mut seen, mut listings) = (AHashSet::new(), AHashSet::new());
        let _ = index.visit_uses::<Infallible>(self, value, |index, entry| {
            let user = match entry {
                Use::Operand { user, .. } if self.node(user).tag().is_metadata_node() => {
                    Some(User::Metadata(self.handle(user)))
                }
                Use::Operand { user, .. } => Some(User::Constant(self.handle(user))),
                Use::Symbol { global, .. } => {
                    self.is_symbol(global).then(|| User::Symbol(self.handle(global)))
                }
                Use::Listed(number) => {
                    let listing = index.listing(number);
                    let module = self.records().modules.get(listing.module);
                    let node = module.and_then(|module| listing.node(self, &module.lock()));
                    (node == Some(value) && listings.insert(listing))
                        .then(|| User::Module(self.handle(listing.module)))
                }
            };
            users.extend(user.filter(|user| seen.insert(*user)));
            ControlFlow::Continue(user.is_some())
        });
        Ok(users)
    }

    fn is_symbol(&self, global: Id) -> bool {
        self.current_id(global) == global
            && self.node(global).tag() == Tag::Global
            && self.check_not_erased(global).is_ok()
    }
}
