//! Reads attributes, attribute groups and calling conventions.

use std::ops::Range;

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;

use super::Reader;
use crate::ir::attribute::AttributeShape;
use crate::module::AttributeSetBuilder;
use crate::store::Id;
use crate::text::lexer::Token;
use crate::{
    AllocKind, AllocSize, Attribute, AttributeKind, AttributePlaces, Attributes, CallingConvention,
    CaptureComponents, Captures, Constant, FloatClass, MemoryAccess, MemoryEffects, MemoryLocation,
    Result, Type, TypeKind, UnwindTable, VscaleRange,
};

/// How far ahead a local name is looked for, and how many spellings are remembered.
const LONGEST_SPELLING: usize = 128;
const MOST_SPELLINGS: usize = 4096;

#[derive(Default)]
pub(super) struct AttributeState<'a> {
    groups: AHashMap<u32, Id>,
    /// What each run of text that stood between a type and a local name meant.
    spellings: AHashMap<&'a [u8], Option<Attributes>>,
    /// What a list of sets came to when merged. This and the next two tables keep a large group
    /// from being copied each time that it is named.
    merged: AHashMap<SmallVec<Id, 3>, Id>,
    /// By set: the rest of it, and its alignment.
    without_alignment: AHashMap<Id, (Id, Option<u64>)>,
}

