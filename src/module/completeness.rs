//! The rules that hold only for a finished module, since its parts may be built in any order.

use ahash::RandomState;
use hashbrown::HashMap;

use super::check::invalid_symbol;
use super::{ModuleSnapshot, SymbolEntry};
use crate::ir::node::{Aggregate, Uniform};
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{
    Attribute, AttributeArgument, AttributeKind, DllStorage, Error, Global, Linkage, NodeKind,
    SymbolKind,
};

impl ModuleSnapshot<'_> {
    /// The first symbol that fails the check, and why.
    pub(crate) fn flawed_symbol(&self) -> Option<(Global, Error)> {
        let flaw = self.all_symbols().find_map(|entry| Some((entry, self.flaw(entry)?)));
        let Some((entry, reason)) = flaw.or_else(|| self.flawed_alias()) else {
            return self.contradiction.as_ref().and_then(|it| it.explain(self));
        };
        Some((entry.global(), invalid_symbol(entry.name(), reason)))
    }

    fn flaw(&self, entry: SymbolEntry<'_>) -> Option<&'static str> {
        let (cx, record) = (self.context(), entry.record);
        let (kind, linkage) = (record.traits.kind, record.traits.linkage);
        if kind == SymbolKind::Function
            && let Some(flaw) = function_flaw(entry)
        {
            return Some(flaw);
        }
        if record.is_declaration() {
            return Some(if matches!(kind, SymbolKind::Alias | SymbolKind::IFunc) {
                "an alias or ifunc needs a target"
            } else if !matches!(linkage, Linkage::External | Linkage::ExternWeak) {
                "it is never defined, so its linkage must be `external` or `extern_weak`"
            } else if !record.comdat.is_none() {
                "it is never defined, so it cannot be in a comdat"
            } else if record.rare.as_ref().is_some_and(|rare| !rare.personality.is_none()) {
                "it has no body, so it cannot have a personality"
            } else {
                return None;
            });
        }
        let is_elsewhere = linkage == Linkage::AvailableExternally;
        let is_zero = || cx.uniform_of(cx.current_id(record.initializer)) == Some(Uniform::Zero);
        Some(if linkage == Linkage::ExternWeak {
            "a definition cannot have `extern_weak` linkage"
        } else if record.traits.dll_storage == DllStorage::Import && !is_elsewhere {
            "a definition can be `dllimport` only if it is `available_externally`"
        } else if is_elsewhere && !record.comdat.is_none() {
            "an `available_externally` symbol cannot be in a comdat"
        } else if kind == SymbolKind::Variable && !cx.is_sized(record.value_type) {
            "a variable with an initializer needs a type that has a size"
        } else if linkage == Linkage::Appending && cx.array_shape(record.value_type).is_none() {
            "an `appending` variable must be an array"
        } else if kind == SymbolKind::Variable
            && let Some(flaw) = self.linker_list_flaw(entry)
        {
            flaw
        } else if linkage == Linkage::Common
            && (record.traits.is_constant || !record.comdat.is_none() || !is_zero())
        {
            "a `common` variable must be zero, writable and in no comdat"
        } else if kind == SymbolKind::IFunc && !self.can_resolve(record.initializer) {
            "its resolver must be a function that is defined here and returns a pointer"
        } else {
            return None;
        })
    }

    /// The flaw of a variable that is one of the lists that the linker joins.
    fn linker_list_flaw(&self, variable: SymbolEntry<'_>) -> Option<&'static str> {
        let (cx, record) = (self.context(), variable.record);
        let is_pointer = |ty: &u32| Id::from_word(*ty).address_space().is_some();
        let element = || cx.array_shape(record.value_type).map(|(element, _)| element);
        let is_named_global = |entry: &u32| {
            let global = cx.base_of_address(Id::from_word(*entry));
            // Another module's global gets a better message when the module is written.
            cx.node(global).tag() == Tag::Global
                && self.entry_by_id(global).is_none_or(|entry| !entry.record.name.is_none())
        };
        let (is_well_formed, flaw) = match variable.name() {
            b"llvm.used" | b"llvm.compiler.used" => {
                let list = cx.read::<Aggregate>(record.initializer);
                let is_listed = element().is_some_and(|ty| is_pointer(&ty.word()))
                    && list.is_some_and(|list| list.elements.iter().all(is_named_global));
                (is_listed, "it must list pointers to globals that have names")
            }
            b"llvm.global_ctors" | b"llvm.global_dtors" => {
                let is_entry = |fields: &[u32]| match fields {
                    [priority, function, data] => {
                        Id::from_word(*priority).int_width() == Some(32)
                            && is_pointer(function)
                            && is_pointer(data)
                    }
                    _ => false,
                };
                let fields = element().and_then(|ty| cx.struct_fields(ty));
                (fields.is_some_and(is_entry), "its elements must be `{ i32, ptr, ptr }`")
            }
            _ => return None,
        };
        if record.traits.linkage != Linkage::Appending {
            return Some("it needs `appending` linkage");
        }
        (!is_well_formed).then_some(flaw)
    }

    /// A resolver that is reached through an alias or an expression is not judged.
    fn can_resolve(&self, resolver: Id) -> bool {
        let cx = self.context();
        let Some(entry) = self.entry_if_global(cx.current_id(resolver)) else {
            return cx.node(resolver).may_hold_address();
        };
        let result = cx.function_shape(entry.record.value_type).map(|(result, ..)| result);
        entry.kind() == SymbolKind::Alias
            || entry.record.body.is_some()
                && entry.record.traits.linkage != Linkage::AvailableExternally
                && result.is_some_and(|ty| ty.address_space().is_some())
    }

    /// One depth-first walk serves every alias, so that long chains take linear time.
    fn flawed_alias(&self) -> Option<(SymbolEntry<'_>, &'static str)> {
        let cx = self.context();
        let mut is_finished = HashMap::<Id, bool, RandomState>::default();
        for alias in self.symbols(SymbolKind::Alias) {
            let refuse = |reason| Some((alias, reason));
            let is_elsewhere = |entry: SymbolEntry<'_>| {
                entry.record.traits.linkage == Linkage::AvailableExternally
            };
            let aliasee = cx.current_id(alias.record.initializer);
            if !matches!(cx.node(aliasee).tag().kind(), NodeKind::Global | NodeKind::Expression) {
                return refuse("an aliasee must be a global or a constant expression");
            }
            if is_elsewhere(alias) && !self.entry_if_global(aliasee).is_some_and(is_elsewhere) {
                return refuse(
                    "it is `available_externally`, so its aliasee must be a global that is too",
                );
            }
            let mut pending = vec![(aliasee, false)];
            while let Some((id, is_leaving)) = pending.pop() {
                if is_leaving {
                    is_finished.insert(id, true);
                    continue;
                }
                let target = self.entry_if_global(id);
                if let Some(target) = target {
                    if target.is_declaration() || is_elsewhere(target) && !is_elsewhere(alias) {
                        return refuse("an alias must lead to a definition");
                    } else if target.kind() != SymbolKind::Alias {
                        continue;
                    } else if target.record.traits.linkage.is_interposable() {
                        return refuse("an alias cannot lead through one that may be interposed");
                    }
                } else if cx.node(id).tag().kind() != NodeKind::Expression {
                    continue;
                }
                match is_finished.try_insert(id, false) {
                    Ok(_) => pending.push((id, true)),
                    Err(known) if *known.entry.get() => continue,
                    Err(_) => return refuse("it leads to a cycle of aliases"),
                }
                let enter = |operand| (cx.current_id(operand), false);
                match target {
                    Some(target) => pending.push(enter(target.record.initializer)),
                    None => pending.extend(cx.node(id).references().map(|(_, id)| enter(id))),
                }
            }
        }
        None
    }
}

