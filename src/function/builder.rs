//! The builder's state, its position, and the one path by which every instruction is added.

use std::cell::OnceCell;
use std::fmt::Display;

use smallvec::SmallVec;

use super::attachments::LongLists;
use super::block_address::LabelIndex;
use super::memory::{Alignments, BuilderLayout, RECENT_TYPES};
use super::stamps::fresh_stamp;
use super::variables::Variables;
use super::{Body, BodyView, Dominators, invalid, too_large};
use crate::context::{LlvmContext, SharedModule};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{
    Argument, Block, BlockIndex, BodyData, BodyStamp, Draft, Edge, Instruction, InstructionIndex,
    Label, OpenBody, Operand, Operation, Place, Value, ValueData, ValueIndex,
};
use crate::ir::handles::{Global, Type};
use crate::ir::module::ModuleData;
use crate::ir::opcode::{OpFlags, Opcode};
use crate::limits::MAX_BODY_VALUES;
use crate::store::Id;
use crate::verify::Typing;

/// Builds or edits one function body.
///
/// Each call checks its operands, and a call that fails adds nothing. Nothing is folded.
/// [`finish`](Self::finish) checks what needs the whole body.
///
/// ```
/// # use llvm_context::*;
/// let cx = LlvmContext::new();
/// let module = cx.module(cx.add_module("demo"))?;
/// let int = cx.i32_type();
/// let square = module.add_function("square", cx.function_type(int, &[int])?)?;
///
/// let mut b = cx.build_function(square)?;
/// let entry = b.add_block("entry")?;
/// b.position_at_end(entry)?;
/// let x = b.argument(0)?;
/// let product = b.binary(Opcode::Mul, x, x)?;
/// b.set_flags(product, OpFlags::NSW)?;
/// b.ret(product)?;
/// module.attach_body(square, b.finish()?)?;
/// # Ok::<(), Error>(())
/// ```
pub struct FunctionBuilder<'cx> {
    pub(super) cx: &'cx LlvmContext,
    pub(super) body: OpenBody,
    pub(super) layout: BuilderLayout,
    pub(super) recent_alignments: [Alignments; RECENT_TYPES],
    pub(super) return_type: Id,
    /// Where instructions go: into this block, before this instruction or at the end.
    pub(super) block: BlockIndex,
    pub(super) before: InstructionIndex,
    pub(super) location: Id,
    /// Unlike the body's stamp, this differs between two edits of one body.
    pub(super) session: BodyStamp,
    pub(super) variables: Option<Box<Variables>>,
    /// Whether calls take nothing from their callees, as in a text.
    pub(super) keeps_calls_as_written: bool,
    pub(super) new_names: usize,
    pub(super) labels: Option<Box<LabelIndex>>,
    pub(super) long_attachment_lists: Option<Box<LongLists>>,
}

impl LlvmContext {
    /// Starts a new body for `function`, with no blocks.
    ///
    /// Default alignments come from its module's [layout](crate::ModuleRef::layout).
    pub fn build_function(&self, function: Global) -> Result<FunctionBuilder<'_>> {
        let (function_type, layout) = self.function_type_and_layout(function)?;
        let (_, parameters, _) = self.signature(function_type)?;
        if parameters.len() > MAX_BODY_VALUES {
            return Err(too_large());
        }
        let types = parameters.iter().map(|&ty| Id::from_word(ty));
        let data = BodyData::new(fresh_stamp(), self.id(function)?, function_type, types);
        FunctionBuilder::new(self, data.stamp, data, layout)
    }

    /// Opens a body for editing. Its handles stay valid.
    ///
    /// The body is copied if a module or a clone still holds it.
    pub fn edit_body(&self, body: Body) -> Result<FunctionBuilder<'_>> {
        let mut data = std::sync::Arc::unwrap_or_clone(body.into_data(self)?);
        // Use lists are keyed by id, so one constant must have one id.
        data.visit_references(&mut |id| *id = self.current_id(*id));
        let (_, layout) = self.function_type_and_layout(self.handle(data.function))?;
        FunctionBuilder::new(self, fresh_stamp(), data, layout)
    }

    fn function_type_and_layout(&self, function: Global) -> Result<(Id, BuilderLayout)> {
        let id = self.global_id(function)?;
        let read = |module: &mut ModuleData| {
            let target = &module.header.target;
            let space = target.has_default_alloca.then_some(target.choice.alloca_address_space);
            (self.value_type_in(module, id), self.layout_text(target), target.is_relied_on, space)
        };
        let (ty, text, is_settled, alloca_address_space) = self.in_home_of(id, read)?;
        let rules = self.parsed_layout(text.unwrap_or_default())?;
        Ok((ty, BuilderLayout { rules, is_settled, alloca_address_space }))
    }

    /// Runs `work` on the module of `global`, under its lock.
    pub(super) fn in_home_of<T>(
        &self,
        global: Id,
        mut work: impl FnMut(&mut ModuleData) -> T,
    ) -> Result<T> {
        let node = self.global_node(global);
        let mut attempt = |module: &SharedModule| {
            let mut data = self.store.lock(module);
            data.symbol_if_still(node.index, global)?;
            Some(work(&mut data))
        };
        let mut home = self.recent_home.borrow_mut();
        let found = home.as_ref().and_then(&mut attempt).or_else(|| {
            *home = self.records().modules.get(node.module);
            home.as_ref().and_then(attempt)
        });
        let missing =
            if home.is_some() { ErrorKind::ErasedGlobal } else { ErrorKind::RemovedModule };
        Ok(found.ok_or(missing)?)
    }

    pub(super) fn value_type_in(&self, module: &ModuleData, global: Id) -> Id {
        self.symbol_in(module, global).map_or(Id::NONE, |(_, record)| record.value_type)
    }

    /// The result, the parameters and whether more may follow.
    #[inline]
    pub(super) fn signature(&self, ty: Id) -> Result<(Id, &[u32], bool)> {
        self.function_shape(ty).ok_or_else(|| self.unsuitable_type("a function", ty))
    }
}

