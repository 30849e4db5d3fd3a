//! The operand bundles of `llvm.assume`, each of which states an attribute.

use super::{IntrinsicCall, Rule};
use crate::error::Result;
use crate::ir::attribute::{AttributeKind, AttributePlaces, AttributeShape};
use crate::ir::body::Operand;
use crate::ir::escape::name_for_message;
use crate::ir::node::ConstantView;

/// The tags that LLVM knows, and that have no form of their own: `ignore`, and its own string
/// attributes.
const FREE_TAGS: &str = "ignore allow_direct_access_in_hot_patch_function denormal-fp-math
    denormal-fp-math-f32 less-precise-fpmad loader-replaceable marked_for_windows_hot_patching
    no-infs-fp-math no-inline-line-tables no-jump-tables no-nans-fp-math no-signed-zeros-fp-math
    profile-sample-accurate use-sample-profile";

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    (name == "assume").then_some(check_assumption)
}

fn check_assumption(call: &IntrinsicCall<'_>) -> Result<()> {
    if call.parts.bundles.is_empty() {
        return Ok(());
    }
    let condition = call.argument(0);
    let is_true = condition.is_pending() || condition.immediate() == 1;
    condition.require(is_true, "must be `true`, since the call has bundles")?;

    let is_pointer = |input: &Operand| call.type_of(*input).address_space().is_some();
    let is_integer = |input: &Operand| call.type_of(*input).int_width().is_some();
    for (tag, inputs) in call.parts.bundles.iter() {
        let (tag, count) = (call.cx.name(tag), inputs.len());
        let is_pointer_and_integers =
            || is_pointer(&inputs[0]) && inputs[1..].iter().all(is_integer);
        let is_free = || FREE_TAGS.split_ascii_whitespace().any(|free| free.as_bytes() == tag);
        let (fits, wanted) = match current_attribute(tag) {
            Some(AttributeKind::Align) => (
                matches!(count, 2 | 3) && is_pointer_and_integers(),
                "a pointer and one or two integers",
            ),
            Some(AttributeKind::Dereferenceable) => {
                (count == 2 && is_pointer_and_integers(), "a pointer and an integer")
            }
            Some(kind) if matches!(kind.shape(), AttributeShape::Int) => {
                let is_number = |input| {
                    call.is_pending(input)
                        || matches!(call.constant(input), Some(ConstantView::Int(_)))
                };
                (count == 2 && is_number(inputs[1]), "a value and a constant integer")
            }
            Some(kind) if kind.places().contains(AttributePlaces::PARAMETER) => {
                (count == 1, "one value")
            }
            Some(_) => (count == 0, "nothing"),
            None if tag == b"separate_storage" => {
                (count == 2 && inputs.iter().all(is_pointer), "two pointers")
            }
            // LLVM looks at no bundle after one of these.
            None if is_free() && count <= 2 => break,
            None if is_free() => (false, "at most two values"),
            None => {
                let tag = name_for_message("", tag);
                return call
                    .require(false, format!("has the bundle {tag}, which names no attribute"));
            }
        };
        if !fits {
            let tag = name_for_message("", tag);
            return call.require(false, format!("needs {wanted} in its bundle {tag}"));
        }
    }
    Ok(())
}

/// LLVM upgrades the words of its earlier releases, but not in bundles.
fn current_attribute(tag: &[u8]) -> Option<AttributeKind> {
    use AttributeKind::*;
    AttributeKind::from_keyword(tag).filter(|kind| {
        !matches!(kind, ArgMemOnly | InaccessibleMemOnly | InaccessibleMemOrArgMemOnly | NoCapture)
    })
}
