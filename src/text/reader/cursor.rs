//! The steps that every rule of the reader is made of: look at a token, take it, or complain.

use std::borrow::Cow;
use std::fmt::{self, Display};

use super::Reader;
use crate::error::{ParseError, TextPosition, excerpt};
use crate::limits::{MAX_ALIGNMENT, MAX_NESTING};
use crate::text::lexer::Token;
use crate::text::token::unescape;
use crate::{Error, ErrorKind, Result};

/// What follows `%` or `@`, or precedes a label's colon.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Text(Cow<'a, [u8]>),
    Number(u32),
}

impl Name<'_> {
    /// The name that the value gets. Numbered values have none.
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Name::Text(text) => text,
            Name::Number(_) => b"",
        }
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Text(text) => excerpt(text).fmt(f),
            Name::Number(number) => number.fmt(f),
        }
    }
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn source(&self) -> &'a [u8] {
        self.lexer.source()
    }

    #[inline]
    pub(super) fn token(&self) -> Token {
        self.lexer.token()
    }

    /// The current token as written, without its sigil, quotes or colon.
    #[inline]
    pub(super) fn text(&self) -> &'a [u8] {
        self.lexer.text()
    }

    /// The text of the current token, with its escapes decoded.
    #[inline]
    pub(super) fn unescaped(&self) -> Cow<'a, [u8]> {
        if self.lexer.may_hold_escapes() { unescape(self.text()) } else { self.text().into() }
    }

    /// The number in a token such as `%12`, `!12` or `i32`.
    #[inline]
    pub(super) fn number(&self) -> u32 {
        self.lexer.number()
    }

    /// The name or number in the current token.
    #[inline]
    pub(super) fn name(&self) -> Name<'a> {
        match self.token() {
            Token::LocalNumber | Token::GlobalNumber | Token::LabelNumber => {
                Name::Number(self.number())
            }
            _ => Name::Text(self.unescaped()),
        }
    }

    /// The current token if it is a word, and otherwise nothing.
    #[inline]
    pub(super) fn word(&self) -> &'a [u8] {
        if self.token() == Token::Word { self.text() } else { b"" }
    }

    /// Where the current token starts.
    #[inline]
    pub(super) fn offset(&self) -> usize {
        self.lexer.start()
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.lexer.advance();
    }

    #[inline]
    pub(super) fn seek(&mut self, offset: usize) {
        self.lexer.seek(offset);
    }

    /// The token after the current one, at the price of lexing it twice.
    pub(super) fn peek(&self) -> Token {
        let mut ahead = self.lexer.clone();
        ahead.advance();
        ahead.token()
    }

    #[inline]
    pub(super) fn eat(&mut self, token: Token) -> bool {
        let found = self.token() == token;
        if found {
            self.advance();
        }
        found
    }

    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.token() == Token::Word && self.text() == word.as_bytes();
        if found {
            self.advance();
        }
        found
    }

    /// Takes the current token if it is a word that `look_up` knows.
    #[inline]
    pub(super) fn eat_keyword<T>(
        &mut self,
        look_up: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Option<T> {
        if self.token() != Token::Word {
            return None;
        }
        let value = look_up(self.text())?;
        self.advance();
        Some(value)
    }

    #[inline]
    pub(super) fn expect(&mut self, token: Token) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(token.description())) }
    }

    #[inline(always)]
    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    #[inline]
    pub(super) fn read_u32(&mut self) -> Result<u32> {
        self.read_integer("an integer from 0 to 2^32 - 1")
    }

    #[inline]
    pub(super) fn read_u64(&mut self) -> Result<u64> {
        self.read_integer("an integer from 0 to 2^64 - 1")
    }

    #[inline]
    pub(super) fn read_i64(&mut self) -> Result<i64> {
        self.read_integer("an integer from -2^63 to 2^63 - 1")
    }

    #[inline]
    fn read_integer<T: TryFrom<i128>>(&mut self, range: &str) -> Result<T> {
        let value = self.lexer.small_integer().map(i128::from).or_else(|| self.long_integer());
        let value = value.and_then(|value| T::try_from(value).ok());
        let value = value.ok_or_else(|| self.expected(range))?;
        self.advance();
        Ok(value)
    }

    #[cold]
    fn long_integer(&self) -> Option<i128> {
        let text = str::from_utf8(self.text()).ok().filter(|_| self.token() == Token::Integer)?;
        match text.strip_prefix("u0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        }
    }

    /// Reads the number after `align`.
    #[inline]
    pub(super) fn read_alignment(&mut self) -> Result<u64> {
        let start = self.offset();
        let alignment = self.read_u64()?;
        if alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT {
            Ok(alignment)
        } else {
            Err(self.error_at(start, "an alignment must be a power of two, up to 2^32"))
        }
    }

    pub(super) fn read_string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.read_text(Token::String)
    }

    /// Takes a token of the given kind, and returns its decoded text.
    #[inline]
    pub(super) fn read_text(&mut self, token: Token) -> Result<Cow<'a, [u8]>> {
        if self.token() != token {
            return Err(self.expected(token.description()));
        }
        let text = self.unescaped();
        self.advance();
        Ok(text)
    }

    /// Reads any number of items with commas between them, and then `close`.
    #[inline]
    pub(super) fn read_list(
        &mut self,
        close: Token,
        mut read_item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            read_item(self)?;
            if !self.eat(Token::Comma) {
                return self.close_list(close);
            }
        }
    }

    #[inline]
    pub(super) fn close_list(&mut self, close: Token) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        Err(self.expected(format_args!("`,` or {}", close.description())))
    }

    /// Runs a rule that may come back to itself, and bounds the depth.
    ///
    /// A level may take less than 2 KiB of stack, even unoptimised. So the rules on a recursive
    /// path leave all else to calls that have returned by then.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep(&self) -> Error {
        let message = format_args!("this is nested too deep: the limit is {MAX_NESTING} levels");
        self.error_at(self.offset(), message)
    }

    /// The error for a current token that is not what the grammar needs.
    #[cold]
    pub(super) fn expected(&self, what: impl Display) -> Error {
        let message = match self.token() {
            Token::Invalid => String::from_utf8_lossy(self.text()).into_owned(),
            Token::End => format!("expected {what}, found the end of the input"),
            _ => {
                let found = excerpt(&self.source()[self.offset()..self.lexer.end()]);
                format!("expected {what}, found `{found}`")
            }
        };
        self.error_at(self.offset(), message)
    }

    #[cold]
    pub(super) fn error_at(&self, offset: usize, message: impl Display) -> Error {
        ErrorKind::Parse(ParseError::new(self.position(offset), &message.to_string())).into()
    }

    /// Gives a place in the source to an error from the API.
    #[inline]
    pub(super) fn at<T>(&self, offset: usize, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.place(offset, error))
    }

    #[cold]
    pub(super) fn place(&self, offset: usize, error: Error) -> Error {
        error.in_text(|| self.position(offset))
    }

    fn position(&self, offset: usize) -> TextPosition {
        TextPosition::new(self.file, self.source(), offset)
    }
}
