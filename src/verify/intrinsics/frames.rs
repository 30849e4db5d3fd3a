//! Intrinsics that reach into stack frames, or that must stand at a certain place in the code.

use super::call::{Part, Setting, set_at};
use super::{IntrinsicCall, Rule};
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{CallSite, Exits, Operand, Operation, ValueData};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::{AggregateKind, ConstantView, SetPlace, TypeView};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::store::Id;

const LOCAL_ESCAPE: &[u8] = b"llvm.localescape";
pub(super) const PREALLOCATED_SETUP: &[u8] = b"llvm.call.preallocated.setup";

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    Some(match name {
        "va_start" => |call| {
            let is_variadic =
                call.cx.function_shape(call.body.function_type).is_some_and(|it| it.2);
            call.require(is_variadic, "can be called only from a function that ends in `...`")
        },
        "stackprotector" => |call| stack_slot(call, call.argument(1)).map(drop),
        "get.dynamic.area.offset" => |call| {
            let Some(layout) = call.setting.map(Setting::layout) else { return Ok(()) };
            let bits = layout.pointer_bits(layout.alloca_address_space());
            let wanted = format_args!("must return i{bits}, as wide as a pointer to the stack");
            call.require(call.result().ty.int_width() == Some(bits), wanted)
        },
        "init.trampoline" => |call| {
            let is_function = |it: &SymbolRecord| it.traits.kind == SymbolKind::Function;
            symbol_behind(call, call.argument(1), is_function, "must be a function").map(drop)
        },
        "localescape" => check_escape,
        "localrecover" => check_recovery,
        "eh.exceptioncode" | "eh.exceptionpointer" => |call| {
            let pad = call.argument(0);
            pad.require(pad.may_be(Opcode::CatchPad), "must be a `catchpad`")
        },
        "callbr.landingpad" => check_landing,
        "coro.id" => check_coroutine,
        "call.preallocated.teardown" => |call| preallocated_count(call).map(drop),
        "call.preallocated.arg" => |call| {
            let has_type =
                call.attributes(SetPlace::Function).kinds.contains(AttributeKind::Preallocated);
            call.require(has_type, "needs the attribute `preallocated` on its call")?;
            preallocated_count(call)?
                .map_or(Ok(()), |count| call.argument(1).require_within(0..=count - 1))
        },
        "experimental.guard" => require_deopt_state,
        "experimental.deoptimize" => check_deoptimization,
        "experimental.patchpoint" => |call| {
            let is_one_value = !matches!(
                call.cx.type_view(call.result().ty),
                TypeView::Array(_) | TypeView::Struct(_) | TypeView::Token | TypeView::Void
            );
            let fits = is_one_value || call.parts.abi.convention != CallingConvention::ANYREG;
            call.require(fits, "cannot return an aggregate with `anyregcc`")
        },
        _ => return None,
    })
}

/// The `alloca` that `pointer` must be, if that is known yet.
pub(super) fn stack_slot<'a>(
    call: &IntrinsicCall<'a>,
    pointer: Part<'_>,
) -> Result<Option<&'a ValueData>> {
    let Some(stripped) = pointer.stripped() else { return Ok(None) };
    let slot = call.definition(stripped).filter(|it| it.opcode == Opcode::Alloca);
    pointer.require(slot.is_some(), "must be an `alloca`").map(|()| slot)
}

/// The symbol that `pointer` must be, if the module is at hand.
fn symbol_behind<'a>(
    call: &IntrinsicCall<'a>,
    pointer: Part<'_>,
    suits: impl Fn(&SymbolRecord) -> bool,
    otherwise: &str,
) -> Result<Option<&'a SymbolRecord>> {
    let Some(stripped) = pointer.stripped() else { return Ok(None) };
    let symbol = call.setting.and_then(|setting| setting.symbol(stripped));
    let is_global = matches!(call.constant(stripped), Some(ConstantView::Global(_)));
    pointer.require(is_global && symbol.is_none_or(suits), otherwise).map(|()| symbol)
}

fn check_escape(call: &IntrinsicCall<'_>) -> Result<()> {
    let (body, entry) = (call.body, call.body.first_block);
    let is_static = |slot: &ValueData| {
        matches!(body.operation(slot), Operation::Alloca { count, .. }
            if call.is_pending(count) || matches!(call.constant(count), Some(ConstantView::Int(_))))
            && slot.block() == entry
            && !slot.flags.contains(OpFlags::INALLOCA)
    };
    for argument in call.arguments() {
        let fits = matches!(argument.constant(), Some(ConstantView::Null))
            || argument.stripped().is_none_or(|it| call.definition(it).is_some_and(is_static));
        argument.require(fits, "must be null or a static `alloca`")?;
    }
    let Some(setting) = call.setting else { return Ok(()) };
    call.require(setting.site.value.block() == entry, "must be in the entry block")?;
    let is_first = setting.before().all(|it| setting.call_of(body, it, LOCAL_ESCAPE).is_none());
    call.require(is_first, "can be called only once in a function")
}

