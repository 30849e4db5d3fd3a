//! Programs that make random calls of the API, most of them wrong. LLVM must take, with no warning,
//! every module that is still written. `RANDOM_PROGRAMS=first..end` tries other seeds.

mod choices;
mod instructions;

use std::fmt::Write;
use std::ops::Range;

use llvm_context::pass::{PassManager, PassRegistry};
use llvm_context::*;

use super::llvm_complaint;

const FUNCTIONS: usize = 40;

const TARGETS: &[&str] = &[
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "amdgcn-amd-amdhsa",
    "wasm32-unknown-unknown",
    "aarch64-apple-macosx",
];

const TYPES: &[&str] = &[
    "i1",
    "i8",
    "i32",
    "i32",
    "i64",
    "i64",
    "ptr",
    "ptr",
    "ptr",
    "float",
    "double",
    "ptr addrspace(1)",
    "i24",
    "<2 x i32>",
    "<2 x i1>",
    "<2 x ptr>",
    "<2 x float>",
    "<vscale x 2 x i32>",
    "{ ptr, i32 }",
    "[2 x ptr]",
    "{ <vscale x 2 x i32>, <vscale x 2 x i32> }",
    "{ <vscale x 2 x i32>, i8 }",
    "[2 x <vscale x 2 x i32>]",
    "%opaque",
    "x86_amx",
    "token",
    "metadata",
    "label",
    "target(\"dx.Texture\")",
    "target(\"mine\")",
    "target(\"aarch64.svcount\")",
];

/// The first of [`TYPES`] are those that most instructions take.
const USUAL_TYPES: usize = 11;

const NODES: &str = r#"
    !nodes = !{!1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11, !12, !13, !14, !15, !16, !17, !18, !19, !20}
    !1 = !{}
    !2 = !{i64 8}
    !3 = !{i32 0, i32 9}
    !4 = !{float 2.5}
    !5 = !{!"root"}
    !6 = !{!"int", !5, i64 0}
    !7 = !{!6, !6, i64 0}
    !8 = !{!"branch_weights", i32 1, i32 2}
    !9 = !{!"branch_weights", i32 1}
    !10 = distinct !{!10}
    !11 = distinct !{!11, !10}
    !12 = !{!11}
    !13 = distinct !{}
    !14 = distinct !DIAssignID()
    !15 = !{!"address"}
    !16 = !{!"a", !"b"}
    !17 = !{!"VP", i32 0, i64 1}
    !18 = !DIBasicType(name: "int", size: 32)
    !19 = !{!"type", i1 true}
    !20 = !{!"round.tonearest"}
    !expressions = !{!DIExpression(), !DIExpression(DW_OP_deref), !DIExpression(DW_OP_LLVM_fragment, 0, 16),
        !DIExpression(DW_OP_LLVM_fragment, 0, 32), !DIExpression(DW_OP_LLVM_entry_value, 1), !DIExpression(DW_OP_LLVM_arg, 1)}
    !llvm.module.flags = !{!30}
    !30 = !{i32 2, !"Debug Info Version", i32 3}
    !llvm.dbg.cu = !{!31}
    !31 = distinct !DICompileUnit(language: DW_LANG_C, file: !32, emissionKind: FullDebug)
    !32 = !DIFile(filename: "a.c", directory: "")
    %opaque = type opaque
    @unsized = external global %opaque
    declare void @__CxxFrameHandler3()
    declare ptr @objc_retainAutoreleasedReturnValue(ptr)
"#;

/// SplitMix64.
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("RANDOM_PROGRAMS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("RANDOM_PROGRAMS is `first..end`");
    first.parse().unwrap()..end.parse().unwrap()
}

