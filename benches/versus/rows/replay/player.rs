//! Our side of a replay. `llvm/replay.cpp` is the twin.

use std::collections::HashSet;
use std::hash::Hash;

use llvm_context::{
    Constant, FloatFormat, GepOptions, LlvmContext, Metadata, OpFlags, Symbol, Type,
};

use super::debug_nodes;
use super::trace::*;
use crate::Result;
use crate::measure::timed;
use crate::rows::states::State;

/// Seconds, then how many distinct types, constants and metadata came back.
pub fn replay(arguments: &[String]) -> Result<Vec<f64>> {
    let words: Vec<u32> = {
        let bytes = std::fs::read(&arguments[0])?;
        bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect()
    };
    let (&[types, constants, metadata, globals], rest) =
        words.split_first_chunk().ok_or("the trace has no header")?;
    let (address_spaces, requests) = rest.split_at(globals as usize);

    let (cx, _company) = State::of(arguments.get(1)).context("")?;
    let module = cx.module(cx.add_module("globals"))?;
    // Filling the tables maps their pages, as it does on LLVM's side.
    let filler = cx.const_bool(false);
    let mut tables = Tables {
        types: vec![cx.void_type(); types as usize],
        constants: vec![filler; constants as usize],
        metadata: vec![Some(filler.into()); metadata as usize],
    };
    tables.metadata[0] = None;
    for (slot, address_space) in tables.constants.iter_mut().zip(address_spaces) {
        let mut symbol = Symbol::variable("", cx.i8_type());
        symbol.address_space = *address_space;
        *slot = module.add(&symbol)?.into();
    }

    let (outcome, seconds) = timed(|| tables.play(&cx, requests));
    outcome?;
    let Tables { types, constants, metadata } = &tables;
    Ok(vec![seconds, distinct(types), distinct(constants), distinct(metadata)])
}

fn distinct<H: Eq + Hash>(table: &[H]) -> f64 {
    table.iter().collect::<HashSet<_>>().len() as f64
}

struct Tables {
    types: Vec<Type>,
    constants: Vec<Constant>,
    metadata: Vec<Option<Metadata>>,
}

