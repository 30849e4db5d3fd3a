//! Bodies as text: what reprints, what is normalised, and what is refused.

use llvm_context::LlvmContext;

use super::{code_of, parsed, text_of};

/// Between them they hold every opcode and flag, as LLVM prints them.
pub(super) const PRINTED: [&str; 6] = [
    include_str!("text/arithmetic.ll"),
    include_str!("text/calls.ll"),
    include_str!("text/control.ll"),
    include_str!("text/debug.ll"),
    include_str!("text/exceptions.ll"),
    include_str!("text/memory.ll"),
];

/// The inside of `define i32 @f(i32 %x, ptr %p, i1 %c)` as written, and as printed.
const NORMALISED: &[(&str, &str)] = &[
    ("add i32 %x, 1 ret i32 %1", "  %1 = add i32 %x, 1\n  ret i32 %1"),
    (
        "%7 = add i32 %x, 1 br label %4000000000 4000000000: ret i32 %7",
        "  %1 = add i32 %x, 1\n  br label %2\n2:\n  ret i32 %1",
    ),
    (
        "call void %p(i32 noundef %x) call void %p(i32 noundef %x, i32 noundef 1) ret i32 0",
        "  call void %p(i32 noundef %x)\n  call void %p(i32 noundef %x, i32 noundef 1)\n  ret i32 0",
    ),
    ("br label %1 ret i32 0", "  br label %1\n1:\n  ret i32 0"),
    ("%a = add nsw nuw i32 %x, %\"x\" ret i32 %a", "  %a = add nuw nsw i32 %x, %x\n  ret i32 %a"),
    (
        "%a = alloca i64 %b = load i64, ptr %a store <3 x i8> undef, ptr %a ret i32 0",
        "  %a = alloca i64, align 8\n  %b = load i64, ptr %a, align 4\n  store <3 x i8> undef, ptr %a, align 4\n  ret i32 0",
    ),
    (
        "%a = atomicrmw add ptr %p, i64 1 seq_cst ret i32 0",
        "  %a = atomicrmw add ptr %p, i64 1 seq_cst, align 8\n  ret i32 0",
    ),
    (
        "%a = bitcast ptr %p to i32 (i8*)* %b = call i32 (i8*) %a(i8* null) ret i32 %b",
        "  %a = bitcast ptr %p to ptr\n  %b = call i32 %a(ptr null)\n  ret i32 %b",
    ),
    (
        "%a = shufflevector <2 x i8> undef, <2 x i8> undef, <2 x i32> <i32 undef, i32 1> ret i32 0",
        "  %a = shufflevector <2 x i8> undef, <2 x i8> undef, <2 x i32> <i32 poison, i32 1>\n  ret i32 0",
    ),
    (
        "%a = add i32 %x, %x ret i32 %a uselistorder i32 %x, { 1, 0 }",
        "  %a = add i32 %x, %x\n  ret i32 %a",
    ),
];

