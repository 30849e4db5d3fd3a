//! Calling intrinsics by name.

use llvm_context::*;

use super::{blocks, finished, parsed, start, text_of};
use crate::checks::assert_refused;
use crate::conformance::{assert_same_code, reprint};
use crate::llvm;

#[test]
fn the_operands_give_the_name_and_the_table_gives_the_attributes() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32, <vscale x 2 x i64>)");
    let no = cx.const_bool(false).into();
    let zeros = b.intrinsic("ctlz", &[b.argument(0)?, no])?;
    b.intrinsic("llvm.ctlz", &[zeros, no])?;
    b.intrinsic("ctlz", &[b.argument(1)?, no])?;
    b.ret(zeros)?;
    let text = finished(&module, b);
    assert_eq!(text.matches("declare i32 @llvm.ctlz.i32(i32, i1 immarg) #0").count(), 1, "{text}");
    assert!(text.contains("call <vscale x 2 x i64> @llvm.ctlz.nxv2i64("), "{text}");
    assert!(text.contains("speculatable willreturn memory(none) }"), "{text}");
    Ok(())
}

#[test]
fn a_result_that_the_operands_do_not_say_must_be_given() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (double)");
    let x = b.argument(0)?;
    assert_refused(b.intrinsic("fptosi.sat", &[x]), "use `intrinsic_returning`");
    let whole = b.intrinsic_returning("fptosi.sat", cx.i32_type(), &[x])?;
    b.ret(whole)?;
    assert!(finished(&module, b).contains("call i32 @llvm.fptosi.sat.i32.f64(double %0)"));
    Ok(())
}

#[test]
fn a_result_is_worked_out_from_operands_that_follow_from_it() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void (<8 x i8>)");
    let bytes = b.argument(0)?;
    b.intrinsic("vector.interleave3", &[bytes; 3])?;
    b.intrinsic("aarch64.neon.smull", &[bytes; 2])?;
    b.ret_void()?;
    let text = finished(&module, b);
    assert!(text.contains("call <24 x i8> @llvm.vector.interleave3.v24i8("), "{text}");
    assert!(text.contains("call <8 x i16> @llvm.aarch64.neon.smull.v8i16("), "{text}");
    Ok(())
}

#[test]
fn a_refused_call_names_its_fault_and_declares_nothing() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void (i32, i1, ptr, float)");
    let [x, flag, p, real] = [0, 1, 2, 3].map(|number| b.argument(number).unwrap());
    let no = cx.const_bool(false).into();
    assert_refused(b.intrinsic("cltz", &[x, no]), "did you mean `llvm.ctlz`?");
    assert_refused(b.intrinsic("ctlz.i32", &[x, no]), "did you mean `llvm.ctlz`?");
    assert_refused(b.intrinsic("ctlz", &[x, flag]), "`immarg`");
    assert_refused(b.intrinsic("ctlz", &[real, no]), "must be an integer or a vector of them");
    assert_refused(b.intrinsic("smax", &[x, flag]), "argument 1 of `llvm.smax`");
    assert_refused(b.intrinsic("memcpy", &[p, p, x]), "`llvm.memcpy` takes 4");
    assert!(!text_of(&module).contains("@llvm."));
    Ok(())
}

/// c3c declared an intrinsic with the wrong signature, and heard of it from the code generator.
#[test]
fn a_call_of_an_intrinsic_that_was_declared_wrongly_is_refused() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void (ptr, i64)");
    let ty = module.parse_type("void (ptr, ptr, i64)")?;
    assert_refused(module.declare_intrinsic("memcpy", ty), "`llvm.memcpy` takes 4");
    let memcpy = module.add_function("llvm.memcpy.p0.p0.i64", ty)?;
    let (p, size) = (b.argument(0)?, b.argument(1)?);
    assert_refused(b.call_function(memcpy, &[p, p, size]), "`llvm.memcpy` takes 4");
    Ok(())
}

#[test]
fn a_rule_of_one_intrinsic_fires_at_the_call() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void (i24, ptr)");
    let (odd, p) = (b.argument(0)?, b.argument(1)?);
    assert_refused(b.intrinsic("bswap", &[odd]), "an even number of bytes");
    assert_refused(b.intrinsic("va_start", &[p]), "a function that ends in `...`");
    let error = b.intrinsic("lifetime.start", &[p]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::InvalidIntrinsicCall { argument: Some(0), .. }));
    assert!(!text_of(&module).contains("@llvm."));
    Ok(())
}

#[test]
fn an_immediate_that_is_replaced_later_is_refused_at_writing() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32, i1)");
    let (function, flag) = (b.view().function(), b.argument(1)?);
    let size = b.intrinsic("abs", &[b.argument(0)?, cx.const_bool(true).into()])?;
    b.set_operand(size.as_instruction().unwrap(), 1, flag)?;
    b.ret(size)?;
    module.attach_body(function, b.finish()?)?;
    assert_refused(module.write_bitcode(Vec::new()), "argument 1 of @llvm.abs.i32");
    Ok(())
}

