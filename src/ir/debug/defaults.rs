//! The form of debug info that each target's tools expect, which is the one clang 22 gives it.

use std::fmt;

use super::{DebugCode, dwarf};
use crate::ir::triple::{Architecture, Environment, ObjectFormat, Os, Triple, Vendor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DebugFormat {
    /// With its version.
    Dwarf(u8),
    CodeView,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DebugDefaults {
    pub(crate) format: DebugFormat,
    pub(crate) name_table: DebugCode,
    /// Elsewhere LLVM emits nothing for a module that asks for CodeView.
    pub(crate) allows_code_view: bool,
}

/// What the units of a module took from its triple, and so need of any later one.
#[derive(Clone, Copy, Default)]
pub(crate) struct DebugNeeds {
    pub(crate) format: Option<DebugFormat>,
    pub(crate) name_table: Option<DebugCode>,
    pub(crate) code_view: bool,
}

impl DebugNeeds {
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            format: self.format.or(other.format),
            name_table: self.name_table.or(other.name_table),
            code_view: self.code_view || other.code_view,
        }
    }

    /// Why `triple` will not do, if it will not.
    pub(crate) fn unmet_by(self, triple: &[u8]) -> Option<String> {
        const REMEDY: &str = "set the triple before `add_debug_info`";
        let target = DebugDefaults::of(triple);
        if let Some(format) = self.format.filter(|format| *format != target.format) {
            Some(format!("it is {format}, where the target has {}; {REMEDY}", target.format))
        } else if self.name_table.is_some_and(|table| table != target.name_table) {
            Some(format!("the target has another name table; {REMEDY}"))
        } else {
            let is_lost = self.code_view && !target.allows_code_view;
            is_lost.then(|| "LLVM emits CodeView only for Windows and UEFI".into())
        }
    }
}

impl fmt::Display for DebugFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dwarf(version) => write!(f, "DWARF {version}"),
            Self::CodeView => f.write_str("CodeView"),
        }
    }
}

impl DebugDefaults {
    /// An empty triple stands for the host.
    pub(crate) fn of(triple: &[u8]) -> Self {
        let target = if triple.is_empty() { Triple::host() } else { Triple::parse(triple) };
        let is_windows = matches!(target.os, Os::Windows | Os::Uefi);
        let is_microsoft = target.os == Os::Uefi || target.environment == Environment::Msvc;
        let format = if is_windows && is_microsoft && target.object_format == ObjectFormat::Coff {
            DebugFormat::CodeView
        } else if triple.is_empty() && target.os.is_darwin() {
            // The host's version is not known, but Rust runs on none that needs DWARF 2.
            DebugFormat::Dwarf(4)
        } else {
            DebugFormat::Dwarf(dwarf_version(target))
        };
        let name_table = match target.vendor {
            Vendor::Apple => dwarf::NAME_TABLE_APPLE,
            Vendor::Sony | Vendor::Other => dwarf::NAME_TABLE_NONE,
        };
        // With no triple, the target may yet be named on LLVM's command line.
        Self { format, name_table, allows_code_view: is_windows || triple.is_empty() }
    }
}

fn dwarf_version(target: Triple) -> u8 {
    let [major, minor, _] = target.os_version;
    // The first releases of one of Apple's systems whose tools read versions 4 and 5.
    let since = |four, five| match (major, minor) {
        release if release >= (five, 0) => 5,
        release if release >= four => 4,
        _ => 2,
    };
    let is_arm64 = target.architecture == Architecture::AArch64;
    match (target.os, target.environment) {
        (Os::MacOs, _) => since(if is_arm64 { (0, 0) } else { (10, 11) }, 15),
        (Os::Darwin, _) => since(if is_arm64 { (0, 0) } else { (15, 0) }, 24),
        (Os::Ios, Environment::MacAbi) => 4,
        (Os::Ios | Os::TvOs, _) => since((9, 0), 18),
        (Os::WatchOs, _) => since((0, 0), 11),
        (Os::VisionOs, _) => since((0, 0), 2),
        (Os::DriverKit, _) => since((0, 0), 24),
        (Os::Windows, Environment::Cygnus | Environment::Itanium) => 5,
        (Os::OpenBsd | Os::Cuda, _) => 2,
        (Os::Aix, _) => 3,
        (Os::FreeBsd | Os::Haiku | Os::Ps4 | Os::Windows | Os::Zos, _) => 4,
        (_, Environment::Android) => 4,
        _ if target.object_format == ObjectFormat::Wasm => 4,
        _ => 5,
    }
}
