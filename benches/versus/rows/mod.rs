//! The sections of the report, each with our side of its jobs.

mod command_line;
mod interning;
mod lifetime;
mod workloads;

use crate::Section;

pub const SECTIONS: &[Section] = &[
    interning::TIME,
    interning::MEMORY,
    interning::SLICE,
    lifetime::SECTION,
    command_line::SECTION,
];
