//! The record of each instruction.

use super::BodyWriter;
use super::layouts::{self, EXPLICIT_TYPE};
use crate::bitcode::codes::function;
use crate::bitcode::stream::{Abbreviation, signed};
use crate::ir::body::{
    Alignment, Atomicity, BlockIndex, Bundles, CallSite, Exits, Label, Operand, Operation,
    ValueData,
};
use crate::store::Id;
use crate::{OpFlags, Opcode};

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
    pub(super) fn write_instruction(&mut self, instruction: &'a ValueData) {
        use Operation::*;
        self.writer.record.clear();
        let (ty, has) = (instruction.ty, |flag| instruction.flags.contains(flag));
        match self.body.operation(instruction) {
            Load { pointer, align, atomic } => {
                self.typed(pointer);
                self.push_type(ty);
                self.push_access(instruction, align);
                self.finish_access(atomic, layouts::LOAD, function::ATOMIC_LOAD);
            }
            Store { value, pointer, align, atomic } => {
                self.typed(pointer);
                self.typed(value);
                self.push_access(instruction, align);
                self.finish_access(atomic, layouts::STORE, function::ATOMIC_STORE);
            }
            GetElementPtr { source_type, base, indices } => {
                self.push(flag_bits(Opcode::GetElementPtr, instruction.flags));
                self.push_type(source_type);
                self.typed(base);
                indices.iter().for_each(|&index| self.typed(index));
                self.finish(layouts::GEP);
            }
            Alloca { ty, count, align } => self.write_alloca(instruction, ty, count, align),
            Branch(target) => {
                self.push_block(target);
                self.finish(layouts::JUMP);
            }
            ConditionalBranch { condition, then, otherwise } => {
                self.push_block(then);
                self.push_block(otherwise);
                self.relative(condition);
                self.finish(layouts::BRANCH);
            }
            Call(call) => self.write_call(instruction, call),
            IntCompare { predicate, left, right } => {
                self.write_comparison(instruction, predicate as u8, left, right)
            }
            FloatCompare { predicate, left, right } => {
                self.write_comparison(instruction, predicate as u8, left, right)
            }
            Phi(edges) => {
                self.push_type(ty);
                for edge in edges {
                    let number = self.number(edge.value);
                    self.push(signed(i64::from(self.next_value) - i64::from(number)));
                    self.push_block(edge.block());
                }
                self.push_flags(instruction);
                self.finish(layouts::PHI);
            }
            Binary { left, right, .. } => {
                self.typed(left);
                self.relative(right);
                self.finish_operator(instruction, layouts::BINARY, layouts::FLAGGED_BINARY);
            }
            Cast { value, .. } => {
                self.typed(value);
                self.push_type(ty);
                self.finish_operator(instruction, layouts::CAST, layouts::FLAGGED_CAST);
            }
            Unreachable | Return(None) => self.finish_rare(instruction),
            Return(Some(value)) | Resume(value) | Freeze(value) => {
                self.all_typed(&[value]).finish_rare(instruction)
            }
            Negate(value) => {
                self.all_typed(&[value]).push(instruction.opcode.bitcode());
                self.push_flags(instruction);
                self.writer.out.record(function::UNARY, &self.writer.record);
            }
            Select { condition, then, otherwise } => {
                self.all_typed(&[then]).all_relative(&[otherwise]).all_typed(&[condition]);
                self.push_flags(instruction);
                self.finish_rare(instruction);
            }
            ExtractElement { vector, index } => {
                self.all_typed(&[vector, index]).finish_rare(instruction)
            }
            InsertElement { vector, element, index } => {
                self.all_typed(&[vector]).all_relative(&[element]).all_typed(&[index]);
                self.finish_rare(instruction);
            }
            ShuffleVector { left, right, mask } => {
                self.all_typed(&[left]).all_relative(&[right, Operand::constant(mask)]);
                self.finish_rare(instruction);
            }
            ExtractValue { aggregate, indices } => {
                self.all_typed(&[aggregate]).all_plain(indices).finish_rare(instruction)
            }
            InsertValue { aggregate, element, indices } => {
                self.all_typed(&[aggregate, element]).all_plain(indices).finish_rare(instruction)
            }
            Switch { value, default, cases } => {
                self.type_then_value(value).all_blocks(&[default.into()]);
                for case in cases {
                    self.push(self.number(case.value));
                    self.push_block(case.block());
                }
                self.finish_rare(instruction);
            }
            IndirectBranch { address, targets } => {
                self.type_then_value(address).all_blocks(targets).finish_rare(instruction)
            }
            VaArg(list) => {
                self.type_then_value(list).push_type(ty);
                self.finish_rare(instruction);
            }
            Fence(atomic) => self.atomicity(atomic).finish_rare(instruction),
            CompareExchange { pointer, expected, new, align, success, failure } => {
                self.all_typed(&[pointer, expected]).all_relative(&[new]);
                self.all_plain(&[has(OpFlags::VOLATILE).into()]).atomicity(success);
                self.all_plain(&[failure as u32, has(OpFlags::WEAK).into(), alignment(align)]);
                self.finish_rare(instruction);
            }
            AtomicRmw { op, pointer, value, align, atomic } => {
                self.all_typed(&[pointer, value]);
                self.all_plain(&[op as u32, has(OpFlags::VOLATILE).into()]).atomicity(atomic);
                self.all_plain(&[alignment(align)]).finish_rare(instruction);
            }
            LandingPad { clauses } => self.write_landing_pad(instruction, clauses),
            CleanupReturn { pad, unwind } => {
                self.all_relative(&[pad]).all_blocks(unwind.map(Label::from).as_slice());
                self.finish_rare(instruction);
            }
            CatchReturn { pad, target } => {
                self.all_relative(&[pad]).all_blocks(&[target.into()]).finish_rare(instruction)
            }
            CatchPad { parent, arguments } | CleanupPad { parent, arguments } => {
                self.all_relative(&[parent]).all_plain(&[arguments.len() as u32]);
                self.all_typed(arguments).finish_rare(instruction);
            }
            CatchSwitch { parent, handlers, unwind } => {
                self.all_relative(&[parent]).all_plain(&[handlers.len() as u32]);
                self.all_blocks(handlers).all_blocks(unwind.map(Label::from).as_slice());
                self.finish_rare(instruction);
            }
            DebugRecord(_) => unreachable!("a debug record waits for its instruction"),
        }
    }

    #[inline]
    fn write_comparison(
        &mut self,
        value: &ValueData,
        predicate: u8,
        left: Operand,
        right: Operand,
    ) {
        self.typed(left);
        self.relative(right);
        self.push(predicate);
        self.push_flags(value);
        self.finish(layouts::COMPARE);
    }

    fn write_alloca(&mut self, value: &ValueData, ty: Id, count: Operand, align: Alignment) {
        const HAS_ALLOCATED_TYPE: u64 = 1 << 6;
        let (align, has) =
            (u64::from(alignment(align)), |flag| u64::from(value.flags.contains(flag)));
        let flags =
            has(OpFlags::INALLOCA) << 5 | HAS_ALLOCATED_TYPE | has(OpFlags::SWIFTERROR) << 7;
        let record = [
            self.writer.types.number(ty),
            self.type_of(count),
            self.number(count).into(),
            align & 31 | flags | align >> 5 << 8,
            value.ty.address_space().unwrap_or(0).into(),
        ];
        self.out().short(layouts::ALLOCA, &record);
    }

    #[inline(never)]
    fn write_landing_pad(&mut self, pad: &ValueData, clauses: &[Operand]) {
        self.push_type(pad.ty);
        self.all_plain(&[pad.flags.contains(OpFlags::CLEANUP).into(), clauses.len() as u32]);
        for &clause in clauses {
            let ty = clause.as_constant().map(|id| self.writer.cx.type_id_of(id));
            let is_filter = ty.is_some_and(|ty| self.writer.cx.array_shape(ty).is_some());
            self.all_plain(&[is_filter.into()]).all_typed(&[clause]);
        }
        self.finish_rare(pad);
    }

    #[inline]
    fn write_call(&mut self, value: &'a ValueData, call: CallSite<'_>) {
        let (cx, abi) = (self.writer.cx, call.abi);
        if !call.bundles.is_empty() {
            self.write_bundles(call.bundles);
        }
        let attributes = self.writer.attributes.number(cx, abi.attributes);
        self.push(attributes);
        let convention = u64::from(abi.convention.number());
        match call.exits {
            Exits::Invoke { normal, unwind } => {
                const HAS_FUNCTION_TYPE: u64 = 1 << 13;
                self.push(convention | HAS_FUNCTION_TYPE);
                self.all_blocks(&[normal.into(), unwind.into()]);
            }
            Exits::CallBranch { fallthrough, targets } => {
                self.push(convention << 1 | EXPLICIT_TYPE);
                self.all_blocks(&[fallthrough.into()]).all_plain(&[targets.len() as u32]);
                self.all_blocks(targets);
            }
            Exits::Call => {
                let any = |flags| u64::from(value.flags.intersects(flags));
                let tail = any(OpFlags::TAIL | OpFlags::MUSTTAIL)
                    | any(OpFlags::MUSTTAIL) << 14
                    | any(OpFlags::NOTAIL) << 16;
                self.push(tail | convention << 1 | EXPLICIT_TYPE | any(OpFlags::FAST) << 17);
                self.push_flags(value);
            }
        }
        self.push_type(abi.function_type);
        self.typed(call.callee);
        let parameters = cx.function_shape(abi.function_type).map_or(0, |shape| shape.1.len());
        let (fixed, variadic) = call.arguments.split_at(parameters);
        fixed.iter().for_each(|argument| self.relative(*argument));
        if !variadic.is_empty() {
            self.all_typed(variadic);
        }
        let (out, record, code) =
            (&mut self.writer.out, &self.writer.record, value.opcode.bitcode().into());
        if !out.try_short(layouts::PLAIN_CALL, code, record)
            && !out.try_short(layouts::CALL, code, record)
        {
            out.record(code, record);
        }
    }

    /// Each bundle is a record before its call.
    #[inline(never)]
    fn write_bundles(&mut self, bundles: Bundles<'_>) {
        for (tag, inputs) in bundles.iter() {
            let tag = self.writer.bundle_tags.number(self.writer.cx.name(tag));
            self.push(tag);
            for &input in inputs {
                if input.as_metadata().is_some() {
                    self.push(BUNDLED_METADATA);
                    self.all_relative(&[input]);
                } else {
                    self.all_typed(&[input]);
                }
            }
            self.writer.out.record(function::OPERAND_BUNDLE, &self.writer.record);
            self.writer.record.clear();
        }
    }

    /// Ends the record of an instruction that is too rare to have its abbreviation inlined.
    #[inline(never)]
    fn finish_rare(&mut self, instruction: &ValueData) {
        let code = instruction.opcode.bitcode().into();
        let (out, record) = (&mut self.writer.out, &self.writer.record);
        if !(out.try_short(layouts::RETURN, code, record)
            || out.try_short(layouts::UNREACHABLE, code, record)
            || out.try_short(layouts::EXTRACT_VALUE, code, record))
        {
            out.record(code, record);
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
    fn push_access(&mut self, value: &ValueData, align: Alignment) {
        self.push(alignment(align));
        self.push(value.flags.contains(OpFlags::VOLATILE));
    }

    #[inline(always)]
    fn finish_access(
        &mut self,
        atomic: Option<Atomicity>,
        plain: Abbreviation<'_>,
        atomic_code: u32,
    ) {
        let Some(atomic) = atomic else { return self.finish(plain) };
        self.atomicity(atomic);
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

    fn atomicity(&mut self, Atomicity { ordering, scope }: Atomicity) -> &mut Self {
        let scope = self.writer.sync_scopes.number(self.writer.cx.name(scope));
        self.push(ordering as u8);
        self.push(scope);
        self
    }

    #[inline]
    fn push_block(&mut self, block: BlockIndex) {
        self.push(self.locals.blocks[block]);
    }

    /// The distance back to a value whose type the reader knows. For a later value it wraps.
    #[inline(always)]
    fn relative(&mut self, operand: Operand) {
        self.push(self.next_value.wrapping_sub(self.number(operand)));
    }

    /// As [`Self::relative`], and the type too unless the reader has met the value.
    #[inline(always)]
    fn typed(&mut self, operand: Operand) {
        let number = self.number(operand);
        self.push(self.next_value.wrapping_sub(number));
        if number >= self.next_value {
            self.push_type_of(operand);
        }
    }

    #[cold]
    fn push_type_of(&mut self, operand: Operand) {
        let ty = self.type_of(operand);
        self.push(ty);
    }

    #[inline(never)]
    fn type_then_value(&mut self, operand: Operand) -> &mut Self {
        let ty = self.type_of(operand);
        self.push(ty);
        self.all_relative(&[operand])
    }

    #[inline(never)]
    fn all_typed(&mut self, operands: &[Operand]) -> &mut Self {
        for &operand in operands {
            self.has_stray_metadata |= operand.as_metadata().is_some();
            self.typed(operand);
        }
        self
    }

    #[inline(never)]
    fn all_relative(&mut self, operands: &[Operand]) -> &mut Self {
        operands.iter().for_each(|&operand| self.relative(operand));
        self
    }

    #[inline(never)]
    fn all_blocks(&mut self, labels: &[Label]) -> &mut Self {
        labels.iter().for_each(|label| self.push_block(label.block()));
        self
    }

    #[inline(never)]
    fn all_plain(&mut self, numbers: &[u32]) -> &mut Self {
        numbers.iter().for_each(|&number| self.push(number));
        self
    }
}

#[inline]
fn alignment(align: Alignment) -> u32 {
    u32::from(align.exponent) + 1
}
