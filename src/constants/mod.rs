//! Constants: their checks, their canonical forms and their views.
//!
//! Each value has one form, so that equal values get equal handles whichever call made them.

mod aggregate;

mod bulk;
mod data;
mod expression;
mod float;
mod inline_asm;
mod int;
mod memory;
mod rebuild;
mod uniform;
mod view;
mod wrapper;

pub use data::{DataElement, DataValue};
pub use expression::{Expression, GepOptions};
pub use inline_asm::InlineAsm;
pub use int::Integer;
pub use memory::{Padding, Relocation};

pub use view::ConstantKind;
pub use wrapper::PtrAuth;