/// The inside of that function, with `^` before the fault, and part of the message.
const REFUSED: &[(&str, &str)] = &[
    ("^", "a body needs at least one"),
    ("%a = add i32 %x, 1 ^", "the block has no terminator"),
    ("^ad i32 %x, 1", "expected an instruction, found `ad`"),
    ("ret i32 ^%missing", "`%missing` is never defined"),
    ("br label ^%99999", "`%99999` is never defined"),
    ("ret i32 ^%p", "`%p` has type ptr, but must have type i32"),
    ("br label ^%x", "`%x` has type i32, but must have type label"),
    ("ret i32 ^%a b: %a = add i8 1, 1 unreachable", "`%a` has type i8, but must have type i32"),
    ("^%x = add i32 1, 1 ret i32 0", "`%x` is defined twice"),
    ("a: br label %b b: ret i32 0 ^b: ret i32 0", "`%b` is defined twice"),
    ("%5 = add i32 1, 1 ^%2 = add i32 1, 1", "must be `%6` or more"),
    ("^%a = store i32 0, ptr %p", "cannot have a name"),
    ("^ret i64 0", "has type i64, but must have type i32"),
    ("^ret void", "has type void, but must have type i32"),
    ("^%a = fadd i32 %x, 1", "must be a float or a vector of them, but the type is i32"),
    ("%a = add ^exact i32 %x, 1", "expected a type"),
    ("^%a = select nnan i1 %c, i32 1, i32 2", "fast-math flags must be made of floats"),
    ("^%a = zext i32 %x to i8", "zext"),
    ("^%a = load i32, i32 %x", "the address must be a pointer"),
    ("^%a = load void, ptr %p", "a type that has a size"),
    ("%a = load atomic i32, ptr %p acquire ^ret i32 0", "`, align`"),
    ("^%a = load atomic i32, ptr %p release, align 4", "the ordering `release`"),
    ("^store atomic i7 0, ptr %p release, align 1", "a power of two bytes"),
    ("store i8 0, ptr %p, align ^3", "power of two"),
    ("store i8 0, ptr %p, align ^3, !note !{} ret i32 0", "power of two"),
    ("ret i32 0, !dbg ^!7, !note !{}", "never defined"),
    ("^%a = getelementptr { i8 }, ptr %p, i32 0, i32 %x", "{ i8 }"),
    ("^%a = extractvalue { i8 } undef, 1", "{ i8 } has no field 1"),
    ("^%a = extractvalue <2 x i8> undef, 1", "<2 x i8> has no field 1"),
    ("^call void (i8) %p()", "the argument count is 0"),
    ("^call void (i8) %p(i32 1)", "argument 0 has type i32"),
    ("^call void %p(i32 nonnull 1)", "does not apply to a value of type i32"),
    ("^call void asm \"\", \"!i\"() ret i32 0", "1 label constraints for 0 targets"),
    ("^call void asm \"\", \"*m\"(ptr %p) ret i32 0", "must have `elementtype`"),
    ("call void %p(^...)", "only a `musttail` call"),
    (
        "^%a = musttail call i32 %p(i32 0, ptr %p, i1 0) br label %b b: ret i32 %a",
        "a `ret` must follow",
    ),
    ("^%a = add i32 %b, 1 %b = add i32 1, 1 ret i32 0", "does not dominate this use"),
    (
        "br i1 %c, label %a, label %b a: %v = add i32 1, 1 br label %b b: ^ret i32 %v",
        "`%v = add` in block %a, does not dominate",
    ),
    ("^a: br label %a", "the entry block cannot be branched to"),
    ("a: br label %b b: ^%v = phi i32 [ 0, %b ] ret i32 0", "is not a predecessor"),
    ("a: br i1 %c, label %b, label %b b: ^%v = phi i32 [ 0, %a ] ret i32 0", "no incoming value"),
    (
        "a: br i1 %c, label %b, label %b b: ^%v = phi i32 [ 0, %a ], [ 1, %a ] ret i32 0",
        "two different values",
    ),
    (
        "a: br label %b b: %u = add i8 1, 1 ^%v = phi i32 [ 0, %a ] ret i32 0",
        "phis must come first",
    ),
    ("^switch i32 %x, label %a [ i32 1, label %a i32 1, label %a ] a: ret i32 0", "case 1 repeats"),
    ("switch i32 %x, label %a [ ^i8 1, label %a ] a: ret i32 0", "a case has type i8"),
    (
        "^invoke void %p() to label %a unwind label %b a: ret i32 0 b: ret i32 0",
        "must start with a landingpad",
    ),
    ("^br label %a a: %v = landingpad i32 cleanup ret i32 0", "only unwinding may enter it"),
    (
        "%v = invoke i32 %p() to label %a unwind label %b a: ret i32 0 b: %l = landingpad i8 cleanup ^ret i32 %v",
        "does not dominate",
    ),
    ("^resume i32 0", "needs a personality"),
    ("%v = landingpad i32 ^filter ptr null", "`filter` an array"),
    ("store ptr blockaddress(@f, ^%no), ptr %p ret i32 0", "must be a block of that function"),
    ("a: store ptr blockaddress(@f, ^%a), ptr %p ret i32 0", "other than its entry"),
    ("^#dbg_unknown()", "expected a debug record"),
];

