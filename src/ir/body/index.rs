//! The indexes that link the parts of a body, and the tables that they index.

use std::marker::PhantomData;
use std::ops;

/// An index into one of a body's tables. One number is kept for "none", so that links stay small.
pub(crate) trait Index: Copy + Eq {
    const NONE: Self;

    fn at(position: usize) -> Self;

    fn position(self) -> usize;
}

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name(pub(super) u32);

        #[allow(dead_code, reason = "not every index needs every method")]
        impl $name {
            pub(crate) const NONE: Self = Self(u32::MAX);

            #[inline]
            pub(crate) const fn at(position: usize) -> Self {
                Self(position as u32)
            }

            #[inline]
            pub(crate) const fn position(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub(crate) fn is_none(self) -> bool {
                self == Self::NONE
            }

            #[inline]
            pub(crate) fn if_some(self) -> Option<Self> {
                (!self.is_none()).then_some(self)
            }
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self::NONE
            }
        }

        impl Index for $name {
            const NONE: Self = Self::NONE;

            #[inline]
            fn at(position: usize) -> Self {
                Self::at(position)
            }

            #[inline]
            fn position(self) -> usize {
                self.position()
            }
        }
    )*};
}

index_types! {
    /// A block.
    BlockIndex;
    /// An argument, an instruction, a stand-in or a metadata value. They share one table.
    ValueIndex;
    /// A value that is an instruction or a debug record, or stands in for an instruction.
    InstructionIndex;
    /// One attachment of one instruction.
    AttachmentIndex;
}

impl From<InstructionIndex> for ValueIndex {
    #[inline]
    fn from(instruction: InstructionIndex) -> Self {
        Self(instruction.0)
    }
}

impl ValueIndex {
    /// For a value that is known to be neither an argument nor metadata.
    #[inline]
    pub(crate) fn assume_instruction(self) -> InstructionIndex {
        InstructionIndex(self.0)
    }
}

/// A vector that only one kind of index can look into.
#[derive(Clone, Debug)]
pub(crate) struct Table<I, T>(Vec<T>, PhantomData<I>);

pub(crate) type PerBlock<T> = Table<BlockIndex, T>;
pub(crate) type PerValue<T> = Table<ValueIndex, T>;

impl<I: Index, T> Table<I, T> {
    #[inline]
    pub(crate) fn get(&self, index: impl Into<I>) -> Option<&T> {
        self.0.get(index.into().position())
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, index: impl Into<I>) -> Option<&mut T> {
        self.0.get_mut(index.into().position())
    }

    /// The index that the next entry will get.
    #[inline]
    pub(crate) fn next_index(&self) -> I {
        I::at(self.0.len())
    }

    #[inline]
    pub(crate) fn indexes(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::at)
    }

    #[inline]
    pub(crate) fn entries(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        self.0.iter().enumerate().map(|(position, entry)| (I::at(position), entry))
    }
}

impl<I, T> Default for Table<I, T> {
    #[inline]
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for Table<I, T> {
    #[inline]
    fn from(entries: Vec<T>) -> Self {
        Self(entries, PhantomData)
    }
}

impl<I, T> ops::Deref for Table<I, T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<I, T> ops::DerefMut for Table<I, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<I: Index, J: Into<I>, T> ops::Index<J> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, index: J) -> &T {
        &self.0[index.into().position()]
    }
}

impl<I: Index, J: Into<I>, T> ops::IndexMut<J> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, index: J) -> &mut T {
        &mut self.0[index.into().position()]
    }
}

/// Follows a linked list from `first` to its end.
#[inline]
pub(crate) fn links<I: Index>(
    first: I,
    next: impl Fn(I) -> I + Clone,
) -> impl Iterator<Item = I> + Clone {
    let mut current = first;
    std::iter::from_fn(move || {
        let index = current;
        (index != I::NONE).then(|| {
            current = next(index);
            index
        })
    })
}
