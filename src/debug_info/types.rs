//! Source-level types, other than structs.

use super::reading::QUALIFIERS;
use super::{DebugInfoBuilder, invalid};
use crate::DebugField as Field;
use crate::{
    DebugCode, DebugFlags, DebugKind, DebugNodeBuilder, ErrorKind, Metadata, Result, Type,
    TypeKind, dwarf,
};

/// An enumeration. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugEnum<'a> {
    /// The name in the source.
    pub name: &'a str,
    /// The [basic type](DebugInfoBuilder::basic_type) that gives its size and sign, or a typedef
    /// of one.
    pub base: Metadata,
    /// Each enumerator's name and value. For an unsigned base of 128 bits, cast a `u128` with `as`.
    pub enumerators: &'a [(&'a str, i128)],
    /// The namespace, type or function that it is declared in.
    pub scope: Option<Metadata>,
    /// The file that declares it.
    pub file: Option<Metadata>,
    /// The line that declares it.
    pub line: u32,
    /// A name that is unique in the program, by which linking merges copies of the type.
    pub identifier: &'a str,
    /// Its flags, such as [`DebugFlags::ENUM_CLASS`].
    pub flags: DebugFlags,
}

impl<'a> DebugEnum<'a> {
    /// An enumeration at the top level.
    pub fn new(name: &'a str, base: Metadata, enumerators: &'a [(&'a str, i128)]) -> Self {
        let flags = DebugFlags::empty();
        Self { name, base, enumerators, scope: None, file: None, line: 0, identifier: "", flags }
    }
}

impl<'a> DebugInfoBuilder<'a> {
    /// A type with no parts. `encoding` is a `DW_ATE` code.
    #[track_caller]
    pub fn basic_type(self, name: &str, bits: u64, encoding: DebugCode) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let mut node = self.cx.debug_node(DebugKind::BasicType);
        node.set(Field::Name, name)?.set(Field::Size, bits)?.set(Field::Encoding, encoding)?.build()
    }

    /// A pointer in address space 0. `None` points to `void`.
    #[track_caller]
    pub fn pointer_type(self, pointee: Option<Metadata>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let mut node = self.derived_type(dwarf::DW_TAG_pointer_type, pointee)?;
        node.set(Field::Size, self.layout()?.pointer_bits(0))?.build()
    }

    /// `ty` with a qualifier, such as `DW_TAG_const_type`. `None` is `void`.
    #[track_caller]
    pub fn qualified_type(self, qualifier: DebugCode, ty: Option<Metadata>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        require_tag(DebugKind::DerivedType, qualifier, &QUALIFIERS)?;
        self.derived_type(qualifier, ty)?.build()
    }

    /// Another name for `ty`.
    #[track_caller]
    pub fn typedef(self, name: &str, ty: Metadata) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        self.derived_type(dwarf::DW_TAG_typedef, Some(ty))?.set(Field::Name, name)?.build()
    }

