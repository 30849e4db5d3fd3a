//! Checks the fields of one debug node, and packs them into its words.
//!
//! The setters are inlined so that, for a kind and a field known at the call, the look-up in the
//! table and all checks but those on the value are done at compile time.

use std::fmt;

use crate::ir::debug::{FieldSpec, FieldType, Integers, MAX_WORDS};
use crate::ir::node::{DebugFields, Node, metadata_node_key, string_key};
use crate::ir::tag::Tag;
use crate::metadata::draft::{DraftId, Operand, OperandList};
use crate::store::{Id, Uniquing};
use crate::verify::{check_new_debug_node, field_takes};
use crate::{
    DebugField, DebugKind, DebugValue, DraftOperand, Error, ErrorKind, LlvmContext, Metadata,
    Result, SubprogramFlags,
};

/// Trimming stops here, so that the usual location has one length even at line 0.
const MIN_WORDS: usize = 2;

/// A debug node under construction, from [`LlvmContext::debug_node`].
///
/// It can be built any number of times, with changes in between. A chain of setters is quickest
/// with no other call inside it, since the compiler then finds each field's place.
#[derive(Clone)]
#[must_use]
pub struct DebugNodeBuilder<'cx> {
    pub(crate) cx: &'cx LlvmContext,
    kind: DebugKind,
    words: [u32; MAX_WORDS],
    /// A bit for each field that was set.
    given: u32,
    /// A bit for each word that holds a slot of a draft.
    forward: u32,
    /// The draft that those slots belong to.
    pub(crate) draft: Option<DraftId>,
    /// What follows the fields of a `GenericDINode`.
    operands: GenericOperands,
}

/// Dropping this passes no address on, so that a builder can stay in registers.
#[derive(Clone, Default)]
struct GenericOperands(Option<Box<OperandList>>);

impl Drop for GenericOperands {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn free(_: Box<OperandList>) {}
        if let Some(list) = self.0.take() {
            free(list);
        }
    }
}

impl<'cx> DebugNodeBuilder<'cx> {
    #[inline(always)]
    pub(super) fn new(cx: &'cx LlvmContext, kind: DebugKind) -> Self {
        let operands = GenericOperands(None);
        Self { cx, kind, words: [0; MAX_WORDS], given: 0, forward: 0, draft: None, operands }
    }

    pub(super) fn copy_of(cx: &'cx LlvmContext, kind: DebugKind, node: Node<'_>) -> Self {
        let mut current = node.copy();
        node.references().for_each(|(at, id)| current.set_reference(at, cx.current_id(id)));
        let mut words = current.draft_words().to_vec();
        let operands = words.split_off(words.len().min(kind.layout().words));
        let mut copy = Self::new(cx, kind);
        copy.words[..words.len()].copy_from_slice(&words);
        for spec in kind.layout().fields {
            copy.given |= u32::from(spec.required || spec.load(&words) != 0) << spec.index;
        }
        if !operands.is_empty() {
            copy.set_operand_list(OperandList { words: operands, forward: Vec::new() });
        }
        copy
    }

