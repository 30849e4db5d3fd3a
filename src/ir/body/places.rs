//! What an error calls a block or an instruction.

use super::{BlockIndex, BodyData, InstructionIndex, PerBlock, PerValue};
use crate::ir::escape::name_for_message;

/// Where each block is in its body, and each instruction in its block, for describing many of them.
pub(crate) struct Positions {
    blocks: PerBlock<usize>,
    instructions: PerValue<usize>,
}

impl BodyData {
    pub(crate) fn positions(&self) -> Positions {
        let mut blocks: PerBlock<_> = vec![0; self.blocks.len()].into();
        let mut instructions: PerValue<_> = vec![0; self.values.len()].into();
        for (position, block) in self.block_order().enumerate() {
            blocks[block] = position;
            self.instructions(block).zip(0..).for_each(|(index, at)| instructions[index] = at);
        }
        Positions { blocks, instructions }
    }

    pub(crate) fn describe_block(&self, block: BlockIndex) -> String {
        self.describe_block_among(block, None)
    }

    pub(crate) fn describe_instruction(&self, index: InstructionIndex) -> String {
        self.describe_instruction_among(index, None)
    }

    fn describe_block_among(&self, block: BlockIndex, known: Option<&Positions>) -> String {
        let search = || self.block_order().position(|other| other == block);
        match self.names.get(self.block(block).name) {
            [] => match known.map(|known| known.blocks[block]).or_else(search) {
                Some(position) => format!("unnamed block {}", position + 1),
                None => "an erased block".into(),
            },
            name => format!("block {}", name_for_message("%", name)),
        }
    }

    pub(crate) fn describe_instruction_among(
        &self,
        index: InstructionIndex,
        known: Option<&Positions>,
    ) -> String {
        let value = self.value(index);
        let (opcode, block) = (value.opcode, value.block());
        let place = self.describe_block_among(block, known);
        match self.names.get(value.name) {
            [] => {
                let search =
                    || self.instructions(block).take_while(|&other| other != index).count();
                let position = known.map_or_else(search, |known| known.instructions[index]);
                format!("`{opcode}` (instruction {} of {place})", position + 1)
            }
            name => format!("`{} = {opcode}` in {place}", name_for_message("%", name)),
        }
    }
}
