//! Which data layout a module has, what follows it, and when it may change.

use llvm_context::dwarf::{DW_ATE_signed, DW_LANG_C11};
use llvm_context::pass::{
    DeclaredPass, Pass, PassContext, PassInfo, PassManager, PassRegistry, Preserved,
};
use llvm_context::{
    Access, Allocation, AtomicOrdering, Body, DataLayout, DebugMember, DebugStruct, DebugUnit,
    ErrorKind, Global, LlvmContext, Module, ModuleRef, Result, RmwOp, Symbol, Type,
};

use crate::checks::text_of;
use crate::conformance::reprint;
use crate::llvm;

const LINUX: &str = "x86_64-pc-linux-gnu";
const I686: &str = "i686-pc-linux-gnu";
const UNKNOWN: &str = "pdp11-unknown-unix";

const ALIGNMENT_FROM_TRIPLE: &str = include_str!("../conformance/faults/alignment-from-triple.ll");
const SCALABLE_GEP: &str = include_str!("../conformance/faults/scalable-gep.ll");
const TRIPLE_WITHOUT_LAYOUT: &str = include_str!("../conformance/faults/triple-without-layout.ll");

fn module_for<'cx>(cx: &'cx LlvmContext, triple: &str) -> Result<ModuleRef<'cx>> {
    let module = cx.module(cx.add_module("test"))?;
    module.set_triple(triple)?;
    Ok(module)
}

fn layout_line(triple: &str) -> String {
    format!("target datalayout = \"{}\"", DataLayout::for_target(triple).unwrap())
}

fn declare(module: &ModuleRef<'_>, name: &str) -> Result<Global> {
    let cx = module.context();
    module.add_function(name, cx.function_type(cx.void_type(), &[cx.ptr_type()])?)
}

/// A body that loads a `ty`.
fn loader(cx: &LlvmContext, function: Global, ty: Type, access: Access<'_>) -> Result<Body> {
    let mut b = cx.build_function(function)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    b.load_with(ty, b.argument(0)?, access)?;
    b.ret_void()?;
    b.finish()
}

fn add_loader(module: &ModuleRef<'_>, ty: Type) -> Result<()> {
    let function = declare(module, "")?;
    module.attach_body(function, loader(module.context(), function, ty, Access::default())?)
}

fn run_passes(cx: &mut LlvmContext, module: Module, pipeline: &str) -> Result<String> {
    let registry = PassRegistry::new();
    registry.initialize_builtins()?;
    registry.initialize::<Measurer>()?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline(pipeline)?;
    manager.run(cx, module)?;
    text_of(&cx.module(module)?)
}

fn after(pipeline: &str, text: &str) -> String {
    let mut cx = LlvmContext::new();
    let module = cx.parse_module("test.ll", text).unwrap();
    run_passes(&mut cx, module, pipeline).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[track_caller]
fn assert_in_use(result: Result<()>) {
    let error = result.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::LayoutInUse { .. }), "{error}");
}

#[track_caller]
fn assert_no_preset<T>(result: Result<T>) {
    let error = result.map(drop).unwrap_err().to_string();
    assert_has(&error, &["no data layout preset", UNKNOWN]);
}

