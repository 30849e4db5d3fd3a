//! The record of each instruction.

use super::BodyWriter;
use super::layouts::{self, EXPLICIT_TYPE};
use crate::bitcode::codes::function;
use crate::bitcode::stream::{Abbreviation, signed};
use crate::ir::body::{DETAIL_HAS_UNWIND, MemoryBits, Operand, OperandKind, ValueData};
use crate::store::Id;
use crate::{OpFlags, Opcode, Shape};

/// Goes before a bundle's input that is metadata.
const BUNDLED_METADATA: u64 = 1 << 31;

/// The optional flags of an instruction or a constant expression, as its record has them.
#[inline]
pub(in crate::bitcode) fn flag_bits(opcode: Opcode, flags: OpFlags) -> u64 {
    use OpFlags as F;
    if flags.is_empty() {
        return 0;
    }
    #[rustfmt::skip]
    let order: &[OpFlags] = match opcode {
        Opcode::GetElementPtr => &[F::INBOUNDS, F::NUSW, F::NUW],
        _ if flags.intersects(F::FAST) => {
            // No flag has the first bit any longer.
            &[F::all(), F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC]
        }
        _ if flags.intersects(F::EXACT | F::DISJOINT | F::NNEG | F::SAMESIGN) => return 1,
        _ => &[F::NUW, F::NSW],
    };
    order.iter().rfold(0, |bits, flag| bits << 1 | u64::from(flags.contains(*flag)))
}

