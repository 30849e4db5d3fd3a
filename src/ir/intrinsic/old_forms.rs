//! The names and types of earlier releases that LLVM 22 upgrades as it loads a module.
//!
//! The targets have hundreds, so theirs are known only by family. All names here lack `llvm.`.

/// How an old form of an intrinsic that still exists differs from the current one.
pub(crate) enum OldForm {
    /// It has one more parameter, at this position.
    WithParameter(usize),
    /// In ways that are left to LLVM to check.
    Other,
}

/// The old form of `name` that has this many parameters.
pub(crate) fn old_form(name: &str, parameter_count: usize) -> Option<OldForm> {
    Some(match (name, parameter_count) {
        ("lifetime.start" | "lifetime.end", 2) => OldForm::WithParameter(0),
        ("masked.load" | "masked.gather", 4) => OldForm::WithParameter(1),
        ("masked.store" | "masked.scatter", 4) => OldForm::WithParameter(2),
        ("memcpy" | "memmove" | "memset", 5) => OldForm::WithParameter(3),
        ("ctlz" | "cttz", 1)
        | ("coro.end", 2)
        | ("objectsize", 2 | 3)
        | ("ptr.annotation" | "var.annotation", 4) => OldForm::Other,
        _ if name.starts_with("nvvm.") && name.contains("bf16") => OldForm::Other,
        _ if starts_with_any(name.as_bytes(), RETYPED) => OldForm::Other,
        _ => return None,
    })
}

/// Whether `name`, which is not in the table, may be one that LLVM replaces.
pub(crate) fn may_be_retired(name: &[u8]) -> bool {
    starts_with_any(name, RETIRED)
}

fn starts_with_any(name: &[u8], starts: &str) -> bool {
    starts.split_ascii_whitespace().any(|start| name.starts_with(start.as_bytes()))
}

/// How the names start of the intrinsics that have had other types.
const RETYPED: &str = "
    aarch64.neon.addp aarch64.neon.bf aarch64.sve.addqv aarch64.sve.bf aarch64.sve.rev
    amdgcn.swmmac.i32 amdgcn.wmma.i32
    arm.cde.vcx arm.mve.mull.int.predicated arm.mve.vctp64 arm.mve.vldr.gather
    arm.mve.vqdmull.predicated arm.mve.vstr.scatter arm.neon.bf arm.neon.vst
    dbg.
    nvvm.abs nvvm.cp.async.bulk nvvm.ex2.approx nvvm.fabs nvvm.mapa.shared.cluster
    riscv.aes32 riscv.sha256 riscv.sm3 riscv.sm4
    x86.avx.dp.ps x86.avx10.vpdp x86.avx2.mpsadbw x86.avx2.vpdp x86.avx512.mask.cmp
    x86.avx512.mask.compress x86.avx512.mask.expand x86.avx512.vpdp x86.avx512bf16. x86.rdtscp
    x86.sse41.dpp x86.sse41.insertps x86.sse41.mpsadbw x86.sse41.ptest x86.xop.vfrcz.s
    x86.xop.vpermil2
";

/// How the names start of the intrinsics that are gone.
const RETIRED: &str = "
    aarch64. amdgcn. arm. nvvm. riscv. wasm. x86.
    convert.from.fp16 convert.to.fp16 dbg. experimental.stepvector. experimental.vector. flt.rounds
    invariant.group.barrier stackprotectorcheck vector.splice
";
