//! Constants that are described by where their bytes lie: memory images and C unions.
//!
//! The result's type is a literal struct made to fit, so a global that holds one takes its type from
//! the constant and needs an explicit alignment.

use crate::context::DataLayout;
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Type};
use crate::ir::node::Uniform;
use crate::ir::opcode::Opcode;
use crate::store::Id;

/// A place in a memory image that holds a value not known until link time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the value starts, in bytes. It need not be aligned.
    pub offset: u64,
    /// Usually an address. It may be any constant with a size, such as the difference of two
    /// addresses, or `undef` for bytes that have no value.
    pub target: Constant,
    /// What to add to the target, which must then be a pointer or an integer.
    pub addend: i64,
}

/// What fills the bytes that no member covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Zeros in every gap, as clang writes for C.
    Zero,
    /// `undef`, and only where alignment does not leave the gap anyway, as clang writes for C++.
    Undef,
}

/// A constant at its place in a larger one.
struct Part {
    value: Constant,
    offset: u64,
    end: u64,
    align: u64,
}

impl LlvmContext {
    /// The memory image `bytes`, in which each relocation replaces the bytes that it covers.
    ///
    /// The result is a packed struct, or a plain `[N x i8]` if there is no relocation. Relocations
    /// may come in any order, but must not overlap.
    ///
    /// ```
    /// use llvm_context::{DataLayout, LlvmContext, Relocation};
    ///
    /// let cx = LlvmContext::new();
    /// let text = cx.module(cx.add_module("demo"))?.add_variable("text", cx.i8_type())?;
    /// let slice = [0u64, 5].map(u64::to_le_bytes).concat();
    /// let start = Relocation { offset: 0, target: text.into(), addend: 0 };
    /// let value = cx.const_from_memory(&DataLayout::default(), &slice, &[start])?;
    /// assert_eq!(cx.display(cx.type_of(value)?).to_string(), "<{ ptr, [8 x i8] }>");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn const_from_memory(
        &self,
        layout: &DataLayout,
        bytes: &[u8],
        relocations: &[Relocation],
    ) -> Result<Constant> {
        let _caller = self.store.caller_scope();
        if relocations.is_empty() {
            return self.const_bytes(bytes);
        }
        let part = |it: &Relocation| self.part(layout, self.relocated(layout, it)?, it.offset);
        let mut parts = relocations.iter().map(part).collect::<Result<Vec<_>>>()?;
        parts.sort_by_key(|part| (part.offset, part.end));
        check_room(&parts, bytes.len() as u64)?;
        let fields = with_gaps(&parts, bytes.len() as u64, |start, end, _| {
            self.const_bytes(&bytes[start as usize..end as usize]).map(Some)
        })?;
        self.literal_struct(&fields, true)
    }

    /// The struct that clang gives a C union of `members`: the most aligned of them, or of those the
    /// largest, and padding.
    #[track_caller]
    pub fn union_type(&self, layout: &DataLayout, members: &[Type]) -> Result<Type> {
        let _caller = self.store.caller_scope();
        let (mut storage, mut size) = (None, 0);
        for &member in members {
            let rank = (layout.abi_align(self, member)?, self.fixed_size(layout, member)?);
            size = rank.1.max(size);
            if storage.is_none_or(|(best, _)| rank > best) {
                storage = Some((rank, member));
            }
        }
        let Some(((align, used), member)) = storage else { return self.struct_type(&[]) };
        let too_large = || ErrorKind::TypeTooLarge { ty: "the union".into() };
        match size.checked_next_multiple_of(align).ok_or_else(too_large)? - used {
            0 => self.struct_type(&[member]),
            rest => self.struct_type(&[member, self.padding_type(rest)?]),
        }
    }

    /// A C union that holds `member`, padded to the size of the struct `ty`.
    ///
    /// The result has type `ty` only if `member` has the type of its first field.
    ///
    /// ```
    /// use llvm_context::{DataLayout, LlvmContext, Padding};
    ///
    /// let (cx, layout) = (LlvmContext::new(), DataLayout::for_target("x86_64-unknown-linux-gnu")?);
    /// let ty = cx.union_type(&layout, &[cx.i8_type(), cx.f64_type()])?;
    /// let value = cx.const_union(&layout, ty, cx.const_int(cx.i8_type(), 1)?, Padding::Undef)?;
    /// assert_eq!(cx.display(value).to_string(), "{ i8, [7 x i8] } { i8 1, [7 x i8] undef }");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn const_union(
        &self,
        layout: &DataLayout,
        ty: Type,
        member: Constant,
        padding: Padding,
    ) -> Result<Constant> {
        let _caller = self.store.caller_scope();
        self.padded_struct(layout, ty, &[self.part(layout, member, 0)?], padding)
    }

    /// A struct or array laid out as `ty`, from elements that have the sizes of its own but perhaps
    /// other types, as [unions](Self::const_union) do.
    #[track_caller]
    pub fn const_laid_out(
        &self,
        layout: &DataLayout,
        ty: Type,
        elements: &[Constant],
        padding: Padding,
    ) -> Result<Constant> {
        let _caller = self.store.caller_scope();
        let id = self.id(ty)?;
        let array = self.array_shape(id);
        let count = array.map(|(_, length)| length);
        let count = count.or(self.struct_fields(id).map(|fields| fields.len() as u64));
        let count = count.ok_or_else(|| self.unsuitable_type("a struct or an array", id))?;
        self.check_count(id, "elements", count, elements.len())?;
        let types = self.types_of(elements)?;
        for (index, &found) in types.iter().enumerate() {
            let expected = self.element_type(id, index as u64).unwrap_or(id);
            if self.fixed_size(layout, found)? != self.fixed_size(layout, self.handle(expected))? {
                let place =
                    format_args!("element {index}, which must at least have the same size,");
                return Err(self.type_mismatch(place, expected, self.id(found)?));
            }
        }
        match (array, &types[..]) {
            (Some(_), []) => self.const_zero(ty),
            (Some(_), [first, rest @ ..]) if rest.iter().all(|other| other == first) => {
                self.const_array(*first, elements)
            }
            (Some(_), _) => self.literal_struct(elements, true),
            (None, _) => {
                let part = |(index, value): (usize, &Constant)| {
                    self.part(layout, *value, layout.field_offset(self, ty, index)?)
                };
                let parts = elements.iter().enumerate().map(part).collect::<Result<Vec<_>>>()?;
                self.padded_struct(layout, ty, &parts, padding)
            }
        }
    }

    /// `parts`, which are in order, in a struct of the size of `ty`.
    fn padded_struct(
        &self,
        layout: &DataLayout,
        ty: Type,
        parts: &[Part],
        padding: Padding,
    ) -> Result<Constant> {
        let size = self.fixed_size(layout, ty)?;
        check_room(parts, size)?;
        let least_align = layout.abi_align(self, self.struct_type(&[])?)?;
        let align = parts.iter().map(|part| part.align).fold(least_align, u64::max);
        let is_packed = size % align != 0 || parts.iter().any(|part| part.offset % part.align != 0);
        let fields = with_gaps(parts, size, |start, end, next| {
            let is_natural = start.next_multiple_of(next.map_or(align, |it| it.align)) == end;
            let filling = match padding {
                Padding::Undef if is_natural && !is_packed => return Ok(None),
                Padding::Undef => Uniform::Undef,
                Padding::Zero => Uniform::Zero,
            };
            let ty = self.id(self.padding_type(end - start)?)?;
            Ok(Some(self.handle(self.uniform_id(filling, ty)?)))
        })?;
        let literal = self.literal_struct(&fields, is_packed)?;
        let shape = |ty: Id| self.struct_fields(ty).and(self.struct_shape(ty));
        if shape(self.id(ty)?) == shape(self.type_id_of(self.id(literal)?)) {
            return self.const_struct(ty, &fields);
        }
        Ok(literal)
    }

    fn relocated(&self, layout: &DataLayout, relocation: &Relocation) -> Result<Constant> {
        let Relocation { target, addend, .. } = *relocation;
        let ty = self.type_of(target)?;
        match self.id(ty)?.address_space() {
            _ if addend == 0 => Ok(target),
            Some(space) => {
                let bytes = self.const_int(self.int_type(layout.index_bits(space))?, addend)?;
                self.const_gep(self.i8_type(), target, &[bytes])
            }
            None => self.const_binary(Opcode::Add, target, self.const_int(ty, addend)?),
        }
    }

    fn part(&self, layout: &DataLayout, value: Constant, offset: u64) -> Result<Part> {
        let ty = self.type_of(value)?;
        let end = offset.saturating_add(self.fixed_size(layout, ty)?);
        Ok(Part { value, offset, end, align: layout.abi_align(self, ty)? })
    }

    fn fixed_size(&self, layout: &DataLayout, ty: Type) -> Result<u64> {
        match self.id(ty)? {
            id if self.is_scalable(id) => {
                Err(self.unsuitable_type("something of a fixed size", id))
            }
            _ => layout.alloc_size(self, ty),
        }
    }

    fn padding_type(&self, bytes: u64) -> Result<Type> {
        if bytes == 1 { Ok(self.i8_type()) } else { self.array_type(self.i8_type(), bytes) }
    }

    fn literal_struct(&self, fields: &[Constant], is_packed: bool) -> Result<Constant> {
        let ty = self.struct_type_id(&self.checked(&self.types_of(fields)?)?, is_packed)?;
        self.const_struct(self.handle(ty), fields)
    }

    fn types_of(&self, values: &[Constant]) -> Result<Vec<Type>> {
        values.iter().map(|value| self.type_of(*value)).collect()
    }
}

/// Checks that each part ends before the next starts, and the last within `size`.
fn check_room(parts: &[Part], size: u64) -> Result<()> {
    let limits = parts.iter().skip(1).map(|next| next.offset.min(size)).chain([size]);
    match parts.iter().zip(limits).find(|(part, limit)| part.end > *limit) {
        Some((&Part { offset, end, .. }, limit)) => {
            Err(ErrorKind::NoRoom { start: offset, end, limit }.into())
        }
        None => Ok(()),
    }
}

/// The parts, with what `fill` gives for each gap from its start, its end and the part that follows.
fn with_gaps(
    parts: &[Part],
    size: u64,
    fill: impl Fn(u64, u64, Option<&Part>) -> Result<Option<Constant>>,
) -> Result<Vec<Constant>> {
    let (mut fields, mut covered) = (Vec::with_capacity(2 * parts.len() + 1), 0);
    for next in parts.iter().map(Some).chain([None]) {
        let offset = next.map_or(size, |part| part.offset);
        if covered < offset {
            fields.extend(fill(covered, offset, next)?);
        }
        if let Some(part) = next {
            fields.push(part.value);
            covered = part.end;
        }
    }
    Ok(fields)
}
