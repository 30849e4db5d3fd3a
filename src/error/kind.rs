//! The root causes of errors.

use std::borrow::Cow;
use std::fmt;

use super::{Error, ParseError};
use crate::ir::debug::{DebugField, DebugKind};
use crate::ir::opcode::{AtomicOrdering, Opcode};
use crate::limits::{MAX_FOLD_STEPS, MAX_NODE_BYTES, MAX_TYPE_TEXT_BYTES, MAX_UNSHARED_BYTES};

/// The root cause of an [`Error`]. Types are spelled as in LLVM's text, and clipped
/// if long. A field named `reason` is for people, and its words may change.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it and its fields mean")]
pub enum ErrorKind {
    // Handles and limits
    #[error("this {what} belongs to another context, or has been collected")]
    InvalidHandle { what: &'static str },
    #[error("{what} is {value}, but must be from {min} to {max}")]
    OutOfRange { what: &'static str, value: u64, min: u64, max: u64 },
    #[error("one value cannot take more than {MAX_NODE_BYTES} bytes")]
    NodeTooLarge,
    #[error("the context is out of memory or of ids")]
    ContextFull,

    // Types and constants
    #[error("{place} has type {found}, but must have type {expected}")]
    TypeMismatch { place: String, expected: String, found: String },
    #[error("{place} cannot have type {found}")]
    UnsuitableType { place: String, found: String },
    #[error("{ty} takes {expected} {unit}, but was given {found}")]
    WrongCount { ty: String, unit: &'static str, expected: u64, found: u64 },
    #[error("{value} does not fit {ty}")]
    DoesNotFit { value: String, ty: String },
    #[error("{ty} already has a different body")]
    StructRedefined { ty: String },
    #[error("a struct's name cannot hold a NUL byte")]
    NulInStructName,
    #[error("{ty} would contain itself")]
    RecursiveStruct { ty: String },
    #[error("this constant of type {ty} has no element {index} that can be read")]
    NoSuchElement { ty: String, index: u64 },

    // Metadata
    #[error("this node was not reserved, so it cannot be filled")]
    NotReserved,
    #[error("this reserved node is already filled")]
    AlreadyFilled,
    #[error("this is not a debug node that has fields")]
    NotADebugNode,
    #[error("`{kind}` has no field `{field}`")]
    UnknownDebugField { kind: DebugKind, field: DebugField },
    #[error("`{kind}` needs the field `{field}`")]
    MissingDebugField { kind: DebugKind, field: DebugField },
    #[error("the field `{field}` of `{kind}` must be {expected}")]
    InvalidDebugField { kind: DebugKind, field: DebugField, expected: String },
    #[error("this `{kind}` must be distinct")]
    DebugNodeMustBeDistinct { kind: DebugKind },
    #[error("a `DIExpression` cannot be distinct, or fill a reserved node")]
    DistinctDebugExpression,
    #[error(
        "this `DIExpression` lacks an argument, or has an operation that LLVM does not allow there"
    )]
    MalformedDebugExpression,
    #[error("a draft node can be used only in the draft that declared it")]
    DraftNodeOutsideItsDraft,
    #[error("node {index} of the draft, counting declarations from 0, is never defined")]
    UndefinedDraftNode { index: usize },
    #[error("node {index} of the draft, counting declarations from 0, is already defined")]
    RedefinedDraftNode { index: usize },

    // Constant expressions and data layouts
    #[error("`{specification}` in the data layout is wrong: {reason}")]
    InvalidDataLayout { specification: String, reason: &'static str },
    #[error(
        "there is no data layout preset for `{triple}`: give the layout string that clang writes for it"
    )]
    NoLayoutPreset { triple: String },
    #[error(
        "the data layout cannot change from {old} to {new}, since {dependent} depends on it: set the triple or the layout first"
    )]
    LayoutInUse { dependent: String, old: String, new: String },
    #[error("the module's debug info does not suit the triple `{triple}`: {reason}")]
    DebugInfoUnsuited { triple: String, reason: String },
    #[error("the size of {ty} does not fit 64 bits")]
    TypeTooLarge { ty: String },
    #[error("{ty} has no field {index}")]
    NoSuchField { ty: String, index: u64 },
    #[error("constraint {index} of the inline assembly is wrong: {reason}")]
    InvalidAsmConstraint { index: usize, reason: &'static str },
    #[error("inline assembly can only be called, and cannot be part of a constant")]
    InlineAsmAsOperand,
    #[error("LLVM has no {family} constant expression `{opcode}`")]
    NoSuchExpression { opcode: Opcode, family: &'static str },
    #[error("`{opcode}` does not take the flag `{flag}`")]
    FlagNotAllowed { opcode: Opcode, flag: &'static str },
    #[error("`{opcode}` cannot convert {from} to {to}")]
    InvalidCast { opcode: Opcode, from: String, to: String },
    #[error(
        "index {position} of `getelementptr` selects a field of {ty}, so must be a constant i32"
    )]
    InvalidFieldIndex { position: usize, ty: String },
    #[error("`inrange({start}, {end})` is empty")]
    EmptyInRange { start: i64, end: i64 },
    #[error("lane {lane} of the mask must be undef, poison or a number below {choices}")]
    InvalidShuffleMask { lane: u32, choices: u64 },
    #[error("the deactivation symbol of `ptrauth` must be a global or null")]
    InvalidDeactivationSymbol,
    #[error("a value covers bytes {start} to {end}, but the next value or the end is at {limit}")]
    NoRoom { start: u64, end: u64, limit: u64 },

    // Modules and attributes
    #[error("this module has been removed")]
    RemovedModule,
    #[error("this global has been erased or replaced")]
    ErasedGlobal,
    #[error("{global} belongs to the module {owner}, and cannot be used in the module {module}")]
    ForeignGlobal { global: String, owner: String, module: String },
    #[error("the module already has a global named {symbol}")]
    DuplicateSymbol { symbol: String },
    #[error("{symbol} is already {existing}, so it cannot be {requested}")]
    ConflictingSymbol { symbol: String, existing: String, requested: String },
    #[error("{symbol} already has a body")]
    BodyRedefined { symbol: String },
    #[error("{symbol} is invalid: {reason}")]
    InvalidSymbol { symbol: String, reason: String },
    #[error("the attribute `{attribute}` {reason}")]
    InvalidAttribute { attribute: &'static str, reason: String },
    #[error("{place} must be a metadata node, not a string or a constant")]
    NotAMetadataNode { place: &'static str },
    #[error("module flag {index}, counting from 0, {reason}")]
    InvalidModuleFlag { index: usize, reason: String },
    #[error("`!{kind}` {reason}")]
    InvalidAttachment { kind: &'static str, reason: &'static str },
    #[error("`{name}` {reason}")]
    InvalidNamedMetadata { name: String, reason: &'static str },
    #[error("{reason}")]
    InvalidDebugInfo { reason: &'static str },
    #[error("{}", list_faults(.faults))]
    InvalidModule { faults: Vec<Error> },
    #[error("{what} cannot be empty")]
    EmptyName { what: &'static str },

    // Function bodies
    #[error("the builder is not positioned in a block; call `position_at_end`")]
    NotPositioned,
    #[error("the block already has its terminator")]
    AlreadyTerminated,
    #[error("it has no terminator")]
    MissingTerminator,
    #[error("it has no blocks")]
    EmptyBody,
    #[error("there is no argument {index}: the count is {count}")]
    NoSuchArgument { index: usize, count: usize },
    #[error("it has no operand {index}")]
    NoSuchOperand { index: usize },
    #[error("the argument count is {found}, but {ty} takes {expected}")]
    WrongArgumentCount { ty: String, expected: usize, found: usize },
    #[error("{reason}")]
    AbiMismatch { reason: String },
    #[error("operand {operand}, {definition}, does not dominate this use")]
    NotDominated { operand: usize, definition: String },
    #[error("operand {operand} was erased")]
    ErasedOperand { operand: usize },
    #[error("operand {operand} is a placeholder that was never resolved")]
    UnresolvedPlaceholder { operand: usize },
    #[error("{block} {reason}")]
    PhiMismatch { block: String, reason: &'static str },
    #[error("case {index} repeats an earlier value")]
    DuplicateCase { index: usize },
    #[error("alignment {align} is not a power of two up to 2^32")]
    InvalidAlignment { align: u64 },
    #[error("it cannot have the ordering `{ordering}`")]
    InvalidOrdering { ordering: AtomicOrdering },
    #[error("the function needs a personality")]
    MissingPersonality,
    #[error("a debug record needs a location: call `set_location` first")]
    MissingLocation,
    #[error("{reason}")]
    InvalidInstruction { reason: Cow<'static, str> },
    #[error("{place} must be {wanted}, but the type is {found}")]
    WrongOperandType { place: String, wanted: String, found: String },
    #[error(
        "there is no intrinsic named `{}`{}",
        .name.escape_debug(),
        suggestion(.nearest)
    )]
    UnknownIntrinsic { name: String, nearest: Option<String> },
    #[error("{}{intrinsic} {reason}", .argument.map_or_else(String::new, |at| format!("argument {at} of ")))]
    InvalidIntrinsicCall { intrinsic: String, argument: Option<usize>, reason: String },
    #[error("this value, block or variable belongs to another function body")]
    ForeignValue,
    #[error("this instruction or block has been erased")]
    ErasedValue,
    #[error("it is still used by {user}")]
    ValueInUse { user: String },
    #[error("there cannot be more than {limit} {what}")]
    LimitExceeded { what: &'static str, limit: u64 },
    #[error("a `blockaddress` names the block {label}, but {function} has no such block to go to")]
    MissingBlock { function: String, label: String },

    // Replacing, erasing and collecting
    #[error(
        "this needs the context's only owner, but a clone of it or a `SharedContext` still exists"
    )]
    SharedContext,
    #[error("the context could not be had exclusively, since {owners} of its owners stayed")]
    OwnersStayed { owners: usize },
    #[error("the replacement holds the global itself")]
    CircularReplacement,
    #[error("{reason}")]
    InvalidReplacement { reason: String },
    #[error("{global} cannot be erased while {user} uses it")]
    GlobalInUse { global: String, user: String },
    #[error("{reason}")]
    InvalidImport { reason: String },

    // Text and bitcode
    #[error(transparent)]
    Parse(ParseError),
    #[error("this is bitcode, not LLVM assembly; `llvm-dis` turns it into text")]
    BitcodeInput,
    #[error("bitcode cannot hold {what}")]
    Unencodable { what: String },
    #[error("this starts with a UTF-16 byte order mark, but is not valid UTF-16")]
    BrokenUtf16,
    #[error("this looks like UTF-16 without a byte order mark; save it as UTF-8")]
    UnmarkedUtf16,
    #[error("the metadata node reserved as {label} was never filled")]
    UnfilledPlaceholder { label: String },
    #[error("the text of one type cannot take more than {MAX_TYPE_TEXT_BYTES} bytes")]
    TypeTooLong,
    #[error(
        "text repeats each shared part of a constant, and cannot hold one that would then take \
         more than {MAX_UNSHARED_BYTES} bytes; bitcode can"
    )]
    ConstantTooLong,
    #[error(
        "folding the expressions of one text cannot take more than {MAX_FOLD_STEPS} steps, and one \
         for each of its bytes; write the lanes out"
    )]
    TooManyFoldSteps,
    #[error("{0}")]
    Io(#[source] std::io::Error),

    // Passes
    #[error(
        "there is no pass named `{}`{}",
        .name.escape_debug(),
        suggestion(.nearest)
    )]
    UnknownPass { name: String, nearest: Option<String> },
    #[error("the pass `{pass}` has no option `{}`", .option.escape_debug())]
    UnknownPassOption { pass: String, option: String },
    #[error("the option `{option}` of the pass `{pass}` cannot be `{}`: {reason}", .value.escape_debug())]
    InvalidPassOption { pass: String, option: String, value: String, reason: String },
    #[error("the pass `{}` is described wrongly: {reason}", .pass.escape_debug())]
    InvalidPassInfo { pass: String, reason: &'static str },
    #[error("`{new}` has the name or the type of `{existing}`, which is already registered")]
    DuplicatePass { new: String, existing: String },
    #[error("`{new}` cannot be the default of the group `{group}`, since `{existing}` is")]
    SecondDefaultPass { group: &'static str, new: String, existing: String },
    #[error("no implementation of the group `{group}` has run, and it has no registered default")]
    NoGroupImplementation { group: &'static str },
    #[error("these passes require each other: {}", .cycle.join(" -> "))]
    PassCycle { cycle: Vec<String> },
    #[error("initialising `{pass}` panicked: {message}")]
    PassInitializerPanicked { pass: &'static str, message: String },
}

/// One fault as it is, or several with one to a line.
fn list_faults(faults: &[Error]) -> impl fmt::Display {
    fmt::from_fn(move |f| match faults {
        [only] => write!(f, "{only}"),
        _ => {
            write!(f, "the module has {} faults:", faults.len())?;
            faults.iter().try_for_each(|fault| write!(f, "\n  {fault}"))
        }
    })
}

fn suggestion(nearest: &Option<String>) -> String {
    nearest.as_ref().map_or_else(String::new, |nearest| format!("; did you mean `{nearest}`?"))
}
