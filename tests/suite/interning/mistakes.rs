//! A mistake is an error at the call, which names its cause.

use std::fmt::Debug;

use llvm_context::{AsmFlags, ErrorKind, LlvmContext, Metadata, Opcode, Result, Symbol};

use crate::checks::{assert_refused, text_of};

#[track_caller]
fn refused<T: Debug>(result: Result<T>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}

#[test]
fn elements_of_the_wrong_type_or_number_are_named() {
    let cx = LlvmContext::new();
    let (narrow, wide) =
        (cx.const_int(cx.i32_type(), 1).unwrap(), cx.const_int(cx.i64_type(), 1).unwrap());
    let pair = cx.struct_type(&[cx.i32_type(), cx.i32_type()]).unwrap();
    refused(
        cx.const_array(cx.i32_type(), &[narrow, wide]),
        "element 1 has type i64, but must have type i32",
    );
    refused(cx.const_int(cx.i8_type(), 300), "300 does not fit i8");
    refused(cx.const_struct(pair, &[wide, narrow]), "field 0 has type i64, but must have type i32");
    refused(cx.const_struct(pair, &[narrow]), "{ i32, i32 } takes 2 fields, but was given 1");
    refused(cx.const_int(cx.ptr_type(), 0), "an integer cannot have type ptr");
    let sum = cx.const_binary(Opcode::Add, narrow, wide).unwrap_err();
    assert!(matches!(sum.kind(), ErrorKind::TypeMismatch { .. }), "{sum}");
    assert!(cx.const_struct(pair, &[narrow, narrow]).is_ok());
}

#[test]
fn a_named_struct_gets_one_body_that_does_not_hold_itself() {
    let cx = LlvmContext::new();
    let [outer, inner] = ["outer", "inner"].map(|name| cx.named_struct(name).unwrap());
    refused(cx.set_struct_body(inner, &[inner]), "%inner would contain itself");
    cx.set_struct_body(outer, &[cx.array_type(inner, 2).unwrap()]).unwrap();
    refused(cx.set_struct_body(inner, &[outer]), "%inner would contain itself");
    cx.set_struct_body(inner, &[cx.ptr_type()]).unwrap();
    refused(cx.set_struct_body(inner, &[cx.i8_type()]), "%inner already has a different body");
}

#[test]
fn a_struct_made_with_its_body_is_like_any_other_named_struct() -> Result<()> {
    let mut cx = LlvmContext::new();
    let inner = cx.named_struct("inner")?;
    let fields = [cx.i8_type(), cx.array_type(inner, 2)?];
    let outer = cx.named_struct_with_body("outer", &fields)?;
    assert_ne!(cx.named_struct_with_body("outer", &fields)?, outer);
    refused(cx.set_struct_body(inner, &[outer]), "%inner would contain itself");
    refused(cx.set_struct_body(outer, &fields[..1]), "%outer already has a different body");
    refused(cx.named_struct_with_body("bad", &[cx.void_type()]), "field 0 cannot have type void");
    assert_refused(cx.named_struct_with_body("a\0b", &[]), "NUL");
    cx.set_struct_body(outer, &fields)?;
    cx.set_struct_body(inner, &[cx.ptr_type()])?;

    let module = cx.add_module("m");
    cx.module(module)?.add_variable("g", outer)?;
    cx.collect()?;
    let copy = LlvmContext::new();
    let text = text_of(&copy.module(copy.import(&cx, module)?)?)?;
    let types = "%outer = type { i8, [2 x %inner] }\n%inner = type { ptr }\n";
    assert!(text.contains(types), "{text}");
    Ok(())
}

#[test]
fn inline_assembly_is_no_initializer() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    let function_type = cx.function_type(cx.void_type(), &[])?;
    let nop = cx.inline_asm(function_type, "nop", "", AsmFlags::empty())?;
    let outcomes = [
        module.private_constant(nop).map(drop),
        module.set_initializer(module.add_variable("g", cx.ptr_type())?, nop),
        module.add(&Symbol::alias("a", function_type, nop)).map(drop),
    ];
    for outcome in outcomes {
        assert!(matches!(outcome.unwrap_err().kind(), ErrorKind::InlineAsmAsOperand));
    }
    Ok(())
}

#[test]
fn handles_of_another_context_are_refused_even_once_it_is_gone() {
    let (cx, other) = (LlvmContext::new(), LlvmContext::new());
    // The same calls on both sides, so that the ids alone would pass.
    let make = |cx: &LlvmContext| {
        let module = cx.add_module("m");
        let global = cx.module(module).unwrap().add_variable("g", cx.i8_type()).unwrap();
        (module, global, cx.i8_type(), cx.const_f64(1.0).unwrap(), cx.md_string("s").unwrap())
    };
    let (own_module, ..) = make(&cx);
    let (module, global, ty, constant, metadata) = make(&other);
    drop(other);
    let outcomes = [
        cx.module(module).map(drop),
        cx.remove_module(module),
        cx.symbol(global).map(drop),
        cx.erase_global(global),
        cx.const_int(ty, 1).map(drop),
        cx.array_type(ty, 1).map(drop),
        cx.struct_type(&[ty]).map(drop),
        cx.type_kind(ty).map(drop),
        cx.module(own_module).unwrap().add_variable("h", ty).map(drop),
        cx.module(own_module)
            .unwrap()
            .get_or_declare(&Symbol {
                initializer: Some(constant),
                ..Symbol::variable("g", cx.i8_type())
            })
            .map(drop),
        cx.named_struct_with_body("s", &[ty]).map(drop),
        cx.const_array(cx.f64_type(), &[constant]).map(drop),
        cx.constant_kind(constant).map(drop),
        cx.md_tuple(&[Metadata::from(constant)]).map(drop),
        cx.md_tuple(&[Some(metadata)]).map(drop),
        cx.users(metadata).map(drop),
        cx.weak(metadata).map(drop),
        cx.current(metadata).map(drop),
    ];
    for (call, outcome) in outcomes.into_iter().enumerate() {
        assert!(
            matches!(outcome.unwrap_err().kind(), ErrorKind::InvalidHandle { .. }),
            "call {call}"
        );
    }
    let marker = "<this constant belongs to another context, or has been collected>";
    assert_eq!(cx.display(constant).to_string(), marker);
}

#[test]
fn a_name_that_text_cannot_hold_is_refused() {
    let cx = LlvmContext::new();
    for outcome in [cx.named_struct("a\0b"), cx.named_struct_by_key("key", "\0")] {
        assert!(matches!(outcome.unwrap_err().kind(), ErrorKind::NulInStructName));
    }
    assert!(cx.named_struct_by_key("a key may: \0", "name").is_ok());
}

/// Looking for a cycle through the whole chain at each step would take many minutes.
#[test]
fn a_chain_of_structs_that_is_held_while_it_grows_cannot_be_closed() -> Result<()> {
    let cx = LlvmContext::new();
    let head = cx.named_struct("head")?;
    let (mut end, mut holder) = (head, head);
    for length in 1..=50_000 {
        let next = cx.named_struct("link")?;
        cx.set_struct_body(end, &[next])?;
        holder = cx.named_struct_with_body("holder", &[cx.array_type(head, length)?])?;
        end = next;
    }
    let error = cx.set_struct_body(end, &[holder]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::RecursiveStruct { .. }), "{error}");
    cx.set_struct_body(end, &[cx.i8_type()])?;
    cx.const_zero(holder).map(drop)
}
