//! Splits LLVM assembly into tokens.
//!
//! A token is a kind and a range of the source, so nothing is allocated. Lexing never fails: a
//! fault becomes [`Token::Invalid`], which no rule of the reader accepts.

pub(super) use super::token::Token;
use crate::ir::escape::{is_bare_name_byte, plain_run};

/// Stands for an integer literal that needs the general conversion.
const NOT_SMALL: i64 = i64::MIN;

/// Any number of this many decimal digits fits an `i64`.
const SMALL_DIGITS: usize = 18;

/// A position in the source, and the token there.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    source: &'a [u8],
    token: Token,
    /// The token without its sigil, quotes or colon. For an invalid token, the cause.
    text: &'a [u8],
    value: i64,
    start: usize,
    end: usize,
    previous_start: usize,
    /// The last run of name bytes that was searched for a label's colon. It may hold many tokens.
    name_run: (usize, usize),
}

impl<'a> Lexer<'a> {
    /// A lexer at the first token of `source`.
    pub(super) fn new(source: &'a [u8]) -> Self {
        let mut lexer = Lexer {
            source,
            token: Token::End,
            text: &[],
            value: 0,
            start: 0,
            end: 0,
            previous_start: 0,
            name_run: (0, 0),
        };
        lexer.advance();
        lexer
    }