/// A module with metadata to choose from, and for each function a subprogram, a location in it, a
/// variable and a label.
fn prelude(triple: &str) -> String {
    let mut text = format!("target triple = \"{triple}\"\n{NODES}");
    for function in 0..FUNCTIONS {
        let [scope, at, variable, label] = [0, 1, 2, 3].map(|part| 100 + 4 * function + part);
        _ = writeln!(
            text,
            "!scopes = !{{!{scope}, !{at}, !{variable}, !{label}}}
            !{scope} = distinct !DISubprogram(file: !32, unit: !31, spFlags: DISPFlagDefinition)
            !{at} = !DILocation(line: 1, scope: !{scope})
            !{variable} = !DILocalVariable(name: \"x\", arg: 1, scope: !{scope}, type: !18)
            !{label} = !DILabel(name: \"l\", scope: !{scope}, file: !32, line: 1)"
        );
    }
    text
}

struct Program<'cx> {
    cx: &'cx LlvmContext,
    module: ModuleRef<'cx>,
    dice: Dice,
    types: Vec<Type>,
    nodes: Vec<Metadata>,
    expressions: Vec<Metadata>,
    scopes: Vec<[Metadata; 4]>,
    intrinsics: Vec<&'static str>,
    functions: Vec<Global>,
    /// Those of the body that is being built which dominate its position.
    values: Vec<Value>,
}

impl Program<'_> {
    fn body(
        &mut self,
        function: Global,
        scope: [Metadata; 4],
        has_locations: bool,
    ) -> Result<Body> {
        let mut b = self.cx.build_function(function)?;
        let blocks = (0..self.dice.pick(&[1, 1, 3, 4, 5]))
            .map(|_| b.add_block(""))
            .collect::<Result<Vec<_>>>()?;
        let first_pad = 1 + blocks.len() / 2;
        self.values = b.view().arguments().map(Value::from).collect();
        let (mut in_entry, variable) = (0, b.variable(self.cx.ptr_type(), "")?);
        for (position, &block) in blocks.iter().enumerate() {
            b.position_at_end(block)?;
            b.set_location((has_locations && !self.dice.one_in(10)).then_some(scope[1]))?;
            if position > 0 && !self.dice.one_in(6) {
                self.values.truncate(in_entry);
            }
            if position >= first_pad {
                let pad =
                    self.pad(&mut b, &blocks[first_pad..]).or_else(|_| b.cleanup_pad(None, &[]))?;
                self.values.push(pad);
            }
            if self.dice.one_in(4) {
                self.values.push(b.get_variable(variable)?);
                let pointer = self.value_of(&mut b, self.cx.ptr_type())?;
                b.set_variable(variable, pointer)?;
            }
            for _ in 0..self.dice.below(8) {
                if let Ok(value) = self.instruction(&mut b, scope) {
                    self.decorate(&mut b, value);
                }
            }
            in_entry = if position == 0 { self.values.len() } else { in_entry };
            let exits =
                |range: Range<usize>| if range.is_empty() { &blocks[..] } else { &blocks[range] };
            let ending = (blocks.len() > 1 || self.dice.one_in(4)).then(|| {
                self.terminator(&mut b, exits(1..first_pad), exits(first_pad..blocks.len()))
            });
            if let Some(Ok(terminator)) = ending {
                self.decorate(&mut b, terminator);
                self.values.pop();
            } else {
                b.unreachable()?;
            }
        }
        self.values.truncate(in_entry);
        for _ in 0..self.dice.pick(&[0, 0, 1, 3]) {
            _ = self.edit(&mut b);
        }
        b.finish()
    }

    /// Runs `change`, and then `undo` if that leaves the module with a fault.
    fn try_out(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<()>,
        undo: impl FnOnce(&mut Self),
    ) -> bool {
        let is_kept = change(self).and_then(|()| self.module.snapshot()?.check()).is_ok();
        if !is_kept {
            undo(self);
        }
        is_kept
    }

    fn declare(&mut self, name: &str) -> Result<Global> {
        let result = if self.dice.one_in(2) { self.cx.void_type() } else { self.ty() };
        let parameters: Vec<_> = (0..self.dice.below(4)).map(|_| self.ty()).collect();
        let ty = match self.dice.one_in(5) {
            true => self.cx.variadic_function_type(result, &parameters)?,
            false => self.cx.function_type(result, &parameters)?,
        };
        let (attributes, calling_convention) =
            (self.attributes(parameters.len())?, self.convention());
        let function = self.module.add(&Symbol {
            attributes,
            calling_convention,
            ..Symbol::function(name, ty)
        })?;
        self.module.snapshot()?.check().inspect_err(|_| self.cx.erase_global(function).unwrap())?;
        Ok(function)
    }

    /// Whether the function got a body.
    fn define(&mut self, function: Global, scope: [Metadata; 4]) -> bool {
        let (personality, has_locations) =
            (self.functions[self.dice.below(2)].into(), self.dice.one_in(2));
        let known = self.module.snapshot().unwrap().symbols(SymbolKind::Function).count();
        let change = |it: &mut Self| {
            let body = it.body(function, scope, has_locations)?;
            it.module.update(function, |symbol| symbol.personality = Some(personality))?;
            it.module.set_attachment(function, "dbg", has_locations.then_some(scope[0]))?;
            it.module.attach_body(function, body)
        };
        self.try_out(change, |it| {
            it.module.take_body(function).unwrap();
            it.module.update(function, |symbol| symbol.personality = None).unwrap();
            it.module.set_attachment(function, "dbg", None).unwrap();
            let intrinsics: Vec<_> = it
                .module
                .snapshot()
                .unwrap()
                .symbols(SymbolKind::Function)
                .skip(known)
                .map(|it| it.global())
                .collect();
            intrinsics.into_iter().for_each(|intrinsic| it.cx.erase_global(intrinsic).unwrap());
        })
    }

    /// Changes a function that others may call.
    fn redeclare(&mut self) {
        let function = self.dice.pick(&self.functions);
        let Symbol { attributes, calling_convention, .. } = self.module.symbol(function).unwrap();
        let set = move |it: &mut Self, attributes, convention| {
            it.module.update(function, |symbol| {
                (symbol.attributes, symbol.calling_convention) = (attributes, convention)
            })
        };
        let change = |it: &mut Self| {
            let (attributes, convention) = (it.attributes(1)?, it.convention());
            set(it, attributes, convention)
        };
        self.try_out(change, |it| set(it, attributes, calling_convention).unwrap());
    }
}

