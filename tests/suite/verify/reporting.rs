//! Where a fault is reported: at the call that can know it, or else by `verify`, with its place.

use llvm_context::{
    Attribute, DebugField, DebugKind, Error, ErrorKind, FlagBehavior, LlvmContext, ModuleRef,
    Result, dwarf,
};

use crate::checks::{assert_refused, on_small_stack, text_of};

const UNIT: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!{i32 2, !"Debug Info Version", i32 3}}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "a.c", directory: "/")
"#;

/// Calls `look` on all the faults of `module`.
fn with_faults(module: &ModuleRef<'_>, look: impl FnOnce(&[Error])) {
    match module.verify().expect_err("it has no fault").kind() {
        ErrorKind::InvalidModule { faults } => look(faults),
        other => panic!("{other}"),
    }
}

#[test]
fn a_call_that_can_know_refuses_and_changes_nothing() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("m", "@g = global i8 0\ndeclare void @f(ptr)")?)?;
    let [variable, function] = ["g", "f"].map(|name| module.get(name).unwrap().unwrap());
    let (before, node) = (text_of(&module)?, |text| module.parse_metadata(text).unwrap());

    assert_refused(
        module.add_attachment(variable, "associated", node("!{}")),
        "in @g: `!associated`",
    );
    assert_refused(
        module.add_attachment(variable, "dbg", node("!{}")),
        "`DIGlobalVariableExpression`",
    );
    assert_refused(module.add_named_metadata("llvm.ident", &[node("!{}")]), "one string");
    assert_refused(module.add_named_metadata("llvm.dbg.cu", &[node("!{}")]), "compile units");
    assert_refused(module.set_flag(FlagBehavior::Max, "k", node("!{}")), "needs an integer");
    let frames = cx.attribute_set(&[Attribute::string("frame-pointer", "some")])?;
    assert_refused(cx.attribute_list(Some(frames), None, &[]), "`frame-pointer` needs one of");
    let mut ty = cx.debug_node(DebugKind::BasicType);
    assert_refused(ty.set(DebugField::Tag, dwarf::DW_TAG_member)?.build(), "DW_TAG_base_type");
    assert_refused(
        cx.debug_location(1, 1, node("!DISubprogram(spFlags: 0)"), None),
        "a definition",
    );
    assert_eq!(text_of(&module)?, before);

    let mut b = cx.build_function(function)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    let load = b.load(cx.i8_type(), b.argument(0)?)?;
    assert_refused(b.set_attachment(load, "nonnull", Some(node("!{}"))), "load of a pointer");
    assert_refused(
        b.set_attachment(load, "range", Some(node("!{i9 0, i9 2}"))),
        "instruction's type",
    );
    assert_refused(b.set_attachment(load, "tbaa", Some(node("!{}"))), "a base type");
    assert_eq!(b.view().instruction(load.as_instruction().unwrap())?.attachments().count(), 0);
    Ok(())
}

#[test]
fn a_reserved_attachment_is_judged_by_what_it_becomes() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("m", "declare void @f(ptr)")?)?;
    let (function, later) = (module.get("f")?.unwrap(), cx.md_reserve("later")?);
    let mut b = cx.build_function(function)?;
    let entry = b.add_block("")?;
    b.position_at_end(entry)?;
    let load = b.load(cx.i8_type(), b.argument(0)?)?;
    b.set_attachment(load, "range", Some(later))?;
    b.ret_void()?;
    module.attach_body(function, b.finish()?)?;
    assert_refused(text_of(&module), "never filled");

    cx.md_fill_tuple(later, &[cx.md_string("no bound")?])?;
    with_faults(&module, |faults| {
        assert!(matches!(faults[0].kind(), ErrorKind::InvalidAttachment { kind: "range", .. }));
        assert_eq!((faults.len(), faults[0].value()), (1, Some(load)));
    });
    Ok(())
}

