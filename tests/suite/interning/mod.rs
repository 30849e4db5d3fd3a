//! Types and constants: equal values get equal handles, and mistakes get errors.

mod mistakes;
mod model;
mod threads;
pub mod value;

use llvm_context::{Constant, ConstantKind, FloatFormat, LlvmContext};

use crate::checks::assert_refused;

fn shown(cx: &LlvmContext, constant: llvm_context::Result<Constant>) -> String {
    cx.display(constant.unwrap()).to_string()
}

#[test]
fn an_integer_fits_if_it_fits_signed_or_unsigned() {
    let cx = LlvmContext::new();
    for width in [1, 2, 7, 8, 26, 27, 28, 31, 32, 33, 63, 64, 65, 126] {
        let ty = cx.int_type(width).unwrap();
        let (min, max) = (-(1i128 << (width - 1)), (1i128 << width) - 1);
        assert!(cx.const_int(ty, min - 1).is_err() && cx.const_int(ty, max + 1).is_err());
        assert_eq!(cx.const_int(ty, max).unwrap(), cx.const_int(ty, -1).unwrap());
        assert_eq!(cx.const_int(ty, min).unwrap(), cx.const_int(ty, -min).unwrap());
        let Ok(ConstantKind::Int(value)) = cx.constant_kind(cx.const_int(ty, min).unwrap()) else {
            panic!()
        };
        assert_eq!((value.to_i128(), value.to_u128()), (Some(min), Some(-min as u128)));
    }
}

#[test]
fn a_wide_integer_is_the_same_from_words_and_from_a_number() {
    let cx = LlvmContext::new();
    let ty = cx.int_type(200).unwrap();
    let all_ones = [u64::MAX, u64::MAX, u64::MAX, 0xFF];
    assert_eq!(cx.const_int_words(ty, &all_ones).unwrap(), cx.const_int(ty, -1).unwrap());
    assert_eq!(
        cx.const_int_words(ty, &all_ones[..2]).unwrap(),
        cx.const_int(ty, u128::MAX).unwrap()
    );
    assert!(cx.const_int_words(ty, &[0, 0, 0, 0x100]).is_err());
}

#[test]
fn every_float_format_keeps_its_bits() {
    let cx = LlvmContext::new();
    let signalling_nans = [
        (FloatFormat::Half, 0x7C01),
        (FloatFormat::BFloat, 0xFF81),
        (FloatFormat::Float, 0x7F80_0001),
        (FloatFormat::Double, 0x7FF0_0000_0000_0001),
        (FloatFormat::X86Fp80, 0x7FFF_8000_0000_0000_0001),
        (FloatFormat::Fp128, 0x7FFF << 112 | 1),
        (FloatFormat::PpcFp128, 0x7FF0_0000_0000_0001),
    ];
    let module = cx.module(cx.add_module("")).unwrap();
    for (format, bits) in signalling_nans {
        let constant = cx.const_float_bits(format, bits).unwrap();
        let Ok(ConstantKind::Float(value)) = cx.constant_kind(constant) else { panic!() };
        assert_eq!((value.format, value.bits), (format, bits));
        assert_eq!(module.parse_constant(cx.display(constant).to_string()).unwrap(), constant);
    }
    assert_ne!(cx.const_f64(0.0).unwrap(), cx.const_f64(-0.0).unwrap());
}

#[test]
fn a_slice_is_the_same_as_its_elements_and_costs_its_own_size() {
    let cx = LlvmContext::new();
    let numbers: Vec<u32> = (0..100_000).collect();
    let from_slice = cx.const_data(&numbers).unwrap();
    let elements: Vec<_> =
        numbers.iter().map(|n| cx.const_int(cx.i32_type(), *n).unwrap()).collect();
    assert_eq!(cx.const_array(cx.i32_type(), &elements).unwrap(), from_slice);
    let bytes: u64 = cx.teardown().unwrap().kinds.iter().map(|kind| kind.bytes_freed).sum();
    assert!((400_000..420_000).contains(&bytes), "{bytes}");
}

#[test]
fn aggregates_collapse_only_when_all_elements_agree() {
    let cx = LlvmContext::new();
    let ty = cx.f64_type();
    let [zero, undef, poison] =
        [cx.const_zero(ty), cx.const_undef(ty), cx.const_poison(ty)].map(Result::unwrap);
    let negative_zero = cx.const_f64(-0.0).unwrap();
    for (elements, expected) in [
        ([zero, zero], "zeroinitializer"),
        ([undef, undef], "undef"),
        ([poison, poison], "poison"),
        ([undef, poison], "[double undef, double poison]"),
        ([zero, negative_zero], "[double 0.000000e+00, double -0.000000e+00]"),
    ] {
        assert_eq!(shown(&cx, cx.const_array(ty, &elements)), format!("[2 x double] {expected}"));
    }
}

#[test]
fn huge_zeros_and_splats_are_never_expanded() {
    let cx = LlvmContext::new();
    let array = cx.array_type(cx.i8_type(), 4_000_000_000).unwrap();
    let (vector, one) =
        (cx.vector_type(cx.i8_type(), u32::MAX).unwrap(), cx.const_int(cx.i8_type(), 1));
    assert_eq!(shown(&cx, cx.const_zero(array)), "[4000000000 x i8] zeroinitializer");
    assert_eq!(shown(&cx, cx.const_splat(vector, one.unwrap())), "<4294967295 x i8> splat (i8 1)");
    assert!(cx.teardown().unwrap().kinds.iter().map(|kind| kind.bytes_freed).sum::<u64>() < 4096);
}

#[test]
fn a_context_and_its_handles_live_in_one_static_struct() {
    struct Compiler {
        cx: LlvmContext,
        greeting: Constant,
    }
    let cx = LlvmContext::new();
    let compiler = Compiler { greeting: cx.const_bytes("hi").unwrap(), cx };
    let text = std::thread::spawn(move || compiler.cx.display(compiler.greeting).to_string());
    assert_eq!(text.join().unwrap(), r#"[2 x i8] c"hi""#);
}

#[test]
fn raw_bytes_give_the_constant_that_their_elements_do() -> llvm_context::Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module(""))?;
    let raw = |ty, bytes: &[u8]| cx.const_raw_data(module.parse_type(ty)?, bytes);
    let cases: [(_, &[u8], _); 4] = [
        ("[2 x half]", &[0, 0x3C, 0, 0x40], "[half 1.0, half 2.0]"),
        ("<2 x i16>", &[7, 0, 7, 0], "splat (i16 7)"),
        ("[2 x i16]", &[0; 4], "zeroinitializer"),
        ("[0 x i16]", &[], "zeroinitializer"),
    ];
    for (ty, bytes, value) in cases {
        assert_eq!(raw(ty, bytes)?, module.parse_constant(format!("{ty} {value}"))?, "{ty}");
    }
    assert_refused(raw("[2 x i16]", &[0; 3]), "takes 4 bytes, but was given 3");
    assert_refused(raw("[1 x ptr]", &[0; 8]), "cannot have type [1 x ptr]");
    Ok(())
}
