//! Data sequences: arrays and vectors of plain numbers, stored as their bytes and not one by one.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{Data, Uniform};
use crate::store::{Id, Word};

/// A number that [`LlvmContext::const_data`] takes: an integer of up to 64 bits, `f32` or `f64`.
pub trait DataElement: sealed::Element {}

mod sealed {
    pub trait Element: bytemuck::Pod {
        const FORMAT: Option<crate::FloatFormat>;
    }
}

macro_rules! data_elements {
    ($($format:expr => $($ty:ty)*;)*) => {$($(
        impl DataElement for $ty {}

        impl sealed::Element for $ty {
            const FORMAT: Option<FloatFormat> = $format;
        }
    )*)*};
}

data_elements! {
    None => i8 i16 i32 i64 u8 u16 u32 u64;
    Some(FloatFormat::Float) => f32;
    Some(FloatFormat::Double) => f64;
}

/// An array or vector of `i8`, `i16`, `i32`, `i64`, `half`, `bfloat`, `float` or `double`.
#[derive(Clone, Copy, Debug)]
pub struct DataValue<'a> {
    element_type: Type,
    element_size: usize,
    bytes: &'a [u8],
}

impl<'a> DataValue<'a> {
    /// The type of each element.
    pub fn element_type(self) -> Type {
        self.element_type
    }

    /// The elements, each little-endian whatever the host and the target.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The bits of each element. There is at least one.
    #[inline]
    pub fn elements(self) -> impl ExactSizeIterator<Item = u64> + Clone + 'a {
        self.bytes.chunks_exact(self.element_size).map(element_bits)
    }
}

impl LlvmContext {
    /// `[N x i8] c"..."`. No terminator is added.
    #[inline(always)]
    #[track_caller]
    pub fn const_bytes(&self, bytes: impl AsRef<[u8]>) -> Result<Constant> {
        self.const_data(bytes.as_ref())
    }

    /// An array of numbers, straight from a slice. It is the constant that [`Self::const_array`]
    /// gives for the same elements, at the cost of a copy.
    #[inline(always)]
    #[track_caller]
    pub fn const_data<T: DataElement>(&self, elements: &[T]) -> Result<Constant> {
        self.store.note_caller();
        let element = T::FORMAT.map_or(Id::int_type(8 * size_of::<T>() as u32), Id::float_type);
        let ty = self.array_type_id(element, elements.len() as u64)?;
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        #[cfg(target_endian = "big")]
        let bytes = &bytes
            .chunks(size_of::<T>())
            .flat_map(|element| element.iter().rev().copied())
            .collect::<Vec<u8>>();
        Ok(self.handle(self.data_id(ty, bytes)?))
    }

    /// An array or fixed vector of type `ty`, from its elements' little-endian bytes. This also
    /// reaches `half` and `bfloat`.
    #[track_caller]
    pub fn const_raw_data(&self, ty: Type, bytes: &[u8]) -> Result<Constant> {
        self.store.note_caller();
        let ty = self.id(ty)?;
        let size = self
            .sequence_shape(ty)
            .and_then(|(element, length)| length.checked_mul(element.data_element_size()? as u64));
        self.check_count(
            ty,
            "bytes",
            size.ok_or_else(|| self.unsuitable_type("a data sequence", ty))?,
            bytes.len(),
        )?;
        Ok(self.handle(self.data_id(ty, bytes)?))
    }

    /// `bytes` are exactly the elements of `ty`.
    #[inline(always)]
    pub(crate) fn data_id(&self, ty: Id, bytes: &[u8]) -> Result<Id> {
        self.intern_unless(
            Data { ty, bytes }.key(),
            #[inline(always)]
            move || {
                if bytes
                    .chunks(64)
                    .all(|chunk| chunk[0] == 0 && chunk.iter().fold(0, |all, byte| all | byte) == 0)
                {
                    return self.uniform_id(Uniform::Zero, ty).map(Some);
                }
                if ty.is_immediate() { Ok(None) } else { self.data_as_splat(ty, bytes) }
            },
        )
    }

    fn data_as_splat(&self, ty: Id, bytes: &[u8]) -> Result<Option<Id>> {
        let Some(shape) = self.vector_shape(ty) else { return Ok(None) };
        let size = bytes.len() / shape.lanes as usize;
        if bytes[size..] != bytes[..bytes.len() - size] {
            return Ok(None);
        }
        self.splat_id(ty, self.number_id(shape.element, element_bits(&bytes[..size]))?).map(Some)
    }

    /// The bytes of `elements`, which have type `element`, if they can form a data sequence.
    pub(super) fn pack_numbers(&self, element: Id, elements: &[impl Word]) -> Option<Vec<u8>> {
        match element.data_element_size()? {
            1 => self.pack::<1>(elements),
            2 => self.pack::<2>(elements),
            4 => self.pack::<4>(elements),
            _ => self.pack::<8>(elements),
        }
    }

    fn pack<const SIZE: usize>(&self, elements: &[impl Word]) -> Option<Vec<u8>> {
        let mut packed = vec![[0; SIZE]; elements.len()];
        for (bytes, element) in packed.iter_mut().zip(elements) {
            let id = Id::from_word(element.to_word());
            let bits = match id.as_small_int() {
                Some((_, value)) => value.cast_unsigned(),
                None => self.number_bits(id)?,
            };
            bytes.copy_from_slice(&bits.to_le_bytes()[..SIZE]);
        }
        Some(packed.into_flattened())
    }

    fn number_bits(&self, id: Id) -> Option<u64> {
        match self.int_value(id) {
            Some(value) => value.to_i64().map(i64::cast_unsigned),
            None => self.float_value(id).map(|value| value.bits as u64),
        }
    }

    pub(crate) fn data_value<'a>(&self, Data { ty, bytes }: Data<'a>) -> Option<DataValue<'a>> {
        let (element, _) = self.sequence_shape(ty)?;
        Some(DataValue {
            element_type: self.handle(element),
            element_size: element.data_element_size()?,
            bytes,
        })
    }

    pub(super) fn data_element(&self, data: DataValue<'_>, index: usize) -> Result<Id> {
        let bits = element_bits(&data.bytes[index * data.element_size..][..data.element_size]);
        self.number_id(self.id(data.element_type)?, bits)
    }

    /// `ty` can be the element of a data sequence.
    fn number_id(&self, ty: Id, bits: u64) -> Result<Id> {
        match ty.float_format() {
            Some(format) => self.float_id(format, bits.into()),
            None => self.int_id(ty.int_width().unwrap_or(64), bits),
        }
    }
}

#[inline(always)]
fn element_bits(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes[0].into(),
    }
}
