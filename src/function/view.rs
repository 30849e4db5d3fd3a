//! Reading a body, and translating between its handles and what it stores.

use std::cell::OnceCell;

use super::{ControlFlow, Dominators, InstructionView, Operands, foreign_value};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result, function_label};
use crate::ir::body::{
    Argument, Block, BlockIndex, BodyData, Instruction, InstructionIndex, MetadataContent,
    MetadataValue, NameRef, Operand, OperandKind, Place, Value,
};
use crate::ir::handles::{Global, Metadata, Type};
use crate::store::Id;
use crate::verify::{Code, Culprit, check_body};

/// A read-only view of a function body, finished or still being built.
///
/// ```
/// # use llvm_context::*;
/// /// Counts the calls in a body.
/// fn count_calls(body: BodyView<'_>) -> Result<usize> {
///     let mut calls = 0;
///     for block in body.blocks() {
///         for instruction in body.instructions(block)? {
///             if let InstructionKind::Call(_) = instruction.kind() {
///                 calls += 1;
///             }
///         }
///     }
///     Ok(calls)
/// }
/// ```
#[derive(Clone, Copy)]
pub struct BodyView<'a> {
    pub(super) cx: &'a LlvmContext,
    pub(crate) data: &'a BodyData,
}

/// What a [`MetadataValue`] holds.
#[derive(Clone, Copy)]
pub enum MetadataValueKind<'a> {
    /// A metadata node or string: `metadata !1`.
    Node(Metadata),
    /// A constant, argument or instruction: `metadata i32 %x`.
    Value(Value),
    /// Several of those: `metadata !DIArgList(i32 %x, i32 1)`.
    ArgList(Operands<'a>),
}

impl<'a> BodyView<'a> {
    pub(crate) fn new(cx: &'a LlvmContext, data: &'a BodyData) -> Self {
        Self { cx, data }
    }

    /// The function that the body was built for.
    pub fn function(self) -> Global {
        self.cx.handle(self.data.function)
    }

    /// The type of that function.
    pub fn function_type(self) -> Type {
        self.cx.handle(self.data.function_type)
    }

