//! Source-level types.

use std::ops::Range;

use super::{DebugInfoBuilder, invalid};
use crate::DebugField as Field;
use crate::store::Id;
use crate::{
    DebugCode, DebugFlags, DebugKind, DebugNodeBuilder, DebugValue, ErrorKind, Metadata, Result,
    Type, TypeKind, dwarf,
};

/// A struct, class or union, without its members. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugStruct<'a> {
    /// The name in the source; empty if it has none.
    pub name: &'a str,
    /// The IR type that holds it, which gives its size and the places of its members.
    pub storage: Type,
    /// `DW_TAG_structure_type` by default; also `DW_TAG_class_type` or `DW_TAG_union_type`.
    pub tag: DebugCode,
    /// The namespace, type or function that it is declared in.
    pub scope: Option<Metadata>,
    /// The file that declares it.
    pub file: Option<Metadata>,
    /// The line that declares it.
    pub line: u32,
    /// A name that is unique in the program, by which linking merges copies of the type.
    pub identifier: &'a str,
    /// Its flags.
    pub flags: DebugFlags,
}

impl<'a> DebugStruct<'a> {
    /// A struct at the top level.
    pub fn new(name: &'a str, storage: Type) -> Self {
        Self {
            name,
            storage,
            tag: dwarf::DW_TAG_structure_type,
            scope: None,
            file: None,
            line: 0,
            identifier: "",
            flags: DebugFlags::empty(),
        }
    }
}

/// A member of a [`DebugStruct`]. Start from [`new`](Self::new).
#[derive(Clone, Debug)]
pub struct DebugMember<'a> {
    /// The name in the source.
    pub name: &'a str,
    /// Its debug type.
    pub ty: Metadata,
    /// The bits of the struct that it takes. By default the n-th member takes the n-th field of
    /// the storage, so unions, reordered fields and bit fields set this.
    pub bits: Option<Range<u64>>,
    /// The line that declares it.
    pub line: u32,
    /// Its flags, such as [`DebugFlags::BIT_FIELD`].
    pub flags: DebugFlags,
}

impl<'a> DebugMember<'a> {
    /// A member that takes one field of the storage.
    pub fn new(name: &'a str, ty: Metadata) -> Self {
        Self { name, ty, bits: None, line: 0, flags: DebugFlags::empty() }
    }
}

/// An enumeration. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugEnum<'a> {
    /// The name in the source.
    pub name: &'a str,
    /// The [basic type](DebugInfoBuilder::basic_type) that gives its size and sign.
    pub base: Metadata,
    /// Each enumerator's name and value.
    pub enumerators: &'a [(&'a str, i128)],
    /// The namespace, type or function that it is declared in.
    pub scope: Option<Metadata>,
    /// The file that declares it.
    pub file: Option<Metadata>,
    /// The line that declares it.
    pub line: u32,
    /// Its flags, such as [`DebugFlags::ENUM_CLASS`].
    pub flags: DebugFlags,
}

