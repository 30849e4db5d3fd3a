//! `globaldce`: erases the symbols that are not live.

use super::keeping_functions;
use crate::Result;
use crate::pass::{DeclaredPass, LiveSymbols, Pass, PassContext, PassInfo, Preserved};

/// The pass `globaldce`. It erases what [`LiveSymbols`] finds dead, and needs the context's only
/// owner.
pub struct GlobalDce;

impl DeclaredPass for GlobalDce {
    fn info() -> PassInfo {
        PassInfo::transform("globaldce", "Erase symbols that nothing live uses", |_| Ok(Self))
            .requires::<LiveSymbols>()
            .build()
    }
}

impl Pass for GlobalDce {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let symbols = run.analysis::<LiveSymbols>()?;
        run.context_mut().discard_globals(symbols.dead())?;
        Ok(if symbols.dead().is_empty() { Preserved::all() } else { keeping_functions() })
    }
}