#[test]
fn sizes_alignments_debug_info_and_folds_all_follow_the_triple() -> Result<()> {
    for (triple, offset) in [(LINUX, 8), (I686, 4), ("msp430-none-elf", 4)] {
        let mut cx = LlvmContext::new();
        let module = module_for(&cx, triple)?;
        let (int, long) = (cx.i32_type(), cx.i64_type());
        let pair = cx.struct_type(&[int, long])?;
        let layout = module.layout()?;
        assert_eq!(layout.field_offset(&cx, pair, 1)?, offset);

        let value = module.parse_constant("{ i32, i64 } { i32 1, i64 7 }")?;
        let bytes = [cx.const_int(int, offset)?];
        let field = cx.const_gep(cx.i8_type(), module.private_constant(value)?, &bytes)?;
        let function = module.add_function("f", cx.function_type(long, &[cx.ptr_type()])?)?;
        let mut b = cx.build_function(function)?;
        let entry = b.add_block("")?;
        b.position_at_end(entry)?;
        let (pointer, loaded) = (b.argument(0)?, b.load(long, field)?);
        b.store(loaded, pointer)?;
        b.atomicrmw(RmwOp::Xchg, pointer, pointer, AtomicOrdering::SeqCst, None)?;
        b.ret(loaded)?;
        module.attach_body(function, b.finish()?)?;

        let info = module.add_debug_info(&DebugUnit::new(DW_LANG_C11, "a.c", "/"))?;
        let di = info.builder(&cx)?;
        let described = di.struct_type(&DebugStruct::new("pair", pair), |_| {
            let member = |name, bits| -> Result<_> {
                Ok(DebugMember::new(name, di.basic_type(name, bits, DW_ATE_signed)?))
            };
            Ok(vec![member("int", 32)?, member("long", 64)?])
        })?;
        let (pointer, bits) = (di.pointer_type(Some(described))?, layout.pointer_bits(0));
        info.finish(&cx)?;
        let (size, start) = (format!("size: {bits})"), format!("offset: {})", 8 * offset));
        assert_has(&cx.display(pointer).to_string(), &[&size, &start]);

        let handle = module.handle();
        drop(module);
        let text = run_passes(&mut cx, handle, "constfold")?;
        let store = format!("store i64 7, ptr %0, align {}", layout.abi_align(&cx, long)?);
        let exchange = format!("seq_cst, align {}", bits / 8);
        assert_has(&text, &[&layout_line(triple), &store, &exchange, "ret i64 7"]);
    }
    Ok(())
}

/// A pass that only asks for the layout.
struct Measurer;

impl Pass for Measurer {
    fn run(&mut self, _: &mut PassContext<'_>) -> Result<Preserved> {
        Ok(Preserved::all())
    }
}

impl DeclaredPass for Measurer {
    fn info() -> PassInfo {
        PassInfo::transform("measure", "Measure", |setup| {
            setup.layout();
            Ok(Self)
        })
        .build()
    }
}

#[test]
fn a_pass_that_asks_for_the_layout_depends_on_it() -> Result<()> {
    let mut cx = LlvmContext::new();
    let (known, unknown) = (module_for(&cx, I686)?.handle(), module_for(&cx, UNKNOWN)?.handle());
    run_passes(&mut cx, unknown, "constfold,constmerge,dce")?;
    assert_no_preset(run_passes(&mut cx, unknown, "measure"));
    run_passes(&mut cx, known, "measure")?;
    assert_in_use(cx.module(known)?.set_triple(LINUX));
    Ok(())
}

#[test]
fn a_layout_that_is_set_wins_over_the_triple() -> Result<()> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, LINUX)?;
    module.set_data_layout("e-i64:16")?;
    add_loader(&module, cx.i64_type())?;
    module.set_triple(UNKNOWN)?;
    assert_has(&text_of(&module)?, &["datalayout = \"e-i64:16\"", "align 2"]);
    Ok(())
}

#[test]
fn a_module_that_names_no_target_is_for_the_host_and_says_so_once_it_matters() -> Result<()> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, "")?;
    declare(&module, "f")?;
    assert_eq!(text_of(&module)?, "declare void @f(ptr)\n");

    add_loader(&module, cx.i64_type())?;
    let layout = module.layout()?;
    let pair = cx.struct_type(&[cx.i8_type(), cx.i64_type()])?;
    assert_eq!(layout.field_offset(&cx, pair, 1)?, align_of::<u64>() as u64);
    assert_eq!(layout.pointer_bits(0), usize::BITS);
    let align = format!("align {}", align_of::<u64>());
    assert_has(&text_of(&module)?, &[&format!("datalayout = \"{layout}\""), &align]);
    Ok(())
}

#[test]
fn the_stated_layout_does_not_depend_on_which_thread_asks() -> Result<()> {
    let text_with = |threads: usize| -> Result<String> {
        let cx = LlvmContext::new();
        let module = module_for(&cx, "")?;
        let functions: Vec<_> = (0..8).map(|_| declare(&module, "")).collect::<Result<_>>()?;
        std::thread::scope(|scope| {
            for share in functions.chunks(8 / threads) {
                let (cx, module) = (cx.clone(), module.handle());
                scope.spawn(move || {
                    for &function in share {
                        let body = loader(&cx, function, cx.i64_type(), Access::default());
                        cx.module(module).unwrap().attach_body(function, body.unwrap()).unwrap();
                    }
                });
            }
        });
        text_of(&module)
    };
    assert_has(&text_with(1)?, &["target datalayout"]);
    assert_eq!(text_with(8)?, text_with(1)?);
    Ok(())
}

