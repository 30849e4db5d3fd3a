//! Declares a program's records, functions and tables, so that its bodies can be built in any order.

use std::collections::HashMap;

use llvm_context::{
    Constant, DebugGlobal, DebugInfoBuilder, DebugMember, DebugStruct, Global, Linkage,
    LlvmContext, Metadata, ModuleRef, Symbol, Type, dwarf,
};

use super::syntax::{Binding, Fault, Program, Table, Token};

/// `debug_type` recurses through a chain of records, so their number has a limit.
const MAX_RECORDS: usize = 100;

/// A type of Tiny's. A value of a record type is a pointer.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Ty<'a> {
    Int,
    Str,
    Record(&'a str),
}

#[derive(Clone, PartialEq)]
pub struct Signature<'a> {
    pub parameters: Vec<Ty<'a>>,
    pub result: Ty<'a>,
    pub ir: Type,
}

pub struct RecordInfo<'a> {
    pub storage: Type,
    pub fields: Vec<(&'a str, Ty<'a>)>,
    line: u32,
}

/// Handles have no lifetime and are `Sync`, so every thread can borrow this.
pub struct Declarations<'a> {
    pub records: HashMap<&'a str, RecordInfo<'a>>,
    pub functions: HashMap<&'a str, (Global, Signature<'a>)>,
    /// Each with its length.
    pub tables: HashMap<&'a str, (Global, Signature<'a>, usize)>,
    /// Nearly every variable needs it, so it is looked up once.
    debug_int: Metadata,
}

impl Ty<'_> {
    pub fn ir(self, cx: &LlvmContext) -> Type {
        if self == Ty::Int { cx.i64_type() } else { cx.ptr_type() }
    }
}

impl<'a> Declarations<'a> {
    pub fn new(
        program: &Program<'a>,
        module: &ModuleRef<'_>,
        di: DebugInfoBuilder<'_>,
    ) -> Result<Self, Fault> {
        let (cx, (records, functions, tables)) = (module.context(), Default::default());
        let debug_int = di.basic_type("int", 64, dwarf::DW_ATE_signed)?;
        let mut this = Self { records, functions, tables, debug_int };
        if let Some(record) = program.records.get(MAX_RECORDS) {
            return Err(record.name.fault(format!("the limit is {MAX_RECORDS} records")));
        }
        // Names first, since a field may be of any record's type.
        for record in &program.records {
            let (name, storage) = (record.name, cx.named_struct(record.name.text)?);
            let info = RecordInfo { storage, fields: Vec::new(), line: name.line };
            define(&mut this.records, name, info)?;
        }
        for record in &program.records {
            let types = this.types_of(&record.fields)?;
            let info = this.records.get_mut(record.name.text).expect("declared above");
            cx.set_struct_body(info.storage, &ir_types(cx, &types))?;
            info.fields = record.fields.iter().map(|field| field.name.text).zip(types).collect();
        }
        for function in &program.functions {
            let parameters = this.types_of(&function.parameters)?;
            let result = this.resolve(function.result)?;
            let ir = cx.function_type(result.ir(cx), &ir_types(cx, &parameters))?;
            let global = this.add(module, function.name, Symbol::function("", ir))?;
            define(
                &mut this.functions,
                function.name,
                (global, Signature { parameters, result, ir }),
            )?;
        }
        program.tables.iter().try_for_each(|table| this.declare_table(table, module, di))?;
        Ok(this)
    }

    /// A prefix keeps Tiny's names apart from the C library's.
    fn add(
        &self,
        module: &ModuleRef<'_>,
        name: Token<'_>,
        symbol: Symbol<'_>,
    ) -> Result<Global, Fault> {
        let prefixed = format!("tiny.{}", name.text);
        let symbol = Symbol { name: prefixed.as_bytes(), linkage: Linkage::Internal, ..symbol };
        module.add(&symbol).map_err(|error| name.fault(error))
    }

