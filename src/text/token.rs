//! The kinds of token in LLVM assembly, and what their text means.

use std::borrow::Cow;

/// What a token is. Its text and number stay with the lexer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Token {
    /// A keyword, or anything else spelled like one: `add`, `DW_TAG_member`.
    Word,
    /// `i32`
    IntType,
    /// `name:` or `"name":`
    Label,
    /// `12:`
    LabelNumber,
    /// `-12`, `u0xFF`, `s0xFF`
    Integer,
    /// `1.5e3`, `0x3FF0000000000000`, `0xH3C00`
    Float,
    /// `"text"`
    String,
    /// `c"text"`
    CString,
    /// `%name`
    LocalName,
    /// `%12`
    LocalNumber,
    /// `@name`
    GlobalName,
    /// `@12`
    GlobalNumber,
    /// `$name`
    ComdatName,
    /// `#12`
    AttributeGroup,
    /// `#dbg_value`
    DebugRecord,
    /// `^12`
    SummaryNumber,
    /// `!dbg`, `!DILocation`
    MetadataName,
    /// `!12`
    MetadataNumber,
    /// `!"text"`
    MetadataString,
    /// The `!` of `!{`
    Bang,
    Equal,
    Comma,
    Star,
    Bar,
    Colon,
    Ellipsis,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Less,
    Greater,
    /// The end of the source.
    End,
    /// Bytes that make no token.
    Invalid,
}

impl Token {
    /// How an error message names a token of this kind.
    pub(super) fn description(self) -> &'static str {
        match self {
            Token::Word => "a keyword",
            Token::IntType => "an integer type",
            Token::Label | Token::LabelNumber => "a label",
            Token::Integer => "an integer",
            Token::Float => "a floating-point number",
            Token::String | Token::CString => "a string",
            Token::LocalName | Token::LocalNumber => "a name that starts with `%`",
            Token::GlobalName | Token::GlobalNumber => "a name that starts with `@`",
            Token::ComdatName => "a name that starts with `$`",
            Token::AttributeGroup => "an attribute group such as `#0`",
            Token::DebugRecord => "a debug record",
            Token::SummaryNumber => "a summary entry such as `^0`",
            Token::MetadataName => "a name that starts with `!`",
            Token::MetadataNumber => "a metadata node such as `!0`",
            Token::MetadataString => "a metadata string",
            Token::Bang => "`!`",
            Token::Equal => "`=`",
            Token::Comma => "`,`",
            Token::Star => "`*`",
            Token::Bar => "`|`",
            Token::Colon => "`:`",
            Token::Ellipsis => "`...`",
            Token::OpenParen => "`(`",
            Token::CloseParen => "`)`",
            Token::OpenBracket => "`[`",
            Token::CloseBracket => "`]`",
            Token::OpenBrace => "`{`",
            Token::CloseBrace => "`}`",
            Token::Less => "`<`",
            Token::Greater => "`>`",
            Token::End => "the end of the input",
            Token::Invalid => "bytes that make no token",
        }
    }
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself, as in LLVM.
#[inline]
pub(super) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_some() {
        Cow::Owned(decode_escapes(text))
    } else {
        Cow::Borrowed(text)
    }
}

fn decode_escapes(mut text: &[u8]) -> Vec<u8> {
    /// The value of each hexadecimal digit, and more than a byte holds for any other character.
    static DIGITS: [u16; 256] = {
        let mut digits = [0x100; 256];
        let mut byte = 0;
        while byte < digits.len() {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                digits[byte] = digit as u16;
            }
            byte += 1;
        }
        digits
    };

    let mut bytes = vec![0; text.len()];
    let mut length = 0;
    loop {
        // Zeros are most of what binary data holds, and are in place already.
        while let Some(rest) = text.strip_prefix(b"\\00") {
            (length, text) = (length + 1, rest);
        }
        let byte;
        (byte, text) = match text {
            [] => break,
            [b'\\', high, low, rest @ ..]
                if let Ok(byte) =
                    u8::try_from(DIGITS[usize::from(*high)] << 4 | DIGITS[usize::from(*low)]) =>
            {
                (byte, rest)
            }
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes[length] = byte;
        length += 1;
    }
    bytes.truncate(length);
    bytes
}
