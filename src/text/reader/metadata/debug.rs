//! Reads debug nodes, with their fields in any order and any spelling that LLVM takes.

use smallvec::SmallVec;

use super::{Reader, Target};
use crate::ir::debug::{CodeSet, FieldSpec, FieldType, FlagNames, Integers, expression};
use crate::limits::MAX_INT_WIDTH;
use crate::metadata::draft::Operand;
use crate::store::Uniquing;
use crate::text::int_literal;
use crate::text::lexer::Token;
use crate::{DebugField, DebugFlags, DebugKind, DebugNodeBuilder, Error, Result, SubprogramFlags};

/// What a node's text says besides the fields that are stored.
#[derive(Default)]
struct Unstored {
    /// The opening parenthesis, or a comma after it, has been taken.
    has_begun: bool,
    /// The fields that `spFlags` replaced, in the order of [`OLD_SUBPROGRAM_FIELDS`].
    old_flags: [Option<u32>; 4],
    has_operands: bool,
    has_no_address_space: bool,
}

/// The value of a field that is read by recursion.
enum NestedValue {
    Operand(&'static FieldSpec),
    /// The `operands` of a `GenericDINode`.
    List,
}

/// Each field's name, and the flag that `true` stands for.
const OLD_SUBPROGRAM_FIELDS: [(&str, SubprogramFlags); 4] = [
    ("isLocal", SubprogramFlags::LOCAL_TO_UNIT),
    ("isDefinition", SubprogramFlags::DEFINITION),
    ("isOptimized", SubprogramFlags::OPTIMIZED),
    ("virtuality", SubprogramFlags::empty()),
];

impl<'a> Reader<'a> {
    /// Reads a node from its name, such as `!DIFile`.
    pub(super) fn read_debug_node(&mut self, target: Target) -> Result<Operand> {
        let start = self.offset();
        let kind = self.read_debug_kind()?;
        if kind == DebugKind::Expression {
            // LLVM takes `distinct` here, but has no way to print it.
            return self.read_debug_expression(Target { uniquing: Uniquing::Uniqued, ..target });
        }
        let mut node = self.cx.debug_node(kind);
        let rest = self.scan_fields(&mut node, self.offset());
        self.finish_debug_node(&mut node, target, start, rest)
    }

    /// Stops at the opening parenthesis.
    fn read_debug_kind(&mut self) -> Result<DebugKind> {
        let kind = DebugKind::find(self.text()).ok_or_else(|| self.unknown_debug_kind())?;
        self.advance();
        if self.token() != Token::OpenParen {
            return Err(self.expected(Token::OpenParen.description()));
        }
        Ok(kind)
    }

