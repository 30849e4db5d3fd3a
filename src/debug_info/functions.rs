//! Functions, scopes and variables.

use std::borrow::Cow;

use super::{DebugInfoBuilder, invalid};
use crate::DebugField as Field;
use crate::ir::node::DebugFields;
use crate::verify::invalid_symbol;
use crate::{
    DebugFlags, DebugKind, DebugNodeBuilder, FunctionBuilder, Global, Instruction, Metadata,
    Opcode, Result, SubprogramFlags, Symbol, SymbolKind, TypeKind, Value, dwarf,
};

/// What a method's declaration says, and its definition does not repeat.
const DECLARATION_FLAGS: DebugFlags = DebugFlags::PUBLIC
    .union(DebugFlags::STATIC_MEMBER)
    .union(DebugFlags::EXPLICIT)
    .union(DebugFlags::INTRODUCED_VIRTUAL);

/// A function or a method. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugFunction<'a> {
    /// The name in the source. If the symbol's name differs, that is the linkage name.
    pub name: &'a str,
    /// The debug type of the result; `None` is `void`.
    pub result: Option<Metadata>,
    /// The debug type of each parameter. In C++, a method whose first parameter points to its class
    /// takes that as `this`, and any other is static.
    pub parameters: &'a [Metadata],
    /// The namespace or type that it is declared in. In a type, it is a method.
    pub scope: Option<Metadata>,
    /// Its [declaration](DebugInfoBuilder::declare_function). A method that has none gets one with
    /// this same description.
    pub declaration: Option<Metadata>,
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
            declaration: None,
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
    /// The namespace, function or type that it is declared in. In a type, it defines the static
    /// member of that name.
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

impl<'a> DebugInfoBuilder<'a> {
    /// Describes `function`, which must have a body by the time the module is written. The result
    /// is attached to it, and is the scope of its locations and variables.
    #[track_caller]
    pub fn function(self, function: Global, about: &DebugFunction<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let (cx, info) = (self.cx, self.info);
        let (mut node, flags, is_method) = self.subprogram(function, about)?;
        let declaration = match about.declaration {
            Some(given) if self.view(given)?.node(Field::Unit).is_some() => {
                let expected = "a declaration, not a definition";
                return Err(invalid(DebugKind::Subprogram, Field::Declaration, expected));
            }
            None if is_method => Some(node.build()?),
            given => given,
        };
        if is_method {
            node.set(Field::Flags, about.flags - DECLARATION_FLAGS)?;
        }
        let mut flags = flags | SubprogramFlags::DEFINITION;
        flags.set(SubprogramFlags::MAIN_SUBPROGRAM, about.is_main);
        let retained =
            info.is_optimized.then(|| cx.md_reserve("variables: call DebugInfo::finish"));
        let retained = retained.transpose()?;
        let node = node
            .set(Field::ScopeLine, about.body_line)?
            .set(Field::SubprogramFlags, flags)?
            .set(Field::Unit, info.unit)?
            .set(Field::Declaration, declaration)?
            .set(Field::RetainedNodes, retained)?
            .build_distinct()?;
        cx.module(info.module)?.set_attachment(function, "dbg", Some(node))?;
        if let Some(retained) = retained {
            info.lists.lock().functions.push((node, retained));
        }
        Ok(node)
    }

    /// The declaration of `function`, which needs no body. Equal descriptions give the same node.
    ///
    /// List a method's among the members of its struct with [`DebugMember::nested`], so that the
    /// debugger knows of it wherever it is defined.
    ///
    /// [`DebugMember::nested`]: crate::DebugMember::nested
    #[track_caller]
    pub fn declare_function(self, function: Global, about: &DebugFunction<'_>) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        self.subprogram(function, about)?.0.build()
    }

