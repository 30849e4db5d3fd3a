//! A call has the convention and the ABI attributes of its callee, however it comes to call it.

use llvm_context::*;

use super::{blocks, finished, parsed, text_of};
use crate::checks::assert_refused;

const CALLEES: &str = "
define fastcc zeroext i8 @fast(ptr noundef byval(i64) align 16 %p, i8 signext %n) { ret i8 %n }
declare coldcc i8 @cold(ptr inreg, i8)
declare i8 @plain(ptr, i8)
@alias = alias i8 (ptr, i8), ptr @fast
@second = alias i8 (ptr, i8), ptr @alias
declare i32 @personality(...)
declare void @f(ptr, i8)
";
const FAST: &str = "fastcc zeroext i8 CALLEE(ptr byval(i64) align 16 %0, i8 signext %1)";
const COLD: &str = "coldcc i8 CALLEE(ptr inreg %0, i8 %1)";
const PLAIN: &str = "call i8 CALLEE(ptr %0, i8 %1)";

/// The body of `@f`, in the making, which passes its arguments on.
struct Caller<'cx> {
    module: ModuleRef<'cx>,
    b: FunctionBuilder<'cx>,
    ty: Type,
    arguments: [Value; 2],
}

impl<'cx> Caller<'cx> {
    fn new(cx: &'cx LlvmContext) -> Result<Self> {
        let module = parsed(cx, CALLEES);
        let mut b = cx.build_function(global(&module, "f"))?;
        let [entry] = blocks(&mut b, ["entry"]);
        b.position_at_end(entry)?;
        let (ty, arguments) =
            (module.parse_type("i8 (ptr, i8)")?, [b.argument(0)?, b.argument(1)?]);
        Ok(Self { module, b, ty, arguments })
    }

    fn call(&mut self, callee: impl Into<Value>) -> Result<Value> {
        self.b.call(self.ty, callee, &self.arguments)
    }

    fn call_named(&mut self, name: &str) -> Result<Value> {
        self.call(global(&self.module, name))
    }

    /// Calls with a convention, and with attributes on the first argument.
    fn call_stating(
        &mut self,
        name: &str,
        calling_convention: CallingConvention,
        first: &[Attribute<'_>],
    ) -> Result<Value> {
        let cx = self.module.context();
        let attributes = Some(cx.attribute_list(None, None, &[Some(cx.attribute_set(first)?)])?);
        let call = Call::new(self.ty, global(&self.module, name), &self.arguments);
        self.b.call_with(&Call { calling_convention, attributes, ..call })
    }

    fn finish(mut self) -> Result<ModuleRef<'cx>> {
        self.b.ret_void()?;
        self.module.attach_body(global(&self.module, "f"), self.b.finish()?)?;
        Ok(self.module)
    }
}

fn global(module: &ModuleRef<'_>, name: &str) -> Global {
    module.get(name).unwrap().unwrap()
}

#[track_caller]
fn assert_calls(module: &ModuleRef<'_>, form: &str, callee: &str) {
    let (text, call) = (text_of(module), form.replace("CALLEE", callee));
    assert!(text.contains(&call), "expected `{call}` in:\n{text}");
}

/// Gives `function` the convention and the attributes of `model`.
fn make_like(module: &ModuleRef<'_>, function: &str, model: &str) -> Result<()> {
    let Symbol { calling_convention, attributes, .. } = module.symbol(global(module, model))?;
    module.update(global(module, function), |it| {
        (it.calling_convention, it.attributes) = (calling_convention, attributes);
    })
}

#[test]
fn a_call_takes_its_callees_abi_at_once() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let call = caller.call_named("fast")?.as_instruction().unwrap();
    let InstructionKind::Call(call) = caller.b.view().instruction(call)?.kind() else { panic!() };
    assert_eq!(call.calling_convention(), CallingConvention::FAST);
    caller.b.call_function(global(&caller.module, "cold"), &caller.arguments)?;
    caller.call_named("plain")?;
    let module = caller.finish()?;
    assert_calls(&module, FAST, "@fast");
    assert_calls(&module, COLD, "@cold");
    assert_calls(&module, PLAIN, "@plain");
    Ok(())
}

