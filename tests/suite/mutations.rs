//! The conformance files with a few words changed, dropped or repeated.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::any_text;
use crate::conformance::inputs;

/// Cuts a file into words, and the single characters between them, without its comments.
pub fn words(text: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || "_.-%@!#$\"\\".contains(it);
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(';'));
    let pieces = lines.flat_map(|line| line.split_inclusive(move |it| !is_word(it)));
    let pairs = pieces.map(|piece| piece.split_at(piece.find(|it| !is_word(it)).unwrap_or(0)));
    pairs.flat_map(<[&str; 2]>::from).filter(|word| !word.is_empty()).collect()
}

#[test]
fn a_damaged_file_is_refused_or_reads_back() {
    let texts: Vec<String> = ["exact", "equivalent", "../suite/function/text"]
        .into_iter()
        .flat_map(inputs)
        .map(|(_, text)| String::from_utf8(text).unwrap())
        .collect();
    let files: Vec<_> = texts.iter().map(|text| words(text)).collect();
    // `PROPTEST_CASES` asks for a longer run.
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let edits = prop::collection::vec((0..8, any::<Index>(), any::<Index>()), 1..3);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), edits), |(file, edits)| {
        let mut words = file.get(&files).clone();
        for (action, at, source) in edits {
            let at = at.index(words.len());
            let class =
                |word: &str| word.chars().next().map(|it| if it.is_numeric() { '0' } else { it });
            let alike: Vec<_> =
                words.iter().copied().filter(|it| class(it) == class(words[at])).collect();
            match action {
                0 => words[at] = "",
                1 => words.insert(at, *source.get(&words)),
                2 => words[at] = *source.get(&words),
                _ => words[at] = *source.get(&alike),
            }
        }
        any_text::check(words.concat().as_bytes());
        Ok(())
    });
    outcome.unwrap();
}
