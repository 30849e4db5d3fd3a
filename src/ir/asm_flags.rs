//! The optional words of inline assembly.

bitflags::bitflags! {
    /// The optional words after `asm`. The bits are those of bitcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AsmFlags: u32 {
        /// `sideeffect`: it does more than its constraints say.
        const SIDE_EFFECT = 1;
        /// `alignstack`: it needs an aligned stack.
        const ALIGN_STACK = 2;
        /// `inteldialect`: it is in Intel's syntax, not AT&T's.
        const INTEL_DIALECT = 4;
        /// `unwind`: it may throw.
        const UNWIND = 8;
    }
}

/// In the order that text requires.
pub(crate) const ASM_KEYWORDS: [(AsmFlags, &str); 4] = [
    (AsmFlags::SIDE_EFFECT, "sideeffect"),
    (AsmFlags::ALIGN_STACK, "alignstack"),
    (AsmFlags::INTEL_DIALECT, "inteldialect"),
    (AsmFlags::UNWIND, "unwind"),
];
