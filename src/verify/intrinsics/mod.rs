//! The rules for intrinsics.
//!
//! A [`Contract`] holds all that one declaration asks of its calls. The builder and the reader hold
//! each call to it, and the walk does so again, with the rules that need the rest of the module.

mod assumptions;
mod call;
mod collection;
mod frames;
mod matching;
mod memory;
mod numbers;
mod targets;
mod uses;
mod vectors;

use smallvec::SmallVec;

pub(crate) use self::call::IntrinsicCall;
pub(crate) use self::matching::{Form, Matched, Use, identify};
pub(super) use self::uses::IntrinsicUses;
use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::body::Exits;
use crate::ir::intrinsic::old_forms::{OldForm, may_be_retired};
use crate::ir::intrinsic::{INTRINSIC_PREFIX, Intrinsic};
use crate::ir::module::SymbolRecord;
use crate::ir::node::{ConstantView, SetPlace, StoredAttribute, ids};
use crate::store::Id;

/// What one intrinsic asks of a call, beyond what the table says.
type Rule = fn(&IntrinsicCall<'_>) -> Result<()>;

/// What a function that is named like an intrinsic asks of its calls.
#[derive(Default)]
pub(crate) struct Contract {
    /// `None` if LLVM does not know it, or replaces it with other code.
    intrinsic: Option<Intrinsic>,
    /// The positions that are `immarg`, each with the bounds of its `range`.
    immediates: SmallVec<(usize, Option<[i128; 2]>), 2>,
    takes_tile: bool,
    can_be_invoked: bool,
    rule: Option<Rule>,
}

impl Contract {
    /// An error if the type is not one that the intrinsic has or had.
    pub(crate) fn of(cx: &LlvmContext, name: Id, function_type: Id) -> Result<Self> {
        let name = cx.name(name);
        if name == b"llvm.experimental.vector.extract.last.active" {
            let reason = "it needs types in its name, or LLVM takes it for an old `vector.extract`";
            return Err(crate::verify::invalid_symbol(name, reason));
        }
        let Some((intrinsic, form)) = identify(cx, name, function_type)? else {
            return Ok(Self::default());
        };
        let parameters = cx.function_shape(function_type).map_or(&[][..], |shape| shape.1);
        let mut contract = Self {
            intrinsic: Some(intrinsic),
            immediates: intrinsic.immediates().collect(),
            takes_tile: ids(parameters).any(|ty| ty == Id::X86_AMX),
            can_be_invoked: can_be_invoked(intrinsic.name),
            rule: None,
        };
        match form {
            Form::Current | Form::Renamed => contract.rule = rule_for(intrinsic.name),
            Form::Old(OldForm::WithAlignment(extra)) => {
                contract.immediates.iter_mut().for_each(|(at, _)| *at += usize::from(*at >= extra));
                contract.rule = memory::rule_for_old_alignment(intrinsic.name);
            }
            Form::Old(OldForm::Shorter) => {
                contract.immediates.retain(|(position, _)| *position < parameters.len());
            }
            Form::Old(OldForm::Other) => contract.immediates.clear(),
        }
        Ok(contract)
    }

    /// A function that LLVM does not know keeps its own attributes, and LLVM goes by those.
    fn with_attributes_of(mut self, cx: &LlvmContext, declaration: &SymbolRecord) -> Self {
        let list = declaration.attributes;
        if self.intrinsic.is_none() && !is_retired(cx.name(declaration.name)) {
            let is_immediate = |&position: &usize| {
                call::set_at(cx, list, SetPlace::Parameter(position))
                    .kinds
                    .contains(AttributeKind::ImmArg)
            };
            let positions = (0..call::list_of(cx, list).parameter_count()).filter(is_immediate);
            self.immediates = positions.map(|at| (at, stated_range(cx, list, at))).collect();
        }
        self
    }

    /// Checks a call that has the declaration's type.
    pub(crate) fn check(&self, call: &IntrinsicCall<'_>) -> Result<()> {
        let is_invoked = matches!(call.parts.exits, Exits::Invoke { .. });
        call.require(self.can_be_invoked || !is_invoked, "cannot be invoked; call it")?;
        for &(position, range) in &self.immediates {
            let argument = call.argument(position);
            match argument.constant() {
                Some(ConstantView::Int(value)) => {
                    let range =
                        stated_range(call.cx, call.parts.abi.attributes, position).or(range);
                    if let Some(([start, end], number)) = range.zip(value.to_i128()) {
                        // A range may wrap around.
                        let offset = |it: i128| {
                            it.wrapping_sub(start).cast_unsigned()
                                << 128u32.saturating_sub(value.width())
                        };
                        let last = end.wrapping_sub(1);
                        let wanted = format_args!("must be from {start} to {last}");
                        argument.require(offset(number) < offset(end), wanted)?;
                    }
                }
                Some(ConstantView::Float(_)) => {}
                // The other rules read the immediates, so they wait for the walk too.
                None if argument.is_pending() => return Ok(()),
                _ => argument.require(false, "must be a constant number, since it is `immarg`")?,
            }
        }
        if self.takes_tile {
            call.arguments().filter(|it| it.ty == Id::X86_AMX).try_for_each(|tile| {
                tile.require(tile.constant().is_none(), "is a tile, so it cannot be a constant")
            })?;
        }
        self.rule.map_or(Ok(()), |rule| rule(call))
    }
}

/// Whether LLVM may replace the calls of the function `name` before it checks them.
fn is_retired(name: &[u8]) -> bool {
    name.strip_prefix(INTRINSIC_PREFIX).is_some_and(may_be_retired)
        && Intrinsic::of_function(name).is_none()
}

/// The bounds of the `range` of a parameter in an attribute list.
fn stated_range(cx: &LlvmContext, list: Id, position: usize) -> Option<[i128; 2]> {
    let bound = |id| cx.int_value(id)?.to_i128();
    call::set_at(cx, list, SetPlace::Parameter(position)).find_map(|attribute| match attribute {
        StoredAttribute::Range { start, end } => Some([bound(start)?, bound(end)?]),
        _ => None,
    })
}

fn can_be_invoked(name: &str) -> bool {
    let families = ["coro.await.suspend.", "experimental.patchpoint", "seh.scope.", "seh.try."];
    families.iter().any(|family| name.starts_with(family))
        || matches!(name, "coro.destroy" | "coro.resume" | "donothing")
        || matches!(name, "experimental.gc.statepoint" | "wasm.rethrow" | "wasm.throw")
}

fn rule_for(name: &str) -> Option<Rule> {
    let subjects = [
        assumptions::rule_for,
        collection::rule_for,
        frames::rule_for,
        memory::rule_for,
        numbers::rule_for,
        targets::rule_for,
        vectors::rule_for,
    ];
    subjects.iter().find_map(|rule_for| rule_for(name))
}
