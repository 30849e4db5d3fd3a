//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::call_abi::Site;
use super::{FunctionBuilder, invalid};
use crate::constants::asm_constraints::Role;
use crate::error::{ErrorKind, Result};
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{
    Abi, Block, BundleList, CallSite, CalleeTie, Exits, InstructionIndex, Operand, Operation, Value,
};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::handles::{AttributeList, Global, Type};
use crate::ir::opcode::Opcode;
use crate::store::Id;
use crate::verify::Class;
use crate::verify::check_attributes_fit;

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
        if given < wanted || (given > wanted && !is_variadic) {
            let ty = self.cx.type_name(function_type);
            return Err(ErrorKind::WrongArgumentCount { ty, expected: wanted, found: given }.into());
        }
        let mut arguments = SmallVec::<_, 16>::new();
        for (number, (&argument, &ty)) in call.arguments.iter().zip(parameters).enumerate() {
            let role = format_args!("argument {number}");
            arguments.push(self.operand_of_type(role, argument, Id::from_word(ty))?);
            if matches!(argument, Value::Block(_)) {
                return Err(self.label_as_argument());
            }
        }
        if given > wanted {
            arguments.extend(self.free_arguments(&call.arguments[wanted..])?);
        }
        let (arguments, mut bundles) = (arguments.as_slice(), BundleList::default());
        for bundle in call.bundles {
            bundles.push(self.cx.intern_name(bundle.tag)?, &self.free_arguments(bundle.inputs)?);
        }
        let attributes = match call.attributes {
            Some(list) => self.attributes_for(list, result, arguments)?,
            None => Id::NONE,
        };
        let callee = self.callee(call.callee, function_type, attributes, exits)?;

        let abi = Abi { function_type, convention: call.calling_convention.resolved(), attributes };
        let (Site { abi, tie }, intrinsic) = if self.keeps_calls_as_written {
            (Site { abi, tie: CalleeTie::empty() }, Id::NONE)
        } else {
            let states_convention = call.calling_convention != CallingConvention::OF_CALLEE;
            self.site_calling(Site::stating(self.cx, abi, states_convention), callee)?
        };
        let parts = CallSite { callee, abi, tie, arguments, bundles: bundles.bundles(), exits };
        if !intrinsic.is_none() {
            self.check_intrinsic_call(intrinsic, parts)?;
        }
        self.add(result, Operation::Call(parts))
    }

    /// Checks what the constraints ask of a call site, beyond its type.
    #[cold]
    fn check_asm_operands(&self, asm: Id, attributes: Id, jumps: usize) -> Result<()> {
        let (constraints, sets) =
            (self.cx.asm_constraints(asm), self.cx.attribute_sets_of(attributes));
        let labels = constraints.iter().filter(|it| it.role == Role::Label).count();
        if labels != jumps {
            return Err(invalid(format!(
                "the assembly has {labels} label constraints for {jumps} targets"
            )));
        }
        for (number, constraint) in constraints.iter().filter(|it| it.is_argument()).enumerate() {
            let attributes = self.cx.attributes_of(sets.parameter_id(number));
            if attributes.contains(AttributeKind::ElementType) != constraint.is_indirect {
                return Err(invalid(format!(
                    "argument {number} must have `elementtype` if, and only if, its constraint is indirect"
                )));
            }
        }
        Ok(())
    }

    fn attributes_for(&self, list: AttributeList, result: Id, arguments: &[Operand]) -> Result<Id> {
        let list = self.cx.id(list)?;
        let sets = self.cx.attribute_sets_of(list);
        if sets.parameter_count() > arguments.len() {
            return Err(invalid("it has attributes for more arguments than it passes"));
        }
        check_attributes_fit(self.cx, sets.result_id(), result)?;
        for (number, &argument) in arguments.iter().enumerate() {
            check_attributes_fit(
                self.cx,
                sets.parameter_id(number),
                self.view().type_id(argument),
            )?;
        }
        Ok(list)
    }

    /// Checks a callee against the rest of its call site.
    #[inline]
    pub(super) fn callee(
        &self,
        callee: Value,
        function_type: Id,
        attributes: Id,
        exits: Exits<'_>,
    ) -> Result<Operand> {
        let jumps = match exits {
            Exits::CallBranch { targets, .. } => Some(targets.len()),
            Exits::Call | Exits::Invoke { .. } => None,
        };
        let (operand, ty) = self.view().typed_operand(callee)?;
        self.typing().require("the callee", ty, Class::Pointer)?;
        match (operand.as_constant(), operand.as_node().and_then(|id| self.cx.inline_asm_type(id)))
        {
            (_, Some(declared)) if declared != function_type => {
                return Err(self.cx.type_mismatch("the inline assembly", function_type, declared));
            }
            (Some(asm), Some(_)) => self.check_asm_operands(asm, attributes, jumps.unwrap_or(0))?,
            _ if jumps.is_some() && !self.view().is_intrinsic(operand) => {
                return Err(invalid("the callee must be inline assembly or an intrinsic"));
            }
            (None, _) => self.check_indirect_call(function_type)?,
            _ => {}
        }
        Ok(operand)
    }

    fn check_indirect_call(&self, function_type: Id) -> Result<()> {
        let (result, parameters, _) = self.cx.signature(function_type)?;
        let is_special = |ty: &u32| matches!(Id::from_word(*ty), Id::METADATA | Id::TOKEN);
        if matches!(result, Id::TOKEN | Id::X86_AMX) || parameters.iter().any(is_special) {
            return Err(self.cx.unsuitable_type("the callee of an indirect call", function_type));
        }
        Ok(())
    }

    /// Arguments that no parameter gives a type to.
    pub(super) fn free_arguments(&self, arguments: &[Value]) -> Result<SmallVec<Operand, 8>> {
        let checked = arguments.iter().map(|&argument| match self.operand(argument)? {
            (_, Id::LABEL) => Err(self.label_as_argument()),
            (_, Id::VOID) => Err(self.cx.unsuitable_type("an argument", Id::VOID)),
            (operand, _) => Ok(operand),
        });
        checked.collect()
    }

    fn label_as_argument(&self) -> crate::error::Error {
        self.typing().wrong_type("an argument", "a value other than a block", Id::LABEL)
    }
}
