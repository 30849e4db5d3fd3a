//! What a list of attributes must satisfy on a function type, be it a function's or a call's.

use super::invalid_attribute;
use super::strings::{invalid_string, whole_number};
use super::vector_variants::describes_variant_of;
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::attribute::AttributeKind::*;
use crate::ir::attribute::{self, Attribute, AttributeArgument, KindMask};
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::store::Id;
use crate::verify::Subject;
use crate::verify::placement::{Home, Homes};

const IN_MEMORY: KindMask = KindMask::of(&[ByRef, ByVal, InAlloca, Preallocated]);

/// The rules on a call's attributes that need only its function type.
pub(crate) fn check_attributes_of_call(
    cx: &LlvmContext,
    list: Id,
    function_type: Id,
) -> Result<()> {
    if cx.attributes_of(cx.attribute_sets_of(list).function_id()).contains(JumpTable) {
        return Err(invalid_attribute(JumpTable, "applies to a function, not to a call"));
    }
    check_attributes_on_type(cx, list, function_type)
}

/// The rules that need only the type. Whether each attribute fits its value is checked apart, since
/// a call may pass more values than its type lists.
pub(crate) fn check_attributes_on_type(
    cx: &LlvmContext,
    list: Id,
    function_type: Id,
) -> Result<()> {
    let Some((result, parameters, is_variadic)) = cx.function_shape(function_type) else {
        return Ok(());
    };
    let sets = cx.attribute_sets_of(list);
    for (index, &ty) in parameters.iter().enumerate().take(sets.parameter_count()) {
        let kinds = cx.attributes_of(sets.parameter_id(index)).kinds();
        if kinds.contains(InAlloca) && index + 1 < parameters.len() {
            return Err(invalid_attribute(InAlloca, "can be on only the last parameter"));
        } else if kinds.contains(SRet) && index > 1 {
            return Err(invalid_attribute(SRet, "must be on the first or second parameter"));
        } else if kinds.contains(Returned) && !is_returnable(cx, Id::from_word(ty), result) {
            return Err(invalid_attribute(Returned, "needs a parameter of the result's type"));
        }
    }
    let own = cx.attributes_of(sets.function_id());
    let is_integer = |index: u32| {
        parameters.get(index as usize).is_some_and(|ty| Id::from_word(*ty).int_width().is_some())
    };
    let names_no_integer = |attribute| {
        matches!(attribute, Attribute::AllocSize(size)
            if !is_integer(size.element_size) || !size.count.is_none_or(is_integer))
    };
    if own.contains(AllocSize) && own.clone().with_kinds().any(names_no_integer) {
        return Err(invalid_attribute(AllocSize, "must name integer parameters"));
    }
    if let Some(value) = own.string(b"modular-format") {
        let first = value.split(|byte| *byte == b',').nth(2).and_then(whole_number);
        let count = parameters.len() + usize::from(is_variadic);
        if !first.is_some_and(|first| (1..=count).contains(&(first as usize))) {
            return Err(invalid_string(
                "modular-format",
                "needs a parameter's number, from 1, as its third part",
            ));
        }
    }
    let key = "vector-function-abi-variant";
    if own
        .string(key.as_bytes())
        .is_some_and(|name| !describes_variant_of(cx, name, result, parameters))
    {
        return Err(invalid_string(
            key,
            "must be the mangled name of a vector form of this function type",
        ));
    }
    Ok(())
}

pub(crate) fn is_returnable(cx: &LlvmContext, ty: Id, result: Id) -> bool {
    let bits = |ty| match cx.vector_shape(ty) {
        Some(shape) => {
            let float_bits = || shape.element.float_format().map(|format| format.bits());
            let lane_bits = shape.element.int_width().or_else(float_bits).unwrap_or(0);
            Some((
                u64::from(lane_bits) * u64::from(shape.lanes),
                shape.is_scalable && lane_bits > 0,
            ))
        }
        None => (ty == Id::X86_AMX).then_some((8192, false)),
    };
    ty == result || bits(ty).is_some() && bits(ty) == bits(result)
}

/// The rules that need the finished module: a struct may get its body later, and the layout and
/// other functions may change.
pub(crate) fn check_attributes_in_module(
    module: Subject<'_>,
    homes: &mut Homes,
    list: Id,
    function_type: Id,
) -> Result<()> {
    let (cx, sets) = (module.cx, module.cx.attribute_sets_of(list));
    for index in 0..sets.parameter_count() {
        let attributes = cx.attributes_of(sets.parameter_id(index));
        let Some(kind) = attributes.kinds().among(IN_MEMORY).next() else { continue };
        let passed = attributes.with_kinds().find(|attribute| attribute.kind() == Some(kind));
        let Some(AttributeArgument::Type(passed)) = passed.as_ref().map(Attribute::argument) else {
            continue;
        };
        let ty = cx.id(passed)?;
        if !cx.is_sized(ty) {
            return Err(invalid_attribute(kind, "needs a type that has a size"));
        } else if kind == ByVal && !homes.allows(cx, Home::Stack, ty) {
            return Err(invalid_attribute(
                kind,
                "cannot pass a target type that the stack cannot hold",
            ));
        } else if is_huge(module.layout()?.alloc_size(cx, passed)) {
            return Err(invalid_attribute(kind, "cannot pass 4 GiB or more"));
        }
    }
    let own = cx.attributes_of(sets.function_id());
    match own.string(b"alloc-variant-zeroed").and_then(|name| module.symbol_named(name)) {
        Some(variant) if variant.traits.kind == SymbolKind::Function => {
            check_zeroing_variant(cx, own.string(b"alloc-family"), function_type, variant)
        }
        _ => Ok(()),
    }
}

/// A scalable type has no size to judge.
fn is_huge(size: Result<u64>) -> bool {
    size.map_or_else(
        |error| matches!(error.kind(), ErrorKind::TypeTooLarge { .. }),
        |size| size >= 1 << 32,
    )
}

fn check_zeroing_variant(
    cx: &LlvmContext,
    family: Option<&[u8]>,
    function_type: Id,
    variant: &SymbolRecord,
) -> Result<()> {
    let theirs = cx.attributes_of(cx.attribute_sets_of(variant.attributes).function_id());
    let zeroes = |attribute| matches!(attribute, Attribute::AllocKind(kind) if kind.contains(attribute::AllocKind::ZEROED));
    let reason = if family.is_some() && family != theirs.string(b"alloc-family") {
        "must name a function of the same `alloc-family`"
    } else if !theirs.with_kinds().any(zeroes) {
        "must name a function whose `allockind` is `zeroed`"
    } else if variant.value_type != function_type {
        "must name a function of the same type"
    } else {
        return Ok(());
    };
    Err(invalid_string("alloc-variant-zeroed", reason))
}
