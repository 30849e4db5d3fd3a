//! The pass registry, the pass manager and the built-in passes.

#[cfg(feature = "cli")]
mod command_line;
mod manager;
mod registry;
mod transforms;

/// Declares an analysis that does nothing, with further calls on its description.
macro_rules! idle_analysis {
    ($name:ident, $argument:literal $(, $($more:tt)*)?) => {
        struct $name;

        impl llvm_context::pass::Pass for $name {
            fn run(
                &mut self,
                _: &mut llvm_context::pass::PassContext<'_>,
            ) -> llvm_context::Result<llvm_context::pass::Preserved> {
                Ok(llvm_context::pass::Preserved::all())
            }
        }

        impl llvm_context::pass::DeclaredPass for $name {
            fn info() -> llvm_context::pass::PassInfo {
                llvm_context::pass::PassInfo::analysis($argument, "Idle", |_| Ok(Self))
                    $($($more)*)?.build()
            }
        }
    };
}

use idle_analysis;
