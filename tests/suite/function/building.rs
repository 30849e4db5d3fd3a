//! The builder: what it makes, what it refuses, and how bodies get into modules.

use llvm_context::*;

use super::{blocks, code_of, finished, int, parsed, start, text_of};
use crate::checks::assert_refused;

#[test]
fn omitted_alignments_come_from_the_data_layout() -> Result<()> {
    let cx = LlvmContext::new();
    let module = parsed(&cx, "target datalayout = \"i64:32:128-A5\" declare void @f()");
    let mut b = cx.build_function(module.get("f")?.unwrap())?;
    let [entry] = blocks(&mut b, [""]);
    b.position_at_end(entry)?;
    let slot = b.alloca(cx.i64_type())?;
    let value = b.load(cx.i64_type(), slot)?;
    b.atomicrmw(RmwOp::Add, slot, value, AtomicOrdering::SeqCst, None)?;
    b.ret_void()?;
    let expected = "
  %1 = alloca i64, align 16, addrspace(5)
  %2 = load i64, ptr addrspace(5) %1, align 4
  %3 = atomicrmw add ptr addrspace(5) %1, i64 %2 seq_cst, align 8
";
    assert!(finished(&module, b).contains(expected));
    Ok(())
}

#[test]
fn a_failed_call_names_the_place_and_adds_nothing() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32, ptr)");
    let (x, p) = (b.argument(0)?, b.argument(1)?);
    assert_refused(
        b.binary(Opcode::Add, x, p),
        "in @f, `add` in block %entry: the right operand has type ptr, but must have type i32",
    );
    assert_refused(b.binary(Opcode::ZExt, x, x), "not a binary opcode");
    assert_refused(
        b.cond_br(x, b.current_block().unwrap(), b.current_block().unwrap()),
        "the condition",
    );
    assert_refused(b.argument(2), "there is no argument 2");
    assert_refused(b.set_name(x, "a\0b"), "NUL");
    assert_refused(b.set_name(x, "n".repeat(1025)), "more than 1024");
    assert_refused(b.set_flags(x, OpFlags::NSW), "not an instruction");
    let ret = b.ret(x)?;
    assert_refused(b.set_flags(ret, OpFlags::NSW), "does not take the flag `nsw`");
    assert_refused(b.set_name(ret, "r"), "cannot have a name");
    assert_refused(
        b.set_attachment(ret, "note", Some(cx.md_string("text")?)),
        "must be a metadata node",
    );
    assert_refused(b.ret(x), "already has its terminator");
    assert_eq!(finished(&module, b), "define i32 @f(i32 %0, ptr %1) {\nentry:\n  ret i32 %0\n}\n");
    Ok(())
}

#[test]
fn values_of_another_body_or_context_are_refused() -> Result<()> {
    let (cx, other_cx) = (LlvmContext::new(), LlvmContext::new());
    let ((module, mut b), (_, mut other)) = (start(&cx, "i32 (i32)"), start(&cx, "i32 (i32)"));
    let sum = other.binary(Opcode::Add, other.argument(0)?, int(&cx, 1))?;
    let variable = other.variable(cx.i32_type(), "v")?;
    let foreign = "belongs to another function body";
    assert_refused(b.ret(sum), foreign);
    assert_refused(b.ret(other.argument(0)?), foreign);
    assert_refused(b.br(other.current_block().unwrap()), foreign);
    assert_refused(b.get_variable(variable), foreign);
    assert_refused(b.ret(int(&other_cx, 1)), "belongs to another context");

    b.ret(int(&cx, 1))?;
    let body = b.finish()?;
    assert_refused(body.view(&other_cx), "function body belongs to another context");
    assert_refused(other_cx.edit_body(body.clone()), "function body belongs to another context");
    let narrow = module.add_function("g", module.parse_type("i8 ()")?)?;
    assert_refused(module.attach_body(narrow, body), "i8 ()");
    Ok(())
}