impl<'cx> FunctionBuilder<'cx> {
    fn new(
        cx: &'cx LlvmContext,
        session: BodyStamp,
        data: BodyData,
        layout: BuilderLayout,
    ) -> Result<Self> {
        Ok(Self {
            cx,
            return_type: cx.signature(data.function_type)?.0,
            body: OpenBody::new(data),
            layout,
            recent_alignments: Default::default(),
            block: BlockIndex::NONE,
            before: InstructionIndex::NONE,
            location: Id::NONE,
            session,
            variables: None,
            keeps_calls_as_written: false,
            new_names: 0,
            labels: None,
            long_attachment_lists: None,
        })
    }

    /// The context that the body's constants belong to.
    pub fn context(&self) -> &'cx LlvmContext {
        self.cx
    }

    /// The body so far.
    #[inline]
    pub fn view(&self) -> BodyView<'_> {
        BodyView::new(self.cx, &self.body.data)
    }

    /// The argument at `index`.
    #[inline]
    pub fn argument(&self, index: usize) -> Result<Value> {
        let BodyData { stamp, argument_count, .. } = self.body.data;
        if index < argument_count as usize {
            return Ok(Argument::new(stamp, ValueIndex::at(index)).into());
        }
        let cause = ErrorKind::NoSuchArgument { index, count: argument_count as usize }.into();
        Err(self.error_here("argument", cause))
    }

    /// Adds an empty block after all others. The first block is the entry block.
    #[inline]
    pub fn add_block(&mut self, name: impl AsRef<[u8]>) -> Result<Block> {
        self.add_named_block(name.as_ref())
    }

    fn add_named_block(&mut self, name: &[u8]) -> Result<Block> {
        self.attempt("add_block", |b| {
            if b.body.data.blocks.len() >= MAX_BODY_VALUES {
                return Err(too_large());
            }
            let name = b.add_name(name)?;
            let index = b.body.add_block(name);
            Ok(b.view().block(index))
        })
    }

    /// Moves `block` to just after `previous`.
    pub fn move_block_after(&mut self, block: Block, previous: Block) -> Result<()> {
        self.attempt("move_block_after", |b| {
            let (block, previous) = (b.block_index(block)?, b.block_index(previous)?);
            if block != previous {
                b.body.unlink_block(block);
                b.body.link_block(block, previous);
            }
            Ok(())
        })
    }

    /// Makes new instructions go at the end of `block`.
    #[inline]
    pub fn position_at_end(&mut self, block: Block) -> Result<()> {
        self.block = self.attempt("position_at_end", |b| b.block_index(block))?;
        self.before = InstructionIndex::NONE;
        Ok(())
    }

    /// Makes new instructions go before all that `block` holds now.
    pub fn position_at_start(&mut self, block: Block) -> Result<()> {
        self.block = self.attempt("position_at_start", |b| b.block_index(block))?;
        self.before = self.body.data.block(self.block).first;
        Ok(())
    }

    /// Makes new instructions go just before `instruction`.
    pub fn position_before(&mut self, instruction: impl Into<Value>) -> Result<()> {
        let value = instruction.into();
        self.before = self.attempt("position_before", |b| b.view().instruction_index(value))?;
        self.block = self.body.data.value(self.before).block();
        Ok(())
    }

    /// The block that new instructions go into.
    pub fn current_block(&self) -> Option<Block> {
        self.block.if_some().map(|block| self.view().block(block))
    }

    /// Whether the current block has its terminator.
    pub fn is_terminated(&self) -> bool {
        !self.block.is_none() && self.body.data.terminator(self.block).is_some()
    }

    /// Sets all the optional words of an instruction, such as `nsw`, `inbounds`, `fast`,
    /// `volatile` or `tail`.
    #[inline]
    pub fn set_flags(&mut self, instruction: impl Into<Value>, flags: OpFlags) -> Result<()> {
        let value = instruction.into();
        let index = self.attempt("set_flags", |b| b.view().instruction_index(value))?;
        let value = self.body.data.value(index);
        let checked = self.check_flags(value, flags);
        checked.map_err(|cause| self.view().error_at(index, cause))?;
        self.body.data.value_mut(index).flags = flags;
        Ok(())
    }

    #[inline]
    fn check_flags(&self, value: &ValueData, flags: OpFlags) -> Result<()> {
        self.typing().flags(value.opcode, value.ty, flags)?;
        let view = self.view();
        if flags.contains(OpFlags::MUSTTAIL) {
            view.code().check_tail_callee(&view.data.call_site(value), &|it| view.global_name(it))
        } else if flags.contains(OpFlags::SWIFTERROR) {
            view.code().check_error_slot(value)
        } else {
            Ok(())
        }
    }

    /// Makes a stand-in of type `ty` for a value that is not built yet.
    ///
    /// If it is used, it must be [resolved](Self::resolve) before finishing.
    pub fn placeholder(&mut self, ty: Type) -> Result<Value> {
        self.attempt("placeholder", |b| {
            let ty = b.cx.id(ty)?;
            b.typing().require_data("a placeholder", ty)?;
            let index = b.add_stand_in(Place::PLACEHOLDER, ty)?;
            Ok(b.view().value(Operand::instruction(index)))
        })
    }

    /// Makes `placeholder` mean `value`, in the instructions built so far and in later calls.
    pub fn resolve(&mut self, placeholder: Value, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        self.attempt("resolve", |b| {
            let (stand_in, ty) = b.view().typed_operand(placeholder)?;
            let open = stand_in.as_instruction().filter(|&index| {
                b.view().value(stand_in) == placeholder
                    && b.body.data.value(index).place == Place::PLACEHOLDER
            });
            let Some(index) = open else {
                return Err(invalid("the first value is not an unresolved placeholder"));
            };
            let target = b.operand_of_type("the value", value, ty)?;
            if target == stand_in {
                return Err(invalid("a placeholder cannot stand for itself"));
            }
            b.body.resolve_stand_in(index, target);
            Ok(())
        })
    }

    /// Places the phis for variables, makes names unique, and checks the body: that each block
    /// has a terminator, that each phi matches its block's predecessors, that exceptions unwind to
    /// pads, and that every value dominates its uses.
    #[track_caller]
    pub fn finish(mut self) -> Result<Body> {
        let _caller = self.cx.store.caller_scope();
        let flow = self.view().control_flow();
        let dominators = OnceCell::new();
        self.attempt("finish", |b| {
            if let Some(variables) = b.variables.take().and_then(|all| all.into_unresolved())
                && !flow.entry.is_none()
            {
                b.place_phis(variables, &flow, dominators.get_or_init(|| Dominators::new(&flow)))?;
            }
            b.make_names_unique()
        })?;
        self.body.patch_stand_ins();
        self.follow_callees()?;
        self.view().check(&flow, dominators)?;
        self.body.data.shrink_to_fit();
        Ok(Body::new(self.cx, self.body.data.into()))
    }

    /// As [`Self::finish`], for a caller that has already refused repeated names.
    pub(crate) fn finish_with_unique_names(mut self) -> Result<Body> {
        self.new_names = 0;
        self.finish()
    }
}

