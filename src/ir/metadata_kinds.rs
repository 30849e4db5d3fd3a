//! The attachment kinds that have the same number in every LLVM module.
//!
//! Attachments are stored by kind name. A writer gives every other kind a number by first use.

/// The fixed kinds, each at its number.
pub(crate) const FIXED_METADATA_KINDS: [&str; 47] = [
    "dbg",
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "llvm.mem.parallel_loop_access",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
    "make.implicit",
    "unpredictable",
    "invariant.group",
    "align",
    "llvm.loop",
    "type",
    "section_prefix",
    "absolute_symbol",
    "associated",
    "callees",
    "irr_loop",
    "llvm.access.group",
    "callback",
    "llvm.preserve.access.index",
    "vcall_visibility",
    "noundef",
    "annotation",
    "nosanitize",
    "func_sanitize",
    "exclude",
    "memprof",
    "callsite",
    "kcfi_type",
    "pcsections",
    "DIAssignID",
    "coro.outside.frame",
    "mmra",
    "noalias.addrspace",
    "callee_type",
    "nofree",
    "captures",
    "alloc_token",
    "implicit.ref",
];

/// The number of the kind `name`, if it is fixed.
pub(crate) fn fixed_metadata_kind(name: &[u8]) -> Option<u32> {
    let position = FIXED_METADATA_KINDS.iter().position(|kind| kind.as_bytes() == name)?;
    Some(position as u32)
}
