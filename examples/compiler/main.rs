//! A compiler for a small language, Tiny, that builds its functions on several threads.
//!
//! ```sh
//! cargo run --example compiler -- examples/compiler/sample.tiny > sample.ll
//! clang-22 sample.ll -o sample && ./sample
//! ```
//!
//! The output has full debug info, and is the same for any number of threads.

mod declare;
mod lower;
mod syntax;

use std::io::Write;
use std::num::NonZero;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use llvm_context::{DebugUnit, LlvmContext, ModuleRef, Opcode, PicLevel, dwarf};

use self::declare::{Declarations, Ty};
use self::lower::Worker;
use self::syntax::{Fault, Program};

const USAGE: &str =
    "usage: compiler [--threads N] [--target TRIPLE] [--bitcode] [--profile PAGE] FILE";

pub(crate) struct Options {
    pub path: String,
    /// A 64-bit target.
    pub triple: String,
    pub threads: NonZero<usize>,
    pub is_bitcode: bool,
    /// Where to write a profile as a web page. It goes to standard error too.
    pub profile: Option<String>,
}

fn main() -> ExitCode {
    let run = || {
        let options = Options::parse(std::env::args().skip(1))?;
        let in_file = |error: &dyn std::fmt::Display| format!("{}: {error}", options.path);
        let source = std::fs::read_to_string(&options.path).map_err(|error| in_file(&error))?;
        compile(&source, &options, std::io::stdout().lock()).map_err(|error| in_file(&error).into())
    };
    run().map_or_else(
        |error: Fault| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

pub(crate) fn compile(source: &str, options: &Options, out: impl Write) -> Result<(), Fault> {
    let program = syntax::parse(source)?;
    let Some(page) = &options.profile else {
        return generate(&LlvmContext::new(), &program, options, out);
    };
    let cx = LlvmContext::with_profiler(Default::default());
    generate(&cx, &program, options, out)?;
    let profile = cx.profile().expect("the context has a profiler");
    eprintln!("{profile}");
    let file = std::fs::File::create(page).map_err(|error| format!("{page}: {error}"))?;
    Ok(profile.write_html(file)?)
}

fn generate(
    cx: &LlvmContext,
    program: &Program<'_>,
    options: &Options,
    out: impl Write,
) -> Result<(), Fault> {
    let declaring = cx.phase("declarations");
    let module = cx.module(cx.add_module(&options.path))?;
    module.set_source_filename(&options.path)?;
    module.set_triple(&options.triple)?;
    let layout = module.layout()?;
    module.set_pic_level(PicLevel::Big)?;
    // Debuggers know nothing of Tiny, and C is close enough.
    let unit = DebugUnit::new(dwarf::DW_LANG_C11, &options.path, ".");
    // With version 4, `llvm-dwarfdump --verify` also passes on what GNU ld links.
    let unit = DebugUnit { producer: "tiny", dwarf_version: Some(4), ..unit };
    let info = module.add_debug_info(&unit)?;
    let names = Declarations::new(program, &module, info.builder(cx)?)?;
    drop(declaring);

    // Each thread gets its own owner of the context, and takes the next function that is left.
    let (handle, next) = (module.handle(), AtomicUsize::new(0));
    let work = |cx: LlvmContext| -> Result<Vec<(usize, Fault)>, Fault> {
        let _phase = cx.phase("bodies");
        let (module, di) = (cx.module(handle)?, info.builder(&cx)?);
        let worker = Worker { module, di, layout: &layout, names: &names };
        let mut faults = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(function) = program.functions.get(index) else { return Ok(faults) };
            faults.extend(worker.compile(function).err().map(|fault| (index, fault)));
        }
    };
    let faults = std::thread::scope(|scope| {
        let owners = (0..options.threads.get().min(program.functions.len())).map(|_| cx.clone());
        let threads: Vec<_> = owners.map(|cx| scope.spawn(|| work(cx))).collect();
        let faults = threads.into_iter().map(|thread| thread.join().expect("a worker panicked"));
        faults.collect::<Result<Vec<_>, _>>()
    })?;
    if let Some((_, first)) = faults.into_iter().flatten().min_by_key(|(index, _)| *index) {
        return Err(first);
    }

    let _phase = cx.phase("output");
    add_entry_point(&module, &names)?;
    info.finish(cx)?;
    // Strings and library functions were added in whatever order the threads ran.
    module.sort_symbols()?;
    if options.is_bitcode { Ok(module.write_bitcode(out)?) } else { Ok(module.write_text(out)?) }
}

/// Adds the `main` of C, which calls Tiny's.
fn add_entry_point(module: &ModuleRef<'_>, names: &Declarations<'_>) -> Result<(), Fault> {
    let cx = module.context();
    let found = names.functions.get("main");
    let found = found.filter(|(_, main)| main.parameters.is_empty() && main.result == Ty::Int);
    let (tiny_main, _) = found.ok_or("a program needs `fn main() -> int`")?;

    let main = module.add_function("main", cx.function_type(cx.i32_type(), &[])?)?;
    let mut b = cx.build_function(main)?;
    let entry = b.add_block("entry")?;
    b.position_at_end(entry)?;
    let status = b.call_function(*tiny_main, &[])?;
    let status = b.cast(Opcode::Trunc, status, cx.i32_type())?;
    b.ret(status)?;
    Ok(module.attach_body(main, b.finish()?)?)
}

impl Options {
    pub(crate) fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, Fault> {
        let system = if cfg!(target_os = "macos") { "apple-macosx" } else { "pc-linux-gnu" };
        let mut options = Options {
            path: String::new(),
            triple: format!("{}-{system}", std::env::consts::ARCH),
            threads: std::thread::available_parallelism()?,
            is_bitcode: false,
            profile: None,
        };
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--threads" => {
                    options.threads = arguments.next().and_then(|n| n.parse().ok()).ok_or(USAGE)?
                }
                "--target" => options.triple = arguments.next().ok_or(USAGE)?,
                "--profile" => options.profile = Some(arguments.next().ok_or(USAGE)?),
                "--bitcode" => options.is_bitcode = true,
                _ if options.path.is_empty() && !argument.starts_with('-') => {
                    options.path = argument
                }
                _ => return Err(USAGE.into()),
            }
        }
        if options.path.is_empty() { Err(USAGE.into()) } else { Ok(options) }
    }
}