/// What the methods that build instructions share.
impl<'cx> FunctionBuilder<'cx> {
    /// Runs one call of the API, and says in any error where the builder was.
    #[inline(always)]
    pub(super) fn attempt<T>(
        &mut self,
        what: &'static str,
        call: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        call(self).map_err(|cause| self.error_here(what, cause))
    }

    /// Runs a call that ends in [`Self::add`], and says in any error what it was building.
    #[inline(always)]
    pub(super) fn build(
        &mut self,
        opcode: Opcode,
        call: impl FnOnce(&mut Self) -> Result<InstructionIndex>,
    ) -> Result<Instruction> {
        match call(self) {
            Ok(index) => Ok(Instruction::new(self.body.data.stamp, index)),
            Err(cause) => Err(self.error_here(opcode.keyword(), cause)),
        }
    }

    /// Adds an instruction that has passed its [rules](Self::typing), and has type `ty`.
    #[inline(always)]
    pub(super) fn add(&mut self, ty: Id, operation: Operation<'_>) -> Result<InstructionIndex> {
        let draft = self.body.draft(operation);
        self.insert(draft, ty)
    }

    fn insert(&mut self, draft: Draft, ty: Id) -> Result<InstructionIndex> {
        self.require_place_for(draft.opcode()).inspect_err(|_| self.body.discard(draft))?;
        Ok(self.body.insert(draft, ty, self.location, self.block, self.before))
    }

