//! The attribute arguments that pack into one integer, in the same bits as in LLVM.

use crate::ir::keyword::keyword_enum;

pub(super) trait IntArgument: Copy {
    fn pack(self) -> u64;
    fn unpack(bits: u64) -> Self;
}

impl IntArgument for u64 {
    fn pack(self) -> u64 {
        self
    }

    fn unpack(bits: u64) -> Self {
        bits
    }
}

bitflags::bitflags! {
    /// What an allocator function does: the argument of `allockind`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct AllocKind: u8 {
        /// Returns a new allocation.
        const ALLOC = 1;
        /// Resizes its `allocptr` argument.
        const REALLOC = 2;
        /// Frees its `allocptr` argument.
        const FREE = 4;
        /// New memory is uninitialized.
        const UNINITIALIZED = 8;
        /// New memory is zeroed.
        const ZEROED = 16;
        /// Follows its `allocalign` argument.
        const ALIGNED = 32;
    }

    /// Classes of floating-point values: the argument of `nofpclass`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatClass: u16 {
        /// Signalling NaNs.
        const SIGNALLING_NAN = 1;
        /// Quiet NaNs.
        const QUIET_NAN = 2;
        /// Negative infinity.
        const NEGATIVE_INFINITY = 4;
        /// Negative normal numbers.
        const NEGATIVE_NORMAL = 8;
        /// Negative subnormal numbers.
        const NEGATIVE_SUBNORMAL = 16;
        /// Negative zero.
        const NEGATIVE_ZERO = 32;
        /// Positive zero.
        const POSITIVE_ZERO = 64;
        /// Positive subnormal numbers.
        const POSITIVE_SUBNORMAL = 128;
        /// Positive normal numbers.
        const POSITIVE_NORMAL = 256;
        /// Positive infinity.
        const POSITIVE_INFINITY = 512;
        /// Every NaN.
        const NAN = 1 | 2;
        /// Both infinities.
        const INFINITY = 4 | 512;
        /// Every normal number.
        const NORMAL = 8 | 256;
        /// Every subnormal number.
        const SUBNORMAL = 16 | 128;
        /// Both zeros.
        const ZERO = 32 | 64;
    }

    /// The parts of a pointer that a function may capture.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CaptureComponents: u8 {
        /// Whether the address is null.
        const ADDRESS_IS_NULL = 1;
        /// The whole address.
        const ADDRESS = 1 | 2;
        /// The right to read through the pointer.
        const READ_PROVENANCE = 4;
        /// The right to read and write through it.
        const PROVENANCE = 4 | 8;
    }
}

// In each of these tables a wider flag precedes its parts, so that printing takes the first fit.

impl AllocKind {
    pub(crate) const KEYWORDS: &[(Self, &str)] = &[
        (Self::ALLOC, "alloc"),
        (Self::REALLOC, "realloc"),
        (Self::FREE, "free"),
        (Self::UNINITIALIZED, "uninitialized"),
        (Self::ZEROED, "zeroed"),
        (Self::ALIGNED, "aligned"),
    ];
}

impl FloatClass {
    pub(crate) const KEYWORDS: &[(Self, &str)] = &[
        (Self::all(), "all"),
        (Self::NAN, "nan"),
        (Self::SIGNALLING_NAN, "snan"),
        (Self::QUIET_NAN, "qnan"),
        (Self::INFINITY, "inf"),
        (Self::NEGATIVE_INFINITY, "ninf"),
        (Self::POSITIVE_INFINITY, "pinf"),
        (Self::ZERO, "zero"),
        (Self::NEGATIVE_ZERO, "nzero"),
        (Self::POSITIVE_ZERO, "pzero"),
        (Self::SUBNORMAL, "sub"),
        (Self::NEGATIVE_SUBNORMAL, "nsub"),
        (Self::POSITIVE_SUBNORMAL, "psub"),
        (Self::NORMAL, "norm"),
        (Self::NEGATIVE_NORMAL, "nnorm"),
        (Self::POSITIVE_NORMAL, "pnorm"),
    ];
}

impl CaptureComponents {
    pub(crate) const KEYWORDS: &[(Self, &str)] = &[
        (Self::ADDRESS, "address"),
        (Self::ADDRESS_IS_NULL, "address_is_null"),
        (Self::PROVENANCE, "provenance"),
        (Self::READ_PROVENANCE, "read_provenance"),
    ];

    /// Set arithmetic can leave `ADDRESS` or `PROVENANCE` without the part that it implies.
    fn closed(self) -> u64 {
        let bits = self.bits() & Self::all().bits();
        u64::from(bits | (bits & 0b1010) >> 1)
    }
}

impl IntArgument for AllocKind {
    fn pack(self) -> u64 {
        (self & Self::all()).bits().into()
    }

    fn unpack(bits: u64) -> Self {
        Self::from_bits_truncate(bits as u8)
    }
}