#[test]
fn finishing_refuses_what_is_incomplete() -> Result<()> {
    let cx = LlvmContext::new();
    let (_, mut b) = start(&cx, "void ()");
    b.ret_void()?;
    b.add_block("open")?;
    assert_refused(b.finish(), "in @f, block %open: it has no terminator");

    let (module, mut b) = start(&cx, "i32 ()");
    let later = b.placeholder(cx.i32_type())?;
    b.ret(later)?;
    assert_refused(b.finish(), "a placeholder that was never resolved");
    assert_refused(cx.build_function(module.get("f")?.unwrap())?.finish(), "it has no blocks");
    assert_eq!(text_of(&module), "declare i32 @f()\n");
    assert_refused(
        cx.build_function(module.add_variable("v", cx.i8_type())?),
        "cannot have type i8",
    );
    Ok(())
}

#[test]
fn repeated_names_get_a_number() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "i32 (i32)");
    let mut value = b.argument(0)?;
    b.set_name(value, "x")?;
    for name in ["x", "x1", "entry"] {
        value = b.unary(Opcode::Freeze, value)?;
        b.set_name(value, name)?;
    }
    b.ret(value)?;
    let expected = "
  %x2 = freeze i32 %x
  %x1 = freeze i32 %x2
  %entry3 = freeze i32 %x1
";
    assert!(finished(&module, b).contains(expected));
    Ok(())
}

#[test]
fn a_block_address_outlasts_a_renaming_but_not_its_block() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void ()");
    let function = b.view().function();
    let [target] = blocks(&mut b, ["target"]);
    let address = b.block_address(target)?;
    assert_eq!(address, cx.const_block_address(function, "target")?);
    module.add(&Symbol { initializer: Some(address), ..Symbol::variable("g", cx.ptr_type()) })?;
    b.indirect_br(address, &[target])?;
    b.position_at_end(target)?;
    b.ret_void()?;
    b.set_name(target, "renamed")?;
    assert!(finished(&module, b).starts_with("@g = global ptr blockaddress(@f, %renamed)\n"));

    module.take_body(function)?;
    assert_refused(module.write_text(Vec::new()), "@f has no such block");
    Ok(())
}

#[test]
fn instructions_take_the_current_location() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void ()");
    let scope = module.parse_metadata("!0 = distinct !DISubprogram(name: \"f\")")?;
    let location = cx.debug_location(3, 4, scope, None)?;
    assert_refused(b.set_location(Some(scope)), "must be a `DILocation`");
    b.fence(AtomicOrdering::SeqCst)?;
    b.set_location(Some(location))?;
    let ret = b.ret_void()?;
    let (one, two) = (cx.md_tuple(&[scope])?, cx.md_tuple(&[location])?);
    for (kind, node) in [("a", Some(one)), ("b", Some(one)), ("b", Some(two)), ("a", None)] {
        b.set_attachment(ret, kind, node)?;
    }
    let locations: Vec<_> = b.view().all_instructions().map(|it| it.location()).collect();
    assert_eq!(locations, [None, Some(location)]);
    assert!(b.view().instruction(ret)?.attachments().eq([(&b"b"[..], two)]));
    Ok(())
}

#[test]
fn bodies_built_on_any_number_of_threads_print_alike() -> Result<()> {
    let text_with = |threads: usize| -> Result<String> {
        let cx = LlvmContext::new();
        let module = cx.module(cx.add_module("test"))?;
        let ty = cx.function_type(cx.f64_type(), &[])?;
        let functions = (0..64).map(|n| module.add_function(format!("f{n}"), ty));
        let functions = &functions.collect::<Result<Vec<_>>>()?;
        std::thread::scope(|scope| {
            for first in 0..threads {
                let (cx, module) = (cx.clone(), module.handle());
                scope.spawn(move || {
                    for n in (first..64).step_by(threads) {
                        let mut b = cx.build_function(functions[n]).unwrap();
                        let [entry] = blocks(&mut b, ["entry"]);
                        b.position_at_end(entry).unwrap();
                        let next = b.call_function(functions[(n + 1) % 64], &[]).unwrap();
                        let sum = b.binary(Opcode::FAdd, next, cx.const_f64(n as f64).unwrap());
                        b.ret(sum.unwrap()).unwrap();
                        cx.module(module)
                            .unwrap()
                            .attach_body(functions[n], b.finish().unwrap())
                            .unwrap();
                    }
                });
            }
        });
        Ok(text_of(&module))
    };
    let alone = text_with(1)?;
    assert_eq!(alone.matches("fadd").count(), 64);
    assert_eq!(text_with(8)?, alone);
    Ok(())
}