#[test]
fn verify_lists_each_fault_once_with_its_place() -> Result<()> {
    let text = r#"
        @g = global i8 0, !dbg !1
        define void @f() !dbg !2 {
          call void @f()
          call void @f()
          ret void, !dbg !DILocation(scope: !2)
        }
        !kept = !{!3, !{!3}}
        !2 = distinct !DISubprogram(name: "f", unit: !0)
        !3 = !DIDerivedType(tag: DW_TAG_typedef, name: "T", file: !1, line: 7, baseType: !1)"#;
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("m", format!("{text}{UNIT}"))?)?;
    let typedef = module.named_metadata("kept")?[0];
    with_faults(&module, |faults| {
        let symbols: Vec<_> = faults.iter().map(Error::symbol).collect();
        assert_eq!(symbols, [Some(&b"g"[..]), Some(b"f"), Some(b"f"), None]);
        assert!(
            faults[2].to_string().starts_with("in @f, `call` (instruction 2 of unnamed block 1)")
        );
        assert_eq!(faults[3].node(), Some(typedef));
        assert!(faults[3].to_string().starts_with("in the `DIDerivedType` T at line 7 of a.c: "));
    });
    assert_refused(module.verify(), "the module has 4 faults:\n  @g is invalid");
    Ok(())
}

#[test]
fn a_replacement_that_breaks_a_rule_is_found() -> Result<()> {
    let mut cx = LlvmContext::new();
    let module =
        cx.parse_module("m", "@a = global i8 0, !associated !{ptr @b}\n@b = global i8 0")?;
    let [a, b] = ["a", "b"].map(|name| cx.module(module).unwrap().get(name).unwrap().unwrap());
    cx.module(module)?.verify()?;
    cx.replace_global(b, a)?;
    cx.collect()?;
    assert_refused(cx.module(module)?.verify(), "its own symbol");
    Ok(())
}

/// `opt` and the linker drop such debug info, while `llvm-as` and `llc` take it.
#[test]
fn a_built_method_of_a_type_with_an_identifier_needs_a_declaration() -> Result<()> {
    let method = r#"!2 = distinct !DISubprogram(unit: !0, scope: !DICompositeType(tag: DW_TAG_class_type, identifier: "T"))"#;
    let cx = LlvmContext::new();
    let read = cx.module(cx.parse_module("m", format!("!kept = !{{!2}}\n{method}{UNIT}"))?)?;
    read.verify()?;
    let built = cx.module(cx.add_module("built"))?;
    for name in ["kept", "llvm.dbg.cu", "llvm.module.flags"] {
        built.add_named_metadata(name, &read.named_metadata(name)?)?;
    }
    assert_refused(built.verify(), "a type with an `identifier`");
    Ok(())
}

#[test]
fn long_chains_need_no_stack_and_circles_end() {
    const LENGTH: usize = 3000;
    let chain = |first: usize, link: &str| -> String {
        let nodes = first..first + LENGTH;
        nodes
            .map(|at| format!("!{at} = {}\n", link.replace("??", &format!("!{}", at + 1))))
            .collect()
    };
    let text = format!(
        "define void @f(ptr %p) !dbg !2 {{
           #dbg_value(i8 0, !DILocalVariable(scope: !10000, type: !30000), !DIExpression(DW_OP_LLVM_fragment, 0, 8), !20000)
           load i8, ptr %p, !dbg !20000, !tbaa !{{!40000, !40000, i64 0}}
           ret void
         }}
         !2 = distinct !DISubprogram(unit: !0)
         {}!13000 = distinct !DILexicalBlock(scope: !2)
         {}!23000 = distinct !DILocation(scope: !10000, inlinedAt: LAST)
         {}!33000 = !DIBasicType(size: 32)
         {}!43000 = !{{!\"root\"}}{UNIT}",
        chain(10_000, "distinct !DILexicalBlock(scope: ??)"),
        chain(20_000, "distinct !DILocation(scope: !10000, inlinedAt: ??)"),
        chain(30_000, "!DIDerivedType(tag: DW_TAG_const_type, baseType: ??)"),
        chain(40_000, "!{!\"t\", ??}"),
    );
    on_small_stack(move || {
        let cx = LlvmContext::new();
        let verify = |last| cx.module(cx.parse_module("m", text.replace("LAST", last))?)?.verify();
        verify("null").unwrap();
        assert_refused(verify("!20000"), "not in the subprogram of this function");
    });
}
