//! What a unit takes from the module's triple, and what CodeView needs.

use llvm_context::{
    DebugGlobal, DebugMember, DebugStruct, DebugUnit, FlagBehavior, LlvmContext, ModuleRef, Result,
    Symbol, dwarf,
};

use crate::checks::{assert_refused, text_of};
use crate::llvm::output_of;

const MSVC: &str = "x86_64-pc-windows-msvc";

/// A triple, its format and its name table.
const DEFAULTS: &[(&str, &str)] = &[
    ("x86_64-unknown-linux-gnu", "DWARF 5, None"),
    ("aarch64-linux-android", "DWARF 4, None"),
    ("armv7-linux-androideabi", "DWARF 4, None"),
    (MSVC, "CodeView, None"),
    ("aarch64-pc-windows", "CodeView, None"),
    ("x86_64-unknown-uefi", "CodeView, None"),
    ("x86_64-pc-windows-msvc-elf", "DWARF 4, None"),
    ("x86_64-pc-windows-gnu", "DWARF 4, None"),
    ("x86_64-pc-cygwin", "DWARF 5, None"),
    ("x86_64-apple-macosx10.10", "DWARF 2, Apple"),
    ("x86_64-apple-macosx10.12", "DWARF 4, Apple"),
    ("x86_64-apple-darwin19", "DWARF 4, Apple"),
    ("aarch64-apple-darwin", "DWARF 4, Apple"),
    ("arm64-apple-darwin24", "DWARF 5, Apple"),
    ("arm64-apple-macosx14", "DWARF 4, Apple"),
    ("arm64-apple-macosx15", "DWARF 5, Apple"),
    ("arm64-apple-ios8", "DWARF 2, Apple"),
    ("arm64-apple-ios17-simulator", "DWARF 4, Apple"),
    ("arm64-apple-ios18", "DWARF 5, Apple"),
    ("arm64-apple-ios18-macabi", "DWARF 4, Apple"),
    ("arm64-apple-tvos18", "DWARF 5, Apple"),
    ("arm64_32-apple-watchos10", "DWARF 4, Apple"),
    ("arm64-apple-watchos11", "DWARF 5, Apple"),
    ("arm64-apple-xros1", "DWARF 4, Apple"),
    ("arm64-apple-xros2", "DWARF 5, Apple"),
    ("arm64-apple-driverkit23", "DWARF 4, Apple"),
    ("wasm32-unknown-unknown", "DWARF 4, None"),
    ("wasm32-wasip1", "DWARF 4, None"),
    ("x86_64-unknown-freebsd", "DWARF 4, None"),
    ("x86_64-unknown-netbsd", "DWARF 5, None"),
    ("x86_64-unknown-openbsd", "DWARF 2, None"),
    ("x86_64-unknown-haiku", "DWARF 4, None"),
    ("x86_64-scei-ps4", "DWARF 4, None"),
    ("powerpc64-ibm-aix", "DWARF 3, None"),
    ("s390x-ibm-zos", "DWARF 4, None"),
    ("nvptx64-nvidia-cuda", "DWARF 2, None"),
    ("riscv32-unknown-none-elf", "DWARF 5, None"),
];

fn unit() -> DebugUnit<'static> {
    DebugUnit::new(dwarf::DW_LANG_C11, "demo.c", "/src")
}

fn module_for<'a>(cx: &'a LlvmContext, triple: &str) -> Result<ModuleRef<'a>> {
    let module = cx.module(cx.add_module("demo"))?;
    // With a layout of its own, only the debug info depends on the triple.
    module.set_data_layout("e")?;
    module.set_triple(triple)?;
    Ok(module)
}

