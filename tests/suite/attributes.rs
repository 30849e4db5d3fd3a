//! Attribute sets and lists, and their text.

use llvm_context::{
    Attribute, AttributeKind, AttributePlaces, CallingConvention, LlvmContext, Result, Symbol,
};

use crate::checks::{assert_refused, text_of};
use crate::llvm;

fn reprint(text: &str) -> Result<String> {
    let cx = LlvmContext::new();
    text_of(&cx.module(cx.parse_module("a.ll", text)?)?)
}

/// A parameter as written, and as printed.
const PARAMETERS: &[(&str, &str)] = &[
    ("ptr align(8) nonnull noundef", "ptr noundef nonnull align 8"),
    ("ptr align 4 align 4294967296", "ptr align 4294967296"),
    ("ptr \"b\"=\"\" \"a\"=\"\\22\\0A\" byval({i8})", "ptr byval({ i8 }) \"a\"=\"\\22\\0A\" \"b\""),
    ("ptr dereferenceable(18446744073709551615)", "ptr dereferenceable(18446744073709551615)"),
    ("ptr captures(none)", "ptr captures(none)"),
    ("ptr captures(ret: provenance, address)", "ptr captures(ret: address, provenance)"),
    ("ptr captures(address_is_null, ret : none)", "ptr captures(address_is_null, ret: none)"),
    ("ptr captures(read_provenance, provenance)", "ptr captures(provenance)"),
    ("ptr initializes((-4,0),(8,12))", "ptr initializes((-4, 0), (8, 12))"),
    ("float nofpclass(pinf snan ninf qnan nsub)", "float nofpclass(nan inf nsub)"),
    ("[2 x <2 x double>] nofpclass(1023)", "[2 x <2 x double>] nofpclass(all)"),
    ("i8 range(i8 1, 255)", "i8 range(i8 1, -1)"),
    ("<2 x i1> range(i1 0, 1)", "<2 x i1> range(i1 0, -1)"),
    ("i128 range(i128 0, 18446744073709551616)", "i128 range(i128 0, 18446744073709551616)"),
    ("i32 alignstack(16) inreg", "i32 inreg alignstack(16)"),
];

/// The attributes of `ptr (i32, i32)` as written, and as printed in their group.
const FUNCTIONS: &[(&str, &str)] = &[
    ("uwtable(async) nounwind", "nounwind uwtable"),
    ("uwtable(sync) alignstack(8)", "alignstack=8 uwtable(sync)"),
    ("allocsize(0, 1) allockind(\"zeroed,alloc\")", "allockind(\"alloc,zeroed\") allocsize(0,1)"),
    ("vscale_range(2)", "vscale_range(2,2)"),
    ("vscale_range(1, 0)", "vscale_range(1,0)"),
    ("memory(argmem: none)", "memory(none)"),
    ("memory(errnomem: write, argmem : read)", "memory(argmem: read, errnomem: write)"),
    ("memory(read, inaccessiblemem: none, argmem: read)", "memory(read, inaccessiblemem: none)"),
    ("\"k\"=\"1\" #7 #9 cold", "cold noinline \"k\"=\"2\""),
];

const INVALID: &[(&str, &str)] = &[
    ("declare void @f(ptr align 3)", "1:21: the attribute `align` must be a power of two"),
    ("declare void @f(ptr nounwind)", "1:21: `nounwind` does not apply to a parameter"),
    ("declare void @f() noundef", "1:19: `noundef` does not apply to a function"),
    ("declare sret(i8) ptr @f()", "`sret` does not apply to a result"),
    ("declare noundef void @f()", "does not apply to a value of type void"),
    ("declare void @f(i32 nonnull)", "does not apply to a value of type i32"),
    ("declare void @f(i32 range(i8 0, 1))", "does not apply to a value of type i32"),
    ("declare void @f(i8 range(i8 0, 256))", "1:32: expected an integer that fits i8"),
    ("declare void @f(i8 range(i8 1, 1))", "equal bounds"),
    ("declare void @f(ptr dereferenceable(0))", "at least one byte"),
    ("declare void @f(ptr captures(none, address))", "`none` cannot stand beside"),
    ("declare void @f(ptr initializes((4, 8), (0, 2)))", "ascend"),
    ("declare void @f(float nofpclass())", "a class of floats"),
    ("declare void @f() memory(argmem: read, write)", "must come first"),
    ("declare void @f() allockind(\"grow\")", "kinds of allocation"),
    ("declare void @f() builtin", "applies to a call"),
    ("attributes #0 = { }", "cannot be empty"),
    ("attributes #0 = { nounwnd }", "expected an attribute or `}`, found `nounwnd`"),
];

fn with_parameter(parameter: &str) -> String {
    format!("declare void @f({parameter})\n")
}

fn with_function_attributes(attributes: &str) -> String {
    format!("declare ptr @f(i32, i32) {attributes}\nattributes #7 = {{ noinline \"k\"=\"2\" }}\n")
}

fn assert_prints_as_expected(reprint: impl Fn(&str) -> String) {
    for (written, printed) in PARAMETERS {
        let text = reprint(&with_parameter(written));
        assert!(text.ends_with(&with_parameter(printed)), "{written}: {text}");
    }
    for (written, printed) in FUNCTIONS {
        let text = reprint(&with_function_attributes(written));
        assert!(text.ends_with(&format!("attributes #0 = {{ {printed} }}\n")), "{written}: {text}");
    }
    let text = reprint("declare cc 8 void @f() #0\nattributes #0 = { align=16 }");
    assert!(text.ends_with("declare fastcc void @f() align 16\n"), "{text}");
}

