//! Mistakes that frontends make, and that LLVM's verifier refuses.

use llvm_context::{LlvmContext, Result};

use crate::checks::{assert_refused, text_of};
use crate::llvm;

const REFUSED: &[(&str, &str)] = &[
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
        "inline assembly",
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

#[test]
fn mistakes_are_refused() {
    for (text, message) in REFUSED {
        assert_refused(LlvmContext::new().parse_module("a.ll", text), message);
    }
    for text in ACCEPTED {
        LlvmContext::new().parse_module("a.ll", text).unwrap();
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
