//! One consistent copy of a whole module, for writers and analyses.

use std::ops::Range;

use ahash::RandomState;
use hashbrown::HashSet;

use super::{ModuleRef, Symbol};
use crate::ir::body::BodyData;
use crate::ir::frozen::FrozenModule;
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::verify::Subject;
use crate::{ComdatSelection, Global, LlvmContext, Metadata, Module, Result};

/// A module as it was at one moment. Reading it takes no lock, and later changes do not reach it.
/// Bodies are shared with the module, not copied.
///
/// ```
/// use llvm_context::{LlvmContext, SymbolKind};
///
/// let cx = LlvmContext::new();
/// let module = cx.module(cx.add_module("demo"))?;
/// module.add_variable("early", cx.i32_type())?;
/// let snapshot = module.snapshot()?;
/// module.add_variable("late", cx.i32_type())?;
///
/// let names: Vec<_> = snapshot.symbols(SymbolKind::Variable).map(|entry| entry.name()).collect();
/// assert_eq!(names, [b"early"]);
/// # Ok::<(), llvm_context::Error>(())
/// ```
pub struct ModuleSnapshot<'cx> {
    cx: &'cx LlvmContext,
    data: FrozenModule,
    pub(super) contradiction: Option<crate::function::Contradiction>,
}

/// One symbol of a [`ModuleSnapshot`].
#[derive(Clone, Copy)]
pub struct SymbolEntry<'a> {
    pub(crate) cx: &'a LlvmContext,
    pub(crate) record: &'a SymbolRecord,
    position: u32,
}

impl<'cx> ModuleRef<'cx> {
    /// Copies the module, in time linear in its symbols.
    pub fn snapshot(&self) -> Result<ModuleSnapshot<'cx>> {
        let mut data = self.lock()?;
        let forwards = self.cx.store.forward_count();
        if std::mem::replace(&mut data.forwards_seen, forwards) != forwards {
            data.visit_references(&mut |id| *id = self.cx.current_id(*id));
        }
        let contradiction = self.cx.follow_callees(&mut data);
        let mut by_kind: [Vec<(u32, &SymbolRecord)>; 4] = Default::default();
        data.symbols().for_each(|symbol| by_kind[symbol.1.traits.kind as usize].push(symbol));
        let mut positions = vec![u32::MAX; data.index_bound()];
        let mut records = Vec::with_capacity(by_kind.iter().map(Vec::len).sum());
        for symbols in &mut by_kind {
            symbols.sort_by_key(|(_, record)| record.rank);
            for &(index, record) in &*symbols {
                positions[index as usize] = records.len() as u32;
                records.push(record.clone());
            }
        }
        let lists = data.named_lists().iter();
        let mut named_metadata: Vec<_> = lists.map(|(&name, list)| (name, list.clone())).collect();
        named_metadata.sort_unstable_by_key(|(_, list)| list.rank);
        let (header, comdats) = (data.header.clone(), data.comdats.clone());
        let data = FrozenModule {
            id: self.id,
            header,
            records,
            positions,
            comdats,
            named_metadata,
            positions_by_name: Default::default(),
            has_semantic_interposition: Default::default(),
        };
        Ok(ModuleSnapshot { cx: self.cx, data, contradiction })
    }
}

