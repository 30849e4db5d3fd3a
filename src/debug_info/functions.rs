//! Functions, scopes and variables.

use super::{DebugInfoBuilder, invalid};
use crate::DebugField as Field;
use crate::module::invalid_symbol;
use crate::{
    DebugFlags, DebugKind, FunctionBuilder, Global, Instruction, Metadata, Opcode, Result,
    SubprogramFlags, Symbol, SymbolKind, TypeKind, Value,
};

/// The definition of a function. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugFunction<'a> {
    /// The name in the source. If the symbol's name differs, that is the linkage name.
    pub name: &'a str,
    /// The debug type of the result; `None` is `void`.
    pub result: Option<Metadata>,
    /// The debug type of each parameter.
    pub parameters: &'a [Metadata],
    /// The namespace or type that it is declared in.
    pub scope: Option<Metadata>,
    /// The file that defines it.
    pub file: Option<Metadata>,
    /// The line of its name.
    pub line: u32,
    /// The line where its body opens; `line` by default.
    pub body_line: u32,
    /// Its flags; [`DebugFlags::PROTOTYPED`] by default.
    pub flags: DebugFlags,
    /// Whether the program starts here, for languages where that is not `main`.
    pub is_main: bool,
}

impl<'a> DebugFunction<'a> {
    /// A function at the top level that takes and returns nothing.
    pub fn new(name: &'a str, line: u32) -> Self {
        Self {
            name,
            result: None,
            parameters: &[],
            scope: None,
            file: None,
            line,
            body_line: line,
            flags: DebugFlags::PROTOTYPED,
            is_main: false,
        }
    }
}

/// A local variable or a parameter. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugVariable<'a> {
    /// The name in the source.
    pub name: &'a str,
    /// Its debug type.
    pub ty: Metadata,
    /// The function or lexical block that it lives in. It is in that scope's file.
    pub scope: Metadata,
    /// The line that declares it.
    pub line: u32,
    /// Which parameter it is, counting from 0.
    pub parameter: Option<u16>,
    /// Its flags, such as [`DebugFlags::ARTIFICIAL`].
    pub flags: DebugFlags,
}

impl<'a> DebugVariable<'a> {
    /// A variable that is not a parameter.
    pub fn new(name: &'a str, ty: Metadata, scope: Metadata, line: u32) -> Self {
        Self { name, ty, scope, line, parameter: None, flags: DebugFlags::empty() }
    }
}

/// The definition of a global variable. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugGlobal<'a> {
    /// The name in the source. If the symbol's name differs, that is the linkage name.
    pub name: &'a str,
    /// Its debug type.
    pub ty: Metadata,
    /// The namespace or function that it is declared in.
    pub scope: Option<Metadata>,
    /// The file that defines it.
    pub file: Option<Metadata>,
    /// The line that defines it.
    pub line: u32,
}

impl<'a> DebugGlobal<'a> {
    /// A variable at the top level.
    pub fn new(name: &'a str, ty: Metadata, line: u32) -> Self {
        Self { name, ty, scope: None, file: None, line }
    }
}

