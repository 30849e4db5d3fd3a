//! Data layouts: how large a target makes each type, and how it aligns them.

mod measure;
pub(crate) mod presets;
mod rules;

use std::fmt;
use std::sync::Arc;

pub(crate) use measure::Measures;
use rules::Rules;

use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::Type;
use crate::ir::target::{Origin, Target, TargetChoice};
use crate::store::Id;

/// A parsed `target datalayout` string. It belongs to no context, and is cheap to clone.
///
/// Sizes and alignments are in bytes unless the name says bits. For a scalable type they are those
/// at a `vscale` of 1. A type with no size, such as an opaque struct, is an error.
///
/// ```
/// use llvm_context::{DataLayout, LlvmContext};
///
/// let cx = LlvmContext::new();
/// let pair = cx.struct_type(&[cx.i8_type(), cx.f64_type()])?;
/// let layout = DataLayout::for_target("i686-unknown-linux-gnu")?;
/// assert_eq!(layout.field_offset(&cx, pair, 1)?, 4);
/// assert_eq!(layout.alloc_size(&cx, pair)?, 12);
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct DataLayout(Arc<Parsed>);

#[derive(Default)]
struct Parsed {
    text: Box<str>,
    rules: Rules,
}

impl DataLayout {
    /// Parses a layout string. The empty string gives LLVM's defaults.
    pub fn parse(text: &str) -> Result<Self> {
        let mut rules = Rules::default();
        for specification in text.split('-').filter(|_| !text.is_empty()) {
            rules.apply(specification).map_err(|reason| ErrorKind::InvalidDataLayout {
                specification: specification
                    .chars()
                    .take(40)
                    .flat_map(char::escape_debug)
                    .collect(),
                reason,
            })?;
        }
        Ok(Self(Arc::new(Parsed { text: text.into(), rules })))
    }

    /// The layout that clang 22 uses for a target triple, in clang's spelling or in Rust's.
    ///
    /// There are presets for all of Rust's targets. For others, [`parse`](Self::parse) the string
    /// that clang writes. [`ModuleRef::layout`](crate::ModuleRef::layout) gives a module's.
    pub fn for_target(triple: &str) -> Result<Self> {
        let triple = triple.as_bytes();
        Self::parse(presets::for_triple(triple).ok_or_else(|| presets::missing(triple))?)
    }

    /// The string that this was parsed from.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// Whether a number's most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        self.rules().big_endian
    }

    /// The address space of the stack.
    pub fn alloca_address_space(&self) -> u32 {
        self.rules().alloca_address_space
    }

    /// The address space of functions.
    pub fn program_address_space(&self) -> u32 {
        self.rules().program_address_space
    }

    /// The address space in which LLVM's own passes create globals.
    pub fn globals_address_space(&self) -> u32 {
        self.rules().globals_address_space
    }

    /// The address space that `addrspace("name")` stands for.
    pub fn named_address_space(&self, name: &str) -> Option<u32> {
        match name {
            "A" => Some(self.alloca_address_space()),
            "G" => Some(self.globals_address_space()),
            "P" => Some(self.program_address_space()),
            _ => self.rules().address_space_names.get(name).copied(),
        }
    }

    /// The width of a pointer.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.rules().pointer(address_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.rules().pointer(address_space).index_bits
    }

    /// The bits that a value occupies: 19 for `i19`.
    pub fn size_in_bits(&self, cx: &LlvmContext, ty: Type) -> Result<u64> {
        let ty = cx.id(ty)?;
        narrow(cx, ty, self.measure(cx, ty)?.bits)
    }

    /// The bytes that a store may overwrite: 3 for `i19`.
    pub fn store_size(&self, cx: &LlvmContext, ty: Type) -> Result<u64> {
        let ty = cx.id(ty)?;
        narrow(cx, ty, self.measure(cx, ty)?.bits.div_ceil(8))
    }

    /// The distance between the elements of an array, which is C's `sizeof`: 4 for `i19`.
    pub fn alloc_size(&self, cx: &LlvmContext, ty: Type) -> Result<u64> {
        let ty = cx.id(ty)?;
        narrow(cx, ty, self.measure(cx, ty)?.alloc_size())
    }

    /// The alignment that the ABI requires.
    #[inline]
    pub fn abi_align(&self, cx: &LlvmContext, ty: Type) -> Result<u64> {
        Ok(self.measure(cx, cx.id(ty)?)?.alignment.abi)
    }

    /// The alignment that the target prefers, where there is a choice.
    #[inline]
    pub fn preferred_align(&self, cx: &LlvmContext, ty: Type) -> Result<u64> {
        Ok(self.measure(cx, cx.id(ty)?)?.alignment.preferred)
    }

    /// Where a field of a struct starts.
    pub fn field_offset(&self, cx: &LlvmContext, ty: Type, field: usize) -> Result<u64> {
        let ty = cx.id(ty)?;
        let fields =
            cx.struct_fields(ty).ok_or_else(|| cx.unsuitable_type("a field's struct", ty))?;
        if field >= fields.len() {
            return Err(ErrorKind::NoSuchField { ty: cx.type_name(ty), index: field as u64 }.into());
        }
        narrow(cx, ty, self.offset_of(cx, ty, field)?)
    }

    /// Whether the two agree in all sizes, alignments and address spaces, and in byte order.
    pub(crate) fn measures_like(&self, other: &Self) -> bool {
        self.rules() == other.rules()
    }

    #[inline]
    fn rules(&self) -> &Rules {
        &self.0.rules
    }
}

impl LlvmContext {
    /// The string of the layout that the module has, if that is known.
    pub(crate) fn layout_text(&self, target: &Target) -> Option<&[u8]> {
        let TargetChoice { triple, data_layout, preset, .. } = target.choice;
        if !data_layout.is_none() {
            Some(self.name(data_layout))
        } else if triple.is_none() && target.origin != Origin::BeingRead {
            presets::for_host().map(str::as_bytes)
        } else {
            preset.map(str::as_bytes)
        }
    }

    /// A module that names no target and has needed no layout suits any, so it states none.
    pub(crate) fn stated_layout(&self, target: &Target) -> &[u8] {
        let is_named = !target.choice.triple.is_none() || !target.choice.data_layout.is_none();
        self.layout_text(target).filter(|_| is_named || target.is_relied_on).unwrap_or_default()
    }
}

fn narrow(cx: &LlvmContext, ty: Id, size: u128) -> Result<u64> {
    size.try_into().map_err(|_| ErrorKind::TypeTooLarge { ty: cx.type_name(ty) }.into())
}

/// Layouts are equal if their strings are.
impl PartialEq for DataLayout {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.as_str() == other.as_str()
    }
}

impl Eq for DataLayout {}

impl fmt::Display for DataLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for DataLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DataLayout").field(&self.as_str()).finish()
    }
}
