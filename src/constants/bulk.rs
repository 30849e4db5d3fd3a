//! Many values in one call. Their cache misses then overlap.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::{Constant, Metadata, MetadataOperand, Operand};
use crate::ir::node::{FloatValue, Tuple, string_key};
use crate::store::Key;

/// So many tuples are checked at a time.
const TUPLES_PER_BATCH: usize = 256;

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

        let mut handles = Vec::with_capacity(strings.len());
        self.intern_all(strings.iter().map(|text| string_key(text.as_ref())), &mut handles)?;
        Ok(handles)
    }

    /// [`md_tuple`](Self::md_tuple) for each of `tuples`.
    #[track_caller]
    pub fn md_tuples<O: MetadataOperand, T: AsRef<[O]>>(
        &self,
        tuples: &[T],
    ) -> Result<Vec<Metadata>> {
        let _caller = self.store.caller_scope();
        let mut handles = Vec::with_capacity(tuples.len());
        let mut checked = Vec::with_capacity(tuples.len().min(TUPLES_PER_BATCH));
        for batch in tuples.chunks(TUPLES_PER_BATCH) {
            checked.clear();
            for operands in batch {
                checked.push(self.checked(operands.as_ref())?);
            }
            let keys = checked.iter().map(|operands| Tuple::key(operands));
            self.intern_all(keys, &mut handles)?;
        }
        Ok(handles)
    }

    /// [`const_f64`](Self::const_f64) for each of `values`.
    #[track_caller]
    pub fn const_f64s(&self, values: &[f64]) -> Result<Vec<Constant>> {
        let _caller = self.store.caller_scope();
        let key = |value: &f64| {
            FloatValue { format: FloatFormat::Double, bits: value.to_bits().into() }.narrow_key()
        };
        let mut handles = Vec::with_capacity(values.len());
        self.intern_all(values.iter().map(key), &mut handles)?;
        Ok(handles)
    }

    #[inline]
    fn intern_all<H: Operand>(
        &self,
        keys: impl ExactSizeIterator<Item: Key> + Clone,
        handles: &mut Vec<H>,
    ) -> Result<()> {
        Ok(self.store.intern_all(keys, |id| handles.push(self.handle(id)))?)
    }
}
