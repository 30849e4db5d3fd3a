//! What is wrong with a module, and where.

use crate::error::{Error, Result};
use crate::ir::body::InstructionIndex;
use crate::store::Id;

/// Which rules are asked. Each extent includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    /// Only what has no spelling, such as another module's global.
    Spelling,
    /// All for which LLVM refuses a module.
    Code,
    /// Also all for which LLVM drops a module's debug info.
    DebugInfo,
}

/// A part of a module. Symbols and functions are the ids of their globals.
#[derive(Clone, Copy)]
pub(crate) enum Spot {
    /// The module as a whole, or a part that the error names by itself.
    Module,
    /// The error names the symbol by itself.
    Symbol(Id),
    /// A metadata node.
    Node(Id),
    Instruction {
        function: Id,
        index: InstructionIndex,
    },
}

pub(crate) enum Cause {
    Rule(Error),
    /// A global that is erased or another module's. Only that module can say which.
    StrayGlobal(Id),
    /// A `blockaddress` of a block that is not there.
    MissingBlock(Id),
}

pub(crate) struct Fault {
    pub(crate) spot: Spot,
    pub(crate) cause: Cause,
    /// The least extent that finds it.
    pub(crate) extent: Extent,
}

/// The faults found so far, in the order of the walk.
#[derive(Default)]
pub(crate) struct Faults(pub(crate) Vec<Fault>);

impl Faults {
    /// Keeps the error of a rule for which LLVM refuses a module.
    #[inline]
    pub(crate) fn check(&mut self, spot: Spot, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.add(spot, Cause::Rule(error), Extent::Code);
        }
    }

    /// Keeps the error of a rule for which LLVM drops a module's debug info.
    #[inline]
    pub(crate) fn check_debug(&mut self, spot: Spot, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.add(spot, Cause::Rule(error), Extent::DebugInfo);
        }
    }

    #[cold]
    pub(crate) fn add(&mut self, spot: Spot, cause: Cause, extent: Extent) {
        self.0.push(Fault { spot, cause, extent });
    }
}
