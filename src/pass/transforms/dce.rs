//! `dce`: erases instructions that have no user and no effect.

use super::{after_editing, edit_bodies};
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved, SideEffects};
use crate::{BodyView, Instruction, InstructionView, LlvmContext, Result};

/// The pass `dce`. A debug record of an erased value gets `poison`.
pub struct Dce;

impl DeclaredPass for Dce {
    fn info() -> PassInfo {
        PassInfo::transform("dce", "Erase instructions with no user and no effect", |_| Ok(Self))
            .requires_group::<dyn SideEffects>()
            .build()
    }
}

impl Pass for Dce {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let effects = run.group::<dyn SideEffects>()?;
        let has_changed = edit_bodies(
            &run.module()?,
            |body| dead_instructions(run.context(), body, &*effects),
            |builder, dead| dead.into_iter().try_for_each(|instruction| builder.erase(instruction)),
        )?;
        Ok(after_editing(has_changed))
    }
}

/// Each comes after its users.
fn dead_instructions(
    cx: &LlvmContext,
    body: BodyView<'_>,
    effects: &dyn SideEffects,
) -> Result<Vec<Instruction>> {
    let mut uses = vec![0u32; body.value_capacity()];
    body.all_instructions().flat_map(used_by).for_each(|used| uses[used.index()] += 1);
    let unused = body.all_instructions().filter(|it| uses[it.handle().index()] == 0);
    let mut pending: Vec<_> = unused.collect();
    let mut dead = Vec::new();
    while let Some(instruction) = pending.pop() {
        if effects.must_keep(cx, instruction) {
            continue;
        }
        dead.push(instruction.handle());
        for used in used_by(instruction) {
            uses[used.index()] -= 1;
            if uses[used.index()] == 0 {
                pending.push(body.instruction(used)?);
            }
        }
    }
    Ok(dead)
}

fn used_by(user: InstructionView<'_>) -> impl Iterator<Item = Instruction> {
    let is_real = !user.opcode().is_debug_record();
    user.operands().iter().filter(move |_| is_real).filter_map(|operand| operand.as_instruction())
}