fn function_with(inside: &str) -> String {
    format!("define i32 @f(i32 %x, ptr %p, i1 %c) {{\n{inside}\n}}\n")
}

#[test]
fn every_instruction_reprints_as_written() {
    for text in PRINTED {
        assert_eq!(text_of(&parsed(&LlvmContext::new(), text)), code_of(text));
    }
}

#[test]
fn other_spellings_are_normalised() {
    for (written, printed) in NORMALISED {
        let cx = LlvmContext::new();
        assert_eq!(text_of(&parsed(&cx, &function_with(written))), function_with(printed));
    }
}

#[test]
fn a_fault_is_named_where_it_is() {
    for (marked, expected) in REFUSED {
        let cx = LlvmContext::new();
        let text = function_with(marked).replace("\n}", "}");
        let error = cx.parse_module("test.ll", text.replace('^', "")).expect_err(marked);
        let Some(fault) = error.position() else { panic!("{error}") };
        assert!(error.to_string().lines().next().unwrap().contains(expected), "{marked}\n{error}");
        assert_eq!((fault.line(), fault.column()), (2, marked.find('^').unwrap() + 1), "{error}");
        assert!(cx.modules().is_empty());
    }
}

#[test]
fn a_text_with_any_one_word_missing_is_read_or_refused() {
    let cx = LlvmContext::new();
    let mut refusals = 0;
    for text in PRINTED {
        let words: Vec<_> = text.split_inclusive([' ', '\n']).collect();
        for gap in (0..words.len()).filter(|&gap| !words[gap].trim().is_empty()) {
            let damaged = [words[..gap].concat(), words[gap + 1..].concat()].concat();
            match cx.parse_module("test.ll", damaged) {
                Ok(module) => cx.remove_module(module).unwrap(),
                Err(error) => {
                    assert!(error.position().is_some(), "{error}");
                    refusals += 1;
                }
            }
        }
    }
    assert!(refusals > 1000, "{refusals}");
}

#[test]
fn only_a_known_intrinsic_has_its_attributes_replaced() {
    for (name, kept) in [
        ("llvm.debugtrap", "nounwind"),
        ("llvm.a", "mustprogress willreturn"),
        ("other", "mustprogress willreturn"),
    ] {
        let text = format!("declare void @{name}() mustprogress willreturn");
        let text = text_of(&parsed(&LlvmContext::new(), &text));
        assert!(text.ends_with(&format!("= {{ {kept} }}\n")), "{text}");
    }
}

#[test]
fn a_long_chain_of_blocks_needs_no_stack() {
    let chain = (1..30_000).map(|n| format!("br i1 %c, label %{n}, label %end\n"));
    let text = function_with(&(chain.collect::<String>() + "br label %end\nend: ret i32 0"));
    assert!(text_of(&parsed(&LlvmContext::new(), &text)).contains("\n29999:\n  br label %end\n"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_prints_and_refuses_the_same() {
    for text in PRINTED {
        assert_eq!(code_of(&crate::llvm::reprint(text)), code_of(text));
    }
    for (written, printed) in NORMALISED {
        assert_eq!(code_of(&crate::llvm::reprint(function_with(written))), function_with(printed));
    }
    for (marked, _) in REFUSED {
        // Without the version, LLVM drops debug info before it checks it.
        let version = "!llvm.module.flags = !{!0} !0 = !{i32 2, !\"Debug Info Version\", i32 3}";
        let text = function_with(&marked.replace('^', "")) + version;
        let output = crate::llvm::run("llvm-as-22", &["-disable-output"], text.as_bytes());
        assert!(!output.status.success() || !output.stderr.is_empty(), "LLVM takes {marked}");
    }
}
