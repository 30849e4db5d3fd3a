//! Types. All but named structs are structural: equal parts give the same type.

mod layout;
mod named;
mod operations;
mod spelling;
mod target;
mod traits;
mod view;

pub use layout::DataLayout;
pub(crate) use layout::{Measures, presets};
pub(crate) use traits::Traits;

pub use view::{StructType, TypeKind};

use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result, check_range};
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::Type;
use crate::ir::node::{ArrayShape, FunctionShape, StructShape, VectorShape};
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_WIDTH};
use crate::store::{Id, Word};

/// A place in a list, for an error: a role, such as "field", and an index.
pub(crate) struct Numbered(pub(crate) &'static str, pub(crate) usize);

impl std::fmt::Display for Numbered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

macro_rules! ready_types {
    ($($name:ident = $id:expr, $spelling:literal;)*) => {$(
        #[doc = concat!("`", $spelling, "`.")]
        #[inline]
        pub fn $name(&self) -> Type {
            self.handle($id)
        }
    )*};
}

/// # Types
impl LlvmContext {
    ready_types! {
        void_type = Id::VOID, "void";
        label_type = Id::LABEL, "label";
        metadata_type = Id::METADATA, "metadata";
        token_type = Id::TOKEN, "token";
        x86_amx_type = Id::X86_AMX, "x86_amx";
        ptr_type = Id::PTR, "ptr";
        i1_type = Id::I1, "i1";
        i8_type = Id::I8, "i8";
        i16_type = Id::int_type(16), "i16";
        i32_type = Id::I32, "i32";
        i64_type = Id::I64, "i64";
        i128_type = Id::int_type(128), "i128";
        f32_type = Id::float_type(FloatFormat::Float), "float";
        f64_type = Id::float_type(FloatFormat::Double), "double";
    }

    /// The floating-point type of a format.
    #[inline]
    pub fn float_type(&self, format: FloatFormat) -> Type {
        self.handle(Id::float_type(format))
    }

    /// `iN`, for a width from 1 to [`MAX_INT_WIDTH`].
    #[inline]
    pub fn int_type(&self, width: u32) -> Result<Type> {
        check_range("the width of an integer type", width, 1..=MAX_INT_WIDTH.into())?;
        Ok(self.handle(Id::int_type(width)))
    }

    /// `ptr addrspace(N)`.
    #[inline]
    pub fn ptr_type_in(&self, address_space: u32) -> Result<Type> {
        check_range("the address space", address_space, 0..=MAX_ADDRESS_SPACE.into())?;
        Ok(self.handle(Id::pointer_type(address_space)))
    }

    /// `[length x element]`.
    #[inline]
    #[track_caller]
    pub fn array_type(&self, element: Type, length: u64) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.array_type_id(self.id(element)?, length)?))
    }

    /// `<lanes x element>`, of integers, floats or pointers.
    #[track_caller]
    pub fn vector_type(&self, element: Type, lanes: u32) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.vector_type_id(VectorShape {
            element: self.id(element)?,
            lanes,
            is_scalable: false,
        })?))
    }

    /// `<vscale x lanes x element>`.
    #[track_caller]
    pub fn scalable_vector_type(&self, element: Type, lanes: u32) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.vector_type_id(VectorShape {
            element: self.id(element)?,
            lanes,
            is_scalable: true,
        })?))
    }

    /// The literal struct `{ fields }`.
    #[inline]
    #[track_caller]
    pub fn struct_type(&self, fields: &[Type]) -> Result<Type> {
        self.store.note_caller();
        self.with_checked(fields, |fields| Ok(self.handle(self.struct_type_id(fields, false)?)))
    }

    /// The literal struct `<{ fields }>`, which has no padding.
    #[track_caller]
    pub fn packed_struct_type(&self, fields: &[Type]) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.struct_type_id(&self.checked(fields)?, true)?))
    }

    /// `result (parameters)`.
    #[inline(always)]
    #[track_caller]
    pub fn function_type(&self, result: Type, parameters: &[Type]) -> Result<Type> {
        self.store.note_caller();
        self.any_function_type(result, parameters, false)
    }

    /// `result (parameters, ...)`.
    #[track_caller]
    pub fn variadic_function_type(&self, result: Type, parameters: &[Type]) -> Result<Type> {
        self.store.note_caller();
        self.any_function_type(result, parameters, true)
    }

    #[inline(always)]
    fn any_function_type(
        &self,
        result: Type,
        parameters: &[Type],
        is_variadic: bool,
    ) -> Result<Type> {
        let result = self.id(result)?;
        self.with_checked(
            parameters,
            #[inline(always)]
            move |parameters| {
                let key = FunctionShape { result, parameters, is_variadic }.key();
                let check = move || self.check_signature(result, parameters).map(|()| None);
                Ok(self.handle(self.intern_unless(key, check)?))
            },
        )
    }

    #[inline(always)]
    fn check_signature(&self, result: Id, parameters: &[impl Word]) -> Result<()> {
        if matches!(result, Id::LABEL | Id::METADATA) || self.is_function_type(result) {
            return Err(self.unsuitable_type("a function's result", result));
        }
        self.check_each(
            "parameter",
            parameters,
            #[inline(always)]
            |ty| !matches!(ty, Id::VOID | Id::LABEL) && !self.is_function_type(ty),
        )
    }

    #[inline(always)]
    pub(crate) fn array_type_id(&self, element: Id, length: u64) -> Result<Id> {
        match Id::data_array_type(element, length) {
            Some(id) => Ok(id),
            None => self.array_type_node(element, length),
        }
    }

    #[inline]
    fn array_type_node(&self, element: Id, length: u64) -> Result<Id> {
        self.intern_unless(ArrayShape { element, length }.key(), move || {
            let is_allowed = self.can_be_field(element) && element != Id::X86_AMX;
            if is_allowed {
                Ok(None)
            } else {
                Err(self.unsuitable_type("an array's element", element))
            }
        })
    }

    pub(crate) fn vector_type_id(
        &self,
        VectorShape { element, lanes, is_scalable }: VectorShape,
    ) -> Result<Id> {
        check_range("the number of lanes", lanes, 1..=u32::MAX.into())?;
        if !element.is_scalar_type() {
            return Err(self.unsuitable_type("a vector's element", element));
        }
        self.intern(VectorShape { element, lanes, is_scalable }.key())
    }

    #[inline]
    pub(crate) fn struct_type_id(&self, fields: &[impl Word], is_packed: bool) -> Result<Id> {
        self.intern_unless(StructShape::literal_key(fields, is_packed), move || {
            self.check_fields(fields).map(|()| None)
        })
    }

    fn check_fields(&self, fields: &[impl Word]) -> Result<()> {
        self.check_each("field", fields, |ty| self.can_be_field(ty))
    }

    fn can_be_field(&self, ty: Id) -> bool {
        !matches!(ty, Id::VOID | Id::LABEL | Id::METADATA | Id::TOKEN) && !self.is_function_type(ty)
    }

    #[inline(always)]
    fn check_each(
        &self,
        role: &'static str,
        types: &[impl Word],
        is_allowed: impl Fn(Id) -> bool,
    ) -> Result<()> {
        for (index, ty) in types.iter().map(|ty| Id::from_word(ty.to_word())).enumerate() {
            if !is_allowed(ty) {
                return Err(self.unsuitable_type(Numbered(role, index), ty));
            }
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn type_mismatch(
        &self,
        place: impl std::fmt::Display,
        expected: Id,
        found: Id,
    ) -> Error {
        ErrorKind::TypeMismatch {
            place: place.to_string(),
            expected: self.type_name(expected),
            found: self.type_name(found),
        }
        .into()
    }

    #[cold]
    pub(crate) fn unsuitable_type(&self, place: impl std::fmt::Display, found: Id) -> Error {
        ErrorKind::UnsuitableType { place: place.to_string(), found: self.type_name(found) }.into()
    }

    pub(crate) fn check_count(
        &self,
        ty: Id,
        unit: &'static str,
        expected: u64,
        found: usize,
    ) -> Result<()> {
        if expected == found as u64 {
            return Ok(());
        }
        Err(ErrorKind::WrongCount { ty: self.type_name(ty), unit, expected, found: found as u64 }
            .into())
    }
}
