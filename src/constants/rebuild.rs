//! Making a constant again from changed operands, for replacement and import.

use super::Uniform;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;

impl LlvmContext {
    /// The canonical form of a constant made of words: an aggregate, an expression, a wrapper or
    /// inline assembly. `words` are those of such a node, with any references changed.
    pub(crate) fn rebuild_constant(&self, tag: Tag, words: &[u32]) -> Result<Id> {
        let id = |at: usize| Id::from_word(words[at]);
        match tag {
            Tag::Array | Tag::Vector => self.sequence_id(id(0), &words[1..]),
            Tag::Struct => self.struct_id(id(0), &words[1..]),
            Tag::Splat => self.splat_id(id(0), id(1)),
            Tag::Operation | Tag::GetElementPtr => self.rebuild_expression(words),
            Tag::DsoLocalEquivalent | Tag::NoCfi => self.wrap_global(tag, id(1)),
            // What LLVM leaves when the block goes away: not null, and no block's address.
            Tag::BlockAddress if self.node(id(1)).tag() != Tag::Global => {
                self.cast_id(Opcode::IntToPtr, self.int_id(32, 1)?, id(0))
            }
            Tag::PtrAuth => {
                // A symbol that is gone can no longer be defined, so the signing stays on.
                let symbol = match self.node(id(5)).tag() {
                    Tag::Global => id(5),
                    _ => self.uniform_id(Uniform::Zero, self.type_id_of(id(5)))?,
                };
                self.ptr_auth_id([id(1), id(2), id(3), id(4), symbol])
            }
            _ => self.intern(tag, [], words),
        }
    }
}