impl Reader<'_> {
    /// Reads `attributes #0 = { ... }`. A second definition replaces the first, as in LLVM.
    pub(super) fn read_attribute_group(&mut self) -> Result<()> {
        self.expect_word("attributes")?;
        let (start, number) = (self.offset(), self.number());
        self.expect(Token::AttributeGroup)?;
        self.expect(Token::Equal)?;
        self.expect(Token::OpenBrace)?;
        let mut set = AttributeSetBuilder::default();
        while self.read_attribute(&mut set, AttributePlaces::FUNCTION)? {}
        if !self.eat(Token::CloseBrace) {
            return Err(self.expected("an attribute or `}`"));
        }
        if set.is_empty() {
            return Err(self.error_at(start, "an attribute group cannot be empty"));
        }
        let set = self.at(start, set.intern(self.cx))?;
        self.attributes.groups.insert(number, set);
        Ok(())
    }

    /// Reads the attributes of a parameter, an argument or a result, if there are any.
    #[inline]
    pub(super) fn read_parameter_attributes(&mut self) -> Result<Option<Attributes>> {
        if !matches!(self.token(), Token::Word | Token::String) {
            return Ok(None);
        }
        let mut set = AttributeSetBuilder::default();
        while self.read_attribute(&mut set, AttributePlaces::PARAMETER)? {}
        Ok(if set.is_empty() { None } else { self.cx.handle(set.intern(self.cx)?) })
    }

    /// As [`Self::read_parameter_attributes`], where `%name` is likely to follow. A module repeats
    /// a few spellings throughout, so each is worked out once.
    #[inline]
    pub(super) fn read_attributes_before_name(&mut self) -> Result<Option<Attributes>> {
        if self.token() != Token::Word {
            return self.read_parameter_attributes();
        }
        let (start, rest) = (self.offset(), &self.source()[self.offset()..]);
        let ahead = &rest[..rest.len().min(LONGEST_SPELLING)];
        let Some(length) = memchr::memchr2(b'%', b',', ahead).filter(|&at| ahead[at] == b'%')
        else {
            return self.read_parameter_attributes();
        };
        if let Some(&set) = self.attributes.spellings.get(&ahead[..length]) {
            self.seek(start + length);
            return Ok(set);
        }
        let set = self.read_parameter_attributes()?;
        if self.offset() == start + length && self.attributes.spellings.len() < MOST_SPELLINGS {
            self.attributes.spellings.insert(&ahead[..length], set);
        }
        Ok(set)
    }

    /// Reads the attributes of a whole call or a variable, if there are any.
    pub(super) fn read_function_attributes(&mut self) -> Result<Option<Attributes>> {
        let mut set = AttributeSetBuilder::default();
        let mut groups = SmallVec::<Id, 3>::new();
        loop {
            if self.token() == Token::AttributeGroup {
                groups.push(self.attribute_group(self.number()));
                self.advance();
            } else if !self.read_attribute(&mut set, AttributePlaces::FUNCTION)? {
                break;
            }
        }
        if !set.is_empty() {
            groups.insert(0, set.intern(self.cx)?);
        }
        Ok(match groups[..] {
            [] => None,
            [only] => self.cx.handle(only),
            _ => self.cx.handle(self.merge_sets(groups)?),
        })
    }

    /// Reads a function's own attributes, among which its alignment may stand.
    pub(super) fn read_header_attributes(&mut self) -> Result<(Option<Attributes>, Option<u64>)> {
        let start = self.offset();
        let set = self.read_function_attributes()?;
        let id = self.cx.id(set)?;
        let attributes = self.cx.attributes_of(id);
        if attributes.contains(AttributeKind::Builtin) {
            return Err(self.error_at(start, "`builtin` applies to a call, not to a function"));
        }
        if !attributes.contains(AttributeKind::Align) {
            return Ok((set, None));
        }
        if let Some(&(rest, align)) = self.attributes.without_alignment.get(&id) {
            return Ok((self.cx.handle(rest), align));
        }
        let (mut rest, mut align) = (AttributeSetBuilder::default(), None);
        for attribute in attributes {
            match attribute {
                Attribute::Align(bytes) => align = Some(bytes),
                _ => rest.add(self.cx, &attribute)?,
            }
        }
        let rest = rest.intern(self.cx)?;
        self.attributes.without_alignment.insert(id, (rest, align));
        Ok((self.cx.handle(rest), align))
    }

    /// Reads a calling convention, which is C if there is none.
    #[inline]
    pub(super) fn read_calling_convention(&mut self) -> Result<CallingConvention> {
        if let Some(convention) = self.eat_keyword(CallingConvention::from_keyword) {
            return Ok(convention);
        }
        match self.word() {
            b"riscv_vls_cc" => self.read_vector_convention(),
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                let start = self.offset();
                self.advance();
                let number = match digits {
                    [] => Some(self.read_u32()?),
                    _ => String::from_utf8_lossy(digits).parse().ok(),
                };
                let convention = number.and_then(CallingConvention::from_number);
                convention.ok_or_else(|| self.error_at(start, "calling conventions end at 1023"))
            }
            _ => Ok(CallingConvention::C),
        }
    }

    #[cold]
    fn read_vector_convention(&mut self) -> Result<CallingConvention> {
        let start = self.offset();
        self.advance();
        let bits = if self.token() == Token::OpenParen {
            self.in_parentheses(Self::read_u32)?
        } else {
            128
        };
        CallingConvention::from_keyword(format!("riscv_vls_cc({bits})").as_bytes()).ok_or_else(
            || self.error_at(start, "the vector length must be a power of two from 32 to 65536"),
        )
    }

    /// A group that is never defined is empty, as in LLVM.
    #[inline]
    fn attribute_group(&self, number: u32) -> Id {
        self.attributes.groups.get(&number).copied().unwrap_or(Id::NONE)
    }

    /// The last attribute of a kind wins, so a repeated group counts only where it stands last.
    fn merge_sets(&mut self, sets: SmallVec<Id, 3>) -> Result<Id> {
        if let Some(&merged) = self.attributes.merged.get(&sets) {
            return Ok(merged);
        }
        let (mut seen, mut merged) = (AHashSet::new(), AttributeSetBuilder::default());
        let last_uses: Vec<_> = sets.iter().rev().filter(|set| seen.insert(**set)).collect();
        let mut attributes = last_uses.iter().rev().flat_map(|set| self.cx.attributes_of(**set));
        attributes.try_for_each(|attribute| merged.add(self.cx, &attribute))?;
        let merged = merged.intern(self.cx)?;
        self.attributes.merged.insert(sets, merged);
        Ok(merged)
    }

    /// Reads one attribute into `set`, and says whether there was one.
    #[inline]
    fn read_attribute(
        &mut self,
        set: &mut AttributeSetBuilder,
        place: AttributePlaces,
    ) -> Result<bool> {
        if self.token() == Token::String {
            self.read_string_attribute(set)?;
            return Ok(true);
        }
        let start = self.offset();
        let Some(kind) = self.eat_keyword(AttributeKind::from_keyword) else { return Ok(false) };
        if !kind.places().contains(place) && kind != AttributeKind::Align {
            let noun = if place == AttributePlaces::FUNCTION {
                "function"
            } else {
                "parameter or a result"
            };
            let message = format_args!("`{}` does not apply to a {noun}", kind.keyword());
            return Err(self.error_at(start, message));
        }
        if kind.shape() == AttributeShape::Flag {
            set.add_flag(kind);
        } else {
            let attribute = self.read_attribute_argument(kind)?;
            self.at(start, set.add(self.cx, &attribute))?;
        }
        Ok(true)
    }

    fn read_string_attribute(&mut self, set: &mut AttributeSetBuilder) -> Result<()> {
        let key = self.read_string()?;
        let value = if self.eat(Token::Equal) { self.read_string()? } else { b"".into() };
        set.add(self.cx, &Attribute::string(&key, &value))
    }

    fn read_attribute_argument(&mut self, kind: AttributeKind) -> Result<Attribute<'static>> {
        let is_bare = self.token() != Token::OpenParen;
        match kind {
            AttributeKind::Align if is_bare => {
                self.eat(Token::Equal);
                self.read_u64().map(Attribute::Align)
            }
            AttributeKind::AlignStack if self.eat(Token::Equal) => {
                self.read_u64().map(Attribute::AlignStack)
            }
            AttributeKind::UwTable if is_bare => Ok(Attribute::UwTable(UnwindTable::Async)),
            _ => self.in_parentheses(|reader| reader.read_enclosed_argument(kind)),
        }
    }

    fn read_enclosed_argument(&mut self, kind: AttributeKind) -> Result<Attribute<'static>> {
        Ok(match kind {
            AttributeKind::AllocKind => Attribute::AllocKind(self.read_alloc_kind()?),
            AttributeKind::AllocSize => {
                let (element_size, count) = self.read_one_or_two_numbers()?;
                Attribute::AllocSize(AllocSize { element_size, count })
            }
            AttributeKind::VscaleRange => {
                let (min, max) = self.read_one_or_two_numbers()?;
                let max = Some(max.unwrap_or(min)).filter(|&max| max != 0);
                Attribute::VscaleRange(VscaleRange { min, max })
            }
            AttributeKind::UwTable => {
                let table = self.eat_keyword(UnwindTable::from_keyword);
                Attribute::UwTable(table.ok_or_else(|| self.expected("`sync` or `async`"))?)
            }
            AttributeKind::Captures => Attribute::Captures(self.read_captures()?),
            AttributeKind::Memory => Attribute::Memory(self.read_memory_effects()?),
            AttributeKind::NoFpClass => Attribute::NoFpClass(self.read_float_classes()?),
            AttributeKind::Range => {
                let ty = self.read_type()?;
                let start = self.read_range_bound(ty)?;
                self.expect(Token::Comma)?;
                Attribute::Range { start, end: self.read_range_bound(ty)? }
            }
            AttributeKind::Initializes => Attribute::Initializes(self.read_byte_ranges()?.into()),
            _ => match kind.shape() {
                AttributeShape::Type => Attribute::typed(kind, self.read_type()?),
                _ => Attribute::packed(kind, self.read_u64()?),
            }
            .ok_or_else(|| self.expected("an attribute's argument"))?,
        })
    }

    #[inline]
    fn in_parentheses<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Token::OpenParen)?;
        let value = read(self)?;
        self.expect(Token::CloseParen)?;
        Ok(value)
    }

    fn read_one_or_two_numbers(&mut self) -> Result<(u32, Option<u32>)> {
        Ok((self.read_u32()?, self.eat(Token::Comma).then(|| self.read_u32()).transpose()?))
    }

    fn read_alloc_kind(&mut self) -> Result<AllocKind> {
        let start = self.offset();
        let words = self.read_string()?;
        let kinds =
            words.split(|&byte| byte == b',').map(|word| flag_named(AllocKind::KEYWORDS, word));
        kinds.collect::<Option<AllocKind>>().ok_or_else(|| {
            let kinds = "alloc, realloc, free, uninitialized, zeroed and aligned";
            self.error_at(start, format_args!("the kinds of allocation are {kinds}"))
        })
    }

    fn read_float_classes(&mut self) -> Result<FloatClass> {
        if self.token() == Token::Integer {
            let start = self.offset();
            let classes = u16::try_from(self.read_u64()?).ok().and_then(FloatClass::from_bits);
            return classes.ok_or_else(|| self.error_at(start, "a mask of classes ends at 1023"));
        }
        let mut classes = FloatClass::empty();
        while classes.is_empty() || self.token() != Token::CloseParen {
            let class = self.eat_keyword(|word| flag_named(FloatClass::KEYWORDS, word));
            classes |= class.ok_or_else(|| self.expected("a class of floats, such as `nan`"))?;
        }
        Ok(classes)
    }

    /// Takes `name:`, which is one token or two, if `look_up` knows the name.
    fn eat_location<T>(&mut self, look_up: impl Fn(&[u8]) -> Option<T>) -> Result<Option<T>> {
        let token = self.token();
        let location = look_up(self.text()).filter(|_| matches!(token, Token::Label | Token::Word));
        if location.is_some() {
            self.advance();
            if token == Token::Word {
                self.expect(Token::Colon)?;
            }
        }
        Ok(location)
    }

    fn read_memory_effects(&mut self) -> Result<MemoryEffects> {
        let (mut effects, mut has_location) = (MemoryEffects::NONE, false);
        loop {
            let start = self.offset();
            let location = self.eat_location(|word| match word {
                // LLVM 23, and so rustc, has one word for both.
                b"target_mem" => Some([MemoryLocation::Target0, MemoryLocation::Target1]),
                _ => MemoryLocation::from_keyword(word).map(|location| [location; 2]),
            })?;
            let access = self
                .eat_keyword(MemoryAccess::from_keyword)
                .ok_or_else(|| self.expected("`none`, `read`, `write` or `readwrite`"))?;
            effects = match location {
                Some([first, second]) => effects.with(first, access).with(second, access),
                None if has_location => {
                    return Err(self.error_at(start, "the default access must come first"));
                }
                None => MemoryEffects::everywhere(access),
            };
            has_location |= location.is_some();
            if !self.eat(Token::Comma) {
                return Ok(effects);
            }
        }
    }

    fn read_captures(&mut self) -> Result<Captures> {
        // `None` until a component is read; `none` is the empty set.
        let (mut other, mut result, mut is_result) = (None, None, false);
        loop {
            if !is_result {
                is_result = self.eat_location(|word| (word == b"ret").then_some(()))?.is_some();
            }
            let start = self.offset();
            let component = self
                .eat_keyword(|word| match word {
                    b"none" => Some(CaptureComponents::empty()),
                    _ => flag_named(CaptureComponents::KEYWORDS, word),
                })
                .ok_or_else(|| self.expected("`none`, or a part of a pointer such as `address`"))?;
            let so_far: &mut Option<CaptureComponents> =
                if is_result { &mut result } else { &mut other };
            if so_far.is_some_and(|so_far| so_far.is_empty() || component.is_empty()) {
                return Err(self.error_at(start, "`none` cannot stand beside another component"));
            }
            *so_far.get_or_insert_default() |= component;
            if !self.eat(Token::Comma) {
                let other = other.unwrap_or_default();
                return Ok(Captures { other, result: result.unwrap_or(other) });
            }
        }
    }

    /// Unlike a constant, a bound does not wrap.
    fn read_range_bound(&mut self, ty: Type) -> Result<Constant> {
        let TypeKind::Int { width } = self.cx.type_kind(ty)? else {
            return Err(self.error_at(self.offset(), "a range needs an integer type"));
        };
        let value = str::from_utf8(self.text()).ok().and_then(|text| text.parse::<i128>().ok());
        let fits = |value| width > 126 || (-1 << (width - 1)..1 << width).contains(&value);
        if self.token() != Token::Integer || !value.is_none_or(fits) {
            return Err(self.expected(format_args!("an integer that fits i{width}")));
        }
        self.read_constant(ty)
    }

    fn read_byte_ranges(&mut self) -> Result<Vec<Range<i64>>> {
        let mut ranges = Vec::new();
        while ranges.is_empty() || self.eat(Token::Comma) {
            ranges.push(self.in_parentheses(|reader| {
                let start = reader.read_i64()?;
                reader.expect(Token::Comma)?;
                Ok(start..reader.read_i64()?)
            })?);
        }
        Ok(ranges)
    }
}

pub(super) fn flag_named<F: Copy>(keywords: &[(F, &str)], word: &[u8]) -> Option<F> {
    keywords.iter().find_map(|(flag, keyword)| (keyword.as_bytes() == word).then_some(*flag))
}
