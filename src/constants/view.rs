//! Reading constants back.

use super::{DataValue, Expression, FloatValue, InlineAsm, IntValue, PtrAuth};
use crate::context::{List, LlvmContext};
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Global, Type};
use crate::ir::tag::Tag;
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

    #[inline(always)]
    pub(crate) fn type_id_of(&self, constant: Id) -> Id {
        match constant.as_small_int() {
            Some((width, _)) => Id::int_type(width),
            None => self.node(constant).id_at(0),
        }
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
        if id.is_immediate() {
            return self.int_value(id).map(ConstantKind::Int);
        }
        let node = self.node(id);
        let operands = || node.words().get(1..).map(|words| List::new(self, words));
        Some(match node.tag() {
            Tag::Int => ConstantKind::Int(self.int_value(id)?),
            Tag::Float => ConstantKind::Float(self.float_value(id)?),
            Tag::Zero if node.id_at(0) == Id::TOKEN => ConstantKind::TokenNone,
            Tag::Zero => ConstantKind::Zero,
            Tag::Null => ConstantKind::Null,
            Tag::Undef => ConstantKind::Undef,
            Tag::Poison => ConstantKind::Poison,
            Tag::Data => ConstantKind::Data(self.data_value(id)?),
            Tag::Array => ConstantKind::Array(operands()?),
            Tag::Struct => ConstantKind::Struct(operands()?),
            Tag::Splat => ConstantKind::Splat(self.handle(node.id_at(1))),
            Tag::Vector => ConstantKind::Vector(operands()?),
            Tag::Global => ConstantKind::Global(self.handle(id)),
            Tag::Operation | Tag::GetElementPtr => ConstantKind::Expression(self.expression(id)?),
            Tag::DsoLocalEquivalent => ConstantKind::DsoLocalEquivalent(self.handle(node.id_at(1))),
            Tag::NoCfi => ConstantKind::NoCfi(self.handle(node.id_at(1))),
            Tag::PtrAuth => ConstantKind::PtrAuth(self.ptr_auth_value(node)?),
            Tag::BlockAddress => ConstantKind::BlockAddress {
                function: self.handle(node.id_at(1)),
                label: self.name(node.id_at(2)),
            },
            Tag::InlineAsm => ConstantKind::InlineAsm(self.inline_asm_value(id)?),
            _ => return None,
        })
    }
}
