//! Measuring types. Each aggregate is measured once per owner, without recursion.

use ahash::RandomState;
use hashbrown::HashMap;

use super::DataLayout;
use super::rules::{Alignment, Rules};
use crate::context::LlvmContext;
use crate::error::Result;
use crate::store::{ARC_BYTES, Id, capacity_bytes};
use crate::types::TypeKind;

/// Sizes stop growing here, which is too large for any caller and too small to overflow.
const HUGE: u128 = 1 << 80;

#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub bits: u128,
    pub alignment: Alignment,
}

impl Measure {
    pub fn alloc_size(self) -> u128 {
        self.bits.div_ceil(8).next_multiple_of(self.alignment.abi.into())
    }

    fn repeated(self, length: u64) -> Self {
        Self { bits: self.alloc_size().saturating_mul(length.into()).min(HUGE) * 8, ..self }
    }
}

/// What one owner has measured under the layout that it used last.
#[derive(Default)]
pub(crate) struct Measures {
    layout: Option<DataLayout>,
    /// A collection may give an id to another type.
    epoch: u32,
    /// Each with the position of its first field in `offsets`.
    aggregates: HashMap<Id, (Measure, usize), RandomState>,
    offsets: Vec<u128>,
}

impl LlvmContext {
    /// As [`DataLayout::parse`], but free when `text` is the layout that this owner used last.
    pub(crate) fn parsed_layout(&self, text: &[u8]) -> Result<DataLayout> {
        let mut measures = self.measures.borrow_mut();
        if let Some(layout) = measures.layout.as_ref().filter(|it| it.as_str().as_bytes() == text) {
            return Ok(layout.clone());
        }
        let layout = DataLayout::parse(&String::from_utf8_lossy(text))?;
        measures.switch_to(self, &layout);
        Ok(layout)
    }
}

impl DataLayout {
    #[inline]
    pub(super) fn measure(&self, cx: &LlvmContext, ty: Id) -> Result<Measure> {
        match self.rules().scalar(ty) {
            Some(measure) => Ok(measure),
            None => Ok(cx.measures.borrow_mut().measure(cx, self, ty)?.0),
        }
    }

    /// The struct `ty` has this field.
    pub(super) fn offset_of(&self, cx: &LlvmContext, ty: Id, field: usize) -> Result<u128> {
        let mut measures = cx.measures.borrow_mut();
        let (_, first) = measures.measure(cx, self, ty)?;
        Ok(measures.offsets[first + field])
    }
}

impl Measures {
    pub(crate) fn heap_bytes(&self) -> usize {
        let layout = self.layout.as_ref();
        layout.map_or(0, |it| ARC_BYTES + it.as_str().len() + it.rules().heap_bytes())
            + self.aggregates.allocation_size()
            + capacity_bytes(&self.offsets)
    }

    fn switch_to(&mut self, cx: &LlvmContext, layout: &DataLayout) {
        if self.epoch != cx.epoch() || self.layout.as_ref() != Some(layout) {
            *self = Self { layout: Some(layout.clone()), epoch: cx.epoch(), ..Self::default() };
        }
    }

    fn measure(
        &mut self,
        cx: &LlvmContext,
        layout: &DataLayout,
        root: Id,
    ) -> Result<(Measure, usize)> {
        self.switch_to(cx, layout);
        if let Some(known) = self.aggregates.get(&root) {
            return Ok(*known);
        }
        if !cx.is_sized(root) {
            return Err(cx.unsuitable_type("something with a size", root));
        }
        let rules = layout.rules();
        if let Some(measure) = self.known(cx, rules, root) {
            return Ok((measure, 0));
        }
        let mut path = vec![(root, cx.parts_by_value(root))];
        while let Some((ty, parts)) = path.last_mut() {
            if let Some(part) = parts.split_off_first().map(|word| Id::from_word(*word)) {
                if self.known(cx, rules, part).is_none() {
                    path.push((part, cx.parts_by_value(part)));
                }
                continue;
            }
            let first_offset = self.offsets.len();
            let measure = self.combine(cx, rules, *ty);
            self.aggregates.insert(*ty, (measure, first_offset));
            path.pop();
        }
        Ok(self.aggregates[&root])
    }

