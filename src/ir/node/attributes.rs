//! Views of attribute sets and lists.
//!
//! A set is a [`KindMask`] in four words, then references: one for each kind that has an argument
//! (two for `range`), in table order, then a key and a value for each string attribute, sorted by
//! key. A list is its function's set, its result's, then its parameters', with no absent set last.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Node, NodeView, id, ids, key};
use crate::ir::attribute::{AttributeKind, AttributePlaces, AttributeShape, KindMask};
use crate::ir::tag::Tag;
use crate::store::{Full, Id, Key, Store};

/// The attributes of a set that are still to come. The default is the empty set.
#[derive(Clone, Default)]
pub(crate) struct StoredSet<'a> {
    pub(crate) kinds: KindMask,
    arguments: &'a [u32],
}

/// One attribute of a set.
pub(crate) enum StoredAttribute {
    Flag(AttributeKind),
    Type(AttributeKind, Id),
    /// With an `i64`.
    Int(AttributeKind, Id),
    Range {
        start: Id,
        end: Id,
    },
    /// A name, whose bytes [`byte_ranges`] reads.
    Ranges(Id),
    /// Two names.
    String {
        key: Id,
        value: Id,
    },
}

pub(crate) fn bytes_of_ranges(ranges: &[Range<i64>]) -> SmallVec<u8, 64> {
    ranges.iter().flat_map(|range| [range.start, range.end]).flat_map(i64::to_le_bytes).collect()
}

pub(crate) fn byte_ranges(bytes: &[u8]) -> Vec<Range<i64>> {
    let pairs = bytes.as_chunks::<8>().0.as_chunks::<2>().0;
    pairs.iter().map(|&[start, end]| i64::from_le_bytes(start)..i64::from_le_bytes(end)).collect()
}

impl<'a> NodeView<'a> for StoredSet<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        let (mask, arguments) = node.words().split_first_chunk()?;
        node.is(Tag::AttributeSet).then(|| Self { kinds: KindMask::from_words(*mask), arguments })
    }
}

impl<'a> StoredSet<'a> {
    /// The key and the value of each string attribute, sorted by key.
    #[inline]
    pub(crate) fn strings(&self) -> &'a [[u32; 2]] {
        let with_argument = self.kinds.without(const { KindMask::of_shape(AttributeShape::Flag) });
        let skipped =
            with_argument.count() + usize::from(self.kinds.contains(AttributeKind::Range));
        self.arguments.get(skipped..).unwrap_or_default().as_chunks().0
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.kinds.is_empty() && self.arguments.is_empty()
    }
}

impl Iterator for StoredSet<'_> {
    type Item = StoredAttribute;

    #[inline]
    fn next(&mut self) -> Option<StoredAttribute> {
        let mut argument = || self.arguments.split_off_first().map(id);
        let Some(kind) = self.kinds.next() else {
            return Some(StoredAttribute::String { key: argument()?, value: argument()? });
        };
        Some(match kind.shape() {
            AttributeShape::Flag => StoredAttribute::Flag(kind),
            AttributeShape::Type => StoredAttribute::Type(kind, argument()?),
            AttributeShape::Int => StoredAttribute::Int(kind, argument()?),
            AttributeShape::Range => {
                StoredAttribute::Range { start: argument()?, end: argument()? }
            }
            AttributeShape::Ranges => StoredAttribute::Ranges(argument()?),
        })
    }
}

/// A set in the making. Of two attributes with one kind or key, the later wins.
#[derive(Default)]
pub(crate) struct SetParts {
    kinds: KindMask,
    /// In table order. Only `range` has a second id.
    arguments: SmallVec<(AttributeKind, [Id; 2]), 4>,
    strings: Vec<[Id; 2]>,
}

