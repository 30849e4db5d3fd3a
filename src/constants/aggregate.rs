//! Arrays, structs and vectors.
//!
//! The canonical form is the first that applies: zero, undef or poison if every element is that; a
//! splat, for a vector of equal lanes; a data sequence, for plain numbers; a list of operands.

use crate::context::LlvmContext;
use crate::context::Numbered;
use crate::error::{ErrorKind, Result, check_range};
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{Aggregate, AggregateKind, Splat, Uniform, VectorShape};
use crate::ir::tag::Tag;
use crate::store::{Id, Verdict, Word};

impl LlvmContext {
    /// An array of `elements`, which all have type `element_type`.
    #[inline]
    #[track_caller]
    pub fn const_array(&self, element_type: Type, elements: &[Constant]) -> Result<Constant> {
        self.store.note_caller();
        let element = self.id(element_type)?;
        let ty = self.array_type_id(element, elements.len() as u64)?;
        self.with_checked(elements, move |elements| {
            Ok(self.handle(self.array_id(ty, element, elements)?))
        })
    }

    /// A value of the struct type `ty`.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let pair = cx.struct_type(&[cx.i1_type(), cx.f64_type()])?;
    /// let zeros = cx.const_struct(pair, &[cx.const_bool(false), cx.const_f64(0.0)?])?;
    /// assert_eq!(zeros, cx.const_zero(pair)?);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn const_struct(&self, ty: Type, fields: &[Constant]) -> Result<Constant> {
        self.store.note_caller();
        let ty = self.id(ty)?;
        self.with_checked(
            fields,
            #[inline(always)]
            move |fields| Ok(self.handle(self.struct_id(ty, fields)?)),
        )
    }

    /// A fixed vector of one or more lanes of one type.
    #[track_caller]
    pub fn const_vector(&self, lanes: &[Constant]) -> Result<Constant> {
        self.store.note_caller();
        check_range("the number of lanes", lanes.len() as u64, 1..=u32::MAX.into())?;
        let element = self.type_id_of(self.id(lanes[0])?);
        let ty = self.vector_type_id(VectorShape {
            element,
            lanes: lanes.len() as u32,
            is_scalable: false,
        })?;
        Ok(self.handle(self.sequence_id(ty, &self.checked(lanes)?)?))
    }

    /// A fixed or scalable vector of type `ty` with `lane` in every lane. It is never expanded.
    #[track_caller]
    pub fn const_splat(&self, ty: Type, lane: Constant) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.splat_id(self.id(ty)?, self.id(lane)?)?))
    }

    /// One element of an array, struct or fixed vector, whichever form it is stored in.
    #[track_caller]
    pub fn const_element(&self, aggregate: Constant, index: u64) -> Result<Constant> {
        self.store.note_caller();
        let aggregate = self.id(aggregate)?;
        match self.element_id(aggregate, index)? {
            Some(element) => Ok(self.handle(element)),
            None => Err(ErrorKind::NoSuchElement {
                ty: self.type_name(self.type_id_of(aggregate)),
                index,
            }
            .into()),
        }
    }

    /// `None` past the end, and for an expression.
    pub(crate) fn element_id(&self, aggregate: Id, index: u64) -> Result<Option<Id>> {
        let Some(ty) = self.element_type(self.type_id_of(aggregate), index) else {
            return Ok(None);
        };
        if let Some(uniform) = self.uniform_of(aggregate) {
            return self.uniform_id(uniform, ty).map(Some);
        }
        let node = self.node(aggregate);
        if let Some(list) = node.read::<Aggregate>() {
            return Ok(list.elements.get(index as usize).copied().map(Id::from_word));
        }
        if let Some(splat) = node.read::<Splat>() {
            return Ok(Some(splat.lane));
        }
        let data = node.read().and_then(|data| self.data_value(data));
        data.map(|data| self.data_element(data, index as usize)).transpose()
    }

    #[inline(always)]
    pub(crate) fn struct_id(&self, ty: Id, fields: &[impl Word]) -> Result<Id> {
        self.intern_unless(
            Aggregate { kind: AggregateKind::Struct, ty, elements: fields }.key(),
            #[inline(always)]
            move || {
                let types = self
                    .struct_fields(ty)
                    .ok_or_else(|| self.unsuitable_type("a struct constant", ty))?;
                if types.len() != fields.len() {
                    self.check_count(ty, "fields", types.len() as u64, fields.len())?;
                }
                let verdict = self.check_elements(
                    "field",
                    fields,
                    types.iter().map(|word| Id::from_word(*word)),
                )?;
                Ok(self.collapse(ty, fields)?.map_or(verdict, Verdict::Use))
            },
        )
    }

    /// An array or a fixed vector.
    pub(crate) fn sequence_id(&self, ty: Id, elements: &[impl Word]) -> Result<Id> {
        let (element, length) = self
            .sequence_shape(ty)
            .ok_or_else(|| self.unsuitable_type("a list of elements", ty))?;
        self.check_count(ty, "elements", length, elements.len())?;
        match self.vector_shape(ty) {
            None => self.array_id(ty, element, elements),
            Some(_) => self.list_id(AggregateKind::Vector, ty, element, elements),
        }
    }

    /// `ty` has as many of `element` as there are `elements`.
    #[inline(always)]
    fn array_id(&self, ty: Id, element: Id, elements: &[impl Word]) -> Result<Id> {
        if element.data_element_size().is_some() {
            return self.list_id(AggregateKind::Array, ty, element, elements);
        }
        let judge = move || self.judge_list(AggregateKind::Array, ty, element, elements);
        self.intern_unless(Aggregate { kind: AggregateKind::Array, ty, elements }.key(), judge)
    }

    /// For a list that will probably take another form, and so is not worth looking up first.
    fn list_id(
        &self,
        kind: AggregateKind,
        ty: Id,
        element: Id,
        elements: &[impl Word],
    ) -> Result<Id> {
        match self.judge_list(kind, ty, element, elements)? {
            Verdict::Use(other) => Ok(other),
            verdict => self.intern_unless(Aggregate { kind, ty, elements }.key(), || Ok(verdict)),
        }
    }

    /// Checks the elements, and gives the canonical form unless that is the list itself.
    fn judge_list(
        &self,
        kind: AggregateKind,
        ty: Id,
        element: Id,
        elements: &[impl Word],
    ) -> Result<Verdict> {
        let mut ids = elements.iter().map(|element| Id::from_word(element.to_word()));
        let verdict = if Id::are_small_ints_of(element, ids.clone()) {
            Verdict::MakeMarked
        } else {
            self.check_elements("element", elements, std::iter::repeat(element))?
        };
        let other = if let Some(collapsed) = self.collapse(ty, elements)? {
            collapsed
        } else if let (AggregateKind::Vector, Some(first)) = (kind, ids.next())
            && ids.all(|lane| lane == first)
        {
            self.splat_id(ty, first)?
        } else if let Some(bytes) = self.pack_numbers(element, elements) {
            self.data_id(ty, &bytes)?
        } else {
            return Ok(verdict);
        };
        Ok(Verdict::Use(other))
    }

    pub(crate) fn splat_id(&self, ty: Id, lane: Id) -> Result<Id> {
        self.intern_unless(Splat { ty, lane }.key(), move || {
            let shape = self.vector_shape(ty).ok_or_else(|| self.unsuitable_type("a splat", ty))?;
            self.check_elements("element", &[lane.word()], std::iter::once(shape.element))?;
            self.collapse(ty, &[lane.word()])
        })
    }

    /// Also says whether the list is to be marked, as holding no address. Each node is read once.
    #[inline(always)]
    fn check_elements(
        &self,
        role: &'static str,
        elements: &[impl Word],
        types: impl Iterator<Item = Id>,
    ) -> Result<Verdict> {
        let mut holds_address = false;
        for (index, (element, expected)) in elements.iter().zip(types).enumerate() {
            let element = Id::from_word(element.to_word());
            let found = match element.as_small_int() {
                Some((width, _)) => Id::int_type(width),
                None => {
                    let node = self.node(element);
                    holds_address |= node.may_hold_address();
                    if node.tag() == Tag::InlineAsm {
                        return Err(ErrorKind::InlineAsmAsOperand.into());
                    }
                    node.constant_type()
                }
            };
            if found != expected {
                return Err(self.type_mismatch(Numbered(role, index), expected, found));
            }
        }
        Ok(if holds_address { Verdict::Make } else { Verdict::MakeMarked })
    }

    /// Zero, undef or poison, if every element is that one. With no elements it is zero.
    #[inline(always)]
    fn collapse(&self, ty: Id, elements: &[impl Word]) -> Result<Option<Id>> {
        let mut each =
            elements.iter().map(|element| self.uniform_of(Id::from_word(element.to_word())));
        match each.next().unwrap_or(Some(Uniform::Zero)) {
            Some(first) if each.all(|other| other == Some(first)) => {
                self.uniform_id(first, ty).map(Some)
            }
            _ => Ok(None),
        }
    }
}
