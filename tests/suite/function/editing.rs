//! Use lists, and editing a body through them.

use llvm_context::*;

use super::{blocks, finished, int, parsed, start, text_of};
use crate::checks::assert_refused;

const DIAMOND: &str = "\
define i32 @f(i32 %x, i1 %c) {
entry:
  %a = add i32 %x, %x
  br i1 %c, label %left, label %join
left:
  %b = mul i32 %a, 2
  br label %join
join:
  %p = phi i32 [ %b, %left ], [ %a, %entry ]
  ret i32 %p
}
";

fn open<'cx>(cx: &'cx LlvmContext, text: &str) -> (ModuleRef<'cx>, FunctionBuilder<'cx>) {
    let module = parsed(cx, text);
    let body = module.take_body(module.get("f").unwrap().unwrap()).unwrap().unwrap();
    (module, cx.edit_body(body).unwrap())
}

fn named<const N: usize>(b: &FunctionBuilder<'_>, names: [&str; N]) -> [Instruction; N] {
    let find = |name: &str| b.view().all_instructions().find(|it| it.name() == name.as_bytes());
    names.map(|name| find(name).unwrap().handle())
}

fn diamond_blocks(b: &FunctionBuilder<'_>) -> [Block; 3] {
    b.view().blocks().collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn use_lists_follow_every_change() -> Result<()> {
    let cx = LlvmContext::new();
    let (_, mut b) = open(&cx, DIAMOND);
    let ([a, product, phi], x) = (named(&b, ["a", "b", "p"]), b.argument(0)?);
    let at = |user, operand| Use { user, operand };
    assert_eq!(b.uses(x)?, [at(a, 0), at(a, 1)]);
    assert_eq!(b.uses(a)?, [at(product, 0), at(phi, 2)]);
    assert_eq!(b.uses(int(&cx, 2))?, [at(product, 1)]);

    b.set_operand(product, 1, x)?;
    b.position_before(product)?;
    let frozen = b.unary(Opcode::Freeze, x)?.as_instruction().unwrap();
    assert_eq!(b.uses(x)?, [at(a, 0), at(a, 1), at(product, 1), at(frozen, 0)]);
    assert!(!b.is_used(int(&cx, 2))?);
    b.erase(frozen)?;
    assert_eq!(b.uses(x)?.len(), 3);
    assert_refused(b.uses(frozen), "has been erased");
    assert_refused(b.set_operand(product, 2, x), "it has no operand 2");
    assert_refused(b.set_operand(product, 0, b.argument(1)?), "operand 0 has type i1");
    Ok(())
}

#[test]
fn edges_are_known_both_ways() -> Result<()> {
    let cx = LlvmContext::new();
    let (_, mut b) = open(&cx, DIAMOND);
    let [entry, left, join] = diamond_blocks(&b);
    assert_eq!(b.successors(entry)?, [left, join]);
    assert_eq!(b.predecessors(join)?, [entry, left]);
    let flow = b.view().control_flow();
    assert!(flow.predecessors(join).eq([entry, left]));
    assert_eq!(Dominators::new(&flow).immediate_dominator(join), Some(entry));
    Ok(())
}

#[test]
fn erasing_is_refused_until_the_uses_are_replaced() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = open(&cx, DIAMOND);
    let [a] = named(&b, ["a"]);
    assert_refused(
        b.erase(a),
        "`%a = add` in block %entry: it is still used by `%p = phi` in block %join",
    );
    b.replace_all_uses(a, b.argument(0)?)?;
    b.erase(a)?;
    let expected = DIAMOND.replace("  %a = add i32 %x, %x\n", "").replace("%a", "%x");
    assert_eq!(finished(&module, b), expected);
    Ok(())
}

#[test]
fn detached_users_get_poison() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = open(&cx, DIAMOND);
    b.erase_detaching(named(&b, ["a"])[0])?;
    let expected = DIAMOND.replace("  %a = add i32 %x, %x\n", "").replace("%a", "poison");
    assert_eq!(finished(&module, b), expected);
    Ok(())
}

#[test]
fn an_erased_block_leaves_the_phis() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = open(&cx, DIAMOND);
    let [entry, left, join] = diamond_blocks(&b);
    assert_refused(b.erase_block(left), "still used by `br`");
    b.erase(b.view().terminator(entry)?.unwrap().handle())?;
    b.position_at_end(entry)?;
    b.br(join)?;
    b.erase_block(left)?;
    assert_refused(b.position_at_end(left), "has been erased");
    assert!(
        finished(&module, b).contains("  br label %join\njoin:\n  %p = phi i32 [ %a, %entry ]\n")
    );
    Ok(())
}

#[test]
fn a_debug_record_does_not_keep_a_value() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = open(&cx, include_str!("text/debug.ll"));
    let [slot, late] = named(&b, ["slot", "late"]);
    assert!(!b.is_used(slot)?);
    b.erase(slot)?;
    b.replace_all_uses(late, b.argument(0)?)?;
    let text = finished(&module, b);
    assert!(text.contains("ptr poison, !DIExpression(DW_OP_deref)"), "{text}");
    assert!(text.contains("!DIArgList(i32 %x, i8 1)"), "{text}");
    Ok(())
}

#[test]
fn a_replacement_that_one_use_cannot_take_changes_none() -> Result<()> {
    let text = "\
define i32 @f(i32 %x, ptr %p) {
  %q = getelementptr { i8, i8 }, ptr %p, i64 0, i32 1
  ret i32 1
}
";
    let cx = LlvmContext::new();
    let (module, mut b) = open(&cx, text);
    assert_refused(b.replace_all_uses(int(&cx, 1), b.argument(0)?), "`%q = getelementptr`");
    assert_eq!(finished(&module, b), text);
    Ok(())
}

