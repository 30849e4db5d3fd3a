//! The lists of named metadata that LLVM gives a meaning to, module flags among them.

use ahash::AHashMap;

use super::attachments::TypeGraph;
use super::operand::{Item, Verdict, require};
use super::symbols::without_casts;
use super::{Faults, Spot, Subject};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::escape::name_for_message;
use crate::ir::module::SymbolKind;
use crate::ir::module_flag::{FLAGS, FlagBehavior};
use crate::ir::node::Tuple;
use crate::store::Id;

/// The three operands of a module flag.
pub(crate) struct Flag<'a> {
    pub(crate) behavior: FlagBehavior,
    pub(crate) key: &'a [u8],
    pub(crate) value: Id,
}

impl<'a> Flag<'a> {
    pub(crate) fn read(cx: &'a LlvmContext, node: Id) -> Option<Self> {
        let [behavior, key, value] = Item::new(cx, node).exactly()?;
        let behavior = FlagBehavior::of_number(behavior.number()?)?;
        Some(Self { behavior, key: key.string()?, value: value.id })
    }

    /// The kind of value that the flag must have, if its own is of another.
    fn lacking_value(&self, cx: &LlvmContext) -> Option<&'static str> {
        let value = Item::new(cx, self.value);
        let by_behavior = match self.behavior {
            FlagBehavior::Require => require(
                value.is_pending() || value.exactly().is_some_and(|[key, _]| key.is_string()),
                "a key and a value",
            ),
            FlagBehavior::Append | FlagBehavior::AppendUnique => require(value.is_node(), "a node"),
            FlagBehavior::Min => require(
                cx.int_value(self.value).is_some_and(|it| !it.is_negative()),
                "an integer that is not negative",
            ),
            FlagBehavior::Max => require(value.is_integer(), "an integer"),
            FlagBehavior::Error | FlagBehavior::Warning | FlagBehavior::Override => Ok(()),
        };
        let by_key = match self.key {
            b"wchar_size" | b"SemanticInterposition" => require(value.is_integer(), "an integer"),
            b"CG Profile" => require(value.is_node(), "a node"),
            _ => Ok(()),
        };
        by_behavior.and(by_key).err()
    }
}

