//! `constfold`: replaces instructions on constants by their results, and follows their users.

mod floats;
mod integers;
mod loads;

use std::collections::VecDeque;

use super::{FixedConstants, after_editing, edit_bodies};
use crate::pass::{DeclaredPass, DominatorTrees, Pass, PassContext, PassInfo, Preserved};
use crate::{
    BodyView, Constant, ConstantKind, FunctionBuilder, GepOptions, Instruction, InstructionKind,
    InstructionView, LlvmContext, ModuleRef, OpFlags, Opcode, Result, Value,
};

/// The pass `constfold`. It changes no branch, and leaves alone what would be undefined.
///
/// In text that names no target, and under a triple with no preset, it folds only what is the same
/// under every data layout.
pub struct ConstFold {
    folds_loads: bool,
}

impl DeclaredPass for ConstFold {
    fn info() -> PassInfo {
        PassInfo::transform("constfold", "Fold instructions on constants", |setup| {
            Ok(Self { folds_loads: setup.option("loads")? })
        })
        .option("loads", "true", "also fold loads from constant globals")
        .requires::<DominatorTrees>()
        .build()
    }
}

impl Pass for ConstFold {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let trees = run.analysis::<DominatorTrees>()?;
        let module = &run.module()?;
        let fixed = FixedConstants::of(module)?;
        let folder = Folder { cx: run.context(), module, pass: self, trees: &trees, fixed };
        let has_changed = edit_bodies(
            module,
            |body| {
                let foldable =
                    body.all_instructions().filter(|&it| folder.fold(body, it).is_some());
                Ok(foldable.map(InstructionView::handle).collect())
            },
            |builder, seeds| folder.spread(builder, seeds),
        )?;
        Ok(after_editing(has_changed))
    }
}

struct Folder<'a> {
    cx: &'a LlvmContext,
    module: &'a ModuleRef<'a>,
    pass: &'a ConstFold,
    trees: &'a DominatorTrees,
    fixed: FixedConstants,
}

impl Folder<'_> {
    fn spread(&self, builder: &mut FunctionBuilder<'_>, seeds: Vec<Instruction>) -> Result<()> {
        let mut is_queued = vec![false; builder.view().value_capacity()];
        seeds.iter().for_each(|seed| is_queued[seed.index()] = true);
        // Phis wait for all else, so that a wide one is not read again for each of its inputs.
        let (mut queue, mut phis) = (VecDeque::from(seeds), VecDeque::new());
        while let Some(instruction) = queue.pop_front().or_else(|| phis.pop_front()) {
            let body = builder.view();
            let Some(result) = self.fold(body, body.instruction(instruction)?) else {
                is_queued[instruction.index()] = false;
                continue;
            };
            for found in builder.uses(instruction)? {
                if !std::mem::replace(&mut is_queued[found.user.index()], true) {
                    let is_phi = builder.view().instruction(found.user)?.opcode() == Opcode::Phi;
                    if is_phi { &mut phis } else { &mut queue }.push_back(found.user);
                }
            }
            // An indirect call may be one that could not name its callee.
            if builder.replace_all_uses(instruction, result).is_ok() {
                builder.erase(instruction)?;
            }
        }
        Ok(())
    }

    /// The constant that the instruction always gives, if it can be told.
    fn fold(&self, body: BodyView<'_>, instruction: InstructionView<'_>) -> Option<Constant> {
        let (cx, opcode) = (self.cx, instruction.opcode());
        let constant = Value::as_constant;
        match instruction.kind() {
            InstructionKind::Binary { left, right } => {
                let (left, right) = (constant(left)?, constant(right)?);
                integers::binary(cx, opcode, left, right)
                    .or_else(|| floats::binary(cx, opcode, left, right))
            }
            InstructionKind::Unary(value) if opcode == Opcode::Freeze => {
                constant(value).filter(|&it| {
                    matches!(
                        cx.constant_kind(it),
                        Ok(ConstantKind::Int(_) | ConstantKind::Float(_))
                    )
                })
            }
            InstructionKind::Unary(value) => floats::negate(cx, constant(value)?),
            // LLVM refuses a constant tile as an argument, which is all that a tile is for.
            InstructionKind::Cast(_) if instruction.ty() == cx.x86_amx_type() => None,
            InstructionKind::Cast(value) => {
                let (value, ty) = (constant(value)?, instruction.ty());
                integers::extend(cx, opcode, value, ty)
                    .or_else(|| floats::convert(cx, opcode, value, ty))
                    .or_else(|| cx.const_cast(opcode, value, ty).ok())
            }
            InstructionKind::IntCompare { predicate, left, right } => {
                integers::compare(cx, predicate, constant(left)?, constant(right)?)
            }
            InstructionKind::FloatCompare { predicate, left, right } => {
                floats::compare(cx, predicate, constant(left)?, constant(right)?)
            }
            InstructionKind::Select { condition, then, otherwise } => {
                let condition = integers::Int::of(cx, constant(condition)?)?;
                constant(if condition.unsigned != 0 { then } else { otherwise })
            }
            InstructionKind::Phi(edges) => {
                let this = Value::from(instruction.handle());
                edges.iter().find_map(|(value, _)| constant(value))?;
                let tree = self.trees.of(body);
                let taken =
                    edges.iter().filter(|&(value, from)| value != this && tree.is_reachable(from));
                let mut values = taken.map(|(value, _)| constant(value));
                let first = values.next()??;
                values.all(|value| value == Some(first)).then_some(first)
            }
            InstructionKind::GetElementPtr { source_type, base, indices } => {
                let base = constant(base)?;
                let indices = indices.iter().map(constant).collect::<Option<Vec<_>>>()?;
                let options = GepOptions { flags: instruction.flags(), in_range: None };
                cx.const_gep_with(options, source_type, base, &indices).ok()
            }
            InstructionKind::Load { pointer, atomic: None, .. }
                if self.pass.folds_loads && !instruction.flags().contains(OpFlags::VOLATILE) =>
            {
                self.load(constant(pointer)?, instruction.ty())
            }
            InstructionKind::ExtractValue { aggregate, indices } => {
                indices.iter().try_fold(constant(aggregate)?, |outer, &index| {
                    cx.const_element(outer, index.into()).ok()
                })
            }
            InstructionKind::ExtractElement { vector, index } => {
                let index = integers::Int::of(cx, constant(index)?)?.unsigned.try_into().ok()?;
                cx.const_element(constant(vector)?, index).ok()
            }
            _ => None,
        }
    }
}
