//! Building and editing function bodies. Values and blocks of earlier bodies stay in the pools.

use llvm_context::{
    Access, Allocation, AtomicOrdering, Call, FloatPredicate, FunctionBuilder, IntPredicate,
    LlvmContext, Opcode, RmwOp, TypeKind, Value, Variable,
};

use crate::choices::{Choices, Outcome, show};
use crate::modules::attributes;

pub fn build(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let function = c.global();
    let module = cx.module(cx.module_of(function)?)?;
    let earlier = match c.below(5) {
        1 => module.body(function)?,
        2 => module.take_body(function)?,
        3 => c.bodies.pop(),
        _ => None,
    };
    let mut b = match earlier {
        Some(body) => cx.edit_body(body)?,
        None => cx.build_function(function)?,
    };
    c.values.extend(b.view().arguments().map(Value::from));
    let block = b.add_block(c.name())?;
    c.blocks.push(block);
    b.position_at_end(block)?;

    let mut variables = Vec::new();
    for _ in 0..c.below(32) {
        show(match c.below(4) {
            0 | 1 => add_value(&mut b, c),
            2 => add_statement(&mut b, c),
            _ => edit(&mut b, &mut variables, c),
        });
    }
    if !c.flag() {
        end_open_blocks(&mut b)?;
    }
    let body = b.finish()?;
    c.bodies.push(body.clone());
    module.attach_body(function, body)
}

/// Few bodies would be finished if the fuzzer had to end every block itself.
fn end_open_blocks(b: &mut FunctionBuilder<'_>) -> Outcome {
    for block in b.view().blocks().collect::<Vec<_>>() {
        b.position_at_end(block)?;
        if !b.is_terminated() {
            b.unreachable()?;
        }
    }
    Ok(())
}

fn ordering(c: &mut Choices<'_>) -> AtomicOrdering {
    c.one_of(&[
        AtomicOrdering::SeqCst,
        AtomicOrdering::Monotonic,
        AtomicOrdering::Acquire,
        AtomicOrdering::Release,
        AtomicOrdering::AcqRel,
        AtomicOrdering::Unordered,
    ])
}

fn access<'a>(c: &mut Choices<'_>) -> Access<'a> {
    Access { align: c.maybe(Choices::number), atomic: c.maybe(|c| ordering(c).into()) }
}

fn add_value(b: &mut FunctionBuilder<'_>, c: &mut Choices<'_>) -> Outcome {
    let indices = |c: &mut Choices<'_>| c.list(|c| c.number() as u32);
    let value = match c.below(25) {
        0 => b.binary(c.binary_opcode(), c.value(), c.value())?,
        1 => b.unary(c.one_of(&[Opcode::FNeg, Opcode::Freeze, Opcode::Add]), c.value())?,
        2 => b.cast(c.cast_opcode(), c.value(), c.ty())?,
        3 => b.icmp(
            c.one_of(&[IntPredicate::Eq, IntPredicate::Ult, IntPredicate::Sge]),
            c.value(),
            c.value(),
        )?,
        4 => b.fcmp(c.one_of(&[FloatPredicate::Oeq, FloatPredicate::Uno]), c.value(), c.value())?,
        5 => b.select(c.value(), c.value(), c.value())?,
        6 => b.phi(c.ty())?,
        7 => {
            let (count, align) = (c.maybe(Choices::value), c.maybe(Choices::number));
            let address_space = c.maybe(|c| c.number() as u32);
            b.alloca_with(c.ty(), Allocation { count, align, address_space })?
        }
        8 => b.load_with(c.ty(), c.value(), access(c))?,
        9 => b.gep(c.ty(), c.value(), &c.list(Choices::value))?,
        10 => b.cmpxchg(c.value(), c.value(), c.value(), ordering(c), ordering(c), None)?,
        11 => {
            let op = c.one_of(&[RmwOp::Xchg, RmwOp::Add, RmwOp::FAdd, RmwOp::UMax]);
            b.atomicrmw(op, c.value(), c.value(), ordering(c), c.maybe(Choices::number))?
        }
        12 => b.extract_value(c.value(), &indices(c))?,
        13 => b.insert_value(c.value(), c.value(), &indices(c))?,
        14 => b.extract_element(c.value(), c.value())?,
        15 => b.insert_element(c.value(), c.value(), c.value())?,
        16 => b.shuffle_vector(c.value(), c.value(), c.constant())?,
        17 => b.call_function(c.global(), &c.list(Choices::value))?,
        18 => {
            let arguments = c.list(Choices::value);
            let mut call = Call::new(c.ty(), c.value(), &arguments);
            call.attributes = c.maybe(|c| attributes(b.context(), c)).transpose()?;
            match c.below(3) {
                0 => b.call_with(&call)?,
                1 => b.invoke(&call, c.block(), c.block())?,
                _ => b.call_br(&call, c.block(), &c.list(Choices::block))?,
            }
        }
        19 => b.landing_pad(c.ty(), &c.list(Choices::constant))?,
        20 => b.placeholder(c.ty())?,
        21 => b.metadata_as_value(c.node())?,
        22 => b.value_as_metadata(c.value())?,
        23 => b.va_arg(c.value(), c.ty())?,
        _ => {
            let address = b.block_address(c.block())?;
            c.constants.push(address);
            return Ok(());
        }
    };
    c.values.push(value);
    Ok(())
}