/// Builds a copy of one instruction from its view. `same` maps the original's values.
fn copy(
    b: &mut FunctionBuilder<'_>,
    original: InstructionView<'_>,
    same: &impl Fn(Value) -> Value,
) -> Result<Value> {
    use InstructionKind as Kind;
    let (opcode, ty) = (original.opcode(), original.ty());
    let block = |block: Block| match same(block.into()) {
        Value::Block(copy) => copy,
        other => panic!("{other:?}"),
    };
    let all = |values: Operands<'_>| values.iter().map(same).collect::<Vec<_>>();
    let targets = |blocks: Operands<'_, Block>| blocks.iter().map(block).collect::<Vec<_>>();
    let constant = |value: Value| value.as_constant().unwrap();
    let with_call = |call: CallView<'_>, build: &mut dyn FnMut(&Call<'_>) -> Result<Value>| {
        let inputs: Vec<_> = call.bundles().map(|(tag, inputs)| (tag, all(inputs))).collect();
        let bundles: Vec<_> = inputs.iter().map(|(tag, inputs)| Bundle { tag, inputs }).collect();
        build(&Call {
            calling_convention: call.calling_convention(),
            attributes: call.attributes(),
            bundles: &bundles,
            ..Call::new(call.function_type(), same(call.callee()), &all(call.arguments()))
        })
    };
    Ok(match original.kind() {
        Kind::Return(None) => b.ret_void()?.into(),
        Kind::Return(Some(value)) => b.ret(same(value))?.into(),
        Kind::Branch(target) => b.br(block(target))?.into(),
        Kind::ConditionalBranch { condition, then, otherwise } => {
            b.cond_br(same(condition), block(then), block(otherwise))?.into()
        }
        Kind::Switch { value, default, cases } => {
            let cases: Vec<_> =
                cases.iter().map(|(case, to)| (constant(case), block(to))).collect();
            b.switch(same(value), block(default), &cases)?.into()
        }
        Kind::IndirectBranch { address, targets: to } => {
            b.indirect_br(same(address), &targets(to))?.into()
        }
        Kind::Call(call) => with_call(call, &mut |call| b.call_with(call))?,
        Kind::Invoke { call, normal, unwind } => {
            with_call(call, &mut |call| b.invoke(call, block(normal), block(unwind)))?
        }
        Kind::CallBranch { call, fallthrough, targets: to } => {
            with_call(call, &mut |call| b.call_br(call, block(fallthrough), &targets(to)))?
        }
        Kind::Resume(value) => b.resume(same(value))?.into(),
        Kind::Unreachable => b.unreachable()?.into(),
        Kind::CleanupReturn { pad, unwind } => b.cleanup_ret(same(pad), unwind.map(block))?.into(),
        Kind::CatchReturn { pad, target } => b.catch_ret(same(pad), block(target))?.into(),
        Kind::CatchSwitch { parent, handlers, unwind } => {
            b.catch_switch(Some(same(parent)), &targets(handlers), unwind.map(block))?
        }
        Kind::Unary(value) => b.unary(opcode, same(value))?,
        Kind::Binary { left, right } => b.binary(opcode, same(left), same(right))?,
        Kind::Cast(value) => b.cast(opcode, same(value), ty)?,
        Kind::IntCompare { predicate, left, right } => {
            b.icmp(predicate, same(left), same(right))?
        }
        Kind::FloatCompare { predicate, left, right } => {
            b.fcmp(predicate, same(left), same(right))?
        }
        Kind::Select { condition, then, otherwise } => {
            b.select(same(condition), same(then), same(otherwise))?
        }
        Kind::Phi(incoming) => {
            let phi = b.phi(ty)?;
            incoming
                .iter()
                .try_for_each(|(value, from)| b.add_incoming(phi, same(value), block(from)))?;
            phi
        }
        Kind::Alloca { ty, count, align } => {
            let (count, align) = (Some(same(count)), Some(align));
            b.alloca_with(ty, Allocation { count, align, ..Allocation::default() })?
        }
        Kind::Load { pointer, align, atomic } => {
            b.load_with(ty, same(pointer), Access { align: Some(align), atomic })?
        }
        Kind::Store { value, pointer, align, atomic } => {
            b.store_with(same(value), same(pointer), Access { align: Some(align), atomic })?.into()
        }
        Kind::GetElementPtr { source_type, base, indices } => {
            b.gep(source_type, same(base), &all(indices))?
        }
        Kind::Fence(atomic) => b.fence(atomic)?.into(),
        Kind::CompareExchange { pointer, expected, new, align, success, failure } => {
            b.cmpxchg(same(pointer), same(expected), same(new), success, failure, Some(align))?
        }
        Kind::AtomicRmw { op, pointer, value, align, atomic } => {
            b.atomicrmw(op, same(pointer), same(value), atomic, Some(align))?
        }
        Kind::VaArg(list) => b.va_arg(same(list), ty)?,
        Kind::ExtractElement { vector, index } => b.extract_element(same(vector), same(index))?,
        Kind::InsertElement { vector, element, index } => {
            b.insert_element(same(vector), same(element), same(index))?
        }
        Kind::ShuffleVector { left, right, mask } => {
            b.shuffle_vector(same(left), same(right), mask)?
        }
        Kind::ExtractValue { aggregate, indices } => b.extract_value(same(aggregate), indices)?,
        Kind::InsertValue { aggregate, element, indices } => {
            b.insert_value(same(aggregate), same(element), indices)?
        }
        Kind::LandingPad { clauses } => {
            b.landing_pad(ty, &clauses.iter().map(constant).collect::<Vec<_>>())?
        }
        Kind::Pad { parent, arguments } if opcode == Opcode::CatchPad => {
            b.catch_pad(same(parent), &all(arguments))?
        }
        Kind::Pad { parent, arguments } => b.cleanup_pad(Some(same(parent)), &all(arguments))?,
        Kind::DebugRecord { value, variable, expression, assignment: None } => {
            b.debug_record(opcode, same(value), variable, expression)?.into()
        }
        Kind::DebugRecord { value, variable, expression, assignment: Some(assignment) } => {
            let assignment = Assignment { address: same(assignment.address), ..assignment };
            b.debug_assign(same(value), variable, expression, assignment)?.into()
        }
        Kind::DebugLabel(label) => b.debug_label(label)?.into(),
        _ => panic!("no test for `{opcode}`"),
    })
}

