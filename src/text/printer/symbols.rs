//! Prints global variables, aliases, ifuncs and function headers.

use super::Printer;
use crate::ir::body::ValueIndex;
use crate::ir::kind::NodeKind;
use crate::store::Id;
use crate::{Constant, Linkage, Sanitizer, Symbol, SymbolEntry, SymbolKind, ThreadLocal};

impl<'a> Printer<'a> {
    pub(super) fn write_variable(&mut self, entry: SymbolEntry<'a>) {
        let (symbol, record) = (entry.symbol(), entry.record);
        self.write_own_name(entry, &symbol);
        self.put(" = ");
        if symbol.initializer.is_none() && symbol.linkage == Linkage::External {
            self.put("external ");
        }
        self.write_data_qualifiers(&symbol);
        if symbol.address_space != 0 {
            self.write_number_between("addrspace(", symbol.address_space.into(), ") ");
        }
        if symbol.externally_initialized {
            self.put("externally_initialized ");
        }
        self.put(if symbol.is_constant { "constant " } else { "global " });
        self.write_type(record.value_type);
        if symbol.initializer.is_some() {
            self.put(" ");
            self.write_constant(record.initializer);
        }
        self.write_string_after(", section ", symbol.section);
        self.write_string_after(", partition ", symbol.partition);
        self.write_string_after(
            ", code_model ",
            symbol.code_model.map_or("", |it| it.keyword()).as_bytes(),
        );
        for (flag, keyword) in Sanitizer::KEYWORDS {
            if symbol.sanitizer.contains(flag) {
                self.put(", ");
                self.put(keyword);
            }
        }
        self.write_comdat_use(", comdat", &symbol);
        if let Some(align) = symbol.align {
            self.write_number_between(", align ", align, "");
        }
        self.write_attachments(", ", record.attachments().iter().copied());
        self.write_group_of_symbol(record.attributes);
    }

    pub(super) fn write_indirect_symbol(&mut self, entry: SymbolEntry<'a>) {
        let (symbol, record) = (entry.symbol(), entry.record);
        self.write_own_name(entry, &symbol);
        self.put(" = ");
        self.write_data_qualifiers(&symbol);
        self.put(if symbol.kind == SymbolKind::Alias { "alias " } else { "ifunc " });
        self.write_type(record.value_type);
        self.put(", ");
        if self.cx.node(record.initializer).tag().kind() == NodeKind::Expression {
            self.write_constant(record.initializer);
        } else {
            self.write_typed_constant(record.initializer);
        }
        self.write_string_after(", partition ", symbol.partition);
        self.write_attachments(", ", record.attachments().iter().copied());
    }

    pub(super) fn write_function(&mut self, entry: SymbolEntry<'a>) {
        let (symbol, record, body) = (entry.symbol(), entry.record, entry.body_data());
        let attachments = record.attachments().iter().copied();
        if let Some(body) = body {
            self.begin_body(body);
            self.put("define ");
        } else {
            self.put("declare");
            self.write_attachments(" ", attachments.clone());
            self.put(" ");
        }
        self.write_qualifiers(&symbol);
        if symbol.calling_convention != crate::CallingConvention::C {
            self.write_calling_convention(symbol.calling_convention);
            self.put(" ");
        }
        self.write_signature(entry, &symbol);
        if !symbol.unnamed_addr.keyword().is_empty() {
            self.put(" ");
            self.put(symbol.unnamed_addr.keyword());
        }
        if symbol.address_space != 0 || self.program_address_space != 0 {
            self.write_number_between(" addrspace(", symbol.address_space.into(), ")");
        }
        self.write_group_of_symbol(self.cx.attribute_sets_of(record.attributes).function_id());
        self.write_string_after(" section ", symbol.section);
        self.write_string_after(" partition ", symbol.partition);
        self.write_comdat_use(" comdat", &symbol);
        if let Some(align) = symbol.align {
            self.write_number_between(" align ", align, "");
        }
        self.write_string_after(" gc ", symbol.gc);
        self.write_constant_after(" prefix ", symbol.prefix);
        self.write_constant_after(" prologue ", symbol.prologue);
        self.write_constant_after(" personality ", symbol.personality);
        match body {
            Some(body) => {
                self.write_attachments(" ", attachments);
                self.write_body(body);
            }
            None => self.end_line(),
        }
    }

