//! Matching types against the signature of an intrinsic.
//!
//! A first pass fills each slot from the first type that stands in it. A second works out what
//! every type must then be, which both checks those that are given and finds a result that is not.

use std::fmt;

use smallvec::SmallVec;

use crate::context::LlvmContext;
use crate::context::int_type_id;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::float_format::FloatFormat;
use crate::ir::intrinsic::old_forms::{OldForm, old_form, renamed_from};
use crate::ir::intrinsic::{Class, Derivation, INTRINSIC_PREFIX, Intrinsic, Pattern, Signature};
use crate::ir::node::{VectorShape, ids};
use crate::store::{Id, NO_TAIL};

type Types = SmallVec<Id, 8>;

/// How a declaration stands to its intrinsic. LLVM upgrades all but the first.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Current,
    /// It, or the struct that it returns, has another name.
    Renamed,
    Old(OldForm),
}

/// The types that an intrinsic is declared or called with.
pub(crate) struct Use {
    pub(crate) result: Option<Id>,
    pub(crate) parameters: Types,
    /// `None` for a call, whose `parameters` may go on past the fixed ones.
    pub(crate) is_variadic: Option<bool>,
}

pub(crate) struct Matched {
    pub(crate) result: Id,
    /// How many of the parameters are fixed, if more may follow.
    pub(crate) variadic_after: Option<usize>,
    pub(crate) slots: Types,
}

/// The intrinsic that LLVM takes a function for, if any. An error if it never had this type.
pub(crate) fn identify(
    cx: &LlvmContext,
    name: &[u8],
    function_type: Id,
) -> Result<Option<(Intrinsic, Form)>> {
    let Some(stem) = name.strip_prefix(INTRINSIC_PREFIX) else { return Ok(None) };
    let mut used = Use::of_type(cx, function_type)?;
    let Some(intrinsic) = Intrinsic::of_function(name) else {
        let Some(renamed) = renamed_from(stem) else { return Ok(None) };
        return used.matched(cx, renamed).map(|_| Some((renamed, Form::Renamed)));
    };
    let Err(mismatch) = used.matched(cx, intrinsic) else {
        return Ok(Some((intrinsic, Form::Current)));
    };
    let mut signature = intrinsic.signature();
    let old = old_form(intrinsic.name, stem.len() > intrinsic.name.len(), used.parameters.len());
    match old {
        Some(OldForm::Other) => return Ok(Some((intrinsic, Form::Old(OldForm::Other)))),
        Some(OldForm::WithAlignment(position)) => drop(used.parameters.remove(position)),
        Some(OldForm::Shorter) => signature.parameters.truncate(used.parameters.len()),
        // Several results could once come in a named or a packed struct.
        None => match used.result.and_then(|result| cx.struct_fields(result)) {
            Some(fields) => used.result = Some(cx.struct_type_id(fields, false)?),
            None => return Err(mismatch),
        },
    }
    used.matched_with(cx, intrinsic.name, &signature)?;
    Ok(Some((intrinsic, old.map_or(Form::Renamed, Form::Old))))
}

impl Use {
    pub(crate) fn of_type(cx: &LlvmContext, ty: Id) -> Result<Self> {
        let (result, parameters, is_variadic) =
            cx.function_shape(ty).ok_or_else(|| cx.unsuitable_type("an intrinsic", ty))?;
        let parameters = ids(parameters).collect();
        Ok(Self { result: Some(result), parameters, is_variadic: Some(is_variadic) })
    }

    pub(crate) fn matched(&self, cx: &LlvmContext, intrinsic: Intrinsic) -> Result<Matched> {
        self.matched_with(cx, intrinsic.name, &intrinsic.signature())
    }

    fn matched_with(
        &self,
        cx: &LlvmContext,
        name: &'static str,
        signature: &Signature,
    ) -> Result<Matched> {
        let (wanted, given) = (signature.parameters.len(), self.parameters.len());
        if self.is_variadic == Some(!signature.is_variadic) {
            let must = if signature.is_variadic { "must" } else { "cannot" };
            return Err(invalid(name, format!("{must} end in `...`")));
        }
        let takes_more = signature.is_variadic && self.is_variadic.is_none();
        if given < wanted || given > wanted && !takes_more {
            let ty = format!("`llvm.{name}`");
            return Err(ErrorKind::WrongArgumentCount { ty, expected: wanted, found: given }.into());
        }

        let mut slots =
            Slots { cx, types: std::iter::repeat_n(Id::NONE, signature.slot_count).collect() };
        let result = self.result.map(|ty| (None, &signature.result, ty));
        let parameters = signature.parameters.iter().zip(&self.parameters).enumerate();
        let places = parameters.map(|(at, (pattern, &ty))| (Some(at), pattern, ty)).chain(result);
        places.clone().for_each(|(_, pattern, ty)| slots.fill(pattern, ty));
        places.clone().for_each(|(_, pattern, ty)| slots.fill_backwards(pattern, ty));
        if self.result.is_none() && slots.lacks_slot_of(&signature.result) {
            let reason = "has a result that its arguments do not say; use `intrinsic_returning`";
            return Err(invalid(name, reason.into()));
        }
        for (argument, pattern, ty) in places {
            slots.check(Place { name, argument }, pattern, ty)?;
        }
        let result = slots.instance(&signature.result).map_err(|wanted| {
            invalid(name, format!("must return {wanted}, which these arguments rule out"))
        })?;
        let variadic_after = signature.is_variadic.then_some(wanted);
        Ok(Matched { result, variadic_after, slots: slots.types })
    }
}

