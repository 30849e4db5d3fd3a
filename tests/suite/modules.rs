//! Symbols, flags and attachments, and one module built by many threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use llvm_context::pass::{PassManager, PassRegistry, Verify};
use llvm_context::{
    Attribute, CodeModel, ComdatSelection, ErrorKind, FlagBehavior, Linkage, LlvmContext,
    ModuleRef, NodeKind, PicLevel, Result, Symbol, ThreadLocal, Visibility,
};

use crate::checks::{assert_refused, text_of};

#[test]
fn a_second_symbol_of_one_name_is_refused_and_not_renamed() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let x = module.add_variable("x", cx.i32_type())?;
    let y = module.add_variable("y", cx.i32_type())?;
    assert_refused(module.add_variable("x", cx.i32_type()), "already has a global named @x");
    assert_refused(module.rename(y, "x"), "already has a global named @x");
    assert_eq!(module.get_or_declare(&Symbol::variable("x", cx.i32_type()))?, x);
    assert_refused(
        module.get_or_declare(&Symbol::variable("x", cx.i64_type())),
        "@x is already a variable of type i32",
    );
    module.rename(x, "z")?;
    assert_eq!((module.get("x")?, module.get("z")?), (None, Some(x)));
    assert_eq!(text_of(&module)?, "@z = external global i32\n@y = external global i32\n");
    Ok(())
}

#[test]
fn a_declaration_becomes_a_definition_of_another_type_and_keeps_its_users() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let table = module.reserve("table", 0)?;
    module.set_initializer(module.add_variable("user", cx.ptr_type())?, table)?;
    let content = cx.const_data(&[1u16, 2])?;
    let definition = Symbol::variable("table", cx.type_of(content)?);
    module.define(table, &Symbol { initializer: Some(content), ..definition })?;
    assert_eq!(
        text_of(&module)?,
        "@table = global [2 x i16] [i16 1, i16 2]\n@user = global ptr @table\n"
    );
    assert_refused(
        module.define(table, &Symbol { address_space: 1, ..definition }),
        "cannot change",
    );
    Ok(())
}

#[test]
fn a_symbol_that_contradicts_itself_is_refused_at_the_call() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let variable = Symbol::variable("v", cx.i32_type());
    let function = Symbol::function("f", cx.function_type(cx.void_type(), &[])?);
    let wide = Some(cx.const_int(cx.i64_type(), 1)?);
    for (symbol, message) in [
        (
            Symbol { initializer: wide, ..variable },
            "initializer of @v has type i64, but must have type i32",
        ),
        (Symbol { align: Some(3), ..variable }, "power of two"),
        (Symbol { gc: b"shadow-stack", ..variable }, "a variable cannot have `gc`"),
        (Symbol { name: b"a\0b", ..variable }, "NUL"),
        (
            Symbol { linkage: Linkage::Private, visibility: Visibility::Hidden, ..variable },
            "visibility",
        ),
        (Symbol { value_type: cx.void_type(), ..variable }, "cannot have type void"),
        (Symbol { value_type: cx.i8_type(), ..function }, "cannot have type i8"),
        (Symbol { linkage: Linkage::Common, ..function }, "only a variable"),
        (Symbol { initializer: wide, ..function }, "a function cannot have `initializer`"),
    ] {
        assert_refused(module.add(&symbol), message);
    }
    assert_eq!(text_of(&module)?, "");
    Ok(())
}

#[test]
fn a_symbol_that_is_never_defined_is_named_when_the_module_is_written() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let symbol = Symbol { linkage: Linkage::Internal, ..Symbol::variable("later", cx.i8_type()) };
    let later = module.add(&symbol)?;
    assert_refused(text_of(&module), "@later is invalid: it is never defined");
    module.set_initializer(later, cx.const_int(cx.i8_type(), 1)?)?;
    assert_eq!(text_of(&module)?, "@later = internal global i8 1\n");
    Ok(())
}

const UNFINISHED: [(&str, &str); 9] = [
    ("@d = external global i8\n@a = alias i8, ptr @d", "must lead to a definition"),
    ("@a = alias i8, ptr @b\n@b = alias i8, getelementptr (i8, ptr @a, i64 1)", "cycle of aliases"),
    ("@g = global i8 0\n@w = weak alias i8, ptr @g\n@a = alias i8, ptr @w", "may be interposed"),
    ("@a = alias i8, ptr null", "must be a global or a constant expression"),
    ("@c = common global i8 1", "must be zero"),
    ("@a = appending global i8 1", "must be an array"),
    ("$c = comdat any\n@c = external global i8, comdat", "cannot be in a comdat"),
    ("declare ptr @r()\n@i = ifunc void (), ptr @r", "resolver must be a function that is defined"),
    ("!llvm.module.flags = !{!0, !0}\n!0 = !{i32 1, !\"k\", i32 1}", "repeats the key k"),
];

