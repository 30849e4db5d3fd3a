//! Prints LLVM assembly as LLVM does, through a small buffer.
//!
//! Nothing here recurses on the data. The first error sticks and ends the output, so the rules
//! themselves return nothing.

mod attributes;
mod body;
mod constants;
mod expressions;
mod metadata;
mod module;
mod references;
mod symbols;
mod unshared_size;

use std::io::Write;

use self::body::BodyState;
use self::constants::{Pending, Piece};
use self::references::References;
use crate::ir::escape::{write_name, write_quoted};
use crate::module::numbering::Numbering;
use crate::{Error, ErrorKind, LlvmContext, ModuleSnapshot, Result};

/// The buffer is handed to the sink once it holds this much.
const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Printer<'a> {
    cx: &'a LlvmContext,
    /// Absent when one value is displayed.
    module: Option<&'a ModuleSnapshot<'a>>,
    numbering: Numbering<'a>,
    program_address_space: u32,
    out: Vec<u8>,
    sink: &'a mut dyn Write,
    flushed_bytes: u64,
    failure: Option<Error>,
    references: References,
    bodies: BodyState,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        cx: &'a LlvmContext,
        numbering: Numbering<'a>,
        sink: &'a mut dyn Write,
    ) -> Self {
        Printer {
            cx,
            module: None,
            numbering,
            program_address_space: 0,
            out: Vec::new(),
            sink,
            flushed_bytes: 0,
            failure: None,
            references: References::default(),
            bodies: BodyState::default(),
        }
    }

    /// Hands over the rest of the text, or tells what went wrong.
    pub(super) fn finish(mut self) -> Result<()> {
        self.flush();
        self.failure.map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }

    #[inline(always)]
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn put_number(&mut self, number: impl itoa::Integer + TryInto<u32>) {
        match number.try_into() {
            Ok(digit @ 0..10) => self.out.push(b'0' + digit as u8),
            Ok(short @ ..100_000_000) => self.put_short_number(short),
            _ => self.put_long_number(number),
        }
    }

    /// Works out all eight digits at once, and copies a fixed size, so that nothing branches.
    fn put_short_number(&mut self, number: u32) {
        let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
        let high = (fours * 10_486) >> 20 & 0x0000_007F_0000_007F;
        let pairs = high | (fours - 100 * high) << 16;
        let tens = (pairs * 103) >> 10 & 0x000F_000F_000F_000F;
        let digits = tens | (pairs - 10 * tens) << 8;
        let zeros = digits.trailing_zeros() as usize / 8;
        let end = self.out.len() + 8 - zeros;
        self.put_bytes(&((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes());
        self.out.truncate(end);
    }

    #[inline(never)]
    fn put_long_number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    #[inline]
    fn put_quoted(&mut self, bytes: &[u8]) {
        write_quoted(&mut self.out, bytes);
    }

    #[inline]
    fn put_name(&mut self, sigil: u8, name: &[u8]) {
        self.out.push(sigil);
        write_name(&mut self.out, name);
    }

    #[inline]
    fn end_line(&mut self) {
        self.out.push(b'\n');
        self.flush_if_full();
    }

    /// Returns whether it was full.
    #[inline]
    fn flush_if_full(&mut self) -> bool {
        let is_full = self.out.len() >= BUFFER_BYTES;
        if is_full {
            self.flush();
        }
        is_full
    }

    #[cold]
    fn flush(&mut self) {
        if !self.has_failed()
            && let Err(error) = self.sink.write_all(&self.out)
        {
            self.fail(ErrorKind::Io(error).into());
        }
        self.flushed_bytes += self.out.len() as u64;
        self.out.clear();
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    #[inline]
    fn has_failed(&self) -> bool {
        self.failure.is_some()
    }
}
