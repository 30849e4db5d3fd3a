//! `constmerge`: makes constants with equal initializers one.
//!
//! A merge can make more initializers equal, so it goes in rounds. After a few, only the constants
//! that held a merged one are looked at again, so a long chain of them takes linear time.

use ahash::{AHashMap, RandomState};
use hashbrown::HashMap;

use super::{FixedConstants, keeping_functions};
use crate::ir::module::SymbolRecord;
use crate::ir::tag::Tag;
use crate::pass::analyses::{address_holder, visit_operands};
use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved, UnusedVariables};
use crate::store::{Id, IdMap, IdSet};
use crate::{
    DataLayout, Linkage, LlvmContext, ModuleRef, Result, SymbolKind, ThreadLocal, Type, UnnamedAddr,
};

/// Finding who holds what costs about as much as this many rounds, and few modules need more.
const FULL_ROUNDS: usize = 6;

/// The pass `constmerge`. As in LLVM, it first erases the [`UnusedVariables`]. It needs the
/// context's only owner.
#[non_exhaustive]
pub struct ConstMerge;

impl DeclaredPass for ConstMerge {
    fn info() -> PassInfo {
        PassInfo::transform("constmerge", "Merge constants with equal initializers", |_| Ok(Self))
            .requires::<UnusedVariables>()
            .build()
    }
}

impl Pass for ConstMerge {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let unused = run.analysis::<UnusedVariables>()?;
        run.context_mut().discard_globals(unused.variables())?;
        let mut merger = Merger::new(&run.module()?)?;
        let mut pending: Vec<usize> = (0..merger.candidates.len()).collect();
        let mut rounds = 0;
        loop {
            let merges = merger.choose(&run.module()?, pending);
            if merges.is_empty() {
                let has_changed = rounds > 0 || !unused.variables().is_empty();
                return Ok(if has_changed { keeping_functions() } else { Preserved::all() });
            }
            rounds += 1;
            pending = if rounds < FULL_ROUNDS {
                merger.all_holders(run.context())
            } else {
                merger.holders_of(run.context(), &merges)
            };
            let module = run.module()?;
            let mut pairs = Vec::with_capacity(merges.len());
            for (old, new) in merges {
                merger.absorb(&module, old, new)?;
                pairs.push((merger.candidates[old].global, merger.candidates[new].global));
            }
            let id = module.id;
            drop(module);
            run.context_mut().merge_globals(id, &pairs)?;
        }
    }
}

/// A constant that may absorb others, or, if it is local, be absorbed.
#[derive(Clone, Copy)]
struct Candidate {
    global: Id,
    /// Its place in the module's order.
    rank: u64,
    initializer: Id,
    align: Option<u64>,
    is_local: bool,
    /// Whether its address may be another's too.
    is_unnamed: bool,
    has_debug_info: bool,
    is_merged: bool,
}

impl Candidate {
    /// The fittest survives. As in LLVM, that is the last unnamed one, or else the first.
    fn fitness(&self, index: usize) -> impl Ord {
        (!self.is_local, self.is_unnamed, if self.is_unnamed { index } else { !index })
    }
}

struct Merger {
    candidates: Vec<Candidate>,
    /// For each initializer, the candidate that the others become.
    survivors: HashMap<Id, u32, RandomState>,
    /// For each global, the candidates whose initializer holds it. Made on first need.
    holders: Option<AHashMap<Id, Vec<usize>>>,
}

impl Merger {
    /// Reads the module in place: a snapshot taken after an erasure would visit every body.
    fn new(module: &ModuleRef<'_>) -> Result<Self> {
        let (cx, fixed) = (module.context(), FixedConstants::of(module)?);
        let (pinned, debug_kind) = (pinned_globals(module)?, cx.intern_name(b"dbg")?);
        let data = module.lock()?;
        let constants = || {
            let records = data.symbols().map(|(_, record)| record);
            records.filter(|it| it.traits.kind == SymbolKind::Variable && fixed.includes(it))
        };
        // Most constants are like no other, and no merge will change them.
        let (mut seen, mut repeated) = (IdSet::default(), IdSet::default());
        for initializer in constants().map(|record| cx.current_id(record.initializer)) {
            if !seen.insert(initializer) {
                repeated.insert(initializer);
            }
        }
        let may_have_twin = |record: &&SymbolRecord| {
            let id = cx.current_id(record.initializer);
            !id.is_node() || repeated.contains(id) || cx.node(id).may_hold_address()
        };
        let mut candidates = Vec::new();
        for record in constants().filter(may_have_twin) {
            let traits = record.traits;
            let may_merge = !matches!(traits.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr)
                && traits.thread_local == ThreadLocal::No
                && cx.global_node(record.global).address_space() == 0
                && record.rare.as_ref().is_none_or(|rare| rare.section.is_none())
                && record.attachments().iter().all(|&(kind, _)| kind == debug_kind)
                && !pinned.contains(record.global);
            if may_merge {
                candidates.push(Candidate {
                    global: record.global,
                    rank: record.rank,
                    initializer: record.initializer,
                    align: traits.align_in_bytes(),
                    is_local: traits.linkage.is_local(),
                    is_unnamed: traits.unnamed_addr == UnnamedAddr::Global,
                    has_debug_info: !record.attachments().is_empty(),
                    is_merged: false,
                });
            }
        }
        candidates.sort_unstable_by_key(|candidate| candidate.rank);
        let survivors = HashMap::with_capacity_and_hasher(candidates.len(), RandomState::new());
        Ok(Self { candidates, survivors, holders: None })
    }

