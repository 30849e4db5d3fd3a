//! `llvm-context passes`, and the options by which `emit` runs passes.

use std::io::{self, Write};

use llvm_context::pass::{PassInfo, PassManager, PassRegistry};
use llvm_context::{ErrorKind, LlvmContext, Module, Result};

use crate::failure::Failure;
use crate::output::write_to;

#[derive(clap::Args)]
pub struct Pipeline {
    /// Run these passes first, such as `constmerge,globaldce`; `llvm-context passes` lists them
    #[arg(long, value_name = "A,B", value_parser = checked_pipeline)]
    passes: Vec<String>,
    /// Print the time of each pass on standard error
    #[arg(long, requires = "passes")]
    time_passes: bool,
}

impl Pipeline {
    pub fn run(&self, cx: &mut LlvmContext, module: Module) -> Result<()> {
        if self.passes.is_empty() {
            return Ok(());
        }
        let times = manager(&self.passes.join(","))?.run(cx, module)?;
        if self.time_passes {
            writeln!(io::stderr(), "{times}").map_err(ErrorKind::Io)?;
        }
        Ok(())
    }
}

pub fn list() -> Result<(), Failure> {
    let passes = registry()?.passes();
    write_to(None, |sink| {
        for (heading, is_analysis) in [("Passes:", false), ("\nAnalyses:", true)] {
            writeln!(sink, "{heading}").map_err(ErrorKind::Io)?;
            for info in passes.iter().filter(|info| info.is_analysis() == is_analysis) {
                describe(sink, info).map_err(ErrorKind::Io)?;
            }
        }
        Ok(())
    })
}

fn describe(sink: &mut dyn Write, info: &PassInfo) -> io::Result<()> {
    write!(sink, "  {:<20}{}", info.argument(), info.name())?;
    if info.is_cfg_only() {
        write!(sink, " [CFG only]")?;
    }
    for group in info.interfaces() {
        let role = if group.is_default() { "default of" } else { "implements" };
        write!(sink, " [{role} {}]", group.name())?;
    }
    writeln!(sink)?;
    for option in info.options() {
        let setting = format!("<{}={}>", option.name, option.default);
        writeln!(sink, "    {setting:<18}{}", option.description)?;
    }
    Ok(())
}

fn registry() -> Result<&'static PassRegistry> {
    let registry = PassRegistry::global();
    registry.initialize_builtins().map(|()| registry)
}

fn manager(pipeline: &str) -> Result<PassManager<'static>> {
    let mut manager = PassManager::new(registry()?);
    manager.add_pipeline(pipeline).map(|()| manager)
}

/// A wrong name or option is bad usage, and is reported before any input is read.
fn checked_pipeline(pipeline: &str) -> Result<String> {
    // A pass parses its options only when it is made for a module.
    let mut cx = LlvmContext::new();
    let empty = cx.add_module("");
    manager(pipeline)?.run(&mut cx, empty).map(|_| pipeline.to_owned())
}
