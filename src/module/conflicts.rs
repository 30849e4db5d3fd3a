//! Attributes that are each in their place, but cannot stand together.

use super::check::invalid_attribute;
use crate::AttributeKind::{self, *};
use crate::ir::attribute::KindMask;
use crate::store::Id;
use crate::{LlvmContext, Result};

/// A set may have at most one of each group.
type Groups = [&'static [AttributeKind]];

const OF_FUNCTIONS: &Groups =
    &[&[AlwaysInline, NoInline], &[OptDebug, OptSize, OptNone], &[OptDebug, MinSize, OptNone]];

const OF_VALUES: &Groups = &[
    &[SignExt, ZeroExt, NoExt],
    &[ReadNone, ReadOnly, WriteOnly],
    &[InReg, Nest, ByRef, ByVal, InAlloca, Preallocated],
    &[Nest, ByRef, ByVal, InAlloca, Preallocated, SRet],
];

const ON_ONE_PARAMETER: [AttributeKind; 6] =
    [Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError];

impl LlvmContext {
    /// `sets` are the words of an attribute list.
    pub(super) fn check_attribute_conflicts(&self, sets: &[u32]) -> Result<()> {
        let mut on_earlier_parameters = KindMask::default();
        for (position, &set) in sets.iter().enumerate().filter(|(_, set)| **set != 0) {
            let kinds = self.attributes_of(Id::from_word(set)).kinds();
            for group in if position == 0 { OF_FUNCTIONS } else { OF_VALUES } {
                let mut present = group.iter().filter(|kind| kinds.contains(**kind));
                if let (Some(first), Some(&second)) = (present.next(), present.next()) {
                    let reason = format!("cannot stand beside `{}`", first.keyword());
                    return Err(invalid_attribute(second, reason));
                }
            }
            if kinds.contains(OptNone) && !kinds.contains(NoInline) {
                return Err(invalid_attribute(OptNone, "needs `noinline`"));
            }
            for kind in ON_ONE_PARAMETER.into_iter().filter(|kind| kinds.contains(*kind)) {
                if on_earlier_parameters.contains(kind) {
                    return Err(invalid_attribute(kind, "can be on only one parameter"));
                }
                on_earlier_parameters.insert(kind);
            }
            // The function's set and the result's come first.
            if kinds.contains(SRet) && position > 3 {
                return Err(invalid_attribute(SRet, "must be on the first or second parameter"));
            }
        }
        Ok(())
    }
}
