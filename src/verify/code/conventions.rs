//! What each calling convention asks of a function and of a call.

use super::invalid;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::attribute::AttributeKind::{
    self, ByRef, ByVal, InAlloca, InReg, Preallocated, SRet,
};
use crate::ir::calling_convention::CallingConvention as Convention;
use crate::ir::module::SymbolRecord;
use crate::store::Id;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Limits: u8 {
        const FIXED_ARGUMENTS = 1;
        const NO_RESULT = 2;
        const NO_SRET = 4;
        /// No argument is on the stack.
        const NO_STACK = 8;
        /// Hardware or an intrinsic enters it, and never a call.
        const NO_CALLS = 16;
        const SHADER = Self::FIXED_ARGUMENTS.bits() | Self::NO_SRET.bits() | Self::NO_STACK.bits()
            | Self::NO_CALLS.bits();
    }
}

fn limits_of(convention: Convention) -> Limits {
    match convention {
        Convention::FAST
        | Convention::COLD
        | Convention::INTEL_OCL_BI
        | Convention::PTX_KERNEL
        | Convention::PTX_DEVICE => Limits::FIXED_ARGUMENTS,
        Convention::AMDGPU_VS
        | Convention::AMDGPU_HS
        | Convention::AMDGPU_GS
        | Convention::AMDGPU_PS
        | Convention::AMDGPU_CS => Limits::SHADER,
        Convention::AMDGPU_KERNEL
        | Convention::AMDGPU_CS_CHAIN
        | Convention::AMDGPU_CS_CHAIN_PRESERVE => Limits::SHADER | Limits::NO_RESULT,
        Convention::SPIR_KERNEL => (Limits::SHADER | Limits::NO_RESULT) - Limits::NO_STACK,
        Convention::AMDGPU_ES | Convention::AMDGPU_LS => Limits::NO_CALLS,
        Convention::AMDGPU_GFX_WHOLE_WAVE => Limits::FIXED_ARGUMENTS | Limits::NO_CALLS,
        _ => Limits::empty(),
    }
}

#[inline]
pub(super) fn check_call(convention: Convention) -> Result<()> {
    if convention == Convention::C || !limits_of(convention).contains(Limits::NO_CALLS) {
        return Ok(());
    }
    Err(invalid(format!(
        "no call can have the convention `{}`",
        convention.keyword().unwrap_or("")
    )))
}

/// Why a function cannot have its convention. `stack` is the address space of the stack, if known.
pub(crate) fn convention_flaw(
    cx: &LlvmContext,
    function: &SymbolRecord,
    stack: Option<u32>,
) -> Option<&'static str> {
    let (result, parameters, is_variadic) = cx.function_shape(function.value_type)?;
    let convention = function.traits.calling_convention;
    let (limits, sets) = (limits_of(convention), cx.attribute_sets_of(function.attributes));
    let has =
        |index, kind: AttributeKind| cx.attributes_of(sets.parameter_id(index)).contains(kind);
    let is_on_stack = |(index, &ty): (usize, &u32)| {
        [ByVal, InAlloca, Preallocated].iter().any(|&kind| has(index, kind))
            || has(index, ByRef) && Id::from_word(ty).address_space() == stack
    };
    Some(if limits.contains(Limits::FIXED_ARGUMENTS) && is_variadic {
        "its calling convention does not allow `...`"
    } else if limits.contains(Limits::NO_RESULT) && result != Id::VOID {
        "its calling convention does not allow a result"
    } else if limits.contains(Limits::NO_SRET) && (has(0, SRet) || has(1, SRet)) {
        "its calling convention does not allow `sret`"
    } else if limits.contains(Limits::NO_STACK) && parameters.iter().enumerate().any(is_on_stack) {
        "its calling convention does not allow a parameter on the stack"
    } else if convention == Convention::X86_INTR && !parameters.is_empty() && !has(0, ByVal) {
        "its calling convention needs `byval` on the first parameter"
    } else if convention == Convention::AMDGPU_GFX_WHOLE_WAVE
        && (parameters.first() != Some(&Id::I1.word()) || has(0, InReg))
    {
        "its calling convention needs a first parameter that is an `i1` and not `inreg`"
    } else {
        return None;
    })
}