#[test]
fn rules_of_the_whole_module_are_checked() {
    for (text, message) in UNFINISHED {
        assert_refused(LlvmContext::new().parse_module("a.ll", text), message);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_has_the_same_rules_of_the_whole_module() {
    for (text, _) in UNFINISHED {
        let output = crate::llvm::run("llvm-as-22", &["-disable-output"], text.as_bytes());
        assert!(!output.status.success(), "{text}");
    }
}

#[test]
fn a_global_of_another_module_is_named_with_both_modules() -> Result<()> {
    let cx = LlvmContext::new();
    let (home, away) = (cx.module(cx.add_module("home"))?, cx.module(cx.add_module("away"))?);
    let global = home.add_variable("g", cx.i8_type())?;
    let message = "@g belongs to the module home, and cannot be used in the module away";
    assert_refused(away.symbol(global), message);
    away.private_constant(cx.const_array(cx.ptr_type(), &[global.into()])?)?;
    assert_refused(text_of(&away), message);
    Ok(())
}

#[test]
fn handles_of_a_removed_module_or_another_context_are_refused() -> Result<()> {
    let (cx, other) = (LlvmContext::new(), LlvmContext::new());
    let [first, second, third] = ["a", "b", "c"].map(|name| cx.add_module(name));
    let module = cx.module(second)?;
    let global = module.add_variable("g", cx.i8_type())?;
    assert_refused(other.module(second), "another context");
    assert_refused(other.symbol(global), "another context");
    cx.remove_module(second)?;
    assert_eq!(cx.modules(), [first, third]);
    for error in [module.get("g").err(), cx.symbol(global).err(), cx.remove_module(second).err()] {
        assert!(matches!(error.unwrap().kind(), ErrorKind::RemovedModule));
    }
    Ok(())
}

#[test]
fn building_and_rewriting_a_module_refuses_the_handles_of_a_context_that_is_gone() -> Result<()> {
    // The same calls on both sides, so that the ids alone would pass.
    let make = |cx: &LlvmContext| -> Result<_> {
        let module = cx.add_module("m");
        let global = cx.module(module)?.add_variable("g", cx.ptr_type())?;
        let node = cx.md_tuple(&[cx.md_string("s")?])?;
        Ok((module, global, node, cx.attribute_set(&[Attribute::Cold])?))
    };
    let (mut cx, registry) = (LlvmContext::new(), PassRegistry::new());
    let (own_module, own_global, own_node, _) = make(&cx)?;
    let (module, global, node, set) = make(&LlvmContext::new())?;
    let (own, variable) = (cx.module(own_module)?, Symbol::variable("h", cx.ptr_type()));
    let mut outcomes = vec![
        own.add(&Symbol { initializer: Some(global.into()), ..variable }).map(drop),
        own.add(&Symbol { variable_attributes: Some(set), ..variable }).map(drop),
        own.define(global, &variable),
        own.rename(global, "h"),
        own.set_initializer(own_global, global),
        own.private_constant(global.into()).map(drop),
        own.add_attachment(own_global, "kind", node),
        own.add_attachment(global, "kind", own_node),
        own.add_named_metadata("list", &[node]),
        own.set_flag(FlagBehavior::Error, "key", node),
        own.body(global).map(drop),
        own.snapshot()?.entry(global).map(drop),
        cx.attributes(set).map(drop),
        cx.attribute_list(Some(set), None, &[]).map(drop),
        cx.build_function(global).map(drop),
        cx.metadata_kind(node).map(drop),
        cx.track(node).map(drop),
        LlvmContext::new().import(&cx, node).map(drop),
    ];
    drop(own);
    registry.initialize_builtins()?;
    let mut manager = PassManager::new(&registry);
    manager.add::<Verify>()?;
    outcomes.extend([
        cx.replace_global(own_global, global),
        cx.replace_global(global, own_global),
        cx.replace_metadata(own_node, node),
        cx.discard_globals(&[global]),
        manager.run(&mut cx, module).map(drop),
    ]);
    for (call, outcome) in outcomes.into_iter().enumerate() {
        let error = outcome.unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InvalidHandle { .. }), "call {call}: {error}");
    }
    assert_eq!(text_of(&cx.module(own_module)?)?, "@g = external global ptr\n");
    Ok(())
}

