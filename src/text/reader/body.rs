//! Reads function bodies.

use super::{Parameter, Reader};
use crate::{Constant, Global, Result, Type};

#[derive(Default)]
pub(super) struct BodyState<'a>(std::marker::PhantomData<&'a ()>);

impl<'a> Reader<'a> {
    pub(super) fn read_body(&mut self, _: Global, _: Type, _: &[Parameter<'a>]) -> Result<()> {
        Err(self.error_at(self.offset(), "function bodies cannot be read"))
    }

    pub(super) fn read_block_address(&mut self) -> Result<Constant> {
        Err(self.error_at(self.offset(), "function bodies cannot be read"))
    }

    pub(super) fn finish_bodies(&mut self) -> Result<()> {
        Ok(())
    }
}
