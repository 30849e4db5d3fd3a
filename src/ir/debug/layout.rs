//! How the table describes a field, and how a field is packed into the words of a node.
//!
//! A field at its default is stored as zero bits, and a node drops its trailing zero words. A field
//! may keep its high bits in a later word, so that only unusual values make a node longer.

use super::{CodeSet, DebugField, DebugKind};

/// The most words that the fields of any kind take.
pub(crate) const MAX_WORDS: usize = 24;

/// The fields of one kind, with what is derived from them at compile time.
pub(crate) struct Layout {
    /// In printed order.
    pub(crate) fields: &'static [FieldSpec],
    /// How many words the fields take before trimming. A list of operands or elements follows them.
    pub(crate) words: usize,
    /// A bit for each word that holds an id.
    pub(crate) references: u64,
    /// The same, but for the strings.
    pub(crate) operands: u32,
    /// A bit for each required field, by its index in `fields`.
    pub(crate) required: u32,
    /// A bit for each field that is ever printed at its default.
    printed_at_default: u32,
    /// For each word, a bit for each field that has bits in it.
    fields_in_word: [u32; MAX_WORDS],
    /// For each [`DebugField`], its index in `fields`, or `u8::MAX`.
    indexes: [u8; DebugField::ALL.len()],
}

#[derive(Clone, Copy)]
pub(crate) struct FieldSpec {
    pub(crate) field: DebugField,
    pub(crate) ty: FieldType,
    pub(crate) printed: Printed,
    /// It must be given, if only as null.
    pub(crate) required: bool,
    /// Null and the empty string are refused.
    pub(crate) non_null: bool,
    /// Zero, or the empty string, is another value than absent.
    pub(crate) optional: bool,
    /// The value when it is not given. Only numbers have one.
    pub(crate) default: u32,
    /// Its place among the fields of its kind.
    pub(crate) index: u8,
    low: Bits,
    high: Bits,
}

#[derive(Clone, Copy)]
pub(crate) enum FieldType {
    Unsigned {
        max: u64,
    },
    /// An `i32`.
    Signed,
    Bool,
    Code(CodeSet),
    Flags,
    SubprogramFlags,
    /// The id of a metadata string.
    String,
    /// The id of metadata, which may stand for an integer.
    Operand(Accepts, Integers),
}

impl FieldType {
    /// What an error says was expected.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Unsigned { .. } | Self::Signed => "an integer",
            Self::Bool => "true or false",
            Self::Code(set) => set.description(),
            Self::Flags => "DIFlag flags",
            Self::SubprogramFlags => "DISPFlag flags",
            Self::String => "a string",
            Self::Operand(accepts, _) => accepts.description,
        }
    }
}

/// What an integer becomes in an operand field. It is printed bare unless stated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Integers {
    Refused,
    /// An unsigned `i64` constant. LLVM prints zero as it prints absent, so zero is stored as absent.
    Size,
    /// A signed `i64` constant.
    Bound,
    /// A signed `i64` constant, printed with its type.
    TypedBound,
    /// `!DIExpression(DW_OP_consts, n)`.
    Expression,
    /// A signed constant of the least multiple of 64 bits that holds it; zero is stored as absent.
    Wide,
}

/// When a field at its default is printed. At any other value it always is.
#[derive(Clone, Copy)]
pub(crate) enum Printed {
    Never,
    Always,
    /// When another field has this value.
    If(DebugField, u32),
    /// When another field has any of these bits.
    IfAny(DebugField, u32),
}

/// The kinds of metadata that an operand may be.
#[derive(Clone, Copy)]
pub(crate) struct Accepts {
    bits: u64,
    description: &'static str,
}

impl Accepts {
    pub(crate) const TUPLE: u64 = 1 << 32;
    pub(crate) const CONSTANT: u64 = 1 << 33;
    pub(crate) const STRING: u64 = 1 << 34;

    pub(crate) const fn new(description: &'static str, bits: u64, kinds: &[DebugKind]) -> Self {
        Self { bits, description }.or(description, kinds)
    }

    pub(crate) const fn or(mut self, description: &'static str, mut kinds: &[DebugKind]) -> Self {
        while let [kind, rest @ ..] = kinds {
            self.bits |= Self::bit(*kind);
            kinds = rest;
        }
        self.description = description;
        self
    }

