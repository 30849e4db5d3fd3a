//! Target extension types, and what LLVM knows about them by name.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::handles::Type;
use crate::ir::node::{Numbers, TargetShape};
use crate::store::Id;

pub(crate) enum TargetStorage {
    None,
    Fixed,
    Scalable,
}

pub(crate) struct TargetProperties {
    pub(crate) storage: TargetStorage,
    pub(crate) has_zero: bool,
    /// How many type and integer parameters it takes, where LLVM insists.
    parameters: Option<(u64, u64)>,
}

impl TargetProperties {
    fn of(name: &[u8]) -> Self {
        let (storage, has_zero, parameters) = match name {
            b"aarch64.svcount" => (TargetStorage::Scalable, true, Some((0, 0))),
            b"riscv.vector.tuple" => (TargetStorage::Scalable, true, Some((1, 1))),
            b"amdgcn.named.barrier" => (TargetStorage::Fixed, false, Some((0, 1))),
            b"spirv.IntegralConstant" | b"spirv.Literal" => (TargetStorage::None, false, None),
            b"spirv.Image" | b"spirv.SignedImage" | b"spirv.Type" | b"spirv.Padding" => {
                (TargetStorage::Fixed, false, None)
            }
            _ if name.starts_with(b"spirv.") => (TargetStorage::Fixed, true, None),
            _ if name.starts_with(b"dx.") => (TargetStorage::Fixed, false, None),
            _ => (TargetStorage::None, false, None),
        };
        Self { storage, has_zero, parameters }
    }
}

impl LlvmContext {
    /// `target("name", types, integers)`.
    #[track_caller]
    pub fn target_type(
        &self,
        name: impl AsRef<[u8]>,
        types: &[Type],
        integers: &[u32],
    ) -> Result<Type> {
        self.store.note_caller();
        let (name, types) = (name.as_ref(), &*self.checked(types)?);
        let shape = TargetShape {
            name: self.intern_name(name)?,
            types,
            integers: self.intern(Numbers(integers).key())?,
        };
        let id = self.intern(shape.key())?;
        if let Some((type_count, integer_count)) = TargetProperties::of(name).parameters {
            self.check_count(id, "type parameters", type_count, types.len())?;
            self.check_count(id, "integer parameters", integer_count, integers.len())?;
        }
        Ok(self.handle(id))
    }

    /// `ty` is a target type.
    pub(crate) fn target_properties(&self, ty: Id) -> TargetProperties {
        TargetProperties::of(
            self.read::<TargetShape>(ty).map_or(&[], |shape| self.name(shape.name)),
        )
    }
}
