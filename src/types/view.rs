//! Reading types back.

use crate::context::{ContextView, List, LlvmContext};
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::Type;
use crate::ir::node::{
    ArrayShape, FunctionShape, Numbers, StructShape, TargetShape, TypeView, VectorShape,
};
use crate::store::Id;

/// What a [`Type`] is.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "variants and fields have the Language Reference's names")]
pub enum TypeKind<'a> {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int { width: u32 },
    Float(FloatFormat),
    Pointer { address_space: u32 },
    Array { element: Type, length: u64 },
    Vector { element: Type, lanes: u32, is_scalable: bool },
    Struct(StructType<'a>),
    Function { result: Type, parameters: List<'a, Type>, is_variadic: bool },
    Target { name: &'a [u8], types: List<'a, Type>, integers: &'a [u32] },
}

/// A literal or named struct.
#[derive(Clone, Copy, Debug)]
pub struct StructType<'a> {
    /// `None` for a literal struct. A named struct's name may be empty.
    pub name: Option<&'a [u8]>,
    /// `None` while the struct is opaque.
    pub fields: Option<List<'a, Type>>,
    /// Whether the fields have no padding.
    pub is_packed: bool,
}

impl LlvmContext {
    /// Reads a type.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> Result<TypeKind<'_>> {
        Ok(self.type_kind_of(self.id(ty)?))
    }

    pub(crate) fn type_kind_of(&self, ty: Id) -> TypeKind<'_> {
        match self.type_view(ty) {
            TypeView::Void => TypeKind::Void,
            TypeView::Label => TypeKind::Label,
            TypeView::Metadata => TypeKind::Metadata,
            TypeView::Token => TypeKind::Token,
            TypeView::X86Amx => TypeKind::X86Amx,
            TypeView::Int { width } => TypeKind::Int { width },
            TypeView::Float(format) => TypeKind::Float(format),
            TypeView::Pointer { address_space } => TypeKind::Pointer { address_space },
            TypeView::Array(ArrayShape { element, length }) => {
                TypeKind::Array { element: self.handle(element), length }
            }
            TypeView::Vector(VectorShape { element, lanes, is_scalable }) => {
                TypeKind::Vector { element: self.handle(element), lanes, is_scalable }
            }
            TypeView::Struct(StructShape { name, fields, is_packed }) => {
                TypeKind::Struct(StructType {
                    name: name.map(|name| self.name(name)),
                    fields: fields.map(|fields| List::new(self, fields)),
                    is_packed,
                })
            }
            TypeView::Function(FunctionShape { result, parameters, is_variadic }) => {
                TypeKind::Function {
                    result: self.handle(result),
                    parameters: List::new(self, parameters),
                    is_variadic,
                }
            }
            TypeView::Target(TargetShape { name, types, integers }) => TypeKind::Target {
                name: self.name(name),
                types: List::new(self, types),
                integers: self.read::<Numbers>(integers).unwrap_or_default().0,
            },
        }
    }
}

impl<'a> ContextView<'a> {
    /// As [`LlvmContext::type_kind`].
    pub fn type_kind(self, ty: Type) -> Result<TypeKind<'a>> {
        self.context().type_kind(ty)
    }
}