    pub(crate) const fn description(self) -> &'static str {
        self.description
    }

    pub(crate) const fn bit(kind: DebugKind) -> u64 {
        1 << kind as u32
    }

    #[inline]
    pub(crate) const fn any_of(self, bits: u64) -> bool {
        self.bits & bits != 0
    }
}

#[derive(Clone, Copy)]
struct Bits {
    word: u8,
    shift: u8,
    width: u8,
}

impl Bits {
    const fn new(word: u8, width: u8) -> Self {
        Self { word, shift: 0, width }
    }

    #[inline(always)]
    const fn mask(self) -> u64 {
        (1 << self.width) - 1
    }

    #[inline(always)]
    fn load(self, words: &[u32]) -> u64 {
        let word = words.get(usize::from(self.word)).copied().unwrap_or(0);
        u64::from(word >> self.shift) & self.mask()
    }

    #[inline(always)]
    fn store(self, words: &mut [u32], bits: u64) {
        let word = &mut words[usize::from(self.word)];
        *word = *word & !((self.mask() as u32) << self.shift)
            | ((bits & self.mask()) as u32) << self.shift;
    }

    /// Takes the next free bits of its word.
    const fn allocate(&mut self, used: &mut [u8; MAX_WORDS]) {
        if self.width > 0 {
            self.shift = used[self.word as usize];
            used[self.word as usize] += self.width;
            assert!(used[self.word as usize] <= 32, "a word of a debug node is overfull");
        }
    }
}

impl FieldSpec {
    /// The word that holds the id of a string or an operand.
    #[inline(always)]
    pub(crate) const fn word(&self) -> usize {
        self.low.word as usize
    }

    /// The stored bits, which are zero at the default.
    #[inline(always)]
    pub(crate) fn load(&self, words: &[u32]) -> u64 {
        let low = self.low.load(words);
        match self.high.width {
            0 => low,
            _ => low | self.high.load(words) << self.low.width,
        }
    }

    /// The value of a field that is not an id, or `None` if it is absent.
    #[inline(always)]
    pub(crate) fn number(&self, words: &[u32]) -> Option<u64> {
        (self.load(words) ^ u64::from(self.default)).checked_sub(self.optional.into())
    }

    /// Stores a number that is in range.
    #[inline(always)]
    pub(crate) fn set_number(&self, words: &mut [u32], number: u64) {
        self.store(words, (number + u64::from(self.optional)) ^ u64::from(self.default));
    }

    #[inline(always)]
    pub(crate) fn store(&self, words: &mut [u32], bits: u64) {
        self.low.store(words, bits);
        if self.high.width > 0 {
            self.high.store(words, bits >> self.low.width);
        }
    }

    /// The least and the greatest integer that the field takes. A wide one takes any.
    #[inline(always)]
    pub(crate) const fn range(&self) -> (i128, i128) {
        match self.ty {
            FieldType::Unsigned { max } => (0, max as i128),
            FieldType::Signed => (i32::MIN as i128, i32::MAX as i128),
            FieldType::Bool => (0, 1),
            FieldType::Code(set) => (0, set.max() as i128),
            FieldType::Flags | FieldType::SubprogramFlags | FieldType::String => {
                (0, u32::MAX as i128)
            }
            FieldType::Operand(_, Integers::Wide) => (i128::MIN, i128::MAX),
            FieldType::Operand(_, Integers::Size) => (0, u64::MAX as i128),
            FieldType::Operand(..) => (i64::MIN as i128, i64::MAX as i128),
        }
    }

    /// Whether text may give this operand as an integer with no type.
    #[inline(always)]
    pub(crate) const fn takes_bare_integer(&self) -> bool {
        !matches!(self.ty, FieldType::Operand(_, Integers::Refused))
            && !matches!(self.field, DebugField::BitStride)
    }

    #[inline(always)]
    pub(crate) const fn is_reference(&self) -> bool {
        matches!(self.ty, FieldType::String | FieldType::Operand(..))
    }

    const fn width(&self) -> u8 {
        if self.is_reference() {
            return 32;
        }
        let (min, max) = self.range();
        (max - min + self.optional as i128).ilog2() as u8 + 1
    }
}

