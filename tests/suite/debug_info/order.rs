//! The output does not depend on the order of calls, or on the threads that made them.

use llvm_context::{
    DebugEnum, DebugFlags, DebugFunction, DebugGlobal, DebugInfoBuilder, DebugMember, DebugStruct,
    DebugVariable, Linkage, LlvmContext, ModuleRef, Result, Symbol, dwarf,
};

use super::{define, start};
use crate::checks::text_of;

/// Runs `step` for 0 to 3 in several orders, and on four threads at once. Returns the one text.
#[track_caller]
fn in_any_order(step: fn(&ModuleRef<'_>, DebugInfoBuilder<'_>, u32) -> Result<()>) -> String {
    let build = |threads: &[&[u32]]| {
        let cx = LlvmContext::new();
        let (module, info) = start(&cx, true)?;
        let (handle, shared) = (module.handle(), &info);
        std::thread::scope(|scope| {
            for steps in threads {
                let cx = cx.clone();
                scope.spawn(move || {
                    let (module, di) = (cx.module(handle).unwrap(), shared.builder(&cx).unwrap());
                    steps.iter().for_each(|n| step(&module, di, *n).unwrap());
                });
            }
        });
        info.finish(&cx)?;
        module.sort_symbols()?;
        text_of(&module)
    };
    let first = build(&[&[0, 1, 2, 3]]).unwrap();
    for threads in [&[&[3, 2, 1, 0][..]][..], &[&[2, 3, 1, 0]], &[&[0], &[1], &[2], &[3]]] {
        assert_eq!(build(threads).unwrap(), first, "{threads:?}");
    }
    first
}

fn int(di: DebugInfoBuilder<'_>) -> Result<llvm_context::Metadata> {
    di.basic_type("int", 32, dwarf::DW_ATE_signed)
}

#[test]
fn enums_and_globals_that_differ_little() {
    in_any_order(|module, di, n| {
        // The enums differ only in their enumerators, and the globals only in their symbols.
        let (cx, name) = (module.context(), format!("g{n}"));
        di.enum_type(&DebugEnum::new("e", int(di)?, &[("a", 1), ("b", i128::from(n % 3))]))?;
        let initializer = Some(cx.const_zero(cx.i32_type())?);
        let symbol = Symbol::variable(&name, cx.i32_type());
        let global = module.add(&Symbol { linkage: Linkage::Internal, initializer, ..symbol })?;
        di.global(global, &DebugGlobal::new("g", int(di)?, 1)).map(drop)
    });
}

#[test]
fn private_constants_with_one_description() {
    in_any_order(|module, di, n| {
        let cx = module.context();
        let constant = module.private_constant(cx.const_int(cx.i32_type(), n)?)?;
        di.global(constant, &DebugGlobal::new("k", int(di)?, 1))?;
        // These differ only in the described constant that they point to.
        let pointer = module.private_constant(constant.into())?;
        di.global(pointer, &DebugGlobal::new("a", di.pointer_type(None)?, 1)).map(drop)
    });
}

#[test]
fn one_private_constant_with_many_descriptions() {
    in_any_order(|module, di, n| {
        let cx = module.context();
        let constant = module.private_constant(cx.const_int(cx.i32_type(), 7)?)?;
        di.global(constant, &DebugGlobal::new("k", int(di)?, n % 3)).map(drop)
    });
}

#[test]
fn unnamed_variables_that_differ_only_in_their_users_or_their_types() {
    in_any_order(|module, di, n| {
        let cx = module.context();
        let initializer = Some(cx.const_zero(cx.i32_type())?);
        let symbol = Symbol::variable("", cx.i32_type());
        let symbol = Symbol { linkage: Linkage::Private, initializer, ..symbol };
        let (used, unused, name) = (module.add(&symbol)?, module.add(&symbol)?, format!("u{n}"));
        let user = Symbol::variable(&name, cx.ptr_type());
        module.add(&Symbol { initializer: Some(used.into()), ..user })?;
        di.global(used, &DebugGlobal::new("v", int(di)?, 1))?;
        di.global(unused, &DebugGlobal::new("w", di.typedef(&name, int(di)?)?, 1)).map(drop)
    });
}

#[test]
fn methods_and_static_members_of_a_struct_that_any_thread_may_fill() {
    let text = in_any_order(|module, di, n| {
        let (cx, int) = (module.context(), int(di)?);
        let names = ["s0", "s1", "s2", "s3"];
        let class = DebugStruct { identifier: "S", ..DebugStruct::new("S", cx.i8_type()) };
        let flags = DebugFlags::STATIC_MEMBER;
        let statics = names.map(|name| DebugMember { flags, ..DebugMember::new(name, int) });
        let scope = Some(di.struct_type(&class, |_| Ok(statics.into()))?);

        let name = names[n as usize];
        let initializer = Some(cx.const_zero(cx.i32_type())?);
        let global =
            module.add(&Symbol { initializer, ..Symbol::variable(name, cx.i32_type()) })?;
        di.global(global, &DebugGlobal { scope, ..DebugGlobal::new(name, int, 9) })?;
        let method = module.add_function(format!("m{n}"), cx.function_type(cx.i32_type(), &[])?)?;
        let function =
            di.function(method, &DebugFunction { scope, ..DebugFunction::new("m", 1) })?;
        di.variable(&DebugVariable::new("v", int, di.lexical_block(function, 2, 1)?, 2))?;
        define(module, method, function)
    });
    assert_eq!(text.matches("declaration: !").count(), 8, "{text}");
    assert_eq!(text.matches("DIFlagStaticMember").count(), 4, "{text}");
}