    /// The arguments, in order.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Argument> + use<> {
        let stamp = self.data.stamp;
        self.data.arguments().map(move |index| Argument::new(stamp, index))
    }

    /// The blocks, in order. The first is the entry block.
    #[inline]
    pub fn blocks(self) -> impl Iterator<Item = Block> + Clone + 'a {
        self.data.block_order().map(move |index| self.block(index))
    }

    /// The instructions of a block, in order, with its debug records among them.
    #[inline]
    pub fn instructions(
        self,
        block: Block,
    ) -> Result<impl Iterator<Item = InstructionView<'a>> + Clone + 'a> {
        let instructions = self.data.instructions(self.block_index(block)?);
        Ok(instructions.map(move |index| InstructionView::new(self, index)))
    }

    /// The instructions of all blocks, in order.
    #[inline]
    pub fn all_instructions(self) -> impl Iterator<Item = InstructionView<'a>> + Clone + 'a {
        let instructions = self.data.block_order().flat_map(|block| self.data.instructions(block));
        instructions.map(move |index| InstructionView::new(self, index))
    }

    /// One instruction.
    #[inline]
    pub fn instruction(self, instruction: Instruction) -> Result<InstructionView<'a>> {
        Ok(InstructionView::new(self, self.instruction_index(instruction.into())?))
    }

    /// The instruction that ends a block, once it has one.
    pub fn terminator(self, block: Block) -> Result<Option<InstructionView<'a>>> {
        let terminator = self.data.terminator(self.block_index(block)?);
        Ok(terminator.map(|index| InstructionView::new(self, index)))
    }

    /// The name of an argument, block or instruction; empty if it has none.
    #[inline]
    pub fn name(self, value: impl Into<Value>) -> Result<&'a [u8]> {
        Ok(self.data.names.get(match self.typed_operand(value.into())?.0.kind() {
            OperandKind::Constant(_) => NameRef::NONE,
            OperandKind::Block(index) => self.data.block(index).name,
            OperandKind::Instruction(index) => self.data.value(index).name,
            OperandKind::Argument(index) | OperandKind::Metadata(index) => {
                self.data.value(index).name
            }
        }))
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(self, value: impl Into<Value>) -> Result<Type> {
        Ok(self.cx.handle(self.typed_operand(value.into())?.1))
    }

    /// What an operand of type `metadata` holds.
    pub fn metadata_value(self, value: MetadataValue) -> Result<MetadataValueKind<'a>> {
        let index = self.typed_operand(value.into())?.0.as_metadata().ok_or_else(foreign_value)?;
        Ok(match self.data.metadata(index) {
            MetadataContent::Node(node) => MetadataValueKind::Node(self.cx.handle(node)),
            MetadataContent::Value(value) => MetadataValueKind::Value(self.value(value)),
            MetadataContent::List(values) => {
                MetadataValueKind::ArgList(Operands::new(self, values))
            }
        })
    }

    /// A bound on [`Block::index`].
    pub fn block_capacity(self) -> usize {
        self.data.blocks.len()
    }

    /// A bound on the indexes of arguments, instructions and metadata values, no two of which
    /// are equal.
    pub fn value_capacity(self) -> usize {
        self.data.values.len()
    }

    /// The edges between the blocks, as they are now.
    pub fn control_flow(self) -> ControlFlow {
        ControlFlow::new(self.data)
    }

    #[inline]
    pub(super) fn block(self, index: BlockIndex) -> Block {
        Block::new(self.data.stamp, index)
    }

    #[inline]
    pub(super) fn value(self, operand: Operand) -> Value {
        let stamp = self.data.stamp;
        match operand.kind() {
            OperandKind::Constant(id) => Value::Constant(self.cx.handle(id)),
            OperandKind::Instruction(index) => Instruction::new(stamp, index).into(),
            OperandKind::Argument(index) => Argument::new(stamp, index).into(),
            OperandKind::Metadata(index) => MetadataValue::new(stamp, index).into(),
            OperandKind::Block(index) => Block::new(stamp, index).into(),
        }
    }

    #[inline]
    pub(super) fn type_id(self, operand: Operand) -> Id {
        self.code().type_of(operand)
    }

    #[inline]
    pub(super) fn code(self) -> Code<'a> {
        Code { cx: self.cx, body: self.data }
    }

    /// The name of the global that `operand` is, or else nothing. This takes its module's lock.
    #[cold]
    pub(super) fn global_name(self, operand: Operand) -> Vec<u8> {
        let symbol = operand.as_constant().and_then(|id| self.cx.symbol(self.cx.handle(id)).ok());
        symbol.map_or_default(|symbol| symbol.name.to_vec())
    }

    /// Checks a handle, and gives what to store for it and its type.
    #[inline(always)]
    pub(super) fn typed_operand(self, value: Value) -> Result<(Operand, Id)> {
        match value {
            Value::Constant(constant) => {
                let id = self.cx.id(constant)?;
                Ok((Operand::constant(id), self.cx.type_id_of(id)))
            }
            Value::Instruction(instruction) if let Some((index, ty)) = self.placed(instruction) => {
                Ok((Operand::instruction(index), ty))
            }
            _ => self.other_typed_operand(value),
        }
    }

    /// The index and type of an instruction, if it is in one of this body's blocks.
    #[inline(always)]
    pub(super) fn placed(self, instruction: Instruction) -> Option<(InstructionIndex, Id)> {
        let index = instruction.index_in(self.data.stamp)?;
        let data = self.data.values.get(index)?;
        data.place.block().map(|_| (index, data.ty))
    }

    /// Two edits of one body share its stamp, so the entry is checked as well.
    fn other_typed_operand(self, value: Value) -> Result<(Operand, Id)> {
        let stamp = self.data.stamp;
        let index = match value {
            Value::Block(block) => {
                return Ok((Operand::block(self.block_index(block)?), Id::LABEL));
            }
            Value::Instruction(instruction) => instruction.index_in(stamp).map(Into::into),
            Value::Argument(argument) => argument.index_in(stamp),
            Value::Metadata(metadata) => metadata.index_in(stamp),
            Value::Constant(_) => None,
        };
        let entry = index.and_then(|index| Some((index, self.data.values.get(index)?)));
        let (index, data) = entry.ok_or_else(foreign_value)?;
        let operand = match (value, data.place) {
            (_, Place::ERASED) => return Err(ErrorKind::ErasedValue.into()),
            (Value::Argument(_), Place::ARGUMENT) => Operand::argument(index),
            (Value::Metadata(_), place) if place.is_metadata() => Operand::metadata(index),
            (Value::Instruction(_), Place::PLACEHOLDER | Place::VARIABLE_READ) => {
                Operand::instruction(index.assume_instruction())
            }
            (Value::Instruction(_), Place::RESOLVED) => {
                let target = self.data.resolved(Operand::instruction(index.assume_instruction()));
                return self.typed_operand(self.value(target));
            }
            _ => return Err(foreign_value()),
        };
        Ok((operand, data.ty))
    }

    #[inline]
    pub(super) fn block_index(self, block: Block) -> Result<BlockIndex> {
        match (block.index_in(self.data.stamp), self.data.blocks.get(BlockIndex::at(block.index())))
        {
            (Some(_), Some(data)) if data.is_erased => Err(ErrorKind::ErasedValue.into()),
            (Some(index), Some(_)) => Ok(index),
            _ => Err(foreign_value()),
        }
    }

    /// The index of an instruction that is in a block.
    #[inline(always)]
    pub(super) fn instruction_index(self, value: Value) -> Result<InstructionIndex> {
        if let Value::Instruction(instruction) = value
            && let Some((index, _)) = self.placed(instruction)
        {
            return Ok(index);
        }
        self.resolved_instruction_index(value)
    }

    #[cold]
    fn resolved_instruction_index(self, value: Value) -> Result<InstructionIndex> {
        let index = self.typed_operand(value)?.0.as_instruction();
        let index = index.filter(|&index| self.data.value(index).place.block().is_some());
        index.ok_or_else(|| super::invalid("the value is not an instruction"))
    }
}

