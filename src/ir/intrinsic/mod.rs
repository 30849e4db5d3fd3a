//! The table of LLVM 22's intrinsics.
//!
//! The table is text, sorted by the first word of each row, and is searched where it lies: nothing
//! is built from it, and a program that uses no intrinsic never reads it. It has three kinds of row:
//!
//! | Row | Holds |
//! |---|---|
//! | `ctlz #0` | A name without `llvm.`, and its form |
//! | `#0 %0 int:0 same:0 i:1` | A form: its attributes, and its [signature](Signature) |
//! | `%0 nounwind memory:0,,, immarg` | The attributes of the function, the result and each parameter |

pub(crate) mod old_forms;
mod signature;

pub(crate) use signature::{Class, Derivation, Pattern, Signature};

use super::attribute::AttributeKind;

/// What the names of intrinsics start with.
pub(crate) const INTRINSIC_PREFIX: &[u8] = b"llvm.";

static TABLE: &str = include_str!("table.txt");

/// One intrinsic, at no particular types.
#[derive(Clone, Copy)]
pub(crate) struct Intrinsic {
    /// Without `llvm.` and without types.
    pub(crate) name: &'static str,
    attributes_key: &'static str,
    signature: &'static str,
}

/// An attribute with its packed argument, or with the bounds of its range.
pub(crate) type TableAttribute = (AttributeKind, [i64; 2]);

impl Intrinsic {
    /// The intrinsic whose [name](Self::name) is exactly this.
    pub(crate) fn named(name: &[u8]) -> Option<Self> {
        let (name, form) = first_row_from(name).filter(|(key, _)| key.as_bytes() == name)?;
        let (attributes_key, signature) = first_row_from(form.as_bytes())?.1.split_once(' ')?;
        name.starts_with(char::is_alphabetic).then_some(Self { name, attributes_key, signature })
    }

    /// The intrinsic that LLVM takes a function with this name for. It ignores what follows the name
    /// of an overloaded one, unless that starts like the name of another.
    pub(crate) fn of_function(name: &[u8]) -> Option<Self> {
        let mut stem = name.strip_prefix(INTRINSIC_PREFIX)?;
        if let Some(intrinsic) = Self::named(stem) {
            return Some(intrinsic);
        }
        loop {
            let family = [stem, b"."].concat();
            if first_row_from(&family).is_some_and(|(key, _)| key.as_bytes().starts_with(&family)) {
                return None;
            }
            stem = &stem[..memchr::memrchr(b'.', &stem[..stem.len().min(LONGEST_NAME + 1)])?];
            if let Some(intrinsic) = Self::named(stem) {
                return (intrinsic.signature().slot_count > 0).then_some(intrinsic);
            }
        }
    }

    /// The name that `name` is most likely a slip for.
    pub(crate) fn nearest_to(name: &str) -> Option<&'static str> {
        let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
        let names = TABLE.lines().filter(|row| row.starts_with(char::is_alphabetic));
        let slips = names.filter_map(|row| {
            let known = row.split_once(' ')?.0;
            // Types may follow, so only as many parts are compared as the known name has.
            let dots = known.matches('.').count();
            let stem = name.match_indices('.').nth(dots).map_or(name, |(end, _)| &name[..end]);
            let most = known.len().div_ceil(3);
            let distance = (stem.len().abs_diff(known.len()) <= most)
                .then(|| strsim::osa_distance(known, stem))
                .filter(|&distance| distance <= most)?;
            Some((distance, name.len() - stem.len(), known))
        });
        slips.min().map(|(.., known)| known)
    }

    pub(crate) fn signature(self) -> Signature {
        Signature::parse(self.signature).expect("the table's signatures are well formed")
    }

    /// The position of each parameter that is `immarg`, with the bounds of its `range`.
    pub(crate) fn immediates(self) -> impl Iterator<Item = (usize, Option<[i128; 2]>)> {
        self.attributes().skip(2).enumerate().filter_map(|(position, set)| {
            let (mut is_immediate, mut range) = (false, None);
            for (kind, numbers) in set {
                is_immediate |= kind == AttributeKind::ImmArg;
                range = range.or((kind == AttributeKind::Range).then(|| numbers.map(i128::from)));
            }
            is_immediate.then_some((position, range))
        })
    }

    /// The attributes of the function, of its result, and then of each parameter.
    pub(crate) fn attributes(self) -> impl Iterator<Item = impl Iterator<Item = TableAttribute>> {
        let sets = first_row_from(self.attributes_key.as_bytes()).map_or("", |(_, sets)| sets);
        sets.split(',').map(|set| {
            set.split_ascii_whitespace().map(|word| {
                let (keyword, numbers) = split_word(word);
                let kind = AttributeKind::from_keyword(keyword.as_bytes());
                (kind.expect("the table's attributes are known"), numbers)
            })
        })
    }
}

/// No name in the table is longer, which bounds the work of a search.
const LONGEST_NAME: usize = 128;

/// The key and the rest of the first row whose key is not less than `wanted`.
fn first_row_from(wanted: &[u8]) -> Option<(&'static str, &'static str)> {
    let row_at = |start: usize| TABLE[start..].lines().next()?.split_once(' ');
    // Each bound is the start of a row, or the end of the table.
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let start = TABLE[..low.midpoint(high)].rfind('\n').map_or(0, |end| end + 1);
        if row_at(start)?.0.as_bytes() < wanted {
            low = start + TABLE[start..].find('\n')? + 1;
        } else {
            high = start;
        }
    }
    row_at(low)
}

/// Takes `keyword:1:2` apart. A number that is absent is 0.
fn split_word(word: &str) -> (&str, [i64; 2]) {
    let mut parts = word.split(':');
    let keyword = parts.next().unwrap_or(word);
    (keyword, [(); 2].map(|()| parts.next().and_then(|number| number.parse().ok()).unwrap_or(0)))
}
