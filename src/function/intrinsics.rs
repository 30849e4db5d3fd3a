//! Calling intrinsics, and the rules that one call of an intrinsic must follow.
//!
//! The rules are applied as a call is built or read, and again to the whole module, since operands
//! and names can change in between.

use std::ops::Range;

use ahash::RandomState;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::{BodyView, Call, FunctionBuilder, invalid};
use crate::ir::body::{Exits, Operand, ValueData};
use crate::ir::intrinsic::Intrinsic;
use crate::module::{Declaration, symbol_label};
use crate::store::Id;
use crate::{AttributeKind, ConstantKind, LlvmContext, Opcode, Result, Type, Value};

impl FunctionBuilder<'_> {
    /// Calls an intrinsic, and declares it, with LLVM's attributes, if the module lacks it.
    ///
    /// `name` has no types in it, and need not start with `llvm.`. The arguments give the types:
    /// `b.intrinsic("ctlz", &[x, no])` calls `llvm.ctlz.i32` if `x` is an `i32`.
    #[track_caller]
    pub fn intrinsic(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        self.call_intrinsic(name, None, arguments)
    }

    /// As [`intrinsic`](Self::intrinsic), for one whose arguments do not say what it returns, such
    /// as `fptosi.sat` or `vscale`.
    #[track_caller]
    pub fn intrinsic_returning(
        &mut self,
        name: &str,
        result: Type,
        arguments: &[Value],
    ) -> Result<Value> {
        self.call_intrinsic(name, Some(result), arguments)
    }

    #[track_caller]
    fn call_intrinsic(
        &mut self,
        name: &str,
        result: Option<Type>,
        arguments: &[Value],
    ) -> Result<Value> {
        let cx = self.cx;
        let _caller = cx.store.caller_scope();
        let call = self.build(Opcode::Call, |b| {
            let typed = arguments.iter().map(|&argument| b.view().typed_operand(argument));
            let (operands, types): (SmallVec<Operand, 8>, SmallVec<Id, 8>) =
                typed.collect::<Result<_>>()?;
            let declaration = cx.remembered_declaration(name, cx.id(result)?, types)?;
            let Declaration { name, function_type, .. } = declaration;

            // A call that is refused must leave no declaration behind.
            let (opcode, attributes) = (Opcode::Call, Id::NONE);
            let call =
                IntrinsicCall { name, function_type, opcode, attributes, arguments: &operands };
            b.view().check_intrinsic_call(&call)?;
            b.require_place_for(opcode)?;

            let module = cx.home_of(b.view().function())?;
            let call =
                Call::new(cx.handle(function_type), module.declare(declaration, 0)?, arguments);
            b.add_call(&call, Exits::Call)
        });
        call.map(Value::from)
    }

    /// Checks a call that was kept as written, and whose callee has the name `name`.
    pub(crate) fn check_call_as_written(&self, call: Value, name: Id) -> Result<()> {
        let body = self.view();
        body.check_call_of(name, body.data.value(body.instruction_index(call)?))
    }
}

/// What the rules look at.
pub(super) struct IntrinsicCall<'a> {
    pub(super) name: Id,
    pub(super) function_type: Id,
    pub(super) opcode: Opcode,
    pub(super) attributes: Id,
    pub(super) arguments: &'a [Operand],
}

/// What one owner has worked out from the table.
#[derive(Default)]
pub(super) struct KnownIntrinsics {
    /// By name and function type.
    rules: HashMap<(Id, Id), Rules, RandomState>,
    /// By the name as given, the result if it was given, and the arguments.
    declarations: HashMap<(Id, Id, SmallVec<Id, 8>), Declaration, RandomState>,
}

impl KnownIntrinsics {
    pub(super) fn heap_bytes(&self) -> usize {
        self.rules.allocation_size() + self.declarations.allocation_size()
    }
}

#[derive(Default)]
struct Rules {
    can_be_invoked: bool,
    /// What is asked of the arguments at some positions.
    arguments: SmallVec<(usize, Demand), 2>,
}

enum Demand {
    /// A number, which may have to be in a range.
    Immediate(Option<Range<i64>>),
    ElementType,
    StackSlot,
}

impl Rules {
    fn of(cx: &LlvmContext, name: Id, function_type: Id) -> Result<Self> {
        let Some(intrinsic) = Intrinsic::of_function(cx.name(name)) else {
            return Ok(Self::default());
        };
        let can_be_invoked = can_be_invoked(intrinsic.name);
        if !cx.is_current_form(intrinsic, function_type)? {
            return Ok(Self { can_be_invoked, ..Self::default() });
        }
        let immediates =
            intrinsic.attributes().skip(2).enumerate().filter_map(|(position, set)| {
                let set: SmallVec<_, 4> = set.collect();
                let find = |wanted| set.iter().find(|(kind, _)| *kind == wanted);
                let range = find(AttributeKind::Range).map(|&(_, [start, end])| start..end);
                find(AttributeKind::ImmArg).map(|_| (position, Demand::Immediate(range)))
            });
        Ok(Self {
            can_be_invoked,
            arguments: immediates.chain(own_demand(intrinsic.name)).collect(),
        })
    }
}

