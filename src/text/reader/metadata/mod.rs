//! Reads metadata: numbered definitions, named lists, tuples and references to them.
//!
//! A node whose operands exist is interned at once. Any other waits in a draft, which is committed
//! whenever nothing in it refers to an undefined number. In LLVM's own output that is often, so the
//! draft stays small.

mod debug;
mod scan;

use std::borrow::Cow;

use ahash::AHashMap;

pub(super) use self::scan::definition_head;
use super::Reader;
use crate::ir::node::string_key;
use crate::ir::tag::Tag;
use crate::metadata::draft::{DraftGraph, Operand, OperandList};
use crate::store::{Id, Uniquing};
use crate::text::lexer::Token;
use crate::{Error, Metadata, Result};

#[derive(Default)]
pub(super) struct MetadataState {
    graph: DraftGraph,
    /// A number below this is its own slot in `graph`.
    dense: u32,
    /// The slots of higher numbers.
    sparse: AHashMap<u32, u32>,
    /// Where the definitions start, while they are being read. Only then may a node refer forward.
    first_definition: Option<usize>,
    /// Emptied lists, kept for their memory.
    spare_lists: Vec<OperandList>,
}

/// What is being read: the definition of a slot, or a node that is written where it is used.
#[derive(Clone, Copy)]
struct Target {
    slot: Option<u32>,
    uniquing: Uniquing,
}

impl Target {
    const INLINE: Self = Self { slot: None, uniquing: Uniquing::Uniqued };
}

impl MetadataState {
    #[inline(always)]
    fn slot(&mut self, number: u32) -> u32 {
        if number < self.dense { number } else { self.sparse_slot(number) }
    }

    fn sparse_slot(&mut self, number: u32) -> u32 {
        *self.sparse.entry(number).or_insert_with(|| self.graph.declare())
    }

    /// What `!number` stands for, unless it is too late for it to be defined.
    #[inline(always)]
    fn operand(&mut self, number: u32) -> Option<Operand> {
        let slot = self.slot(number);
        match self.graph.built(slot) {
            Some(id) => Some(Operand::Built(id)),
            None => self.first_definition.map(|_| Operand::Slot(slot)),
        }
    }
}

impl<'a> Reader<'a> {
    /// Reads `!12 = ...`, and perhaps the definitions that follow it.
    pub(super) fn read_metadata_definition(&mut self) -> Result<()> {
        if self.token() != Token::MetadataNumber {
            return Err(self.expected(Token::MetadataNumber.description()));
        }
        let (start, number) = (self.offset(), self.number());
        if self.metadata.first_definition.is_none() {
            self.begin_metadata();
        }
        if self.scan_definitions()? {
            return Ok(());
        }
        let slot = self.metadata.slot(number);
        if self.metadata.graph.is_defined(slot) {
            return Err(self.error_at(start, format_args!("`!{number}` is defined twice")));
        }
        self.advance();
        self.expect(Token::Equal)?;
        let uniquing =
            if self.eat_word("distinct") { Uniquing::Distinct } else { Uniquing::Uniqued };
        self.read_node(Target { slot: Some(slot), uniquing })?;
        self.commit_metadata_if_ready()
    }

    #[inline(always)]
    fn commit_metadata_if_ready(&mut self) -> Result<()> {
        let graph = &mut self.metadata.graph;
        if graph.is_ready() { graph.commit(self.cx) } else { Ok(()) }
    }

    #[cold]
    fn begin_metadata(&mut self) {
        let dense = self.metadata_count.min(i32::MAX as usize);
        self.metadata.graph = DraftGraph::with_slots(dense);
        self.metadata.dense = dense as u32;
        self.metadata.first_definition = Some(self.offset());
    }

    /// Ends the definitions. From here on, every number stands for a node that exists.
    pub(super) fn finish_metadata(&mut self) -> Result<()> {
        match self.metadata.first_definition.take() {
            Some(start) if !self.metadata.graph.is_closed() => {
                Err(self.find_undefined_metadata(start))
            }
            _ => {
                self.metadata.graph.release_scratch();
                Ok(())
            }
        }
    }

    /// The places of forward references are not kept, since only this error needs one.
    #[cold]
    fn find_undefined_metadata(&mut self, start: usize) -> Error {
        self.seek(start);
        while !matches!(self.token(), Token::End | Token::Invalid) {
            if self.token() == Token::MetadataNumber {
                let slot = self.metadata.slot(self.number());
                if !self.metadata.graph.is_defined(slot) {
                    break;
                }
            }
            self.advance();
        }
        self.undefined_metadata()
    }

    #[cold]
    fn undefined_metadata(&self) -> Error {
        self.error_at(self.offset(), format_args!("`!{}` is never defined", self.number()))
    }

