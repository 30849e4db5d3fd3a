//! `llvm-context emit`: reads a module and writes it out again.

use std::path::PathBuf;

use llvm_context::LlvmContext;

use crate::failure::Failure;
use crate::input::Input;
use crate::output::write_to;

#[derive(clap::Args)]
pub struct Emit {
    /// A file of LLVM assembly, or `-` for standard input
    file: PathBuf,
    /// Write to this file, which is replaced only once all went well [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Emit {
    pub fn run(self) -> Result<(), Failure> {
        let cx = LlvmContext::new();
        let module = cx.module(Input::read(&self.file)?.parse(&cx)?)?;
        write_to(self.output.as_deref(), |sink| module.write_text(sink))
    }
}
