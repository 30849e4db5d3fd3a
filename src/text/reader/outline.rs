//! A quick first pass that finds where each top-level entity starts.
//!
//! Text may use a name before it defines it. With the outline, the reader visits definitions
//! before their uses instead, so it needs no stand-ins and never replaces anything. The pass jumps
//! over whatever is in brackets, and leaves all other checks to the reader.

use std::ops::Range;

use super::Reader;
use super::metadata::definition_head;
use crate::Result;
use crate::ir::escape::plain_run;
use crate::store::Uniquing;
use crate::text::lexer::{Token, comment_end, string_end};

/// The groups of entities, in the order in which they are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    /// The source file name, target, module asm, comdats and summary entries.
    Header,
    Types,
    AttributeGroups,
    Symbols,
    Metadata,
    NamedMetadata,
    UseListOrders,
}

/// The source, cut into spans that each hold one type or symbol, or a run of other entities.
#[derive(Default)]
pub(super) struct Outline {
    spans: [Vec<Range<usize>>; Section::UseListOrders as usize + 1],
    /// The section of the span that has no end yet.
    open: Option<Section>,
    pub(super) metadata_count: usize,
    /// About how many of those are uniqued locations.
    pub(super) location_count: usize,
}

impl Outline {
    /// The spans of one section, in the order of the source.
    pub(super) fn spans(&self, section: Section) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.spans[section as usize].iter().cloned()
    }

    fn begin(&mut self, section: Section, start: usize, source_end: usize) {
        self.metadata_count += usize::from(section == Section::Metadata);
        let last = self.open.replace(section);
        if last == Some(section) && !matches!(section, Section::Types | Section::Symbols) {
            return;
        }
        if let Some(span) = last.and_then(|last| self.spans[last as usize].last_mut()) {
            span.end = start;
        }
        self.spans[section as usize].push(start..source_end);
    }

    /// Passes over metadata definitions in LLVM's own spelling, which are most lines of a real
    /// module, without the lexer. Returns where they end.
    fn pass_metadata(&mut self, source: &[u8], mut at: usize) -> usize {
        while let Some((_, uniquing, node)) = definition_head(&source[at..]) {
            let is_location = node.starts_with(b"DILocation(");
            let name = match is_location {
                true => "DILocation".len(),
                false => plain_run(node, |byte| byte.is_ascii_alphabetic()),
            };
            let open = source.len() - node.len() + name;
            let end = match node.get(name) {
                Some(b'(') => bracket_end::<b'(', b')'>(source, open),
                Some(b'{') => bracket_end::<b'{', b'}'>(source, open),
                _ => None,
            };
            let Some(end) = end else { break };
            self.begin(Section::Metadata, at, source.len());
            self.location_count += usize::from(is_location && uniquing == Uniquing::Uniqued);
            at = end + usize::from(source.get(end) == Some(&b'\n'));
        }
        at
    }
}

