//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::FunctionBuilder;
use super::call_abi::Site;
use crate::error::Result;
use crate::ir::body::{
    Abi, Block, BundleList, CallSite, CalleeTie, Exits, InstructionIndex, Operand, Operation, Value,
};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::handles::{AttributeList, Global, Type};
use crate::ir::module::{ModuleData, SymbolKind};
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::verify::Called;

/// All about a call site. `tail` and the fast-math words are [flags](FunctionBuilder::set_flags).
///
/// Start from [`Call::new`], and set other fields with `Call { attributes, ..Call::new(..) }`.
///
/// A call of a function, or of an alias of one, takes the function's convention and its ABI
/// attributes, such as `byval`, `sret` and `zeroext`. It follows them if they change later.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The type to call the callee with.
    pub function_type: Type,
    /// A pointer to a function, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub arguments: &'a [Value],
    /// Needed only if the callee is not a known function. If it is, any other than its own or
    /// [`OF_CALLEE`](CallingConvention::OF_CALLEE) is an error.
    pub calling_convention: CallingConvention,
    /// The attributes of the call, its result and its arguments. An ABI attribute that a known
    /// callee lacks is an error.
    pub attributes: Option<AttributeList>,
    /// The operand bundles.
    pub bundles: &'a [Bundle<'a>],
}

/// An operand bundle, such as `"funclet"(token %pad)`.
#[derive(Clone, Copy, Debug)]
pub struct Bundle<'a> {
    /// What the bundle means.
    pub tag: &'a [u8],
    /// Its operands.
    pub inputs: &'a [Value],
}

impl<'a> Call<'a> {
    /// A call with no convention, attributes or bundles of its own.
    #[inline]
    pub fn new(function_type: Type, callee: impl Into<Value>, arguments: &'a [Value]) -> Self {
        Self {
            function_type,
            callee: callee.into(),
            arguments,
            calling_convention: CallingConvention::OF_CALLEE,
            attributes: None,
            bundles: &[],
        }
    }
}

