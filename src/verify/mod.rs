//! Every rule of valid IR, once, by subject.
//!
//! A rule is a function of plain data that gives an error with no place. A builder calls it as soon
//! as it can know. [`walk`] goes once over all that a module reaches, and [`rules`] says which rules
//! it asks at each part, and puts their faults in their places.

mod attachments;
mod attributes;
mod chain;
mod code;
mod constants;
mod debug;
mod fault;
pub(crate) mod intrinsics;
mod kinds;
mod named_metadata;
mod operand;
mod operations;
mod placement;
mod rules;
mod subject;
mod symbols;
mod walk;

pub(crate) use attachments::{check_new_attachment, check_symbol_attachment};
pub(crate) use attributes::{check_attribute, check_attribute_list, check_attributes_fit};
pub(crate) use code::{Called, Class, Code, Culprit, Typing, check_body, invalid};
pub(crate) use debug::{
    check_debug_attachment, check_debug_list, check_new_debug_node, describe_node, field_takes,
    is_debug_list, is_declared_subprogram,
};
pub(crate) use fault::{Cause, Extent, Fault, Faults, Spot};
pub(crate) use kinds::KindNumbers;
pub(crate) use named_metadata::{Flag, check_named_operand};
pub(crate) use subject::{Site, Subject};
pub(crate) use symbols::{
    check_alignment, check_initializer, check_symbol, check_value_type, invalid_symbol,
};
pub(crate) use walk::{Survey, survey};
