//! What attributes must satisfy: each by itself, in its place, beside the others, and on its value.

use super::Symbol;
use super::check::{check_alignment, invalid_symbol};
use crate::AttributeKind::{self, *};
use crate::ir::attribute::{Fits, KindMask};
use crate::ir::node::{SetPlace, StoredList};
use crate::store::Id;
use crate::{
    Attribute, AttributeArgument, AttributePlaces, Constant, Error, ErrorKind, LlvmContext, Result,
    UnnamedAddr,
};

/// A set may have at most one of each group.
const OF_FUNCTIONS: &[KindMask] = &[
    KindMask::of(&[AlwaysInline, NoInline]),
    KindMask::of(&[OptDebug, OptSize, OptNone]),
    KindMask::of(&[OptDebug, MinSize, OptNone]),
];

const OF_VALUES: &[KindMask] = &[
    KindMask::of(&[SignExt, ZeroExt, NoExt]),
    KindMask::of(&[ReadNone, ReadOnly, WriteOnly]),
    KindMask::of(&[ReadNone, ReadOnly, Writable]),
    KindMask::of(&[ReadOnly, InAlloca]),
    KindMask::of(&[InReg, Nest, ByRef, ByVal, InAlloca, Preallocated]),
    KindMask::of(&[Nest, ByRef, ByVal, InAlloca, Preallocated, SRet]),
];

const ON_ONE_PARAMETER: KindMask =
    KindMask::of(&[Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError]);

