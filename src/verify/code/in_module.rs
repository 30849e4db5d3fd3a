//! Asks the rules for bodies that need a module. Most instructions have none, and most calls are
//! seen to be ordinary from their callee, their type and their attributes, each looked at once.

use super::calls::{self, DEMANDING, DEMANDING_OF_CALL};
use super::{
    Culprit, Misplaced, bundles, convention_flaw, conventions, convergence, funclets, invalid,
    slots,
};
use crate::error::Result;
use crate::ir::attribute::AttributeKind::{Naked, SwiftError};
use crate::ir::body::{BodyData, CallSite, Operand, Operation, PerBlock};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::intrinsic::Intrinsic;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::opcode::{OpFlags, Opcode, binary_opcode, record_opcode};
use crate::ir::tag::Tag;
use crate::ir::triple::{Architecture, Triple};
use crate::store::{Id, IdMap};
use crate::verify::constants::check_address_width;
use crate::verify::placement::{Home, Homes};
use crate::verify::{Faults, Site, Spot, Subject, invalid_symbol};

/// The address space of the stack on AMD's GPUs.
const AMDGPU_STACK: u32 = 5;

const UNUSUAL: u32 = u32::MAX - 1;

pub(in crate::verify) struct CodeRules {
    is_amdgpu: bool,
    /// For a list of attributes, how many arguments it describes. For a function type, how many it
    /// takes. For a callee, zero. Any that has a rule for its calls is [`UNUSUAL`] instead.
    known: IdMap,
    body: BodyNotes,
}

/// What has been done for the body that the walk is in.
#[derive(Default)]
struct BodyNotes {
    has_checked_error_slots: bool,
    has_checked_convergence: bool,
    is_in_funclet: Option<PerBlock<Option<bool>>>,
}

impl CodeRules {
    pub(in crate::verify) fn new(module: Subject<'_>) -> Self {
        let triple = module.triple();
        Self {
            is_amdgpu: Triple::parse(triple).architecture == Architecture::AmdGcn
                || triple.starts_with(b"r600"),
            known: IdMap::default(),
            body: BodyNotes::default(),
        }
    }

    #[inline]
    pub(in crate::verify) fn check_symbol(
        module: Subject<'_>,
        symbol: &SymbolRecord,
    ) -> Result<()> {
        if symbol.traits.kind != SymbolKind::Function
            || symbol.traits.calling_convention == CallingConvention::C
        {
            return Ok(());
        }
        match convention_flaw(module.cx, symbol, Some(module.layout()?.alloca_address_space())) {
            Some(reason) => Err(invalid_symbol(module.name_of(symbol), reason)),
            None => Ok(()),
        }
    }

    pub(in crate::verify) fn check_body(
        &mut self,
        module: Subject<'_>,
        function: &SymbolRecord,
        body: &BodyData,
        faults: &mut Faults,
    ) {
        self.body = BodyNotes::default();
        let index = body.block(body.first_block).first;
        let site = Site { module, function, body, index, value: body.value(index) };
        if site.code().function_kinds(function.attributes).contains(Naked) {
            report(&site, slots::check_unused_arguments(site.code()), faults);
        }
        if site.code().parameter_kinds(function.attributes).contains(SwiftError) {
            self.check_error_slots(&site, faults);
        }
    }

    #[inline]
    pub(in crate::verify) fn check_instruction(
        &mut self,
        site: &Site<'_>,
        homes: &mut Homes,
        faults: &mut Faults,
    ) {
        use Opcode::*;
        let outcome = match site.value.opcode {
            Call | Invoke | CallBr => self.check_call(site, faults),
            Alloca => self.check_alloca(site, homes, faults),
            LandingPad => check_clauses(site),
            Load | Store if !site.value.is_atomic_load_or_store() => return,
            Load | Store | CmpXchg | AtomicRmw | PtrToAddr => check_widths(site),
            Ret | Br | Switch | IndirectBr | Unreachable | Phi | Select | VaArg | Fence => return,
            Resume | CleanupRet | CatchRet | CatchSwitch | CatchPad | CleanupPad => {
                return;
            }
            FNeg | Freeze | binary_opcode!() | ICmp | FCmp | GetElementPtr => return,
            Trunc | ZExt | SExt | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt => return,
            PtrToInt | IntToPtr | BitCast | AddrSpaceCast | record_opcode!() => return,
            ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => return,
        };
        faults.check(site.spot(), outcome);
    }

    #[inline]
    fn check_alloca(
        &mut self,
        site: &Site<'_>,
        homes: &mut Homes,
        faults: &mut Faults,
    ) -> Result<()> {
        let (cx, ty) = (site.module.cx, site.body.element_type(site.value).unwrap_or_default());
        if !homes.allows(cx, Home::Stack, ty) {
            return Err(cx.unsuitable_type("a value on the stack", ty));
        }
        if self.is_amdgpu && site.value.ty.address_space() != Some(AMDGPU_STACK) {
            return Err(invalid("on this target it must be in address space 5"));
        }
        if !site.value.flags.contains(OpFlags::SWIFTERROR) {
            return Ok(());
        }
        self.check_error_slots(site, faults);
        site.code().check_error_slot(site.value)
    }

    #[cold]
    fn check_error_slots(&mut self, site: &Site<'_>, faults: &mut Faults) {
        if !std::mem::replace(&mut self.body.has_checked_error_slots, true) {
            report(site, slots::check_error_slots(site), faults);
        }
    }

