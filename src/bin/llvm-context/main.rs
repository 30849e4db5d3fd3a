//! The `llvm-context` command. It exits with 0 for success, 1 for bad input and 2 for bad usage.

mod emit;
mod failure;
mod input;
mod output;
mod passes;
mod profile;
mod profile_json;
mod progress;

use clap::{Parser, Subcommand};
use llvm_context::LlvmContext;

/// Reads, interns and writes LLVM modules, without LLVM.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read a module of LLVM assembly, and write it out again
    Emit(emit::Emit),
    /// Intern files into one context, and report where the time and the memory went
    Profile(profile::Profile),
    /// List the passes that `emit --passes` can run
    Passes,
}

fn main() {
    // `exit` skips its teardown: the system takes the memory back sooner.
    let mut cx = LlvmContext::new();
    let outcome = match Arguments::parse().command {
        Command::Emit(emit) => emit.run(&mut cx),
        Command::Profile(profile) => profile.run(),
        Command::Passes => passes::list(),
    };
    std::process::exit(outcome.map_or_else(failure::Failure::report, |()| 0))
}