impl FunctionBuilder<'_> {
    /// Calls `callee`: a known function with its convention and ABI attributes, and anything else
    /// with the C convention. The result has type `void` if the function's does.
    #[inline]
    pub fn call(
        &mut self,
        function_type: Type,
        callee: impl Into<Value>,
        arguments: &[Value],
    ) -> Result<Value> {
        self.call_with(&Call::new(function_type, callee, arguments))
    }

    /// Calls a function with the type, convention and ABI attributes that it was declared with.
    ///
    /// This reads the type under the module's lock, which [`call`](Self::call) avoids.
    pub fn call_function(&mut self, function: Global, arguments: &[Value]) -> Result<Value> {
        let ty = self.attempt("call", |b| {
            let id = b.cx.global_id(function)?;
            b.cx.in_home_of(id, |module| b.cx.value_type_in(module, id))
        })?;
        self.call(self.cx.handle(ty), function, arguments)
    }

    /// Makes calls take nothing from their callees, for a reader.
    pub(crate) fn keep_calls_as_written(&mut self) {
        self.keeps_calls_as_written = true;
    }

    /// Builds a `call`.
    #[track_caller]
    pub fn call_with(&mut self, call: &Call<'_>) -> Result<Value> {
        self.cx.store.note_caller();
        self.build(Opcode::Call, |b| b.add_call(call, Exits::Call)).map(Value::from)
    }

    /// Calls, then goes to `normal`, or to the pad at `unwind` if the callee throws.
    #[track_caller]
    pub fn invoke(&mut self, call: &Call<'_>, normal: Block, unwind: Block) -> Result<Value> {
        self.cx.store.note_caller();
        self.build(Opcode::Invoke, |b| {
            let (normal, unwind) = (b.block_index(normal)?, b.block_index(unwind)?);
            b.add_call(call, Exits::Invoke { normal, unwind })
        })
        .map(Value::from)
    }

    /// Runs inline assembly that may jump to one of `targets`, as `asm goto` does.
    #[track_caller]
    pub fn call_br(
        &mut self,
        call: &Call<'_>,
        fallthrough: Block,
        targets: &[Block],
    ) -> Result<Value> {
        self.cx.store.note_caller();
        self.build(Opcode::CallBr, |b| {
            let (fallthrough, targets) = (b.block_index(fallthrough)?, &b.labels(targets)?);
            b.add_call(call, Exits::CallBranch { fallthrough, targets })
        })
        .map(Value::from)
    }

    pub(super) fn add_call(
        &mut self,
        call: &Call<'_>,
        exits: Exits<'_>,
    ) -> Result<InstructionIndex> {
        let function_type = self.cx.id(call.function_type)?;
        let (result, parameters, is_variadic) = self.cx.signature(function_type)?;
        let (wanted, given) = (parameters.len(), call.arguments.len());
        self.view().code().check_argument_count(function_type, wanted, is_variadic, given)?;
        let mut arguments = SmallVec::<_, 16>::new();
        for (number, (&argument, &ty)) in call.arguments.iter().zip(parameters).enumerate() {
            let role = format_args!("argument {number}");
            arguments.push(self.operand_of_type(role, argument, Id::from_word(ty))?);
            if matches!(argument, Value::Block(_)) {
                self.view().code().check_argument_type(Id::LABEL)?;
            }
        }
        if given > wanted {
            arguments.extend(self.free_arguments(&call.arguments[wanted..])?);
        }
        let (arguments, mut bundles) = (arguments.as_slice(), BundleList::default());
        for bundle in call.bundles {
            bundles.push(self.cx.intern_name(bundle.tag)?, &self.free_arguments(bundle.inputs)?);
        }
        let (attributes, (callee, _)) =
            (self.cx.id(call.attributes)?, self.view().typed_operand(call.callee)?);
        let abi = Abi { function_type, convention: call.calling_convention.resolved(), attributes };
        let needs_callee =
            !attributes.is_none() && self.view().code().check_call_attributes(abi, arguments)?;
        let (Site { abi, tie }, intrinsic) = if self.keeps_calls_as_written {
            (Site { abi, tie: CalleeTie::empty() }, Id::NONE)
        } else {
            let states_convention = call.calling_convention != CallingConvention::OF_CALLEE;
            self.site_calling(Site::stating(self.cx, abi, states_convention), callee)?
        };
        let parts = CallSite { callee, abi, tie, arguments, bundles: bundles.bundles(), exits };
        self.check_call(&parts, needs_callee)?;
        if !intrinsic.is_none() {
            self.check_intrinsic_call(intrinsic, parts)?;
        }
        self.add(result, Operation::Call(parts))
    }

    /// Few calls have a rule that needs more of their callee than its ABI.
    #[inline]
    pub(super) fn check_call(&self, call: &CallSite<'_>, needs_callee: bool) -> Result<()> {
        self.view().code().check_call(call)?;
        if needs_callee || !call.bundles.is_empty() || call.exits.opcode() == Opcode::CallBr {
            return self.check_against_callee(call);
        }
        Ok(())
    }

    /// A text may declare the callee later, and what a stand-in or a cast leads to is left for
    /// writing to find.
    #[cold]
    fn check_against_callee(&self, call: &CallSite<'_>) -> Result<()> {
        let (cx, code) = (self.cx, self.view().code());
        let function = match call.callee.as_node() {
            _ if self.keeps_calls_as_written || code.is_stand_in(call.callee) => return Ok(()),
            Some(id) if cx.node(id).tag() == Tag::Global => {
                let copy = |module: &mut ModuleData| Some(cx.symbol_in(module, id)?.1.clone());
                let Ok(record) = cx.in_home_of(id, copy) else { return Ok(()) };
                record.filter(|record| record.traits.kind == SymbolKind::Function)
            }
            Some(id) if cx.node(id).may_hold_address() => return Ok(()),
            _ => None,
        };
        Called::new(code, call, function.as_ref()).check(call)
    }

    /// Arguments that no parameter gives a type to.
    pub(super) fn free_arguments(&self, arguments: &[Value]) -> Result<SmallVec<Operand, 8>> {
        let checked = arguments.iter().map(|&argument| {
            let (operand, ty) = self.operand(argument)?;
            self.view().code().check_argument_type(ty).map(|()| operand)
        });
        checked.collect()
    }
}
