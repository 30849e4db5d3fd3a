//! The numbers that the format gives to blocks and records. Each module here is one kind of block.
//!
//! Opcodes and attributes have theirs in their own tables, and debug nodes in `debug_records`.

use super::stream::Block;

pub(super) mod module {
    pub(crate) const BLOCK: super::Block = super::Block { id: 8, id_width: 4 };
    pub(crate) const VERSION: u32 = 1;
    pub(crate) const TRIPLE: u32 = 2;
    pub(crate) const DATA_LAYOUT: u32 = 3;
    pub(crate) const ASM: u32 = 4;
    pub(crate) const SECTION_NAME: u32 = 5;
    pub(crate) const VARIABLE: u32 = 7;
    pub(crate) const FUNCTION: u32 = 8;
    pub(crate) const GC_NAME: u32 = 11;
    pub(crate) const COMDAT: u32 = 12;
    pub(crate) const ALIAS: u32 = 14;
    pub(crate) const SOURCE_FILENAME: u32 = 16;
    pub(crate) const IFUNC: u32 = 18;
}

pub(super) mod attribute_list {
    pub(crate) const BLOCK: super::Block = super::Block { id: 9, id_width: 2 };
    pub(crate) const ENTRY: u32 = 2;
}

pub(super) mod attribute_group {
    pub(crate) const BLOCK: super::Block = super::Block { id: 10, id_width: 3 };
    pub(crate) const ENTRY: u32 = 3;
}

pub(super) mod constant {
    pub(crate) const BLOCK: super::Block = super::Block { id: 11, id_width: 4 };
    pub(crate) const SET_TYPE: u32 = 1;
    pub(crate) const NULL: u32 = 2;
    pub(crate) const UNDEF: u32 = 3;
    pub(crate) const INTEGER: u32 = 4;
    pub(crate) const WIDE_INTEGER: u32 = 5;
    pub(crate) const FLOAT: u32 = 6;
    pub(crate) const AGGREGATE: u32 = 7;
    pub(crate) const STRING: u32 = 8;
    pub(crate) const C_STRING: u32 = 9;
    pub(crate) const BINARY: u32 = 10;
    pub(crate) const CAST: u32 = 11;
    pub(crate) const EXTRACT_ELEMENT: u32 = 14;
    pub(crate) const INSERT_ELEMENT: u32 = 15;
    pub(crate) const SHUFFLE: u32 = 19;
    pub(crate) const BLOCK_ADDRESS: u32 = 21;
    pub(crate) const DATA: u32 = 22;
    pub(crate) const POISON: u32 = 26;
    pub(crate) const DSO_LOCAL_EQUIVALENT: u32 = 27;
    pub(crate) const NO_CFI: u32 = 29;
    pub(crate) const INLINE_ASM: u32 = 30;
    pub(crate) const GEP_IN_RANGE: u32 = 31;
    pub(crate) const GEP: u32 = 32;
    pub(crate) const PTRAUTH: u32 = 34;
}

pub(super) mod function {
    pub(crate) const BLOCK: super::Block = super::Block { id: 12, id_width: 5 };
    pub(crate) const DECLARE_BLOCKS: u32 = 1;
    pub(crate) const BINARY: u32 = 2;
    pub(crate) const CAST: u32 = 3;
    pub(crate) const LOCATION_AGAIN: u32 = 33;
    pub(crate) const LOCATION: u32 = 35;
    pub(crate) const ATOMIC_LOAD: u32 = 41;
    pub(crate) const ATOMIC_STORE: u32 = 45;
    pub(crate) const OPERAND_BUNDLE: u32 = 55;
    pub(crate) const UNARY: u32 = 56;
    pub(crate) const BLOCK_ADDRESS_USERS: u32 = 60;
    pub(crate) const SIMPLE_DEBUG_VALUE: u32 = 64;
}

pub(super) mod identification {
    pub(crate) const BLOCK: super::Block = super::Block { id: 13, id_width: 2 };
    pub(crate) const PRODUCER: u32 = 1;
    pub(crate) const EPOCH: u32 = 2;
}

pub(super) mod local_name {
    pub(crate) const BLOCK: super::Block = super::Block { id: 14, id_width: 4 };
    pub(crate) const OF_VALUE: u32 = 1;
    pub(crate) const OF_BLOCK: u32 = 2;
}

pub(super) mod metadata {
    pub(crate) const BLOCK: super::Block = super::Block { id: 15, id_width: 6 };
    pub(crate) const VALUE: u32 = 2;
    pub(crate) const TUPLE: u32 = 3;
    pub(crate) const NAME: u32 = 4;
    pub(crate) const DISTINCT_TUPLE: u32 = 5;
    pub(crate) const NAMED_NODE: u32 = 10;
    pub(crate) const STRINGS: u32 = 35;
    pub(crate) const SYMBOL_ATTACHMENT: u32 = 36;
    pub(crate) const ARG_LIST: u32 = 46;
}

pub(super) mod attachment {
    pub(crate) const BLOCK: super::Block = super::Block { id: 16, id_width: 3 };
    pub(crate) const ENTRY: u32 = 11;
}

pub(super) mod ty {
    pub(crate) const BLOCK: super::Block = super::Block { id: 17, id_width: 4 };
    pub(crate) const COUNT: u32 = 1;
    pub(crate) const VOID: u32 = 2;
    pub(crate) const FLOAT: u32 = 3;
    pub(crate) const DOUBLE: u32 = 4;
    pub(crate) const LABEL: u32 = 5;
    pub(crate) const OPAQUE: u32 = 6;
    pub(crate) const INTEGER: u32 = 7;
    pub(crate) const HALF: u32 = 10;
    pub(crate) const ARRAY: u32 = 11;
    pub(crate) const VECTOR: u32 = 12;
    pub(crate) const X86_FP80: u32 = 13;
    pub(crate) const FP128: u32 = 14;
    pub(crate) const PPC_FP128: u32 = 15;
    pub(crate) const METADATA: u32 = 16;
    pub(crate) const LITERAL_STRUCT: u32 = 18;
    pub(crate) const NAME: u32 = 19;
    pub(crate) const NAMED_STRUCT: u32 = 20;
    pub(crate) const FUNCTION: u32 = 21;
    pub(crate) const TOKEN: u32 = 22;
    pub(crate) const BFLOAT: u32 = 23;
    pub(crate) const X86_AMX: u32 = 24;
    pub(crate) const POINTER: u32 = 25;
    pub(crate) const TARGET: u32 = 26;
}

pub(super) mod bundle_tag {
    pub(crate) const BLOCK: super::Block = super::Block { id: 21, id_width: 2 };
    pub(crate) const ENTRY: u32 = 1;
}

pub(super) mod metadata_kind {
    pub(crate) const BLOCK: super::Block = super::Block { id: 22, id_width: 2 };
    pub(crate) const ENTRY: u32 = 6;
}

pub(super) mod string_table {
    pub(crate) const BLOCK: super::Block = super::Block { id: 23, id_width: 3 };
    pub(crate) const BLOB: u32 = 1;
}

pub(super) mod sync_scope {
    pub(crate) const BLOCK: super::Block = super::Block { id: 26, id_width: 2 };
    pub(crate) const ENTRY: u32 = 1;
}
