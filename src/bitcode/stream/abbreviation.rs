//! Abbreviations: record layouts that a stream declares once, so that records can be short.

use super::bits::Run;

/// How one operand is stored.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Field {
    /// Always this value, in no bits.
    Literal(u64),
    /// In this many bits, from 1 to 32.
    Fixed(u32),
    /// In chunks of this many bits, from 2 to 28.
    Variable(u32),
}

impl Field {
    /// The narrowest fixed field that holds every value up to `max`, if there is one.
    pub(crate) fn up_to(max: u64) -> Self {
        match max.checked_ilog2() {
            None => Self::Literal(0),
            Some(top @ ..32) => Self::Fixed(top + 1),
            Some(_) => Self::Variable(6),
        }
    }

    #[inline(always)]
    pub(super) fn write(self, value: u64, run: &mut Run<'_>) {
        match self {
            Self::Literal(_) => {}
            Self::Fixed(width) => run.fixed(value, width),
            Self::Variable(width) => run.variable(value, width),
        }
    }

    #[inline(always)]
    pub(super) fn holds(self, value: u64) -> bool {
        match self {
            Self::Literal(literal) => value == literal,
            Self::Fixed(width) => value >> width == 0,
            Self::Variable(_) => true,
        }
    }
}

/// What follows the fields of an abbreviation.
#[derive(Clone, Copy)]
pub(crate) enum Tail {
    None,
    /// Any number of operands. The field is not a literal.
    Array(Field),
    Text(Alphabet),
    /// Bytes, aligned to a word.
    Blob,
}

/// The characters that a run of text may hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Alphabet {
    /// Letters, digits, `.` and `_`, in six bits.
    Identifier,
    /// Seven bits.
    Ascii,
    /// Eight bits.
    Bytes,
}

impl Alphabet {
    pub(super) const ALL: [Self; 3] = [Self::Identifier, Self::Ascii, Self::Bytes];

    /// Each byte's six-bit code, or else 64 if it is ASCII and 128 if not.
    pub(super) const CODES: [u8; 256] = {
        let identifier = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        let (mut codes, mut at) = ([128; 256], 0);
        while at < 128 {
            codes[at] = 64;
            at += 1;
        }
        at = 0;
        while at < identifier.len() {
            codes[identifier[at] as usize] = at as u8;
            at += 1;
        }
        codes
    };

    /// The smallest that holds `text`.
    #[inline]
    pub(super) fn of(text: &[u8]) -> Self {
        match text.iter().fold(0, |seen, byte| seen | Self::CODES[usize::from(*byte)]) {
            0..64 => Self::Identifier,
            64..128 => Self::Ascii,
            _ => Self::Bytes,
        }
    }
}

/// The layout of records with one code.
#[derive(Clone, Copy)]
pub(crate) struct Abbreviation<'a> {
    /// A block's abbreviations count up from [`Self::FIRST_ID`], in the order defined.
    pub(crate) id: u32,
    pub(crate) code: u32,
    pub(crate) fields: &'a [Field],
    pub(crate) tail: Tail,
}

impl<'a> Abbreviation<'a> {
    pub(crate) const FIRST_ID: u32 = 4;

    pub(crate) const fn new(id: u32, code: u32, fields: &'a [Field]) -> Self {
        Self { id, code, fields, tail: Tail::None }
    }

    pub(crate) const fn then(self, tail: Tail) -> Self {
        Self { tail, ..self }
    }

    pub(crate) const fn then_array(self, element: Field) -> Self {
        self.then(Tail::Array(element))
    }

    /// Whether a record can be written with this. A tail of text or bytes is not among `operands`.
    #[inline(always)]
    pub(crate) fn fits(&self, code: u32, operands: &[u64]) -> bool {
        let Some((fixed, rest)) = operands.split_at_checked(self.fields.len()) else {
            return false;
        };
        code == self.code
            && self.fields.iter().zip(fixed).all(|(field, value)| field.holds(*value))
            && match self.tail {
                Tail::Array(element) => rest.iter().all(|value| element.holds(*value)),
                _ => rest.is_empty(),
            }
    }
}

/// Records that end in text. They take three ids in a row, one for each [`Alphabet`].
#[derive(Clone, Copy)]
pub(crate) struct TextAbbreviation<'a>(pub(crate) Abbreviation<'a>);

impl<'a> TextAbbreviation<'a> {
    pub(crate) const fn new(first_id: u32, code: u32, fields: &'a [Field]) -> Self {
        Self(Abbreviation::new(first_id, code, fields))
    }

    pub(crate) fn all(self) -> [Abbreviation<'a>; 3] {
        Alphabet::ALL.map(|alphabet| self.of(alphabet))
    }

    #[inline(always)]
    pub(super) fn of(self, alphabet: Alphabet) -> Abbreviation<'a> {
        Abbreviation { id: self.0.id + alphabet as u32, tail: Tail::Text(alphabet), ..self.0 }
    }
}
