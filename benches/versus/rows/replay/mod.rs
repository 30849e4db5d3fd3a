//! The requests that reading each corpus file makes, replayed through both APIs.
//!
//! A trace has a request for each written use of a type, a constant, a metadata string or a
//! `DIExpression`, and one for each other metadata node, operands first. Both sides load the same
//! file before the clock starts, and both times include stepping through it.
//!
//! What is not replayed, on either side:
//!
//! - Instructions, attributes, and looking up a global or a named struct, which are not requests
//!   for a type, a constant or metadata. The globals exist before the clock starts.
//! - Cycles. A node is asked for without its `retainedNodes` or `elements`, which follow it, and
//!   any other edge that closes a cycle is null, or a stand-in where a scope is required.
//! - The debug kinds and fields that `debug_nodes.rs` does not list, constant expressions other
//!   than casts and GEPs, the constants that wrap a function, inline assembly and target types.
//!   They become null, `poison` or `i8`.
//!
//! Each run prints the shares for each file. In the corpus, up to 1.4% of a file's requests are
//! left out, and 2% to 6% of its metadata operands are cut, for a cycle or for an unlisted field.

mod debug_nodes;
mod player;
mod recorder;
mod trace;

use super::states::State;
use crate::bench::{Bench, whole_corpus};
use crate::peer::work_folder;
use crate::report::{Row, with_commas};
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "replay",
    title: "A reader's requests, replayed",
    jobs: &[("replay", player::replay)],
    add_rows,
};

/// The sides may differ a little, since LLVM merges some members of types that have an identifier.
const TOLERANCE: f64 = 0.01;

fn add_rows(bench: &mut Bench) -> Result<()> {
    let trace = work_folder().join("requests.trace").display().to_string();
    for (label, path) in whole_corpus()? {
        let tally = recorder::record(&path, &trace)?;
        for (state, [ours, llvm]) in bench.in_each_state(&["replay", &trace])? {
            let (our_counts, llvm_counts) = (&ours[1..], &llvm[1..]);
            let counts = format!(
                "distinct types, constants and metadata: {our_counts:?} here, {llvm_counts:?} in LLVM"
            );
            let differs = |(a, b): (&f64, &f64)| (a - b).abs() > TOLERANCE * a.max(*b);
            if our_counts.iter().zip(llvm_counts).any(differs) {
                return Err(format!("{label}: the sides disagree on the {counts}").into());
            }
            if state == State::Sole {
                eprintln!("{label}: {tally}; {counts}");
            }
            let label = format!("{label}, {} requests", with_commas(tally.requests));
            bench.add(state.row(Row::seconds(label, ours[0], llvm[0]).aiming_at(3.0)));
        }
    }
    Ok(())
}
