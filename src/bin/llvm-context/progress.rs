//! A progress bar for reading files, which appears only on a terminal and only in a long run.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{spinner} reading [{wide_bar}] {bytes}/{total_bytes} {elapsed}";

pub struct Progress {
    bar: ProgressBar,
    sizes: Vec<u64>,
}

impl Progress {
    /// Shows the bar while `work` runs.
    pub fn during<R>(files: &[PathBuf], work: impl FnOnce(&Progress) -> R) -> R {
        let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
        let progress = Self { bar: ProgressBar::hidden(), sizes: files.iter().map(size).collect() };
        if !io::stderr().is_terminal() {
            return work(&progress);
        }
        progress.bar.set_length(progress.sizes.iter().sum());
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is well-formed");
        progress.bar.set_style(style.progress_chars("=> "));
        thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let bar = &progress.bar;
            // With no thread to draw it, the work goes on without a bar.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                let lasts = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
                if lasts(DELAY) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while lasts(TICK) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            });
            work(&progress)
        })
    }

    /// Zero for a pipe, or a file that is missing.
    pub fn size_of(&self, file: usize) -> u64 {
        self.sizes[file]
    }

    pub fn finish(&self, file: usize) {
        self.bar.inc(self.sizes[file]);
    }
}
