//! What LLVM knows about target extension types by their names.

pub(crate) enum TargetStorage {
    None,
    Fixed,
    Scalable,
}

pub(crate) struct TargetProperties {
    pub(crate) storage: TargetStorage,
    pub(crate) has_zero: bool,
    /// How many type and integer parameters it takes, where LLVM insists.
    pub(crate) parameters: Option<(u64, u64)>,
}

impl TargetProperties {
    pub(crate) fn of(name: &[u8]) -> Self {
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
