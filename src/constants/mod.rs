//! Constants: their checks, their canonical forms and their views.
//!
//! Each value has one form, so that equal values get equal handles whichever call made them.

mod aggregate;
mod data;
mod float;
mod int;
mod uniform;
mod view;

pub use data::{DataElement, DataValue};
pub use float::FloatValue;
pub use int::{IntValue, Integer};
pub(crate) use uniform::Uniform;
pub use view::ConstantKind;
