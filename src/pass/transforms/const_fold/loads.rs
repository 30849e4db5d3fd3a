//! Reading a constant global at a known place.

use super::Folder;
use super::integers::Int;
use crate::{Constant, ConstantKind, DataLayout, Expression, Global, LlvmContext, Type, TypeKind};

impl Folder<'_> {
    /// The part of an initializer that starts at `pointer`, if one there has the type `ty`.
    pub(super) fn load(&self, mut pointer: Constant, ty: Type) -> Option<Constant> {
        let (cx, mut steps) = (self.cx, Vec::new());
        let global = loop {
            match cx.constant_kind(pointer).ok()? {
                ConstantKind::Global(global) => break global,
                ConstantKind::Expression(gep) if gep.source_type().is_some() => {
                    pointer = gep.operands().get(0)?;
                    steps.push(gep);
                }
                _ => return None,
            }
        };
        let whole = self.fixed_initializer(global)?;
        let start = Part { cx, value: whole, in_array: None };
        let by_type = steps.iter().rev().try_fold(start, |part, &gep| part.follow(gep));
        by_type.and_then(|part| Some(part.first_of_type(ty)?.value)).or_else(|| {
            let bytes = Bytes { cx, layout: self.module.layout_for_folding()? };
            bytes.read(whole, bytes.offset_of(&steps)?, ty)
        })
    }

    fn fixed_initializer(&self, global: Global) -> Option<Constant> {
        let (data, index) = self.module.lock_symbol(global).ok()?;
        let record = data.symbol(index).filter(|record| self.fixed.includes(record))?;
        Some(self.cx.handle(record.initializer))
    }
}

/// A place in an initializer, reached by following its own types. That needs no layout.
#[derive(Clone, Copy)]
struct Part<'a> {
    cx: &'a LlvmContext,
    value: Constant,
    /// The array that `value` is an element of, and its index there.
    in_array: Option<(Constant, u64)>,
}

impl Part<'_> {
    fn follow(self, gep: Expression<'_>) -> Option<Self> {
        let mut part = self.first_of_type(gep.source_type()?)?;
        for (position, index) in gep.operands().iter().skip(1).enumerate() {
            let index = Int::of(self.cx, index)?.signed;
            if position > 0 {
                part = part.element(index)?;
            } else if index != 0 {
                let (value, at) = part.in_array?;
                part = Self { value, ..part }.element(index.checked_add(at.into())?)?;
            }
        }
        Some(part)
    }

    /// This part, or the one of type `ty` that it starts with.
    fn first_of_type(mut self, ty: Type) -> Option<Self> {
        while self.cx.type_of(self.value).ok()? != ty {
            self = self.element(0)?;
        }
        Some(self)
    }

    fn element(self, index: i128) -> Option<Self> {
        let (cx, index) = (self.cx, u64::try_from(index).ok()?);
        let in_array = match cx.type_kind(cx.type_of(self.value).ok()?).ok()? {
            TypeKind::Array { .. } => Some((self.value, index)),
            TypeKind::Struct(_) => None,
            _ => return None,
        };
        Some(Self { cx, value: cx.const_element(self.value, index).ok()?, in_array })
    }
}

/// Finds a place in an initializer by counting bytes.
struct Bytes<'a> {
    cx: &'a LlvmContext,
    layout: DataLayout,
}

impl Bytes<'_> {
    fn read(&self, mut value: Constant, mut offset: u64, ty: Type) -> Option<Constant> {
        loop {
            let outer = self.cx.type_of(value).ok()?;
            if outer == ty && offset == 0 {
                return Some(value);
            }
            let (index, start) = self.element_at(outer, offset)?;
            (value, offset) = (self.cx.const_element(value, index).ok()?, offset - start);
        }
    }

    /// How far a chain of `getelementptr`s moves a pointer.
    fn offset_of(&self, steps: &[Expression<'_>]) -> Option<u64> {
        let (cx, mut offset) = (self.cx, 0i128);
        for gep in steps {
            let mut ty = gep.source_type()?;
            for (position, index) in gep.operands().iter().skip(1).enumerate() {
                let index = Int::of(cx, index)?.signed;
                let step = match cx.type_kind(ty).ok()? {
                    _ if position == 0 => self.stride(ty, index)?,
                    TypeKind::Array { element, .. } => {
                        ty = element;
                        self.stride(ty, index)?
                    }
                    TypeKind::Struct(record) => {
                        let field = usize::try_from(index).ok()?;
                        let start = self.layout.field_offset(cx, ty, field).ok()?;
                        ty = record.fields?.get(field)?;
                        start.into()
                    }
                    _ => return None,
                };
                offset = offset.checked_add(step)?;
            }
        }
        offset.try_into().ok()
    }

    fn stride(&self, ty: Type, count: i128) -> Option<i128> {
        count.checked_mul(self.layout.alloc_size(self.cx, ty).ok()?.into())
    }

    /// The index and the start of the last element that starts at or before `offset`.
    fn element_at(&self, ty: Type, offset: u64) -> Option<(u64, u64)> {
        let (cx, layout) = (self.cx, &self.layout);
        match cx.type_kind(ty).ok()? {
            TypeKind::Array { element, .. } => {
                let size = layout.alloc_size(cx, element).ok()?;
                offset.checked_div(size).map(|index| (index, index * size))
            }
            TypeKind::Struct(record) => {
                let start_of = |field| layout.field_offset(cx, ty, field).ok();
                let mut fields = 0..record.fields?.len();
                while fields.len() > 1 {
                    let middle = fields.start + fields.len() / 2;
                    if start_of(middle)? <= offset {
                        fields.start = middle
                    } else {
                        fields.end = middle
                    }
                }
                Some((fields.start as u64, start_of(fields.start)?))
            }
            _ => None,
        }
    }
}
