//! Builds the C++ side: `-O2`, with LLVM 22 linked statically.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use crate::Result;

const HOW_TO_INSTALL: &str = "this benchmark needs LLVM 22's static libraries and a C++ compiler. \
    On Debian or Ubuntu: apt-get install llvm-22 llvm-22-dev g++ zlib1g-dev libzstd-dev. \
    Set LLVM_CONFIG if LLVM 22's llvm-config has another name than llvm-config-22";
const COMPONENTS: [&str; 6] = ["core", "asmparser", "bitwriter", "irreader", "ipo", "passes"];

pub fn work_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("versus")
}

pub fn program() -> PathBuf {
    work_folder().join("peer")
}

/// The path of the program. Only what has changed is compiled.
pub fn build() -> Result<PathBuf> {
    if !llvm_config(&["--version"])?.concat().starts_with("22.") {
        return Err(HOW_TO_INSTALL.into());
    }
    std::fs::create_dir_all(work_folder())?;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/versus/llvm");
    let mut objects = Vec::new();
    for entry in sources.read_dir()? {
        let source = entry?.path();
        if let (Some(name), true) = (source.file_name(), source.extension() == Some("cpp".as_ref()))
        {
            let object = work_folder().join(name).with_extension("o");
            let inputs = [sources.join("peer.h"), sources.join("keys.h"), source.clone()];
            if inputs.iter().any(|input| changed(&object) < changed(input)) {
                eprintln!("Compiling {}", name.display());
                let flags = llvm_config(&["--cxxflags"])?;
                output(
                    compiler()
                        .args(flags)
                        .args(["-O2", "-DNDEBUG", "-c"])
                        .arg(&source)
                        .arg("-o")
                        .arg(&object),
                )?;
            }
            objects.push(object);
        }
    }
    let program = program();
    if objects.iter().any(|object| changed(&program) < changed(object)) {
        let libraries =
            llvm_config(&[&["--link-static", "--ldflags", "--libs"], &COMPONENTS[..]].concat())?;
        output(
            compiler()
                .args(&objects)
                .args(libraries)
                .args(["-lz", "-lzstd", "-pthread", "-o"])
                .arg(&program),
        )?;
    }
    Ok(program)
}

fn compiler() -> Command {
    Command::new(std::env::var_os("CXX").unwrap_or_else(|| "c++".into()))
}

fn llvm_config(arguments: &[&str]) -> Result<Vec<String>> {
    let program = std::env::var_os("LLVM_CONFIG").unwrap_or_else(|| "llvm-config-22".into());
    Ok(output(Command::new(program).args(arguments))?
        .split_whitespace()
        .map(String::from)
        .collect())
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().map_err(|error| format!("{program}: {error}\n{HOW_TO_INSTALL}"))?;
    if !output.status.success() {
        return Err(format!("{}\n{HOW_TO_INSTALL}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn changed(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
