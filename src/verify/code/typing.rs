//! What each instruction asks of the types of its operands, and the type that it then has.
//!
//! A builder asks these as it adds an instruction. No edit changes a type, so they are asked once.

use std::borrow::Cow;
use std::fmt::Display;

use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{Alignment, Operand};
use crate::ir::node::VectorShape;
use crate::ir::opcode::{AtomicOrdering, OpFlags, Opcode, RmwOp, Shape};
use crate::ir::tag::Tag;
use crate::limits::MAX_ALIGNMENT;
use crate::store::Id;
use crate::verify::placement::is_token_like;

/// The rules that need only types and constants.
#[derive(Clone, Copy)]
pub(crate) struct Typing<'a>(pub(crate) &'a LlvmContext);

/// The families of scalar type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Int,
    Float,
    Pointer,
    Other,
}

impl Class {
    #[inline(always)]
    pub(crate) fn of(ty: Id) -> Self {
        if ty.int_width().is_some() {
            Self::Int
        } else if ty.address_space().is_some() {
            Self::Pointer
        } else if ty.float_format().is_some() {
            Self::Float
        } else {
            Self::Other
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Int => "an integer",
            Self::Float => "a float",
            Self::Pointer => "a pointer",
            Self::Other => "no scalar",
        }
    }
}

/// Arithmetic, comparisons and choices.
impl Typing<'_> {
    #[inline(always)]
    pub(crate) fn binary(self, opcode: Opcode, left: Id, right: Id) -> Result<Id> {
        self.same("the right operand", left, right)?;
        match opcode.shape() {
            Shape::IntBinary => self.require_lanes("the operands", left, Class::Int)?,
            Shape::FloatBinary => self.require_lanes("the operands", left, Class::Float)?,
            _ => return Err(invalid("it is not a binary opcode")),
        }
        Ok(left)
    }

    pub(crate) fn negation(self, ty: Id) -> Result<()> {
        self.require_lanes("the operand", ty, Class::Float)
    }

    #[inline]
    pub(crate) fn int_comparison(self, left: Id, right: Id) -> Result<Id> {
        self.same("the right operand", left, right)?;
        if !matches!(self.lane_class(left), Class::Int | Class::Pointer) {
            let wanted = "integers or pointers, or vectors of them";
            return Err(self.wrong_type("the operands", wanted, left));
        }
        self.booleans_like(left)
    }

    #[inline]
    pub(crate) fn float_comparison(self, left: Id, right: Id) -> Result<Id> {
        self.same("the right operand", left, right)?;
        self.require_lanes("the operands", left, Class::Float)?;
        self.booleans_like(left)
    }

    #[inline]
    pub(crate) fn select(self, condition: Id, then: Id, otherwise: Id) -> Result<Id> {
        self.same("the second choice", then, otherwise)?;
        self.require_mergeable("the choices", then)?;
        if condition != Id::I1 {
            self.same("the condition", self.booleans_like(then)?, condition)?;
        }
        Ok(then)
    }

    #[inline]
    pub(crate) fn phi(self, role: &str, ty: Id) -> Result<()> {
        if is_token_like(self.0, ty) {
            return Err(self.0.unsuitable_type(role, ty));
        }
        self.require_data(role, ty)
    }

    /// The type of the part of a struct or an array that `indices` lead to.
    pub(crate) fn part(self, aggregate: Id, indices: &[u32]) -> Result<Id> {
        if indices.is_empty() {
            return Err(invalid("it needs an index"));
        }
        let part = indices.iter().try_fold(aggregate, |ty, &index| {
            let missing =
                || ErrorKind::NoSuchField { ty: self.0.type_name(ty), index: index.into() }.into();
            let element = self.0.element_type(ty, index.into());
            element.filter(|_| self.0.vector_shape(ty).is_none()).ok_or_else(missing)
        });
        part.and_then(|ty| self.require_data("the element", ty).map(|()| ty))
    }

    /// `case` has the type `found`, and is a case of a `switch` on a value of type `ty`.
    pub(crate) fn case(self, ty: Id, case: Operand, found: Id) -> Result<()> {
        self.same("a case", ty, found)?;
        match case.as_constant().is_some_and(|id| self.tag_of(id) == Tag::Int) {
            true => Ok(()),
            false => Err(invalid("a case must be a plain integer")),
        }
    }

    /// The optional words of an instruction whose result has type `ty`.
    #[inline]
    pub(crate) fn flags(self, opcode: Opcode, ty: Id, flags: OpFlags) -> Result<()> {
        let refused = flags.difference(opcode.allowed_flags());
        if !refused.is_empty() {
            let flag = refused.keywords().next().unwrap_or_default();
            return Err(ErrorKind::FlagNotAllowed { opcode, flag }.into());
        }
        if (flags & OpFlags::TAIL_KINDS).bits().count_ones() > 1 {
            return Err(invalid("a call is only one of `tail`, `musttail` and `notail`"));
        }
        if flags.intersects(OpFlags::FAST)
            && opcode != Opcode::FCmp
            && !self.0.is_made_of_floats(ty)
        {
            return Err(self.wrong_type("a result with fast-math flags", "made of floats", ty));
        }
        Ok(())
    }
}

