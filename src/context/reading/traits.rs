//! What follows from all that a type holds by value, worked out once and without recursion.

use smallvec::SmallVec;

use crate::context::LlvmContext;
use crate::ir::node::{PartsByValue, StructShape, TypeView, VectorShape};
use crate::ir::target_types::TargetStorage;
use crate::store::Id;

const UNSIZED: u8 = 1;
const SCALABLE: u8 = 2;

/// What is known of one type.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    flags: u8,
    /// An opaque struct that the type holds, if any. The flags last until that gets its body.
    awaits: Id,
}

impl Traits {
    const fn lasting(flags: u8) -> Self {
        Self { flags, awaits: Id::NONE }
    }
}

impl LlvmContext {
    /// Whether values of the type have a size, which may be a multiple of `vscale`.
    #[inline]
    pub(crate) fn is_sized(&self, ty: Id) -> bool {
        self.traits(ty) & UNSIZED == 0
    }

    /// Whether the type is sized, and not scalable.
    #[inline]
    pub(crate) fn has_fixed_size(&self, ty: Id) -> bool {
        self.traits(ty) == 0
    }

    /// Whether the type is, or holds, a scalable vector.
    #[inline]
    pub(crate) fn is_scalable(&self, ty: Id) -> bool {
        self.traits(ty) & SCALABLE != 0
    }

    /// As [`Self::is_sized`], but may say no for a type that once held an opaque struct. In return
    /// it looks into no type twice, however many bodies are set between calls.
    #[inline]
    pub(crate) fn is_plainly_sized(&self, ty: Id) -> bool {
        let last = |ty| self.last_traits(ty);
        last(ty).unwrap_or_else(|| self.work_out_traits(ty, last)).flags & UNSIZED == 0
    }

    pub(crate) fn is_known_complete(&self, ty: Id) -> bool {
        self.type_traits.borrow().get(&ty).is_some_and(|traits| traits.awaits.is_none())
    }

    /// The element or the fields of an aggregate that has a node.
    pub(crate) fn parts_by_value(&self, ty: Id) -> &[u32] {
        self.read::<PartsByValue>(ty).unwrap_or_default().0
    }

    #[inline]
    fn traits(&self, ty: Id) -> u8 {
        let known = |ty| self.known_traits(ty);
        known(ty).unwrap_or_else(|| self.work_out_traits(ty, known)).flags
    }

    #[inline]
    fn known_traits(&self, ty: Id) -> Option<Traits> {
        self.last_traits(ty).filter(|it| it.awaits.is_none() || self.is_opaque_struct(it.awaits))
    }

    /// What was last worked out, though the struct that it awaits may have a body by now.
    #[inline]
    fn last_traits(&self, ty: Id) -> Option<Traits> {
        match ty {
            Id::VOID | Id::LABEL | Id::METADATA | Id::TOKEN => Some(Traits::lasting(UNSIZED)),
            _ if ty.is_immediate() => Some(Traits::lasting(0)),
            _ => self.type_traits.borrow().get(&ty).copied(),
        }
    }

    fn work_out_traits(&self, root: Id, known: impl Fn(Id) -> Option<Traits>) -> Traits {
        // Another thread may set a body at any time, so the parts are read after the traits.
        let start = |ty| (ty, self.own_traits(ty), self.parts_by_value(ty));
        let mut path: SmallVec<_, 8> = SmallVec::from([start(root)]);
        let mut finished = None;
        while let Some((ty, traits, parts)) = path.last_mut() {
            if let Some(Traits { flags, awaits }) = finished {
                *traits = Traits { flags: traits.flags | flags, awaits };
            }
            finished = match parts.split_off_first().filter(|_| traits.awaits.is_none()) {
                Some(&part) => known(Id::from_word(part)).or_else(|| {
                    path.push(start(Id::from_word(part)));
                    None
                }),
                None => {
                    if traits.flags & SCALABLE != 0 && self.is_uneven_struct(*ty) {
                        traits.flags |= UNSIZED;
                    }
                    self.type_traits.borrow_mut().insert(*ty, *traits);
                    path.pop().map(|(_, traits, _)| traits)
                }
            };
        }
        finished.expect("the root is the last to finish")
    }

    /// A struct with a scalable part has a size only if its fields are one vector type.
    fn is_uneven_struct(&self, ty: Id) -> bool {
        self.struct_fields(ty).is_some_and(|fields| {
            let is_vector = |field: &u32| self.vector_shape(Id::from_word(*field)).is_some();
            !fields.iter().all(|field| *field == fields[0] && is_vector(field))
        })
    }

    fn own_traits(&self, ty: Id) -> Traits {
        Traits::lasting(match self.type_view(ty) {
            TypeView::Struct(StructShape { fields: None, .. }) => {
                return Traits { flags: UNSIZED, awaits: ty };
            }
            TypeView::Void | TypeView::Label | TypeView::Metadata | TypeView::Token => UNSIZED,
            TypeView::Function(_) => UNSIZED,
            TypeView::Vector(VectorShape { is_scalable: true, .. }) => SCALABLE,
            TypeView::Target(_) => match self.target_properties(ty).storage {
                TargetStorage::None => UNSIZED,
                TargetStorage::Fixed => 0,
                TargetStorage::Scalable => SCALABLE,
            },
            TypeView::Int { .. } | TypeView::Float(_) | TypeView::Pointer { .. } => 0,
            TypeView::X86Amx | TypeView::Array(_) | TypeView::Vector(_) | TypeView::Struct(_) => 0,
        })
    }
}
