//! What is interned: for each kind of value, seeded keys and the call that takes one.
//!
//! Operands come from pools that are made before the clock starts. `llvm/interning.cpp` is the twin.

use llvm_context::{
    Constant, DebugField, DebugKind, LlvmContext, Metadata, Module, SubprogramFlags, Type, dwarf,
};

use crate::Result;
use crate::measure::random;

pub const KINDS: [&str; 12] = [
    DENSE,
    "random i64",
    "i128",
    "double",
    "struct of 4",
    "24 data bytes",
    STRING,
    "tuple of 4",
    "DILocation",
    "function type",
    "constant GEP",
    "DIDerivedType",
];
/// These live in the handle, so their rows say nothing of the store.
pub const DENSE: &str = "dense i32";
pub const STRING: &str = "24-byte metadata string";
const POOL: usize = 1024;

/// Enough for a key of any kind.
#[derive(Clone, Copy)]
pub struct Key {
    pub index: u32,
    /// Indexes into pools. No two keys have the same first two.
    pub picks: [u16; 4],
    text: [u8; 24],
    bits: u64,
}

pub fn keys(range: std::ops::Range<usize>) -> Vec<Key> {
    let key = |index: u64| {
        let (bits, pair) = (random(index), index * 0x9_E377 % (1 << 20));
        let picks = [pair, pair >> 10, bits, bits >> 10].map(|pick| (pick % POOL as u64) as u16);
        let text = format!("name{bits:016x}_end").as_bytes().try_into().expect("24 bytes");
        Key { index: index as u32, picks, text, bits }
    };
    range.map(|index| key(index as u64)).collect()
}

/// Something to do with the interning call of any kind.
pub trait Experiment {
    type Output;
    fn run<H: llvm_context::Handle>(
        self,
        intern: impl Fn(&LlvmContext, &Key) -> llvm_context::Result<H> + Sync,
    ) -> Result<Self::Output>;
}

/// Makes the pools of `kind` in `cx`, and runs the experiment on its call.
pub fn run<E: Experiment>(cx: &LlvmContext, kind: &str, experiment: E) -> Result<E::Output> {
    let (i32, i64, i128) = (cx.i32_type(), cx.i64_type(), cx.i128_type());
    match kind {
        DENSE => experiment.run(|cx, key| cx.const_int(i32, key.index)),
        "random i64" => experiment.run(|cx, key| cx.const_int(i64, key.bits)),
        "i128" => experiment
            .run(|cx, key| cx.const_int(i128, u128::from(key.bits) << 64 | u128::from(key.index))),
        "double" => experiment.run(|cx, key| cx.const_f64(key.number())),
        "struct of 4" => {
            let ty = cx.struct_type(&[i32, i64, cx.f64_type(), cx.ptr_type()])?;
            let [a, b, c, d] = [
                pool(|index| cx.const_int(i32, index + 1))?,
                pool(|index| cx.const_int(i64, random(index)))?,
                pool(|index| cx.const_f64(index as f64 + 0.5))?,
                globals(cx, i32)?,
            ];
            experiment.run(|cx, key| {
                cx.const_struct(
                    ty,
                    &[key.pick(&a, 0), key.pick(&b, 1), key.pick(&c, 2), key.pick(&d, 3)],
                )
            })
        }
        "24 data bytes" => experiment.run(|cx, key| cx.const_bytes(key.bytes())),
        STRING => experiment.run(|cx, key| cx.md_string(key.bytes())),
        "tuple of 4" => {
            let names = names(cx)?;
            experiment.run(|cx, key| cx.md_tuple(&key.operands(&names)))
        }
        "DILocation" => {
            let scopes = pool(|index| {
                cx.debug_node(DebugKind::Subprogram)
                    .set(DebugField::Line, index)?
                    .set(DebugField::SubprogramFlags, SubprogramFlags::DEFINITION)?
                    .build_distinct()
            })?;
            experiment.run(|cx, key| {
                let (line, column) = (u32::from(key.picks[1]) + 1, u32::from(key.picks[2]) % 80);
                cx.debug_location(line, column, key.pick(&scopes, 0), None)
            })
        }
        "function type" => {
            let types = pool(|index| match index % 2 {
                0 => cx.int_type(index as u32 + 1),
                _ => cx.array_type(cx.ptr_type(), index),
            })?;
            experiment.run(|cx, key| {
                cx.function_type(
                    key.pick(&types, 0),
                    &[key.pick(&types, 1), key.pick(&types, 2), key.pick(&types, 3)],
                )
            })
        }
        "constant GEP" => {
            let (table, zero) = (cx.array_type(i32, POOL as u64 + 1)?, cx.const_int(i64, 0)?);
            let (bases, indexes) =
                (globals(cx, table)?, pool(|index| cx.const_int(i64, index + 1))?);
            experiment.run(|cx, key| {
                cx.const_inbounds_gep(table, key.pick(&bases, 0), &[zero, key.pick(&indexes, 1)])
            })
        }
        "DIDerivedType" => {
            let names = names(cx)?;
            let file = cx
                .debug_node(DebugKind::File)
                .set(DebugField::Filename, "a.c")?
                .set(DebugField::Directory, "/src")?
                .build()?;
            let types = pool(|index| {
                cx.debug_node(DebugKind::BasicType)
                    .set(DebugField::Name, names[index as usize])?
                    .build()
            })?;
            experiment.run(|cx, key| {
                cx.debug_node(DebugKind::DerivedType)
                    .set(DebugField::Tag, dwarf::DW_TAG_member)?
                    .set(DebugField::Name, key.pick(&names, 0))?
                    .set(DebugField::File, file)?
                    .set(DebugField::Line, key.picks[1])?
                    .set(DebugField::BaseType, key.pick(&types, 2))?
                    .set(DebugField::Size, 64)?
                    .set(DebugField::Offset, u64::from(key.picks[3] % 16) * 64)?
                    .build()
            })
        }
        _ => Err(format!("no kind `{kind}`").into()),
    }
}

impl Key {
    #[inline]
    pub fn pick<H: Copy>(&self, pool: &[H], which: usize) -> H {
        pool[usize::from(self.picks[which])]
    }

    #[inline]
    pub fn operands(&self, names: &[Metadata]) -> [Metadata; 4] {
        [self.pick(names, 0), self.pick(names, 1), self.pick(names, 2), self.pick(names, 3)]
    }

    #[inline]
    pub fn number(&self) -> f64 {
        (self.bits >> 11) as f64
    }

    /// The compiler is not told the length, as it is not in a frontend.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.text[..std::hint::black_box(self.text.len())]
    }
}

pub fn pool<H>(make: impl FnMut(u64) -> llvm_context::Result<H>) -> Result<Vec<H>> {
    Ok((0..POOL as u64).map(make).collect::<llvm_context::Result<_>>()?)
}

pub fn names(cx: &LlvmContext) -> Result<Vec<Metadata>> {
    pool(|index| cx.md_string(format!("name{index}")))
}

pub fn globals(cx: &LlvmContext, ty: Type) -> Result<Vec<Constant>> {
    // Those that have survived a collection serve again.
    let is_pool =
        |module: &Module| cx.module(*module).and_then(|it| it.name()).is_ok_and(|it| it == b"pool");
    let known = cx.modules().into_iter().find(is_pool);
    let module = cx.module(known.unwrap_or_else(|| cx.add_module("pool")))?;
    pool(|index| {
        let name = format!("g{index}");
        Ok(module.get(&name)?.map_or_else(|| module.add_variable(&name, ty), Ok)?.into())
    })
}
