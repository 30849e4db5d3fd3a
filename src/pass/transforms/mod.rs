//! The built-in passes that a pipeline names.

mod const_fold;
mod const_merge;
mod dce;
mod global_dce;
mod strip_debug;
mod verify;

pub use const_fold::ConstFold;
pub use const_merge::ConstMerge;
pub use dce::Dce;
pub use global_dce::GlobalDce;
pub use strip_debug::StripDebug;
pub use verify::Verify;

use super::Preserved;
use crate::ir::module::SymbolRecord;
use crate::store::Id;
use crate::{BodyView, FunctionBuilder, Global, Linkage, ModuleRef, Result};

/// Opens each body for which `plan` finds work, has `edit` do it, and says whether there was any.
///
/// The edit is made on a copy, so that an error leaves the function as it was.
fn edit_bodies<T>(
    module: &ModuleRef<'_>,
    plan: impl Fn(BodyView<'_>) -> Result<Vec<T>>,
    mut edit: impl FnMut(&mut FunctionBuilder<'_>, Vec<T>) -> Result<()>,
) -> Result<bool> {
    let cx = module.context();
    let defined = |(_, record): (u32, &SymbolRecord)| record.body.as_ref().map(|_| record.global);
    let functions: Vec<Id> = module.lock()?.symbols().filter_map(defined).collect();
    let mut has_changed = false;
    for function in functions.into_iter().map(|id| cx.handle::<Global>(id)) {
        let Some(body) = module.body(function)? else { continue };
        let work = plan(body.view(cx)?)?;
        if !work.is_empty() {
            let mut builder = cx.edit_body(body)?;
            edit(&mut builder, work)?;
            let edited = builder.finish()?;
            module.take_body(function)?;
            module.attach_body(function, edited)?;
            has_changed = true;
        }
    }
    Ok(has_changed)
}

/// What a pass preserves that changes instructions, but no edge and no attribute.
fn after_editing(has_changed: bool) -> Preserved {
    if has_changed { keeping_functions() } else { Preserved::all() }
}

/// The functions that remain have the edges and the attributes that they had.
fn keeping_functions() -> Preserved {
    Preserved::cfg().and::<dyn super::SideEffects>()
}

/// Tells the constants whose initializer is sure to be the one that the program sees.
#[derive(Clone, Copy)]
struct FixedConstants {
    /// The dynamic linker may replace any symbol that is not `dso_local`.
    is_interposing: bool,
}

impl FixedConstants {
    fn of(module: &ModuleRef<'_>) -> Result<Self> {
        let cx = module.context();
        let flag = cx.int_value(cx.id(module.flag("SemanticInterposition")?)?);
        Ok(Self { is_interposing: flag.is_some_and(|value| value.to_u64() != Some(0)) })
    }

    #[inline]
    fn includes(self, record: &SymbolRecord) -> bool {
        let traits = record.traits;
        traits.is_constant
            && !record.initializer.is_none()
            && !traits.externally_initialized
            && !traits.linkage.is_interposable()
            && traits.linkage != Linkage::Appending
            && (traits.dso_local || !self.is_interposing)
    }
}
