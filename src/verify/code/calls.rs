//! What a `call`, an `invoke` or a `callbr` asks of its callee, its arguments and its attributes.

use super::{Class, Code, bundles, conventions, invalid, slots, tail_calls};
use crate::error::{ErrorKind, Result};
use crate::ir::asm_flags::AsmFlags;
use crate::ir::attribute::AttributeKind::{self, *};
use crate::ir::attribute::KindMask;
use crate::ir::body::{Abi, BlockIndex, CallSite, Exits, InstructionIndex, Operand};
use crate::ir::intrinsic::{INTRINSIC_PREFIX, Intrinsic};
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::{Assembly, Operation as Expression, ids};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::ir::tag::Tag;
use crate::limits::MAX_ALIGNMENT;
use crate::store::Id;
use crate::verify::attributes::is_returnable;
use crate::verify::placement::is_token_like;
use crate::verify::{Site, Subject, check_attributes_fit};

/// The attributes of a parameter that bring rules for the calls that have them.
pub(super) const DEMANDING: KindMask =
    KindMask::of(&[ElementType, ImmArg, InAlloca, Preallocated, SwiftError]);

/// The same for the attributes of a call as a whole.
pub(super) const DEMANDING_OF_CALL: KindMask = KindMask::of(&[Preallocated, Speculatable]);

