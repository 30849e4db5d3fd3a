//! Strings, tuples, debug nodes, reserved nodes and drafts.

use llvm_context::{
    DebugKind, DebugNodeBuilder, DebugValue, DraftNode, DraftOperand, LlvmContext, dwarf,
};

use crate::choices::{Choices, Outcome, show};

pub fn make(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let operands = |c: &mut Choices<'_>| c.list(|c| c.maybe(Choices::node));
    let node = match c.below(14) {
        0 => cx.md_string(c.name())?,
        1 => c.constant().into(),
        2 => cx.md_tuple(&operands(c))?,
        3 => cx.md_distinct_tuple(&operands(c))?,
        4 => cx.md_reserve(c.name())?,
        5 => cx.md_reserve_by_key(c.name())?.0,
        6 => return cx.md_fill_tuple(c.node(), &operands(c)),
        7 => {
            let (line, column) = (c.number() as u32, c.number() as u32);
            cx.debug_location(line, column, c.node(), c.maybe(Choices::node))?
        }
        8 => cx.debug_expression(&c.list(|c| match c.flag() {
            true => c.one_of(&[dwarf::DW_OP_plus_uconst, dwarf::DW_OP_LLVM_fragment]),
            false => c.number(),
        }))?,
        9 => debug_node(cx, c, &[]).build()?,
        10 => debug_node(cx, c, &[]).build_distinct()?,
        11 => return debug_node(cx, c, &[]).fill(c.node()),
        12 => {
            let old = c.node();
            let mut copy = cx.edit_debug_node(old)?;
            set_fields(&mut copy, cx.debug_kind(old)?.expect("a debug node"), c, &[]);
            copy.build()?
        }
        _ => return draft(cx, c),
    };
    c.metadata.push(node);
    Ok(())
}

fn debug_node<'cx>(
    cx: &'cx LlvmContext,
    c: &mut Choices<'_>,
    drafted: &[DraftNode],
) -> DebugNodeBuilder<'cx> {
    let kind = c.one_of(DebugKind::ALL);
    let mut node = cx.debug_node(kind);
    set_fields(&mut node, kind, c, drafted);
    node
}

/// Carries on after a refused value, since the builder must stay usable.
fn set_fields(
    node: &mut DebugNodeBuilder<'_>,
    kind: DebugKind,
    c: &mut Choices<'_>,
    drafted: &[DraftNode],
) {
    for field in kind.fields() {
        let value = match c.below(10) {
            1 => DebugValue::Null,
            2 => c.flag().into(),
            3 => c.number().into(),
            4 => (-i128::from(c.number())).into(),
            5 => c.name().into(),
            6 => c.node().into(),
            7 if !drafted.is_empty() => c.one_of(drafted).into(),
            _ => continue,
        };
        show(node.set(field, value).map(drop));
    }
}

fn draft(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let mut draft = cx.md_draft();
    let nodes = c.list(|_| draft.declare());
    for &node in &nodes {
        let operands = c.list(|c| match c.flag() {
            true => DraftOperand::from(c.one_of(&nodes)),
            false => c.maybe(Choices::node).into(),
        });
        show(match c.below(4) {
            0 => draft.define_tuple(node, &operands),
            1 => draft.define_distinct_tuple(node, &operands),
            2 => draft.define(node, &debug_node(cx, c, &nodes)),
            _ => draft.define_distinct(node, &debug_node(cx, c, &nodes)),
        });
    }
    let committed = draft.commit()?;
    for node in nodes {
        c.metadata.push(committed.get(node).expect("a commit gives every node"));
    }
    Ok(())
}
