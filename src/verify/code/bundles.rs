//! What each operand bundle takes. A tag that LLVM does not know takes anything.

use super::calls::Called;
use super::{Code, invalid};
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{CallSite, Operand};
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::verify::Site;

pub(super) const FUNCLET: &[u8] = b"funclet";
pub(super) const PREALLOCATED: &[u8] = b"preallocated";
pub(super) const CONVERGENCE: &[u8] = b"convergencectrl";
const POINTER_AUTHENTICATION: &[u8] = b"ptrauth";
const ATTACHED_CALL: &[u8] = b"clang.arc.attachedcall";

#[derive(Clone, Copy)]
enum Input {
    Any,
    Pad,
    Int32Constant,
    Int64,
}

/// The tags that a call may have only once, with their inputs where those are fixed.
const KNOWN: [(&[u8], Option<&[Input]>); 10] = [
    (b"deopt", None),
    (b"gc-transition", None),
    (b"gc-live", None),
    (b"cfguardtarget", Some(&[Input::Any])),
    (b"kcfi", Some(&[Input::Int32Constant])),
    (FUNCLET, Some(&[Input::Pad])),
    (PREALLOCATED, Some(&[Input::Any])),
    (CONVERGENCE, Some(&[Input::Any])),
    (POINTER_AUTHENTICATION, Some(&[Input::Int32Constant, Input::Int64])),
    (ATTACHED_CALL, Some(&[Input::Any])),
];

/// The functions of the Objective-C runtime that take over the result of a call.
const ATTACHABLE: [&[u8]; 3] = [
    b"retainAutoreleasedReturnValue",
    b"claimAutoreleasedReturnValue",
    b"unsafeClaimAutoreleasedReturnValue",
];

impl Code<'_> {
    /// The inputs of the first bundle that has `tag`.
    pub(super) fn bundle<'c>(self, call: &CallSite<'c>, tag: &[u8]) -> Option<&'c [Operand]> {
        call.bundles.iter().find(|&(other, _)| self.cx.name(other) == tag).map(|(_, inputs)| inputs)
    }

    pub(super) fn check_bundles(self, call: &CallSite<'_>) -> Result<()> {
        let mut is_met = [false; KNOWN.len()];
        for (tag, inputs) in call.bundles.iter() {
            let tag = self.cx.name(tag);
            let Some(row) = KNOWN.iter().position(|&(known, _)| known == tag) else { continue };
            if std::mem::replace(&mut is_met[row], true) {
                return Err(fault(tag, "can be on a call only once"));
            }
            let Some(wanted) = KNOWN[row].1 else { continue };
            if inputs.len() != wanted.len() {
                let count = if wanted.len() == 1 { "one input" } else { "two inputs" };
                return Err(fault(tag, &format!("takes {count}")));
            }
            for (number, (&input, &wanted)) in inputs.iter().zip(wanted).enumerate() {
                if let Some(wanted) = self.unmet(input, wanted) {
                    return Err(fault(tag, &format!("needs {wanted} as input {number}")));
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_bundles_of_direct_call(self, call: &CallSite<'_>) -> Result<()> {
        match self.bundle(call, POINTER_AUTHENTICATION) {
            Some(_) => Err(fault(POINTER_AUTHENTICATION, "can only be on an indirect call")),
            None => Ok(()),
        }
    }

    fn unmet(self, input: Operand, wanted: Input) -> Option<&'static str> {
        let width = self.type_of(input).int_width();
        let (is_met, description) = match wanted {
            Input::Any => return None,
            Input::Pad => (
                self.may_be_made_by(input, &[Opcode::CatchPad, Opcode::CleanupPad]),
                "a catchpad or cleanuppad",
            ),
            Input::Int32Constant => (
                width == Some(32)
                    && (self.tag_of(input) == Some(Tag::Int) || self.is_stand_in(input)),
                "a constant `i32`",
            ),
            Input::Int64 => (width == Some(64), "an `i64`"),
        };
        (!is_met).then_some(description)
    }
}

/// The rules that depend on which functions a call and its bundles name.
pub(super) fn check_in_module(
    site: &Site<'_>,
    call: &CallSite<'_>,
    called: Called<'_>,
) -> Result<()> {
    let code = site.code();
    if let Some(&[token]) = code.bundle(call, PREALLOCATED)
        && site.name_of_call(token) != Some(b"llvm.call.preallocated.setup")
    {
        return Err(fault(PREALLOCATED, "needs the result of `llvm.call.preallocated.setup`"));
    }
    if let Some(&[function]) = code.bundle(call, ATTACHED_CALL) {
        let never_returns =
            || site.value.ty == Id::VOID && called.has(call, AttributeKind::NoReturn);
        if site.value.ty.address_space().is_none() && !never_returns() {
            let reason = "needs a call that returns a pointer, or is void and `noreturn`";
            return Err(fault(ATTACHED_CALL, reason));
        }
        let name = site.function_at(function).map_or(&[][..], |it| site.module.name_of(it));
        let stem = name.strip_prefix(b"llvm.objc.").or_else(|| name.strip_prefix(b"objc_"));
        if !stem.is_some_and(|stem| ATTACHABLE.contains(&stem)) {
            let reason = "needs a function such as `objc_retainAutoreleasedReturnValue`";
            return Err(fault(ATTACHED_CALL, reason));
        }
    }
    Ok(())
}

#[cold]
fn fault(tag: &[u8], reason: &str) -> crate::Error {
    invalid(format!("the bundle \"{}\" {reason}", tag.escape_ascii()))
}
