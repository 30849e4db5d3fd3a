//! Constant expressions and wrappers: their folds, their text and their errors.

use llvm_context::{
    AsmFlags, ConstantKind, ErrorKind, GepOptions, LlvmContext, OpFlags, Opcode, PtrAuth, Result,
};

use crate::checks::on_default_stack;
use crate::llvm;

pub const GLOBALS: &str = "@g = external global i8\n@h = external global i8\ndeclare void @f()\n";

/// `P` and `Q` are two numbers that only the linker knows.
fn expand(text: &str) -> String {
    text.replace('P', "ptrtoint (ptr @g to i64)").replace('Q', "ptrtoint (ptr @h to i64)")
}

fn reprint(constant: &str) -> Result<String> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("test", GLOBALS)?)?;
    let constant = module.parse_constant(expand(constant))?;
    Ok(cx.display(constant).to_string())
}

/// Each is a constant and how it prints, or a constant that prints as itself.
const FOLDS: &[&str] = &[
    "i8 add nsw (i8 127, i8 1) => i8 -128",
    "i128 sub (i128 0, i128 18446744073709551616) => i128 -18446744073709551616",
    "i64 add (i64 0, i64 P) => i64 P",
    "i64 sub (i64 0, i64 P)",
    "i64 sub nuw nsw (i64 P, i64 P)",
    "i64 add nuw (i64 1, i64 P) => i64 add (i64 P, i64 1)",
    "i64 add nsw (i64 add nsw (i64 P, i64 1), i64 2) => i64 add (i64 P, i64 3)",
    "i64 add (i64 add (i64 P, i64 add (i64 Q, i64 1)), i64 -1) => i64 add (i64 P, i64 Q)",
    "i64 add nsw (i64 add (i64 P, i64 Q), i64 1)",
    "i64 xor (i64 undef, i64 undef) => i64 0",
    "i64 add (i64 undef, i64 poison) => i64 poison",
    "i1 sub (i1 true, i1 ptrtoint (ptr @g to i1)) => i1 xor (i1 ptrtoint (ptr @g to i1), i1 true)",
    "<2 x i64> add (<2 x i64> <i64 P, i64 1>, <2 x i64> splat (i64 1)) => <2 x i64> <i64 add (i64 P, i64 1), i64 2>",
    "<vscale x 2 x i8> add (<vscale x 2 x i8> splat (i8 1), <vscale x 2 x i8> splat (i8 2)) => <vscale x 2 x i8> splat (i8 3)",
    "i32 trunc (i64 P to i32) => i32 ptrtoint (ptr @g to i32)",
    "i32 trunc (i64 ptrtoaddr (ptr @g to i64) to i32)",
    "ptr inttoptr (i64 P to ptr)",
    "ptr inttoptr (i64 0 to ptr) => ptr null",
    "ptr addrspace(1) addrspacecast (ptr null to ptr addrspace(1))",
    "ptr addrspacecast (ptr addrspace(1) addrspacecast (ptr @g to ptr addrspace(1)) to ptr) => ptr @g",
    "float bitcast (i32 1065353216 to float) => float 1.000000e+00",
    "bfloat bitcast (half 0xH3C00 to bfloat)",
    "<2 x i8> bitcast (i16 -1 to <2 x i8>) => <2 x i8> splat (i8 -1)",
    "<2 x i8> bitcast (i16 5 to <2 x i8>) => <2 x i8> bitcast (<1 x i16> splat (i16 5) to <2 x i8>)",
    "i8 extractelement (<2 x i8> <i8 1, i8 2>, i32 2) => i8 poison",
    "i8 extractelement (<2 x i8> <i8 1, i8 2>, i64 P)",
    "<2 x i8> insertelement (<2 x i8> zeroinitializer, i8 0, i32 9) => <2 x i8> zeroinitializer",
    "<2 x i8> shufflevector (<1 x i8> <i8 1>, <1 x i8> <i8 2>, <2 x i32> <i32 1, i32 poison>) => <2 x i8> <i8 2, i8 undef>",
    "ptr getelementptr inbounds ([2 x i8], ptr @g, i64 0, i32 undef) => ptr @g",
    "ptr getelementptr nuw nusw inbounds (i8, ptr @g, i64 1) => ptr getelementptr inbounds nuw (i8, ptr @g, i64 1)",
    "ptr getelementptr inrange(-8, 16) (i8, ptr @g, i64 0)",
    "ptr getelementptr (i8, ptr getelementptr (i8, ptr @g, i64 1), i64 1)",
    "<2 x ptr> getelementptr ({ i8, i8 }, <2 x ptr> <ptr @g, ptr @h>, i8 1, <2 x i32> splat (i32 1)) => <2 x ptr> getelementptr ({ i8, i8 }, <2 x ptr> <ptr @g, ptr @h>, <2 x i8> splat (i8 1), i32 1)",
    "ptr extractelement (<2 x ptr> getelementptr (i8, ptr @g, <2 x i8> <i8 1, i8 2>), i8 1) => ptr getelementptr (i8, ptr @g, i8 2)",
    "ptr dso_local_equivalent @f",
    "ptr no_cfi @f",
    "ptr ptrauth (ptr @g, i32 2, i64 0, ptr null, ptr null) => ptr ptrauth (ptr @g, i32 2)",
    "ptr ptrauth (ptr @g, i32 -1, i64 0, ptr null, ptr @h)",
];