#[test]
fn a_declared_intrinsic_takes_bundles() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void (ptr)");
    let ty = module.parse_type("void (i1)")?;
    let (assume, yes) = (module.declare_intrinsic("assume", ty)?, [cx.const_bool(true).into()]);
    let inputs = &[b.argument(0)?];
    let mut assuming = |tag| {
        b.call_with(&Call { bundles: &[Bundle { tag, inputs }], ..Call::new(ty, assume, &yes) })
    };
    assert_refused(assuming(b"align"), "a pointer and one or two integers");
    assuming(b"nonnull")?;
    b.ret_void()?;
    assert!(finished(&module, b).contains("@llvm.assume(i1 true) [ \"nonnull\"(ptr %0) ]"));
    Ok(())
}

/// A module of an earlier LLVM, to which a call of today's form is added.
fn with_old_and_new_forms() -> Result<String> {
    let cx = LlvmContext::new();
    let old = "define void @f() {\n%a = alloca i8\ncall void @llvm.lifetime.start.p0(i64 1, ptr %a)\nret void\n}";
    let module = parsed(&cx, &format!("{old}\ndeclare void @llvm.lifetime.start.p0(i64, ptr)"));
    let mut b = cx.build_function(module.add_function("g", module.parse_type("void ()")?)?)?;
    let [entry] = blocks(&mut b, ["entry"]);
    b.position_at_end(entry)?;
    let slot = b.alloca(cx.i8_type())?;
    b.intrinsic("lifetime.start", &[slot])?;
    b.ret_void()?;
    Ok(finished(&module, b))
}

#[test]
fn an_old_form_does_not_block_the_name() -> Result<()> {
    assert!(with_old_and_new_forms()?.contains("call void @llvm.lifetime.start.p0.1(ptr %0)"));
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_merges_the_old_form_and_the_new() -> Result<()> {
    let text = llvm::reprint(with_old_and_new_forms()?);
    assert_eq!(text.matches("call void @llvm.lifetime.start.p0(ptr").count(), 2, "{text}");
    Ok(())
}

/// Builds functions that count the bits of integers of many widths, and gives the module's text.
fn count_bits_on(threads: u32) -> Result<String> {
    let mut cx = LlvmContext::new();
    let module = cx.add_module("bits");
    let build = |cx: &LlvmContext, number: u32| {
        let module = cx.module(module)?;
        let ty = cx.int_type(1 + number % 7)?;
        let function = module.add_function(format!("f{number}"), cx.function_type(ty, &[ty])?)?;
        let mut b = cx.build_function(function)?;
        let [entry] = blocks(&mut b, ["entry"]);
        b.position_at_end(entry)?;
        let count = b.intrinsic("ctpop", &[b.argument(0)?])?;
        b.ret(count)?;
        module.attach_body(function, b.finish()?)
    };
    build(&cx, 64)?;
    cx.collect()?;
    std::thread::scope(|scope| {
        for first in 0..threads {
            let cx = cx.clone();
            let mut numbers = (first..64).step_by(threads as usize);
            scope.spawn(move || numbers.try_for_each(|number| build(&cx, number)).unwrap());
        }
    });
    build(&cx, 71)?;
    cx.module(module)?.sort_symbols()?;
    Ok(text_of(&cx.module(module)?))
}

#[test]
fn threads_share_declarations_and_a_collection_loses_none() -> Result<()> {
    let text = count_bits_on(4)?;
    assert_eq!(text.matches("declare ").count(), 7);
    assert_eq!(text, count_bits_on(1)?);
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn declarations_have_llvms_names_and_attributes() {
    let types = [
        "i7",
        "bfloat",
        "x86_fp80",
        "ppc_fp128",
        "ptr addrspace(3)",
        "<vscale x 2 x half>",
        "[2 x { i8, <2 x ptr> }]",
        "<{ i1 }>",
        "%named",
        "target(\"a.b\", i8, 3)",
    ];
    let calls = types.map(|ty| format!("call i1 @llvm.is.constant({ty} poison)\n")).concat();
    let text = format!(
        "%named = type {{ i8 }}
         define void @f(ptr %p) {{
           {calls}
           call void @llvm.memcpy(ptr %p, ptr addrspace(1) null, i16 1, i1 false)
           call i2 @llvm.scmp(i8 1, i8 2)
           call i8 @llvm.ucmp(i8 1, i8 2)
           call <2 x i8> @llvm.masked.gather(<2 x ptr> poison, <2 x i1> poison, <2 x i8> poison)
           call <8 x i16> @llvm.aarch64.neon.smull(<8 x i8> poison, <8 x i8> poison)
           call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           ret void
         }}"
    );
    // LLVM would correct a name or an attribute.
    let ours = reprint(&text);
    assert_same_code(&ours, &llvm::reprint(&ours), "our declarations");
}
