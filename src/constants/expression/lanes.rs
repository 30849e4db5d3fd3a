//! `extractelement`, `insertelement` and `shufflevector`, and what other folds need to work by lane.

use smallvec::SmallVec;

use crate::context::LlvmContext;
use crate::error::{Result, check_range};
use crate::ir::handles::Constant;
use crate::ir::node::{Aggregate, IntValue, Operation, Splat, Uniform, ids};
use crate::ir::opcode::Opcode;
use crate::limits::MAX_FOLDED_LANES;
use crate::store::Id;

impl LlvmContext {
    /// `extractelement`. An index past the end gives poison.
    #[track_caller]
    pub fn const_extract_element(&self, vector: Constant, index: Constant) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.extract_id(self.id(vector)?, self.id(index)?)?))
    }

    /// `insertelement`. An index past the end gives poison.
    #[track_caller]
    pub fn const_insert_element(
        &self,
        vector: Constant,
        element: Constant,
        index: Constant,
    ) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.insert_id(self.id(vector)?, self.id(element)?, self.id(index)?)?))
    }

    /// `shufflevector`: picks lanes from `left` and then `right`, by a vector of `i32`.
    #[track_caller]
    pub fn const_shuffle_vector(
        &self,
        left: Constant,
        right: Constant,
        mask: Constant,
    ) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.shuffle_id(self.id(left)?, self.id(right)?, self.id(mask)?)?))
    }

    pub(super) fn extract_id(&self, mut vector: Id, index: Id) -> Result<Id> {
        let vector_type = self.type_id_of(vector);
        let ty = self.extract_element_type(vector_type, self.type_id_of(index))?;
        if self.uniform_of(vector) == Some(Uniform::Undef) && !self.is_undefined(index) {
            return self.uniform_id(Uniform::Undef, ty);
        }
        if self.is_no_lane(vector_type, index) || self.is_undefined(vector) {
            return self.uniform_id(Uniform::Poison, ty);
        }
        let Some(number) = self.int_value(index) else {
            return self.unfolded(ty, Opcode::ExtractElement, [vector, index]);
        };
        // Descend through insertions and the bases of `getelementptr`s, then redo the latter on one lane.
        let mut geps = Vec::new();
        let mut lane = loop {
            let Some(expression) = self.read::<Operation>(vector) else {
                break self.stored_lane(vector, index)?;
            };
            self.take_fold_steps(expression.operands.len())?;
            let inserted_at = (expression.opcode == Opcode::InsertElement)
                .then(|| self.int_value(expression.operand(2)));
            match inserted_at.flatten() {
                Some(at) if same_unsigned(at, number) => break expression.operand(1),
                Some(_) => {}
                None if expression.opcode == Opcode::GetElementPtr => geps.push(expression),
                None => break self.stored_lane(vector, index)?,
            }
            vector = expression.operand(0);
        };
        for gep in geps.into_iter().rev() {
            // Indices are integers, so this goes no deeper.
            let indices = gep.operands[1..].iter().map(|word| Id::from_word(*word));
            let indices = indices.map(|each| match self.type_id_of(each).int_width() {
                Some(_) => Ok(each.word()),
                None => self.extract_id(each, index).map(Id::word),
            });
            lane = self.gep_like(gep, lane, &indices.collect::<Result<SmallVec<u32, 8>>>()?)?;
        }
        Ok(lane)
    }

    /// The lane that the number `index` selects, without a look inside an expression. A scalar is
    /// its own lane.
    fn stored_lane(&self, vector: Id, index: Id) -> Result<Id> {
        let Some(shape) = self.vector_shape(self.type_id_of(vector)) else { return Ok(vector) };
        if let Some(uniform @ (Uniform::Undef | Uniform::Poison)) = self.uniform_of(vector) {
            return self.uniform_id(uniform, shape.element);
        }
        if let Some(at) = self.unsigned(index).filter(|at| *at < shape.lanes.into()) {
            let lane = self.splat_lane(vector).transpose();
            if let Some(lane) = lane.or_else(|| self.element_id(vector, at).transpose()) {
                return lane;
            }
        }
        self.unfolded(shape.element, Opcode::ExtractElement, [vector, index])
    }

    pub(super) fn insert_id(&self, vector: Id, element: Id, index: Id) -> Result<Id> {
        let ty = self.type_id_of(vector);
        self.check_insert_element(ty, self.operand_type(element)?, self.type_id_of(index))?;
        let is_zero = |id| self.uniform_of(id) == Some(Uniform::Zero);
        if is_zero(vector) && is_zero(element) && !self.is_undefined(index) {
            return Ok(vector);
        }
        if self.is_no_lane(ty, index) {
            return self.uniform_id(Uniform::Poison, ty);
        }
        if let Some(at) = self.unsigned(index) {
            let lane = |lane| if lane == at { Ok(element) } else { self.lane(vector, lane) };
            if let Some(listed) = self.vector_by_lane(ty, lane)? {
                return Ok(listed);
            }
        }
        self.unfolded(ty, Opcode::InsertElement, [vector, element, index])
    }

    pub(super) fn shuffle_id(&self, left: Id, right: Id, mask: Id) -> Result<Id> {
        let source_type = self.type_id_of(left);
        let ty = self.shuffle_type(source_type, self.type_id_of(right), mask)?;
        let (lanes, is_scalable) = self.lane_count(source_type).unwrap_or_default();
        let picks_nothing =
            |listed: Aggregate<'_>| ids(listed.elements).all(|choice| self.is_undefined(choice));
        if self.is_undefined(mask) || self.read(mask).is_some_and(picks_nothing) {
            return self.uniform_id(Uniform::Poison, ty);
        }
        let pick = |choice: Id| match self.unsigned(choice) {
            None => self.uniform_id(Uniform::Undef, self.scalar_type(ty)),
            Some(at) if at < lanes.into() => self.lane(left, at),
            Some(at) => self.lane(right, at - u64::from(lanes)),
        };
        if let Some(choice) = self.splat_lane(mask)? {
            let lane = pick(choice)?;
            if !is_scalable || self.is_scalable_splat(ty, left, right, lane)? {
                return self.splat_id(ty, lane);
            }
        }
        match self.vector_by_lane(ty, |lane| pick(self.lane(mask, lane)?))? {
            Some(listed) => Ok(listed),
            None => self.unfolded(ty, Opcode::ShuffleVector, [left, right, mask]),
        }
    }

    /// Whether LLVM prints the shuffle that repeats `lane` as it prints a splat of it. It spells a
    /// scalable splat of anything but a number as one particular shuffle.
    fn is_scalable_splat(&self, ty: Id, left: Id, right: Id, lane: Id) -> Result<bool> {
        if self.uniform_of(lane).is_some() {
            return Ok(true);
        }
        let Some([background, _, index]) = self.broadcast_insertion(left, right) else {
            return Ok(false);
        };
        let poison = self.uniform_id(Uniform::Poison, ty)?;
        let is_number = self.int_value(lane).is_some() || self.float_value(lane).is_some();
        Ok(is_number || [background, right] == [poison; 2] && self.type_id_of(index) == Id::I64)
    }

    /// The operands of `left`, if it sets lane 0 and nothing else in the two vectors is defined.
    fn broadcast_insertion(&self, left: Id, right: Id) -> Option<[Id; 3]> {
        let insertion = self.expression_with(Opcode::InsertElement, left)?;
        let operands @ [background, _, index] = std::array::from_fn(|at| insertion.operand(at));
        let is_alone = self.is_undefined(background) && self.is_undefined(right);
        (is_alone && self.unsigned(index) == Some(0)).then_some(operands)
    }

    /// What is in every lane, if `id` is a vector whose lanes are known to be equal.
    pub(crate) fn splat_lane(&self, id: Id) -> Result<Option<Id>> {
        let Some(shape) = self.vector_shape(self.type_id_of(id)) else { return Ok(None) };
        if let Some(uniform) = self.uniform_of(id) {
            return self.uniform_id(uniform, shape.element).map(Some);
        }
        if let Some(shuffle) = self.expression_with(Opcode::ShuffleVector, id) {
            let insertion = self.broadcast_insertion(shuffle.operand(0), shuffle.operand(1));
            return Ok(insertion.map(|[_, lane, _]| lane));
        }
        Ok(self.read::<Splat>(id).map(|splat| splat.lane))
    }

    /// One lane of a vector, as an `extractelement` if need be.
    pub(super) fn lane(&self, vector: Id, lane: u64) -> Result<Id> {
        match self.element_id(vector, lane)? {
            Some(element) => Ok(element),
            None => self.extract_id(vector, self.int_id(32, lane)?),
        }
    }

    /// The vector of type `ty` whose lanes `lane` gives. `None` if `ty` is scalable.
    pub(super) fn vector_by_lane(
        &self,
        ty: Id,
        lane: impl Fn(u64) -> Result<Id>,
    ) -> Result<Option<Id>> {
        let Some((count, false)) = self.lane_count(ty) else { return Ok(None) };
        check_range("the number of lanes that a fold lists", count, 1..=MAX_FOLDED_LANES.into())?;
        self.take_fold_steps(count as usize)?;
        let lanes = (0..count.into()).map(|at| lane(at).map(Id::word));
        self.sequence_id(ty, &lanes.collect::<Result<SmallVec<u32, 16>>>()?).map(Some)
    }

    /// Whether `index` is known to select no lane of a vector of type `ty`.
    fn is_no_lane(&self, ty: Id, index: Id) -> bool {
        match (self.int_value(index), self.lane_count(ty)) {
            (Some(at), Some((lanes, false))) => at.to_u64().is_none_or(|at| at >= lanes.into()),
            _ => self.is_undefined(index),
        }
    }

    fn is_undefined(&self, id: Id) -> bool {
        matches!(self.uniform_of(id), Some(Uniform::Undef | Uniform::Poison))
    }

    fn unsigned(&self, id: Id) -> Option<u64> {
        self.int_value(id)?.to_u64()
    }
}

/// The widths may differ.
fn same_unsigned(a: IntValue<'_>, b: IntValue<'_>) -> bool {
    let significant = |value: IntValue<'_>| {
        let mut words = value.to_words();
        words.truncate(words.iter().rposition(|word| *word != 0).unwrap_or(0) + 1);
        words
    };
    match (a.to_u128(), b.to_u128()) {
        (None, None) => significant(a) == significant(b),
        (a, b) => a == b,
    }
}
