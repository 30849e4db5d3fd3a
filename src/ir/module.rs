//! A module as plain data: its symbols, comdats, named metadata and header.
//!
//! Names are interned, so they compare as ids. An absent or empty name is [`Id::NONE`].

use std::sync::Arc;

use ahash::RandomState;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::body::BodyData;
use super::calling_convention::CallingConvention;
use super::linkage::{
    CodeModel, ComdatSelection, DllStorage, Linkage, Sanitizer, ThreadLocal, UnnamedAddr,
    Visibility,
};
use super::nearby_ids::NearbyIds;
use crate::store::{ARC_BYTES, Id, capacity_bytes};

/// The four kinds of global, in the order in which a module lists them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    /// A global variable or constant.
    #[default]
    Variable,
    /// A second name for an address.
    Alias,
    /// A function whose address a resolver picks at load time.
    IFunc,
    /// A function, with or without a body.
    Function,
}

impl SymbolKind {
    pub(crate) const fn noun(self) -> &'static str {
        ["a variable", "an alias", "an ifunc", "a function"][self as usize]
    }
}

#[derive(Clone, Default)]
pub(crate) struct ModuleData {
    pub(crate) header: Header,
    /// By the index in each global's node. A vacant slot has no global.
    slots: Vec<SymbolRecord>,
    vacant: Vec<u32>,
    next_rank: u64,
    /// An entry outlives its symbol or its name until the next collection, so check what it leads to.
    by_name: HashMap<Id, u32, NearbyIds>,
    /// The symbols that are [`SymbolRecord::per_content`], by initializer.
    by_content: HashMap<Id, u32, NearbyIds>,
    /// Comdats that select `any` are left out.
    pub(crate) comdats: HashMap<Id, ComdatSelection, RandomState>,
    pub(crate) named_metadata: HashMap<Id, NamedMetadata, RandomState>,
    /// Set when the module leaves its context, for the threads that still hold it.
    pub(crate) is_removed: bool,
    /// The context's count of forwarded ids when those held here were last all current.
    pub(crate) forwards_seen: u64,
    /// The same, for the keys of `by_content` alone.
    content_forwards_seen: u64,
    /// The symbols that may have changed since their uses were read. `None` stands for all.
    touched: Option<Vec<u32>>,
}

#[derive(Clone, Default)]
pub(crate) struct Header {
    pub(crate) name: Id,
    pub(crate) source_filename: Id,
    pub(crate) triple: Id,
    pub(crate) data_layout: Id,
    pub(crate) asm: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct NamedMetadata {
    /// Lists are written in ascending rank.
    pub(crate) rank: u64,
    pub(crate) operands: Vec<Id>,
}

#[derive(Clone, Default)]
pub(crate) struct SymbolRecord {
    pub(crate) global: Id,
    pub(crate) name: Id,
    pub(crate) value_type: Id,
    /// Also an alias's aliasee, or an ifunc's resolver.
    pub(crate) initializer: Id,
    /// A function's attribute list, or a variable's attribute set.
    pub(crate) attributes: Id,
    pub(crate) comdat: Id,
    pub(crate) traits: SymbolTraits,
    /// Made by `private_constant`, and still fit to be shared.
    pub(crate) per_content: bool,
    /// Symbols of one kind are written in ascending rank.
    pub(crate) rank: u64,
    pub(crate) rare: Option<Box<RareFields>>,
    pub(crate) body: Option<Arc<BodyData>>,
}

const _: () = assert!(size_of::<SymbolRecord>() <= 64);

/// What a symbol has that refers to no node.
#[derive(Clone, Copy, Default)]
pub(crate) struct SymbolTraits {
    pub(crate) kind: SymbolKind,
    pub(crate) linkage: Linkage,
    pub(crate) visibility: Visibility,
    pub(crate) dll_storage: DllStorage,
    pub(crate) thread_local: ThreadLocal,
    pub(crate) unnamed_addr: UnnamedAddr,
    pub(crate) dso_local: bool,
    pub(crate) is_constant: bool,
    pub(crate) externally_initialized: bool,
    pub(crate) code_model: Option<CodeModel>,
    pub(crate) sanitizer: Sanitizer,
    /// One more than the logarithm of the alignment; zero for none.
    pub(crate) align: u8,
    pub(crate) calling_convention: CallingConvention,
}

impl SymbolTraits {
    #[inline]
    pub(crate) fn align_in_bytes(self) -> Option<u64> {
        self.align.checked_sub(1).map(|log| 1 << log)
    }