/// The rules that need only the body.
impl Code<'_> {
    #[inline]
    pub(crate) fn check_argument_count(
        self,
        function_type: Id,
        fixed: usize,
        is_variadic: bool,
        found: usize,
    ) -> Result<()> {
        if found == fixed || found > fixed && is_variadic {
            return Ok(());
        }
        Err(ErrorKind::WrongArgumentCount {
            ty: self.cx.type_name(function_type),
            expected: fixed,
            found,
        }
        .into())
    }

    /// The type of an argument of a call or a pad, or of an input of a bundle.
    #[inline]
    pub(crate) fn check_argument_type(self, ty: Id) -> Result<()> {
        match ty {
            Id::LABEL => {
                Err(self.typing().wrong_type("an argument", "a value other than a block", ty))
            }
            Id::VOID => Err(self.cx.unsuitable_type("an argument", ty)),
            _ => Ok(()),
        }
    }

    /// Checks that the attributes of a call suit its values, and says whether any of them has a rule
    /// that [needs the callee](Called::check).
    pub(crate) fn check_call_attributes(self, abi: Abi, arguments: &[Operand]) -> Result<bool> {
        let (cx, sets) = (self.cx, self.cx.attribute_sets_of(abi.attributes));
        let (result, parameters, _) = cx.function_shape(abi.function_type).unwrap_or_default();
        let Some(described) = arguments.get(..sets.parameter_count()) else {
            return Err(invalid("it has attributes for more arguments than it passes"));
        };
        check_attributes_fit(cx, sets.result_id(), result)?;
        let own = cx.attributes_of(sets.function_id()).kinds();
        let mut needs_callee =
            !own.among(DEMANDING_OF_CALL).is_empty() || described.len() > parameters.len();
        for (at, &argument) in described.iter().enumerate() {
            let set = sets.parameter_id(at);
            if set.is_none() {
                continue;
            }
            let (ty, kinds) = (self.type_of(argument), cx.attributes_of(set).kinds());
            needs_callee |= !kinds.among(DEMANDING).is_empty();
            check_attributes_fit(cx, set, ty)?;
            let has = |kind| kinds.contains(kind);
            if ty == Id::METADATA {
                return Err(invalid(format!("argument {at} is metadata, so it has no attributes")));
            } else if at < parameters.len() {
                continue;
            } else if has(InAlloca) && at + 1 < arguments.len() {
                return Err(invalid("only its last argument can be `inalloca`"));
            } else if has(InAlloca) && parameters.is_empty() {
                return Err(invalid("a variadic `inalloca` argument needs a fixed one before it"));
            } else if has(Returned) && !is_returnable(cx, ty, result) {
                return Err(invalid("a `returned` argument must have the type of the result"));
            }
        }
        Ok(needs_callee)
    }

    /// All else that needs no module.
    #[inline]
    pub(crate) fn check_call(self, call: &CallSite<'_>) -> Result<()> {
        if !call.bundles.is_empty() {
            self.check_bundles(call)?;
        }
        let is_branch = matches!(call.exits, Exits::CallBranch { .. });
        if !is_branch {
            conventions::check_call(call.abi.convention)?;
        }
        match call.callee.as_node() {
            Some(callee) if !is_branch && self.cx.node(callee).tag() == Tag::Global => Ok(()),
            _ => self.check_other_callee(call),
        }
    }

    #[inline(never)]
    fn check_other_callee(self, call: &CallSite<'_>) -> Result<()> {
        self.typing().require("the callee", self.type_of(call.callee), Class::Pointer)?;
        if let Some(assembly) = self.inline_asm(call.callee) {
            self.check_assembly(call, assembly)?;
        } else if let Exits::CallBranch { targets, .. } = call.exits {
            return self.check_branching_intrinsic(call, targets.len());
        }
        match call.callee.as_constant().is_some() || self.is_stand_in(call.callee) {
            true => Ok(()),
            false => self.check_special_types(call.abi.function_type, false, false),
        }
    }

    pub(super) fn inline_asm(self, callee: Operand) -> Option<Assembly> {
        self.cx.read(callee.as_node()?)
    }

    /// Checks what the constraints ask of a call site.
    fn check_assembly(self, call: &CallSite<'_>, assembly: Assembly) -> Result<()> {
        self.typing().same(
            "the inline assembly",
            call.abi.function_type,
            assembly.function_type,
        )?;
        let constraints = self.cx.asm_constraints(call.callee.as_constant().unwrap_or_default());
        let labels = constraints.iter().filter(|it| it.is_label()).count();
        let jumps = match call.exits {
            Exits::CallBranch { .. } if assembly.flags.contains(AsmFlags::UNWIND) => {
                return Err(invalid("assembly that may jump cannot also unwind"));
            }
            Exits::CallBranch { targets, .. } => targets.len(),
            Exits::Call | Exits::Invoke { .. } => 0,
        };
        if labels != jumps {
            return Err(invalid(format!(
                "the assembly has {labels} label constraints for {jumps} targets"
            )));
        }
        for (at, constraint) in constraints.iter().filter(|it| it.is_argument()).enumerate() {
            if self.has_at(call.abi.attributes, at, ElementType) != constraint.is_indirect {
                return Err(invalid(format!(
                    "argument {at} must have `elementtype` if, and only if, its constraint is indirect"
                )));
            }
        }
        Ok(())
    }

    /// Which function it is, and what its target holds, need more to be known.
    fn check_branching_intrinsic(self, call: &CallSite<'_>, targets: usize) -> Result<()> {
        if self.tag_of(call.callee) != Some(Tag::Global) {
            Err(invalid(BRANCHING_CALLEES))
        } else if targets != 1 || !call.bundles.is_empty() {
            Err(invalid("unless it runs inline assembly, it has exactly one target and no bundles"))
        } else {
            Ok(())
        }
    }

    /// The types whose values only LLVM itself can pass, or that have no values.
    fn check_special_types(
        self,
        function_type: Id,
        is_intrinsic: bool,
        is_direct: bool,
    ) -> Result<()> {
        let cx = self.cx;
        let (result, parameters, _) = cx.function_shape(function_type).unwrap_or_default();
        if result.is_node() && cx.is_opaque_struct(result) {
            return Err(cx.unsuitable_type("the result", result));
        }
        if !is_direct && (result == Id::X86_AMX || is_token_like(cx, result))
            || !is_intrinsic
                && ids(parameters).any(|ty| ty == Id::METADATA || is_token_like(cx, ty))
        {
            let role = if is_direct {
                "a callee that is no intrinsic"
            } else {
                "the callee of an indirect call"
            };
            return Err(cx.unsuitable_type(role, function_type));
        }
        Ok(())
    }

    /// Whether any call of this type, whatever it calls, passes the rules on types.
    pub(super) fn is_ordinary_type(self, module: Subject<'_>, function_type: Id) -> bool {
        self.check_special_types(function_type, false, false).is_ok()
            && check_alignments(module, function_type).is_ok()
    }
}

const BRANCHING_CALLEES: &str = "the callee must be inline assembly or `llvm.amdgcn.kill`";

/// What a module says of the callee of one call.
#[derive(Clone, Copy)]
pub(crate) struct Called<'a> {
    code: Code<'a>,
    /// The function that the callee is, but for casts.
    function: Option<&'a SymbolRecord>,
    name: &'a [u8],
    /// Whether it is called with no cast, and with its own type.
    pub(super) is_direct: bool,
}