/// The words of the table.
impl FieldSpec {
    pub(super) const fn new(field: DebugField, ty: FieldType, word: u8) -> Self {
        Self {
            field,
            ty,
            printed: Printed::Never,
            required: false,
            non_null: false,
            optional: false,
            default: 0,
            index: 0,
            low: Bits::new(word, 0),
            high: Bits::new(0, 0),
        }
    }

    /// A required field is always printed, or LLVM could not read the node back.
    pub(super) const fn required(mut self) -> Self {
        self.required = true;
        self.always()
    }

    pub(super) const fn non_null(mut self) -> Self {
        self.non_null = true;
        self
    }

    pub(super) const fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    pub(super) const fn default(mut self, default: u32) -> Self {
        self.default = default;
        self
    }

    pub(super) const fn always(self) -> Self {
        self.printed(Printed::Always)
    }

    pub(super) const fn printed(mut self, printed: Printed) -> Self {
        self.printed = printed;
        self
    }

    /// Keeps `low_bits` in the field's own word, and the others in `word`.
    pub(super) const fn spill(mut self, low_bits: u8, word: u8) -> Self {
        self.low.width = low_bits;
        self.high.word = word;
        self
    }

    /// Gives each field its index and its bits.
    pub(super) const fn pack<const N: usize>(mut fields: [Self; N]) -> [Self; N] {
        let mut used = [0; MAX_WORDS];
        let mut index = 0;
        while index < N {
            let spec = &mut fields[index];
            spec.index = index as u8;
            if spec.low.width == 0 {
                spec.low.width = spec.width();
            }
            spec.high.width = spec.width() - spec.low.width;
            spec.low.allocate(&mut used);
            spec.high.allocate(&mut used);
            index += 1;
        }
        fields
    }
}

impl Layout {
    pub(super) const fn new(fields: &'static [FieldSpec]) -> Self {
        let indexes = [u8::MAX; DebugField::ALL.len()];
        let mut layout = Self {
            fields,
            words: 0,
            references: 0,
            operands: 0,
            required: 0,
            printed_at_default: 0,
            fields_in_word: [0; MAX_WORDS],
            indexes,
        };
        let mut rest = fields;
        while let [spec, others @ ..] = rest {
            layout.indexes[spec.field as usize] = spec.index;
            layout.references |= (spec.is_reference() as u64) << spec.word();
            layout.operands |= (matches!(spec.ty, FieldType::Operand(..)) as u32) << spec.word();
            layout.required |= (spec.required as u32) << spec.index;
            layout.printed_at_default |=
                (!matches!(spec.printed, Printed::Never) as u32) << spec.index;
            layout.fields_in_word[spec.word()] |= 1 << spec.index;
            layout.fields_in_word[spec.high.word as usize] |=
                ((spec.high.width > 0) as u32) << spec.index;
            while layout.words <= spec.word() || layout.words <= spec.high.word as usize {
                layout.words += 1;
            }
            rest = others;
        }
        layout
    }

    #[inline(always)]
    pub(crate) const fn spec(&self, field: DebugField) -> Option<&'static FieldSpec> {
        let index = self.indexes[field as usize] as usize;
        if index < self.fields.len() { Some(&self.fields[index]) } else { None }
    }

    /// The value of a field that is not an id, if the kind has it and it is not absent.
    #[inline(always)]
    pub(crate) fn number(&self, field: DebugField, words: &[u32]) -> Option<u64> {
        self.spec(field)?.number(words)
    }

    /// A bit for each field, by its index, but those that are certain not to be printed.
    #[inline]
    pub(crate) fn fields_that_may_print(&self, words: &[u32]) -> u32 {
        let set = words
            .iter()
            .zip(&self.fields_in_word)
            .map(|(word, fields)| if *word == 0 { 0 } else { *fields });
        set.fold(self.printed_at_default, |all, fields| all | fields)
    }

    /// Whether a field that is at its default is printed.
    #[inline]
    pub(crate) fn prints_default(&self, spec: &FieldSpec, words: &[u32]) -> bool {
        match spec.printed {
            Printed::Never => false,
            Printed::Always => true,
            Printed::If(other, value) => self.number(other, words) == Some(value.into()),
            Printed::IfAny(other, bits) => {
                self.number(other, words).is_some_and(|n| n as u32 & bits != 0)
            }
        }
    }
}
