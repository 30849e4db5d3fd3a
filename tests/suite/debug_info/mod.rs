//! The debug-info builder.

mod order;
mod sample;
mod targets;

use llvm_context::{
    DebugEnum, DebugField, DebugFlags, DebugFunction, DebugGlobal, DebugInfo, DebugKind,
    DebugMember, DebugStruct, DebugUnit, DebugVariable, ErrorKind, Global, LlvmContext, Metadata,
    ModuleRef, Result, Symbol, dwarf,
};

use crate::checks::text_of;
use crate::examples::{debug, link};

fn start(cx: &LlvmContext, is_optimized: bool) -> Result<(ModuleRef<'_>, DebugInfo)> {
    let module = cx.module(cx.add_module("demo"))?;
    module.set_triple("x86_64-pc-linux-gnu")?;
    let unit = DebugUnit::new(dwarf::DW_LANG_C11, "demo.c", "/src");
    let info = module.add_debug_info(&DebugUnit { is_optimized, ..unit })?;
    Ok((module, info))
}

/// Gives `function` a body that returns 0 from a line of `scope`.
fn define(module: &ModuleRef<'_>, function: Global, scope: Metadata) -> Result<()> {
    let cx = module.context();
    let mut b = cx.build_function(function)?;
    let entry = b.add_block("entry")?;
    b.position_at_end(entry)?;
    b.set_location(Some(cx.debug_location(4, 1, scope, None)?))?;
    b.ret(cx.const_int(cx.i32_type(), 0)?)?;
    module.attach_body(function, b.finish()?)
}

fn message<T>(result: Result<T>) -> String {
    result.map(drop).unwrap_err().to_string()
}

/// A program whose global `all` has a member of each kind of type.
fn every_kind_of_type(is_optimized: bool) -> Result<String> {
    let cx = LlvmContext::new();
    let (module, info) = start(&cx, is_optimized)?;
    let di = info.builder(&cx)?;
    let (i8_type, i32_type) = (cx.i8_type(), cx.i32_type());
    let int = di.basic_type("int", 32, dwarf::DW_ATE_signed)?;
    let byte = di.basic_type("byte", 8, dwarf::DW_ATE_unsigned)?;
    let color = di.enum_type(&DebugEnum::new("color", byte, &[("RED", 0), ("BLUE", 255)]))?;
    let pair = cx.array_type(i32_type, 2)?;
    let union = DebugStruct { tag: dwarf::DW_TAG_union_type, ..DebugStruct::new("", i32_type) };
    let either = di.struct_type(&union, |_| {
        let member =
            |name, ty, bits| DebugMember { bits: Some(bits), ..DebugMember::new(name, ty) };
        let nibble = DebugMember { flags: DebugFlags::BIT_FIELD, ..member("nibble", int, 0..4) };
        Ok(vec![member("whole", int, 0..32), nibble])
    })?;
    let storage = cx.struct_type(&[i8_type, pair, i32_type, cx.ptr_type()])?;
    let all = di.struct_type(&DebugStruct::new("all", storage), |this| {
        let this = di.qualified_type(dwarf::DW_TAG_const_type, Some(this))?;
        Ok(vec![
            DebugMember::new("color", color),
            DebugMember::new("pair", di.array_type(di.typedef("number", int)?, pair)?),
            DebugMember::new("either", either),
            DebugMember::new("next", di.pointer_type(Some(this))?),
        ])
    })?;
    let content =
        "{ i8, [2 x i32], i32, ptr } { i8 255, [2 x i32] [i32 4, i32 5], i32 19, ptr null }";
    let initializer = Some(module.parse_constant(content)?);
    let global = module.add(&Symbol { initializer, ..Symbol::variable("all", storage) })?;
    di.global(global, &DebugGlobal::new("all", all, 1))?;

    let main = module.add_function("main", cx.function_type(i32_type, &[i32_type])?)?;
    let about =
        DebugFunction { result: Some(int), parameters: &[int], ..DebugFunction::new("main", 2) };
    let scope = di.function(main, &about)?;
    let count = DebugVariable { parameter: Some(0), ..DebugVariable::new("count", int, scope, 2) };
    di.variable(&DebugVariable::new("unused", int, di.lexical_block(scope, 3, 1)?, 3))?;
    let mut b = cx.build_function(main)?;
    let entry = b.add_block("entry")?;
    b.position_at_end(entry)?;
    b.set_location(Some(cx.debug_location(4, 1, scope, None)?))?;
    let argument = b.argument(0)?;
    di.set_value(&mut b, di.variable(&count)?, argument)?;
    b.ret(argument)?;
    module.attach_body(main, b.finish()?)?;
    info.finish(&cx)?;
    text_of(&module)
}

