//! Variables: values that can be assigned in any block, turned into phis when the body is finished.
//!
//! Reading a variable that its block has not set gives a stand-in, which `phi_placement` resolves
//! once all edges are known.

use ahash::AHashMap;
use smallvec::SmallVec;

use super::FunctionBuilder;
use crate::error::Result;
use crate::ir::body::{
    BlockIndex, InstructionIndex, NameRef, Operand, PerBlock, Place, Value, Variable,
};
use crate::ir::handles::Type;
use crate::store::Id;

#[derive(Default)]
pub(super) struct Variables {
    declared: Vec<VariableData>,
    /// For each block, whether a variable has been used in it.
    is_visited: PerBlock<bool>,
    /// The block that is on its first visit: no other has used a variable since it first did.
    fresh_block: Option<BlockIndex>,
    /// Which of its accesses a variable has in a block. Only a return to a block needs this.
    by_block: AHashMap<(u32, BlockIndex), u32>,
}

pub(super) struct VariableData {
    pub(super) ty: Id,
    pub(super) name: NameRef,
    /// One for each block that uses the variable.
    pub(super) accesses: SmallVec<BlockAccess, 2>,
    /// How many of them are in [`Variables::by_block`].
    indexed: u32,
}

/// What one block does with a variable.
#[derive(Clone, Copy)]
pub(super) struct BlockAccess {
    pub(super) block: BlockIndex,
    /// Stands for the value on entry, or is none if the block assigns before it reads.
    pub(super) stand_in: InstructionIndex,
    latest: Operand,
}

impl FunctionBuilder<'_> {
    /// Declares a variable. Its phis get the name.
    ///
    /// ```
    /// # use llvm_context::*;
    /// # let cx = LlvmContext::new();
    /// # let module = cx.module(cx.add_module("demo"))?;
    /// let int = cx.i32_type();
    /// let function = module.add_function("choose", cx.function_type(int, &[cx.i1_type()])?)?;
    /// let mut b = cx.build_function(function)?;
    /// let (entry, then, join) = (b.add_block("entry")?, b.add_block("then")?, b.add_block("join")?);
    /// let answer = b.variable(int, "answer")?;
    ///
    /// b.position_at_end(entry)?;
    /// b.set_variable(answer, cx.const_int(int, 1)?)?;
    /// b.cond_br(b.argument(0)?, then, join)?;
    /// b.position_at_end(then)?;
    /// b.set_variable(answer, cx.const_int(int, 2)?)?;
    /// b.br(join)?;
    /// b.position_at_end(join)?;
    /// let merged = b.get_variable(answer)?; // phi i32 [ 1, %entry ], [ 2, %then ]
    /// b.ret(merged)?;
    /// module.attach_body(function, b.finish()?)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn variable(&mut self, ty: Type, name: impl AsRef<[u8]>) -> Result<Variable> {
        self.attempt("variable", |b| {
            let ty = b.cx.id(ty)?;
            b.typing().phi("the variable", ty)?;
            let name = b.add_name(name.as_ref())?;
            let variable = VariableData { ty, name, accesses: SmallVec::new(), indexed: 0 };
            b.variables().declared.push(variable);
            Ok(Variable { builder: b.session, index: b.variables().declared.len() as u32 - 1 })
        })
    }

    /// Assigns a variable at the end of the current block.
    ///
    /// An assignment is not a use: editing does not follow it, and finishing fails if the value
    /// was erased in between.
    pub fn set_variable(&mut self, variable: Variable, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        self.attempt("set_variable", |b| {
            let ((variable, ty), block) = (b.variable_here(variable)?, b.block);
            let latest = b.operand_of_type("the value", value, ty)?;
            let variables = b.variables();
            match variables.access(variable, block) {
                Some(access) => access.latest = latest,
                None => variables.add_access(
                    variable,
                    BlockAccess { block, stand_in: InstructionIndex::NONE, latest },
                ),
            }
            Ok(())
        })
    }

    /// What a variable holds at the end of the current block: `undef` on a path that never set it.
    /// A block that cannot be reached sees only its own assignments.
    pub fn get_variable(&mut self, variable: Variable) -> Result<Value> {
        self.attempt("get_variable", |b| {
            let ((variable, ty), block) = (b.variable_here(variable)?, b.block);
            if let Some(&mut BlockAccess { latest, .. }) = b.variables().access(variable, block) {
                return Ok(b.view().value(latest));
            }
            let stand_in = b.add_stand_in(Place::VARIABLE_READ, ty)?;
            let latest = Operand::instruction(stand_in);
            b.variables().add_access(variable, BlockAccess { block, stand_in, latest });
            Ok(b.view().value(latest))
        })
    }

    fn variables(&mut self) -> &mut Variables {
        self.variables.get_or_insert_default()
    }

    fn variable_here(&self, variable: Variable) -> Result<(u32, Id)> {
        let Variable { builder, index } = variable;
        if builder != self.session {
            return Err(super::foreign_value());
        }
        if self.block.is_none() || !self.before.is_none() {
            return Err(super::invalid("the builder is not at the end of a block"));
        }
        let declared = self.variables.as_ref().and_then(|all| all.declared.get(index as usize));
        Ok((index, declared.ok_or_else(super::foreign_value)?.ty))
    }
}

impl Variables {
    /// The variables, unless no read waits to be resolved.
    pub(super) fn into_unresolved(self) -> Option<Vec<VariableData>> {
        self.declared.iter().any(VariableData::is_read).then_some(self.declared)
    }

    fn access(&mut self, variable: u32, block: BlockIndex) -> Option<&mut BlockAccess> {
        if self.fresh_block != Some(block) {
            if self.is_visited.len() <= block.position() {
                self.is_visited.resize(2 * block.position() + 1, false);
            }
            let is_return = std::mem::replace(&mut self.is_visited[block], true);
            self.fresh_block = (!is_return).then_some(block);
        }
        let VariableData { accesses, indexed, .. } = &mut self.declared[variable as usize];
        if self.fresh_block.is_some() {
            return accesses.last_mut().filter(|access| access.block == block);
        }
        for index in std::mem::replace(indexed, accesses.len() as u32)..*indexed {
            self.by_block.insert((variable, accesses[index as usize].block), index);
        }
        self.by_block.get(&(variable, block)).map(|&index| &mut accesses[index as usize])
    }

    fn add_access(&mut self, variable: u32, access: BlockAccess) {
        self.declared[variable as usize].accesses.push(access);
    }
}

impl VariableData {
    /// Whether some block reads what another left in it.
    pub(super) fn is_read(&self) -> bool {
        self.accesses.iter().any(|access| !access.stand_in.is_none())
    }
}

impl BlockAccess {
    /// What the block leaves in the variable, if it changes it.
    pub(super) fn assigned(&self) -> Option<Operand> {
        (self.latest.as_instruction() != Some(self.stand_in)).then_some(self.latest)
    }
}
