//! Running jobs on both sides in turn, and gathering rows.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Result;
use crate::measure::medians;
use crate::report::Row;

/// A burst of noise can cover all the rounds of a short job, so it gets more, up to this time.
const LEAST_TIME: Duration = Duration::from_secs(3);
const MORE_ROUNDS: usize = 5;

/// One run of a job, or one command.
#[derive(Clone, Copy)]
pub enum Run<'a> {
    /// A job of ours, then its arguments.
    Ours(&'a [&'a str]),
    /// A job of LLVM's, then its arguments.
    Llvm(&'a [&'a str]),
    /// A program and its arguments. The figures are its seconds and its peak bytes.
    Command(&'a [&'a str]),
}

pub struct Bench {
    peer: PathBuf,
    rounds: usize,
    rows: Vec<Row>,
}

impl Bench {
    pub fn new(peer: PathBuf) -> Result<Self> {
        let rounds = std::env::var("VERSUS_ROUNDS").map_or(Ok(5), |rounds| rounds.parse())?;
        Ok(Self { peer, rounds, rows: Vec::new() })
    }

    /// Runs the job of one name on both sides. Gives our medians, then LLVM's.
    pub fn both(&self, job: &[&str]) -> Result<[Vec<f64>; 2]> {
        self.in_turn([Run::Ours(job), Run::Llvm(job)])
    }

    /// The medians of each run's figures.
    pub fn in_turn<const N: usize>(&self, runs: [Run<'_>; N]) -> Result<[Vec<f64>; N]> {
        let mut samples = runs.map(|_| Vec::new());
        let start = Instant::now();
        let is_due = |round: &usize| *round < self.rounds || start.elapsed() < LEAST_TIME;
        for _ in (0..MORE_ROUNDS * self.rounds).take_while(is_due) {
            for (run, samples) in runs.iter().zip(&mut samples) {
                samples.push(self.once(*run)?);
            }
        }
        Ok(samples.map(|samples| medians(&samples)))
    }

    pub fn add(&mut self, row: Row) {
        self.rows.push(row);
    }

    pub fn add_all(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.rows.extend(rows);
    }

    pub fn take_rows(&mut self) -> Vec<Row> {
        std::mem::take(&mut self.rows)
    }

    /// The figures of a single run.
    pub fn once(&self, run: Run<'_>) -> Result<Vec<f64>> {
        let (program, first, rest) = match run {
            Run::Ours(job) => (std::env::current_exe()?, Some("--job"), job),
            Run::Llvm(job) => (self.peer.clone(), None, job),
            Run::Command(command) => (self.peer.clone(), Some("command"), command),
        };
        let output = Command::new(program).args(first).args(rest).output()?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{rest:?} ended with {}\n{complaint}", output.status).into());
        }
        String::from_utf8(output.stdout)?.lines().map(|line| Ok(line.parse()?)).collect()
    }
}

/// The `.ll` files in one folder of the corpus, each with its name. With no corpus, the sample.
pub fn corpus(folder: &str) -> Result<Vec<(String, String)>> {
    let folder = match std::env::var_os("VERSUS_CORPUS") {
        Some(corpus) => Path::new(&corpus).join(folder),
        None => Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"),
    };
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if let (Some(name), true) = (path.file_stem(), path.extension() == Some("ll".as_ref())) {
            files.push((name.display().to_string(), path.display().to_string()));
        }
    }
    files.sort();
    Ok(files)
}

/// The files of `data/` and then of `full/`, each once, labelled with its folder and its name.
pub fn whole_corpus() -> Result<Vec<(String, String)>> {
    let mut files = [corpus("data")?, corpus("full")?].concat();
    files.dedup();
    let labelled = |(name, path): (String, String)| {
        let folder = Path::new(&path).parent().and_then(Path::file_name).unwrap_or_default();
        (format!("{}/{name}", folder.display()), path)
    };
    Ok(files.into_iter().map(labelled).collect())
}