#[test]
fn only_a_size_is_an_error_under_an_unknown_triple() -> Result<()> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, UNKNOWN)?;
    assert_no_preset(module.layout());
    assert_no_preset(add_loader(&module, cx.i64_type()));

    let function = declare(&module, "f")?;
    let access = Access { align: Some(8), atomic: Some(AtomicOrdering::SeqCst.into()) };
    module.attach_body(function, loader(&cx, function, cx.ptr_type(), access)?)?;
    let info = module.add_debug_info(&DebugUnit::new(DW_LANG_C11, "a.c", "/"))?;
    assert_no_preset(info.builder(&cx)?.pointer_type(None));
    info.finish(&cx)?;
    assert!(!text_of(&module)?.contains("datalayout"));

    module.set_data_layout("e-p:16:16")?;
    add_loader(&module, cx.ptr_type())?;
    assert_has(&text_of(&module)?, &["align 2"]);
    Ok(())
}

#[test]
fn the_target_may_change_until_something_depends_on_it() -> Result<()> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, "")?;
    module.add_variable("early", cx.i64_type())?;
    let function = declare(&module, "f")?;
    let aligned = Access { align: Some(4), atomic: None };
    module.attach_body(function, loader(&cx, function, cx.i64_type(), aligned)?)?;
    module.set_triple(I686)?;

    // A builder that is already open follows the change too.
    let mut b = cx.build_function(declare(&module, "g")?)?;
    module.set_triple(LINUX)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    b.load(cx.i64_type(), b.argument(0)?)?;
    b.ret_void()?;
    module.attach_body(module.get("g")?.unwrap(), b.finish()?)?;
    let before = text_of(&module)?;
    assert_has(&before, &[&layout_line(LINUX), "align 8"]);

    assert_in_use(module.set_triple(I686));
    assert_in_use(module.set_triple(UNKNOWN));
    assert_in_use(module.set_data_layout("e"));
    assert_eq!(text_of(&module)?, before);

    // These change no answer.
    module.set_triple(LINUX)?;
    module.set_triple("x86_64-apple-macosx")?;
    assert_has(&text_of(&module)?, &[&layout_line("x86_64-apple-macosx")]);
    module.set_data_layout(DataLayout::for_target(LINUX)?.as_str())?;
    module.set_triple(UNKNOWN)?;
    assert_in_use(module.set_data_layout(""));
    Ok(())
}

#[test]
fn text_with_no_target_takes_any_that_its_alignments_suit() -> Result<()> {
    let mut cx = LlvmContext::new();
    let read = |cx: &LlvmContext, load: &str| {
        cx.parse_module("a.ll", format!("define void @f(ptr %p) {{\n%v = {load}\nret void\n}}"))
    };
    for load in ["load i32, ptr %p", "load ptr, ptr %p, align 4"] {
        cx.module(read(&cx, load)?)?.set_triple(I686)?;
    }
    let module = read(&cx, "load [2 x ptr], ptr %p")?;
    cx.collect()?;
    let other = LlvmContext::new();
    for module in [cx.module(module)?, other.module(other.import(&cx, module)?)?] {
        assert!(!text_of(&module)?.contains("datalayout"));
        assert_in_use(module.set_triple(I686));
        module.set_triple(LINUX)?;
    }
    Ok(())
}

#[test]
fn an_imported_module_and_a_moved_body_still_depend_on_their_layout() -> Result<()> {
    let (source, cx) = (LlvmContext::new(), LlvmContext::new());
    let original = module_for(&source, I686)?;
    let function = declare(&original, "f")?;
    original
        .attach_body(function, loader(&source, function, source.i64_type(), Access::default())?)?;

    let copy = cx.module(cx.import(&source, original.handle())?)?;
    assert_eq!(text_of(&copy)?, text_of(&original)?);
    assert_in_use(copy.set_triple(LINUX));

    let body = || copy.body(copy.get("f")?.unwrap()).map(Option::unwrap);
    let (unlike, alike) = (module_for(&cx, LINUX)?, module_for(&cx, I686)?);
    assert_in_use(unlike.attach_body(declare(&unlike, "f")?, body()?));
    alike.attach_body(declare(&alike, "f")?, body()?)?;
    assert_in_use(alike.set_triple(LINUX));
    Ok(())
}

