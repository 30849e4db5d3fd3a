//! Runs the programs in `examples/`.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/compiler/main.rs"]
mod compiler;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/jit.rs"]
mod jit;

use std::path::{Path, PathBuf};

use crate::llvm::{output_of, run};

const SAMPLE: &str = include_str!("../../examples/compiler/sample.tiny");
const ANSWER: &str = "sum 55\nproduct 3628800\nmaximum 10\nfibonacci 6765\n";

fn compile(source: &str, flags: &str) -> Result<Vec<u8>, String> {
    let arguments = flags.split_whitespace().chain(["sample.tiny"]).map(String::from);
    let options = compiler::Options::parse(arguments).map_err(|error| error.to_string())?;
    let mut out = Vec::new();
    compiler::compile(source, &options, &mut out).map_err(|error| error.to_string())?;
    Ok(out)
}

/// Functions that race to make the same strings, declarations and mutually recursive records.
fn racing_program() -> String {
    let mut source = SAMPLE.to_owned();
    for n in 0..99 {
        let (next, shared) = ((n + 1) % 99, n % 7);
        source += &format!(
            "record R{n} {{ next: R{next}, list: List }}\n\
             fn f{n}(r: R{n}) -> R{n} {{ print \"s{shared}\", \"own{n}\"; return new R{n}(r.next, nil); }}\n"
        );
    }
    source
}

#[test]
fn the_compiler_writes_the_same_bytes_on_1_2_and_8_threads() {
    let source = racing_program();
    for format in ["", "--bitcode"] {
        let alone = compile(&source, &format!("--threads 1 {format}")).unwrap();
        for threads in [2, 8, 2, 8] {
            assert!(compile(&source, &format!("--threads {threads} {format}")).unwrap() == alone);
        }
    }
}

#[test]
fn the_compilers_text_reads_back_unchanged() {
    let text = String::from_utf8(compile(SAMPLE, "").unwrap()).unwrap();
    let cx = llvm_context::LlvmContext::new();
    assert_eq!(cx.display(cx.parse_module("sample.tiny", &text).unwrap()).to_string(), text);
    assert!(text.contains("%List = type { i64, ptr }"), "{text}");
    assert!(text.contains("[ptr @tiny.add, ptr @tiny.multiply, ptr @tiny.larger]"), "{text}");
}

#[test]
fn the_compiler_reports_the_first_fault() {
    let nested = format!("fn main() -> int {{ return {}1; }}", "(".repeat(5000));
    for (source, expected) in [
        ("fn main() -> int { return x; }\nfn f() -> int { return y; }", "1:27: `x` is not defined"),
        ("fn main() -> int { return \"a\"; }", "1:27: expected Int, found Str"),
        ("fn main() -> int { return main(1); }", "1:27: expected 0 values, found 1"),
        ("fn main() -> int {", "2:1: expected a name"),
        ("", "a program needs `fn main() -> int`"),
        (&nested, "nested too deeply"),
    ] {
        let message = compile(source, "--threads 2").unwrap_err();
        assert!(message.ends_with(expected), "{message}");
    }
}

#[test]
fn the_jit_keeps_only_its_prelude() -> llvm_context::Result<()> {
    let jit = jit::Jit::new()?;
    let (first, prelude) = (jit.compile(7)?, jit.collect()?.nodes_kept);
    for round in 0..5 {
        (0..40).try_for_each(|request| jit.compile(round * 40 + request).map(drop))?;
        let report = jit.collect()?;
        assert!(report.nodes_freed >= 40 && report.nodes_kept == prelude, "{report:?}");
    }
    assert!(jit.compile(7)? == first);
    Ok(())
}

/// Compiles text or bitcode, and any other inputs, to a program in the build's scratch directory.
pub fn link(name: &str, module: &[u8], arguments: &[&str]) -> String {
    let path = scratch(name).to_str().unwrap().to_owned();
    let arguments = [arguments, &["-x", "ir", "-", "-o", &path]].concat();
    output_of("clang-22", &arguments, module);
    path
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// What gdb prints for `commands`.
pub fn debug(program: &str, commands: &[&str]) -> String {
    let commands = commands.iter().flat_map(|command| ["-ex", command]);
    let setup = ["-batch", "-nx", "-iex", "set debuginfod enabled off", program];
    let output = run("gdb", &setup.into_iter().chain(commands).collect::<Vec<_>>(), b"");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_sample_runs_and_its_debug_info_verifies() {
    for (name, format, level) in
        [("text", "", "-O0"), ("bitcode", "--bitcode", "-O0"), ("fast", "", "-O2")]
    {
        let module = compile(SAMPLE, format).unwrap();
        output_of("opt-22", &["-passes=verify", "-disable-output"], &module);
        let program = link(&format!("sample-{name}"), &module, &[level]);
        assert_eq!(output_of(&program, &[], b""), ANSWER.as_bytes());
        let report = output_of("llvm-dwarfdump-22", &["--verify", &program], b"");
        assert!(report.ends_with(b"No errors.\n"));
    }
}

#[test]
#[ignore = "needs LLVM 22 and gdb"]
fn gdb_shows_the_samples_variables() {
    let program = link("sample-gdb", &compile(SAMPLE, "--bitcode").unwrap(), &[]);
    let line = 1 + SAMPLE.lines().position(|line| line.contains("print name_of")).unwrap();
    let stop = format!("break sample.tiny:{line}");
    let commands =
        [&stop, "run", "continue", "print result", "print numbers->next->next->value", "backtrace"];
    let shown = debug(&program, &commands);
    assert!(shown.contains("$1 = 3628800\n$2 = 3\n"), "{shown}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_jit_query_gives_the_right_sum() -> llvm_context::Result<()> {
    let driver = scratch("jit-driver.c");
    let source = "struct Row { long key; double amount; } rows[] = {{8, 1.5}, {3, 9}, {8, 20}};
        double query(struct Row *, long);
        int main(void) { return query(rows, 3); }";
    std::fs::write(&driver, source).unwrap();
    let arguments = ["-Wno-override-module", driver.to_str().unwrap()];
    let program = link("jit-query", &jit::Jit::new()?.compile(8)?, &arguments);
    assert_eq!(run(&program, &[], b"").status.code(), Some(43));
    Ok(())
}
