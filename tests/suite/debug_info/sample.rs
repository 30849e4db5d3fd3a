//! `sample.cpp` as a frontend would describe it, held against what clang makes of it.

use std::collections::HashMap;
use std::fmt::Write;

use llvm_context::{
    DebugEnum, DebugField as Field, DebugFlags, DebugFunction, DebugGlobal, DebugInfoBuilder,
    DebugKind, DebugMember, DebugStruct, DebugUnit, DebugValue, Global, Linkage, LlvmContext,
    Metadata, MetadataKind, ModuleRef, Result, Symbol, dwarf,
};

use super::define;
use crate::checks::text_of;
use crate::llvm::output_of;

const MSVC: &str = "x86_64-pc-windows-msvc";
const TRIPLES: [&str; 5] = [
    "x86_64-unknown-linux-gnu",
    "arm64-apple-macosx14.0.0",
    MSVC,
    "wasm32-unknown-unknown",
    "s390x-unknown-linux-gnu",
];

struct Frontend<'a> {
    module: ModuleRef<'a>,
    di: DebugInfoBuilder<'a>,
    int: Metadata,
}

impl Frontend<'_> {
    fn record<'n>(&self, name: &'n str, storage: &str) -> Result<DebugStruct<'n>> {
        let storage = self.module.parse_type(storage)?;
        Ok(DebugStruct { identifier: name, ..DebugStruct::new(name, storage) })
    }

    fn variable(&self, symbol: &str, about: &DebugGlobal<'_>, is_static: bool) -> Result<()> {
        let cx = self.module.context();
        let storage = cx.array_type(cx.i64_type(), 4)?;
        let linkage = if is_static { Linkage::Internal } else { Linkage::External };
        let initializer = Some(cx.const_zero(storage)?);
        let symbol = Symbol { initializer, linkage, ..Symbol::variable(symbol, storage) };
        self.di.global(self.module.add(&symbol)?, about).map(drop)
    }

    fn method(&self, name: &str, signature: &str) -> Result<Global> {
        let (name, ty) = (format!("Shape.{name}"), self.module.parse_type(signature)?);
        self.module.get_or_declare(&Symbol::function(&name, ty))
    }

    fn plain_data(&self, is_msvc: bool) -> Result<()> {
        let (di, int) = (self.di, self.int);
        let char = di.basic_type("signed char", 8, dwarf::DW_ATE_signed_char)?;
        let short = di.basic_type("short", 16, dwarf::DW_ATE_signed)?;
        let long = di.basic_type("long long", 64, dwarf::DW_ATE_signed)?;
        let whole = DebugMember::new;
        let part = |name, ty, start: u64, width: u64| DebugMember {
            bits: Some(start..start + width),
            ..DebugMember::new(name, ty)
        };
        let bits = di.struct_type(&self.record("Bits", "{ i32, i32 }")?, |_| {
            let (a, b, c) = (part("a", int, 0, 12), part("b", int, 12, 14), part("c", int, 26, 6));
            Ok(vec![a, b, c, whole("after", int)])
        })?;
        let (storage, [a, b, c, d]) = match is_msvc {
            true => ("{ i8, i32, i16, i64, i32 }", [32, 64, 128, 192]),
            false => ("<{ i8, i32, [3 x i8], i64, i8, [7 x i8] }>", [8, 16, 64, 128]),
        };
        let mixed = di.struct_type(&self.record("Mixed", storage)?, |_| {
            let (a, b, c) = (part("a", int, a, 3), part("b", short, b, 9), part("c", long, c, 40));
            Ok(vec![whole("tag", char), a, b, c, part("", int, d, 0), part("d", int, d, 8)])
        })?;
        let packed = di.struct_type(&self.record("Packed", "<{ i8, i32, i16 }>")?, |_| {
            let (a, b) = (part("a", int, 8, 30), part("b", int, 38, 2));
            Ok(vec![whole("tag", char), a, b, whole("after", short)])
        })?;
        let union =
            DebugStruct { tag: dwarf::DW_TAG_union_type, ..self.record("Either", "{ i64 }")? };
        let either = di.struct_type(&union, |this| {
            let (scope, flags) = (Some(this), DebugFlags::EXPORT_SYMBOLS);
            let pair = DebugStruct { name: "", scope, flags, ..self.record("xy", "{ i16, i16 }")? };
            let pair = di.struct_type(&pair, |_| Ok(vec![whole("x", short), whole("y", short)]))?;
            let (small, large) = (whole("small", char), whole("large", long));
            let nibble = part("nibble", int, 0, 4);
            Ok(vec![small, large, nibble, whole("", pair)])
        })?;
        let byte = di.basic_type("unsigned char", 8, dwarf::DW_ATE_unsigned_char)?;
        let level = DebugEnum::new("Level", byte, &[("Low", 0), ("High", 200)]);
        let level = DebugEnum { flags: DebugFlags::ENUM_CLASS, identifier: "Level", ..level };
        let level = di.enum_type(&level)?;
        let names = ["bits", "mixed", "packed", "either", "level"];
        let mut variables = names.into_iter().zip([bits, mixed, packed, either, level]);
        variables
            .try_for_each(|(name, ty)| self.variable(name, &DebugGlobal::new(name, ty, 1), false))
    }

    /// The symbol of the method `name`, with the types of its parameters.
    fn signature(&self, shape: Metadata, name: &str) -> Result<(Global, Vec<Metadata>)> {
        let constant = self.di.qualified_type(dwarf::DW_TAG_const_type, Some(shape))?;
        let (signature, parameters) = match name {
            "area" => ("i32 (ptr, i32)", vec![self.di.pointer_type(Some(constant))?, self.int]),
            "make" => ("i32 ()", Vec::new()),
            _ => ("i32 (ptr)", vec![self.di.pointer_type(Some(shape))?]),
        };
        Ok((self.method(name, signature)?, parameters))
    }

    /// Declares or defines a method.
    fn describe(&self, shape: Metadata, name: &str, is_defined: bool) -> Result<Metadata> {
        let (function, parameters) = self.signature(shape, name)?;
        let (scope, result, parameters) = (Some(shape), Some(self.int), &parameters[..]);
        let about = DebugFunction { scope, result, parameters, ..DebugFunction::new(name, 2) };
        if !is_defined {
            return self.di.declare_function(function, &about);
        }
        let scope = self.di.function(function, &about)?;
        define(&self.module, function, scope)?;
        Ok(scope)
    }

    fn shape(&self) -> Result<Metadata> {
        let (cx, di, int) = (self.module.context(), self.di, self.int);
        let base = self.record("Base", "{ i32 }")?;
        let base = di.struct_type(&base, |_| Ok(vec![DebugMember::new("id", int)]))?;
        let opaque = DebugStruct::new("Opaque", cx.named_struct("Opaque")?);
        let opaque = DebugStruct { flags: DebugFlags::FORWARD_DECLARATION, ..opaque };
        let opaque = di.struct_type(&opaque, |_| unreachable!())?;
        di.struct_type(&self.record("Shape", "{ { i32 }, i32, ptr, i32 }")?, |this| {
            let kind = DebugEnum::new("Kind", int, &[("Flat", -1), ("Round", 0)]);
            let kind =
                di.enum_type(&DebugEnum { scope: Some(this), identifier: "Kind", ..kind })?;
            let mut length = cx.edit_debug_node(di.typedef("Length", int)?)?;
            let length = length.set(Field::Scope, this)?.build()?;
            let mut members = vec![
                DebugMember::base(base),
                DebugMember { flags: DebugFlags::STATIC_MEMBER, ..DebugMember::new("count", int) },
                DebugMember::nested(kind),
                DebugMember::nested(length),
                DebugMember::new("kind", kind),
                DebugMember::new("data", di.pointer_type(Some(opaque))?),
                DebugMember::new("side", length),
            ];
            for name in ["area", "make", "elsewhere"] {
                members.push(DebugMember::nested(self.describe(this, name, false)?));
            }
            Ok(members)
        })
    }

    fn main_file(&self, is_msvc: bool) -> Result<()> {
        let (di, int, shape) = (self.di, self.int, self.shape()?);
        self.plain_data(is_msvc)?;
        self.variable("shape", &DebugGlobal::new("shape", shape, 1), false)?;
        let count = DebugGlobal { scope: Some(shape), ..DebugGlobal::new("count", int, 3) };
        self.variable("Shape.count", &count, false)?;
        self.describe(shape, "make", true)?;
        let scope = Some(di.lexical_block(self.describe(shape, "area", true)?, 3, 1)?);
        di.enum_type(&DebugEnum { scope, ..DebugEnum::new("Unused", int, &[("Never", 0)]) })?;
        let local = DebugStruct { scope, identifier: "", ..self.record("Local", "{ i32 }")? };
        let local = di.struct_type(&local, |_| Ok(vec![DebugMember::new("n", int)]))?;
        let calls = DebugGlobal { scope, ..DebugGlobal::new("calls", local, 4) };
        self.variable("Shape.area.calls", &calls, true)
    }
}

