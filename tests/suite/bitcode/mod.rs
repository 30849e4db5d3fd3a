//! Writing bitcode. The files in `text` hold what the conformance files do not.

mod against_llvm;
mod decode;

use std::fmt::Write;
use std::path::PathBuf;

use llvm_context::{
    Attribute, CodeModel, ErrorKind, FloatFormat, LlvmContext, Module, PicLevel, Symbol,
};

use crate::checks::on_small_stack;
use crate::conformance::{self, reprint};

const MODULE_BLOCK: u64 = 8;
const CONSTANTS_BLOCK: u64 = 11;
const FUNCTION_BLOCK: u64 = 12;
const METADATA_BLOCK: u64 = 15;
const TYPE_BLOCK: u64 = 17;
const STRING_TABLE_BLOCK: u64 = 23;

/// Every valid module that the suite has as text.
fn inputs() -> Vec<(PathBuf, Vec<u8>)> {
    ["exact", "equivalent", "../suite/function/text", "../suite/bitcode/text"]
        .into_iter()
        .flat_map(conformance::inputs)
        .collect()
}

#[track_caller]
fn bitcode_of(cx: &LlvmContext, module: Module) -> Vec<u8> {
    let mut bytes = Vec::new();
    cx.module(module).unwrap().write_bitcode(&mut bytes).unwrap();
    bytes
}

#[track_caller]
pub fn assemble(text: impl AsRef<[u8]>) -> Vec<u8> {
    let cx = LlvmContext::new();
    bitcode_of(&cx, cx.parse_module("test.ll", text).unwrap())
}

/// The operands of each record with this code.
fn operands(bitcode: &[u8], block: u64, code: u64) -> Vec<Vec<u64>> {
    let records = decode::records(bitcode).into_iter();
    records.filter(|it| (it.block, it.code) == (block, code)).map(|it| it.operands).collect()
}

fn spelled(text: &str) -> Vec<u64> {
    text.bytes().map(u64::from).collect()
}

#[track_caller]
fn assert_refused(cx: &LlvmContext, module: Module, message: &str) {
    let mut bytes = Vec::new();
    let error = cx.module(module).unwrap().write_bitcode(&mut bytes).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
    assert_eq!(bytes, b"");
}

#[test]
fn every_symbol_has_a_record_and_every_body_a_block() {
    for (path, text) in inputs() {
        let (bitcode, printed) = (assemble(&text), reprint(&text));
        let lines = |start| printed.lines().filter(|line| line.starts_with(start)).count();
        let records = |block, code| operands(&bitcode, block, code).len();
        let others = [7, 14, 18].map(|code| records(MODULE_BLOCK, code));
        assert_eq!(others.iter().sum::<usize>(), lines("@"), "{path:?}");
        assert_eq!(records(MODULE_BLOCK, 8), lines("define ") + lines("declare "), "{path:?}");
        assert_eq!(records(FUNCTION_BLOCK, 1), lines("define "), "{path:?}");
    }
}

#[test]
fn operands_count_back_from_the_instruction() {
    let bitcode = assemble("define i8 @f(i8 %a) {\n %b = sub nsw i8 %a, -3\n ret i8 %b\n}");
    assert_eq!(operands(&bitcode, CONSTANTS_BLOCK, 4), [[7]]);
    assert_eq!(operands(&bitcode, FUNCTION_BLOCK, 2), [[2, 1, 1, 2]]);
    assert_eq!(operands(&bitcode, FUNCTION_BLOCK, 10), [[1]]);
}

#[test]
fn strings_keep_their_bytes_in_every_alphabet_and_length() {
    for alphabet in ["aZ9._", "a Z~", "aé"] {
        for length in 1..30 {
            let string: String = alphabet.chars().cycle().take(length).collect();
            let bitcode = assemble(format!("@s = global [{} x i8] c\"{string}\"", string.len()));
            assert_eq!(operands(&bitcode, CONSTANTS_BLOCK, 8), [spelled(&string)]);
        }
    }
}

#[test]
fn numbers_of_every_length_survive() {
    let numbers: Vec<u128> =
        (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, u128::MAX << bit]).collect();
    for width in [8, 16, 32, 64] {
        let cut = (0..34).chain(numbers.iter().map(|number| number % (1u128 << width)));
        let expected: Vec<u64> = cut.map(|number| number as u64).collect();
        let lanes: Vec<_> = expected.iter().map(|number| format!("i{width} {number}")).collect();
        let text = format!("@g = global <{} x i{width}> <{}>", lanes.len(), lanes.join(", "));
        assert_eq!(operands(&assemble(text), CONSTANTS_BLOCK, 22), [expected]);
    }
}

