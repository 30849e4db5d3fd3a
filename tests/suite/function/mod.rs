//! Function bodies: building, variables, editing, checks and text.

mod building;
mod calls;
mod compiled;
mod editing;
mod intrinsics;
mod random_programs;
mod reading;
mod variables;

use llvm_context::{Block, FunctionBuilder, Global, LlvmContext, ModuleRef, Value};

/// The module's text without comments, blank lines and the source's name.
fn text_of(module: &ModuleRef<'_>) -> String {
    code_of(&crate::checks::text_of(module).unwrap())
}

fn code_of(text: &str) -> String {
    let lines = text.lines().map(|line| line.split(';').next().unwrap().trim_end());
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("source_filename"));
    lines.map(|line| format!("{line}\n")).collect()
}

fn parsed<'cx>(cx: &'cx LlvmContext, text: &str) -> ModuleRef<'cx> {
    cx.module(cx.parse_module("test.ll", text).unwrap()).unwrap()
}

/// Adds `@f` of the type spelled `ty` to a new module, and starts its body in the block `entry`.
fn start<'cx>(cx: &'cx LlvmContext, ty: &str) -> (ModuleRef<'cx>, FunctionBuilder<'cx>) {
    let module = cx.module(cx.add_module("test")).unwrap();
    let function = module.add_function("f", module.parse_type(ty).unwrap()).unwrap();
    let mut builder = cx.build_function(function).unwrap();
    let entry = builder.add_block("entry").unwrap();
    builder.position_at_end(entry).unwrap();
    (module, builder)
}

/// Finishes and attaches a body, and gives the module's text.
fn finished(module: &ModuleRef<'_>, builder: FunctionBuilder<'_>) -> String {
    let function: Global = builder.view().function();
    module.attach_body(function, builder.finish().unwrap()).unwrap();
    text_of(module)
}

fn blocks<const N: usize>(builder: &mut FunctionBuilder<'_>, names: [&str; N]) -> [Block; N] {
    names.map(|name| builder.add_block(name).unwrap())
}

fn int(cx: &LlvmContext, value: i32) -> Value {
    cx.const_int(cx.i32_type(), value).unwrap().into()
}
