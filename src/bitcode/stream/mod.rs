//! LLVM's bitstream container: nested blocks of records, which are lists of numbers.
//!
//! Nothing here knows of IR.

mod abbreviation;
mod bits;

pub(super) use abbreviation::{Abbreviation, Field, Tail, TextAbbreviation};

use abbreviation::Alphabet;
use bits::{Bits, Run};

const END_BLOCK: u32 = 0;
const ENTER_BLOCK: u32 = 1;
const DEFINE_ABBREVIATION: u32 = 2;
const UNABBREVIATED: u32 = 3;

const BLOCK_INFO: Block = Block { id: 0, id_width: 2 };
const SET_BLOCK_ID: u32 = 1;

/// A kind of block.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) id: u32,
    /// The bits that say, for each entry of the block, which abbreviation it uses.
    pub(super) id_width: u32,
}

/// A block that has been entered, to hand to [`Stream::end`].
#[must_use]
pub(super) struct OpenBlock {
    /// The byte after the word that will hold its length.
    start: usize,
    outer_id_width: u32,
}

pub(super) struct Stream {
    bits: Bits,
    id_width: u32,
    /// Whether the length of some block did not fit its word.
    has_overflowed: bool,
}

impl Stream {
    /// Starts a file, or with no `magic` a later part of its top level.
    pub(super) fn new(magic: &[u8]) -> Self {
        let mut stream = Self::within(Block { id: 0, id_width: 2 });
        stream.bits.append(magic);
        stream
    }

    /// A part of a block's content that is written ahead of its turn. Both the part and what
    /// comes before it must end with a block, since that is what ends on a word.
    pub(super) fn within(block: Block) -> Self {
        Self { bits: Bits::default(), id_width: block.id_width, has_overflowed: false }
    }

    /// What has been written, unless a block is longer than the format allows.
    pub(super) fn bytes(&self) -> Option<&[u8]> {
        (!self.has_overflowed).then(|| self.bits.bytes())
    }

    /// A place to come back to. It must be the end of a block.
    pub(super) fn mark(&self) -> usize {
        self.bits.bytes().len()
    }

    /// Drops the whole blocks that were written since `mark`.
    pub(super) fn rewind(&mut self, mark: usize) {
        self.bits.truncate(mark);
    }

    #[inline]
    pub(super) fn enter(&mut self, block: Block) -> OpenBlock {
        self.start(ENTER_BLOCK);
        self.bits.variable(block.id.into(), 8);
        self.bits.variable(block.id_width.into(), 4);
        self.bits.align();
        self.bits.fixed(0, 32);
        let outer_id_width = std::mem::replace(&mut self.id_width, block.id_width);
        OpenBlock { start: self.bits.bytes().len(), outer_id_width }
    }

    #[inline]
    pub(super) fn end(&mut self, block: OpenBlock) {
        self.write_end();
        self.close(block, 0);
    }

    /// Ends a block whose content goes on in `parts`, in that order. The last gets the end mark.
    pub(super) fn end_after(&mut self, block: OpenBlock, parts: &mut [Stream]) {
        parts.last_mut().unwrap_or(self).write_end();
        self.close(block, parts.iter().map(|part| part.bits.bytes().len()).sum());
    }

    #[inline]
    fn write_end(&mut self) {
        self.start(END_BLOCK);
        self.bits.align();
    }

    #[inline]
    fn close(&mut self, block: OpenBlock, bytes_elsewhere: usize) {
        match u32::try_from((self.bits.bytes().len() - block.start + bytes_elsewhere) / 4) {
            Ok(words) => self.bits.overwrite(block.start - 4, words),
            Err(_) => self.has_overflowed = true,
        }
        self.id_width = block.outer_id_width;
    }