#[test]
fn sizes_and_offsets_follow_the_data_layout() -> Result<()> {
    let text = every_kind_of_type(false)?;
    let line = |name: &str| text.lines().find(|line| line.contains(name)).unwrap_or_default();
    assert!(line("structure_type").contains("size: 192,"), "{text}");
    assert!(line("name: \"pair\"").ends_with("size: 64, offset: 32)"), "{text}");
    assert!(line("name: \"next\"").ends_with("size: 64, offset: 128)"), "{text}");
    assert!(line("DICompileUnit").contains("enums: !"), "{text}");
    assert!(line("Debug Info Version").ends_with("i32 3}"), "{text}");
    assert!(line("Dwarf Version").ends_with("i32 5}"), "{text}");
    Ok(())
}

#[test]
fn only_an_optimized_unit_retains_unused_variables() -> Result<()> {
    assert!(!every_kind_of_type(false)?.contains("\"unused\""));
    assert!(every_kind_of_type(true)?.contains("\"unused\""));
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22 and gdb"]
fn gdb_reads_every_kind_of_type() -> Result<()> {
    for is_optimized in [false, true] {
        let text = every_kind_of_type(is_optimized)?;
        crate::llvm::reprint(&text);
        let object = link("debug-types.o", text.as_bytes(), &["-Wno-override-module", "-c"]);
        crate::llvm::output_of("llvm-dwarfdump-22", &["--verify", &object], b"");
        let program = link("debug-types", text.as_bytes(), &["-Wno-override-module"]);
        let shown = debug(&program, &["print all"]);
        let all = "{color = BLUE, pair = {4, 5}, either = {whole = 19, nibble = 3}, next = 0x0}";
        assert!(shown.contains(all), "{shown}");
    }
    Ok(())
}

#[test]
fn an_unfinished_unit_stops_the_module_from_being_written() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, info) = start(&cx, false)?;
    assert!(message(text_of(&module)).contains("DebugInfo::finish"));
    info.finish(&cx)?;
    text_of(&module).map(drop)
}

#[test]
fn a_variable_is_retained_from_a_scope_that_was_built_by_hand() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, info) = start(&cx, true)?;
    let di = info.builder(&cx)?;
    let function = module.add_function("f", cx.function_type(cx.i32_type(), &[])?)?;
    let scope = di.function(function, &DebugFunction::new("f", 1))?;
    define(&module, function, scope)?;
    let mut included = cx.debug_node(DebugKind::LexicalBlockFile);
    included.set(DebugField::Scope, scope)?.set(DebugField::Discriminator, 0)?;
    let int = di.basic_type("int", 32, dwarf::DW_ATE_signed)?;
    di.variable(&DebugVariable::new("unused", int, included.build()?, 2))?;
    info.finish(&cx)?;
    assert!(text_of(&module)?.contains("\"unused\""));
    Ok(())
}

#[test]
fn a_method_that_its_struct_does_not_list_gets_a_declaration() -> Result<()> {
    let text = unlisted_method()?;
    assert!(text.contains("declaration: !") && text.contains("spFlags: 0)"), "{text}");
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_keeps_a_method_that_its_struct_does_not_list() -> Result<()> {
    let text = unlisted_method()?;
    for (tool, arguments) in [("opt-22", ["-S", "-O2"]), ("llvm-link-22", ["-S", "-"])] {
        let kept = crate::llvm::output_of(tool, &arguments, text.as_bytes());
        assert!(String::from_utf8_lossy(&kept).contains("distinct !DISubprogram(name: \"get\""));
    }
    Ok(())
}

/// A method of a struct that has an identifier, and whose scope is given as the unit.
fn unlisted_method() -> Result<String> {
    let cx = LlvmContext::new();
    let (module, info) = start(&cx, false)?;
    let di = info.builder(&cx)?;
    let about = DebugStruct::new("S", cx.i8_type());
    let about = DebugStruct { identifier: "_ZTS1S", scope: Some(di.unit()), ..about };
    let scope = Some(di.struct_type(&about, |_| Ok(Vec::new()))?);
    let get = module.add_function("main", cx.function_type(cx.i32_type(), &[])?)?;
    let scope = di.function(get, &DebugFunction { scope, ..DebugFunction::new("get", 3) })?;
    define(&module, get, scope)?;
    info.finish(&cx)?;
    text_of(&module)
}

#[test]
fn an_enum_takes_any_value_of_128_bits_and_a_typedef_as_its_base() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, info) = start(&cx, false)?;
    let di = info.builder(&cx)?;
    let unsigned = di.typedef("u128", di.basic_type("u", 128, dwarf::DW_ATE_unsigned)?)?;
    let signed = di.basic_type("i128", 128, dwarf::DW_ATE_signed)?;
    di.enum_type(&DebugEnum::new("u", unsigned, &[("MAX", u128::MAX as i128)]))?;
    di.enum_type(&DebugEnum::new("i", signed, &[("MIN", i128::MIN)]))?;
    info.finish(&cx)?;
    let text = text_of(&module)?;
    assert!(text.contains(&format!("value: {}, isUnsigned: true", u128::MAX)), "{text}");
    assert!(text.contains(&format!("value: {})", i128::MIN)), "{text}");
    Ok(())
}