    /// An array of `element`, with the length and size of `storage`, an IR array or vector type.
    #[track_caller]
    pub fn array_type(self, element: Metadata, storage: Type) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let cx = self.cx;
        let (count, flags) = match cx.type_kind(storage)? {
            TypeKind::Array { length, .. } => (length, DebugFlags::empty()),
            TypeKind::Vector { lanes, is_scalable: false, .. } => {
                (lanes.into(), DebugFlags::VECTOR)
            }
            _ => return Err(cx.unsuitable_type("the storage of an array", cx.id(storage)?)),
        };
        let range = cx.debug_node(DebugKind::Subrange).set(Field::Count, count)?.build()?;
        cx.debug_node(DebugKind::CompositeType)
            .set(Field::Tag, dwarf::DW_TAG_array_type)?
            .set(Field::BaseType, element)?
            .set(Field::Size, self.bits_of(storage)?)?
            .set(Field::Flags, flags)?
            .set(Field::Elements, cx.md_tuple(&[range])?)?
            .build()
    }

    /// The type of a function. A `result` of `None` is `void`.
    #[track_caller]
    pub fn function_type(
        self,
        result: Option<Metadata>,
        parameters: &[Metadata],
        is_variadic: bool,
    ) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let mut types = smallvec::SmallVec::<_, 8>::from(&[result]);
        types.extend(parameters.iter().copied().map(Some).chain(is_variadic.then_some(None)));
        // A tuple takes anything, so the check is borrowed from a field that takes a type.
        let mut typed = self.cx.debug_node(DebugKind::LocalVariable);
        for ty in &types {
            typed.set(Field::Type, *ty).map_err(|error| match error.kind() {
                ErrorKind::InvalidDebugField { .. } => {
                    invalid(DebugKind::SubroutineType, Field::Types, "debug types")
                }
                _ => error,
            })?;
        }
        let mut node = self.cx.debug_node(DebugKind::SubroutineType);
        node.set(Field::Types, self.cx.md_tuple(&types)?)?.build()
    }

    /// An enumeration, which is kept even if nothing uses it. A value that its base type cannot
    /// hold is an error.
    #[track_caller]
    pub fn enum_type(self, ty: &DebugEnum<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let cx = self.cx;
        let (bits, is_unsigned) = self.size_and_sign(ty.base)?;
        let enumerators = ty.enumerators.iter().map(|&(name, value)| {
            let mut node = cx.debug_node(DebugKind::Enumerator);
            node.set(Field::Name, name)?.set(Field::IsUnsigned, is_unsigned)?;
            if is_unsigned && bits == 128 && value < 0 {
                // The field is signed, so the top bit of a `u128` needs one more above it.
                let words = [value as u64, (value >> 64) as u64, 0];
                let value = cx.const_int_words(cx.int_type(192)?, &words)?;
                return node.set(Field::Value, value)?.build();
            }
            let magnitude = if value < 0 { !value } else { value };
            let needed = 128 - magnitude.leading_zeros() + u32::from(!is_unsigned);
            if u64::from(needed) > bits {
                let expected = format!("within {bits} bits, not {value}");
                return Err(invalid(DebugKind::Enumerator, Field::Value, expected));
            }
            node.set(Field::Value, value)?.build()
        });
        let node = cx
            .debug_node(DebugKind::CompositeType)
            .set(Field::Tag, dwarf::DW_TAG_enumeration_type)?
            .set(Field::Name, ty.name)?
            .set(Field::Scope, self.declaration_scope(ty.scope)?)?
            .set(Field::File, self.file_or_default(ty.file))?
            .set(Field::Line, ty.line)?
            .set(Field::BaseType, ty.base)?
            .set(Field::Size, bits)?
            .set(Field::Flags, ty.flags)?
            .set(Field::Identifier, ty.identifier)?
            .set(Field::Elements, cx.md_tuple(&enumerators.collect::<Result<Vec<_>>>()?)?)?
            .build()?;
        self.info.lists.lock().enums.push(node);
        Ok(node)
    }

    pub(super) fn bits_of(self, storage: Type) -> Result<i128> {
        Ok(8 * i128::from(self.layout()?.alloc_size(self.cx, storage)?))
    }

    /// The bits of a basic type, and whether it is unsigned.
    fn size_and_sign(self, base: Metadata) -> Result<(u64, bool)> {
        let base = self.view(self.underlying_type(base)?)?;
        if base.kind() != Some(DebugKind::BasicType) {
            let expected = "a basic type, in an enumeration";
            return Err(invalid(DebugKind::CompositeType, Field::BaseType, expected));
        }
        let encoding = base.code(Field::Encoding);
        let is_signed = matches!(encoding, Some(dwarf::DW_ATE_signed | dwarf::DW_ATE_signed_char));
        Ok((base.number(Field::Size), !is_signed))
    }

    #[inline(always)]
    pub(super) fn derived_type(
        self,
        tag: DebugCode,
        base: Option<Metadata>,
    ) -> Result<DebugNodeBuilder<'a>> {
        let mut node = self.cx.debug_node(DebugKind::DerivedType);
        node.set(Field::Tag, tag)?.set(Field::BaseType, base)?;
        Ok(node)
    }
}

pub(super) fn require_tag(kind: DebugKind, tag: DebugCode, allowed: &[DebugCode]) -> Result<()> {
    match allowed.contains(&tag) {
        true => Ok(()),
        false => Err(invalid(kind, Field::Tag, format!("one of {allowed:?} here"))),
    }
}
