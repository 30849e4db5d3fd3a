//! The members of a struct, and where each lies in it.

use std::collections::hash_map::Entry;
use std::ops::Range;

use ahash::AHashMap;

use super::structs::STRUCT_TAGS;
use super::{DebugInfoBuilder, DebugStruct, invalid};
use crate::DebugField as Field;
use crate::ir::debug::DebugFormat;
use crate::store::Id;
use crate::{DebugFlags, DebugKind, DebugNodeBuilder, Metadata, Result, Type, dwarf};

/// A member of a [`DebugStruct`]. Start from [`new`](Self::new), [`base`](Self::base) or
/// [`nested`](Self::nested).
#[derive(Clone, Debug)]
pub struct DebugMember<'a> {
    /// Data, a base class or a nested declaration.
    pub kind: DebugMemberKind,
    /// The name in the source. A struct or union with none lends its members to the outer one, and
    /// a bit field with none is padding.
    pub name: &'a str,
    /// Its debug type.
    pub ty: Metadata,
    /// The bits of the struct that it takes. They count from the lowest bit of the first byte, or
    /// on a big-endian target from the highest.
    ///
    /// By default, a member of a union starts at 0 and has the size of its type. In a struct, the
    /// n-th member takes the n-th field of the storage, where bit fields count as the fields that
    /// hold them, and static and nested members do not count.
    pub bits: Option<Range<u64>>,
    /// The line that declares it.
    pub line: u32,
    /// Its flags, such as [`DebugFlags::STATIC_MEMBER`]. [`DebugFlags::BIT_FIELD`] is implied if
    /// `bits` splits a byte, or is less than its integer type.
    pub flags: DebugFlags,
}

/// What a [`DebugMember`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugMemberKind {
    /// A field, a bit field or a static member.
    Data,
    /// A base class that is not virtual.
    Base,
    /// A node that is listed as it is. Only the member's `ty` counts.
    Nested,
}

impl<'a> DebugMember<'a> {
    /// A member that takes one field of the storage.
    pub fn new(name: &'a str, ty: Metadata) -> Self {
        let (kind, flags) = (DebugMemberKind::Data, DebugFlags::empty());
        Self { kind, name, ty, bits: None, line: 0, flags }
    }

    /// A base class that takes one field of the storage.
    pub fn base(ty: Metadata) -> Self {
        Self { kind: DebugMemberKind::Base, ..Self::new("", ty) }
    }

    /// The [declaration](DebugInfoBuilder::declare_function) of a method, a type whose scope is the
    /// struct, or a member from [`debug_node`](crate::LlvmContext::debug_node).
    pub fn nested(node: Metadata) -> Self {
        Self { kind: DebugMemberKind::Nested, ..Self::new("", node) }
    }
}