    /// `None` for an aggregate whose parts have to be measured first. `ty` is sized.
    fn known(&self, cx: &LlvmContext, rules: &Rules, ty: Id) -> Option<Measure> {
        if let Some((element, length)) = ty.as_data_array_type() {
            return Some(rules.scalar(element)?.repeated(length));
        }
        match cx.type_kind_of(ty) {
            TypeKind::Array { .. } | TypeKind::Struct(_) => Some(self.aggregates.get(&ty)?.0),
            TypeKind::Vector { lanes, .. } => {
                Some(rules.vector(rules.scalar(cx.scalar_type(ty))?.bits as u64 * u64::from(lanes)))
            }
            TypeKind::Target { name, types, integers } => {
                let first_type = types.words().first().map(|word| Id::from_word(*word));
                let lanes = first_type.and_then(|ty| cx.vector_shape(ty)).map(|shape| shape.lanes);
                Some(rules.target(name, lanes, integers))
            }
            TypeKind::X86Amx => Some(Measure { bits: 8192, alignment: Alignment::both(64) }),
            _ => rules.scalar(ty),
        }
    }

    /// Measures an aggregate whose parts are known, and records its fields' offsets.
    fn combine(&mut self, cx: &LlvmContext, rules: &Rules, ty: Id) -> Measure {
        let part = |known: &Self, ty| known.known(cx, rules, ty).expect("parts come first");
        if let Some((element, length)) = cx.array_shape(ty) {
            return part(self, element).repeated(length);
        }
        let is_packed = matches!(cx.struct_shape(ty), Some((_, true)));
        let (mut size, mut widest) = (0u128, 1);
        for field in cx.parts_by_value(ty) {
            let field = part(self, Id::from_word(*field));
            let align = if is_packed { 1 } else { field.alignment.abi };
            size = size.next_multiple_of(align.into());
            self.offsets.push(size);
            (size, widest) = ((size + field.alloc_size()).min(HUGE), widest.max(align));
        }
        let alignment = Alignment {
            abi: if is_packed { 1 } else { widest.max(rules.aggregate.abi) },
            preferred: widest.max(rules.aggregate.preferred),
        };
        Measure { bits: size.next_multiple_of(widest.into()) * 8, alignment }
    }
}

impl Rules {
    #[inline]
    fn scalar(&self, ty: Id) -> Option<Measure> {
        if let Some(width) = ty.int_width() {
            return Some(self.integer(width.into()));
        }
        if let Some(space) = ty.address_space() {
            return Some(self.address(space));
        }
        let bits = ty.float_format()?.bits();
        Some(Measure { bits: bits.into(), alignment: self.float_alignment(bits.into()) })
    }

    fn integer(&self, bits: u64) -> Measure {
        Measure { bits: bits.into(), alignment: self.integer_alignment(bits) }
    }

    fn address(&self, space: u32) -> Measure {
        let rule = self.pointer(space);
        Measure { bits: rule.bits.into(), alignment: rule.alignment }
    }

    fn vector(&self, bits: u64) -> Measure {
        Measure { bits: bits.into(), alignment: self.vector_alignment(bits) }
    }

    /// A sized target type is laid out as an ordinary type that its name picks. `lanes` are those
    /// of its first type parameter.
    fn target(&self, name: &[u8], lanes: Option<u32>, integers: &[u32]) -> Measure {
        match (name, integers) {
            (b"aarch64.svcount", _) => self.vector(16),
            (b"amdgcn.named.barrier", _) => self.vector(128),
            (b"riscv.vector.tuple", &[count]) => {
                let bytes = u64::from(lanes.unwrap_or(0).max(8)) * u64::from(count);
                self.vector(bytes.saturating_mul(8))
            }
            (b"spirv.Padding", &[bytes, ..]) => self.integer(8).repeated(bytes.into()),
            (b"spirv.Type", &[_, size, align, ..]) if size > 0 && align > 0 => {
                self.integer(align.into()).repeated(u64::from(size) * 8 / u64::from(align))
            }
            (b"spirv.Type", _) => self.integer(32),
            _ => self.address(0),
        }
    }
}
