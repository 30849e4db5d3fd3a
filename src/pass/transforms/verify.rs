//! `verify`: checks a module without writing it.

use crate::Result;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};

/// The pass `verify`. It fails where writing the module would, and checks each body again, since a
/// replacement may have changed it. It knows nothing of intrinsics or of targets.
pub struct Verify;

impl DeclaredPass for Verify {
    fn info() -> PassInfo {
        PassInfo::transform("verify", "Check the module and change nothing", |_| Ok(Self)).build()
    }
}

impl Pass for Verify {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let module = run.module()?;
        module.write_text(std::io::sink())?;
        for body in module.snapshot()?.all_symbols().filter_map(|entry| entry.body()) {
            crate::function::verify(body, &body.control_flow())?;
        }
        Ok(Preserved::all())
    }
}
