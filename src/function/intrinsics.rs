//! Calling intrinsics by name, and holding each call of one to its [`Contract`].

use ahash::RandomState;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::{Call, FunctionBuilder};
use crate::context::IntrinsicMemo;
use crate::ir::body::{Abi, Bundles, CallSite, CalleeTie, Exits, Operand};
use crate::module::Declaration;
use crate::store::Id;
use crate::verify::intrinsics::{Contract, IntrinsicCall};
use crate::{CallingConvention, LlvmContext, Opcode, Result, Type, Value};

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
            let parts = CallSite {
                callee: Operand::constant(Id::NONE),
                abi: Abi { function_type, convention: CallingConvention::C, attributes: Id::NONE },
                tie: CalleeTie::empty(),
                arguments: &operands,
                bundles: Bundles::default(),
                exits: Exits::Call,
            };
            b.check_intrinsic_call(name, parts)?;
            b.require_place_for(Opcode::Call)?;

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
        let call = body.data.value(body.instruction_index(call)?);
        self.check_intrinsic_call(name, body.data.call_site(call))
    }

    #[inline(never)]
    pub(super) fn check_intrinsic_call(&self, name: Id, parts: CallSite<'_>) -> Result<()> {
        let (cx, function_type) = (self.cx, parts.abi.function_type);
        let known = &mut cx.current_callees();
        let known = known.intrinsics::<KnownIntrinsics>();
        let contract = match known.contracts.entry((name, function_type)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => entry.insert(Contract::of(cx, name, function_type)?),
        };
        contract.check(&IntrinsicCall::new(cx, self.view().data, name, parts))
    }
}

/// What one owner has worked out from the table.
#[derive(Default)]
struct KnownIntrinsics {
    /// By name and function type.
    contracts: HashMap<(Id, Id), Contract, RandomState>,
    /// By the name as given, the result if it was given, and the arguments.
    declarations: HashMap<(Id, Id, SmallVec<Id, 8>), Declaration, RandomState>,
}

impl IntrinsicMemo for KnownIntrinsics {
    fn heap_bytes(&self) -> usize {
        self.contracts.allocation_size() + self.declarations.allocation_size()
    }
}

impl LlvmContext {
    fn remembered_declaration(
        &self,
        name: &str,
        result: Id,
        arguments: SmallVec<Id, 8>,
    ) -> Result<Declaration> {
        let key = (self.intern_name(name.as_bytes())?, result, arguments);
        Ok(match self.current_callees().intrinsics::<KnownIntrinsics>().declarations.entry(key) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(entry) => {
                let result = Some(result).filter(|result| !result.is_none());
                let declaration = self.declaration_for_call(name, result, &entry.key().2)?;
                *entry.insert(declaration)
            }
        })
    }
}