fn copy_body(cx: &LlvmContext, original: BodyView<'_>) -> Result<Body> {
    let mut b = cx.build_function(original.function())?;
    let mut copies = std::collections::HashMap::<Value, Value>::new();
    for (index, argument) in original.arguments().enumerate() {
        copies.insert(argument.into(), b.argument(index)?);
        b.set_name(b.argument(index)?, original.name(argument)?)?;
    }
    for block in original.blocks() {
        let copy = b.add_block(original.name(block)?)?;
        copies.insert(block.into(), copy.into());
        for (label, _) in original.address_labels().filter(|(_, owner)| *owner == block) {
            b.set_address_label(copy, label)?;
        }
    }
    for instruction in original.all_instructions().filter(|it| it.has_result()) {
        copies.insert(instruction.handle().into(), b.placeholder(instruction.ty())?);
    }
    for instruction in original.all_instructions() {
        for operand in instruction.operands().iter() {
            let Value::Metadata(metadata) = operand else { continue };
            let same = |value| copies.get(&value).copied().unwrap_or(value);
            let copy = match original.metadata_value(metadata)? {
                MetadataValueKind::Node(node) => b.metadata_as_value(node)?,
                MetadataValueKind::Value(value) => b.value_as_metadata(same(value))?,
                MetadataValueKind::ArgList(list) => {
                    b.debug_arg_list(&list.iter().map(same).collect::<Vec<_>>())?
                }
            };
            copies.insert(operand, copy);
        }
        let Value::Block(block) = copies[&instruction.block().into()] else { unreachable!() };
        b.position_at_end(block)?;
        b.set_location(instruction.location())?;
        let value =
            copy(&mut b, instruction, &|value| copies.get(&value).copied().unwrap_or(value))?;
        b.set_flags(value, instruction.flags())?;
        b.set_name(value, instruction.name())?;
        for (kind, node) in instruction.attachments() {
            b.set_attachment(value, kind, Some(node))?;
        }
        if let Some(&stand_in) = copies.get(&instruction.handle().into()) {
            b.resolve(stand_in, value)?;
        }
    }
    b.finish()
}

