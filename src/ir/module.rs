//! A module as plain data: its symbols, comdats, named metadata and header.
//!
//! Names are interned, so they compare as ids. An absent or empty name is [`Id::NONE`].
//!
//! A symbol's name is interned together with its module, and its link says what has that name. So a
//! symbol is found in one probe and with no lock. Links change only under the module's lock.

use std::sync::Arc;

use ahash::RandomState;
use hashbrown::HashMap;

use super::attachments::Attachments;
use super::body::BodyData;
use super::calling_convention::CallingConvention;
use super::changes::{Change, Changes, SymbolPart};
use super::linkage::{
    CodeModel, ComdatSelection, DllStorage, Linkage, Sanitizer, ThreadLocal, UnnamedAddr,
    Visibility,
};
use super::nearby_ids::NearbyIds;
use super::target::Target;
use crate::store::{ARC_BYTES, Id, Store, capacity_bytes};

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
    /// The symbols that are [`SymbolRecord::per_content`], by initializer.
    by_content: HashMap<Id, u32, NearbyIds>,
    /// Comdats that select `any` are left out.
    pub(crate) comdats: HashMap<Id, ComdatSelection, RandomState>,
    named_metadata: NamedLists,
    /// Made when a flag is first looked for, and dropped when flags move.
    pub(crate) flag_index: Option<Box<FlagIndex>>,
    /// Set when the module leaves its context, for the threads that still hold it.
    pub(crate) is_removed: bool,
    /// Whether a call has looked its callee up here, so that an edit of a symbol may outdate it.
    pub(crate) has_known_callees: bool,
    /// The context's count of forwarded ids when those held here were last all current.
    pub(crate) forwards_seen: u64,
    /// The same, for the keys of `by_content` and `flag_index` alone.
    pub(crate) key_forwards_seen: u64,
    pub(crate) changes: Changes,
}

pub(crate) type NamedLists = HashMap<Id, NamedMetadata, RandomState>;

/// Where the module flags are in their list. Each table has the first position that fits.
#[derive(Clone, Default)]
pub(crate) struct FlagIndex {
    /// All but requirements, which may share a key.
    pub(crate) by_key: HashMap<Box<[u8]>, usize, RandomState>,
    /// Also the flags that have since given way to another.
    pub(crate) by_node: HashMap<Id, usize, RandomState>,
    /// The nodes that are no flags so far. A reserved one may yet be filled.
    pub(crate) malformed: Vec<usize>,
    /// How many operands of the list have been entered.
    pub(crate) covered: usize,
}