impl<'a> Called<'a> {
    pub(super) fn by(site: &Site<'a>, call: &CallSite<'_>) -> Self {
        Self::new(site.code(), call, call.callee.as_node().and_then(|id| site.function_under(id)))
    }

    pub(crate) fn new(
        code: Code<'a>,
        call: &CallSite<'_>,
        function: Option<&'a SymbolRecord>,
    ) -> Self {
        let is_direct = function.is_some_and(|it| {
            Operand::constant(it.global) == call.callee && it.value_type == call.abi.function_type
        });
        let name = function.map_or(&[][..], |it| code.cx.name(it.name));
        Self { code, function, name, is_direct }
    }

    /// The rules that need the callee, and no more of the module.
    pub(crate) fn check(self, call: &CallSite<'_>) -> Result<()> {
        let code = self.code;
        if let Exits::CallBranch { .. } = call.exits {
            let is_kill = self.is_direct && self.name == b"llvm.amdgcn.kill";
            let can_branch = is_kill || code.inline_asm(call.callee).is_some();
            return if can_branch { Ok(()) } else { Err(invalid(BRANCHING_CALLEES)) };
        }
        code.check_special_types(call.abi.function_type, self.is_intrinsic(), self.is_direct)?;
        check_attributes(call, self)?;
        if self.is_direct { code.check_bundles_of_direct_call(call) } else { Ok(()) }
    }

    fn is_intrinsic(self) -> bool {
        self.name.starts_with(INTRINSIC_PREFIX)
    }

    /// LLVM gives an intrinsic that it knows the attributes in its table, whatever was declared.
    fn declares(self, parameter: Option<usize>, kind: AttributeKind) -> bool {
        match (Intrinsic::of_function(self.name), self.function, parameter) {
            (Some(intrinsic), ..) => table_has(intrinsic, parameter, kind),
            (None, Some(function), Some(at)) => self.code.has_at(function.attributes, at, kind),
            (None, Some(function), None) => {
                self.code.function_kinds(function.attributes).contains(kind)
            }
            (None, None, _) => false,
        }
    }

    /// Whether the call has an attribute, or else its callee does.
    pub(super) fn has(self, call: &CallSite<'_>, kind: AttributeKind) -> bool {
        self.code.function_kinds(call.abi.attributes).contains(kind)
            || self.is_direct && self.declares(None, kind)
    }

    /// The same for an ABI attribute of one argument. No intrinsic in the table has those.
    pub(super) fn has_at(self, call: &CallSite<'_>, at: usize, kind: AttributeKind) -> bool {
        let declared = self.function.filter(|_| self.is_direct).map(|it| it.attributes);
        declared
            .into_iter()
            .chain([call.abi.attributes])
            .any(|list| self.code.has_at(list, at, kind))
    }
}

/// Whether an intrinsic has an attribute, on a parameter or else as a whole.
pub(super) fn table_has(
    intrinsic: Intrinsic,
    parameter: Option<usize>,
    kind: AttributeKind,
) -> bool {
    let set = intrinsic.attributes().nth(parameter.map_or(0, |at| at + 2));
    set.is_some_and(|mut set| set.any(|(other, _)| other == kind))
}

/// Every rule on one call, but those on its attributes that a function's must pass too.
pub(super) fn check_in_module(site: &Site<'_>, call: &CallSite<'_>) -> Result<()> {
    let (code, called) = (site.code(), Called::by(site, call));
    code.check_call(call)?;
    called.check(call)?;
    if let Exits::CallBranch { targets, .. } = call.exits {
        return match (code.inline_asm(call.callee), targets) {
            (None, &[target]) => check_kill(site, target.block()),
            _ => Ok(()),
        };
    }
    if !called.is_intrinsic() {
        check_alignments(site.module, call.abi.function_type)?;
    }
    let count = code.cx.function_shape(call.abi.function_type).map_or(0, |shape| shape.1.len());
    let has_bundle = code.bundle(call, bundles::PREALLOCATED).is_some();
    if has_bundle == site.value.flags.contains(OpFlags::MUSTTAIL)
        && let Some(at) = (0..count).find(|&at| called.has_at(call, at, Preallocated))
    {
        return Err(invalid(format!(
            "argument {at} is `preallocated`, so the call needs either that bundle or `musttail`"
        )));
    }
    slots::check_arguments(site, call, called, &call.arguments[..count])?;
    bundles::check_in_module(site, call, called)?;
    if site.value.flags.contains(OpFlags::MUSTTAIL) {
        code.check_tail_callee(call, &|_| called.name.to_vec())?;
        tail_calls::check_caller(site, call)?;
    }
    Ok(())
}

