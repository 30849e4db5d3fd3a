//! An error has one root cause, whatever its route, and gives its place apart.

use std::error::Error as _;

use llvm_context::pass::{
    DeclaredPass, Pass, PassContext, PassInfo, PassManager, PassRegistry, Preserved,
};
use llvm_context::{Error, ErrorKind, LlvmContext, Opcode, Result, Value};

fn refusal_of(text: &str) -> Error {
    LlvmContext::new().parse_module("a.ll", text).expect_err(text)
}

#[test]
fn a_type_mismatch_has_one_kind_by_every_route() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("demo"))?;
    let (narrow, wide) = (cx.const_int(cx.i32_type(), 1)?, cx.const_int(cx.i64_type(), 1)?);
    let function = module.add_function("f", cx.function_type(cx.void_type(), &[])?)?;
    let mut builder = cx.build_function(function)?;
    let entry = builder.add_block("entry")?;
    builder.position_at_end(entry)?;

    let errors = [
        (cx.const_binary(Opcode::Add, narrow, wide).unwrap_err(), None, None),
        (builder.binary(Opcode::Add, narrow, wide).unwrap_err(), None, Some("f")),
        (refusal_of("\n@g = global [1 x i32] [i64 1]"), Some(2), None),
        (refusal_of("define i32 @h() {\n\nret i64 0\n}"), Some(3), Some("h")),
        (refusal_of("define i32 @h(i64 %a) {\nret i32 %a\n}"), Some(2), Some("h")),
    ];
    for (error, line, symbol) in errors {
        assert!(matches!(error.kind(), ErrorKind::TypeMismatch { .. }), "{error}");
        assert_eq!(error.position().map(|position| position.line()), line, "{error}");
        assert_eq!(error.symbol(), symbol.map(str::as_bytes), "{error}");
        let cause = error.source().map(ToString::to_string);
        let has_place = line.is_some() || symbol.is_some();
        assert_eq!(cause, has_place.then(|| error.kind().to_string()));
    }
    Ok(())
}

#[test]
fn mistakes_in_a_body_have_kinds() {
    macro_rules! check {
        ($($body:literal => $kind:pat,)*) => {$(
            let error = refusal_of(&format!("define void @f(i32 %n) {{\n{}\n}}", $body));
            assert!(matches!(error.kind(), $kind), "{error}");
            assert_eq!(error.symbol(), Some(&b"f"[..]), "{error}");
        )*};
    }
    check! {
        "%a = add i32 %a, 1\nret void" => ErrorKind::NotDominated { operand: 0, .. },
        "call void (i32) @f()\nret void" => ErrorKind::WrongArgumentCount { found: 0, .. },
        "br label %b\nb: phi i32 [0, %b]\nret void" => ErrorKind::PhiMismatch { .. },
        "switch i32 %n, label %b [i32 1, label %b i32 1, label %b]\nb: ret void"
            => ErrorKind::DuplicateCase { index: 1 },
        "fence monotonic\nret void" => ErrorKind::InvalidOrdering { .. },
        "resume i32 %n" => ErrorKind::MissingPersonality,
        "extractvalue { i8 } undef, 1\nret void" => ErrorKind::NoSuchField { index: 1, .. },
        "ret nothing" => ErrorKind::Parse(_),
    }
}

#[test]
fn a_fault_at_finish_gives_its_block() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("demo"))?;
    let function = module.add_function("f", cx.function_type(cx.void_type(), &[])?)?;
    let mut builder = cx.build_function(function)?;
    assert!(matches!(builder.ret_void().unwrap_err().kind(), ErrorKind::NotPositioned));
    let entry = builder.add_block("entry")?;
    let Err(error) = builder.finish() else { panic!("the block is open") };
    assert!(matches!(error.kind(), ErrorKind::MissingTerminator));
    assert_eq!(error.value(), Some(Value::from(entry)));
    assert_eq!(error.to_string(), "in @f, block %entry: it has no terminator");
    Ok(())
}

#[test]
fn bad_syntax_has_a_position_like_any_other_fault() {
    let error = refusal_of("\n@g = global i8 ?");
    let ErrorKind::Parse(fault) = error.kind() else { panic!("{error}") };
    assert_eq!((fault.line(), fault.column()), (2, 16));
    assert_eq!(error.position().unwrap().to_string(), "a.ll:2:16");
}

#[test]
fn a_failed_write_has_its_source() -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("a.ll", "@g = global i8 0")?)?;
    let error = module.write_text(&mut [0u8; 1][..]).unwrap_err();
    let source = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
    assert_eq!(source.map(std::io::Error::kind), Some(std::io::ErrorKind::WriteZero));
    Ok(())
}

#[test]
fn a_fault_in_a_pass_names_the_pass() -> Result<()> {
    struct Failing;
    impl DeclaredPass for Failing {
        fn info() -> PassInfo {
            PassInfo::transform("failing", "Fails", |_| Ok(Self)).build()
        }
    }
    impl Pass for Failing {
        fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
            run.module()?.context().int_type(0).map(|_| Preserved::all())
        }
    }
    let mut cx = LlvmContext::new();
    let module = cx.add_module("demo");
    let registry = PassRegistry::new();
    registry.initialize::<Failing>()?;
    let mut manager = PassManager::new(&registry);
    manager.add::<Failing>()?;
    let error = manager.run(&mut cx, module).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OutOfRange { .. }));
    assert_eq!(error.pass(), Some("failing"));
    Ok(())
}
