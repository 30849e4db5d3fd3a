//! A borrowed list of a node's operands.

use std::fmt;
use std::marker::PhantomData;

use super::LlvmContext;
use crate::ir::handles::Operand;
use crate::store::Id;

/// The operands of a type, constant or metadata node, read in place.
#[derive(Clone, Copy)]
pub struct List<'a, H> {
    cx: &'a LlvmContext,
    words: &'a [u32],
    handle: PhantomData<H>,
}

#[expect(private_bounds, reason = "every list holds handles, or options of them")]
impl<'a, H: Operand + 'a> List<'a, H> {
    #[inline]
    pub(crate) fn new(cx: &'a LlvmContext, words: &'a [u32]) -> Self {
        Self { cx, words, handle: PhantomData }
    }

    /// The number of operands.
    #[inline]
    pub fn len(self) -> usize {
        self.words.len()
    }

    /// Whether there are no operands.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// The operand at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<H> {
        self.words.get(index).map(|word| self.cx.handle(Id::from_word(*word)))
    }

    /// The operands in order.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = H> + ExactSizeIterator + Clone + 'a {
        self.words.iter().map(move |word| self.cx.handle(Id::from_word(*word)))
    }

    /// A copy of the operands.
    pub fn to_vec(self) -> Vec<H> {
        self.iter().collect()
    }
}

impl<H: Operand + fmt::Debug> fmt::Debug for List<'_, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
