//! The sections of the report, each with our side of its jobs.

mod bitcode;
mod building;
mod bulk;
mod calls;
mod churn;
mod command_line;
mod frontend;
mod growth;
mod interning;
mod lifetime;
mod passes;
mod pool;
mod profiler;
mod replay;
mod states;
mod survivors;
mod text;
mod threads;
mod variables;
mod workloads;

use crate::Section;

pub const SECTIONS: &[Section] = &[
    interning::TIME,
    bulk::SECTION,
    calls::SYMBOLS,
    calls::OTHERS,
    interning::MEMORY,
    interning::SLICE,
    replay::SECTION,
    lifetime::SECTION,
    survivors::SECTION,
    churn::SECTION,
    pool::SECTION,
    growth::SECTION,
    passes::SECTION,
    building::SECTION,
    variables::SECTION,
    text::READING,
    text::PRINTING,
    bitcode::SECTION,
    command_line::SECTION,
    threads::SCALING,
    threads::LASSO,
    profiler::SECTION,
];