impl LlvmContext {
    /// A function as an error message shows it. Call this with no module locked.
    pub(super) fn function_name(&self, function: Id) -> String {
        function_label(self.symbol(self.handle(function)).map_or(&[], |symbol| symbol.name))
    }
}

/// Errors name the function and the place.
impl BodyView<'_> {
    #[cold]
    pub(super) fn error_in(self, place: String, at: Option<Value>, cause: Error) -> Error {
        let function = self.cx.symbol(self.cx.handle(self.data.function));
        cause.in_body(function.map_or(&[], |symbol| symbol.name), &place, at)
    }

    #[cold]
    pub(super) fn error_in_block(self, block: BlockIndex, cause: Error) -> Error {
        self.error_in(self.data.describe_block(block), Some(self.block(block).into()), cause)
    }

    #[cold]
    pub(crate) fn error_at(self, instruction: InstructionIndex, cause: Error) -> Error {
        let at = self.value(Operand::instruction(instruction));
        self.error_in(self.data.describe_instruction(instruction), Some(at), cause)
    }

    /// Asks the rules that need the whole body. The caller may have the dominator tree already.
    pub(crate) fn check(self, flow: &ControlFlow, dominators: OnceCell<Dominators>) -> Result<()> {
        let name_of = |operand| self.global_name(operand);
        check_body(self.code(), flow, dominators, &name_of).map_err(
            |(culprit, cause)| match culprit {
                Culprit::Body => self.error_in("its body".into(), None, cause),
                Culprit::Block(block) => self.error_in_block(block, cause),
                Culprit::Instruction(index) => self.error_at(index, cause),
            },
        )
    }
}
