//! Enums whose variants are keywords of the text format.

/// Declares enums with `ALL`, `keyword`, `from_keyword`, `from_index` and `Display`.
///
/// A variant is `Name = "keyword"`, or `Name(number) = "keyword"` where its number matters. One that
/// is written by leaving it out has the keyword `""`, which `from_keyword` never matches.
macro_rules! keyword_enum {
    // A variant that says nothing of itself is documented by its keyword.
    (@doc $keyword:literal) => { concat!("`", $keyword, "`") };
    (@doc $keyword:literal $(#[$own:meta])+) => { "" };

    ($(
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident $(($number:literal))? = $keyword:literal,)*
        }
    )*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        $(#[$meta])*
        pub enum $name {$(
            $(#[$variant_meta])*
            #[doc = keyword_enum!(@doc $keyword $(#[$variant_meta])*)]
            $variant $(= $number)?,
        )*}

        #[allow(non_upper_case_globals, reason = "each variant lends its name to a pattern")]
        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The spelling in text; empty for a variant that has none.
            #[inline]
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)*
                }
            }

            /// The variant that `word` spells.
            #[inline]
            #[allow(unreachable_patterns, reason = "some keywords are empty")]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(const $variant: &[u8] = $keyword.as_bytes();)*
                match word {
                    [] => Option::None,
                    $($variant => Some(Self::$variant),)*
                    _ => Option::None,
                }
            }

            /// The inverse of `as u8`.
            #[inline]
            #[allow(dead_code, reason = "only some of the enums are stored as numbers")]
            pub(crate) const fn from_index(index: u8) -> Option<Self> {
                $(const $variant: u8 = $name::$variant as u8;)*
                match index {
                    $($variant => Some(Self::$variant),)*
                    _ => Option::None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.keyword())
            }
        }
    )*};
}

pub(crate) use keyword_enum;
