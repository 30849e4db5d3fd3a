//! Each `tests/passes/NAME.ll` becomes `NAME.expected.ll` under the pass `NAME`.

use std::fmt::Write;
use std::path::Path;

use llvm_context::pass::{PassManager, PassRegistry};
use llvm_context::{Call, LlvmContext, OpFlags, Result};

use crate::checks::{assert_refused, text_of};
use crate::llvm;

const TRANSFORMS: [&str; 5] = ["constfold", "constmerge", "dce", "globaldce", "strip-debug"];

fn run_on(cx: &mut LlvmContext, pipeline: &str, text: &str) -> Result<String> {
    let registry = PassRegistry::new();
    registry.initialize_builtins()?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline(pipeline)?;
    let module = cx.parse_module("a.ll", text)?;
    manager.run(cx, module)?;
    text_of(&cx.module(module)?)
}

fn after(pipeline: &str, text: &str) -> String {
    run_on(&mut LlvmContext::new(), &format!("{pipeline},verify"), text).unwrap()
}

fn file(name: &str, extension: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    std::fs::read_to_string(folder.join(name).with_extension(extension)).unwrap()
}

#[test]
fn each_pass_gives_its_expected_output_and_then_changes_nothing() {
    for pass in TRANSFORMS {
        let expected = file(pass, "expected.ll");
        assert_eq!(after(pass, &file(pass, "ll")), expected, "{pass}");
        assert_eq!(after(pass, &expected), expected, "{pass} again");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_gives_the_same_output() {
    let by_opt = |option: &str, text: String| {
        String::from_utf8(llvm::output_of("opt-22", &["-S", option], text.as_bytes())).unwrap()
    };
    for pass in ["constmerge", "dce", "globaldce"] {
        let theirs = by_opt(&format!("-passes={pass}"), file(pass, "ll"));
        // LLVM makes a node distinct when it loses an operand.
        let theirs = theirs.replace("distinct !{null", "!{null");
        assert_eq!(by_opt("-passes=verify", file(pass, "expected.ll")), theirs, "{pass}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_every_pass_on_every_valid_input() {
    let cases = TRANSFORMS.map(|pass| file(pass, "ll"));
    for text in &cases {
        for pass in TRANSFORMS {
            llvm::output_of("llvm-as-22", &["-disable-output"], after(pass, text).as_bytes());
        }
    }
}

/// One function for each operation on each pair of awkward values.
fn arithmetic() -> String {
    let mut text = String::new();
    let mut add = |ty: &str, instruction: String| {
        let name = text.len();
        writeln!(text, "define {ty} @f{name}() {{\n%r = {instruction}\nret {ty} %r\n}}").unwrap();
    };
    for (ty, least) in [("i1", -1), ("i8", -128), ("i64", i64::MIN.into()), ("i128", i128::MIN)] {
        for (a, b) in
            [least, -1, 0, 1, 5].into_iter().flat_map(|a| [least, -3, 0, 7].map(|b| (a, b)))
        {
            for opcode in "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split(' ') {
                add(ty, format!("{opcode} {ty} {a}, {b}"));
            }
            for predicate in "eq ne ugt uge ult ule sgt sge slt sle".split(' ') {
                add("i1", format!("icmp {predicate} {ty} {a}, {b}"));
            }
            for (cast, to) in
                [("zext", "i200"), ("sext", "i200"), ("sitofp", "float"), ("uitofp", "double")]
            {
                add(to, format!("{cast} {ty} {a} to {to}"));
            }
        }
    }
    let numbers = ["-0.0", "3.0", "0x3FB99999A0000000", "0x47EFFFFFE0000000", "0xFFF0000000000000"];
    for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
        for ty in ["float", "double"] {
            for opcode in ["fadd", "fsub", "fmul", "fdiv"] {
                add(ty, format!("{opcode} {ty} {a}, {b}"));
            }
            for predicate in "oeq ogt oge olt ole one ord uno ueq ugt ule une".split(' ') {
                add("i1", format!("fcmp {predicate} {ty} {a}, {b}"));
            }
        }
    }
    text
}

#[test]
#[ignore = "needs LLVM 22"]
fn folded_arithmetic_agrees_with_llvm() {
    let simplified =
        |text: &str| llvm::output_of("opt-22", &["-S", "-passes=instsimplify"], text.as_bytes());
    let (text, folded) = (arithmetic(), after("constfold", &arithmetic()));
    assert!(folded.matches("%r =").count() * 10 < text.matches("%r =").count());
    let (ours, theirs) = (simplified(&folded), simplified(&text));
    let lines = |text| str::from_utf8(text).unwrap().lines();
    for (ours, theirs) in lines(&ours).zip(lines(&theirs)) {
        assert_eq!(ours, theirs);
    }
}

#[test]
fn loads_are_folded_only_if_the_option_is_on() {
    assert!(after("constfold<loads=false>", &file("constfold", "ll")).contains("%element = load"));
}

#[test]
fn dce_uses_the_implementation_of_its_group_that_ran_before_it() {
    let kept = after("opcode-effects,dce", &file("dce", "ll"));
    assert!(kept.contains("%pure = call") && !kept.contains("%unordered"), "{kept}");
}

#[test]
fn a_block_address_keeps_its_function() {
    let text = "@label = global ptr blockaddress(@f, %b)
                define internal void @f() {\nbr label %b\nb: ret void }";
    assert!(after("globaldce", text).contains("define internal void @f()"));
}

#[test]
fn only_the_operands_of_instructions_keep_a_variable() {
    let body = |padding: &str| {
        format!(
            "@described = internal global i8 0\n@erased = internal global i8 0
             @used = internal global i8 0\n@by_phi = internal global i8 0
             declare void @llvm.note(metadata)
             define ptr @f(i8 %n) {{
                 entry: {padding} store i8 0, ptr @used\n br label %loop
                 loop: %p = phi ptr [ @by_phi, %entry ], [ %next, %loop ]
                 %dead = load i8, ptr @erased
                 call void @llvm.note(metadata ptr @described)
                 %next = getelementptr i8, ptr %p, i8 %n\n br label %loop
             }}"
        )
    };
    for pass in ["constmerge", "globaldce"] {
        // A large body is searched some words at a time, so each use is tried in every lane.
        for stores in [0].into_iter().chain(2000..2016) {
            let text = body(&"store i8 0, ptr null\n".repeat(stores));
            let left = after(&format!("dce,{pass}"), &text);
            let variables = left.lines().filter(|line| line.starts_with('@'));
            assert!(variables.map(|line| &line[..5]).eq(["@used", "@by_p"]), "{pass}: {left}");
        }
    }
}

#[test]
fn constmerge_erases_chains_of_unused_variables_but_keeps_cycles() {
    let kept = "@hen = internal global ptr @egg\n@egg = internal global [2 x ptr] [ptr @hen, ptr @nest]\n\
                @nest = internal global i8 0\n@shared = internal global i8 0\n@root = global ptr @shared\n";
    let unused = "@tail = internal global [2 x ptr] [ptr @shared, ptr @nest]
                  @head = internal global [2 x ptr] [ptr @tail, ptr @tail]";
    assert_eq!(after("constmerge", &format!("{kept}{unused}")), kept);
}

#[test]
fn two_long_chains_of_equal_constants_merge_into_one() {
    const LENGTH: usize = 10_000;
    let mut text = format!("@ends = global [2 x ptr] [ptr @a{LENGTH}, ptr @b{LENGTH}]\n");
    for chain in ["a", "b"] {
        writeln!(text, "@{chain}0 = private unnamed_addr constant i8 0").unwrap();
        for link in 0..LENGTH {
            let next = link + 1;
            writeln!(text, "@{chain}{next} = private unnamed_addr constant ptr @{chain}{link}")
                .unwrap();
        }
    }
    assert_eq!(after("constmerge", &text).lines().count(), LENGTH + 2);
}

#[test]
fn passes_that_erase_globals_refuse_a_shared_context() {
    let mut cx = LlvmContext::new();
    let _other_owner = cx.clone();
    for pass in ["constmerge", "globaldce"] {
        assert_refused(run_on(&mut cx, pass, &file(pass, "ll")), "owner");
    }
}

#[test]
fn verify_refuses_what_cannot_be_written() -> Result<()> {
    let (registry, mut cx) = (PassRegistry::new(), LlvmContext::new());
    registry.initialize_builtins()?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline("verify")?;
    let text = "@g = global ptr null\ndefine void @f() {\n  br label %b\nb:\n  ret void\n}";
    for (label, is_there) in [("b", true), ("gone", false)] {
        let handle = cx.parse_module("a.ll", text)?;
        let module = cx.module(handle)?;
        let address = cx.const_block_address(module.get("f")?.unwrap(), label)?;
        module.set_initializer(module.get("g")?.unwrap(), address)?;
        let written = text_of(&module).map(drop).map_err(|error| error.to_string());
        drop(module);
        match written {
            Ok(()) => _ = manager.run(&mut cx, handle)?,
            Err(ref message) => assert_refused(manager.run(&mut cx, handle), message),
        }
        assert_eq!(written.is_ok(), is_there);
    }
    Ok(())
}

#[test]
fn strip_debug_drops_only_the_loop_hints_that_are_too_deep() {
    let keeps_innermost = |depth: usize| {
        let hint = format!("{}!\"innermost\"{}", "!{".repeat(depth), "}".repeat(depth));
        let body = "define void @f() {\n  br label %a\na:\n  br label %a, !llvm.loop !0\n}";
        let text =
            after("strip-debug", &format!("{body}\n!0 = distinct !{{!0, !\"near\", {hint}}}"));
        assert!(text.contains("near"));
        text.contains("innermost")
    };
    let limit = llvm_context::limits::MAX_LOOP_HINT_NESTING;
    assert_eq!([limit - 1, limit].map(keeps_innermost), [true, false]);
}

#[test]
fn constfold_leaves_a_call_indirect_if_it_could_not_be_direct() {
    let text = |bundle| {
        format!(
            "define void @f() {{
                %p = select i1 true, ptr @f, ptr null
                call void %p() [ \"{bundle}\"(i32 0, i64 0) ]
                ret void
            }}"
        )
    };
    assert!(after("constfold", &text("ptrauth")).contains("call void %p()"));
    assert!(after("constfold", &text("mine")).contains("call void @f()"));
}

#[test]
fn constfold_leaves_a_musttail_call_indirect_if_its_callee_has_another_convention() -> Result<()> {
    let mut cx = LlvmContext::new();
    let handle = cx.parse_module("a.ll", "declare void @f()\ndeclare fastcc void @g()")?;
    let module = cx.module(handle)?;
    let [caller, callee] = ["f", "g"].map(|name| module.get(name).unwrap().unwrap());
    let mut b = cx.build_function(caller)?;
    let entry = b.add_block("entry")?;
    b.position_at_end(entry)?;
    let pointer = b.select(cx.const_bool(true), callee, caller)?;
    let call = b.call_with(&Call::new(module.parse_type("void ()")?, pointer, &[]))?;
    b.set_flags(call, OpFlags::MUSTTAIL)?;
    b.ret_void()?;
    module.attach_body(caller, b.finish()?)?;

    let registry = PassRegistry::new();
    registry.initialize_builtins()?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline("constfold")?;
    manager.run(&mut cx, handle)?;
    assert!(text_of(&cx.module(handle)?)?.contains("musttail call void %"));
    Ok(())
}
