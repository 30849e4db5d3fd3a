//! Mistakes that frontends make, and that LLVM's verifier refuses.

use llvm_context::pass::{PassManager, PassRegistry};
use llvm_context::{LlvmContext, Result};

use crate::checks::{assert_refused, text_of};
use crate::llvm;

const REFUSED: &[(&str, &str)] = &[
    ("declare void @f() noinline alwaysinline", "`noinline` cannot stand beside `alwaysinline`"),
    ("declare void @f() optnone", "`optnone` needs `noinline`"),
    ("declare void @f() optnone noinline optsize", "`optnone` cannot stand beside `optsize`"),
    ("declare void @f() optnone noinline minsize", "`optnone` cannot stand beside `minsize`"),
    ("declare void @f() optdebug optsize", "`optsize` cannot stand beside `optdebug`"),
    ("define void @f() { call void @f() optnone\n ret void }", "`optnone` needs `noinline`"),
    ("declare void @f(i8 zeroext signext)", "`zeroext` cannot stand beside `signext`"),
    ("declare zeroext signext i8 @f()", "`zeroext` cannot stand beside `signext`"),
    ("declare void @f(ptr readonly writeonly)", "`writeonly` cannot stand beside `readonly`"),
    ("declare void @f(ptr readonly readnone)", "`readonly` cannot stand beside `readnone`"),
    ("declare void @f(ptr byval(i8) sret(i8))", "`sret` cannot stand beside `byval`"),
    ("declare void @f(ptr byval(i8) inreg)", "`byval` cannot stand beside `inreg`"),
    ("declare void @f(ptr sret(i8), ptr sret(i8))", "`sret` can be on only one parameter"),
    ("declare ptr @f(ptr returned, ptr returned)", "`returned` can be on only one parameter"),
    ("declare void @f(ptr nest, ptr nest)", "`nest` can be on only one parameter"),
    ("declare void @f(i8, i8, ptr sret(i8))", "`sret` must be on the first or second"),
    ("declare i8 @f(ptr sret(i8))", "must return void"),
    ("%a = type opaque\ndeclare void @f(%a)", "a parameter cannot be an opaque struct"),
    ("declare i8 @f(ptr returned)", "must have the type of the result"),
    ("%a = type opaque\ndeclare void @f(ptr byval(%a))", "needs a type that has a size"),
    (
        "@g = global i8 0\n@a = available_externally alias i8, ptr @g",
        "must be a global that is too",
    ),
    ("declare fastcc void @f(...)", "does not allow `...`"),
    ("declare coldcc void @f(...)", "does not allow `...`"),
    ("define void @f() { musttail call void @f(i8 0)\n ret void }", "must have type void ()"),
    (
        "declare void @llvm.trap()\n@g = global ptr @llvm.trap",
        "address of the intrinsic @llvm.trap",
    ),
    (
        "declare void @llvm.trap()\n@g = global { [1 x ptr] } { [1 x ptr] [ptr @llvm.trap] }",
        "address of the intrinsic @llvm.trap",
    ),
    (
        "declare void @llvm.trap()\ndefine void @f() personality ptr @llvm.trap { ret void }",
        "address of the intrinsic @llvm.trap",
    ),
    (
        "declare void @llvm.trap()\ndefine void @f(ptr %p) { call void @f(ptr @llvm.trap)\n ret void }",
        "address of the intrinsic @llvm.trap",
    ),
    (
        "declare void @llvm.trap()\ndefine void @f(ptr %p) { call void @f(ptr %p) [\"x\"(ptr @llvm.trap)]\n ret void }",
        "address of the intrinsic @llvm.trap",
    ),
    (
        "declare void @llvm.trap()\ndefine void @f(ptr %p) { store i64 ptrtoint (ptr @llvm.trap to i64), ptr %p\n ret void }",
        "address of the intrinsic @llvm.trap",
    ),
    (
        "declare void @llvm.trap()\ndefine void @f(ptr %p) { call void @llvm.trap(i8 0)\n ret void }",
        "`llvm.trap` takes 0",
    ),
    ("define void @f(ptr %p) { call void %p(metadata !{})\n ret void }", "an indirect call"),
    ("define void @f(ptr %p) { call token %p()\n ret void }", "an indirect call"),
    (
        "define void @f(ptr %p) { callbr void @f(ptr %p) to label %a []\na:\n ret void }",
        "inline assembly or an intrinsic",
    ),
    ("define i8 @f() { %r = musttail call i8 @f()\n ret i8 0 }", "must be returned"),
    ("define void @f(ptr %p) { alloca x86_amx\n ret void }", "cannot have type x86_amx"),
    (
        "%a = type opaque\ndefine void @f(ptr %p) { va_arg ptr %p, %a\n ret void }",
        "cannot have type %a",
    ),
    (
        "%a = type opaque\ndefine void @f(ptr %p) { getelementptr %a, ptr %p\n ret void }",
        "has a size",
    ),
    (
        "define void @f(ptr %p) { atomicrmw fadd ptr %p, <vscale x 2 x float> poison seq_cst, align 8\n ret void }",
        "a fixed size",
    ),
    ("define void @llvm.mine() { ret void }", "cannot have a body"),
    ("@llvm.used = global [1 x ptr] [ptr @g]\n@g = global i8 0", "needs `appending` linkage"),
    ("@llvm.global_ctors = global [0 x { i32, ptr, ptr }] []", "needs `appending` linkage"),
    ("@llvm.used = appending global [1 x i8] [i8 1]", "must list pointers"),
    ("@llvm.used = appending global [1 x ptr] zeroinitializer", "must list pointers"),
    ("@llvm.used = appending global [0 x ptr] []", "must list pointers"),
    ("@0 = global i8 0\n@llvm.used = appending global [1 x ptr] [ptr @0]", "that have names"),
    ("@llvm.global_dtors = appending global [0 x { i32, ptr }] []", "`{ i32, ptr, ptr }`"),
    ("declare ptr @f(i64) allocsize(1)", "must name integer parameters"),
    ("declare ptr @f(i64, ptr) allocsize(0, 1)", "must name integer parameters"),
    ("declare void @f() allockind(\"zeroed\")", "needs `free` alone"),
    ("declare void @f() allockind(\"alloc,realloc\")", "needs `free` alone"),
    ("declare void @f() allockind(\"free,aligned\")", "needs `free` alone"),
    ("declare void @f() allockind(\"alloc,zeroed,uninitialized\")", "at most one of `zeroed`"),
    ("declare void @f() jumptable", "needs `unnamed_addr`"),
    ("declare void @f(i32 immarg)", "only an intrinsic"),
    ("declare void @f(ptr elementtype(i8))", "only an intrinsic"),
    ("declare void @f(ptr writable readonly)", "`writable` cannot stand beside `readonly`"),
    ("declare void @f(ptr inalloca(i8) readonly)", "`inalloca` cannot stand beside `readonly`"),
    ("declare void @f(ptr inalloca(i8), i8)", "only its last parameter"),
    ("@i = ifunc void (), ptr null", "its resolver must be a function"),
    ("@i = ifunc void (), ptr @r\ndefine i8 @r() { ret i8 0 }", "returns a pointer"),
    (
        "@i = ifunc void (), ptr @r\ndefine available_externally ptr @r() { ret ptr null }",
        "is defined here",
    ),
    (
        "@i = available_externally ifunc void (), ptr @r\ndefine ptr @r() { ret ptr null }",
        "an ifunc cannot have `available_externally`",
    ),
    ("!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"k\", !\"v\"}", "needs an integer as"),
    ("!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"wchar_size\", null}", "needs an integer as"),
    ("!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"k\", i32 -1}", "not negative"),
    ("!llvm.module.flags = !{!0}\n!0 = !{i32 5, !\"k\", i32 1}", "needs a node"),
    ("!llvm.module.flags = !{!0}\n!0 = !{i32 3, !\"k\", i32 1}", "needs a key and a value"),
    (
        "!llvm.module.flags = !{!0}\n!0 = !{i32 3, !\"k\", !{!\"a\", i32 1}}",
        "requires a value that the flag a does not have",
    ),
];