impl Tables {
    fn play(&mut self, cx: &LlvmContext, mut requests: &[u32]) -> llvm_context::Result<()> {
        let (types, constants) = (&mut self.types[..], &mut self.constants[..]);
        let metadata = &mut self.metadata[..];
        let (mut type_list, mut constant_list, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        let plain = [
            cx.void_type(),
            cx.label_type(),
            cx.metadata_type(),
            cx.token_type(),
            cx.x86_amx_type(),
        ];
        let mut numbers = Vec::new();
        while let [head, slot, rest @ ..] = requests {
            let a;
            (a, requests) = rest.split_at((head >> COUNT_SHIFT) as usize);
            let (slot, is_distinct) = (*slot as usize, head & DISTINCT != 0);
            let at = |index: usize| a[index] as usize;
            match head & (DISTINCT - 1) {
                PLAIN_TYPE => types[slot] = plain[at(0)],
                INT_TYPE => types[slot] = cx.int_type(a[0])?,
                FLOAT_TYPE => types[slot] = cx.float_type(FloatFormat::ALL[at(0)]),
                POINTER_TYPE => types[slot] = cx.ptr_type_in(a[0])?,
                ARRAY_TYPE => types[slot] = cx.array_type(types[at(0)], wide(&a[1..]))?,
                VECTOR_TYPE if a[2] == 0 => types[slot] = cx.vector_type(types[at(0)], a[1])?,
                VECTOR_TYPE => types[slot] = cx.scalable_vector_type(types[at(0)], a[1])?,
                STRUCT_TYPE => {
                    let fields = gather(&mut type_list, types, &a[1..]);
                    types[slot] = match a[0] {
                        0 => cx.struct_type(fields)?,
                        _ => cx.packed_struct_type(fields)?,
                    };
                }
                NAMED_STRUCT => types[slot] = cx.named_struct(unpacked(a))?,
                STRUCT_BODY => {
                    let fields = gather(&mut type_list, types, &a[1..]);
                    match a[0] {
                        0 => cx.set_struct_body(types[slot], fields)?,
                        _ => cx.set_packed_struct_body(types[slot], fields)?,
                    }
                }
                FUNCTION_TYPE => {
                    let parameters = gather(&mut type_list, types, &a[2..]);
                    types[slot] = match a[0] {
                        0 => cx.function_type(types[at(1)], parameters)?,
                        _ => cx.variadic_function_type(types[at(1)], parameters)?,
                    };
                }

                INT => constants[slot] = cx.const_int(types[at(0)], wide(&a[1..]))?,
                WIDE_INT => {
                    let words = widen(&mut numbers, &a[1..]);
                    constants[slot] = cx.const_int_words(types[at(0)], words)?;
                }
                FLOAT => {
                    let bits = u128::from(wide(&a[1..])) | u128::from(wide(&a[3..])) << 64;
                    constants[slot] = cx.const_float_bits(FloatFormat::ALL[at(0)], bits)?;
                }
                ZERO => constants[slot] = cx.const_zero(types[at(0)])?,
                UNDEF => constants[slot] = cx.const_undef(types[at(0)])?,
                POISON => constants[slot] = cx.const_poison(types[at(0)])?,
                BYTES => constants[slot] = cx.const_bytes(unpacked(a))?,
                ARRAY => {
                    let elements = gather(&mut constant_list, constants, &a[1..]);
                    constants[slot] = cx.const_array(types[at(0)], elements)?;
                }
                STRUCT => {
                    let fields = gather(&mut constant_list, constants, &a[1..]);
                    constants[slot] = cx.const_struct(types[at(0)], fields)?;
                }
                VECTOR => {
                    constants[slot] = cx.const_vector(gather(&mut constant_list, constants, a))?;
                }
                SPLAT => constants[slot] = cx.const_splat(types[at(0)], constants[at(1)])?,
                CAST => {
                    constants[slot] =
                        cx.const_cast(CASTS[at(0)], constants[at(1)], types[at(2)])?;
                }
                GEP => {
                    let range = wide(&a[1..]) as i64..wide(&a[3..]) as i64;
                    let options = GepOptions {
                        flags: OpFlags::from_bits_retain(a[0]),
                        in_range: (!range.is_empty()).then_some(range),
                    };
                    let indices = gather(&mut constant_list, constants, &a[7..]);
                    constants[slot] =
                        cx.const_gep_with(options, types[at(5)], constants[at(6)], indices)?;
                }

                STRING => metadata[slot] = Some(cx.md_string(unpacked(a))?),
                CONSTANT_AS_METADATA => metadata[slot] = Some(constants[at(0)].into()),
                TUPLE => {
                    let operands = gather(&mut operands, metadata, a);
                    metadata[slot] = Some(match is_distinct {
                        false => cx.md_tuple(operands)?,
                        true => cx.md_distinct_tuple(operands)?,
                    });
                }
                EXPRESSION => metadata[slot] = Some(cx.debug_expression(widen(&mut numbers, a))?),
                LOCATION if !is_distinct => {
                    let scope = metadata[at(2)].expect("a location has a scope");
                    metadata[slot] = Some(cx.debug_location(a[0], a[1], scope, metadata[at(3)])?);
                }
                code => {
                    metadata[slot] = Some(debug_nodes::build(cx, code, is_distinct, a, metadata)?);
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn gather<'a, H: Copy>(list: &'a mut Vec<H>, table: &[H], slots: &[u32]) -> &'a [H] {
    list.clear();
    list.extend(slots.iter().map(|slot| table[*slot as usize]));
    list
}

#[inline]
fn widen<'a>(list: &'a mut Vec<u64>, words: &[u32]) -> &'a [u64] {
    list.clear();
    list.extend(words.as_chunks::<2>().0.iter().map(|pair| wide(pair)));
    list
}
