//! Enums whose variants are keywords of the text format.

/// Declares enums with `ALL`, `keyword` and `from_keyword`. A variant that is written by leaving
/// it out has the keyword `""`, which `from_keyword` never matches.
macro_rules! keyword_enum {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $keyword:literal,)* }
    )*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The spelling in text; empty for a variant that has none.
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)*
                }
            }

            /// The variant that `word` spells.
            #[inline]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if !$keyword.is_empty() && word == $keyword.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    )*};
}

pub(crate) use keyword_enum;