/// The rules on operand `index` of the list `!name` that need nothing else.
pub(crate) fn check_named_operand(
    cx: &LlvmContext,
    name: &[u8],
    index: usize,
    node: Id,
) -> Result<()> {
    let item = Item::new(cx, node);
    match name {
        _ if item.is_pending() => Ok(()),
        FLAGS => match Flag::read(cx, node).map(|flag| flag.lacking_value(cx)) {
            None => {
                Err(invalid_flag(index, "must be a behavior from 1 to 8, a string and a value"))
            }
            Some(Some(wanted)) => Err(invalid_flag(index, format!("needs {wanted} as its value"))),
            Some(None) => Ok(()),
        },
        b"llvm.ident" | b"llvm.commandline"
            if !item.exactly().is_some_and(|[text]| text.is_string()) =>
        {
            Err(invalid_named_metadata(name, "must list tuples of one string"))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_named_metadata(
    module: Subject<'_>,
    types: &mut TypeGraph,
    faults: &mut Faults,
) {
    let cx = module.cx;
    for (id, list) in &module.data.named_metadata {
        let (name, spot) = (cx.name(*id), Spot::Module);
        for (index, &node) in list.operands.iter().enumerate() {
            faults.check(spot, check_named_operand(cx, name, index, node));
        }
        if name == FLAGS {
            check_flags(module, &list.operands, |error| faults.check(spot, Err(error)));
        } else if name == b"llvm.errno.tbaa" {
            let verdict = require(!list.operands.is_empty(), "must list at least one access tag")
                .and_then(|()| {
                    list.operands.iter().try_for_each(|tag| types.check_tag(Item::new(cx, *tag)))
                });
            faults.check(spot, verdict.map_err(|reason| invalid_named_metadata(name, reason)));
        }
    }
}

/// What flags must satisfy together, and with the rest of the module.
fn check_flags(module: Subject<'_>, nodes: &[Id], mut report: impl FnMut(Error)) {
    let cx = module.cx;
    let flags = || {
        nodes.iter().enumerate().filter_map(|(index, node)| Some((index, Flag::read(cx, *node)?)))
    };
    let mut values = AHashMap::new();
    for (index, flag) in flags().filter(|(_, flag)| flag.behavior != FlagBehavior::Require) {
        if values.insert(flag.key, flag.value).is_some() {
            report(invalid_flag(
                index,
                format!("repeats the key {}", name_for_message("", flag.key)),
            ));
        }
    }
    let has_number =
        |key: &[u8]| values.get(key).is_some_and(|value| Item::new(cx, *value).is_integer());
    const SIGNING: [&[u8]; 2] = [b"aarch64-elf-pauthabi-platform", b"aarch64-elf-pauthabi-version"];
    for (index, flag) in flags() {
        let value = Item::new(cx, flag.value);
        if flag.behavior == FlagBehavior::Require
            && let Some([key, wanted]) = value.exactly()
            && let Some(key) = key.string().filter(|key| values.get(key) != Some(&wanted.id))
        {
            let key = name_for_message("", key);
            report(invalid_flag(
                index,
                format!("requires a value that the flag {key} does not have"),
            ));
        }
        let verdict = match flag.key {
            b"Linker Options" => require(
                module.has_named_list(b"llvm.linker.options"),
                "is no longer read: list the options in `!llvm.linker.options`",
            ),
            b"CG Profile" => check_call_graph(module, value),
            key if SIGNING.contains(&key) && value.is_integer() => require(
                SIGNING.into_iter().all(has_number),
                "needs both `aarch64-elf-pauthabi-platform` and `aarch64-elf-pauthabi-version`",
            ),
            _ => Ok(()),
        };
        verdict.unwrap_or_else(|reason| report(invalid_flag(index, reason)));
    }
}

fn check_call_graph(module: Subject<'_>, edges: Item<'_>) -> Verdict {
    let is_end = |end: Item<'_>| {
        let symbol = module.symbol(without_casts(module.cx, end.id));
        end.id.is_none() || symbol.is_some_and(|symbol| symbol.traits.kind == SymbolKind::Function)
    };
    let is_edge = |[caller, callee, count]: [Item<'_>; 3]| {
        is_end(caller)
            && is_end(callee)
            && count.constant_type().is_some_and(|ty| ty.int_width().is_some())
    };
    require(
        !edges.is_node()
            || edges
                .items()
                .is_some_and(|edges| edges.all(|edge| edge.exactly().is_some_and(is_edge))),
        "must list tuples of a caller, a callee and a count, in which a function may be null",
    )
}

/// The one rule that holds for a tuple wherever it is.
#[inline]
pub(super) fn check_tuple(cx: &LlvmContext, id: Id, tuple: Tuple<'_>) -> Result<()> {
    let is_labelled =
        matches!(tuple.operands, [first, ..] if Item::new(cx, Id::from_word(*first)).is_string());
    if is_labelled { check_trip_count(Item::new(cx, id)) } else { Ok(()) }
}

fn check_trip_count(tuple: Item<'_>) -> Result<()> {
    const TRIP_COUNT: &str = "llvm.loop.estimated_trip_count";
    let is_count = |count: Item<'_>| {
        count.constant_type().and_then(Id::int_width).is_some_and(|width| width <= 32)
    };
    match tuple.items() {
        Some(items)
            if items.at(0).string() == Some(TRIP_COUNT.as_bytes())
                && !(items.len() == 2 && is_count(items.at(1))) =>
        {
            let reason =
                "needs one integer of at most 32 bits after \"llvm.loop.estimated_trip_count\"";
            Err(ErrorKind::InvalidAttachment { kind: "llvm.loop", reason }.into())
        }
        _ => Ok(()),
    }
}

#[cold]
fn invalid_flag(index: usize, reason: impl Into<String>) -> Error {
    ErrorKind::InvalidModuleFlag { index, reason: reason.into() }.into()
}

#[cold]
pub(super) fn invalid_named_metadata(name: &[u8], reason: &'static str) -> Error {
    ErrorKind::InvalidNamedMetadata { name: name_for_message("!", name), reason }.into()
}
