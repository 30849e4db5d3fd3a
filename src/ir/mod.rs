//! Plain data: what nodes, modules and bodies are made of, and the tables that describe LLVM's IR.

pub(crate) mod debug;
pub(crate) mod body;
pub(crate) mod escape;
pub(crate) mod float_format;
pub(crate) mod handles;
pub(crate) mod immediate;
pub(crate) mod kind;
pub(crate) mod opcode;
pub(crate) mod tag;