    #[inline]
    pub(super) fn source(&self) -> &'a [u8] {
        self.source
    }

    #[inline]
    pub(super) fn token(&self) -> Token {
        self.token
    }

    #[inline]
    pub(super) fn text(&self) -> &'a [u8] {
        self.text
    }

    /// Only metadata names and text in quotes can hold a backslash.
    #[inline]
    pub(super) fn may_hold_escapes(&self) -> bool {
        self.token == Token::MetadataName
            || self.byte(self.start) == b'"'
            || self.byte(self.end.wrapping_sub(1)) == b'"'
    }

    /// The number in a token such as `%12` or `i32`.
    #[inline]
    pub(super) fn number(&self) -> u32 {
        self.value as u32
    }

    /// The value of the token, if it is a short decimal integer.
    #[inline]
    pub(super) fn small_integer(&self) -> Option<i64> {
        (self.token == Token::Integer && self.value != NOT_SMALL).then_some(self.value)
    }

    #[inline]
    pub(super) fn start(&self) -> usize {
        self.start
    }

    #[inline]
    pub(super) fn end(&self) -> usize {
        self.end
    }

    /// Where the last token that was passed starts.
    pub(super) fn previous_start(&self) -> usize {
        self.previous_start
    }

    /// Moves to the first token at or after `offset`.
    #[inline]
    pub(super) fn seek(&mut self, offset: usize) {
        self.start = offset;
        self.end = offset;
        self.advance();
    }

    /// Moves to the next token.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn advance(&mut self) {
        self.previous_start = self.start;
        // One token in five is a comma, and each caller predicts its own.
        if self.byte(self.end) == b',' {
            (self.token, self.start, self.end) = (Token::Comma, self.end, self.end + 1);
        } else {
            self.lex();
        }
    }

    /// Each kind of token is a tail call away, so that none pays for another's registers.
    #[inline(never)]
    fn lex(&mut self) {
        let mut at = self.end;
        at += usize::from(self.byte(at) == b' ');
        loop {
            self.start = at;
            let token = match self.byte(at) {
                b'i' => return self.lex_int_type(at),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => return self.lex_word(at),
                b'0'..=b'9' | b'-' | b'+' => return self.lex_number(at),
                b'%' => return self.lex_name(at + 1, Token::LocalName, Token::LocalNumber),
                b'@' => return self.lex_name(at + 1, Token::GlobalName, Token::GlobalNumber),
                b'!' => return self.lex_metadata(at + 1),
                b'"' => return self.lex_string(at),
                b'#' | b'^' | b'$' | b'.' => return self.lex_rare(at),
                b',' => Token::Comma,
                b'=' => Token::Equal,
                b'(' => Token::OpenParen,
                b')' => Token::CloseParen,
                b'[' => Token::OpenBracket,
                b']' => Token::CloseBracket,
                b'{' => Token::OpenBrace,
                b'}' => Token::CloseBrace,
                b'<' => Token::Less,
                b'>' => Token::Greater,
                b'*' => Token::Star,
                b'|' => Token::Bar,
                b':' => Token::Colon,
                0 if at >= self.source.len() => return self.set(Token::End, at, at, at),
                b' ' | b'\n' | b'\r' | b'\t' | 0 => {
                    at += 1;
                    while self.byte(at) == b' ' {
                        at += 1;
                    }
                    continue;
                }
                _ => return self.lex_after_comments(at),
            };
            self.token = token;
            self.end = at + 1;
            return;
        }
    }

    /// Leaves no space or comment for `lex`, which therefore does not come back here.
    #[inline(never)]
    fn lex_after_comments(&mut self, at: usize) {
        self.end = self.skip_trivia(at);
        if self.end > at {
            self.lex();
        } else {
            self.refuse_character(at);
        }
    }

    #[cold]
    fn refuse_character(&mut self, at: usize) {
        self.invalid(match self.source[at..] {
            [b'/', b'*', ..] => "this comment is never closed",
            [0x1B, b'[', ..] => "this is a terminal's colour code; save the text without colours",
            [0xC2, 0xA0, ..] => "this is a no-break space; use a plain one",
            [0x80..=0xFF, ..] => {
                "a character outside ASCII can stand only in quotes or in a comment"
            }
            _ => "this character starts no token",
        });
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn skip_while(&self, mut at: usize, class: u8) -> usize {
        while is(self.byte(at), class) {
            at += 1;
        }
        at
    }

    /// The end of the digits at `at`, and their value, which wraps.
    #[inline(always)]
    fn digits(&self, mut at: usize) -> (usize, i64) {
        let mut value = 0i64;
        while let digit @ 0..=9 = self.byte(at).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        (at, value)
    }

    #[inline(always)]
    fn set(&mut self, token: Token, text_start: usize, text_end: usize, end: usize) {
        self.token = token;
        self.text = &self.source[text_start..text_end];
        self.end = end;
    }

    #[cold]
    fn invalid(&mut self, cause: &'static str) {
        self.token = Token::Invalid;
        self.text = cause.as_bytes();
        self.end = self.source.len();
    }

    /// Makes a token of the digits from `first` to `last`, which must fit 32 bits.
    #[inline(always)]
    fn set_numbered(
        &mut self,
        token: Token,
        first: usize,
        (last, value): (usize, i64),
        end: usize,
    ) {
        self.value = value;
        self.set(token, first, last, end);
        if last - first > 9 {
            self.check_long_number();
        }
    }

    #[cold]
    #[inline(never)]
    fn check_long_number(&mut self) {
        if !str::from_utf8(self.text).is_ok_and(|digits| digits.parse::<u32>().is_ok()) {
            self.invalid("this number does not fit 32 bits");
        }
    }

    #[inline(always)]
    fn lex_numbered(&mut self, first: usize, token: Token) {
        match self.source.get(first..).and_then(leading_digits) {
            Some((count @ ..8, number)) => {
                self.value = number.into();
                self.set(token, first, first + count, first + count);
            }
            _ => self.lex_long_numbered(first, token),
        }
    }

    #[inline(never)]
    fn lex_long_numbered(&mut self, first: usize, token: Token) {
        let digits = self.digits(first);
        self.set_numbered(token, first, digits, digits.0);
    }

    /// Makes a label of the name at `start` if a colon follows it.
    fn try_label(&mut self, start: usize) -> bool {
        if !(self.name_run.0..self.name_run.1).contains(&start) {
            self.name_run = (start, self.skip_while(start, NAME));
        }
        let end = self.name_run.1;
        let is_label = end > start && self.byte(end) == b':';
        if is_label {
            self.set(Token::Label, start, end, end + 1);
        }
        is_label
    }

    #[inline(never)]
    fn lex_int_type(&mut self, start: usize) {
        let digits @ (end, _) = self.digits(start + 1);
        if end == start + 1 {
            return self.lex_word(start);
        }
        // The next token may touch the type, as in `i8-5`.
        if is(self.byte(end), NAME | COLON) && self.try_label(start) {
            return;
        }
        self.set_numbered(Token::IntType, start + 1, digits, end);
    }

    #[inline(never)]
    fn lex_word(&mut self, start: usize) {
        let end = self.skip_while(start + 1, WORD);
        let next = self.byte(end);
        if next == b'"' && self.source[start..end] == *b"c" {
            return self.lex_quoted(end, Token::CString);
        }
        if next == b':' {
            return self.set(Token::Label, start, end, end + 1);
        }
        self.set(Token::Word, start, end, end);
        if is(next, NAME) || matches!(self.text, [b'c'] | [_, b'0', b'x', ..]) {
            self.revise_word(start, end);
        }
    }

    /// Handles what only starts like a word: `a.b:`, `c "..."` and `u0x1F`.
    #[inline(never)]
    fn revise_word(&mut self, start: usize, end: usize) {
        if self.try_label(start) {
            return;
        }
        match self.text {
            b"c" => {
                let quote = self.skip_trivia(end);
                if self.byte(quote) == b'"' {
                    self.lex_quoted(quote, Token::CString);
                }
            }
            [b'u' | b's', b'0', b'x', digits @ ..]
                if !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit) =>
            {
                self.token = Token::Integer;
                self.value = NOT_SMALL;
            }
            _ => {}
        }
    }

    #[inline(never)]
    fn lex_number(&mut self, start: usize) {
        let sign = self.byte(start);
        let first = start + usize::from(sign < b'0');
        let (end, magnitude) = self.digits(first);
        if end == first || sign == b'+' || is(self.byte(end), NAME | COLON) {
            return self.lex_float_or_label(start, first);
        }
        self.value = match sign {
            _ if end - first > SMALL_DIGITS => NOT_SMALL,
            b'-' => -magnitude,
            _ => magnitude,
        };
        self.set(Token::Integer, start, end, end);
    }

    #[inline(never)]
    fn lex_float_or_label(&mut self, start: usize, first_digit: usize) {
        let digits @ (mut end, _) = self.digits(first_digit);
        if first_digit == start && self.byte(end) == b':' {
            return self.set_numbered(Token::LabelNumber, start, digits, end + 1);
        }
        if self.try_label(start) {
            return;
        }
        if self.source[start..].starts_with(b"0x") {
            end = self.skip_while(end, WORD);
        } else if end > first_digit && self.byte(end) == b'.' {
            end = self.digits(end + 1).0;
            if matches!(self.byte(end), b'e' | b'E') {
                let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'-' | b'+'));
                if self.byte(exponent).is_ascii_digit() {
                    end = self.digits(exponent).0;
                }
            }
        } else if end > first_digit && self.byte(start) != b'+' && self.byte(end) == b'x' {
            // As in `[4x i8]`, where the `x` is a token of its own.
            self.value = NOT_SMALL;
            return self.set(Token::Integer, start, end, end);
        } else {
            return self.invalid("this is not a number: write an integer, or a float with a point");
        }
        self.set(Token::Float, start, end, end);
    }

    #[inline(never)]
    fn lex_name(&mut self, first: usize, named: Token, numbered: Token) {
        if self.byte(first).is_ascii_digit() {
            self.lex_numbered(first, numbered);
        } else {
            self.lex_text_name(first, named);
        }
    }

    #[inline(always)]
    fn lex_text_name(&mut self, first: usize, token: Token) {
        let end = first + plain_run(self.source.get(first..).unwrap_or_default(), is_name_byte);
        if end > first {
            self.set(token, first, end, end);
        } else {
            self.lex_quoted_name(first, token);
        }
    }

    #[inline(never)]
    fn lex_quoted_name(&mut self, first: usize, token: Token) {
        if self.byte(first) == b'"' {
            self.lex_quoted(first, token);
            self.refuse_nul();
        } else {
            self.invalid("a name or a number must follow this sign");
        }
    }

    #[inline(never)]
    fn lex_metadata(&mut self, first: usize) {
        if self.byte(first).is_ascii_digit() {
            return self.lex_numbered(first, Token::MetadataNumber);
        }
        // Nearly every instruction has one.
        let is_location = self.source[first..].starts_with(b"dbg ");
        let end = if is_location { first + 3 } else { self.skip_while(first, NAME | BACKSLASH) };
        if end > first {
            return self.set(Token::MetadataName, first, end, end);
        }
        self.lex_after_bang(first);
    }

    #[inline(never)]
    fn lex_after_bang(&mut self, first: usize) {
        let next = self.skip_trivia(first);
        match self.byte(next) {
            b'"' => self.lex_quoted(next, Token::MetadataString),
            b'0'..=b'9' => self.lex_numbered(next, Token::MetadataNumber),
            _ => self.set(Token::Bang, first, first, first),
        }
    }

    #[inline(never)]
    fn lex_string(&mut self, quote: usize) {
        self.lex_quoted(quote, Token::String);
        if self.byte(self.end) == b':' {
            self.token = Token::Label;
            self.end += 1;
            self.refuse_nul();
        }
    }

    #[inline(never)]
    fn lex_quoted(&mut self, quote: usize, token: Token) {
        match string_end(self.source, quote) {
            Some(end) => self.set(token, quote + 1, end - 1, end),
            None => self.invalid("this string is never closed"),
        }
    }

    fn refuse_nul(&mut self) {
        if memchr::memchr2(0, b'\\', self.text).is_some()
            && super::token::unescape(self.text).contains(&0)
        {
            self.invalid("a name cannot hold a NUL byte");
        }
    }

    #[inline(never)]
    fn lex_rare(&mut self, start: usize) {
        let first = start + 1;
        match (self.byte(start), self.byte(first)) {
            (b'#', b'0'..=b'9') => self.lex_numbered(first, Token::AttributeGroup),
            (b'#', b'a'..=b'z') => {
                let end = self.skip_while(first, WORD);
                self.set(Token::DebugRecord, first, end, end);
            }
            (b'^', b'0'..=b'9') => self.lex_numbered(first, Token::SummaryNumber),
            _ if self.try_label(start) => {}
            (b'$', next) if !next.is_ascii_digit() => self.lex_text_name(first, Token::ComdatName),
            _ if self.source[start..].starts_with(b"...") => {
                self.set(Token::Ellipsis, start, start, start + 3);
            }
            _ => self.refuse_character(start),
        }
    }

    fn skip_trivia(&self, mut at: usize) -> usize {
        loop {
            if self.source.get(at).is_some_and(|&byte| is(byte, SPACE)) {
                at += 1;
            } else if let Some(end) = comment_end(self.source, at) {
                at = end;
            } else {
                return at;
            }
        }
    }
}

