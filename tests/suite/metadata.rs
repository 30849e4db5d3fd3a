//! Tuples, reserved nodes and drafts, through the API.

use std::sync::Barrier;

use llvm_context::{DraftOperand, ErrorKind, LlvmContext, Metadata, MetadataKind, Result};
use proptest::prelude::*;

fn tuple(cx: &LlvmContext, node: Metadata) -> (Vec<Option<Metadata>>, bool) {
    match cx.metadata_kind(node).unwrap() {
        MetadataKind::Tuple { operands, is_distinct } => (operands.to_vec(), is_distinct),
        other => panic!("not a tuple: {other:?}"),
    }
}

macro_rules! assert_refused {
    ($call:expr, $kind:pat) => {
        let error = $call.map(drop).unwrap_err();
        assert!(matches!(error.kind(), $kind), "{error}");
    };
}

#[test]
fn strings_are_keyed_by_bytes() -> Result<()> {
    let cx = LlvmContext::new();
    let texts: [&[u8]; 5] = [b"", b"\0", b"\0\0", b"a\xFF", b"a"];
    for a in texts {
        assert!(matches!(cx.metadata_kind(cx.md_string(a)?)?, MetadataKind::String(b) if a == b));
        for b in texts {
            assert_eq!(cx.md_string(a)? == cx.md_string(b)?, a == b);
        }
    }
    Ok(())
}

#[test]
fn tuples_merge_by_operands_unless_distinct() -> Result<()> {
    let cx = LlvmContext::new();
    let (text, one) = (cx.md_string("x")?, Metadata::from(cx.const_int(cx.i32_type(), 1)?));
    let pair = cx.md_tuple(&[text, one])?;
    assert_eq!(pair, cx.md_tuple(&[Some(text), Some(one)])?);
    assert_ne!(pair, cx.md_tuple(&[one, text])?);
    assert_ne!(pair, cx.md_tuple(&[Some(text), Some(one), None])?);
    assert_ne!(pair, cx.md_distinct_tuple(&[text, one])?);
    assert_ne!(cx.md_distinct_tuple(&[text])?, cx.md_distinct_tuple(&[text])?);
    assert_eq!(tuple(&cx, pair), (vec![Some(text), Some(one)], false));
    assert_eq!(
        tuple(&cx, cx.md_distinct_tuple(&[None, Some(one)])?),
        (vec![None, Some(one)], true)
    );
    Ok(())
}

#[test]
fn metadata_of_a_context_that_is_gone_is_refused() -> Result<()> {
    let foreign = LlvmContext::new().md_reserve("x")?;
    let cx = LlvmContext::new();
    let own = cx.md_reserve("x")?;
    let mut draft = cx.md_draft();
    let node = draft.declare();
    assert_refused!(cx.md_tuple(&[foreign]), ErrorKind::InvalidHandle { .. });
    assert_refused!(cx.md_distinct_tuple(&[foreign]), ErrorKind::InvalidHandle { .. });
    assert_refused!(cx.md_fill_tuple(own, &[foreign]), ErrorKind::InvalidHandle { .. });
    assert_refused!(cx.md_fill_tuple(foreign, &[own]), ErrorKind::InvalidHandle { .. });
    assert_refused!(cx.metadata_kind(foreign), ErrorKind::InvalidHandle { .. });
    assert_refused!(cx.debug_location(1, 1, foreign, None), ErrorKind::InvalidHandle { .. });
    assert_refused!(draft.define_tuple(node, &[foreign]), ErrorKind::InvalidHandle { .. });
    Ok(())
}

#[test]
fn a_reserved_node_is_filled_once_and_keeps_its_users() -> Result<()> {
    let cx = LlvmContext::new();
    let node = cx.md_reserve("later")?;
    let user = cx.md_tuple(&[node])?;
    assert!(matches!(cx.metadata_kind(node)?, MetadataKind::Placeholder { label: b"later" }));
    cx.md_fill_tuple(node, &[user])?;
    assert_eq!(tuple(&cx, node), (vec![Some(user)], true));
    assert_eq!(cx.md_tuple(&[node])?, user);
    assert_refused!(cx.md_fill_tuple(node, &[node]), ErrorKind::AlreadyFilled);
    for never_reserved in [user, cx.md_string("s")?, cx.const_bool(true).into()] {
        assert_refused!(cx.md_fill_tuple(never_reserved, &[node]), ErrorKind::NotReserved);
    }
    Ok(())
}

#[test]
fn racing_threads_get_one_node_and_one_filler_per_key() {
    let (cx, start) = (LlvmContext::new(), Barrier::new(4));
    let race = |cx: LlvmContext| {
        start.wait();
        let claim = |key: u32| {
            let (node, is_new) = cx.md_reserve_by_key(key.to_le_bytes()).unwrap();
            if is_new {
                cx.md_fill_tuple(node, &[node]).unwrap();
            }
            node
        };
        (0..200).map(claim).collect::<Vec<_>>()
    };
    let seen = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| cx.clone()).map(|cx| scope.spawn(|| race(cx)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert!(seen.iter().all(|nodes| *nodes == seen[0]));
    assert!(seen[0].iter().all(|node| tuple(&cx, *node) == (vec![Some(*node)], true)));
}

#[test]
fn writing_a_module_names_an_unfilled_placeholder() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("demo"))?;
    let node = cx.md_reserve("struct Row")?;
    module.add_named_metadata("roots", &[cx.md_tuple(&[node])?])?;
    let error = module.write_text(Vec::new()).unwrap_err();
    assert!(error.to_string().contains("struct Row"), "{error}");
    cx.md_fill_tuple(node, &[node])?;
    module.write_text(Vec::new())
}

