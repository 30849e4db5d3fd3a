//! `call`, `invoke` and `callbr`.

use std::ops::Range;

use super::builder::Head;
use super::call_abi::{Abi, Site};
use super::intrinsics::IntrinsicCall;
use super::type_rules::Class;
use super::{FunctionBuilder, invalid};
use crate::constants::asm_constraints::Role;
use crate::error::{ErrorKind, Result};
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{Block, DETAIL_HAS_BUNDLES, Operand, Value};
use crate::ir::calling_convention::CallingConvention;
use crate::ir::handles::{AttributeList, Global, Type};
use crate::ir::opcode::Opcode;
use crate::store::Id;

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
        self.build(Opcode::Call, |b| b.push_call(Opcode::Call, call, &[])).map(Value::from)
    }

    /// Calls, then goes to `normal`, or to the pad at `unwind` if the callee throws.
    #[track_caller]
    pub fn invoke(&mut self, call: &Call<'_>, normal: Block, unwind: Block) -> Result<Value> {
        self.cx.store.note_caller();
        self.build(Opcode::Invoke, |b| b.push_call(Opcode::Invoke, call, &[normal, unwind]))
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
        let blocks = [&[fallthrough], targets].concat();
        self.build(Opcode::CallBr, |b| b.push_call(Opcode::CallBr, call, &blocks)).map(Value::from)
    }

    #[inline]
    pub(super) fn push_call(
        &mut self,
        opcode: Opcode,
        call: &Call<'_>,
        blocks: &[Block],
    ) -> Result<Head> {
        let jumps = (opcode == Opcode::CallBr).then(|| blocks.len() - 1);
        let first = self.body.data.words.len();
        let function_type = self.cx.id(call.function_type)?;
        let (result, parameters, is_variadic) = self.cx.signature(function_type)?;
        let (wanted, given) = (parameters.len(), call.arguments.len());
        if given < wanted || (given > wanted && !is_variadic) {
            let ty = self.cx.type_name(function_type);
            return Err(ErrorKind::WrongArgumentCount { ty, expected: wanted, found: given }.into());
        }
        for (number, (&argument, &ty)) in call.arguments.iter().zip(parameters).enumerate() {
            self.push_of_type(format_args!("argument {number}"), argument, Id::from_word(ty))?;
            if matches!(argument, Value::Block(_)) {
                return Err(self.label_as_argument());
            }
        }
        let bundled = call.bundles.iter().flat_map(|bundle| bundle.inputs);
        for &argument in call.arguments[wanted..].iter().chain(bundled) {
            self.push_any_argument(argument)?;
        }
        blocks.iter().try_for_each(|&block| self.push_block(block))?;
        let attributes = match call.attributes {
            Some(list) => self.attributes_for(list, result, first..first + given)?,
            None => Id::NONE,
        };
        let callee = self.callee(call.callee, function_type, attributes, jumps)?;
        self.body.data.words.push(callee.0);

        let convention = call.calling_convention.number() as u16;
        let abi = Abi { function_type, convention, attributes };
        let Site { abi, detail } = if self.keeps_calls_as_written {
            Site { abi, detail: 0 }
        } else {
            let states_convention = call.calling_convention != CallingConvention::OF_CALLEE;
            let site = Site::stating(self.cx, abi, states_convention);
            let (site, name) = self.site_calling(site, callee)?;
            if !name.is_none() {
                let arguments = &self.body.data.words[first..][..given];
                let call = IntrinsicCall { name, function_type, opcode, attributes, arguments };
                self.view().check_intrinsic_call(&call)?;
            }
            site
        };
        let mut head = self.head(result).with_detail(detail);
        head.immediate = abi.convention;
        self.body.data.words.extend([function_type.word(), abi.attributes.word(), given as u32]);
        if !call.bundles.is_empty() {
            head.detail |= DETAIL_HAS_BUNDLES;
            self.body.data.words.push(call.bundles.len() as u32);
            for bundle in call.bundles {
                self.push_id(self.cx.intern_name(bundle.tag)?);
                self.body.data.words.push(bundle.inputs.len() as u32);
            }
        }
        Ok(head)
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

    fn attributes_for(
        &self,
        list: AttributeList,
        result: Id,
        arguments: Range<usize>,
    ) -> Result<Id> {
        let list = self.cx.id(list)?;
        let sets = self.cx.attribute_sets_of(list);
        if sets.parameter_count() > arguments.len() {
            return Err(invalid("it has attributes for more arguments than it passes"));
        }
        self.cx.check_attributes_fit(sets.result_id(), result)?;
        for (number, &word) in self.body.data.words[arguments].iter().enumerate() {
            self.cx.check_attributes_fit(
                sets.parameter_id(number),
                self.view().type_id(Operand(word)),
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
        jumps: Option<usize>,
    ) -> Result<Operand> {
        let (operand, ty) = self.view().typed_operand(callee)?;
        self.require("the callee", ty, Class::Pointer)?;
        match (operand.as_constant(), self.inline_asm_type(operand)) {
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

    /// An argument that no parameter gives a type to.
    pub(super) fn push_any_argument(&mut self, argument: Value) -> Result<()> {
        match self.push(argument)? {
            Id::LABEL => Err(self.label_as_argument()),
            Id::VOID => Err(self.cx.unsuitable_type("an argument", Id::VOID)),
            _ => Ok(()),
        }
    }

    fn label_as_argument(&self) -> crate::error::Error {
        self.wrong_type("an argument", "a value other than a block", Id::LABEL)
    }
}
