//! Prints function bodies.

use super::Printer;
use crate::ErrorKind;
use crate::ir::body::BodyData;

#[derive(Default)]
pub(super) struct BodyState;

impl<'a> Printer<'a> {
    pub(super) fn begin_body(&mut self, _: &'a BodyData) {
        self.fail(ErrorKind::Io(std::io::Error::other("function bodies cannot be printed")).into());
    }

    pub(super) fn write_argument_name(&mut self, _: &'a BodyData, _: u32) {}

    pub(super) fn write_body(&mut self, _: &'a BodyData) {}
}