fn add_statement(b: &mut FunctionBuilder<'_>, c: &mut Choices<'_>) -> Outcome {
    let instruction = match c.below(10) {
        0 => b.store_with(c.value(), c.value(), access(c))?,
        1 => match b.context().type_kind(b.view().function_type())? {
            TypeKind::Function { result, .. } if result == b.context().void_type() => {
                b.ret_void()?
            }
            _ => b.ret(c.value())?,
        },
        2 => b.br(c.block())?,
        3 => b.cond_br(c.value(), c.block(), c.block())?,
        4 => b.switch(c.value(), c.block(), &c.list(|c| (c.constant(), c.block())))?,
        5 => b.indirect_br(c.value(), &c.list(Choices::block))?,
        6 => b.resume(c.value())?,
        7 => b.fence(ordering(c))?,
        8 => b.debug_label(c.node())?,
        _ => b.debug_record(Opcode::DbgValue, c.value(), c.node(), c.node())?,
    };
    c.values.push(instruction.into());
    Ok(())
}

fn edit(
    b: &mut FunctionBuilder<'_>,
    variables: &mut Vec<Variable>,
    c: &mut Choices<'_>,
) -> Outcome {
    match c.below(21) {
        0 | 1 => {
            let block = b.add_block(c.name())?;
            c.blocks.push(block);
        }
        2 => b.position_at_end(c.block())?,
        3 => b.position_at_start(c.block())?,
        4 => b.position_before(c.value())?,
        5 => b.move_block_after(c.block(), c.block())?,
        6 => b.add_incoming(c.value(), c.value(), c.block())?,
        7 => b.remove_incoming(c.value(), c.block())?,
        8 => b.set_name(c.value(), c.name())?,
        9 => b.set_flags(c.value(), c.flags())?,
        10 => b.set_location(c.maybe(Choices::node))?,
        11 => b.set_attachment(c.value(), c.name(), c.maybe(Choices::node))?,
        12 => b.set_operand(c.value(), c.below(4), c.value())?,
        13 => b.replace_all_uses(c.value(), c.value())?,
        14 => b.erase(c.value())?,
        15 => b.erase_detaching(c.value())?,
        16 => b.erase_block(c.block())?,
        17 => b.resolve(c.value(), c.value())?,
        18 if !variables.is_empty() => b.set_variable(c.one_of(variables), c.value())?,
        19 if !variables.is_empty() => {
            let value = b.get_variable(c.one_of(variables))?;
            c.values.push(value);
        }
        _ => variables.push(b.variable(c.ty(), c.name())?),
    }
    Ok(())
}
