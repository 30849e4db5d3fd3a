//! The metadata attached to instructions and to symbols.
//!
//! A rule has up to three parts. Which instructions may have the kind, and the node's own operands,
//! are checked by the call that attaches it. What lies below the node is checked once for the whole
//! module, since it may be reserved, and many instructions share it.

mod contents;
mod ranges;
mod symbols;
mod tbaa;

use self::contents::{check_operands, check_parts};
pub(super) use self::symbols::check_attachments_of_symbol;
pub(crate) use self::symbols::check_symbol_attachment;
pub(super) use self::tbaa::TypeGraph;
use super::Site;
use super::operand::{Item, Verdict, require};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::attribute::{Attribute, MemoryEffects};
use crate::ir::body::{BodyData, Exits, Operation, ValueData};
use crate::ir::metadata_kinds::FIXED_METADATA_KINDS;
use crate::ir::opcode::Opcode;
use crate::limits::MAX_OPERANDS_CHECKED_AT_CALL;
use crate::store::{Id, IdMap, IdSet};

macro_rules! kinds {
    ($($kind:ident = $name:literal,)*) => {
        /// The kinds that have rules on an instruction.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Kind {
            $($kind,)*
        }

        impl Kind {
            const fn named(name: &[u8]) -> Option<Self> {
                #![expect(non_upper_case_globals)]
                $(const $kind: &[u8] = $name.as_bytes();)*
                match name {
                    $($kind => Some(Self::$kind),)*
                    _ => None,
                }
            }

            fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

kinds! {
    Tbaa = "tbaa", Profile = "prof", FloatAccuracy = "fpmath", Range = "range",
    AliasScope = "alias.scope", NoAlias = "noalias", NonNull = "nonnull",
    Dereferenceable = "dereferenceable", DereferenceableOrNull = "dereferenceable_or_null",
    InvariantGroup = "invariant.group", Align = "align", AccessGroup = "llvm.access.group",
    Annotation = "annotation", MemoryProfile = "memprof", CallStack = "callsite",
    Relaxations = "mmra", NotInAddressSpaces = "noalias.addrspace", CalleeTypes = "callee_type",
    NoFree = "nofree", Captures = "captures", AllocToken = "alloc_token",
    Loop = "llvm.loop", AssignId = "DIAssignID",
}

impl Kind {
    /// The kind that has this number in every module.
    #[inline]
    pub(super) fn numbered(number: u32) -> Option<Self> {
        const KINDS: [Option<Kind>; FIXED_METADATA_KINDS.len()] = {
            let (mut kinds, mut number) = ([None; FIXED_METADATA_KINDS.len()], 0);
            while number < kinds.len() {
                kinds[number] = Kind::named(FIXED_METADATA_KINDS[number].as_bytes());
                number += 1;
            }
            kinds
        };
        *KINDS.get(number as usize)?
    }
}

/// The rules that the call which attaches `node` to an instruction can know, at a bounded cost.
#[inline]
pub(crate) fn check_new_attachment(
    cx: &LlvmContext,
    body: &BodyData,
    value: &ValueData,
    kind: &[u8],
    node: Id,
) -> Result<()> {
    let (node, Some(kind)) = (Item::new(cx, node), Kind::named(kind)) else { return Ok(()) };
    let is_short = node.items().is_none_or(|items| items.len() <= MAX_OPERANDS_CHECKED_AT_CALL);
    let check = || {
        check_holder(cx, body, value, kind)?;
        if node.is_pending() || !is_short {
            return Ok(());
        }
        check_operands(kind, node)?;
        // These two may yet get more successors.
        let is_open = matches!(value.opcode, Opcode::Switch | Opcode::IndirectBr);
        if is_open { Ok(()) } else { check_fit(body, value, kind, node) }
    };
    check().map_err(|reason| invalid_attachment(kind.name(), reason))
}

/// What is known of the nodes that a module attaches to its instructions.
#[derive(Default)]
pub(super) struct Attachments {
    /// By node, a bit for each [`Kind`] that it has been checked as.
    checked: IdMap,
    /// The nodes below those that have been checked.
    parts: [IdSet; contents::PART_KINDS],
    pub(super) types: TypeGraph,
}

impl Attachments {
    /// A fault within a node is reported for the first instruction that has it.
    #[inline]
    pub(super) fn check(&mut self, site: &Site<'_>, kind: Kind, node: Id) -> Result<()> {
        self.verdict(site, kind, node).map_err(|reason| invalid_attachment(kind.name(), reason))
    }

    #[inline]
    fn verdict(&mut self, site: &Site<'_>, kind: Kind, node: Id) -> Verdict {
        let cx = site.module.cx;
        check_holder(cx, site.body, site.value, kind)?;
        if kind == Kind::Relaxations && site.value.is_call_site() {
            require(!calls_pure_function(site), NEEDS_MEMORY_ACCESS)?;
        }
        let checked = self.checked.get(node).unwrap_or(0);
        if checked >> kind as u32 & 1 == 0 {
            self.checked.insert(node, checked | 1 << kind as u32);
            self.check_node(kind, Item::new(cx, node))?;
        }
        check_fit(site.body, site.value, kind, Item::new(cx, node))
    }

    #[inline(never)]
    fn check_node(&mut self, kind: Kind, node: Item<'_>) -> Verdict {
        check_operands(kind, node)?;
        match kind {
            Kind::Tbaa => self.types.check_attached_tag(node),
            _ => check_parts(kind, node, &mut self.parts),
        }
    }

    /// The rules of `!alias.scope`, for a list that an intrinsic takes.
    pub(super) fn check_scope_list(&mut self, cx: &LlvmContext, list: Id) -> Result<()> {
        let verdict = self.check_node(Kind::AliasScope, Item::new(cx, list));
        verdict.map_err(|reason| invalid_attachment(Kind::AliasScope.name(), reason))
    }
}

const NEEDS_MEMORY_ACCESS: &str = "can be only on an instruction that reads or writes memory";

/// Whether this instruction may have this kind at all.
#[inline]
fn check_holder(cx: &LlvmContext, body: &BodyData, value: &ValueData, kind: Kind) -> Verdict {
    use Opcode::{AtomicRmw, Call, CmpXchg, Fence, IntToPtr, Invoke, Load, Store, VaArg};
    let (opcode, gives_pointer) = (value.opcode, || value.ty.address_space().is_some());
    let accesses = matches!(opcode, Load | Store | AtomicRmw | CmpXchg);
    let (suits, reason) = match kind {
        Kind::Tbaa => (
            accesses || matches!(opcode, Call | VaArg),
            "can be only on a load, a store, an atomic update, a `call` or a `va_arg`",
        ),
        Kind::NotInAddressSpaces => (
            accesses || opcode == Call,
            "can be only on a load, a store, an atomic update or a `call`",
        ),
        Kind::Relaxations => (
            accesses
                || opcode == Fence
                || value.is_call_site() && !touches_no_memory(cx, body.abi(value).attributes),
            NEEDS_MEMORY_ACCESS,
        ),
        Kind::FloatAccuracy => (
            cx.scalar_type(value.ty).float_format().is_some(),
            "needs an instruction whose result is a float or a vector of floats",
        ),
        Kind::Range => (
            matches!(opcode, Load | Call | Invoke),
            "can be only on a load, a `call` or an `invoke`",
        ),
        Kind::InvariantGroup => {
            (matches!(opcode, Load | Store), "can be only on a load or a store")
        }
        Kind::NonNull | Kind::Align => (
            opcode == Load && gives_pointer(),
            "can be only on the load of a pointer; a call takes an attribute instead",
        ),
        Kind::Dereferenceable | Kind::DereferenceableOrNull => (
            matches!(opcode, Load | IntToPtr) && gives_pointer(),
            "can be only on a load or an `inttoptr` that gives a pointer; a call takes an attribute instead",
        ),
        Kind::NoFree => (
            opcode == IntToPtr && gives_pointer(),
            "can be only on an `inttoptr` that gives a pointer",
        ),
        Kind::Captures => (
            matches!(body.operation(value), Operation::Store { value, .. }
                if body.local_type(value).unwrap_or_else(|id| cx.type_id_of(cx.current_id(id))).address_space().is_some()),
            "can be only on the store of a pointer",
        ),
        Kind::MemoryProfile | Kind::CallStack | Kind::CalleeTypes | Kind::AllocToken => {
            (value.is_call_site(), "can be only on a call")
        }
        Kind::Profile
        | Kind::AliasScope
        | Kind::NoAlias
        | Kind::AccessGroup
        | Kind::Annotation
        | Kind::Loop
        | Kind::AssignId => return Ok(()),
    };
    require(suits, reason)
}

/// Whether the node suits this very instruction. It takes constant time.
#[inline]
fn check_fit(body: &BodyData, value: &ValueData, kind: Kind, node: Item<'_>) -> Verdict {
    match kind {
        Kind::Range => require(
            node.items().and_then(|bounds| bounds.at(0).constant_type())
                == Some(node.cx.scalar_type(value.ty)),
            "needs bounds of the instruction's type",
        ),
        Kind::Profile => check_profile_fit(body, value, node),
        _ => Ok(()),
    }
}

fn check_profile_fit(body: &BodyData, value: &ValueData, node: Item<'_>) -> Verdict {
    let Some(items) = node.items() else { return Ok(()) };
    let outcomes = match body.operation(value) {
        Operation::Branch(_) => 1..=1,
        Operation::ConditionalBranch { .. } | Operation::Select { .. } => 2..=2,
        Operation::Switch { cases, .. } => cases.len() + 1..=cases.len() + 1,
        Operation::IndirectBranch { targets, .. } => targets.len()..=targets.len(),
        Operation::Call(call) => match call.exits {
            Exits::Call => 1..=1,
            Exits::Invoke { .. } => 1..=2,
            Exits::CallBranch { targets, .. } => targets.len() + 1..=targets.len() + 1,
        },
        _ => 0..=0,
    };
    match items.at(0).string() {
        Some(b"VP") => require(
            value.is_call_site() || items.at(1).number() == Some(2),
            "can profile callees or sizes only on a call",
        ),
        _ if *outcomes.end() == 0 => {
            Err("can weigh only a branch, a `switch`, a `select` or a call")
        }
        Some(b"branch_weights") => require(
            outcomes.contains(&contents::branch_weights(items).len()),
            "needs one weight for each way that the instruction can go",
        ),
        _ => Ok(()),
    }
}

fn touches_no_memory(cx: &LlvmContext, list: Id) -> bool {
    let mut attributes = cx.attributes_of(cx.attribute_sets_of(list).function_id()).with_kinds();
    attributes.any(|attribute| attribute == Attribute::Memory(MemoryEffects::NONE))
}

/// A bundle may make a call touch memory though its callee does not.
fn calls_pure_function(site: &Site<'_>) -> bool {
    let call = site.body.call_site(site.value);
    let callee = call.callee.as_constant().and_then(|id| site.module.symbol(id));
    call.bundles.is_empty()
        && callee.is_some_and(|callee| {
            callee.traits.kind == crate::ir::module::SymbolKind::Function
                && touches_no_memory(site.module.cx, callee.attributes)
        })
}

#[cold]
fn invalid_attachment(kind: &'static str, reason: &'static str) -> Error {
    ErrorKind::InvalidAttachment { kind, reason }.into()
}