fn module_with_address_spaces(triple: &str) -> Result<String> {
    let cx = LlvmContext::new();
    let module = module_for(&cx, triple)?;
    let ty = cx.function_type(cx.void_type(), &[])?;
    let function = module.add_function("f", ty)?;
    assert_eq!(module.get_or_declare(&Symbol::function("f", ty))?, function);
    module.define(function, &Symbol::function("f", ty))?;
    module.add_variable("v", cx.i8_type())?;
    module.private_constant(cx.const_bytes("c")?)?;
    module.reserve("flat", 0)?;
    let mut b = cx.build_function(function)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    b.alloca(cx.i8_type())?;
    b.call_function(function, &[])?;
    b.ret_void()?;
    module.attach_body(function, b.finish()?)?;
    text_of(&module)
}

#[test]
fn address_spaces_follow_the_triple() -> Result<()> {
    let avr = module_with_address_spaces("avr")?;
    assert_has(&avr, &["@f() addrspace(1) {", "call addrspace(1) void", "@v = external global"]);
    let gpu = module_with_address_spaces("amdgcn-amd-amdhsa")?;
    assert_has(&gpu, &["addrspace(5)", "@v = external addrspace(1)", "addrspace(1) constant"]);
    assert_has(&gpu, &["@flat = external global", "@f() {"]);
    assert_eq!((reprint(&avr), reprint(&gpu)), (avr, gpu));
    assert_has(&reprint("target triple = \"avr\"\ndeclare void @f()"), &["@f() addrspace(1)"]);

    let cx = LlvmContext::new();
    let module = module_for(&cx, "")?;
    declare(&module, "f")?;
    assert_in_use(module.set_triple("avr"));
    module.set_triple("amdgcn-amd-amdhsa")?;

    // An `alloca` with an alignment needs only its address space.
    let mut b = cx.build_function(declare(&module, "g")?)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    b.alloca_with(cx.i8_type(), Allocation { align: Some(1), ..Allocation::default() })?;
    assert_in_use(module.set_triple(LINUX));
    module.set_data_layout("e-p:32:32-A5")
}

#[test]
fn text_takes_its_alignments_from_its_triple() {
    let text = reprint(ALIGNMENT_FROM_TRIPLE);
    let layout = layout_line("armv7-unknown-linux-gnueabihf");
    assert_has(&text, &[&layout, "load ptr, ptr %p, align 4", "ptr @g, align 4"]);
    // `opt` sees no system in these, and clang does, but their sizes agree.
    for triple in ["powerpc64le-linux-gnu", "x86_64-w64-mingw32"] {
        let text = reprint(ALIGNMENT_FROM_TRIPLE.replace("armv7-unknown-linux-gnueabihf", triple));
        assert_has(&text, &["datalayout = \"e-m:e-", "ptr @g, align 8"]);
    }
}

#[test]
fn folds_follow_the_triple_and_need_one() {
    assert_has(&after("constfold", TRIPLE_WITHOUT_LAYOUT), &["ret i32 7"]);
    let triple_line = format!("target triple = \"{LINUX}\"");
    // `opt` and clang disagree on whether the last of these has 32-bit pointers.
    for triple in ["", UNKNOWN, "x86_64-linux-gnux32"] {
        let line = format!("target triple = \"{triple}\"");
        let text = after("constfold", &TRIPLE_WITHOUT_LAYOUT.replace(&triple_line, &line));
        assert!(text.contains("ret i32 %v") && !text.contains("datalayout"), "{text}");
    }
}

#[test]
fn a_load_that_follows_the_initializers_types_folds_with_no_layout() {
    let ty = "{ i8, [3 x i64], i64 }";
    let array = format!("getelementptr ({ty}, ptr @t, i32 0, i32 1)");
    for (address, result) in [
        (format!("getelementptr ({ty}, ptr @t, i32 0, i32 1, i32 1)"), "ret i64 3"),
        (array.clone(), "ret i64 2"),
        (format!("getelementptr (i64, ptr {array}, i32 2)"), "ret i64 4"),
        (format!("getelementptr (i64, ptr {array}, i32 3)"), "ret i64 %v"),
        (format!("getelementptr (i64, ptr {array}, i32 -1)"), "ret i64 %v"),
        ("getelementptr (i64, ptr @t, i32 1)".into(), "ret i64 %v"),
    ] {
        let text = format!(
            "@t = constant {ty} {{ i8 1, [3 x i64] [i64 2, i64 3, i64 4], i64 5 }}\n\
             define i64 @f() {{\n%v = load i64, ptr {address}\nret i64 %v\n}}"
        );
        assert_has(&after("constfold", &text), &[result]);
    }
}

