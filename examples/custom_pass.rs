//! A pass and an analysis that live outside the crate, run in one pipeline with built-in passes.
//!
//! `internalize` gives internal linkage to each function that no one calls from outside, so that
//! `globaldce` can then drop those that are not used at all.

use llvm_context::pass::{
    DeclaredPass, Pass, PassContext, PassInfo, PassManager, PassRegistry, Preserved,
};
use llvm_context::{Global, Linkage, LlvmContext, Result, SymbolKind};

/// An analysis: once it has run, its fields are its result.
#[derive(Default)]
struct Definitions {
    functions: Vec<Global>,
}

impl DeclaredPass for Definitions {
    fn info() -> PassInfo {
        PassInfo::analysis("definitions", "Functions with a body", |_| Ok(Self::default())).build()
    }
}

impl Pass for Definitions {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let module = run.module()?.snapshot()?;
        let defined = module.symbols(SymbolKind::Function).filter(|entry| !entry.is_declaration());
        self.functions = defined.map(|entry| entry.global()).collect();
        Ok(Preserved::all())
    }
}

struct Internalize {
    entry_point: String,
}

impl DeclaredPass for Internalize {
    fn info() -> PassInfo {
        PassInfo::transform("internalize", "Hide all functions but one", |setup| {
            Ok(Self { entry_point: setup.option("keep")? })
        })
        .option("keep", "main", "the function that stays visible")
        .requires::<Definitions>()
        .build()
    }
}

impl Pass for Internalize {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let definitions = run.analysis::<Definitions>()?;
        let module = run.module()?;
        let entry_point = module.get(&self.entry_point)?;
        for &function in definitions.functions.iter().filter(|&&it| Some(it) != entry_point) {
            module.update(function, |symbol| symbol.linkage = Linkage::Internal)?;
        }
        Ok(Preserved::cfg().and::<Definitions>())
    }
}

const PROGRAM: &str = "
define i32 @used() {
  %product = mul i32 6, 7
  ret i32 %product
}
define i32 @unused() {
  ret i32 0
}
define i32 @start() {
  %answer = call i32 @used()
  ret i32 %answer
}";

fn main() -> Result<()> {
    let registry = PassRegistry::global();
    registry.initialize_builtins()?;
    registry.initialize::<Internalize>()?;

    let mut cx = LlvmContext::new();
    let module = cx.parse_module("program.ll", PROGRAM)?;
    let mut manager = PassManager::new(registry);
    manager.add_pipeline("internalize<keep=start>,constfold,globaldce,verify")?;
    eprintln!("{}", manager.run(&mut cx, module)?);
    cx.module(module)?.write_text(std::io::stdout())
}