/// How many of the first eight bytes are digits, and their value, unless none is or `text` is
/// shorter. They are converted all at once, since a loop would mispredict on their number.
#[inline(always)]
pub(super) fn leading_digits(text: &[u8]) -> Option<(usize, u32)> {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    // A carry spoils only the bytes after one that is no digit.
    let others = (digits | digits.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xF0);
    let count = others.trailing_zeros() / 8;
    let digits = digits.checked_shl(64 - 8 * count)?;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some((count as usize, (quads.wrapping_mul(10_000 << 32 | 1) >> 32) as u32))
}

/// Where the comment that starts at `at` ends, if a whole one starts there.
#[inline]
pub(super) fn comment_end(source: &[u8], at: usize) -> Option<usize> {
    match &source[at..] {
        [b';', rest @ ..] => {
            Some(at + 1 + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()))
        }
        [b'/', b'*', rest @ ..] => Some(at + 4 + memchr::memmem::find(rest, b"*/")?),
        _ => None,
    }
}

/// Just past the quote that closes the one at `quote`. No escape hides a quote.
#[inline]
pub(super) fn string_end(source: &[u8], quote: usize) -> Option<usize> {
    Some(quote + 2 + memchr::memchr(b'"', &source[quote + 1..])?)
}

#[inline(always)]
const fn is_name_byte(byte: u8) -> bool {
    is_bare_name_byte(byte) | (byte == b'$')
}

const WORD: u8 = 1;
const NAME: u8 = 2;
const COLON: u8 = 4;
const BACKSLASH: u8 = 8;
const SPACE: u8 = 16;

#[inline(always)]
fn is(byte: u8, class: u8) -> bool {
    static CLASSES: [u8; 256] = {
        let mut classes = [0; 256];
        let mut byte = 0;
        while byte < classes.len() {
            classes[byte] = match byte as u8 {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
                other if is_name_byte(other) => NAME,
                b':' => COLON,
                b'\\' => BACKSLASH,
                b' ' | b'\t' | b'\r' | b'\n' | 0 => SPACE,
                _ => 0,
            };
            byte += 1;
        }
        classes
    };
    CLASSES[usize::from(byte)] & class != 0
}