#[test]
fn views_hold_all_that_is_needed_to_build_a_body_again() -> Result<()> {
    for text in super::reading::PRINTED {
        let cx = LlvmContext::new();
        let module = parsed(&cx, text);
        for entry in module.snapshot()?.symbols(SymbolKind::Function) {
            if let Some(body) = module.take_body(entry.global())? {
                module.attach_body(entry.global(), copy_body(&cx, body.view(&cx)?)?)?;
            }
        }
        assert_eq!(text_of(&module), code_of(text));
    }
    Ok(())
}

#[test]
fn a_body_starts_from_the_module_that_its_function_is_in_now() -> Result<()> {
    let cx = LlvmContext::new();
    let narrow = parsed(&cx, "target datalayout = \"i64:32\" declare void @f()");
    let wide = parsed(&cx, "target datalayout = \"i64:128\" declare i8 @f()");
    let [in_narrow, in_wide] = [&narrow, &wide].map(|module| module.get("f").unwrap().unwrap());
    for (function, expected) in [(in_narrow, 4), (in_wide, 16), (in_wide, 16), (in_narrow, 4)] {
        let mut b = cx.build_function(function)?;
        let [entry] = blocks(&mut b, [""]);
        b.position_at_end(entry)?;
        let slot = b.alloca(cx.i64_type())?.as_instruction().unwrap();
        let kind = b.view().instruction(slot)?.kind();
        assert!(matches!(kind, InstructionKind::Alloca { align, .. } if align == expected));
    }
    cx.remove_module(narrow.handle())?;
    let error = cx.build_function(in_narrow).err().unwrap();
    assert!(matches!(error.kind(), ErrorKind::RemovedModule));
    Ok(())
}

#[test]
fn bodies_of_different_threads_refuse_each_others_blocks() {
    let cx = LlvmContext::new();
    let entries_on_a_thread = || {
        let cx = cx.clone();
        let entry = move |_| start(&cx, "void ()").1.current_block().unwrap();
        std::thread::spawn(move || (0..150).map(entry).collect::<Vec<_>>())
    };
    let threads = [entries_on_a_thread(), entries_on_a_thread()];
    let entries = threads.into_iter().flat_map(|thread| thread.join().unwrap());
    assert_eq!(entries.collect::<std::collections::HashSet<_>>().len(), 300);
}

#[test]
fn the_result_of_a_void_call_is_not_a_value() -> Result<()> {
    let cx = LlvmContext::new();
    let (module, mut b) = start(&cx, "void ()");
    let print = module.add_function("print", module.parse_type("void (...)")?)?;
    let nothing = b.call_function(print, &[])?;
    assert_refused(b.call_function(print, &[nothing]), "an argument cannot have type void");
    assert_refused(b.cleanup_pad(None, &[nothing]), "an argument cannot have type void");
    assert_refused(b.ret(nothing), "call `ret_void`");
    Ok(())
}

#[test]
fn a_function_whose_address_is_taken_cannot_become_an_intrinsic() -> Result<()> {
    let cx = LlvmContext::new();
    let module = parsed(&cx, "declare void @g() define ptr @f() { ret ptr @g }");
    module.update(module.get("g")?.unwrap(), |symbol| symbol.name = b"llvm.trap")?;
    let message = "in @f, `ret` (instruction 1 of unnamed block 1): it takes the address";
    assert_refused(module.write_text(Vec::new()), message);
    assert_refused(module.write_bitcode(Vec::new()), message);
    Ok(())
}
