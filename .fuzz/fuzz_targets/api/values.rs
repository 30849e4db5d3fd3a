//! Types, constants and constant expressions.

use std::io::Write;

use llvm_context::{AsmFlags, DebugKind, FloatFormat, GepOptions, LlvmContext, PtrAuth, Result};

use crate::choices::{Choices, Outcome};

/// A splat or a fold can make a value with as many elements as its type, which only costs time.
const MAX_LANES: u64 = 70;

/// Leaves no pool of context-wide handles empty.
pub fn seed(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let (int, ptr) = (cx.i32_type(), cx.ptr_type());
    let signature = cx.function_type(int, &[int, ptr])?;
    c.types.extend([cx.void_type(), cx.label_type(), cx.metadata_type(), cx.token_type()]);
    c.types.extend([signature, cx.f64_type(), cx.i8_type(), cx.i64_type(), ptr, int]);
    let module = cx.module(cx.add_module("first"))?;
    c.modules.push(module.handle());
    c.add_global(module.add_variable("g", int)?);
    c.add_global(module.add_function("f", signature)?);
    c.constants.extend([cx.const_bool(true), cx.const_f64(1.5)?, cx.const_int(int, 1)?]);
    c.metadata.push(cx.debug_node(DebugKind::Subprogram).build_distinct()?);
    Ok(())
}

pub fn make_type(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let ty = match c.below(16) {
        0 => cx.int_type(c.number() as u32 % 1024)?,
        1 => cx.float_type(c.one_of(&FloatFormat::ALL)),
        2 => cx.ptr_type_in(c.number() as u32)?,
        3 => cx.array_type(c.ty(), c.number())?,
        4 => cx.vector_type(c.ty(), (c.number() % MAX_LANES) as u32)?,
        5 => cx.scalable_vector_type(c.ty(), c.number() as u32)?,
        6 => cx.struct_type(&c.list(Choices::ty))?,
        7 => cx.packed_struct_type(&c.list(Choices::ty))?,
        8 => cx.function_type(c.ty(), &c.list(Choices::ty))?,
        9 => cx.variadic_function_type(c.ty(), &c.list(Choices::ty))?,
        10 if c.below(2) == 0 => cx.named_struct(c.name())?,
        10 => cx.named_struct_with_body(c.name(), &c.list(Choices::ty))?,
        11 => cx.named_struct_by_key(c.name(), c.name())?,
        12 => return cx.set_struct_body(c.ty(), &c.list(Choices::ty)),
        13 => return cx.set_packed_struct_body(c.ty(), &c.list(Choices::ty)),
        14 => cx.target_type(c.name(), &c.list(Choices::ty), &c.list(|c| c.number() as u32))?,
        _ => cx.type_of(c.constant())?,
    };
    c.types.push(ty);
    Ok(())
}

pub fn make_constant(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let constant = match c.below(20) {
        0 => cx.const_int(c.ty(), c.number())?,
        1 => cx.const_int(c.ty(), (c.number() as i64).wrapping_neg())?,
        2 => cx.const_int_words(c.ty(), &c.list(Choices::number))?,
        3 => {
            let bits = u128::from(c.number()) << 64 | u128::from(c.number());
            cx.const_float_bits(c.one_of(&FloatFormat::ALL), bits)?
        }
        4 => cx.const_zero(c.ty())?,
        5 => cx.const_undef(c.ty())?,
        6 => cx.const_poison(c.ty())?,
        7 => cx.const_bytes(c.bytes())?,
        8 => cx.const_raw_data(c.ty(), c.bytes())?,
        9 => cx.const_array(cx.type_of(c.constant())?, &c.list(Choices::constant))?,
        10 => cx.const_struct(c.ty(), &c.list(Choices::constant))?,
        11 => {
            let fields = c.list(Choices::constant);
            let types = fields.iter().map(|field| cx.type_of(*field));
            cx.const_struct(cx.struct_type(&types.collect::<Result<Vec<_>>>()?)?, &fields)?
        }
        12 => cx.const_vector(&c.list(Choices::constant))?,
        13 => cx.const_splat(c.ty(), c.constant())?,
        14 => cx.const_element(c.constant(), c.number())?,
        15 => cx.const_dso_local_equivalent(c.global())?,
        16 => cx.const_no_cfi(c.global())?,
        17 => cx.const_block_address(c.global(), c.name())?,
        18 => {
            let mut signed = PtrAuth::new(c.constant(), c.number() as u32);
            signed.discriminator = c.number();
            signed.address_discriminator = c.maybe(Choices::constant);
            cx.const_ptr_auth(signed)?
        }
        _ => {
            let constraints =
                c.one_of(&["", "=r", "r", "=r,r,r", "=r,0", "~{memory}", "=*m", "!i"]);
            cx.inline_asm(
                c.ty(),
                c.name(),
                constraints,
                AsmFlags::from_bits_truncate(c.byte().into()),
            )?
        }
    };
    c.constants.push(constant);
    Ok(())
}

pub fn make_expression(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let constant = match c.below(8) {
        0 => cx.const_binary(c.binary_opcode(), c.constant(), c.constant())?,
        1 => cx.const_binary_with(c.binary_opcode(), c.flags(), c.constant(), c.constant())?,
        2 => cx.const_cast(c.cast_opcode(), c.constant(), c.ty())?,
        3 => cx.const_gep(c.ty(), c.constant(), &c.list(Choices::constant))?,
        4 => {
            let in_range = c.maybe(|c| c.number() as i64..c.number() as i64);
            let options = GepOptions { flags: c.flags(), in_range };
            cx.const_gep_with(options, c.ty(), c.constant(), &c.list(Choices::constant))?
        }
        5 => cx.const_extract_element(c.constant(), c.constant())?,
        6 => cx.const_insert_element(c.constant(), c.constant(), c.constant())?,
        _ => cx.const_shuffle_vector(c.constant(), c.constant(), c.constant())?,
    };
    c.constants.push(constant);
    Ok(())
}

pub fn inspect(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    // Text ends with an error once this is full.
    let mut room = &mut [0; 4096][..];
    _ = match c.below(9) {
        0 => write!(room, "{}", cx.display(c.ty())),
        1 => write!(room, "{}", cx.display(c.constant())),
        2 => write!(room, "{}", cx.display(c.node())),
        3 => write!(room, "{:?}", cx.type_kind(c.ty())?),
        4 => write!(room, "{:?}", cx.constant_kind(c.constant())?),
        5 => write!(room, "{:?}", cx.metadata_kind(c.node())?),
        6 => write!(room, "{:?}", cx.symbol(c.global())?),
        7 => write!(room, "{:?}", cx.users(c.constant())?),
        _ => write!(room, "{:?}", cx.users(c.node())?),
    };
    Ok(())
}
