//! LLVM's seven floating-point formats.

/// A floating-point format.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatFormat {
    /// IEEE 754 binary16.
    Half,
    /// The upper half of a binary32.
    BFloat,
    /// IEEE 754 binary32.
    Float,
    /// IEEE 754 binary64.
    Double,
    /// The x87 format. Its sign and exponent are bits 64 to 79.
    X86Fp80,
    /// IEEE 754 binary128.
    Fp128,
    /// A pair of doubles. The first is bits 0 to 63.
    PpcFp128,
}

impl FloatFormat {
    /// Every format.
    pub const ALL: [Self; 7] = [
        Self::Half,
        Self::BFloat,
        Self::Float,
        Self::Double,
        Self::X86Fp80,
        Self::Fp128,
        Self::PpcFp128,
    ];

    /// The size in bits.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }

    /// The type's name in LLVM's text.
    pub const fn keyword(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][self as usize]
    }
}
