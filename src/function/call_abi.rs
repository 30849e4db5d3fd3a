//! What a call must share with its callee: the convention, and the attributes that say how the
//! arguments and the result are passed. Where they differ, the call's behaviour is undefined.

use smallvec::SmallVec;

use crate::AttributeKind::*;
use crate::context::Callee;
use crate::ir::attribute::KindMask;
use crate::ir::body::{Abi, BodyData, CalleeTie, InstructionIndex};
use crate::module::AttributeSetBuilder;
use crate::store::Id;
use crate::{
    Attribute, AttributeArgument, CallingConvention, Error, ErrorKind, LlvmContext, Result,
};

/// Beside one of these, `align` is part of the ABI too.
const IN_MEMORY: KindMask = KindMask::of(&[ByRef, ByVal, InAlloca, Preallocated]);

const ABI: KindMask = KindMask::of(&[
    AlignStack,
    ByRef,
    ByVal,
    InAlloca,
    InReg,
    Nest,
    NoExt,
    Preallocated,
    SRet,
    SignExt,
    SwiftAsync,
    SwiftError,
    SwiftSelf,
    ZeroExt,
]);

/// A call, apart from its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Site {
    pub(super) abi: Abi,
    pub(super) tie: CalleeTie,
}

impl Site {
    pub(super) fn of(body: &BodyData, call: InstructionIndex) -> Self {
        let value = body.value(call);
        Self { abi: body.abi(value), tie: value.tie() }
    }

    pub(super) fn store(self, body: &mut BodyData, call: InstructionIndex) {
        body.set_abi(call, self.abi, self.tie);
    }

    /// A call that follows its callee, and insists on the ABI attributes in `abi`.
    #[inline]
    pub(super) fn stating(cx: &LlvmContext, abi: Abi, states_convention: bool) -> Self {
        let mut tie = CalleeTie::FOLLOWS;
        if states_convention {
            tie |= CalleeTie::STATES_CONVENTION;
        }
        if !abi.attributes.is_none() && cx.passed(abi).any(|(_, set)| !cx.abi_kinds(set).is_empty())
        {
            tie |= CalleeTie::STATES_ATTRIBUTES;
        }
        Self { abi, tie }
    }

    /// Whether the call has the ABI of `callee` already.
    pub(super) fn agrees_with(self, cx: &LlvmContext, callee: Abi) -> bool {
        self.abi.convention == callee.convention && self.differences(cx, callee).next().is_none()
    }

    /// The call with the ABI of `callee`. What it took from an earlier callee is dropped, and it is
    /// an error if what it states differs.
    pub(super) fn calling(mut self, cx: &LlvmContext, callee: Callee) -> Result<Self> {
        let stated = self.tie - CalleeTie::FOLLOWS;
        // The call of a patch point or a statepoint has the ABI of the function that it stands for.
        if !callee.intrinsic.is_none() && !stated.is_empty() {
            return Ok(self);
        }
        let (own, theirs) = (self.abi.convention, callee.abi.convention);
        if own != theirs && stated.contains(CalleeTie::STATES_CONVENTION) {
            let [own, theirs] = [own, theirs].map(spell_convention);
            return Err(abi_mismatch(format!("the call is `{own}`, but the callee is `{theirs}`")));
        }
        self.abi.convention = theirs;

        let mut differences = self.differences(cx, callee.abi).peekable();
        if differences.peek().is_some() {
            let own = cx.attribute_sets_of(self.abi.attributes);
            let mut sets: SmallVec<_, 8> = SmallVec::from(&[own.result()]);
            sets.extend((0..own.parameter_count()).map(|index| own.parameter(index)));
            for (place, own, theirs) in differences {
                sets.resize(sets.len().max(place + 1), None);
                sets[place] = cx.handle(self.merged(cx, place, own, theirs)?);
            }
            let list = cx.id(cx.attribute_list(own.function(), sets[0], &sets[1..])?)?;
            self.abi.attributes = if cx.has_no_attributes(list) { Id::NONE } else { list };
        }
        Ok(self)
    }

