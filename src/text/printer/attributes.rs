//! Prints attributes and calling conventions.

use bitflags::Flags;

use super::Printer;
use crate::store::Id;
use crate::text::int_literal;
use crate::{
    AllocKind, Attribute, AttributeArgument, CallingConvention, CaptureComponents, Captures,
    Constant, FloatClass, MemoryAccess, MemoryEffects, MemoryLocation, UnwindTable,
};

impl Printer<'_> {
    /// Writes a set as it stands beside a parameter, with spaces only between attributes.
    pub(super) fn write_attributes(&mut self, set: Id) {
        self.write_attribute_set(set, false);
    }

    /// Writes a set as it stands in `attributes #0 = { ... }`.
    pub(super) fn write_group_attributes(&mut self, set: Id) {
        self.write_attribute_set(set, true);
    }

    pub(super) fn write_calling_convention(&mut self, convention: CallingConvention) {
        match convention.keyword() {
            Some(keyword) => self.put(keyword),
            None => {
                self.put("cc");
                self.put_number(convention.number());
            }
        }
        // LLVM prints a second space after these two.
        if matches!(convention, CallingConvention::AVR_INTR | CallingConvention::AVR_SIGNAL) {
            self.put(" ");
        }
    }

    #[inline]
    fn write_attribute_set(&mut self, set: Id, is_in_group: bool) {
        for (index, attribute) in self.cx.attributes_of(set).enumerate() {
            if index > 0 {
                self.put(" ");
            }
            if let Some(kind) = attribute.kind() {
                self.put(kind.keyword());
            }
            match attribute {
                Attribute::String { key, value } => {
                    self.put_quoted(key);
                    if !value.is_empty() {
                        self.put("=");
                        self.put_quoted(value);
                    }
                }
                Attribute::Align(bytes) | Attribute::AlignStack(bytes) if is_in_group => {
                    self.put("=");
                    self.put_number(bytes);
                }
                Attribute::Align(bytes) => {
                    self.put(" ");
                    self.put_number(bytes);
                }
                Attribute::UwTable(UnwindTable::Async) => {}
                _ if matches!(attribute.argument(), AttributeArgument::None) => {}
                _ => {
                    self.put("(");
                    self.write_attribute_argument(&attribute);
                    self.put(")");
                }
            }
        }
    }

    fn write_attribute_argument(&mut self, attribute: &Attribute<'_>) {
        match (attribute, attribute.argument()) {
            (&Attribute::AllocKind(kind), _) => {
                self.put("\"");
                self.write_flag_keywords(kind, AllocKind::KEYWORDS, ",");
                self.put("\"");
            }
            (Attribute::AllocSize(size), _) => {
                self.write_number_pair(size.element_size, size.count)
            }
            (Attribute::VscaleRange(range), _) => {
                self.write_number_pair(range.min, range.max.or(Some(0)));
            }
            (&Attribute::Captures(captures), _) => self.write_captures(captures),
            (&Attribute::Memory(effects), _) => self.write_memory_effects(effects),
            (&Attribute::NoFpClass(classes), _) => {
                self.write_flag_keywords(classes, FloatClass::KEYWORDS, " ");
            }
            (Attribute::UwTable(table), _) => self.put(table.keyword()),
            (_, AttributeArgument::Int(number)) => self.put_number(number),
            (_, AttributeArgument::Type(ty)) => self.write_type(self.cx.own_id(ty)),
            (_, AttributeArgument::Range { start, end }) => {
                self.write_type(self.cx.type_id_of(self.cx.own_id(start)));
                self.put(" ");
                self.write_range_bound(start);
                self.put(", ");
                self.write_range_bound(end);
            }
            (_, AttributeArgument::Ranges(ranges)) => {
                for (index, range) in ranges.iter().enumerate() {
                    self.put(if index == 0 { "(" } else { ", (" });
                    self.put_number(range.start);
                    self.put(", ");
                    self.put_number(range.end);
                    self.put(")");
                }
            }
            (_, AttributeArgument::None | AttributeArgument::String { .. }) => {}
        }
    }

    fn write_number_pair(&mut self, first: u32, second: Option<u32>) {
        self.put_number(first);
        if let Some(second) = second {
            self.put(",");
            self.put_number(second);
        }
    }

    /// A bound is a number even where a constant would be `true` or `false`.
    fn write_range_bound(&mut self, bound: Constant) {
        let Some(value) = self.cx.int_value(self.cx.own_id(bound)) else { return };
        match value.to_i64() {
            Some(number) => self.put_number(number),
            None => int_literal::write(&mut self.out, value),
        }
    }

    fn write_flag_keywords<F: Flags + Copy>(
        &mut self,
        mut flags: F,
        keywords: &[(F, &str)],
        separator: &str,
    ) {
        for &(flag, keyword) in keywords {
            if flags.contains(flag) {
                flags.remove(flag);
                self.put(keyword);
                if !flags.is_empty() {
                    self.put(separator);
                }
            }
        }
    }

    fn write_captures(&mut self, Captures { other, result }: Captures) {
        if !other.is_empty() || other == result {
            self.write_capture_components(other);
        }
        if other != result {
            self.put(if other.is_empty() { "ret: " } else { ", ret: " });
            self.write_capture_components(result);
        }
    }

    fn write_capture_components(&mut self, components: CaptureComponents) {
        if components.is_empty() {
            self.put("none");
        }
        self.write_flag_keywords(components, CaptureComponents::KEYWORDS, ", ");
    }

    fn write_memory_effects(&mut self, effects: MemoryEffects) {
        let default = effects.at(MemoryLocation::Other);
        let mut separator = "";
        if default != MemoryAccess::None || effects == MemoryEffects::NONE {
            self.put(default.keyword());
            separator = ", ";
        }
        for &location in MemoryLocation::ALL {
            if effects.at(location) != default {
                for text in [separator, location.keyword(), ": ", effects.at(location).keyword()] {
                    self.put(text);
                }
                separator = ", ";
            }
        }
    }
}
