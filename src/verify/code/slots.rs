//! Values that are not what they seem, and so have few uses: a `swifterror` slot is a register,
//! `inalloca` memory is a callee's frame, and a `naked` function has no frame for its arguments.

use super::calls::Called;
use super::{Code, Misplaced, invalid};
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{CallSite, Exits, Operand, OperandKind, Operation, ValueData};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::verify::Site;

impl<'a> Code<'a> {
    /// What an `alloca` needs to take the flag `swifterror`.
    pub(crate) fn check_error_slot(self, alloca: &ValueData) -> Result<()> {
        let Operation::Alloca { ty, count, .. } = self.body.operation(alloca) else {
            return Ok(());
        };
        let number = count.as_constant().and_then(|id| self.cx.int_value(id)?.to_u64());
        if ty.address_space().is_none() || number != Some(1) && !self.is_stand_in(count) {
            return Err(invalid("a `swifterror` slot must hold exactly one pointer"));
        }
        Ok(())
    }

    /// The `alloca` that a pointer is into, through casts and `inbounds` steps.
    fn alloca_under(self, mut pointer: Operand) -> Option<&'a ValueData> {
        // In code that cannot be reached, a value may be computed from itself.
        for _ in 0..self.body.values.len() {
            let value = self.definition(pointer)?;
            pointer = match self.body.operation(value) {
                Operation::Alloca { .. } => return Some(value),
                Operation::GetElementPtr { base, .. }
                    if value.flags.contains(OpFlags::INBOUNDS) =>
                {
                    base
                }
                Operation::Cast { opcode: Opcode::BitCast | Opcode::AddrSpaceCast, value } => value,
                Operation::Call(call) => {
                    let is_returned =
                        |&at: &usize| self.has_at(call.abi.attributes, at, AttributeKind::Returned);
                    call.arguments[(0..call.arguments.len()).find(is_returned)?]
                }
                _ => return None,
            };
        }
        None
    }
}

fn is_error_slot(site: &Site<'_>, operand: Operand) -> bool {
    match operand.kind() {
        OperandKind::Instruction(index) => {
            site.body.value(index).flags.contains(OpFlags::SWIFTERROR)
        }
        OperandKind::Argument(index) => site.code().has_at(
            site.function.attributes,
            index.position(),
            AttributeKind::SwiftError,
        ),
        OperandKind::Constant(_) | OperandKind::Metadata(_) | OperandKind::Block(_) => false,
    }
}

/// Where the `swifterror` and `inalloca` arguments of a call come from.
pub(super) fn check_arguments(
    site: &Site<'_>,
    call: &CallSite<'_>,
    called: Called<'_>,
    fixed: &[Operand],
) -> Result<()> {
    let code = site.code();
    for (at, &argument) in fixed.iter().enumerate() {
        if called.has_at(call, at, AttributeKind::SwiftError)
            && !is_error_slot(site, argument)
            && !code.alloca_under(argument).is_some_and(|it| it.flags.contains(OpFlags::SWIFTERROR))
        {
            return Err(invalid(format!(
                "argument {at} must be a `swifterror` alloca or parameter"
            )));
        }
    }
    if let Some(&last) = fixed.last()
        && called.has_at(call, call.arguments.len() - 1, AttributeKind::InAlloca)
        && code.alloca_under(last).is_some_and(|it| !it.flags.contains(OpFlags::INALLOCA))
    {
        return Err(invalid("its `inalloca` argument is an alloca that lacks the flag `inalloca`"));
    }
    Ok(())
}

/// Checks every use of a `swifterror` slot in the body that `site` is in.
pub(super) fn check_error_slots(site: &Site<'_>) -> Result<(), Misplaced> {
    let is_slot = |&operand: &Operand| is_error_slot(site, operand);
    let misuse = site.body.placed().find(|(_, user)| {
        site.body.operands(user).iter().any(is_slot)
            && match site.body.operation(user) {
                Operation::Load { .. } | Operation::DebugRecord(_) => false,
                Operation::Store { pointer, .. } => !is_slot(&pointer),
                Operation::Call(call) if !matches!(call.exits, Exits::CallBranch { .. }) => {
                    let called = Called::by(site, &call);
                    let mut slots = call.arguments.iter().enumerate().filter(|(_, it)| is_slot(it));
                    slots.any(|(at, _)| !called.has_at(&call, at, AttributeKind::SwiftError))
                }
                _ => true,
            }
    });
    let reason = "a `swifterror` slot can only be loaded, stored to, or passed as `swifterror`";
    misuse.map_or(Ok(()), |(user, _)| Err((user.into(), invalid(reason))))
}

/// For the body of a `naked` function.
pub(super) fn check_unused_arguments(code: Code<'_>) -> Result<(), Misplaced> {
    let is_argument = |operand: &Operand| matches!(operand.kind(), OperandKind::Argument(_));
    let mut users = code.body.placed().filter(|(_, user)| !user.only_describes());
    match users.find(|(_, user)| code.body.operands(user).iter().any(is_argument)) {
        Some((user, _)) => {
            Err((user.into(), invalid("a `naked` function cannot use its arguments")))
        }
        None => Ok(()),
    }
}
