//! Making a constant again from changed operands, for replacement and import.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::node::{AggregateKind, ConstantView, NodeCopy, SignedPointer, Uniform};
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;

impl LlvmContext {
    /// The canonical form of a constant whose references may have been changed.
    pub(crate) fn rebuild_constant(&self, copy: &NodeCopy<'_>) -> Result<Id> {
        let is_global = |id| self.node(id).tag() == Tag::Global;
        let as_it_is = || Ok(copy.intern(&self.store)?);
        let Some(constant) = copy.constant() else { return as_it_is() };
        match constant {
            ConstantView::Aggregate(list) => match list.kind {
                AggregateKind::Array | AggregateKind::Vector => {
                    self.sequence_id(list.ty, list.elements)
                }
                AggregateKind::Struct => self.struct_id(list.ty, list.elements),
            },
            ConstantView::Splat(splat) => self.splat_id(splat.ty, splat.lane),
            ConstantView::Expression(operation) => self.rebuild_expression(operation),
            ConstantView::Wrapper(wrapper) => self.wrap_global(wrapper.kind, wrapper.global),
            // What LLVM leaves when the block goes away: not null, and no block's address.
            ConstantView::BlockAddress(address) if !is_global(address.function) => {
                self.cast_id(Opcode::IntToPtr, self.int_id(32, 1)?, address.ty)
            }
            ConstantView::PtrAuth(signed) => {
                // A symbol that is gone can no longer be defined, so the signing stays on.
                let deactivation_symbol = match signed.deactivation_symbol {
                    symbol if is_global(symbol) => symbol,
                    gone => self.uniform_id(Uniform::Zero, self.type_id_of(gone))?,
                };
                self.ptr_auth_id(SignedPointer { deactivation_symbol, ..signed })
            }
            ConstantView::BlockAddress(_)
            | ConstantView::InlineAsm(_)
            | ConstantView::Global(_)
            | ConstantView::Int(_)
            | ConstantView::Float(_)
            | ConstantView::Data(_)
            | ConstantView::Zero { .. }
            | ConstantView::Null
            | ConstantView::Undef
            | ConstantView::Poison => as_it_is(),
        }
    }
}
