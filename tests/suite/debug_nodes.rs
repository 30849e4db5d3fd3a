//! Debug nodes, through the API.

use llvm_context::{
    DebugField as Field, DebugFlags, DebugKind as Kind, DebugNode, DebugValue, LlvmContext,
    Metadata, MetadataKind, Result, dwarf,
};

fn view(cx: &LlvmContext, node: Metadata) -> DebugNode<'_> {
    match cx.metadata_kind(node).unwrap() {
        MetadataKind::Debug(node) => node,
        other => panic!("not a debug node: {other:?}"),
    }
}

fn message<T>(result: Result<T>) -> String {
    result.map(drop).unwrap_err().to_string()
}

fn function(cx: &LlvmContext) -> Metadata {
    cx.debug_node(Kind::Subprogram).build_distinct().unwrap()
}

#[test]
fn both_ways_to_a_location_give_one_node() -> Result<()> {
    let cx = LlvmContext::new();
    let scope = function(&cx);
    for caller in [None, Some(cx.debug_location(1, 1, scope, None)?)] {
        for line in [0, 1, (1 << 20) - 1, 1 << 20, u32::MAX] {
            for column in [0, 4095, 4096, 65_535] {
                let location = cx.debug_location(line, column, scope, caller)?;
                let mut node = cx.debug_node(Kind::Location);
                node.set(Field::Line, line)?.set(Field::Column, column)?;
                node.set(Field::Scope, scope)?.set(Field::InlinedAt, caller)?;
                assert_eq!(node.build()?, location);
                assert_eq!(view(&cx, location).get(Field::Line), Some(line.into()));
                assert_eq!(view(&cx, location).get(Field::Column), Some(column.into()));
            }
        }
    }
    Ok(())
}

#[test]
fn a_faulty_field_is_an_error_that_names_it() -> Result<()> {
    let cx = LlvmContext::new();
    let (scope, text) = (function(&cx), cx.md_string("x")?);
    let set = |kind, field, value: DebugValue<'_>| message(cx.debug_node(kind).set(field, value));
    let cases = [
        (set(Kind::File, Field::Line, 1.into()), "`DIFile` has no field `line`"),
        (set(Kind::Label, Field::Line, (-1).into()), "from 0 to 4294967295, not -1"),
        (set(Kind::Label, Field::Name, 1.into()), "`name` of `DILabel` must be a string"),
        (set(Kind::Label, Field::File, scope.into()), "`file` of `DILabel` must be DIFile"),
        (set(Kind::BasicType, Field::Tag, dwarf::DW_ATE_float.into()), "a DW_TAG code"),
        (set(Kind::Location, Field::Scope, DebugValue::Null), "neither null nor empty"),
        (message(cx.debug_location(1, 65_536, scope, None)), "from 0 to 65535, not 65536"),
        (message(cx.debug_location(1, 1, text, None)), "a subprogram or a lexical block"),
        (message(cx.debug_location(1, 1, scope, Some(scope))), "`inlinedAt`"),
        (message(cx.debug_node(Kind::File).build()), "needs the field `filename`"),
        (message(cx.debug_node(Kind::AssignId).build()), "must be distinct"),
        (message(cx.debug_node(Kind::Subprogram).build()), "must be distinct"),
        (message(cx.edit_debug_node(text)), "not a debug node"),
    ];
    for (message, expected) in cases {
        assert!(message.contains(expected), "{message}");
    }
    Ok(())
}

#[test]
fn a_field_at_its_default_is_the_same_as_none() -> Result<()> {
    let cx = LlvmContext::new();
    let mut node = cx.debug_node(Kind::DerivedType);
    node.set(Field::Tag, dwarf::DW_TAG_pointer_type)?.set(Field::BaseType, DebugValue::Null)?;
    let plain = node.build()?;
    node.set(Field::Name, "")?.set(Field::Line, 0)?.set(Field::Size, 0)?;
    assert_eq!(node.set(Field::Flags, DebugFlags::empty())?.build()?, plain);
    assert_ne!(node.set(Field::DwarfAddressSpace, 0)?.build()?, plain);
    assert_eq!(node.set(Field::DwarfAddressSpace, DebugValue::Null)?.build()?, plain);
    Ok(())
}

#[test]
fn an_edited_copy_leaves_the_original() -> Result<()> {
    let cx = LlvmContext::new();
    let mut node = cx.debug_node(Kind::Generic);
    node.set(Field::Tag, dwarf::DW_TAG_label)?.set_operands(&[None, Some(function(&cx))])?;
    let original = node.build()?;
    assert_eq!(cx.edit_debug_node(original)?.build()?, original);
    let copy = cx.edit_debug_node(original)?.set(Field::Header, "h")?.build()?;
    assert_eq!(copy, node.set(Field::Header, "h")?.build()?);
    assert_eq!(view(&cx, original).get(Field::Header), Some("".into()));
    assert_eq!(view(&cx, copy).operands().len(), 2);
    Ok(())
}

#[test]
fn a_node_with_a_draft_operand_is_built_only_by_that_draft() -> Result<()> {
    let cx = LlvmContext::new();
    let (mut draft, mut other) = (cx.md_draft(), cx.md_draft());
    let (scope, inner, stranger) = (draft.declare(), draft.declare(), other.declare());
    let mut node = cx.debug_node(Kind::Namespace);
    node.set(Field::Scope, scope)?;
    assert!(message(node.build()).contains("only in the draft"));
    assert!(message(other.define(stranger, &node)).contains("only in the draft"));
    draft.define(inner, &node)?;
    draft.define_distinct(scope, &cx.debug_node(Kind::Subprogram))?;
    let nodes = draft.commit()?;
    assert_eq!(node.set(Field::Scope, nodes.get(scope)?)?.build()?, nodes.get(inner)?);
    Ok(())
}

#[test]
fn an_expression_keeps_its_elements() -> Result<()> {
    let cx = LlvmContext::new();
    let elements = [dwarf::DW_OP_constu, u64::MAX, dwarf::DW_OP_plus_uconst, 0];
    assert!(view(&cx, cx.debug_expression(&elements)?).elements().eq(elements));
    assert!(cx.debug_expression(&[dwarf::DW_OP_stack_value, dwarf::DW_OP_deref]).is_err());
    Ok(())
}

#[test]
fn an_expression_is_never_distinct() -> Result<()> {
    let cx = LlvmContext::new();
    let (empty, mut draft) = (cx.debug_node(Kind::Expression), cx.md_draft());
    let slot = draft.declare();
    let outcomes = [
        empty.build_distinct().map(drop),
        empty.fill(cx.md_reserve("expression")?),
        draft.define_distinct(slot, &empty),
    ];
    assert!(outcomes.map(message).iter().all(|it| it.contains("cannot be distinct")));
    let read = cx.module(cx.add_module("m"))?.parse_metadata("!0 = distinct !DIExpression()")?;
    assert_eq!(read, empty.build()?);
    Ok(())
}
