use llvm_context::{LlvmContext, Metadata, NodeKind};

use super::Fixture;

#[test]
fn cycles_and_unfilled_nodes_drop_on_any_thread() {
    let it =
        Fixture::new("!n = !{!0}\n!0 = !{!1, token none}\n!1 = !{!0, !2}\n!2 = distinct !{!2}");
    it.cx.md_tuple(&[it.cx.md_reserve("never filled").unwrap()]).unwrap();
    let report = std::thread::spawn(move || it.cx.teardown().unwrap()).join().unwrap();
    let tuples = report.kind(NodeKind::Tuple);
    // The unfilled node holds its label.
    assert_eq!((tuples.nodes_freed, tuples.references_dropped), (5, 2 + 2 + 1 + 1 + 1));
    assert_eq!(report.modules, 1);
}

#[test]
fn kinds_that_use_others_are_freed_first_and_types_last() {
    use NodeKind::*;
    let cx = LlvmContext::new();
    cx.md_tuple::<Metadata>(&[]).unwrap();
    let report = cx.teardown().unwrap();
    let place = |kind| report.kinds.iter().position(|it| it.kind == kind).unwrap();
    let last_user =
        [DebugNode, Tuple, Expression, Array, Struct, Vector].map(place).into_iter().max();
    let rest = [Zero, Null, Undef, InlineAsm, Int, Float, String, Type].map(place);
    assert!(rest.is_sorted() && last_user < Some(rest[0]));
    assert!(report.to_string().contains("metadata tuple"));
}

#[test]
fn a_module_drops_the_references_of_its_bodies() {
    let references = |stores: usize| {
        let body = "  store ptr @f, ptr @f\n".repeat(stores);
        let it = Fixture::new(&format!("define void @f() {{\n{body}  ret void\n}}"));
        it.cx.teardown().unwrap().module_references
    };
    // Each store holds its type and two operands.
    assert_eq!(references(11) - references(1), 30);
}