#[test]
fn every_abi_attribute_is_taken_and_no_other() -> Result<()> {
    let taken = [
        "ptr byval(i64)",
        "ptr byval(i64) align 4",
        "ptr byref(i64) align 4",
        "ptr sret(i64)",
        "ptr inalloca(i64) align 4",
        "ptr preallocated(i64) align 4",
        "ptr inreg",
        "ptr nest",
        "ptr swiftself",
        "ptr swiftasync",
        "ptr swifterror",
        "ptr alignstack(16)",
        "i8 zeroext",
        "i8 signext",
        "i8 noext",
    ];
    let left = [("ptr noundef nonnull align 4", "ptr"), ("ptr sret(i8) align 4", "ptr sret(i8)")];
    for (declared, passed) in taken.map(|it| (it, it)).into_iter().chain(left) {
        let cx = LlvmContext::new();
        let module =
            parsed(&cx, &format!("declare void @g({declared}) declare void @f({declared})"));
        let mut b = cx.build_function(global(&module, "f"))?;
        let [entry] = blocks(&mut b, ["entry"]);
        b.position_at_end(entry)?;
        // Only this kind of call can pass `preallocated` on with no bundle.
        let call = b.call_function(global(&module, "g"), &[b.argument(0)?])?;
        b.set_flags(call, OpFlags::MUSTTAIL)?;
        b.ret_void()?;
        let text = finished(&module, b);
        assert!(text.contains(&format!("call void @g({passed} %0)")), "{text}");
    }
    Ok(())
}

#[test]
fn aliases_and_wrappers_lead_to_the_callee() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    caller.call_named("second")?;
    caller.b.call_function(global(&caller.module, "alias"), &caller.arguments)?;
    let wrapped = ["dso_local_equivalent @fast", "no_cfi @fast"];
    for callee in wrapped {
        caller.call(caller.module.parse_constant(format!("ptr {callee}"))?)?;
    }
    let module = caller.finish()?;
    for callee in ["@second", "@alias"].into_iter().chain(wrapped) {
        assert_calls(&module, FAST, callee);
    }

    let ty = module.parse_type("i8 (ptr, i8)")?;
    let other = parsed(&cx, "define i8 @g(ptr %p, i8 %n) { ret i8 %n }");
    let defined = module.add_function("defined", ty)?;
    module.attach_body(defined, other.take_body(global(&other, "g"))?.unwrap())?;
    module.set_initializer(global(&module, "alias"), defined)?;
    assert_calls(&module, PLAIN, "@second");
    Ok(())
}

#[test]
fn a_cycle_of_aliases_is_left_for_writing_to_refuse() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let module = caller.module.clone();
    module.set_initializer(global(&module, "alias"), global(&module, "second"))?;
    caller.call_named("alias")?;
    assert_refused(caller.finish()?.snapshot()?.check(), "cycle of aliases");
    Ok(())
}

#[test]
fn an_invoke_takes_the_abi_too() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let (module, b) = (&caller.module, &mut caller.b);
    let personality = Some(global(module, "personality").into());
    module.update(global(module, "f"), |it| it.personality = personality)?;
    let [normal, unwind] = blocks(b, ["normal", "unwind"]);
    b.invoke(&Call::new(caller.ty, global(module, "fast"), &caller.arguments), normal, unwind)?;
    b.position_at_end(unwind)?;
    let pad = b.landing_pad(cx.ptr_type(), &[])?;
    b.set_flags(pad, OpFlags::CLEANUP)?;
    b.resume(pad)?;
    b.position_at_end(normal)?;
    assert_calls(&caller.finish()?, &format!("invoke {FAST}"), "@fast");
    Ok(())
}

#[test]
fn a_calls_own_attributes_stay_beside_the_callees() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let own = [Attribute::NonNull, Attribute::ByVal(cx.i64_type())];
    caller.call_stating("fast", CallingConvention::FAST, &own)?;
    caller.call_stating("cold", CallingConvention::OF_CALLEE, &[Attribute::Align(4)])?;
    let module = caller.finish()?;
    assert_calls(&module, &FAST.replace("ptr", "ptr nonnull"), "@fast");
    assert_calls(&module, &COLD.replace("inreg", "inreg align 4"), "@cold");
    Ok(())
}