    /// The declaration of `function`, its subprogram flags, and whether it is a method.
    fn subprogram(
        self,
        function: Global,
        about: &DebugFunction<'_>,
    ) -> Result<(DebugNodeBuilder<'a>, SubprogramFlags, bool)> {
        let (cx, info) = (self.cx, self.info);
        let symbol = cx.module(info.module)?.symbol(function)?;
        require_kind(&symbol, SymbolKind::Function)?;
        let is_variadic = matches!(
            cx.type_kind(symbol.value_type)?,
            TypeKind::Function { is_variadic: true, .. }
        );
        let scope = self.declaration_scope(about.scope)?;
        let class = match scope {
            Some(scope) if self.may_be_type(scope)? => Some(scope),
            _ => None,
        };
        let (mut flags, mut parameters) = (about.flags, Cow::from(about.parameters));
        if let Some(class) = class
            && info.is_c_plus_plus
            && !flags.contains(DebugFlags::STATIC_MEMBER)
        {
            match self.object_pointer(class, about.parameters)? {
                Some(this) => parameters.to_mut()[0] = this,
                None => flags |= DebugFlags::STATIC_MEMBER,
            }
        }
        let mut subprogram_flags = SubprogramFlags::empty();
        subprogram_flags.set(SubprogramFlags::LOCAL_TO_UNIT, symbol.linkage.is_local());
        subprogram_flags.set(SubprogramFlags::OPTIMIZED, info.is_optimized);
        let file = self.file_or_default(about.file);
        let ty = self.function_type(about.result, &parameters, is_variadic)?;
        let mut node = cx.debug_node(DebugKind::Subprogram);
        node.set(Field::Name, about.name)?
            .set(Field::LinkageName, linkage_name(&symbol, about.name))?
            .set(Field::Scope, scope.unwrap_or(file))?
            .set(Field::File, file)?
            .set(Field::Line, about.line)?
            .set(Field::Type, ty)?
            .set(Field::ScopeLine, about.line)?
            .set(Field::Flags, flags)?
            .set(Field::SubprogramFlags, subprogram_flags)?;
        Ok((node, subprogram_flags, class.is_some()))
    }

    /// The first parameter's type, marked as that of `this`, if it points to `class`.
    fn object_pointer(self, class: Metadata, parameters: &[Metadata]) -> Result<Option<Metadata>> {
        let Some(&first) = parameters.first() else { return Ok(None) };
        let pointer = self.underlying_type(first)?;
        let view = self.view(pointer)?;
        let pointee = view.node(Field::BaseType).map(|ty| self.underlying_type(ty)).transpose()?;
        if view.has_flag(DebugFlags::OBJECT_POINTER) {
            return Ok(Some(first));
        } else if !view.has_tag(&[dwarf::DW_TAG_pointer_type]) || pointee != Some(class) {
            return Ok(None);
        }
        let flags = DebugFlags::ARTIFICIAL | DebugFlags::OBJECT_POINTER;
        self.cx.edit_debug_node(pointer)?.set(Field::Flags, flags)?.build().map(Some)
    }

    /// A new scope inside a function or another block, in the same file.
    #[track_caller]
    pub fn lexical_block(self, parent: Metadata, line: u32, column: u32) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let file = self.file_of(DebugKind::LexicalBlock, parent)?;
        self.cx
            .debug_node(DebugKind::LexicalBlock)
            .set(Field::Scope, parent)?
            .set(Field::File, file)?
            .set(Field::Line, line)?
            .set(Field::Column, column)?
            .build_distinct()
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
            self.info.lists.lock().variables.push(node);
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
        let scope = self.declaration_scope(about.scope)?;
        let scope_kind = scope.map(|scope| cx.debug_kind(scope)).transpose()?.flatten();
        // A debugger would know a function's static only by its linkage name, if it had one.
        let is_in_function = scope_kind == Some(DebugKind::Subprogram);
        let linkage_name = if is_in_function { b"" } else { linkage_name(&symbol, about.name) };
        let draft = cx
            .debug_node(DebugKind::GlobalVariable)
            .set(Field::Name, about.name)?
            .set(Field::LinkageName, linkage_name)?
            .set(Field::Scope, scope.unwrap_or(self.info.unit))?
            .set(Field::File, self.file_or_default(about.file))?
            .set(Field::Line, about.line)?
            .set(Field::Type, about.ty)?
            .set(Field::IsLocal, symbol.linkage.is_local())?
            .build_distinct()?;
        // Another thread may still be listing the members of the type.
        let is_member = scope.map_or(Ok(false), |scope| self.may_be_type(scope))?;
        let variable = match is_member {
            true => cx.md_reserve(format!("{}: call DebugInfo::finish", about.name))?,
            false => draft,
        };
        let node = cx
            .debug_node(DebugKind::GlobalVariableExpression)
            .set(Field::Variable, variable)?
            .set(Field::Expression, cx.debug_expression(&[])?)?
            .build()?;
        // Under one lock, so that equal descriptions of one symbol have one order in both places.
        let mut lists = self.info.lists.lock();
        module.add_attachment(global, "dbg", node)?;
        lists.globals.push((node, global));
        lists.static_members.extend(is_member.then_some((variable, draft)));
        Ok(node)
    }

    /// The file of a function or a lexical block.
    fn file_of(self, kind: DebugKind, scope: Metadata) -> Result<Metadata> {
        // While it is reserved, the unit would pass for any kind of node.
        if scope == self.info.unit {
            let expected = "a subprogram or a lexical block, not the unit";
            return Err(invalid(kind, Field::Scope, expected));
        }
        let scope = self.cx.read::<DebugFields>(self.cx.id(scope)?);
        let file: Option<Metadata> =
            scope.and_then(|scope| self.cx.handle(scope.operand(Field::File)));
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
