//! Reading a constant global at a known offset.

use super::Folder;
use super::integers::Int;
use crate::{Constant, ConstantKind, Global, Type, TypeKind};

impl Folder<'_> {
    /// The part of an initializer that starts at `pointer`, if one there has the type `ty`.
    pub(super) fn load(&self, pointer: Constant, ty: Type) -> Option<Constant> {
        let (global, mut offset) = self.split_address(pointer)?;
        let mut value = self.fixed_initializer(global)?;
        loop {
            let outer = self.cx.type_of(value).ok()?;
            if outer == ty && offset == 0 {
                return Some(value);
            }
            let (index, start) = self.element_at(outer, offset)?;
            (value, offset) = (self.cx.const_element(value, index).ok()?, offset - start);
        }
    }

    fn fixed_initializer(&self, global: Global) -> Option<Constant> {
        let (data, index) = self.module.lock_symbol(global).ok()?;
        let record = data.symbol(index).filter(|record| self.fixed.includes(record))?;
        Some(self.cx.handle(record.initializer))
    }

    /// The global that a pointer is into, and how many bytes in.
    fn split_address(&self, mut pointer: Constant) -> Option<(Global, u64)> {
        let (cx, layout) = (self.cx, &self.pass.layout);
        let mut offset = 0i128;
        loop {
            let gep = match cx.constant_kind(pointer).ok()? {
                ConstantKind::Global(global) => return Some((global, offset.try_into().ok()?)),
                ConstantKind::Expression(expression) => expression,
                _ => return None,
            };
            let mut ty = gep.source_type()?;
            pointer = gep.operands().get(0)?;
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
                        let start = layout.field_offset(cx, ty, field).ok()?;
                        ty = record.fields?.get(field)?;
                        start.into()
                    }
                    _ => return None,
                };
                offset = offset.checked_add(step)?;
            }
        }
    }

    fn stride(&self, ty: Type, count: i128) -> Option<i128> {
        count.checked_mul(self.pass.layout.alloc_size(self.cx, ty).ok()?.into())
    }

    /// The index and the start of the last element that starts at or before `offset`.
    fn element_at(&self, ty: Type, offset: u64) -> Option<(u64, u64)> {
        let (cx, layout) = (self.cx, &self.pass.layout);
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
