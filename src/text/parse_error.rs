//! A fault in LLVM assembly, with its place. Whatever it quotes is safe to print on a terminal.

use std::fmt::{self, Write};

use crate::Error;

/// How many bytes of the line are shown on each side of the fault. Real lines reach megabytes.
const SHOWN_AROUND: usize = 60;

/// What is wrong with a text, and where. It displays as `file:line:column: message`, then the
/// part of the line around the fault.
#[derive(Debug)]
pub struct ParseError {
    file: String,
    line: usize,
    column: usize,
    message: String,
    before: String,
    after: String,
    cause: Option<Error>,
}

impl ParseError {
    /// The line of the fault, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column of the fault, in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The error of the call that refused a well-formed piece of text, such as a type mismatch.
    pub fn cause(&self) -> Option<&Error> {
        self.cause.as_ref()
    }

    pub(super) fn new(file: &[u8], source: &[u8], offset: usize, message: &str) -> Self {
        let (earlier, later) = source.split_at(offset.min(source.len()));
        let before = &earlier[memchr::memrchr2(b'\n', b'\r', earlier).map_or(0, |at| at + 1)..];
        let after = &later[..memchr::memchr2(b'\n', b'\r', later).unwrap_or(later.len())];
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', earlier);
        let mut shown = &before[before.len().saturating_sub(SHOWN_AROUND)..];
        let is_clipped = shown.len() < before.len();
        while is_clipped && shown.first().is_some_and(|byte| continues_character(*byte)) {
            shown = &shown[1..];
        }
        ParseError {
            file: printable(file),
            line: 1 + line_ends.filter(|at| !source[*at..].starts_with(b"\r\n")).count(),
            column: 1 + before.iter().filter(|byte| !continues_character(**byte)).count(),
            message: printable(message.as_bytes()),
            before: format!("{}{}", if is_clipped { "..." } else { "" }, printable(shown)),
            after: excerpt(after),
            cause: None,
        }
    }

    pub(super) fn caused_by(file: &[u8], source: &[u8], offset: usize, cause: Error) -> Self {
        let error = ParseError::new(file, source, offset, &cause.to_string());
        ParseError { cause: Some(cause), ..error }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ParseError { file, line, column, message, before, after, .. } = self;
        let indent = before.chars().count();
        write!(f, "{file}:{line}:{column}: {message}\n  {before}{after}\n  {:indent$}^", "")
    }
}

impl std::error::Error for ParseError {}

/// The start of `text`, fit to quote in a message.
pub(super) fn excerpt(text: &[u8]) -> String {
    match (SHOWN_AROUND..text.len()).take(4).find(|at| !continues_character(text[*at])) {
        Some(end) => printable(&text[..end]) + "...",
        None if text.len() > SHOWN_AROUND + 3 => printable(&text[..SHOWN_AROUND]) + "...",
        None => printable(text),
    }
}

/// `text` with control characters, invisible characters and broken UTF-8 spelled as escapes.
pub(super) fn printable(text: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' | '\\' => shown.push(character),
                '\t' => shown.push(' '),
                _ => shown.extend(character.escape_debug()),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02X}");
        }
    }
    shown
}

fn continues_character(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}