fn can_be_invoked(name: &str) -> bool {
    let families = ["coro.await.suspend.", "experimental.patchpoint", "seh.scope.", "seh.try."];
    families.iter().any(|family| name.starts_with(family))
        || matches!(name, "coro.destroy" | "coro.resume" | "donothing")
        || matches!(name, "experimental.gc.statepoint" | "wasm.rethrow" | "wasm.throw")
}

/// What an intrinsic asks of an argument, and the table does not say.
fn own_demand(name: &str) -> Option<(usize, Demand)> {
    Some(match name {
        "lifetime.start" | "lifetime.end" => (0, Demand::StackSlot),
        "preserve.array.access.index" | "preserve.struct.access.index" => (0, Demand::ElementType),
        "aarch64.ldaxr" | "aarch64.ldxr" | "arm.ldaex" | "arm.ldrex" => (0, Demand::ElementType),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => (1, Demand::ElementType),
        "experimental.gc.statepoint" => (2, Demand::ElementType),
        _ => return None,
    })
}

impl LlvmContext {
    fn remembered_declaration(
        &self,
        name: &str,
        result: Id,
        arguments: SmallVec<Id, 8>,
    ) -> Result<Declaration> {
        let key = (self.intern_name(name.as_bytes())?, result, arguments);
        Ok(match self.current_callees().intrinsics.declarations.entry(key) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(entry) => {
                let result = Some(result).filter(|result| !result.is_none());
                let declaration = self.declaration_for_call(name, result, &entry.key().2)?;
                *entry.insert(declaration)
            }
        })
    }
}

impl BodyView<'_> {
    /// Checks a call in this body of the intrinsic that has the name `name`.
    pub(super) fn check_call_of(self, name: Id, call: &ValueData) -> Result<()> {
        self.check_intrinsic_call(&IntrinsicCall {
            name,
            function_type: self.data.abi(call).function_type,
            opcode: call.opcode,
            attributes: self.data.abi(call).attributes,
            arguments: self.data.call_site(call).arguments,
        })
    }

    #[inline(never)]
    pub(super) fn check_intrinsic_call(self, call: &IntrinsicCall<'_>) -> Result<()> {
        let (cx, known) = (self.cx, &mut *self.cx.current_callees());
        let rules = match known.intrinsics.rules.entry((call.name, call.function_type)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => entry.insert(Rules::of(cx, call.name, call.function_type)?),
        };
        let label = || symbol_label(cx.name(call.name));
        if call.opcode == Opcode::Invoke && !rules.can_be_invoked {
            return Err(invalid(format!("the intrinsic {} cannot be invoked; call it", label())));
        }
        rules.arguments.iter().try_for_each(|(position, demand)| {
            let Some(wanted) = self.unmet(demand, call, *position) else { return Ok(()) };
            Err(invalid(format!("argument {position} of {} must {wanted}", label())))
        })
    }

    /// What the argument at `position` must do, if it does not.
    fn unmet(self, demand: &Demand, call: &IntrinsicCall<'_>, position: usize) -> Option<String> {
        let (cx, argument) = (self.cx, call.arguments[position]);
        let constant = argument.as_constant().and_then(|id| cx.constant_kind_of(cx.current_id(id)));
        let instruction = argument.as_instruction().map(|index| self.data.value(index));
        let has = |kind| {
            let set = cx.attribute_sets_of(call.attributes).parameter_id(position);
            cx.attributes_of(set).contains(kind)
        };
        match (demand, constant) {
            (Demand::ElementType, _) => (!has(AttributeKind::ElementType))
                .then(|| "have the attribute `elementtype`".into()),
            // A stand-in may turn out to be anything.
            _ if instruction.is_some_and(|it| it.place.block().is_none()) => None,
            (Demand::Immediate(Some(range)), Some(ConstantKind::Int(value))) => {
                let readings = [value.to_i64(), value.to_u64().map(u64::cast_signed)];
                let is_inside = readings.iter().flatten().any(|value| range.contains(value));
                (!is_inside && !has(AttributeKind::Range))
                    .then(|| format!("be from {} to {}", range.start, range.end - 1))
            }
            (Demand::Immediate(_), Some(ConstantKind::Int(_) | ConstantKind::Float(_))) => None,
            (Demand::Immediate(_), _) => Some("be a constant number, since it is `immarg`".into()),
            (Demand::StackSlot, Some(ConstantKind::Poison)) => None,
            (Demand::StackSlot, _) => instruction
                .is_none_or(|it| it.opcode != Opcode::Alloca)
                .then(|| "be an `alloca` or `poison`".into()),
        }
    }
}
