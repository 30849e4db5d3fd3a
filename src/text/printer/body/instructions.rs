//! Prints an instruction from its opcode to its last operand.

use super::Printer;
use crate::ir::body::{
    Alignment, Atomicity, BlockIndex, BodyData, Label, Operand, Operation, ValueData,
};
use crate::ir::node::Uniform;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::text::printer::constants::MOST_LISTED_LANES;
use crate::{OpFlags, Opcode};

impl<'a> Printer<'a> {
    #[inline]
    pub(super) fn write_operation(&mut self, body: &'a BodyData, instruction: &ValueData) {
        use Operation::*;
        self.write_opcode_and_flags(instruction);
        match body.operation(instruction) {
            Return(None) => self.put("void"),
            Return(Some(value)) | Resume(value) | Negate(value) | Freeze(value) => {
                self.write_typed_operand(body, value)
            }
            Branch(target) => self.write_label(body, "", target),
            ConditionalBranch { condition, then, otherwise } => {
                self.write_typed_operand(body, condition);
                self.write_label(body, ", ", then);
                self.write_label(body, ", ", otherwise);
            }
            Switch { value, default, cases } => {
                self.write_typed_operand(body, value);
                self.write_label(body, ", ", default);
                self.put(" [");
                for case in cases {
                    self.end_line();
                    self.put("    ");
                    self.write_typed_operand(body, case.value);
                    self.write_label(body, ", ", case.block());
                }
                self.put("\n  ]");
            }
            IndirectBranch { address, targets } => {
                self.write_typed_operand(body, address);
                self.put(", ");
                self.write_bracketed(body, Label::operands(targets));
            }
            Call(_) => self.write_call(body, instruction),
            Unreachable => {}
            CleanupReturn { pad, unwind } => {
                self.put("from ");
                self.write_operand(body, pad);
                self.write_unwind_target(body, unwind);
            }
            CatchReturn { pad, target } => {
                self.put("from ");
                self.write_operand(body, pad);
                self.write_label(body, " to ", target);
            }
            CatchSwitch { parent, handlers, unwind } => {
                self.write_within(body, parent, Label::operands(handlers));
                self.write_unwind_target(body, unwind);
            }
            Binary { left, right, .. } => self.write_pair(body, left, right),
            Cast { value, .. } => {
                self.write_typed_operand(body, value);
                self.put(" to ");
                self.write_type(instruction.ty);
            }
            IntCompare { predicate, left, right } => {
                self.write_word(predicate.keyword());
                self.write_pair(body, left, right);
            }
            FloatCompare { predicate, left, right } => {
                self.write_word(predicate.keyword());
                self.write_pair(body, left, right);
            }
            Select { condition, then, otherwise } => {
                self.write_typed_operands(body, &[condition, then, otherwise])
            }
            Phi(edges) => {
                self.write_type(instruction.ty);
                for (position, edge) in edges.iter().enumerate() {
                    self.put(if position == 0 { " [ " } else { ", [ " });
                    self.write_operand(body, edge.value);
                    self.put(", ");
                    self.write_operand(body, edge.block().into());
                    self.put(" ]");
                }
            }
            Alloca { ty, count, align } => {
                self.write_type(ty);
                if Id::small_int(32, 1).map(Operand::constant) != Some(count) {
                    self.write_next_operand(body, count);
                }
                self.write_access(None, align);
                if let Some(space @ 1..) = instruction.ty.address_space() {
                    self.put(", addrspace(");
                    self.put_number(space);
                    self.put(")");
                }
            }
            Load { pointer, align, atomic } => {
                self.write_type(instruction.ty);
                self.write_next_operand(body, pointer);
                self.write_access(atomic, align);
            }
            Store { value, pointer, align, atomic } => {
                self.write_typed_operand(body, value);
                self.write_next_operand(body, pointer);
                self.write_access(atomic, align);
            }
            GetElementPtr { source_type, base, indices } => {
                self.write_type(source_type);
                self.write_next_operand(body, base);
                indices.iter().for_each(|&index| self.write_next_operand(body, index));
            }
            Fence(atomic) => self.write_atomicity(atomic),
            CompareExchange { pointer, expected, new, align, success, failure } => {
                self.write_typed_operands(body, &[pointer, expected, new]);
                self.write_atomicity(success);
                self.put(" ");
                self.put(failure.keyword());
                self.write_access(None, align);
            }
            AtomicRmw { op, pointer, value, align, atomic } => {
                self.write_word(op.keyword());
                self.write_typed_operands(body, &[pointer, value]);
                self.write_access(Some(atomic), align);
            }
            VaArg(list) => {
                self.write_typed_operand(body, list);
                self.put(", ");
                self.write_type(instruction.ty);
            }
            ExtractElement { vector, index } => self.write_typed_operands(body, &[vector, index]),
            InsertElement { vector, element, index } => {
                self.write_typed_operands(body, &[vector, element, index])
            }
            ShuffleVector { left, right, mask } => {
                self.write_typed_operands(body, &[left, right]);
                self.put(", ");
                self.write_lane_choices(mask);
            }
            ExtractValue { aggregate, indices } => {
                self.write_typed_operand(body, aggregate);
                self.write_indices(indices);
            }
            InsertValue { aggregate, element, indices } => {
                self.write_typed_operands(body, &[aggregate, element]);
                self.write_indices(indices);
            }
            LandingPad { clauses } => self.write_landing_pad(body, instruction, clauses),
            CatchPad { parent, arguments } | CleanupPad { parent, arguments } => {
                self.write_within(body, parent, arguments)
            }
            DebugRecord(_) => unreachable!("a debug record is a statement of another form"),
        }
    }

