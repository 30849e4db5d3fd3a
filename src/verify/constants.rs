//! The rules on constants that need a module. The rest hold for every constant that exists.

use super::Subject;
use crate::error::Result;
use crate::ir::node::{Node, Operation};
use crate::ir::opcode::Opcode;
use crate::store::Id;

#[inline]
pub(super) fn check_constant(module: Subject<'_>, node: Node<'_>) -> Result<()> {
    match node.read::<Operation<'_>>() {
        Some(cast) if cast.opcode == Opcode::PtrToAddr => {
            check_address_width(module, module.cx.type_id_of(cast.operand(0)), cast.ty)
        }
        _ => Ok(()),
    }
}

/// `ptrtoaddr` gives an integer that is as wide as an address in the module's data layout.
pub(super) fn check_address_width(module: Subject<'_>, from: Id, to: Id) -> Result<()> {
    let (cx, layout) = (module.cx, module.layout()?);
    let space = cx.scalar_type(from).address_space().unwrap_or(0);
    match (Id::int_type(layout.index_bits(space)), cx.scalar_type(to)) {
        (expected, found) if expected == found => Ok(()),
        (expected, found) => Err(cx.type_mismatch("the result of `ptrtoaddr`", expected, found)),
    }
}
