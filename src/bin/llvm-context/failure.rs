//! Why a command stopped, and how the user is told.

use std::io::{self, Write};
use std::path::Path;

use llvm_context::Error;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error("cannot write {name}: {cause}")]
    Write { name: String, cause: io::Error },
    #[error(
        "bitcode is binary and would garble the terminal; write it with `-o FILE` or to a pipe"
    )]
    BinaryToTerminal,
    /// Arguments that parse, but cannot be what the user meant.
    #[error("{0}")]
    Usage(String),
    /// A fault of a whole file, which has no line and column to name it.
    #[error("{name}: {cause}")]
    InFile { name: String, cause: Error },
    #[error(transparent)]
    Library(#[from] Error),
}

impl Failure {
    pub fn in_file(name: String, cause: Error) -> Failure {
        match cause.position() {
            Some(_) => Failure::Library(cause),
            None => Failure::InFile { name, cause },
        }
    }

    /// Prints the failure, and gives the exit code for it.
    pub fn report(self) -> i32 {
        // The reader, such as `head`, has all that it wants.
        if matches!(&self, Failure::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
        {
            return 0;
        }
        // If even this fails, the exit code is all that is left to say it with.
        let _ = writeln!(io::stderr(), "error: {self}");
        if matches!(self, Failure::Usage(_)) { 2 } else { 1 }
    }
}

/// A path as it is safe to show on a terminal.
pub fn shown(path: &Path) -> String {
    let mut name = String::new();
    for character in path.to_string_lossy().chars() {
        match character {
            '"' | '\'' | '\\' => name.push(character),
            _ => name.extend(character.escape_debug()),
        }
    }
    name
}
