//! Declaring intrinsics, with the names and attributes that LLVM gives them.

mod mangling;
mod matching;

use smallvec::SmallVec;

use self::matching::{Matched, Use};
use super::{AttributeSetBuilder, ModuleRef, Symbol};
use crate::ir::intrinsic::old_forms::{OldForm, may_be_retired, old_form};
use crate::ir::intrinsic::{INTRINSIC_PREFIX, Intrinsic, TableAttribute};
use crate::store::Id;
use crate::{Attribute, AttributeKind, Error, ErrorKind, Global, LlvmContext, Result, Type};

/// What the declaration of an intrinsic holds.
#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub(crate) name: Id,
    pub(crate) function_type: Id,
    pub(crate) attributes: Id,
    /// Whether a declaration of another type may rightly have the same name.
    pub(crate) may_share_name: bool,
}

impl ModuleRef<'_> {
    /// The intrinsic `name` at `function_type`, which is declared, with LLVM's attributes, if the
    /// module lacks it. `name` has no types in it, and need not start with `llvm.`.
    ///
    /// [`FunctionBuilder::intrinsic`](crate::FunctionBuilder::intrinsic) declares and calls in one
    /// step. Use this for an `invoke`, or for a call with attributes or bundles.
    #[track_caller]
    pub fn declare_intrinsic(&self, name: &str, function_type: Type) -> Result<Global> {
        let _caller = self.cx.store.caller_scope();
        let used = Use::of_type(self.cx, self.cx.id(function_type)?)?;
        self.declare(self.cx.declaration_of(intrinsic_named(name)?, used)?, 0)
    }

    pub(crate) fn declare(&self, declaration: Declaration, address_space: u32) -> Result<Global> {
        let (cx, name) = (self.cx, self.cx.name(declaration.name));
        let symbol = Symbol {
            address_space,
            attributes: cx.handle(declaration.attributes),
            ..Symbol::function(name, cx.handle(declaration.function_type))
        };
        let is_taken = |error: &Error| matches!(error.kind(), ErrorKind::ConflictingSymbol { .. });
        let (mut declared, mut number) = (self.get_or_declare(&symbol), 0);
        while declaration.may_share_name && declared.as_ref().is_err_and(is_taken) {
            number += 1;
            let name = [name, format!(".{number}").as_bytes()].concat();
            declared = self.get_or_declare(&Symbol { name: &name, ..symbol });
        }
        declared
    }
}

impl LlvmContext {
    /// What to declare for a call with these types. The result's is worked out if it is absent.
    pub(crate) fn declaration_for_call(
        &self,
        name: &str,
        result: Option<Id>,
        arguments: &[Id],
    ) -> Result<Declaration> {
        let used = Use { result, parameters: arguments.into(), is_variadic: None };
        self.declaration_of(intrinsic_named(name)?, used)
    }

    /// What to declare for a text that calls the function `name` and does not declare it.
    pub(crate) fn implied_declaration(&self, name: Id, function_type: Id) -> Result<Declaration> {
        let written = self.name(name);
        let stem = written.strip_prefix(INTRINSIC_PREFIX).unwrap_or(written);
        match Intrinsic::of_function(written) {
            Some(intrinsic) if self.is_current_form(intrinsic, function_type)? => {
                self.declaration_of(intrinsic, Use::of_type(self, function_type)?)
            }
            None if !may_be_retired(stem) => Err(unknown_intrinsic(&String::from_utf8_lossy(stem))),
            _ => {
                Ok(Declaration { name, function_type, attributes: Id::NONE, may_share_name: true })
            }
        }
    }

    /// The attributes that LLVM puts in place of a function's own, if it knows the function.
    pub(crate) fn attributes_of_intrinsic(&self, name: &[u8], ty: Id) -> Result<Option<Id>> {
        let known = Intrinsic::of_function(name);
        let known = known.filter(|it| self.is_current_form(*it, ty).unwrap_or(false));
        known.map(|intrinsic| self.table_attributes(intrinsic, ty)).transpose()
    }

    /// True for a type that `intrinsic` has, false for one that LLVM upgrades, and else an error.
    pub(crate) fn is_current_form(&self, intrinsic: Intrinsic, function_type: Id) -> Result<bool> {
        let mut used = Use::of_type(self, function_type)?;
        let Err(mismatch) = used.matched(self, intrinsic) else { return Ok(true) };
        match old_form(intrinsic.name, used.parameters.len()) {
            Some(OldForm::Other) => return Ok(false),
            Some(OldForm::WithParameter(position)) => drop(used.parameters.remove(position)),
            // Several results could once come in a named or a packed struct.
            None => match used.result.and_then(|result| self.struct_fields(result)) {
                Some(fields) => used.result = Some(self.struct_type_id(fields, false)?),
                None => return Err(mismatch),
            },
        }
        used.matched(self, intrinsic).map(|_| false)
    }

    fn declaration_of(&self, intrinsic: Intrinsic, used: Use) -> Result<Declaration> {
        let Matched { function_type, slots } = used.matched(self, intrinsic)?;
        let mangled = mangling::mangle(self, intrinsic.name, &slots)?;
        Ok(Declaration {
            name: self.intern_name(&mangled.name)?,
            function_type,
            attributes: self.table_attributes(intrinsic, function_type)?,
            may_share_name: mangled.names_a_struct,
        })
    }

    fn table_attributes(&self, intrinsic: Intrinsic, function_type: Id) -> Result<Id> {
        let Use { result, parameters, .. } = Use::of_type(self, function_type)?;
        let types = [function_type].into_iter().chain(result).chain(parameters);
        let mut sets = SmallVec::<_, 8>::new();
        for (attributes, ty) in intrinsic.attributes().zip(types) {
            let mut set = AttributeSetBuilder::default();
            for attribute in attributes {
                if let Some(attribute) = self.table_attribute(attribute, ty)? {
                    set.add(self, &attribute)?;
                }
            }
            sets.push(if set.is_empty() { None } else { self.handle(set.intern(self)?) });
        }
        self.id(self.attribute_list(sets[0], sets[1], &sets[2..])?)
    }

    /// `None` if the attribute says nothing of a value of type `ty`.
    fn table_attribute(
        &self,
        (kind, numbers): TableAttribute,
        ty: Id,
    ) -> Result<Option<Attribute<'static>>> {
        if kind != AttributeKind::Range {
            return Ok(Attribute::flag(kind).or_else(|| Attribute::packed(kind, numbers[0] as u64)));
        }
        let Some(width) = self.scalar_type(ty).int_width() else { return Ok(None) };
        let spare = 64u32.saturating_sub(width);
        let [start, end] = numbers.map(|bound| self.signed_int_id(width, bound << spare >> spare));
        let (start, end) = (self.handle(start?), self.handle(end?));
        Ok((start != end).then_some(Attribute::Range { start, end }))
    }
}

fn intrinsic_named(name: &str) -> Result<Intrinsic> {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    Intrinsic::named(name.as_bytes()).ok_or_else(|| unknown_intrinsic(name))
}

#[cold]
fn unknown_intrinsic(name: &str) -> Error {
    let nearest = Intrinsic::nearest_to(name).map(|nearest| format!("llvm.{nearest}"));
    ErrorKind::UnknownIntrinsic { name: format!("llvm.{name}"), nearest }.into()
}
