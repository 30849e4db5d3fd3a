//! Prints an instruction from its opcode to its last operand.

use super::Printer;
use crate::ir::body::{BodyData, DETAIL_HAS_UNWIND, MemoryBits, Operand, ValueData};
use crate::ir::node::Uniform;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::text::printer::constants::MOST_LISTED_LANES;
use crate::{AtomicOrdering, FloatPredicate, IntPredicate, OpFlags, Opcode, RmwOp, Shape};

impl<'a> Printer<'a> {
    #[inline]
    pub(super) fn write_operation(&mut self, body: &'a BodyData, value: &ValueData) {
        let (opcode, words) = (value.opcode, body.operand_words(value));
        self.write_opcode_and_flags(value);
        match opcode {
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.write_call(body, value),
            Opcode::Alloca => self.write_alloca(body, value),
            Opcode::GetElementPtr => {
                self.write_type(body.trailer_id(value, 0));
                self.put(", ");
                self.write_typed_operands(body, words);
            }
            Opcode::Phi => {
                self.write_type(value.ty);
                for (position, &[incoming, block]) in words.as_chunks().0.iter().enumerate() {
                    self.put(if position == 0 { " [ " } else { ", [ " });
                    self.write_operand(body, Operand(incoming));
                    self.put(", ");
                    self.write_operand(body, Operand(block));
                    self.put(" ]");
                }
            }
            Opcode::ExtractValue | Opcode::InsertValue => {
                self.write_typed_operands(body, words);
                let trailer = body.trailer(value);
                for &index in &trailer[1..=trailer[0] as usize] {
                    self.put(", ");
                    self.put_number(index);
                }
            }
            Opcode::ShuffleVector => {
                self.write_typed_operands(body, &words[..2]);
                self.put(", ");
                self.write_lane_choices(Id::from_word(words[2]));
            }
            Opcode::VaArg => {
                self.write_typed_operands(body, words);
                self.put(", ");
                self.write_type(value.ty);
            }
            _ => match opcode.shape() {
                Shape::Memory => self.write_access(body, value),
                Shape::Terminator => self.write_terminator(body, value),
                Shape::Pad => self.write_pad(body, value),
                Shape::IntBinary | Shape::FloatBinary | Shape::Compare => {
                    self.write_pair(body, value)
                }
                Shape::Cast => {
                    self.write_typed_operands(body, words);
                    self.put(" to ");
                    self.write_type(value.ty);
                }
                _ => self.write_typed_operands(body, words),
            },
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
        if matches!(opcode, Opcode::Load | Opcode::Store)
            && MemoryBits(value.immediate).ordering() != 0
        {
            self.put("atomic ");
        }
        self.write_flags(value.flags - OpFlags::TAIL_KINDS - OpFlags::CLEANUP);
    }

    #[inline(always)]
    fn write_flags(&mut self, flags: OpFlags) {
        if !flags.is_empty() {
            flags.keywords().for_each(|keyword| self.write_word(Some(keyword)));
        }
    }

    fn write_word(&mut self, word: Option<&str>) {
        if let Some(word) = word {
            self.put(word);
            self.put(" ");
        }
    }

    #[inline]
    fn write_pair(&mut self, body: &'a BodyData, value: &ValueData) {
        let (detail, words) = (value.detail, body.operand_words(value));
        match value.opcode {
            Opcode::ICmp => {
                self.write_word(IntPredicate::from_index(detail).map(IntPredicate::keyword))
            }
            Opcode::FCmp => {
                self.write_word(FloatPredicate::from_index(detail).map(FloatPredicate::keyword))
            }
            _ => {}
        }
        self.write_typed_operand(body, Operand(words[0]));
        self.put(", ");
        self.write_operand(body, Operand(words[1]));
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

    fn write_alloca(&mut self, body: &'a BodyData, alloca: &ValueData) {
        self.write_type(body.trailer_id(alloca, 0));
        let count = Operand(body.operand_words(alloca)[0]);
        if Id::small_int(32, 1).map(Operand::constant) != Some(count) {
            self.put(", ");
            self.write_typed_operand(body, count);
        }
        self.put(", align ");
        self.put_number(MemoryBits(alloca.immediate).align());
        if let Some(space @ 1..) = alloca.ty.address_space() {
            self.put(", addrspace(");
            self.put_number(space);
            self.put(")");
        }
    }

    #[inline]
    fn write_access(&mut self, body: &'a BodyData, value: &ValueData) {
        let bits = MemoryBits(value.immediate);
        match value.opcode {
            Opcode::Load => {
                self.write_type(value.ty);
                self.put(", ");
            }
            Opcode::AtomicRmw => {
                self.write_word(RmwOp::from_index(value.detail).map(RmwOp::keyword))
            }
            _ => {}
        }
        self.write_typed_operands(body, body.operand_words(value));
        if bits.ordering() != 0 {
            self.write_orderings(body.trailer_id(value, 0), bits);
        }
        if value.opcode != Opcode::Fence {
            self.put(", align ");
            self.put_number(bits.align());
        }
    }

    fn write_orderings(&mut self, scope: Id, bits: MemoryBits) {
        let scope = self.cx.name(scope);
        if !scope.is_empty() {
            self.put(" syncscope(");
            self.put_quoted(scope);
            self.put(")");
        }
        let orderings = [bits.ordering(), bits.failure_ordering()];
        for ordering in orderings.into_iter().filter_map(AtomicOrdering::from_index) {
            self.put(" ");
            self.put(ordering.keyword());
        }
    }

    fn write_terminator(&mut self, body: &'a BodyData, value: &ValueData) {
        match (value.opcode, body.operand_words(value)) {
            (Opcode::Ret, []) => self.put("void"),
            (Opcode::Switch, words) => {
                self.write_typed_operands(body, &words[..2]);
                self.put(" [");
                for case in words[2..].as_chunks::<2>().0 {
                    self.end_line();
                    self.put("    ");
                    self.write_typed_operands(body, case);
                }
                self.put("\n  ]");
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.write_typed_operand(body, Operand(*address));
                self.put(", ");
                self.write_bracketed(body, targets);
            }
            (Opcode::CatchSwitch, [parent, blocks @ ..]) => {
                let (unwind, handlers) =
                    blocks.split_at(usize::from(value.detail & DETAIL_HAS_UNWIND != 0));
                self.write_within(body, *parent, handlers);
                self.write_unwind_target(body, unwind);
            }
            (Opcode::CatchRet, [pad, target @ ..]) => {
                self.put("from ");
                self.write_operand(body, Operand(*pad));
                self.put(" to ");
                self.write_typed_operands(body, target);
            }
            (Opcode::CleanupRet, [pad, unwind @ ..]) => {
                self.put("from ");
                self.write_operand(body, Operand(*pad));
                self.write_unwind_target(body, unwind);
            }
            (_, words) => self.write_typed_operands(body, words),
        }
    }

    fn write_within(&mut self, body: &'a BodyData, parent: u32, list: &[u32]) {
        self.put("within ");
        self.write_operand(body, Operand(parent));
        self.put(" ");
        self.write_bracketed(body, list);
    }

    fn write_unwind_target(&mut self, body: &'a BodyData, target: &[u32]) {
        self.put(if target.is_empty() { " unwind to caller" } else { " unwind " });
        self.write_typed_operands(body, target);
    }

    fn write_pad(&mut self, body: &'a BodyData, pad: &ValueData) {
        let words = body.operand_words(pad);
        if pad.opcode != Opcode::LandingPad {
            return self.write_within(body, words[0], &words[1..]);
        }
        self.write_type(pad.ty);
        if pad.flags.contains(OpFlags::CLEANUP) {
            self.put("\n          cleanup");
        }
        for clause in body.operands(pad) {
            let is_filter = self.cx.array_shape(self.operand_type(body, clause)).is_some();
            self.put(if is_filter { "\n          filter " } else { "\n          catch " });
            self.write_typed_operand(body, clause);
        }
    }
}