    /// Sets a field, or sets it again.
    ///
    /// It is an error if this kind has no such field, or if the value has the wrong type, is out of
    /// range, or is a node that cannot stand there. A reserved node can stand for any operand.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn set<'v>(
        &mut self,
        field: DebugField,
        value: impl Into<DebugValue<'v>>,
    ) -> Result<&mut Self> {
        self.cx.store.note_caller();
        let kind = self.kind;
        let Some(spec) = kind.layout().spec(field) else {
            return Err(ErrorKind::UnknownDebugField { kind, field }.into());
        };
        match (value.into(), spec.ty) {
            (DebugValue::Int(value), _) => self.set_integer(spec, value)?,
            (DebugValue::Bool(value), FieldType::Bool) => self.set_number(spec, value.into()),
            (DebugValue::Code(code), FieldType::Code(set)) if code.set == set => {
                self.set_number(spec, code.value().into());
            }
            (DebugValue::Flags(flags), FieldType::Flags) => {
                self.set_number(spec, flags.bits().into())
            }
            (DebugValue::SubprogramFlags(flags), FieldType::SubprogramFlags) => {
                self.set_number(spec, flags.bits().into());
            }
            (DebugValue::String(text), FieldType::String) => self.set_string(spec, text)?,
            (DebugValue::Node(string), FieldType::String) => {
                let id = self.cx.id(string)?;
                let node = self.cx.node(id);
                if !id.is_node() || node.tag() != Tag::String {
                    return Err(mismatch(kind, spec));
                } else if node.bytes().is_empty() {
                    self.set_string(spec, b"")?;
                } else {
                    self.set_word(spec, id.word());
                }
            }
            (DebugValue::Node(node), FieldType::Operand(..)) => {
                let id = self.cx.id(node)?;
                if !field_takes(self.cx, spec, id) {
                    return Err(mismatch(kind, spec));
                }
                self.set_operand(spec, Operand::Built(id))?;
            }
            (DebugValue::Draft(node), FieldType::Operand(_, integers))
                if integers != Integers::Wide =>
            {
                let slot = node.slot_in(*self.draft.get_or_insert(node.draft))?;
                self.set_operand(spec, Operand::Slot(slot))?;
            }
            (DebugValue::Null, FieldType::String | FieldType::Operand(..)) => {
                self.set_operand(spec, Operand::Built(Id::NONE))?;
            }
            (DebugValue::Null, _) if spec.optional => spec.store(&mut self.words, 0),
            _ => return Err(mismatch(kind, spec)),
        }
        // This tells the optimizer that the kind is unchanged, so the next setter folds as well.
        self.kind = kind;
        Ok(self)
    }

    /// Sets the operands of a `GenericDINode`. No other kind has any.
    pub fn set_operands<O: Into<DraftOperand> + Copy>(
        &mut self,
        operands: &[O],
    ) -> Result<&mut Self> {
        if self.kind != DebugKind::Generic {
            let (kind, field) = (self.kind, DebugField::Operands);
            return Err(ErrorKind::UnknownDebugField { kind, field }.into());
        }
        let list = OperandList::of(self.cx, &mut self.draft, operands)?;
        self.set_operand_list(list);
        Ok(self)
    }

    /// The one node with these fields.
    ///
    /// It is an error if a required field is missing, or if the node must be distinct, as compile
    /// units, assignment ids and definitions of subprograms must.
    #[inline(always)]
    #[track_caller]
    pub fn build(&self) -> Result<Metadata> {
        self.cx.store.note_caller();
        self.check(Uniquing::Uniqued)?;
        self.make(Uniquing::Uniqued)
    }

    /// A new node, which is equal to no other. A `DIExpression` cannot be one.
    #[inline(always)]
    #[track_caller]
    pub fn build_distinct(&self) -> Result<Metadata> {
        self.cx.store.note_caller();
        self.check(Uniquing::Distinct)?;
        self.make(Uniquing::Distinct)
    }

    /// Makes this the content of a node from [`LlvmContext::md_reserve`], which becomes distinct.
    #[track_caller]
    pub fn fill(&self, reserved: Metadata) -> Result<()> {
        self.cx.store.note_caller();
        self.check(Uniquing::Distinct)?;
        self.with_words(|tag, words, forward| {
            refuse_forward(forward)?;
            self.check_whole(words)?;
            self.cx.fill(self.cx.id(reserved)?, metadata_node_key(tag, words, Uniquing::Distinct))
        })
    }

    #[inline(always)]
    fn make(&self, uniquing: Uniquing) -> Result<Metadata> {
        // A copy, since the builder would have to lie in memory for its own words to be lent.
        let words: [u32; MAX_WORDS] = std::array::from_fn(|index| self.words[index]);
        self.with_these_words(
            &words,
            #[inline(always)]
            |tag, words, forward| {
                refuse_forward(forward)?;
                let check = || self.check_whole(words);
                Ok(self.cx.handle(self.cx.make_checked_node(tag, words, uniquing, check)?))
            },
        )
    }

    /// The rules of LLVM's verifier. A text need not keep them, since its debug info can be stripped.
    #[inline]
    pub(crate) fn check_whole(&self, words: &[u32]) -> Result<()> {
        let node = DebugFields { kind: self.kind, is_distinct: false, packed: words };
        check_new_debug_node(self.cx, node)
    }
}