fn folds() -> impl Iterator<Item = (&'static str, String)> {
    let split = |row: &'static str| row.split_once(" => ").unwrap_or((row, row));
    FOLDS.iter().map(move |row| split(row)).map(|(input, printed)| (input, expand(printed)))
}

#[test]
fn expressions_fold_to_their_canonical_form() {
    for (input, printed) in folds() {
        assert_eq!(reprint(input).unwrap(), printed);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_folds_the_same_table_alike() {
    let nodes: Vec<_> = folds().map(|(input, _)| format!("!{{{}}}", expand(input))).collect();
    let module = format!("{GLOBALS}!all = !{{!0}}\n!0 = !{{{}}}", nodes.join(", "));
    let printed = llvm::reprint(module);
    for (input, expected) in folds() {
        assert!(printed.contains(&format!("= !{{{expected}}}")), "{input}");
    }
}

#[test]
fn mistakes_are_named() {
    for (constant, message) in [
        ("i64 mul (i64 P, i64 2)", "no `mul` constant expression"),
        ("i64 add (i64 P, i32 2)", "has type i32, but must have type i64"),
        ("float add (float 1.0, float 1.0)", "cannot have type float"),
        ("i64 add (i64 P)", "takes 2 operands, but has 1"),
        ("i64 xor nuw (i64 P, i64 1)", "expected `(`"),
        ("i64 trunc (i32 1 to i64)", "`trunc` cannot convert i32 to i64"),
        ("i64 bitcast (ptr @g to i64)", "cannot convert ptr to i64"),
        ("i32 ptrtoint (ptr @g to i64)", "has type i64, but must have type i32"),
        ("ptr getelementptr ({ i8 }, ptr @g, i64 0, i64 0)", "must be a constant i32"),
        ("ptr getelementptr ({ i8 }, ptr @g, i64 0, i32 1)", "{ i8 } has no field 1"),
        ("ptr getelementptr (i8, ptr @g, i64 0, i64 0)", "index 1"),
        ("ptr getelementptr (i8, i64 1, i64 0)", "the base"),
        ("ptr getelementptr (void (), ptr @g, i64 1)", "steps over"),
        ("ptr getelementptr inrange(4, 4) (i8, ptr @g, i64 1)", "is empty"),
        ("<1 x i8> shufflevector (<1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>)", "below 2"),
        ("<70000 x i8> insertelement (<70000 x i8> undef, i8 1, i8 1)", "number of lanes"),
        ("ptr dso_local_equivalent @g", "cannot have type i8"),
        ("ptr ptrauth (ptr @g, i64 0)", "key of `ptrauth`"),
        ("i64 ptrauth (i64 1, i32 0)", "what `ptrauth` signs"),
        ("ptr ptrauth (ptr @g, i32 0, i64 0, ptr null, ptr undef)", "deactivation symbol"),
    ] {
        let error = reprint(constant).unwrap_err().to_string();
        assert!(error.contains(message), "{constant}: {error}");
    }
}

#[test]
fn built_expressions_equal_read_ones_and_read_back() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("test", GLOBALS)?)?;
    let (g, one) = (module.get("g")?.unwrap(), cx.const_int(cx.i64_type(), 1)?);

    let options = GepOptions { flags: OpFlags::INBOUNDS, in_range: Some(-8..i64::MAX) };
    let gep = cx.const_gep_with(options, cx.i32_type(), g, &[one])?;
    assert_eq!(module.parse_constant(cx.display(gep).to_string())?, gep);
    let ConstantKind::Expression(view) = cx.constant_kind(gep)? else { panic!() };
    assert_eq!((view.opcode(), view.flags()), (Opcode::GetElementPtr, OpFlags::INBOUNDS));
    assert_eq!((view.source_type(), view.in_range()), (Some(cx.i32_type()), Some(-8..i64::MAX)));
    assert_eq!(view.operands().to_vec(), [g.into(), one]);

    let signed = PtrAuth { discriminator: u64::MAX, ..PtrAuth::new(gep, 3) };
    let read_back = cx.constant_kind(cx.const_ptr_auth(signed)?)?;
    assert!(matches!(read_back, ConstantKind::PtrAuth(it) if it == signed));

    let error = cx.const_binary_with(Opcode::Xor, OpFlags::NUW, one, one).unwrap_err();
    assert_eq!(error.to_string(), "`xor` does not take the flag `nuw`");
    let error = cx.const_cast(Opcode::ZExt, one, cx.i128_type()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NoSuchExpression { .. }));
    Ok(())
}