    /// Ends in a space, unless nothing follows.
    #[inline]
    fn write_opcode_and_flags(&mut self, value: &ValueData) {
        let opcode = value.opcode;
        self.write_flags(value.flags & OpFlags::TAIL_KINDS);
        self.put(opcode.keyword());
        if matches!(opcode, Opcode::Unreachable | Opcode::Fence) {
            return;
        }
        self.put(" ");
        if value.is_atomic_load_or_store() {
            self.put("atomic ");
        }
        self.write_flags(value.flags - OpFlags::TAIL_KINDS - OpFlags::CLEANUP);
    }

    #[inline(always)]
    fn write_flags(&mut self, flags: OpFlags) {
        if !flags.is_empty() {
            flags.keywords().for_each(|keyword| self.write_word(keyword));
        }
    }

    fn write_word(&mut self, word: &str) {
        self.put(word);
        self.put(" ");
    }

    /// Two operands of one type.
    fn write_pair(&mut self, body: &'a BodyData, left: Operand, right: Operand) {
        self.write_typed_operand(body, left);
        self.put(", ");
        self.write_operand(body, right);
    }

    #[inline]
    fn write_next_operand(&mut self, body: &'a BodyData, operand: Operand) {
        self.put(", ");
        self.write_typed_operand(body, operand);
    }

    fn write_indices(&mut self, indices: &[u32]) {
        for &index in indices {
            self.put(", ");
            self.put_number(index);
        }
    }

    /// LLVM keeps the mask of a `shufflevector` as numbers, so it shows no `undef`, and no `splat`
    /// that is short enough to list.
    fn write_lane_choices(&mut self, mask: Id) {
        let (cx, ty) = (self.cx, self.cx.type_id_of(mask));
        let lanes = cx.vector_shape(ty).map_or(0, |shape| shape.lanes);
        let choice = |lane: u32| cx.int_value(cx.element_id(mask, lane.into()).ok()??)?.to_u64();
        self.write_type(ty);
        match cx.uniform_of(mask) {
            Some(Uniform::Zero) => return self.put(" zeroinitializer"),
            None if lanes > MOST_LISTED_LANES && cx.node(mask).tag() == Tag::Splat => {
                self.put(" ");
                return self.write_constant(mask);
            }
            None if (0..lanes).any(|lane| choice(lane).is_some()) => {}
            _ => return self.put(" poison"),
        }
        for lane in 0..lanes {
            self.put(if lane == 0 { " <i32 " } else { ", i32 " });
            match choice(lane) {
                Some(number) => self.put_number(number),
                None => self.put("poison"),
            }
            self.flush_if_full();
        }
        self.put(">");
    }

    #[inline]
    fn write_access(&mut self, atomic: Option<Atomicity>, align: Alignment) {
        if let Some(atomic) = atomic {
            self.write_atomicity(atomic);
        }
        self.put(", align ");
        self.put_number(align.bytes());
    }

    fn write_atomicity(&mut self, Atomicity { ordering, scope }: Atomicity) {
        let scope = self.cx.name(scope);
        if !scope.is_empty() {
            self.put(" syncscope(");
            self.put_quoted(scope);
            self.put(")");
        }
        self.put(" ");
        self.put(ordering.keyword());
    }

    fn write_within(&mut self, body: &'a BodyData, parent: Operand, list: &[Operand]) {
        self.put("within ");
        self.write_operand(body, parent);
        self.put(" ");
        self.write_bracketed(body, list);
    }

    fn write_unwind_target(&mut self, body: &'a BodyData, target: Option<BlockIndex>) {
        match target {
            Some(target) => self.write_label(body, " unwind ", target),
            None => self.put(" unwind to caller"),
        }
    }

    fn write_landing_pad(&mut self, body: &'a BodyData, pad: &ValueData, clauses: &[Operand]) {
        self.write_type(pad.ty);
        if pad.flags.contains(OpFlags::CLEANUP) {
            self.put("\n          cleanup");
        }
        for &clause in clauses {
            let is_filter = self.cx.array_shape(self.operand_type(body, clause)).is_some();
            self.put(if is_filter { "\n          filter " } else { "\n          catch " });
            self.write_typed_operand(body, clause);
        }
    }
}
