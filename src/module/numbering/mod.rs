//! The names and numbers that a module gets when it is written, as text or as bitcode.
//!
//! They come from walking the module, so they never depend on ids or on other modules.

mod survey;

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};

use self::survey::Survey;
use super::ModuleSnapshot;
use crate::ir::metadata_kinds::{FIXED_METADATA_KINDS, fixed_metadata_kind};
use crate::store::{Id, IdMap};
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
        let (types, kinds) = Survey::of(module)?;
        let mut struct_positions = IdMap::default();
        (0..).zip(&types).for_each(|(position, ty)| struct_positions.insert(*ty, position));
        Ok(Numbering { structs: name_structs(module.context(), &types), struct_positions, kinds })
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
        self.kinds.numbers.get(name).unwrap_or(u32::MAX)
    }
}

impl ModuleSnapshot<'_> {
    /// The globals that have no name. Text numbers them from 0 in this order.
    pub(crate) fn unnamed_globals(&self) -> impl Iterator<Item = Id> {
        let records = self.all_symbols().map(|entry| entry.record);
        records.filter(|record| record.name.is_none()).map(|record| record.global)
    }
}

/// Numbers kinds of attachment: the fixed ones as LLVM does, and then the others by first use.
#[derive(Default)]
pub(crate) struct KindNumbers {
    numbers: IdMap,
    custom: Vec<Id>,
}

impl KindNumbers {
    #[inline]
    pub(crate) fn number(&mut self, cx: &LlvmContext, name: Id) -> u32 {
        self.numbers.get(name).unwrap_or_else(|| {
            let number = fixed_metadata_kind(cx.name(name)).unwrap_or_else(|| {
                self.custom.push(name);
                (FIXED_METADATA_KINDS.len() + self.custom.len() - 1) as u32
            });
            self.numbers.insert(name, number);
            number
        })
    }

    /// The names of the kinds that follow the fixed ones, in the order of their numbers.
    pub(crate) fn custom(&self) -> &[Id] {
        &self.custom
    }
}

/// The first struct with a name keeps it. Each later one gains the least `.N` that is free.
fn name_structs<'a>(cx: &'a LlvmContext, types: &[Id]) -> Vec<(Id, StructName<'a>)> {
    let name_of = |ty: Id| cx.name(cx.node(ty).id_at(0));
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
