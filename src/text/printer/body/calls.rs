//! Prints what follows the opcode and flags of `call`, `invoke` and `callbr`.

use super::Printer;
use crate::ir::body::{Abi, BodyData, Bundles, CallSite, Exits, Label, ValueData};
use crate::{CallingConvention, OpFlags, Opcode};

impl<'a> Printer<'a> {
    #[inline(never)]
    pub(super) fn write_call(&mut self, body: &'a BodyData, call: &ValueData) {
        let CallSite { callee, abi, arguments, bundles, exits, .. } = body.call_site(call);
        let Abi { function_type, convention, attributes } = abi;
        let (cx, sets) = (self.cx, self.cx.attribute_sets_of(attributes));
        let is_variadic = |ty| matches!(cx.function_shape(ty), Some((_, _, true)));

        if convention != CallingConvention::C {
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
        for (position, &argument) in arguments.iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            self.write_type(self.operand_type(body, argument));
            self.put(" ");
            self.write_set_between("", sets.parameter_id(position), " ");
            self.write_operand(body, argument);
        }
        if call.flags.contains(OpFlags::MUSTTAIL) && is_variadic(body.function_type) {
            self.put(if arguments.is_empty() { "..." } else { ", ..." });
        }
        self.put(")");
        if !sets.function_id().is_none() {
            self.put(" ");
            self.write_attribute_group(sets.function_id());
        }
        if !bundles.is_empty() {
            self.write_bundles(body, bundles);
        }
        match exits {
            Exits::Call => {}
            Exits::Invoke { normal, unwind } => {
                self.write_label(body, "\n          to ", normal);
                self.write_label(body, " unwind ", unwind);
            }
            Exits::CallBranch { fallthrough, targets } => {
                self.write_label(body, "\n          to ", fallthrough);
                self.put(" ");
                self.write_bracketed(body, Label::operands(targets));
            }
        }
    }

    fn write_bundles(&mut self, body: &'a BodyData, bundles: Bundles<'_>) {
        for (position, (tag, inputs)) in bundles.iter().enumerate() {
            self.put(if position == 0 { " [ " } else { ", " });
            self.put_quoted(self.cx.name(tag));
            self.put("(");
            self.write_typed_operands(body, inputs);
            self.put(")");
        }
        self.put(" ]");
    }
}
