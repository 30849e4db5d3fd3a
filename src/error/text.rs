//! Places in LLVM assembly. Whatever a message quotes from it is safe to print on a terminal.

use std::fmt::{self, Write};

/// How many bytes of the line are shown on each side of the fault. Real lines reach megabytes.
const SHOWN_AROUND: usize = 60;

/// A fault of the text itself, such as bad syntax or a name that is never defined. It displays as
/// `file:line:column: message`, then the part of the line around the fault.
///
/// What no call of the API could build either, such as a type mismatch, has that call's kind instead.
#[derive(Debug)]
pub struct ParseError {
    position: TextPosition,
    message: String,
}

impl ParseError {
    /// The line of the fault, counted from 1.
    pub fn line(&self) -> usize {
        self.position.line
    }

    /// The column of the fault, in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.position.column
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn new(position: TextPosition, message: &str) -> Self {
        Self { position, message: printable(message.as_bytes()) }
    }

    pub(super) fn position(&self) -> &TextPosition {
        &self.position
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.position.show(f, &self.message)
    }
}

impl std::error::Error for ParseError {}

/// Where in a text an [`Error`](crate::Error) is. It displays as `file:line:column`.
#[derive(Clone, Debug)]
pub struct TextPosition {
    file: String,
    line: usize,
    column: usize,
    before: String,
    after: String,
}

impl TextPosition {
    /// The name that the text was read under.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    pub(crate) fn new(file: &[u8], source: &[u8], offset: usize) -> Self {
        let (earlier, later) = source.split_at(offset.min(source.len()));
        let before = &earlier[memchr::memrchr2(b'\n', b'\r', earlier).map_or(0, |at| at + 1)..];
        let after = &later[..memchr::memchr2(b'\n', b'\r', later).unwrap_or(later.len())];
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', earlier);
        let mut shown = &before[before.len().saturating_sub(SHOWN_AROUND)..];
        let is_clipped = shown.len() < before.len();
        while is_clipped && shown.first().is_some_and(|byte| continues_character(*byte)) {
            shown = &shown[1..];
        }
        Self {
            file: printable(file),
            line: 1 + line_ends.filter(|at| !source[*at..].starts_with(b"\r\n")).count(),
            column: 1 + before.iter().filter(|byte| !continues_character(**byte)).count(),
            before: format!("{}{}", if is_clipped { "..." } else { "" }, printable(shown)),
            after: excerpt(after),
        }
    }

    /// Writes the position and `message`, then the part of the line around the fault.
    pub(super) fn show(&self, f: &mut fmt::Formatter<'_>, message: &str) -> fmt::Result {
        let Self { before, after, .. } = self;
        let indent = before.chars().count();
        write!(f, "{self}: {message}\n  {before}{after}\n  {:indent$}^", "")
    }
}

impl fmt::Display for TextPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The start of `text`, fit to quote in a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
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
