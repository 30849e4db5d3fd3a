//! The names and types of earlier releases that LLVM 22 upgrades as it loads a module.
//!
//! The targets have hundreds, so theirs are known only by family. All names here lack `llvm.`.

use super::Intrinsic;

/// How an old form of an intrinsic that still exists differs from the current one.
#[derive(Clone, Copy)]
pub(crate) enum OldForm {
    /// It has an alignment as one more parameter, at this position.
    WithAlignment(usize),
    /// It lacks the last parameters.
    Shorter,
    /// In ways that are left to LLVM to check.
    Other,
}

/// The old form of `name` that has this many parameters. LLVM knows some only by a name that
/// has types in it.
pub(crate) fn old_form(name: &str, has_types: bool, parameter_count: usize) -> Option<OldForm> {
    Some(match (name, parameter_count) {
        ("masked.load" | "masked.gather", 4) => OldForm::WithAlignment(1),
        ("masked.store" | "masked.scatter", 4) => OldForm::WithAlignment(2),
        ("memcpy" | "memmove" | "memset", 5) if has_types => OldForm::WithAlignment(3),
        ("ctlz" | "cttz", 1) | ("objectsize", 2 | 3) | ("ptr.annotation", 4) if has_types => {
            OldForm::Shorter
        }
        ("coro.end" | "lifetime.start" | "lifetime.end", 2) | ("var.annotation", 4) => {
            OldForm::Other
        }
        _ if name.starts_with("nvvm.") && name.contains("bf16") => OldForm::Other,
        _ if is_in(name.as_bytes(), RETYPED) => OldForm::Other,
        _ => return None,
    })
}

/// The intrinsic whose types and rules go with `name`, which is no longer in the table.
pub(crate) fn renamed_from(name: &[u8]) -> Option<Intrinsic> {
    let mut renamed = RENAMED.split_ascii_whitespace().filter_map(|pair| pair.split_once('>'));
    if let Some((_, new)) = renamed.find(|(old, _)| name.starts_with(old.as_bytes())) {
        return Intrinsic::named(new.as_bytes());
    }
    // The sign of its offset says which of two intrinsics it becomes.
    let is_splice =
        name.strip_prefix(b"experimental.").unwrap_or(name).starts_with(b"vector.splice");
    let left = is_splice.then(|| Intrinsic::named(b"vector.splice.left"))??;
    Some(Intrinsic { name: "vector.splice", ..left })
}

/// Whether LLVM may replace each call of `name` with other code.
pub(crate) fn may_be_retired(name: &[u8]) -> bool {
    is_in(name, RETIRED)
}

/// Each family is a prefix, and the ways in which its names may go on.
type Families = &'static [(&'static str, &'static str)];

fn is_in(name: &[u8], families: Families) -> bool {
    families.iter().any(|(prefix, starts)| {
        name.strip_prefix(prefix.as_bytes()).is_some_and(|rest| {
            starts.split_ascii_whitespace().any(|start| rest.starts_with(start.as_bytes()))
        })
    })
}

/// How an old name starts, and the new one.
const RENAMED: &str = "
    experimental.stepvector.>stepvector
    experimental.vector.deinterleave2.>vector.deinterleave2
    experimental.vector.extract.>vector.extract
    experimental.vector.insert.>vector.insert
    experimental.vector.interleave2.>vector.interleave2
    experimental.vector.partial.reduce.add>vector.partial.reduce.add
    experimental.vector.reverse.>vector.reverse
    flt.rounds>get.rounding
    invariant.group.barrier>launder.invariant.group
";

/// The intrinsics that have had other types.
const RETYPED: Families = &[
    ("", "dbg."),
    ("aarch64.", "neon.addp neon.bf sve.addqv sve.bf sve.rev"),
    ("amdgcn.", "swmmac.i32 wmma.i32"),
    ("arm.", "cde.vcx neon.bf neon.vst"),
    ("arm.mve.", "mull.int.predicated vctp64 vldr.gather vqdmull.predicated vstr.scatter"),
    ("nvvm.", "abs cp.async.bulk ex2.approx fabs mapa.shared.cluster"),
    ("riscv.", "aes32 sha256 sm3 sm4"),
    (
        "x86.",
        "avx.dp.ps avx10.vpdp avx2.mpsadbw avx2.vpdp avx512bf16. rdtscp xop.vfrcz.s xop.vpermil2",
    ),
    ("x86.avx512.", "mask.cmp mask.compress mask.expand vpdp"),
    ("x86.sse41.", "dpp insertps mpsadbw ptest"),
];

/// The intrinsics that are gone.
const RETIRED: Families = &[
    ("", "dbg. experimental.vector.reduce. stackprotectorcheck"),
    ("aarch64.", "neon.bf neon.frintn neon.rbit rbit thread.pointer"),
    ("aarch64.sve.", "bf fcvt.bf16f32 fcvtnt.bf16f32 ld2 ld3 ld4 rev.nxv tuple."),
    ("amdgcn.", "alignbit atomic. ds.f flat.atomic.f global.atomic.f ldexp."),
    ("arm.", "mve.vrintn.v rbit thread.pointer"),
    ("arm.neon.", "bf vclz. vcnt. vqadd vqsub vrint vst"),
    (
        "nvvm.",
        "abs. atomic.load. bar.sync barrier bitcast. brev clz. ex2.approx. fabs. h2f ldg.global. max.
         min. popc. ptr. rotate. swap.lo.hi.b64 tanh.approx.f32",
    ),
    ("riscv.", "aes32 sha256 sm3 sm4"),
    ("wasm.", "dot.i8x16.i7x16. fma. fms. laneselect."),
    ("x86.", "addcarry avx512. fma seh.recoverfp subborrow vcvtph2ps."),
    ("x86.", "sse42.crc32.64.8 sse4a.movnt. ssse3.pabs. xop.vpcmov xop.vpcom xop.vprot"),
    ("x86.avx.", "blend.p cvt movnt. sqrt.p storeu. vbroadcast vextract vinsert vperm"),
    (
        "x86.avx2.",
        "movntdqa pabs. padd pblend pbroadcast pcmp pmax pmin pmov pmul psll.dq psrl.dq psub
         vbroadcast vextract vinsert vperm",
    ),
    ("x86.sse.", "add.ss cvtsi div.ss mul.ss sqrt. storeu. sub.ss"),
    (
        "x86.sse2.",
        "add.sd cvt div.sd mul.sd padd pcmp pmax pmin pmulu.dq pshuf psll.dq psrl.dq psub sqrt. store
         sub.sd",
    ),
    ("x86.sse41.", "blendp movntdqa pblendw pmax pmin pmov pmuldq"),
];
