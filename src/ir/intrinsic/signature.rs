//! The types that an intrinsic takes and returns, as patterns.
//!
//! An overloaded intrinsic has numbered *slots*. Each use fills them with types, which are spelt, in
//! order, at the end of its name.

use std::iter::Peekable;
use std::str::Split;

use super::split_word;
use crate::ir::float_format::FloatFormat;
use crate::store::Id;

/// In the table, the words of the result and then those of each parameter.
pub(crate) struct Signature {
    pub(crate) result: Pattern,
    pub(crate) parameters: Vec<Pattern>,
    pub(crate) is_variadic: bool,
    pub(crate) slot_count: usize,
}

pub(crate) enum Pattern {
    /// A type that has no parts.
    Exactly(Id),
    /// `target("aarch64.svcount")`.
    PredicateCounter,
    Vector {
        lanes: u32,
        is_scalable: bool,
        element: Box<Pattern>,
    },
    Struct(Vec<Pattern>),
    /// The type in a slot, which must be of a class.
    Slot(usize, Class),
    /// A type that follows from the one in a slot.
    Derived(usize, Derivation),
    /// A vector with as many lanes as the one in a slot, or a scalar if that is a scalar.
    LanesOf(usize, Box<Pattern>),
}

#[derive(Clone, Copy)]
pub(crate) enum Class {
    Any,
    Integers,
    Floats,
    Vector,
    Pointer,
    /// A vector of pointers, with as many lanes as the vector in this other slot.
    PointersFor(usize),
}

#[derive(Clone, Copy)]
pub(crate) enum Derivation {
    /// Each element has twice the bits.
    Wider,
    /// Each element has half the bits.
    Narrower,
    Element,
    /// Each element is an integer of its size.
    Bits,
    /// Each element is cut in two, this many times.
    Split(u32),
    /// The lanes are divided by this.
    Part(u32),
}

struct Parser<'a> {
    words: Peekable<Split<'a, char>>,
    /// Of each slot so far.
    classes: Vec<Class>,
}

impl Signature {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let fixed = text.strip_suffix(" ...");
        let words = fixed.unwrap_or(text).split(' ').peekable();
        let mut parser = Parser { words, classes: Vec::new() };
        let (result, mut parameters) = (parser.pattern()?, Vec::new());
        while parser.words.peek().is_some() {
            parameters.push(parser.pattern()?);
        }
        let (is_variadic, slot_count) = (fixed.is_some(), parser.classes.len());
        Some(Self { result, parameters, is_variadic, slot_count })
    }
}

impl Parser<'_> {
    fn pattern(&mut self) -> Option<Pattern> {
        let (keyword, numbers) = split_word(self.words.next()?);
        let [first, second] = numbers.map(|number| number as u32);
        let slot = first as usize;
        let float = |format| Pattern::Exactly(Id::float_type(format));
        let repeated = self.classes.get(slot).copied().unwrap_or(Class::Any);
        let mut filled = |class| {
            self.classes.resize(self.classes.len().max(slot + 1), Class::Any);
            self.classes[slot] = class;
            Pattern::Slot(slot, class)
        };
        Some(match keyword {
            "void" => Pattern::Exactly(Id::VOID),
            "token" => Pattern::Exactly(Id::TOKEN),
            "metadata" => Pattern::Exactly(Id::METADATA),
            "x86amx" => Pattern::Exactly(Id::X86_AMX),
            "i" => Pattern::Exactly(Id::int_type(first)),
            "p" => Pattern::Exactly(Id::pointer_type(first)),
            "f16" => float(FloatFormat::Half),
            "bf16" => float(FloatFormat::BFloat),
            "f32" => float(FloatFormat::Float),
            "f64" => float(FloatFormat::Double),
            "f128" => float(FloatFormat::Fp128),
            "ppcf128" => float(FloatFormat::PpcFp128),
            "svcount" => Pattern::PredicateCounter,
            "any" => filled(Class::Any),
            "same" => filled(repeated),
            "int" => filled(Class::Integers),
            "float" => filled(Class::Floats),
            "vector" => filled(Class::Vector),
            "pointer" => filled(Class::Pointer),
            "pointers" => filled(Class::PointersFor(second as usize)),
            "wider" => Pattern::Derived(slot, Derivation::Wider),
            "narrower" => Pattern::Derived(slot, Derivation::Narrower),
            "element" => Pattern::Derived(slot, Derivation::Element),
            "bits" => Pattern::Derived(slot, Derivation::Bits),
            "split" => Pattern::Derived(slot, Derivation::Split(second)),
            "part" => Pattern::Derived(slot, Derivation::Part(second)),
            "lanes" => Pattern::LanesOf(slot, self.pattern()?.into()),
            "struct" => Pattern::Struct((0..first).map(|_| self.pattern()).collect::<Option<_>>()?),
            "v" | "nxv" => {
                let element = self.pattern()?.into();
                Pattern::Vector { lanes: first, is_scalable: keyword == "nxv", element }
            }
            _ => return None,
        })
    }
}
