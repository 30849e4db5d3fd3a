//! Reading and printing metadata.

use std::fmt::Write;

use llvm_context::{DebugKind, LlvmContext, Result};

use crate::checks::assert_refused;

/// The numbered nodes that `!0` reaches, as they are printed.
fn reprint(definitions: &str) -> Result<String> {
    let cx = LlvmContext::new();
    let module = cx.parse_module("test.ll", format!("!root = !{{!0}}\n{definitions}\n"))?;
    Ok(numbered_lines(&cx.display(module).to_string()))
}

fn numbered_lines(text: &str) -> String {
    let is_numbered = |line: &&str| matches!(line.as_bytes(), [b'!', b'0'..=b'9', ..]);
    text.lines().filter(is_numbered).collect::<Vec<_>>().join("\n")
}

/// Checks the text as it is, and spaced out so that no shortcut for LLVM's own spelling applies.
#[track_caller]
fn reprints_as(definitions: &str, expected: &str) {
    assert_eq!(reprint(definitions).unwrap(), expected);
    let spaced = definitions.replace(" = ", "  =  ").replace('(', " ( ").replace(", ", " ,");
    assert_eq!(reprint(&spaced).unwrap(), expected);
}

#[track_caller]
fn refused(definitions: &str, expected: &str) {
    assert_refused(reprint(definitions), expected);
}

#[test]
fn a_location_keeps_numbers_of_every_length() {
    for line in (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]).chain([u32::MAX])
    {
        let text = format!(
            "!0 = distinct !DILocation(line: {line}, column: 65535, scope: !1, inlinedAt: !2, \
             isImplicitCode: true, atomGroup: 2305843009213693951, atomRank: 7)\n\
             !1 = distinct !DISubprogram(scope: null, spFlags: DISPFlagDefinition)\n\
             !2 = !DILocation(line: {line}, scope: !1)"
        );
        reprints_as(&text, &text);
    }
}

#[test]
fn numbers_may_be_sparse_and_in_any_order() {
    reprints_as(
        "!4294967295 = !{}\n!0 = !{!70, !4294967295, null}\n!70 = !{!4294967295}",
        "!0 = !{!1, !2, null}\n!1 = !{!2}\n!2 = !{}",
    );
}

#[test]
fn an_inline_node_may_refer_forward_and_close_a_cycle() {
    reprints_as(
        "!0 = !{!{!{!0}, !1}}\n!1 = !{}",
        "!0 = !{!1}\n!1 = !{!2, !3}\n!2 = !{!0}\n!3 = !{}",
    );
}

#[test]
fn enumerators_keep_values_of_any_width() {
    let huge = format!("1{}", "0".repeat(60));
    for value in
        ["0", "-1", "9223372036854775808", "-9223372036854775809", &huge, &format!("-{huge}")]
    {
        let text = format!("!0 = !DIEnumerator(name: \"e\", value: {value})");
        reprints_as(&text, &text);
    }
}

#[test]
fn flags_without_a_name_stay_as_a_number() {
    reprints_as(
        "!0 = !DIBasicType(flags: DIFlagZero | DIFlagPrivate | 2097152 | DIFlagProtected)",
        "!0 = !DIBasicType(flags: DIFlagPublic | 2097152)",
    );
}

#[test]
fn old_subprogram_fields_become_flags_unless_those_are_given() {
    reprints_as(
        "!0 = !DISubprogram(isDefinition: false, virtuality: DW_VIRTUALITY_pure_virtual, isLocal: true)",
        "!0 = !DISubprogram(scope: null, virtualIndex: 0, spFlags: DISPFlagPureVirtual | DISPFlagLocalToUnit)",
    );
    reprints_as(
        "!0 = !DISubprogram(spFlags: 0, isLocal: true)",
        "!0 = !DISubprogram(scope: null, spFlags: 0)",
    );
}

