//! Strings, tuples, and nodes that are reserved now and filled later.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::handles::{Metadata, MetadataOperand};
use crate::ir::node::{Placeholder, Tuple, metadata_lookup_key, string_key};
use crate::store::Id;

/// # Metadata
///
/// A constant becomes metadata with `into`.
impl LlvmContext {
    /// `!"..."`, of any bytes.
    #[inline(always)]
    #[track_caller]
    pub fn md_string(&self, bytes: impl AsRef<[u8]>) -> Result<Metadata> {
        self.store.note_caller();
        Ok(self.handle(self.intern(string_key(bytes.as_ref()))?))
    }

    /// `!{...}`. Equal operands give the same tuple.
    #[inline(always)]
    #[track_caller]
    pub fn md_tuple<O: MetadataOperand>(&self, operands: &[O]) -> Result<Metadata> {
        self.store.note_caller();
        self.with_checked(
            operands,
            #[inline(always)]
            move |operands| Ok(self.handle(self.intern(Tuple::key(operands))?)),
        )
    }

    /// `distinct !{...}`: a new tuple, equal to no other.
    #[track_caller]
    pub fn md_distinct_tuple<O: MetadataOperand>(&self, operands: &[O]) -> Result<Metadata> {
        self.store.note_caller();
        Ok(self.handle(self.create(Tuple::distinct_key(&self.checked(operands)?))?))
    }

    /// A distinct node that can be used now and filled once, later, from any thread.
    ///
    /// Writing a module that reaches it unfilled is an error that names `label`.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let this_loop = cx.md_reserve("loop")?;
    /// let hint = cx.md_tuple(&[cx.md_string("llvm.loop.mustprogress")?])?;
    /// cx.md_fill_tuple(this_loop, &[this_loop, hint])?;
    /// assert!(cx.md_fill_tuple(this_loop, &[hint]).is_err());
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn md_reserve(&self, label: impl AsRef<[u8]>) -> Result<Metadata> {
        self.store.note_caller();
        Ok(self.handle(self.placeholder(self.intern_name(label.as_ref())?)?))
    }

    /// The node that `key` stands for in this context, and whether this call reserved it.
    ///
    /// Of racing threads exactly one gets `true`, and that one should fill the node.
    #[track_caller]
    pub fn md_reserve_by_key(&self, key: impl AsRef<[u8]>) -> Result<(Metadata, bool)> {
        self.store.note_caller();
        let (id, is_new) =
            self.keyed(metadata_lookup_key(key.as_ref()), |key| self.placeholder(key))?;
        Ok((self.handle(id), is_new))
    }

    /// Fills a reserved node as a distinct tuple.
    #[track_caller]
    pub fn md_fill_tuple<O: MetadataOperand>(
        &self,
        reserved: Metadata,
        operands: &[O],
    ) -> Result<()> {
        self.store.note_caller();
        self.fill(self.id(reserved)?, Tuple::distinct_key(&self.checked(operands)?))
    }

    fn placeholder(&self, label: Id) -> Result<Id> {
        self.reserve(Placeholder { label }.key())
    }
}
