//! All for which LLVM drops a module's debug info.

use super::{Rule, test_rules};

const NODES: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!99}
!99 = !{i32 2, !"Debug Info Version", i32 3}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = distinct !DISubprogram(name: "f", file: !1, unit: !0)
!3 = distinct !DISubprogram(name: "g", file: !1, unit: !0, keyInstructions: true)
!4 = !DILocation(line: 1, scope: !DILexicalBlock(scope: !2, file: !1))
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 1, scope: !3, inlinedAt: !4)
!7 = !DILocalVariable(name: "in_g", scope: !3)
!8 = !DISubprogram(name: "declared", spFlags: 0)
!9 = !DILocalVariable(name: "a", arg: 1, scope: !2, type: !DIDerivedType(tag: DW_TAG_typedef, baseType: !11))
!10 = !DILocalVariable(name: "b", arg: 1, scope: !2, type: !11, flags: DIFlagArtificial)
!11 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!12 = !DIGlobalVariable(name: "v", type: !11)
!13 = !DIDerivedType(tag: DW_TAG_member, baseType: !11)
!14 = distinct !DIAssignID()
"#;

mod nodes {
    use super::*;

    test_rules!(RULES, NODES);

    macro_rules! node {
        ($node:literal) => {
            concat!("!kept = !{!50}\n!50 = ", $node)
        };
    }

