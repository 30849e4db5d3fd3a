//! What an error calls a block or an instruction.

use super::{BlockIndex, BodyData, InstructionIndex};
use crate::ir::escape::name_for_message;

impl BodyData {
    pub(crate) fn describe_block(&self, block: BlockIndex) -> String {
        match self.names.get(self.block(block).name) {
            [] => match self.block_order().position(|other| other == block) {
                Some(position) => format!("unnamed block {}", position + 1),
                None => "an erased block".into(),
            },
            name => format!("block {}", name_for_message("%", name)),
        }
    }

    pub(crate) fn describe_instruction(&self, index: InstructionIndex) -> String {
        let value = self.value(index);
        let (opcode, block) = (value.opcode, value.block());
        let place = self.describe_block(block);
        match self.names.get(value.name) {
            [] => {
                let position = self.instructions(block).take_while(|&other| other != index);
                format!("`{opcode}` (instruction {} of {place})", position.count() + 1)
            }
            name => format!("`{} = {opcode}` in {place}", name_for_message("%", name)),
        }
    }
}
