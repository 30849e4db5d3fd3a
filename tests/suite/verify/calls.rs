//! Calls: their attributes, bundles, conventions and inline assembly, and `musttail`.

use llvm_context::*;

use super::{Rule, test_rules};

const DECLARATIONS: &str = "
    declare void @none()
    declare void @any(...)
    declare void @take(ptr)
    declare void @fail(ptr swifterror)
    declare void @frame(ptr inalloca(i8))
    declare ptr @make()
    declare void @pure() speculatable
    declare ptr @objc_retainAutoreleasedReturnValue(ptr)
    declare void @llvm.made.up(ptr, i8 immarg)
";

#[rustfmt::skip]
const RULES: &[Rule] = &[
    ("define void @f(ptr %p) { call ?? void %p() ret void }", "amdgpu_kernel", "ptx_kernel", "no call can have"),
    ("define void @f(ptr %p) { call ?? void %p() ret void }", "amdgpu_es", "amdgpu_gfx", "no call can have"),
    ("define void @f(ptr %p) { call void %p(<?? x i16> poison) ret void }", "2147483649", "2147483648", "aligned to at most"),
    ("define void @f() { call void @??() speculatable ret void }", "none", "pure", "speculatable"),
    ("define void @f() { call void @none() ?? ret void }", "preallocated(i8)", "cold", "llvm.call.preallocated.arg"),
    ("define void @f() { call void @take(ptr ?? null) ret void }", "elementtype(i8)", "byval(i8)", "elementtype"),
    ("define void @f() { call void @take(ptr ?? null) ret void }", "immarg", "nonnull", "immarg"),
    ("define void @f() { call void @llvm.made.up(ptr ?? null, i8 immarg 1) ret void }", "immarg", "elementtype(i8)", "immarg"),
    ("define void @f(i8 %x) { call void @llvm.made.up(ptr null, i8 ??) ret void }", "%x", "1", "constant number"),
    ("define void @f() { call void (...) @any(ptr ??(i8) null) ret void }", "sret", "byval", "sret"),
    ("define void @f() { call void (...) @any(ptr ??(i8) null) ret void }", "inalloca", "byval", "a fixed one"),
    ("define void @f() { call void (i8, ...) @any(i8 0, ptr inalloca(i8) null ??) ret void }", ", i8 0", "", "last argument"),
    ("define void @f() { call ptr (...) @any(?? returned poison) ret void }", "i8", "ptr", "returned"),
    ("define void @f() { call void @none(??) ret void }", "metadata !{}", "i8 0", "indirect call"),
    ("define void @f() { call void @none(??) ret void }", "token none", "i8 0", "indirect call"),
    ("define void @f() { call ?? @none() ret void }", "token", "i8", "indirect call"),
    ("define void @f(ptr %p) { call ?? %p() ret void }", "x86_amx", "i8", "indirect call"),

    ("define void @f() { %s = alloca ?? ptr call void @fail(ptr %s) ret void }", "", "swifterror", "swifterror"),
    ("define void @f(ptr ?? %s) { call void @fail(ptr %s) ret void }", "", "swifterror", "swifterror"),
    ("define void @f() { call void @take(ptr ?? null) ret void }", "swifterror", "", "swifterror"),
    ("define void @f() { %s = alloca ?? i8 call void @frame(ptr %s) ret void }", "", "inalloca", "inalloca"),
    ("define void @f() { %s = alloca i8 %t = getelementptr ?? i8, ptr %s, i8 1 call void @frame(ptr %t) ret void }", "inbounds", "", "inalloca"),
    ("define void @f(ptr preallocated(i8) %s) { ?? call void @take(ptr preallocated(i8) %s) ret void }", "tail", "musttail", "either that bundle"),

    ("define void @f() { call void @none() [ \"deopt\"(), \"??\"() ] ret void }", "deopt", "gc-live", "only once"),
    ("define void @f() { call void @none() [ \"??\"(), \"??\"() ] ret void }", "gc-transition", "mine", "only once"),
    ("define void @f() { call void @none() [ \"??\"(), \"??\"() ] ret void }", "gc-live", "mine", "only once"),
    ("define void @f() { call void @none() [ \"cfguardtarget\"(??) ] ret void }", "", "ptr null", "one input"),
    ("define void @f(i32 %x) { call void @none() [ \"kcfi\"(??) ] ret void }", "i32 %x", "i32 7", "constant `i32`"),
    ("define void @f() { call void @none() [ \"kcfi\"(??) ] ret void }", "i64 7", "i32 7", "constant `i32`"),
    ("define void @f() { call void @none() [ \"??\"(token none) ] ret void }", "funclet", "mine", "catchpad or cleanuppad"),
    ("define void @f() { call void @none() [ \"??\"(token none) ] ret void }", "preallocated", "mine", "preallocated.setup"),
    ("define void @f(ptr %p) { call void %p() [ \"ptrauth\"(i32 0 ??) ] ret void }", "", ", i64 0", "two inputs"),
    ("define void @f(ptr %p) { call void %p() [ \"ptrauth\"(i32 0, ?? 0) ] ret void }", "i32", "i64", "an `i64`"),
    ("define void @f(ptr %p) { call void ??() [ \"ptrauth\"(i32 0, i64 0) ] ret void }", "@none", "%p", "indirect call"),
    ("define void @f() { call ptr @make() [ \"clang.arc.attachedcall\"(ptr @??) ] ret void }", "make", "objc_retainAutoreleasedReturnValue", "a function such as"),
    ("define void @f() { call void @none() ?? [ \"clang.arc.attachedcall\"(ptr @objc_retainAutoreleasedReturnValue) ] ret void }", "", "noreturn", "returns a pointer"),

    ("define void @f() { call void asm \"\", \"*m\"(ptr ?? null) ret void }", "", "elementtype(i8)", "elementtype"),
    ("define void @f() { call void asm \"\", \"??\"() ret void }", "!i", "", "label constraints"),
    ("define void @f() { callbr void asm ?? \"\", \"\"() to label %a [] a: ret void }", "unwind", "", "cannot also unwind"),
    ("define void @f() { callbr void @??(i1 true) to label %a [label %b] a: ret void b: unreachable }", "none", "llvm.amdgcn.kill", "inline assembly or"),
    ("define void @f() { callbr void @llvm.amdgcn.kill(i1 true) to label %a [??] a: ret void b: unreachable }", "", "label %b", "exactly one target"),
    ("define void @f() { callbr void @llvm.amdgcn.kill(i1 true) ?? to label %a [label %b] a: ret void b: unreachable }", "[ \"x\"() ]", "", "no bundles"),
    ("define void @f() { callbr void @llvm.amdgcn.kill(i1 true) to label %a [label %b] a: ret void b: ?? }", "ret void", "unreachable", "must start with"),

    ("define void @f() { ?? call void asm \"\", \"\"() ret void }", "musttail", "tail", "inline assembly"),
    ("define void @f() { musttail call ?? void @none() ret void }", "fastcc", "", "convention of its caller"),
    ("define void @f(??) { musttail call void @take(ptr null) ret void }", "i64", "ptr", "musttail"),
    ("define void @f(...) { musttail call void (...) @any(??) ret void }", "", "...", "`...`"),
    ("define void @f(ptr ?? %p) { musttail call void @take(ptr %p) ret void }", "inreg", "nonnull", "ABI attributes"),
    ("define void @f(ptr byval(i8) align 2 %p) { musttail call void @take(ptr byval(i8) align ?? %p) ret void }", "4", "2", "ABI attributes"),
    ("define void @f(ptr sret(i8) align 2 %p) { musttail call void @take(ptr sret(??) align 4 %p) ret void }", "i16", "i8", "ABI attributes"),
    ("define tailcc void @f() { musttail call tailcc ?? @take(ptr null) ret void }", "i8", "void", "musttail"),
    ("define tailcc void @f(i8 ??) { musttail call tailcc void @take(ptr null) ret void }", "inreg", "zeroext", "`inreg`"),
    ("define swifttailcc void @f() { musttail call swifttailcc void @take(ptr ??(i8) null) ret void }", "byref", "byval", "`byref`"),
    ("define ?? void @f(...) { musttail call ?? void (...) @any(...) ret void }", "tailcc", "swiftcc", "cannot pass `...`"),
];