#[test]
fn a_struct_that_failed_can_be_described_again() -> Result<()> {
    let cx = LlvmContext::new();
    let (_, info) = start(&cx, false)?;
    let di = info.builder(&cx)?;
    let about = DebugStruct::new("s", cx.struct_type(&[cx.ptr_type()])?);
    let mut first = None;
    let too_many = di.struct_type(&about, |this| {
        first = Some(this);
        Ok(vec![DebugMember::new("a", di.pointer_type(None)?); 2])
    });
    assert!(matches!(too_many.unwrap_err().kind(), ErrorKind::NoSuchField { index: 1, .. }));
    let node = di.struct_type(&about, |_| Ok(Vec::new()))?;
    assert_eq!(Some(node), first);
    assert!(cx.debug_kind(node)?.is_some());
    Ok(())
}

#[test]
fn mistakes_are_errors_at_the_call() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, info) = start(&cx, false)?;
    let di = info.builder(&cx)?;
    let (char, file) = (di.basic_type("char", 8, dwarf::DW_ATE_signed)?, di.file("a", "b")?);
    let variable = module.add_variable("v", cx.i8_type())?;
    let byte = di.basic_type("byte", 8, dwarf::DW_ATE_unsigned)?;
    let signature = di.function_type(None, &[], false)?;
    let wide = DebugMember { bits: Some(0..9), ..DebugMember::new("m", char) };
    let function = module.add_function("f", cx.function_type(cx.i8_type(), &[])?)?;
    let about = DebugFunction::new("f", 1);
    let twice = DebugFunction { declaration: Some(di.function(function, &about)?), ..about };
    let union =
        DebugStruct { tag: dwarf::DW_TAG_union_type, ..DebugStruct::new("u", cx.i8_type()) };
    let in_union = |member: DebugMember<'_>| message(di.struct_type(&union, |_| Ok(vec![member])));
    let int = di.basic_type("int", 32, dwarf::DW_ATE_signed)?;
    let cases = [
        (message(di.function(function, &twice)), "a declaration, not a definition"),
        (in_union(DebugMember::nested(char)), "declarations of methods"),
        (in_union(DebugMember::new("m", int)), "within the 8 bits"),
        (in_union(DebugMember::new("m", cx.md_reserve("later")?)), "has no size yet"),
        (message(info.builder(&LlvmContext::new())), "another context"),
        (message(di.function(variable, &DebugFunction::new("f", 1))), "a function, not a variable"),
        (message(di.pointer_type(Some(file))), "must be a type"),
        (message(di.function_type(None, &[file], false)), "must be debug types"),
        (message(di.array_type(char, cx.i8_type())), "cannot have type i8"),
        (message(di.qualified_type(dwarf::DW_TAG_member, None)), "DW_TAG_const_type"),
        (message(di.enum_type(&DebugEnum::new("e", char, &[("a", 128)]))), "within 8 bits"),
        (message(di.enum_type(&DebugEnum::new("e", byte, &[("a", -1)]))), "`value`"),
        (message(di.variable(&DebugVariable::new("x", signature, file, 1))), "a pointer to"),
        (message(di.global(variable, &DebugGlobal::new("", char, 1))), "`name`"),
        (message(module.add_debug_info(&DebugUnit::new(dwarf::DW_LANG_C, "", ""))), "has a name"),
        (message(di.enum_type(&DebugEnum::new("e", file, &[]))), "a basic type"),
        (message(di.variable(&DebugVariable::new("x", char, file, 1))), "a subprogram"),
        (message(di.variable(&DebugVariable::new("x", char, di.unit(), 1))), "a subprogram"),
        (message(di.struct_type(&DebugStruct::new("s", cx.i8_type()), |_| Ok(vec![wide]))), "`m`"),
    ];
    for (message, expected) in cases {
        assert!(message.contains(expected), "{message}");
    }
    Ok(())
}