    #[inline]
    fn check_call(&mut self, site: &Site<'_>, faults: &mut Faults) -> Result<()> {
        let (value, abi) = (site.value, site.body.abi(site.value));
        let callee = site.body.callee(value).as_node().unwrap_or_default();
        let fixed = self.recall(site, abi.function_type, learn_type);
        let is_ordinary = fixed != UNUSUAL
            && self.recall(site, abi.attributes, learn_list) <= fixed
            && self.recall(site, callee, learn_callee) != UNUSUAL
            && value.opcode != Opcode::CallBr
            && !value.has_bundles()
            && !value.flags.contains(OpFlags::MUSTTAIL);
        if is_ordinary {
            conventions::check_call(abi.convention)
        } else {
            self.check_unusual_call(site, faults)
        }
    }

    #[inline]
    fn recall(
        &mut self,
        site: &Site<'_>,
        id: Id,
        learn: fn(&Site<'_>, Id) -> Option<usize>,
    ) -> u32 {
        if id.is_none() {
            return 0;
        }
        self.known.get(id).unwrap_or_else(|| self.remember(id, learn(site, id)))
    }

    #[inline(never)]
    fn remember(&mut self, id: Id, count: Option<usize>) -> u32 {
        let count = count.map_or(UNUSUAL, |count| count as u32);
        self.known.insert(id, count);
        count
    }

    #[inline(never)]
    fn check_unusual_call(&mut self, site: &Site<'_>, faults: &mut Faults) -> Result<()> {
        let call = site.body.call_site(site.value);
        calls::check_in_module(site, &call)?;
        let name = site.name_of_call(Operand::instruction(site.index)).unwrap_or_default();
        if (name.starts_with(convergence::PREFIX)
            || site.code().bundle(&call, bundles::CONVERGENCE).is_some())
            && !std::mem::replace(&mut self.body.has_checked_convergence, true)
        {
            report(site, convergence::check(site), faults);
        }
        self.check_funclet_token(site, &call, name)
    }

    /// A call in a funclet that does not name it would be taken for dead code. LLVM crashes on one
    /// whose funclet it cannot tell.
    fn check_funclet_token(
        &mut self,
        site: &Site<'_>,
        call: &CallSite<'_>,
        name: &[u8],
    ) -> Result<()> {
        let personality =
            site.function.rare.as_ref().and_then(|it| site.function_under(it.personality));
        if !personality.is_some_and(|it| funclets::is_scoped_personality(site.module.name_of(it)))
            || !Intrinsic::of_function(name).is_some_and(funclets::may_become_a_call)
        {
            return Ok(());
        }
        let blocks =
            self.body.is_in_funclet.get_or_insert_with(|| site.code().blocks_in_funclets());
        match blocks[site.value.block()] {
            None => {
                Err(invalid("under this personality, it must be in a block that can be reached"))
            }
            Some(true) if site.code().bundle(call, bundles::FUNCLET).is_none() => {
                Err(invalid("it is in a funclet, so it needs the bundle \"funclet\""))
            }
            Some(_) => Ok(()),
        }
    }
}

#[inline(never)]
fn learn_type(site: &Site<'_>, function_type: Id) -> Option<usize> {
    let (_, parameters, _) = site.module.cx.function_shape(function_type)?;
    site.code().is_ordinary_type(site.module, function_type).then_some(parameters.len())
}

#[inline(never)]
fn learn_list(site: &Site<'_>, list: Id) -> Option<usize> {
    let code = site.code();
    let is_ordinary = code.parameter_kinds(list).among(DEMANDING).is_empty()
        && code.function_kinds(list).among(DEMANDING_OF_CALL).is_empty();
    is_ordinary.then(|| code.cx.attribute_sets_of(list).parameter_count())
}

#[inline(never)]
fn learn_callee(site: &Site<'_>, callee: Id) -> Option<usize> {
    let is_ordinary = match site.function_under(callee) {
        Some(function) => match Intrinsic::of_function(site.module.name_of(function)) {
            Some(intrinsic) => !funclets::may_become_a_call(intrinsic),
            None => site.code().parameter_kinds(function.attributes).among(DEMANDING).is_empty(),
        },
        None => site.module.cx.node(callee).tag() != Tag::InlineAsm,
    };
    is_ordinary.then_some(0)
}

/// Replacing a global can turn a filter into `poison`.
#[inline(never)]
fn check_clauses(site: &Site<'_>) -> Result<()> {
    site.body.operands(site.value).iter().try_for_each(|&clause| site.code().check_clause(clause))
}

/// The data layout may have been set since the instruction was built.
#[inline(never)]
fn check_widths(site: &Site<'_>) -> Result<()> {
    let code = site.code();
    let ty = match site.body.operation(site.value) {
        Operation::Cast { value, .. } => {
            return check_address_width(site.module, code.type_of(value), site.value.ty);
        }
        Operation::Store { value, .. } | Operation::CompareExchange { new: value, .. } => {
            code.type_of(value)
        }
        _ => site.value.ty,
    };
    code.typing()
        .atomic_size(ty, site.module.layout()?.size_in_bits(code.cx, code.cx.handle(ty))?)
        .map(drop)
}

fn report(site: &Site<'_>, outcome: Result<(), Misplaced>, faults: &mut Faults) {
    match outcome {
        Err((Culprit::Instruction(index), error)) => {
            faults.check(site.at(index).spot(), Err(error))
        }
        Err((Culprit::Body | Culprit::Block(_), error)) => {
            faults.check(Spot::Symbol(site.function.global), Err(error))
        }
        Ok(()) => {}
    }
}