/// The attributes that only some callees allow.
fn check_attributes(call: &CallSite<'_>, called: Called<'_>) -> Result<()> {
    let (code, list) = (called.code, call.abi.attributes);
    let fixed = code.cx.function_shape(call.abi.function_type).map_or(0, |shape| shape.1.len());
    let is_named = |name: &str| {
        called.is_direct && Intrinsic::of_function(called.name).is_some_and(|it| it.name == name)
    };
    let own = code.function_kinds(list);
    if own.contains(Speculatable) && !called.declares(None, Speculatable) {
        return Err(invalid("a call can be `speculatable` only if its callee is"));
    } else if own.contains(Preallocated) && !is_named("call.preallocated.arg") {
        return Err(invalid("only a call of `llvm.call.preallocated.arg` can be `preallocated`"));
    }
    for at in 0..call.arguments.len() {
        let has = |kind| code.has_at(list, at, kind);
        let reason = if at >= fixed {
            if !has(SRet) || is_named("experimental.gc.statepoint") {
                continue;
            }
            "is variadic, so it cannot be `sret`"
        } else if has(ElementType)
            && !called.is_intrinsic()
            && code.inline_asm(call.callee).is_none()
        {
            "can have `elementtype` only for an intrinsic or inline assembly"
        } else if has(ImmArg) && !(called.is_intrinsic() && called.declares(Some(at), ImmArg)) {
            "can be `immarg` only if the callee's parameter is"
        } else {
            continue;
        };
        return Err(invalid(format!("argument {at} {reason}")));
    }
    Ok(())
}

/// A very long vector is aligned to its size.
fn check_alignments(module: Subject<'_>, function_type: Id) -> Result<()> {
    let cx = module.cx;
    let (result, parameters, _) = cx.function_shape(function_type).unwrap_or_default();
    for ty in ids(parameters).chain([result]).filter(|&ty| ty.is_node() && cx.is_sized(ty)) {
        if module.layout()?.abi_align(cx, cx.handle(ty)).is_ok_and(|it| it > MAX_ALIGNMENT) {
            let wanted = "aligned to at most 2^32 bytes";
            return Err(super::Typing(cx).wrong_type("what a call passes or returns", wanted, ty));
        }
    }
    Ok(())
}

/// A `callbr` of a function. It never comes back from `target`.
fn check_kill(site: &Site<'_>, target: BlockIndex) -> Result<()> {
    let mut instructions = site.body.instructions(target);
    let is_dead_end = instructions
        .find(|&it| !site.body.value(it).opcode.is_debug_record())
        .is_some_and(|first| {
            site.body.value(first).opcode == Opcode::Unreachable
                || site.name_of_call(Operand::instruction(first))
                    == Some(b"llvm.amdgcn.unreachable")
        });
    if is_dead_end { Ok(()) } else { Err(invalid("its target must start with `unreachable`")) }
}

impl<'a> Site<'a> {
    #[inline]
    pub(super) fn code(&self) -> Code<'a> {
        Code { cx: self.module.cx, body: self.body }
    }

    /// Another instruction of the same body.
    pub(super) fn at(&self, index: InstructionIndex) -> Self {
        Self { index, value: self.body.value(index), ..*self }
    }

    /// The function that an operand is.
    pub(super) fn function_at(&self, operand: Operand) -> Option<&'a SymbolRecord> {
        self.module.symbol(operand.as_node()?).filter(|it| it.traits.kind == SymbolKind::Function)
    }

    /// The function that a constant is, but for casts.
    pub(super) fn function_under(&self, mut pointer: Id) -> Option<&'a SymbolRecord> {
        while let Some(cast) = self.module.cx.read::<Expression<'_>>(pointer)
            && matches!(cast.opcode, Opcode::AddrSpaceCast | Opcode::BitCast)
        {
            pointer = cast.operand(0);
        }
        self.function_at(Operand::constant(pointer))
    }

    /// The name of the function whose call gives an operand.
    pub(super) fn name_of_call(&self, operand: Operand) -> Option<&'a [u8]> {
        let call = self.code().definition(operand).filter(|it| it.is_call_site())?;
        Some(self.module.name_of(self.function_at(self.body.callee(call))?))
    }
}
