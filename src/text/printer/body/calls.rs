//! Prints what follows the opcode and flags of `call`, `invoke` and `callbr`.

use super::Printer;
use crate::ir::body::{BodyData, Operand, ValueData};
use crate::store::Id;
use crate::{CallingConvention, OpFlags, Opcode};

impl<'a> Printer<'a> {
    pub(super) fn write_call(&mut self, body: &'a BodyData, call: &ValueData) {
        let (cx, words, trailer) = (self.cx, body.operand_words(call), body.trailer(call));
        let (function_type, sets) =
            (Id::from_word(trailer[0]), cx.attribute_sets_of(Id::from_word(trailer[1])));
        let (arguments, rest) = words.split_at(trailer[2] as usize);
        let (mut rest, callee) = (&rest[..rest.len() - 1], Operand(rest[rest.len() - 1]));
        let is_variadic = |ty| matches!(cx.function_shape(ty), Some((_, _, true)));

        if call.immediate != 0
            && let Some(convention) = CallingConvention::from_number(call.immediate.into())
        {
            self.write_calling_convention(convention);
            self.put(" ");
        }
        self.write_set_between("", sets.result_id(), " ");
        let space = self.operand_type(body, callee).address_space().unwrap_or_default();
        if (space != 0 || self.program_address_space != 0) && call.opcode != Opcode::CallBr {
            self.put("addrspace(");
            self.put_number(space);
            self.put(") ");
        }
        self.write_type(if is_variadic(function_type) { function_type } else { call.ty });
        self.put(" ");
        self.write_operand(body, callee);
        self.put("(");
        for (position, &word) in arguments.iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            self.write_type(self.operand_type(body, Operand(word)));
            self.put(" ");
            self.write_set_between("", sets.parameter_id(position), " ");
            self.write_operand(body, Operand(word));
        }
        if call.flags.contains(OpFlags::MUSTTAIL) && is_variadic(body.function_type) {
            self.put(if arguments.is_empty() { "..." } else { ", ..." });
        }
        self.put(")");
        if !sets.function_id().is_none() {
            self.put(" ");
            self.write_attribute_group(sets.function_id());
        }
        if call.has_bundles() {
            rest = self.write_bundles(body, &trailer[4..][..2 * trailer[3] as usize], rest);
        }
        if let [next, others @ ..] = rest {
            self.put("\n          to ");
            self.write_typed_operand(body, Operand(*next));
            if call.opcode == Opcode::Invoke {
                self.put(" unwind ");
                self.write_typed_operands(body, others);
            } else {
                self.put(" ");
                self.write_bracketed(body, others);
            }
        }
    }

    /// Takes each bundle's inputs from `words`, and gives what is left.
    fn write_bundles<'w>(
        &mut self,
        body: &'a BodyData,
        table: &[u32],
        mut words: &'w [u32],
    ) -> &'w [u32] {
        for (position, &[tag, length]) in table.as_chunks().0.iter().enumerate() {
            let inputs;
            (inputs, words) = words.split_at(length as usize);
            self.put(if position == 0 { " [ " } else { ", " });
            self.put_quoted(self.cx.name(Id::from_word(tag)));
            self.put("(");
            self.write_typed_operands(body, inputs);
            self.put(")");
        }
        self.put(" ]");
        words
    }
}
