//! Many values in one call. With several owners, each lock is then taken once for many keys.

use super::int::number_key;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::{Constant, Metadata, MetadataOperand, Operand};
use crate::ir::tag::Tag;
use crate::store::{Bytes, Id, Key, Words};

/// # Bulk calls
///
/// Each gives the handles that single calls would, in order. They are quicker while the context has
/// several owners and most values are new.
impl LlvmContext {
    /// [`md_string`](Self::md_string) for each of `strings`.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// assert_eq!(cx.md_strings(&["a", "b"])?, [cx.md_string("a")?, cx.md_string("b")?]);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn md_strings(&self, strings: &[impl AsRef<[u8]>]) -> Result<Vec<Metadata>> {
        self.store.note_caller();
        // The caller's `as_ref` must not run under a lock.
        let strings: Vec<&[u8]> = strings.iter().map(AsRef::as_ref).collect();
        self.intern_all(&strings, |bytes| Bytes { class: Tag::String.class(), prefix: [], bytes })
    }

    /// [`md_tuple`](Self::md_tuple) for each of `tuples`.
    #[track_caller]
    pub fn md_tuples<O: MetadataOperand>(
        &self,
        tuples: &[impl AsRef<[O]>],
    ) -> Result<Vec<Metadata>> {
        self.store.note_caller();
        let tuples =
            tuples.iter().map(|it| self.checked(it.as_ref())).collect::<Result<Vec<_>>>()?;
        self.intern_all(&tuples, |tail| Words { class: Tag::Tuple.class(), head: [], tail })
    }

    /// [`const_f64`](Self::const_f64) for each of `values`.
    #[track_caller]
    pub fn const_f64s(&self, values: &[f64]) -> Result<Vec<Constant>> {
        self.store.note_caller();
        let ty = Id::float_type(FloatFormat::Double);
        self.intern_all(values, |value| number_key(Tag::Float, ty, value.to_bits()))
    }

    #[inline]
    fn intern_all<'a, T, K: Key, H: Operand>(
        &self,
        items: &'a [T],
        key_of: impl Fn(&'a T) -> K,
    ) -> Result<Vec<H>> {
        let mut ids = vec![Id::NONE; items.len()];
        self.store.intern_all(items, key_of, |index, id| ids[index] = id)?;
        Ok(ids.into_iter().map(|id| self.handle(id)).collect())
    }
}
