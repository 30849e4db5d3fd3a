//! Random nests of funclets, and convergence tokens on random graphs: our verdict is LLVM's.

use std::fmt::Write;

use super::random_programs::{Dice, seeds};
use super::{llvm_complaint, read_and_write};

/// Blocks that each start with a pad. A parent comes before its children, and nothing is reachable,
/// so that dominance refuses nothing and the rules of nesting decide.
fn funclets(dice: &mut Dice) -> String {
    let count = 2 + dice.below(3);
    let mut text =
        String::from("define void @f() personality ptr @f {\nret void\nend: unreachable\n");
    for pad in 0..count {
        let parent = if pad == 0 || dice.one_in(2) {
            "none".into()
        } else {
            format!("%p{}", dice.below(pad))
        };
        let unwind = |dice: &mut Dice| match dice.one_in(2) {
            true => "to caller".into(),
            false => format!("label %b{}", dice.below(count)),
        };
        let is_cleanup = !dice.one_in(3);
        _ = match is_cleanup {
            true => writeln!(text, "b{pad}: %p{pad} = cleanuppad within {parent} []"),
            false => writeln!(
                text,
                "b{pad}: %s{pad} = catchswitch within {parent} [label %c{pad}] unwind {}
                c{pad}: %p{pad} = catchpad within %s{pad} []",
                unwind(dice)
            ),
        };
        if dice.one_in(3) {
            let (bundle, target) = (format!("[ \"funclet\"(token %p{pad}) ]"), dice.below(count));
            _ = writeln!(
                text,
                "invoke void @f() {bundle} to label %n{pad} unwind label %b{target}\nn{pad}:"
            );
        }
        _ = match is_cleanup && dice.one_in(2) {
            true => writeln!(text, "cleanupret from %p{pad} unwind {}", unwind(dice)),
            false => writeln!(text, "unreachable"),
        };
    }
    text + "}"
}

fn tokens(dice: &mut Dice) -> String {
    const MAKE: &str = "call token @llvm.experimental.convergence";
    let (count, mut made) = (2 + dice.below(4), vec![0, 1]);
    let mut text = format!(
        "define void @f(i1 %c) convergent {{\n%t0 = {MAKE}.entry()\n%t1 = {MAKE}.anchor()\n"
    );
    _ = writeln!(text, "br i1 %c, label %b0, label %b{}", dice.below(count) * dice.below(2));
    for block in 0..count {
        let token = made[made.len() - 1 - dice.below(2)];
        let (bundle, own) = (format!("[ \"convergencectrl\"(token %t{token}) ]"), block + 2);
        let choice = dice.below(6);
        _ = match choice {
            0 => writeln!(text, "b{block}: %t{own} = {MAKE}.anchor()"),
            1 | 2 => writeln!(text, "b{block}: %t{own} = {MAKE}.loop() {bundle}"),
            3 => writeln!(text, "b{block}: call void @f(i1 %c) {bundle}"),
            _ => writeln!(text, "b{block}:"),
        };
        made.extend((choice < 3).then_some(own));
        let other = if dice.one_in(2) { dice.below(count) } else { block + 1 };
        _ = writeln!(text, "br i1 %c, label %b{}, label %b{other}", block + 1);
    }
    text + &format!("b{count}: ret void\n}}")
}

fn compare(generate: fn(&mut Dice) -> String) {
    let mut verdicts = [0; 2];
    for seed in seeds(40) {
        let text = generate(&mut Dice::new(seed));
        let (ours, theirs) = (read_and_write(&text).err(), llvm_complaint(text.as_bytes()));
        assert_eq!(ours.is_some(), theirs.is_some(), "seed {seed}: {ours:?}\n{theirs:?}\n{text}");
        verdicts[usize::from(ours.is_some())] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 0), "taken and refused: {verdicts:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn funclets_nest_as_in_llvm() {
    compare(funclets);
}

#[test]
#[ignore = "needs LLVM 22"]
fn convergence_regions_nest_as_in_llvm() {
    compare(tokens);
}
