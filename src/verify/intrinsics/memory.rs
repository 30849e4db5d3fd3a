//! Intrinsics on memory and on pointers.

use super::call::{Part, number_in};
use super::{IntrinsicCall, Rule};
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::linkage::ThreadLocal;
use crate::ir::node::{ConstantView, MetadataView};
use crate::ir::opcode::Opcode;

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    Some(match name {
        "lifetime.start" | "lifetime.end" => |call| {
            let slot = call.argument(0);
            let is_poison = matches!(slot.constant(), Some(ConstantView::Poison));
            slot.require(
                slot.may_be(Opcode::Alloca) || is_poison,
                "must be an `alloca` or `poison`",
            )
        },
        "invariant.start" => |call| call.argument(0).require_within(-1..=i64::MAX),
        "memcpy.element.unordered.atomic" | "memmove.element.unordered.atomic" => {
            |call| check_elements(call, 2)
        }
        "memset.element.unordered.atomic" => |call| check_elements(call, 1),
        "experimental.memset.pattern" => |call| {
            let pattern = call.argument(1);
            pattern.require(call.cx.is_sized(pattern.ty), "must have a size")
        },
        "prefetch" => |call| require_at_most(call, &[1, 3, 1]),
        "preserve.array.access.index" | "preserve.struct.access.index" => {
            |call| call.argument(0).require_element_type()
        }
        "ptrmask" => check_mask,
        "threadlocal.address" => check_thread_local,
        "thread.pointer" => |call| {
            let Some(setting) = call.setting else { return Ok(()) };
            let space = setting.layout().globals_address_space();
            let wanted =
                format_args!("must return a pointer in address space {space}, the globals'");
            call.require(call.result().ty.address_space() == Some(space), wanted)
        },
        "experimental.noalias.scope.decl" => |call| {
            let list = call.argument(0);
            match list.metadata().map(|node| call.cx.metadata_view(node)) {
                Some(MetadataView::Tuple(scopes)) if scopes.operands.len() == 1 => Ok(()),
                Some(MetadataView::Placeholder(_)) => Ok(()),
                _ => list.require(false, "must be a list of one scope"),
            }
        },
        "reloc.none" => |call| {
            let symbol = call.argument(0);
            symbol.require(symbol.string().is_some(), "must be a string")
        },
        _ => return None,
    })
}

/// For the old forms that take an alignment as an argument.
pub(super) fn rule_for_old_alignment(name: &str) -> Option<Rule> {
    Some(match name {
        "masked.load" => |call| check_alignment(call.argument(1), false),
        "masked.store" => |call| check_alignment(call.argument(2), false),
        "masked.gather" => |call| check_alignment(call.argument(1), true),
        "masked.scatter" => |call| check_alignment(call.argument(2), true),
        _ => return None,
    })
}

fn check_alignment(alignment: Part<'_>, may_be_zero: bool) -> Result<()> {
    let bytes = alignment.immediate();
    let is_valid = bytes.is_power_of_two() || bytes == 0 && may_be_zero;
    alignment.require(is_valid || alignment.is_pending(), "must be a power of two")
}

/// The arguments after the first are at most `limits`.
pub(super) fn require_at_most(call: &IntrinsicCall<'_>, limits: &[i64]) -> Result<()> {
    call.arguments().skip(1).zip(limits).try_for_each(|(it, &limit)| it.require_within(0..=limit))
}

/// Each of the first `pointers` arguments is aligned for the elements.
fn check_elements(call: &IntrinsicCall<'_>, pointers: usize) -> Result<()> {
    let size = call.argument(3).immediate();
    call.argument(3).require(size.is_power_of_two(), "must be a power of two")?;
    call.arguments().take(pointers).try_for_each(|pointer| {
        let align = number_in(call.cx, pointer.attributes(), AttributeKind::Align);
        pointer
            .require(align >= Some(size), format_args!("must have an `align` of at least {size}"))
    })
}

fn check_mask(call: &IntrinsicCall<'_>) -> Result<()> {
    let (pointer, mask) = (call.argument(0), call.argument(1));
    let Some(space) = pointer.scalar().address_space() else {
        return pointer.require(false, "must be a pointer or a vector of them");
    };
    mask.require_lanes_of(pointer)?;
    let Some(setting) = call.setting else { return Ok(()) };
    let bits = setting.layout().index_bits(space);
    let wanted = format_args!("must have the width of an index, which is {bits}");
    mask.require(mask.bits() == bits, wanted)
}

fn check_thread_local(call: &IntrinsicCall<'_>) -> Result<()> {
    let variable = call.argument(0);
    let is_thread_local = match call.setting.zip(variable.operand()) {
        Some((setting, operand)) => setting
            .symbol(operand)
            .is_some_and(|symbol| symbol.traits.thread_local != ThreadLocal::default()),
        None => {
            variable.is_pending() || matches!(variable.constant(), Some(ConstantView::Global(_)))
        }
    };
    variable.require(is_thread_local, "must be a thread-local global")
}
