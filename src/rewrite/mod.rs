//! What changes or frees nodes that exist: replacing, erasing and collecting; and importing.

mod canonical;
mod collect;
mod erase;
mod import;
mod replace;
mod users;

pub use collect::CollectReport;
pub use import::Importer;
pub use users::User;

use crate::store::Exclusive;
use crate::{ErrorKind, LlvmContext, Result};

impl LlvmContext {
    fn exclusive(&mut self) -> Result<Exclusive<'_>> {
        self.store.exclusive().ok_or_else(|| ErrorKind::SharedContext.into())
    }
}
