//! Types. All but named structs are structural: equal parts give the same type.

mod named;

mod view;

pub use view::{StructType, TypeKind};

use crate::context::{LlvmContext, int_type_id};
use crate::error::{Result, check_range};
use crate::ir::float_format::FloatFormat;
use crate::ir::handles::Type;
use crate::ir::node::{ArrayShape, FunctionShape, VectorShape};
use crate::limits::MAX_ADDRESS_SPACE;
use crate::store::{Id, Word};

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

    /// `iN`, for a width from 1 to [`MAX_INT_WIDTH`](crate::limits::MAX_INT_WIDTH).
    #[inline]
    pub fn int_type(&self, width: u32) -> Result<Type> {
        Ok(self.handle(int_type_id(width)?))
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

    /// `target("name", types, integers)`.
    #[track_caller]
    pub fn target_type(
        &self,
        name: impl AsRef<[u8]>,
        types: &[Type],
        integers: &[u32],
    ) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.target_type_id(name.as_ref(), &self.checked(types)?, integers)?))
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
}