impl DebugInfoBuilder<'_> {
    /// Describes `function`, which must have a body by the time the module is written. The result
    /// is attached to it, and is the scope of its locations and variables.
    #[track_caller]
    pub fn function(self, function: Global, about: &DebugFunction<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let (cx, info) = (self.cx, self.info);
        let module = cx.module(info.module)?;
        let symbol = module.symbol(function)?;
        require_kind(&symbol, SymbolKind::Function)?;
        let is_variadic = matches!(
            cx.type_kind(symbol.value_type)?,
            TypeKind::Function { is_variadic: true, .. }
        );
        let mut flags = SubprogramFlags::DEFINITION;
        flags.set(SubprogramFlags::LOCAL_TO_UNIT, symbol.linkage.is_local());
        flags.set(SubprogramFlags::OPTIMIZED, info.is_optimized);
        flags.set(SubprogramFlags::MAIN_SUBPROGRAM, about.is_main);
        let retained =
            info.is_optimized.then(|| cx.md_reserve("variables: call DebugInfo::finish"));
        let (retained, file) = (retained.transpose()?, self.file_or_default(about.file));
        let ty = self.function_type(about.result, about.parameters, is_variadic)?;
        let node = cx
            .debug_node(DebugKind::Subprogram)
            .set(Field::Name, about.name)?
            .set(Field::LinkageName, linkage_name(&symbol, about.name))?
            .set(Field::Scope, about.scope.unwrap_or(file))?
            .set(Field::File, file)?
            .set(Field::Line, about.line)?
            .set(Field::Type, ty)?
            .set(Field::ScopeLine, about.body_line)?
            .set(Field::Flags, about.flags)?
            .set(Field::SubprogramFlags, flags)?
            .set(Field::Unit, info.unit)?
            .set(Field::RetainedNodes, retained)?
            .build_distinct()?;
        module.set_attachment(function, "dbg", Some(node))?;
        if let Some(retained) = retained {
            let lists = &mut *info.lists.lock();
            lists.retained_by_scope.insert(node, lists.retained.len());
            lists.retained.push((retained, Vec::new()));
        }
        Ok(node)
    }

    /// A new scope inside a function or another block, in the same file.
    #[track_caller]
    pub fn lexical_block(self, parent: Metadata, line: u32, column: u32) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let file = self.file_of(DebugKind::LexicalBlock, parent)?;
        let node = self
            .cx
            .debug_node(DebugKind::LexicalBlock)
            .set(Field::Scope, parent)?
            .set(Field::File, file)?
            .set(Field::Line, line)?
            .set(Field::Column, column)?
            .build_distinct()?;
        if self.info.is_optimized {
            let by_scope = &mut self.info.lists.lock().retained_by_scope;
            if let Some(&index) = by_scope.get(&parent) {
                by_scope.insert(node, index);
            }
        }
        Ok(node)
    }

    /// A local variable or a parameter. [`declare`](Self::declare) or
    /// [`set_value`](Self::set_value) then says where it is.
    #[track_caller]
    pub fn variable(self, about: &DebugVariable<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        if self.cx.debug_kind(about.ty)? == Some(DebugKind::SubroutineType) {
            let expected = "a pointer to a function type, not the function type itself";
            return Err(invalid(DebugKind::LocalVariable, Field::Type, expected));
        }
        let file = self.file_of(DebugKind::LocalVariable, about.scope)?;
        let node = self
            .cx
            .debug_node(DebugKind::LocalVariable)
            .set(Field::Name, about.name)?
            .set(Field::Argument, about.parameter.map_or(0, |index| u32::from(index) + 1))?
            .set(Field::Scope, about.scope)?
            .set(Field::File, file)?
            .set(Field::Line, about.line)?
            .set(Field::Type, about.ty)?
            .set(Field::Flags, about.flags)?
            .build()?;
        if self.info.is_optimized {
            let lists = &mut *self.info.lists.lock();
            if let Some(&index) = lists.retained_by_scope.get(&about.scope) {
                lists.retained[index].1.push(node);
            }
        }
        Ok(node)
    }

    /// Records, at the body's current position and location, that `variable` lives at `address`.
    #[track_caller]
    pub fn declare(
        self,
        body: &mut FunctionBuilder<'_>,
        variable: Metadata,
        address: impl Into<Value>,
    ) -> Result<Instruction> {
        let _caller = self.cx.store.caller_scope();
        body.debug_record(Opcode::DbgDeclare, address, variable, self.cx.debug_expression(&[])?)
    }

    /// Records that from the body's current position on, `variable` holds `value`.
    #[track_caller]
    pub fn set_value(
        self,
        body: &mut FunctionBuilder<'_>,
        variable: Metadata,
        value: impl Into<Value>,
    ) -> Result<Instruction> {
        let _caller = self.cx.store.caller_scope();
        body.debug_record(Opcode::DbgValue, value, variable, self.cx.debug_expression(&[])?)
    }

    /// Describes the variable `global`. The result is attached to it, and listed in the unit.
    #[track_caller]
    pub fn global(self, global: Global, about: &DebugGlobal<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let cx = self.cx;
        let module = cx.module(self.info.module)?;
        let symbol = module.symbol(global)?;
        require_kind(&symbol, SymbolKind::Variable)?;
        let variable = cx
            .debug_node(DebugKind::GlobalVariable)
            .set(Field::Name, about.name)?
            .set(Field::LinkageName, linkage_name(&symbol, about.name))?
            .set(Field::Scope, about.scope.unwrap_or(self.info.unit))?
            .set(Field::File, self.file_or_default(about.file))?
            .set(Field::Line, about.line)?
            .set(Field::Type, about.ty)?
            .set(Field::IsLocal, symbol.linkage.is_local())?
            .build_distinct()?;
        let node = cx
            .debug_node(DebugKind::GlobalVariableExpression)
            .set(Field::Variable, variable)?
            .set(Field::Expression, cx.debug_expression(&[])?)?
            .build()?;
        module.add_attachment(global, "dbg", node)?;
        self.info.lists.lock().globals.push((symbol.name.to_vec(), node));
        Ok(node)
    }

    /// The file of a function or a lexical block.
    fn file_of(self, kind: DebugKind, scope: Metadata) -> Result<Metadata> {
        // While it is reserved, the unit would pass for any kind of node.
        if scope == self.info.unit {
            let expected = "a subprogram or a lexical block, not the unit";
            return Err(invalid(kind, Field::Scope, expected));
        }
        let scope = self.cx.node(self.cx.id(scope)?);
        let spec = DebugKind::of(scope.tag()).and_then(|kind| kind.layout().spec(Field::File));
        let file: Option<Metadata> = spec.and_then(|spec| self.cx.handle(scope.id_at(spec.word())));
        Ok(self.file_or_default(file))
    }
}

fn require_kind(symbol: &Symbol<'_>, kind: SymbolKind) -> Result<()> {
    if symbol.kind == kind {
        return Ok(());
    }
    let reason = format!("this debug info describes {}, not {}", kind.noun(), symbol.kind.noun());
    Err(invalid_symbol(symbol.name, reason))
}

fn linkage_name<'a>(symbol: &Symbol<'a>, name: &str) -> &'a [u8] {
    if symbol.name == name.as_bytes() { b"" } else { symbol.name }
}