#[test]
fn attributes_are_printed_in_one_form() {
    assert_prints_as_expected(|text| reprint(text).unwrap());
}

#[test]
fn bad_attributes_are_refused_with_their_cause() {
    for (text, message) in INVALID {
        assert_refused(reprint(text), message);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_prints_and_refuses_the_same_attributes() {
    assert_prints_as_expected(|text| llvm::reprint(text));
    for (text, _) in INVALID {
        let output = llvm::run("llvm-as-22", &["-disable-output"], text.as_bytes());
        assert!(!output.status.success(), "{text}");
    }
}

/// `amdgpu_gfx_whole_wave`, the one convention that does not take `void ()`.
const NEEDS_AN_I1: u32 = 124;

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_has_the_same_keywords_in_the_same_order() -> Result<()> {
    let upgraded =
        ["argmemonly", "inaccessiblemem", "nocapture", "readnone", "readonly", "writeonly"];
    let flags_at = |place| {
        let kinds = AttributeKind::ALL.iter().take_while(|&&kind| kind != AttributeKind::ByRef);
        let words = kinds.filter(|kind| kind.places().contains(place)).map(|kind| kind.keyword());
        words.filter(|word| !upgraded.iter().any(|old| word.starts_with(old))).collect::<Vec<_>>()
    };
    let function = flags_at(AttributePlaces::FUNCTION).join(" ");
    let parameter = flags_at(AttributePlaces::PARAMETER).join(" ");
    let mut text = format!("declare void @f(ptr {parameter})\n\n@g = global i8 0 {function}\n");
    let mut conventions = String::new();
    for number in 0..130 {
        let parameter = if number == NEEDS_AN_I1 { "i1" } else { "" };
        conventions += &format!("declare cc {number} void @f{number}({parameter})\n");
    }
    text += &conventions;
    let printed = llvm::output_of("opt-22", &["-S", "-disable-verify"], text.as_bytes());
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.contains(&parameter) && printed.contains(&function), "{printed}");
    for line in reprint(&conventions)?.lines() {
        assert!(printed.contains(line), "{line}");
    }
    Ok(())
}

#[test]
fn every_calling_convention_reads_back() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    for calling_convention in (0..).map_while(CallingConvention::from_number) {
        let needs_i1 = Some(calling_convention) == CallingConvention::from_number(NEEDS_AN_I1);
        let parameters = Vec::from_iter(needs_i1.then(|| cx.i1_type()));
        let function = Symbol::function("", cx.function_type(cx.void_type(), &parameters)?);
        module.add(&Symbol { calling_convention, ..function })?;
    }
    let text = text_of(&module)?;
    assert_eq!((text.matches("declare").count(), reprint(&text)?), (1024, text));
    Ok(())
}

#[test]
fn equal_sets_and_lists_have_equal_handles() -> Result<()> {
    let cx = LlvmContext::new();
    let (key, pointee) = (Attribute::string("key", "value"), Attribute::ByVal(cx.i8_type()));
    let sorted = [Attribute::NonNull, pointee.clone(), Attribute::Align(8), key.clone()];
    let set = cx.attribute_set(&sorted)?;
    let overridden = [Attribute::Align(2), Attribute::string("key", "old")];
    let shuffled = [key, Attribute::Align(8), pointee, Attribute::NonNull];
    assert_eq!(cx.attribute_set(&[&overridden[..], &shuffled].concat())?, set);
    assert!(cx.attributes(set)?.eq(sorted));

    let empty = Some(cx.attribute_set(&[])?);
    let list = cx.attribute_list(None, None, &[None, Some(set)])?;
    assert_eq!(cx.attribute_list(empty, empty, &[empty, Some(set), empty, None])?, list);
    let sets = cx.attribute_sets(list)?;
    assert_eq!(
        (sets.parameter_count(), sets.parameter(0), sets.parameter(1)),
        (2, None, Some(set))
    );
    assert_refused(cx.attribute_list(Some(set), None, &[]), "does not apply to a function");
    assert_refused(LlvmContext::new().attribute_list(None, None, &[Some(set)]), "another context");
    Ok(())
}

#[test]
fn a_string_attribute_with_a_value_is_read_in_every_place() -> Result<()> {
    let lines = [
        r#"declare "k"="v" i32 @declared(i32 "k"="v")"#,
        r#"define "k"="v" "l" i32 @defined(i32 "k"="v" %a) {"#,
        r#"  %b = call "k"="v" i32 @declared(i32 "k"="v" %a)"#,
        "  ret i32 %b\n}",
    ];
    let text = reprint(&lines.join("\n"))?;
    assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    Ok(())
}

#[test]
fn a_group_means_the_same_each_time_beside_whatever_it_is_named() -> Result<()> {
    let grouped = ["cold #0", "#0 #1", "#1 #0", "align 8 #0", "\"k\"=\"own\" #0 #9"];
    let written_out =
        ["cold \"k\"=\"0\"", "\"k\"=\"1\"", "\"k\"=\"0\"", "\"k\"=\"0\" align 8", "\"k\"=\"0\""];
    let module_with = |lists: [&str; 5]| {
        let declare = |(n, list)| format!("declare void @f{n}() {list}\n");
        let text: String = lists.iter().chain(&lists).enumerate().map(declare).collect();
        reprint(&(text + "attributes #0 = { \"k\"=\"0\" }\nattributes #1 = { \"k\"=\"1\" }"))
    };
    assert_eq!(module_with(grouped)?, module_with(written_out)?);
    Ok(())
}
