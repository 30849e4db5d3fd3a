//! The form of debug info that each target's tools expect, which is the one clang 22 gives it.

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
