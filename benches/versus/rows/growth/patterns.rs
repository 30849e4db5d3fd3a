//! Patterns of API calls that make many small steps beside something large. Both grow with the size,
//! so a step that walks or copies the large thing shows as a square.
//!
//! `tests/growth.rs` counts the bytes that the same patterns allocate.

use std::fmt::Write;

use llvm_context::{
    ComdatSelection, Constant, FlagBehavior, Global, LlvmContext, Metadata, ModuleRef, Opcode,
    Result, Symbol, User,
};

pub type Pattern = fn(&mut LlvmContext, u32) -> Result<()>;

pub const PATTERNS: &[(&str, Pattern)] = &[
    ("build and erase a small caller of a large function", erase_callers),
    ("rename and annotate a large function, in turn with `erase_global`", edit_large_function),
    ("`erase_global` under a long chain of unused metadata", erase_under_garbage),
    ("`erase_global` beside a long list of named metadata", erase_beside_list),
    ("`users` of a global whose users come and go", users_that_go),
    ("`users` in turn with `add_module`", users_among_modules),
    ("`users` in turn with `add_named_metadata`", users_in_a_list),
    ("`replace_global` in turn with `private_constant`", replace_among_constants),
    ("`replace_global` in turn with reading a large body", replace_beside_body),
    ("`replace_global` along a chain, in turn with value handles", replace_along_chain),
    ("`replace_metadata` on each operand of a wide tuple", replace_operands),
    ("`discard_globals` on each entry of a table", discard_entries),
    ("`set_flag` and `flag`, in turn with `replace_global`", set_flags),
    ("`set_attachment` of many kinds, in turn with `rename`", set_attachments),
    ("`get_or_declare`, `set_comdat` and `append_asm`", declare_in_comdats),
    ("read a large attribute group that many functions and calls name", read_group),
    ("declare functions that share a large attribute set", share_attributes),
    ("`remove_incoming` on each edge of a wide phi", remove_edges),
    ("replace and erase each instruction of a large body", erase_instructions),
    ("read, print and write many small modules", write_modules),
    ("import and remove many small modules", import_modules),
];

fn new_module(cx: &LlvmContext) -> Result<ModuleRef<'_>> {
    cx.module(cx.add_module("growth"))
}

fn variables(module: &ModuleRef<'_>, count: u32) -> Result<Vec<Global>> {
    (0..count).map(|_| module.add_variable("", module.context().i32_type())).collect()
}

fn number(cx: &LlvmContext, value: u32) -> Result<Constant> {
    cx.const_int(cx.i32_type(), value)
}

fn node_of(cx: &LlvmContext, operand: impl Into<Metadata>) -> Result<Metadata> {
    cx.md_tuple(&[operand.into()])
}

/// An unnamed function that calls each of `callees`.
fn caller_of(module: &ModuleRef<'_>, callees: &[Global]) -> Result<Global> {
    let cx = module.context();
    let function = module.add_function("", cx.function_type(cx.void_type(), &[])?)?;
    let mut b = cx.build_function(function)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    callees.iter().try_for_each(|callee| b.call_function(*callee, &[]).map(drop))?;
    b.ret_void()?;
    module.attach_body(function, b.finish()?)?;
    Ok(function)
}

fn large_function(module: &ModuleRef<'_>, size: u32) -> Result<Global> {
    let ty = module.context().function_type(module.context().void_type(), &[])?;
    let callees = (0..size).map(|_| module.add_function("", ty));
    caller_of(module, &callees.collect::<Result<Vec<_>>>()?)
}

fn erase_callers(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    let large = large_function(&module, size)?;
    (0..size).try_for_each(|_| cx.erase_global(caller_of(&module, &[large])?))
}

fn edit_large_function(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    let large = large_function(&module, size)?;
    for (step, unused) in (0..).zip(variables(&module, size)?) {
        module.rename(large, format!("f{step}"))?;
        module.set_attachment(large, "step", Some(node_of(cx, number(cx, step)?)?))?;
        cx.erase_global(unused)?;
    }
    Ok(())
}

fn erase_under_garbage(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let globals = variables(&new_module(cx)?, size)?;
    let link = |below, global: &Global| cx.md_tuple(&[below, Metadata::from(*global)]);
    globals.iter().try_fold(cx.md_string("end")?, link)?;
    globals.into_iter().try_for_each(|global| cx.erase_global(global))
}

