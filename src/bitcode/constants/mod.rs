//! Blocks of constants: one for the module, and one in each function for what its body uses.

mod numbers;

pub(super) use numbers::Constants;

use self::numbers::scalable_splat;
use super::codes::constant;
use super::function::flag_bits;
use super::stream::Field::Variable;
use super::stream::{Abbreviation, Field, Stream, TextAbbreviation, signed};
use super::{Writer, characters, unencodable};
use crate::ir::node::{ConstantView, InRange, Operation, WrapperKind};
use crate::limits::MAX_LISTED_LANES;
use crate::store::Id;
use crate::{DataValue, FloatFormat, FloatValue, IntValue, LlvmContext, Opcode, Result, Shape};

const SET_TYPE: Abbreviation<'_> = Abbreviation::new(4, constant::SET_TYPE, &[Variable(5)]);
const INTEGER: Abbreviation<'_> = Abbreviation::new(5, constant::INTEGER, &[Variable(8)]);
const NULL: Abbreviation<'_> = Abbreviation::new(6, constant::NULL, &[]);
const STRING: TextAbbreviation<'_> = TextAbbreviation::new(7, constant::STRING, &[]);
const C_STRING: TextAbbreviation<'_> = TextAbbreviation::new(10, constant::C_STRING, &[]);
/// Defined by each block that needs it, with a width that fits that block.
const AGGREGATE: Abbreviation<'_> = Abbreviation::new(13, constant::AGGREGATE, &[]);

pub(super) fn abbreviations() -> Vec<Abbreviation<'static>> {
    [[SET_TYPE, INTEGER, NULL], STRING.all(), C_STRING.all()].concat()
}

impl Writer<'_> {
    /// Adds all that the constants are made of, and writes the block. `user` is the position of the
    /// function that it is in.
    pub(super) fn write_constants(
        &mut self,
        constants: &mut Constants<'_>,
        user: Option<u32>,
    ) -> Result<()> {
        if constants.list.is_empty() {
            return Ok(());
        }
        let has_aggregates = constants.add_operands(self.module)?;
        let aggregate = AGGREGATE.then_array(Field::up_to(u64::from(constants.end()) | 1));
        let block = self.out.enter(constant::BLOCK);
        if has_aggregates {
            self.out.define(&[aggregate]);
        }
        // A block starts out with this type.
        let mut current_type = Id::I32;
        let mut elements = &constants.elements[..];
        for &id in &constants.list {
            let ty = self.cx.type_id_of(id);
            if std::mem::replace(&mut current_type, ty) != ty {
                self.out.short(SET_TYPE, &[self.types.number(ty)]);
            }
            match id.as_small_int() {
                Some((_, value)) => write_small_integer(&mut self.out, value),
                None => self.write_constant(id, constants, aggregate, &mut elements, user)?,
            }
        }
        self.out.end(block);
        Ok(())
    }

    fn write_constant(
        &mut self,
        id: Id,
        constants: &Constants<'_>,
        aggregate: Abbreviation<'_>,
        elements: &mut &[u32],
        user: Option<u32>,
    ) -> Result<()> {
        let cx = self.cx;
        let number = |id: Id| u64::from(constants.number(id));
        let misplaced =
            || unencodable(format!("a {} used as a constant", cx.node(id).tag().kind().name()));
        match cx.constant_view(id).ok_or_else(misplaced)? {
            ConstantView::Zero { .. } | ConstantView::Null => self.out.short(NULL, &[]),
            ConstantView::Undef => self.out.record(constant::UNDEF, &[]),
            ConstantView::Poison => self.out.record(constant::POISON, &[]),
            ConstantView::Int(_) | ConstantView::Float(_) => write_number(cx, &mut self.out, id),
            ConstantView::Aggregate(list) => {
                let numbers = elements.split_off(..list.elements.len()).unwrap_or_default();
                self.out.array_record(aggregate, numbers.iter().map(|number| u64::from(*number)));
            }
            // A number stands for all the lanes of a vector type.
            ConstantView::Splat(splat) if cx.is_number(splat.lane) => {
                write_number(cx, &mut self.out, splat.lane)
            }
            ConstantView::Splat(splat) if let Some(recipe) = scalable_splat(cx, splat)? => {
                let [left, right, mask] = recipe.map(number);
                let ty = self.types.number(splat.ty);
                self.out.record(constant::SHUFFLE, &[ty, left, right, mask]);
            }
            ConstantView::Splat(splat) => {
                let lanes = cx.vector_shape(splat.ty).map_or(0, |shape| shape.lanes);
                self.listed_lanes += u64::from(lanes);
                if self.listed_lanes > MAX_LISTED_LANES.into() {
                    let what =
                        format!("splats of addresses in more than {MAX_LISTED_LANES} lanes in all");
                    return Err(unencodable(what));
                }
                let lanes = std::iter::repeat_n(number(splat.lane), lanes as usize);
                self.out.array_record(aggregate, lanes);
            }
            ConstantView::PtrAuth(signed) => {
                self.out.long_record(constant::PTRAUTH, signed.operands().into_iter().map(number))
            }
            ConstantView::Wrapper(wrapper) => {
                let code = match wrapper.kind {
                    WrapperKind::NoCfi => constant::NO_CFI,
                    WrapperKind::DsoLocalEquivalent => constant::DSO_LOCAL_EQUIVALENT,
                };
                self.out.record(code, &[self.types.number(wrapper.ty), number(wrapper.global)]);
            }
            ConstantView::BlockAddress(address) => {
                let block = self.block_addresses.number(self.module, id, user)?;
                let ty = self.types.number(address.ty);
                self.out
                    .record(constant::BLOCK_ADDRESS, &[ty, number(address.function), block.into()]);
            }
            ConstantView::Data(data) => {
                let is_string = matches!(cx.array_shape(data.ty), Some((Id::I8, _)));
                write_data(&mut self.out, cx.data_value(data).ok_or_else(misplaced)?, is_string);
            }
            ConstantView::InlineAsm(asm) => {
                self.record.clear();
                self.record.extend([self.types.number(asm.function_type), asm.flags.bits().into()]);
                for text in [asm.template, asm.constraints].map(|name| cx.name(name)) {
                    self.record.extend([text.len() as u64].into_iter().chain(characters(text)));
                }
                self.out.record(constant::INLINE_ASM, &self.record);
            }
            ConstantView::Expression(expression) => self.write_expression(expression, constants)?,
            ConstantView::Global(_) => return Err(misplaced()),
        }
        Ok(())
    }

    fn write_expression(
        &mut self,
        expression: Operation<'_>,
        constants: &Constants<'_>,
    ) -> Result<()> {
        let (cx, Operation { opcode, operands, .. }) = (self.cx, expression);
        let flags = flag_bits(opcode, expression.flags);
        self.record.clear();
        // Bit `n` says that operand `n` comes with its type. All after the third do.
        let (code, typed) = match opcode {
            Opcode::GetElementPtr => {
                self.record.extend([self.types.number(expression.source), flags]);
                match cx.read(expression.range) {
                    None => (constant::GEP, 0b111),
                    Some(InRange(range)) => {
                        let pointer = cx.scalar_type(cx.type_id_of(expression.operand(0)));
                        let layout = cx.parsed_layout(self.module.data_layout())?;
                        let width = layout.index_bits(pointer.address_space().unwrap_or(0));
                        let [start, end] =
                            [range.start, range.end].map(|bound| cx.signed_int_id(width, bound));
                        push_range(cx, [start?, end?], &mut self.record);
                        (constant::GEP_IN_RANGE, 0b111)
                    }
                }
            }
            Opcode::ExtractElement => (constant::EXTRACT_ELEMENT, 0b11),
            Opcode::InsertElement => (constant::INSERT_ELEMENT, 0b100),
            Opcode::ShuffleVector => (constant::SHUFFLE, 0b1),
            _ => {
                self.record.push(opcode.bitcode().into());
                if opcode.shape() == Shape::Cast {
                    (constant::CAST, 1)
                } else {
                    (constant::BINARY, 0)
                }
            }
        };
        for (at, id) in operands.iter().map(|word| Id::from_word(*word)).enumerate() {
            if typed >> at.min(2) & 1 != 0 {
                self.record.push(self.types.number(cx.type_id_of(id)));
            }
            self.record.push(constants.number(id).into());
        }
        if code == constant::BINARY && flags != 0 {
            self.record.push(flags);
        }
        self.out.record(code, &self.record);
        Ok(())
    }
}

