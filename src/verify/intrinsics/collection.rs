//! The intrinsics of garbage collection: roots, barriers and statepoints.

use super::call::{Part, number_in, set_at};
use super::frames::stack_slot;
use super::{IntrinsicCall, Rule};
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::attribute::{Attribute, AttributeKind, MemoryAccess, MemoryEffects, MemoryLocation};
use crate::ir::body::CallSite;
use crate::ir::intrinsic::Intrinsic;
use crate::ir::node::{ConstantView, SetPlace, StoredAttribute, ids};
use crate::ir::opcode::Opcode;
use crate::store::Id;

pub(super) const STATEPOINT: &[u8] = b"llvm.experimental.gc.statepoint";
pub(super) const POINTER_QUERY: &[u8] = b"llvm.experimental.gc.get.pointer.";

/// The position among a statepoint's arguments of the function that it calls.
const TARGET: usize = 2;
/// The position of the first argument that it passes on.
const FIRST_PASSED: usize = 5;

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    Some(match name {
        "gcread" | "gcwrite" => |call| collector(call).map(drop),
        "gcroot" => check_root,
        "experimental.gc.statepoint" => check_statepoint,
        "experimental.gc.result" => |call| {
            collector(call)?;
            let statepoint = statepoint_of(call, false)?;
            let called = statepoint.and_then(|it| call.cx.function_shape(target_type(call, it)?));
            called.map_or(Ok(()), |(result, ..)| call.result().require_type(result))
        },
        "experimental.gc.relocate" => check_relocation,
        _ => return None,
    })
}

/// Whether a function suits its name, if that starts with [`POINTER_QUERY`]. These are the only
/// intrinsics whose declarations LLVM checks, even if nothing calls them.
pub(super) fn is_pointer_query_well_typed(cx: &LlvmContext, name: &[u8], ty: Id) -> bool {
    let Some(intrinsic) = Intrinsic::of_function(name) else { return true };
    let Some((result, &[parameter], _)) = cx.function_shape(ty) else { return false };
    let pointer = Id::from_word(parameter);
    let is_base = intrinsic.name.ends_with(".base");
    pointer.address_space().is_some()
        && if is_base { result == pointer } else { result.int_width().is_some() }
}

/// The `gc` of the calling function, if the module is at hand.
fn collector<'a>(call: &IntrinsicCall<'a>) -> Result<Option<&'a [u8]>> {
    let Some(setting) = call.setting else { return Ok(None) };
    let name = call.cx.name(setting.site.function.rare.as_ref().map_or(Id::NONE, |rare| rare.gc));
    call.require(!name.is_empty(), "needs a function that has a `gc`").map(|()| Some(name))
}

fn check_root(call: &IntrinsicCall<'_>) -> Result<()> {
    let held = stack_slot(call, call.argument(0))?.and_then(|slot| call.body.element_type(slot));
    let description = call.argument(1);
    let constant = description.constant();
    description.require(constant.is_some() || description.is_pending(), "must be a constant")?;
    description.require(
        held.is_none_or(|ty| ty.address_space().is_some())
            || !matches!(constant, Some(ConstantView::Null)),
        "cannot be null, since the root is not a pointer",
    )?;
    collector(call).map(drop)
}

fn target_type(call: &IntrinsicCall<'_>, statepoint: CallSite<'_>) -> Option<Id> {
    let mut set = set_at(call.cx, statepoint.abi.attributes, SetPlace::Parameter(TARGET));
    set.find_map(|attribute| match attribute {
        StoredAttribute::Type(AttributeKind::ElementType, ty) => Some(ty),
        _ => None,
    })
}

