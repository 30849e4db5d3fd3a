//! The one table of opcodes, with the flags and predicates that go with them.
//!
//! The builder's checks, the text reader and printer and the bitcode writer all read it. Constant
//! expressions use the same opcodes and flags as instructions.

use super::keyword::keyword_enum;

/// The family of an opcode. Opcodes of one of the first five families differ only in name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// One operand, and a result of its type.
    Unary,
    /// Two integers or integer vectors of one type.
    IntBinary,
    /// Two floats or float vectors of one type.
    FloatBinary,
    /// One operand, converted to another type.
    Cast,
    /// A predicate and two operands of one type.
    Compare,
    /// Ends a block.
    Terminator,
    /// Allocates, accesses or orders memory.
    Memory,
    /// Starts a block that an exception unwinds to.
    Pad,
    /// Describes a source variable or label. It sits among the instructions and does nothing.
    DebugRecord,
    /// Has a form of its own.
    Other,
}

bitflags::bitflags! {
    /// The optional words of an instruction or constant expression.
    ///
    /// [`Opcode::allowed_flags`] says which an opcode takes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OpFlags: u32 {
        /// `inbounds`, which implies `nusw`.
        const INBOUNDS = 1 | Self::NUSW.bits();
        /// `nusw`: the offset has no unsigned-signed wrap.
        const NUSW = 1 << 1;
        /// `nuw`: no unsigned wrap.
        const NUW = 1 << 2;
        /// `nsw`: no signed wrap.
        const NSW = 1 << 3;
        /// `exact`: no set bit is lost.
        const EXACT = 1 << 4;
        /// `disjoint`: the operands share no set bit.
        const DISJOINT = 1 << 5;
        /// `nneg`: the operand is not negative.
        const NNEG = 1 << 6;
        /// `samesign`: the operands have the same sign.
        const SAMESIGN = 1 << 7;
        /// `fast`: all seven fast-math flags.
        const FAST = 0x7f << 8;
        /// `reassoc`: may be reassociated.
        const REASSOC = 1 << 8;
        /// `nnan`: no NaNs.
        const NNAN = 1 << 9;
        /// `ninf`: no infinities.
        const NINF = 1 << 10;
        /// `nsz`: the sign of a zero does not matter.
        const NSZ = 1 << 11;
        /// `arcp`: a reciprocal may stand in for a division.
        const ARCP = 1 << 12;
        /// `contract`: may be fused with another operation.
        const CONTRACT = 1 << 13;
        /// `afn`: functions may be approximated.
        const AFN = 1 << 14;
        /// A `weak` compare-and-exchange may fail spuriously.
        const WEAK = 1 << 15;
        /// A `volatile` memory access.
        const VOLATILE = 1 << 16;
        /// An allocation that holds `inalloca` arguments.
        const INALLOCA = 1 << 17;
        /// An allocation that holds a `swifterror` value.
        const SWIFTERROR = 1 << 18;
        /// A `cleanup` landing pad is entered by every exception.
        const CLEANUP = 1 << 19;
        /// A `tail` call.
        const TAIL = 1 << 20;
        /// A `musttail` call.
        const MUSTTAIL = 1 << 21;
        /// A `notail` call.
        const NOTAIL = 1 << 22;
    }
}

impl OpFlags {
    pub(crate) const TAIL_KINDS: Self = Self::TAIL.union(Self::MUSTTAIL).union(Self::NOTAIL);

