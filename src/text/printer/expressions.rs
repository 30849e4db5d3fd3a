//! Prints constant expressions.

use super::{Pending, Printer};
use crate::ErrorKind;
use crate::store::Id;

impl<'a> Printer<'a> {
    pub(super) fn start_expression(&mut self, _: Id, _: &mut Pending<'a>) {
        self.fail(ErrorKind::Io(std::io::Error::other("expressions cannot be printed")).into());
    }
}
