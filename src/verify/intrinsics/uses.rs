//! The uses of intrinsics in a whole module: one can only be called, only with its own type, and
//! only as its [`Contract`] allows.
//!
//! A function is an intrinsic by its name, which may change, as may the operands of a call.

use ahash::AHashSet;

use super::call::{Facts, Setting};
use super::collection::{POINTER_QUERY, STATEPOINT, is_pointer_query_well_typed};
use super::frames::{PREALLOCATED_SETUP, check_preallocated_call};
use super::{Contract, is_retired};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{CallSite, Operand, ValueData};
use crate::ir::escape::name_for_message;
use crate::ir::intrinsic::{INTRINSIC_PREFIX, Intrinsic};
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::opcode::Opcode;
use crate::store::{Id, IdMap};
use crate::verify::{Faults, Site, Spot, Subject};

/// The one operand bundle that may name an intrinsic.
const ATTACHED_CALL: &[u8] = b"clang.arc.attachedcall";

/// In [`IntrinsicUses::held`], for a constant that holds no intrinsic.
const NO_INTRINSIC: u32 = u32::MAX - 1;

pub(in crate::verify) struct IntrinsicUses<'a> {
    module: Subject<'a>,
    declarations: Vec<Declared<'a>>,
    /// For each intrinsic, its position in `declarations`. Also the constants that have been looked into.
    held: IdMap,
    pending: Vec<Id>,
    facts: Facts,
    /// The function that `facts` and `are_tokens_checked` are about.
    function: Id,
    are_tokens_checked: bool,
    has_debug_records: bool,
    first_debug_call: Option<Spot>,
}

struct Declared<'a> {
    symbol: &'a SymbolRecord,
    /// Worked out at the first call, since LLVM minds no declaration that is not called.
    contract: Option<Contract>,
}

impl<'a> IntrinsicUses<'a> {
    pub(in crate::verify) fn new(module: Subject<'a>) -> Self {
        let functions = module.symbols(SymbolKind::Function).iter();
        let intrinsics = functions.filter(|it| module.name_of(it).starts_with(INTRINSIC_PREFIX));
        let declarations: Vec<_> =
            intrinsics.map(|symbol| Declared { symbol, contract: None }).collect();
        let mut held = IdMap::default();
        (0..).zip(&declarations).for_each(|(at, it)| held.insert(it.symbol.global, at));
        Self {
            module,
            declarations,
            held,
            pending: Vec::new(),
            facts: Facts::default(),
            function: Id::NONE,
            are_tokens_checked: false,
            has_debug_records: false,
            first_debug_call: None,
        }
    }

    pub(in crate::verify) fn check_symbol(&mut self, symbol: &SymbolRecord) -> Result<()> {
        if self.declarations.is_empty() {
            return Ok(());
        }
        let rare =
            symbol.rare.iter().flat_map(|rare| [rare.personality, rare.prefix, rare.prologue]);
        let mut constants = rare.chain([symbol.initializer]);
        let Some(held) = constants.find_map(|id| self.intrinsic_in(id)) else { return Ok(()) };
        Err(self.invalid_symbol(symbol, self.address_taken(held)))
    }

    #[inline]
    pub(in crate::verify) fn check_instruction(&mut self, site: &Site<'a>, faults: &mut Faults) {
        if self.declarations.is_empty() {
            return;
        }
        if site.value.opcode.is_debug_record() {
            self.has_debug_records = true;
            return;
        }
        for (number, operand) in site.body.operands(site.value).iter().enumerate() {
            if let Some(held) = operand.as_node().and_then(|id| self.intrinsic_in(id)) {
                let outcome = self.check_use(site, number, held, faults);
                faults.check(site.spot(), outcome);
            }
        }
    }

    pub(in crate::verify) fn check_module(&self, faults: &mut Faults) {
        if let Some(spot) = self.first_debug_call.filter(|_| self.has_debug_records) {
            let reason = "a module cannot have both debug records and calls of `llvm.dbg.*`".into();
            faults.check(spot, Err(ErrorKind::InvalidInstruction { reason }.into()));
        }
        for &Declared { symbol, .. } in &self.declarations {
            let name = self.module.name_of(symbol);
            if name.starts_with(POINTER_QUERY)
                && !is_pointer_query_well_typed(self.module.cx, name, symbol.value_type)
            {
                let reason = "it must take a pointer, and return a base of that type or an offset";
                faults.check(
                    Spot::Symbol(symbol.global),
                    Err(self.invalid_symbol(symbol, reason.into())),
                );
            }
        }
        let mut deoptimizers = self.declarations.iter().map(|it| it.symbol).filter(|symbol| {
            let name = self.module.name_of(symbol);
            name.starts_with(b"llvm.experimental.deoptimize")
                && Intrinsic::of_function(name).is_some()
        });
        let convention = deoptimizers.next().map(|first| first.traits.calling_convention);
        for other in deoptimizers.filter(|it| Some(it.traits.calling_convention) != convention) {
            let reason =
                "every `llvm.experimental.deoptimize` must have the same calling convention";
            faults
                .check(Spot::Symbol(other.global), Err(self.invalid_symbol(other, reason.into())));
        }
    }

