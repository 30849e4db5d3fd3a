//! The one table of attributes. Sets, the text reader and both writers derive from it.

use std::borrow::Cow;
use std::ops::Range;

use super::arguments::{
    AllocKind, AllocSize, Captures, FloatClass, IntArgument, MemoryEffects, UnwindTable,
    VscaleRange,
};
use super::{AttributeArgument, AttributePlaces, AttributeShape, Fits, Row};
use crate::ir::handles::{Constant, Type};

macro_rules! attribute_kinds {
    ($($shape:ident $name:ident $keyword:literal $code:literal $($place:ident)|+, $fits:ident;)*) => {
        /// Which attribute a keyword names, without its argument.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum AttributeKind {
            $(#[doc = concat!("`", $keyword, "`")] $name,)*
        }

        pub(super) const ROWS: &[Row] = &[$(Row {
            keyword: $keyword,
            bitcode_id: $code,
            shape: AttributeShape::$shape,
            places: AttributePlaces::empty()$(.union(AttributePlaces::$place))+,
            fits: Fits::$fits,
        },)*];

        impl AttributeKind {
            /// Every kind, in the order in which LLVM prints them.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The kind that `word` spells.
            #[allow(non_upper_case_globals)]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(const $name: &[u8] = $keyword.as_bytes();)*
                match word {
                    $($name => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

macro_rules! attributes {
    (
        flags { $($flag:ident $flag_word:literal $flag_code:literal $($flag_place:ident)|+, $flag_fits:ident;)* }
        types { $($typed:ident $typed_word:literal $typed_code:literal $($typed_place:ident)|+, $typed_fits:ident;)* }
        integers { $($int:ident($argument:ty) $int_word:literal $int_code:literal $($int_place:ident)|+, $int_fits:ident;)* }
        ranges { $($ranges:tt)* }
    ) => {
        attribute_kinds! {
            $(Flag $flag $flag_word $flag_code $($flag_place)|+, $flag_fits;)*
            $(Type $typed $typed_word $typed_code $($typed_place)|+, $typed_fits;)*
            $(Int $int $int_word $int_code $($int_place)|+, $int_fits;)*
            $($ranges)*
        }

        /// One attribute of a function, a parameter, a result or a global variable.
        ///
        /// Words that LLVM 22 upgrades on load are kept as written: `nocapture`, `argmemonly`, the
        /// two `inaccessiblemem` words, and `readnone`, `readonly` and `writeonly` on a function.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Attribute<'a> {
            $(#[doc = concat!("`", $flag_word, "`")] $flag,)*
            $(#[doc = concat!("`", $typed_word, "(<type>)`")] $typed(Type),)*
            $(#[doc = concat!("`", $int_word, "(..)`")] $int($argument),)*
            /// `range(<type> <start>, <end>)`. The range may wrap.
            Range {
                /// The first value, an integer constant.
                start: Constant,
                /// One past the last value, of the same type.
                end: Constant,
            },
            /// `initializes((<start>, <end>), ..)`: byte ranges, ascending and not touching.
            Initializes(Cow<'a, [Range<i64>]>),
            /// `"key"="value"`, or `"key"` alone when the value is empty.
            String {
                /// A set holds one value per key.
                key: &'a [u8],
                /// Any bytes.
                value: &'a [u8],
            },
        }

        impl<'a> Attribute<'a> {
            /// The kind, or `None` for a string attribute.
            #[inline]
            pub fn kind(&self) -> Option<AttributeKind> {
                Some(match self {
                    $(Self::$flag => AttributeKind::$flag,)*
                    $(Self::$typed(_) => AttributeKind::$typed,)*
                    $(Self::$int(_) => AttributeKind::$int,)*
                    Self::Range { .. } => AttributeKind::Range,
                    Self::Initializes(_) => AttributeKind::Initializes,
                    Self::String { .. } => return None,
                })
            }

            /// The argument by its shape, for code that treats many kinds alike.
            #[inline]
            pub fn argument(&self) -> AttributeArgument<'_> {
                match self {
                    $(Self::$flag)|* => AttributeArgument::None,
                    $(Self::$typed(ty))|* => AttributeArgument::Type(*ty),
                    $(Self::$int(argument) => AttributeArgument::Int(argument.pack()),)*
                    &Self::Range { start, end } => AttributeArgument::Range { start, end },
                    Self::Initializes(ranges) => AttributeArgument::Ranges(ranges),
                    &Self::String { key, value } => AttributeArgument::String { key, value },
                }
            }

            /// The attribute of a kind that takes no argument.
            #[inline]
            pub(crate) fn flag(kind: AttributeKind) -> Option<Self> {
                match kind {
                    $(AttributeKind::$flag => Some(Self::$flag),)*
                    _ => None,
                }
            }

            /// The attribute of a kind that takes a type.
            pub(crate) fn typed(kind: AttributeKind, ty: Type) -> Option<Self> {
                match kind {
                    $(AttributeKind::$typed => Some(Self::$typed(ty)),)*
                    _ => None,
                }
            }

            /// The attribute of a kind whose argument packs into `bits`.
            pub(crate) fn packed(kind: AttributeKind, bits: u64) -> Option<Self> {
                match kind {
                    $(AttributeKind::$int => Some(Self::$int(IntArgument::unpack(bits))),)*
                    _ => None,
                }
            }
        }
    };
}

// Name, keyword, bitcode id, where it may stand, which values it fits. The order is LLVM's.
attributes! {
    flags {
        AllocAlign "allocalign" 80 PARAMETER, Integer;
        AllocPtr "allocptr" 81 PARAMETER, Pointer;
        AlwaysInline "alwaysinline" 2 FUNCTION, Any;
        ArgMemOnly "argmemonly" 45 FUNCTION, Any;
        Builtin "builtin" 35 FUNCTION, Any;
        Cold "cold" 36 FUNCTION, Any;
        Convergent "convergent" 43 FUNCTION, Any;
        CoroOnlyDestroyWhenComplete "coro_only_destroy_when_complete" 90 FUNCTION, Any;
        CoroElideSafe "coro_elide_safe" 98 FUNCTION, Any;
        DeadOnReturn "dead_on_return" 103 PARAMETER, Pointer;
        DeadOnUnwind "dead_on_unwind" 91 PARAMETER, Pointer;
        DisableSanitizerInstrumentation "disable_sanitizer_instrumentation" 78 FUNCTION, Any;
        FnRetThunkExtern "fn_ret_thunk_extern" 84 FUNCTION, Any;
        Hot "hot" 72 FUNCTION, Any;
        HybridPatchable "hybrid_patchable" 95 FUNCTION, Any;
        ImmArg "immarg" 60 PARAMETER, Any;
        InReg "inreg" 5 PARAMETER | RESULT, Any;
        InaccessibleMemOnly "inaccessiblememonly" 49 FUNCTION, Any;
        InaccessibleMemOrArgMemOnly "inaccessiblemem_or_argmemonly" 50 FUNCTION, Any;
        InlineHint "inlinehint" 4 FUNCTION, Any;
        JumpTable "jumptable" 40 FUNCTION, Any;
        MinSize "minsize" 6 FUNCTION, Any;
        MustProgress "mustprogress" 70 FUNCTION, Any;
        Naked "naked" 7 FUNCTION, Any;
        Nest "nest" 8 PARAMETER, Pointer;
        NoAlias "noalias" 9 PARAMETER | RESULT, Pointer;
        NoBuiltin "nobuiltin" 10 FUNCTION, Any;
        NoCallback "nocallback" 71 FUNCTION, Any;
        NoCapture "nocapture" 11 PARAMETER, Pointer;
        NoCfCheck "nocf_check" 56 FUNCTION, Any;
        NoCreateUndefOrPoison "nocreateundeforpoison" 105 FUNCTION, Any;
        NoDivergenceSource "nodivergencesource" 100 FUNCTION, Any;
        NoDuplicate "noduplicate" 12 FUNCTION, Any;
        NoExt "noext" 99 PARAMETER | RESULT, Any;
        NoFree "nofree" 62 FUNCTION | PARAMETER, Any;
        NoImplicitFloat "noimplicitfloat" 13 FUNCTION, Any;
        NoInline "noinline" 14 FUNCTION, Any;
        NoMerge "nomerge" 66 FUNCTION, Any;
        NoProfile "noprofile" 73 FUNCTION, Any;
        NoRecurse "norecurse" 48 FUNCTION, Any;
        NoRedZone "noredzone" 16 FUNCTION, Any;
        NoReturn "noreturn" 17 FUNCTION, Any;
        NoSanitizeBounds "nosanitize_bounds" 79 FUNCTION, Any;
        NoSanitizeCoverage "nosanitize_coverage" 76 FUNCTION, Any;
        NoSync "nosync" 63 FUNCTION, Any;
        NoUndef "noundef" 68 PARAMETER | RESULT, Value;
        NoUnwind "nounwind" 18 FUNCTION, Any;
        NonLazyBind "nonlazybind" 15 FUNCTION, Any;
        NonNull "nonnull" 39 PARAMETER | RESULT, Pointer;
        NullPointerIsValid "null_pointer_is_valid" 67 FUNCTION, Any;
        OptForFuzzing "optforfuzzing" 57 FUNCTION, Any;
        OptDebug "optdebug" 88 FUNCTION, Any;
        OptSize "optsize" 19 FUNCTION, Any;
        OptNone "optnone" 37 FUNCTION, Any;
        PresplitCoroutine "presplitcoroutine" 83 FUNCTION, Any;
        ReadNone "readnone" 20 FUNCTION | PARAMETER, Pointer;
        ReadOnly "readonly" 21 FUNCTION | PARAMETER, Pointer;
        Returned "returned" 22 PARAMETER, Any;
        ReturnsTwice "returns_twice" 23 FUNCTION, Any;
        SignExt "signext" 24 PARAMETER | RESULT, Integer;
        SafeStack "safestack" 44 FUNCTION, Any;
        SanitizeAddress "sanitize_address" 30 FUNCTION, Any;
        SanitizeAllocToken "sanitize_alloc_token" 104 FUNCTION, Any;
        SanitizeHwAddress "sanitize_hwaddress" 55 FUNCTION, Any;
        SanitizeMemTag "sanitize_memtag" 64 FUNCTION, Any;
        SanitizeMemory "sanitize_memory" 32 FUNCTION, Any;
        SanitizeNumericalStability "sanitize_numerical_stability" 93 FUNCTION, Any;
        SanitizeRealtime "sanitize_realtime" 96 FUNCTION, Any;
        SanitizeRealtimeBlocking "sanitize_realtime_blocking" 97 FUNCTION, Any;
        SanitizeThread "sanitize_thread" 31 FUNCTION, Any;
        SanitizeType "sanitize_type" 101 FUNCTION, Any;
        ShadowCallStack "shadowcallstack" 58 FUNCTION, Any;
        SkipProfile "skipprofile" 85 FUNCTION, Any;
        Speculatable "speculatable" 53 FUNCTION, Any;
        SpeculativeLoadHardening "speculative_load_hardening" 59 FUNCTION, Any;
        Ssp "ssp" 26 FUNCTION, Any;
        SspReq "sspreq" 27 FUNCTION, Any;
        SspStrong "sspstrong" 28 FUNCTION, Any;
        StrictFp "strictfp" 54 FUNCTION, Any;
        SwiftAsync "swiftasync" 75 PARAMETER, Any;
        SwiftError "swifterror" 47 PARAMETER, Pointer;
        SwiftSelf "swiftself" 46 PARAMETER, Any;
        WillReturn "willreturn" 61 FUNCTION, Any;
        Writable "writable" 89 PARAMETER, Pointer;
        WriteOnly "writeonly" 52 FUNCTION | PARAMETER, Any;
        ZeroExt "zeroext" 34 PARAMETER | RESULT, Integer;
    }
    types {
        ByRef "byref" 69 PARAMETER, Pointer;
        ByVal "byval" 3 PARAMETER, Pointer;
        ElementType "elementtype" 77 PARAMETER, Pointer;
        InAlloca "inalloca" 38 PARAMETER, Pointer;
        Preallocated "preallocated" 65 FUNCTION | PARAMETER, Pointer;
        SRet "sret" 29 PARAMETER, Pointer;
    }
    integers {
        Align(u64) "align" 1 PARAMETER | RESULT, Pointers;
        AllocKind(AllocKind) "allockind" 82 FUNCTION, Any;
        AllocSize(AllocSize) "allocsize" 51 FUNCTION, Any;
        Captures(Captures) "captures" 102 PARAMETER, Pointer;
        Dereferenceable(u64) "dereferenceable" 41 PARAMETER | RESULT, Pointer;
        DereferenceableOrNull(u64) "dereferenceable_or_null" 42 PARAMETER | RESULT, Pointer;
        Memory(MemoryEffects) "memory" 86 FUNCTION, Any;
        NoFpClass(FloatClass) "nofpclass" 87 PARAMETER | RESULT, Floats;
        AlignStack(u64) "alignstack" 25 FUNCTION | PARAMETER | RESULT, Any;
        UwTable(UnwindTable) "uwtable" 33 FUNCTION, Any;
        VscaleRange(VscaleRange) "vscale_range" 74 FUNCTION, Any;
    }
    ranges {
        Range Range "range" 92 PARAMETER | RESULT, Integers;
        Ranges Initializes "initializes" 94 PARAMETER, Pointer;
    }
}
