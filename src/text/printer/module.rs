//! Prints a whole module, or one value with what it refers to.

use super::Printer;
use crate::ir::tag::{Tag, constant_tags, debug_tags, type_tags};
use crate::module::numbering::StructName;
use crate::store::Id;
use crate::{ModuleSnapshot, SymbolKind};

impl<'a> Printer<'a> {
    /// The printer must have been made with the numbering of `module`.
    pub(in crate::text) fn write_module(&mut self, module: &'a ModuleSnapshot<'a>) {
        self.module = Some(module);
        self.references.number_globals(module);
        match self.cx.parsed_layout(module.data_layout()) {
            Ok(layout) => self.program_address_space = layout.program_address_space(),
            Err(error) => return self.fail(error),
        }
        self.write_header(module);
        self.write_structs();
        self.write_paragraph(module.comdats(), |printer, (name, selection)| {
            printer.put_name(b'$', name);
            printer.put(" = comdat ");
            printer.put(selection.keyword());
        });
        self.write_paragraph(module.symbols(SymbolKind::Variable), Self::write_variable);
        self.write_paragraph(module.symbols(SymbolKind::Alias), Self::write_indirect_symbol);
        self.write_paragraph(module.symbols(SymbolKind::IFunc), Self::write_indirect_symbol);
        self.number_ahead_of_bodies(module);
        for function in module.symbols(SymbolKind::Function) {
            if self.has_failed() {
                return;
            }
            self.start_paragraph();
            self.write_function(function);
        }
        self.write_attribute_groups();
        self.write_named_metadata(module);
        if !self.references.nodes.is_empty() {
            self.start_paragraph();
        }
        self.write_numbered_metadata();
    }

    /// Writes a type, a constant after its type, attributes, or metadata and the nodes below it.
    pub(in crate::text) fn write_value(&mut self, id: Id) {
        if !id.is_node() {
            return if id.as_small_int().is_some() {
                self.write_typed_constant(id)
            } else {
                self.write_type(id)
            };
        }
        match self.cx.node(id).tag() {
            type_tags!() => self.write_type(id),
            Tag::AttributeList => self.write_attribute_list(id),
            Tag::AttributeSet => self.write_attributes(id),
            Tag::String | Tag::DiExpression | constant_tags!() => self.write_metadata(id),
            #[expect(unreachable_patterns, reason = "an expression is a debug node too")]
            Tag::Tuple | Tag::Placeholder | debug_tags!() => {
                self.number_metadata(id);
                self.write_numbered_metadata();
            }
            // No handle stands for these but a module's, which is written whole.
            Tag::None | Tag::Name | Tag::SymbolName | Tag::StructKey | Tag::MetadataKey => {}
            Tag::Numbers | Tag::Module => {}
        }
    }

    /// Text has no spelling for a list apart from a function, so this borrows a header's order.
    fn write_attribute_list(&mut self, list: Id) {
        let sets = self.cx.attribute_sets_of(list);
        self.write_set_between("", sets.result_id(), " ");
        self.put("(");
        for index in 0..sets.parameter_count() {
            self.put(if index > 0 { ", " } else { "" });
            self.write_set_between("", sets.parameter_id(index), "");
        }
        self.put(")");
        self.write_set_between(" ", sets.function_id(), "");
    }

    fn start_paragraph(&mut self) {
        if self.flushed_bytes > 0 || !self.out.is_empty() {
            self.end_line();
        }
    }

    /// Writes a line for each item, with an empty one ahead of them.
    fn write_paragraph<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if self.has_failed() {
                return;
            }
            if index == 0 {
                self.start_paragraph();
            }
            write(self, item);
            self.end_line();
        }
    }

    fn write_header(&mut self, module: &ModuleSnapshot<'_>) {
        let write_line = |printer: &mut Self, (opening, text): (&str, &[u8])| {
            printer.put(opening);
            printer.put_quoted(text);
        };
        let settings = [
            ("source_filename = ", module.source_filename()),
            ("target datalayout = ", module.data_layout()),
            ("target triple = ", module.triple()),
        ];
        self.write_paragraph(settings.into_iter().filter(|(_, text)| !text.is_empty()), write_line);
        if let Some(asm) = module.asm().strip_suffix(b"\n") {
            // An empty string adds no line when it is read.
            let lines = asm.split(|byte| *byte == b'\n');
            let lines = lines.map(|line| if line.is_empty() { b"\n" } else { line });
            self.write_paragraph(lines.map(|line| ("module asm ", line)), write_line);
        }
    }

    fn write_structs(&mut self) {
        let mut structs: Vec<_> = self.numbering.structs().collect();
        structs.sort_by_key(|(_, name)| matches!(name, StructName::Text(_)));
        let structs: Vec<Id> = structs.into_iter().map(|(ty, _)| ty).collect();
        self.write_paragraph(structs, |printer, ty| {
            printer.write_type(ty);
            printer.put(" = type ");
            printer.spell_type(ty, true);
        });
    }

    /// These are printed after the bodies, or among them, but take their numbers first.
    fn number_ahead_of_bodies(&mut self, module: &ModuleSnapshot<'_>) {
        for node in module.named_metadata().flat_map(|(_, nodes)| nodes) {
            self.number_metadata(self.cx.own_id(node));
        }
        for function in module.symbols(SymbolKind::Function) {
            let set = self.cx.attribute_sets_of(function.record.attributes).function_id();
            if !set.is_none() {
                self.number_attribute_group(set);
            }
        }
    }

    fn write_attribute_groups(&mut self) {
        self.write_paragraph(self.references.attribute_groups.clone(), |printer, set| {
            printer.put("attributes ");
            printer.write_attribute_group(set);
            printer.put(" = { ");
            printer.write_group_attributes(set);
            printer.put(" }");
        });
    }

    fn write_named_metadata(&mut self, module: &ModuleSnapshot<'_>) {
        self.write_paragraph(module.named_metadata(), |printer, (name, nodes)| {
            printer.write_metadata_name(name);
            printer.put(" = !{");
            for (index, node) in nodes.enumerate() {
                printer.put(if index > 0 { ", " } else { "" });
                printer.write_metadata(printer.cx.own_id(node));
                printer.flush_if_full();
            }
            printer.put("}");
        });
    }

    fn write_numbered_metadata(&mut self) {
        for (number, node) in (0..).zip(std::mem::take(&mut self.references.nodes)) {
            if self.has_failed() {
                return;
            }
            self.write_node_number(number);
            self.put(" = ");
            self.write_metadata_node(node);
            self.end_line();
        }
    }
}
