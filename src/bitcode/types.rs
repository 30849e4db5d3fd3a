//! The type table. A type comes after its parts.

use ahash::AHashSet;

use super::codes::ty;
use super::stream::Field::{Fixed, Variable};
use super::stream::{Abbreviation, Stream, TextAbbreviation};
use super::table::Table;
use crate::module::numbering::{Numbering, StructName};
use crate::store::Id;
use crate::{FloatFormat, LlvmContext, ModuleSnapshot, Result, StructType, TypeKind};

/// These are in every table, so that their numbers are short.
const COMMON: [Id; 8] = [
    Id::PTR,
    Id::I32,
    Id::I64,
    Id::I8,
    Id::I1,
    Id::int_type(16),
    Id::float_type(FloatFormat::Double),
    Id::float_type(FloatFormat::Float),
];

pub(super) struct TypeNumbers<'a> {
    cx: &'a LlvmContext,
    table: Table<Id>,
    /// Types to number, each with whether its parts have been queued.
    pending: Vec<(Id, bool)>,
}

impl<'a> TypeNumbers<'a> {
    pub(super) fn new(cx: &'a LlvmContext) -> Self {
        let mut table = Table::default();
        for ty in COMMON {
            table.number(ty);
        }
        Self { cx, table, pending: Vec::new() }
    }

    #[inline]
    pub(super) fn number(&mut self, ty: Id) -> u64 {
        self.table.get(ty).unwrap_or_else(|| self.add(ty)).into()
    }

    pub(super) fn has(&self, ty: Id) -> bool {
        self.table.get(ty).is_some()
    }

    #[inline(never)]
    fn add(&mut self, root: Id) -> u32 {
        self.pending.push((root, false));
        while let Some((ty, has_parts)) = self.pending.pop() {
            if has_parts {
                self.table.number(ty);
            } else if self.table.get(ty).is_none() {
                self.pending.push((ty, true));
                self.pending.extend(self.cx.type_view(ty).parts().map(|part| (part, false)));
            }
        }
        self.table.number(root)
    }

    pub(super) fn write(&self, module: &ModuleSnapshot<'_>, out: &mut Stream) -> Result<()> {
        use Abbreviation as A;
        let cx = self.cx;
        let part = Fixed(self.table.len().ilog2() + 1);
        let array_fields = [Variable(8), part];
        let array = A::new(4, ty::ARRAY, &array_fields);
        let function = A::new(5, ty::FUNCTION, &[Fixed(1)]).then_array(part);
        let literal = A::new(6, ty::LITERAL_STRUCT, &[Fixed(1)]).then_array(part);
        let named = A::new(7, ty::NAMED_STRUCT, &[Fixed(1)]).then_array(part);
        let name_layout = TextAbbreviation::new(8, ty::NAME, &[]);
        let settled = self.names_clash().then(|| Numbering::of_module(module)).transpose()?;

        let block = out.enter(ty::BLOCK);
        out.define(&[array, function, literal, named]);
        out.define(&name_layout.all());
        out.record(ty::COUNT, &[self.table.len() as u64]);
        let mut record = Vec::new();
        for &id in self.table.keys() {
            let parts =
                cx.type_view(id).parts().filter_map(|part| self.table.get(part)).map(u64::from);
            record.clear();
            match cx.type_kind_of(id) {
                TypeKind::Void => out.record(ty::VOID, &[]),
                TypeKind::Label => out.record(ty::LABEL, &[]),
                TypeKind::Metadata => out.record(ty::METADATA, &[]),
                TypeKind::Token => out.record(ty::TOKEN, &[]),
                TypeKind::X86Amx => out.record(ty::X86_AMX, &[]),
                TypeKind::Float(format) => out.record(float_code(format), &[]),
                TypeKind::Int { width } => out.record(ty::INTEGER, &[width.into()]),
                TypeKind::Pointer { address_space } => {
                    out.record(ty::POINTER, &[address_space.into()]);
                }
                TypeKind::Array { length, .. } => {
                    record.extend([length].into_iter().chain(parts));
                    out.short(array, &record);
                }
                TypeKind::Vector { lanes, is_scalable, .. } => {
                    record.extend([lanes.into()].into_iter().chain(parts));
                    record.extend(is_scalable.then_some(1));
                    out.record(ty::VECTOR, &record);
                }
                TypeKind::Function { is_variadic, .. } => {
                    record.extend([is_variadic.into()].into_iter().chain(parts));
                    out.short(function, &record);
                }
                TypeKind::Struct(StructType { name, fields, is_packed }) => {
                    let name = match settled.as_ref().and_then(|names| names.struct_name(id)) {
                        Some(StructName::Text(unique)) => Some(&unique[..]),
                        _ => name,
                    };
                    if let Some(name @ [_, ..]) = name {
                        out.text(name_layout, &[], name);
                    }
                    record.extend([is_packed.into()].into_iter().chain(parts));
                    match (name, fields) {
                        (None, _) => out.short(literal, &record),
                        (_, Some(_)) => out.short(named, &record),
                        (_, None) => out.record(ty::OPAQUE, &record),
                    }
                }
                TypeKind::Target { name, types, integers } => {
                    out.text(name_layout, &[], name);
                    record.extend([types.len() as u64].into_iter().chain(parts));
                    record.extend(integers.iter().map(|integer| u64::from(*integer)));
                    out.record(ty::TARGET, &record);
                }
            }
        }
        out.end(block);
        Ok(())
    }

    /// Only then is it worth the walk that names the structs as text does.
    fn names_clash(&self) -> bool {
        let names = self.table.keys().iter().filter_map(|ty| self.cx.struct_name(*ty));
        let mut seen = AHashSet::new();
        names.filter(|name| !name.is_empty()).any(|name| !seen.insert(name))
    }
}

fn float_code(format: FloatFormat) -> u32 {
    match format {
        FloatFormat::Half => ty::HALF,
        FloatFormat::BFloat => ty::BFLOAT,
        FloatFormat::Float => ty::FLOAT,
        FloatFormat::Double => ty::DOUBLE,
        FloatFormat::X86Fp80 => ty::X86_FP80,
        FloatFormat::Fp128 => ty::FP128,
        FloatFormat::PpcFp128 => ty::PPC_FP128,
    }
}