#[inline]
fn write_small_integer(out: &mut Stream, value: i64) {
    match value {
        0 => out.short(NULL, &[]),
        _ => out.short(INTEGER, &[signed(value)]),
    }
}

fn write_number(cx: &LlvmContext, out: &mut Stream, id: Id) {
    if let Some(integer) = cx.int_value(id) {
        match integer.to_i64() {
            Some(value) => write_small_integer(out, value),
            None => out.record(constant::WIDE_INTEGER, &wide_words(integer)),
        }
    } else if let Some(FloatValue { format, bits }) = cx.float_value(id) {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match format {
            FloatFormat::X86Fp80 => {
                out.record(constant::FLOAT, &[(bits >> 16) as u64, low & 0xFFFF])
            }
            FloatFormat::Fp128 | FloatFormat::PpcFp128 => out.record(constant::FLOAT, &[low, high]),
            _ if bits == 0 => out.short(NULL, &[]),
            _ => out.record(constant::FLOAT, &[low]),
        }
    }
}

fn write_data(out: &mut Stream, data: DataValue<'_>, is_string: bool) {
    match data.bytes() {
        bytes if !is_string => match bytes.len() / data.elements().len() {
            1 => out.data_record::<1>(constant::DATA, bytes),
            2 => out.data_record::<2>(constant::DATA, bytes),
            4 => out.data_record::<4>(constant::DATA, bytes),
            _ => out.data_record::<8>(constant::DATA, bytes),
        },
        [text @ .., 0] if !text.is_empty() => out.text(C_STRING, &[], text),
        bytes => out.text(STRING, &[], bytes),
    }
}

/// The words of an integer, but for the zeros at the top.
fn wide_words(integer: IntValue<'_>) -> Vec<u64> {
    let words = match integer.is_negative() {
        true => integer.to_words(),
        false => integer.signed_words().collect(),
    };
    words.into_iter().map(|word| signed(word as i64)).collect()
}

/// Adds the width and the bounds of a range of integers to `record`.
pub(super) fn push_range(cx: &LlvmContext, bounds: [Id; 2], record: &mut Vec<u64>) {
    let [Some(start), Some(end)] = bounds.map(|bound| cx.int_value(bound)) else { return };
    record.push(start.width().into());
    if start.width() <= 64 {
        record.extend([start, end].iter().filter_map(|bound| bound.to_i64()).map(signed));
    } else {
        let (start, end) = (wide_words(start), wide_words(end));
        record.push(start.len() as u64 | (end.len() as u64) << 32);
        record.extend(start.into_iter().chain(end));
    }
}
