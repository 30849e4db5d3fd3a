use llvm_context::{Constant, ErrorKind, LlvmContext, Metadata, NodeKind};

use super::{Fixture, on_small_stack, text_of};

#[test]
fn an_imported_module_prints_the_same_and_outlives_its_source() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let files =
        root.join("tests/conformance/exact").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cx = LlvmContext::new();
    for path in files
        .filter(|path| path.extension().unwrap() == "ll")
        .chain([root.join("examples/sample.ll")])
    {
        let source = Fixture::new(&std::fs::read_to_string(&path).unwrap());
        let (expected, copy) = (source.text(), cx.import(&source.cx, source.module).unwrap());
        drop(source);
        assert_eq!(text_of(&cx, copy), expected, "{}", path.display());
    }
}

#[test]
fn one_importer_copies_what_values_share_once() {
    let source = Fixture::new(
        "%T = type { i8 }\n@a = global %T { i8 1 }\n!n = !{!0, !1}\n!0 = distinct !{!1}\n!1 = !{!0}",
    );
    let (cx, nodes) = (LlvmContext::new(), source.named("n"));
    let value = source.cx.symbol(source.global("a")).unwrap().initializer.unwrap();
    let mut importer = cx.importer(&source.cx);
    let copy = importer.import(value).unwrap();
    assert_eq!(
        importer.import(source.cx.type_of(value).unwrap()).unwrap(),
        cx.type_of(copy).unwrap()
    );
    let [distinct, uniqued] = [0, 1].map(|index| importer.import(nodes[index]).unwrap());
    assert_eq!(cx.md_tuple(&[distinct]).unwrap(), uniqued);
    assert!(cx.modules().is_empty());
}

#[test]
fn a_mapped_global_stands_in_for_its_module() {
    let source = Fixture::new(
        "%T = type { <2 x ptr> }\n@a = external global i8\n@b = external global i8\n@v = global %T { <2 x ptr> <ptr @a, ptr @b> }",
    );
    let target = Fixture::new("@here = external global i8");
    let mut importer = target.cx.importer(&source.cx);
    for name in ["a", "b"] {
        importer.map_global(source.global(name), target.global("here")).unwrap();
    }
    let copy = importer
        .import(source.cx.symbol(source.global("v")).unwrap().initializer.unwrap())
        .unwrap();
    let lanes = target.cx.const_vector(&[target.global("here").into(); 2]).unwrap();
    assert_eq!(target.cx.const_element(copy, 0).unwrap(), lanes);
    assert_eq!(target.cx.modules(), [target.module]);
}

#[test]
fn a_failed_import_leaves_no_module_behind() {
    let source = Fixture::new("@gone = external global i8\n@kept = external global i8");
    let globals = ["gone", "kept"].map(|name| source.global(name));
    let table = source.cx.const_array(source.cx.ptr_type(), &globals.map(Constant::from)).unwrap();
    source.cx.erase_global(globals[0]).unwrap();
    let cx = LlvmContext::new();
    assert!(matches!(cx.import(&source.cx, table).unwrap_err().kind(), ErrorKind::ErasedGlobal));
    assert!(cx.modules().is_empty());
}

#[test]
fn deep_values_are_imported_without_recursion() {
    on_small_stack(|| {
        let (source, cx) = (LlvmContext::new(), LlvmContext::new());
        let wrap = |inner, _| source.const_array(source.type_of(inner).unwrap(), &[inner]).unwrap();
        let array = (0..30_000).fold(source.const_bool(true), wrap);
        let top =
            (0..30_000).fold(Metadata::from(array), |below, _| source.md_tuple(&[below]).unwrap());
        cx.import(&source, top).unwrap();
        let report = cx.teardown().unwrap();
        assert_eq!(
            [NodeKind::Array, NodeKind::Tuple].map(|kind| report.kind(kind).nodes_freed),
            [30_000; 2]
        );
    });
}
