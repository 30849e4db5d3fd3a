//! Views of metadata. The table in [`debug`](crate::ir::debug) lays out the fields of debug nodes.

use super::{Node, NodeView, bytes_key, distinct_key, id, key, node_of};
use crate::ir::debug::{DebugField, DebugKind, FieldSpec, LOCATION, expression};
use crate::ir::tag::{Tag, constant_tags, debug_tags, other_tags, type_tags};
use crate::store::{Full, Id, Key, NO_TAIL, Store, Word};

/// Any metadata.
#[derive(Clone, Copy)]
pub(crate) enum MetadataView<'a> {
    /// `null`.
    Absent,
    Constant,
    String(&'a [u8]),
    Tuple(Tuple<'a>),
    Debug(DebugFields<'a>),
    Placeholder(Placeholder),
}

impl<'a> MetadataView<'a> {
    /// Inlined, so that the caller's `match` and this become one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of(store: &'a Store, id: Id) -> Self {
        let Some(node) = node_of(store, id) else {
            return if id.is_none() { Self::Absent } else { Self::Constant };
        };
        let view = match node.tag() {
            Tag::String => Some(Self::String(node.bytes())),
            Tag::Tuple => node.read().map(Self::Tuple),
            Tag::Placeholder => node.read().map(Self::Placeholder),
            debug_tags!() => node.read().map(Self::Debug),
            constant_tags!() => Some(Self::Constant),
            type_tags!() | other_tags!() => None,
        };
        view.unwrap_or(Self::Absent)
    }
}

#[inline]
pub(crate) fn string_key(text: &[u8]) -> impl Key {
    bytes_key(Tag::String, [], text)
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tuple<'a> {
    /// `null` is [`Id::NONE`].
    pub(crate) operands: &'a [u32],
    pub(crate) is_distinct: bool,
}

impl<'a> NodeView<'a> for Tuple<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        node.is(Tag::Tuple)
            .then(|| Self { operands: node.words(), is_distinct: node.is_distinct() })
    }
}

impl Tuple<'_> {
    /// The operands, if there are just `N`.
    #[inline]
    pub(crate) fn exactly<const N: usize>(self) -> Option<[Id; N]> {
        Some(self.operands.as_array()?.map(Id::from_word))
    }

    #[inline]
    pub(crate) fn key(operands: &[impl Word]) -> impl Key {
        key(Tag::Tuple, [], operands)
    }

    #[inline]
    pub(crate) fn distinct_key(operands: &[impl Word]) -> impl Key {
        distinct_key(Tag::Tuple, [], operands)
    }
}

/// A reserved node that is not filled yet.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placeholder {
    /// A name, or absent.
    pub(crate) label: Id,
}

impl NodeView<'_> for Placeholder {
    #[inline]
    fn of(node: Node<'_>) -> Option<Self> {
        node.is(Tag::Placeholder).then(|| Self { label: node.id_at(0) })
    }
}

impl Placeholder {
    pub(crate) fn key(self) -> impl Key {
        distinct_key(Tag::Placeholder, [self.label.word()], NO_TAIL)
    }

    /// For a member of a cycle, which is filled before anyone sees it.
    pub(crate) fn unlabelled_key() -> impl Key {
        distinct_key(Tag::Placeholder, [], NO_TAIL)
    }
}

/// A debug node.
#[derive(Clone, Copy)]
pub(crate) struct DebugFields<'a> {
    pub(crate) kind: DebugKind,
    pub(crate) is_distinct: bool,
    /// For the [`FieldSpec`]s of the kind to read.
    pub(crate) packed: &'a [u32],
}

impl<'a> NodeView<'a> for DebugFields<'a> {
    #[inline]
    fn of(node: Node<'a>) -> Option<Self> {
        let kind = DebugKind::of(node.tag())?;
        Some(Self { kind, is_distinct: node.is_distinct(), packed: node.words() })
    }
}

impl<'a> DebugFields<'a> {
    /// What a field of a string or an operand holds. It is absent if the kind has no such field.
    #[inline]
    pub(crate) fn operand(self, field: DebugField) -> Id {
        self.kind.layout().spec(field).map_or(Id::NONE, |spec| self.operand_in(spec))
    }

