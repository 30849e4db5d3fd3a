//! `llvm-context emit`: reads a module and writes it out again.

use std::path::{Path, PathBuf};

use llvm_context::LlvmContext;

use crate::failure::Failure;
use crate::input::Input;
use crate::output::{is_terminal, write_to};
use crate::passes::Pipeline;

#[derive(clap::Args)]
pub struct Emit {
    /// A file of LLVM assembly, or `-` for standard input
    file: PathBuf,
    /// Write to this file, which is replaced only once all went well [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write [default: bc if OUT ends in .bc, otherwise text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    pipeline: Pipeline,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// LLVM assembly
    #[value(alias = "ll")]
    Text,
    /// LLVM bitcode
    Bc,
}

impl Format {
    fn of(output: Option<&Path>) -> Format {
        let extension = output.and_then(Path::extension);
        if extension.is_some_and(|it| it.eq_ignore_ascii_case("bc")) {
            Format::Bc
        } else {
            Format::Text
        }
    }
}

impl Emit {
    pub fn run(self, cx: &mut LlvmContext) -> Result<(), Failure> {
        let output = self.output.as_deref();
        let format = self.format.unwrap_or_else(|| Format::of(output));
        if format == Format::Bc && is_terminal(output) {
            return Err(Failure::BinaryToTerminal);
        }
        let module = Input::read(&self.file)?.parse(cx)?;
        self.pipeline.run(cx, module)?;
        let module = cx.module(module)?;
        write_to(output, |sink| match format {
            Format::Text => module.write_text(sink),
            Format::Bc => module.write_bitcode(sink),
        })
    }
}
