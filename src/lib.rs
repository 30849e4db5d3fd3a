#![cfg(not(all(loom, any(test, doctest))))]
//! LLVM's constant-uniquing context in pure Rust, with modules, function bodies, text and bitcode.
//!
//! ```
//! use llvm_context::{LlvmContext, Opcode};
//!
//! let cx = LlvmContext::new();
//! let module = cx.module(cx.add_module("demo"))?;
//! let int = cx.i32_type();
//! let twice = module.add_function("twice", cx.function_type(int, &[int])?)?;
//!
//! let mut builder = cx.build_function(twice)?;
//! let number = builder.argument(0)?;
//! let sum = builder.binary(Opcode::Add, number, number)?;
//! builder.ret(sum)?;
//! module.attach_body(twice, builder.finish()?)?;
//!
//! let mut bitcode = Vec::new();
//! module.write_bitcode(&mut bitcode)?;
//! # Ok::<(), llvm_context::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Intern types, constants and metadata | [`LlvmContext`] |
//! | Read them back | [`TypeKind`], [`ConstantKind`], [`MetadataKind`], [`LlvmContext::display`] |
//! | Declare globals, and write a module | [`ModuleRef`], [`Symbol`] |
//! | Build functions and debug info | [`FunctionBuilder`], [`DebugInfoBuilder`] |
//! | Read LLVM assembly | [`LlvmContext::parse_module`] |
//! | Replace values and get memory back | [`LlvmContext::replace_global`], [`LlvmContext::collect`] |
//! | See what interning costs | [`LlvmContext::stats`], [`LlvmContext::with_profiler`] |
//! | Register and run passes | [`pass`] |

mod sync;

mod store;

mod ir;

mod error;
pub mod limits;

mod context;

mod constants;
mod function;
mod metadata;
mod module;
mod types;

mod rewrite;

mod bitcode;
mod debug_info;
pub mod pass;

mod profile;
mod text;

pub use constants::{AsmFlags, Expression, GepOptions, InlineAsm, Padding, PtrAuth, Relocation};
pub use constants::{ConstantKind, DataElement, DataValue, FloatValue, IntValue, Integer};
pub use context::{
    ContextView, KindTeardown, List, LlvmContext, TeardownReport, TrackingHandle, ValueEvent,
    Watcher, WeakHandle,
};
pub use debug_info::{
    DebugEnum, DebugFunction, DebugGlobal, DebugInfo, DebugInfoBuilder, DebugMember, DebugStruct,
    DebugUnit, DebugVariable,
};
pub use error::{Error, ErrorKind, Result};
pub use function::{
    Access, Allocation, Assignment, Atomic, Body, BodyView, Bundle, Call, CallView, ControlFlow,
    Dominators, FunctionBuilder, InstructionKind, InstructionView, MetadataValueKind, Operands,
    Pairs, Use,
};
pub use ir::attribute::{
    AllocKind, AllocSize, Attribute, AttributeArgument, AttributeKind, AttributePlaces,
    CaptureComponents, Captures, FloatClass, MemoryAccess, MemoryEffects, MemoryLocation,
    UnwindTable, VscaleRange,
};
pub use ir::body::{Argument, Block, Instruction, MetadataValue, Value, Variable};
pub use ir::calling_convention::CallingConvention;
pub use ir::debug::{DebugCode, DebugField, DebugFlags, DebugKind, SubprogramFlags, dwarf};
pub use ir::float_format::FloatFormat;
pub use ir::handles::{
    AttributeList, Attributes, Constant, Global, Handle, Metadata, MetadataOperand, Module, Type,
};
pub use ir::kind::NodeKind;
pub use ir::linkage::{
    CodeModel, ComdatSelection, DllStorage, Linkage, Sanitizer, ThreadLocal, UnnamedAddr,
    Visibility,
};
pub use ir::module::SymbolKind;
pub use ir::opcode::{AtomicOrdering, FloatPredicate, IntPredicate, OpFlags, Opcode, RmwOp, Shape};
pub use metadata::{
    CommittedDraft, DebugNode, DebugNodeBuilder, DebugValue, DraftNode, DraftOperand,
    MetadataDraft, MetadataKind,
};
pub use module::{
    AttributeIter, AttributeSets, FlagBehavior, ModuleRef, ModuleSnapshot, PicLevel, Symbol,
    SymbolEntry,
};
pub use profile::{
    CallSiteCost, Footprint, GrowthPoint, Incidents, KindStats, KindTime, ModuleSharing, Phase,
    PhaseCost, Profile, ProfilerOptions, Sharing, Stats, ValueCost,
};
pub use rewrite::{CollectReport, Importer, User};
pub use text::ParseError;
pub use types::{DataLayout, StructType, TypeKind};

#[cfg(doctest)]
#[doc = include_str!("../docs/frontend-guide.md")]
mod frontend_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/from-inkwell.md")]
mod from_inkwell {}

#[cfg(doctest)]
#[doc = include_str!("../docs/function-bodies.md")]
mod function_bodies {}

#[cfg(doctest)]
#[doc = include_str!("../docs/passes.md")]
mod passes_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/constants.md")]
mod constants_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/profiling.md")]
mod profiling_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/bitcode.md")]
mod bitcode_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/teardown.md")]
mod teardown_guide {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