    /// Every field as a number.
    pub(crate) fn words(self) -> [u32; 13] {
        [
            self.kind as u32,
            self.linkage as u32,
            self.visibility as u32,
            self.dll_storage as u32,
            self.thread_local as u32,
            self.unnamed_addr as u32,
            self.dso_local.into(),
            self.is_constant.into(),
            self.externally_initialized.into(),
            self.code_model.map_or(0, |model| model as u32 + 1),
            self.sanitizer.bits().into(),
            self.align.into(),
            self.calling_convention.number(),
        ]
    }
}

/// What most symbols lack.
#[derive(Clone, Default)]
pub(crate) struct RareFields {
    pub(crate) section: Id,
    pub(crate) partition: Id,
    pub(crate) gc: Id,
    pub(crate) personality: Id,
    pub(crate) prefix: Id,
    pub(crate) prologue: Id,
    /// The kind's name and the node, in the order added.
    pub(crate) attachments: SmallVec<[(Id, Id); 2]>,
}

impl ModuleData {
    pub(crate) fn new(name: Id) -> Self {
        Self { header: Header { name, ..Header::default() }, ..Self::default() }
    }

    /// Every symbol with its index, in no useful order.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = (u32, &SymbolRecord)> {
        (0..).zip(&self.slots).filter(|(_, record)| !record.global.is_none())
    }