impl SetParts {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.kinds.is_empty() && self.strings.is_empty()
    }

    #[inline]
    pub(crate) fn insert(&mut self, attribute: StoredAttribute) {
        let (kind, ids) = match attribute {
            StoredAttribute::Flag(kind) => return self.kinds.insert(kind),
            StoredAttribute::String { key, value } => return self.strings.push([key, value]),
            StoredAttribute::Type(kind, id) | StoredAttribute::Int(kind, id) => {
                (kind, [id, Id::NONE])
            }
            StoredAttribute::Range { start, end } => (AttributeKind::Range, [start, end]),
            StoredAttribute::Ranges(bounds) => (AttributeKind::Initializes, [bounds, Id::NONE]),
        };
        self.kinds.insert(kind);
        match self.arguments.binary_search_by_key(&(kind as u8), |(kind, _)| *kind as u8) {
            Ok(at) => self.arguments[at].1 = ids,
            Err(at) => self.arguments.insert(at, (kind, ids)),
        }
    }

    #[inline]
    pub(crate) fn intern(&mut self, store: &Store) -> Result<Id, Full> {
        let mut words = SmallVec::<u32, 8>::new();
        for (_, [first, second]) in &self.arguments {
            words.push(first.word());
            if !second.is_none() {
                words.push(second.word());
            }
        }
        if !self.strings.is_empty() {
            self.strings.reverse();
            self.strings.sort_by_key(|&[key, _]| store.node(key).bytes());
            self.strings.dedup_by_key(|&mut [key, _]| key);
            words.extend(self.strings.as_flattened().iter().map(|id| id.word()));
        }
        store.intern(key(Tag::AttributeSet, self.kinds.words(), &words))
    }
}

/// The sets of a list, of which an empty one is absent. The default is the empty list.
#[derive(Clone, Copy, Default)]
pub(crate) struct StoredList<'a>(&'a [u32]);

/// What one set of a list describes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum SetPlace {
    Function,
    Result,
    Parameter(usize),
}

impl SetPlace {
    pub(crate) fn class(self) -> AttributePlaces {
        match self {
            Self::Function => AttributePlaces::FUNCTION,
            Self::Result => AttributePlaces::RESULT,
            Self::Parameter(_) => AttributePlaces::PARAMETER,
        }
    }
}

impl<'a> NodeView<'a> for StoredList<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        node.is(Tag::AttributeList).then(|| Self(node.words()))
    }
}

impl<'a> StoredList<'a> {
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn get(self, place: SetPlace) -> Id {
        let position = match place {
            SetPlace::Function => 0,
            SetPlace::Result => 1,
            SetPlace::Parameter(index) => index.saturating_add(2),
        };
        self.0.get(position).map_or(Id::NONE, id)
    }

    /// One more than the index of the last parameter that has attributes.
    #[inline]
    pub(crate) fn parameter_count(self) -> usize {
        self.0.len().saturating_sub(2)
    }

    /// The sets that are not absent: the function's, the result's, then the parameters'.
    #[inline]
    pub(crate) fn sets(self) -> impl Iterator<Item = (SetPlace, Id)> + 'a {
        let places = [SetPlace::Function, SetPlace::Result].into_iter();
        let places = places.chain((0..).map(SetPlace::Parameter));
        places.zip(ids(self.0)).filter(|(_, set)| !set.is_none())
    }

    #[inline]
    pub(crate) fn key(self) -> impl Key {
        key(Tag::AttributeList, [], self.0)
    }
}

/// A list in the making.
pub(crate) struct ListParts(SmallVec<u32, 16>);

impl ListParts {
    #[inline]
    pub(crate) fn new(function: Id, result: Id) -> Self {
        Self(SmallVec::from([function.word(), result.word()]))
    }

    #[inline]
    pub(crate) fn push_parameter(&mut self, set: Id) {
        self.0.push(set.word());
    }

    #[inline]
    pub(crate) fn list(&self) -> StoredList<'_> {
        let end = ids(&self.0).rposition(|set| !set.is_none()).map_or(0, |last| last + 1);
        StoredList(&self.0[..end])
    }
}