fn check_recovery(call: &IntrinsicCall<'_>) -> Result<()> {
    let wanted = "must be a function that has a body";
    let parent = symbol_behind(call, call.argument(0), |it| it.body.is_some(), wanted)?;
    let Some((setting, body)) = call.setting.zip(parent.and_then(|it| it.body.as_deref())) else {
        return Ok(());
    };
    let count = *setting.facts.escapes.borrow_mut().entry(body.function).or_insert_with(|| {
        let mut entry = body.instructions(body.first_block).map(|index| body.value(index));
        let escape = entry.find_map(|value| setting.call_of(body, value, LOCAL_ESCAPE));
        escape.map_or(0, |escape| escape.arguments.len())
    });
    let index = call.argument(2);
    let reason = format_args!("is too large, since its function lets only {count} escape");
    index.require(index.immediate() < count as u64, reason)
}

fn check_landing(call: &IntrinsicCall<'_>) -> Result<()> {
    let outputs = call.argument(0);
    outputs.require(outputs.may_be(Opcode::CallBr), "must be a `callbr`")?;
    let Some((setting, branch)) = call.setting.zip(outputs.definition()) else { return Ok(()) };
    let block = setting.site.value.block();
    let is_target = matches!(call.body.call_site(branch).exits, Exits::CallBranch { targets, .. }
        if targets.iter().any(|target| target.block() == block));
    call.require(
        is_target && setting.only_way_into(block).is_some() && setting.before().next().is_none(),
        "must be first in a block that its `callbr` jumps to, and nothing else does",
    )
}

fn check_coroutine(call: &IntrinsicCall<'_>) -> Result<()> {
    let parts = call.argument(3);
    if parts.stripped().is_some_and(|it| matches!(call.constant(it), Some(ConstantView::Null))) {
        return Ok(());
    }
    let is_table = |it: &SymbolRecord| {
        it.traits.is_constant
            && !it.traits.linkage.is_interposable()
            && !it.traits.externally_initialized
            && !it.initializer.is_none()
            && matches!(call.cx.constant_view(it.initializer), Some(ConstantView::Aggregate(list))
                if !matches!(list.kind, AggregateKind::Vector))
    };
    let wanted = "must be null or a constant global that lists the parts of the coroutine";
    symbol_behind(call, parts, is_table, wanted).map(drop)
}

/// How many arguments the token in the first argument is for, if the module is at hand.
fn preallocated_count(call: &IntrinsicCall<'_>) -> Result<Option<i64>> {
    let (token, wanted) = (call.argument(0), "must come from `llvm.call.preallocated.setup`");
    token.require(token.may_be(Opcode::Call), wanted)?;
    let Some((setting, definition)) = call.setting.zip(token.definition()) else { return Ok(None) };
    let setup = setting.call_of(call.body, definition, PREALLOCATED_SETUP);
    token.require(setup.is_some(), wanted)?;
    Ok(setup.and_then(|setup| count_of_setup(call, setup)))
}

fn count_of_setup(call: &IntrinsicCall<'_>, setup: CallSite<'_>) -> Option<i64> {
    call.cx.int_value(setup.arguments.first()?.as_constant()?)?.to_i64()
}

/// Checks the one use of `token`, the result of `setup`, by something other than an intrinsic.
pub(super) fn check_preallocated_call<'a>(
    setup: &IntrinsicCall<'a>,
    token: Operand,
    user: Option<CallSite<'a>>,
) -> Result<()> {
    let is_bundled = |user: &CallSite<'a>| {
        setup.bundles_of(*user, b"preallocated").any(|inputs| inputs.first() == Some(&token))
    };
    let Some(user) = user.filter(is_bundled) else {
        return setup
            .require(false, "gives a token that a call must have in a `preallocated` bundle");
    };
    let callee = setup.setting.and_then(|setting| setting.symbol(user.callee));
    let lists = [user.abi.attributes, callee.map_or(Id::NONE, |callee| callee.attributes)];
    let is_preallocated = |&position: &usize| {
        let set = |list| set_at(setup.cx, list, SetPlace::Parameter(position));
        lists.into_iter().any(|list| set(list).kinds.contains(AttributeKind::Preallocated))
    };
    let found = (0..user.arguments.len()).filter(is_preallocated).count();
    let count = count_of_setup(setup, setup.parts).unwrap_or_default();
    let reason = format_args!("is for {count} `preallocated` arguments, but this call has {found}");
    setup.require(found > 0 && count == found as i64, reason)
}

fn require_deopt_state(call: &IntrinsicCall<'_>) -> Result<()> {
    call.require(call.bundles_of(call.parts, b"deopt").count() == 1, "needs one `deopt` bundle")
}

fn check_deoptimization(call: &IntrinsicCall<'_>) -> Result<()> {
    require_deopt_state(call)?;
    let returned = call.cx.function_shape(call.body.function_type).map(|shape| shape.0);
    call.require(Some(call.result().ty) == returned, "must return what its caller does")?;
    let Some(setting) = call.setting else { return Ok(()) };
    let own = Operand::instruction(setting.site.index);
    let next = setting.after().next().map(|next| call.body.operation(next));
    let is_returned =
        matches!(next, Some(Operation::Return(value)) if value.is_none_or(|it| it == own));
    call.require(is_returned, "must be followed by a `ret` of its result")
}