#[test]
fn constants_merge_with_no_layout_only_if_their_alignments_can_be_compared() {
    let constants = "@a = private unnamed_addr constant i128 1\n\
        @b = private unnamed_addr constant i128 1, align 4\n@p = global [2 x ptr] [ptr @a, ptr @b]";
    assert_has(&after("constmerge", constants), &["[ptr @a, ptr @b]"]);
    let for_linux = format!("target triple = \"{LINUX}\"\n{constants}");
    assert_has(&after("constmerge", &for_linux), &["[ptr @b, ptr @b]", "align 16"]);
}

const SCALABLE_TYPES: [&str; 3] =
    ["<vscale x 4 x i32>", "[2 x <vscale x 1 x i8>]", r#"target("aarch64.svcount")"#];

#[test]
fn no_constant_steps_over_a_scalable_type() -> Result<()> {
    assert_has(&after("constfold", SCALABLE_GEP), &["%p = getelementptr <vscale", "ret ptr %p"]);
    let cx = LlvmContext::new();
    let module = module_for(&cx, "")?;
    let global = module.add_variable("g", cx.i8_type())?;
    for ty in SCALABLE_TYPES {
        for index in [0, 1] {
            let indices = [cx.const_int(cx.i64_type(), index)?];
            let built = cx.const_gep(module.parse_type(ty)?, global, &indices);
            let read =
                module.parse_constant(format!("ptr getelementptr ({ty}, ptr @g, i64 {index})"));
            for error in [built.unwrap_err(), read.unwrap_err()] {
                assert_has(&error.to_string(), &["a constant `getelementptr`", ty]);
            }
        }
    }
    Ok(())
}

const TILE: &str = "declare void @llvm.x86.tilestored64.internal(i16, i16, ptr, i64, x86_amx)
    define void @f(ptr %p) {
      %tile = bitcast <256 x i32> zeroinitializer to x86_amx
      call void @llvm.x86.tilestored64.internal(i16 8, i16 8, ptr %p, i64 64, x86_amx %tile)
      ret void
    }";

#[test]
fn no_tile_becomes_a_constant() {
    assert_has(&after("constfold", TILE), &["x86_amx %tile"]);
}

fn optimized(text: &str) -> String {
    String::from_utf8(llvm::output_of("opt-22", &["-O2", "-S"], text.as_bytes())).unwrap()
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_agrees_with_what_was_read_and_folded() -> Result<()> {
    assert!(!optimized(&reprint(ALIGNMENT_FROM_TRIPLE)).contains("ret i32 0"));
    assert_has(&optimized(TRIPLE_WITHOUT_LAYOUT), &["ret i32 7"]);
    assert_has(&optimized(&after("constfold", TRIPLE_WITHOUT_LAYOUT)), &["ret i32 7"]);
    llvm::reprint(after("constfold", SCALABLE_GEP));
    llvm::reprint(after("constfold", TILE));
    for triple in ["avr", "amdgcn-amd-amdhsa"] {
        llvm::output_of("llc-22", &[], module_with_address_spaces(triple)?.as_bytes());
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn bitcode_states_the_triples_layout_and_has_its_index_width() -> Result<()> {
    let range = "@p = global ptr getelementptr inrange(-4, 4) (i8, ptr @p, i32 1)";
    let cx = LlvmContext::new();
    let module = cx.parse_module("a.ll", format!("target triple = \"{I686}\"\n{range}"))?;
    let mut bitcode = Vec::new();
    cx.module(module)?.write_bitcode(&mut bitcode)?;
    let text = String::from_utf8(llvm::output_of("llvm-dis-22", &[], &bitcode)).unwrap();
    assert_has(&text, &[&layout_line(I686), range]);
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_hosts_layout_is_the_one_that_clang_assumes() -> Result<()> {
    let cx = LlvmContext::new();
    let text = llvm::output_of("clang-22", &["-S", "-emit-llvm", "-xc", "-o", "-", "-"], b"");
    assert_eq!(module_for(&cx, "")?.layout()?, cx.module(cx.parse_module("a", text)?)?.layout()?);
    Ok(())
}
