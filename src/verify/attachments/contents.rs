//! What the node of each kind of attachment must hold, whatever it is attached to.

use super::Kind;
use super::ranges::{Span, check_ranges};
use super::tbaa::check_tag_operands;
use crate::ir::float_format::FloatFormat;
use crate::ir::tag::Tag;
use crate::store::IdSet;
use crate::verify::operand::{Item, Items, Verdict, require};
use crate::verify::symbols::check_alignment;

/// Looks at the node's own operands, and into none of them.
pub(super) fn check_operands(kind: Kind, node: Item<'_>) -> Verdict {
    if matches!(kind, Kind::InvariantGroup | Kind::Loop | Kind::AssignId) {
        return Ok(());
    }
    let items = node.items().ok_or("must be a tuple")?;
    let only = node.exactly().map(|[only]| only);
    match kind {
        Kind::InvariantGroup | Kind::Loop | Kind::AssignId => Ok(()),
        Kind::Tbaa => check_tag_operands(items),
        Kind::Profile => check_profile(items),
        Kind::Range => check_ranges(items, Span::Part),
        Kind::NotInAddressSpaces => {
            check_ranges(items, Span::Part)?;
            require(items.at(0).width() == Some(32), "needs bounds of type i32")
        }
        Kind::FloatAccuracy => {
            let accuracy = only.and_then(|it| it.cx.float_value(it.id));
            let accuracy = accuracy.filter(|it| it.format == FloatFormat::Float);
            let accuracy = accuracy.map(|it| f32::from_bits(it.bits as u32));
            require(
                accuracy.is_some_and(|it| it.is_finite() && it > 0.0),
                "must hold one `float` that is finite and above zero",
            )
        }
        Kind::NonNull | Kind::NoFree => require(items.is_empty(), "must be empty"),
        Kind::Dereferenceable | Kind::DereferenceableOrNull => {
            require(only.and_then(Item::width) == Some(64), "must hold one i64")
        }
        Kind::Align => {
            let bytes = only.filter(|it| it.width() == Some(64)).and_then(Item::number);
            check_alignment(bytes.ok_or("must hold one i64")?)
        }
        Kind::AliasScope | Kind::NoAlias => require(items.all(Item::is_node), "must list scopes"),
        Kind::AccessGroup => require(items.all(Item::is_node), NEEDS_ACCESS_GROUPS),
        Kind::Annotation => require(
            !items.is_empty() && items.all(|it| it.is_string() || it.is_node()),
            NEEDS_ANNOTATIONS,
        ),
        Kind::MemoryProfile => {
            require(!items.is_empty() && items.all(Item::is_node), "must list at least one context")
        }
        Kind::CallStack => require(is_call_stack(node), "must list at least one integer"),
        Kind::Relaxations => {
            require(node.tag() == Tag::Tuple, "must be a tuple")?;
            require(is_relaxation(node) || items.all(Item::is_node), NEEDS_RELAXATIONS)
        }
        Kind::CalleeTypes => require(items.all(Item::is_node), NEEDS_GENERALIZED_TYPES),
        Kind::Captures => {
            let is_component = |item: Item<'_>| {
                matches!(
                    item.string(),
                    Some(b"address" | b"address_is_null" | b"provenance" | b"read_provenance")
                )
            };
            require(
                !items.is_empty() && items.all(is_component),
                "must list some of \"address\", \"address_is_null\", \"provenance\" and \"read_provenance\"",
            )
        }
        Kind::AllocToken => require(
            node.exactly().is_some_and(|[name, flag]| name.is_string() && flag.is_integer()),
            "must hold a string and an integer",
        ),
    }
}

const NEEDS_ACCESS_GROUPS: &str = "must be a distinct empty tuple, or a list of those";
const NEEDS_ANNOTATIONS: &str = "must list at least one string or tuple of strings";
const NEEDS_RELAXATIONS: &str = "must be a pair of strings, or a list of those";
const NEEDS_GENERALIZED_TYPES: &str =
    "must list pairs of a zero and a name that ends in `.generalized`";

/// How many kinds of part are remembered.
pub(super) const PART_KINDS: usize = 4;

