//! A target triple, taken apart.
//!
//! Both clang's spellings and Rust's are understood. As in clang, the parts after the architecture
//! may be left out or come in any order, and a word that means nothing is passed over.

/// What a triple says about its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Triple {
    pub(crate) architecture: Architecture,
    pub(crate) is_big_endian: bool,
    pub(crate) vendor: Vendor,
    pub(crate) os: Os,
    /// Major, minor and patch, as written after the name of the system. What is left out is zero.
    pub(crate) os_version: [u32; 3],
    pub(crate) environment: Environment,
    pub(crate) object_format: ObjectFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    Unknown,
    AArch64,
    /// AArch64 with 32-bit pointers, as on watchOS.
    AArch64_32,
    AmdGcn,
    /// Thumb too.
    Arm(ArmProfile),
    Avr,
    Bpf,
    Csky,
    Hexagon,
    LoongArch32,
    LoongArch64,
    M68k,
    Mips,
    Mips64,
    Msp430,
    Nvptx,
    Nvptx64,
    PowerPc,
    PowerPc64,
    RiscV32,
    /// Rust's `riscv32e*`, which have sixteen registers and an ABI of their own.
    RiscV32E,
    RiscV64,
    Sparc,
    Sparc64,
    SystemZ,
    Wasm32,
    Wasm64,
    X86,
    X86_64,
    Xtensa,
}

/// The families of 32-bit Arm that differ in their default ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArmProfile {
    General,
    Microcontroller,
    /// `armv7k`.
    Watch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Other,
    Apple,
    /// `scei` or `sie`.
    Sony,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "the systems are called so")]
