//! Instructions that compute a value from others: arithmetic, casts, comparisons, `select`, `phi`.

use super::type_rules::Class;
use super::{FunctionBuilder, invalid};
use crate::error::Result;
use crate::ir::body::{Block, Operand, Value};
use crate::ir::handles::Type;
use crate::ir::opcode::{FloatPredicate, IntPredicate, Opcode, Shape};
use crate::store::Id;

impl FunctionBuilder<'_> {
    /// Builds integer or float arithmetic, such as `add`, `shl` or `fdiv`, on two values of one type.
    #[inline]
    pub fn binary(
        &mut self,
        opcode: Opcode,
        left: impl Into<Value>,
        right: impl Into<Value>,
    ) -> Result<Value> {
        self.binary_values(opcode, left.into(), right.into())
    }

    fn binary_values(&mut self, opcode: Opcode, left: Value, right: Value) -> Result<Value> {
        let built = self.build(opcode, |b| {
            let ty = b.push_pair(left, right)?;
            match opcode.shape() {
                Shape::IntBinary => b.require_lanes("the operands", ty, Class::Int)?,
                Shape::FloatBinary => b.require_lanes("the operands", ty, Class::Float)?,
                _ => return Err(invalid("it is not a binary opcode")),
            }
            Ok(b.head(ty))
        });
        built.map(Value::from)
    }

    #[inline(always)]
    fn push_pair(&mut self, left: Value, right: Value) -> Result<Id> {
        let ty = self.push(left)?;
        self.push_of_type("the right operand", right, ty)?;
        Ok(ty)
    }

    /// Builds `fneg` or `freeze`.
    pub fn unary(&mut self, opcode: Opcode, value: impl Into<Value>) -> Result<Value> {
        let value = value.into();
        let built = self.build(opcode, |b| {
            let ty = b.push(value)?;
            match opcode {
                Opcode::FNeg => b.require_lanes("the operand", ty, Class::Float)?,
                Opcode::Freeze => b.require_mergeable("the operand", ty)?,
                _ => return Err(invalid("it is not a unary opcode")),
            }
            Ok(b.head(ty))
        });
        built.map(Value::from)
    }

    /// Builds a conversion, such as `zext` or `ptrtoint`.
    #[inline]
    pub fn cast(&mut self, opcode: Opcode, value: impl Into<Value>, to: Type) -> Result<Value> {
        self.cast_value(opcode, value.into(), to)
    }

    fn cast_value(&mut self, opcode: Opcode, value: Value, to: Type) -> Result<Value> {
        let built = self.build(opcode, |b| {
            let (from, to) = (b.push(value)?, b.cx.id(to)?);
            b.cx.check_cast(opcode, from, to)?;
            Ok(b.head(to))
        });
        built.map(Value::from)
    }

    /// Compares integers or pointers, or vectors of them lane by lane.
    #[inline]
    #[track_caller]
    pub fn icmp(
        &mut self,
        predicate: IntPredicate,
        left: impl Into<Value>,
        right: impl Into<Value>,
    ) -> Result<Value> {
        self.cx.store.note_caller();
        self.compare(Opcode::ICmp, predicate as u8, left.into(), right.into())
    }

    /// Compares floats, or vectors of them lane by lane.
    #[inline]
    #[track_caller]
    pub fn fcmp(
        &mut self,
        predicate: FloatPredicate,
        left: impl Into<Value>,
        right: impl Into<Value>,
    ) -> Result<Value> {
        self.cx.store.note_caller();
        self.compare(Opcode::FCmp, predicate as u8, left.into(), right.into())
    }

    fn compare(
        &mut self,
        opcode: Opcode,
        predicate: u8,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        let built = self.build(opcode, |b| {
            let ty = b.push_pair(left, right)?;
            if opcode == Opcode::FCmp {
                b.require_lanes("the operands", ty, Class::Float)?;
            } else if !matches!(b.lane_class(ty), Class::Int | Class::Pointer) {
                return Err(b.wrong_type(
                    "the operands",
                    "integers or pointers, or vectors of them",
                    ty,
                ));
            }
            let result = b.booleans_like(ty)?;
            Ok(b.head(result).with_detail(predicate))
        });
        built.map(Value::from)
    }

    /// Picks one of two values by an `i1`, or each lane by a vector of them.
    pub fn select(
        &mut self,
        condition: impl Into<Value>,
        then: impl Into<Value>,
        otherwise: impl Into<Value>,
    ) -> Result<Value> {
        let (condition, then, otherwise) = (condition.into(), then.into(), otherwise.into());
        let built = self.build(Opcode::Select, |b| {
            let (condition, ty) = (b.push(condition)?, b.push(then)?);
            b.push_of_type("the second choice", otherwise, ty)?;
            b.require_mergeable("the choices", ty)?;
            if condition != Id::I1 && condition != b.booleans_like(ty)? {
                return Err(b.cx.type_mismatch("the condition", b.booleans_like(ty)?, condition));
            }
            Ok(b.head(ty))
        });
        built.map(Value::from)
    }

    /// Builds a phi with no edges yet; see [`add_incoming`](Self::add_incoming).
    ///
    /// With [variables](Self::variable), the builder places the phis.
    pub fn phi(&mut self, ty: Type) -> Result<Value> {
        let built = self.build(Opcode::Phi, |b| {
            let ty = b.cx.id(ty)?;
            b.require_mergeable("the result", ty)?;
            Ok(b.head(ty))
        });
        built.map(Value::from)
    }

    /// Gives a phi its value for one edge from `block`.
    pub fn add_incoming(
        &mut self,
        phi: impl Into<Value>,
        value: impl Into<Value>,
        block: Block,
    ) -> Result<()> {
        let value = value.into();
        self.extend("add_incoming", Opcode::Phi, phi.into(), |b, phi| {
            let value =
                b.operand_of_type("the incoming value", value, b.body.data.value(phi).ty)?;
            Ok([value, Operand::block(b.view().block_index(block)?)])
        })
    }
}
