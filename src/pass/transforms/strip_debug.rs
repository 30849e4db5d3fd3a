//! `strip-debug`: removes debug information.

use std::sync::Arc;

use ahash::AHashMap;

use super::keeping_functions;
use crate::ir::body::{AttachmentData, AttachmentIndex, BodyData, InstructionIndex, ValueData};
use crate::ir::opcode::Opcode;
use crate::limits::MAX_LOOP_HINT_NESTING;
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::store::{Id, IdSet};
use crate::verify::is_debug_list;
use crate::{LlvmContext, Metadata, MetadataKind, Result};

/// The pass `strip-debug`. As in LLVM, the module's flags stay.
pub struct StripDebug;

const DEBUG_PREFIX: &[u8] = b"llvm.dbg.";

impl DeclaredPass for StripDebug {
    fn info() -> PassInfo {
        PassInfo::transform("strip-debug", "Remove debug information", |_| Ok(Self)).build()
    }
}

impl Pass for StripDebug {
    /// Works in place, since taking debug information away cannot make a body invalid.
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let (cx, module) = (run.context(), run.module()?);
        let mut module = module.lock()?;
        module.named_lists_mut().retain(|name, _| !is_debug_list(cx.name(*name)));
        let (mut intrinsics, mut described) = (IdSet::default(), Vec::new());
        for (index, record) in module.symbols() {
            if record.body.is_some() || !record.attachments().is_empty() {
                described.push(index);
            }
            if record.is_declaration() && cx.name(record.name).starts_with(DEBUG_PREFIX) {
                intrinsics.insert(record.global);
            }
        }
        let mut hints = LoopHints { cx, stripped: AHashMap::new() };
        for index in described {
            if let Some(body) = module.body_mut(index) {
                strip_body(Arc::make_mut(body), &intrinsics, &mut hints)?;
            }
            if let Some(rare) = &mut module.symbol_mut(index).rare {
                rare.attachments.retain_kinds(|kind| cx.name(kind) != b"dbg");
            }
        }
        Ok(keeping_functions())
    }
}

fn strip_body(body: &mut BodyData, intrinsics: &IdSet, hints: &mut LoopHints<'_>) -> Result<()> {
    let cx = hints.cx;
    let calls_intrinsic = |body: &BodyData, call: &ValueData| {
        let callee = body.callee(call).as_node();
        call.ty == Id::VOID && callee.is_some_and(|id| intrinsics.contains(cx.current_id(id)))
    };
    for index in body.values.indexes() {
        body.value_mut(index).location = Id::NONE;
        let value = body.value(index);
        if value.place.block().is_none() {
            continue;
        }
        if value.opcode.is_debug_record()
            || value.opcode == Opcode::Call && calls_intrinsic(body, value)
        {
            body.remove_instruction(index.assume_instruction());
        } else if value.has_attachments() {
            strip_attachments(body, index.assume_instruction(), hints)?;
        }
    }
    Ok(())
}

fn strip_attachments(
    body: &mut BodyData,
    instruction: InstructionIndex,
    hints: &mut LoopHints<'_>,
) -> Result<()> {
    let (cx, mut previous, mut entry) =
        (hints.cx, AttachmentIndex::NONE, body.value(instruction).first_attachment);
    while let Some(&AttachmentData { kind, node, next }) = body.attachments.get(entry) {
        let kept = match cx.name(kind) {
            b"DIAssignID" | b"heapallocsite" => Id::NONE,
            b"llvm.loop" => cx.id(hints.strip(cx.handle(node), 0)?)?,
            _ => node,
        };
        if kept.is_none() {
            *body.attachment_link(instruction, previous) = next;
        } else {
            (body.attachments[entry].node, previous) = (kept, entry);
        }
        entry = next;
    }
    Ok(())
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