impl<'a> BodyWriter<'_, 'a> {
    #[inline(always)]
    pub(super) fn write_instruction(&mut self, value: &'a ValueData) {
        let (words, opcode) = (self.body.operand_words(value), value.opcode);
        self.writer.record.clear();
        match opcode {
            Opcode::Load => {
                self.typed(words[0]);
                self.push_type(value.ty);
                self.finish_access(value, layouts::LOAD, function::ATOMIC_LOAD);
            }
            Opcode::Store => {
                self.typed(words[1]);
                self.typed(words[0]);
                self.finish_access(value, layouts::STORE, function::ATOMIC_STORE);
            }
            Opcode::GetElementPtr => {
                self.push(flag_bits(opcode, value.flags));
                self.push_type(self.body.trailer_id(value, 0));
                words.iter().for_each(|word| self.typed(*word));
                self.finish(layouts::GEP);
            }
            Opcode::Alloca => self.write_alloca(value, words[0]),
            Opcode::Br if let [target] = *words => {
                self.absolute(target);
                self.finish(layouts::JUMP);
            }
            Opcode::Br => {
                self.absolute(words[1]);
                self.absolute(words[2]);
                self.relative(words[0]);
                self.finish(layouts::BRANCH);
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.write_call(value, words),
            Opcode::ICmp | Opcode::FCmp => {
                self.typed(words[0]);
                self.relative(words[1]);
                self.push(value.detail);
                self.push_flags(value);
                self.finish(layouts::COMPARE);
            }
            Opcode::Phi => {
                self.push_type(value.ty);
                for &[incoming, block] in words.as_chunks().0 {
                    let number = self.number(Operand(incoming));
                    self.push(signed(i64::from(self.next_value) - i64::from(number)));
                    self.absolute(block);
                }
                self.push_flags(value);
                self.finish(layouts::PHI);
            }
            _ if matches!(opcode.shape(), Shape::IntBinary | Shape::FloatBinary) => {
                self.typed(words[0]);
                self.relative(words[1]);
                self.finish_operator(value, layouts::BINARY, layouts::FLAGGED_BINARY);
            }
            _ if opcode.shape() == Shape::Cast => {
                self.typed(words[0]);
                self.push_type(value.ty);
                self.finish_operator(value, layouts::CAST, layouts::FLAGGED_CAST);
            }
            _ => self.write_less_common(value, words),
        }
    }

    #[inline(never)]
    fn write_less_common(&mut self, value: &'a ValueData, words: &'a [u32]) {
        let (opcode, memory) = (value.opcode, MemoryBits(value.immediate));
        let has = |flag| value.flags.contains(flag);
        let mut code = opcode.bitcode().into();
        match opcode {
            Opcode::Ret | Opcode::Resume | Opcode::Freeze | Opcode::ExtractElement => {
                self.all_typed(words)
            }
            Opcode::FNeg => {
                self.all_typed(words);
                self.push(std::mem::replace(&mut code, function::UNARY));
                self.push_flags(value);
            }
            Opcode::Select => {
                self.operands([(words[1], true), (words[2], false), (words[0], true)]);
                self.push_flags(value);
            }
            Opcode::InsertElement => {
                self.operands([(words[0], true), (words[1], false), (words[2], true)])
            }
            Opcode::ShuffleVector => {
                self.operands([(words[0], true), (words[1], false), (words[2], false)])
            }
            Opcode::ExtractValue | Opcode::InsertValue => {
                self.all_typed(words);
                let trailer = self.body.trailer(value);
                trailer[1..=trailer[0] as usize].iter().for_each(|index| self.push(*index));
            }
            Opcode::Switch | Opcode::IndirectBr | Opcode::VaArg => {
                let ty = self.type_of(Operand(words[0]));
                self.push(ty);
                self.operands([(words[0], false)]);
                self.all_absolute(&words[1..]);
                if opcode == Opcode::VaArg {
                    self.push_type(value.ty);
                }
            }
            Opcode::Fence => self.push_ordering(value),
            Opcode::CmpXchg => {
                self.operands([(words[0], true), (words[1], true), (words[2], false)]);
                self.push(has(OpFlags::VOLATILE));
                self.push_ordering(value);
                self.push(memory.failure_ordering());
                self.push(has(OpFlags::WEAK));
                self.push(alignment(value));
            }
            Opcode::AtomicRmw => {
                self.all_typed(words);
                self.push(value.detail);
                self.push(has(OpFlags::VOLATILE));
                self.push_ordering(value);
                self.push(alignment(value));
            }
            Opcode::LandingPad => {
                self.push_type(value.ty);
                self.push(has(OpFlags::CLEANUP));
                self.push(value.operand_count);
                for &clause in words {
                    let ty = self.writer.cx.type_id_of(Id::from_word(clause));
                    let is_filter = self.writer.cx.array_shape(ty).is_some();
                    self.push(is_filter);
                    self.all_typed(&[clause]);
                }
            }
            Opcode::CleanupRet | Opcode::CatchRet => {
                self.operands([(words[0], false)]);
                self.all_absolute(&words[1..]);
            }
            Opcode::CatchPad | Opcode::CleanupPad => {
                self.operands([(words[0], false)]);
                self.push(value.operand_count - 1);
                self.all_typed(&words[1..]);
            }
            Opcode::CatchSwitch => {
                let (unwind, handlers) =
                    words[1..].split_at(usize::from(value.detail & DETAIL_HAS_UNWIND != 0));
                self.operands([(words[0], false)]);
                self.push(handlers.len() as u64);
                self.all_absolute(handlers);
                self.all_absolute(unwind);
            }
            _ => debug_assert_eq!(opcode, Opcode::Unreachable),
        }
        let (out, record) = (&mut self.writer.out, &self.writer.record);
        if !(out.try_short(layouts::RETURN, code, record)
            || out.try_short(layouts::UNREACHABLE, code, record)
            || out.try_short(layouts::EXTRACT_VALUE, code, record))
        {
            out.record(code, record);
        }
    }

    fn write_alloca(&mut self, value: &ValueData, count: u32) {
        const HAS_ALLOCATED_TYPE: u64 = 1 << 6;
        let (align, has) = (alignment(value), |flag| u64::from(value.flags.contains(flag)));
        let flags =
            has(OpFlags::INALLOCA) << 5 | HAS_ALLOCATED_TYPE | has(OpFlags::SWIFTERROR) << 7;
        let record = [
            self.writer.types.number(self.body.trailer_id(value, 0)),
            self.type_of(Operand(count)),
            self.number(Operand(count)).into(),
            align & 31 | flags | align >> 5 << 8,
            value.ty.address_space().unwrap_or(0).into(),
        ];
        self.out().short(layouts::ALLOCA, &record);
    }

    fn write_call(&mut self, value: &'a ValueData, words: &'a [u32]) {
        let (cx, function_type) = (self.writer.cx, self.body.trailer_id(value, 0));
        let (arguments, mut rest) = words.split_at(self.body.trailer(value)[2] as usize);
        if value.has_bundles() {
            self.write_bundles(value, &mut rest);
        }
        let (blocks, callee) = rest.split_at(rest.len() - 1);
        let attributes = self.writer.attributes.number(cx, self.body.trailer_id(value, 1));
        self.push(attributes);
        let convention = u64::from(value.immediate);
        match value.opcode {
            Opcode::Invoke => {
                const HAS_FUNCTION_TYPE: u64 = 1 << 13;
                self.push(convention | HAS_FUNCTION_TYPE);
                self.all_absolute(blocks);
            }
            Opcode::CallBr => {
                self.push(convention << 1 | EXPLICIT_TYPE);
                self.all_absolute(&blocks[..1]);
                self.push(blocks.len() as u64 - 1);
                self.all_absolute(&blocks[1..]);
            }
            _ => {
                let any = |flags| u64::from(value.flags.intersects(flags));
                let tail = any(OpFlags::TAIL | OpFlags::MUSTTAIL)
                    | any(OpFlags::MUSTTAIL) << 14
                    | any(OpFlags::NOTAIL) << 16;
                self.push(tail | convention << 1 | EXPLICIT_TYPE | any(OpFlags::FAST) << 17);
                self.push_flags(value);
            }
        }
        self.push_type(function_type);
        self.typed(callee[0]);
        let parameters = cx.function_shape(function_type).map_or(0, |shape| shape.1.len());
        let (fixed, variadic) = arguments.split_at(parameters);
        fixed.iter().for_each(|argument| self.relative(*argument));
        self.all_typed(variadic);
        let (out, record, code) =
            (&mut self.writer.out, &self.writer.record, value.opcode.bitcode().into());
        if !out.try_short(layouts::PLAIN_CALL, code, record)
            && !out.try_short(layouts::CALL, code, record)
        {
            out.record(code, record);
        }
    }

    /// Each bundle is a record before its call. This takes their inputs off `words`.
    fn write_bundles(&mut self, call: &'a ValueData, words: &mut &'a [u32]) {
        let trailer = self.body.trailer(call);
        for &[tag, length] in trailer[4..][..2 * trailer[3] as usize].as_chunks().0 {
            let tag = self.writer.bundle_tags.number(self.writer.cx.name(Id::from_word(tag)));
            self.push(tag);
            for &input in words.split_off(..length as usize).unwrap_or_default() {
                if let OperandKind::Metadata(_) = Operand(input).kind() {
                    self.push(BUNDLED_METADATA);
                    self.operands([(input, false)]);
                } else {
                    self.all_typed(&[input]);
                }
            }
            self.writer.out.record(function::OPERAND_BUNDLE, &self.writer.record);
            self.writer.record.clear();
        }
    }

    #[inline(always)]
    fn finish(&mut self, layout: Abbreviation<'_>) {
        self.writer.out.short(layout, &self.writer.record);
    }

    #[inline(always)]
    fn finish_operator(
        &mut self,
        value: &ValueData,
        plain: Abbreviation<'_>,
        flagged: Abbreviation<'_>,
    ) {
        self.push(value.opcode.bitcode());
        if value.flags.is_empty() {
            return self.finish(plain);
        }
        self.push_flags(value);
        self.finish(flagged);
    }

    #[inline(always)]
    fn finish_access(&mut self, value: &ValueData, plain: Abbreviation<'_>, atomic_code: u32) {
        self.push(alignment(value));
        self.push(value.flags.contains(OpFlags::VOLATILE));
        if MemoryBits(value.immediate).ordering() == 0 {
            return self.finish(plain);
        }
        self.push_ordering(value);
        self.writer.out.record(atomic_code, &self.writer.record);
    }

    #[inline(always)]
    fn push(&mut self, operand: impl Into<u64>) {
        self.writer.record.push(operand.into());
    }

    #[inline(always)]
    fn push_type(&mut self, ty: Id) {
        let number = self.writer.types.number(ty);
        self.push(number);
    }

    #[inline(always)]
    fn push_flags(&mut self, value: &ValueData) {
        if let bits @ 1.. = flag_bits(value.opcode, value.flags) {
            self.push(bits);
        }
    }

    /// The ordering and the sync scope.
    fn push_ordering(&mut self, value: &ValueData) {
        let scope =
            self.writer.sync_scopes.number(self.writer.cx.name(self.body.trailer_id(value, 0)));
        self.push(MemoryBits(value.immediate).ordering());
        self.push(scope);
    }

    #[inline(always)]
    fn absolute(&mut self, word: u32) {
        self.push(self.number(Operand(word)));
    }

    /// The distance back to a value whose type the reader knows. For a later value it wraps.
    #[inline(always)]
    fn relative(&mut self, word: u32) {
        self.push(self.next_value.wrapping_sub(self.number(Operand(word))));
    }

    /// As [`Self::relative`], and the type too unless the reader has met the value.
    #[inline(always)]
    fn typed(&mut self, word: u32) {
        let number = self.number(Operand(word));
        self.push(self.next_value.wrapping_sub(number));
        if number >= self.next_value {
            self.push_type_of(word);
        }
    }

    #[cold]
    fn push_type_of(&mut self, word: u32) {
        let ty = self.type_of(Operand(word));
        self.push(ty);
    }

    #[inline(never)]
    fn all_typed(&mut self, words: &[u32]) {
        for &word in words {
            self.has_stray_metadata |= matches!(Operand(word).kind(), OperandKind::Metadata(_));
            self.typed(word);
        }
    }

    #[inline(never)]
    fn all_absolute(&mut self, words: &[u32]) {
        words.iter().for_each(|word| self.absolute(*word));
    }

    /// Each operand with whether it is [typed](Self::typed).
    fn operands<const N: usize>(&mut self, operands: [(u32, bool); N]) {
        for (word, is_typed) in operands {
            if is_typed { self.all_typed(&[word]) } else { self.relative(word) }
        }
    }
}

/// One more than the logarithm.
#[inline(always)]
fn alignment(value: &ValueData) -> u64 {
    u64::from(MemoryBits(value.immediate).align().ilog2()) + 1
}