impl IntArgument for FloatClass {
    fn pack(self) -> u64 {
        (self & Self::all()).bits().into()
    }

    fn unpack(bits: u64) -> Self {
        Self::from_bits_truncate(bits as u16)
    }
}

/// What a function may capture of a pointer: the argument of `captures`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Captures {
    /// What escapes by any way but the result.
    pub other: CaptureComponents,
    /// What escapes through the result.
    pub result: CaptureComponents,
}

impl Captures {
    /// `captures(none)`.
    pub const NONE: Self =
        Self { other: CaptureComponents::empty(), result: CaptureComponents::empty() };
}

impl IntArgument for Captures {
    fn pack(self) -> u64 {
        self.other.closed() << 4 | self.result.closed()
    }

    fn unpack(bits: u64) -> Self {
        Self {
            other: CaptureComponents::from_bits_truncate((bits >> 4) as u8),
            result: CaptureComponents::from_bits_truncate(bits as u8),
        }
    }
}

/// Which parameters give the size of an allocation: the argument of `allocsize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocSize {
    /// The index of the parameter that holds the size of one element.
    pub element_size: u32,
    /// The index of the parameter that holds the number of elements.
    pub count: Option<u32>,
}

impl IntArgument for AllocSize {
    fn pack(self) -> u64 {
        u64::from(self.element_size) << 32 | u64::from(self.count.unwrap_or(u32::MAX))
    }

    fn unpack(bits: u64) -> Self {
        Self {
            element_size: (bits >> 32) as u32,
            count: Some(bits as u32).filter(|&count| count != u32::MAX),
        }
    }
}

/// The values that `vscale` may have: the argument of `vscale_range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VscaleRange {
    /// The least value, a power of two.
    pub min: u32,
    /// The greatest value, a power of two, or `None` for no bound.
    pub max: Option<u32>,
}

impl IntArgument for VscaleRange {
    fn pack(self) -> u64 {
        u64::from(self.min) << 32 | u64::from(self.max.unwrap_or(0))
    }

    fn unpack(bits: u64) -> Self {
        Self { min: (bits >> 32) as u32, max: Some(bits as u32).filter(|&max| max != 0) }
    }
}

keyword_enum! {
    /// How precise a function's unwind table is: the argument of `uwtable`.
    pub enum UnwindTable {
        /// Valid at calls.
        Sync = "sync",
        /// Valid at every instruction. A bare `uwtable` means this.
        Async = "async",
    }

    /// What a function may do to some memory.
    pub enum MemoryAccess {
        /// Nothing.
        None = "none",
        /// Read it.
        Read = "read",
        /// Write it.
        Write = "write",
        /// Both.
        ReadWrite = "readwrite",
    }

    /// A class of memory in the `memory` attribute.
    #[non_exhaustive]
    pub enum MemoryLocation {
        /// Reached through pointer arguments.
        Argument = "argmem",
        /// Out of the module's reach.
        Inaccessible = "inaccessiblemem",
        /// `errno`.
        Errno = "errnomem",
        /// All the rest.
        Other = "",
        /// The first class of target-specific state.
        Target0 = "target_mem0",
        /// The second.
        Target1 = "target_mem1",
    }
}

impl IntArgument for UnwindTable {
    fn pack(self) -> u64 {
        self as u64 + 1
    }

    fn unpack(bits: u64) -> Self {
        if bits == 1 { Self::Sync } else { Self::Async }
    }
}

/// What a function may do to each class of memory: the argument of `memory`.
///
/// ```
/// use llvm_context::{MemoryAccess, MemoryEffects, MemoryLocation};
///
/// // memory(argmem: read)
/// let effects = MemoryEffects::NONE.with(MemoryLocation::Argument, MemoryAccess::Read);
/// assert!(!effects.may_write());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// `memory(none)`.
    pub const NONE: Self = Self(0);

    /// The same access to every class.
    pub const fn everywhere(access: MemoryAccess) -> Self {
        Self(access as u16 * 0b01_01_01_01_01_01)
    }

    /// These effects, with the access to one class changed.
    #[must_use]
    pub const fn with(self, location: MemoryLocation, access: MemoryAccess) -> Self {
        let shift = 2 * location as u16;
        Self(self.0 & !(0b11 << shift) | (access as u16) << shift)
    }

    /// The access to one class.
    pub const fn at(self, location: MemoryLocation) -> MemoryAccess {
        MemoryAccess::ALL[(self.0 >> (2 * location as u16) & 0b11) as usize]
    }

    /// Whether any class may be written.
    pub const fn may_write(self) -> bool {
        self.0 & Self::everywhere(MemoryAccess::Write).0 != 0
    }
}

impl IntArgument for MemoryEffects {
    fn pack(self) -> u64 {
        self.0.into()
    }

    fn unpack(bits: u64) -> Self {
        Self(bits as u16)
    }
}