impl Reader<'_> {
    /// Outlines the source from the current token to its end.
    pub(super) fn outline(&mut self) -> Result<Outline> {
        let source = self.source();
        let mut outline = Outline::default();
        let mut previous = Token::End;
        loop {
            let token = self.token();
            let start = self.offset();
            let section = match token {
                Token::End => return Ok(outline),
                Token::Invalid => return Err(self.blame_stray_quote(self.expected("a token"))),
                Token::Equal => section_defined_by(previous),
                Token::MetadataNumber
                    if let end = outline.pass_metadata(source, start)
                        && end > start =>
                {
                    self.seek(end);
                    previous = Token::End;
                    continue;
                }
                Token::Word => self.section_opened_by_word(),
                Token::OpenParen | Token::OpenBracket | Token::OpenBrace => {
                    self.skip_brackets()?;
                    previous = token;
                    continue;
                }
                _ => None,
            };
            if let Some(section) = section {
                let start = if token == Token::Equal { self.lexer.previous_start() } else { start };
                outline.begin(section, start, source.len());
            }
            previous = token;
            self.advance();
            if token == Token::Equal && section == Some(Section::Symbols) {
                self.read_data_qualifiers()?;
            }
        }
    }

    /// Whether a top-level entity starts at the current token.
    #[inline]
    pub(super) fn at_entity(&self) -> bool {
        match self.token() {
            Token::Word => self.section_opened_by_word().is_some(),
            name => {
                section_defined_by(name).is_some()
                    && (self.source()[self.lexer.end()..].starts_with(b" =")
                        || self.peek() == Token::Equal)
            }
        }
    }

    fn section_opened_by_word(&self) -> Option<Section> {
        match self.text() {
            b"define" | b"declare" => Some(Section::Symbols),
            b"attributes" => Some(Section::AttributeGroups),
            b"source_filename" | b"module" => Some(Section::Header),
            b"target" if self.peek() == Token::Word => Some(Section::Header),
            b"uselistorder" | b"uselistorder_bb" => Some(Section::UseListOrders),
            _ => None,
        }
    }

    /// Moves from an opening bracket to the token after its match.
    #[inline]
    pub(super) fn skip_brackets(&mut self) -> Result<()> {
        let (source, start) = (self.source(), self.offset());
        let end = match self.token() {
            Token::OpenParen => bracket_end::<b'(', b')'>(source, start),
            Token::OpenBracket => bracket_end::<b'[', b']'>(source, start),
            _ => bracket_end::<b'{', b'}'>(source, start),
        };
        let Some(end) = end else {
            let unclosed = format_args!("this {} is never closed", self.token().description());
            return Err(self.blame_stray_quote(self.error_at(start, unclosed)));
        };
        self.seek(end);
        Ok(())
    }

    /// A missing quote turns the rest of the source inside out, so the fault shows far from its
    /// cause. The cause is nearly always the first string that runs over a line's end.
    #[cold]
    fn blame_stray_quote(&self, error: crate::Error) -> crate::Error {
        let source = self.source();
        let mut at = 0;
        while let Some(found) = find_any(source, at, *b"\";/") {
            at = match source[found] {
                b'"' => match string_end(source, found) {
                    Some(end) if !source[found..end].contains(&b'\n') => end,
                    _ => return self.error_at(found, "this string is not closed on its line"),
                },
                _ => comment_end(source, found).unwrap_or(source.len()),
            };
        }
        error
    }
}

/// The section of an entity that starts with `name =`.
fn section_defined_by(name: Token) -> Option<Section> {
    match name {
        Token::MetadataNumber => Some(Section::Metadata),
        Token::MetadataName => Some(Section::NamedMetadata),
        Token::GlobalName | Token::GlobalNumber => Some(Section::Symbols),
        Token::LocalName | Token::LocalNumber => Some(Section::Types),
        Token::ComdatName | Token::SummaryNumber => Some(Section::Header),
        _ => None,
    }
}

/// Just past the bracket that closes the one at `open`, outside strings and comments.
fn bracket_end<const OPEN: u8, const CLOSE: u8>(source: &[u8], open: usize) -> Option<usize> {
    let mut depth = 1usize;
    let mut at = open + 1;
    while depth > 0 {
        let found = find_any(source, at, [OPEN, CLOSE, b'"', b';', b'/'])?;
        at = found + 1;
        match source[found] {
            byte if byte == CLOSE => depth -= 1,
            byte if byte == OPEN => depth += 1,
            b'"' => at = string_end(source, found)?,
            b'/' if source.get(at) != Some(&b'*') => {}
            _ => at = comment_end(source, found)?,
        }
    }
    Some(at)
}

/// The first of `needles` at or after `at`. `memchr` stops at three needles.
#[inline(always)]
fn find_any<const N: usize>(source: &[u8], at: usize, needles: [u8; N]) -> Option<usize> {
    let is_other = |byte| needles.iter().fold(true, |all, needle| all & (byte != *needle));
    Some(at + plain_run(&source[at..], is_other)).filter(|found| *found < source.len())
}