fn function_flaw(function: SymbolEntry<'_>) -> Option<&'static str> {
    let (cx, record) = (function.cx, function.record);
    let (result, parameters, _) = cx.function_shape(record.value_type)?;
    let parameters = || parameters.iter().map(|ty| Id::from_word(*ty));
    let is_special = |ty| matches!(ty, Id::METADATA | Id::TOKEN | Id::X86_AMX);
    let is_intrinsic = function.name().starts_with(b"llvm.");
    let has_personality = record.rare.as_ref().is_some_and(|rare| !rare.personality.is_none());
    let sets = cx.attribute_sets_of(record.attributes);
    let parameter_flaw = |(index, ty)| {
        use AttributeKind::*;
        let attributes = cx.attributes_of(sets.parameter_id(index));
        let are_vectors = || [ty, result].iter().all(|ty| cx.vector_shape(*ty).is_some());
        if attributes.contains(Returned) && ty != result && !are_vectors() {
            return Some("a `returned` parameter must have the type of the result");
        }
        let is_passed_in_memory =
            [ByVal, ByRef, InAlloca].iter().any(|kind| attributes.contains(*kind));
        let is_unsized = |attribute: Attribute<'_>| match attribute.argument() {
            AttributeArgument::Type(ty) => cx.id(ty).is_ok_and(|ty| !cx.is_sized(ty)),
            _ => false,
        };
        (is_passed_in_memory && attributes.with_kinds().any(is_unsized))
            .then_some("what a parameter passes in memory needs a type that has a size")
    };
    Some(if is_intrinsic && record.body.is_some() {
        "a function whose name starts with `llvm.` cannot have a body"
    } else if !is_intrinsic && parameters().chain([result]).any(is_special) {
        "only an intrinsic can take or return `metadata`, `token` or `x86_amx`"
    } else if parameters().any(|ty| ty.is_node() && cx.is_opaque_struct(ty)) {
        "a parameter cannot be an opaque struct"
    } else if let Some(flaw) = parameters().enumerate().find_map(parameter_flaw) {
        flaw
    } else if !has_personality && function.body_data()?.exception_handling().is_some() {
        "it handles exceptions, so it needs a personality"
    } else {
        return None;
    })
}