const ACCEPTED: &[&str] = &[
    "declare void @f(i8, ptr inreg sret(i8)) noinline optnone",
    "declare void @f() readonly writeonly",
    "define tailcc void @f() { musttail call tailcc void @f(i8 0)\n ret void }",
    "%a = type opaque\ndeclare %a @f()",
    "declare void @llvm.trap()\n!a = !{!0}\n!0 = !{ptr @llvm.trap}",
    "declare void @llvm.trap()\ndeclare void @llvm.mine(metadata)\ndefine void @f(ptr %p) { call void @llvm.mine(metadata ptr @llvm.trap)\n ret void }",
    "declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)\ndefine void @f(ptr %p) { call ptr %p() [\"clang.arc.attachedcall\"(ptr @llvm.objc.retainAutoreleasedReturnValue)]\n ret void }",
    "define i8 @f() { %r = musttail call i8 @f()\n ret i8 poison }",
    "define i8 @f() { %r = musttail call i8 @f()\n %s = bitcast i8 %r to i8\n ret i8 %s }",
    "@llvm.used = external global [1 x ptr]",
    "@g = addrspace(1) global i8 0
     @llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @g to ptr)]",
    "declare void @f(i8, ptr inalloca(i8) writable) unnamed_addr jumptable allocsize(0)",
    "!llvm.module.flags = !{!0, !1}
     !0 = !{i32 3, !\"k\", !{!\"a\", i32 -1}}\n!1 = !{i32 7, !\"a\", i32 -1}",
];