#[test]
fn a_contradiction_is_an_error_and_adds_nothing() -> Result<()> {
    use {Attribute::*, CallingConvention as Convention};
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let cases = [
        ("fast", Convention::C, NonNull, "@fast: the call is `ccc`, but the callee is `fastcc`"),
        ("plain", Convention::COLD, NonNull, "the call is `coldcc`, but the callee is `ccc`"),
        ("alias", Convention::FAST, ByVal(cx.i8_type()), "argument 0 has `byval(i8)`, but"),
        ("fast", Convention::FAST, Align(4), "the callee has `byval(i64) align(16)` there"),
        ("plain", Convention::C, InReg, "the callee has no ABI attribute there"),
    ];
    for (callee, convention, attribute, message) in cases {
        assert_refused(caller.call_stating(callee, convention, &[attribute]), message);
    }
    assert_eq!(caller.b.view().all_instructions().count(), 0);
    Ok(())
}

#[test]
fn an_indirect_call_an_intrinsic_and_extra_arguments_keep_what_they_state() -> Result<()> {
    let cx = LlvmContext::new();
    let Caller { module, mut b, ty, arguments } = Caller::new(&cx)?;
    let set = cx.attribute_set(&[Attribute::InReg])?;
    let attributes = Some(cx.attribute_list(None, None, &[Some(set)])?);
    let calling_convention = CallingConvention::COLD;
    for callee in [arguments[0], module.add_function("llvm.made.up", ty)?.into()] {
        b.call_with(&Call { calling_convention, attributes, ..Call::new(ty, callee, &arguments) })?;
    }
    let variadic =
        Call::new(module.parse_type("i32 (...)")?, global(&module, "personality"), &arguments);
    b.call_with(&Call { attributes, ..variadic })?;
    b.ret_void()?;
    assert!(finished(&module, b).contains("@personality(ptr inreg %0, i8 %1)"));
    assert_calls(&module, COLD, "%0");
    assert_calls(&module, COLD, "@llvm.made.up");
    Ok(())
}

#[test]
fn a_call_follows_changes_of_its_callee() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    caller.call_named("plain")?;
    let module = caller.finish()?;
    let before = module.snapshot()?;
    for (model, form) in [("fast", FAST), ("cold", COLD), ("f", PLAIN), ("fast", FAST)] {
        make_like(&module, "plain", model)?;
        assert_calls(&module, form, "@plain");
    }

    let convention_in = |body: BodyView<'_>| match body.all_instructions().next().unwrap().kind() {
        InstructionKind::Call(call) => call.calling_convention(),
        _ => panic!(),
    };
    let f = global(&module, "f");
    make_like(&module, "plain", "cold")?;
    assert_eq!(convention_in(module.body(f)?.unwrap().view(&cx)?), CallingConvention::COLD);
    assert_eq!(convention_in(before.entry(f)?.body().unwrap()), CallingConvention::C);

    let detached = module.take_body(f)?.unwrap();
    make_like(&module, "plain", "fast")?;
    module.attach_body(f, detached)?;
    assert_calls(&module, FAST, "@plain");
    Ok(())
}

#[test]
fn a_reserved_callee_may_be_defined_later_on_another_thread() -> Result<()> {
    for is_finished_first in [false, true] {
        let cx = LlvmContext::new();
        let mut caller = Caller::new(&cx)?;
        let (module, later) = (caller.module.handle(), caller.module.reserve("later", 0)?);
        caller.call(later)?;
        let cold = global(&caller.module, "cold");
        let define = || {
            let cx = cx.clone();
            let work = move || {
                cx.module(module)?.define(later, &Symbol { name: b"later", ..cx.symbol(cold)? })
            };
            std::thread::spawn(work).join().unwrap()
        };
        if !is_finished_first {
            define()?;
        }
        let module = caller.finish()?;
        define()?;
        assert_calls(&module, COLD, "@later");
    }
    Ok(())
}

#[test]
fn a_contradiction_that_comes_later_stops_writing_until_it_is_mended() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    caller.call_stating("cold", CallingConvention::COLD, &[])?;
    let module = caller.finish()?;
    let set = |convention| {
        module.update(global(&module, "cold"), |it| it.calling_convention = convention)
    };
    set(CallingConvention::FAST)?;
    let message = "in @f, `call` (instruction 1 of block %entry): it disagrees with @cold";
    assert_refused(module.write_text(&mut Vec::new()), message);
    assert_refused(module.write_bitcode(&mut Vec::new()), message);
    set(CallingConvention::COLD)?;
    assert_calls(&module, COLD, "@cold");
    Ok(())
}

