//! `verify`: checks a module without writing it.

use crate::Result;
use crate::module::numbering::Numbering;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};

/// The pass `verify`. It makes the checks that writing the module does, but for the limits on the
/// output's size, and checks each body again, since a replacement may have changed it. It also
/// refuses the commonest mistakes for which LLVM drops a module's debug info. It knows nothing of
/// intrinsics' signatures or of targets.
pub struct Verify;

impl DeclaredPass for Verify {
    fn info() -> PassInfo {
        PassInfo::transform("verify", "Check the module and change nothing", |_| Ok(Self)).build()
    }
}

impl Pass for Verify {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let module = run.module()?;
        let snapshot = module.snapshot()?;
        snapshot.check()?;
        Numbering::of_module(&snapshot)?;
        for body in snapshot.all_symbols().filter_map(|entry| entry.body()) {
            crate::function::verify(body, &body.control_flow())?;
        }
        crate::function::verify_debug_info(&snapshot)?;
        Ok(Preserved::all())
    }
}
