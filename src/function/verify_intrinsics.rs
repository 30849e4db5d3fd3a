//! The uses of intrinsics in a module: one can only be called, only with its own type, and only as
//! the [rules for a call](super::intrinsics) allow.
//!
//! A function is an intrinsic by its name, which may change, so this needs the whole module.

use super::{BodyView, invalid};
use crate::ir::body::{InstructionIndex, Role, ValueData};
use crate::ir::intrinsic::INTRINSIC_PREFIX;
use crate::module::{ModuleSnapshot, SymbolEntry, invalid_symbol, symbol_label};
use crate::store::{Id, IdMap};
use crate::{Error, Global, InstructionKind, Result, SymbolKind};

/// The one operand bundle that may name an intrinsic.
const ATTACHED_CALL: &[u8] = b"clang.arc.attachedcall";

/// The first symbol that misuses an intrinsic, and how.
#[inline(never)]
pub(crate) fn misuse_of_intrinsic(module: &ModuleSnapshot<'_>) -> Option<(Global, Error)> {
    let functions = module.symbols(SymbolKind::Function);
    let mut intrinsics = functions.filter(|it| it.name().starts_with(INTRINSIC_PREFIX)).peekable();
    intrinsics.peek()?;
    let mut search =
        Search { module, known: IdMap::default(), pending: Vec::new(), debug_form: None };
    intrinsics.for_each(|intrinsic| search.known.insert(intrinsic.record.global, INTRINSIC));
    module.all_symbols().find_map(|entry| Some((entry.global(), search.check(entry).err()?)))
}

const INTRINSIC: u32 = 0;
const SEARCHED: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum DebugForm {
    Record,
    Call,
}

struct Search<'a> {
    module: &'a ModuleSnapshot<'a>,
    /// The intrinsics, and the constants that have been looked into.
    known: IdMap,
    pending: Vec<Id>,
    /// How the first variable location in the module is written.
    debug_form: Option<DebugForm>,
}

impl<'a> Search<'a> {
    fn check(&mut self, entry: SymbolEntry<'_>) -> Result<()> {
        let rare = entry.record.rare.iter().flat_map(|it| [it.personality, it.prefix, it.prologue]);
        let mut held = [entry.record.initializer].into_iter().chain(rare);
        if let Some(intrinsic) = held.find_map(|id| self.intrinsic_in(id)) {
            return Err(invalid_symbol(entry.name(), self.address_taken(intrinsic)));
        }
        let Some(body) = entry.body() else { return Ok(()) };
        for (index, value) in body.data.placed() {
            if value.opcode.is_debug_record() {
                self.note(DebugForm::Record).map_err(|cause| body.error_at(index, cause))?;
                continue;
            }
            for (number, operand) in body.data.operands(value).iter().enumerate() {
                if let Some(constant) = operand.as_node()
                    && let Some(intrinsic) = self.intrinsic_in(constant)
                {
                    let is_callee = value.role_of(number) == Role::Callee && constant == intrinsic;
                    let checked = match is_callee {
                        true => self.check_call(body, value, intrinsic),
                        false => self.check_other_use(body, index, number, intrinsic),
                    };
                    checked.map_err(|cause| body.error_at(index, cause))?;
                }
            }
        }
        Ok(())
    }

    fn check_call(&mut self, body: BodyView<'_>, call: &ValueData, intrinsic: Id) -> Result<()> {
        let (entry, called) = (self.entry(intrinsic), body.data.abi(call).function_type);
        if matches!(entry.name(), b"llvm.dbg.declare" | b"llvm.dbg.value" | b"llvm.dbg.assign") {
            self.note(DebugForm::Call)?;
        }
        if entry.record.value_type == called {
            return body.check_call_of(entry.record.name, call);
        }
        let place = format!("the call of the intrinsic {}", symbol_label(entry.name()));
        Err(body.cx.type_mismatch(place, entry.record.value_type, called))
    }

    fn note(&mut self, form: DebugForm) -> Result<()> {
        if *self.debug_form.get_or_insert(form) == form {
            return Ok(());
        }
        Err(invalid("a module cannot have both debug records and calls of `llvm.dbg.*`"))
    }

    #[cold]
    fn check_other_use(
        &self,
        body: BodyView<'_>,
        user: InstructionIndex,
        number: usize,
        intrinsic: Id,
    ) -> Result<()> {
        if let InstructionKind::Call(call) | InstructionKind::Invoke { call, .. } =
            super::InstructionView::new(body, user).kind()
            && number >= call.arguments().len()
            && call.bundles().any(|(tag, _)| tag == ATTACHED_CALL)
        {
            return Ok(());
        }
        Err(invalid(self.address_taken(intrinsic)))
    }

    /// An intrinsic that `constant` is or holds. No constant is looked into twice.
    #[inline(always)]
    fn intrinsic_in(&mut self, constant: Id) -> Option<Id> {
        match constant.is_node().then(|| self.known.get(constant))? {
            Some(state) => (state == INTRINSIC).then_some(constant),
            None => self.look_into(constant),
        }
    }

    fn look_into(&mut self, mut constant: Id) -> Option<Id> {
        let cx = self.module.context();
        loop {
            match self.known.get(constant) {
                Some(INTRINSIC) => {
                    self.pending.clear();
                    return Some(constant);
                }
                Some(_) => {}
                None => {
                    let node = cx.node(constant);
                    if node.may_hold_address() {
                        self.known.insert(constant, SEARCHED);
                        node.push_references(&mut self.pending, |_| true);
                    }
                }
            }
            constant = self.pending.pop()?;
        }
    }

    fn entry(&self, intrinsic: Id) -> SymbolEntry<'a> {
        self.module.entry_by_id(intrinsic).expect("the intrinsics are the module's own")
    }

    #[cold]
    fn address_taken(&self, intrinsic: Id) -> String {
        let name = symbol_label(self.entry(intrinsic).name());
        format!("it takes the address of the intrinsic {name}, which can only be called")
    }
}