fn erase_beside_list(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    for (step, global) in (0..).zip(variables(&module, size)?) {
        module.add_named_metadata("list", &[node_of(cx, number(cx, step)?)?])?;
        node_of(cx, global)?;
        cx.erase_global(global)?;
    }
    Ok(())
}

fn users_that_go(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    let callee = caller_of(&module, &[])?;
    for _ in 0..size {
        let caller = caller_of(&module, &[callee])?;
        assert_eq!(cx.users(callee)?, [User::Symbol(caller)]);
        cx.erase_global(caller)?;
    }
    Ok(())
}

fn users_among_modules(cx: &mut LlvmContext, size: u32) -> Result<()> {
    for _ in 0..size {
        let module = new_module(cx)?;
        let (target, pointer) = (module.reserve("g", 0)?, module.add_variable("p", cx.ptr_type())?);
        module.set_initializer(pointer, target)?;
        assert_eq!(cx.users(target)?, [User::Symbol(pointer)]);
    }
    Ok(())
}

fn users_in_a_list(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    for step in 0..size {
        let node = node_of(cx, number(cx, step)?)?;
        module.add_named_metadata("list", &[node])?;
        assert_eq!(cx.users(node)?, [User::Module(module.handle())]);
    }
    Ok(())
}

/// Replaces `size` variables of `module`, and calls `between` after each.
fn replace_in_turn(
    cx: &mut LlvmContext,
    module: llvm_context::Module,
    size: u32,
    between: impl Fn(&ModuleRef<'_>, u32, Global) -> Result<()>,
) -> Result<()> {
    let globals = variables(&cx.module(module)?, 2 * size)?;
    for (step, &[old, new]) in (0..).zip(globals.as_chunks().0) {
        cx.replace_global(old, new)?;
        between(&cx.module(module)?, step, new)?;
    }
    Ok(())
}

fn replace_among_constants(cx: &mut LlvmContext, size: u32) -> Result<()> {
    replace_in_turn(cx, cx.add_module("growth"), size, |module, step, new| {
        module.private_constant(number(module.context(), step)?)?;
        module.private_constant(new.into()).map(drop)
    })
}

fn replace_beside_body(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = cx.add_module("growth");
    let large = large_function(&cx.module(module)?, size)?;
    // A body that is held elsewhere cannot be changed without a copy.
    let held = std::cell::Cell::new(None);
    replace_in_turn(cx, module, size, |module, _, _| module.body(large).map(|it| held.set(it)))
}

fn replace_along_chain(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let globals = variables(&new_module(cx)?, size)?;
    let first = cx.track(globals[0])?;
    for &[old, new] in globals.array_windows() {
        let _passing = cx.watch(old, |_, _| {})?;
        cx.replace_global(old, new)?;
        assert_eq!((first.get(), cx.current(globals[0])?), (Some(new), new));
    }
    Ok(())
}

fn replace_operands(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let reserved = (0..size).map(|_| cx.md_reserve("operand")).collect::<Result<Vec<_>>>()?;
    cx.md_tuple(&reserved)?;
    (0..).zip(reserved).try_for_each(|(step, old)| {
        let new = node_of(cx, number(cx, step)?)?;
        cx.replace_metadata(old, new)
    })
}

fn discard_entries(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let globals = variables(&new_module(cx)?, size)?;
    cx.const_array(cx.ptr_type(), &Vec::from_iter(globals.iter().map(|it| Constant::from(*it))))?;
    globals.into_iter().try_for_each(|global| cx.discard_globals(&[global]))
}

fn set_flags(cx: &mut LlvmContext, size: u32) -> Result<()> {
    replace_in_turn(cx, cx.add_module("growth"), size, |module, step, _| {
        let (key, value) = (format!("flag {step}"), number(module.context(), step)?);
        module.set_flag(FlagBehavior::Max, &key, value)?;
        assert_eq!(module.flag(&key)?, Some(value.into()));
        Ok(())
    })
}

fn set_attachments(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    let global = module.reserve("g", 0)?;
    for step in 0..2 * size {
        let node = node_of(cx, number(cx, step)?)?;
        module.set_attachment(global, format!("kind{}", step % size), Some(node))?;
        module.rename(global, format!("g{step}"))?;
    }
    Ok(())
}

fn declare_in_comdats(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let module = new_module(cx)?;
    for name in (0..size).map(|step| format!("g{step}")) {
        let (comdat, initializer) = (Some(name.as_bytes()), Some(number(cx, 0)?));
        let symbol = Symbol { comdat, initializer, ..Symbol::variable(&name, cx.i32_type()) };
        module.get_or_declare(&symbol)?;
        module.set_comdat(&name, ComdatSelection::Largest)?;
        module.append_asm(format!(".globl {name}"))?;
    }
    module.write_text(std::io::sink())
}

fn read_group(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let (mut text, mut group) = (String::new(), String::new());
    for step in 0..size {
        _ = write!(group, " \"key{step}\"");
        _ = writeln!(
            text,
            "declare void @llvm.f{step}() #0\n\
             define void @f{step}() nounwind align 8 #0 {{ call void @f0() #0 #1 ret void }}"
        );
    }
    _ = writeln!(text, "attributes #0 = {{{group} }}\nattributes #1 = {{ cold }}");
    cx.module(cx.parse_module("growth", text)?)?.write_bitcode(std::io::sink())
}

fn share_attributes(cx: &mut LlvmContext, size: u32) -> Result<()> {
    use llvm_context::{AllocSize, Attribute};
    let keys = Vec::from_iter((0..size).map(|step| format!("key{step}")));
    let mut attributes = Vec::from_iter(keys.iter().map(|key| Attribute::string(key, "")));
    attributes.push(Attribute::AllocSize(AllocSize { element_size: 0, count: None }));
    let attributes = Some(cx.attribute_list(Some(cx.attribute_set(&attributes)?), None, &[])?);
    let (module, ty) = (new_module(cx)?, cx.function_type(cx.ptr_type(), &[cx.i64_type()])?);
    for name in &keys {
        module.add(&Symbol { attributes, ..Symbol::function(name, ty) })?;
    }
    module.write_text(std::io::sink())
}

fn remove_edges(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let function = new_module(cx)?.add_function("f", cx.function_type(cx.void_type(), &[])?)?;
    let mut b = cx.build_function(function)?;
    let blocks = (0..size).map(|_| b.add_block("")).collect::<Result<Vec<_>>>()?;
    let join = b.add_block("")?;
    b.position_at_end(join)?;
    let phi = b.phi(cx.i32_type())?;
    for (step, block) in (0..).zip(&blocks) {
        b.add_incoming(phi, number(cx, step)?, *block)?;
    }
    blocks.into_iter().rev().try_for_each(|block| b.remove_incoming(phi, block))
}

fn erase_instructions(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let ty = cx.function_type(cx.i32_type(), &[cx.i32_type()])?;
    let mut b = cx.build_function(new_module(cx)?.add_function("f", ty)?)?;
    let (entry, argument) = (b.add_block("")?, b.argument(0)?);
    b.position_at_end(entry)?;
    let mut sums = vec![argument];
    for step in 0..size as usize {
        sums.push(b.binary(Opcode::Add, sums[step], argument)?);
        b.set_name(sums[step + 1], "sum")?;
    }
    b.ret(sums[size as usize])?;
    let mut b = cx.edit_body(b.finish()?)?;
    for sum in &sums[1..] {
        b.replace_all_uses(*sum, argument)?;
        b.erase(*sum)?;
    }
    b.finish().map(drop)
}

fn small_module(step: u32) -> String {
    format!(
        "%Row = type {{ double, ptr }}\n@row{step} = global %Row {{ double {step}.5, ptr null }}"
    )
}

fn write_modules(cx: &mut LlvmContext, size: u32) -> Result<()> {
    for step in 0..size {
        let module = cx.module(cx.parse_module("small", small_module(step))?)?;
        module.write_text(std::io::sink())?;
        module.write_bitcode(std::io::sink())?;
    }
    Ok(())
}

fn import_modules(cx: &mut LlvmContext, size: u32) -> Result<()> {
    let source = LlvmContext::new();
    for step in 0..size {
        cx.remove_module(cx.import(&source, source.parse_module("small", small_module(step))?)?)?;
    }
    Ok(())
}
