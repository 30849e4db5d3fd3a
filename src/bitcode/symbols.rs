//! The module's header and the records of its symbols.
//!
//! Symbols take value numbers in the order written, which is the order of text.

use ahash::AHashMap;

use super::Writer;
use super::codes::module;
use super::constants::Constants;
use super::stream::Field::{Fixed, Literal, Variable};
use super::stream::{Abbreviation, Field};
use super::table::Table;
use crate::ir::module::{RareFields, SymbolRecord};
use crate::store::Id;
use crate::{ComdatSelection, Linkage, SymbolKind, UnnamedAddr};

const NONE: Field = Literal(0);
const NUMBER: Field = Variable(6);
const OFFSET: Field = Variable(8);

#[rustfmt::skip]
const VARIABLE: Abbreviation<'_> = Abbreviation::new(4, module::VARIABLE, &[
    OFFSET, NUMBER, NUMBER, Fixed(2), OFFSET, Fixed(5), Variable(4), Variable(3), Fixed(2), NONE,
    Fixed(2), NONE, NONE, Variable(4), NONE, Fixed(1), NONE, NONE, NONE, NONE,
]);

/// Few enough bits for a module that is nothing but variables.
#[rustfmt::skip]
const PLAIN_VARIABLE: Abbreviation<'_> = Abbreviation::new(5, module::VARIABLE, &[
    OFFSET, Variable(4), Variable(4), Fixed(2), OFFSET, Variable(3), Variable(3), NONE, NONE, NONE,
    Variable(2), NONE, NONE, NONE, NONE, Fixed(1), NONE, NONE, NONE, NONE,
]);

#[rustfmt::skip]
const FUNCTION: Abbreviation<'_> = Abbreviation::new(6, module::FUNCTION, &[
    OFFSET, NUMBER, NUMBER, Variable(3), Fixed(1), Fixed(5), NUMBER, Variable(3), Variable(3), Fixed(2),
    NONE, Fixed(2), NONE, NONE, Variable(4), NONE, Variable(4), Fixed(1), NONE, NONE, NONE,
]);

/// The names that symbols share, each of which is written before its first use.
#[derive(Default)]
struct SharedNames {
    /// The string table, which holds the names of symbols, comdats and partitions.
    strings: Vec<u8>,
    /// Where the names that are not only a symbol's are in `strings`.
    offsets: AHashMap<Id, u64>,
    sections: Table<Id>,
    collectors: Table<Id>,
    comdats: Table<Id>,
}