fn check_statepoint(call: &IntrinsicCall<'_>) -> Result<()> {
    call.require(!restricts_memory(call), "must be free to read and write all memory")?;
    call.argument(1).require_within(0..=i32::MAX.into())?;
    call.argument(4).require_within(0..=3)?;
    let called = target_type(call, call.parts).and_then(|ty| call.cx.function_shape(ty));
    let Some((result, parameters, is_variadic)) = called else {
        let wanted = "must have an `elementtype` that is a function type";
        return call.argument(TARGET).require(false, wanted);
    };
    let wanted = "must return void, since it ends in `...`";
    call.argument(TARGET).require(!is_variadic || result == Id::VOID, wanted)?;
    let (count, fixed) = (call.argument(3), parameters.len() as i64);
    count.require_within(fixed..=if is_variadic { i32::MAX.into() } else { fixed })?;

    // The zeros once counted arguments that are now in bundles.
    let is_zero = |it: Part<'_>| it.is_pending() || it.number() == Some(0);
    call.require(
        call.parts.arguments.len() as u64 == FIRST_PASSED as u64 + count.immediate() + 2
            && call.arguments().rev().take(2).all(is_zero),
        "must end in two zeros, just after the arguments that it passes on",
    )?;
    for (argument, ty) in call.arguments().skip(FIRST_PASSED).zip(ids(parameters)) {
        argument.require_type(ty)?;
        let fits = !is_variadic || !argument.has(AttributeKind::SRet);
        argument.require(fits, "cannot be `sret`, since its function ends in `...`")?;
    }
    collector(call).map(drop)
}

/// Whether the call says that it writes no memory, or only through its arguments.
fn restricts_memory(call: &IntrinsicCall<'_>) -> bool {
    use AttributeKind::{ArgMemOnly, Memory, ReadNone, ReadOnly};
    let set = call.attributes(SetPlace::Function);
    let has_old_word =
        [ArgMemOnly, ReadNone, ReadOnly].into_iter().any(|it| set.kinds.contains(it));
    let stated = number_in(call.cx, set, Memory).and_then(|bits| Attribute::packed(Memory, bits));
    let Some(Attribute::Memory(effects)) = stated else { return has_old_word };
    let beyond_arguments = effects.with(MemoryLocation::Argument, MemoryAccess::None);
    !effects.may_write() || beyond_arguments == MemoryEffects::NONE
}

/// The statepoint that the first argument stands for, unless it is undefined or the module is not
/// at hand. On the way out of an `invoke`, the landing pad may stand for it.
fn statepoint_of<'a>(call: &IntrinsicCall<'a>, may_unwind: bool) -> Result<Option<CallSite<'a>>> {
    let token = call.argument(0);
    let is_undefined = matches!(token.constant(), Some(ConstantView::Undef | ConstantView::Poison));
    let Some(setting) = call.setting.filter(|_| !is_undefined) else { return Ok(None) };
    let source = match call.definition(call.parts.arguments[0]) {
        Some(pad) if may_unwind && pad.opcode == Opcode::LandingPad => {
            setting.only_way_into(pad.block())
        }
        other => other,
    };
    let statepoint = source.and_then(|source| setting.call_of(call.body, source, STATEPOINT));
    let pad = if may_unwind { ", or a landing pad that only one leads to" } else { "" };
    token.require(statepoint.is_some(), format_args!("must be a statepoint{pad}"))?;
    Ok(statepoint)
}

fn check_relocation(call: &IntrinsicCall<'_>) -> Result<()> {
    let (cx, result) = (call.cx, call.result());
    let space_of = |ty| cx.scalar_type(ty).address_space();
    call.require(space_of(result.ty).is_some(), "must return a pointer or a vector of them")?;
    let Some(statepoint) = statepoint_of(call, true)? else { return Ok(()) };
    let live = call.bundles_of(statepoint, b"gc-live").next().unwrap_or(statepoint.arguments);
    let picked = |index: Part<'_>| {
        index.require_within(0..=live.len() as i64 - 1)?;
        let ty = call.type_of(live[index.immediate() as usize]);
        index.require(space_of(ty).is_some(), "must pick a pointer").map(|()| ty)
    };
    let (base, derived) = (picked(call.argument(1))?, picked(call.argument(2))?);
    call.require(
        space_of(result.ty) == space_of(derived)
            && result.is_vector() == cx.vector_shape(derived).is_some(),
        "must return a pointer or a vector like the one that it relocates",
    )?;
    match collector(call)? {
        None | Some(b"erlang" | b"ocaml" | b"shadow-stack") => Ok(()),
        Some(b"coreclr" | b"statepoint-example") => call.require(
            [base, derived].into_iter().all(|ty| space_of(ty) == Some(1)),
            "needs pointers in address space 1, where this collector has its objects",
        ),
        Some(_) => {
            call.require(false, "needs a `gc` that LLVM knows, such as \"statepoint-example\"")
        }
    }
}