#[test]
fn cyclic_and_unfilled_metadata_drops_on_another_thread() -> Result<()> {
    let cx = LlvmContext::new();
    let (looped, unfilled) = (cx.md_reserve("looped")?, cx.md_reserve("unfilled")?);
    cx.md_fill_tuple(looped, &[looped, unfilled])?;
    cx.module(cx.add_module("demo"))?.add_named_metadata("roots", &[looped])?;
    let last = std::thread::spawn(move || tuple(&cx, looped));
    assert_eq!(last.join().unwrap(), (vec![Some(looped), Some(unfilled)], true));
    Ok(())
}

/// Commits uniqued tuples, each a list of the indexes of its operands.
fn commit(cx: &LlvmContext, graph: &[Vec<usize>]) -> Vec<Metadata> {
    let mut draft = cx.md_draft();
    let nodes: Vec<_> = graph.iter().map(|_| draft.declare()).collect();
    for (node, operands) in nodes.iter().zip(graph) {
        let operands: Vec<_> = operands.iter().map(|index| nodes[*index]).collect();
        draft.define_tuple(*node, &operands).unwrap();
    }
    let committed = draft.commit().unwrap();
    nodes.iter().map(|node| committed.get(*node).unwrap()).collect()
}

#[test]
fn a_draft_node_that_is_its_own_operand_turns_distinct() {
    let cx = LlvmContext::new();
    let nodes = commit(&cx, &[vec![0], vec![0]]);
    assert_eq!(tuple(&cx, nodes[0]), (vec![Some(nodes[0])], true));
    assert_eq!(tuple(&cx, nodes[1]), (vec![Some(nodes[0])], false));
}

#[test]
fn cycles_of_one_shape_stay_apart() {
    let cx = LlvmContext::new();
    let cycle = [vec![1], vec![0, 0]];
    assert_ne!(commit(&cx, &cycle), commit(&cx, &cycle));
}

#[test]
fn a_draft_takes_a_long_chain_and_a_long_cycle() {
    const LENGTH: usize = 40_000;
    for last in [vec![], vec![0]] {
        let cx = LlvmContext::new();
        let mut graph: Vec<_> = (1..LENGTH).map(|next| vec![next]).collect();
        graph.push(last);
        let nodes = commit(&cx, &graph);
        assert!(nodes.windows(2).all(|pair| tuple(&cx, pair[0]).0 == [Some(pair[1])]));
    }
}

#[test]
fn a_misused_draft_says_how() -> Result<()> {
    let cx = LlvmContext::new();
    let (mut draft, mut other) = (cx.md_draft(), cx.md_draft());
    let (first, _undefined, stranger) = (draft.declare(), draft.declare(), other.declare());
    assert_refused!(draft.define_tuple(first, &[stranger]), ErrorKind::DraftNodeOutsideItsDraft);
    assert_refused!(draft.define_tuple(stranger, &[first]), ErrorKind::DraftNodeOutsideItsDraft);
    draft.define_tuple(first, &[DraftOperand::Null])?;
    assert_refused!(
        draft.define_tuple(first, &[first]),
        ErrorKind::RedefinedDraftNode { index: 0 }
    );
    assert_refused!(draft.commit(), ErrorKind::UndefinedDraftNode { index: 1 });
    Ok(())
}

proptest! {
    /// Whatever the cycles, each node has the operands that it was given, and a uniqued one is the
    /// node that those operands intern to.
    #[test]
    fn a_committed_draft_is_canonical(
        graph in (1..12usize).prop_flat_map(|size| {
            prop::collection::vec(prop::collection::vec(0..size, 0..3), size)
        })
    ) {
        let cx = LlvmContext::new();
        let nodes = commit(&cx, &graph);
        for (node, operands) in nodes.iter().zip(&graph) {
            let operands: Vec<_> = operands.iter().map(|index| Some(nodes[*index])).collect();
            let (stored, is_distinct) = tuple(&cx, *node);
            prop_assert_eq!(&stored, &operands);
            prop_assert_eq!(is_distinct, operands.contains(&Some(*node)));
            prop_assert!(is_distinct || cx.md_tuple(&operands).unwrap() == *node);
        }
    }
}

#[test]
fn a_draft_keeps_distinct_tuples_apart() -> Result<()> {
    let cx = LlvmContext::new();
    let (text, mut draft) = (cx.md_string("s")?, cx.md_draft());
    let nodes = [draft.declare(), draft.declare()];
    nodes.iter().try_for_each(|node| draft.define_distinct_tuple(*node, &[text]))?;
    let committed = draft.commit()?;
    assert_ne!(committed.get(nodes[0])?, committed.get(nodes[1])?);
    assert_ne!(committed.get(nodes[0])?, cx.md_tuple(&[text])?);
    Ok(())
}