/// Memory.
impl Typing<'_> {
    #[inline]
    pub(crate) fn alloca(self, ty: Id, count: Id) -> Result<()> {
        self.require_sized("the allocated type", ty)?;
        if ty == Id::X86_AMX {
            return Err(self.0.unsuitable_type("the allocated value", ty));
        }
        self.require("the count", count, Class::Int)
    }

    /// A load or a store of a `ty`.
    #[inline]
    pub(crate) fn access(self, ty: Id, pointer: Id) -> Result<()> {
        self.address(pointer)?;
        self.require_sized("the value", ty)
    }

    #[inline]
    pub(crate) fn address(self, pointer: Id) -> Result<()> {
        self.require("the address", pointer, Class::Pointer)
    }

    /// What a `load` or a `store` needs beyond [`Self::access`] and [`Self::atomic_size`].
    pub(crate) fn atomic_access(
        self,
        opcode: Opcode,
        ty: Id,
        ordering: AtomicOrdering,
    ) -> Result<()> {
        use AtomicOrdering::{AcqRel, Acquire, Release};
        refuse_ordering(
            ordering,
            &[if opcode == Opcode::Load { Release } else { Acquire }, AcqRel],
        )?;
        if !matches!(self.lane_class(ty), Class::Int | Class::Float | Class::Pointer) {
            let wanted = "an integer, a float or a pointer, or a vector of them";
            return Err(self.wrong_type("an atomic value", wanted, ty));
        }
        Ok(())
    }

    /// The bytes of an atomic `ty` that has this many bits.
    pub(crate) fn atomic_size(self, ty: Id, bits: u64) -> Result<u64> {
        if bits < 8 || !bits.is_power_of_two() {
            return Err(self.wrong_type("an atomic value", "a power of two bytes in size", ty));
        }
        Ok(bits / 8)
    }

    pub(crate) fn fence(self, ordering: AtomicOrdering) -> Result<()> {
        refuse_ordering(ordering, &[AtomicOrdering::Unordered, AtomicOrdering::Monotonic])
    }

    pub(crate) fn compare_exchange(
        self,
        [pointer, expected, new]: [Id; 3],
        success: AtomicOrdering,
        failure: AtomicOrdering,
    ) -> Result<()> {
        use AtomicOrdering::{AcqRel, Release, Unordered};
        self.address(pointer)?;
        self.same("the new value", expected, new)?;
        if !matches!(Class::of(expected), Class::Int | Class::Pointer) {
            return Err(self.wrong_type("the values", "integers or pointers", expected));
        }
        refuse_ordering(success, &[Unordered])?;
        refuse_ordering(failure, &[Unordered, Release, AcqRel])
    }

    pub(crate) fn atomic_rmw(
        self,
        op: RmwOp,
        pointer: Id,
        ty: Id,
        ordering: AtomicOrdering,
    ) -> Result<()> {
        use RmwOp::*;
        self.address(pointer)?;
        match op {
            Xchg if matches!(Class::of(ty), Class::Int | Class::Float | Class::Pointer) => {}
            Xchg => {
                return Err(self.wrong_type("the value", "an integer, a float or a pointer", ty));
            }
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                self.require_lanes("the value", ty, Class::Float)?;
                if self.0.vector_shape(ty).is_some_and(|shape| shape.is_scalable) {
                    return Err(self.wrong_type("the value", "of a fixed size", ty));
                }
            }
            Add | Sub | And | Nand | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap
            | USubCond | USubSat => self.require("the value", ty, Class::Int)?,
        }
        refuse_ordering(ordering, &[AtomicOrdering::Unordered])
    }

    #[inline]
    pub(crate) fn alignment(self, bytes: u64) -> Result<Alignment> {
        if bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT {
            return Ok(Alignment::of(bytes));
        }
        Err(ErrorKind::InvalidAlignment { align: bytes }.into())
    }
}

