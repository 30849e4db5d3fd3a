//! Reading metadata back.

use super::DebugNode;
use crate::context::{ContextView, List, LlvmContext};
use crate::error::Result;
use crate::ir::handles::{Constant, Metadata};
use crate::ir::node::{MetadataView, Placeholder, Tuple};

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
        Ok(match self.metadata_view(id) {
            MetadataView::String(text) => MetadataKind::String(text),
            MetadataView::Tuple(Tuple { operands, is_distinct }) => {
                MetadataKind::Tuple { operands: List::new(self, operands), is_distinct }
            }
            MetadataView::Placeholder(Placeholder { label }) => {
                MetadataKind::Placeholder { label: self.name(label) }
            }
            MetadataView::Debug(fields) => MetadataKind::Debug(DebugNode::new(self, fields)),
            MetadataView::Constant | MetadataView::Absent => {
                MetadataKind::Constant(self.handle(id))
            }
        })
    }
}

impl<'a> ContextView<'a> {
    /// As [`LlvmContext::metadata_kind`].
    pub fn metadata_kind(self, metadata: Metadata) -> Result<MetadataKind<'a>> {
        self.context().metadata_kind(metadata)
    }
}
