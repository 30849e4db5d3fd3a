//! Reading and printing: errors, files as people save them, `display`, and limits.

use std::fmt::Write;

use llvm_context::limits::{MAX_LITERAL_DIGITS, MAX_NESTING};
use llvm_context::{ErrorKind, LlvmContext, Symbol};

use crate::checks::on_default_stack;
use crate::conformance::{inputs, reprint};

fn error_of(text: impl AsRef<[u8]>) -> String {
    LlvmContext::new().parse_module("a.ll", text).unwrap_err().to_string()
}

#[track_caller]
fn is_refused(text: &str, start: &str) {
    let error = error_of(text);
    assert!(error.starts_with(&format!("a.ll:{start}")), "{error}");
}

#[test]
fn an_error_shows_its_place_and_its_line() {
    let expected = "a.ll:2:30: element 1 has type i64, but must have type i32\n  \
                    @b = global [2 x i32] [i32 1,i64 2]\n                               ^";
    assert_eq!(error_of("@a = global i8 0\r\n@b = global [2 x i32] [i32 1,i64 2]\r\n"), expected);
}

#[test]
fn each_error_points_at_its_cause() {
    is_refused(
        "@a = global i8 0\n@a = global i8 0",
        "2:1: the module already has a global named @a",
    );
    is_refused("@a = global [2 x i8] [i8 1]", "1:22: [2 x i8] takes 2 elements");
    is_refused("@a = global [2 x void] undef", "1:13: an array's element cannot have type void");
    is_refused("@a = global i32 null", "1:17: `null` cannot have type i32");
    is_refused("@a = global {i8} <{i8 1}>", "1:18: a packed struct cannot have type { i8 }");
    is_refused("@a = global i8 0 oops", "1:18: expected a top-level entity");
    is_refused(
        "@a = global [1 x i8] c\"a\n@b = global [1 x i8] c\"b\"",
        "1:23: this string is not closed",
    );
    is_refused("@a = global i8 0\n@b = alias i8, ptr @b", "2:1: @b is invalid");
    is_refused("!0 = !{}\n!llvm.module.flags = !{!0}", "2:1: module flag 0");
    is_refused("declare void @f(i8 %a, i8 %a)", "1:27: `%a` is defined twice");
    is_refused("declare void @f(i8, i8 %0)", "1:24: values count up");
    is_refused("\ndeclare void @f(metadata)", "2:1: @f is invalid: only an intrinsic");
    is_refused("\x1B[1m@a = global i8 0", "1:1: this is a terminal's colour code");
    is_refused("@a =\u{A0}global i8 0", "1:5: this is a no-break space");
    is_refused("@a = global i8 0 é", "1:18: a character outside ASCII");
    is_refused("@1 = global i8 0\n@0 = global i8 0", "2:1: globals count up");
}

#[test]
fn a_long_line_is_clipped_around_the_fault() {
    let elements = "i8 1, ".repeat(100_000);
    let error = error_of(format!("@a = global [200002 x i8] [{elements}i8 oops, {elements}i8 1]"));
    assert!(error.len() < 400 && error.contains("i8 1, i8 oops, i8 1"), "{error}");
}

#[test]
fn an_error_carries_no_control_character() {
    let error = error_of(b"@\"\x1B[2J\x07\xFF\" = global ptr @\"\x1B]0;x\xC2\x9B\"");
    assert!(
        !error.contains(|character: char| character.is_control() && character != '\n'),
        "{error:?}"
    );
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
    };
    for (path, text) in inputs("exact") {
        let text = String::from_utf8(text).unwrap();
        let clean = reprint(&text);
        let variants = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.replace('\n', " \t\n\t").into_bytes(),
            text.trim_end().into(),
            format!("\u{FEFF}{text}").into_bytes(),
            utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            [b"; \xFF\0\xE9 \" ( {\n/* \" } */", text.as_bytes()].concat(),
        ];
        for (index, variant) in variants.into_iter().enumerate() {
            assert_eq!(reprint(variant), clean, "variant {index} of {path:?}");
        }
    }
}

#[test]
fn bytes_in_strings_are_kept() {
    assert_eq!(
        reprint(b"@s = global [4 x i8] c\"\xFF\r\n\0\""),
        "@s = global [4 x i8] c\"\\FF\\0D\\0A\\00\"\n"
    );
}

#[test]
fn an_empty_file_is_an_empty_module() {
    for text in ["", "\n", "; nothing", "\u{FEFF}"] {
        assert_eq!(reprint(text), "");
    }
}

