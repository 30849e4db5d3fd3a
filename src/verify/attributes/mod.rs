//! What attributes must satisfy: each by itself, in its place, beside the others, and on its value.
//!
//! A set or a list that exists has passed the rules that need nothing else.

mod signature;
mod strings;
mod vector_variants;

pub(crate) use self::signature::{
    check_attributes_in_module, check_attributes_of_call, check_attributes_on_type, is_returnable,
};
use super::symbols::check_alignment;
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::attribute::AttributeKind::{self, *};
use crate::ir::attribute::{
    self, Attribute, AttributeArgument, AttributePlaces, Fits, KindMask, MemoryAccess,
    MemoryLocation,
};
use crate::ir::handles::Constant;
use crate::ir::node::{SetPlace, StoredList};
use crate::store::Id;

/// A set may have at most one of each group.
const OF_FUNCTIONS: &[KindMask] = &[
    KindMask::of(&[AlwaysInline, NoInline]),
    KindMask::of(&[OptDebug, OptSize, OptNone]),
    KindMask::of(&[OptDebug, MinSize, OptNone]),
    KindMask::of(&[SanitizeRealtime, SanitizeRealtimeBlocking]),
];

const OF_VALUES: &[KindMask] = &[
    KindMask::of(&[SignExt, ZeroExt]),
    KindMask::of(&[SRet, Returned]),
    KindMask::of(&[ReadNone, ReadOnly, WriteOnly]),
    KindMask::of(&[ReadNone, ReadOnly, Writable]),
    KindMask::of(&[ReadOnly, InAlloca]),
    KindMask::of(&[InReg, Nest, ByRef, ByVal, InAlloca, Preallocated]),
    KindMask::of(&[Nest, ByRef, ByVal, InAlloca, Preallocated, SRet]),
];

const ON_ONE_PARAMETER: KindMask =
    KindMask::of(&[Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError]);

pub(crate) fn check_attribute(
    cx: &LlvmContext,
    kind: AttributeKind,
    attribute: &Attribute<'_>,
) -> Result<()> {
    let reason = match *attribute {
        Attribute::Align(bytes) | Attribute::AlignStack(bytes) => match check_alignment(bytes) {
            Err(reason) => reason,
            Ok(()) if kind == AttributeKind::AlignStack && bytes > 256 => "cannot be above 256",
            Ok(()) => return Ok(()),
        },
        Attribute::Dereferenceable(0) | Attribute::DereferenceableOrNull(0) => {
            "needs at least one byte"
        }
        Attribute::AllocKind(_) | Attribute::NoFpClass(_)
            if attribute.argument() == AttributeArgument::Int(0) =>
        {
            "cannot be empty"
        }
        Attribute::AllocKind(kind) if !is_coherent(kind) => {
            "needs `free` alone, or `alloc` or `realloc` with at most one of `zeroed` and \
             `uninitialized`"
        }
        Attribute::AllocSize(size) if size.count == Some(size.element_size) => {
            "needs two different parameters"
        }
        Attribute::VscaleRange(range)
            if !range.min.is_power_of_two()
                || range.max.is_some_and(|max| !max.is_power_of_two() || max < range.min) =>
        {
            "needs powers of two, the smaller first"
        }
        Attribute::Range { start, end } => return check_range_bounds(cx, start, end),
        Attribute::Initializes(ref ranges)
            if ranges.is_empty()
                || ranges.iter().any(|range| range.is_empty())
                || ranges.windows(2).any(|pair| pair[0].end >= pair[1].start) =>
        {
            "needs ranges that are not empty, ascend and do not touch"
        }
        _ => return Ok(()),
    };
    Err(invalid_attribute(kind, reason))
}

fn check_range_bounds(cx: &LlvmContext, start: Constant, end: Constant) -> Result<()> {
    let (start, end) = (cx.id(start)?, cx.id(end)?);
    let reason = match (cx.int_value(start), cx.int_value(end)) {
        (Some(low), Some(high)) if low.width() == high.width() => {
            if start != end || low.to_u64() == Some(0) {
                return Ok(());
            }
            "can have equal bounds only if they are zero"
        }
        _ => "needs two integers of one type",
    };
    Err(invalid_attribute(AttributeKind::Range, reason))
}

/// Checks a list that is about to be made.
pub(crate) fn check_attribute_list(cx: &LlvmContext, list: StoredList<'_>) -> Result<()> {
    let mut on_values = KindMask::default();
    for (place, set) in list.sets() {
        let groups = if place == SetPlace::Function { OF_FUNCTIONS } else { OF_VALUES };
        let kinds = cx.attributes_of(set).kinds();
        check_places(kinds, place.class())?;
        check_company(cx, set, groups)?;
        strings::check_string_attributes(cx, set, place.class())?;
        if let Some(kind) = kinds.among(ON_ONE_PARAMETER).among(on_values).next() {
            return Err(invalid_attribute(kind, "can be on only one parameter"));
        }
        kinds.for_each(|kind| on_values.insert(kind));
    }
    let spares_arguments = |attribute| {
        matches!(attribute, Attribute::Memory(effects)
            if matches!(effects.at(MemoryLocation::Argument), MemoryAccess::None | MemoryAccess::Read))
    };
    if on_values.contains(Writable)
        && cx.attributes_of(list.get(SetPlace::Function)).with_kinds().any(spares_arguments)
    {
        return Err(invalid_attribute(Writable, "needs a `memory` that may write `argmem`"));
    }
    Ok(())
}