impl<'a> DebugEnum<'a> {
    /// An enumeration at the top level.
    pub fn new(name: &'a str, base: Metadata, enumerators: &'a [(&'a str, i128)]) -> Self {
        let flags = DebugFlags::empty();
        Self { name, base, enumerators, scope: None, file: None, line: 0, flags }
    }
}

/// The forward declaration of a struct, and its storage.
pub(super) type StructKey = (Metadata, Type);

pub(super) struct StructState {
    node: Metadata,
    /// Some call has filled the node, or is about to.
    is_claimed: bool,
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
        node.set(Field::Size, self.info.layout.pointer_bits(0))?.build()
    }

    /// `ty` with a qualifier, such as `DW_TAG_const_type`. `None` is `void`.
    #[track_caller]
    pub fn qualified_type(self, qualifier: DebugCode, ty: Option<Metadata>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let qualifiers = [
            dwarf::DW_TAG_const_type,
            dwarf::DW_TAG_volatile_type,
            dwarf::DW_TAG_restrict_type,
            dwarf::DW_TAG_atomic_type,
            dwarf::DW_TAG_immutable_type,
        ];
        require_tag(DebugKind::DerivedType, qualifier, &qualifiers)?;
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
        let mut types = smallvec::SmallVec::<[_; 8]>::from_slice(&[result]);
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

    /// An enumeration. A value that its base type cannot hold is an error.
    #[track_caller]
    pub fn enum_type(self, ty: &DebugEnum<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let cx = self.cx;
        let (bits, is_unsigned) = self.size_and_sign(ty.base)?;
        let enumerators = ty.enumerators.iter().map(|&(name, value)| {
            let magnitude = if value < 0 { !value } else { value };
            let needed = 128 - magnitude.leading_zeros() + u32::from(!is_unsigned);
            if i128::from(needed) > bits {
                let expected = format!("within {bits} bits, not {value}");
                return Err(invalid(DebugKind::Enumerator, Field::Value, expected));
            }
            cx.debug_node(DebugKind::Enumerator)
                .set(Field::Name, name)?
                .set(Field::Value, value)?
                .set(Field::IsUnsigned, is_unsigned)?
                .build()
        });
        let node = cx
            .debug_node(DebugKind::CompositeType)
            .set(Field::Tag, dwarf::DW_TAG_enumeration_type)?
            .set(Field::Name, ty.name)?
            .set(Field::Scope, ty.scope)?
            .set(Field::File, self.file_or_default(ty.file))?
            .set(Field::Line, ty.line)?
            .set(Field::BaseType, ty.base)?
            .set(Field::Size, bits)?
            .set(Field::Flags, ty.flags)?
            .set(Field::Elements, cx.md_tuple(&enumerators.collect::<Result<Vec<_>>>()?)?)?
            .build()?;
        // A function's own types are emitted with it, and not with the unit.
        let scope = ty.scope.map(|scope| cx.debug_kind(scope)).transpose()?.flatten();
        if !matches!(
            scope,
            Some(DebugKind::Subprogram | DebugKind::LexicalBlock | DebugKind::LexicalBlockFile)
        ) {
            self.info.lists.lock().enums.push(node);
        }
        Ok(node)
    }

    /// A struct, which may refer to itself: `members` is given the struct's own node.
    ///
    /// Equal descriptions that have a name or an identifier are one struct. Only the first call
    /// runs `members`; the others, from other threads or from within `members`, get the same node
    /// at once. If the first call fails, the next one tries again.
    ///
    /// ```
    /// # use llvm_context::*;
    /// # let cx = LlvmContext::new();
    /// # let module = cx.module(cx.add_module("demo"))?;
    /// # let info = module.add_debug_info(&DebugUnit::new(dwarf::DW_LANG_C11, "demo.c", "/src"))?;
    /// # let di = info.builder(&cx)?;
    /// // struct list { long value; struct list *next; }
    /// let storage = cx.struct_type(&[cx.i64_type(), cx.ptr_type()])?;
    /// let long = di.basic_type("long", 64, dwarf::DW_ATE_signed)?;
    /// let list = di.struct_type(&DebugStruct::new("list", storage), |list| {
    ///     let next = di.pointer_type(Some(list))?;
    ///     Ok(vec![DebugMember::new("value", long), DebugMember::new("next", next)])
    /// })?;
    /// assert_eq!(list, di.struct_type(&DebugStruct::new("list", storage), |_| unreachable!())?);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn struct_type<'m>(
        self,
        ty: &DebugStruct<'_>,
        members: impl FnOnce(Metadata) -> Result<Vec<DebugMember<'m>>>,
    ) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let tags =
            [dwarf::DW_TAG_structure_type, dwarf::DW_TAG_class_type, dwarf::DW_TAG_union_type];
        require_tag(DebugKind::CompositeType, ty.tag, &tags)?;
        let mut content = self.cx.debug_node(DebugKind::CompositeType);
        content
            .set(Field::Tag, ty.tag)?
            .set(Field::Name, ty.name)?
            .set(Field::Scope, ty.scope)?
            .set(Field::File, self.file_or_default(ty.file))?
            .set(Field::Line, ty.line)?
            .set(Field::Size, self.bits_of(ty.storage)?)?
            .set(Field::Flags, ty.flags)?
            .set(Field::Identifier, ty.identifier)?;
        let is_shared = !ty.name.is_empty() || !ty.identifier.is_empty();
        let key =
            (if is_shared { content.build()? } else { content.build_distinct()? }, ty.storage);
        let (node, is_mine) = self.claim_struct(key, ty.name)?;
        if is_mine {
            let fill = || {
                let members = self.members(ty, node, &members(node)?)?;
                content.set(Field::Elements, self.cx.md_tuple(&members)?)?.fill(node)
            };
            fill().inspect_err(|_| {
                self.info.structs.lock().insert(key, StructState { node, is_claimed: false });
            })?;
        }
        Ok(node)
    }