/// Looks into the operands of a node that has passed [`check_operands`]. `seen` has the scopes, the
/// annotations, the contexts and the call stacks that need no second look.
pub(super) fn check_parts(kind: Kind, node: Item<'_>, seen: &mut [IdSet; PART_KINDS]) -> Verdict {
    let (Some(items), [scopes, annotations, contexts, stacks]) = (node.items(), seen) else {
        return Ok(());
    };
    match kind {
        Kind::AliasScope | Kind::NoAlias => {
            items.iter().filter(|it| scopes.insert(it.id)).try_for_each(check_scope)
        }
        Kind::AccessGroup => {
            let is_group = |it: Item<'_>| it.is_distinct() && it.exactly::<0>().is_some();
            require(items.all(is_group), NEEDS_ACCESS_GROUPS)
        }
        Kind::Annotation => {
            let mut tuples = items.iter().filter(|it| it.is_node() && annotations.insert(it.id));
            let holds_strings = |it: Item<'_>| {
                it.tag() == Tag::Tuple && it.items().is_some_and(|it| it.all(Item::is_string))
            };
            require(tuples.all(holds_strings), NEEDS_ANNOTATIONS)
        }
        Kind::MemoryProfile => {
            let is_sizes = |it: Item<'_>| {
                it.exactly::<2>().is_some_and(|it| it.into_iter().all(Item::is_integer))
            };
            let mut is_context = |parts: Items<'_>| {
                let stack = parts.at(0);
                stack.is_node()
                    && (!stacks.insert(stack.id) || is_call_stack(stack))
                    && parts.at(1).is_string()
                    && parts.skip(2).all(is_sizes)
            };
            require(
                items.all(|it| !contexts.insert(it.id) || it.items().is_some_and(&mut is_context)),
                "needs contexts that each hold a list of integers, a string, and then pairs of integers",
            )
        }
        Kind::Relaxations => {
            require(is_relaxation(node) || items.all(is_relaxation), NEEDS_RELAXATIONS)
        }
        Kind::CalleeTypes => {
            let is_generalized = |[offset, name]: [Item<'_>; 2]| {
                offset.number() == Some(0)
                    && name.string().is_some_and(|it| it.ends_with(b".generalized"))
            };
            require(
                items.all(|it| it.exactly().is_some_and(is_generalized)),
                NEEDS_GENERALIZED_TYPES,
            )
        }
        _ => Ok(()),
    }
}

fn check_scope(scope: Item<'_>) -> Verdict {
    // Each is identified by itself or by a string, and may end in a description.
    let is_identified = |node: Item<'_>, required: usize| {
        node.items().is_some_and(|items| {
            (items.at(0).id == node.id || items.at(0).is_string())
                && (items.len() == required
                    || items.len() == required + 1 && items.at(required).is_string())
        })
    };
    let domain = scope.items().map(|items| items.at(1)).filter(|_| is_identified(scope, 2));
    let domain = domain
        .ok_or("needs scopes that each hold a string or itself, a domain, and perhaps a string")?;
    require(
        is_identified(domain, 1),
        "needs domains that each hold a string or itself, and perhaps a string",
    )
}

fn is_call_stack(node: Item<'_>) -> bool {
    node.items().is_some_and(|frames| !frames.is_empty() && frames.all(Item::is_integer))
}

fn is_relaxation(node: Item<'_>) -> bool {
    node.exactly().is_some_and(|[prefix, suffix]| prefix.is_string() && suffix.is_string())
}

fn check_profile(items: Items<'_>) -> Verdict {
    match items.at(0).string() {
        Some(b"unknown") => check_unknown_profile(items),
        Some(b"branch_weights") => {
            let weights = branch_weights(items);
            require(
                !weights.is_empty() && weights.all(Item::is_integer),
                "needs integers as its weights",
            )
        }
        Some(b"VP") => require(
            matches!(items.at(1).number(), Some(0..=2)) && items.len() >= 5 && items.len() % 2 == 1,
            "needs a kind from 0 to 2, a total, and at least one value with its count after \"VP\"",
        ),
        _ => Err("must start with \"branch_weights\", \"VP\" or \"unknown\""),
    }
}

/// The marker by which a pass says that it has no profile to give.
pub(super) fn check_unknown_profile(items: Items<'_>) -> Verdict {
    require(
        items.len() == 2 && items.at(1).string().is_some_and(|pass| !pass.is_empty()),
        "needs the name of a pass, and no more, after \"unknown\"",
    )
}

/// A second string says where the weights came from.
pub(super) fn branch_weights(items: Items<'_>) -> Items<'_> {
    items.skip(if items.len() > 2 && items.at(1).is_string() { 2 } else { 1 })
}
