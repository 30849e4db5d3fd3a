//! Reading constants back.

use super::{DataValue, Expression, InlineAsm, PtrAuth};
use crate::context::{ContextView, List, LlvmContext};
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Global, Type};
use crate::ir::node::{AggregateKind, ConstantView, FloatValue, IntValue, WrapperKind};
use crate::store::Id;

/// What a [`Constant`] is, in its canonical form.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ConstantKind<'a> {
    /// An integer.
    Int(IntValue<'a>),
    /// A floating-point number.
    Float(FloatValue),
    /// `zeroinitializer`, of an aggregate, a vector or a target type.
    Zero,
    /// A null pointer.
    Null,
    /// `token none`.
    TokenNone,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// An array or a vector of plain numbers.
    Data(DataValue<'a>),
    /// Any other array.
    Array(List<'a, Constant>),
    /// A struct.
    Struct(List<'a, Constant>),
    /// A fixed or scalable vector with this in every lane.
    Splat(Constant),
    /// Any other vector.
    Vector(List<'a, Constant>),
    /// The address of a global.
    Global(Global),
    /// A constant expression.
    Expression(Expression<'a>),
    /// `dso_local_equivalent` of this function.
    DsoLocalEquivalent(Global),
    /// `no_cfi` of this global.
    NoCfi(Global),
    /// A signed pointer.
    PtrAuth(PtrAuth),
    /// The address of a block.
    BlockAddress {
        /// The function that the block is in.
        function: Global,
        /// One of its [labels](crate::BodyView::address_labels).
        label: &'a [u8],
    },
    /// Inline assembly, which can only be called.
    InlineAsm(InlineAsm<'a>),
}

impl LlvmContext {
    /// The type of a constant.
    #[inline]
    pub fn type_of(&self, constant: impl Into<Constant>) -> Result<Type> {
        Ok(self.handle(self.type_id_of(self.id(constant.into())?)))
    }

    /// Reads a constant.
    ///
    /// ```
    /// use llvm_context::{ConstantKind, LlvmContext};
    ///
    /// let cx = LlvmContext::new();
    /// let ConstantKind::Data(data) = cx.constant_kind(cx.const_data(&[1u16, 2])?)? else { panic!() };
    /// assert!(data.elements().eq([1, 2]));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn constant_kind(&self, constant: Constant) -> Result<ConstantKind<'_>> {
        let id = self.id(constant)?;
        self.constant_kind_of(id)
            .ok_or_else(|| ErrorKind::InvalidHandle { what: "constant" }.into())
    }

    /// `None` if `id` is not a constant.
    #[inline]
    pub(crate) fn constant_kind_of(&self, id: Id) -> Option<ConstantKind<'_>> {
        Some(match self.constant_view(id)? {
            ConstantView::Int(value) => ConstantKind::Int(value),
            ConstantView::Float(value) => ConstantKind::Float(value),
            ConstantView::Zero { ty: Id::TOKEN } => ConstantKind::TokenNone,
            ConstantView::Zero { .. } => ConstantKind::Zero,
            ConstantView::Null => ConstantKind::Null,
            ConstantView::Undef => ConstantKind::Undef,
            ConstantView::Poison => ConstantKind::Poison,
            ConstantView::Data(data) => ConstantKind::Data(self.data_value(data)?),
            ConstantView::Aggregate(list) => {
                let elements = List::new(self, list.elements);
                match list.kind {
                    AggregateKind::Array => ConstantKind::Array(elements),
                    AggregateKind::Struct => ConstantKind::Struct(elements),
                    AggregateKind::Vector => ConstantKind::Vector(elements),
                }
            }
            ConstantView::Splat(splat) => ConstantKind::Splat(self.handle(splat.lane)),
            ConstantView::Global(_) => ConstantKind::Global(self.handle(id)),
            ConstantView::Expression(operation) => {
                ConstantKind::Expression(Expression::new(self, operation))
            }
            ConstantView::Wrapper(wrapper) => match wrapper.kind {
                WrapperKind::DsoLocalEquivalent => {
                    ConstantKind::DsoLocalEquivalent(self.handle(wrapper.global))
                }
                WrapperKind::NoCfi => ConstantKind::NoCfi(self.handle(wrapper.global)),
            },
            ConstantView::PtrAuth(signed) => ConstantKind::PtrAuth(self.ptr_auth_value(signed)?),
            ConstantView::BlockAddress(address) => ConstantKind::BlockAddress {
                function: self.handle(address.function),
                label: self.name(address.label),
            },
            ConstantView::InlineAsm(_) => ConstantKind::InlineAsm(self.inline_asm_value(id)?),
        })
    }
}

impl<'a> ContextView<'a> {
    /// As [`LlvmContext::type_of`].
    pub fn type_of(self, constant: impl Into<Constant>) -> Result<Type> {
        self.context().type_of(constant)
    }

    /// As [`LlvmContext::constant_kind`].
    pub fn constant_kind(self, constant: Constant) -> Result<ConstantKind<'a>> {
        self.context().constant_kind(constant)
    }
}
