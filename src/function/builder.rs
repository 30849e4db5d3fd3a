//! The builder's state, its position, and the one path by which every instruction is added.

use std::cell::OnceCell;
use std::fmt::Display;

use super::attachments::AttachmentIndex;
use super::block_address::LabelIndex;
use super::memory::{Alignments, BuilderLayout, RECENT_TYPES};
use super::stamps::fresh_stamp;
use super::uses::OpenBody;
use super::variables::Variables;
use super::verify::verify_with;
use super::{Body, BodyView, Dominators, invalid, too_large};
use crate::context::{LlvmContext, SharedModule};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{
    Argument, Block, BlockData, BodyData, BodyStamp, Instruction, NIL, NamePool, Operand, Place,
    Value, ValueData,
};
use crate::ir::handles::{Global, Type};
use crate::ir::module::ModuleData;
use crate::ir::opcode::{OpFlags, Opcode};
use crate::limits::MAX_BODY_VALUES;
use crate::store::Id;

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
    pub(super) block: u32,
    pub(super) before: u32,
    pub(super) location: Id,
    /// Unlike the body's stamp, this differs between two edits of one body.
    pub(super) session: BodyStamp,
    pub(super) variables: Option<Box<Variables>>,
    /// Whether calls take nothing from their callees, as in a text.
    pub(super) keeps_calls_as_written: bool,
    pub(super) new_names: usize,
    pub(super) labels: Option<Box<LabelIndex>>,
    pub(super) long_attachment_lists: Option<Box<AttachmentIndex>>,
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
        let mut values = Vec::with_capacity(parameters.len() + 64);
        let types = parameters.iter().map(|&ty| Id::from_word(ty));
        values.extend(types.map(|ty| ValueData::outside_blocks(Place::ARGUMENT, ty)));
        let data = BodyData {
            stamp: fresh_stamp(),
            function: self.id(function)?,
            function_type,
            argument_count: values.len() as u32,
            values,
            words: Vec::with_capacity(192),
            blocks: Vec::with_capacity(16),
            first_block: NIL,
            last_block: NIL,
            names: NamePool::default(),
            attachments: Vec::new(),
            address_labels: Vec::new(),
            needs_personality: false,
            relies_on_layout: false,
            callees_seen: Default::default(),
        };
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
            block: NIL,
            before: NIL,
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
            return Ok(Argument::new(stamp, index as u32).into());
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
            let index = b.body.data.blocks.len() as u32;
            if index as usize >= MAX_BODY_VALUES {
                return Err(too_large());
            }
            let name = b.add_name(name)?;
            let (first, last, previous, next) = (NIL, NIL, NIL, NIL);
            b.body.data.blocks.push(BlockData {
                name,
                first,
                last,
                previous,
                next,
                is_erased: false,
            });
            b.body.link_block(index, b.body.data.last_block);
            Ok(b.view().block(index))
        })
    }

    /// Moves `block` to just after `previous`.
    pub fn move_block_after(&mut self, block: Block, previous: Block) -> Result<()> {
        self.attempt("move_block_after", |b| {
            let (block, previous) = (b.view().block_index(block)?, b.view().block_index(previous)?);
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
        self.block = self.attempt("position_at_end", |b| b.view().block_index(block))?;
        self.before = NIL;
        Ok(())
    }

    /// Makes new instructions go before all that `block` holds now.
    pub fn position_at_start(&mut self, block: Block) -> Result<()> {
        self.block = self.attempt("position_at_start", |b| b.view().block_index(block))?;
        self.before = self.body.data.block(self.block).first;
        Ok(())
    }

    /// Makes new instructions go just before `instruction`.
    pub fn position_before(&mut self, instruction: impl Into<Value>) -> Result<()> {
        let value = instruction.into();
        self.before = self.attempt("position_before", |b| b.view().instruction_index(value))?;
        self.block = self.body.data.value(self.before).place.0;
        Ok(())
    }

    /// The block that new instructions go into.
    pub fn current_block(&self) -> Option<Block> {
        (self.block != NIL).then(|| self.view().block(self.block))
    }

    /// Whether the current block has its terminator.
    pub fn is_terminated(&self) -> bool {
        self.block != NIL && self.body.data.terminator(self.block).is_some()
    }

    /// Sets all the optional words of an instruction, such as `nsw`, `inbounds`, `fast`,
    /// `volatile` or `tail`.
    #[inline]
    pub fn set_flags(&mut self, instruction: impl Into<Value>, flags: OpFlags) -> Result<()> {
        let value = instruction.into();
        let index = self.attempt("set_flags", |b| b.view().instruction_index(value))?;
        let checked = self.check_flags(self.body.data.value(index), flags);
        checked.map_err(|cause| self.view().error_at(index, cause))?;
        self.body.data.value_mut(index).flags = flags;
        Ok(())
    }

    #[inline]
    fn check_flags(&self, value: &ValueData, flags: OpFlags) -> Result<()> {
        let refused = flags.difference(value.opcode.allowed_flags());
        if !refused.is_empty() {
            let flag = refused.keywords().next().unwrap_or_default();
            return Err(ErrorKind::FlagNotAllowed { opcode: value.opcode, flag }.into());
        }
        if (flags & OpFlags::TAIL_KINDS).bits().count_ones() > 1 {
            return Err(invalid("a call is only one of `tail`, `musttail` and `notail`"));
        }
        if flags.intersects(OpFlags::FAST) && value.opcode != Opcode::FCmp {
            self.require_fast_math(value.ty)?;
        }
        Ok(())
    }

    /// Makes a stand-in of type `ty` for a value that is not built yet.
    ///
    /// If it is used, it must be [resolved](Self::resolve) before finishing.
    pub fn placeholder(&mut self, ty: Type) -> Result<Value> {
        self.attempt("placeholder", |b| {
            let ty = b.cx.id(ty)?;
            b.require_data("a placeholder", ty)?;
            let index = b.add_outside_blocks(ValueData::outside_blocks(Place::PLACEHOLDER, ty))?;
            Ok(b.view().value(Operand::instruction(index)))
        })
    }

    /// Makes `placeholder` mean `value`, in the instructions built so far and in later calls.
    pub fn resolve(&mut self, placeholder: Value, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        self.attempt("resolve", |b| {
            let (stand_in, ty) = b.view().typed_operand(placeholder)?;
            let is_open = b.view().value(stand_in) == placeholder
                && stand_in.as_instruction().is_some()
                && b.body.data.value(stand_in.index()).place == Place::PLACEHOLDER;
            if !is_open {
                return Err(invalid("the first value is not an unresolved placeholder"));
            }
            let target = b.operand_of_type("the value", value, ty)?;
            if target == stand_in {
                return Err(invalid("a placeholder cannot stand for itself"));
            }
            b.body.resolve_stand_in(stand_in.index(), target);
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
                && flow.entry != NIL
            {
                b.place_phis(variables, &flow, dominators.get_or_init(|| Dominators::new(&flow)))?;
            }
            b.make_names_unique()
        })?;
        self.body.patch_stand_ins();
        self.follow_callees()?;
        verify_with(self.view(), &flow, dominators)?;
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
impl FunctionBuilder<'_> {
    /// Runs one call of the API, and says in any error where the builder was.
    #[inline(always)]
    pub(super) fn attempt<T>(
        &mut self,
        what: &'static str,
        call: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        call(self).map_err(|cause| self.error_here(what, cause))
    }

    /// Adds the instruction that `prepare` checks and describes.
    ///
    /// `prepare` pushes the operands onto `words`, then returns the result of [`Self::head`].
    #[inline(always)]
    pub(super) fn build(
        &mut self,
        opcode: Opcode,
        prepare: impl FnOnce(&mut Self) -> Result<Head>,
    ) -> Result<Instruction> {
        let start = self.body.data.words.len();
        let inserted = prepare(self).and_then(|Head { ty, detail, immediate, operands_end }| {
            self.insert(opcode, [start as u32, operands_end as u32], ty, detail, immediate)
        });
        match inserted {
            Ok(index) => Ok(Instruction::new(self.body.data.stamp, index)),
            Err(cause) => {
                self.body.data.words.truncate(start);
                Err(self.error_here(opcode.keyword(), cause))
            }
        }
    }

    /// Takes the fields of a [`Head`] apart, so that they travel in registers.
    fn insert(
        &mut self,
        opcode: Opcode,
        slots: [u32; 2],
        ty: Id,
        detail: u8,
        immediate: u16,
    ) -> Result<u32> {
        self.require_place_for(opcode)?;
        let value = ValueData {
            detail,
            immediate,
            start: slots[0],
            operand_count: slots[1] - slots[0],
            location: self.location,
            ..ValueData::new(opcode, ty)
        };
        Ok(self.body.insert_instruction(value, self.block, self.before))
    }

    /// Checks that an instruction can go where the builder is.
    #[inline]
    pub(super) fn require_place_for(&self, opcode: Opcode) -> Result<()> {
        if self.block as usize >= self.body.data.blocks.len() {
            return Err(ErrorKind::NotPositioned.into());
        }
        if self.before == NIL {
            if self.body.data.terminator(self.block).is_some() {
                return Err(ErrorKind::AlreadyTerminated.into());
            }
        } else if opcode.is_terminator() {
            return Err(invalid("a terminator must go at the end of its block"));
        }
        self.require_room()
    }

    /// Adds the operands that `prepare` checks to an instruction that must have `opcode`.
    pub(super) fn extend<const N: usize>(
        &mut self,
        what: &'static str,
        opcode: Opcode,
        instruction: Value,
        prepare: impl FnOnce(&Self, u32) -> Result<[Operand; N]>,
    ) -> Result<()> {
        let index = self.attempt(what, |b| b.instruction_with(opcode, instruction))?;
        let operands = self.require_room().and_then(|()| prepare(self, index));
        for operand in operands.map_err(|cause| self.view().error_at(index, cause))? {
            self.body.push_operand(index, operand);
        }
        Ok(())
    }

    pub(super) fn instruction_with(&self, opcode: Opcode, instruction: Value) -> Result<u32> {
        let index = self.view().instruction_index(instruction)?;
        match self.body.data.value(index).opcode {
            found if found == opcode => Ok(index),
            found => Err(invalid(format!("expected a `{opcode}`, found a `{found}`"))),
        }
    }

    pub(super) fn add_outside_blocks(&mut self, value: ValueData) -> Result<u32> {
        self.require_room()?;
        Ok(self.body.push_value(value))
    }

    /// Half the words that 32 bits reach stay free, for moving a growing list of operands.
    #[inline]
    pub(super) fn require_room(&self) -> Result<()> {
        let data = &self.body.data;
        if data.values.len() >= MAX_BODY_VALUES || data.words.len() >= 1 << 30 {
            return Err(too_large());
        }
        Ok(())
    }

    /// Ends the operands of an instruction of type `ty`. What is pushed next is its trailer.
    #[inline]
    pub(super) fn head(&self, ty: Id) -> Head {
        Head { ty, detail: 0, immediate: 0, operands_end: self.body.data.words.len() }
    }

    #[inline]
    pub(super) fn push_id(&mut self, id: Id) {
        self.body.data.words.push(id.word());
    }

    /// Pushes an operand, and gives its type for the caller to check.
    #[inline(always)]
    pub(super) fn push(&mut self, value: Value) -> Result<Id> {
        if let Value::Instruction(instruction) = value
            && let Some((index, ty)) = self.view().placed(instruction)
        {
            self.body.data.words.push(Operand::instruction(index).0);
            return Ok(ty);
        }
        self.push_other(value)
    }

    fn push_other(&mut self, value: Value) -> Result<Id> {
        let (operand, ty) = self.operand(value)?;
        self.body.data.words.push(operand.0);
        Ok(ty)
    }

    #[inline(always)]
    pub(super) fn push_of_type(&mut self, role: impl Display, value: Value, ty: Id) -> Result<()> {
        match self.push(value)? {
            found if found == ty => Ok(()),
            found => Err(self.cx.type_mismatch(role, ty, found)),
        }
    }

    #[inline]
    pub(super) fn push_block(&mut self, block: Block) -> Result<()> {
        let operand = Operand::block(self.view().block_index(block)?);
        self.body.data.words.push(operand.0);
        Ok(())
    }

    /// Any operand but a callee.
    #[inline(always)]
    pub(super) fn operand(&self, value: Value) -> Result<(Operand, Id)> {
        let (operand, ty) = self.view().typed_operand(value)?;
        if matches!(value, Value::Constant(_)) && self.inline_asm_type(operand).is_some() {
            return Err(ErrorKind::InlineAsmAsOperand.into());
        }
        Ok((operand, ty))
    }

    #[inline]
    pub(super) fn operand_of_type(
        &self,
        role: impl Display,
        value: Value,
        ty: Id,
    ) -> Result<Operand> {
        let (operand, found) = self.operand(value)?;
        if found != ty {
            return Err(self.cx.type_mismatch(role, ty, found));
        }
        Ok(operand)
    }

    #[cold]
    pub(super) fn error_here(&self, what: &str, cause: Error) -> Error {
        let place = match self.block {
            NIL => format!("`{what}`"),
            block => format!("`{what}` in {}", self.view().describe_block(block)),
        };
        self.view().error_in(place, None, cause)
    }
}

/// What an instruction stores besides its words.
#[derive(Clone, Copy)]
pub(super) struct Head {
    ty: Id,
    pub(super) detail: u8,
    pub(super) immediate: u16,
    operands_end: usize,
}

impl Head {
    #[inline]
    pub(super) fn with_detail(self, detail: u8) -> Self {
        Self { detail, ..self }
    }
}
