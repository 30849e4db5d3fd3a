//! Reads LLVM assembly into a module, in time linear in its length.
//!
//! The sections of the [`outline`] are read in an order that puts definitions before their uses.
//! Only metadata nodes still refer forward, to each other, and `blockaddress` to its block.

mod aggregates;
mod attributes;
mod body;
mod constants;
mod cursor;
mod expressions;
mod functions;
mod globals;
mod header;
mod metadata;
mod named_types;
mod names;
mod outline;
mod qualifiers;
mod symbols;
mod types;

use std::borrow::Cow;
use std::ops::Range;

use ahash::AHashSet;

use self::aggregates::Spellings;
use self::attributes::AttributeState;
use self::body::BodyState;
use self::cursor::Name;
use self::functions::Parameter;
use self::globals::Globals;
use self::metadata::MetadataState;
use self::names::Names;
use self::outline::{Outline, Section};
use self::qualifiers::LastQualifiers;
use super::lexer::{Lexer, Token};
use crate::ir::target::Origin;
use crate::limits::MAX_FOLD_STEPS;
use crate::verify::Extent;
use crate::{
    Constant, DataLayout, Global, LlvmContext, Metadata, ModuleRef, NodeKind, Result, Type,
};

pub(super) struct Reader<'a> {
    cx: &'a LlvmContext,
    module: ModuleRef<'a>,
    /// What errors call the source.
    file: &'a [u8],
    lexer: Lexer<'a>,
    /// How many levels of nesting are open.
    depth: usize,
    layout: DataLayout,
    names: Names<'a>,
    globals: Globals,
    last_qualifiers: LastQualifiers<'a>,
    comdats: AHashSet<Cow<'a, [u8]>>,
    /// The elements read so far of every aggregate that is still open, innermost last.
    elements: Vec<u32>,
    spellings: Box<Spellings<'a>>,
    /// The global of each `dso_local_equivalent`, and where it stands.
    local_equivalents: Vec<(usize, Global)>,
    /// Where `!llvm.module.flags` is defined.
    flags_start: usize,
    metadata_count: usize,
    metadata: MetadataState,
    attributes: AttributeState<'a>,
    bodies: BodyState<'a>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(module: ModuleRef<'a>, file: &'a [u8], source: &'a [u8]) -> Self {
        Reader {
            cx: module.context(),
            module,
            file,
            lexer: Lexer::new(source),
            depth: 0,
            layout: DataLayout::default(),
            names: Names::default(),
            globals: Globals::default(),
            last_qualifiers: LastQualifiers::default(),
            comdats: AHashSet::new(),
            elements: Vec::new(),
            spellings: Spellings::new(),
            local_equivalents: Vec::new(),
            flags_start: 0,
            metadata_count: 0,
            metadata: MetadataState::default(),
            attributes: AttributeState::default(),
            bodies: BodyState::default(),
        }
    }

    /// Reads the whole source into the module, which must be empty.
    pub(super) fn into_module(mut self) -> Result<()> {
        self.module.set_origin(Origin::BeingRead)?;
        self.placing_errors(Self::read_module)?;
        self.module.set_origin(Origin::Text)
    }

    /// Reads a source that is one type, in terms of what the module holds.
    pub(super) fn into_type(self) -> Result<Type> {
        self.read_fragment(Self::read_type)
    }

    /// Reads a source that is one constant with its type.
    pub(super) fn into_constant(self) -> Result<Constant> {
        self.read_fragment(Self::read_typed_constant)
    }

    /// Reads a source that is one piece of metadata, or the definition of one, followed by the
    /// definitions of the nodes that it refers to.
    pub(super) fn into_metadata(self) -> Result<Metadata> {
        self.read_fragment(|reader| {
            let start = reader.offset();
            let outline = reader.outline()?;
            reader.read_metadata_section(&outline)?;
            reader.seek(start);
            let root = reader.read_metadata()?;
            for span in outline.spans(Section::Metadata) {
                if span.start == start || span.start == reader.offset() {
                    reader.seek(span.end);
                }
            }
            Ok(root)
        })
    }

    fn read_fragment<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.layout = self.module.provisional_layout()?;
        self.names = Names::of_existing_module();
        self.placing_errors(|reader| {
            let value = read(reader)?;
            reader.expect(Token::End)?;
            Ok(value)
        })
    }

    /// An error that no rule gave a place to is put at the last token that was taken.
    fn placing_errors<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let steps = MAX_FOLD_STEPS + self.source().len() as u64;
        let result = self.cx.with_fold_steps(steps, || read(self));
        let result = result.and_then(|value| self.check_local_equivalents().map(|()| value));
        self.at(self.lexer.previous_start(), result)
    }

    fn read_module(&mut self) -> Result<()> {
        if !self.at_entity() && self.token() != Token::End {
            return Err(self.not_llvm_assembly());
        }
        let outline = self.outline()?;
        self.read_section(&outline, Section::Header, Self::read_header_entity)?;
        self.read_named_types(&outline)?;
        self.read_section(&outline, Section::AttributeGroups, Self::read_attribute_group)?;
        self.make_room_for_symbols(outline.spans(Section::Symbols).len())?;
        self.visit_section(&outline, Section::Symbols, Self::reserve_symbol)?;
        self.read_metadata_section(&outline)?;
        self.read_section(&outline, Section::NamedMetadata, Self::read_named_metadata)?;
        for (at, span) in outline.spans(Section::Symbols).enumerate() {
            self.read_span(&span, |reader| reader.read_symbol(reader.globals.reserved[at]))?;
        }
        self.read_section(&outline, Section::UseListOrders, Self::skip_use_list_order)?;
        self.finish_bodies()?;
        self.module.tie_calls_to_callees()?;
        self.check_module(&outline)
    }

    /// Writing the module would check it too, but could not point at the fault.
    fn check_module(&self, outline: &Outline) -> Result<()> {
        let Err((flawed, error)) = self.module.snapshot()?.surveyed(Extent::Code) else {
            return Ok(());
        };
        let mut symbols = outline.spans(Section::Symbols).zip(&self.globals.reserved);
        let span = symbols.find(|(_, symbol)| flawed == self.cx.handle(symbol.global));
        self.at(span.map_or(self.flags_start, |(span, _)| span.start), Err(error))
    }

    fn read_metadata_section(&mut self, outline: &Outline) -> Result<()> {
        self.metadata_count = outline.metadata_count;
        self.cx.store.make_room(NodeKind::Location as usize, outline.location_count);
        self.read_section(outline, Section::Metadata, Self::read_metadata_definition)?;
        self.finish_metadata()
    }

    /// Looks at the start of each span of a section.
    fn visit_section(
        &mut self,
        outline: &Outline,
        section: Section,
        visit: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        outline.spans(section).try_for_each(|span| {
            self.seek(span.start);
            visit(self)
        })
    }

    fn read_section(
        &mut self,
        outline: &Outline,
        section: Section,
        mut read_entity: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        outline.spans(section).try_for_each(|span| self.read_span(&span, &mut read_entity))
    }

    /// Reads entities up to the end of a span, so that no stray token is passed over.
    fn read_span(
        &mut self,
        span: &Range<usize>,
        mut read_entity: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.seek(span.start);
        loop {
            let start = self.offset();
            read_entity(self)?;
            if self.offset() == span.end {
                return Ok(());
            } else if self.offset() > span.end {
                return Err(
                    self.error_at(start, "this is incomplete, and runs into what follows it")
                );
            } else if !self.at_entity() {
                return Err(self.expected("a top-level entity, such as a global or a function"));
            }
        }
    }

    #[cold]
    fn not_llvm_assembly(&self) -> crate::Error {
        let message = "this does not start like LLVM assembly; \
                       C or C++ source must first go through `clang -S -emit-llvm`";
        if self.source().iter().take(64).any(|&byte| byte == 0) {
            let message =
                "this is not LLVM assembly but binary data, such as an object or a compressed file";
            return self.error_at(self.offset(), message);
        }
        let is_llvm_name = matches!(
            self.token(),
            Token::GlobalName
                | Token::GlobalNumber
                | Token::LocalName
                | Token::LocalNumber
                | Token::ComdatName
                | Token::MetadataName
                | Token::MetadataNumber
        );
        if is_llvm_name
            || matches!(
                self.source()[self.offset()..],
                [b'/', b'*', ..] | [b'!' | b'@' | b'%' | 0x1B, ..]
            )
        {
            self.expected("a top-level entity, such as `@name = ...`")
        } else {
            self.error_at(self.offset(), message)
        }
    }
}