    /// The operand at `number` is, or holds, the intrinsic at the position `held`.
    #[inline(never)]
    fn check_use(
        &mut self,
        site: &Site<'a>,
        number: usize,
        held: usize,
        faults: &mut Faults,
    ) -> Result<()> {
        let (cx, symbol) = (self.module.cx, self.declarations[held].symbol);
        let address_taken = |uses: &Self| {
            Err(ErrorKind::InvalidInstruction { reason: uses.address_taken(held).into() }.into())
        };
        let operands = site.body.operands(site.value);
        if !site.value.is_call_site() || operands[number] != Operand::constant(symbol.global) {
            return address_taken(self);
        }
        let parts = site.body.call_site(site.value);
        if number + 1 < operands.len() {
            let is_attached = number >= parts.arguments.len()
                && parts.bundles.iter().any(|(tag, _)| cx.name(tag) == ATTACHED_CALL);
            return if is_attached { Ok(()) } else { address_taken(self) };
        }
        if parts.abi.function_type != symbol.value_type {
            if is_retired(self.module.name_of(symbol)) {
                return Ok(());
            }
            let place = format!("the call of the intrinsic {}", self.label(symbol));
            return Err(cx.type_mismatch(place, symbol.value_type, parts.abi.function_type));
        }

        if self.function != site.function.global {
            (self.function, self.are_tokens_checked) = (site.function.global, false);
            self.facts.flow.take();
        }
        let contract = match &mut self.declarations[held].contract {
            Some(contract) => contract,
            unknown => unknown.insert(
                Contract::of(cx, symbol.name, symbol.value_type)?.with_attributes_of(cx, symbol),
            ),
        };
        let setting = Setting { site, facts: &self.facts };
        if contract.intrinsic.is_some_and(|it| it.name.starts_with("dbg.")) {
            self.first_debug_call.get_or_insert(site.spot());
        } else if site.value.ty == Id::TOKEN && !self.are_tokens_checked {
            self.are_tokens_checked = true;
            check_tokens(setting, faults);
        }
        contract.check(&setting.call(symbol.name, parts))
    }

    /// The position of an intrinsic that `constant` is or holds.
    #[inline]
    fn intrinsic_in(&mut self, constant: Id) -> Option<usize> {
        match constant.is_node().then(|| self.held.get(constant))? {
            Some(held) => (held != NO_INTRINSIC).then_some(held as usize),
            None => self.look_into(constant),
        }
    }

    /// No constant is looked into twice, so one that holds an intrinsic is reported once.
    fn look_into(&mut self, mut constant: Id) -> Option<usize> {
        loop {
            match self.held.get(constant) {
                Some(NO_INTRINSIC) => {}
                Some(held) => {
                    self.pending.clear();
                    return Some(held as usize);
                }
                None => {
                    let node = self.module.cx.node(constant);
                    if node.may_hold_address() {
                        self.held.insert(constant, NO_INTRINSIC);
                        node.push_references(&mut self.pending, |_| true);
                    }
                }
            }
            constant = self.pending.pop()?;
        }
    }

    fn label(&self, symbol: &SymbolRecord) -> String {
        name_for_message("@", self.module.name_of(symbol))
    }

    #[cold]
    fn address_taken(&self, held: usize) -> String {
        let name = self.label(self.declarations[held].symbol);
        format!("it takes the address of the intrinsic {name}, which can only be called")
    }

    #[cold]
    fn invalid_symbol(&self, symbol: &SymbolRecord, reason: String) -> Error {
        crate::verify::invalid_symbol(self.module.name_of(symbol), reason)
    }
}

/// Checks all the uses in one body of the tokens of statepoints and of preallocated arguments.
fn check_tokens(setting: Setting<'_>, faults: &mut Faults) {
    let Site { body, function, .. } = *setting.site;
    let calls = |value: &ValueData, start: &[u8]| setting.call_of(body, value, start);
    let mut spent = AHashSet::new();
    for (index, user) in body.placed().filter(|(_, user)| !user.opcode.is_debug_record()) {
        for (number, &token) in body.operands(user).iter().enumerate() {
            let source = token.as_instruction().map(|index| body.value(index));
            let Some(source) = source.filter(|source| source.ty == Id::TOKEN) else { continue };
            let is_first_of = |start: &[u8]| number == 0 && calls(user, start).is_some();
            let name_of = |parts: CallSite<'_>| {
                setting.symbol(parts.callee).map_or(Id::NONE, |callee| callee.name)
            };
            let outcome = if let Some(parts) = calls(source, STATEPOINT) {
                let is_projection = is_first_of(b"llvm.experimental.gc.result")
                    || is_first_of(b"llvm.experimental.gc.relocate");
                setting.call(name_of(parts), parts).require(
                    is_projection && user.opcode == Opcode::Call,
                    "gives a token that can be used only by `gc.result` and `gc.relocate`",
                )
            } else if let Some(parts) = calls(source, PREALLOCATED_SETUP)
                && !is_first_of(b"llvm.call.preallocated.")
            {
                let setup = setting.call(name_of(parts), parts);
                let user = user.is_call_site().then(|| body.call_site(user));
                let is_first = setup.require(spent.insert(token), "can be for only one call");
                is_first.and_then(|()| check_preallocated_call(&setup, token, user))
            } else {
                Ok(())
            };
            faults.check(Spot::Instruction { function: function.global, index }, outcome);
        }
    }
}
