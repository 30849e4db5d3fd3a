//! Reads the instructions that allocate, address, access and order memory.

use std::borrow::Cow;

use super::{BodyReader, Values};
use crate::text::lexer::Token;
use crate::{Access, Allocation, Atomic, AtomicOrdering, Result, RmwOp, Value};

impl<'a> BodyReader<'_, 'a> {
    pub(super) fn read_alloca(&mut self) -> Result<Value> {
        let ty = self.text.read_type()?;
        let mut options = Allocation { address_space: Some(0), ..Allocation::default() };
        let mut has_more = self.eat_operand_comma();
        if has_more && !matches!(self.text.word(), b"align" | b"addrspace") {
            options.count = Some(self.read_typed_value()?);
            has_more = self.eat_operand_comma();
        }
        if has_more && self.text.eat_word("align") {
            options.align = Some(self.text.read_alignment()?);
            has_more = self.eat_operand_comma();
        }
        if has_more {
            let space = self.text.read_address_space()?;
            options.address_space = Some(space.ok_or_else(|| self.text.expected("`addrspace`"))?);
        }
        self.builder.alloca_with(ty, options)
    }

    #[inline]
    pub(super) fn read_load(&mut self, is_atomic: bool) -> Result<Value> {
        let ty = self.text.read_type()?;
        let pointer = self.read_next_value()?;
        self.with_access(is_atomic, |body, access| body.builder.load_with(ty, pointer, access))
    }

    #[inline]
    pub(super) fn read_store(&mut self, is_atomic: bool) -> Result<Value> {
        let (value, pointer) = (self.read_typed_value()?, self.read_next_value()?);
        self.with_access(is_atomic, |body, access| {
            body.builder.store_with(value, pointer, access).map(Value::from)
        })
    }

    /// Reads what follows the address of a load or store.
    #[inline(always)]
    fn with_access(
        &mut self,
        is_atomic: bool,
        build: impl Fn(&mut Self, Access<'_>) -> Result<Value>,
    ) -> Result<Value> {
        if !is_atomic {
            let align = self.read_optional_alignment()?;
            return build(self, Access { align, atomic: None });
        }
        let (scope, ordering) = (self.read_scope()?, self.read_ordering()?);
        let Some(align) = self.read_optional_alignment()? else {
            return Err(self.text.expected("`, align`, which an atomic load or store must state"));
        };
        build(self, Access { align: Some(align), atomic: Some(Atomic { ordering, scope: &scope }) })
    }

    #[inline]
    pub(super) fn read_gep(&mut self) -> Result<Value> {
        let ty = self.text.read_type()?;
        let base = self.read_next_value()?;
        let mut indices = Values::new();
        while self.eat_operand_comma() {
            indices.push(self.read_typed_value()?);
        }
        self.builder.gep(ty, base, &indices)
    }

    pub(super) fn read_fence(&mut self) -> Result<Value> {
        let (scope, ordering) = (self.read_scope()?, self.read_ordering()?);
        self.builder.fence(Atomic { ordering, scope: &scope }).map(Value::from)
    }

    pub(super) fn read_cmpxchg(&mut self) -> Result<Value> {
        let pointer = self.read_typed_value()?;
        let (expected, new) = (self.read_next_value()?, self.read_next_value()?);
        let (scope, ordering) = (self.read_scope()?, self.read_ordering()?);
        let (failure, align) = (self.read_ordering()?, self.read_optional_alignment()?);
        let success = Atomic { ordering, scope: &scope };
        self.builder.cmpxchg(pointer, expected, new, success, failure, align)
    }

    pub(super) fn read_atomicrmw(&mut self) -> Result<Value> {
        let op = self.text.eat_keyword(RmwOp::from_keyword);
        let op = op.ok_or_else(|| self.text.expected("an operation, such as `xchg`"))?;
        let (pointer, value) = (self.read_typed_value()?, self.read_next_value()?);
        let (scope, ordering) = (self.read_scope()?, self.read_ordering()?);
        let align = self.read_optional_alignment()?;
        self.builder.atomicrmw(op, pointer, value, Atomic { ordering, scope: &scope }, align)
    }

    #[inline]
    fn read_optional_alignment(&mut self) -> Result<Option<u64>> {
        if let Some((align, end)) = self.number_after(b", align ")
            && align.is_power_of_two()
        {
            self.text.seek(end);
            return Ok(Some(align.into()));
        }
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.text.expect_word("align")?;
        self.text.read_alignment().map(Some)
    }

    fn read_scope(&mut self) -> Result<Cow<'a, [u8]>> {
        if !self.text.eat_word("syncscope") {
            return Ok(Cow::default());
        }
        self.text.expect(Token::OpenParen)?;
        let scope = self.text.read_string()?;
        self.text.expect(Token::CloseParen)?;
        Ok(scope)
    }

    fn read_ordering(&mut self) -> Result<AtomicOrdering> {
        let ordering = self.text.eat_keyword(AtomicOrdering::from_keyword);
        ordering.ok_or_else(|| self.text.expected("an ordering, such as `seq_cst`"))
    }
}