#[test]
fn broken_utf16_is_named() {
    assert!(error_of(b"\xFF\xFE@\0a").contains("not valid UTF-16"));
    assert!(error_of(b"@\0a\0 \0=\0 \0").contains("UTF-16"));
}

#[test]
fn clashing_struct_names_are_settled_by_first_use() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module(""))?;
    let structs = ["Row", "Row", "Row.0", ""].map(|name| cx.named_struct(name).unwrap());
    cx.set_struct_body(structs[1], &[cx.i8_type()])?;
    for index in [1, 0, 2, 3] {
        module.add_variable("", structs[index])?;
    }
    let text = cx.display(module.handle()).to_string();
    let types =
        "%0 = type opaque\n%Row = type { i8 }\n%Row.1 = type opaque\n%Row.0 = type opaque\n";
    assert!(text.starts_with(types), "{text}");
    Ok(())
}

#[test]
fn a_module_that_cannot_be_written_writes_nothing() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let (first, second) = (cx.module(cx.add_module("first"))?, cx.module(cx.add_module("second"))?);
    let foreign = first.add_variable("foreign", cx.i8_type())?;
    let table = cx.const_array(cx.ptr_type(), &[foreign.into()])?;
    second
        .add(&Symbol { initializer: Some(table), ..Symbol::variable("t", cx.type_of(table)?) })?;
    first.add_attachment(foreign, "note", cx.md_tuple(&[cx.md_reserve("struct list")?])?)?;

    let mut text = Vec::new();
    let error = first.write_text(&mut text).unwrap_err();
    assert_eq!(error.to_string(), "the metadata node reserved as \"struct list\" was never filled");
    assert!(matches!(
        second.write_text(&mut text).unwrap_err().kind(),
        ErrorKind::ForeignGlobal { .. }
    ));
    assert_eq!(text, b"");
    Ok(())
}

#[test]
fn display_shows_every_kind_of_handle() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(
        cx.parse_module("", "@0 = global i8 0\ndeclare noundef i8 @f(i8, ptr nonnull) cold")?,
    )?;
    let unnamed = module.parse_constant("ptr @0")?;
    assert_eq!(cx.display(unnamed).to_string(), "ptr @0");
    assert_eq!(cx.display(cx.const_bool(true)).to_string(), "i1 true");
    assert_eq!(cx.display(cx.named_struct("a b")?).to_string(), "%\"a b\"");
    assert_eq!(cx.display(cx.md_string("\n")?).to_string(), "!\"\\0A\"");
    let node = module.parse_metadata("!{!{}, null, ptr @f}")?;
    assert_eq!(cx.display(node).to_string(), "!0 = !{!1, null, ptr @f}\n!1 = !{}");
    let list = module.symbol(module.get("f")?.unwrap())?.attributes.unwrap();
    assert_eq!(cx.display(list).to_string(), "noundef (, nonnull) cold");
    let foreign = LlvmContext::new().display(unnamed).to_string();
    assert_eq!(foreign, "<this constant belongs to another context, or has been collected>");
    Ok(())
}

/// Each way to nest: what comes first, opens a level, is innermost, closes a level and comes last.
const NESTINGS: &[[&str; 5]] = &[
    ["@g = external global ", "[1 x ", "i8", "]", ""],
    ["@g = external global ", "[1 x ", "i16", "]", ""],
    ["@g = external global ", "{ ", "i8", " }", ""],
    ["@g = external global ", "<{ ", "i8", " }>", ""],
    ["declare void @f(", "target(\"t\", ", "i8", ")", ")"],
    ["declare void @f(", "i8 (", "i8", ")*", ")"],
    ["@g = global ptr ", "getelementptr (i8, ptr ", "@g", ", i64 1)", ""],
    ["@g = global i64 ", "sub (i64 1, i64 ", "1", ")", ""],
    ["@g = global ptr ", "bitcast (ptr ", "@g", " to ptr)", ""],
    ["@g = global ptr ", "ptrauth (ptr ", "@g", ", i32 0)", ""],
    ["!n = !{", "!{", "i8 0", "}", "}"],
    ["!n = !{", "!DIDerivedType(tag: DW_TAG_const_type, baseType: ", "null", ")", "}"],
    ["!n = !{", "!GenericDINode(tag: 1, operands: {", "null", "})", "}"],
];