    /// In printing order. A flag that implies others comes before them.
    const KEYWORDS: [(Self, &'static str); 24] = [
        (Self::INBOUNDS, "inbounds"),
        (Self::NUSW, "nusw"),
        (Self::NUW, "nuw"),
        (Self::NSW, "nsw"),
        (Self::EXACT, "exact"),
        (Self::DISJOINT, "disjoint"),
        (Self::NNEG, "nneg"),
        (Self::SAMESIGN, "samesign"),
        (Self::FAST, "fast"),
        (Self::REASSOC, "reassoc"),
        (Self::NNAN, "nnan"),
        (Self::NINF, "ninf"),
        (Self::NSZ, "nsz"),
        (Self::ARCP, "arcp"),
        (Self::CONTRACT, "contract"),
        (Self::AFN, "afn"),
        (Self::WEAK, "weak"),
        (Self::VOLATILE, "volatile"),
        (Self::INALLOCA, "inalloca"),
        (Self::SWIFTERROR, "swifterror"),
        (Self::CLEANUP, "cleanup"),
        (Self::TAIL, "tail"),
        (Self::MUSTTAIL, "musttail"),
        (Self::NOTAIL, "notail"),
    ];

    /// The words that spell these flags, in the order LLVM prints them.
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        let mut left = self;
        let mut table = Self::KEYWORDS.iter();
        std::iter::from_fn(move || {
            if left.is_empty() {
                return None;
            }
            let &(flag, keyword) = table.find(|(flag, _)| left.contains(*flag))?;
            left.remove(flag);
            Some(keyword)
        })
    }

    /// The flags that one word stands for.
    #[inline]
    pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
        let mut table = Self::KEYWORDS.iter();
        table.find(|(_, keyword)| keyword.as_bytes() == word).map(|&(flag, _)| flag)
    }
}

const NONE: OpFlags = OpFlags::empty();
const WRAP: OpFlags = OpFlags::NUW.union(OpFlags::NSW);
const GEP: OpFlags = OpFlags::INBOUNDS.union(OpFlags::NUW);
const ALLOCA: OpFlags = OpFlags::INALLOCA.union(OpFlags::SWIFTERROR);
const EXCHANGE: OpFlags = OpFlags::WEAK.union(OpFlags::VOLATILE);
const CALL: OpFlags = OpFlags::FAST.union(OpFlags::TAIL_KINDS);

struct Row {
    shape: Shape,
    flags: OpFlags,
    bitcode: u8,
}

macro_rules! opcodes {
    ($($variant:ident $keyword:literal $shape:ident $flags:expr, $bitcode:literal;)*) => {
        keyword_enum! {
            /// What an instruction, a debug record or a constant expression does.
            #[non_exhaustive]
            pub enum Opcode { $($variant = $keyword,)* }
        }

        const ROWS: &[Row] = &[$(Row { shape: Shape::$shape, flags: $flags, bitcode: $bitcode },)*];
    };
}

