//! How the linker and the loader treat a symbol.

use super::keyword::keyword_enum;

keyword_enum! {
    /// Who can see a symbol, and what happens when two modules define it.
    #[derive(Default)]
    pub enum Linkage {
        /// Visible to every module, and defined once.
        #[default]
        External = "external",
        /// A copy of a definition that lives elsewhere; never emitted.
        AvailableExternally = "available_externally",
        /// Merged with others of its name, and dropped if unused.
        LinkOnceAny = "linkonce",
        /// As `LinkOnceAny`, and all the definitions are equivalent.
        LinkOnceOdr = "linkonce_odr",
        /// Merged with others of its name, and kept even if unused.
        WeakAny = "weak",
        /// As `WeakAny`, and all the definitions are equivalent.
        WeakOdr = "weak_odr",
        /// An array that the linker joins with others of its name.
        Appending = "appending",
        /// Local to the module.
        Internal = "internal",
        /// Local to the module, and left out of the symbol table.
        Private = "private",
        /// A declaration that is null if nothing defines it.
        ExternWeak = "extern_weak",
        /// A tentative definition in C.
        Common = "common",
    }

    /// Whether other shared objects can see a symbol.
    #[derive(Default)]
    pub enum Visibility {
        /// They can see it and override it.
        #[default]
        Default = "",
        /// They cannot see it.
        Hidden = "hidden",
        /// They can see it but not override it.
        Protected = "protected",
    }

    /// Whether a symbol crosses the boundary of a Windows DLL.
    #[derive(Default)]
    pub enum DllStorage {
        /// It does not.
        #[default]
        Default = "",
        /// It comes from a DLL.
        Import = "dllimport",
        /// This DLL offers it.
        Export = "dllexport",
    }

    /// Whether a symbol's address matters, or only its content.
    #[derive(Default)]
    pub enum UnnamedAddr {
        /// The address matters.
        #[default]
        None = "",
        /// It does not matter within this module.
        Local = "local_unnamed_addr",
        /// It matters nowhere.
        Global = "unnamed_addr",
    }

    /// Whether each thread has its own copy of a variable, and how code finds it.
    #[derive(Default)]
    pub enum ThreadLocal {
        /// One copy for all threads.
        #[default]
        No = "",
        /// A bare `thread_local`, which works anywhere.
        GeneralDynamic = "",
        /// Used only within its own shared object.
        LocalDynamic = "localdynamic",
        /// In a module that is never loaded dynamically.
        InitialExec = "initialexec",
        /// Defined and used only in the executable.
        LocalExec = "localexec",
    }

    /// Which of several comdats of one name the linker keeps.
    #[derive(Default)]
    pub enum ComdatSelection {
        /// Any one.
        #[default]
        Any = "any",
        /// Any one, and all must hold the same data.
        ExactMatch = "exactmatch",
        /// The largest.
        Largest = "largest",
        /// All of them.
        NoDeduplicate = "nodeduplicate",
        /// Any one, and all must have the same size.
        SameSize = "samesize",
    }

    /// How far apart code and data may be. The variants are in LLVM's numbering.
    pub enum CodeModel {
        /// The shortest range that the target has.
        Tiny = "tiny",
        /// Code and data are near each other: the usual default.
        Small = "small",
        /// As `Small`, at the top of the address space.
        Kernel = "kernel",
        /// Large data may be anywhere.
        Medium = "medium",
        /// Anything may be anywhere.
        Large = "large",
    }
}

impl Linkage {
    /// Whether only its own module can name the symbol.
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether a definition may be dropped when its module does not use it.
    pub const fn is_discardable_if_unused(self) -> bool {
        self.is_local()
            || matches!(self, Self::LinkOnceAny | Self::LinkOnceOdr | Self::AvailableExternally)
    }

    /// Whether the linker may put a different definition in this one's place.
    pub const fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnceAny | Self::WeakAny | Self::ExternWeak | Self::Common)
    }
}

bitflags::bitflags! {
    /// How sanitizers treat a global variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Sanitizer: u8 {
        /// `no_sanitize_address`
        const NO_ADDRESS = 1;
        /// `no_sanitize_hwaddress`
        const NO_HWADDRESS = 2;
        /// `sanitize_memtag`
        const MEMTAG = 4;
        /// `sanitize_address_dyninit`
        const ADDRESS_DYNINIT = 8;
    }
}

impl Sanitizer {
    /// Each flag with its spelling, in the order in which LLVM prints them.
    pub const KEYWORDS: [(Self, &str); 4] = [
        (Self::NO_ADDRESS, "no_sanitize_address"),
        (Self::NO_HWADDRESS, "no_sanitize_hwaddress"),
        (Self::MEMTAG, "sanitize_memtag"),
        (Self::ADDRESS_DYNINIT, "sanitize_address_dyninit"),
    ];
}
