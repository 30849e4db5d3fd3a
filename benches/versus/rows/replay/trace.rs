//! The format of a trace, which `llvm/replay.cpp` reads too: 32-bit words in the machine's order.
//!
//! It opens with the sizes of three tables (types, constants, metadata), the number of globals, and
//! each global's address space. The globals are the first constants, and metadata slot 0 is null.
//! A request is `code | DISTINCT | argument count << 8`, the slot for its result, and its arguments.
//! A 64-bit number takes two words, the low one first. Bytes follow their count.

pub const DISTINCT: u32 = 1 << 7;
pub const COUNT_SHIFT: u32 = 8;

/// 0 to 4 for `void`, `label`, `metadata`, `token` and `x86_amx`.
pub const PLAIN_TYPE: u32 = 0;
/// Width.
pub const INT_TYPE: u32 = 1;
/// Index in `FloatFormat::ALL`.
pub const FLOAT_TYPE: u32 = 2;
/// Address space.
pub const POINTER_TYPE: u32 = 3;
/// Element, 64-bit length.
pub const ARRAY_TYPE: u32 = 4;
/// Element, lanes, whether scalable.
pub const VECTOR_TYPE: u32 = 5;
/// Whether packed, fields.
pub const STRUCT_TYPE: u32 = 6;
/// Bytes of the name.
pub const NAMED_STRUCT: u32 = 7;
/// Whether packed, fields. The slot holds the named struct.
pub const STRUCT_BODY: u32 = 8;
/// Whether variadic, result, parameters.
pub const FUNCTION_TYPE: u32 = 9;

/// Type, 64-bit value.
pub const INT: u32 = 10;
/// Type, 64-bit words.
pub const WIDE_INT: u32 = 11;
/// Index in `FloatFormat::ALL`, two 64-bit words.
pub const FLOAT: u32 = 12;
/// Type.
pub const ZERO: u32 = 13;
/// Type.
pub const UNDEF: u32 = 14;
/// Type.
pub const POISON: u32 = 15;
/// Bytes.
pub const BYTES: u32 = 16;
/// Element type, elements.
pub const ARRAY: u32 = 17;
/// Type, fields.
pub const STRUCT: u32 = 18;
/// Lanes.
pub const VECTOR: u32 = 19;
/// Type, lane.
pub const SPLAT: u32 = 20;
/// Index in [`CASTS`], value, type.
pub const CAST: u32 = 21;
/// Flags, the 64-bit ends of `inrange` (equal if there is none), source type, base, indices.
pub const GEP: u32 = 22;

/// Bytes.
pub const STRING: u32 = 23;
/// Constant.
pub const CONSTANT_AS_METADATA: u32 = 24;
/// Operands.
pub const TUPLE: u32 = 25;
/// 64-bit elements.
pub const EXPRESSION: u32 = 26;
/// Line, column, scope, inlined at. The other debug nodes' codes are in `debug_nodes.rs`.
pub const LOCATION: u32 = 27;

pub const CASTS: [llvm_context::Opcode; 5] = {
    use llvm_context::Opcode::*;
    [Trunc, PtrToInt, IntToPtr, BitCast, AddrSpaceCast]
};

pub fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

#[inline]
pub fn wide(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

pub fn packed(bytes: &[u8]) -> Vec<u32> {
    let mut words = vec![0; 1 + bytes.len().div_ceil(4)];
    words[0] = bytes.len() as u32;
    bytemuck::cast_slice_mut(&mut words[1..])[..bytes.len()].copy_from_slice(bytes);
    words
}

#[inline]
pub fn unpacked(words: &[u32]) -> &[u8] {
    &bytemuck::cast_slice(&words[1..])[..words[0] as usize]
}
