//! Registering all that comes with the crate.

use super::{
    ConstFold, ConstMerge, Dce, GlobalDce, OpcodeEffects, PassRegistry, StripDebug, Verify,
};
use crate::Result;

impl PassRegistry {
    /// [Initialises](Self::initialize) the built-in passes, with their analyses and groups.
    pub fn initialize_builtins(&self) -> Result<()> {
        self.initialize::<ConstFold>()?;
        self.initialize::<ConstMerge>()?;
        self.initialize::<Dce>()?;
        self.initialize::<GlobalDce>()?;
        self.initialize::<OpcodeEffects>()?;
        self.initialize::<StripDebug>()?;
        self.initialize::<Verify>()
    }
}