    #[inline]
    pub(crate) fn operand_in(self, spec: &FieldSpec) -> Id {
        self.packed.get(spec.word()).map_or(Id::NONE, id)
    }

    /// What a field of a number holds, unless it is absent or the kind has no such field.
    #[inline]
    pub(crate) fn number(self, field: DebugField) -> Option<u64> {
        self.kind.layout().number(field, self.packed)
    }

    /// Calls `visit` on what the node holds, last first. It leaves out the fields that are strings.
    #[inline]
    pub(crate) fn each_operand_backwards(self, mut visit: impl FnMut(Id)) {
        self.generic_operands().iter().rev().for_each(|word| visit(id(word)));
        let present = 1u32.unbounded_shl(self.packed.len() as u32).wrapping_sub(1);
        let mut words = self.kind.layout().operands & present;
        while let Some(position) = words.checked_ilog2() {
            words ^= 1 << position;
            visit(id(&self.packed[position as usize]));
        }
    }

    /// The operands of a `GenericDINode`. Other kinds have none.
    #[inline]
    pub(crate) fn generic_operands(self) -> &'a [u32] {
        self.list_of(DebugKind::Generic)
    }

    /// The operations and arguments of a `DIExpression`. Other kinds have none.
    #[inline]
    pub(crate) fn elements(self) -> impl ExactSizeIterator<Item = u64> + use<'a> {
        expression::elements(self.list_of(DebugKind::Expression))
    }

    #[inline]
    fn list_of(self, kind: DebugKind) -> &'a [u32] {
        self.packed.get(kind.layout().words..).filter(|_| self.kind == kind).unwrap_or_default()
    }
}

/// Interns a `DIExpression`, with no check.
#[inline]
pub(crate) fn intern_debug_expression(store: &Store, elements: &[u64]) -> Result<Id, Full> {
    #[cfg(target_endian = "big")]
    let elements = &elements.iter().map(|element| element.rotate_left(32)).collect::<Vec<_>>();
    match bytemuck::cast_slice::<u64, u32>(elements) {
        // Most expressions are empty.
        [] => store.intern(key(Tag::DiExpression, [], NO_TAIL)),
        halves => store.intern(key(Tag::DiExpression, [], halves)),
    }
}

/// A `DILocation` of the usual size, whose key has a known length and so hashes with no loop.
#[derive(Clone, Copy)]
pub(crate) struct ShortLocation {
    pub(crate) scope: Id,
    pub(crate) position: LineAndColumn,
}

/// A line and a column that share one word.
#[derive(Clone, Copy)]
pub(crate) struct LineAndColumn(u32);

impl LineAndColumn {
    #[inline]
    pub(crate) fn new(line: u32, column: u32) -> Option<Self> {
        let mut words = [0; LOCATION.words];
        const { location_field(DebugField::Line) }.set_number(&mut words, line.into());
        const { location_field(DebugField::Column) }.set_number(&mut words, column.into());
        let ([_, position, _, 0, ..], 0..=0xffff) = (words, column) else { return None };
        Some(Self(position))
    }
}

impl ShortLocation {
    /// The location that the table laid out as `packed`, and where it is inlined.
    #[inline]
    pub(crate) fn from_packed(packed: &[u32]) -> Option<(Self, Option<Id>)> {
        let (scope, position, caller) = match packed {
            [scope, position] => (scope, position, None),
            [scope, position, caller] => (scope, position, Some(id(caller))),
            _ => return None,
        };
        Some((Self { scope: id(scope), position: LineAndColumn(*position) }, caller))
    }

    #[inline]
    pub(crate) fn key(self) -> impl Key {
        key(Tag::DiLocation, [self.scope.word(), self.position.0], NO_TAIL)
    }

    #[inline]
    pub(crate) fn inlined_key(self, caller: Id) -> impl Key {
        key(Tag::DiLocation, [self.scope.word(), self.position.0, caller.word()], NO_TAIL)
    }
}

pub(crate) const fn location_field(field: DebugField) -> &'static FieldSpec {
    LOCATION.spec(field).expect("a field of DILocation")
}
