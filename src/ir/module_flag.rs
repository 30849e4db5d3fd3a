//! Module flags as plain data.

/// The named metadata that holds the module flags.
pub(crate) const FLAGS: &[u8] = b"llvm.module.flags";

/// What the linker does when two modules have the same flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlagBehavior {
    /// Fails if the values differ.
    Error = 1,
    /// Warns if they differ, and keeps the first.
    Warning,
    /// The value is a pair, and the linked module must have that flag with that value.
    Require,
    /// This value wins.
    Override,
    /// Joins two tuples.
    Append,
    /// Joins two tuples, dropping repeats.
    AppendUnique,
    /// Keeps the greater integer.
    Max,
    /// Keeps the smaller integer.
    Min,
}

impl FlagBehavior {
    pub(crate) fn of_number(number: u64) -> Option<Self> {
        use FlagBehavior::*;
        let all = [Error, Warning, Require, Override, Append, AppendUnique, Max, Min];
        all.into_iter().find(|behavior| *behavior as u64 == number)
    }
}
