//! Many values in one call. Their cache misses then overlap, and each lock is taken once for many.

use super::int::number_key;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::{Constant, Metadata, MetadataOperand, Operand};
use crate::ir::tag::Tag;
use crate::store::{BATCH, Bytes, Id, Words};

/// # Bulk calls
///
/// Each gives the handles that single calls would, in order. They are quicker when the context holds
/// over 100,000 such values, or has several owners.
impl LlvmContext {
    /// [`md_string`](Self::md_string) for each of `strings`.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// assert_eq!(cx.md_strings(&["a", "b"])?, [cx.md_string("a")?, cx.md_string("b")?]);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn md_strings<S: AsRef<[u8]>>(&self, strings: &[S]) -> Result<Vec<Metadata>> {
        let _caller = self.store.caller_scope();
        let one = |string: &S| self.md_string(string);
        self.in_bulk(Tag::String, strings, one, |batch| {
            // The caller's `as_ref` must not run under a lock.
            let strings: Vec<&[u8]> = batch.iter().map(AsRef::as_ref).collect();
            Ok(self.store.intern_batch(&strings, |bytes| Bytes {
                class: Tag::String.class(),
                prefix: [],
                bytes,
            })?)
        })
    }

    /// [`md_tuple`](Self::md_tuple) for each of `tuples`.
    #[track_caller]
    pub fn md_tuples<O: MetadataOperand, T: AsRef<[O]>>(
        &self,
        tuples: &[T],
    ) -> Result<Vec<Metadata>> {
        let _caller = self.store.caller_scope();
        let one = |operands: &T| self.md_tuple(operands.as_ref());
        self.in_bulk(Tag::Tuple, tuples, one, |batch| {
            let checked = batch.iter().map(|operands| self.checked(operands.as_ref()));
            let tuples = checked.collect::<Result<Vec<_>>>()?;
            Ok(self.store.intern_batch(&tuples, |tail| Words {
                class: Tag::Tuple.class(),
                head: [],
                tail,
            })?)
        })
    }

    /// [`const_f64`](Self::const_f64) for each of `values`.
    #[track_caller]
    pub fn const_f64s(&self, values: &[f64]) -> Result<Vec<Constant>> {
        let _caller = self.store.caller_scope();
        let key = |value: &f64| {
            number_key(Tag::Float, Id::float_type(FloatFormat::Double), value.to_bits())
        };
        let one = |value: &f64| self.const_f64(*value);
        self.in_bulk(Tag::Float, values, one, |batch| Ok(self.store.intern_batch(batch, key)?))
    }

    #[inline]
    fn in_bulk<T, H: Operand>(
        &self,
        tag: Tag,
        items: &[T],
        intern_one: impl Fn(&T) -> Result<H>,
        intern_batch: impl Fn(&[T]) -> Result<Vec<Id>>,
    ) -> Result<Vec<H>> {
        let mut handles = Vec::with_capacity(items.len());
        for batch in items.chunks(BATCH) {
            if self.store.batches_pay(tag.kind() as usize, batch.len()) {
                handles.extend(intern_batch(batch)?.into_iter().map(|id| self.handle::<H>(id)));
                continue;
            }
            for item in batch {
                handles.push(intern_one(item)?);
            }
        }
        Ok(handles)
    }
}
