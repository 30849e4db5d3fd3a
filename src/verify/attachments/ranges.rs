//! Lists of half-open ranges of integers, each of which may wrap around.

use std::cmp::Ordering;

use crate::verify::operand::{Item, Items, Verdict, require};

/// How much of all integers one range may cover.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Span {
    Part,
    /// Also all of them, which is written as two bounds of -1.
    Whole,
}

/// All the bounds have one type, which the caller judges by the first.
pub(super) fn check_ranges(bounds: Items<'_>, span: Span) -> Verdict {
    let (count, width) = (bounds.len() / 2, bounds.at(0).width());
    require(
        width.is_some()
            && bounds.len().is_multiple_of(2)
            && bounds.all(|bound| bound.width() == width),
        "must hold pairs of integers of one type, and at least one pair",
    )?;
    let range = |index: usize| Range { start: bounds.at(2 * index), end: bounds.at(2 * index + 1) };
    for index in 0..count {
        let Range { start, end } = range(index);
        let is_all = || {
            span == Span::Whole
                && start.cx.int_value(start.id).and_then(|it| it.to_i64()) == Some(-1)
        };
        require(start.id != end.id || is_all(), "cannot have a range whose bounds are equal")?;
        if index > 0 {
            range(index - 1).check_apart(range(index))?;
            require(
                compare(range(index - 1).start, start).is_lt(),
                "needs its ranges in signed order",
            )?;
        }
    }
    if count > 2 { range(count - 1).check_apart(range(0)) } else { Ok(()) }
}

#[derive(Clone, Copy)]
struct Range<'a> {
    start: Item<'a>,
    end: Item<'a>,
}

impl Range<'_> {
    fn check_apart(self, other: Self) -> Verdict {
        require(
            !self.contains(other.start) && !other.contains(self.start),
            "cannot have ranges that overlap",
        )?;
        require(
            self.end.id != other.start.id && other.end.id != self.start.id,
            "cannot have ranges that touch: join them",
        )
    }

    fn contains(self, value: Item<'_>) -> bool {
        let (is_from_start, is_before_end) =
            (compare(self.start, value).is_le(), compare(value, self.end).is_lt());
        match compare(self.start, self.end) {
            Ordering::Less => is_from_start && is_before_end,
            _ => is_from_start || is_before_end,
        }
    }
}

/// The signed order of two integers of one type.
fn compare(first: Item<'_>, second: Item<'_>) -> Ordering {
    let [Some(first), Some(second)] = [first, second].map(|it| it.cx.int_value(it.id)) else {
        return Ordering::Equal;
    };
    match (first.to_i128(), second.to_i128()) {
        (Some(first), Some(second)) => first.cmp(&second),
        _ => (second.is_negative().cmp(&first.is_negative()))
            .then_with(|| first.to_words().iter().rev().cmp(second.to_words().iter().rev())),
    }
}
