//! Variables, functions, aliases, ifuncs, comdats and the `llvm.*` globals.

use super::{Rule, test_rules};

test_rules!(RULES);

#[rustfmt::skip]
const RULES: &[Rule] = &[
    ("@g = ?? global i8 1", "common", "weak", "must be zero"),
];