#[test]
fn a_malformed_expression_prints_as_numbers() {
    reprints_as(
        "!0 = !{!DIExpression(DW_OP_deref, DW_OP_plus_uconst), !DIExpression(6)}",
        "!0 = !{!DIExpression(6, 35), !DIExpression(DW_OP_deref)}",
    );
}

#[test]
fn strings_keep_their_escapes() {
    let text = r#"!0 = !DIFile(filename: "a\22\0A\FF\\", directory: "; !1)")"#;
    reprints_as(text, text);
}

#[test]
fn faults_are_named_and_placed() {
    refused("!0 = !{!1, !7}\n!1 = !{}", "2:12: `!7` is never defined");
    refused("!0 = !DILocation(line: 1, scope: !1)", "2:34: `!1` is never defined");
    refused("!1 = !{}", "1:11: `!0` is never defined");
    refused("!0 = !{}\n!0 = !{}", "3:1: `!0` is defined twice");
    refused("!0 = !DILocation(line: 1)", "2:6: `DILocation` needs the field `scope`");
    refused("!0 = !DILocation(line: 1, line: 1)", "2:27: the field `line` is given twice");
    refused("!0 = !DILocation(line: 1, column: 65536, scope: !0)", "2:35: the field `column`");
    refused("!0 = !DILocation(line: -1, scope: !0)", "from 0 to 4294967295, not -1");
    refused("!0 = !DILocation(line: 1, scope: null)", "neither null nor empty");
    refused("!0 = !DILocation(line: 1, scope: !0, )", "expected the name of a field");
    refused("!0 = !DILocation(line: 1x, scope: !0)", "expected `,` or `)`");
    refused("!0 = !DIFile(name: \"a\")", "`DIFile` has no field `name`");
    refused("!0 = !DIBasicType(tag: DW_ATE_float)", "expected a DW_TAG code");
    refused("!0 = !DIBasicType(flags: DISPFlagPure)", "expected a DIFlag flag");
    refused("!0 = !DISubrange(count: -2)", "at least -1");
    refused("!0 = !DIThing()", "expected a kind of debug node");
    refused("!0 = !DIArgList(i32 1)", "can only be an operand of an instruction");
    refused("!0 = !DIExpression(-1)", "expected an integer from 0");
    refused("!0 = !{distinct !{}}", "needs a number of its own");
    refused("!0 = !{!0, }", "expected metadata");
    refused("!0 = !\"text\"", "expected a metadata node");
}

#[test]
fn text_that_is_cut_short_is_refused_wherever_it_ends() {
    let text = "!0 = distinct !DISubprogram(name: \"f\", flags: DIFlagPublic | DIFlagThunk, unit: !1)\n\
                !1 = !{!0, !2, null}\n\
                !2 = !DILocation(line: 12, column: 3, scope: !0, isImplicitCode: true)";
    let cx = LlvmContext::new();
    for end in 1..=text.len() {
        assert_eq!(cx.parse_module("test.ll", &text[..end]).is_ok(), end == text.len(), "{end}");
    }
}

#[test]
fn definitions_may_share_a_line_with_other_entities() {
    reprints_as(
        "!0 = !{!1, ptr @g} @g = global i8 0\r\n!1 = !DIBasicType(size: 8 ; )\n) declare void @f()",
        "!0 = !{!1, ptr @g}\n!1 = !DIBasicType(size: 8)",
    );
}

#[test]
fn chains_and_cycles_have_no_limit() {
    const LENGTH: usize = 40_000;
    for (prefix, last) in [("", ""), ("", "!0"), ("distinct ", "!0")] {
        let mut text = String::new();
        for number in 0..LENGTH {
            writeln!(text, "!{number} = {prefix}!{{!{}}}", number + 1).unwrap();
        }
        write!(text, "!{LENGTH} = {prefix}!{{{last}}}").unwrap();
        assert!(reprint(&text).unwrap() == text);
    }
}