    /// The struct's node, and whether the caller is the one to fill it.
    fn claim_struct(self, key: StructKey, name: &str) -> Result<(Metadata, bool)> {
        let mut structs = self.info.structs.lock();
        if let Some(state) = structs.get_mut(&key) {
            return Ok((state.node, !std::mem::replace(&mut state.is_claimed, true)));
        }
        let node = self.cx.md_reserve(format!("struct {name}"))?;
        structs.insert(key, StructState { node, is_claimed: true });
        Ok((node, true))
    }

    fn members(
        self,
        ty: &DebugStruct<'_>,
        scope: Metadata,
        members: &[DebugMember<'_>],
    ) -> Result<Vec<Metadata>> {
        let size = self.bits_of(ty.storage)?;
        let describe = |(index, member): (usize, &DebugMember<'_>)| {
            let bits =
                member.bits.clone().map_or_else(|| self.field_bits(ty.storage, index), Ok)?;
            if bits.start > bits.end || u128::from(bits.end) > size as u128 {
                let name = member.name.escape_debug();
                let expected =
                    format!("within the {size} bits of the struct, unlike that of `{name}`");
                return Err(invalid(DebugKind::DerivedType, Field::Offset, expected));
            }
            let mut node = self.derived_type(dwarf::DW_TAG_member, Some(member.ty))?;
            if member.flags.contains(DebugFlags::BIT_FIELD) {
                // The offset of the storage unit, which LLVM reads for every bit field.
                node.set(
                    Field::ExtraData,
                    self.cx.const_int(self.cx.i64_type(), bits.start / 8 * 8)?,
                )?;
            }
            node.set(Field::Name, member.name)?
                .set(Field::Scope, scope)?
                .set(Field::File, self.file_or_default(ty.file))?
                .set(Field::Line, member.line)?
                .set(Field::Size, bits.end - bits.start)?
                .set(Field::Offset, bits.start)?
                .set(Field::Flags, member.flags)?
                .build()
        };
        members.iter().enumerate().map(describe).collect()
    }

    fn field_bits(self, storage: Type, index: usize) -> Result<Range<u64>> {
        let cx = self.cx;
        let offset = self.info.layout.field_offset(cx, storage, index)?;
        let fields = cx.struct_fields(cx.id(storage)?).unwrap_or_default();
        let size = self.info.layout.alloc_size(cx, cx.handle(Id::from_word(fields[index])))?;
        Ok(offset.saturating_mul(8)..offset.saturating_add(size).saturating_mul(8))
    }

    fn bits_of(self, storage: Type) -> Result<i128> {
        Ok(8 * i128::from(self.info.layout.alloc_size(self.cx, storage)?))
    }

    /// The bits of a basic type, and whether it is unsigned.
    fn size_and_sign(self, base: Metadata) -> Result<(i128, bool)> {
        let crate::MetadataKind::Debug(node) = self.cx.metadata_kind(base)? else {
            return Err(not_basic());
        };
        match (node.kind(), node.get(Field::Size), node.get(Field::Encoding)) {
            (DebugKind::BasicType, Some(DebugValue::Int(bits)), Some(DebugValue::Code(code))) => {
                Ok((bits, code != dwarf::DW_ATE_signed && code != dwarf::DW_ATE_signed_char))
            }
            _ => Err(not_basic()),
        }
    }

    #[inline(always)]
    fn derived_type(self, tag: DebugCode, base: Option<Metadata>) -> Result<DebugNodeBuilder<'a>> {
        let mut node = self.cx.debug_node(DebugKind::DerivedType);
        node.set(Field::Tag, tag)?.set(Field::BaseType, base)?;
        Ok(node)
    }
}

fn require_tag(kind: DebugKind, tag: DebugCode, allowed: &[DebugCode]) -> Result<()> {
    match allowed.contains(&tag) {
        true => Ok(()),
        false => Err(invalid(kind, Field::Tag, format!("one of {allowed:?} here"))),
    }
}

fn not_basic() -> crate::Error {
    invalid(DebugKind::CompositeType, Field::BaseType, "a basic type, in an enumeration")
}