    macro_rules! unit {
        ($fields:literal) => {
            concat!(
                "!llvm.dbg.cu = !{!50}\n!50 = distinct !DICompileUnit(language: DW_LANG_C11, ",
                $fields,
                ")"
            )
        };
    }

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        (node!("!DILocation(scope: ??)"), "!1", "!2", "a subprogram or a lexical block"),
        (node!("!DILocation(scope: ??)"), "!8", "!2", "a definition"),
        (node!("!DILocation(scope: !2, inlinedAt: ??)"), "!2", "!4", "`inlinedAt`"),
        (node!("!DIExpression(DW_OP_constu??)"), "", ", 1", "lacks an argument"),
        (node!("!GenericDINode(tag: ??)"), "0", "3", "other than zero"),
        (node!("!DISubrange(count: 1, ??: 2)"), "upperBound", "lowerBound", "absent when `count` is set"),
        (node!("!DISubrange(stride: ??)"), "!11", "!12", "`stride`"),
        (node!("!DISubrange(count: i8 ??)"), "-2", "-1", "at least -1"),
        (node!("!DIGenericSubrange(lowerBound: 0, ??: 1)"), "count", "stride", "needs the field `stride`"),
        (node!("!DIGenericSubrange(stride: 1, ??: 1)"), "count", "lowerBound", "needs the field `lowerBound`"),
        (node!("!DISubrangeType(baseType: ??)"), "!1", "!11", "`baseType`"),
        (node!("!DISubrangeType(??: !13)"), "bias", "lowerBound", "`bias`"),
        (node!("!DISubrangeType(size: ??)"), "!12", "8", "a constant"),
        (node!("!DIBasicType(tag: DW_TAG_??)"), "member", "unspecified_type", "one of DW_TAG_base_type"),
        (node!("!DIBasicType(size: ??)"), "!12", "8", "a constant"),
        (node!("!DIFixedPointType(encoding: DW_ATE_??)"), "signed", "signed_fixed", "`encoding`"),
        (node!("!DIFixedPointType(encoding: DW_ATE_signed_fixed, kind: ??, factor: 2)"), "Rational", "Binary", "`factor`"),
        (node!("!DIFixedPointType(encoding: DW_ATE_signed_fixed, kind: ??, numerator: 2)"), "Binary", "Rational", "`numerator`"),
        (node!("!DIStringType(tag: DW_TAG_??)"), "base_type", "string_type", "must be DW_TAG_string_type"),
        (node!("!DIDerivedType(tag: DW_TAG_??, baseType: null)"), "array_type", "friend", "`tag`"),
        (node!("!DIDerivedType(tag: DW_TAG_variable, baseType: null, flags: ??)"), "0", "DIFlagStaticMember", "DIFlagStaticMember"),
        (node!("!DIDerivedType(tag: DW_TAG_typedef, baseType: ??)"), "!1", "!11", "must be a type"),
        (node!("!DIDerivedType(tag: DW_TAG_typedef, baseType: null, scope: ??)"), "!\"s\"", "!1", "must be a scope"),
        (node!("!DIDerivedType(tag: DW_TAG_typedef, baseType: null, file: ??)"), "!0", "!1", "must be DIFile"),
        (node!("!DIDerivedType(tag: DW_TAG_member, baseType: null, size: ??)"), "!11", "!12", "`size`"),
        (node!("!DIDerivedType(tag: DW_TAG_ptr_to_member_type, baseType: null, extraData: ??)"), "i8 0", "!11", "must be a type"),
        (node!("!DIDerivedType(tag: DW_TAG_template_alias, baseType: null, extraData: ??)"), "!11", "!{}", "a tuple of template"),
        (node!("!DIDerivedType(tag: DW_TAG_member, baseType: null, extraData: !{??})"), "", "i8 0", "a tuple of one constant"),
        (node!("!DIDerivedType(tag: DW_TAG_set_type, baseType: !DIBasicType(encoding: DW_ATE_??))"), "float", "boolean", "in a set"),
        (node!("!DIDerivedType(tag: DW_TAG_??, baseType: null, dwarfAddressSpace: 0)"), "typedef", "pointer_type", "a pointer or a reference"),
        (node!("!DICompositeType(tag: DW_TAG_??)"), "pointer_type", "namelist", "`tag`"),
        (node!("!DICompositeType(tag: DW_TAG_class_type, vtableHolder: ??)"), "!1", "!11", "`vtableHolder`"),
        (node!("!DICompositeType(tag: DW_TAG_class_type, elements: ??)"), "!13", "!{!13}", "must be a tuple"),
        (node!("!DICompositeType(tag: DW_TAG_class_type, elements: !{??})"), "null", "!13", "no null"),
        (node!("!DICompositeType(tag: DW_TAG_class_type, templateParams: !{??})"), "!11", "!DITemplateTypeParameter(type: !11)", "template parameters"),
        (node!("!DICompositeType(tag: DW_TAG_class_type, flags: DIFlagTypePassByValue | ??)"), "DIFlagTypePassByReference", "DIFlagPublic", "one way of passing"),
        (node!("!DICompositeType(tag: DW_TAG_class_type, flags: ??)"), "DIFlagReservedBit4", "0", "without `DIFlagReservedBit4`"),
        (node!("!DICompositeType(tag: DW_TAG_array_type, baseType: ??)"), "null", "!11", "needs the field `baseType`"),
        (node!("!DICompositeType(tag: DW_TAG_array_type, baseType: !11, flags: DIFlagVector, elements: !{??})"), "!13", "!DISubrange(count: 2)", "one subrange"),
        (node!("!DICompositeType(tag: DW_TAG_??, discriminator: !13)"), "union_type", "variant_part", "`discriminator`"),
        (node!("!DICompositeType(tag: DW_TAG_??, baseType: !11, rank: 2)"), "union_type", "array_type", "`rank`"),
        (node!("!DICompositeType(tag: DW_TAG_??, baseType: !11, allocated: !12)"), "union_type", "array_type", "`allocated`"),
        (node!("!DISubroutineType(types: !{null, ??})"), "!1", "!11", "a list of types"),
        (node!("!DISubroutineType(types: null, flags: DIFlagLValueReference | ??)"), "DIFlagRValueReference", "DIFlagPublic", "one kind of reference"),
        (node!("!DIFile(filename: \"\", directory: \"\", checksumkind: CSK_??, checksum: \"0123456789abcdef0123456789ABCDEF\")"), "SHA1", "MD5", "40 hexadecimal"),
        (node!("!DIFile(filename: \"\", directory: \"\", checksumkind: CSK_MD5, checksum: \"0123456789abcdef0123456789ABCDE??\")"), "G", "F", "32 hexadecimal"),
        (unit!("file: ??"), "!11", "!1", "must be DIFile"),
        (unit!("file: !DIFile(filename: \"??\", directory: \"\")"), "", "a", "name is not empty"),
        (unit!("file: !1, enums: !{!DICompositeType(tag: DW_TAG_??_type)}"), "union", "enumeration", "a list of enumerations"),
        (unit!("file: !1, retainedTypes: !{!11, ??}"), "!2", "!8", "declarations of subprograms"),
        (unit!("file: !1, globals: !{??}"), "!12", "!DIGlobalVariableExpression(var: !12, expr: !DIExpression())", "`globals`"),
        (unit!("file: !1, imports: !{??}"), "null", "", "`imports`"),
        (unit!("file: !1, macros: !{??}"), "!1", "!DIMacroFile(file: !1)", "a list of macros"),
        (node!("distinct !DICompileUnit(language: DW_LANG_C11, file: !1)\n??"), "", "!llvm.dbg.cu = !{!50}", "`!llvm.dbg.cu` must list it"),
        (node!("distinct !DISubprogram(unit: ??)"), "null", "!0", "needs the field `unit`"),
        (node!("distinct !DISubprogram(unit: !0, line: 1, file: ??)"), "null", "!1", "when there is no `file`"),
        (node!("distinct !DISubprogram(unit: !0, type: ??)"), "!11", "!DISubroutineType(types: null)", "must be DISubroutineType"),
        (node!("distinct !DISubprogram(unit: !0, declaration: ??)"), "!2", "!8", "no definition"),
        (node!("distinct !DISubprogram(unit: !0, thrownTypes: !{??})"), "null", "!11", "a list of types"),
        (node!("distinct !DISubprogram(unit: !0, retainedNodes: !{??})"), "!11", "!DILabel(scope: !50, name: \"l\", file: !1, line: 1)", "local variables, labels"),
        (node!("distinct !DISubprogram(unit: !0, retainedNodes: !{!DILocalVariable(scope: !DILexicalBlock(scope: ??))})"), "!2", "!50", "in this subprogram"),
        (node!("!DISubprogram(spFlags: 0, unit: ??)"), "!0", "null", "absent in a declaration"),
        (node!("!DISubprogram(spFlags: 0, declaration: ??)"), "!8", "null", "absent in a declaration"),
        (node!("!DISubprogram(spFlags: 0, flags: ??)"), "DIFlagAllCallsDescribed", "0", "in a declaration"),
        (node!("!DILexicalBlock(scope: !2, line: ??, column: 1)"), "0", "1", "zero when `line` is"),
        (node!("!DILexicalBlockFile(scope: ??, discriminator: 0)"), "!8", "!2", "a definition"),
        (node!("!DICommonBlock(scope: !2, declaration: ??)"), "!11", "!12", "`declaration`"),
        (node!("!DINamespace(scope: ??)"), "!12", "null", "must be a scope"),
        (node!("!DIMacro(type: DW_MACINFO_??, name: \"M\")"), "start_file", "undef", "`type`"),
        (node!("!DIMacro(type: DW_MACINFO_define, name: \"??\")"), "", "M", "needs the field `name`"),
        (node!("!DIMacroFile(file: !1, nodes: !{??})"), "!1", "", "a list of macros"),
        (node!("!DIModule(scope: null, name: \"??\")"), "", "M", "needs the field `name`"),
        (node!("!DITemplateTypeParameter(type: ??)"), "!1", "null", "must be a type"),
        (node!("!DITemplateValueParameter(tag: DW_TAG_??, value: null)"), "member", "GNU_template_parameter_pack", "`tag`"),
        (node!("!DIGlobalVariable(name: \"v\", isDefinition: ??)"), "true", "false", "needs the field `type`"),
        (node!("!DIGlobalVariable(name: \"v\", type: !11, declaration: ??)"), "!12", "!13", "`declaration`"),
        (node!("!DILocalVariable(scope: ??)"), "!0", "!8", "a subprogram or a lexical block"),
        (node!("!DILocalVariable(scope: !2, type: ??)"), "!DISubroutineType(types: null)", "!11", "use a pointer"),
        (node!("!DILabel(scope: !2, name: \"l\", file: ??, line: 1)"), "!2", "!1", "must be DIFile"),
        (node!("!DIGlobalVariableExpression(var: ??, expr: !DIExpression())"), "null", "!12", "needs the field `var`"),
        (node!("!DIGlobalVariableExpression(var: !12, expr: !DIExpression(DW_OP_LLVM_fragment, ??, 16))"), "17", "16", "past the end"),
        (node!("!DIObjCProperty(type: ??)"), "!1", "!11", "must be a type"),
        (node!("!DIImportedEntity(tag: DW_TAG_imported_??, scope: !0)"), "unit", "module", "`tag`"),
        (node!("!DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: ??)"), "!4", "!12", "has a DWARF tag"),
    ];
}