/// Builds a module, and says how many of its functions have bodies.
fn build(cx: &LlvmContext, seed: u64) -> Result<(Module, usize)> {
    let mut dice = Dice::new(seed);
    let handle = cx.parse_module("random", prelude(dice.pick(TARGETS)))?;
    let module = cx.module(handle)?;
    let table = include_str!("../../../../src/ir/intrinsic/table.txt").lines();
    let names = table
        .filter(|row| row.starts_with(char::is_alphabetic))
        .filter_map(|row| row.split(' ').next());
    let is_general =
        |name: &&str| name.matches('.').count() < 2 || name.starts_with("experimental.");
    let mut program = Program {
        cx,
        dice,
        types: TYPES.iter().map(|ty| module.parse_type(ty)).collect::<Result<_>>()?,
        nodes: module.named_metadata("nodes")?,
        expressions: module.named_metadata("expressions")?,
        scopes: module.named_metadata("scopes")?.as_chunks().0.to_vec(),
        intrinsics: names.filter(is_general).collect(),
        functions: module
            .snapshot()?
            .symbols(SymbolKind::Function)
            .map(|entry| entry.global())
            .collect(),
        values: Vec::new(),
        module,
    };
    let mut defined = 0;
    for number in 0..FUNCTIONS {
        let Some(function) = (0..4).find_map(|_| program.declare(&format!("f{number}")).ok())
        else {
            continue;
        };
        program.functions.push(function);
        defined += usize::from((0..6).any(|_| program.define(function, program.scopes[number])));
        if program.dice.one_in(4) {
            program.redeclare();
        }
    }
    Ok((handle, defined))
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_takes_all_that_is_written() -> Result<()> {
    let mut failures = Vec::new();
    for seed in seeds(6) {
        let mut cx = LlvmContext::new();
        let (module, defined) = build(&cx, seed)?;
        assert!(defined > FUNCTIONS / 3, "seed {seed} defines only {defined} functions");
        for pipeline in ["verify", "constfold,dce"] {
            let registry = PassRegistry::new();
            registry.initialize_builtins()?;
            let mut manager = PassManager::new(&registry);
            manager.add_pipeline(pipeline)?;
            let (mut text, mut bitcode) = (Vec::new(), Vec::new());
            if let Err(error) =
                manager.run(&mut cx, module).and_then(|_| cx.module(module)?.write_text(&mut text))
            {
                failures.push(format!("seed {seed}, after {pipeline}: {error}"));
                break;
            }
            // Text can say a few things that bitcode cannot.
            let has_bitcode = cx.module(module)?.write_bitcode(&mut bitcode).is_ok();
            if let Some(complaint) =
                llvm_complaint(&text).or_else(|| has_bitcode.then(|| llvm_complaint(&bitcode))?)
            {
                let path = format!("{}/random-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, text).unwrap();
                failures.push(format!("{path}, after {pipeline}: {complaint}"));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
