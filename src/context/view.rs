//! The read-only face of a context, which is all that a callback gets.

use std::fmt;

use super::LlvmContext;
use crate::{
    Constant, ConstantKind, Global, Handle, Metadata, MetadataKind, Result, Symbol, Type, TypeKind,
};

/// Reads a context, but cannot change it or become an owner of it.
///
/// ```compile_fail,E0308
/// let cx = llvm_context::LlvmContext::new();
/// let _ = cx.watch(cx.i8_type(), |view, _| {
///     let _owner: llvm_context::LlvmContext = view.clone();
/// });
/// ```
///
/// Nothing that it reads outlives the callback:
///
/// ```compile_fail,E0521
/// let cx = llvm_context::LlvmContext::new();
/// let global = cx.module(cx.add_module("demo")).unwrap().reserve("g", 0).unwrap();
/// let mut names: Vec<&[u8]> = Vec::new();
/// let _ = cx.watch(global, move |view, _| names.push(view.symbol(global).unwrap().name));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ContextView<'a>(&'a LlvmContext);

impl<'a> ContextView<'a> {
    pub(super) fn new(cx: &'a LlvmContext) -> Self {
        Self(cx)
    }

    /// As [`LlvmContext::display`].
    pub fn display<H: Handle>(self, handle: H) -> impl fmt::Display + 'a {
        self.0.display(handle)
    }

    /// As [`LlvmContext::type_of`].
    pub fn type_of(self, constant: impl Into<Constant>) -> Result<Type> {
        self.0.type_of(constant)
    }

    /// As [`LlvmContext::type_kind`].
    pub fn type_kind(self, ty: Type) -> Result<TypeKind<'a>> {
        self.0.type_kind(ty)
    }

    /// As [`LlvmContext::constant_kind`].
    pub fn constant_kind(self, constant: Constant) -> Result<ConstantKind<'a>> {
        self.0.constant_kind(constant)
    }

    /// As [`LlvmContext::metadata_kind`].
    pub fn metadata_kind(self, metadata: Metadata) -> Result<MetadataKind<'a>> {
        self.0.metadata_kind(metadata)
    }

    /// As [`LlvmContext::symbol`].
    pub fn symbol(self, global: Global) -> Result<Symbol<'a>> {
        self.0.symbol(global)
    }
}
