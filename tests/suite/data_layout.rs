//! Data layouts, and the constants that are built on them.

use std::fmt::Write;

use llvm_context::{DataLayout, ErrorKind, LlvmContext, Padding, Relocation, Result};

use crate::llvm;
use crate::random_expressions::Dice;

const TRIPLES: &str = "x86_64-unknown-linux-gnu x86_64-apple-macosx x86_64-pc-windows-msvc \
    x86_64-w64-windows-gnu x86_64-unknown-freebsd i686-unknown-linux-gnu i686-pc-windows-msvc \
    i686-w64-windows-gnu aarch64-unknown-linux-gnu aarch64-linux-android arm64-apple-macosx \
    aarch64-pc-windows-msvc aarch64-none-elf armv7-unknown-linux-gnueabihf thumbv7em-none-eabi \
    riscv32-unknown-elf riscv64-unknown-linux-gnu loongarch64-unknown-linux-gnu \
    powerpc64le-unknown-linux-gnu s390x-unknown-linux-gnu wasm32-unknown-unknown \
    wasm32-unknown-wasip1 wasm32-unknown-emscripten nvptx64-nvidia-cuda msp430-none-elf";

fn x86_64() -> DataLayout {
    DataLayout::for_target("x86_64-unknown-linux-gnu").unwrap()
}

#[test]
fn sizes_and_alignments_follow_the_layout() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("test"))?;
    // Bits, bytes stored, bytes allocated, ABI alignment, preferred alignment.
    for (layout, ty, expected) in [
        ("", "i19", [19, 3, 4, 4, 4]),
        ("", "i64", [64, 8, 8, 4, 8]),
        ("", "{ i8, i64 }", [96, 12, 12, 4, 8]),
        ("i64:64", "{ i8, i64 }", [128, 16, 16, 8, 8]),
        ("i64:64", "<{ i8, i64 }>", [72, 9, 9, 1, 8]),
        ("i64:64", "i1000", [1000, 125, 128, 8, 8]),
        ("f80:32", "[3 x x86_fp80]", [288, 36, 36, 4, 4]),
        ("", "<3 x i1>", [3, 1, 1, 1, 1]),
        ("", "<3 x float>", [96, 12, 16, 16, 16]),
        ("p:32:32-p3:16:8", "{ ptr addrspace(3), ptr addrspace(4) }", [64, 8, 8, 4, 8]),
        ("a:32", "[2 x { i8 }]", [64, 8, 8, 4, 4]),
    ] {
        let (layout, parsed) = (DataLayout::parse(layout)?, module.parse_type(ty)?);
        let measures = [
            DataLayout::size_in_bits,
            DataLayout::store_size,
            DataLayout::alloc_size,
            DataLayout::abi_align,
            DataLayout::preferred_align,
        ];
        assert_eq!(
            measures.map(|measure| measure(&layout, &cx, parsed).unwrap()),
            expected,
            "{ty}"
        );
    }
    Ok(())
}

#[test]
fn deep_huge_and_unsized_types_are_handled() -> Result<()> {
    let (cx, layout) = (LlvmContext::new(), x86_64());
    let (mut deep, mut doubling) = (cx.i16_type(), cx.i16_type());
    for _ in 0..20_000 {
        deep = cx.struct_type(&[cx.i8_type(), deep])?;
        doubling = cx.struct_type(&[doubling, doubling])?;
    }
    assert_eq!(layout.alloc_size(&cx, deep)?, 40_002);
    assert_eq!(layout.abi_align(&cx, doubling)?, 2);
    let error = layout.alloc_size(&cx, doubling).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::TypeTooLarge { .. }));
    assert!(matches!(
        layout.field_offset(&cx, deep, 2).unwrap_err().kind(),
        ErrorKind::NoSuchField { .. }
    ));

    let late = cx.named_struct("late")?;
    let holder = cx.array_type(late, 2)?;
    assert!(layout.alloc_size(&cx, holder).is_err());
    cx.set_struct_body(late, &[cx.i32_type()])?;
    assert_eq!(layout.alloc_size(&cx, holder)?, 8);
    Ok(())
}

const GOOD: &str = "E p:32:32:64:16 p7:160:256:256:32 pe1:64:64 pu2(far):8:8 a:0:32 a0:8 i1:8 \
    v24:32 f80:128 Fn8 Fi32 S128 m:a n8:16 ni:1:2 A5-P1-G2 s0:64:64";
const BAD: &str = "- e- x e1 p p:0:8 p:8:12 p:32:32:16 p:32:32:32:64 pe:64:64 i8:16 i32 i0:8 i32:0 \
    a8:8 f32:32:32:32 S12 F8 m:q n n0 ni ni:0 A16777216 A+1 é";