    /// Defines abbreviations for every later block of each kind.
    pub(super) fn define_shared(&mut self, blocks: &[(Block, &[Abbreviation<'_>])]) {
        let info = self.enter(BLOCK_INFO);
        for (block, abbreviations) in blocks {
            self.record(SET_BLOCK_ID, &[block.id.into()]);
            debug_assert!(
                abbreviations.iter().zip(Abbreviation::FIRST_ID..).all(|(a, id)| a.id == id)
            );
            self.define(abbreviations);
        }
        self.end(info);
    }

    /// Defines abbreviations for the rest of this block.
    pub(super) fn define(&mut self, abbreviations: &[Abbreviation<'_>]) {
        const ARRAY: u64 = 3 << 1;
        const CHAR6: u64 = 4 << 1;
        const BLOB: u64 = 5 << 1;
        for Abbreviation { code, fields, tail, .. } in abbreviations {
            let tail_length = match tail {
                Tail::None => 0,
                Tail::Blob => 1,
                Tail::Array(_) | Tail::Text(_) => 2,
            };
            self.start(DEFINE_ABBREVIATION);
            self.bits.variable(1 + fields.len() as u64 + tail_length, 5);
            self.define_field(Field::Literal((*code).into()));
            fields.iter().for_each(|field| self.define_field(*field));
            if tail_length == 2 {
                self.bits.fixed(ARRAY, 4);
            }
            match *tail {
                Tail::None => {}
                Tail::Blob => self.bits.fixed(BLOB, 4),
                Tail::Array(element) => self.define_field(element),
                Tail::Text(Alphabet::Identifier) => self.bits.fixed(CHAR6, 4),
                Tail::Text(Alphabet::Ascii) => self.define_field(Field::Fixed(7)),
                Tail::Text(Alphabet::Bytes) => self.define_field(Field::Fixed(8)),
            }
        }
    }

    fn define_field(&mut self, field: Field) {
        let (encoding, width) = match field {
            Field::Literal(value) => {
                self.bits.fixed(1, 1);
                return self.bits.variable(value, 8);
            }
            Field::Fixed(width) => (1, width),
            Field::Variable(width) => (2, width),
        };
        self.bits.fixed(encoding << 1, 4);
        self.bits.variable(width.into(), 5);
    }

    /// Writes a record with no abbreviation.
    #[inline(never)]
    pub(super) fn record(&mut self, code: u32, operands: &[u64]) {
        self.long_record(code, operands.iter().copied());
    }

    /// As [`Self::record`], for operands that are too many to gather first.
    #[inline]
    pub(super) fn long_record(&mut self, code: u32, operands: impl ExactSizeIterator<Item = u64>) {
        let mut run = self.begin(UNABBREVIATED);
        run.variable(code.into(), 6);
        write_array(Field::Variable(6), operands, &mut run);
        run.finish();
    }

    /// As [`Self::record`], for little-endian numbers of `SIZE` bytes each.
    #[inline(never)]
    pub(super) fn data_record<const SIZE: usize>(&mut self, code: u32, bytes: &[u8]) {
        let value = |element: &[u8; SIZE]| {
            let mut bytes = [0; 8];
            bytes[..SIZE].copy_from_slice(element);
            u64::from_le_bytes(bytes)
        };
        let (elements, _) = bytes.as_chunks::<SIZE>();
        let mut run = self.begin(UNABBREVIATED);
        run.variable(code.into(), 6);
        run.variable(elements.len() as u64, 6);
        // Tables are mostly small numbers, which can be packed several at a time.
        let (groups, rest) = elements.as_chunks::<4>();
        for group in groups {
            let values = group.each_ref().map(value);
            if values.iter().fold(0, |seen, value| seen | value) < 32 {
                run.fixed(values.iter().rfold(0, |bits, value| bits << 6 | value), 4 * 6);
            } else {
                values.iter().for_each(|value| run.variable(*value, 6));
            }
        }
        rest.iter().for_each(|element| run.variable(value(element), 6));
        run.finish();
    }

    /// Writes a record that is only text, with no abbreviation.
    pub(super) fn string_record(&mut self, code: u32, text: &[u8]) {
        self.long_record(code, text.iter().map(|byte| u64::from(*byte)));
    }

    /// Writes a record with `abbreviation` if it fits, and says whether it did.
    #[inline(always)]
    pub(super) fn try_short(
        &mut self,
        abbreviation: Abbreviation<'_>,
        code: u32,
        operands: &[u64],
    ) -> bool {
        let fits = abbreviation.fits(code, operands);
        if fits {
            let (fields, rest) = operands.split_at(abbreviation.fields.len());
            let mut run = self.fields(abbreviation, fields);
            if let Tail::Array(element) = abbreviation.tail {
                write_array(element, rest.iter().copied(), &mut run);
            }
            run.finish();
        }
        fits
    }

    /// Writes a record with the code of `abbreviation`, and with its layout if that fits.
    #[inline(always)]
    pub(super) fn short(&mut self, abbreviation: Abbreviation<'_>, operands: &[u64]) {
        if !self.try_short(abbreviation, abbreviation.code, operands) {
            self.record(abbreviation.code, operands);
        }
    }

    /// Writes a record from the fields of the abbreviation `id`, each with a value known to fit.
    /// Literals may be left out.
    #[inline(always)]
    pub(super) fn fitted(&mut self, id: u32, operands: impl Iterator<Item = (Field, u64)>) {
        let mut run = self.begin(id);
        for (field, value) in operands {
            field.write(value, &mut run);
        }
        run.finish();
    }

    /// Writes a record that is only an array, of elements that are known to fit.
    #[inline(always)]
    pub(super) fn array_record(
        &mut self,
        abbreviation: Abbreviation<'_>,
        elements: impl ExactSizeIterator<Item = u64>,
    ) {
        let Tail::Array(element) = abbreviation.tail else {
            return self.long_record(abbreviation.code, elements);
        };
        let mut run = self.fields(abbreviation, &[]);
        write_array(element, elements, &mut run);
        run.finish();
    }

    /// Writes a record that ends in text, in the narrowest alphabet. The operands must fit.
    #[inline(always)]
    pub(super) fn text(&mut self, family: TextAbbreviation<'_>, operands: &[u64], text: &[u8]) {
        let alphabet = Alphabet::of(text);
        let mut run = self.fields(family.of(alphabet), operands);
        run.variable(text.len() as u64, 6);
        run.finish();
        self.characters(alphabet, text);
    }

    fn characters(&mut self, alphabet: Alphabet, text: &[u8]) {
        match alphabet {
            Alphabet::Identifier => self.pack::<9>(text, 6, |c| Alphabet::CODES[usize::from(c)]),
            Alphabet::Ascii => self.pack::<8>(text, 7, |byte| byte),
            Alphabet::Bytes => self.pack::<7>(text, 8, |byte| byte),
        }
    }

    /// Writes `RUN` characters at a time.
    #[inline(always)]
    fn pack<const RUN: usize>(&mut self, text: &[u8], width: u32, code: impl Fn(u8) -> u8) {
        let packed =
            |run: &[u8]| run.iter().rfold(0, |bits, c| bits << width | u64::from(code(*c)));
        let (runs, rest) = text.as_chunks::<RUN>();
        runs.iter().for_each(|run| self.bits.fixed(packed(run), RUN as u32 * width));
        self.bits.fixed(packed(rest), rest.len() as u32 * width);
    }

    /// Writes a record that ends in a blob: `pieces` end to end, which are `length` bytes in all.
    pub(super) fn blob<'a>(
        &mut self,
        abbreviation: Abbreviation<'_>,
        operands: &[u64],
        length: usize,
        pieces: impl IntoIterator<Item = &'a [u8]>,
    ) {
        self.fields(abbreviation, operands).finish();
        self.bits.variable(length as u64, 6);
        self.bits.align();
        pieces.into_iter().for_each(|piece| self.bits.append(piece));
        self.bits.align();
    }

    #[inline(always)]
    fn start(&mut self, id: u32) {
        self.bits.fixed(id.into(), self.id_width);
    }

    #[inline(always)]
    fn begin(&mut self, id: u32) -> Run<'_> {
        self.bits.run(id.into(), self.id_width)
    }

    #[inline(always)]
    fn fields(&mut self, abbreviation: Abbreviation<'_>, operands: &[u64]) -> Run<'_> {
        debug_assert!(abbreviation.fits(abbreviation.code, operands));
        let mut run = self.begin(abbreviation.id);
        for (field, value) in abbreviation.fields.iter().zip(operands) {
            field.write(*value, &mut run);
        }
        run
    }
}

#[inline(always)]
fn write_array(element: Field, values: impl ExactSizeIterator<Item = u64>, run: &mut Run<'_>) {
    run.variable(values.len() as u64, 6);
    for value in values {
        element.write(value, run);
    }
}

/// Numbers in six-bit chunks, padded to a word, to put inside a blob.
pub(super) fn packed_numbers(numbers: impl Iterator<Item = u64>) -> Vec<u8> {
    let mut bits = Bits::default();
    numbers.for_each(|number| bits.variable(number, 6));
    bits.align();
    bits.bytes().to_vec()
}

/// Moves the sign to the low bit, so that small negative numbers stay short.
#[inline(always)]
pub(super) fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}
