//! The numbers of the kinds of attachment that one module uses.

use crate::context::LlvmContext;
use crate::ir::metadata_kinds::{FIXED_METADATA_KINDS, fixed_metadata_kind};
use crate::store::{Id, IdMap};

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

    /// The number of a kind that has one already.
    #[inline]
    pub(crate) fn get(&self, name: Id) -> Option<u32> {
        self.numbers.get(name)
    }

    /// The names of the kinds that follow the fixed ones, in the order of their numbers.
    pub(crate) fn custom(&self) -> &[Id] {
        &self.custom
    }
}
