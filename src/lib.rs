// `loom-tests` compiles this source too, but must not run its unit tests and doctests.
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
//! let entry = builder.add_block("entry")?;
//! builder.position_at_end(entry)?;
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
//! | Serve a pool of workers from one context | [`SharedContext`] |
//! | Replace values and get memory back | [`LlvmContext::replace_global`], [`LlvmContext::collect`] |
//! | See what interning costs | [`LlvmContext::stats`], [`LlvmContext::with_profiler`] |
//! | Register and run passes | [`pass`] |

pub mod limits;
pub mod pass;

mod bitcode;
mod constants;
mod context;
mod debug_info;
mod error;
mod function;
mod ir;
mod metadata;
mod module;
mod profile;
mod rewrite;
mod store;
mod sync;
mod text;
mod types;
mod verify;

pub use constants::{
    ConstantKind, DataElement, DataValue, Expression, GepOptions, InlineAsm, Integer, Padding,
    PtrAuth, Relocation,
};
pub use context::{
    AttributeIter, AttributeSets, ContextView, DataLayout, KindStats, KindTeardown, List,
    LlvmContext, SharedContext, Stats, TeardownReport, TrackingHandle, ValueEvent, Watcher,
    WeakHandle,
};
pub use debug_info::{
    DebugEnum, DebugFunction, DebugGlobal, DebugInfo, DebugInfoBuilder, DebugMember,
    DebugMemberKind, DebugStruct, DebugUnit, DebugVariable,
};
pub use error::{Error, ErrorKind, ParseError, Result, TextPosition};
pub use function::{
    Access, Allocation, Assignment, Atomic, Body, BodyView, Bundle, Call, CallView, ControlFlow,
    Dominators, FunctionBuilder, InstructionKind, InstructionView, MetadataValueKind, Operands,
    Pairs, Use,
};
pub use ir::asm_flags::AsmFlags;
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
pub use ir::module_flag::FlagBehavior;
pub use ir::node::{FloatValue, IntValue};
pub use ir::opcode::{AtomicOrdering, FloatPredicate, IntPredicate, OpFlags, Opcode, RmwOp, Shape};
pub use metadata::{
    CommittedDraft, DebugNode, DebugNodeBuilder, DebugValue, DraftNode, DraftOperand,
    MetadataDraft, MetadataKind,
};
pub use module::{ModuleRef, ModuleSnapshot, PicLevel, Symbol, SymbolEntry};
pub use profile::{
    CallSiteCost, Footprint, GrowthPoint, Incidents, KindTime, ModuleSharing, Pauses, Phase,
    PhaseCost, Profile, ProfilerOptions, Sharing, ValueCost,
};
pub use rewrite::{CollectReport, Importer, User};
pub use types::{StructType, TypeKind};

/// The manual's examples run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/bitcode.md")]
    mod bitcode {}
    #[doc = include_str!("../docs/constants.md")]
    mod constants {}
    #[doc = include_str!("../docs/from-inkwell.md")]
    mod from_inkwell {}
    #[doc = include_str!("../docs/frontend-guide.md")]
    mod frontend_guide {}
    #[doc = include_str!("../docs/function-bodies.md")]
    mod function_bodies {}
    #[doc = include_str!("../docs/intrinsics.md")]
    mod intrinsics {}
    #[doc = include_str!("../docs/passes.md")]
    mod passes {}
    #[doc = include_str!("../docs/profiling.md")]
    mod profiling {}
    #[doc = include_str!("../docs/teardown.md")]
    mod teardown {}
    #[doc = include_str!("../docs/verifying.md")]
    mod verifying {}
}
