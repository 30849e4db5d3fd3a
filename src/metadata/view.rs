//! Reading metadata back.

use super::DebugNode;
use crate::context::{List, LlvmContext};
use crate::error::Result;
use crate::ir::debug::DebugKind;
use crate::ir::handles::{Constant, Metadata};
use crate::ir::tag::Tag;

/// What a [`Metadata`] is.
#[derive(Clone, Copy, Debug)]
pub enum MetadataKind<'a> {
    /// A string.
    String(&'a [u8]),
    /// A constant.
    Constant(Constant),
    /// A tuple.
    Tuple {
        /// Its operands, where `None` is `null`.
        operands: List<'a, Option<Metadata>>,
        /// Whether it is apart from tuples with the same operands.
        is_distinct: bool,
    },
    /// A debug node.
    Debug(DebugNode<'a>),
    /// A reserved node that has not been filled.
    Placeholder {
        /// What it was reserved as.
        label: &'a [u8],
    },
}

impl LlvmContext {
    /// Reads metadata.
    #[inline]
    pub fn metadata_kind(&self, metadata: Metadata) -> Result<MetadataKind<'_>> {
        let id = self.id(metadata)?;
        if id.is_immediate() {
            return Ok(MetadataKind::Constant(self.handle(id)));
        }
        let node = self.node(id);
        Ok(match node.tag() {
            Tag::String => MetadataKind::String(node.bytes()),
            Tag::Tuple => MetadataKind::Tuple {
                operands: List::new(self, node.words()),
                is_distinct: node.is_distinct(),
            },
            Tag::Placeholder => MetadataKind::Placeholder { label: self.name(node.id_at(0)) },
            tag => match DebugKind::of(tag) {
                Some(kind) => MetadataKind::Debug(DebugNode::new(
                    self,
                    kind,
                    node.is_distinct(),
                    node.words(),
                )),
                None => MetadataKind::Constant(self.handle(id)),
            },
        })
    }
}
