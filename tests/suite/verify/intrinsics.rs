//! The rules of single intrinsics, whose cases are in `intrinsics.txt`.

use std::sync::LazyLock;

use super::Rule;

const FUNCTION: &str =
    "define void @f(i1 %c, i32 %n, i64 %l, float %x, ptr %p, ptr addrspace(1) %h,
    <4 x i32> %v, <4 x float> %w, <4 x i1> %m, <vscale x 4 x i32> %s) gc \"statepoint-example\"";
const STATEPOINT: &str =
    "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint";

super::test_rules!(&rules());

/// Each case's message, and its valid and its faulty module.
static CASES: LazyLock<Vec<(&str, [String; 2])>> = LazyLock::new(|| {
    let cases = include_str!("intrinsics.txt").split("\n! ").skip(1);
    let cases = cases.map(|case| case.split_once('\n').unwrap());
    cases.map(|(message, text)| (message, [0, 1].map(|choice| module(text, choice)))).collect()
});

fn rules() -> Vec<Rule> {
    CASES.iter().map(|(message, [valid, faulty])| ("??", &**faulty, &**valid, *message)).collect()
}

fn module(text: &str, choice: usize) -> String {
    let pieces = text.split(['«', '»']).enumerate().map(|(position, piece)| match position % 2 {
        0 => piece,
        _ => piece.split('|').nth(choice).unwrap(),
    });
    let text = pieces.collect::<String>().replace("STATEPOINT", STATEPOINT);
    let (outside, inside): (Vec<_>, Vec<_>) = text.lines().partition(|line| {
        ["define", "declare", "target", "@", "!"].iter().any(|start| line.starts_with(start))
            || line.contains(" = type ")
    });
    format!("{}\n{FUNCTION} {{\n{}\nret void\n}}", outside.join("\n"), inside.join("\n"))
}
