//! Measuring types. Each aggregate is measured once per owner, without recursion.

use smallvec::SmallVec;

use super::DataLayout;
use super::rules::{Alignment, Rules};
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::node::{Numbers, TargetShape, TypeView, VectorShape, ids};
use crate::ir::tag::Tag;
use crate::store::{ARC_BYTES, Id, IdMap, capacity_bytes};

/// Sizes stop growing here, which is too large for any caller and too small to overflow.
const HUGE: u128 = 1 << 80;

#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub bits: u128,
    pub alignment: Alignment,
}

impl Measure {
    pub fn alloc_size(self) -> u128 {
        round_up(self.bits.div_ceil(8), self.alignment.abi)
    }

    fn repeated(self, length: u64) -> Self {
        Self { bits: self.alloc_size().saturating_mul(length.into()).min(HUGE) * 8, ..self }
    }
}

/// `align` is a power of two, which saves a division of 128 bits.
#[inline]
fn round_up(bytes: u128, align: u64) -> u128 {
    (bytes + u128::from(align - 1)) & !u128::from(align - 1)
}

/// What one owner has measured under the layout that it used last.
#[derive(Default)]
pub(crate) struct Measures {
    layout: Option<DataLayout>,
    /// A collection may give an id to another type.
    epoch: u32,
    /// By type: its position in `aggregates`.
    positions: IdMap,
    /// Each with the position of its first field in `offsets`.
    aggregates: Vec<(Measure, usize)>,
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
            + self.positions.heap_bytes()
            + capacity_bytes(&self.aggregates)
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
        if let Some(known) = self.aggregate(root) {
            return Ok(known);
        }
        let (rules, unsized_root) =
            (layout.rules(), || cx.unsuitable_type("something with a size", root));
        if !is_aggregate(cx, root) {
            return Ok((rules.leaf(cx, root).ok_or_else(unsized_root)?, 0));
        }
        let mut pending: Pending = SmallVec::from([root]);
        while let Some(&ty) = pending.last() {
            let (waiting, first_offset) = (pending.len(), self.offsets.len());
            if self.aggregate(ty).is_some() {
                pending.pop();
                continue;
            }
            match self.combine(cx, rules, ty, &mut pending) {
                Some(measure) if pending.len() == waiting => {
                    self.positions.insert(ty, self.aggregates.len() as u32);
                    self.aggregates.push((measure, first_offset));
                    pending.pop();
                }
                outcome => {
                    self.offsets.truncate(first_offset);
                    outcome.ok_or_else(unsized_root)?;
                }
            }
        }
        Ok(self.aggregates[self.aggregates.len() - 1])
    }

    #[inline(always)]
    fn aggregate(&self, ty: Id) -> Option<(Measure, usize)> {
        Some(self.aggregates[self.positions.get(ty)? as usize])
    }

    /// Measures an aggregate, and records its fields' offsets; `None` if it has no size. The result
    /// counts only if no part had to be added to `pending`, to be measured first.
    fn combine(
        &mut self,
        cx: &LlvmContext,
        rules: &Rules,
        ty: Id,
        pending: &mut Pending,
    ) -> Option<Measure> {
        let mut part = |known: &Self, ty: Id| {
            rules.scalar(ty).or_else(|| Some(known.aggregate(ty)?.0)).or_else(|| {
                let is_pending = is_aggregate(cx, ty);
                pending.extend(is_pending.then_some(ty));
                rules.leaf(cx, if is_pending { Id::I8 } else { ty })
            })
        };
        if let Some((element, length)) = cx.array_shape(ty) {
            return Some(part(self, element)?.repeated(length));
        }
        let (fields, is_packed) = (cx.struct_fields(ty)?, cx.struct_shape(ty)?.1);
        let (mut size, mut widest) = (0u128, 1);
        for field in fields {
            let field = part(self, Id::from_word(*field))?;
            let align = if is_packed { 1 } else { field.alignment.abi };
            size = round_up(size, align);
            self.offsets.push(size);
            (size, widest) = ((size + field.alloc_size()).min(HUGE), widest.max(align));
        }
        let alignment = Alignment {
            abi: if is_packed { 1 } else { widest.max(rules.aggregate.abi) },
            preferred: widest.max(rules.aggregate.preferred),
        };
        Some(Measure { bits: round_up(size, widest) * 8, alignment })
    }
}

type Pending = SmallVec<Id, 16>;

/// Whether `ty` is an array or a struct that has a node.
fn is_aggregate(cx: &LlvmContext, ty: Id) -> bool {
    ty.is_node() && matches!(cx.node(ty).tag(), Tag::ArrayType | Tag::StructType)
}

impl Rules {
    /// Measures a type that has no parts to measure first, if it has a size.
    fn leaf(&self, cx: &LlvmContext, ty: Id) -> Option<Measure> {
        if let Some((element, length)) = ty.as_data_array_type() {
            return Some(self.scalar(element)?.repeated(length));
        }
        match cx.type_view(ty) {
            TypeView::Vector(VectorShape { element, lanes, .. }) => {
                Some(self.vector(self.scalar(element)?.bits as u64 * u64::from(lanes)))
            }
            TypeView::Target(TargetShape { name, types, integers }) => cx.is_sized(ty).then(|| {
                let first_type = ids(types).next();
                let lanes = first_type.and_then(|ty| cx.vector_shape(ty)).map(|shape| shape.lanes);
                self.target(
                    cx.name(name),
                    lanes,
                    cx.read::<Numbers>(integers).unwrap_or_default().0,
                )
            }),
            TypeView::X86Amx => Some(Measure { bits: 8192, alignment: Alignment::both(64) }),
            _ => self.scalar(ty),
        }
    }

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
