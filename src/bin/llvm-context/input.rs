//! Reads the files named on the command line, where `-` is standard input.

use std::io::{self, Read};
use std::path::Path;

use llvm_context::{LlvmContext, Module};

use crate::failure::{Failure, shown};

/// A file's name and all of its bytes.
pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input, Failure> {
        let (name, bytes) = if path == Path::new("-") {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (shown(path), std::fs::read(path))
        };
        match bytes {
            Ok(bytes) => Ok(Input { name, bytes }),
            Err(cause) => Err(Failure::Read { name, cause }),
        }
    }

    /// Adds the file to `cx` as a module, and frees its text.
    pub fn parse(self, cx: &LlvmContext) -> Result<Module, Failure> {
        cx.parse_module(&self.name, &self.bytes).map_err(|cause| Failure::in_file(self.name, cause))
    }
}