impl<'a> DebugInfoBuilder<'a> {
    /// The elements of the struct `scope`.
    pub(super) fn members(
        self,
        ty: &DebugStruct<'_>,
        scope: Metadata,
        members: &[DebugMember<'_>],
    ) -> Result<Vec<Metadata>> {
        let (cx, size) = (self.cx, self.bits_of(ty.storage)?);
        let is_union = ty.tag == dwarf::DW_TAG_union_type;
        let (mut elements, mut next_field) = (Vec::with_capacity(members.len()), 0);
        for member in members {
            if member.kind == DebugMemberKind::Nested {
                elements.extend(self.is_listed(member.ty)?.then_some(member.ty));
                continue;
            }
            let file = self.file_or_default(ty.file);
            let mut node = self.member(scope, member.name.as_bytes(), member.ty, member.flags)?;
            if member.kind == DebugMemberKind::Data {
                node.set(Field::File, file)?.set(Field::Line, member.line)?;
                if member.flags.contains(DebugFlags::STATIC_MEMBER) {
                    elements.push(node.build()?);
                    continue;
                }
            }
            let bits = match &member.bits {
                Some(bits) => bits.clone(),
                None if is_union => 0..self.size_in_union(member)?,
                None => self.field_bits(ty.storage, next_field)?,
            };
            if bits.start > bits.end || i128::from(bits.end) > size {
                let name = member.name.escape_debug();
                let expected =
                    format!("within the {size} bits of the struct, unlike that of `{name}`");
                return Err(invalid(DebugKind::DerivedType, Field::Offset, expected));
            }
            node.set(Field::Offset, bits.start)?;
            if member.kind == DebugMemberKind::Base {
                // The offset of a pointer to virtual bases, which LLVM reads for every base.
                let none = cx.const_int(cx.i32_type(), 0)?;
                node.set(Field::Tag, dwarf::DW_TAG_inheritance)?.set(Field::ExtraData, none)?;
            } else {
                node.set(Field::Size, bits.end - bits.start)?;
            }
            if self.is_bit_field(member)? {
                next_field = self.fields_before(ty.storage, bits.end)?;
                if member.name.is_empty() {
                    continue;
                }
                let unit = self.storage_unit(ty, member.ty, &bits)?;
                node.set(Field::Flags, member.flags | DebugFlags::BIT_FIELD)?
                    .set(Field::ExtraData, cx.const_int(cx.i64_type(), unit)?)?;
            } else {
                next_field += 1;
            }
            elements.push(node.build()?);
        }
        Ok(elements)
    }

    /// Fills each reserved variable from its draft, as the definition of a member of its scope.
    pub(super) fn define_static_members(self, variables: &[(Metadata, Metadata)]) -> Result<()> {
        let mut by_class = AHashMap::new();
        for &(reserved, draft) in variables {
            let (variable, mut node) = (self.view(draft)?, self.cx.edit_debug_node(draft)?);
            if let (Some(class), Some(ty)) =
                (variable.node(Field::Scope), variable.node(Field::Type))
                && self.may_be_type(class)?
            {
                let listed = match by_class.entry(class) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(self.static_members(class)?),
                };
                let declaration = match listed.get(variable.name()) {
                    Some(listed) => *listed,
                    None => self
                        .member(class, variable.name(), ty, DebugFlags::STATIC_MEMBER)?
                        .set(Field::File, variable.node(Field::File))?
                        .set(Field::Line, variable.number(Field::Line))?
                        .build()?,
                };
                node.set(Field::Scope, self.info.unit)?.set(Field::Declaration, declaration)?;
            }
            node.fill(reserved)?;
        }
        Ok(())
    }

