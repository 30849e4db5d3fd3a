//! Reading types back.

use super::{OPAQUE, PACKED};
use crate::context::{List, LlvmContext};
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::Type;
use crate::ir::tag::{Node, Tag};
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

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct VectorShape {
    pub(crate) element: Id,
    pub(crate) lanes: u32,
    pub(crate) is_scalable: bool,
}

impl LlvmContext {
    /// Reads a type.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> Result<TypeKind<'_>> {
        Ok(self.type_kind_of(self.id(ty)?))
    }

    pub(crate) fn type_kind_of(&self, ty: Id) -> TypeKind<'_> {
        if let Some(width) = ty.int_width() {
            TypeKind::Int { width }
        } else if let Some(address_space) = ty.address_space() {
            TypeKind::Pointer { address_space }
        } else if let Some(format) = ty.float_format() {
            TypeKind::Float(format)
        } else if let Some(node) = self.type_node(ty, Tag::StructType) {
            TypeKind::Struct(StructType {
                name: node.is_distinct().then(|| self.name(node.id_at(0))),
                fields: fields_of(node).map(|fields| List::new(self, fields)),
                is_packed: node.word_at(1) & PACKED != 0,
            })
        } else if let Some((element, length)) = self.array_shape(ty) {
            TypeKind::Array { element: self.handle(element), length }
        } else if let Some(VectorShape { element, lanes, is_scalable }) = self.vector_shape(ty) {
            TypeKind::Vector { element: self.handle(element), lanes, is_scalable }
        } else if let Some((result, parameters, is_variadic)) = self.function_shape(ty) {
            TypeKind::Function {
                result: self.handle(result),
                parameters: List::new(self, parameters),
                is_variadic,
            }
        } else if let Some(node) = self.type_node(ty, Tag::TargetType) {
            let (name, integers) = (self.name(node.id_at(0)), self.node(node.id_at(1)).words());
            TypeKind::Target { name, types: List::new(self, &node.words()[2..]), integers }
        } else {
            match ty {
                Id::LABEL => TypeKind::Label,
                Id::METADATA => TypeKind::Metadata,
                Id::TOKEN => TypeKind::Token,
                Id::X86_AMX => TypeKind::X86Amx,
                _ => TypeKind::Void,
            }
        }
    }

    /// The element and the length of an array type.
    #[inline]
    pub(crate) fn array_shape(&self, ty: Id) -> Option<(Id, u64)> {
        ty.as_data_array_type().or_else(|| {
            let node = self.type_node(ty, Tag::ArrayType)?;
            Some((node.id_at(0), u64::from(node.word_at(1)) | u64::from(node.word_at(2)) << 32))
        })
    }

    #[inline]
    pub(crate) fn vector_shape(&self, ty: Id) -> Option<VectorShape> {
        let node = self.type_node(ty, Tag::VectorType)?;
        Some(VectorShape {
            element: node.id_at(0),
            lanes: node.word_at(1),
            is_scalable: node.word_at(2) != 0,
        })
    }

    /// The element and the length of an array or a fixed vector.
    #[inline]
    pub(crate) fn sequence_shape(&self, ty: Id) -> Option<(Id, u64)> {
        let vector = || self.vector_shape(ty).filter(|shape| !shape.is_scalable);
        self.array_shape(ty).or_else(|| vector().map(|shape| (shape.element, shape.lanes.into())))
    }

    /// A vector's element, and any other type itself.
    #[inline]
    pub(crate) fn scalar_type(&self, ty: Id) -> Id {
        self.vector_shape(ty).map_or(ty, |shape| shape.element)
    }

    /// The fields of a struct that is not opaque.
    #[inline]
    pub(crate) fn struct_fields(&self, ty: Id) -> Option<&[u32]> {
        fields_of(self.type_node(ty, Tag::StructType)?)
    }

    /// The fields of a struct, of which an opaque one has none, and whether it is packed.
    #[inline]
    pub(crate) fn struct_shape(&self, ty: Id) -> Option<(&[u32], bool)> {
        let node = self.type_node(ty, Tag::StructType)?;
        Some((fields_of(node).unwrap_or_default(), node.word_at(1) & PACKED != 0))
    }

    /// The type of one element of an array, fixed vector or struct.
    pub(crate) fn element_type(&self, ty: Id, index: u64) -> Option<Id> {
        match self.struct_fields(ty) {
            Some(fields) => {
                fields.get(usize::try_from(index).ok()?).map(|word| Id::from_word(*word))
            }
            None => self
                .sequence_shape(ty)
                .and_then(|(element, length)| (index < length).then_some(element)),
        }
    }

    /// The result, the parameters and whether more may follow.
    #[inline]
    pub(crate) fn function_shape(&self, ty: Id) -> Option<(Id, &[u32], bool)> {
        let node = self.type_node(ty, Tag::FunctionType)?;
        Some((node.id_at(0), node.words().get(2..)?, node.word_at(1) != 0))
    }

    #[inline]
    pub(crate) fn is_function_type(&self, ty: Id) -> bool {
        self.type_node(ty, Tag::FunctionType).is_some()
    }

    #[inline]
    pub(crate) fn is_named_struct(&self, ty: Id) -> bool {
        self.type_node(ty, Tag::StructType).is_some_and(Node::is_distinct)
    }

    pub(crate) fn is_opaque_struct(&self, ty: Id) -> bool {
        self.type_node(ty, Tag::StructType).is_some_and(|node| fields_of(node).is_none())
    }

    #[inline(always)]
    pub(crate) fn type_node(&self, ty: Id, tag: Tag) -> Option<Node<'_>> {
        ty.is_node().then(|| self.node(ty)).filter(|node| node.tag_number() == tag as u8)
    }
}

#[inline]
fn fields_of(node: Node<'_>) -> Option<&[u32]> {
    node.words().get(2..).filter(|_| node.word_at(1) & OPAQUE == 0)
}
