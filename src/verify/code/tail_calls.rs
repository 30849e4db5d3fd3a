//! A `musttail` call reuses its caller's frame, so it comes last and is called as its caller was.

use super::{Code, NameOf, invalid};
use crate::error::Result;
use crate::ir::attribute::AttributeKind::*;
use crate::ir::attribute::{Attribute, KindMask};
use crate::ir::body::{CallSite, InstructionIndex, Operand, Operation, links};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::intrinsic::Intrinsic;
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::verify::Site;

/// What says where in the frame a parameter is.
const PLACEMENT: KindMask = KindMask::of(&[
    AlignStack,
    ByRef,
    ByVal,
    InAlloca,
    InReg,
    Preallocated,
    SRet,
    SwiftAsync,
    SwiftError,
    SwiftSelf,
]);

/// What a convention that rearranges the frame cannot move.
const IMMOVABLE: KindMask = KindMask::of(&[ByRef, InAlloca, InReg, Preallocated, SwiftError]);

fn rearranges_frame(convention: CallingConvention) -> bool {
    matches!(convention, CallingConvention::TAIL | CallingConvention::SWIFTTAIL)
}

impl<'a> Code<'a> {
    /// Only a `bitcast` of its result may come between the call and the `ret`.
    pub(super) fn check_tail_position(self, call: InstructionIndex) -> Result<()> {
        let body = self.body;
        let following = links(body.value(call).next, |next| body.value(next).next);
        let mut following =
            following.filter(|&it| !body.value(it).opcode.is_debug_record()).peekable();
        let cast = following.next_if(|&next| body.value(next).opcode == Opcode::BitCast);
        let last = following.next().map(|next| body.operation(body.value(next)));
        let Some(Operation::Return(returned)) = last else {
            return Err(invalid("a `ret` must follow a musttail call"));
        };
        let is_result = |returned: Operand| {
            returned == Operand::instruction(cast.unwrap_or(call))
                || matches!(self.tag_of(returned), Some(Tag::Undef | Tag::Poison))
        };
        if cast.is_some_and(|cast| body.operands(body.value(cast)) != [Operand::instruction(call)])
            || !returned.is_none_or(is_result)
        {
            return Err(invalid("the result of a musttail call must be returned"));
        }
        Ok(())
    }

    /// What the call asks of its callee, which may be an intrinsic.
    pub(crate) fn check_tail_callee(self, call: &CallSite<'_>, name_of: NameOf<'_>) -> Result<()> {
        if self.inline_asm(call.callee).is_some() {
            return Err(invalid("a call of inline assembly cannot be `musttail`"));
        }
        let [own, called] = [self.body.function_type, call.abi.function_type];
        let outline = |ty| self.cx.function_shape(ty).map(|(result, _, dots)| (result, dots));
        let is_intrinsic = || Intrinsic::of_function(&name_of(call.callee)).is_some();
        let is_rearranged = rearranges_frame(call.abi.convention);
        if own != called && !(outline(own) == outline(called) && (is_rearranged || is_intrinsic()))
        {
            return Err(self.cx.type_mismatch("the callee of a musttail call", own, called));
        }
        if is_rearranged && matches!(outline(own), Some((_, true))) {
            return Err(invalid("a musttail call of this convention cannot pass `...`"));
        }
        Ok(())
    }

    fn placement(self, set: Id) -> impl Iterator<Item = Attribute<'a>> {
        let attributes = self.cx.attributes_of(set);
        let mut kinds = attributes.kinds().among(PLACEMENT);
        if kinds.contains(ByVal) || kinds.contains(ByRef) {
            kinds.insert(Align);
        }
        attributes.with_kinds().filter(move |it| it.kind().is_some_and(|kind| kinds.contains(kind)))
    }
}

/// What the call asks of the function that it is in.
pub(super) fn check_caller(site: &Site<'_>, call: &CallSite<'_>) -> Result<()> {
    let (code, cx) = (site.code(), site.module.cx);
    if site.function.traits.calling_convention.resolved() != call.abi.convention {
        return Err(invalid("a musttail call must have the calling convention of its caller"));
    }
    let lists = [site.function.attributes, call.abi.attributes];
    if rearranges_frame(call.abi.convention) {
        let mut kinds = lists.iter().flat_map(|&list| code.parameter_kinds(list).among(IMMOVABLE));
        let Some(kind) = kinds.next() else { return Ok(()) };
        let kind = kind.keyword();
        return Err(invalid(format!(
            "neither side of a musttail call of this convention can have `{kind}`"
        )));
    }
    let count = cx.function_shape(site.body.function_type).map_or(0, |shape| shape.1.len());
    let [own, called] = lists.map(|list| cx.attribute_sets_of(list));
    let differs = |&at: &usize| {
        code.placement(own.parameter_id(at)).ne(code.placement(called.parameter_id(at)))
    };
    match (0..count).find(differs) {
        Some(at) => Err(invalid(format!(
            "argument {at} of a musttail call must have the ABI attributes of its caller's parameter"
        ))),
        None => Ok(()),
    }
}