    /// Reads a reference, a node, a string or a typed constant, once the definitions are read.
    #[inline]
    pub(super) fn read_metadata(&mut self) -> Result<Metadata> {
        match self.read_metadata_operand()? {
            Operand::Built(id) => Ok(self.cx.handle(id)),
            Operand::Slot(_) => {
                Err(self.error_at(self.lexer.previous_start(), "this cannot refer forward"))
            }
        }
    }

    /// Reads `!kind !node`.
    #[inline]
    pub(super) fn read_attachment(&mut self) -> Result<(Cow<'a, [u8]>, Metadata)> {
        Ok((self.read_text(Token::MetadataName)?, self.read_node_reference()?))
    }

    /// Reads metadata in a place that takes neither a string nor a constant.
    #[inline]
    pub(super) fn read_node_reference(&mut self) -> Result<Metadata> {
        match self.token() {
            Token::MetadataNumber | Token::MetadataName | Token::Bang => self.read_metadata(),
            _ => Err(self.expected("a metadata node")),
        }
    }

    /// The node that `!number` names, if a glance at the table finds it.
    #[inline(always)]
    pub(super) fn numbered_metadata(&self, number: u32) -> Option<Id> {
        (number < self.metadata.dense).then(|| self.metadata.graph.built(number))?
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_metadata_operand(&mut self) -> Result<Operand> {
        if self.token() != Token::MetadataNumber {
            return self.read_metadata_in_place();
        }
        self.read_metadata_number()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_metadata_number(&mut self) -> Result<Operand> {
        let number = self.number();
        let operand = self.metadata.operand(number).ok_or_else(|| self.undefined_metadata())?;
        self.advance();
        Ok(operand)
    }

    #[inline]
    fn read_metadata_or_null(&mut self) -> Result<Operand> {
        if self.eat_word("null") {
            Ok(Operand::Built(Id::NONE))
        } else {
            self.read_metadata_operand()
        }
    }

    fn read_metadata_in_place(&mut self) -> Result<Operand> {
        match self.token() {
            Token::Bang | Token::MetadataName => {
                self.nested(|reader| reader.read_node(Target::INLINE))
            }
            _ => self.read_string_or_constant(),
        }
    }

    fn read_string_or_constant(&mut self) -> Result<Operand> {
        match self.token() {
            Token::MetadataString => {
                let string = self.read_text(Token::MetadataString)?;
                Ok(Operand::Built(self.cx.intern(string_key(&string))?))
            }
            Token::Word if self.text() == b"distinct" => Err(self.error_at(
                self.offset(),
                "a distinct node needs a number of its own, as in `!0 = distinct !{}`",
            )),
            Token::Word
            | Token::IntType
            | Token::LocalName
            | Token::LocalNumber
            | Token::OpenBracket
            | Token::OpenBrace
            | Token::Less => {
                let constant = self.read_typed_constant()?;
                Ok(Operand::Built(self.cx.id(constant)?))
            }
            _ => Err(self.expected("metadata")),
        }
    }

    fn read_node(&mut self, target: Target) -> Result<Operand> {
        match self.token() {
            Token::MetadataName => self.read_debug_node(target),
            Token::Bang => {
                self.advance();
                self.read_tuple(target)
            }
            _ => Err(self.expected("a metadata node, such as `!{}` or `!DIFile(...)`")),
        }
    }

    fn read_tuple(&mut self, target: Target) -> Result<Operand> {
        let mut list = self.read_operand_list()?;
        let tuple = self.define_node(target, Tag::Tuple, &list.words, &list.forward);
        list.clear();
        self.metadata.spare_lists.push(list);
        tuple
    }

    /// Reads `{...}`.
    fn read_operand_list(&mut self) -> Result<OperandList> {
        let mut list = self.metadata.spare_lists.pop().unwrap_or_default();
        self.expect(Token::OpenBrace)?;
        self.read_list(Token::CloseBrace, |reader| {
            reader.scan_references(&mut list);
            list.push(reader.read_metadata_or_null()?);
            Ok(())
        })?;
        Ok(list)
    }

    /// Makes a node, or puts it in the draft. The arguments are those of [`DraftGraph::define`].
    #[inline(always)]
    fn define_node(
        &mut self,
        target: Target,
        tag: Tag,
        words: &[u32],
        forward: &[u32],
    ) -> Result<Operand> {
        let graph = &mut self.metadata.graph;
        if forward.is_empty() {
            let id = self.cx.make_node(tag, words, target.uniquing)?;
            if let Some(slot) = target.slot {
                graph.define_as(slot, id);
            }
            return Ok(Operand::Built(id));
        }
        let slot = target.slot.unwrap_or_else(|| graph.declare());
        graph.defer(slot, tag, words, forward, target.uniquing)?;
        Ok(Operand::Slot(slot))
    }
}