impl LlvmContext {
    pub(super) fn check_attribute(
        &self,
        kind: AttributeKind,
        attribute: &Attribute<'_>,
    ) -> Result<()> {
        let reason = match *attribute {
            Attribute::Align(bytes) | Attribute::AlignStack(bytes) => {
                match check_alignment(bytes) {
                    Err(reason) => reason,
                    Ok(()) if kind == AttributeKind::AlignStack && bytes > 256 => {
                        "cannot be above 256"
                    }
                    Ok(()) => return Ok(()),
                }
            }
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
            Attribute::Range { start, end } => return self.check_range_bounds(start, end),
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

    fn check_range_bounds(&self, start: Constant, end: Constant) -> Result<()> {
        let (start, end) = (self.id(start)?, self.id(end)?);
        let reason = match (self.int_value(start), self.int_value(end)) {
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

    /// `sets` are the words of an attribute list.
    pub(super) fn check_attribute_conflicts(&self, list: StoredList<'_>) -> Result<()> {
        let mut on_earlier_parameters = KindMask::default();
        for (place, set) in list.sets() {
            let kinds = self.attributes_of(set).kinds();
            for group in if place == SetPlace::Function { OF_FUNCTIONS } else { OF_VALUES } {
                let mut present = kinds.among(*group);
                if let (Some(first), Some(second)) = (present.next(), present.next()) {
                    let reason = format!("cannot stand beside `{}`", first.keyword());
                    return Err(invalid_attribute(second, reason));
                }
            }
            if kinds.contains(OptNone) && !kinds.contains(NoInline) {
                return Err(invalid_attribute(OptNone, "needs `noinline`"));
            }
            for kind in kinds.among(ON_ONE_PARAMETER) {
                if on_earlier_parameters.contains(kind) {
                    return Err(invalid_attribute(kind, "can be on only one parameter"));
                }
                on_earlier_parameters.insert(kind);
            }
            if kinds.contains(SRet) && matches!(place, SetPlace::Parameter(2..)) {
                return Err(invalid_attribute(SRet, "must be on the first or second parameter"));
            }
        }
        Ok(())
    }

    pub(super) fn check_attribute_places(&self, set: Id, place: AttributePlaces) -> Result<()> {
        let (allowed, noun) = match place {
            AttributePlaces::FUNCTION => {
                (const { KindMask::allowed_at(AttributePlaces::FUNCTION) }, "a function")
            }
            AttributePlaces::RESULT => {
                (const { KindMask::allowed_at(AttributePlaces::RESULT) }, "a result")
            }
            _ => (const { KindMask::allowed_at(AttributePlaces::PARAMETER) }, "a parameter"),
        };
        match self.attributes_of(set).kinds().without(allowed).next() {
            Some(kind) => Err(invalid_attribute(kind, format!("does not apply to {noun}"))),
            None => Ok(()),
        }
    }

    /// Refuses an attribute in `set` that cannot describe a value of type `ty`.
    pub(crate) fn check_attributes_fit(&self, set: Id, ty: Id) -> Result<()> {
        if set.is_none() {
            return Ok(());
        }
        let attributes = self.attributes_of(set);
        let scalar = self.scalar_type(ty);
        let classes = [
            (const { KindMask::fitting(Fits::Any) }, true),
            (const { KindMask::fitting(Fits::Value) }, ty != Id::VOID),
            (const { KindMask::fitting(Fits::Integer) }, ty.int_width().is_some()),
            (const { KindMask::fitting(Fits::Integers) }, scalar.int_width().is_some()),
            (const { KindMask::fitting(Fits::Pointer) }, ty.address_space().is_some()),
            (const { KindMask::fitting(Fits::Pointers) }, scalar.address_space().is_some()),
            (const { KindMask::fitting(Fits::Floats) }, self.is_made_of_floats(ty)),
        ];
        let fitting = classes.into_iter().filter_map(|(kinds, fits)| fits.then_some(kinds));
        let mut misfit = fitting.fold(attributes.kinds(), KindMask::without).next();
        if attributes.contains(AttributeKind::Range) {
            let is_misfit = |attribute| match attribute {
                Attribute::Range { start, .. } => {
                    self.id(start).is_ok_and(|start| self.type_id_of(start) != scalar)
                }
                _ => false,
            };
            misfit =
                misfit.or(attributes.with_kinds().any(is_misfit).then_some(AttributeKind::Range));
        }
        misfit.map_or(Ok(()), |kind| {
            let reason = format!("does not apply to a value of type {}", self.type_name(ty));
            Err(invalid_attribute(kind, reason))
        })
    }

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

    /// `list` is that of `function`, which has this result and these parameters.
    pub(super) fn check_function_attributes(
        &self,
        function: &Symbol<'_>,
        list: Id,
        result: Id,
        parameters: &[u32],
    ) -> Result<()> {
        let refuse = |reason| Err(invalid_symbol(function.name, reason));
        let sets = self.attribute_sets_of(list);
        if sets.parameter_count() > parameters.len() {
            return refuse("it has attributes for a parameter that it lacks");
        }
        let own = self.attributes_of(sets.function_id());
        if own.contains(JumpTable) && function.unnamed_addr != UnnamedAddr::Global {
            return refuse("`jumptable` needs `unnamed_addr`");
        }
        let is_integer = |index: u32| {
            parameters
                .get(index as usize)
                .is_some_and(|ty| Id::from_word(*ty).int_width().is_some())
        };
        let names_no_integer = |attribute| match attribute {
            Attribute::AllocSize(size) => {
                !is_integer(size.element_size) || !size.count.is_none_or(is_integer)
            }
            _ => false,
        };
        if own.contains(AllocSize) && own.with_kinds().any(names_no_integer) {
            return refuse("`allocsize` must name integer parameters");
        }
        self.check_attributes_fit(sets.result_id(), result)?;
        for (index, &ty) in parameters[..sets.parameter_count()].iter().enumerate() {
            let set = sets.parameter_id(index);
            let kinds = self.attributes_of(set).kinds();
            if kinds.contains(SRet) && result != Id::VOID {
                return refuse("it has an `sret` parameter, so it must return void");
            } else if kinds.contains(InAlloca) && index + 1 < parameters.len() {
                return refuse("only its last parameter can be `inalloca`");
            } else if (kinds.contains(ImmArg) || kinds.contains(ElementType))
                && !function.name.starts_with(b"llvm.")
            {
                return refuse("only an intrinsic can have an `immarg` or `elementtype` parameter");
            }
            self.check_attributes_fit(set, Id::from_word(ty))?;
        }
        Ok(())
    }
}

/// An allocator does one thing, and its memory starts in one state.
fn is_coherent(kind: crate::AllocKind) -> bool {
    use crate::AllocKind as Kind;
    let actions = kind & (Kind::ALLOC | Kind::REALLOC | Kind::FREE);
    actions.bits().is_power_of_two()
        && (actions != Kind::FREE || kind & Kind::all() == Kind::FREE)
        && !kind.contains(Kind::ZEROED | Kind::UNINITIALIZED)
}

#[cold]
fn invalid_attribute(kind: AttributeKind, reason: impl Into<String>) -> Error {
    ErrorKind::InvalidAttribute { attribute: kind.keyword(), reason: reason.into() }.into()
}
