#![cfg(not(all(loom, any(test, doctest))))]
//! LLVM's constant-uniquing context in pure Rust.
