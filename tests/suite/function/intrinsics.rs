//! Calling intrinsics by name.

use llvm_context::*;

use super::{finished, start, text_of};
use crate::checks::assert_refused;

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