/// The formats and the name table of a module, as `DEFAULTS` has them.
fn summary(text: &str) -> String {
    let after =
        |start| text.split_once(start).and_then(|(_, rest)| rest.split(['}', ')', ',']).next());
    let dwarf = after("\"Dwarf Version\", i32 ").map(|version| format!("DWARF {version}"));
    let code_view = text.contains("\"CodeView\"").then(|| "CodeView".to_owned());
    let table = after("nameTableKind: ").unwrap_or("Default").to_owned();
    [dwarf, code_view, Some(table)].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn summary_with(module: &ModuleRef<'_>, unit: &DebugUnit<'_>) -> Result<String> {
    module.add_debug_info(unit)?.finish(module.context())?;
    Ok(summary(&text_of(module)?))
}

#[test]
fn a_unit_takes_its_format_and_name_table_from_the_triple() -> Result<()> {
    let cx = LlvmContext::new();
    for (triple, expected) in DEFAULTS {
        assert_eq!(summary_with(&module_for(&cx, triple)?, &unit())?, *expected, "{triple}");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang 22"]
fn the_defaults_are_those_of_clang() {
    for (triple, expected) in DEFAULTS {
        let arguments =
            ["-target", triple, "-w", "-nogpulib", "-g", "-xc", "-", "-S", "-emit-llvm"];
        let text = output_of("clang-22", &[&arguments[..], &["-o-"]].concat(), b"int x;");
        assert_eq!(summary(&String::from_utf8_lossy(&text)), *expected, "{triple}");
    }
}

#[test]
fn a_choice_in_the_unit_or_in_the_flags_wins() -> Result<()> {
    let cx = LlvmContext::new();
    let name_table = Some(dwarf::NAME_TABLE_DEFAULT);
    let chosen = DebugUnit { dwarf_version: Some(5), name_table, ..unit() };
    assert_eq!(summary_with(&module_for(&cx, MSVC)?, &chosen)?, "DWARF 5, Default");
    let code_view = DebugUnit { dwarf_version: None, ..unit() };
    let mingw = module_for(&cx, "x86_64-pc-windows-gnu")?;
    assert_eq!(summary_with(&mingw, &code_view)?, "CodeView, None");
    assert_eq!(summary_with(&mingw, &unit())?, "CodeView, None");
    let flagged = module_for(&cx, MSVC)?;
    flagged.set_flag(FlagBehavior::Max, "Dwarf Version", cx.const_int(cx.i32_type(), 3)?)?;
    assert_eq!(summary_with(&flagged, &unit())?, "DWARF 3, None");
    let linux = module_for(&cx, "x86_64-unknown-linux-gnu")?;
    assert_refused(linux.add_debug_info(&code_view), "CodeView only for Windows");
    Ok(())
}

#[test]
fn a_later_triple_must_give_the_defaults_that_a_unit_took() -> Result<()> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, "x86_64-unknown-linux-gnu")?;
    let info = module.add_debug_info(&unit())?;
    assert_refused(module.set_triple(MSVC), "it is DWARF 5, where the target has CodeView");
    info.finish(&cx)?;
    assert_refused(module.set_triple("x86_64-linux-android"), "before `add_debug_info`");
    assert_refused(module.set_triple("x86_64-apple-macosx15"), "another name table");
    assert_eq!(module.triple()?, b"x86_64-unknown-linux-gnu");
    module.set_triple("x86_64-unknown-linux-musl")?;

    let chosen = module_for(&cx, "")?;
    let name_table = Some(dwarf::NAME_TABLE_NONE);
    summary_with(&chosen, &DebugUnit { dwarf_version: None, name_table, ..unit() })?;
    assert_refused(chosen.set_triple("x86_64-unknown-linux-gnu"), "CodeView only for Windows");
    chosen.set_triple("x86_64-pc-windows-gnu")
}

/// Unnamed structs that point to themselves, directly or from an inner one, and one that does not.
fn unnamed_structs(triple: &str) -> Result<String> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("demo"))?;
    module.set_triple(triple)?;
    let info = module.add_debug_info(&unit())?;
    let di = info.builder(&cx)?;
    let storage = cx.struct_type(&[cx.ptr_type()])?;
    let holding = |ty| Ok(vec![DebugMember::new("next", ty)]);
    let pointing = |ty| holding(di.pointer_type(Some(ty))?);
    let (unnamed, named) = (DebugStruct::new("", storage), DebugStruct::new("named", storage));
    let direct = di.struct_type(&unnamed, pointing)?;
    let callback =
        di.struct_type(&unnamed, |it| pointing(di.function_type(None, &[it], false)?))?;
    let outer = di.struct_type(&unnamed, |outer| {
        holding(di.struct_type(&unnamed, |_| pointing(di.typedef("outer", outer)?))?)
    })?;
    let through_named =
        di.struct_type(&named, |named| holding(di.struct_type(&unnamed, |_| pointing(named))?))?;
    for (name, ty) in ["a", "b", "c", "d"].into_iter().zip([direct, callback, outer, through_named])
    {
        let initializer = Some(cx.const_zero(storage)?);
        let global = module.add(&Symbol { initializer, ..Symbol::variable(name, storage) })?;
        di.global(global, &DebugGlobal::new(name, ty, 1))?;
    }
    info.finish(&cx)?;
    text_of(&module)
}

#[test]
fn code_view_gets_a_name_of_its_own_for_each_cycle_of_unnamed_structs() -> Result<()> {
    let text = unnamed_structs(MSVC)?;
    let names = text.split("<unnamed-type-").skip(1).map(|rest| &rest[..16]);
    assert_eq!(names.collect::<std::collections::HashSet<_>>().len(), 3, "{text}");
    assert!(!unnamed_structs("x86_64-unknown-linux-gnu")?.contains("<unnamed"));
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_compiles_cycles_of_unnamed_structs_to_code_view() -> Result<()> {
    let assembly = output_of("llc-22", &[], unnamed_structs(MSVC)?.as_bytes());
    assert!(String::from_utf8_lossy(&assembly).contains("<unnamed-type-"));
    Ok(())
}

#[test]
fn code_view_reaches_a_bit_field_whatever_the_storage() -> Result<()> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, MSVC)?;
    let info = module.add_debug_info(&unit())?;
    let di = info.builder(&cx)?;
    let int = di.basic_type("int", 32, dwarf::DW_ATE_signed)?;
    let bytes = DebugStruct::new("s", cx.array_type(cx.i8_type(), 64)?);
    let member = |bits| DebugMember { bits: Some(bits), ..DebugMember::new("m", int) };
    let ty = di.struct_type(&bytes, |_| Ok(vec![member(300..303), member(345..360)]))?;
    module.add_named_metadata("types", &[ty])?;
    info.finish(&cx)?;
    let text = text_of(&module)?;
    assert!(text.contains("offset: 300, flags: DIFlagBitField, extraData: i64 288)"), "{text}");
    assert!(text.contains("offset: 345, flags: DIFlagBitField, extraData: i64 344)"), "{text}");
    Ok(())
}