#[test]
fn a_table_of_globals_that_are_defined_after_it_is_made_once() -> Result<()> {
    const LENGTH: usize = 50_000;
    let entries: Vec<_> = (0..LENGTH).map(|index| format!("ptr @g{index}")).collect();
    let mut text = format!("@table = global [{LENGTH} x ptr] [{}]\n", entries.join(", "));
    text.extend((0..LENGTH).map(|index| format!("@g{index} = global i8 0\n")));
    let cx = LlvmContext::new();
    cx.parse_module("m", text)?;
    // No stand-in is made, and so none is replaced in the table. The module counts as a global.
    let requests = |kind| cx.stats().kind(kind).requests as usize;
    assert_eq!((requests(NodeKind::Array), requests(NodeKind::Global)), (1, LENGTH + 2));
    Ok(())
}

#[test]
fn there_is_one_private_constant_per_content_until_it_is_changed() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let (hello, world) = (cx.const_bytes("hello")?, cx.const_bytes("world")?);
    let first = module.private_constant(hello)?;
    assert_eq!(module.private_constant(hello)?, first);
    assert_ne!(module.private_constant(world)?, first);
    module.update(first, |symbol| symbol.align = Some(16))?;
    assert_eq!(module.private_constant(hello)?, first);
    let changes: [fn(&mut Symbol<'_>); 5] = [
        |symbol| symbol.is_constant = false,
        |symbol| symbol.thread_local = ThreadLocal::LocalExec,
        |symbol| symbol.externally_initialized = true,
        |symbol| symbol.section = b".init.rodata",
        |symbol| symbol.comdat = Some(b"group"),
    ];
    for change in changes {
        let changed = module.private_constant(hello)?;
        module.update(changed, change)?;
        assert_ne!(module.private_constant(hello)?, changed);
    }
    Ok(())
}

#[test]
fn pic_and_code_model_flags_are_written_once() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    module.set_pic_level(PicLevel::Small)?;
    module.set_pie_level(PicLevel::Big)?;
    module.set_code_model(CodeModel::Large)?;
    module.set_pic_level(PicLevel::Big)?;
    let expected = "!llvm.module.flags = !{!0, !1, !2}\n\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n\
                    !1 = !{i32 7, !\"PIE Level\", i32 2}\n!2 = !{i32 1, !\"Code Model\", i32 4}\n";
    assert_eq!(text_of(&module)?.trim_start(), expected);
    Ok(())
}

#[test]
fn only_nodes_can_be_attached_or_listed() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let (global, string) = (module.add_variable("g", cx.i8_type())?, cx.md_string("s")?);
    assert_refused(module.add_attachment(global, "kind", string), "must be a metadata node");
    assert_refused(module.add_named_metadata("list", &[string]), "must be a metadata node");
    let node = cx.md_tuple(&[string])?;
    for kind in ["a", "b", "a"] {
        module.add_attachment(global, kind, node)?;
    }
    module.set_attachment(global, "a", None)?;
    assert_eq!(module.attachments(global)?, [(&b"b"[..], node)]);
    Ok(())
}

const JOBS: usize = 96;

/// Touches all that `sort_symbols` must order, and shares most of it with other jobs.
fn run_job(module: &ModuleRef<'_>, job: usize) -> Result<()> {
    let cx = module.context();
    let row = cx.named_struct_by_key(format!("row {}", job % 5), "Row")?;
    cx.set_struct_body(row, &vec![cx.i8_type(); 1 + job % 5])?;
    let signature = cx.function_type(cx.ptr_type(), &[cx.ptr_type()])?;
    let callee =
        module.get_or_declare(&Symbol::function(&format!("callee{}", job % 7), signature))?;
    let text = module.private_constant(cx.const_bytes(format!("text {}", job % 11))?)?;
    let unused = module.private_constant(cx.const_bytes(format!("unused {}", job % 13))?)?;
    module.private_constant(cx.const_array(cx.ptr_type(), &[unused.into()])?)?;
    module.private_constant(cx.const_zero(row)?)?;

    let (name, comdat) = (format!("job{job}"), format!("comdat{}", job % 3));
    module.set_comdat(&comdat, ComdatSelection::Largest)?;
    let function = Symbol { comdat: Some(comdat.as_bytes()), ..Symbol::function(&name, signature) };
    let function = module.add(&function)?;
    let mut builder = cx.build_function(function)?;
    let entry = builder.add_block("entry")?;
    builder.position_at_end(entry)?;
    let result = builder.call(signature, callee, &[text.into()])?;
    builder.ret(result)?;
    module.attach_body(function, builder.finish()?)?;

    let note = cx.md_tuple(&[cx.md_string(&name)?])?;
    module.add_attachment(function, format!("kind{}", job % 4), note)?;
    module.add_named_metadata("llvm.ident", &[note])?;
    module.add_named_metadata(format!("list{job}"), &[note])?;
    module.set_flag(FlagBehavior::Warning, format!("flag{}", job % 6), cx.const_bool(true))
}

