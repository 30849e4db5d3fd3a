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

#[test]
fn a_block_that_is_returned_to_keeps_its_values() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 ()");
    let (entry, [exit]) = (b.current_block().unwrap(), blocks(&mut b, ["exit"]));
    let v = b.variable(cx.i32_type(), "v")?;
    b.set_variable(v, int(&cx, 1))?;
    b.position_at_end(exit)?;
    let read = b.get_variable(v)?;
    b.position_at_end(entry)?;
    assert_eq!(b.get_variable(v)?, int(&cx, 1));
    b.set_variable(v, int(&cx, 2))?;
    b.br(exit)?;
    b.position_at_end(exit)?;
    assert_eq!(b.get_variable(v)?, read);
    b.ret(read)?;
    assert!(b.is_used(read)?);
    assert!(finished(&module, b).contains("ret i32 2"));
    Ok(())
}

#[test]
fn a_block_that_cannot_be_reached_causes_no_phi() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32)");
    let [dead, exit] = blocks(&mut b, ["dead", "exit"]);
    let v = b.variable(cx.i32_type(), "v")?;
    b.set_variable(v, b.argument(0)?)?;
    b.br(exit)?;
    b.position_at_end(dead)?;
    let stale = b.get_variable(v)?;
    let next = b.binary(Opcode::Add, stale, int(&cx, 1))?;
    b.set_variable(v, next)?;
    b.br(exit)?;
    b.position_at_end(exit)?;
    let result = b.get_variable(v)?;
    b.ret(result)?;
    let text = finished(&module, b);
    assert!(text.contains("add i32 undef, 1") && text.contains("exit:\n  ret i32 %0"), "{text}");
    Ok(())
}

#[test]
fn a_read_that_is_its_own_source_gives_undef() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 ()");
    let [exit] = blocks(&mut b, ["exit"]);
    let (v, later) = (b.variable(cx.i32_type(), "v")?, b.placeholder(cx.i32_type())?);
    b.set_variable(v, later)?;
    b.br(exit)?;
    b.position_at_end(exit)?;
    let read = b.get_variable(v)?;
    b.resolve(later, read)?;
    b.ret(read)?;
    assert!(finished(&module, b).contains("ret i32 undef"));
    Ok(())
}

#[test]
fn thousands_of_variables_live_across_thousands_of_blocks_get_one_phi_each() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void (i1)");
    let mut variables = Vec::new();
    for value in 0..4000 {
        let (variable, [side, join]) = (b.variable(cx.i32_type(), "")?, blocks(&mut b, ["", ""]));
        variables.push(variable);
        b.set_variable(variable, int(&cx, value))?;
        b.cond_br(b.argument(0)?, side, join)?;
        b.position_at_end(side)?;
        b.set_variable(variable, int(&cx, -1))?;
        b.br(join)?;
        b.position_at_end(join)?;
    }
    variables.iter().try_for_each(|&variable| b.get_variable(variable).map(drop))?;
    b.ret_void()?;
    assert_eq!(finished(&module, b).matches("phi").count(), 4000);
    Ok(())
}