    /// Each of `pending` that is to be merged, with the candidate that it becomes.
    fn choose(&mut self, module: &ModuleRef<'_>, pending: Vec<usize>) -> Vec<(usize, usize)> {
        let cx = module.context();
        let mut losers = Vec::new();
        for index in pending {
            let initializer = &mut self.candidates[index].initializer;
            *initializer = cx.current_id(*initializer);
            let survivor = self.survivors.entry(*initializer).or_insert(index as u32);
            let rival = *survivor as usize;
            let fitness = |index: usize| self.candidates[index].fitness(index);
            if rival != index && fitness(index) > fitness(rival) {
                *survivor = index as u32;
                losers.push(rival);
            } else if rival != index {
                losers.push(index);
            }
        }
        losers.sort_unstable();
        let mut merges = Vec::new();
        for old in losers {
            let this = self.candidates[old];
            let new = self.survivors[&this.initializer] as usize;
            // Only the layout can tell whether a stated alignment is more than an unstated one.
            let needs_layout = this.align.is_some() != self.candidates[new].align.is_some();
            // Two addresses that both matter must stay apart.
            if old != new
                && this.is_local
                && !this.is_merged
                && (this.is_unnamed || self.candidates[new].is_unnamed)
                && (!needs_layout || module.layout_for_folding().is_some())
            {
                self.candidates[new].is_unnamed &= this.is_unnamed;
                self.candidates[old].is_merged = true;
                merges.push((old, new));
            }
        }
        merges
    }

    /// The candidates whose initializers any merge could change, in order.
    fn all_holders(&self, cx: &LlvmContext) -> Vec<usize> {
        let may_change =
            |it: &Candidate| !it.is_merged && address_holder(cx, it.initializer).is_some();
        (0..self.candidates.len()).filter(|&index| may_change(&self.candidates[index])).collect()
    }

    /// The candidates whose initializers the merges will change, in order.
    fn holders_of(&mut self, cx: &LlvmContext, merges: &[(usize, usize)]) -> Vec<usize> {
        let candidates = &self.candidates;
        let holders = self.holders.get_or_insert_with(|| index_holders(cx, candidates));
        let mut changed = Vec::new();
        for &(old, new) in merges {
            if let Some(moved) = holders.remove(&candidates[old].global) {
                changed.extend(moved.iter().filter(|&&holder| !candidates[holder].is_merged));
                holders.entry(candidates[new].global).or_default().extend(moved);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    /// Gives `new` what the users of `old` rely on.
    fn absorb(&mut self, module: &ModuleRef<'_>, old: usize, new: usize) -> Result<()> {
        let (cx, old, new) = (module.context(), self.candidates[old], &mut self.candidates[new]);
        let mut align = old.align.max(new.align);
        if old.align.is_some() != new.align.is_some() {
            let ty = cx.handle(cx.type_id_of(old.initializer));
            align = align.max(Some(module.layout()?.preferred_variable_align(cx, ty)?));
        }
        if align != new.align || !old.is_unnamed {
            new.align = align;
            module.update(cx.handle(new.global), |symbol| {
                symbol.align = align;
                if !old.is_unnamed {
                    symbol.unnamed_addr = UnnamedAddr::None;
                }
            })?;
        }
        if old.has_debug_info {
            new.has_debug_info = true;
            for (kind, node) in module.attachments(cx.handle(old.global))? {
                module.add_attachment(cx.handle(new.global), kind, node)?;
            }
        }
        Ok(())
    }
}

/// The globals that `@llvm.used` and `@llvm.compiler.used` list.
fn pinned_globals(module: &ModuleRef<'_>) -> Result<IdSet> {
    let (cx, mut pinned) = (module.context(), IdSet::default());
    for name in ["llvm.used", "llvm.compiler.used"] {
        let Some(list) = module.get(name)? else { continue };
        let list = cx.id(module.symbol(list)?.initializer)?;
        visit_operands(cx, list, |entry| _ = pinned.insert(cx.base_of_address(entry)));
    }
    Ok(pinned)
}

fn index_holders(cx: &LlvmContext, candidates: &[Candidate]) -> AHashMap<Id, Vec<usize>> {
    let mut holders = AHashMap::<Id, Vec<usize>>::new();
    let (mut pending, mut last_holder) = (Vec::new(), IdMap::default());
    for (index, candidate) in candidates.iter().enumerate().filter(|(_, it)| !it.is_merged) {
        pending.push(candidate.initializer);
        while let Some(id) = pending.pop() {
            let Some(id) = address_holder(cx, id) else { continue };
            if last_holder.get(id) == Some(index as u32) {
                continue;
            }
            last_holder.insert(id, index as u32);
            if cx.node(id).tag() == Tag::Global {
                holders.entry(id).or_default().push(index);
            }
            visit_operands(cx, id, |operand| pending.push(operand));
        }
    }
    holders
}

impl DataLayout {
    /// The alignment that code generation gives to a variable that states none.
    fn preferred_variable_align(&self, cx: &LlvmContext, ty: Type) -> Result<u64> {
        let least = if self.size_in_bits(cx, ty)? > 128 { 16 } else { 1 };
        Ok(self.preferred_align(cx, ty)?.max(least))
    }
}