    pub(crate) fn symbol_count(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    /// Every index is below this.
    pub(crate) fn index_bound(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn symbol(&self, index: u32) -> Option<&SymbolRecord> {
        self.slots.get(index as usize).filter(|record| !record.global.is_none())
    }

    /// The record of `global`, whose node holds `index`, unless it has gone and left that to another.
    #[inline]
    pub(crate) fn symbol_if_still(&self, index: u32, global: Id) -> Option<&SymbolRecord> {
        self.symbol(index).filter(|record| record.global == global)
    }

    /// The record at `index`, for changing anything but its name and its initializer.
    pub(crate) fn symbol_mut(&mut self, index: u32) -> &mut SymbolRecord {
        self.touch(index);
        &mut self.slots[index as usize]
    }

    #[inline]
    pub(crate) fn named(&self, name: Id) -> Option<&SymbolRecord> {
        self.symbol(*self.by_name.get(&name)?).filter(|record| record.name == name)
    }

    pub(crate) fn with_content(&self, content: Id) -> Option<&SymbolRecord> {
        self.symbol(*self.by_content.get(&content)?)
    }

    /// Lets [`Self::with_content`] find symbols by what their initializers have become, after
    /// `forwards` ids were forwarded.
    pub(crate) fn follow_contents(&mut self, forwards: u64, current: impl Fn(Id) -> Id) {
        if std::mem::replace(&mut self.content_forwards_seen, forwards) == forwards {
            return;
        }
        let mut indexes: Vec<u32> = self.by_content.drain().map(|(_, index)| index).collect();
        indexes.sort_unstable();
        for index in indexes {
            let content = &mut self.slots[index as usize].initializer;
            *content = current(*content);
            self.by_content.entry(*content).or_insert(index);
        }
    }

    pub(crate) fn make_room_for_symbols(&mut self, count: usize) {
        self.slots.reserve(count);
        self.by_name.reserve(count);
    }

    /// The index that the next symbol will get.
    pub(crate) fn next_index(&self) -> u32 {
        self.vacant.last().copied().unwrap_or(self.slots.len() as u32)
    }

    /// A rank above all that have been given out.
    pub(crate) fn next_rank(&mut self) -> u64 {
        self.next_rank += 1;
        self.next_rank
    }

    /// Adds a symbol, last in the order, at [`Self::next_index`]. Its name must be free.
    pub(crate) fn push_symbol(&mut self, mut record: SymbolRecord) {
        record.rank = self.next_rank();
        self.touch(self.next_index());
        self.enter(self.next_index(), &record);
        match self.vacant.pop() {
            Some(index) => self.slots[index as usize] = record,
            None => self.slots.push(record),
        }
    }

    /// Changes a symbol in any way. A new name must be free.
    pub(crate) fn edit_symbol(&mut self, index: u32, edit: impl FnOnce(&mut SymbolRecord)) {
        let mut record = std::mem::take(self.symbol_mut(index));
        let keys =
            |record: &SymbolRecord| (record.name, record.per_content.then_some(record.initializer));
        let before = keys(&record);
        edit(&mut record);
        if keys(&record) != before {
            self.forget_content(index, before.1);
            self.enter(index, &record);
        }
        *self.symbol_mut(index) = record;
    }

    /// Takes a symbol out in constant time. Its index may be used again.
    pub(crate) fn remove_symbol(&mut self, index: u32) -> Option<SymbolRecord> {
        self.symbol(index)?;
        let record = std::mem::take(self.symbol_mut(index));
        self.forget_content(index, record.per_content.then_some(record.initializer));
        self.vacant.push(index);
        Some(record)
    }

    /// Reaches every id that the module keeps, absent ones too, and lets `visit` change it.
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        let Header { name, source_filename, triple, data_layout, asm: _ } = &mut self.header;
        [name, source_filename, triple, data_layout].into_iter().for_each(&mut *visit);
        for record in self.slots.iter_mut().filter(|record| !record.global.is_none()) {
            record.visit_references(visit);
        }
        self.named_metadata.values_mut().flat_map(|list| &mut list.operands).for_each(&mut *visit);
        visit_keys(&mut self.named_metadata, visit);
        visit_keys(&mut self.comdats, visit);

        self.by_name.clear();
        self.by_content.clear();
        let slots = std::mem::take(&mut self.slots);
        (0..).zip(&slots).for_each(|(index, record)| self.enter(index, record));
        self.slots = slots;
    }

    /// The bytes that the module holds, its own and its bodies' included.
    pub(crate) fn heap_bytes(&self) -> usize {
        let of_symbol = |record: &SymbolRecord| {
            let rare = record.rare.as_ref().map_or(0, |_| size_of::<RareFields>());
            rare + record.body.as_ref().map_or(0, |body| ARC_BYTES + body.heap_bytes())
        };
        let lists = self.named_metadata.values().map(|list| capacity_bytes(&list.operands));
        size_of::<Self>()
            + capacity_bytes(&self.header.asm)
            + capacity_bytes(&self.slots)
            + capacity_bytes(&self.vacant)
            + self.by_name.allocation_size()
            + self.by_content.allocation_size()
            + self.comdats.allocation_size()
            + self.named_metadata.allocation_size()
            + self.slots.iter().map(of_symbol).chain(lists).sum::<usize>()
    }

    /// Visits the symbols that may have changed since the last call, or else `all`.
    pub(crate) fn visit_touched_symbols(
        &mut self,
        all: bool,
        mut visit: impl FnMut(&mut SymbolRecord),
    ) {
        let mut indexes = match self.touched.replace(Vec::new()).filter(|_| !all) {
            Some(touched) => touched,
            None => (0..self.slots.len() as u32).collect(),
        };
        indexes.sort_unstable();
        indexes.dedup();
        for index in indexes {
            let record = &mut self.slots[index as usize];
            if !record.global.is_none() {
                visit(record);
            }
        }
    }

    /// For a copy, in a context that knows nothing of it yet.
    pub(crate) fn forget_history(&mut self) {
        (self.touched, self.forwards_seen, self.content_forwards_seen) = (None, 0, 0);
    }

    /// The operands of the named metadata `name`, which is added if there is none.
    pub(crate) fn named_list_mut(&mut self, name: Id) -> &mut Vec<Id> {
        let empty = NamedMetadata { rank: self.next_rank(), operands: Vec::new() };
        &mut self.named_metadata.entry(name).or_insert(empty).operands
    }

    /// The operands of all named metadata.
    pub(crate) fn named_operands(&self) -> impl Iterator<Item = Id> {
        self.named_metadata.values().flat_map(|list| list.operands.iter().copied())
    }

    #[inline]
    fn touch(&mut self, index: u32) {
        if let Some(touched) = &mut self.touched {
            touched.push(index);
            // By now reading all symbols again costs no more than these changes did.
            self.touched.take_if(|touched| touched.len() > 64 * self.slots.len());
        }
    }

    fn enter(&mut self, index: u32, record: &SymbolRecord) {
        if !record.name.is_none() {
            self.by_name.insert(record.name, index);
        }
        if record.per_content && !record.initializer.is_none() {
            self.by_content.entry(record.initializer).or_insert(index);
        }
    }

    fn forget_content(&mut self, index: u32, content: Option<Id>) {
        if let Some(content) =
            content.filter(|content| self.by_content.get(content) == Some(&index))
        {
            self.by_content.remove(&content);
        }
    }
}

fn visit_keys<V>(map: &mut HashMap<Id, V, RandomState>, visit: &mut impl FnMut(&mut Id)) {
    let mut entries: Vec<_> = map.drain().collect();
    entries.iter_mut().for_each(|(key, _)| visit(key));
    map.extend(entries);
}

impl SymbolRecord {
    /// Reaches every id that the symbol keeps, absent ones too. Its own global comes first.
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        let Self { global, name, value_type, initializer, attributes, comdat, .. } = self;
        [global, name, value_type, initializer, attributes, comdat]
            .into_iter()
            .for_each(&mut *visit);
        if let Some(rare) = &mut self.rare {
            let RareFields { section, partition, gc, personality, prefix, prologue, attachments } =
                &mut **rare;
            [section, partition, gc, personality, prefix, prologue]
                .into_iter()
                .for_each(&mut *visit);
            attachments.iter_mut().flat_map(|(kind, node)| [kind, node]).for_each(&mut *visit);
        }
        if let Some(body) = &mut self.body {
            Arc::make_mut(body).visit_references(visit);
        }
    }

    pub(crate) fn attachments(&self) -> &[(Id, Id)] {
        self.rare.as_ref().map_or(&[], |rare| &rare.attachments)
    }

    pub(crate) fn is_declaration(&self) -> bool {
        self.initializer.is_none() && self.body.is_none()
    }
}
