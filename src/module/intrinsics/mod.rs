//! Declaring intrinsics, with the names and attributes that LLVM gives them.

mod mangling;

use smallvec::SmallVec;

use super::{AttributeSetBuilder, ModuleRef, Symbol};
use crate::ir::intrinsic::old_forms::may_be_retired;
use crate::ir::intrinsic::{INTRINSIC_PREFIX, Intrinsic, TableAttribute};
use crate::store::Id;
use crate::verify::intrinsics::{Form, Matched, Use, identify};
use crate::{Attribute, AttributeKind, Error, ErrorKind, Global, LlvmContext, Result, Type};

/// What the declaration of an intrinsic holds.
#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub(crate) name: Id,
    pub(crate) function_type: Id,
    pub(crate) attributes: Id,
    /// Whether LLVM ignores a number after the name, so that one can be added if an old form, or a
    /// struct of the same name, has taken it.
    can_be_numbered: bool,
    /// Whether two types can give this name, as two structs of one name do.
    pub(crate) is_ambiguous: bool,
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
        while declaration.can_be_numbered && declared.as_ref().is_err_and(is_taken) {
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
        match identify(self, written, function_type)? {
            Some((intrinsic, Form::Current)) => {
                self.declaration_of(intrinsic, Use::of_type(self, function_type)?)
            }
            None if !may_be_retired(stem) => Err(unknown_intrinsic(&String::from_utf8_lossy(stem))),
            _ => {
                let (attributes, can_be_numbered, is_ambiguous) = (Id::NONE, true, true);
                Ok(Declaration { name, function_type, attributes, can_be_numbered, is_ambiguous })
            }
        }
    }

    /// The attributes that LLVM puts in place of a function's own, if it knows the function.
    #[inline]
    pub(crate) fn attributes_of_intrinsic(&self, name: &[u8], ty: Id) -> Result<Option<Id>> {
        match name.starts_with(INTRINSIC_PREFIX).then(|| identify(self, name, ty)) {
            Some(Ok(Some((intrinsic, Form::Current)))) => {
                self.table_attributes(intrinsic, ty).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn declaration_of(&self, intrinsic: Intrinsic, used: Use) -> Result<Declaration> {
        let Matched { result, variadic_after, slots } = used.matched(self, intrinsic)?;
        let parameters: SmallVec<_, 8> =
            used.parameters.iter().map(|&ty| self.handle(ty)).collect();
        let function_type = self.id(match variadic_after {
            Some(fixed) => {
                self.variadic_function_type(self.handle(result), &parameters[..fixed])?
            }
            None => self.function_type(self.handle(result), &parameters)?,
        })?;
        let mangled = mangling::mangle(self, intrinsic.name, &slots)?;
        Ok(Declaration {
            name: self.intern_name(&mangled.name)?,
            function_type,
            attributes: self.table_attributes(intrinsic, function_type)?,
            can_be_numbered: !slots.is_empty(),
            is_ambiguous: mangled.names_a_struct,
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
