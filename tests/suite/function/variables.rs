//! Variables, and the phis that the builder places for them.

use llvm_context::*;

use super::{blocks, finished, int, start};
use crate::checks::assert_refused;

#[test]
fn a_loop_gets_phis_only_for_what_it_changes() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32)");
    let [head, step, exit] = blocks(&mut b, ["head", "step", "exit"]);
    let (i, limit) = (b.variable(cx.i32_type(), "i")?, b.variable(cx.i32_type(), "limit")?);
    let unread = b.variable(cx.i32_type(), "unread")?;
    b.set_variable(i, int(&cx, 0))?;
    b.set_variable(limit, b.argument(0)?)?;
    b.br(head)?;

    b.position_at_end(head)?;
    let (left, right) = (b.get_variable(i)?, b.get_variable(limit)?);
    let goes_on = b.icmp(IntPredicate::Slt, left, right)?;
    b.cond_br(goes_on, step, exit)?;

    b.position_at_end(step)?;
    let current = b.get_variable(i)?;
    let next = b.binary(Opcode::Add, current, int(&cx, 1))?;
    b.set_variable(i, next)?;
    b.set_variable(unread, next)?;
    assert_eq!(b.get_variable(i)?, next);
    b.br(head)?;

    b.position_at_end(exit)?;
    let last = b.get_variable(i)?;
    b.ret(last)?;
    let expected = "\
define i32 @f(i32 %0) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %2, %step ]
  %1 = icmp slt i32 %i, %0
  br i1 %1, label %step, label %exit
step:
  %2 = add i32 %i, 1
  br label %head
exit:
  ret i32 %i
}
";
    assert_eq!(finished(&module, b), expected);
    Ok(())
}

#[test]
fn a_path_that_never_assigns_gives_undef() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32)");
    let [assign, join] = blocks(&mut b, ["assign", "join"]);
    let v = b.variable(cx.i32_type(), "v")?;
    let case = |n| (int(&cx, n).as_constant().unwrap(), join);
    b.switch(b.argument(0)?, assign, &[case(1), case(2)])?;
    b.position_at_end(assign)?;
    b.set_variable(v, int(&cx, 7))?;
    b.br(join)?;
    b.position_at_end(join)?;
    let merged = b.get_variable(v)?;
    b.ret(merged)?;
    let phi = "%v = phi i32 [ undef, %entry ], [ undef, %entry ], [ 7, %assign ]";
    assert!(finished(&module, b).contains(phi));
    Ok(())
}

#[test]
fn a_variable_keeps_its_type() -> Result<()> {
    let cx = LlvmContext::new();
    let (_, mut b) = start(&cx, "void ()");
    let v = b.variable(cx.i8_type(), "v")?;
    assert_refused(b.set_variable(v, int(&cx, 1)), "has type i32, but must have type i8");
    assert_refused(b.variable(cx.token_type(), "t"), "cannot have type token");
    assert_refused(b.variable(cx.void_type(), "t"), "cannot have type void");
    Ok(())
}

#[test]
fn a_read_reaches_back_through_a_long_chain_without_recursion() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 ()");
    let v = b.variable(cx.i32_type(), "v")?;
    b.set_variable(v, int(&cx, 42))?;
    for _ in 0..50_000 {
        let next = b.add_block("")?;
        b.br(next)?;
        b.position_at_end(next)?;
    }
    let value = b.get_variable(v)?;
    b.ret(value)?;
    assert!(finished(&module, b).ends_with("  ret i32 42\n}\n"));
    Ok(())
}