    /// The static members that `class` lists, by name.
    fn static_members(self, class: Metadata) -> Result<AHashMap<&'a [u8], Metadata>> {
        let mut by_name = AHashMap::new();
        for element in self.operands(self.view(class)?.node(Field::Elements))? {
            let member = self.view(element)?;
            let is_data = member.kind() == Some(DebugKind::DerivedType);
            if is_data && member.has_flag(DebugFlags::STATIC_MEMBER) {
                by_name.insert(member.name(), element);
            }
        }
        Ok(by_name)
    }

    /// A member that has no place yet.
    fn member(
        self,
        scope: Metadata,
        name: &[u8],
        ty: Metadata,
        flags: DebugFlags,
    ) -> Result<DebugNodeBuilder<'a>> {
        let is_variable =
            flags.contains(DebugFlags::STATIC_MEMBER) && self.info.format == DebugFormat::Dwarf(5);
        let tag = if is_variable { dwarf::DW_TAG_variable } else { dwarf::DW_TAG_member };
        let mut node = self.derived_type(tag, Some(ty))?;
        node.set(Field::Name, name)?.set(Field::Scope, scope)?.set(Field::Flags, flags)?;
        Ok(node)
    }

    /// Whether a nested node belongs among the elements. In DWARF a type is placed by its scope
    /// alone, and LLVM would take a typedef there for a field.
    fn is_listed(self, nested: Metadata) -> Result<bool> {
        use dwarf::*;
        let view = self.view_type(nested)?;
        let members = [
            DW_TAG_member,
            DW_TAG_variable,
            DW_TAG_inheritance,
            DW_TAG_friend,
            DW_TAG_variant_part,
        ];
        if view.has_tag(&STRUCT_TAGS) || view.has_tag(&[DW_TAG_enumeration_type, DW_TAG_typedef]) {
            return Ok(self.info.format == DebugFormat::CodeView);
        }
        match view.kind() {
            Some(DebugKind::Subprogram) if view.node(Field::Unit).is_none() => Ok(true),
            Some(DebugKind::ObjCProperty) => Ok(true),
            _ if view.has_tag(&members) => Ok(true),
            _ => {
                let expected = "members, nested types and declarations of methods";
                Err(invalid(DebugKind::CompositeType, Field::Elements, expected))
            }
        }
    }

    fn is_bit_field(self, member: &DebugMember<'_>) -> Result<bool> {
        let is_flagged = member.flags.contains(DebugFlags::BIT_FIELD);
        let (Some(bits), false) = (&member.bits, is_flagged) else { return Ok(is_flagged) };
        let ty = self.view_type(self.underlying_type(member.ty)?)?;
        let is_float = matches!(
            ty.code(Field::Encoding),
            Some(dwarf::DW_ATE_float | dwarf::DW_ATE_complex_float)
        );
        let is_integer =
            ty.has_tag(&[dwarf::DW_TAG_base_type, dwarf::DW_TAG_enumeration_type]) && !is_float;
        let is_narrow = is_integer && bits.end - bits.start < ty.number(Field::Size);
        Ok(is_narrow || !bits.start.is_multiple_of(8) || !bits.end.is_multiple_of(8))
    }

    /// Where the unit starts from which a bit field is loaded: at the field of the storage that
    /// holds its first bit.
    fn storage_unit(self, of: &DebugStruct<'_>, ty: Metadata, bits: &Range<u64>) -> Result<u64> {
        let start = match self.fields_before(of.storage, bits.start.saturating_add(1))? {
            fields @ 1.. if of.tag != dwarf::DW_TAG_union_type => {
                self.field_bits(of.storage, fields - 1)?.start
            }
            _ => 0,
        };
        if !self.info.may_be_code_view {
            return Ok(start);
        }
        // A reader of CodeView loads one value of the member's type from there, so that must reach.
        let width = self.type_bits(ty)?.max(8);
        let aligned = bits.start - (bits.start - start) % width;
        Ok(if bits.end - aligned <= width { aligned } else { bits.start / 8 * 8 })
    }

    /// How many fields of `storage` start before `bit`.
    fn fields_before(self, storage: Type, bit: u64) -> Result<usize> {
        let fields = self.cx.struct_fields(self.cx.id(storage)?).unwrap_or_default();
        let (mut low, mut high) = (0, fields.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.field_bits(storage, middle)?.start < bit {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        Ok(low)
    }

    fn field_bits(self, storage: Type, index: usize) -> Result<Range<u64>> {
        let cx = self.cx;
        let offset = self.layout()?.field_offset(cx, storage, index)?;
        let fields = cx.struct_fields(cx.id(storage)?).unwrap_or_default();
        let size = self.layout()?.alloc_size(cx, cx.handle(Id::from_word(fields[index])))?;
        Ok(offset.saturating_mul(8)..offset.saturating_add(size).saturating_mul(8))
    }

    fn size_in_union(self, member: &DebugMember<'_>) -> Result<u64> {
        let ty = self.view_type(self.underlying_type(member.ty)?)?;
        if ty.kind().is_none() || ty.has_flag(DebugFlags::FORWARD_DECLARATION) {
            let name = member.name.escape_debug();
            let expected = format!("given in `bits` for `{name}`, whose type has no size yet");
            return Err(invalid(DebugKind::DerivedType, Field::Size, expected));
        }
        Ok(ty.number(Field::Size))
    }

    fn type_bits(self, ty: Metadata) -> Result<u64> {
        Ok(self.view_type(self.underlying_type(ty)?)?.number(Field::Size))
    }
}