const DEBUG_INFO: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!{i32 2, !"Debug Info Version", i32 3}}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!3 = distinct !DISubprogram(name: "g", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !DILexicalBlock(scope: !2, file: !1))
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 1, scope: !3, inlinedAt: !4)
!7 = !DILocalVariable(name: "in_g", scope: !3)
!8 = !DISubprogram(name: "declared", spFlags: 0)
!9 = !DILocalVariable(name: "a", arg: 1, scope: !2)
!10 = !DILocalVariable(name: "b", arg: 1, scope: !2)
"#;

/// Each with the error of `verify`, if LLVM drops its debug info.
const WITH_DEBUG_INFO: &[(&str, Option<&str>)] = &[
    ("declare !dbg !2 void @f()", Some("cannot be distinct")),
    ("declare !dbg !8 void @f()", None),
    ("define void @f() !dbg !8 { ret void }", Some("must be distinct")),
    (
        "define void @f() !dbg !2 { ret void }\ndefine void @g() !dbg !2 { ret void }",
        Some("attached to another function too"),
    ),
    ("define void @f() !dbg !2 { ret void, !dbg !5 }", Some("subprogram of another function")),
    ("define void @f() !dbg !2 { ret void, !dbg !6 }", None),
    ("define void @f() { ret void, !dbg !5 }", None),
    ("define void @f() !dbg !2 { call void @f()\n ret void }", Some("needs a location")),
    (
        "define void @f() !dbg !2 { #dbg_declare(float 0.0, !9, !DIExpression(), !4)\n ret void }",
        Some("not its value"),
    ),
    (
        "define void @f() !dbg !2 { #dbg_value(i8 0, !9, !DIExpression(DW_OP_constu), !4)\n ret void }",
        Some("not well formed"),
    ),
    (
        "define void @f() !dbg !2 { #dbg_value(i8 0, !9, !DIExpression(), !4) #dbg_value(i8 0, !10, !DIExpression(), !4)\n ret void }",
        Some("the same parameter"),
    ),
    (
        "define void @f() !dbg !2 { #dbg_value(i8 0, !9, !DIExpression(), !4) #dbg_value(i8 0, !9, !DIExpression(), !4)\n ret void }",
        None,
    ),
    ("define weak void @f() !dbg !2 { call void @f()\n ret void }", None),
    ("define void @f() !dbg !2 { call void @g()\n ret void }\ndeclare void @g()", None),
    (
        "define void @f() !dbg !2 { #dbg_value(i8 0, !7, !DIExpression(), !4)\n ret void }",
        Some("different subprograms"),
    ),
    ("define void @f() !dbg !2 { #dbg_value(i8 0, !7, !DIExpression(), !6)\n ret void }", None),
];

/// The module's text, and what the pass `verify` makes of it.
fn verify_with_debug_info(text: &str) -> (String, Result<()>) {
    let (mut cx, registry) = (LlvmContext::new(), PassRegistry::new());
    registry.initialize_builtins().unwrap();
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline("verify").unwrap();
    let module = cx.parse_module("a.ll", format!("{text}{DEBUG_INFO}")).unwrap();
    (text_of(&cx.module(module).unwrap()).unwrap(), manager.run(&mut cx, module).map(drop))
}

#[test]
fn contradictory_symbols_and_attributes_are_refused() {
    for (text, message) in REFUSED {
        assert_refused(LlvmContext::new().parse_module("a.ll", text), message);
    }
    for text in ACCEPTED {
        LlvmContext::new().parse_module("a.ll", text).unwrap();
    }
}

#[test]
fn verify_refuses_debug_info_that_llvm_would_drop() {
    for (text, message) in WITH_DEBUG_INFO {
        let (_, outcome) = verify_with_debug_info(text);
        match message {
            Some(message) => assert_refused(outcome, message),
            None => outcome.unwrap(),
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_agrees() {
    let assemble = |text: &str| llvm::run("llvm-as-22", &["-disable-output"], text.as_bytes());
    for (text, _) in REFUSED {
        assert!(!assemble(text).status.success(), "{text}");
    }
    for text in ACCEPTED {
        assert!(assemble(text).status.success(), "{text}");
    }
    for (text, message) in WITH_DEBUG_INFO {
        let complaint = assemble(&verify_with_debug_info(text).0).stderr;
        assert_eq!(complaint.is_empty(), message.is_none(), "{text}");
    }
}

#[test]
fn a_body_that_handles_exceptions_cannot_lose_its_personality() -> Result<()> {
    let cx = LlvmContext::new();
    let text = "define void @f() personality ptr @f { resume i32 0 }";
    let module = cx.module(cx.parse_module("a.ll", text)?)?;
    module.update(module.get("f")?.unwrap(), |symbol| symbol.personality = None)?;
    assert_refused(text_of(&module), "needs a personality");
    Ok(())
}
