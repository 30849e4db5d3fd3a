//! Building and reading debug nodes, as the table in `ir::debug` describes them.

mod builder;
mod integer;
mod value;
mod view;

pub use builder::DebugNodeBuilder;
pub(crate) use builder::without_trailing_zeros;
pub use value::DebugValue;
pub use view::DebugNode;

use crate::ir::debug::expression;
use crate::ir::node::{LineAndColumn, ShortLocation, intern_debug_expression, location_field};
use crate::store::Id;
use crate::verify::{field_takes, is_declared_subprogram};
use crate::{DebugField, DebugKind, ErrorKind, LlvmContext, Metadata, Result};

/// # Debug nodes
impl LlvmContext {
    /// Starts a debug node of any kind. Fields that are not set keep LLVM's defaults.
    ///
    /// ```
    /// use llvm_context::{DebugField, DebugKind, LlvmContext, dwarf};
    ///
    /// let cx = LlvmContext::new();
    /// let int = cx
    ///     .debug_node(DebugKind::BasicType)
    ///     .set(DebugField::Name, "int")?
    ///     .set(DebugField::Size, 32)?
    ///     .set(DebugField::Encoding, dwarf::DW_ATE_signed)?
    ///     .build()?;
    /// assert_eq!(cx.debug_kind(int)?, Some(DebugKind::BasicType));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[inline(always)]
    pub fn debug_node(&self, kind: DebugKind) -> DebugNodeBuilder<'_> {
        DebugNodeBuilder::new(self, kind)
    }

    /// Starts a debug node as a copy of `node`, which stays as it is.
    ///
    /// Expressions have no fields to edit, and are refused like all that is not a debug node.
    pub fn edit_debug_node(&self, node: Metadata) -> Result<DebugNodeBuilder<'_>> {
        let node = self.node(self.id(node)?);
        let kind = DebugKind::of(node.tag()).filter(|kind| *kind != DebugKind::Expression);
        Ok(DebugNodeBuilder::copy_of(self, kind.ok_or(ErrorKind::NotADebugNode)?, node))
    }

    /// A `DILocation`: the same node that [`debug_node`](Self::debug_node) gives, by a shorter path.
    ///
    /// `scope` is a subprogram or a lexical block, and `column` is at most 65,535.
    #[inline(always)]
    #[track_caller]
    pub fn debug_location(
        &self,
        line: u32,
        column: u32,
        scope: Metadata,
        inlined_at: Option<Metadata>,
    ) -> Result<Metadata> {
        self.store.note_caller();
        let in_full = move || self.location_in_full(line, column, scope, inlined_at);
        let Some(position) = LineAndColumn::new(line, column) else { return in_full() };

        // A location that exists has passed the checks on its operands.
        let (scope, caller) = (self.id(scope)?, self.id(inlined_at)?);
        let location = ShortLocation { scope, position };
        let check = move || {
            let fits = field_takes(self, const { location_field(DebugField::Scope) }, scope)
                && (caller.is_none()
                    || field_takes(self, const { location_field(DebugField::InlinedAt) }, caller));
            let fits = fits && !is_declared_subprogram(self, scope);
            if fits { Ok(None) } else { self.id(in_full()?).map(Some) }
        };
        Ok(self.handle(match caller {
            Id::NONE => self.intern_unless(location.key(), check)?,
            _ => self.intern_unless(location.inlined_key(caller), check)?,
        }))
    }

    #[cold]
    fn location_in_full(
        &self,
        line: u32,
        column: u32,
        scope: Metadata,
        inlined_at: Option<Metadata>,
    ) -> Result<Metadata> {
        self.debug_node(DebugKind::Location)
            .set(DebugField::Line, line)?
            .set(DebugField::Column, column)?
            .set(DebugField::Scope, scope)?
            .set(DebugField::InlinedAt, inlined_at)?
            .build()
    }

    /// A `DIExpression`: operations from [`dwarf`](crate::dwarf), each followed by its arguments.
    ///
    /// A list that LLVM would reject, such as one that lacks an argument, is an error.
    ///
    /// ```
    /// use llvm_context::{LlvmContext, dwarf};
    ///
    /// let cx = LlvmContext::new();
    /// let field = cx.debug_expression(&[dwarf::DW_OP_plus_uconst, 8])?;
    /// assert_ne!(field, cx.debug_expression(&[])?);
    /// assert!(cx.debug_expression(&[dwarf::DW_OP_plus_uconst]).is_err());
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn debug_expression(&self, elements: &[u64]) -> Result<Metadata> {
        self.store.note_caller();
        if !elements.is_empty() && !expression::is_well_formed(elements) {
            return Err(ErrorKind::MalformedDebugExpression.into());
        }
        Ok(self.handle(self.intern_expression(elements)?))
    }

    #[inline]
    pub(crate) fn intern_expression(&self, elements: &[u64]) -> Result<Id> {
        Ok(intern_debug_expression(&self.store, elements)?)
    }

    /// Which debug node this is. Other metadata, and a reserved node that is not filled, give `None`.
    #[inline]
    pub fn debug_kind(&self, metadata: Metadata) -> Result<Option<DebugKind>> {
        Ok(DebugKind::of(self.node(self.id(metadata)?).tag()))
    }
}
