//! Every limit on input. Going past one is an error that names it.

/// The widest integer type, in bits. This is LLVM's own limit.
pub const MAX_INT_WIDTH: u32 = 1 << 23;

/// The highest address space. This is LLVM's own limit.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The size of one string, data sequence or operand list, in bytes, with a few of overhead. An
/// operand takes four.
pub const MAX_NODE_BYTES: u64 = crate::store::MAX_NODE_WORDS as u64 * 4;

/// The digits of one integer literal. The widest type's largest value has 2,525,223.
pub const MAX_LITERAL_DIGITS: usize = 2_600_000;

/// The greatest alignment, in bytes. This is LLVM's own limit.
pub const MAX_ALIGNMENT: u64 = 1 << 32;

/// How deep text may write types, aggregates, expressions and metadata nodes inside each other.
/// Chains that go through names or numbers, such as `%a` or `!0`, have no limit.
pub const MAX_NESTING: usize = 1024;

/// The text of one type, in bytes. A literal type that shares its parts can be exponentially long.
pub const MAX_TYPE_TEXT_BYTES: usize = 64 << 20;

/// The size of a constant that is printed, with each shared part counted at every use, as text
/// repeats it. This is all that a context can hold, so a constant that shares nothing is within it.
pub const MAX_UNSHARED_BYTES: u64 = 8 << 30;

/// The lanes of a vector that a constant expression is folded on one by one. Splats have no limit.
pub const MAX_FOLDED_LANES: u32 = 1 << 16;

/// The steps that folding all the expressions of one text may take, besides one for each of its
/// bytes. A step is a lane, an operand or 64 bits of a number. Without this, each short line could
/// fill megabytes.
pub const MAX_FOLD_STEPS: u64 = 1 << 20;

/// The lanes of all of a module's splats of addresses and expressions, which bitcode has to list
/// one by one.
pub const MAX_LISTED_LANES: u32 = 1 << 24;

/// The values of one function body, and its blocks. Erased ones still count.
pub const MAX_BODY_VALUES: usize = 1 << crate::ir::body::Operand::INDEX_BITS;

/// The length of the name of an argument, a block or an instruction. LLVM reads none longer.
pub const MAX_LOCAL_NAME_BYTES: usize = 1024;

/// The longest list of metadata that the call which uses it looks through. This gives no error: a
/// longer one, which many may share, is checked once when the module is verified.
pub(crate) const MAX_OPERANDS_CHECKED_AT_CALL: usize = 32;

/// How deep `strip-debug` follows the hints of a loop. Unlike the other limits this gives no
/// error: a deeper hint, which is only advice, is dropped.
pub const MAX_LOOP_HINT_NESTING: usize = 64;
