//! Every rule of valid IR, once, by subject.
//!
//! A rule is a function of plain data that gives an error with no place. A builder calls it as soon
//! as it can know. [`walk`] goes once over all that a module reaches, and [`rules`] says which rules
//! it asks at each part, and puts their faults in their places.

mod fault;
mod instructions;
pub(crate) mod intrinsics;
mod kinds;
mod operations;
mod rules;
mod subject;
mod walk;

pub(crate) use fault::{Cause, Extent, Fault, Faults, Spot};
pub(crate) use instructions::{Class, Typing, invalid};
pub(crate) use kinds::KindNumbers;
pub(crate) use subject::{Site, Subject};
pub(crate) use walk::{Survey, survey};
