//! A head start on metadata that is spelled just as LLVM prints it, taken without the lexer.
//!
//! A scan reports no fault in the text. It stops before anything unusual or wrong, and the rules
//! that work on tokens go on from there.

use super::{Reader, Target};
use crate::ir::debug::{FieldSpec, FieldType, FlagNames, Integers, each_location_field};
use crate::ir::escape::plain_run;
use crate::metadata::draft::OperandList;
use crate::store::Uniquing;
use crate::text::lexer::{Token, leading_digits};
use crate::{DebugFlags, DebugKind, DebugNodeBuilder, Result, SubprogramFlags};

/// The text that is not scanned yet.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a [u8]);

/// Splits off `!12 = !` or `!12 = distinct !`.
#[inline(always)]
pub(in crate::text::reader) fn definition_head(text: &[u8]) -> Option<(u32, Uniquing, &[u8])> {
    let mut rest = Rest(text.strip_prefix(b"!")?);
    let number = rest.number()?;
    let uniquing = match () {
        () if rest.eat(b" = !") => Uniquing::Uniqued,
        () if rest.eat(b" = distinct !") => Uniquing::Distinct,
        () => return None,
    };
    Some((number, uniquing, rest.0))
}

impl<'a> Reader<'a> {
    /// Reads definitions, one to a line, from the current token on. Returns whether there were any.
    pub(super) fn scan_definitions(&mut self) -> Result<bool> {
        let (source, first) = (self.source(), self.offset());
        let mut at = first;
        while let Some((number, uniquing, rest)) = definition_head(&source[at..])
            && let slot = self.metadata.slot(number)
            && !self.metadata.graph.is_defined(slot)
        {
            let (target, mut rest) = (Target { slot: Some(slot), uniquing }, Rest(rest));
            let start = self.offset_of(rest) - 1;
            let end = if rest.eat(b"DILocation(") {
                let mut node = self.cx.debug_node(DebugKind::Location);
                let end = self.scan_location(&mut node, rest);
                self.end_scanned_node(&mut node, target, start, end)?
            } else {
                self.scan_other_node(target, start, rest)?
            };
            self.commit_metadata_if_ready()?;
            let Some(end) = end else { return Ok(true) };
            at = end + usize::from(source.get(end) == Some(&b'\n'));
        }
        if at != first {
            self.seek(at);
        }
        Ok(at != first)
    }

    /// Gives the end of the node, or nothing if the lexer is already past it.
    #[inline(never)]
    fn scan_other_node(
        &mut self,
        target: Target,
        start: usize,
        mut rest: Rest<'a>,
    ) -> Result<Option<usize>> {
        match DebugKind::find(rest.word()) {
            Some(kind) if kind != DebugKind::Expression && rest.0.starts_with(b"(") => {
                let mut node = self.cx.debug_node(kind);
                let end = self.scan_fields(&mut node, self.offset_of(rest));
                self.end_scanned_node(&mut node, target, start, end)
            }
            _ => {
                self.seek(start);
                self.read_node(target).map(|_| None)
            }
        }
    }

    #[inline(always)]
    fn end_scanned_node(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        target: Target,
        start: usize,
        end: usize,
    ) -> Result<Option<usize>> {
        if self.source().get(end) == Some(&b')') {
            self.define_debug_node(node, target, start).map(|_| Some(end + 1))
        } else {
            self.finish_debug_node(node, target, start, end).map(|_| None)
        }
    }

    /// [`Self::scan_fields`] for the commonest kind, from just past the parenthesis.
    #[inline(always)]
    fn scan_location(&mut self, node: &mut DebugNodeBuilder<'a>, mut rest: Rest<'a>) -> usize {
        let mut end = self.offset_of(rest) - 1;
        each_location_field(
            #[inline(always)]
            |spec| self.scan_field(node, spec, &mut rest, &mut end),
        );
        end
    }

    /// Sets the leading fields of the list that opens at `open`, and returns where the last of them
    /// ends. That is `open` if there is none, and otherwise a comma or a closing parenthesis.
    pub(super) fn scan_fields(&mut self, node: &mut DebugNodeBuilder<'a>, open: usize) -> usize {
        let (mut rest, mut end) = (Rest(&self.source()[open + 1..]), open);
        for spec in node.kind().layout().fields {
            if !self.scan_field(node, spec, &mut rest, &mut end) {
                break;
            }
        }
        end
    }

