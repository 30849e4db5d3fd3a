//! What a replacement leaves for the calls that come after it.

use llvm_context::{DebugField, DebugKind, ErrorKind, LlvmContext, MetadataKind};

use super::Fixture;
use crate::checks::assert_refused;

#[test]
fn a_private_constant_is_found_by_what_its_content_has_become() {
    let mut it = Fixture::new("@old = external global i8\n@new = external global i8");
    let (old, new) = (it.global("old"), it.global("new"));
    let contents = [old.into(), it.cx.const_array(it.cx.ptr_type(), &[old.into()]).unwrap()];
    // The array merges into this one.
    it.cx.const_array(it.cx.ptr_type(), &[new.into()]).unwrap();
    let holders = |it: &Fixture| {
        contents.map(|content| it.cx.module(it.module).unwrap().private_constant(content).unwrap())
    };
    let before = holders(&it);
    it.cx.replace_global(old, new).unwrap();
    assert_eq!(holders(&it), before);
}

#[test]
fn a_fold_past_its_limit_does_not_leave_a_replacement_half_done() {
    let text = |address: &str| {
        format!("@after = global [2 x ptr] [ptr {address}, ptr @after]\n@keep = external global i8")
    };
    let mut it = Fixture::new(&format!("@old = external global i8\n{}", text("@old")));
    let module = it.cx.module(it.module).unwrap();
    let wide = "<70000 x i32> insertelement (<70000 x i32> zeroinitializer, i32 1, \
                i64 ptrtoint (ptr @old to i64))";
    let wide = it.cx.track(module.parse_constant(wide).unwrap()).unwrap();
    let (old, null) = (it.global("old"), it.cx.const_zero(it.cx.ptr_type()).unwrap());
    it.cx.replace_global(old, null).unwrap();
    it.cx.collect().unwrap();
    it.is_now(&text("null"));
    assert!(it.cx.display(wide.get().unwrap()).to_string().ends_with("i32 1, i64 0)"));
}

#[test]
fn a_debug_node_that_loses_a_global_equals_one_that_never_had_it() {
    let mut it = Fixture::new("@g = external global i8");
    let global = it.global("g");
    let mut nodes = Vec::new();
    for &kind in DebugKind::ALL {
        let mut plain = it.cx.debug_node(kind);
        // Each kind has its own required fields.
        _ = plain.set(DebugField::Tag, llvm_context::dwarf::DW_TAG_member).is_ok();
        _ = plain.set(DebugField::BaseType, None::<llvm_context::Metadata>).is_ok();
        _ = plain.set(DebugField::Value, None::<llvm_context::Metadata>).is_ok();
        let Ok(without) = plain.build() else { continue };
        let Ok(MetadataKind::Debug(node)) = it.cx.metadata_kind(without) else { continue };
        for (field, _) in node.fields() {
            let mut copy = it.cx.edit_debug_node(without).unwrap();
            let address = llvm_context::Constant::from(global);
            nodes
                .extend(copy.set(field, address).and_then(|it| it.build()).map(|it| (it, without)));
        }
    }
    assert!(nodes.len() >= 2);
    it.cx.discard_globals(&[global]).unwrap();
    for (node, without) in nodes {
        assert_eq!(it.cx.current(node).unwrap(), without, "{}", it.cx.display(node));
    }
}

#[test]
fn a_discarded_function_has_no_block_addresses() {
    let mut it = Fixture::new("declare void @f()");
    let function = it.global("f");
    it.cx.discard_globals(&[function]).unwrap();
    let error = it.cx.const_block_address(function, "target").unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ErasedGlobal));
}

#[test]
fn a_variable_cannot_replace_the_function_of_a_dso_local_equivalent() {
    let text = "declare void @f()\n@v = global ptr dso_local_equivalent @f";
    let mut it = Fixture::new(text);
    let (function, variable) = (it.global("f"), it.global("v"));
    assert_refused(it.cx.replace_global(function, variable), "`dso_local_equivalent`");
    it.is_now(text);
}

#[test]
fn an_imported_module_has_its_replacements_and_block_addresses() {
    let text = |callee: &str| {
        format!(
            "@table = global [2 x ptr] [ptr blockaddress(@f, %next), ptr {callee}]
             declare void @new()
             define void @f() {{
               indirectbr ptr blockaddress(@f, %next), [label %next]
             next:
               call void {callee}() [\"tag\"(ptr {callee})], !note !{{ptr {callee}}}
               ret void
             }}"
        )
    };
    let mut source = Fixture::new(&format!("declare void @old()\n{}", text("@old")));
    let (old, new) = (source.global("old"), source.global("new"));
    source.cx.replace_global(old, new).unwrap();
    let mut it = Fixture::new("@other = global [1 x ptr] [ptr @other]");
    it.module = it.cx.import(&source.cx, source.module).unwrap();
    drop(source);
    it.cx.collect().unwrap();
    it.is_now(&text("@new"));
}

/// The module as text and as bitcode.
fn written(it: &Fixture) -> (String, Vec<u8>) {
    let mut bitcode = Vec::new();
    it.cx.module(it.module).unwrap().write_bitcode(&mut bitcode).unwrap();
    (it.text(), bitcode)
}

/// Gives each named declaration a new global, by way of a replacement.
fn renew_declarations(it: &mut Fixture) {
    let module = it.cx.module(it.module).unwrap();
    let snapshot = module.snapshot().unwrap();
    let mut pairs = Vec::new();
    for entry in snapshot.all_symbols().filter(|it| it.is_declaration() && !it.name().is_empty()) {
        module.rename(entry.global(), "").unwrap();
        let new = module.add(&entry.symbol()).unwrap();
        for (kind, node) in entry.attachments() {
            module.add_attachment(new, kind, node).unwrap();
        }
        pairs.push((entry.global(), new));
    }
    pairs.into_iter().for_each(|(old, new)| it.cx.replace_global(old, new).unwrap());
}

#[test]
fn a_module_is_written_the_same_whatever_its_context_has_been_through() {
    for (path, text) in crate::conformance::inputs("exact") {
        let read = |cx: &LlvmContext| cx.parse_module("a.ll", &text).unwrap();
        let sort = |it: &Fixture| it.cx.module(it.module).unwrap().sort_symbols().unwrap();
        let cx = LlvmContext::new();
        let mut it = Fixture { module: read(&cx.clone()), cx };
        sort(&it);
        let expected = written(&it);

        renew_declarations(&mut it);
        let mut copy = Fixture::new("@other = global [1 x ptr] [ptr @other]");
        copy.module = copy.cx.import(&it.cx, it.module).unwrap();
        for it in [&mut copy, &mut it] {
            it.cx.collect().unwrap();
            sort(it);
            assert!(written(it) == expected, "{path:?}, after a collection");
            // A parked owner's arenas are gone, and the ids of what was freed are given out again.
            let second = read(&it.cx.clone());
            it.cx.remove_module(std::mem::replace(&mut it.module, second)).unwrap();
            it.cx.collect().unwrap();
            read(&it.cx);
            sort(it);
            assert!(written(it) == expected, "{path:?}, read again");
        }
    }
}