    #[inline]
    pub(super) fn typing(&self) -> Typing<'cx> {
        Typing(self.cx)
    }

    /// Checks that an instruction can go where the builder is.
    #[inline]
    pub(super) fn require_place_for(&self, opcode: Opcode) -> Result<()> {
        if self.block.position() >= self.body.data.blocks.len() {
            return Err(ErrorKind::NotPositioned.into());
        }
        if self.before.is_none() {
            if self.body.data.terminator(self.block).is_some() {
                return Err(ErrorKind::AlreadyTerminated.into());
            }
        } else if opcode.is_terminator() {
            return Err(invalid("a terminator must go at the end of its block"));
        }
        self.require_room()
    }

    /// Adds the edge that `prepare` checks to an instruction that must have `opcode`.
    pub(super) fn extend(
        &mut self,
        what: &'static str,
        opcode: Opcode,
        instruction: Value,
        prepare: impl FnOnce(&Self, InstructionIndex) -> Result<Edge>,
    ) -> Result<()> {
        let index = self.attempt(what, |b| b.instruction_with(opcode, instruction))?;
        let edge = self.require_room().and_then(|()| prepare(self, index));
        let edge = edge.map_err(|cause| self.view().error_at(index, cause))?;
        self.body.push_edge(index, edge);
        Ok(())
    }

    pub(super) fn instruction_with(
        &self,
        opcode: Opcode,
        instruction: Value,
    ) -> Result<InstructionIndex> {
        let index = self.view().instruction_index(instruction)?;
        match self.body.data.value(index).opcode {
            found if found == opcode => Ok(index),
            found => Err(invalid(format!("expected a `{opcode}`, found a `{found}`"))),
        }
    }

    pub(super) fn add_stand_in(&mut self, place: Place, ty: Id) -> Result<InstructionIndex> {
        self.require_room()?;
        Ok(self.body.add_stand_in(place, ty))
    }

    #[inline]
    pub(super) fn require_room(&self) -> Result<()> {
        if self.body.has_room(MAX_BODY_VALUES) { Ok(()) } else { Err(too_large()) }
    }

    /// Any operand but a callee, with its type for the caller to check.
    #[inline(always)]
    pub(super) fn operand(&self, value: Value) -> Result<(Operand, Id)> {
        if let Value::Instruction(instruction) = value
            && let Some((index, ty)) = self.view().placed(instruction)
        {
            return Ok((Operand::instruction(index), ty));
        }
        self.other_operand(value)
    }

    fn other_operand(&self, value: Value) -> Result<(Operand, Id)> {
        let (operand, ty) = self.view().typed_operand(value)?;
        if operand.as_node().is_some_and(|id| self.cx.inline_asm_type(id).is_some()) {
            return Err(ErrorKind::InlineAsmAsOperand.into());
        }
        Ok((operand, ty))
    }

    #[inline(always)]
    pub(super) fn operand_of_type(
        &self,
        role: impl Display,
        value: Value,
        ty: Id,
    ) -> Result<Operand> {
        let (operand, found) = self.operand(value)?;
        self.typing().same(role, ty, found)?;
        Ok(operand)
    }

    #[inline]
    pub(super) fn block_index(&self, block: Block) -> Result<BlockIndex> {
        self.view().block_index(block)
    }

    pub(super) fn labels(&self, blocks: &[Block]) -> Result<SmallVec<Label, 8>> {
        blocks.iter().map(|&block| self.block_index(block).map(Label::from)).collect()
    }

    #[cold]
    pub(super) fn error_here(&self, what: &str, cause: Error) -> Error {
        let place = match self.block {
            BlockIndex::NONE => format!("`{what}`"),
            block => format!("`{what}` in {}", self.body.data.describe_block(block)),
        };
        self.view().error_in(place, None, cause)
    }
}
