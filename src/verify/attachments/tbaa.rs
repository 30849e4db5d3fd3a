//! Type-based alias analysis: access tags, and the graph of types below them.
//!
//! A tag is a base type, an access type and an offset. From the base, the offset must lead through
//! fields to the access type. Types come in two formats, and the access type says which is meant:
//!
//! | Format | Type | Field | After a tag's offset |
//! |---|---|---|---|
//! | Plain | name, fields | type, offset | perhaps "is constant" |
//! | Sized | parent, size, name, fields | type, offset, size | size, perhaps "is constant" |
//!
//! A plain scalar has its parent as its one field, and may leave the offset out. A root has fewer
//! than two operands.

use ahash::{AHashMap, AHashSet};

use crate::store::Id;
use crate::verify::chain::Chains;
use crate::verify::operand::{Item, Items, Verdict, require};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Format {
    Plain,
    Sized,
}

impl Format {
    fn of(access_type: Item<'_>) -> Self {
        match access_type.items() {
            Some(items) if items.len() >= 3 && items.at(0).is_node() => Self::Sized,
            _ => Self::Plain,
        }
    }

    /// Where the first field starts in a type, and how many operands a field takes.
    fn fields(self) -> (usize, usize) {
        match self {
            Self::Plain => (1, 2),
            Self::Sized => (3, 3),
        }
    }
}

/// LLVM also reads an old form of attachment, which is a plain scalar type with "is constant" in
/// place of its offset.
fn is_old_form(tag: Items<'_>) -> bool {
    !tag.at(0).is_node() || tag.len() < 3
}

const NEEDS_TAG: &str = "must hold a base type, an access type and an integer offset";
const NEEDS_SCALAR: &str =
    "needs a scalar access type: a name and a parent, whose line of such types ends in a root";
const NEEDS_FLAG: &str = "needs 0 or 1 to say whether the memory is constant";

pub(super) fn check_tag_operands(tag: Items<'_>) -> Verdict {
    if !is_old_form(tag) {
        return require(tag.at(1).is_node() && tag.at(2).is_integer(), NEEDS_TAG);
    }
    require(tag.len() <= 3 && tag.at(0).is_string() && tag.at(1).is_node(), NEEDS_TAG)?;
    require(tag.len() == 2 || is_flag(tag.at(2)), NEEDS_FLAG)
}

fn is_flag(item: Item<'_>) -> bool {
    matches!(item.number(), Some(0 | 1))
}

/// What is known of one module's types.
#[derive(Default)]
pub(in crate::verify) struct TypeGraph {
    /// From each plain scalar to its root, or to the first ancestor that is no scalar.
    lines: Chains,
    /// The types that are well formed, with the width of their offsets if they have any.
    widths: AHashMap<(Id, Format), Option<u32>>,
    /// The plain scalars, each with a width that all the offsets from it to its root have.
    sound_lines: AHashSet<(Id, u32)>,
}

impl TypeGraph {
    /// `tag` has passed [`check_tag_operands`].
    pub(super) fn check_attached_tag(&mut self, tag: Item<'_>) -> Verdict {
        match tag.items() {
            Some(items) if is_old_form(items) => {
                let parent = items.at(1);
                require(is_root(parent) || self.is_scalar(parent), NEEDS_SCALAR)?;
                self.check_line(parent, 64)
            }
            _ => self.check_tag(tag),
        }
    }

    pub(in crate::verify) fn check_tag(&mut self, tag: Item<'_>) -> Verdict {
        let items = tag.items().filter(|items| !is_old_form(*items)).ok_or(NEEDS_TAG)?;
        check_tag_operands(items)?;
        let (access, format) = (items.at(1), Format::of(items.at(1)));
        let rest = match format {
            Format::Plain => {
                require(self.is_scalar(access), NEEDS_SCALAR)?;
                items.skip(3)
            }
            Format::Sized => {
                require(items.at(3).is_integer(), "needs an integer size after its offset")?;
                items.skip(4)
            }
        };
        require(rest.len() <= 1, "has too many operands")?;
        require(rest.all(is_flag), NEEDS_FLAG)?;
        self.check_path(items.at(0), access, items.at(2), format)
    }

