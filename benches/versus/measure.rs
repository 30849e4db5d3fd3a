//! Clocks, memory and seeded inputs. `llvm/peer.h` does each in the same way.

use std::time::Instant;

use crate::Result;

/// What `work` gives, and its seconds.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    settle_heap();
    let start = Instant::now();
    let value = std::hint::black_box(work());
    (value, start.elapsed().as_secs_f64())
}

/// glibc puts off merging and sorting freed chunks until a large request comes, and then sorts up to
/// 10,000 for each. Without this, timed work would pay for what its set-up freed.
fn settle_heap() {
    for _ in 0..256 {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(4096)));
    }
}

/// The process's resident memory, less the pages of files.
pub fn resident_bytes() -> Result<f64> {
    bytes_in("/proc/self/smaps_rollup", "Anonymous:")
}

/// The most that [`resident_bytes`] has been.
pub fn peak_resident_bytes() -> Result<f64> {
    let status = "/proc/self/status";
    Ok((bytes_in(status, "VmHWM:")? - bytes_in(status, "RssFile:")?).max(resident_bytes()?))
}

fn bytes_in(file: &str, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(file)?;
    let line = status.lines().find_map(|line| line.strip_prefix(field));
    let kibibytes =
        line.and_then(|line| line.split_whitespace().next()).ok_or("no memory figure")?;
    Ok(kibibytes.parse::<f64>()? * 1024.0)
}

/// SplitMix64's output for step `index`. Different steps give different numbers.
pub fn random(index: u64) -> u64 {
    let z = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}

pub fn shuffled<T: Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    for last in (1..items.len()).rev() {
        items.swap(last, (random(last as u64) % (last as u64 + 1)) as usize);
    }
    items
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The median of each figure, over samples that list the same figures.
pub fn medians(samples: &[Vec<f64>]) -> Vec<f64> {
    let column = |index| samples.iter().map(|sample| sample[index]).collect();
    (0..samples[0].len()).map(|index| median(column(index))).collect()
}
