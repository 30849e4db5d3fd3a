//! The other things that a frontend asks for often. `llvm/calls.cpp` is the twin.

use llvm_context::{
    Attribute, Constant, DataLayout, DebugFunction, DebugUnit, DebugVariable, LlvmContext, Opcode,
    Symbol, dwarf,
};

use super::interning::{new_and_hit, per_key, text_of, time_passes};
use super::workloads::{Key, globals, pool};
use crate::bench::Bench;
use crate::{Result, Section};

pub const SYMBOLS: Section = Section {
    name: "symbols",
    title: "Symbols and named structs",
    jobs: &[("call", call)],
    add_rows: |bench| add_rows(bench, &KINDS[..5], 1.0),
};
pub const OTHERS: Section = Section {
    name: "calls",
    title: "Other calls",
    jobs: &[],
    add_rows: |bench| add_rows(bench, &KINDS[5..], 2.0),
};

/// Each call makes another, so there is no hit to time.
const MADE_ANEW: &str = "named struct";
const KINDS: [&str; 12] = [
    "function declaration",
    "variable with an initializer",
    "private string",
    MADE_ANEW,
    "opaque struct, by key",
    "constant of a named struct",
    "array of 8 pointers",
    "array type",
    "literal struct and its size",
    "address plus a number",
    "attribute list",
    "debug variable",
];

fn add_rows(bench: &mut Bench, kinds: &[&str], target: f64) -> Result<()> {
    for &kind in kinds {
        for size in [4_000, 200_000] {
            for (state, figures) in bench.in_each_state(&["call", kind, &size.to_string()])? {
                let rows =
                    new_and_hit(kind, size, &figures, Some(target)).map(|row| state.row(row));
                bench.add_all(rows.into_iter().take(if kind == MADE_ANEW { 1 } else { 2 }));
            }
        }
    }
    Ok(())
}

fn call(arguments: &[String]) -> Result<Vec<f64>> {
    per_key(arguments, |cx, passes| run(cx, &arguments[0], passes))
}

fn run(cx: &LlvmContext, kind: &str, passes: &[&[Key]]) -> Result<Vec<f64>> {
    let module = cx.module(cx.add_module("calls"))?;
    let (i64, ptr) = (cx.i64_type(), cx.ptr_type());
    let (addresses, types) = (globals(cx, i64)?, pool(|index| cx.array_type(ptr, index))?);
    let address = |key: &Key, which| key.pick(&addresses, which);
    let ty = |key: &Key, which| key.pick(&types, which);
    match kind {
        "function declaration" => {
            let signature = cx.function_type(i64, &[ptr])?;
            time_passes(passes, |key| {
                module.get_or_declare(&Symbol::function(key.bytes(), signature))
            })
        }
        "variable with an initializer" => time_passes(passes, |key| {
            module.get(key.bytes())?.map(Ok).unwrap_or_else(|| {
                let initializer = Some(cx.const_int(i64, key.picks[0])?);
                module.add(&Symbol { initializer, ..Symbol::variable(key.bytes(), i64) })
            })
        }),
        "private string" => {
            time_passes(passes, |key| module.private_constant(cx.const_bytes(key.bytes())?))
        }
        "named struct" => time_passes(passes, |key| {
            cx.named_struct_with_body(key.bytes(), &[i64, ty(key, 0), ptr])
        }),
        "opaque struct, by key" => {
            time_passes(passes, |key| cx.named_struct_by_key(key.bytes(), key.bytes()))
        }
        "constant of a named struct" => {
            let pair = cx.named_struct("pair")?;
            cx.set_struct_body(pair, &[ptr, ptr])?;
            time_passes(passes, |key| cx.const_struct(pair, &[address(key, 0), address(key, 1)]))
        }
        "array of 8 pointers" => time_passes(passes, |key| {
            let elements: [Constant; 8] = std::array::from_fn(|index| address(key, index % 4));
            cx.const_array(ptr, &elements)
        }),
        "array type" => time_passes(passes, |key| cx.array_type(ty(key, 0), key.picks[1].into())),
        "literal struct and its size" => {
            let layout = DataLayout::parse("")?;
            time_passes(passes, |key| {
                layout.alloc_size(cx, cx.struct_type(&[ty(key, 0), i64, ty(key, 1)])?)
            })
        }
        "address plus a number" => time_passes(passes, |key| {
            let number = cx.const_cast(Opcode::PtrToInt, address(key, 0), i64)?;
            cx.const_binary(Opcode::Add, number, cx.const_int(i64, key.picks[1] + 1)?)
        }),
        "attribute list" => time_passes(passes, |key| {
            let bytes = Attribute::Dereferenceable(u64::from(key.index) + 1);
            let set = cx.attribute_set(&[Attribute::NonNull, bytes])?;
            cx.attribute_list(None, None, &[Some(set)])
        }),
        "debug variable" => {
            let info = module.add_debug_info(&DebugUnit::new(dwarf::DW_LANG_C11, "a.c", "/src"))?;
            let debug = info.builder(cx)?;
            let number = debug.basic_type("long", 64, dwarf::DW_ATE_signed)?;
            let function = module.add_function("f", cx.function_type(i64, &[])?)?;
            let scope = debug.function(function, &DebugFunction::new("f", 1))?;
            time_passes(passes, |key| {
                debug.variable(&DebugVariable::new(
                    text_of(key),
                    number,
                    scope,
                    key.picks[0].into(),
                ))
            })
        }
        _ => Err(format!("no kind `{kind}`").into()),
    }
}