/// `stride` is coprime to [`JOBS`], and shuffles them.
fn built_by(threads: usize, stride: usize) -> Result<String> {
    let cx = LlvmContext::new();
    let (module, next) = (cx.add_module("m"), &AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for worker in std::iter::repeat_n(cx.clone(), threads) {
            scope.spawn(move || {
                let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for turn in turns.take_while(|&turn| turn < JOBS) {
                    run_job(&worker.module(module).unwrap(), (turn + 1) * stride % JOBS).unwrap();
                }
            });
        }
    });
    let module = cx.module(module)?;
    module.sort_symbols()?;
    text_of(&module)
}

#[test]
fn one_two_and_eight_threads_with_shuffled_work_give_the_same_bytes() -> Result<()> {
    let expected = built_by(1, 1)?;
    assert_eq!(expected.matches("\ndefine ").count(), JOBS);
    for (threads, stride) in [(1, 95), (2, 7), (2, 41), (8, 13), (8, 59)] {
        assert_eq!(built_by(threads, stride)?, expected, "{threads} threads");
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_a_module_that_threads_built() -> Result<()> {
    crate::llvm::output_of("llvm-as-22", &["-disable-output"], built_by(8, 5)?.as_bytes());
    Ok(())
}

#[test]
fn sorting_follows_a_long_chain_of_unused_constants_without_recursion() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let mut link = module.private_constant(cx.const_bool(true))?;
    for _ in 0..30_000 {
        link = module.private_constant(link.into())?;
    }
    module.sort_symbols()?;
    let sorted = text_of(&module)?;
    module.sort_symbols()?;
    assert_eq!((sorted.lines().count(), text_of(&module)?), (30_001, sorted));
    Ok(())
}

#[test]
fn compile_units_that_differ_only_within_a_cycle_are_sorted() -> Result<()> {
    let sorted = |order: &str| {
        let mut text = format!("!llvm.dbg.cu = !{{{order}}}\n");
        text += "!llvm.module.flags = !{!{i32 2, !\"Debug Info Version\", i32 3}}\n";
        for unit in [1, 2] {
            text += &format!(
                "!{unit} = distinct !DICompileUnit(language: DW_LANG_C11, \
                     file: !DIFile(filename: \"a.c\", directory: \"\"), retainedTypes: !{{!{unit}0}})
                 !{unit}0 = !DICompositeType(tag: DW_TAG_union_type, scope: !{unit}, line: {unit})\n"
            );
        }
        let cx = LlvmContext::new();
        let module = cx.module(cx.parse_module("m", text)?)?;
        module.sort_symbols()?;
        text_of(&module)
    };
    assert_eq!(sorted("!1, !2")?, sorted("!2, !1")?);
    Ok(())
}

#[test]
fn an_initializer_of_another_type_is_refused_when_it_is_set() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let global = module.add_variable("g", cx.i32_type())?;
    let outcome = module.set_initializer(global, cx.const_int(cx.i64_type(), 1)?);
    assert_refused(outcome, "@g has type i64, but must have type i32");
    assert_eq!(text_of(&module)?, "@g = external global i32\n");
    Ok(())
}

#[test]
fn assembly_is_appended_by_lines_and_a_named_list_can_be_removed() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("m", "!list = !{!0}\n!0 = !{}")?)?;
    module.append_asm("one")?;
    module.append_asm("two\n")?;
    assert!(module.remove_named_metadata("list")? && !module.remove_named_metadata("list")?);
    assert_eq!(text_of(&module)?.trim(), "module asm \"one\"\nmodule asm \"two\"");
    Ok(())
}

#[test]
fn the_key_of_a_flag_is_read_under_no_lock() {
    struct Triple<'a>(&'a llvm_context::ModuleRef<'a>);
    impl AsRef<[u8]> for Triple<'_> {
        fn as_ref(&self) -> &[u8] {
            self.0.triple().unwrap()
        }
    }
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("demo")).unwrap();
    module.set_triple("PIC Level").unwrap();
    module.set_pic_level(llvm_context::PicLevel::Big).unwrap();
    assert!(module.flag(Triple(&module)).unwrap().is_some());
}

#[test]
fn empty_lines_of_module_assembly_read_back() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    module.append_asm("\none\n\n\ntwo\n\n")?;
    let again = cx.module(cx.parse_module("again", text_of(&module)?)?)?;
    assert_eq!(again.asm()?, b"\none\n\n\ntwo\n\n");
    Ok(())
}