#[test]
fn an_edit_that_fails_leaves_the_module_as_it_was() -> Result<()> {
    let cx = LlvmContext::new();
    let module = parsed(&cx, DIAMOND);
    let mut b = cx.edit_body(module.body(module.get("f")?.unwrap())?.unwrap())?;
    let [a, product] = named(&b, ["a", "b"]);
    b.set_operand(a, 0, product)?;
    assert_refused(b.finish(), "does not dominate");
    assert_eq!(text_of(&module), DIAMOND);
    Ok(())
}

#[test]
fn cases_edges_and_the_order_of_blocks_can_be_changed() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32)");
    let (entry, number) = (b.view().blocks().next().unwrap(), b.argument(0)?);
    let [done, other] = blocks(&mut b, ["done", "other"]);
    let switch = b.switch(number, other, &[])?;
    b.add_case(switch, cx.const_int(cx.i32_type(), 1)?, done)?;
    assert_refused(b.add_case(switch, cx.const_bool(true), done), "i1");
    b.position_at_end(other)?;
    b.ret(number)?;
    b.position_at_end(done)?;
    let phi = b.phi(cx.i32_type())?;
    b.add_incoming(phi, int(&cx, 5), other)?;
    b.add_incoming(phi, int(&cx, 6), entry)?;
    b.remove_incoming(phi, other)?;
    b.ret(phi)?;
    b.move_block_after(done, other)?;
    let text = finished(&module, b);
    assert!(text.contains("i32 1, label %done"), "{text}");
    assert!(text.contains("ret i32 %0\ndone:\n  %1 = phi i32 [ 6, %entry ]\n"), "{text}");
    Ok(())
}

#[test]
fn attachments_keep_their_order_however_many_kinds_there_are() -> Result<()> {
    for kinds in [3, 16, 17, 100] {
        let cx = LlvmContext::new();
        let (_, mut b) = start(&cx, "void ()");
        let instructions = [b.fence(AtomicOrdering::SeqCst)?, b.ret_void()?];
        let mut expected: [Vec<(String, Metadata)>; 2] = Default::default();
        for step in 0..2000_u32 {
            let random = step.wrapping_mul(step).wrapping_mul(0x9E37_79B9) >> 8;
            let (which, kind) = (random as usize % 2, format!("k{}", random / 8 % kinds));
            let node = cx.md_tuple(&[cx.md_string(step.to_string())?])?;
            let node = (random / 2 % 4 != 0).then_some(node);
            b.set_attachment(instructions[which], &kind, node)?;

            let expected = &mut expected[which];
            match (expected.iter().position(|(other, _)| *other == kind), node) {
                (Some(at), Some(node)) => expected[at].1 = node,
                (Some(at), None) => _ = expected.remove(at),
                (None, node) => expected.extend(node.map(|node| (kind, node))),
            }
            let found = b.view().instruction(instructions[which])?.attachments();
            assert!(found.eq(expected.iter().map(|(kind, node)| (kind.as_bytes(), *node))));
        }
    }
    Ok(())
}

#[test]
fn a_new_callee_must_suit_its_call_site() -> Result<()> {
    let cx = LlvmContext::new();
    let text = r#"define void @f() {
        call void asm "", ""()
        callbr void asm "", "!i"() to label %next [label %next]
    next:
        ret void
    }"#;
    let module = parsed(&cx, text);
    let function = module.get("f")?.unwrap();
    let mut b = cx.edit_body(module.take_body(function)?.unwrap())?;
    let sites: Vec<_> = b
        .view()
        .all_instructions()
        .take(2)
        .map(|site| {
            let last = site.operands().len() - 1;
            (site.handle(), last, site.operands().get(last).unwrap())
        })
        .collect();
    let [(call, call_slot, plain), (jump, jump_slot, jumping)] = sites[..] else { panic!() };
    assert_refused(b.set_operand(call, call_slot, jumping), "1 label constraints for 0 targets");
    assert_refused(b.set_operand(jump, jump_slot, plain), "0 label constraints for 1 targets");
    assert_refused(b.set_operand(jump, jump_slot, function), "inline assembly or");
    b.set_operand(jump, jump_slot, jumping)
}

#[test]
fn a_wide_phi_loses_its_first_edge_from_the_block() -> Result<()> {
    let cx = LlvmContext::new();
    let (_, mut b) = start(&cx, "void ()");
    let (phi, other) = (b.phi(cx.i32_type())?, b.phi(cx.i32_type())?);
    let from = blocks(&mut b, [""; 50]);
    let mut edges = Vec::from_iter((0..150).map(|n| (int(&cx, n), from[n as usize % 50])));
    for &(value, block) in &edges {
        b.add_incoming(phi, value, block)?;
        // One block has more uses than the phi has operands.
        (0..3).try_for_each(|_| b.add_incoming(other, value, from[7]))?;
    }
    let Value::Instruction(instruction) = phi else { panic!("a phi is an instruction") };
    for step in 0..150 {
        let block = from[step * 7 % 50];
        b.remove_incoming(phi, block)?;
        edges.swap_remove(edges.iter().position(|edge| edge.1 == block).unwrap());
        let expected = edges.iter().flat_map(|&(value, block)| [value, block.into()]);
        assert!(b.view().instruction(instruction)?.operands().iter().eq(expected));
    }
    assert_refused(b.remove_incoming(other, from[0]), "no edge from that block");
    Ok(())
}
