//! Inline assembly: a value of type `ptr` that can only be called.

use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::asm_constraints::{Constraint, parse_constraints};
use crate::ir::asm_flags::AsmFlags;
use crate::ir::handles::{Constant, Type};
use crate::ir::node::{Assembly, StructShape};
use crate::store::Id;

/// A piece of inline assembly.
#[derive(Clone, Copy, Debug)]
pub struct InlineAsm<'a> {
    /// The type that it must be called with.
    pub function_type: Type,
    /// The instructions, in which `$0` is the first operand.
    pub template: &'a [u8],
    /// One constraint for each output, input, label and clobber, with commas between.
    pub constraints: &'a [u8],
    /// The optional words.
    pub flags: AsmFlags,
}

impl LlvmContext {
    /// Inline assembly, to use as a callee. The constraints must agree with the function type.
    ///
    /// ```
    /// use llvm_context::{AsmFlags, LlvmContext};
    ///
    /// let cx = LlvmContext::new();
    /// let ty = cx.function_type(cx.i32_type(), &[cx.i32_type()])?;
    /// cx.inline_asm(ty, "bswap $0", "=r,0", AsmFlags::empty())?;
    /// assert!(cx.inline_asm(ty, "bswap $0", "=r", AsmFlags::empty()).is_err());
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn inline_asm(
        &self,
        function_type: Type,
        template: impl AsRef<[u8]>,
        constraints: impl AsRef<[u8]>,
        flags: AsmFlags,
    ) -> Result<Constant> {
        self.store.note_caller();
        let (ty, constraints) = (self.id(function_type)?, constraints.as_ref());
        let assembly = Assembly {
            function_type: ty,
            template: self.intern_name(template.as_ref())?,
            constraints: self.intern_name(constraints)?,
            flags: flags & AsmFlags::all(),
        };
        let check = move || self.check_constraints(ty, constraints).map(|()| None);
        Ok(self.handle(self.intern_unless(assembly.key(), check)?))
    }

    /// The value of `id`, if it is inline assembly.
    pub(crate) fn inline_asm_value(&self, id: Id) -> Option<InlineAsm<'_>> {
        let Assembly { function_type, template, constraints, flags } = self.read(id)?;
        Some(InlineAsm {
            function_type: self.handle(function_type),
            template: self.name(template),
            constraints: self.name(constraints),
            flags,
        })
    }

    fn check_constraints(&self, ty: Id, text: &[u8]) -> Result<()> {
        let Some((result, parameters, false)) = self.function_shape(ty) else {
            return Err(self.unsuitable_type("inline assembly", ty));
        };
        let constraints = parse_constraints(text)
            .map_err(|(index, reason)| ErrorKind::InvalidAsmConstraint { index, reason })?;
        let count = |is: fn(&Constraint) -> bool| constraints.iter().filter(|it| is(it)).count();
        let is_struct = self.read::<StructShape>(result).is_some();
        let results = count(Constraint::is_result);
        let result_fits = match results {
            0 => result == Id::VOID,
            1 => !is_struct,
            _ => self.struct_fields(result).is_some_and(|fields| fields.len() == results),
        };
        if !result_fits {
            let place = format!("the result of inline assembly with {results} direct outputs");
            return Err(self.unsuitable_type(place, result));
        }
        let arguments = count(Constraint::is_argument);
        self.check_count(ty, "input constraints", parameters.len() as u64, arguments)
    }
}