impl Writer<'_> {
    /// Adds what the symbols refer to to `constants`, and returns the string table.
    pub(super) fn write_symbols(&mut self, constants: &mut Constants<'_>) -> Vec<u8> {
        for (code, text) in [
            (module::TRIPLE, self.module.triple()),
            (module::DATA_LAYOUT, self.module.data_layout()),
            (module::ASM, self.module.asm()),
            (module::SOURCE_FILENAME, self.module.source_filename()),
        ] {
            if !text.is_empty() {
                self.out.string_record(code, text);
            }
        }
        self.out.define(&[VARIABLE, PLAIN_VARIABLE, FUNCTION]);
        let mut names = SharedNames::default();
        for entry in self.module.all_symbols() {
            self.write_symbol(entry.record, &mut names, constants);
        }
        names.strings
    }

    fn write_symbol(
        &mut self,
        symbol: &SymbolRecord,
        names: &mut SharedNames,
        constants: &mut Constants<'_>,
    ) {
        let (cx, traits) = (self.cx, symbol.traits);
        let usual = RareFields::default();
        let rare = symbol.rare.as_deref().unwrap_or(&usual);
        let [offset, length] = self.string(names, symbol.name, symbol.name == symbol.comdat);
        let comdat = self.comdat(names, symbol.comdat);
        let [partition, partition_length] = self.string(names, rare.partition, true);
        let section = self.listed_name(&mut names.sections, module::SECTION_NAME, rare.section);
        let gc = self.listed_name(&mut names.collectors, module::GC_NAME, rare.gc);
        let ty = self.types.number(symbol.value_type);
        let attributes = self.attributes.number(cx, symbol.attributes);
        // These count from 1, with 0 for none.
        let [initializer, prologue, prefix, personality] =
            [symbol.initializer, rare.prologue, rare.prefix, rare.personality]
                .map(|id| if id.is_none() { 0 } else { u64::from(constants.add(id)) + 1 });
        let space = u64::from(cx.type_id_of(symbol.global).address_space().unwrap_or(0));
        let linkage = linkage_code(traits.linkage);
        let (align, dso_local) = (u64::from(traits.align), u64::from(traits.dso_local));
        let (visibility, dll) = (traits.visibility as u64, traits.dll_storage as u64);
        let thread_local = traits.thread_local as u64;
        let unnamed_addr = match traits.unnamed_addr {
            UnnamedAddr::None => 0,
            UnnamedAddr::Global => 1,
            UnnamedAddr::Local => 2,
        };
        match traits.kind {
            SymbolKind::Variable => {
                const HAS_VALUE_TYPE: u64 = 2;
                let flags = space << 2 | HAS_VALUE_TYPE | u64::from(traits.is_constant);
                let external = u64::from(traits.externally_initialized);
                let sanitizer = u64::from(traits.sanitizer.bits());
                let code_model = traits.code_model.map_or(0, |model| model as u64 + 1);
                #[rustfmt::skip]
                let record = [
                    offset, length, ty, flags, initializer, linkage, align, section, visibility,
                    thread_local, unnamed_addr, external, dll, comdat, attributes, dso_local,
                    partition, partition_length, sanitizer, code_model,
                ];
                if !self.out.try_short(PLAIN_VARIABLE, module::VARIABLE, &record) {
                    self.out.short(VARIABLE, &record);
                }
            }
            SymbolKind::Function => {
                let convention = u64::from(traits.calling_convention.number());
                let is_declaration = u64::from(symbol.body.is_none());
                #[rustfmt::skip]
                let record = [
                    offset, length, ty, convention, is_declaration, linkage, attributes, align, section,
                    visibility, gc, unnamed_addr, prologue, dll, comdat, prefix, personality,
                    dso_local, space, partition, partition_length,
                ];
                self.out.short(FUNCTION, &record);
            }
            #[rustfmt::skip]
            SymbolKind::Alias => self.out.record(module::ALIAS, &[
                offset, length, ty, space, initializer.saturating_sub(1), linkage, visibility, dll,
                thread_local, unnamed_addr, dso_local, partition, partition_length,
            ]),
            #[rustfmt::skip]
            SymbolKind::IFunc => self.out.record(module::IFUNC, &[
                offset, length, ty, space, initializer.saturating_sub(1), linkage, visibility,
                dso_local, partition, partition_length,
            ]),
        }
    }

    /// The offset and the length of a name in the string table.
    fn string(&self, names: &mut SharedNames, name: Id, is_shared: bool) -> [u64; 2] {
        if name.is_none() {
            return [0, 0];
        }
        let (text, end) = (self.cx.name(name), names.strings.len() as u64);
        let offset = match is_shared {
            true => *names.offsets.entry(name).or_insert(end),
            false => end,
        };
        if offset == end {
            names.strings.extend_from_slice(text);
        }
        [offset, text.len() as u64]
    }

    /// Counts from 1, with 0 for none.
    fn comdat(&mut self, names: &mut SharedNames, name: Id) -> u64 {
        let (number, is_new) = optional_number(&mut names.comdats, name);
        if is_new {
            let [offset, length] = self.string(names, name, true);
            let selection = match self.module.comdat_selection(name) {
                ComdatSelection::Any => 1,
                ComdatSelection::ExactMatch => 2,
                ComdatSelection::Largest => 3,
                ComdatSelection::NoDeduplicate => 4,
                ComdatSelection::SameSize => 5,
            };
            self.out.record(module::COMDAT, &[offset, length, selection]);
        }
        number
    }

    /// Counts from 1, with 0 for none.
    fn listed_name(&mut self, table: &mut Table<Id>, code: u32, name: Id) -> u64 {
        let (number, is_new) = optional_number(table, name);
        if is_new {
            self.out.string_record(code, self.cx.name(name));
        }
        number
    }
}

/// One more than the number of a name, or 0 for none; and whether this is its first use.
fn optional_number(table: &mut Table<Id>, name: Id) -> (u64, bool) {
    let count = table.len() as u64;
    let number = if name.is_none() { 0 } else { u64::from(table.number(name)) + 1 };
    (number, number > count)
}

fn linkage_code(linkage: Linkage) -> u64 {
    match linkage {
        Linkage::External => 0,
        Linkage::Appending => 2,
        Linkage::Internal => 3,
        Linkage::ExternWeak => 7,
        Linkage::Common => 8,
        Linkage::Private => 9,
        Linkage::AvailableExternally => 12,
        Linkage::WeakAny => 16,
        Linkage::WeakOdr => 17,
        Linkage::LinkOnceAny => 18,
        Linkage::LinkOnceOdr => 19,
    }
}
