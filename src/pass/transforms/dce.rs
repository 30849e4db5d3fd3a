//! `dce`: erases instructions that have no user and no effect.

use super::{after_editing, edit_bodies};
use crate::ir::body::PerValue;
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
            |body| Ok(dead_instructions(run.context(), body, &*effects)),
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
) -> Vec<Instruction> {
    let data = body.data;
    let used_by = |user| data.operands(user).iter().filter_map(|used| used.as_instruction());
    let mut uses = PerValue::from(vec![0u32; data.values.len()]);
    let mut pending = Vec::new();
    for (index, value) in data.placed().filter(|(_, value)| !value.opcode.is_debug_record()) {
        used_by(value).for_each(|used| uses[used] += 1);
        pending.extend((!value.opcode.is_terminator()).then_some(index));
    }
    pending.retain(|index| uses[*index] == 0);
    let mut dead = Vec::new();
    while let Some(index) = pending.pop() {
        let instruction = InstructionView::new(body, index);
        if effects.must_keep(cx, instruction) {
            continue;
        }
        dead.push(instruction.handle());
        for used in used_by(data.value(index)) {
            uses[used] -= 1;
            pending.extend((uses[used] == 0).then_some(used));
        }
    }
    dead
}
