//! The intrinsics of single targets.

use super::call::{Part, set_at};
use super::memory::require_at_most;
use super::{IntrinsicCall, Rule};
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::calling_convention::CallingConvention as Convention;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::{MetadataView, SetPlace, ids};
use crate::ir::opcode::Opcode;
use crate::store::Id;

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    Some(match name {
        "aarch64.ldaxr" | "aarch64.ldxr" | "arm.ldaex" | "arm.ldrex" => {
            |call| call.argument(0).require_element_type()
        }
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => {
            |call| call.argument(1).require_element_type()
        }
        "aarch64.prefetch" => |call| require_at_most(call, &[1, 3, 1, 1]),
        "aarch64.range.prefetch" => |call| require_at_most(call, &[1, 1]),
        _ if name.starts_with("nvvm.setmaxnreg.") => |call| {
            let count = call.argument(0);
            count.require(count.immediate().is_multiple_of(8), "must be a multiple of 8")
        },
        _ => return rule_for_amdgpu(name.strip_prefix("amdgcn.")?),
    })
}

fn rule_for_amdgpu(name: &str) -> Option<Rule> {
    Some(match name {
        "cs.chain" => check_chain,
        "call.whole.wave" => check_whole_wave,
        "init.exec.from.input" => |call| {
            let input = call.argument(0);
            let fits = is_caller_parameter(call, input, true);
            input.require(fits, "must be an `inreg` argument of the caller")
        },
        "set.inactive.chain.arg" => |call| {
            require_caller(call, &[])?;
            let value = call.argument(1);
            let fits = is_caller_parameter(call, value, false) && !value.has(AttributeKind::InReg);
            value.require(fits, "must be an argument of the caller that is not `inreg`")
        },
        "s.prefetch.data" => |call| {
            let pointer = call.argument(0);
            let fits = matches!(pointer.ty.address_space(), Some(0 | 1 | 4 | 10..));
            pointer.require(fits, "must point to global or constant memory")
        },
        _ if name.starts_with("cooperative.atomic.") => check_cooperative,
        _ if name.starts_with("mfma.scale.") => |call| check_formats(call, [[0, 3], [1, 4]], 2),
        _ if name.starts_with("wmma.") && name.ends_with(".f8f6f4") => {
            |call| check_formats(call, [[1, 0], [3, 2]], 4)
        }
        _ => return None,
    })
}

/// The caller has the convention of a chain, or one of `others`.
fn require_caller(call: &IntrinsicCall<'_>, others: &[Convention]) -> Result<()> {
    let chains = [Convention::AMDGPU_CS_CHAIN, Convention::AMDGPU_CS_CHAIN_PRESERVE];
    let own = call.setting.map(|setting| setting.site.function.traits.calling_convention);
    let fits = own.is_none_or(|own| chains.contains(&own) || others.contains(&own));
    call.require(fits, "cannot be called from a function of this calling convention")
}

fn has_inreg(call: &IntrinsicCall<'_>, function: &SymbolRecord, position: usize) -> bool {
    let set = set_at(call.cx, function.attributes, SetPlace::Parameter(position));
    set.kinds.contains(AttributeKind::InReg)
}

fn is_caller_parameter(call: &IntrinsicCall<'_>, value: Part<'_>, is_inreg: bool) -> bool {
    call.setting.is_none_or(|setting| {
        let position = value.caller_parameter();
        position.is_some_and(|at| has_inreg(call, setting.site.function, at) == is_inreg)
    })
}

fn check_chain(call: &IntrinsicCall<'_>) -> Result<()> {
    let shaders = [
        Convention::AMDGPU_CS,
        Convention::AMDGPU_ES,
        Convention::AMDGPU_GS,
        Convention::AMDGPU_HS,
        Convention::AMDGPU_LS,
        Convention::AMDGPU_VS,
    ];
    require_caller(call, &shaders)?;
    let (scalars, vectors) = (call.argument(2), call.argument(3));
    scalars.require(scalars.has(AttributeKind::InReg), "must be `inreg`")?;
    vectors.require(!vectors.has(AttributeKind::InReg), "cannot be `inreg`")?;
    let Some(setting) = call.setting else { return Ok(()) };
    let is_last = setting.after().next().is_some_and(|next| {
        next.opcode == Opcode::Unreachable
            || setting.call_of(call.body, next, b"llvm.amdgcn.unreachable").is_some()
    });
    call.require(is_last, "must be followed by `unreachable`")
}

fn check_whole_wave(call: &IntrinsicCall<'_>) -> Result<()> {
    let Some(setting) = call.setting else { return Ok(()) };
    let callee = setting.symbol(call.parts.arguments[0]).filter(|it| {
        it.traits.kind == SymbolKind::Function
            && it.traits.calling_convention == Convention::AMDGPU_GFX_WHOLE_WAVE
    });
    let shape = callee.and_then(|callee| call.cx.function_shape(callee.value_type));
    let Some((callee, (_, parameters, false))) = callee.zip(shape) else {
        let wanted = "must be an `amdgpu_gfx_whole_wave` function that does not end in `...`";
        return call.argument(0).require(false, wanted);
    };
    // The function's first parameter is the mask of lanes, and stands where the function does.
    let fits = |(position, (argument, ty)): (usize, (Part<'_>, Id))| match position {
        0 => ty == Id::int_type(1),
        _ => {
            argument.ty == ty
                && argument.has(AttributeKind::InReg) == has_inreg(call, callee, position)
        }
    };
    call.require(
        parameters.len() == call.parts.arguments.len()
            && call.arguments().zip(ids(parameters)).enumerate().all(fits),
        "must pass the arguments that its function takes after an i1, with the same `inreg`",
    )
}

fn check_cooperative(call: &IntrinsicCall<'_>) -> Result<()> {
    let (pointer, scope) = (call.argument(0), call.argument(call.parts.arguments.len() - 1));
    let is_shared = matches!(pointer.ty.address_space(), Some(0 | 1));
    pointer.require(is_shared, "must point to generic or global memory")?;
    let view = |node| call.cx.metadata_view(node);
    let is_name = match scope.metadata().map(view) {
        Some(MetadataView::Tuple(tuple)) => {
            matches!(tuple.exactly().map(|[only]| view(only)), Some(MetadataView::String(_)))
        }
        other => matches!(other, Some(MetadataView::Placeholder(_))),
    };
    scope.require(is_name, "must be a tuple of one string")
}

/// Each of `matrices` is the position of a matrix, and that of its format. Its elements have 8, 6 or
/// 4 bits, and it takes `unit` registers for every two of those.
fn check_formats(call: &IntrinsicCall<'_>, matrices: [[usize; 2]; 2], unit: u64) -> Result<()> {
    matrices.into_iter().try_for_each(|positions| {
        let [matrix, format] = positions.map(|position| call.argument(position));
        format.require_within(0..=4)?;
        let (needed, most) = (unit * (4 - format.immediate() / 2), unit * 4);
        matrix.require(
            matrix.bits() == 32
                && !matrix.is_scalable()
                && matrix.lanes().is_multiple_of(unit)
                && (needed..=most).contains(&matrix.lanes()),
            format_args!(
                "must be {needed} to {most} i32s, in steps of {unit}: enough for its format"
            ),
        )
    })
}
