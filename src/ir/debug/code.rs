//! Enumerated field values, such as DWARF tags, and their spellings.

use std::fmt;

use super::dwarf;

/// A value of an enumerated field of a debug node. The [`dwarf`] module has the named ones.
///
/// A code knows which set it belongs to, so an encoding given where a tag is due is an error.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugCode {
    pub(crate) set: CodeSet,
    value: u32,
}

impl DebugCode {
    pub(crate) const fn new(set: CodeSet, value: u32) -> Self {
        Self { set, value }
    }

    /// The number that stands for this code.
    pub const fn value(self) -> u32 {
        self.value
    }

    /// The spelling in LLVM's text, if it has one.
    pub fn name(self) -> Option<&'static str> {
        name_in(self.set.names(), self.value.into())
    }
}

impl fmt::Debug for DebugCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "{:?}({})", self.set, self.value),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CodeSet {
    Tag,
    Encoding,
    Language,
    LanguageName,
    Convention,
    Virtuality,
    EnumKind,
    MacroType,
    ChecksumKind,
    EmissionKind,
    NameTableKind,
    FixedPointKind,
}

impl CodeSet {
    pub(crate) fn find(self, name: &[u8]) -> Option<DebugCode> {
        value_in(self.names(), name).map(|value| DebugCode::new(self, value))
    }

    /// What an error says was expected.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Tag => "a DW_TAG code",
            Self::Encoding => "a DW_ATE code",
            Self::Language => "a DW_LANG code",
            Self::LanguageName => "a DW_LNAME code",
            Self::Convention => "a DW_CC code",
            Self::Virtuality => "a DW_VIRTUALITY code",
            Self::EnumKind => "a DW_APPLE_ENUM_KIND code",
            Self::MacroType => "a DW_MACINFO code",
            Self::ChecksumKind => "a checksum kind",
            Self::EmissionKind => "an emission kind",
            Self::NameTableKind => "a name table kind",
            Self::FixedPointKind => "a fixed-point kind",
        }
    }

    /// The largest value that LLVM reads.
    pub(super) const fn max(self) -> u64 {
        match self {
            Self::Tag | Self::Language | Self::LanguageName => 0xffff,
            Self::Encoding | Self::Convention | Self::MacroType => 0xff,
            Self::ChecksumKind | Self::EmissionKind | Self::NameTableKind => 3,
            Self::Virtuality | Self::FixedPointKind => 2,
            Self::EnumKind => 1,
        }
    }

    fn names(self) -> &'static [(&'static str, u32)] {
        match self {
            Self::Tag => dwarf::TAGS,
            Self::Encoding => dwarf::ENCODINGS,
            Self::Language => dwarf::LANGUAGES,
            Self::LanguageName => dwarf::LANGUAGE_NAMES,
            Self::Convention => dwarf::CONVENTIONS,
            Self::Virtuality => dwarf::VIRTUALITIES,
            Self::EnumKind => dwarf::ENUM_KINDS,
            Self::MacroType => dwarf::MACRO_TYPES,
            Self::ChecksumKind => dwarf::CHECKSUM_KINDS,
            Self::EmissionKind => dwarf::EMISSION_KINDS,
            Self::NameTableKind => dwarf::NAME_TABLE_KINDS,
            Self::FixedPointKind => dwarf::FIXED_POINT_KINDS,
        }
    }
}

// The tables are short and the common entries come early, so a scan beats hashing.

pub(super) fn name_in(table: &[(&'static str, u32)], value: u64) -> Option<&'static str> {
    let (name, _) = table.iter().find(|entry| u64::from(entry.1) == value)?;
    Some(name)
}

pub(super) fn value_in(table: &[(&str, u32)], name: &[u8]) -> Option<u32> {
    let (_, value) = table.iter().find(|entry| entry.0.as_bytes() == name)?;
    Some(*value)
}
