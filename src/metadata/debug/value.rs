//! The value of one field of a debug node.

use crate::{Constant, DebugCode, DebugFlags, DraftNode, Metadata, SubprogramFlags};

/// What a field of a debug node is set to, or read as. Plain Rust values convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugValue<'a> {
    /// No operand, or an optional field that is absent.
    Null,
    /// A field that is true or false.
    Bool(bool),
    /// A number, a size or a bound. It also sets a code or flags that have no name.
    ///
    /// An enumerator's value that does not fit is a `Node`: an integer constant, taken as signed.
    Int(i128),
    /// A tag, an encoding or the like, from [`dwarf`](crate::dwarf).
    Code(DebugCode),
    /// The `flags` of a type, a function or a variable.
    Flags(DebugFlags),
    /// The `spFlags` of a subprogram.
    SubprogramFlags(SubprogramFlags),
    /// A name or other text, of any bytes.
    String(&'a [u8]),
    /// An operand. A string field also takes a metadata string.
    Node(Metadata),
    /// An operand that is still in a [`MetadataDraft`](crate::MetadataDraft). Reading never gives one.
    Draft(DraftNode),
}

macro_rules! conversions {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl<'a> From<$source> for DebugValue<'a> {
            #[inline(always)]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

conversions! {
    Bool: bool;
    Int: u8, u16, u32, u64, i32, i64, i128;
    Code: DebugCode;
    Flags: DebugFlags;
    SubprogramFlags: SubprogramFlags;
    String: &'a [u8];
    Node: Metadata, Constant;
    Draft: DraftNode;
}

impl<'a> From<&'a str> for DebugValue<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }
}

impl<'a, T: Into<DebugValue<'a>>> From<Option<T>> for DebugValue<'a> {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