    /// Reads the fields that the scan left, which start at `rest`, and defines the node.
    #[inline(never)]
    pub(super) fn finish_debug_node(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        target: Target,
        start: usize,
        rest: usize,
    ) -> Result<Operand> {
        if self.source().get(rest) == Some(&b')') {
            self.seek(rest + 1);
        } else {
            self.seek(rest);
            self.read_remaining_fields(node)?;
        }
        self.define_debug_node(node, target, start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn define_debug_node(
        &mut self,
        node: &DebugNodeBuilder<'a>,
        target: Target,
        start: usize,
    ) -> Result<Operand> {
        self.at(start, node.check(target.uniquing))?;
        node.with_words(
            #[inline(always)]
            |tag, words, forward| self.define_node(target, tag, words, forward),
        )
    }

    /// Starts at the opening parenthesis, or at the comma after a field.
    #[inline(never)]
    fn read_remaining_fields(&mut self, node: &mut DebugNodeBuilder<'a>) -> Result<()> {
        let mut unstored = Unstored::default();
        while let Some(nested) = self.read_to_nested_value(node, &mut unstored)? {
            match nested {
                NestedValue::Operand(spec) => self.read_operand_field(node, spec),
                NestedValue::List => self.read_operand_list().map(|it| node.set_operand_list(it)),
            }?;
        }
        Ok(())
    }

    /// Reads fields up to a value that may hold another node, or else to the end of the list.
    #[inline(never)]
    fn read_to_nested_value(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        unstored: &mut Unstored,
    ) -> Result<Option<NestedValue>> {
        let is_first = !std::mem::replace(&mut unstored.has_begun, true);
        let mut has_more = self.eat(Token::Comma)
            || is_first && self.eat(Token::OpenParen) && self.token() != Token::CloseParen;
        while has_more {
            if let Some(nested) = self.read_field(node, unstored)? {
                return Ok(Some(nested));
            }
            has_more = self.eat(Token::Comma);
        }
        self.close_list(Token::CloseParen)?;
        if let Some(spec) = node.kind().layout().spec(DebugField::SubprogramFlags)
            && !node.is_given(spec)
        {
            let [is_local, is_definition, is_optimized, virtuality] = unstored.old_flags;
            let is_definition = is_definition.unwrap_or(SubprogramFlags::DEFINITION.bits());
            let others = [is_local, is_optimized, virtuality].into_iter().flatten();
            node.set_number(spec, others.fold(is_definition, |all, bits| all | bits).into());
        }
        Ok(None)
    }

    /// Reads a field, but leaves a value that may hold another node.
    fn read_field(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        unstored: &mut Unstored,
    ) -> Result<Option<NestedValue>> {
        if self.token() != Token::Label {
            return Err(self.expected("the name of a field, such as `line:`"));
        }
        let mut fields = node.kind().layout().fields.iter();
        let Some(spec) = fields.find(|spec| spec.field.name().as_bytes() == self.text()) else {
            return self.read_unstored_field(node.kind(), unstored);
        };
        let is_address_space = spec.field == DebugField::DwarfAddressSpace;
        self.pass_label(node.is_given(spec) || is_address_space && unstored.has_no_address_space)?;
        // LLVM's own mark for an absent address space.
        if is_address_space && self.lexer.small_integer() == Some(u32::MAX.into()) {
            unstored.has_no_address_space = true;
            self.advance();
            return Ok(None);
        }
        if matches!(spec.ty, FieldType::Operand(_, integers) if integers != Integers::Wide)
            && (self.token() != Token::Integer || !spec.takes_bare_integer())
        {
            return Ok(Some(NestedValue::Operand(spec)));
        }
        let start = self.offset();
        let result = self.read_field_value(node, spec);
        self.at(start, result).map(|()| None)
    }

    fn read_operand_field(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        spec: &FieldSpec,
    ) -> Result<()> {
        let start = self.offset();
        let result = self.read_metadata_or_null().and_then(|it| node.set_operand(spec, it));
        self.at(start, result)
    }

    fn pass_label(&mut self, is_repeated: bool) -> Result<()> {
        if is_repeated {
            let message = format_args!("the field `{}` is given twice", self.name());
            return Err(self.error_at(self.offset(), message));
        }
        self.advance();
        Ok(())
    }

    fn read_unstored_field(
        &mut self,
        kind: DebugKind,
        unstored: &mut Unstored,
    ) -> Result<Option<NestedValue>> {
        let label = self.text();
        let old = OLD_SUBPROGRAM_FIELDS.iter().position(|(name, _)| name.as_bytes() == label);
        match (kind, old) {
            (DebugKind::Subprogram, Some(index)) => {
                self.pass_label(unstored.old_flags[index].is_some())?;
                unstored.old_flags[index] = Some(match OLD_SUBPROGRAM_FIELDS[index].1.bits() {
                    0 => self.read_virtuality()?,
                    flag => flag * u32::from(self.read_debug_bool()?),
                });
                Ok(None)
            }
            (DebugKind::Generic, _) if label == DebugField::Operands.name().as_bytes() => {
                self.pass_label(std::mem::replace(&mut unstored.has_operands, true))?;
                Ok(Some(NestedValue::List))
            }
            _ => {
                let message = format_args!("`{kind}` has no field `{}`", self.name());
                Err(self.error_at(self.offset(), message))
            }
        }
    }

    fn read_field_value(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        spec: &FieldSpec,
    ) -> Result<()> {
        let is_integer = self.token() == Token::Integer;
        match spec.ty {
            FieldType::Operand(_, Integers::Wide) => self.read_wide_integer(node, spec),
            FieldType::String => node.set_string(spec, &self.read_string()?),
            FieldType::Bool => {
                node.set_number(spec, self.read_debug_bool()?.into());
                Ok(())
            }
            FieldType::Flags => node.set_integer(spec, self.read_debug_flags(DebugFlags::NAMES)?),
            FieldType::SubprogramFlags => {
                node.set_integer(spec, self.read_debug_flags(SubprogramFlags::NAMES)?)
            }
            FieldType::Code(set) if !is_integer => {
                node.set_integer(spec, self.read_debug_code(set)?.into())
            }
            _ if self.text().starts_with(b"-") => node.set_integer(spec, self.read_i64()?.into()),
            _ if is_integer => node.set_integer(spec, self.read_u64()?.into()),
            _ => Err(self.expected(spec.ty.description())),
        }
    }

    fn read_wide_integer(
        &mut self,
        node: &mut DebugNodeBuilder<'a>,
        spec: &FieldSpec,
    ) -> Result<()> {
        if let Some(value) = self.lexer.small_integer() {
            self.advance();
            return node.set_integer(spec, value.into());
        }
        // No digit takes more than four bits, which leaves room for the sign.
        let width = u32::try_from(4 * self.text().len() + 1).ok();
        let width = width.filter(|width| *width <= MAX_INT_WIDTH && self.token() == Token::Integer);
        let width = width.ok_or_else(|| self.expected("an integer of at most 2^23 bits"))?;
        let words = int_literal::parse(self.text(), width)
            .map_err(|error| self.error_at(self.offset(), error))?;
        self.advance();
        node.set_operand(spec, Operand::Built(self.cx.wide_int_id(width, &words)?))
    }

    fn read_debug_bool(&mut self) -> Result<bool> {
        let value = self.eat_word("true");
        if value || self.eat_word("false") {
            Ok(value)
        } else {
            Err(self.expected("`true` or `false`"))
        }
    }

    fn read_debug_code(&mut self, set: CodeSet) -> Result<u32> {
        let code = self.eat_keyword(|word| set.find(word));
        Ok(code.ok_or_else(|| self.expected(set.description()))?.value())
    }

    fn read_virtuality(&mut self) -> Result<u32> {
        match self.lexer.small_integer() {
            Some(0..=2) => self.read_u32(),
            _ => self.read_debug_code(CodeSet::Virtuality),
        }
    }

    fn read_debug_flags(&mut self, names: FlagNames) -> Result<i128> {
        let mut flags = 0;
        loop {
            flags |= match self.token() {
                Token::Integer => self.read_u32()?,
                _ => self
                    .eat_keyword(|word| names.find(word))
                    .ok_or_else(|| self.expected(names.description()))?,
            };
            if !self.eat(Token::Bar) {
                return Ok(flags.into());
            }
        }
    }

    /// Like LLVM's reader, this takes any list of elements, well formed or not.
    fn read_debug_expression(&mut self, target: Target) -> Result<Operand> {
        let mut halves = SmallVec::<u32, 32>::new();
        self.advance();
        self.read_list(Token::CloseParen, |reader| {
            let named = reader.eat_keyword(|word| {
                let encoding = || Some(CodeSet::Encoding.find(word)?.value().into());
                expression::find_operation(word).or_else(encoding)
            });
            let element = match named {
                Some(element) => element,
                None if reader.token() == Token::Integer => reader.read_u64()?,
                None => return Err(reader.expected("a DW_OP code, a DW_ATE code or an integer")),
            };
            halves.extend(&[element as u32, (element >> 32) as u32]);
            Ok(())
        })?;
        self.define_node(target, DebugKind::Expression.tag(), &halves, &[])
    }

    #[cold]
    fn unknown_debug_kind(&self) -> Error {
        match self.text() {
            b"DIArgList" => self.error_at(
                self.offset(),
                "a `DIArgList` can only be an operand of an instruction or a debug record",
            ),
            _ => self.expected("a kind of debug node, such as `!DIFile`"),
        }
    }
}