test_rules!(RULES, DECLARATIONS);

#[test]
fn the_builder_refuses_a_call_as_soon_as_it_can_know() -> Result<()> {
    let cx = LlvmContext::new();
    let text = format!("{DECLARATIONS} declare amdgpu_kernel void @kernel() declare void @f()");
    let module = cx.module(cx.parse_module("a.ll", text)?)?;
    let global = |name| module.get(name).unwrap().unwrap();
    let mut b = cx.build_function(global("f"))?;
    let entry = b.add_block("entry")?;
    b.position_at_end(entry)?;
    let refused = |outcome: Result<Value>, part: &str| {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    };

    refused(b.call_function(global("kernel"), &[]), "no call can have");
    let plain = Call::new(cx.function_type(cx.void_type(), &[])?, global("none"), &[]);
    let set = cx.attribute_set(&[Attribute::Speculatable])?;
    let attributes = Some(cx.attribute_list(Some(set), None, &[])?);
    refused(b.call_with(&Call { attributes, ..plain }), "speculatable");
    let inputs = [cx.const_int(cx.i32_type(), 0)?.into(), cx.const_int(cx.i64_type(), 0)?.into()];
    for (tag, part) in [(&b"ptrauth"[..], "indirect call"), (b"kcfi", "one input")] {
        refused(b.call_with(&Call { bundles: &[Bundle { tag, inputs: &inputs }], ..plain }), part);
    }
    let in_register = Some(cx.attribute_set(&[Attribute::InReg])?);
    let attributes = Some(cx.attribute_list(None, None, &[in_register])?);
    let arguments = [b.metadata_as_value(cx.md_string("text")?)?];
    let variadic = Call::new(module.symbol(global("any"))?.value_type, global("any"), &arguments);
    refused(b.call_with(&Call { attributes, ..variadic }), "is metadata");
    refused(b.call_br(&plain, entry, &[entry]), "inline assembly or");
    assert_eq!(b.view().all_instructions().count(), 0);

    let slot = b.alloca(cx.i8_type())?;
    refused(b.set_flags(slot, OpFlags::SWIFTERROR).map(|()| slot), "exactly one pointer");
    let call = b.call_function(global("take"), &[slot])?;
    refused(b.set_flags(call, OpFlags::MUSTTAIL).map(|()| call), "musttail");
    Ok(())
}

#[test]
fn writing_finds_what_an_edit_or_a_changed_function_broke() -> Result<()> {
    let cx = LlvmContext::new();
    let text = "declare void @g()
        define void @tail() { musttail call void @g() ret void }
        define void @checked(ptr %p, i32 %x) { call void %p() [ \"kcfi\"(i32 7) ] ret void }";
    let module = cx.module(cx.parse_module("a.ll", text)?)?;
    let global = |name| module.get(name).unwrap().unwrap();
    module.verify()?;

    module.update(global("g"), |it| it.calling_convention = CallingConvention::FAST)?;
    let mut b = cx.edit_body(module.take_body(global("checked"))?.unwrap())?;
    let call = b.view().all_instructions().next().unwrap().handle();
    b.set_operand(call, 0, b.argument(1)?)?;
    module.attach_body(global("checked"), b.finish()?)?;

    let error = module.verify().unwrap_err();
    let ErrorKind::InvalidModule { faults } = error.kind() else { panic!("{error}") };
    let symbols: Vec<_> = faults.iter().map(|fault| fault.symbol().unwrap()).collect();
    assert_eq!(symbols, [&b"tail"[..], b"checked"]);
    assert!(module.write_bitcode(&mut Vec::new()).is_err());
    Ok(())
}