fn check_company(cx: &LlvmContext, set: Id, groups: &[KindMask]) -> Result<()> {
    let attributes = cx.attributes_of(set);
    let kinds = attributes.kinds();
    for group in groups {
        let mut present = kinds.among(*group);
        if let (Some(first), Some(second)) = (present.next(), present.next()) {
            let reason = format!("cannot stand beside `{}`", first.keyword());
            return Err(invalid_attribute(second, reason));
        }
    }
    if kinds.contains(OptNone) && !kinds.contains(NoInline) {
        return Err(invalid_attribute(OptNone, "needs `noinline`"));
    }
    if kinds.contains(ImmArg)
        && !attributes.into_iter().all(|it| matches!(it.kind(), Some(ImmArg | Range)))
    {
        return Err(invalid_attribute(ImmArg, "can stand beside no attribute but `range`"));
    }
    Ok(())
}

/// A variable takes the attributes of a function, and `align`, which LLVM keeps and ignores.
pub(crate) fn check_attributes_of_variable(cx: &LlvmContext, set: Id) -> Result<()> {
    let kinds =
        cx.attributes_of(set).kinds().without(const { KindMask::of(&[AttributeKind::Align]) });
    check_places(kinds, AttributePlaces::FUNCTION)
}

fn check_places(kinds: KindMask, place: AttributePlaces) -> Result<()> {
    let (allowed, noun) = match place {
        AttributePlaces::FUNCTION => {
            (const { KindMask::allowed_at(AttributePlaces::FUNCTION) }, "a function")
        }
        AttributePlaces::RESULT => {
            (const { KindMask::allowed_at(AttributePlaces::RESULT) }, "a result")
        }
        _ => (const { KindMask::allowed_at(AttributePlaces::PARAMETER) }, "a parameter"),
    };
    match kinds.without(allowed).next() {
        Some(kind) => Err(invalid_attribute(kind, format!("does not apply to {noun}"))),
        None => Ok(()),
    }
}

/// Refuses an attribute in `set` that cannot describe a value of type `ty`.
pub(crate) fn check_attributes_fit(cx: &LlvmContext, set: Id, ty: Id) -> Result<()> {
    if set.is_none() {
        return Ok(());
    }
    let attributes = cx.attributes_of(set);
    let scalar = cx.scalar_type(ty);
    let classes = [
        (const { KindMask::fitting(Fits::Any) }, true),
        (const { KindMask::fitting(Fits::Value) }, ty != Id::VOID),
        (const { KindMask::fitting(Fits::Integer) }, ty.int_width().is_some()),
        (const { KindMask::fitting(Fits::Integers) }, scalar.int_width().is_some()),
        (const { KindMask::fitting(Fits::Pointer) }, ty.address_space().is_some()),
        (const { KindMask::fitting(Fits::Pointers) }, scalar.address_space().is_some()),
        (const { KindMask::fitting(Fits::Floats) }, cx.is_made_of_floats(ty)),
    ];
    let fitting = classes.into_iter().filter_map(|(kinds, fits)| fits.then_some(kinds));
    let mut misfit = fitting.fold(attributes.kinds(), KindMask::without).next();
    if attributes.contains(AttributeKind::Range) {
        let is_misfit = |attribute| match attribute {
            Attribute::Range { start, .. } => {
                cx.id(start).is_ok_and(|start| cx.type_id_of(start) != scalar)
            }
            _ => false,
        };
        misfit = misfit.or(attributes.with_kinds().any(is_misfit).then_some(AttributeKind::Range));
    }
    misfit.map_or(Ok(()), |kind| {
        let reason = format!("does not apply to a value of type {}", cx.type_name(ty));
        Err(invalid_attribute(kind, reason))
    })
}

impl LlvmContext {
    /// Floats, vectors and arrays of them, and literal structs of one such type.
    pub(crate) fn is_made_of_floats(&self, mut ty: Id) -> bool {
        if let Some(fields) = self.struct_fields(ty).filter(|_| !self.is_named_struct(ty)) {
            match fields {
                [first, rest @ ..] if rest.iter().all(|field| field == first) => {
                    ty = Id::from_word(*first);
                }
                _ => return false,
            }
        }
        while let Some((element, _)) = self.array_shape(ty) {
            ty = element;
        }
        self.scalar_type(ty).float_format().is_some()
    }
}

/// An allocator does one thing, and its memory starts in one state.
fn is_coherent(kind: attribute::AllocKind) -> bool {
    use attribute::AllocKind as Kind;
    let actions = kind & (Kind::ALLOC | Kind::REALLOC | Kind::FREE);
    actions.bits().is_power_of_two()
        && (actions != Kind::FREE || kind & Kind::all() == Kind::FREE)
        && !kind.contains(Kind::ZEROED | Kind::UNINITIALIZED)
}

#[cold]
fn invalid_attribute(kind: AttributeKind, reason: impl Into<String>) -> Error {
    ErrorKind::InvalidAttribute { attribute: kind.keyword(), reason: reason.into() }.into()
}