    /// Each place whose ABI attributes are not the callee's, with the call's set and the callee's.
    /// Place 0 is the result. The callee says nothing of a place where it has another type.
    fn differences(self, cx: &LlvmContext, callee: Abi) -> impl Iterator<Item = (usize, Id, Id)> {
        let mut declared = cx.passed(callee);
        cx.passed(self.abi).enumerate().filter_map(move |(place, (ty, own))| {
            let theirs = match declared.next() {
                Some((declared_type, set)) if declared_type == ty => set,
                _ if self.tie.contains(CalleeTie::STATES_ATTRIBUTES) => own,
                _ => Id::NONE,
            };
            (own != theirs && !cx.have_one_abi(own, theirs)).then_some((place, own, theirs))
        })
    }

    /// The set `own`, with the ABI attributes of `theirs` in place of its own.
    fn merged(self, cx: &LlvmContext, place: usize, own: Id, theirs: Id) -> Result<Id> {
        let (own_kinds, their_kinds) = (cx.abi_kinds(own), cx.abi_kinds(theirs));
        let is_stated = self.tie.contains(CalleeTie::STATES_ATTRIBUTES);
        let mut set = AttributeSetBuilder::default();
        for attribute in cx.attributes_of(own) {
            if is_among(&attribute, own_kinds) && !is_stated {
                continue;
            }
            if (is_among(&attribute, own_kinds) || is_among(&attribute, their_kinds))
                && !cx.abi_attributes(theirs).any(|other| other == attribute)
            {
                return Err(cx.contradiction(place, &attribute, theirs));
            }
            set.add(cx, &attribute)?;
        }
        cx.abi_attributes(theirs).try_for_each(|attribute| set.add(cx, &attribute))?;
        if set.is_empty() { Ok(Id::NONE) } else { set.intern(cx) }
    }
}

impl LlvmContext {
    /// The type and the attribute set of the result, and then of each parameter.
    fn passed(&self, abi: Abi) -> impl Iterator<Item = (Id, Id)> {
        let (result, parameters, _) =
            self.function_shape(abi.function_type).unwrap_or((Id::VOID, &[], false));
        let sets = self.attribute_sets_of(abi.attributes);
        let parameter = move |(index, &ty)| (Id::from_word(ty), sets.parameter_id(index));
        std::iter::once((result, sets.result_id()))
            .chain(parameters.iter().enumerate().map(parameter))
    }

    /// The kinds that are part of the ABI in `set`.
    #[inline]
    fn abi_kinds(&self, set: Id) -> KindMask {
        let mut kinds = self.attributes_of(set).kinds().among(ABI);
        if !kinds.among(IN_MEMORY).is_empty() {
            kinds.insert(Align);
        }
        kinds
    }

    fn abi_attributes(&self, set: Id) -> impl Iterator<Item = Attribute<'_>> {
        let kinds = self.abi_kinds(set);
        self.attributes_of(set).filter(move |attribute| is_among(attribute, kinds))
    }

    fn have_one_abi(&self, first: Id, second: Id) -> bool {
        self.abi_kinds(first).is_empty() && self.abi_kinds(second).is_empty()
            || self.abi_attributes(first).eq(self.abi_attributes(second))
    }

    #[cold]
    fn contradiction(&self, place: usize, stated: &Attribute<'_>, theirs: Id) -> Error {
        let spell = |attribute: &Attribute<'_>| {
            let keyword = attribute.kind().map_or("", |kind| kind.keyword());
            match attribute.argument() {
                AttributeArgument::Int(number) => format!("{keyword}({number})"),
                AttributeArgument::Type(ty) => {
                    format!("{keyword}({})", self.type_name(self.id(ty).unwrap_or_default()))
                }
                _ => keyword.into(),
            }
        };
        let place = place.checked_sub(1).map_or("the result".into(), |it| format!("argument {it}"));
        let declared: Vec<_> = self.abi_attributes(theirs).map(|it| spell(&it)).collect();
        let declared = match declared.join(" ") {
            words if words.is_empty() => "no ABI attribute".into(),
            words => format!("`{words}`"),
        };
        abi_mismatch(format!(
            "{place} has `{}`, but the callee has {declared} there",
            spell(stated)
        ))
    }
}

fn is_among(attribute: &Attribute<'_>, kinds: KindMask) -> bool {
    attribute.kind().is_some_and(|kind| kinds.contains(kind))
}

fn spell_convention(convention: CallingConvention) -> String {
    convention.keyword().map_or_else(|| format!("cc{}", convention.number()), String::from)
}

#[cold]
pub(super) fn abi_mismatch(reason: String) -> Error {
    ErrorKind::AbiMismatch { reason }.into()
}