// Variant, keyword, shape, allowed flags, bitcode code. Terminators are first, and records last.
opcodes! {
    Ret "ret" Terminator NONE, 10;
    Br "br" Terminator NONE, 11;
    Switch "switch" Terminator NONE, 12;
    IndirectBr "indirectbr" Terminator NONE, 31;
    Invoke "invoke" Terminator NONE, 13;
    Resume "resume" Terminator NONE, 39;
    Unreachable "unreachable" Terminator NONE, 15;
    CleanupRet "cleanupret" Terminator NONE, 48;
    CatchRet "catchret" Terminator NONE, 49;
    CatchSwitch "catchswitch" Terminator NONE, 52;
    CallBr "callbr" Terminator NONE, 57;
    FNeg "fneg" Unary OpFlags::FAST, 0;
    Freeze "freeze" Unary NONE, 58;
    Add "add" IntBinary WRAP, 0;
    Sub "sub" IntBinary WRAP, 1;
    Mul "mul" IntBinary WRAP, 2;
    UDiv "udiv" IntBinary OpFlags::EXACT, 3;
    SDiv "sdiv" IntBinary OpFlags::EXACT, 4;
    URem "urem" IntBinary NONE, 5;
    SRem "srem" IntBinary NONE, 6;
    Shl "shl" IntBinary WRAP, 7;
    LShr "lshr" IntBinary OpFlags::EXACT, 8;
    AShr "ashr" IntBinary OpFlags::EXACT, 9;
    And "and" IntBinary NONE, 10;
    Or "or" IntBinary OpFlags::DISJOINT, 11;
    Xor "xor" IntBinary NONE, 12;
    FAdd "fadd" FloatBinary OpFlags::FAST, 0;
    FSub "fsub" FloatBinary OpFlags::FAST, 1;
    FMul "fmul" FloatBinary OpFlags::FAST, 2;
    FDiv "fdiv" FloatBinary OpFlags::FAST, 4;
    FRem "frem" FloatBinary OpFlags::FAST, 6;
    Trunc "trunc" Cast WRAP, 0;
    ZExt "zext" Cast OpFlags::NNEG, 1;
    SExt "sext" Cast NONE, 2;
    FpToUi "fptoui" Cast NONE, 3;
    FpToSi "fptosi" Cast NONE, 4;
    UiToFp "uitofp" Cast OpFlags::NNEG, 5;
    SiToFp "sitofp" Cast NONE, 6;
    FpTrunc "fptrunc" Cast OpFlags::FAST, 7;
    FpExt "fpext" Cast OpFlags::FAST, 8;
    PtrToInt "ptrtoint" Cast NONE, 9;
    IntToPtr "inttoptr" Cast NONE, 10;
    BitCast "bitcast" Cast NONE, 11;
    AddrSpaceCast "addrspacecast" Cast NONE, 12;
    PtrToAddr "ptrtoaddr" Cast NONE, 13;
    ICmp "icmp" Compare OpFlags::SAMESIGN, 28;
    FCmp "fcmp" Compare OpFlags::FAST, 28;
    Alloca "alloca" Memory ALLOCA, 19;
    Load "load" Memory OpFlags::VOLATILE, 20;
    Store "store" Memory OpFlags::VOLATILE, 44;
    Fence "fence" Memory NONE, 36;
    CmpXchg "cmpxchg" Memory EXCHANGE, 46;
    AtomicRmw "atomicrmw" Memory OpFlags::VOLATILE, 59;
    GetElementPtr "getelementptr" Other GEP, 43;
    Phi "phi" Other OpFlags::FAST, 16;
    Select "select" Other OpFlags::FAST, 29;
    Call "call" Other CALL, 34;
    VaArg "va_arg" Other NONE, 23;
    ExtractElement "extractelement" Other NONE, 6;
    InsertElement "insertelement" Other NONE, 7;
    ShuffleVector "shufflevector" Other NONE, 8;
    ExtractValue "extractvalue" Other NONE, 26;
    InsertValue "insertvalue" Other NONE, 27;
    LandingPad "landingpad" Pad OpFlags::CLEANUP, 47;
    CatchPad "catchpad" Pad NONE, 50;
    CleanupPad "cleanuppad" Pad NONE, 51;
    DbgValue "dbg_value" DebugRecord NONE, 61;
    DbgDeclare "dbg_declare" DebugRecord NONE, 62;
    DbgAssign "dbg_assign" DebugRecord NONE, 63;
    DbgLabel "dbg_label" DebugRecord NONE, 65;
    DbgDeclareValue "dbg_declare_value" DebugRecord NONE, 66;
}

// Patterns for the large families, so that a `match` on an opcode needs no catch-all.
macro_rules! binary_opcode {
    () => {
        Opcode::Add
            | Opcode::Sub
            | Opcode::Mul
            | Opcode::UDiv
            | Opcode::SDiv
            | Opcode::URem
            | Opcode::SRem
            | Opcode::Shl
            | Opcode::LShr
            | Opcode::AShr
            | Opcode::And
            | Opcode::Or
            | Opcode::Xor
            | Opcode::FAdd
            | Opcode::FSub
            | Opcode::FMul
            | Opcode::FDiv
            | Opcode::FRem
    };
}

macro_rules! cast_opcode {
    () => {
        Opcode::Trunc
            | Opcode::ZExt
            | Opcode::SExt
            | Opcode::FpToUi
            | Opcode::FpToSi
            | Opcode::UiToFp
            | Opcode::SiToFp
            | Opcode::FpTrunc
            | Opcode::FpExt
            | Opcode::PtrToInt
            | Opcode::IntToPtr
            | Opcode::BitCast
            | Opcode::AddrSpaceCast
            | Opcode::PtrToAddr
    };
}

macro_rules! record_opcode {
    () => {
        Opcode::DbgValue
            | Opcode::DbgDeclare
            | Opcode::DbgAssign
            | Opcode::DbgLabel
            | Opcode::DbgDeclareValue
    };
}

pub(crate) use {binary_opcode, cast_opcode, record_opcode};