#[test]
fn nesting_up_to_the_limit_fits_a_small_stack() {
    on_default_stack(|| {
        for [first, open, innermost, close, last] in NESTINGS {
            let text = |depth| {
                [first, &*open.repeat(depth), innermost, &close.repeat(depth), last].concat()
            };
            assert!(!reprint(text(MAX_NESTING)).is_empty());
            assert!(error_of(text(MAX_NESTING + 1)).contains("nested too deep"), "{open}");
        }
    });
}

#[test]
fn aggregates_nest_up_to_the_limit_on_a_small_stack() {
    let text = |depth: usize| {
        let mut text = "%s0 = type { i8 }\n".to_owned();
        (1..depth)
            .for_each(|level| writeln!(text, "%s{level} = type {{ %s{} }}", level - 1).unwrap());
        text += "@g = global ";
        (0..depth).rev().for_each(|level| write!(text, "%s{level} {{ ").unwrap());
        text + "i8 1" + &" }".repeat(depth)
    };
    on_default_stack(move || {
        assert_eq!(reprint(text(MAX_NESTING)).lines().last(), text(MAX_NESTING).lines().last());
        assert!(error_of(text(MAX_NESTING + 1)).contains("nested too deep"));
    });
}

#[test]
fn chains_by_reference_have_no_limit() {
    const LENGTH: usize = 30_000;
    let mut text =
        format!("%s{LENGTH} = type {{}}\n@g{LENGTH} = global %s0 zeroinitializer\n!n = !{{!0}}\n");
    for (this, next) in (0..LENGTH).zip(1..) {
        writeln!(text, "%s{this} = type {{ %s{next} }}\n@g{this} = alias i8, ptr @g{next}")
            .unwrap();
        writeln!(text, "!{this} = !{{i32 {this}, !{}}}", next % LENGTH).unwrap();
    }
    let lines = text.lines().count();
    on_default_stack(move || {
        assert_eq!(reprint(text).lines().filter(|line| !line.is_empty()).count(), lines)
    });
}

/// In this order, checking each body as it is read would take minutes.
#[test]
fn structs_may_be_defined_in_any_order() {
    const LENGTH: usize = 40_000;
    let mut text = format!("%s{LENGTH} = type {{}}\n@g = global %s0 undef\n");
    for this in (0..LENGTH).step_by(2).rev().chain((1..LENGTH).step_by(2).rev()) {
        writeln!(text, "%s{this} = type {{ %s{} }}", this + 1).unwrap();
    }
    assert_eq!(reprint(text).matches(" = type ").count(), LENGTH + 1);
    assert!(
        error_of("%a = type { [1 x %b] }\n%b = type { { %a } }").contains("would contain itself")
    );
}

#[test]
fn values_of_any_depth_can_be_displayed() {
    on_default_stack(|| {
        let cx = LlvmContext::new();
        let mut value = cx.const_bool(true);
        for _ in 0..30_000 {
            let ty = cx.named_struct("s").unwrap();
            cx.set_struct_body(ty, &[cx.type_of(value).unwrap()]).unwrap();
            value = cx.const_struct(ty, &[value]).unwrap();
        }
        let expected = ["%s { ".repeat(30_000), "i1 true".into(), " }".repeat(30_000)].concat();
        assert!(cx.display(value).to_string() == expected);
    });
}

#[test]
fn huge_uniform_values_are_never_expanded() {
    for text in [
        "@g = global [4000000000 x i8] zeroinitializer\n",
        "@g = global <4000000000 x i32> splat (i32 7)\n",
        "@g = global <4000000000 x ptr> splat (ptr @g)\n",
        "@g = global i8388608 -1\n",
        "define void @f(<2 x i8> %v) {\n  %w = shufflevector <2 x i8> %v, <2 x i8> %v, \
         <4000000000 x i32> splat (i32 1)\n  ret void\n}\n",
    ] {
        assert_eq!(reprint(text), text);
    }
}

#[test]
fn each_limit_is_named_in_its_error() {
    assert!(error_of("@g = external global i8388609").contains("8388608"));
    assert!(error_of("@g = external global ptr addrspace(16777216)").contains("16777215"));
    assert!(error_of("!4294967296 = !{}").contains("32 bits"));
    let digits = "1".repeat(MAX_LITERAL_DIGITS + 1);
    assert!(error_of(format!("@g = global i8 {digits}")).contains(&MAX_LITERAL_DIGITS.to_string()));
}

