//! LLVM's textual format.

mod float_literal;
mod int_literal;
mod literal_error;
