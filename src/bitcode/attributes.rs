//! Attribute lists, and the groups that they are made of. A group is one set at one position.

use super::codes::{attribute_group, attribute_list};
use super::constants::push_range;
use super::stream::{Stream, signed};
use super::table::Table;
use super::types::TypeNumbers;
use super::{characters, unencodable};
use crate::ir::escape::name_for_message;
use crate::ir::node::{SetPlace, StoredList};
use crate::store::Id;
use crate::{Attribute, AttributeArgument, AttributeKind, LlvmContext, Result};

/// Positions count from the result, so the function's own is -1.
const FUNCTION_POSITION: u32 = u32::MAX;
/// Says that `memory` has its `errnomem` class apart from the rest.
const MEMORY_VERSION: u64 = 1 << 56;

/// What an attribute starts with in a group.
#[derive(Clone, Copy)]
enum Form {
    Flag = 0,
    Int = 1,
    Key = 3,
    KeyAndValue = 4,
    Type = 6,
    Range = 7,
    Ranges = 8,
}

#[derive(Default)]
pub(super) struct AttributeNumbers {
    /// Lists, and the sets of variables, which are written as the list of a function.
    lists: Table<Id>,
}

impl AttributeNumbers {
    /// Counts from 1, with 0 for no attributes.
    #[inline]
    pub(super) fn number(&mut self, cx: &LlvmContext, list: Id) -> u64 {
        match self.lists.get(list) {
            Some(number) => u64::from(number) + 1,
            None if cx.has_no_attributes(list) => 0,
            None => u64::from(self.lists.number(list)) + 1,
        }
    }

    pub(super) fn write(
        &self,
        cx: &LlvmContext,
        types: &mut TypeNumbers<'_>,
        out: &mut Stream,
    ) -> Result<()> {
        if self.lists.len() == 0 {
            return Ok(());
        }
        let mut groups = Table::default();
        let mut record = Vec::new();
        let block = out.enter(attribute_group::BLOCK);
        for (position, set) in self.lists.keys().iter().flat_map(|list| groups_of(cx, *list)) {
            if groups.get((position, set)).is_none() {
                record.clear();
                record.extend([u64::from(groups.number((position, set))) + 1, position.into()]);
                for attribute in cx.attributes_of(set) {
                    push_attribute(cx, types, &attribute, &mut record)?;
                }
                out.record(attribute_group::ENTRY, &record);
            }
        }
        out.end(block);

        let block = out.enter(attribute_list::BLOCK);
        for list in self.lists.keys() {
            record.clear();
            record.extend(groups_of(cx, *list).map(|group| u64::from(groups.number(group)) + 1));
            out.record(attribute_list::ENTRY, &record);
        }
        out.end(block);
        Ok(())
    }
}

fn groups_of(cx: &LlvmContext, list: Id) -> impl Iterator<Item = (u32, Id)> {
    let sets = cx.read::<StoredList>(list);
    let alone = sets.is_none().then_some((SetPlace::Function, list));
    alone.into_iter().chain(sets.unwrap_or_default().sets()).map(|(place, set)| match place {
        SetPlace::Function => (FUNCTION_POSITION, set),
        SetPlace::Result => (0, set),
        SetPlace::Parameter(index) => (index as u32 + 1, set),
    })
}

fn push_attribute(
    cx: &LlvmContext,
    types: &mut TypeNumbers<'_>,
    attribute: &Attribute<'_>,
    record: &mut Vec<u64>,
) -> Result<()> {
    let kind = attribute.kind();
    let mut start = |form: Form| {
        record.push(form as u64);
        record.extend(kind.map(|kind| u64::from(kind.bitcode_id())));
    };
    match attribute.argument() {
        AttributeArgument::None => start(Form::Flag),
        AttributeArgument::Int(bits) => {
            start(Form::Int);
            record
                .push(bits | if kind == Some(AttributeKind::Memory) { MEMORY_VERSION } else { 0 });
        }
        AttributeArgument::Type(ty) => {
            start(Form::Type);
            record.push(types.number(cx.id(ty)?));
        }
        AttributeArgument::Range { start: low, end } => {
            start(Form::Range);
            push_range(cx, [cx.id(low)?, cx.id(end)?], record);
        }
        AttributeArgument::Ranges(ranges) => {
            start(Form::Ranges);
            record.extend([ranges.len() as u64, 64]);
            record.extend(ranges.iter().flat_map(|range| [signed(range.start), signed(range.end)]));
        }
        AttributeArgument::String { key, value } => {
            if key.contains(&0) || value.contains(&0) {
                let key = name_for_message("", key);
                return Err(unencodable(format!("the attribute {key}, which holds a NUL byte")));
            }
            start(if value.is_empty() { Form::Key } else { Form::KeyAndValue });
            record.extend(characters(key).chain([0]));
            if !value.is_empty() {
                record.extend(characters(value).chain([0]));
            }
        }
    }
    Ok(())
}
