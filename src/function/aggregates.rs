//! Instructions that take apart and put together vectors, arrays and structs.

use super::FunctionBuilder;
use crate::error::Result;
use crate::ir::body::{Operation, Value};
use crate::ir::handles::Constant;
use crate::ir::opcode::Opcode;

impl FunctionBuilder<'_> {
    /// Reads one lane of a vector.
    pub fn extract_element(
        &mut self,
        vector: impl Into<Value>,
        index: impl Into<Value>,
    ) -> Result<Value> {
        let (vector, index) = (vector.into(), index.into());
        let built = self.build(Opcode::ExtractElement, |b| {
            let ((vector, ty), (index, index_type)) = (b.operand(vector)?, b.operand(index)?);
            let result = b.cx.extract_element_type(ty, index_type)?;
            b.add(result, Operation::ExtractElement { vector, index })
        });
        built.map(Value::from)
    }

    /// Gives a vector with one lane replaced.
    pub fn insert_element(
        &mut self,
        vector: impl Into<Value>,
        element: impl Into<Value>,
        index: impl Into<Value>,
    ) -> Result<Value> {
        let (vector, element, index) = (vector.into(), element.into(), index.into());
        let built = self.build(Opcode::InsertElement, |b| {
            let ((vector, ty), (element, lane_type)) = (b.operand(vector)?, b.operand(element)?);
            let (index, index_type) = b.operand(index)?;
            b.cx.check_insert_element(ty, lane_type, index_type)?;
            b.add(ty, Operation::InsertElement { vector, element, index })
        });
        built.map(Value::from)
    }

    /// Picks lanes from two vectors, by a constant vector of `i32`.
    #[track_caller]
    pub fn shuffle_vector(
        &mut self,
        left: impl Into<Value>,
        right: impl Into<Value>,
        mask: Constant,
    ) -> Result<Value> {
        self.cx.store.note_caller();
        let (left, right) = (left.into(), right.into());
        let built = self.build(Opcode::ShuffleVector, |b| {
            let ((left, left_type), (right, right_type)) = (b.operand(left)?, b.operand(right)?);
            let mask = b.cx.id(mask)?;
            let result = b.cx.shuffle_type(left_type, right_type, mask)?;
            b.add(result, Operation::ShuffleVector { left, right, mask })
        });
        built.map(Value::from)
    }

    /// Reads the part of a struct or array that `indices` lead to.
    pub fn extract_value(&mut self, aggregate: impl Into<Value>, indices: &[u32]) -> Result<Value> {
        let aggregate = aggregate.into();
        let built = self.build(Opcode::ExtractValue, |b| {
            let (aggregate, ty) = b.operand(aggregate)?;
            b.add(b.typing().part(ty, indices)?, Operation::ExtractValue { aggregate, indices })
        });
        built.map(Value::from)
    }

    /// Gives a struct or array with the part that `indices` lead to replaced.
    pub fn insert_value(
        &mut self,
        aggregate: impl Into<Value>,
        element: impl Into<Value>,
        indices: &[u32],
    ) -> Result<Value> {
        let (aggregate, element) = (aggregate.into(), element.into());
        let built = self.build(Opcode::InsertValue, |b| {
            let (aggregate, ty) = b.operand(aggregate)?;
            let element =
                b.operand_of_type("the element", element, b.typing().part(ty, indices)?)?;
            b.add(ty, Operation::InsertValue { aggregate, element, indices })
        });
        built.map(Value::from)
    }
}