    fn check_path(
        &mut self,
        base: Item<'_>,
        access: Item<'_>,
        offset: Item<'_>,
        format: Format,
    ) -> Verdict {
        const LOST: &str = "has an offset that does not lead from its base type to its access type";
        let (width, mut offset) = (offset.width().unwrap_or(0), offset.number().ok_or(LOST)?);
        let (mut ty, mut path) = (base, AHashSet::new());
        loop {
            require(!is_root(ty), LOST)?;
            let items = ty.items().ok_or(LOST)?;
            let type_width = self.width_of_type(ty, items, format)?;
            require(type_width.is_none_or(|it| it == width), MIXED_WIDTHS)?;
            require(offset == 0 || ty.id != access.id && !self.is_scalar(ty), LOST)?;
            if ty.id == access.id {
                return if format == Format::Plain { self.check_line(ty, width) } else { Ok(()) };
            }
            require(path.insert(ty.id), "has a type that contains itself")?;
            let (field, start) = field_at(items, offset, format).ok_or(LOST)?;
            (ty, offset) = (field, offset.checked_sub(start).ok_or(LOST)?);
        }
    }

    /// The offsets from a plain scalar up to its root must be as wide as the tag's.
    fn check_line(&mut self, mut ty: Item<'_>, width: u32) -> Verdict {
        while let Some(items) = ty.items().filter(|_| !is_root(ty))
            && self.sound_lines.insert((ty.id, width))
        {
            require(items.len() == 2 || items.at(2).width() == Some(width), MIXED_WIDTHS)?;
            ty = items.at(1);
        }
        Ok(())
    }

    fn is_scalar(&mut self, ty: Item<'_>) -> bool {
        let cx = ty.cx;
        let end = self.lines.end(ty.id, |id| {
            let items = Item::new(cx, id).items()?;
            let is_at_start =
                items.len() == 2 || items.len() == 3 && items.at(2).number() == Some(0);
            (is_at_start && items.at(0).is_string()).then(|| items.at(1).id)
        });
        end != ty.id && is_root(Item::new(cx, end))
    }

    /// Checks a type that is no root.
    fn width_of_type(
        &mut self,
        ty: Item<'_>,
        items: Items<'_>,
        format: Format,
    ) -> Result<Option<u32>, &'static str> {
        if let Some(width) = self.widths.get(&(ty.id, format)) {
            return Ok(*width);
        } else if items.len() == 2 {
            return require(self.is_scalar(ty), NEEDS_SCALAR).map(|()| None);
        }
        let (first, step) = format.fields();
        let (has_head, needs) = match format {
            Format::Plain => (
                items.at(0).is_string(),
                "needs types that each hold a name, and then a type and an offset for each field",
            ),
            Format::Sized => (
                items.at(1).is_integer(),
                "needs types that each hold a parent, a size and a name, and then a type, an offset and a size for each field",
            ),
        };
        require(has_head && items.skip(first).len().is_multiple_of(step), needs)?;
        let (width, mut previous) = (items.at(first + 1).width(), None);
        for at in (first..items.len()).step_by(step) {
            let offset = items.at(at + 1);
            require(
                items.at(at).is_node() && (1..step).all(|it| items.at(at + it).is_integer()),
                needs,
            )?;
            require(offset.width() == width, MIXED_WIDTHS)?;
            require(
                previous <= offset.number(),
                "has a type whose fields are not in the order of their offsets",
            )?;
            previous = offset.number();
        }
        self.widths.insert((ty.id, format), width);
        Ok(width)
    }
}

const MIXED_WIDTHS: &str = "has offsets of different integer types";

fn is_root(ty: Item<'_>) -> bool {
    ty.items().is_some_and(|items| items.len() < 2)
}

/// The last field of a well-formed type that starts at or before `offset`, and where it starts. A
/// type with no fields gives its parent.
fn field_at<'a>(ty: Items<'a>, offset: u64, format: Format) -> Option<(Item<'a>, u64)> {
    let (first, step) = format.fields();
    match (ty.len(), format) {
        (2, _) => return Some((ty.at(1), 0)),
        (3, Format::Sized) => return Some((ty.at(0), ty.at(1).number()?)),
        _ => {}
    }
    let start_of = |field: usize| ty.at(first + field * step + 1).number();
    let (mut low, mut high) = (0, (ty.len() - first) / step);
    while low < high {
        let middle = low.midpoint(high);
        if start_of(middle)? <= offset { low = middle + 1 } else { high = middle }
    }
    let field = low.checked_sub(1)?;
    Some((ty.at(first + field * step), start_of(field)?))
}