pub(crate) enum Os {
    /// None, or one on which nothing here depends.
    Other,
    Aix,
    AmdHsa,
    BridgeOs,
    Cuda,
    /// macOS, with the version of its kernel.
    Darwin,
    DragonFly,
    DriverKit,
    Emscripten,
    FreeBsd,
    Fuchsia,
    Haiku,
    /// Intel's microcontroller ABI.
    Iamcu,
    Ios,
    Linux,
    /// The PlayStation 3.
    Lv2,
    MacOs,
    NetBsd,
    OpenBsd,
    Ps4,
    Ps5,
    Solaris,
    TvOs,
    Uefi,
    VisionOs,
    Wasi,
    WatchOs,
    Windows,
    Zos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Environment {
    /// None, or one on which nothing here depends.
    Other,
    Android,
    Cygnus,
    /// Bare `eabi`, with soft or hard floats.
    Eabi,
    /// Rust's name for the second ELF ABI of 64-bit PowerPC, with glibc.
    ElfV2,
    Gnu,
    /// `gnueabi` or `musleabi`, with soft or hard floats.
    HostedEabi,
    /// 32-bit pointers on AArch64.
    Ilp32,
    Itanium,
    MacAbi,
    /// Also Windows with no environment.
    Msvc,
    Musl,
    /// 32-bit pointers on 64-bit MIPS.
    N32,
    /// 64-bit pointers on MIPS.
    N64,
    OpenHarmony,
    Simulator,
    /// 32-bit pointers on x86-64.
    X32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectFormat {
    Coff,
    Elf,
    Goff,
    MachO,
    Wasm,
    Xcoff,
}

/// A part names the first of these that it starts with.
const SYSTEMS: &[(&str, Os)] = &[
    ("aix", Os::Aix),
    ("amdhsa", Os::AmdHsa),
    ("bridgeos", Os::BridgeOs),
    ("cuda", Os::Cuda),
    ("cygwin", Os::Windows),
    ("darwin", Os::Darwin),
    ("dragonfly", Os::DragonFly),
    ("driverkit", Os::DriverKit),
    ("elfiamcu", Os::Iamcu),
    ("emscripten", Os::Emscripten),
    ("freebsd", Os::FreeBsd),
    ("fuchsia", Os::Fuchsia),
    ("haiku", Os::Haiku),
    ("illumos", Os::Solaris),
    ("ios", Os::Ios),
    ("linux", Os::Linux),
    ("lv2", Os::Lv2),
    ("macosx", Os::MacOs),
    ("macos", Os::MacOs),
    ("mingw", Os::Windows),
    ("msys", Os::Windows),
    ("netbsd", Os::NetBsd),
    ("openbsd", Os::OpenBsd),
    ("ps4", Os::Ps4),
    ("ps5", Os::Ps5),
    ("solaris", Os::Solaris),
    ("tvos", Os::TvOs),
    ("uefi", Os::Uefi),
    ("visionos", Os::VisionOs),
    ("wasi", Os::Wasi),
    ("watchos", Os::WatchOs),
    ("win32", Os::Windows),
    ("windows", Os::Windows),
    ("xros", Os::VisionOs),
    ("zos", Os::Zos),
];

/// A part names the first of these that it starts with. Some names of Windows imply one.
const ENVIRONMENTS: &[(&str, Environment)] = &[
    ("android", Environment::Android),
    ("coreclr", Environment::Other),
    ("cygnus", Environment::Cygnus),
    ("cygwin", Environment::Cygnus),
    ("eabi", Environment::Eabi),
    ("gnu_ilp32", Environment::Ilp32),
    ("gnuabi64", Environment::N64),
    ("gnuabin32", Environment::N32),
    ("gnueabi", Environment::HostedEabi),
    ("gnuelfv2", Environment::ElfV2),
    ("gnux32", Environment::X32),
    ("gnu", Environment::Gnu),
    ("itanium", Environment::Itanium),
    ("macabi", Environment::MacAbi),
    ("mingw", Environment::Gnu),
    ("msvc", Environment::Msvc),
    ("msys", Environment::Cygnus),
    ("muslabi64", Environment::N64),
    ("muslabin32", Environment::N32),
    ("musleabi", Environment::HostedEabi),
    ("muslx32", Environment::X32),
    ("musl", Environment::Musl),
    ("ohos", Environment::OpenHarmony),
    ("sim", Environment::Simulator),
];

/// A part names the first of these that it ends with.
const OBJECT_FORMATS: &[(&str, ObjectFormat)] = &[
    ("xcoff", ObjectFormat::Xcoff),
    ("coff", ObjectFormat::Coff),
    ("elf", ObjectFormat::Elf),
    ("goff", ObjectFormat::Goff),
    ("macho", ObjectFormat::MachO),
    ("wasm", ObjectFormat::Wasm),
];

impl Triple {
    /// Never fails: what is not understood is `Unknown` or `Other`.
    pub(crate) fn parse(text: &[u8]) -> Self {
        let mut parts = str::from_utf8(text).unwrap_or_default().split('-');
        let (architecture, is_big_endian) = architecture(parts.next().unwrap_or_default());
        let vendor = parts.clone().find_map(|part| match part {
            "apple" => Some(Vendor::Apple),
            "scei" | "sie" => Some(Vendor::Sony),
            _ => None,
        });
        let system = parts.clone().find_map(|part| by_prefix(SYSTEMS, part));
        let (os, version) = system.unwrap_or((Os::Other, ""));
        let environment = parts.clone().find_map(|part| Some(by_prefix(ENVIRONMENTS, part)?.0));
        // `netbsdelf` is a system, and says nothing of the format.
        let format = parts.filter(|part| by_prefix(SYSTEMS, part).is_none()).find_map(|part| {
            OBJECT_FORMATS.iter().find(|(name, _)| part.ends_with(name)).map(|entry| entry.1)
        });
        let object_format = format.unwrap_or_else(|| usual_object_format(architecture, os));
        let is_msvc = os == Os::Windows && object_format == ObjectFormat::Coff;
        let usual_environment = if is_msvc { Environment::Msvc } else { Environment::Other };
        let mut numbers = version.split('.').map_while(|number| number.parse().ok()).fuse();
        Self {
            architecture,
            is_big_endian,
            vendor: vendor.unwrap_or(Vendor::Other),
            os,
            os_version: std::array::from_fn(|_| numbers.next().unwrap_or(0)),
            environment: environment.unwrap_or(usual_environment),
            object_format,
        }
    }

    /// As LLVM reads the triple of a module: only the third part names a system, and only what
    /// follows it an environment or a format.
    pub(crate) fn parse_by_position(text: &[u8]) -> Self {
        let mut parts = str::from_utf8(text).unwrap_or_default().splitn(4, '-');
        let [architecture, _, system, rest] = std::array::from_fn(|_| parts.next().unwrap_or(""));
        let is_system = |part: &&str| by_prefix(SYSTEMS, part).is_some();
        // A name that implies an environment, such as `mingw32`, is only clang's shorthand.
        let system =
            Some(system).filter(|it| is_system(it) && by_prefix(ENVIRONMENTS, it).is_none());
        let rest = rest.split('-').filter(|part| !is_system(part));
        let kept: Vec<&str> = [architecture].into_iter().chain(system).chain(rest).collect();
        Self::parse(kept.join("-").as_bytes())
    }

    /// The machine that this program was compiled for.
    pub(crate) fn host() -> Self {
        Self::parse(host_name().as_bytes())
    }
}

impl Os {
    /// Whether this is one of Apple's systems.
    pub(crate) fn is_darwin(self) -> bool {
        use Os::*;
        matches!(self, BridgeOs | Darwin | DriverKit | Ios | MacOs | TvOs | VisionOs | WatchOs)
    }
}

/// Enough of the host's triple to tell its ABI.
fn host_name() -> String {
    use std::env::consts::{ARCH, OS};

    let has_short_pointers = cfg!(target_pointer_width = "32");
    let architecture = match (ARCH, cfg!(target_endian = "big")) {
        ("x86", _) => "i686",
        ("aarch64", true) => "aarch64_be",
        ("aarch64", _) if has_short_pointers && cfg!(target_vendor = "apple") => "arm64_32",
        ("arm", true) => "armeb",
        ("arm", _) if OS == "watchos" => "armv7k",
        ("mips" | "mips32r6", is_big) => ["mipsel", "mips"][usize::from(is_big)],
        ("mips64" | "mips64r6", is_big) => ["mips64el", "mips64"][usize::from(is_big)],
        ("powerpc64", false) => "powerpc64le",
        _ => ARCH,
    };
    let vendor = if cfg!(target_vendor = "apple") { "apple" } else { "unknown" };
    let os = if OS == "android" { "linux-android" } else { OS };
    let environment = match architecture {
        "x86_64" if has_short_pointers => "gnux32",
        "aarch64" | "aarch64_be" if has_short_pointers => "gnu_ilp32",
        _ if cfg!(any(target_abi = "eabi", target_abi = "eabihf")) => "eabi",
        _ if cfg!(target_env = "gnu") => "gnu",
        _ if cfg!(target_env = "musl") => "musl",
        _ => "",
    };
    format!("{architecture}-{vendor}-{os}-{environment}")
}

/// The entry that `part` starts with, and the rest of `part`.
fn by_prefix<'a, T: Copy>(table: &[(&str, T)], part: &'a str) -> Option<(T, &'a str)> {
    table.iter().find_map(|&(name, value)| Some((value, part.strip_prefix(name)?)))
}

fn usual_object_format(architecture: Architecture, os: Os) -> ObjectFormat {
    use Architecture::*;
    match (architecture, os) {
        (Wasm32 | Wasm64, _) => ObjectFormat::Wasm,
        (AArch64 | AArch64_32 | Arm(_) | X86 | X86_64, Os::Windows | Os::Uefi) => {
            ObjectFormat::Coff
        }
        (AArch64 | AArch64_32 | Arm(_) | X86 | X86_64, _) if os.is_darwin() => ObjectFormat::MachO,
        (PowerPc | PowerPc64, Os::Aix) => ObjectFormat::Xcoff,
        (SystemZ, Os::Zos) => ObjectFormat::Goff,
        _ => ObjectFormat::Elf,
    }
}

/// The architecture, and whether it is big-endian.
fn architecture(name: &str) -> (Architecture, bool) {
    use Architecture::*;
    let big = |architecture| (architecture, true);
    let architecture = match name {
        "aarch64" | "aarch64v8r" | "arm64" | "arm64e" | "arm64ec" => AArch64,
        "aarch64_be" => return big(AArch64),
        "aarch64_32" | "arm64_32" => AArch64_32,
        "amdgcn" => AmdGcn,
        "avr" => Avr,
        "bpf" => return (Bpf, cfg!(target_endian = "big")),
        "bpfel" | "bpf_le" => Bpf,
        "bpfeb" | "bpf_be" => return big(Bpf),
        "csky" => Csky,
        "hexagon" => Hexagon,
        "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => X86,
        "loongarch32" => LoongArch32,
        "loongarch64" => LoongArch64,
        "m68k" => return big(M68k),
        "mips" | "mipseb" | "mipsisa32r6" | "mipsr6" => return big(Mips),
        "mipsel" | "mipsisa32r6el" | "mipsr6el" => Mips,
        "mips64" | "mips64eb" | "mips64r6" | "mipsisa64r6" => return big(Mips64),
        "mips64el" | "mips64r6el" | "mipsisa64r6el" => Mips64,
        "msp430" => Msp430,
        "nvptx" => Nvptx,
        "nvptx64" => Nvptx64,
        "powerpc" | "powerpcspe" | "ppc" | "ppc32" => return big(PowerPc),
        "powerpcle" | "ppcle" | "ppc32le" => PowerPc,
        "powerpc64" | "ppc64" => return big(PowerPc64),
        "powerpc64le" | "ppc64le" => PowerPc64,
        "riscv32" | "riscv32gc" | "riscv32i" | "riscv32im" | "riscv32ima" | "riscv32imac"
        | "riscv32imafc" | "riscv32imc" | "riscv32imfc" => RiscV32,
        "riscv32e" | "riscv32em" | "riscv32emc" => RiscV32E,
        "riscv64" | "riscv64a23" | "riscv64gc" | "riscv64im" | "riscv64imac" => RiscV64,
        "s390x" | "systemz" => return big(SystemZ),
        "sparc" => return big(Sparc),
        "sparc64" | "sparcv9" => return big(Sparc64),
        "wasm32" | "wasm32v1" => Wasm32,
        "wasm64" => Wasm64,
        "x86_64" | "x86_64h" | "amd64" => X86_64,
        "xtensa" => Xtensa,
        _ => return arm(name).unwrap_or((Unknown, false)),
    };
    (architecture, false)
}

/// Reads names such as `arm`, `armebv7r`, `armv7eb` and `thumbv8m.main`.
fn arm(name: &str) -> Option<(Architecture, bool)> {
    let rest = name.strip_prefix("arm").or_else(|| name.strip_prefix("thumb"))?;
    let big_endian = rest.strip_prefix("eb").or_else(|| rest.strip_suffix("eb"));
    let profile = match big_endian.unwrap_or(rest) {
        "v6m" | "v6sm" | "v7m" | "v7em" | "v8m.base" | "v8m.main" | "v8.1m.main" => {
            ArmProfile::Microcontroller
        }
        "v7k" => ArmProfile::Watch,
        version => match version.as_bytes() {
            [] | [b'v', b'4'..=b'9', ..] => ArmProfile::General,
            _ => return None,
        },
    };
    Some((Architecture::Arm(profile), big_endian.is_some()))
}
