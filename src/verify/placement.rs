//! Where the values of target types may be kept.

use crate::context::LlvmContext;
use crate::ir::node::TargetShape;
use crate::store::{Id, IdSet};

#[derive(Clone, Copy)]
pub(crate) enum Home {
    Stack,
    Global,
}

/// For each [`Home`], the types that are known to suit it.
#[derive(Default)]
pub(crate) struct Homes([IdSet; 2]);

impl Homes {
    /// Whether `home` can keep every target type that `ty` holds by value. A type that it cannot is
    /// reported only once.
    #[inline]
    pub(crate) fn allows(&mut self, cx: &LlvmContext, home: Home, ty: Id) -> bool {
        !ty.is_node() || self.0[home as usize].contains(ty) || self.look_into(cx, home, ty)
    }

    fn look_into(&mut self, cx: &LlvmContext, home: Home, root: Id) -> bool {
        let mut pending: smallvec::SmallVec<Id, 16> = [root].into();
        while let Some(ty) = pending.pop() {
            if !ty.is_node() {
                continue;
            } else if let Some(name) = target_name(cx, ty) {
                if !home.can_keep(name) {
                    return false;
                }
            } else if self.0[home as usize].insert(ty) {
                let fields = cx.struct_fields(ty).unwrap_or_default();
                pending.extend(fields.iter().map(|field| Id::from_word(*field)));
                pending.extend(cx.sequence_shape(ty).map(|(element, _)| element));
            }
        }
        true
    }
}

impl Home {
    fn can_keep(self, name: &[u8]) -> bool {
        match name {
            b"spirv.IntegralConstant" | b"spirv.Literal" => false,
            b"spirv.Padding" | b"dx.Padding" | b"amdgcn.named.barrier" => {
                matches!(self, Self::Global)
            }
            b"aarch64.svcount" | b"riscv.vector.tuple" | b"llvm.test.vectorelement" => {
                matches!(self, Self::Stack)
            }
            _ => name.starts_with(b"spirv.") || name.starts_with(b"dx."),
        }
    }
}

/// Whether the type is `token`, or a target type that is as opaque as one.
pub(crate) fn is_token_like(cx: &LlvmContext, ty: Id) -> bool {
    ty == Id::TOKEN
        || target_name(cx, ty).is_some_and(|name| name.starts_with(b"dx.") && name != b"dx.Padding")
}

#[inline]
fn target_name(cx: &LlvmContext, ty: Id) -> Option<&[u8]> {
    Some(cx.name(cx.read::<TargetShape<'_>>(ty)?.name))
}