/// Each kind's required fields.
fn required_fields(kind: DebugKind) -> &'static [&'static str] {
    match kind.name().trim_start_matches("DI") {
        "Location" | "LexicalBlock" | "LocalVariable" | "Namespace" | "CommonBlock" => {
            &["scope: !1"]
        }
        "CompileUnit" => &["language: 1", "file: !1"],
        "CompositeType" | "GenericDINode" => &["tag: 1"],
        "DerivedType" => &["tag: 1", "baseType: null"],
        "Enumerator" => &["name: \"\"", "value: 0"],
        "File" => &["filename: \"\"", "directory: \"\""],
        "GlobalVariableExpression" => &["var: !1", "expr: !1"],
        "ImportedEntity" => &["tag: 1", "scope: !1"],
        "Label" => &["scope: !1", "name: \"l\"", "file: !1", "line: 0"],
        "LexicalBlockFile" => &["scope: !1", "discriminator: 0"],
        "Macro" => &["type: 1", "name: \"m\""],
        "MacroFile" => &["file: !1"],
        "Module" => &["scope: null", "name: \"m\""],
        "SubroutineType" => &["types: null"],
        "TemplateTypeParameter" => &["type: null"],
        "TemplateValueParameter" => &["value: null"],
        _ => &[],
    }
}

/// Every field of every kind, with each of some values that it takes.
fn nodes_with_one_field_set() -> Vec<String> {
    let values =
        ["0", "1", "2", "-3", "200", "70000", "true", "false", "\"\"", "\"s\"", "null", "!1"];
    let mut nodes = Vec::new();
    for &kind in DebugKind::ALL {
        for (field, value) in kind.fields().flat_map(|field| values.map(|value| (field, value))) {
            let label = format!("{field}: ");
            let others = required_fields(kind).iter().filter(|other| !other.starts_with(&label));
            let others: String = others.map(|other| format!(", {other}")).collect();
            nodes.push(format!("distinct !{kind}({label}{value}{others})"));
        }
    }
    nodes.retain(|node| reprint(&format!("!0 = {node}\n{OPERAND}")).is_ok());
    nodes
}

const OPERAND: &str = "!1 = !DIBasicType()";

fn module_of(nodes: &[String]) -> String {
    let numbers: Vec<_> = (2..nodes.len() + 2).map(|number| format!("!{number}")).collect();
    let definitions =
        numbers.iter().zip(nodes).map(|(number, node)| format!("{number} = {node}\n"));
    format!("!0 = !{{{}}}\n{OPERAND}\n{}", numbers.join(", "), definitions.collect::<String>())
}

#[test]
fn every_field_reads_back_as_it_is_printed() {
    let nodes = nodes_with_one_field_set();
    assert!(nodes.len() > 700, "{}", nodes.len());
    let printed = reprint(&module_of(&nodes)).unwrap();
    reprints_as(&printed, &printed);
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_field_prints_as_in_llvm() {
    // LLVM loses these values, or refuses them without a partner field.
    let dropped = [
        "(ptrAuth",
        "(numerator",
        "(denominator",
        "!DIMacroFile(type",
        "(spFlags: 70000",
        "(checksum",
    ];
    let mut nodes = nodes_with_one_field_set();
    nodes.retain(|node| !dropped.iter().any(|field| node.contains(field)));
    let text = module_of(&nodes);
    let by_llvm = |text: &str| {
        let text = format!("!root = !{{!0}}\n{text}");
        let arguments = ["-d", "-disable-output", "-disable-verify"];
        let output = crate::llvm::run("llvm-as-22", &arguments, text.as_bytes());
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{printed}");
        numbered_lines(&printed)
    };
    let (ours, llvms) = (reprint(&text).unwrap(), by_llvm(&text));
    assert_eq!(ours.lines().count(), llvms.lines().count());
    for (ours, llvms) in ours.lines().zip(llvms.lines()).filter(|(a, b)| a != b) {
        // LLVM leaves out some fields that its own reader needs, and we do not.
        let fault = reprint(llvms).unwrap_err().to_string();
        assert!(fault.contains("needs the field"), "{ours}\n{llvms}");
    }
}
