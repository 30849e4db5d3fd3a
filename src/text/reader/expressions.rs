//! Reads constant expressions.

use super::Reader;
use crate::{Constant, Result, Type};

impl Reader<'_> {
    pub(super) fn read_expression(&mut self, _ty: Type) -> Result<Constant> {
        Err(self.expected("a constant that is not an expression"))
    }

    pub(super) fn read_gep_modifiers(&mut self) -> Result<()> {
        Err(self.expected("a constant that is not an expression"))
    }
}