/// The module of `sample.cpp`, or of another file that defines `Shape::elsewhere`.
fn build(triple: &str, is_main: bool) -> Result<String> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("sample"))?;
    module.set_triple(triple)?;
    let filename = if is_main { "sample.cpp" } else { "other.cpp" };
    let unit = DebugUnit::new(dwarf::DW_LANG_C_plus_plus_14, filename, "/src");
    let info = module.add_debug_info(&unit)?;
    let di = info.builder(&cx)?;
    let int = di.basic_type("int", 32, dwarf::DW_ATE_signed)?;
    let frontend = Frontend { module: cx.module(module.handle())?, di, int };
    match is_main {
        true => frontend.main_file(triple == MSVC)?,
        false => _ = frontend.describe(frontend.shape()?, "elsewhere", true)?,
    }
    info.finish(&cx)?;
    text_of(&module)
}

/// A line for each node that the symbols and the enums lead to, without what only a C++ compiler
/// knows: places in the source, mangled names, and how a class is passed.
fn outline(text: &[u8]) -> Result<Vec<String>> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.parse_module("outline", text)?)?;
    let field = |node, field| match cx.metadata_kind(node) {
        Ok(MetadataKind::Debug(node)) => node.get(field),
        _ => None,
    };
    let mut nodes = Vec::new();
    for symbol in module.snapshot()?.all_symbols() {
        nodes.extend(symbol.attachments().map(|(_, node)| match field(node, Field::Variable) {
            Some(DebugValue::Node(variable)) => variable,
            _ => node,
        }));
    }
    let unit = module.named_metadata("llvm.dbg.cu")?[0];
    if let Some(DebugValue::Node(enums)) = field(unit, Field::Enums)
        && let MetadataKind::Tuple { operands, .. } = cx.metadata_kind(enums)?
    {
        nodes.extend(operands.iter().flatten());
    }
    nodes.sort_by_key(|node| format!("{:?}", field(*node, Field::Name)));

    let mut numbers: HashMap<_, _> = nodes.iter().copied().zip(0..).collect();
    let mut lines = Vec::new();
    while let Some(&node) = nodes.get(lines.len()) {
        let mut number = |node| {
            *numbers.entry(node).or_insert_with(|| {
                nodes.push(node);
                nodes.len() - 1
            })
        };
        lines.push(match cx.metadata_kind(node)? {
            MetadataKind::Tuple { operands, .. } => {
                format!("{:?}", operands.iter().map(|it| it.map(&mut number)).collect::<Vec<_>>())
            }
            MetadataKind::Debug(node) if node.kind() == DebugKind::CompileUnit => "unit".into(),
            MetadataKind::Debug(node) => {
                let mut line = node.kind().name().to_owned();
                for (field, value) in node.fields() {
                    use Field::*;
                    let passing = DebugFlags::TYPE_PASS_BY_VALUE | DebugFlags::NON_TRIVIAL;
                    _ = match (field, value) {
                        (File | Line | ScopeLine | LinkageName | Identifier | RetainedNodes, _)
                        | (_, DebugValue::Null | DebugValue::Int(0)) => Ok(()),
                        (_, DebugValue::Node(node)) => write!(line, " {field}: !{}", number(node)),
                        (_, DebugValue::Flags(it)) => write!(line, " {:?}", it - passing),
                        (_, DebugValue::String(it)) => write!(line, " {}", it.escape_ascii()),
                        _ => write!(line, " {field}: {value:?}"),
                    };
                }
                line
            }
            _ => cx.display(node).to_string(),
        });
    }
    Ok(lines)
}

