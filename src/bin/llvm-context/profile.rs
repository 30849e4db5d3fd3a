//! `llvm-context profile`: interns files into one context, and reports what that cost.

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use llvm_context::{ErrorKind, Footprint, LlvmContext, Module, ProfilerOptions, Sharing};

use crate::failure::{Failure, shown};
use crate::input::Input;
use crate::output::write_to;
use crate::profile_json;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Profile {
    /// Files of LLVM assembly, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read up to this many files at once
    #[arg(long, value_name = "N", default_value = "1", value_parser = thread_count)]
    threads: NonZero<usize>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Also write a self-contained web page to this file, or with `-` print the page alone
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
}

fn thread_count(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse().map_err(|_| "expected a whole number, 1 or more")
}

/// What a run measured besides the profile.
pub struct Run {
    pub files: usize,
    pub input_bytes: u64,
    pub threads: usize,
    pub reading: Duration,
    pub teardown: Duration,
}

/// A file that is in the context.
struct Interned {
    bytes: u64,
    footprint: Option<Footprint>,
}

impl Profile {
    pub fn run(self) -> Result<(), Failure> {
        self.check_page_path()?;
        let cx = LlvmContext::with_profiler(ProfilerOptions::default());
        let threads = self.threads.get().min(self.files.len());
        let start = Instant::now();
        let outcomes = Progress::during(&self.files, |it| self.intern_all(&cx, threads, it));
        let reading = start.elapsed();
        let interned = all_or_report(outcomes)?;

        let mut profile = cx.profile().expect("the context was made with a profiler");
        // The only call site is this command's own.
        profile.call_sites.clear();
        let input_bytes = interned.iter().map(|file| file.bytes).sum();
        let footprints: Option<Vec<_>> = interned.into_iter().map(|it| it.footprint).collect();
        profile.sharing = footprints.map(|footprints| Sharing::of(&footprints)).transpose()?;

        let start = Instant::now();
        drop(cx);
        let teardown = start.elapsed();
        self.report(
            &profile,
            &Run { files: self.files.len(), input_bytes, threads, reading, teardown },
        )
    }

    fn check_page_path(&self) -> Result<(), Failure> {
        let Some(page) = &self.html else { return Ok(()) };
        if page == Path::new("-") {
            let clash = "`--json` and `--html -` cannot both go to standard output";
            return if self.json { Err(Failure::Usage(clash.into())) } else { Ok(()) };
        }
        // `--html *.ll` would take the first module for the page, and overwrite it.
        let is_module = page.extension().is_some_and(|it| it == "ll" || it == "bc");
        let is_input = |page: PathBuf| {
            self.files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == page))
        };
        if is_module || page.canonicalize().is_ok_and(is_input) {
            return Err(Failure::Usage(format!(
                "`--html` names the page to write, but {} is a module; try `--html profile.html`",
                shown(page)
            )));
        }
        Ok(())
    }

    /// Gives each file's outcome, in the order of the files.
    fn intern_all(
        &self,
        cx: &LlvmContext,
        threads: usize,
        progress: &Progress,
    ) -> Vec<Result<Interned, Failure>> {
        // The largest go first, so that no thread is left with one at the end.
        let mut order: Vec<usize> = (0..self.files.len()).collect();
        if threads > 1 {
            order.sort_by_key(|&index| std::cmp::Reverse(progress.size_of(index)));
        }
        let next = AtomicUsize::new(0);
        let work = |cx: &LlvmContext| {
            let indexes = std::iter::from_fn(|| order.get(next.fetch_add(1, Ordering::Relaxed)));
            let outcomes = indexes.map(|&index| {
                let outcome = self.intern(cx, &self.files[index]);
                progress.finish(index);
                (index, outcome)
            });
            outcomes.collect::<Vec<_>>()
        };
        let mut outcomes = thread::scope(|scope| {
            // If the system allows fewer threads, those that it allows do all the work.
            let spawn = |_| {
                let owner = cx.clone();
                thread::Builder::new().spawn_scoped(scope, move || work(&owner)).ok()
            };
            let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
            let mut outcomes = work(cx);
            for helper in helpers {
                outcomes.extend(helper.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            }
            outcomes
        });
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    fn intern(&self, cx: &LlvmContext, path: &Path) -> Result<Interned, Failure> {
        let input = Input::read(path)?;
        let bytes = input.bytes.len() as u64;
        let module: Module = input.parse(cx)?;
        let footprint = (self.files.len() > 1).then(|| cx.module(module)?.footprint());
        Ok(Interned { bytes, footprint: footprint.transpose()? })
    }

    fn report(&self, profile: &llvm_context::Profile, run: &Run) -> Result<(), Failure> {
        if let Some(path) = &self.html {
            write_to(Some(path), |sink| profile.write_html(sink))?;
            if path == Path::new("-") {
                return Ok(());
            }
        }
        write_to(None, |sink| {
            let written = if self.json {
                writeln!(sink, "{:#}", profile_json::of(profile, run))
            } else {
                write_screen(sink, profile, run)
            };
            Ok(written.map_err(ErrorKind::Io)?)
        })
    }
}

/// Names every bad file. The last is left for the caller to report.
fn all_or_report(outcomes: Vec<Result<Interned, Failure>>) -> Result<Vec<Interned>, Failure> {
    let (mut interned, mut last_failure) = (Vec::new(), None);
    for outcome in outcomes {
        match outcome {
            Ok(file) => interned.push(file),
            Err(failure) => drop(last_failure.replace(failure).map(Failure::report)),
        }
    }
    last_failure.map_or(Ok(interned), Err)
}

fn write_screen(
    sink: &mut dyn Write,
    profile: &llvm_context::Profile,
    run: &Run,
) -> std::io::Result<()> {
    let counted = |count: usize, noun: &str| match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    };
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    writeln!(
        sink,
        "{profile}\nRead {} ({}) on {} in {:.2} ms. Teardown took {:.2} ms.",
        counted(run.files, "file"),
        indicatif::HumanBytes(run.input_bytes),
        counted(run.threads, "thread"),
        milliseconds(run.reading),
        milliseconds(run.teardown),
    )
}