#[test]
fn every_float_format_keeps_the_bits_of_a_signalling_nan() {
    const FLOAT_RECORD: u64 = 6;
    let cases: [(_, u128, &[u64]); 7] = [
        (FloatFormat::Half, 0x7C01, &[0x7C01]),
        (FloatFormat::BFloat, 0xFF81, &[0xFF81]),
        (FloatFormat::Float, 0x7F80_0001, &[0x7F80_0001]),
        (FloatFormat::Double, 0x7FF0_0000_0000_0001, &[0x7FF0_0000_0000_0001]),
        (FloatFormat::X86Fp80, 0x7FFF_8000_0000_0000_0001, &[0x7FFF_8000_0000_0000, 1]),
        (FloatFormat::Fp128, 0x7FFF << 112 | 1, &[1, 0x7FFF << 48]),
        (FloatFormat::PpcFp128, 0x7FF0_0000_0000_0001, &[0x7FF0_0000_0000_0001, 0]),
    ];
    let cx = LlvmContext::new();
    for (format, bits, record) in cases {
        let module = cx.module(cx.add_module("test")).unwrap();
        module.private_constant(cx.const_float_bits(format, bits).unwrap()).unwrap();
        let bitcode = bitcode_of(&cx, module.handle());
        assert_eq!(operands(&bitcode, CONSTANTS_BLOCK, FLOAT_RECORD), [record], "{format:?}");
    }
}

#[test]
fn pic_and_code_model_flags_set_by_the_api_are_written() {
    const NAME_RECORD: u64 = 4;
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("test.ll")).unwrap();
    module.set_pic_level(PicLevel::Big).unwrap();
    module.set_code_model(CodeModel::Large).unwrap();
    let bitcode = bitcode_of(&cx, module.handle());
    assert_eq!(operands(&bitcode, METADATA_BLOCK, NAME_RECORD), [spelled("llvm.module.flags")]);
    let flags = r#"!llvm.module.flags = !{!0, !1}
        !0 = !{i32 8, !"PIC Level", i32 2}
        !1 = !{i32 1, !"Code Model", i32 4}"#;
    assert_eq!(bitcode, assemble(flags));
    assert_ne!(bitcode, assemble(flags.replace("i32 4", "i32 1")));
}

#[test]
fn a_comdat_shares_the_name_of_its_symbol() {
    let bitcode =
        assemble("$b = comdat any\n@a = global i8 0, comdat($b)\n@b = global i8 0, comdat");
    assert_eq!(operands(&bitcode, STRING_TABLE_BLOCK, 1), [spelled("ab")]);
}

#[test]
fn a_function_lists_those_that_take_the_address_of_its_blocks() {
    let bitcode = assemble(include_str!("text/block-addresses.ll"));
    assert_eq!(operands(&bitcode, FUNCTION_BLOCK, 60), [[1, 3]]);
    assert_eq!(operands(&bitcode, FUNCTION_BLOCK, 1).len(), 4);
}

#[test]
fn clashing_struct_names_are_settled_as_in_text() {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("test")).unwrap();
    let [inner, outer] = ["row"; 2].map(|name| cx.named_struct(name).unwrap());
    cx.set_struct_body(inner, &[]).unwrap();
    cx.set_struct_body(outer, &[inner]).unwrap();
    module.add_variable("g", outer).unwrap();
    assert!(cx.display(module.handle()).to_string().contains("%row = type { %row.0 }"));
    let names = operands(&bitcode_of(&cx, module.handle()), TYPE_BLOCK, 19);
    assert_eq!(names, [spelled("row.0"), spelled("row")]);
}

#[test]
fn bytes_depend_on_neither_threads_nor_other_modules() {
    let (cx, inputs) = (LlvmContext::new(), &inputs());
    std::thread::scope(|scope| {
        for start in [0, 7, 19] {
            let cx = cx.clone();
            scope.spawn(move || {
                for (path, text) in inputs.iter().cycle().skip(start).take(inputs.len()) {
                    let module = cx.parse_module("test.ll", text).unwrap();
                    assert!(bitcode_of(&cx, module) == assemble(text), "{path:?}");
                }
            });
        }
    });
}

#[test]
fn modules_that_print_alike_have_the_same_bytes() {
    let with = |attachments| {
        format!("define void @f() {{\n ret void, {attachments}\n}}\n!0 = !{{}}\n!1 = !{{!0}}")
    };
    assert_eq!(
        assemble(with("!own !0, !annotation !1")),
        assemble(with("!annotation !1, !own !0"))
    );
    for (path, text) in inputs() {
        let printed = reprint(text);
        assert!(assemble(reprint(&printed)) == assemble(&printed), "{path:?}");
    }
}

#[test]
fn a_replaced_global_is_written_as_its_successor() {
    let text = |used| {
        format!(
            "@new = global i8 0\n@table = global {{ ptr, ptr }} {{ ptr {used}, ptr @new }}\n\
             define ptr @f() {{\n store ptr {used}, ptr @new, !own !0\n ret ptr getelementptr (i8, ptr {used}, i8 1)\n}}\n\
             !list = !{{!0, !1}}\n!0 = !{{ptr {used}}}\n!1 = !{{ptr @new}}\n"
        )
    };
    let mut cx = LlvmContext::new();
    let module = cx.parse_module("test.ll", text("@old") + "@old = external global i8").unwrap();
    let [old, new] =
        ["old", "new"].map(|name| cx.module(module).unwrap().get(name).unwrap().unwrap());
    cx.replace_global(old, new).unwrap();
    assert_eq!(bitcode_of(&cx, module), assemble(text("@new")));
    cx.collect().unwrap();
    assert_eq!(bitcode_of(&cx, module), assemble(text("@new")));
}

