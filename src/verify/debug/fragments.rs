//! What an expression says of the variable that it is applied to.

#![allow(non_upper_case_globals)]

use smallvec::SmallVec;

use super::fields::Fields;
use super::invalid_debug_info;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::debug::dwarf::{DW_OP_LLVM_arg, DW_OP_LLVM_entry_value, DW_OP_LLVM_fragment};
use crate::ir::debug::expression::{is_well_formed, operations};
use crate::ir::debug::{DebugField, DebugKind};
use crate::store::{Id, IdMap};
use crate::verify::chain::Chains;
use crate::verify::operand::Item;

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// The offset and the size in bits, cut to 32 bits as LLVM's verifier cuts them.
    fragment: Option<[u32; 2]>,
    pub(super) is_entry_value: bool,
}

#[derive(Default)]
pub(super) struct Fragments {
    /// By expression, its place in `summaries`.
    positions: IdMap,
    summaries: Vec<Summary>,
    /// From a type through those that it is derived from, to the first that has a size.
    sized_types: Chains,
}

impl Fragments {
    /// One that is malformed, which is a fault of its own, says nothing.
    #[inline]
    pub(super) fn summary(&mut self, cx: &LlvmContext, expression: Id) -> Summary {
        match self.positions.get(expression) {
            Some(position) => self.summaries[position as usize],
            None => self.summarize(cx, expression),
        }
    }

    fn summarize(&mut self, cx: &LlvmContext, expression: Id) -> Summary {
        let Some(node) = Fields::of_kind(cx, expression, DebugKind::Expression) else {
            return Summary::default();
        };
        let elements: SmallVec<u64, 8> = node.node.elements().collect();
        let elements = if is_well_formed(&elements) { &elements[..] } else { &[] };
        let fragment = operations(elements).find_map(|operation| match *operation {
            [DW_OP_LLVM_fragment, offset, size] => Some([offset as u32, size as u32]),
            _ => None,
        });
        let own = elements.strip_prefix(&[DW_OP_LLVM_arg, 0]).unwrap_or(elements);
        let is_entry_value = own.first() == Some(&DW_OP_LLVM_entry_value)
            && operations(own).all(|operation| operation[0] != DW_OP_LLVM_arg);
        self.positions.insert(expression, self.summaries.len() as u32);
        *self.summaries.push_mut(Summary { fragment, is_entry_value })
    }

    /// A fragment is a part of its variable, and not all of it.
    #[inline]
    pub(super) fn check(&mut self, variable: Fields<'_>, expression: Id) -> Result<()> {
        let Some([offset, size]) = self.summary(variable.cx, expression).fragment else {
            return Ok(());
        };
        match self.size_of(variable) {
            Some(whole) if u64::from(offset.wrapping_add(size)) > whole => {
                Err(invalid_debug_info("its fragment reaches past the end of its variable"))
            }
            Some(whole) if u64::from(size) == whole => Err(invalid_debug_info(
                "its fragment covers all of its variable, so it must be left out",
            )),
            _ => Ok(()),
        }
    }

    fn size_of(&mut self, variable: Fields<'_>) -> Option<u64> {
        let cx = variable.cx;
        let size = |ty: Fields<'_>| Item::new(cx, ty.id(DebugField::Size)).number();
        let ty = self.sized_types.end(variable.id(DebugField::Type), |id| {
            let derived = Fields::of_kind(cx, id, DebugKind::DerivedType)?;
            size(derived).is_none().then(|| derived.id(DebugField::BaseType))
        });
        size(Fields::of(cx, ty)?)
    }
}
