//! The debug nodes of a trace: each kind's code, and its fields in the order of its arguments.

use llvm_context::{DebugField, DebugKind, DebugValue, LlvmContext, Metadata, Result};

use super::trace::wide;

/// How a field is written in a trace.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A metadata slot.
    Node,
    /// The same, for a field that may be left out but may not be set to null.
    NodeIfAny,
    Number,
    /// One more than a number, or 0 for none.
    Optional,
    Bool,
    Wide,
    /// 64 bits, then whether they are negative.
    Signed,
}

macro_rules! debug_nodes {
    ($($code:literal $kind:ident { $($field:ident: $form:ident),* })*) => {
        pub fn layout(kind: DebugKind) -> Option<(u32, &'static [(DebugField, Form)])> {
            match kind {
                $(DebugKind::$kind => Some(($code, &[$((DebugField::$field, Form::$form)),*])),)*
                _ => None,
            }
        }

        /// Each kind has its own chain of setters, as it has in a frontend.
        pub fn build(
            cx: &LlvmContext,
            code: u32,
            is_distinct: bool,
            mut arguments: &[u32],
            metadata: &[Option<Metadata>],
        ) -> Result<Metadata> {
            match code {
                $($code => {
                    let mut node = cx.debug_node(DebugKind::$kind);
                    $(
                        let value = take(Form::$form, &mut arguments, metadata);
                        if Form::$form != Form::NodeIfAny || value != DebugValue::Null {
                            node.set(DebugField::$field, value)?;
                        }
                    )*
                    if is_distinct { node.build_distinct() } else { node.build() }
                })*
                _ => unreachable!("no request has the code {code}"),
            }
        }
    };
}

debug_nodes! {
    27 Location { Line: Number, Column: Number, Scope: Node, InlinedAt: Node }
    28 LocalVariable {
        Scope: Node, Name: Node, File: Node, Line: Number, Type: Node, Argument: Number,
        Flags: Number, Align: Number
    }
    29 LexicalBlock { Scope: Node, File: Node, Line: Number, Column: Number }
    30 LexicalBlockFile { Scope: Node, File: Node, Discriminator: Number }
    31 Subprogram {
        Scope: Node, Name: Node, LinkageName: Node, File: Node, Line: Number, Type: Node,
        ScopeLine: Number, ContainingType: Node, VirtualIndex: Number, Flags: Number,
        SubprogramFlags: Number, TemplateParams: Node, Declaration: Node
    }
    32 SubroutineType { Flags: Number, Cc: Number, Types: Node }
    33 DerivedType {
        Tag: Number, Name: Node, File: Node, Line: Number, Scope: Node, BaseType: Node, Size: Wide,
        Align: Number, Offset: Wide, DwarfAddressSpace: Optional, Flags: Number, ExtraData: Node
    }
    34 CompositeType {
        Tag: Number, Name: Node, File: Node, Line: Number, Scope: Node, BaseType: Node, Size: Wide,
        Align: Number, Flags: Number, VtableHolder: Node, TemplateParams: Node, Identifier: Node,
        Discriminator: Node
    }
    35 BasicType { Tag: Number, Name: Node, Size: Wide, Encoding: Number }
    36 Enumerator { Value: Signed, IsUnsigned: Bool, Name: Node }
    37 TemplateTypeParameter { Name: Node, Type: Node, Defaulted: Bool }
    38 Namespace { Scope: Node, Name: Node, ExportSymbols: Bool }
    39 File { Filename: Node, Directory: Node, ChecksumKind: Number, Checksum: Node }
    40 GlobalVariable {
        Scope: Node, LinkageName: Node, File: Node, Line: Number, Type: Node, IsLocal: Bool,
        IsDefinition: Bool, Declaration: Node, Align: Number, Name: NodeIfAny
    }
    41 GlobalVariableExpression { Variable: Node, Expression: Node }
}

#[inline(always)]
fn take(form: Form, arguments: &mut &[u32], metadata: &[Option<Metadata>]) -> DebugValue<'static> {
    let (value, length) = match form {
        Form::Node | Form::NodeIfAny => (metadata[arguments[0] as usize].into(), 1),
        Form::Number => (arguments[0].into(), 1),
        Form::Optional => (arguments[0].checked_sub(1).into(), 1),
        Form::Bool => ((arguments[0] != 0).into(), 1),
        Form::Wide => (wide(arguments).into(), 2),
        Form::Signed if arguments[2] != 0 => ((wide(arguments) as i64).into(), 3),
        Form::Signed => (wide(arguments).into(), 3),
    };
    *arguments = &arguments[length..];
    value
}
