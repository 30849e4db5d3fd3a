//! The names and numbers that a module gets when it is written, as text or as bitcode.
//!
//! They come from walking the module, so they never depend on ids or on other modules.

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};

use super::ModuleSnapshot;
use crate::store::{Id, IdMap};
use crate::verify::{Extent, KindNumbers, Survey};
use crate::{LlvmContext, Result};

/// What follows the `%` of a named struct.
pub(crate) enum StructName<'a> {
    Text(Cow<'a, [u8]>),
    Number(u32),
}

#[derive(Default)]
pub(crate) struct Numbering<'a> {
    structs: Vec<(Id, StructName<'a>)>,
    /// Where each struct is in `structs`.
    struct_positions: IdMap,
    kinds: KindNumbers,
}

impl<'a> Numbering<'a> {
    /// Fails if the module cannot be written: it reaches an erased global, another module's global,
    /// a reserved node that was never filled, or the address of a block that is not there.
    pub(crate) fn of_module(module: &ModuleSnapshot<'a>) -> Result<Self> {
        module.numbering(Extent::Spelling)
    }

    pub(super) fn new(cx: &'a LlvmContext, survey: Survey) -> Self {
        let Survey { structs: types, kinds, .. } = survey;
        let mut struct_positions = IdMap::default();
        (0..).zip(&types).for_each(|(position, ty)| struct_positions.insert(*ty, position));
        Numbering { structs: name_structs(cx, &types), struct_positions, kinds }
    }

    /// The named structs that the module uses, in the order in which LLVM finds them.
    pub(crate) fn structs(&self) -> impl Iterator<Item = (Id, &StructName<'a>)> + Clone {
        self.structs.iter().map(|(ty, name)| (*ty, name))
    }

    pub(crate) fn struct_name(&self, ty: Id) -> Option<&StructName<'a>> {
        Some(&self.structs[self.struct_positions.get(ty)? as usize].1)
    }

    /// The number of a kind of attachment that the module uses.
    #[inline]
    pub(crate) fn kind_number(&self, name: Id) -> u32 {
        self.kinds.get(name).unwrap_or(u32::MAX)
    }
}

impl ModuleSnapshot<'_> {
    /// The globals that have no name. Text numbers them from 0 in this order.
    pub(crate) fn unnamed_globals(&self) -> impl Iterator<Item = Id> {
        let records = self.all_symbols().map(|entry| entry.record);
        records.filter(|record| record.name.is_none()).map(|record| record.global)
    }
}

/// The first struct with a name keeps it. Each later one gains the least `.N` that is free.
fn name_structs<'a>(cx: &'a LlvmContext, types: &[Id]) -> Vec<(Id, StructName<'a>)> {
    let name_of = |ty: Id| cx.struct_name(ty).unwrap_or_default();
    let taken: AHashSet<&[u8]> = types.iter().map(|ty| name_of(*ty)).collect();
    let mut suffixes = AHashMap::<&[u8], std::ops::RangeFrom<u32>>::new();
    let mut numbers = 0..;
    let mut settle = |name: &'a [u8]| {
        if name.is_empty() {
            return StructName::Number(numbers.next().unwrap_or_default());
        }
        let Some(suffixes) = suffixes.get_mut(name) else {
            suffixes.insert(name, 0..);
            return StructName::Text(name.into());
        };
        let mut candidates = suffixes.map(|n| [name, format!(".{n}").as_bytes()].concat());
        let free = candidates.find(|candidate| !taken.contains(&candidate[..]));
        StructName::Text(free.unwrap_or_default().into())
    };
    types.iter().map(|ty| (*ty, settle(name_of(*ty)))).collect()
}