#[test]
#[ignore = "needs clang 22"]
fn types_and_methods_agree_with_clang() -> Result<()> {
    for triple in TRIPLES {
        let keep = ["-g", "-fstandalone-debug", "-fno-eliminate-unused-debug-types"];
        let arguments = ["-target", triple, "-xc++", "-", "-S", "-emit-llvm", "-o-"];
        let source = include_bytes!("sample.cpp");
        let theirs = outline(&output_of("clang-22", &[&arguments[..], &keep].concat(), source))?;
        let ours = outline(build(triple, true)?.as_bytes())?;
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{triple}"));
        assert!(ours.len() == theirs.len() && ours.len() > 70, "{triple}: {ours:#?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn types_and_methods_survive_optimizing_linking_and_compiling() -> Result<()> {
    for triple in TRIPLES {
        let other = format!("{}/debug-other-{triple}.ll", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&other, build(triple, false)?).unwrap();
        let optimized = output_of("opt-22", &["-O2"], build(triple, true)?.as_bytes());
        let linked = output_of("llvm-link-22", &["-", &other], &optimized);
        let linked = output_of("opt-22", &["-O2"], &linked);
        let object = output_of("llc-22", &["-filetype=obj"], &linked);
        let dump = if triple == MSVC {
            output_of("llvm-readobj-22", &["--codeview", "-"], &object)
        } else {
            output_of("llvm-dwarfdump-22", &["--verify", "-"], &object);
            output_of("llvm-dwarfdump-22", &["-"], &object)
        };
        let dump = String::from_utf8_lossy(&dump);
        for name in ["Shape.area", "Shape.elsewhere", "count", "nibble", "Never", "High", "Length"]
        {
            assert!(dump.contains(name), "{triple} lost {name}");
        }
    }
    Ok(())
}

#[test]
fn bit_fields_unions_and_methods_have_the_values_that_clang_gives() -> Result<()> {
    let text = build(TRIPLES[0], true)?;
    let has = |name: &str, part: &str| {
        let name = format!("name: \"{name}\"");
        assert!(text.lines().any(|it| it.contains(&name) && it.contains(part)), "{name}: {text}");
    };
    has("b", "size: 14, offset: 12, flags: DIFlagBitField, extraData: i64 0)");
    has("c", "size: 6, offset: 26, flags: DIFlagBitField, extraData: i64 0)");
    has("b", "size: 2, offset: 38, flags: DIFlagBitField, extraData: i64 8)");
    has("after", "size: 32, offset: 32)");
    has("small", "size: 8)");
    has("large", "size: 64)");
    has("side", "size: 32, offset: 128)");
    has("area", "declaration: !");
    has("make", "DIFlagStaticMember, spFlags: 0)");
    has("count", "tag: DW_TAG_variable");
    has("count", "declaration: !");
    has("calls", "name: \"calls\", scope");
    has("Unused", "DW_TAG_enumeration_type");
    assert_eq!(text.matches("name: \"area\"").count(), 2, "{text}");
    Ok(())
}
