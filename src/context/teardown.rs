//! Teardown, which the last owner runs: drop every cross-reference, and only then free.

use std::fmt;

use super::{LlvmContext, Records};
use crate::ir::kind::NodeKind;
use crate::ir::tag::Tag;
use crate::store::{Exclusive, Id, Owner, Tenant};

type PerKind<T> = [T; NodeKind::ALL.len()];

/// What [`LlvmContext::teardown`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TeardownReport {
    /// The values whose weak handles, tracking handles and watchers were emptied.
    pub watched_values: u64,
    /// The modules that had not been removed.
    pub modules: u64,
    /// The references that those modules held, their bodies' included.
    pub module_references: u64,
    /// Every kind, in the order in which it was freed.
    pub kinds: Vec<KindTeardown>,
}

/// What teardown did with one kind of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KindTeardown {
    /// The kind.
    pub kind: NodeKind,
    /// The operand slots that step 1 cleared. A constant's type counts as one.
    pub references_dropped: u64,
    /// The nodes that step 2 freed.
    pub nodes_freed: u64,
    /// The bytes of their arenas and tables.
    pub bytes_freed: u64,
}

/// What step 1 counted.
#[derive(Default)]
struct Dropped {
    watched_values: u64,
    modules: u64,
    module_references: u64,
    references: PerKind<u64>,
}

impl LlvmContext {
    /// Gives up this owner, as `drop` does. If it was the last, reports on the teardown.
    ///
    /// ```
    /// use llvm_context::{LlvmContext, NodeKind};
    ///
    /// let cx = LlvmContext::new();
    /// cx.md_tuple(&[cx.md_string("a")?, cx.md_string("b")?])?;
    /// assert!(cx.clone().teardown().is_none());
    ///
    /// let report = cx.teardown().expect("the last owner");
    /// assert_eq!(report.kind(NodeKind::Tuple).references_dropped, 2);
    /// assert_eq!(report.kind(NodeKind::String).nodes_freed, 2);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn teardown(self) -> Option<TeardownReport> {
        let last = Self::from_owner(self.store.into_last()?);
        let usage = last.store.usage();
        let Dropped { watched_values, modules, module_references, references } = last.tear_down();
        let of_kind = |&kind: &NodeKind| {
            let usage = usage[kind as usize];
            KindTeardown {
                kind,
                references_dropped: references[kind as usize],
                nodes_freed: usage.nodes,
                bytes_freed: usage.reserved_bytes + usage.table_bytes,
            }
        };
        let kinds = NodeKind::ALL.iter().map(of_kind).collect();
        Some(TeardownReport { watched_values, modules, module_references, kinds })
    }

    fn tear_down(mut self) -> Dropped {
        let mut dropped = Dropped::default();
        let cells = self.records().value_cells.take_where(|_| true);
        dropped.watched_values = cells.len() as u64;
        let _panic = self.tell_deleted(cells);

        self.drop_modules(&mut dropped);
        *self.records().uses.lock() = None;
        let mut nodes = self.store.exclusive().expect("only the last owner tears down");
        drop_operands(&mut nodes, &mut dropped.references);
        if cfg!(any(debug_assertions, loom)) {
            verify_no_reference_is_left(&mut nodes);
        }
        nodes.free_all(NodeKind::ALL.iter().map(|kind| *kind as usize));
        dropped
    }

    fn drop_modules(&self, dropped: &mut Dropped) {
        for (_, module) in self.records().modules.all() {
            let mut module = module.lock();
            dropped.modules += 1;
            module.visit_references(&mut |id| {
                dropped.module_references += u64::from(!std::mem::replace(id, Id::NONE).is_none());
            });
            *module = Default::default();
        }
    }
}

impl Tenant for Records {
    const NEARBY_BITS: u32 = Tag::NEARBY_BITS;

    fn last_owner_dropped(owner: Owner<Self>) {
        LlvmContext::from_owner(owner).tear_down();
    }
}

fn drop_operands(nodes: &mut Exclusive<'_>, counts: &mut PerKind<u64>) {
    nodes.for_each_node(
        |kind| NodeKind::ALL[kind].has_operands(),
        |tag, words| {
            let tag = Tag::from_number(tag);
            if tag.kind().has_operands() {
                counts[tag.kind() as usize] += tag.references().clear(words);
            }
        },
    );
}

/// A node that has no operands keeps its type, and a type its parts. Types are freed last, together.
fn verify_no_reference_is_left(nodes: &mut Exclusive<'_>) {
    nodes.for_each_node(
        |_| true,
        |tag, words| {
            let tag = Tag::from_number(tag);
            let kept = match tag.kind() {
                NodeKind::Type => words.len(),
                kind => usize::from(!kind.has_operands()),
            };
            let mut slots = tag.references().positions(words.len()).skip(kept);
            assert!(slots.all(|at| words[at] == 0), "teardown left a reference in a {tag:?}");
        },
    );
    assert!(nodes.nothing_is_freed(), "teardown freed nodes before it dropped their references");
}

impl TeardownReport {
    /// The figures of one kind.
    pub fn kind(&self, kind: NodeKind) -> KindTeardown {
        self.kinds[kind as usize]
    }
}

impl fmt::Display for TeardownReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut row = |name: &str, figures: [&dyn fmt::Display; 3]| {
            let [references, nodes, bytes] = figures;
            writeln!(f, "{name:<16} {references:>12} {nodes:>12} {bytes:>14}")
        };
        row("kind", [&"references", &"freed", &"bytes"])?;
        row("module", [&self.module_references, &self.modules, &"-"])?;
        self.kinds.iter().filter(|kind| kind.nodes_freed > 0).try_for_each(|kind| {
            row(kind.kind.name(), [&kind.references_dropped, &kind.nodes_freed, &kind.bytes_freed])
        })
    }
}
