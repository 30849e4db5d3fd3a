//! Turns the fuzzer's bytes into arguments, and keeps every handle that a call has given.

use llvm_context::{
    Block, Body, Constant, Global, Metadata, Module, OpFlags, Opcode, TrackingHandle, Type, Value,
};

pub type Outcome = llvm_context::Result<()>;

const NAMES: [&[u8]; 14] = [
    b"",
    b"a",
    b"b",
    b"f",
    b"0",
    b"a.1",
    b"two words",
    b"\"\\\n\xff",
    b"a\0b",
    b"dbg",
    b"llvm.used",
    b"llvm.trap",
    b"llvm.module.flags",
    b"llvm.dbg.cu",
];

/// An error's message must be printable too.
pub fn show(outcome: Outcome) {
    if let Err(error) = outcome {
        assert!(!error.to_string().is_empty());
    }
}

#[derive(Default)]
pub struct Choices<'a> {
    input: &'a [u8],
    pub types: Vec<Type>,
    pub constants: Vec<Constant>,
    pub globals: Vec<Global>,
    pub metadata: Vec<Metadata>,
    pub modules: Vec<Module>,
    pub values: Vec<Value>,
    pub blocks: Vec<Block>,
    pub bodies: Vec<Body>,
    pub pins: Vec<TrackingHandle<Metadata>>,
}

macro_rules! pickers {
    ($($pick:ident, $pool:ident: $handle:ty;)*) => {$(
        /// Small bytes pick the newest, which are the likeliest to be valid.
        pub fn $pick(&mut self) -> $handle {
            let back = self.below(self.$pool.len());
            self.$pool[self.$pool.len() - 1 - back]
        }
    )*};
}

impl<'a> Choices<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, ..Self::default() }
    }

    pickers! {
        ty, types: Type;
        constant, constants: Constant;
        global, globals: Global;
        node, metadata: Metadata;
        module, modules: Module;
        block, blocks: Block;
        local, values: Value;
    }

    pub fn is_spent(&self) -> bool {
        self.input.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.input.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, end: usize) -> usize {
        usize::from(self.byte()) % end
    }

    pub fn flag(&mut self) -> bool {
        self.byte() & 1 != 0
    }

    pub fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// Mostly small, and else next to a power of two, or anything.
    pub fn number(&mut self) -> u64 {
        match self.byte() {
            small @ ..192 => u64::from(small % 66),
            192..240 => {
                let power = 1u64.unbounded_shl(self.below(65) as u32);
                power.wrapping_add(self.below(3) as u64).wrapping_sub(1)
            }
            _ => u64::from_le_bytes(std::array::from_fn(|_| self.byte())),
        }
    }

    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.below(33).min(self.input.len());
        self.input.split_off(..length).unwrap_or_default()
    }

    /// Mostly from a short list, so that names collide.
    pub fn name(&mut self) -> &'a [u8] {
        NAMES.get(self.below(NAMES.len() + 1)).copied().unwrap_or_else(|| self.bytes())
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(5)).map(|_| item(self)).collect()
    }

    pub fn maybe<T>(&mut self, item: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.flag().then(|| item(self))
    }

    pub fn value(&mut self) -> Value {
        if self.values.is_empty() || self.flag() { self.constant().into() } else { self.local() }
    }

    pub fn binary_opcode(&mut self) -> Opcode {
        use Opcode::*;
        self.one_of(&[Add, Sub, Xor, Mul, UDiv, SRem, Shl, AShr, And, Or, FAdd, FDiv, Trunc, Ret])
    }

    pub fn cast_opcode(&mut self) -> Opcode {
        use Opcode::*;
        self.one_of(&[
            Trunc,
            PtrToInt,
            IntToPtr,
            BitCast,
            AddrSpaceCast,
            PtrToAddr,
            ZExt,
            SExt,
            FpTrunc,
            FpExt,
            FpToUi,
            SiToFp,
            Add,
        ])
    }

    pub fn flags(&mut self) -> OpFlags {
        OpFlags::from_bits_retain(u32::from(self.byte()) << self.below(25))
    }

    pub fn add_global(&mut self, global: Global) {
        self.globals.push(global);
        self.constants.push(global.into());
    }
}
