//! The lists of a unit and of its functions, which threads add to.
//!
//! They are written at the end, sorted by content, so the order in which threads ran does not show.

use ahash::{AHashMap, AHashSet};

use super::DebugInfoBuilder;
use crate::DebugField as Field;
use crate::store::Id;
use crate::{Global, LlvmContext, Metadata, Result};

#[derive(Default)]
pub(super) struct Lists {
    pub enums: Vec<Metadata>,
    /// Each description with its symbol.
    pub globals: Vec<(Metadata, Global)>,
    /// For each variable that belongs to a type, its reserved node and a draft of it.
    pub static_members: Vec<(Metadata, Metadata)>,
    /// Each optimized function with its reserved `retainedNodes`.
    pub functions: Vec<(Metadata, Metadata)>,
    /// The variables of those functions.
    pub variables: Vec<Metadata>,
}

impl DebugInfoBuilder<'_> {
    /// Fills every node that was reserved until the end.
    pub(super) fn write_lists(self) -> Result<()> {
        let cx = self.cx;
        let lists = std::mem::take(&mut *self.info.lists.lock());
        self.define_static_members(&lists.static_members)?;
        // All is sorted before a list is filled, since a comparison would walk into it.
        let globals = self.sorted_globals(&lists.globals)?;
        let mut enums = unique_ids(cx, &lists.enums)?;
        cx.sort_by_content(&mut enums);
        let variables = self.variables_by_function(&lists.variables)?;

        for (function, list) in lists.functions {
            cx.md_fill_tuple(list, variables.get(&function).map_or(&[][..], Vec::as_slice))?;
        }
        let mut unit = cx.edit_debug_node(self.info.draft)?;
        // For CodeView, LLVM passes over the list of enums.
        let retained = if self.info.may_be_code_view { enums.clone() } else { Vec::new() };
        let fields = [Field::Enums, Field::RetainedTypes, Field::Globals];
        for (field, ids) in fields.into_iter().zip([enums, retained, globals]) {
            let nodes: Vec<Metadata> = ids.into_iter().map(|id| cx.handle(id)).collect();
            if !nodes.is_empty() {
                unit.set(field, cx.md_tuple(&nodes)?)?;
            }
        }
        unit.fill(self.info.unit)
    }

    /// Sorts by description, then by the symbol's name, its initializer, and lastly its users.
    fn sorted_globals(self, globals: &[(Metadata, Global)]) -> Result<Vec<Id>> {
        let (cx, module) = (self.cx, self.cx.module(self.info.module)?);
        let mut rows = Vec::with_capacity(globals.len());
        for &(node, global) in globals {
            // The description of a symbol that was erased stays, as in LLVM.
            let (name, initializer, global) = match module.symbol(global) {
                Ok(symbol) => (symbol.name, cx.id(symbol.initializer)?, cx.id(global)?),
                Err(_) => (&b""[..], Id::NONE, Id::NONE),
            };
            rows.push((cx.id(node)?, name, initializer, global));
        }
        let mut order = cx.content_order();
        let mut compare = |a: &(Id, &[u8], Id, Id), b: &(Id, &[u8], Id, Id)| {
            order.compare(a.0, b.0).then(a.1.cmp(b.1)).then_with(|| match a.3 == b.3 {
                true => std::cmp::Ordering::Equal,
                false => order.compare(a.2, b.2),
            })
        };
        rows.sort_by(&mut compare);
        // Ordering the symbols reads the whole module, so it is done only if all else is equal.
        if rows.array_windows().any(|[a, b]| a.3 != b.3 && compare(a, b).is_eq()) {
            let places: AHashMap<Id, usize> =
                module.snapshot()?.symbol_order(Vec::new()).into_iter().zip(0..).collect();
            rows.sort_by(|a, b| compare(a, b).then(places.get(&a.3).cmp(&places.get(&b.3))));
        }
        Ok(rows.into_iter().map(|row| row.0).collect())
    }

    fn variables_by_function(
        self,
        variables: &[Metadata],
    ) -> Result<AHashMap<Metadata, Vec<Metadata>>> {
        let cx = self.cx;
        let mut by_function = AHashMap::<_, Vec<_>>::new();
        for id in unique_ids(cx, variables)? {
            let variable = self.view(cx.handle(id))?;
            if let Some(scope) = variable.node(Field::Scope) {
                let place = self.outside_blocks(scope)?;
                // The fingerprint spares a comparison the walk up through nested blocks.
                let key = (variable.number(Field::Line), variable.name(), place.fingerprint);
                by_function.entry(place.node).or_default().push((key, id));
            }
        }
        let mut order = cx.content_order();
        let sorted = by_function.into_iter().map(|(function, mut rows)| {
            rows.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| order.compare(a.1, b.1)));
            (function, rows.into_iter().map(|(_, id)| cx.handle(id)).collect())
        });
        Ok(sorted.collect())
    }
}

fn unique_ids(cx: &LlvmContext, nodes: &[Metadata]) -> Result<Vec<Id>> {
    let mut ids = nodes.iter().map(|node| cx.id(*node)).collect::<Result<Vec<Id>>>()?;
    let mut seen = AHashSet::with_capacity(ids.len());
    ids.retain(|id| seen.insert(*id));
    Ok(ids)
}