#[test]
fn malformed_layouts_are_refused() {
    GOOD.split(' ').for_each(|text| assert_eq!(DataLayout::parse(text).unwrap().as_str(), text));
    BAD.split(' ').for_each(|text| assert!(DataLayout::parse(text).is_err(), "{text}"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_the_same_layouts() {
    for text in GOOD.split(' ').chain(BAD.split(' ')).chain(["S0", "Fi0", "a:0:0", "p(A):8:8"]) {
        let module = format!("target datalayout = \"{text}\"");
        let status = llvm::run("llvm-as-22", &["-disable-output"], module.as_bytes()).status;
        assert_eq!(DataLayout::parse(text).is_ok(), status.success(), "{text}");
    }
}

fn random_type(dice: &mut Dice, depth: u32) -> String {
    const LANES: &str = "i1 i7 i8 i16 i24 i32 i48 i64 i128 i256 i300 half bfloat float double \
        x86_fp80 fp128 ppc_fp128 ptr";
    let lane = dice.pick(&LANES.split(' ').chain(["ptr addrspace(270)"]).collect::<Vec<_>>());
    match dice.below(if depth == 0 { 3 } else { 8 }) {
        0 | 1 => lane.to_owned(),
        2 => format!("<{} x {lane}>", 1 + dice.below(9)),
        3 => format!("[{} x {}]", dice.below(4), random_type(dice, depth - 1)),
        4 => format!("<{}>", random_struct(dice, depth - 1, 0)),
        _ => random_struct(dice, depth - 1, 0),
    }
}

fn random_struct(dice: &mut Dice, depth: u32, least: usize) -> String {
    let fields: Vec<_> = (0..least + dice.below(4)).map(|_| random_type(dice, depth)).collect();
    format!("{{ {} }}", fields.join(", "))
}

/// LLVM's sizes come from folding `getelementptr`, and its alignments from the defaults of `load`
/// and `alloca`.
#[test]
#[ignore = "needs LLVM 22"]
fn random_types_measure_as_in_llvm() -> Result<()> {
    let (cx, mut dice) = (LlvmContext::new(), Dice::new());
    let module = cx.module(cx.add_module("test"))?;
    let presets = TRIPLES.split(' ').map(DataLayout::for_target);
    let odd =
        ["", "a:64:128-i24:8-f16:64-v64:8:16", "p:24:16:64-i64:8-a:16"].map(DataLayout::parse);
    let special = [
        r#"target("spirv.Event")"#,
        r#"target("spirv.Type", 1, 12, 32)"#,
        r#"target("dx.RawBuffer", i8, 0, 0)"#,
    ];
    for layout in presets.chain(odd) {
        let layout = layout?;
        let (mut text, mut expected) = (format!("target datalayout = \"{layout}\"\n"), Vec::new());
        for index in 0..150 {
            let ty =
                special.get(index).map_or_else(|| random_type(&mut dice, 3), |it| it.to_string());
            let holder = random_struct(&mut dice, 2, 3);
            let number = |gep| format!("i64 ptrtoint (ptr getelementptr ({gep}) to i64)");
            let size = number(format!("{ty}, ptr null, i32 1"));
            let offset = number(format!("{holder}, ptr null, i32 0, i32 2"));
            writeln!(
                text,
                "define void @f{index}(ptr %p) {{\n%a = alloca {ty}\n%v = load volatile {ty}, ptr %p\n\
                 call void @use(ptr %a, {size}, {offset})\nret void\n}}"
            )
            .unwrap();
            let (parsed, holder) = (module.parse_type(&ty)?, module.parse_type(holder)?);
            let (size, offset) =
                (layout.alloc_size(&cx, parsed)?, layout.field_offset(&cx, holder, 2)?);
            expected.push(format!(", align {}", layout.preferred_align(&cx, parsed)?));
            expected.push(format!(", align {}", layout.abi_align(&cx, parsed)?));
            expected.push(format!("i64 {size}, i64 {offset})"));
        }
        let text = text + "declare void @use(ptr, i64, i64)";
        let arguments = ["-S", "-passes=instcombine<no-verify-fixpoint>"];
        let folded = llvm::output_of("opt-22", &arguments, text.as_bytes());
        let (plain, folded) = (llvm::reprint(&text), String::from_utf8(folded).unwrap());
        let in_bodies = |line: &&str| line.starts_with("  %") || line.starts_with("  call");
        let mut calls = folded.lines().filter(|line| line.starts_with("  call"));
        let lines = plain.lines().filter(in_bodies);
        let lines: Vec<_> = lines
            .map(|it| if it.starts_with("  call") { calls.next().unwrap() } else { it })
            .collect();
        assert_eq!(lines.len(), expected.len());
        for (at, (line, expected)) in lines.iter().zip(&expected).enumerate() {
            assert!(
                line.ends_with(expected),
                "{layout}: {:?}: not {expected}",
                &lines[at / 3 * 3..][..3]
            );
        }
    }
    Ok(())
}

#[test]
fn memory_images_split_at_their_relocations() -> Result<()> {
    let (cx, layout) = (LlvmContext::new(), DataLayout::parse("p:32:32")?);
    let g = cx.module(cx.add_module("test"))?.add_variable("g", cx.i8_type())?.into();
    let at = |offset, addend| Relocation { offset, target: g, addend };
    let image = |relocations: &[_]| cx.const_from_memory(&layout, b"a........bc", relocations);
    assert_eq!(image(&[])?, cx.const_bytes("a........bc")?);
    assert_eq!(
        cx.display(image(&[at(5, -2), at(1, 0)])?).to_string(),
        "<{ [1 x i8], ptr, ptr, [2 x i8] }> <{ [1 x i8] c\"a\", ptr @g, \
         ptr getelementptr (i8, ptr @g, i32 -2), [2 x i8] c\"bc\" }>"
    );
    for relocations in [&[at(8, 0)][..], &[at(0, 0), at(3, 0)], &[at(u64::MAX, 0)]] {
        assert!(matches!(image(relocations).unwrap_err().kind(), ErrorKind::NoRoom { .. }));
    }
    Ok(())
}

const UNIONS_IN_C: &str =
    "union U { char c; int i; double d; char s[13]; }; union V { char c; short s; };
    union U a = {.c = 1}, b = {.d = 1}, c[2] = {{.c = 1}, {.i = 2}}, d[2] = {{.c = 1}, {.c = 1}};
    struct { char c; union U u; char t; } e = {1, {.i = 2}, 1};
    struct { union V v; int x; } f = {{.c = 1}, 2};
    struct __attribute__((packed)) { char c; union U u; } g = {1, {.i = 2}};";

/// The initializers of [`UNIONS_IN_C`].
fn unions(padding: Padding) -> Result<Vec<String>> {
    let (cx, layout) = (LlvmContext::new(), x86_64());
    let (i8, i32) = (cx.i8_type(), cx.i32_type());
    let storage = cx.union_type(&layout, &[i8, i32, cx.f64_type(), cx.array_type(i8, 13)?])?;
    let u = cx.named_struct("union.U")?;
    cx.set_struct_body(u, &[cx.f64_type(), cx.array_type(i8, 8)?])?;
    assert_eq!(cx.display(storage).to_string(), "{ double, [8 x i8] }");
    let v = cx.union_type(&layout, &[i8, cx.i16_type()])?;

    let (one, two) = (cx.const_int(i8, 1)?, cx.const_int(i32, 2)?);
    let union = |ty, member| cx.const_union(&layout, ty, member, padding);
    let laid_out = |ty, elements: &[_]| cx.const_laid_out(&layout, ty, elements, padding);
    assert!(matches!(union(v, two).unwrap_err().kind(), ErrorKind::NoRoom { .. }));
    assert!(laid_out(cx.array_type(u, 1)?, &[two]).is_err());
    let values = [
        union(u, one)?,
        union(u, cx.const_f64(1.0)?)?,
        laid_out(cx.array_type(u, 2)?, &[union(u, one)?, union(u, two)?])?,
        laid_out(cx.array_type(u, 2)?, &[union(u, one)?; 2])?,
        laid_out(cx.struct_type(&[i8, u, i8])?, &[one, union(u, two)?, one])?,
        laid_out(cx.struct_type(&[v, i32])?, &[union(v, one)?, two])?,
        laid_out(cx.packed_struct_type(&[i8, u])?, &[one, union(u, two)?])?,
    ];
    Ok(values.map(|value| cx.display(value).to_string()).into())
}

#[test]
fn unions_keep_their_size_and_their_neighbours_offsets() -> Result<()> {
    let (zero, undef) = (unions(Padding::Zero)?, unions(Padding::Undef)?);
    assert_eq!(zero[1], "%union.U { double 1.000000e+00, [8 x i8] zeroinitializer }");
    assert!(zero[5].starts_with("{ { i8, i8 }, [2 x i8], i32 } "), "{}", zero[5]);
    assert_eq!(undef[5], "{ { i8, i8 }, i32 } { { i8, i8 } { i8 1, i8 undef }, i32 2 }");
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn unions_are_padded_as_clang_pads_them() -> Result<()> {
    for (language, padding) in [("-xc", Padding::Zero), ("-xc++", Padding::Undef)] {
        let source = UNIONS_IN_C.to_owned() + "void *keep[] = {&e, &f, &g};";
        let arguments = ["-cc1", "-triple", "x86_64-linux", "-w", "-emit-llvm", language, "-"];
        let module = String::from_utf8(llvm::output_of("clang-22", &arguments, source.as_bytes()));
        let module = module.unwrap();
        for value in unions(padding)? {
            assert!(module.contains(&format!("global {value}, align")), "{value}\n{module}");
        }
    }
    Ok(())
}