    fn declare_table(
        &mut self,
        table: &Table<'a>,
        module: &ModuleRef<'_>,
        di: DebugInfoBuilder<'_>,
    ) -> Result<(), Fault> {
        let cx = module.context();
        let first =
            *table.functions.first().ok_or_else(|| table.name.fault("the table is empty"))?;
        let signature = find(&self.functions, first)?.1.clone();
        let entry = |name: &Token<'a>| match find(&self.functions, *name)? {
            (function, own) if *own == signature => Ok(Constant::from(*function)),
            _ => Err(name.fault(format!("its type differs from that of `{}`", first.text))),
        };
        let entries = table.functions.iter().map(entry).collect::<Result<Vec<_>, _>>()?;
        let content = cx.const_array(cx.ptr_type(), &entries)?;
        let storage = cx.type_of(content)?;
        let symbol = Symbol {
            is_constant: true,
            initializer: Some(content),
            ..Symbol::variable("", storage)
        };
        let global = self.add(module, table.name, symbol)?;

        let (result, parameters) = self.debug_signature(di, &signature)?;
        let pointer =
            di.pointer_type(Some(di.function_type(Some(result), &parameters, false)?))?;
        let ty = di.array_type(pointer, storage)?;
        di.global(global, &DebugGlobal::new(table.name.text, ty, table.name.line))?;
        define(&mut self.tables, table.name, (global, signature, entries.len()))
    }

    pub fn resolve(&self, name: Token<'a>) -> Result<Ty<'a>, Fault> {
        match name.text {
            "int" => Ok(Ty::Int),
            "str" => Ok(Ty::Str),
            _ => find(&self.records, name).map(|_| Ty::Record(name.text)),
        }
    }

    fn types_of(&self, bindings: &[Binding<'a>]) -> Result<Vec<Ty<'a>>, Fault> {
        bindings.iter().map(|binding| self.resolve(binding.ty)).collect()
    }

    /// Any thread may ask first. `struct_type` makes each record once, and so ends the recursion.
    pub fn debug_type(
        &self,
        di: DebugInfoBuilder<'_>,
        ty: Ty<'_>,
    ) -> llvm_context::Result<Metadata> {
        let pointee = match ty {
            Ty::Int => return Ok(self.debug_int),
            Ty::Str => di.basic_type("char", 8, dwarf::DW_ATE_signed_char)?,
            Ty::Record(name) => {
                let record = &self.records[name];
                let about =
                    DebugStruct { line: record.line, ..DebugStruct::new(name, record.storage) };
                let member = |&(name, ty)| Ok(DebugMember::new(name, self.debug_type(di, ty)?));
                di.struct_type(&about, |_| record.fields.iter().map(member).collect())?
            }
        };
        di.pointer_type(Some(pointee))
    }

    pub fn debug_signature(
        &self,
        di: DebugInfoBuilder<'_>,
        signature: &Signature<'_>,
    ) -> llvm_context::Result<(Metadata, Vec<Metadata>)> {
        let parameters = signature.parameters.iter().map(|ty| self.debug_type(di, *ty));
        Ok((self.debug_type(di, signature.result)?, parameters.collect::<Result<_, _>>()?))
    }
}

pub fn find<'m, T>(names: &'m HashMap<&str, T>, name: Token<'_>) -> Result<&'m T, Fault> {
    names.get(name.text).ok_or_else(|| name.fault(format!("`{}` is not defined", name.text)))
}

fn define<'a, T>(names: &mut HashMap<&'a str, T>, name: Token<'a>, value: T) -> Result<(), Fault> {
    match names.insert(name.text, value) {
        Some(_) => Err(name.fault(format!("`{}` is defined twice", name.text))),
        None => Ok(()),
    }
}

fn ir_types(cx: &LlvmContext, types: &[Ty<'_>]) -> Vec<Type> {
    types.iter().map(|ty| ty.ir(cx)).collect()
}