#[derive(Clone, Copy)]
struct Place {
    name: &'static str,
    /// `None` for the result.
    argument: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.argument {
            Some(number) => write!(f, "argument {number} of `llvm.{}`", self.name),
            None => write!(f, "the result of `llvm.{}`", self.name),
        }
    }
}

/// A type, or words for what it should have been.
type Instance = Result<Id, &'static str>;

const FITTING: &str = "a type that fits the intrinsic's other types";

struct Slots<'a> {
    cx: &'a LlvmContext,
    types: Types,
}

impl Slots<'_> {
    fn fill(&mut self, pattern: &Pattern, ty: Id) {
        match pattern {
            Pattern::Slot(slot, _) => {
                if self.types[*slot].is_none() {
                    self.types[*slot] = ty;
                }
            }
            Pattern::Vector { element, .. } | Pattern::LanesOf(_, element) => {
                self.fill(element, self.cx.scalar_type(ty));
            }
            Pattern::Struct(patterns) => {
                let fields = self.cx.struct_fields(ty).unwrap_or_default();
                for (pattern, &field) in patterns.iter().zip(fields) {
                    self.fill(pattern, Id::from_word(field));
                }
            }
            Pattern::Exactly(_) | Pattern::PredicateCounter | Pattern::Derived(..) => {}
        }
    }

    /// Fills a slot that is still empty from a type that follows from it, as the halves that
    /// `vector.interleave2` takes follow from its result.
    fn fill_backwards(&mut self, pattern: &Pattern, ty: Id) {
        let &Pattern::Derived(slot, how) = pattern else { return };
        if !self.types[slot].is_none() {
            return;
        }
        let with_lanes = |ty, lanes: &dyn Fn(u32) -> Option<u32>| {
            let shape = self.cx.vector_shape(ty)?;
            self.cx.vector_type_id(VectorShape { lanes: lanes(shape.lanes)?, ..shape }).ok()
        };
        let wider = |ty| match self.cx.scalar_type(ty).float_format() {
            Some(FloatFormat::Half) => self.with_element(ty, Id::float_type(FloatFormat::Float)),
            Some(FloatFormat::Float) => self.with_element(ty, Id::float_type(FloatFormat::Double)),
            _ => self.derived(ty, Derivation::Wider),
        };
        let source = match how {
            Derivation::Wider => self.derived(ty, Derivation::Narrower),
            Derivation::Narrower => wider(ty),
            Derivation::Part(parts) => with_lanes(ty, &|lanes| lanes.checked_mul(parts)),
            Derivation::Split(times) => (0..times)
                .try_fold(ty, |ty, _| wider(ty))
                .and_then(|ty| with_lanes(ty, &|lanes| Some(lanes >> times))),
            Derivation::Element | Derivation::Bits => None,
        };
        self.types[slot] = source.unwrap_or(Id::NONE);
    }

    fn lacks_slot_of(&self, pattern: &Pattern) -> bool {
        match pattern {
            Pattern::Slot(slot, _) => self.types[*slot].is_none(),
            Pattern::Vector { element, .. } | Pattern::LanesOf(_, element) => {
                self.lacks_slot_of(element)
            }
            Pattern::Struct(fields) => fields.iter().any(|field| self.lacks_slot_of(field)),
            Pattern::Exactly(_) | Pattern::PredicateCounter | Pattern::Derived(..) => false,
        }
    }

    fn check(&self, place: Place, pattern: &Pattern, ty: Id) -> Result<()> {
        match self.instance(pattern) {
            Ok(expected) if expected == ty => Ok(()),
            Ok(expected) => Err(self.cx.type_mismatch(place, expected, ty)),
            Err(wanted) => {
                let (place, found) = (place.to_string(), self.cx.type_name(ty));
                Err(ErrorKind::WrongOperandType { place, wanted: wanted.into(), found }.into())
            }
        }
    }

    /// The one type that `pattern` allows, with the slots as they are.
    fn instance(&self, pattern: &Pattern) -> Instance {
        let cx = self.cx;
        match *pattern {
            Pattern::Exactly(ty) => Ok(ty),
            Pattern::PredicateCounter => {
                cx.target_type_id(b"aarch64.svcount", NO_TAIL, &[]).or(Err(FITTING))
            }
            Pattern::Vector { lanes, is_scalable, ref element } => {
                let shape = VectorShape { element: self.instance(element)?, lanes, is_scalable };
                cx.vector_type_id(shape).or(Err(FITTING))
            }
            Pattern::Struct(ref fields) => {
                let words = fields.iter().map(|field| self.instance(field).map(Id::word));
                let words = words.collect::<Result<SmallVec<u32, 8>, _>>();
                let ty = words.ok().and_then(|words| cx.struct_type_id(&words, false).ok());
                ty.ok_or("a struct of the intrinsic's results")
            }
            Pattern::Slot(slot, class) => self.of_class(self.filled(slot)?, class),
            Pattern::Derived(slot, how) => self.derived(self.filled(slot)?, how).ok_or(FITTING),
            Pattern::LanesOf(slot, ref element) => {
                self.with_element(self.filled(slot)?, self.instance(element)?).ok_or(FITTING)
            }
        }
    }

    fn filled(&self, slot: usize) -> Instance {
        Some(self.types[slot]).filter(|ty| !ty.is_none()).ok_or(FITTING)
    }

    fn of_class(&self, ty: Id, class: Class) -> Instance {
        let scalar = self.cx.scalar_type(ty);
        let (fits, wanted) = match class {
            Class::Any => (true, FITTING),
            Class::Integers => (scalar.int_width().is_some(), "an integer or a vector of them"),
            Class::Floats => (scalar.float_format().is_some(), "a float or a vector of them"),
            Class::Vector => (scalar != ty, "a vector"),
            Class::Pointer => (ty.address_space().is_some(), "a pointer"),
            Class::PointersFor(slot) => {
                let is_alike = self.with_element(self.filled(slot)?, scalar) == Some(ty);
                let are_pointers = scalar != ty && scalar.address_space().is_some();
                (is_alike && are_pointers, "a vector with a pointer for each lane")
            }
        };
        if fits { Ok(ty) } else { Err(wanted) }
    }

    fn derived(&self, ty: Id, how: Derivation) -> Option<Id> {
        let (cx, scalar) = (self.cx, self.cx.scalar_type(ty));
        let int = |width| int_type_id(width).ok();
        let narrower = |element: Id| match element.float_format() {
            Some(FloatFormat::Double) if scalar != ty => Some(Id::float_type(FloatFormat::Float)),
            Some(FloatFormat::Float) if scalar != ty => Some(Id::float_type(FloatFormat::Half)),
            _ => int(element.int_width()? / 2),
        };
        match how {
            Derivation::Wider => self.with_element(ty, int(scalar.int_width()? * 2)?),
            Derivation::Narrower => self.with_element(ty, narrower(scalar)?),
            Derivation::Element => Some(cx.vector_shape(ty)?.element),
            Derivation::Bits => {
                let width = scalar.int_width().or(scalar.float_format().map(FloatFormat::bits))?;
                cx.vector_type_id(VectorShape { element: int(width)?, ..cx.vector_shape(ty)? }).ok()
            }
            Derivation::Split(times) => {
                let shape = cx.vector_shape(ty)?;
                let element = (0..times).try_fold(scalar, |element, _| narrower(element))?;
                let lanes = shape.lanes.checked_mul(1 << times)?;
                cx.vector_type_id(VectorShape { element, lanes, ..shape }).ok()
            }
            Derivation::Part(parts) => {
                let shape = cx.vector_shape(ty)?;
                cx.vector_type_id(VectorShape { lanes: shape.lanes / parts, ..shape }).ok()
            }
        }
    }

    /// A vector like `model` of `element`, or `element` itself if `model` is no vector.
    fn with_element(&self, model: Id, element: Id) -> Option<Id> {
        match self.cx.vector_shape(model) {
            Some(shape) => self.cx.vector_type_id(VectorShape { element, ..shape }).ok(),
            None => Some(element),
        }
    }
}

fn invalid(name: &str, reason: String) -> Error {
    let intrinsic = format!("@llvm.{name}");
    ErrorKind::InvalidIntrinsicCall { intrinsic, argument: None, reason }.into()
}