    /// Takes the field if it is next, and returns whether the scan goes on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scan_field(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        spec: &FieldSpec,
        rest: &mut Rest<'a>,
        end: &mut usize,
    ) -> bool {
        let Some(value) = spec.field.label().strip_from(rest.0) else { return true };
        *rest = Rest(value);
        if self.scan_value(node, spec, rest).is_none() {
            return false;
        }
        *end = self.offset_of(*rest);
        rest.eat(b", ")
    }

    /// Sets a field only if its value is whole, which a following `,` or `)` shows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scan_value(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        spec: &FieldSpec,
        rest: &mut Rest<'a>,
    ) -> Option<()> {
        let number = match spec.ty {
            FieldType::Operand(_, integers) if integers != Integers::Wide && rest.eat(b"!") => {
                let number = rest.ended(Rest::number)?;
                return node.set_operand(spec, self.metadata.operand(number)?).ok();
            }
            FieldType::Operand(..) if !spec.takes_bare_integer() => {
                rest.ended(|rest| rest.eat(b"null").then_some(()))?;
                return node.set_operand(spec, super::Operand::NULL).ok();
            }
            FieldType::String => return node.set_string(spec, rest.ended(Rest::string)?).ok(),
            FieldType::Bool => {
                let value = rest.eat(b"true");
                rest.ended(|rest| (value || rest.eat(b"false")).then_some(()))?;
                node.set_number(spec, value.into());
                return Some(());
            }
            FieldType::Code(set) => rest.ended(|rest| set.find(rest.word()))?.value(),
            FieldType::Flags => rest.ended(|rest| rest.flags(DebugFlags::NAMES))?,
            FieldType::SubprogramFlags => rest.ended(|rest| rest.flags(SubprogramFlags::NAMES))?,
            _ => rest.ended(Rest::number)?,
        };
        node.set_integer(spec, number.into()).ok()
    }

    /// Takes the references in a list that have `, ` after them, from the current token on.
    #[inline]
    pub(super) fn scan_references(&mut self, list: &mut OperandList) {
        if self.token() != Token::MetadataNumber {
            return;
        }
        let mut rest = Rest(&self.source()[self.offset()..]);
        let mut taken = None;
        while rest.eat(b"!")
            && let Some(number) = rest.number()
            && rest.eat(b", ")
            && let Some(operand) = self.metadata.operand(number)
        {
            list.push(operand);
            taken = Some(rest);
        }
        if let Some(rest) = taken {
            self.seek(self.offset_of(rest));
        }
    }

    #[inline(always)]
    fn offset_of(&self, rest: Rest<'_>) -> usize {
        self.source().len() - rest.0.len()
    }
}

impl<'a> Rest<'a> {
    #[inline(always)]
    fn eat<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        match self.0.split_first_chunk() {
            Some((first, rest)) if first == text => self.0 = rest,
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn ended<T>(&mut self, scan: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        scan(self).filter(|_| matches!(self.0, [b',' | b')', ..]))
    }

    /// Up to eight digits.
    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        let (count, number) = leading_digits(self.0)?;
        self.0 = &self.0[count..];
        Some(number)
    }

    /// A string that has no escape.
    #[inline(always)]
    fn string(&mut self) -> Option<&'a [u8]> {
        let inside = self.0.strip_prefix(b"\"")?;
        let (text, after) =
            inside.split_at(plain_run(inside, |byte| (byte != b'"') & (byte != b'\\')));
        self.0 = after.strip_prefix(b"\"")?;
        Some(text)
    }

    /// All up to a space, a comma, a parenthesis or the like.
    #[inline]
    fn word(&mut self) -> &'a [u8] {
        let word;
        (word, self.0) = self.0.split_at(plain_run(self.0, |byte| byte >= b'0'));
        word
    }

    fn flags(&mut self, names: FlagNames) -> Option<u32> {
        if self.eat(b"0") {
            return Some(0);
        }
        let mut flags = names.find(self.word())?;
        while self.eat(b" | ") {
            flags |= names.find(self.word())?;
        }
        Some(flags)
    }
}
