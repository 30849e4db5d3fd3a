//! The rules of single intrinsics, whose cases are in `intrinsics.txt`.

use super::Rule;

const FUNCTION: &str =
    "define void @f(i1 %c, i32 %n, i64 %l, float %x, ptr %p, ptr addrspace(1) %h,
    <4 x i32> %v, <4 x float> %w, <4 x i1> %m, <vscale x 4 x i32> %s) gc \"statepoint-example\"";
const STATEPOINT: &str =
    "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint";

super::test_rules!(&rules());

fn rules() -> Vec<Rule> {
    let cases = include_str!("intrinsics.txt").split("\n! ").skip(1);
    let rules = cases.map(|case| {
        let (message, text) = case.split_once('\n').unwrap();
        let [valid, faulty] = [0, 1].map(|choice| &*module(text, choice).leak());
        ("??", faulty, valid, message)
    });
    rules.collect()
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