const _: () = {
    let mut index = 0;
    while let Some(opcode) = Opcode::from_index(index) {
        assert!(opcode.is_terminator() == matches!(opcode.shape(), Shape::Terminator));
        assert!(opcode.is_debug_record() == matches!(opcode.shape(), Shape::DebugRecord));
        assert!(opcode.is_debug_record() == matches!(opcode, record_opcode!()));
        assert!(matches!(opcode, cast_opcode!()) == matches!(opcode.shape(), Shape::Cast));
        let is_binary = matches!(opcode.shape(), Shape::IntBinary | Shape::FloatBinary);
        assert!(matches!(opcode, binary_opcode!()) == is_binary);
        index += 1;
    }
};

impl Opcode {
    /// The opcode's family.
    #[inline]
    pub const fn shape(self) -> Shape {
        ROWS[self as usize].shape
    }

    /// The flags that the opcode takes.
    #[inline]
    pub const fn allowed_flags(self) -> OpFlags {
        ROWS[self as usize].flags
    }

    /// Whether the opcode ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self as u8 <= Self::CallBr as u8
    }

    /// Whether this is a debug record rather than an instruction that runs.
    #[inline]
    pub const fn is_debug_record(self) -> bool {
        self as u8 >= Self::DbgValue as u8
    }

    /// Whether the opcode starts a block that only an unwinding edge may enter.
    #[inline]
    pub const fn is_exception_pad(self) -> bool {
        matches!(self.shape(), Shape::Pad) || matches!(self, Self::CatchSwitch)
    }

    /// The operator's number for `fneg`, binary opcodes and casts; otherwise the record's code.
    #[inline]
    pub(crate) const fn bitcode(self) -> u8 {
        ROWS[self as usize].bitcode
    }
}

keyword_enum! {
    /// The condition of an `icmp`. The numbers are LLVM's.
    #[non_exhaustive]
    pub enum IntPredicate {
        Eq(32) = "eq",
        Ne(33) = "ne",
        Ugt(34) = "ugt",
        Uge(35) = "uge",
        Ult(36) = "ult",
        Ule(37) = "ule",
        Sgt(38) = "sgt",
        Sge(39) = "sge",
        Slt(40) = "slt",
        Sle(41) = "sle",
    }

    /// The condition of an `fcmp`. The numbers are LLVM's.
    #[non_exhaustive]
    pub enum FloatPredicate {
        False(0) = "false",
        Oeq(1) = "oeq",
        Ogt(2) = "ogt",
        Oge(3) = "oge",
        Olt(4) = "olt",
        Ole(5) = "ole",
        One(6) = "one",
        Ord(7) = "ord",
        Uno(8) = "uno",
        Ueq(9) = "ueq",
        Ugt(10) = "ugt",
        Uge(11) = "uge",
        Ult(12) = "ult",
        Ule(13) = "ule",
        Une(14) = "une",
        True(15) = "true",
    }

    /// How an atomic operation orders memory. The numbers are those of bitcode.
    #[non_exhaustive]
    pub enum AtomicOrdering {
        Unordered(1) = "unordered",
        Monotonic(2) = "monotonic",
        Acquire(3) = "acquire",
        Release(4) = "release",
        AcqRel(5) = "acq_rel",
        SeqCst(6) = "seq_cst",
    }

    /// The operation of an `atomicrmw`. The numbers are those of bitcode.
    #[non_exhaustive]
    pub enum RmwOp {
        Xchg(0) = "xchg",
        Add(1) = "add",
        Sub(2) = "sub",
        And(3) = "and",
        Nand(4) = "nand",
        Or(5) = "or",
        Xor(6) = "xor",
        Max(7) = "max",
        Min(8) = "min",
        UMax(9) = "umax",
        UMin(10) = "umin",
        FAdd(11) = "fadd",
        FSub(12) = "fsub",
        FMax(13) = "fmax",
        FMin(14) = "fmin",
        UIncWrap(15) = "uinc_wrap",
        UDecWrap(16) = "udec_wrap",
        USubCond(17) = "usub_cond",
        USubSat(18) = "usub_sat",
        FMaximum(19) = "fmaximum",
        FMinimum(20) = "fminimum",
    }
}
