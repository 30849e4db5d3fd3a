//! The two sets of flags that debug nodes carry.

use super::code::value_in;

/// The spellings of a set of flags, in printed order. A flag of several bits precedes its parts.
#[derive(Clone, Copy)]
pub(crate) struct FlagNames {
    flags: &'static [(&'static str, u32)],
    /// The name of the empty set, which is read and never printed.
    zero: &'static str,
    description: &'static str,
}

impl FlagNames {
    pub(crate) fn find(self, name: &[u8]) -> Option<u32> {
        value_in(self.flags, name).or_else(|| (name == self.zero.as_bytes()).then_some(0))
    }

    /// What an error says was expected.
    pub(crate) fn description(self) -> &'static str {
        self.description
    }

    /// Removes the first named flag from `bits`, and returns its name.
    pub(crate) fn take_first(self, bits: &mut u32) -> Option<&'static str> {
        let (name, flag) = self.flags.iter().find(|(_, flag)| *bits & flag == *flag)?;
        *bits &= !flag;
        Some(name)
    }
}

macro_rules! flags {
    ($(#[$doc:meta])* $set:ident, $prefix:literal: $($name:ident = $bits:expr => $text:literal,)*) => {
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $set: u32 {
                $(#[doc = concat!("`", $text, "`")] const $name = $bits;)*
            }
        }

        impl $set {
            pub(crate) const NAMES: FlagNames = FlagNames {
                flags: &[$(($text, $bits)),*],
                zero: concat!($prefix, "Zero"),
                description: concat!("a ", $prefix, " flag"),
            };
        }
    };
}

flags! {
    /// The `flags` field of types, functions and variables.
    DebugFlags, "DIFlag":
    PUBLIC = 3 => "DIFlagPublic",
    PRIVATE = 1 => "DIFlagPrivate",
    PROTECTED = 2 => "DIFlagProtected",
    VIRTUAL_INHERITANCE = 3 << 16 => "DIFlagVirtualInheritance",
    SINGLE_INHERITANCE = 1 << 16 => "DIFlagSingleInheritance",
    MULTIPLE_INHERITANCE = 2 << 16 => "DIFlagMultipleInheritance",
    INDIRECT_VIRTUAL_BASE = 1 << 2 | 1 << 5 => "DIFlagIndirectVirtualBase",
    FORWARD_DECLARATION = 1 << 2 => "DIFlagFwdDecl",
    APPLE_BLOCK = 1 << 3 => "DIFlagAppleBlock",
    RESERVED_BIT_4 = 1 << 4 => "DIFlagReservedBit4",
    VIRTUAL = 1 << 5 => "DIFlagVirtual",
    ARTIFICIAL = 1 << 6 => "DIFlagArtificial",
    EXPLICIT = 1 << 7 => "DIFlagExplicit",
    PROTOTYPED = 1 << 8 => "DIFlagPrototyped",
    OBJC_CLASS_COMPLETE = 1 << 9 => "DIFlagObjcClassComplete",
    OBJECT_POINTER = 1 << 10 => "DIFlagObjectPointer",
    VECTOR = 1 << 11 => "DIFlagVector",
    STATIC_MEMBER = 1 << 12 => "DIFlagStaticMember",
    LVALUE_REFERENCE = 1 << 13 => "DIFlagLValueReference",
    RVALUE_REFERENCE = 1 << 14 => "DIFlagRValueReference",
    EXPORT_SYMBOLS = 1 << 15 => "DIFlagExportSymbols",
    INTRODUCED_VIRTUAL = 1 << 18 => "DIFlagIntroducedVirtual",
    BIT_FIELD = 1 << 19 => "DIFlagBitField",
    NO_RETURN = 1 << 20 => "DIFlagNoReturn",
    TYPE_PASS_BY_VALUE = 1 << 22 => "DIFlagTypePassByValue",
    TYPE_PASS_BY_REFERENCE = 1 << 23 => "DIFlagTypePassByReference",
    ENUM_CLASS = 1 << 24 => "DIFlagEnumClass",
    THUNK = 1 << 25 => "DIFlagThunk",
    NON_TRIVIAL = 1 << 26 => "DIFlagNonTrivial",
    BIG_ENDIAN = 1 << 27 => "DIFlagBigEndian",
    LITTLE_ENDIAN = 1 << 28 => "DIFlagLittleEndian",
    ALL_CALLS_DESCRIBED = 1 << 29 => "DIFlagAllCallsDescribed",
    NAME_IS_SIMPLIFIED = 1 << 30 => "DIFlagNameIsSimplified",
}

flags! {
    /// The `spFlags` field of a `DISubprogram`.
    SubprogramFlags, "DISPFlag":
    VIRTUAL = 1 => "DISPFlagVirtual",
    PURE_VIRTUAL = 1 << 1 => "DISPFlagPureVirtual",
    LOCAL_TO_UNIT = 1 << 2 => "DISPFlagLocalToUnit",
    DEFINITION = 1 << 3 => "DISPFlagDefinition",
    OPTIMIZED = 1 << 4 => "DISPFlagOptimized",
    PURE = 1 << 5 => "DISPFlagPure",
    ELEMENTAL = 1 << 6 => "DISPFlagElemental",
    RECURSIVE = 1 << 7 => "DISPFlagRecursive",
    MAIN_SUBPROGRAM = 1 << 8 => "DISPFlagMainSubprogram",
    DELETED = 1 << 9 => "DISPFlagDeleted",
    OBJC_DIRECT = 1 << 11 => "DISPFlagObjCDirect",
}