#[test]
fn folds_look_through_long_chains_without_recursion() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("test", GLOBALS)?)?;
    let number = |value: i32| cx.const_int(cx.i64_type(), value);
    let p = module.parse_constant(expand("i64 P"))?;
    let mut vector = module.parse_constant("<2 x ptr> <ptr @g, ptr @h>")?;
    let mut lane = module.parse_constant("ptr @h")?;
    let mut sum_plus_one = cx.const_binary(Opcode::Add, p, number(1)?)?;
    for _ in 0..20_000 {
        sum_plus_one = cx.const_binary(Opcode::Add, p, sum_plus_one)?;
        vector = cx.const_gep(cx.i8_type(), vector, &[p])?;
        lane = cx.const_gep(cx.i8_type(), lane, &[p])?;
    }
    assert_eq!(cx.const_extract_element(vector, number(1)?)?, lane);
    let regrouped = cx.const_binary(Opcode::Add, sum_plus_one, number(-1)?)?;
    let ConstantKind::Expression(outer) = cx.constant_kind(regrouped)? else { panic!() };
    assert_eq!(outer.operands().to_vec(), [sum_plus_one, number(-1)?]);
    Ok(())
}

#[test]
fn the_deepest_expression_that_text_allows_fits_the_stack() {
    let nested =
        |depth: usize| format!("{}i64 1{}", "i64 sub (i64 P, ".repeat(depth), ")".repeat(depth));
    let deepest = nested(llvm_context::limits::MAX_NESTING - 1);
    on_default_stack(move || {
        let printed = reprint(&deepest).unwrap();
        assert!(printed.starts_with(&expand("i64 sub (i64 P, i64 sub (")));
        assert!(reprint(&nested(5000)).unwrap_err().to_string().contains("nested too deep"));
    });
}

#[test]
fn inline_assembly_must_agree_with_its_type_and_can_only_be_called() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("test"))?;
    let asm = |ty, constraints| {
        cx.inline_asm(module.parse_type(ty)?, "a\"\n", constraints, AsmFlags::all())
    };
    let good = asm("{ i8, i8 } (ptr, i8)", "=r,=&{ax},=*m,0,~{memory}")?;
    assert_eq!(
        cx.display(good).to_string(),
        r#"ptr asm sideeffect alignstack inteldialect unwind "a\22\0A", "=r,=&{ax},=*m,0,~{memory}""#
    );
    let error = cx.const_array(cx.ptr_type(), &[good]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::InlineAsmAsOperand));
    for (ty, constraints, message) in [
        ("i8 ()", "", "0 direct outputs"),
        ("void ()", "r", "takes 0 input constraints"),
        ("i8 (i8)", "r,=r", "outputs must come first"),
        ("void (i8)", "0", "earlier output"),
        ("void (i8)", "{ax", "not closed"),
        ("void (...)", "", "cannot have type"),
    ] {
        let error = asm(ty, constraints).unwrap_err().to_string();
        assert!(error.contains(message), "{constraints}: {error}");
    }
    Ok(())
}
