//! `strip-debug`: removes debug information.

use ahash::{AHashMap, AHashSet};

use super::{edit_bodies, keeping_functions};
use crate::limits::MAX_LOOP_HINT_NESTING;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::{
    Constant, FunctionBuilder, Instruction, InstructionKind, InstructionView, LlvmContext,
    Metadata, MetadataKind, Result,
};

/// The pass `strip-debug`. As in LLVM, the module's flags stay.
pub struct StripDebug;

/// The attachments of instructions that are debug information, or may hold some.
const DEBUG_KINDS: [&[u8]; 3] = [b"DIAssignID", b"heapallocsite", LOOP];
const LOOP: &[u8] = b"llvm.loop";

impl DeclaredPass for StripDebug {
    fn info() -> PassInfo {
        PassInfo::transform("strip-debug", "Remove debug information", |_| Ok(Self)).build()
    }
}

impl Pass for StripDebug {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let module = run.module()?;
        let snapshot = module.snapshot()?;
        let intrinsics =
            snapshot.all_symbols().filter(|entry| entry.name().starts_with(b"llvm.dbg."));
        let intrinsics: AHashSet<Constant> =
            intrinsics.map(|entry| entry.global().into()).collect();
        for (name, _) in snapshot.named_metadata() {
            if name.starts_with(b"llvm.dbg.") || name == b"llvm.gcov" {
                module.remove_named_metadata(name)?;
            }
        }
        for entry in snapshot.all_symbols() {
            if entry.attachments().any(|(kind, _)| kind == b"dbg") {
                module.set_attachment(entry.global(), "dbg", None)?;
            }
        }
        drop(snapshot);

        let mut hints = LoopHints { cx: run.context(), stripped: AHashMap::new() };
        edit_bodies(
            &module,
            |body| Ok(body.all_instructions().filter_map(|it| Edit::of(it, &intrinsics)).collect()),
            |builder, edits| edits.into_iter().try_for_each(|edit| edit.apply(builder, &mut hints)),
        )?;
        Ok(keeping_functions())
    }
}

enum Edit {
    Erase(Instruction),
    Unlocate(Instruction),
    /// Also has one of [`DEBUG_KINDS`].
    Detach(Instruction),
}

impl Edit {
    fn of(instruction: InstructionView<'_>, intrinsics: &AHashSet<Constant>) -> Option<Self> {
        let calls_intrinsic = || match instruction.kind() {
            InstructionKind::Call(call) => {
                call.callee().as_constant().is_some_and(|callee| intrinsics.contains(&callee))
            }
            _ => false,
        };
        let handle = instruction.handle();
        if instruction.opcode().is_debug_record() || !intrinsics.is_empty() && calls_intrinsic() {
            Some(Self::Erase(handle))
        } else if instruction.attachments().any(|(kind, _)| DEBUG_KINDS.contains(&kind)) {
            Some(Self::Detach(handle))
        } else {
            instruction.location().map(|_| Self::Unlocate(handle))
        }
    }

    fn apply(self, builder: &mut FunctionBuilder<'_>, hints: &mut LoopHints<'_>) -> Result<()> {
        match self {
            Self::Erase(instruction) => builder.erase(instruction),
            Self::Unlocate(instruction) => builder.set_attachment(instruction, "dbg", None),
            Self::Detach(instruction) => {
                let view = builder.view().instruction(instruction)?;
                let old =
                    view.attachments().find_map(|(kind, node)| (kind == LOOP).then_some(node));
                let new = old.map(|node| hints.strip(node, 0)).transpose()?.flatten();
                for kind in DEBUG_KINDS {
                    builder.set_attachment(instruction, kind, new.filter(|_| kind == LOOP))?;
                }
                Self::Unlocate(instruction).apply(builder, hints)
            }
        }
    }
}

/// Takes source locations out of loop metadata. Loops that shared a node still do.
struct LoopHints<'a> {
    cx: &'a LlvmContext,
    stripped: AHashMap<Metadata, Option<Metadata>>,
}

impl LoopHints<'_> {
    /// `None` if nothing is left. A hint is only advice, so one that is too deep or is part of a
    /// longer cycle is dropped too.
    fn strip(&mut self, node: Metadata, depth: usize) -> Result<Option<Metadata>> {
        let (operands, is_distinct) = match self.cx.metadata_kind(node)? {
            MetadataKind::Debug(_) => return Ok(None),
            MetadataKind::Tuple { .. } if depth >= MAX_LOOP_HINT_NESTING => return Ok(None),
            MetadataKind::Tuple { operands, is_distinct } => (operands, is_distinct),
            _ => return Ok(Some(node)),
        };
        if let Some(&known) = self.stripped.get(&node) {
            return Ok(known);
        }
        self.stripped.insert(node, None);
        let mut kept = Vec::new();
        for operand in operands.iter() {
            match operand {
                Some(inner) if inner != node => {
                    kept.extend(self.strip(inner, depth + 1)?.map(Some))
                }
                _ => kept.push(operand),
            }
        }
        let result = if operands.iter().eq(kept.iter().copied()) {
            Some(node)
        } else if kept.iter().all(|&operand| operand == Some(node)) {
            None
        } else if is_distinct {
            let new = self.cx.md_reserve("loop")?;
            kept.iter_mut().filter(|it| **it == Some(node)).for_each(|it| *it = Some(new));
            self.cx.md_fill_tuple(new, &kept)?;
            Some(new)
        } else {
            Some(self.cx.md_tuple(&kept)?)
        };
        self.stripped.insert(node, result);
        Ok(result)
    }
}
