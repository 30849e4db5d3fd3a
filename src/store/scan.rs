//! Meeting each node once, as nodes come, while other owners carry on. Making a node pays nothing for it.

use super::pages::View;
use super::{Id, RawNode, Store};

/// How far a reader has got. It must start afresh after a sweep.
#[derive(Default)]
pub(crate) struct Scan {
    has_met_survivors: bool,
    blocks_met: usize,
    fills_met: usize,
    /// The pages that may still grow, each with how many of its words were met.
    growing: Vec<(u32, u32)>,
    /// Kept for its memory.
    runs: Vec<View>,
}

impl Store {
    /// Visits the live nodes that `scan` has not met, passing over pages of kinds that are not
    /// `wanted`. A reserved node is met once it is filled.
    pub(crate) fn scan<'a>(
        &'a self,
        scan: &mut Scan,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(Id, RawNode<'a>),
    ) {
        self.find_new_runs(scan, wanted);
        // Lets loom see that this reads node memory.
        self.shared.settled.for_reading();
        for run in scan.runs.drain(..) {
            let mut next = run.low;
            while let Some(view) = run.from(Id::from_word(next)) {
                let stored = self.stored(view);
                next += stored.len() as u32;
                if !self.header(view).is_indirect() {
                    visit(Id::from_word(view.low), RawNode::new(stored));
                }
            }
        }
        let filled = self.shared.annex.lock().filled[scan.fills_met..].to_vec();
        scan.fills_met += filled.len();
        for id in filled.into_iter().filter(|id| self.current(*id) == *id) {
            visit(id, self.node(id));
        }
    }

    fn find_new_runs(&self, scan: &mut Scan, wanted: impl Fn(usize) -> bool) {
        scan.runs.clear();
        if !std::mem::replace(&mut scan.has_met_survivors, true) {
            scan.runs.extend(&self.settled().survivors);
        }
        let directory = self.shared.directory.lock();
        scan.growing.extend(directory.opened[scan.blocks_met..].iter().map(|page| (*page, 0)));
        scan.blocks_met = directory.opened.len();
        scan.growing.retain_mut(|(page, words_met)| {
            let block = directory.pages[*page as usize].as_ref();
            block.filter(|block| wanted(block.kind)).is_some_and(|block| {
                let is_closed = block.is_closed();
                let view = block.view();
                if view.words > *words_met {
                    scan.runs.push(View { words: view.words - *words_met, ..view });
                    *words_met = view.words;
                }
                !is_closed
            })
        });
    }
}
