//! Turns a file, as an editor or a shell saved it, into the bytes that the lexer reads.

use std::borrow::Cow;

use crate::{ErrorKind, Result};

/// Drops a byte order mark, and transcodes if it says UTF-16. All other input is kept as it is.
pub(super) fn decode(file: &[u8]) -> Result<Cow<'_, [u8]>> {
    match file {
        [0xEF, 0xBB, 0xBF, text @ ..] => Ok(text.into()),
        [0xFF, 0xFE, text @ ..] => from_utf16(text, u16::from_le_bytes),
        [0xFE, 0xFF, text @ ..] => from_utf16(text, u16::from_be_bytes),
        // Plain bitcode, and the wrapper that Apple targets put around it.
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            Err(ErrorKind::BitcodeInput.into())
        }
        [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => {
            Err(ErrorKind::UnmarkedUtf16.into())
        }
        text => Ok(text.into()),
    }
}

fn from_utf16(text: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, [u8]>> {
    let (pairs, rest) = text.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>() {
        Ok(text) if rest.is_empty() => Ok(text.into_bytes().into()),
        _ => Err(ErrorKind::BrokenUtf16.into()),
    }
}
