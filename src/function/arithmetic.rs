//! Instructions that compute a value from others: arithmetic, casts, comparisons, `select`, `phi`.

use super::{FunctionBuilder, invalid};
use crate::error::Result;
use crate::ir::body::{Block, Edge, Operation, Value};
use crate::ir::handles::Type;
use crate::ir::opcode::{FloatPredicate, IntPredicate, Opcode};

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
            let ((left, left_type), (right, right_type)) = (b.operand(left)?, b.operand(right)?);
            let ty = b.typing().binary(opcode, left_type, right_type)?;
            b.add(ty, Operation::Binary { opcode, left, right })
        });
        built.map(Value::from)
    }

    /// Builds `fneg` or `freeze`.
    pub fn unary(&mut self, opcode: Opcode, value: impl Into<Value>) -> Result<Value> {
        let value = value.into();
        let built = self.build(opcode, |b| {
            let (value, ty) = b.operand(value)?;
            if opcode == Opcode::FNeg {
                b.typing().negation(ty)?;
                b.add(ty, Operation::Negate(value))
            } else if opcode == Opcode::Freeze {
                b.typing().require_mergeable("the operand", ty)?;
                b.add(ty, Operation::Freeze(value))
            } else {
                Err(invalid("it is not a unary opcode"))
            }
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
            let ((value, from), to) = (b.operand(value)?, b.cx.id(to)?);
            b.cx.check_cast(opcode, from, to)?;
            b.add(to, Operation::Cast { opcode, value })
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
        self.icmp_values(predicate, left.into(), right.into())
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
        self.fcmp_values(predicate, left.into(), right.into())
    }

    fn icmp_values(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Result<Value> {
        let built = self.build(Opcode::ICmp, |b| {
            let ((left, left_type), (right, right_type)) = (b.operand(left)?, b.operand(right)?);
            let ty = b.typing().int_comparison(left_type, right_type)?;
            b.add(ty, Operation::IntCompare { predicate, left, right })
        });
        built.map(Value::from)
    }

    fn fcmp_values(
        &mut self,
        predicate: FloatPredicate,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        let built = self.build(Opcode::FCmp, |b| {
            let ((left, left_type), (right, right_type)) = (b.operand(left)?, b.operand(right)?);
            let ty = b.typing().float_comparison(left_type, right_type)?;
            b.add(ty, Operation::FloatCompare { predicate, left, right })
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
            let (condition, condition_type) = b.operand(condition)?;
            let ((then, first), (otherwise, second)) = (b.operand(then)?, b.operand(otherwise)?);
            let ty = b.typing().select(condition_type, first, second)?;
            b.add(ty, Operation::Select { condition, then, otherwise })
        });
        built.map(Value::from)
    }

    /// Builds a phi with no edges yet; see [`add_incoming`](Self::add_incoming).
    ///
    /// With [variables](Self::variable), the builder places the phis.
    pub fn phi(&mut self, ty: Type) -> Result<Value> {
        let built = self.build(Opcode::Phi, |b| {
            let ty = b.cx.id(ty)?;
            b.typing().phi("the result", ty)?;
            b.add(ty, Operation::Phi(&[]))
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
            Ok(Edge::new(value, b.block_index(block)?))
        })
    }
}
