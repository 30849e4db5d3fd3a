//! What follows from all that a type holds by value, worked out once and without recursion.

use super::target::TargetStorage;
use crate::context::LlvmContext;
use crate::ir::tag::Tag;
use crate::store::Id;

/// Holds an opaque struct, so its other traits may yet change.
const INCOMPLETE: u8 = 1;
const UNSIZED: u8 = 2;
const SCALABLE: u8 = 4;

impl LlvmContext {
    /// Whether values of the type have a size, which may be a multiple of `vscale`.
    #[inline]
    pub(crate) fn is_sized(&self, ty: Id) -> bool {
        self.traits(ty) & UNSIZED == 0
    }

    /// Whether the type is, or holds, a scalable vector.
    #[inline]
    pub(crate) fn is_scalable(&self, ty: Id) -> bool {
        self.traits(ty) & SCALABLE != 0
    }

    pub(super) fn is_known_complete(&self, ty: Id) -> bool {
        self.type_traits.borrow().contains_key(&ty)
    }

    /// The element or the fields of an aggregate that has a node.
    pub(super) fn parts_by_value(&self, ty: Id) -> &[u32] {
        let node = self.node(ty);
        match node.tag() {
            Tag::ArrayType => &node.words()[..1],
            Tag::StructType => &node.words()[2..],
            _ => &[],
        }
    }

    #[inline]
    fn traits(&self, ty: Id) -> u8 {
        self.known_traits(ty).unwrap_or_else(|| self.work_out_traits(ty))
    }

    #[inline]
    fn known_traits(&self, ty: Id) -> Option<u8> {
        match ty {
            Id::VOID | Id::LABEL | Id::METADATA | Id::TOKEN => Some(UNSIZED),
            _ if ty.is_immediate() => Some(0),
            _ => self.type_traits.borrow().get(&ty).copied(),
        }
    }

    fn work_out_traits(&self, root: Id) -> u8 {
        let start = |ty| (ty, self.own_traits(ty), self.parts_by_value(ty));
        let mut path = vec![start(root)];
        while let Some((ty, traits, parts)) = path.last_mut() {
            if *traits & INCOMPLETE != 0 {
                return *traits;
            }
            let Some(part) = parts.first().map(|word| Id::from_word(*word)) else {
                self.type_traits.borrow_mut().insert(*ty, *traits);
                path.pop();
                continue;
            };
            match self.known_traits(part) {
                Some(known) => (*traits, *parts) = (*traits | known, &parts[1..]),
                None => path.push(start(part)),
            }
        }
        self.traits(root)
    }

    fn own_traits(&self, ty: Id) -> u8 {
        match self.node(ty).tag() {
            Tag::StructType if self.is_opaque_struct(ty) => INCOMPLETE | UNSIZED,
            Tag::FunctionType => UNSIZED,
            Tag::VectorType if self.vector_shape(ty).is_some_and(|shape| shape.is_scalable) => {
                SCALABLE
            }
            Tag::TargetType => match self.target_properties(ty).storage {
                TargetStorage::None => UNSIZED,
                TargetStorage::Fixed => 0,
                TargetStorage::Scalable => SCALABLE,
            },
            _ => 0,
        }
    }
}
