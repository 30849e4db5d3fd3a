//! The lists of a unit and of its functions, which threads add to.
//!
//! They are written at the end, sorted by content, so the order in which threads ran does not show.

use std::cmp::Ordering;

use ahash::{AHashMap, AHashSet};

use super::DebugInfoBuilder;
use crate::DebugField as Field;
use crate::metadata::ContentOrder;
use crate::module::digest::Digests;
use crate::store::Id;
use crate::{Global, Metadata, Result};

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

impl<'a> DebugInfoBuilder<'a> {
    /// Fills every node that was reserved until the end.
    pub(super) fn write_lists(self) -> Result<()> {
        let cx = self.cx;
        let lists = std::mem::take(&mut *self.info.lists.lock());
        self.define_static_members(&lists.static_members)?;
        // All is sorted before a list is filled, since a comparison would walk into it.
        let order = &mut Order { digests: Digests::new(cx, None), content: cx.content_order() };
        let globals = self.sorted_globals(order, &lists.globals)?;
        let mut enums = self.unique_entries(&lists.enums)?;
        enums.sort_by(|a, b| order.compare(a, b));
        let enums: Vec<_> = enums.into_iter().map(|entry| entry.node).collect();
        let variables = self.variables_by_function(order, &lists.variables)?;

        for (function, list) in lists.functions {
            cx.md_fill_tuple(list, variables.get(&function).map_or(&[][..], Vec::as_slice))?;
        }
        let mut unit = cx.edit_debug_node(self.info.draft)?;
        // For CodeView, LLVM passes over the list of enums.
        let retained = if self.info.may_be_code_view { enums.clone() } else { Vec::new() };
        let fields = [Field::Enums, Field::RetainedTypes, Field::Globals];
        for (field, nodes) in fields.into_iter().zip([enums, retained, globals]) {
            if !nodes.is_empty() {
                unit.set(field, cx.md_tuple(&nodes)?)?;
            }
        }
        unit.fill(self.info.unit)
    }

    /// Sorts by description, then by the symbol's name, its initializer, and lastly its users.
    fn sorted_globals(
        self,
        order: &mut Order<'_>,
        globals: &[(Metadata, Global)],
    ) -> Result<Vec<Metadata>> {
        let (cx, module) = (self.cx, self.cx.module(self.info.module)?);
        let mut rows = Vec::with_capacity(globals.len());
        for &(node, global) in globals {
            let variable = self.view(node)?.node(Field::Variable).unwrap_or(node);
            let entry = Entry { node, ..self.entry(variable)? };
            // The description of a symbol that was erased stays, as in LLVM.
            let (name, initializer, global) = match module.symbol(global) {
                Ok(symbol) => (symbol.name, cx.id(symbol.initializer)?, cx.id(global)?),
                Err(_) => (&b""[..], Id::NONE, Id::NONE),
            };
            rows.push(Described { entry, name, initializer, global });
        }
        let mut compare = |a: &Described<'_>, b: &Described<'_>| {
            let first = order.compare(&a.entry, &b.entry).then(a.name.cmp(b.name));
            first.then_with(|| order.content.compare(a.initializer, b.initializer))
        };
        rows.sort_by(&mut compare);
        // Ordering the symbols reads the whole module, so it is done only if all else is equal.
        if rows.array_windows().any(|[a, b]| a.global != b.global && compare(a, b).is_eq()) {
            let places: AHashMap<Id, usize> =
                module.snapshot()?.symbol_order(Vec::new()).into_iter().zip(0..).collect();
            let place = |row: &Described<'_>| places.get(&row.global);
            rows.sort_by(|a, b| compare(a, b).then(place(a).cmp(&place(b))));
        }
        Ok(rows.into_iter().map(|row| row.entry.node).collect())
    }

    fn variables_by_function(
        self,
        order: &mut Order<'_>,
        variables: &[Metadata],
    ) -> Result<AHashMap<Metadata, Vec<Metadata>>> {
        let mut by_function = AHashMap::<_, Vec<_>>::new();
        for entry in self.unique_entries(variables)? {
            if let Some(scope) = self.view(entry.node)?.node(Field::Scope) {
                // The fingerprint spares a comparison the walk up through nested blocks.
                let end = self.outside_blocks(scope)?;
                by_function.entry(end.node).or_default().push((end.fingerprint, entry));
            }
        }
        let sorted = by_function.into_iter().map(|(function, mut rows)| {
            rows.sort_by(|(a_block, a), (b_block, b)| {
                (a.place, a_block).cmp(&(b.place, b_block)).then_with(|| order.compare(a, b))
            });
            (function, rows.into_iter().map(|(_, entry)| entry.node).collect())
        });
        Ok(sorted.collect())
    }

    fn unique_entries(self, nodes: &[Metadata]) -> Result<Vec<Entry<'a>>> {
        let mut seen = AHashSet::with_capacity(nodes.len());
        nodes.iter().filter(|node| seen.insert(**node)).map(|node| self.entry(*node)).collect()
    }

    fn entry(self, node: Metadata) -> Result<Entry<'a>> {
        let (id, view) = (self.cx.id(node)?, self.view(node)?);
        let chains = [self.cx.id(view.node(Field::Type))?, self.cx.id(view.node(Field::Scope))?];
        Ok(Entry { node, id, place: (view.number(Field::Line), view.name()), chains })
    }
}

/// A node of a list, with what it is sorted by.
struct Entry<'a> {
    node: Metadata,
    id: Id,
    /// Its line and its name.
    place: (u64, &'a [u8]),
    /// Its type and its scope, each of which may start a long chain.
    chains: [Id; 2],
}

/// The description of a global, with its symbol.
struct Described<'a> {
    entry: Entry<'a>,
    name: &'a [u8],
    initializer: Id,
    global: Id,
}

struct Order<'a> {
    digests: Digests<'a>,
    content: ContentOrder<'a>,
}

impl Order<'_> {
    fn compare(&mut self, a: &Entry<'_>, b: &Entry<'_>) -> Ordering {
        let mut digests = |entry: &Entry<'_>| entry.chains.map(|id| self.digests.of(id));
        let first = a.place.cmp(&b.place).then_with(|| digests(a).cmp(&digests(b)));
        first.then_with(|| self.content.compare(a.id, b.id))
    }
}