/// What the rules are made of.
impl Typing<'_> {
    /// The class of a scalar, or of the lanes of a vector.
    #[inline(always)]
    pub(crate) fn lane_class(self, ty: Id) -> Class {
        Class::of(self.0.scalar_type(ty))
    }

    #[inline(always)]
    pub(crate) fn same(self, role: impl Display, wanted: Id, found: Id) -> Result<()> {
        if found == wanted { Ok(()) } else { Err(self.0.type_mismatch(role, wanted, found)) }
    }

    #[inline(always)]
    pub(crate) fn require(self, role: &str, ty: Id, class: Class) -> Result<()> {
        if Class::of(ty) == class {
            return Ok(());
        }
        Err(self.wrong_type(role, class.description(), ty))
    }

    #[inline(always)]
    fn require_lanes(self, role: &str, ty: Id, class: Class) -> Result<()> {
        if self.lane_class(ty) == class {
            return Ok(());
        }
        Err(self.wrong_type(role, format_args!("{} or a vector of them", class.description()), ty))
    }

    /// The type is one that a computed value can have.
    #[inline]
    pub(crate) fn require_data(self, role: &str, ty: Id) -> Result<()> {
        if matches!(ty, Id::VOID | Id::LABEL | Id::METADATA)
            || ty.is_node() && (self.0.is_function_type(ty) || self.0.is_opaque_struct(ty))
        {
            return Err(self.0.unsuitable_type(role, ty));
        }
        Ok(())
    }

    /// The origin of a token must be plain to see, so no phi or `select` may merge two.
    #[inline]
    pub(crate) fn require_mergeable(self, role: &str, ty: Id) -> Result<()> {
        if ty == Id::TOKEN {
            return Err(self.0.unsuitable_type(role, ty));
        }
        self.require_data(role, ty)
    }

    #[inline]
    pub(crate) fn require_sized(self, role: &str, ty: Id) -> Result<()> {
        if self.0.is_sized(ty) {
            return Ok(());
        }
        Err(self.wrong_type(role, "a type that has a size", ty))
    }

    /// `i1`, or a vector of them with the lanes of `ty`.
    #[inline]
    fn booleans_like(self, ty: Id) -> Result<Id> {
        match self.0.vector_shape(ty) {
            Some(shape) => self.0.vector_type_id(VectorShape { element: Id::I1, ..shape }),
            None => Ok(Id::I1),
        }
    }

    /// What a node is. Small integers have none.
    #[inline(always)]
    pub(crate) fn tag_of(self, id: Id) -> Tag {
        if id.is_node() { self.0.node(id).tag() } else { Tag::Int }
    }

    #[cold]
    pub(crate) fn wrong_type(self, role: &str, wanted: impl Display, found: Id) -> Error {
        let (place, wanted) = (role.into(), wanted.to_string());
        ErrorKind::WrongOperandType { place, wanted, found: self.0.type_name(found) }.into()
    }
}

#[cold]
pub(crate) fn invalid(reason: impl Into<Cow<'static, str>>) -> Error {
    ErrorKind::InvalidInstruction { reason: reason.into() }.into()
}

fn refuse_ordering(ordering: AtomicOrdering, refused: &[AtomicOrdering]) -> Result<()> {
    match refused.contains(&ordering) {
        true => Err(ErrorKind::InvalidOrdering { ordering }.into()),
        false => Ok(()),
    }
}