    fn write_signature(&mut self, entry: SymbolEntry<'a>, symbol: &Symbol<'_>) {
        let Some((result, parameters, is_variadic)) =
            self.cx.function_shape(entry.record.value_type)
        else {
            return;
        };
        let sets = self.cx.attribute_sets_of(entry.record.attributes);
        self.write_set_between("", sets.result_id(), " ");
        self.write_type(result);
        self.put(" ");
        self.write_own_name(entry, symbol);
        self.put("(");
        for (index, ty) in parameters.iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            self.write_type(Id::from_word(*ty));
            self.write_set_between(" ", sets.parameter_id(index), "");
            if let Some(body) = entry.body_data() {
                self.put(" ");
                self.write_value_name(body, ValueIndex::at(index));
            }
        }
        self.put(match (is_variadic, parameters.is_empty()) {
            (false, _) => ")",
            (true, true) => "...)",
            (true, false) => ", ...)",
        });
    }

    fn write_own_name(&mut self, entry: SymbolEntry<'_>, symbol: &Symbol<'_>) {
        if symbol.name.is_empty() {
            self.write_global(entry.record.global);
        } else {
            self.put_name(b'@', symbol.name);
        }
    }

    fn write_qualifiers(&mut self, symbol: &Symbol<'_>) {
        if symbol.linkage != Linkage::External {
            self.write_keyword(symbol.linkage.keyword());
        }
        if symbol.dso_local && !symbol.is_implicitly_dso_local() {
            self.put("dso_local ");
        }
        self.write_keyword(symbol.visibility.keyword());
        self.write_keyword(symbol.dll_storage.keyword());
    }

    fn write_data_qualifiers(&mut self, symbol: &Symbol<'_>) {
        self.write_qualifiers(symbol);
        match symbol.thread_local {
            ThreadLocal::No => {}
            ThreadLocal::GeneralDynamic => self.put("thread_local "),
            model => {
                ["thread_local(", model.keyword(), ") "].into_iter().for_each(|text| self.put(text))
            }
        }
        self.write_keyword(symbol.unnamed_addr.keyword());
    }

    fn write_keyword(&mut self, keyword: &str) {
        if !keyword.is_empty() {
            self.put(keyword);
            self.put(" ");
        }
    }

    fn write_comdat_use(&mut self, opening: &str, symbol: &Symbol<'_>) {
        let Some(comdat) = symbol.comdat else { return };
        self.put(opening);
        if comdat != symbol.name || comdat.is_empty() {
            self.put("(");
            self.put_name(b'$', comdat);
            self.put(")");
        }
    }

    fn write_group_of_symbol(&mut self, set: Id) {
        if !set.is_none() {
            self.put(" ");
            self.write_attribute_group(set);
        }
    }

    /// Writes nothing at all for an absent set.
    #[inline]
    pub(super) fn write_set_between(&mut self, before: &str, set: Id, after: &str) {
        if !set.is_none() {
            self.put(before);
            self.write_attributes(set);
            self.put(after);
        }
    }

    fn write_number_between(&mut self, before: &str, number: u64, after: &str) {
        self.put(before);
        self.put_number(number);
        self.put(after);
    }

    fn write_string_after(&mut self, opening: &str, text: &[u8]) {
        if !text.is_empty() {
            self.put(opening);
            self.put_quoted(text);
        }
    }

    fn write_constant_after(&mut self, opening: &str, constant: Option<Constant>) {
        if let Some(constant) = constant {
            self.put(opening);
            self.write_typed_constant(self.cx.own_id(constant));
        }
    }
}
