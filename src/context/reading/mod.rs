//! Reading types, constants and attributes by id, through the views in [`crate::ir::node`].

mod attributes;
mod spelling;
mod traits;

pub use self::attributes::{AttributeIter, AttributeSets};
pub(super) use self::traits::Traits;
use super::LlvmContext;
use crate::ir::asm_constraints::{Constraint, parse_constraints};
use crate::ir::node::{
    ArrayShape, Assembly, ConstantView, FloatValue, FunctionShape, GlobalNode, IntValue,
    MetadataView, Operation, StructShape, TargetShape, TypeView, Uniform, VectorShape,
};
use crate::ir::tag::Tag;
use crate::ir::target_types::TargetProperties;
use crate::store::Id;

impl LlvmContext {
    #[inline]
    pub(crate) fn type_view(&self, ty: Id) -> TypeView<'_> {
        TypeView::of(&self.store, ty)
    }

    /// `None` if `id` is not a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn constant_view(&self, id: Id) -> Option<ConstantView<'_>> {
        ConstantView::of(&self.store, id)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn metadata_view(&self, id: Id) -> MetadataView<'_> {
        MetadataView::of(&self.store, id)
    }
}

/// Types.
impl LlvmContext {
    /// The element and the length of an array type.
    #[inline]
    pub(crate) fn array_shape(&self, ty: Id) -> Option<(Id, u64)> {
        let with_node = || self.read::<ArrayShape>(ty).map(|shape| (shape.element, shape.length));
        ty.as_data_array_type().or_else(with_node)
    }

    #[inline]
    pub(crate) fn vector_shape(&self, ty: Id) -> Option<VectorShape> {
        self.read(ty)
    }

    /// The lanes of a vector type, and whether they scale.
    #[inline]
    pub(crate) fn lane_count(&self, ty: Id) -> Option<(u32, bool)> {
        self.vector_shape(ty).map(|shape| (shape.lanes, shape.is_scalable))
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
        self.read::<StructShape>(ty)?.fields
    }

    /// The fields of a struct, of which an opaque one has none, and whether it is packed.
    #[inline]
    pub(crate) fn struct_shape(&self, ty: Id) -> Option<(&[u32], bool)> {
        self.read::<StructShape>(ty)
            .map(|shape| (shape.fields.unwrap_or_default(), shape.is_packed))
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
        let FunctionShape { result, parameters, is_variadic } = self.read::<FunctionShape>(ty)?;
        Some((result, parameters, is_variadic))
    }

    #[inline]
    pub(crate) fn is_function_type(&self, ty: Id) -> bool {
        self.read::<FunctionShape>(ty).is_some()
    }

    /// The name of a struct that is not literal. It may be empty.
    #[inline]
    pub(crate) fn struct_name(&self, ty: Id) -> Option<&[u8]> {
        Some(self.name(self.read::<StructShape>(ty)?.name?))
    }

    #[inline]
    pub(crate) fn is_named_struct(&self, ty: Id) -> bool {
        self.read::<StructShape>(ty).is_some_and(|shape| shape.name.is_some())
    }

    /// `ty` is a target type.
    pub(crate) fn target_properties(&self, ty: Id) -> TargetProperties {
        TargetProperties::of(
            self.read::<TargetShape>(ty).map_or(&[], |shape| self.name(shape.name)),
        )
    }

    pub(crate) fn is_opaque_struct(&self, ty: Id) -> bool {
        self.read::<StructShape>(ty).is_some_and(|shape| shape.fields.is_none())
    }
}

/// Constants.
impl LlvmContext {
    #[inline(always)]
    pub(crate) fn type_id_of(&self, constant: Id) -> Id {
        match constant.as_small_int() {
            Some((width, _)) => Id::int_type(width),
            None => self.node(constant).constant_type(),
        }
    }

    /// The value of `id`, if it is an integer.
    #[inline]
    pub(crate) fn int_value(&self, id: Id) -> Option<IntValue<'_>> {
        IntValue::of_small(id).or_else(|| self.node(id).read())
    }

    /// The value of `id`, if it is a floating-point constant.
    #[inline]
    pub(crate) fn float_value(&self, id: Id) -> Option<FloatValue> {
        self.read(id)
    }

    /// Whether a constant is an integer or a float.
    #[inline]
    pub(crate) fn is_number(&self, id: Id) -> bool {
        id.is_immediate() || matches!(self.node(id).tag(), Tag::Int | Tag::Float)
    }

    #[inline]
    pub(crate) fn uniform_of(&self, id: Id) -> Option<Uniform> {
        Uniform::of(&self.store, id)
    }

    /// The function type, if `id` is inline assembly.
    #[inline]
    pub(crate) fn inline_asm_type(&self, id: Id) -> Option<Id> {
        Some(self.read::<Assembly>(id)?.function_type)
    }

    /// The constraints of `id`; none unless it is inline assembly.
    pub(crate) fn asm_constraints(&self, id: Id) -> Vec<Constraint> {
        let text = self.read::<Assembly>(id).map(|assembly| self.name(assembly.constraints));
        text.and_then(|text| parse_constraints(text).ok()).unwrap_or_default()
    }

    /// `global` is a global.
    #[inline]
    pub(crate) fn global_node(&self, global: Id) -> GlobalNode {
        self.node(global).read().unwrap_or_default()
    }

    /// What is left of an address without its casts and offsets.
    pub(crate) fn base_of_address(&self, address: Id) -> Id {
        let mut base = self.current_id(address);
        while let Some(expression) = self.read::<Operation>(base) {
            base = self.current_id(expression.operand(0));
        }
        base
    }
}