#[test]
fn an_exponentially_long_type_is_an_error() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module(""))?;
    let leaf = cx.named_struct("a".repeat(1 << 16))?;
    module.add_variable("g", (0..64).try_fold(leaf, |ty, _| cx.struct_type(&[ty, ty]))?)?;
    assert!(matches!(
        module.write_text(std::io::sink()).unwrap_err().kind(),
        ErrorKind::TypeTooLong
    ));
    Ok(())
}

#[test]
fn an_address_space_may_have_a_name_from_the_data_layout() {
    let layout = "target datalayout = \"p1(global):64:64\"\n";
    let printed = reprint(format!("{layout}@g = addrspace(\"global\") global i8 0"));
    assert!(printed.ends_with("@g = addrspace(1) global i8 0\n"), "{printed}");
    is_refused(
        &format!("{layout}@g = addrspace(\"local\") global i8 0"),
        "2:16: expected a number",
    );
}

/// clang writes a table before the globals that it points to.
#[test]
fn a_wide_table_may_point_to_globals_defined_after_it() {
    const LENGTH: usize = 50_000;
    let entries: Vec<_> = (0..LENGTH).map(|index| format!("ptr @g{index}")).collect();
    let mut text = format!("@table = global [{LENGTH} x ptr] [{}]\n", entries.join(", "));
    (0..LENGTH).for_each(|index| writeln!(text, "@g{index} = global i8 0").unwrap());
    assert!(reprint(&text) == text);
}

#[test]
fn a_call_declares_an_intrinsic_once_at_each_type() {
    let calling = |second| {
        format!("define void @f() {{\n  call i8 @llvm.ctpop(i8 1)\n  call {second}\n  ret void\n}}")
    };
    let declarations = |second| reprint(calling(second)).matches("\ndeclare ").count();
    assert_eq!(declarations("i8 @llvm.ctpop.i8(i8 2)"), 1);
    assert_eq!(declarations("i16 @llvm.ctpop(i16 2)"), 2);
    is_refused(&calling("i8 @llvm.ctpip(i8 2)"), "3:11: there is no intrinsic named");
    is_refused(&calling("i8 @ctpop(i8 2)"), "3:11: `@ctpop` is never defined");
}

#[test]
fn globals_are_found_in_any_order_and_by_numbers_that_skip() {
    let text = "@2 = global ptr @c\n@a = global ptr @7\n@\"\" = global ptr @a\n\
                @7 = global ptr @3\n@c = global [3 x ptr] [ptr @c, ptr @\"\\61\", ptr @2]";
    let printed = "@0 = global ptr @c\n@a = global ptr @2\n@1 = global ptr @a\n\
                   @2 = global ptr @1\n@c = global [3 x ptr] [ptr @c, ptr @a, ptr @0]\n";
    assert_eq!(reprint(text), printed);
    is_refused("@0 = global ptr @\"\"", "1:17: `@` is never defined");
    is_refused("@4294967295 = global i8 0\n@4294967295 = global i8 0", "2:1: globals count up");
}

#[test]
fn a_variable_may_have_more_qualifiers_than_the_one_before() {
    let text = "@a = weak global i8 0\n@b = weak global i8 0\n@c = weak hidden global i8 0\n\
                @d = weak hidden unnamed_addr global i8 0\n@e = weak constant i8 0\n";
    assert_eq!(reprint(text), text);
}

#[test]
fn any_number_of_comments_may_alternate_with_nul_bytes() {
    let text = format!("@g = global i8 0{}", ";\n\0".repeat(200_000));
    assert_eq!(on_default_stack(|| reprint(text)), "@g = global i8 0\n");
}

/// Each of these tokens could start a label. Searching on from each would take minutes.
#[test]
fn a_long_run_of_tokens_with_no_space_is_read_once() {
    for token in ["...", "a-1.0", "-1x"] {
        is_refused(&format!("@g = global i8 0 {}", token.repeat(300_000)), "1:18: expected");
    }
}

/// Walking the chain for each variable would take minutes.
#[test]
fn a_chain_of_structs_may_end_in_an_opaque_one() {
    const LENGTH: usize = 30_000;
    let mut text = format!("%s{LENGTH} = type opaque\n");
    for (this, next) in (0..LENGTH).zip(1..) {
        writeln!(text, "%s{this} = type {{ %s{next} }}\n@g{this} = external global %s0").unwrap();
    }
    assert_eq!(reprint(text).matches("external global %s0").count(), LENGTH);
}