#[test]
fn long_chains_need_no_stack() {
    const LENGTH: usize = 20_000;
    let mut text = format!("!list = !{{!0}}\n!{LENGTH} = !{{!0}}\n%t0 = type {{}}\n");
    for index in 0..LENGTH {
        writeln!(text, "!{index} = !{{!{0}}}\n%t{0} = type {{ %t{index} }}", index + 1).unwrap();
    }
    let cx = LlvmContext::new();
    let module =
        cx.parse_module("test.ll", text + &format!("@g = external global %t{LENGTH}")).unwrap();
    let wrap = |inner, _| cx.const_array(cx.type_of(inner)?, &[inner]);
    let nested = (0..LENGTH).try_fold(cx.const_bool(true), wrap).unwrap();
    cx.module(module).unwrap().private_constant(nested).unwrap();

    let bitcode = on_small_stack(move || bitcode_of(&cx, module));
    let records = decode::records(&bitcode);
    let count =
        |block, code| records.iter().filter(|it| (it.block, it.code) == (block, code)).count();
    assert_eq!(count(METADATA_BLOCK, 3), LENGTH + 1);
    assert_eq!(count(TYPE_BLOCK, 20), LENGTH + 1);
    assert_eq!(count(CONSTANTS_BLOCK, 7), LENGTH);
}

#[test]
fn an_unfilled_placeholder_is_named() {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("test")).unwrap();
    let node = cx.md_tuple(&[cx.md_reserve("forgotten").unwrap()]).unwrap();
    module.add_named_metadata("list", &[node]).unwrap();
    assert_refused(&cx, module.handle(), "forgotten");
}

#[test]
fn a_global_of_another_module_is_named() {
    let cx = LlvmContext::new();
    let foreign =
        cx.module(cx.add_module("other")).unwrap().add_variable("far", cx.i8_type()).unwrap();
    let module = cx.module(cx.add_module("test")).unwrap();
    let table = cx.const_array(cx.ptr_type(), &[foreign.into()]).unwrap();
    module
        .add_named_metadata("list", &[cx.md_tuple(&[llvm_context::Metadata::from(table)]).unwrap()])
        .unwrap();
    assert_refused(&cx, module.handle(), "@far belongs to the module other");
}

#[test]
fn the_address_of_a_missing_block_is_named() {
    let cx = LlvmContext::new();
    let module =
        cx.module(cx.parse_module("test.ll", "define void @f() { ret void }").unwrap()).unwrap();
    let address = cx.const_block_address(module.get("f").unwrap().unwrap(), "nowhere").unwrap();
    module.private_constant(address).unwrap();
    assert_refused(&cx, module.handle(), "%nowhere");
}

#[test]
fn a_string_attribute_with_a_nul_byte_is_named() {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("test")).unwrap();
    let set = cx.attribute_set(&[Attribute::string("key", "a\0b")]).unwrap();
    let attributes = Some(cx.attribute_list(Some(set), None, &[]).unwrap());
    let ty = cx.function_type(cx.void_type(), &[]).unwrap();
    module.add(&Symbol { attributes, ..Symbol::function("f", ty) }).unwrap();
    assert_refused(&cx, module.handle(), "bitcode cannot hold the attribute key");
}

#[test]
fn a_load_or_store_of_a_tile_is_refused() {
    let cx = LlvmContext::new();
    for instruction in ["load x86_amx, ptr %p", "store x86_amx poison, ptr %p"] {
        let text = format!("define void @f(ptr %p) {{\n {instruction}\n ret void\n}}");
        assert_refused(&cx, cx.parse_module("test.ll", text).unwrap(), "`x86_amx`, as @f has");
    }
}

#[test]
fn metadata_that_llvm_would_read_as_a_value_is_refused() {
    let cx = LlvmContext::new();
    for instruction in [
        "call void (...) @f(metadata !{})\n unreachable",
        "unreachable\n pad: %p = cleanuppad within none [metadata i8 1]\n unreachable",
    ] {
        let text = format!("define void @f(...) personality ptr @f {{\n {instruction}\n}}");
        assert_refused(&cx, cx.parse_module("test.ll", text).unwrap(), "in a pad, as @f has");
    }
}

#[test]
fn only_a_splat_that_must_be_listed_has_a_limit() {
    assert!(assemble("@g = global <1000000000 x i8> splat (i8 1)").len() < 1000);
    let cx = LlvmContext::new();
    let module =
        cx.parse_module("test.ll", "@g = global <1000000000 x ptr> splat (ptr @g)").unwrap();
    assert_refused(&cx, module, "more than 16777216 lanes");
}

#[test]
fn a_full_sink_is_an_io_error() {
    let cx = LlvmContext::new();
    let error =
        cx.module(cx.add_module("test")).unwrap().write_bitcode(&mut [0; 16][..]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Io(_)), "{error}");
}
