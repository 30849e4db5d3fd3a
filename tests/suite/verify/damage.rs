//! Real modules with a little damage. We must write just those that LLVM takes whole, and LLVM must
//! take what we write.
//!
//! `DAMAGE_SEED`, `DAMAGE_CASES` and `DAMAGE_FOLDER`, a folder of `.ll` files, ask for another run.

use std::collections::BTreeMap;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::read_and_write;
use crate::llvm;

/// Parts of the errors for what LLVM takes and `docs/differences.md` says that we refuse.
const KNOWN_DIFFERENCES: &[&str] = &["of `DIGlobalVariableExpression` must be", "`atomRank` of"];

#[test]
#[ignore = "needs LLVM 22 and clang"]
fn we_write_just_the_damaged_modules_that_llvm_takes() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let seed: [u8; 32] =
        std::array::from_fn(|at| (number("DAMAGE_SEED", 1u64) >> (at % 8 * 8)) as u8);
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
    let modules = modules();
    let modules: Vec<_> = modules.iter().map(|text| Words::of(text)).collect();
    let (cases, mut written, mut problems) = (number("DAMAGE_CASES", 150), 0, Vec::new());
    for case in 0..cases {
        let (text, change) = modules[case as usize % modules.len()].damaged(&mut random);
        let ours = read_and_write(&text);
        written += u64::from(ours.is_ok());
        let problem = match (ours, complaint(text.as_bytes())) {
            (Ok((text, bitcode)), _) => {
                let said = complaint(&text).or_else(|| complaint(&bitcode));
                said.map(|said| format!("LLVM refuses what we write: {said}"))
            }
            (Err(error), None)
                if !KNOWN_DIFFERENCES.iter().any(|it| error.to_string().contains(it)) =>
            {
                Some(format!("only we refuse it: {error}"))
            }
            (Err(_), _) => None,
        };
        problems.extend(problem.map(|problem| format!("case {case}, {change}\n  {problem}")));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
    assert!((cases / 10..cases * 9 / 10).contains(&written), "{written} of {cases} were valid");
}

/// What LLVM's reader or its verifier says, with debug types left unmerged as in `llvm-as`.
fn complaint(module: &[u8]) -> Option<String> {
    // LLVM never returns from some damaged modules.
    let command = ["20", "opt-22", "-disable-output", "-disable-debug-info-type-map"];
    let output = llvm::run("timeout", &command, module);
    let said = String::from_utf8_lossy(&output.stderr);
    (!output.status.success() || !said.is_empty()).then(|| said.chars().take(300).collect())
}

fn modules() -> Vec<String> {
    if let Ok(folder) = std::env::var("DAMAGE_FOLDER") {
        let mut paths: Vec<_> =
            std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        paths.sort();
        return paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    }
    let sources = [
        ("-xc", "-std=gnu17", include_str!("../function/sources/features.c")),
        ("-xc++", "-std=c++20", include_str!("../function/sources/features.cpp")),
    ];
    let compile = |(language, standard, source): (&str, &str, &str)| {
        let options = [
            "--target=x86_64-linux-gnu",
            "-O1",
            "-g",
            "-w",
            "-S",
            "-emit-llvm",
            "-o-",
            language,
            standard,
            "-",
        ];
        String::from_utf8(llvm::output_of("clang-22", &options, source.as_bytes())).unwrap()
    };
    sources.map(compile).into()
}

/// A module's lines, each cut into words and the characters between them.
struct Words<'a> {
    lines: Vec<Vec<&'a str>>,
    /// The distinct words of each class.
    classes: BTreeMap<String, Vec<&'a str>>,
}

impl<'a> Words<'a> {
    fn of(text: &'a str) -> Self {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        let lines: Vec<Vec<_>> = lines.map(crate::mutations::words).collect();
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for line in &lines {
            for (at, word) in line.iter().enumerate() {
                class_of(line, at)
                    .into_iter()
                    .for_each(|class| classes.entry(class).or_default().push(*word));
            }
        }
        for words in classes.values_mut() {
            words.sort_unstable();
            words.dedup();
        }
        Self { lines, classes }
    }

    /// The text with one line changed, and that line before and after.
    fn damaged(&self, random: &mut impl Rng) -> (String, String) {
        let mut pick = |count: usize| random.random_range(0..count);
        let (index, new) = loop {
            let index = pick(self.lines.len());
            let mut line = self.lines[index].clone();
            let at = pick(line.len());
            let Some(class) = class_of(&line, at) else { continue };
            let others = &self.classes[&class];
            match pick(12) {
                0 => line.clear(),
                1 => line[at] = "",
                2 if class == "!" => line[at] = "null",
                // All from one comma to the next, such as a field or an attachment.
                3 | 4 if let Some(start) = line[..at].iter().rposition(|word| *word == ",") => {
                    let length = line[at..].iter().position(|word| [",", ")", "}"].contains(word));
                    line.drain(start..length.map_or(line.len(), |length| at + length));
                }
                5 if class == "word" => _ = line.splice(at..at, [others[pick(others.len())], " "]),
                _ => line[at] = others[pick(others.len())],
            }
            if line != self.lines[index] {
                break (index, line.concat());
            }
        };
        let line = |(at, line): (usize, &Vec<&str>)| if at == index { new.clone() } else { line.concat() } + "\n";
        let change = format!("from {}\n  to {new}", self.lines[index].concat());
        (self.lines.iter().enumerate().map(line).collect(), change)
    }
}

/// Words of one class can often stand for each other without breaking the syntax.
fn class_of(line: &[&str], at: usize) -> Option<String> {
    let word = line[at];
    Some(match word.as_bytes() {
        _ if line.get(at + 1) == Some(&":") && line[0].starts_with('!') => "field".into(),
        // Renaming a definition only leaves its uses undefined.
        _ if line.get(at + 2) == Some(&"=") => return None,
        [b'!', b'0'..=b'9', ..] => "!".into(),
        [b'!', b'a'..=b'z', ..] => "kind".into(),
        [b'!' | b'"', _, ..] | [b'%' | b'@' | b'#', ..] => {
            word[..word.len().min(1 + usize::from(word.starts_with('!')))].replace('!', "node ")
        }
        [b'0'..=b'9' | b'-', ..] => "number".into(),
        [b'i', b'0'..=b'9', ..] | b"ptr" | b"float" | b"double" | b"void" => "type".into(),
        [b'D', b'W' | b'I', ..] => word.chars().take(6).collect(),
        [b'a'..=b'z', ..] => "word".into(),
        _ => return None,
    })
}
