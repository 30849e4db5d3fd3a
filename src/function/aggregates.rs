//! Instructions that take apart and put together vectors, arrays and structs.

use super::{FunctionBuilder, invalid};
use crate::error::{ErrorKind, Result};
use crate::ir::body::Value;
use crate::ir::handles::Constant;
use crate::ir::opcode::Opcode;
use crate::store::Id;

impl FunctionBuilder<'_> {
    /// Reads one lane of a vector.
    pub fn extract_element(
        &mut self,
        vector: impl Into<Value>,
        index: impl Into<Value>,
    ) -> Result<Value> {
        let (vector, index) = (vector.into(), index.into());
        let built = self.build(Opcode::ExtractElement, |b| {
            let (vector, index) = (b.push(vector)?, b.push(index)?);
            Ok(b.head(b.cx.extract_element_type(vector, index)?))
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
            let (vector, element, index) = (b.push(vector)?, b.push(element)?, b.push(index)?);
            b.cx.check_insert_element(vector, element, index)?;
            Ok(b.head(vector))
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
            let (left, right, mask) = (b.push(left)?, b.push(right)?, b.cx.id(mask)?);
            b.push_id(mask);
            Ok(b.head(b.cx.shuffle_type(left, right, mask)?))
        });
        built.map(Value::from)
    }

    /// Reads the part of a struct or array that `indices` lead to.
    pub fn extract_value(&mut self, aggregate: impl Into<Value>, indices: &[u32]) -> Result<Value> {
        let aggregate = aggregate.into();
        let built = self.build(Opcode::ExtractValue, |b| {
            let ty = b.push(aggregate)?;
            let head = b.head(b.part_type(ty, indices)?);
            b.push_indices(indices);
            Ok(head)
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
            let ty = b.push(aggregate)?;
            b.push_of_type("the element", element, b.part_type(ty, indices)?)?;
            let head = b.head(ty);
            b.push_indices(indices);
            Ok(head)
        });
        built.map(Value::from)
    }

    fn part_type(&self, aggregate: Id, indices: &[u32]) -> Result<Id> {
        if indices.is_empty() {
            return Err(invalid("it needs an index"));
        }
        indices.iter().try_fold(aggregate, |ty, &index| {
            let missing =
                || ErrorKind::NoSuchField { ty: self.cx.type_name(ty), index: index.into() }.into();
            let element = self.cx.element_type(ty, index.into());
            element.filter(|_| self.cx.vector_shape(ty).is_none()).ok_or_else(missing)
        })
    }

    fn push_indices(&mut self, indices: &[u32]) {
        self.body.data.words.push(indices.len() as u32);
        self.body.data.words.extend_from_slice(indices);
    }
}