/// The setters that the text reader shares. Like LLVM's, it takes any node for any operand.
impl DebugNodeBuilder<'_> {
    #[inline(always)]
    pub(crate) fn kind(&self) -> DebugKind {
        self.kind
    }

    #[inline(always)]
    pub(crate) fn is_given(&self, spec: &FieldSpec) -> bool {
        self.given >> spec.index & 1 != 0
    }

    /// Stores a number that is known to be in range.
    #[inline(always)]
    pub(crate) fn set_number(&mut self, spec: &FieldSpec, number: u64) {
        spec.set_number(&mut self.words, number);
        self.given |= 1 << spec.index;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_integer(&mut self, spec: &FieldSpec, value: i128) -> Result<()> {
        let (min, max) = spec.range();
        match spec.ty {
            FieldType::Bool | FieldType::String | FieldType::Operand(_, Integers::Refused) => {
                return Err(mismatch(self.kind, spec));
            }
            _ if value < min || value > max => {
                return Err(invalid(
                    self.kind,
                    spec.field,
                    format_args!("from {min} to {max}, not {value}"),
                ));
            }
            FieldType::Operand(_, integers) => {
                let id = self.cx.integer_operand(integers, value)?;
                self.set_word(spec, id.word());
            }
            FieldType::Signed => self.set_number(spec, u64::from(value as u32)),
            _ => self.set_number(spec, value as u64),
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_string(&mut self, spec: &FieldSpec, text: &[u8]) -> Result<()> {
        if text.is_empty() && !spec.optional {
            return self.set_operand(spec, Operand::Built(Id::NONE));
        }
        let id = self.cx.intern(string_key(text))?;
        self.set_word(spec, id.word());
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_operand(&mut self, spec: &FieldSpec, operand: Operand) -> Result<()> {
        match (operand, spec.ty) {
            (Operand::Slot(slot), _) => {
                self.set_word(spec, slot + 1);
                self.forward |= 1 << spec.word();
            }
            (Operand::Built(Id::NONE), _) if spec.non_null => {
                return Err(invalid(self.kind, spec.field, format_args!("neither null nor empty")));
            }
            (Operand::Built(id), FieldType::Operand(_, integers))
                if integers != Integers::Refused =>
            {
                let id = self.cx.canonical_operand(integers, id)?;
                self.set_word(spec, id.ok_or_else(|| mismatch(self.kind, spec))?.word());
            }
            (Operand::Built(id), _) => self.set_word(spec, id.word()),
        }
        Ok(())
    }

    pub(crate) fn set_operand_list(&mut self, operands: OperandList) {
        self.operands.0 = Some(Box::new(operands));
    }

    #[inline(always)]
    fn set_word(&mut self, spec: &FieldSpec, word: u32) {
        self.words[spec.word()] = word;
        self.forward &= !(1 << spec.word());
        self.given |= 1 << spec.index;
    }

    /// Checks what no single field can show.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn check(&self, uniquing: Uniquing) -> Result<()> {
        let (kind, layout) = (self.kind, self.kind.layout());
        let missing = layout.required & !self.given;
        if let Some(spec) = layout.fields.get(missing.trailing_zeros() as usize) {
            return Err(ErrorKind::MissingDebugField { kind, field: spec.field }.into());
        }
        let must_be_distinct = match kind {
            DebugKind::AssignId => true,
            // Text has an expression only inline, where it cannot be distinct.
            DebugKind::Expression if uniquing == Uniquing::Distinct => {
                return Err(ErrorKind::DistinctDebugExpression.into());
            }
            DebugKind::CompileUnit => self.check_language().map(|()| true)?,
            DebugKind::Subprogram => {
                let flags = layout.number(DebugField::SubprogramFlags, &self.words).unwrap_or(0);
                flags as u32 & SubprogramFlags::DEFINITION.bits() != 0
            }
            DebugKind::File => self.check_checksum().map(|()| false)?,
            DebugKind::Enumerator => self.check_sign().map(|()| false)?,
            DebugKind::Subrange => self.check_count().map(|()| false)?,
            _ => false,
        };
        if must_be_distinct && uniquing == Uniquing::Uniqued {
            return Err(ErrorKind::DebugNodeMustBeDistinct { kind }.into());
        }
        Ok(())
    }

    /// The stored bits of a field, which are zero at its default.
    fn stored(&self, field: DebugField) -> u64 {
        self.kind.layout().spec(field).map_or(0, |spec| spec.load(&self.words))
    }

    fn needs(&self, field: DebugField) -> Result<()> {
        Err(ErrorKind::MissingDebugField { kind: self.kind, field }.into())
    }

    fn check_language(&self) -> Result<()> {
        use DebugField::{Language, SourceLanguageName, SourceLanguageVersion};
        let version = self.kind.layout().spec(SourceLanguageVersion);
        let has_version = version.is_some_and(|spec| self.is_given(spec));
        match [self.stored(Language) != 0, self.stored(SourceLanguageName) != 0, has_version] {
            [false, false, _] => self.needs(Language),
            [_, false, true] => self.needs(SourceLanguageName),
            [true, true, _] => Err(invalid(
                self.kind,
                Language,
                format_args!("absent when `{SourceLanguageName}` is set"),
            )),
            _ => Ok(()),
        }
    }

    fn check_checksum(&self) -> Result<()> {
        match [DebugField::ChecksumKind, DebugField::Checksum].map(|field| self.stored(field) != 0)
        {
            [false, true] => self.needs(DebugField::ChecksumKind),
            [true, false] => self.needs(DebugField::Checksum),
            _ => Ok(()),
        }
    }

    fn check_count(&self) -> Result<()> {
        let count = Id::from_word(self.stored(DebugField::Count) as u32);
        match self.cx.operand_as_integer(Integers::Bound, count) {
            Some(..-1) => Err(invalid(self.kind, DebugField::Count, format_args!("at least -1"))),
            _ => Ok(()),
        }
    }

    fn check_sign(&self) -> Result<()> {
        let value = Id::from_word(self.stored(DebugField::Value) as u32);
        if self.stored(DebugField::IsUnsigned) != 0
            && self.cx.int_value(value).is_some_and(|value| value.is_negative())
        {
            return Err(invalid(
                self.kind,
                DebugField::Value,
                format_args!("at least 0 when `isUnsigned` is set"),
            ));
        }
        Ok(())
    }

    /// Calls `use_words` with the node's tag, its words, and the positions of those that are slots.
    #[inline(always)]
    pub(crate) fn with_words<T>(&self, use_words: impl FnOnce(Tag, &[u32], &[u32]) -> T) -> T {
        self.with_these_words(&self.words, use_words)
    }

    #[inline(always)]
    fn with_these_words<T>(
        &self,
        words: &[u32],
        use_words: impl FnOnce(Tag, &[u32], &[u32]) -> T,
    ) -> T {
        let mut words = without_trailing_zeros(&words[..self.kind.layout().words]);
        let (joined, mut positions);
        let forward = match &self.operands.0 {
            None if self.forward == 0 => &[],
            None => {
                positions = [0; MAX_WORDS];
                list_bits(self.forward, &mut positions)
            }
            Some(operands) => {
                joined = operands.after(words);
                words = &joined.words;
                &joined.forward[..]
            }
        };
        use_words(self.kind.tag(), words, forward)
    }
}

/// The words that a debug node with these fields stores.
#[inline(always)]
pub(crate) fn without_trailing_zeros(fields: &[u32]) -> &[u32] {
    // With no early exit, the words that are never set fold away where the kind is known.
    let mut length = fields.len().min(MIN_WORDS);
    for (index, word) in fields.iter().enumerate().skip(MIN_WORDS) {
        length = if *word != 0 { index + 1 } else { length };
    }
    &fields[..length]
}

/// The positions of the set bits, in rising order.
fn list_bits(mut bits: u32, room: &mut [u32; MAX_WORDS]) -> &[u32] {
    let mut count = 0;
    while bits != 0 {
        room[count] = bits.trailing_zeros();
        bits &= bits - 1;
        count += 1;
    }
    &room[..count]
}

impl fmt::Debug for DebugNodeBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DebugNodeBuilder").field("kind", &self.kind).finish_non_exhaustive()
    }
}

