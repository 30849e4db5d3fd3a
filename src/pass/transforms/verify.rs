//! `verify`: checks a module without writing it.

use crate::Result;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};

/// The pass `verify`. It runs [`ModuleRef::verify`](crate::ModuleRef::verify), so its error lists
/// all the faults of the module.
pub struct Verify;

impl DeclaredPass for Verify {
    fn info() -> PassInfo {
        PassInfo::transform("verify", "Check the module and change nothing", |_| Ok(Self)).build()
    }
}

impl Pass for Verify {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        run.module()?.verify()?;
        Ok(Preserved::all())
    }
}
