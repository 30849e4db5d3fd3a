//! This crate against LLVM 22, side by side: `cargo bench --bench versus [-- SECTION...]`.
//!
//! A job is one piece of seeded work, written once in `rows/` on our public API and once in `llvm/`
//! on LLVM's. Every run of a job gets a fresh process, the two sides take turns, and a row shows
//! their medians. `VERSUS_CORPUS` names a folder whose `data/` and `full/` hold real modules.

mod bench;
mod chart;
mod measure;
mod peer;
mod report;
mod rows;

use std::process::ExitCode;

use bench::Bench;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Takes its arguments, and gives its figures in the order that its twin in C++ does.
type Job = fn(&[String]) -> Result<Vec<f64>>;

/// One table of the report.
struct Section {
    /// What selects it on the command line.
    name: &'static str,
    title: &'static str,
    jobs: &'static [(&'static str, Job)],
    add_rows: fn(&mut Bench) -> Result<()>,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let outcome = match &arguments[..] {
        [flag, job, arguments @ ..] if flag == "--job" => run_job(job, arguments),
        names => run_sections(names),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run_job(name: &str, arguments: &[String]) -> Result<()> {
    let mut jobs = rows::SECTIONS.iter().flat_map(|section| section.jobs);
    let (_, job) = jobs.find(|job| job.0 == name).ok_or_else(|| format!("no job `{name}`"))?;
    job(arguments)?.iter().for_each(|figure| println!("{figure}"));
    Ok(())
}

fn run_sections(names: &[String]) -> Result<()> {
    let known: Vec<&str> = rows::SECTIONS.iter().map(|section| section.name).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("no section `{name}`; there are {}", known.join(", ")).into());
    }
    let mut bench = Bench::new(peer::build()?)?;
    let mut tables = Vec::new();
    for section in rows::SECTIONS {
        if names.is_empty() || names.iter().any(|name| name == section.name) {
            (section.add_rows)(&mut bench)?;
            for table in report::Table::all_of(section.title, bench.take_rows()) {
                println!("{table}");
                tables.push(table);
            }
        }
    }
    let folder = peer::work_folder().join("docs");
    std::fs::create_dir_all(folder.join("images"))?;
    std::fs::write(folder.join("figures.md"), report::page(&tables))?;
    std::fs::write(folder.join("images/versus.svg"), chart::draw(&tables))?;
    eprintln!("The page of figures and its chart are in {}", folder.display());
    Ok(())
}