mod in_code {
    use super::*;

    test_rules!(RULES, NODES);

    macro_rules! in_f {
        ($code:literal) => {
            concat!("define void @f(ptr swiftasync %a, ptr %b) !dbg !2 {\n", $code, "\nret void\n}")
        };
    }

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        ("!llvm.dbg.cu = !{??}", "!1", "", "must list compile units"),
        ("!llvm.?? = !{}", "dbg.sp", "dbgsp", "not known to LLVM"),
        ("@g = global i8 0, !dbg ??", "!12", "!DIGlobalVariableExpression(var: !12, expr: !DIExpression())", "must be a `DIGlobalVariableExpression`"),
        ("@g = global i8 0, !dbg !DIGlobalVariableExpression(var: !DIGlobalVariable(name: \"g\", type: ??), expr: !DIExpression())", "null", "!11", "needs the field `type`"),
        ("@g = global i8 0, !?? !DIGlobalVariableExpression(var: null, expr: null)", "dbg", "mine", "needs the field `var`"),
        ("@i = ifunc void (), ptr @r, !?? !8\ndefine ptr @r() { unreachable }", "dbg", "mine", "an ifunc cannot have `!dbg`"),
        ("declare !dbg ?? void @f()", "!2", "!8", "cannot be distinct"),
        ("define void @f() !dbg ?? { ret void }", "!8", "!2", "must be distinct"),
        ("define void @f() !dbg ?? { ret void }", "!0", "!2", "must be a `DISubprogram`"),
        ("define void @f() !dbg !2 !?? !3 { ret void }", "dbg", "mine", "only one `!dbg`"),
        ("define void @f() !dbg !2 { ret void }\ndefine void @g() !dbg ?? { ret void }", "!2", "!3", "another function too"),
        (in_f!("alloca i8, !dbg ??"), "!5", "!6", "not in the subprogram of this function"),
        ("define void @f() ?? { ret void, !dbg !5 }", "!dbg !2", "", "not in the subprogram of this function"),
        ("define void @f() { ret void, !dbg ?? }", "!1", "!4", "must be a `DILocation`"),
        ("define void @f() { ret void, !dbg !DILocation(scope: ??) }", "!8", "!2", "a definition"),
        ("define void @f() { ret void, !dbg !DILocation(scope: ??, atomGroup: 1, atomRank: 1) }", "!2", "!3", "needs `keyInstructions`"),
        (in_f!("alloca i8, !llvm.loop !{null, ??}"), "!5", "!4", "not in the subprogram of this function"),
        (in_f!("alloca i8, !?? !{null, !4}"), "mine", "llvm.loop", "it holds a `DILocation`"),
        (in_f!("call void @f(ptr %a, ptr %b)??"), "", ", !dbg !4", "needs a location"),
        ("define ?? void @f() !dbg !2 { call void @f()\n ret void }", "weak_odr", "weak", "needs a location"),
        (in_f!("#dbg_value(i8 0, !7, !DIExpression(), ??)"), "!4", "!6", "different subprograms"),
        (in_f!("#dbg_label(!DILabel(scope: ??, name: \"l\", file: !1, line: 1), !4)"), "!3", "!2", "different subprograms"),
        (in_f!("#dbg_label(??, !4)"), "!9", "!DILabel(scope: !2, name: \"l\", file: !1, line: 1)", "must describe a `DILabel`"),
        (in_f!("#dbg_value(i8 0, ??, !DIExpression(), !4)"), "!12", "!9", "must describe a `DILocalVariable`"),
        (in_f!("#dbg_value(i8 0, !9, ??, !4)"), "!{}", "!DIExpression()", "must be a `DIExpression`"),
        (in_f!("#dbg_value(i8 0, !9, !DIExpression(), ??)"), "!2", "!4", "must be a `DILocation`"),
        (in_f!("#dbg_value(??, !9, !DIExpression(), !4)"), "!{i8 0}", "!{}", "or an empty tuple"),
        (in_f!("#dbg_??(float 0.0, !9, !DIExpression(), !4)"), "declare", "declare_value", "not its value"),
        (in_f!("#dbg_value(i8 0, !9, !DIExpression(DW_OP_constu??), !4)"), "", ", 1", "lacks an argument"),
        (in_f!("#dbg_value(i8 0, ??, !DIExpression(DW_OP_LLVM_fragment, 32, 8), !4)"), "!9", "!10", "past the end"),
        (in_f!("#dbg_value(i8 0, !9, !DIExpression(DW_OP_LLVM_fragment, 0, ??), !4)"), "32", "8", "covers all"),
        (in_f!("#dbg_value(ptr ??, !9, !DIExpression(DW_OP_LLVM_entry_value, 1), !4)"), "%b", "%a", "`swiftasync`"),
        (in_f!("#dbg_value(i8 0, !9, !DIExpression(), !4) #dbg_value(i8 0, ??, !DIExpression(), !4)"), "!10", "!9", "the same parameter"),
        (in_f!("??, !DIAssignID !14"), "load i8, ptr %a", "store i8 0, ptr %a", "`!DIAssignID` can be only"),
        (in_f!("#dbg_assign(i8 0, !9, !DIExpression(), ??, ptr %a, !DIExpression(), !4)"), "!{}", "!14", "must be a `DIAssignID`"),
        (in_f!("#dbg_assign(i8 0, !9, !DIExpression(), !14, ??, !DIExpression(), !4)"), "!DIArgList(ptr %a)", "!{}", "cannot be a list"),
        (in_f!("#dbg_assign(i8 0, !9, !DIExpression(), !14, ptr %a, ??, !4)"), "!{}", "!DIExpression()", "its address needs"),
        (
            "define void @f() { alloca i8, !DIAssignID !14\n??\n#dbg_assign(i8 0, !9, !DIExpression(), !14, !{}, !DIExpression(), !4)\nret void }",
            "ret void }\ndefine void @g() {", "", "in another function",
        ),
        (in_f!("alloca i8, !DIAssignID !14\ncall i32 @llvm.read_register.i32(metadata ??)"), "!14", "!{}", "only to a `#dbg_assign`"),
        (in_f!("call void @llvm.dbg.value(metadata i8 0, metadata !9, metadata !DIExpression())??"), "", ", !dbg !4", "needs a location"),
        (in_f!("call void @llvm.dbg.declare(metadata ptr %a, metadata ??, metadata !DIExpression()), !dbg !4"), "!7", "!9", "different subprograms"),
        (
            in_f!("??\ncall void @llvm.dbg.value(metadata i8 0, metadata !9, metadata !DIExpression()), !dbg !4"),
            "#dbg_value(i8 0, !9, !DIExpression(), !4)", "", "both debug records and calls",
        ),
    ];
}