#[inline]
fn refuse_forward(forward: &[u32]) -> Result<()> {
    if forward.is_empty() { Ok(()) } else { Err(ErrorKind::DraftNodeOutsideItsDraft.into()) }
}

#[cold]
fn mismatch(kind: DebugKind, spec: &FieldSpec) -> Error {
    invalid(kind, spec.field, format_args!("{}", spec.ty.description()))
}

#[cold]
fn invalid(kind: DebugKind, field: DebugField, expected: fmt::Arguments<'_>) -> Error {
    ErrorKind::InvalidDebugField { kind, field, expected: expected.to_string() }.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DebugFlags, MetadataKind};

    /// Fields share words, so each must keep its value while all the others are at their greatest.
    #[test]
    fn no_field_of_any_kind_disturbs_another() -> Result<()> {
        let cx = LlvmContext::new();
        let anything = cx.md_reserve("operand")?;
        let mut candidates: Vec<DebugValue<'_>> = vec![
            SubprogramFlags::from_bits_retain(u32::MAX).into(),
            DebugFlags::from_bits_retain(u32::MAX).into(),
            true.into(),
            "text".into(),
        ];
        candidates.extend((1..=64).rev().map(|bits| DebugValue::from(u64::MAX >> (64 - bits))));
        candidates.push(anything.into());
        for &kind in DebugKind::ALL {
            // It has no fields, and cannot be distinct.
            if kind == DebugKind::Expression {
                continue;
            }
            let (mut node, mut expected) = (cx.debug_node(kind), Vec::new());
            for field in kind.fields().filter(|field| *field != DebugField::Language) {
                let value = candidates.iter().find(|value| node.set(field, **value).is_ok());
                expected.push((field, *value.unwrap()));
            }
            // No verifier would take such a node.
            let built =
                node.with_words(|tag, words, _| cx.make_node(tag, words, Uniquing::Distinct))?;
            let MetadataKind::Debug(built) = cx.metadata_kind(cx.handle(built))? else {
                unreachable!()
            };
            for (field, value) in expected {
                let found = match built.get(field) {
                    Some(DebugValue::Code(code)) => code.value().into(),
                    other => other.unwrap(),
                };
                assert_eq!(found, value, "{kind}, {field}");
            }
        }
        Ok(())
    }
}