impl<'cx> ModuleSnapshot<'cx> {
    /// The owner through which the snapshot was taken.
    pub fn context(&self) -> &'cx LlvmContext {
        self.cx
    }

    /// The module that this is a copy of.
    pub fn handle(&self) -> Module {
        self.cx.handle(self.data.id)
    }

    /// The name that the module was added under.
    pub fn name(&self) -> &'cx [u8] {
        self.cx.name(self.data.header.name)
    }

    /// The name of the source file; empty if unset.
    pub fn source_filename(&self) -> &'cx [u8] {
        self.cx.name(self.data.header.source_filename)
    }

    /// The target triple; empty if unset.
    pub fn triple(&self) -> &'cx [u8] {
        self.cx.name(self.data.header.target.choice.triple)
    }

    /// The data layout string, as [`ModuleRef::data_layout`] gives it.
    pub fn data_layout(&self) -> &'cx [u8] {
        self.cx.stated_layout(&self.data.header.target)
    }

    /// The module-level assembly. Each line ends in a newline.
    pub fn asm(&self) -> &[u8] {
        &self.data.header.asm
    }

    /// The symbols of one kind, in order.
    pub fn symbols(
        &self,
        kind: SymbolKind,
    ) -> impl ExactSizeIterator<Item = SymbolEntry<'_>> + Clone {
        self.entries(self.data.positions_of(kind))
    }

    /// Every symbol, in the order of text: variables, aliases, ifuncs, functions.
    pub fn all_symbols(&self) -> impl ExactSizeIterator<Item = SymbolEntry<'_>> + Clone {
        self.entries(0..self.data.records.len())
    }

    /// The entry of `global`, in constant time. Fails if it is erased, or is another module's.
    #[inline]
    pub fn entry(&self, global: Global) -> Result<SymbolEntry<'_>> {
        let entry = self.entry_by_id(self.cx.global_id(global)?);
        entry.ok_or_else(|| self.cx.not_in_module(global, self.name()))
    }

    /// The comdats that some symbol is in, by first use: among functions, then among variables.
    pub fn comdats(&self) -> Vec<(&'cx [u8], ComdatSelection)> {
        let mut seen = HashSet::<_, RandomState>::default();
        let members = self.symbols(SymbolKind::Function).chain(self.symbols(SymbolKind::Variable));
        members
            .map(|entry| entry.record.comdat)
            .filter(|&name| !name.is_none() && seen.insert(name))
            .map(|name| (self.cx.name(name), self.comdat_selection(name)))
            .collect()
    }

    pub(crate) fn comdat_selection(&self, name: Id) -> ComdatSelection {
        self.data.comdats.get(&name).copied().unwrap_or_default()
    }

    /// Each list of named metadata, module flags included, in order.
    pub fn named_metadata(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'cx [u8], impl ExactSizeIterator<Item = Metadata> + Clone)>
    + Clone {
        self.data.named_metadata.iter().map(|(name, list)| {
            (self.cx.name(*name), list.operands.iter().map(|&operand| self.cx.handle(operand)))
        })
    }

    /// The entry of the node `global`, which must be some module's global.
    #[inline]
    pub(crate) fn entry_by_id(&self, global: Id) -> Option<SymbolEntry<'_>> {
        let (position, record) = self.data.find(self.cx.global_node(global).index, global)?;
        Some(SymbolEntry { cx: self.cx, record, position })
    }

    /// The entry of `id`, if that is one of this module's globals.
    #[inline]
    pub(crate) fn entry_if_global(&self, id: Id) -> Option<SymbolEntry<'_>> {
        let is_global = id.is_node() && self.context().node(id).tag() == Tag::Global;
        is_global.then(|| self.entry_by_id(id))?
    }

    pub(crate) fn subject(&self) -> Subject<'_> {
        Subject { cx: self.cx, data: &self.data }
    }

    fn entries(
        &self,
        range: Range<usize>,
    ) -> impl ExactSizeIterator<Item = SymbolEntry<'_>> + Clone {
        range.map(|at| SymbolEntry {
            cx: self.cx,
            record: &self.data.records[at],
            position: at as u32,
        })
    }
}

impl<'a> SymbolEntry<'a> {
    /// The handle.
    #[inline]
    pub fn global(self) -> Global {
        self.cx.handle(self.record.global)
    }

    /// Where the symbol is in [`ModuleSnapshot::all_symbols`].
    #[inline]
    pub fn position(self) -> usize {
        self.position as usize
    }

    /// Variable, function, alias or ifunc.
    #[inline]
    pub fn kind(self) -> SymbolKind {
        self.record.traits.kind
    }

    /// The name; empty if it has none.
    #[inline]
    pub fn name(self) -> &'a [u8] {
        self.cx.name(self.record.name)
    }

    /// Everything but the body and the metadata.
    #[inline]
    pub fn symbol(self) -> Symbol<'a> {
        self.cx.symbol_of(self.record)
    }

    /// Whether it has neither an initializer nor a body.
    #[inline]
    pub fn is_declaration(self) -> bool {
        self.record.is_declaration()
    }

    /// Each attachment's kind and node, in the order added.
    pub fn attachments(self) -> impl ExactSizeIterator<Item = (&'a [u8], Metadata)> + Clone {
        let attachments = self.record.attachments().iter();
        attachments.map(move |&(kind, node)| (self.cx.name(kind), self.cx.handle(node)))
    }

    pub(crate) fn body_data(self) -> Option<&'a BodyData> {
        self.record.body.as_deref()
    }
}