#[test]
fn a_call_follows_a_replacement_a_collection_and_an_import() -> Result<()> {
    let mut cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    caller.call_named("cold")?;
    let (module, [cold, plain]) = {
        let module = caller.finish()?;
        (module.handle(), ["cold", "plain"].map(|name| global(&module, name)))
    };
    cx.replace_global(cold, plain)?;
    cx.collect()?;
    let other = LlvmContext::new();
    let copy = other.module(other.import(&cx, module)?)?;
    assert_calls(&cx.module(module)?, PLAIN, "@plain");
    assert_calls(&copy, PLAIN, "@plain");
    make_like(&copy, "plain", "fast")?;
    assert_calls(&copy, FAST, "@plain");
    Ok(())
}

#[test]
fn a_call_follows_edits_of_its_operand() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let [fast, cold, plain, alias] =
        ["fast", "cold", "plain", "alias"].map(|it| global(&caller.module, it));
    let edited = caller.call(fast)?;
    caller.b.set_operand(edited, 2, plain)?;
    let pointer = caller.b.load(cx.ptr_type(), caller.arguments[0])?;
    caller.call(pointer)?;
    caller.b.replace_all_uses(pointer, alias)?;

    let stated = caller.call_stating("cold", CallingConvention::COLD, &[])?;
    assert_refused(caller.b.set_operand(stated, 2, fast), "it disagrees with @fast");
    assert_refused(caller.b.replace_all_uses(cold, fast), "it disagrees with @fast");
    let module = caller.finish()?;
    assert_calls(&module, PLAIN, "@plain");
    assert_calls(&module, FAST, "@alias");
    assert_calls(&module, COLD, "@cold");
    Ok(())
}

#[test]
fn a_placeholder_or_a_variable_may_turn_out_to_be_a_function() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    let (b, module) = (&mut caller.b, caller.module.clone());
    let (placeholder, variable) = (b.placeholder(cx.ptr_type())?, b.variable(cx.ptr_type(), "")?);
    let [next] = blocks(b, ["next"]);
    b.set_variable(variable, global(&module, "cold"))?;
    b.br(next)?;
    b.position_at_end(next)?;
    let read = b.get_variable(variable)?;
    caller.call(read)?;
    caller.call(placeholder)?;
    caller.b.resolve(placeholder, global(&module, "fast"))?;
    caller.finish()?;
    assert_calls(&module, FAST, "@fast");
    assert_calls(&module, COLD, "@cold");
    Ok(())
}

#[test]
fn text_stays_as_written_and_what_agreed_goes_on_agreeing() -> Result<()> {
    let cx = LlvmContext::new();
    let calls = [(PLAIN, "@fast"), (FAST, "@plain"), (COLD, "@cold")];
    let lines = calls.map(|(form, callee)| {
        format!("call {}\n", form.trim_start_matches("call ").replace("CALLEE", callee))
    });
    let callees = CALLEES.replace("declare void @f(ptr, i8)", "");
    let text = format!("define void @f(ptr %0, i8 %1) {{ {} ret void }} {callees}", lines.concat());
    let module = parsed(&cx, &text);
    calls.iter().for_each(|(form, callee)| assert_calls(&module, form, callee));

    make_like(&module, "cold", "fast")?;
    let f = global(&module, "f");
    let mut b = cx.edit_body(module.take_body(f)?.unwrap())?;
    let first = b.view().all_instructions().next().unwrap().handle();
    b.set_operand(first, 2, global(&module, "alias"))?;
    module.attach_body(f, b.finish()?)?;
    for callee in ["@alias", "@plain", "@cold"] {
        assert_calls(&module, FAST, callee);
    }
    Ok(())
}

/// With the wrong convention, the optimiser makes the caller `unreachable`.
#[test]
#[ignore = "needs opt-22"]
fn a_call_of_a_fastcc_function_survives_optimisation() -> Result<()> {
    let cx = LlvmContext::new();
    let mut caller = Caller::new(&cx)?;
    caller.call_named("fast")?;
    let file = tempfile::NamedTempFile::new().unwrap();
    caller.finish()?.write_bitcode(&mut file.as_file())?;
    let mut opt = std::process::Command::new("opt-22");
    let output = opt.args(["-O2", "-S"]).arg(file.path()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("ret void") && !text.contains("unreachable"), "{text}");
    Ok(())
}
