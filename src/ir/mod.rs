//! Plain data: what nodes, modules and bodies are made of, and the tables that describe LLVM's IR.

pub(crate) mod asm_constraints;
pub(crate) mod asm_flags;
pub(crate) mod attachments;
pub(crate) mod attribute;
pub(crate) mod body;
pub(crate) mod calling_convention;
pub(crate) mod changes;
pub(crate) mod debug;
pub(crate) mod escape;
pub(crate) mod float_format;
pub(crate) mod frozen;
pub(crate) mod handles;
pub(crate) mod immediate;
pub(crate) mod intrinsic;
pub(crate) mod keyword;
pub(crate) mod kind;
pub(crate) mod linkage;
pub(crate) mod metadata_kinds;
pub(crate) mod module;
pub(crate) mod module_flag;
mod nearby_ids;
pub(crate) mod node;
pub(crate) mod opcode;
pub(crate) mod tag;
pub(crate) mod target;
pub(crate) mod target_types;
pub(crate) mod triple;