#[test]
fn a_struct_gets_its_size_with_the_last_body_that_it_holds() -> llvm_context::Result<()> {
    let (cx, layout) = (LlvmContext::new(), llvm_context::DataLayout::default());
    let parts = [cx.named_struct("a")?, cx.named_struct("b")?];
    let outer = cx.array_type(cx.struct_type(&parts)?, 2)?;
    for part in parts {
        assert!(layout.alloc_size(&cx, outer).is_err());
        cx.set_struct_body(part, &[cx.i32_type()])?;
    }
    assert_eq!(layout.alloc_size(&cx, outer)?, 16);
    Ok(())
}

#[test]
fn an_exponentially_long_constant_is_an_error_in_text_only() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let name = format!("@{}", "a".repeat(1000));
    let address = format!("i64 ptrtoint (ptr {name} to i64)");
    let nested = (0..4).fold(address.clone(), |lane, _| {
        format!("i64 extractelement (<9999 x i64> splat ({lane}), {address})")
    });
    let module = cx.module(cx.parse_module("", format!("{name} = global {nested}"))?)?;
    let error = module.write_text(std::io::sink()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ConstantTooLong), "{error}");
    module.write_bitcode(std::io::sink())
}

#[test]
fn a_long_constant_may_share_its_parts() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let row = cx.const_bytes("a".repeat(1 << 20))?;
    let table = cx.const_array(cx.type_of(row)?, &[row; 20])?;
    assert_eq!(cx.display(table).to_string().matches("a\"").count(), 20);
    Ok(())
}

#[test]
fn a_short_text_cannot_fold_millions_of_lanes() {
    let text = |expression: &str, count: usize| -> String {
        let expression = expression.replace('V', "<65536 x i8>");
        (0..count).map(|at| format!("@g{at} = global <65536 x i8> {expression}\n")).collect()
    };
    let by_lane = "insertelement (V splat (i8 1), i8 1, i32 0)";
    assert_eq!(reprint(text(by_lane, 16)), text("splat (i8 1)", 16));
    assert!(error_of(text(by_lane, 17)).contains("1048576 steps"));
    let addresses = "<65536 x ptr> getelementptr (i8, ";
    let deep = format!(
        "ptrtoint ({}ptr @g0, <65536 x i8> bitcast (<32768 x i16> splat (i16 1) to V)){} to V)",
        addresses.repeat(500),
        ", i8 1)".repeat(499)
    );
    assert!(error_of(text(&deep, 1)).contains("1048576 steps"));
    let at_once = "add (V splat (i8 1), V splat (i8 2))";
    assert_eq!(reprint(text(at_once, 99)), text("splat (i8 3)", 99));
}

/// Merging the group anew each time would take minutes.
#[test]
fn an_attribute_group_may_be_named_many_times() {
    const COUNT: usize = 20_000;
    let keys: String = (0..COUNT).map(|at| format!("\"k{at}\" ")).collect();
    let mut text = format!("attributes #0 = {{ {keys} \"v\"=\"0\" }}\n");
    text += "attributes #1 = { \"v\"=\"1\" }\n";
    write!(text, "declare void @f() {}#0", "#0 #1 ".repeat(COUNT)).unwrap();
    let printed = reprint(text);
    assert_eq!(printed.matches("\"k").count(), COUNT);
    assert!(printed.ends_with("\"v\"=\"0\" }\n"));
}

#[test]
fn rustcs_word_for_all_target_memory_is_spelt_out() {
    let text = reprint("declare void @f() memory(readwrite, target_mem: none)");
    assert!(text.contains("memory(readwrite, target_mem0: none, target_mem1: none)"), "{text}");
}

#[test]
fn a_use_list_order_must_be_another_order() {
    let ordered = |indexes| {
        format!("@g = global [2 x ptr] [ptr @g, ptr @g]\nuselistorder ptr @g, {{ {indexes} }}")
    };
    assert!(!reprint(ordered("1, 0")).contains("uselistorder"));
    for indexes in ["0, 1", "0", "1, 1, 0", "2, 0"] {
        is_refused(
            &ordered(indexes),
            "2:22: this must list the numbers from 0 up in another order",
        );
    }
}

#[test]
fn bitcode_lists_only_so_many_lanes_in_all() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let text = "@a = global <2 x ptr> splat (ptr @a)\n@b = global <16777215 x ptr> splat (ptr @b)";
    let error = cx.module(cx.parse_module("", text)?)?.write_bitcode(std::io::sink()).unwrap_err();
    assert!(error.to_string().contains("more than 16777216 lanes"), "{error}");
    Ok(())
}
