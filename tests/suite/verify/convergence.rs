//! Convergence control tokens.

use super::{Rule, test_rules};

const DECLARATIONS: &str = "declare void @g() convergent declare void @plain()";

macro_rules! made_by {
    ($source:literal) => {
        concat!(" call token @llvm.experimental.convergence.", $source, "() ")
    };
}

/// A function that starts with the tokens `%t` and `%u`, the second within the first.
macro_rules! with_tokens {
    ($($rest:expr),*) => {
        concat!("define void @f(i1 %c) convergent { %t =", made_by!("entry"), "%u =", made_by!("anchor"), $($rest),*, "}")
    };
}

macro_rules! using {
    ($token:literal) => {
        concat!(" [ \"convergencectrl\"(token ", $token, ") ] ")
    };
}

#[rustfmt::skip]
const RULES: &[Rule] = &[
    (with_tokens!("call void @g()", using!("??"), "ret void"), "none", "%t", "must come from"),
    (with_tokens!("call void @g()", using!("%t ??"), "ret void"), ", token %u", "", "one input"),
    (with_tokens!("call void @??() ret void"), "g", "plain", "needs a token"),
    (with_tokens!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 0) ?? ret void"), "", using!("%t"), "needs a token"),
    (with_tokens!(made_by!("anchor"), "?? ret void"), using!("%t"), "", "takes no convergence token"),
    (with_tokens!("br label %a a:", made_by!("loop"), "?? ret void"), "", using!("%t"), "needs the bundle"),
    (with_tokens!("??", made_by!("loop"), using!("%t"), "ret void"), "", "br label %a a:", "first convergent call"),
    (with_tokens!(made_by!("??"), "ret void"), "entry", "anchor", "first convergent call"),
    (with_tokens!("br label %a a:", made_by!("??"), "ret void"), "entry", "anchor", "entry block"),
    (concat!("define void @f() ?? {", made_by!("entry"), "ret void }"), "", "convergent", "`convergent` function"),
    (with_tokens!("call void @g()", using!("??"), "call void @g()", using!("%u"), "ret void"), "%t", "%u", "was ended"),
    (
        with_tokens!("br i1 %c, label %a, label %b a: call void @g()", using!("??"), "br label %b b: call void @g()", using!("%u"), "ret void"),
        "%t", "%u", "was ended",
    ),
    (with_tokens!("br label %a a: call void @g()", using!("%t"), "??"), "br label %a", "ret void", "outside its cycle"),
    (
        with_tokens!("br label %a a: br label %b b:", made_by!("loop"), using!("%t"), "br label ??"),
        "%a", "%b", "must dominate",
    ),
    (
        with_tokens!("br i1 %c, label %a, label ?? a:", made_by!("loop"), using!("%t"), "br label %b b: br label %a"),
        "%b", "%a", "must dominate",
    ),
];

test_rules!(RULES, DECLARATIONS);
