//! Landing pads, and the nesting of funclets.

use llvm_context::{LlvmContext, Result};

use super::{Rule, test_rules};

const DECLARATIONS: &str = "declare void @g() declare void @__CxxFrameHandler3()";

/// A function whose first block unwinds to `%a`, and which has a dead end `%end`.
macro_rules! unwinding_to_a {
    ($blocks:literal) => {
        concat!(
            "define void @f() personality ptr @__CxxFrameHandler3 {
                invoke void @g() to label %end unwind label %a
            end: unreachable\n",
            $blocks,
            "}"
        )
    };
}

#[rustfmt::skip]
const RULES: &[Rule] = &[
    (unwinding_to_a!("a: landingpad i8 filter [1 x ptr] ?? unreachable"), "undef", "zeroinitializer", "a filter"),
    (unwinding_to_a!("a: landingpad i8 filter [1 x ??] unreachable"), "i8] [i8 1", "ptr] [ptr @g", "a filter"),
    (unwinding_to_a!("a: %a1 = cleanuppad within none [] unreachable b: cleanuppad within %a1 [token ??] unreachable"), "%a1", "none", "can use its token"),
    (unwinding_to_a!("a: cleanuppad within none [] unreachable b: call void @?? unreachable"), "llvm.objc.release(ptr null)", "g()", "can be reached"),
    (unwinding_to_a!("a: cleanuppad within ?? [] unreachable"), "poison", "none", "a pad or `none`"),
    (unwinding_to_a!("a: %a1 = cleanuppad within none [] ?? unreachable"), "freeze token %a1", "", "token"),
    (unwinding_to_a!("a: %a1 = cleanuppad within none [] callbr void asm \"\", \"\"() [ \"x\"(token ??) ] to label %end []"), "%a1", "none", "can use its token"),
    (unwinding_to_a!("a: cleanuppad within none [] unreachable b: %b1 = cleanuppad within ?? [] unreachable"), "%b1", "none", "in a circle"),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none [] cleanupret from %a1 unwind label %b
            b: cleanuppad within ?? [] unreachable"),
        "%a1", "none", "must leave its cleanup",
    ),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none []
            invoke void @g() [ \"funclet\"(token %a1) ] to label %end unwind label %??
            b: cleanuppad within none [] unreachable"),
        "a", "b", "its own exceptions",
    ),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none [] invoke void @?? to label %end unwind label %b
            b: cleanuppad within %a1 [] unreachable"),
        "g()", "g() [ \"funclet\"(token %a1) ]", "only one pad",
    ),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none [] invoke void @??() to label %end unwind label %b
            b: cleanuppad within %a1 [] unreachable"),
        "g", "llvm.donothing", "only one pad",
    ),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none []
            invoke void @g() [ \"funclet\"(token %a1) ] to label %next unwind label %b
            next: cleanupret from %a1 unwind ??
            b: cleanuppad within none [] unreachable"),
        "to caller", "label %b", "the same place",
    ),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none []
            invoke void @g() [ \"funclet\"(token %a1) ] to label %next unwind label %inner
            next: cleanupret from %a1 unwind label %b
            inner: %inner1 = cleanuppad within %a1 [] cleanupret from %inner1 unwind ??
            b: cleanuppad within none [] unreachable"),
        "to caller", "label %b", "the same place",
    ),
    (
        unwinding_to_a!("a: %a1 = catchswitch within none [label %catch] unwind ??
            catch: %catch1 = catchpad within %a1 []
            invoke void @g() [ \"funclet\"(token %catch1) ] to label %end unwind label %b
            b: cleanuppad within none [] unreachable"),
        "to caller", "label %b", "where its catchswitch does",
    ),
    (
        unwinding_to_a!("a: %a1 = catchswitch within none [label %catch] unwind label %b
            catch: catchpad within %a1 [] unreachable
            b: %b1 = cleanuppad within none [] cleanupret from %b1 unwind ??"),
        "label %a", "to caller", "in a circle",
    ),
    (
        unwinding_to_a!("a: %a1 = cleanuppad within none [] br label %next
            next: call void @llvm.objc.release(ptr null) ?? unreachable"),
        "", "[ \"funclet\"(token %a1) ]", "needs the bundle",
    ),
    (
        unwinding_to_a!("a: %a1 = catchswitch within none [label %catch] unwind to caller
            catch: %catch1 = catchpad within %a1 [] ?? label %next
            next: call void @llvm.objc.release(ptr null) unreachable"),
        "br", "catchret from %catch1 to", "needs the bundle",
    ),
];

test_rules!(RULES, DECLARATIONS);

#[test]
fn writing_finds_a_filter_that_a_replacement_broke() -> Result<()> {
    let mut cx = LlvmContext::new();
    let text = unwinding_to_a!("a: landingpad i8 filter [1 x ptr] [ptr @kind] unreachable");
    let module = cx.parse_module("a.ll", format!("{text} {DECLARATIONS} @kind = global i8 0"))?;
    let kind = cx.module(module)?.get("kind")?.unwrap();
    cx.replace_global(kind, cx.const_poison(cx.ptr_type())?)?;
    let error = cx.module(module)?.write_text(&mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("a filter"), "{error}");
    Ok(())
}