mod version {
    use super::*;

    test_rules!(RULES, "!0 = distinct !DISubprogram(spFlags: 0)\n!1 = !DISubprogram(spFlags: 0)");

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        ("declare !?? !1 void @f()", "dbg", "mine", "\"Debug Info Version\""),
        ("!llvm.dbg.cu = !{}\n!llvm.module.flags = !{!2}\n!2 = !{i32 2, !\"Debug Info Version\", i32 ??}", "2", "3", "\"Debug Info Version\""),
        ("define void @f() { ret void, !?? !2 }\n!2 = !{null, !DILocation(scope: !0)}", "dbg", "llvm.loop", "\"Debug Info Version\""),
    ];
}

/// In Crystal's compiler, one such call cost a whole program its debug info.
#[test]
fn a_call_with_no_location_is_an_error_with_no_pass_asked_for() -> llvm_context::Result<()> {
    use llvm_context::{ErrorKind, LlvmContext};

    let cx = LlvmContext::new();
    let text = "define void @f() !dbg !2 { ret void }\ndefine void @g() !dbg !3 { ret void }";
    let module = cx.module(cx.parse_module("a.ll", format!("{text}{NODES}"))?)?;
    let [caller, callee] = ["f", "g"].map(|name| module.get(name).unwrap().unwrap());
    module.take_body(caller)?;
    let mut builder = cx.build_function(caller)?;
    let entry = builder.add_block("entry")?;
    builder.position_at_end(entry)?;
    let call = builder.call(cx.function_type(cx.void_type(), &[])?, callee, &[])?;
    builder.ret_void()?;
    module.attach_body(caller, builder.finish()?)?;

    let mut written = Vec::new();
    for outcome in [module.write_text(&mut written), module.write_bitcode(&mut written)] {
        let error = outcome.unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InvalidDebugInfo { .. }), "{error}");
        assert_eq!((error.symbol(), error.value()), (Some(&b"f"[..]), Some(call)));
    }
    assert!(written.is_empty());
    assert!(cx.display(module.handle()).to_string().contains("call void @g()"));
    Ok(())
}

#[test]
fn broken_debug_info_can_be_read_shown_and_stripped() -> llvm_context::Result<()> {
    use llvm_context::LlvmContext;
    use llvm_context::pass::{PassManager, PassRegistry};

    let text = "@g = global i8 0, !dbg !1
        define void @f() !dbg !8 {
          #dbg_value(i8 0, !1, !{}, !2)
          ret void, !dbg !{}
        }
        !llvm.dbg.cu = !{!1}
        !llvm.dbg.other = !{}";
    let (mut cx, registry) = (LlvmContext::new(), PassRegistry::new());
    let module = cx.parse_module("a.ll", format!("{text}{NODES}"))?;
    assert!(cx.module(module)?.verify().is_err());
    assert!(cx.display(module).to_string().contains("#dbg_value(i8 0, !"));

    registry.initialize_builtins()?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline("strip-debug,verify")?;
    manager.run(&mut cx, module)?;
    assert!(!crate::checks::text_of(&cx.module(module)?)?.contains("dbg"));
    Ok(())
}