impl FlagIndex {
    fn heap_bytes(&self) -> usize {
        size_of::<Self>()
            + self.by_key.allocation_size()
            + self.by_key.keys().map(|key| key.len()).sum::<usize>()
            + self.by_node.allocation_size()
            + capacity_bytes(&self.malformed)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Header {
    pub(crate) name: Id,
    pub(crate) source_filename: Id,
    pub(crate) target: Target,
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
    pub(crate) attachments: Attachments,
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

    /// The record at `index`, which is known to hold a symbol.
    pub(crate) fn symbol_at(&self, index: u32) -> &SymbolRecord {
        &self.slots[index as usize]
    }

    /// The record at `index`, for changing anything but its name, its initializer and its body.
    pub(crate) fn symbol_mut(&mut self, index: u32) -> &mut SymbolRecord {
        self.changes.note(Change::Symbol { index, part: SymbolPart::Fields });
        &mut self.slots[index as usize]
    }

    pub(crate) fn body_mut(&mut self, index: u32) -> &mut Option<Arc<BodyData>> {
        self.changes.note(Change::Symbol { index, part: SymbolPart::Body });
        &mut self.slots[index as usize].body
    }

    pub(crate) fn with_content(&self, content: Id) -> Option<&SymbolRecord> {
        self.symbol(*self.by_content.get(&content)?)
    }

    /// Lets contents and flags be found by what they have become, after `forwards` ids were
    /// forwarded. The last of those ids are `latest`.
    pub(crate) fn follow_keys(&mut self, forwards: u64, latest: &[Id], current: impl Fn(Id) -> Id) {
        let missed = forwards - std::mem::replace(&mut self.key_forwards_seen, forwards);
        let missed = (latest.len() as u64).checked_sub(missed).map(|at| &latest[at as usize..]);
        // Whichever is shorter is walked: the ids that were missed, or a table's keys.
        let fewer_than = |keys: usize| missed.filter(|missed| missed.len() <= keys);

        let outdated: Vec<u32> = match fewer_than(self.by_content.len()) {
            Some(missed) => missed.iter().filter_map(|id| self.by_content.remove(id)).collect(),
            None => std::mem::take(&mut self.by_content).into_values().collect(),
        };
        for index in outdated {
            let content = &mut self.slots[index as usize].initializer;
            *content = current(*content);
            let first = self.by_content.entry(*content).or_insert(index);
            *first = index.min(*first);
        }
        self.flag_index.take_if(|flags| {
            fewer_than(flags.by_node.len())
                .is_none_or(|missed| missed.iter().any(|id| flags.by_node.contains_key(id)))
        });
    }

    pub(crate) fn make_room_for_symbols(&mut self, count: usize) {
        self.slots.reserve(count);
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

    /// Adds a symbol with no body, last in the order, at [`Self::next_index`]. Its name must be free.
    pub(crate) fn push_symbol(&mut self, store: &Store, mut record: SymbolRecord) {
        record.publish_name(store);
        record.rank = self.next_rank();
        self.changes.note(Change::Symbol { index: self.next_index(), part: SymbolPart::Fields });
        self.enter(self.next_index(), &record);
        match self.vacant.pop() {
            Some(index) => self.slots[index as usize] = record,
            None => self.slots.push(record),
        }
    }

    /// Changes anything of a symbol but its body. A new name must be free.
    pub(crate) fn edit_symbol(
        &mut self,
        store: &Store,
        index: u32,
        edit: impl FnOnce(&mut SymbolRecord),
    ) {
        let mut record = std::mem::take(self.symbol_mut(index));
        let content = |record: &SymbolRecord| record.per_content.then_some(record.initializer);
        let (old_name, old_content) = (record.name, content(&record));
        edit(&mut record);
        record.publish_name(store);
        if record.name != old_name {
            store.set_link(old_name, [Id::NONE; 2]);
        }
        if content(&record) != old_content {
            self.forget_content(index, old_content);
            self.enter(index, &record);
        }
        self.slots[index as usize] = record;
    }

    /// Takes a symbol out in constant time. Its index may be used again.
    pub(crate) fn remove_symbol(&mut self, store: &Store, index: u32) -> Option<SymbolRecord> {
        self.symbol(index)?.withdraw_name(store);
        let record = std::mem::take(&mut self.slots[index as usize]);
        self.forget_content(index, record.per_content.then_some(record.initializer));
        self.vacant.push(index);
        Some(record)
    }

    /// Reaches every id that the module keeps, absent ones too, and lets `visit` change it.
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        let Header { name, source_filename, target, asm: _ } = &mut self.header;
        [name, source_filename].into_iter().for_each(&mut *visit);
        target.visit_references(visit);
        for record in self.slots.iter_mut().filter(|record| !record.global.is_none()) {
            record.visit_references(visit);
        }
        self.named_metadata.values_mut().flat_map(|list| &mut list.operands).for_each(&mut *visit);
        visit_keys(&mut self.named_metadata, visit);
        visit_keys(&mut self.comdats, visit);

        self.flag_index = None;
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
            + self.header.target.guessed_types.allocation_size()
            + capacity_bytes(&self.slots)
            + capacity_bytes(&self.vacant)
            + self.by_content.allocation_size()
            + self.comdats.allocation_size()
            + self.named_metadata.allocation_size()
            + self.flag_index.as_ref().map_or(0, |flags| flags.heap_bytes())
            + self.changes.heap_bytes()
            + self.slots.iter().map(of_symbol).chain(lists).sum::<usize>()
    }

    /// What has changed since the last call, or else `all` that the module holds.
    pub(crate) fn take_changes(&mut self, all: bool) -> Vec<Change> {
        self.changes.take().filter(|_| !all).unwrap_or_else(|| {
            let symbols = self.symbols().flat_map(|(index, record)| {
                let body = record.body.as_ref().map(|_| SymbolPart::Body);
                let parts = [SymbolPart::Fields].into_iter().chain(body);
                parts.map(move |part| Change::Symbol { index, part })
            });
            let mut lists: Vec<_> = self.named_metadata.iter().collect();
            lists.sort_unstable_by_key(|(_, list)| list.rank);
            symbols.chain(lists.into_iter().flat_map(every_operand)).collect()
        })
    }

    /// Reaches every id in one part of the symbol at `index`, absent ones too.
    pub(crate) fn read_part(&mut self, index: u32, part: SymbolPart, mut read: impl FnMut(Id)) {
        self.slots[index as usize].visit_part(part, &mut |id| read(*id));
    }

    /// Becomes `copy`, which comes from another context.
    pub(crate) fn adopt(&mut self, store: &Store, copy: Self) {
        copy.symbols().for_each(|(_, record)| record.publish_name(store));
        self.changes.note_everything();
        let changes = std::mem::take(&mut self.changes);
        *self = Self { changes, forwards_seen: 0, key_forwards_seen: 0, ..copy };
    }

    pub(crate) fn named_lists(&self) -> &NamedLists {
        &self.named_metadata
    }

    /// For dropping or reordering any number of lists and operands.
    pub(crate) fn named_lists_mut(&mut self) -> &mut NamedLists {
        self.flag_index = None;
        let operands = self.named_metadata.iter().flat_map(every_operand);
        operands.for_each(|change| self.changes.note(change));
        &mut self.named_metadata
    }

    /// The operands of the named metadata `name`; empty if there is none.
    pub(crate) fn named_list(&self, name: Id) -> &[Id] {
        self.named_metadata.get(&name).map_or(&[], |list| &list.operands)
    }

    /// Writes `nodes` into the named metadata `name` from `start` on, which is at most its length.
    /// The list is added if there is none.
    pub(crate) fn write_named_list(&mut self, name: Id, start: usize, nodes: &[Id]) {
        let empty = NamedMetadata { rank: self.next_rank(), operands: Vec::new() };
        let operands = &mut self.named_metadata.entry(name).or_insert(empty).operands;
        let end = start + nodes.len();
        operands.resize(end.max(operands.len()), Id::NONE);
        operands[start..end].copy_from_slice(nodes);
        for position in start as u32..end as u32 {
            self.changes.note(Change::Listed { list: name, position });
        }
    }

    /// Returns whether there was such a list.
    pub(crate) fn remove_named_list(&mut self, name: Id) -> bool {
        self.named_metadata.remove(&name).is_some()
    }

    fn enter(&mut self, index: u32, record: &SymbolRecord) {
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

fn every_operand((&list, content): (&Id, &NamedMetadata)) -> impl Iterator<Item = Change> + use<> {
    (0..content.operands.len() as u32).map(move |position| Change::Listed { list, position })
}

fn visit_keys<V>(map: &mut HashMap<Id, V, RandomState>, visit: &mut impl FnMut(&mut Id)) {
    let mut entries: Vec<_> = map.drain().collect();
    entries.iter_mut().for_each(|(key, _)| visit(key));
    map.extend(entries);
}

/// What the link of a symbol's name holds.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    /// Absent if nothing has the name.
    pub(crate) global: Id,
    /// Absent unless the symbol is a variable or a function in address space 0.
    pub(crate) plain_type: Id,
}

impl Binding {
    #[inline]
    pub(crate) fn global(self) -> Option<Id> {
        Some(self.global).filter(|global| !global.is_none())
    }
}

impl From<[Id; 2]> for Binding {
    #[inline]
    fn from([global, plain_type]: [Id; 2]) -> Self {
        Self { global, plain_type }
    }
}

impl SymbolRecord {
    #[inline]
    fn publish_name(&self, store: &Store) {
        if !self.name.is_none() {
            let is_plain = matches!(self.traits.kind, SymbolKind::Variable | SymbolKind::Function)
                && super::node::Node::from(store.node(self.global)).constant_type() == Id::PTR;
            let plain_type = if is_plain { self.value_type } else { Id::NONE };
            store.set_link(self.name, [self.global, plain_type]);
        }
    }

    pub(crate) fn withdraw_name(&self, store: &Store) {
        store.set_link(self.name, [Id::NONE; 2]);
    }

    /// Reaches every id that the symbol keeps, absent ones too. Its own global comes first.
    pub(crate) fn visit_references(&mut self, visit: &mut impl FnMut(&mut Id)) {
        self.visit_part(SymbolPart::Fields, visit);
        self.visit_part(SymbolPart::Body, visit);
    }

    fn visit_part(&mut self, part: SymbolPart, visit: &mut impl FnMut(&mut Id)) {
        match (part, &mut self.body) {
            (SymbolPart::Fields, _) => self.visit_fields(visit),
            (SymbolPart::Body, Some(body)) => Arc::make_mut(body).visit_references(visit),
            (SymbolPart::Body, None) => {}
        }
    }

    fn visit_fields(&mut self, visit: &mut impl FnMut(&mut Id)) {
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
            attachments.visit_references(visit);
        }
    }

    /// See [`Attachments::as_slice`].
    pub(crate) fn attachments(&self) -> &[(Id, Id)] {
        self.rare.as_ref().map_or(&[], |rare| rare.attachments.as_slice())
    }

    pub(crate) fn is_declaration(&self) -> bool {
        self.initializer.is_none() && self.body.is_none()
    }
}
