//! Random well-typed expressions, folded here and by LLVM.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::conformance::reprint;
use crate::expressions::GLOBALS;
use crate::llvm;

#[derive(Clone, Copy, PartialEq)]
enum Lanes {
    Scalar,
    Fixed(u32),
    Scalable(u32),
}

#[derive(Clone, Copy, PartialEq)]
struct Ty(Lanes, &'static str);

const INTS: [&str; 6] = ["i1", "i16", "i32", "i64", "i64", "i128"];
const FLOATS: [&str; 6] = ["half", "bfloat", "float", "double", "fp128", "ppc_fp128"];
const POINTERS: [&str; 4] = ["ptr", "ptr", "ptr addrspace(1)", "ptr addrspace(2)"];
const VECTORS: [Lanes; 6] = {
    use Lanes::{Fixed, Scalable};
    [Fixed(1), Fixed(2), Fixed(2), Fixed(4), Scalable(1), Scalable(2)]
};

impl Ty {
    fn lane(self) -> Self {
        Self(Lanes::Scalar, self.1)
    }

    /// The size in bits and whether it scales; no bits for pointers.
    fn size(self) -> (u32, bool) {
        let bits = match self.1 {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            "fp128" | "ppc_fp128" => 128,
            other => other[1..].parse().unwrap_or(0),
        };
        match self.0 {
            Lanes::Scalar => (bits, false),
            Lanes::Fixed(lanes) => (bits * lanes, false),
            Lanes::Scalable(lanes) => (bits * lanes, true),
        }
    }
}

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Lanes::Scalar => f.write_str(self.1),
            Lanes::Fixed(lanes) => write!(f, "<{lanes} x {}>", self.1),
            Lanes::Scalable(lanes) => write!(f, "<vscale x {lanes} x {}>", self.1),
        }
    }
}

pub struct Dice(TestRng);

impl Dice {
    pub fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn any_type(&mut self) -> Ty {
        let lanes = if self.below(2) == 0 { Lanes::Scalar } else { self.pick(&VECTORS) };
        let family = self.pick(&[&INTS[..], &INTS, &POINTERS, &FLOATS]);
        Ty(lanes, self.pick(family))
    }

    fn typed(&mut self, ty: Ty, depth: u32) -> String {
        let expression = (depth > 0 && self.below(5) > 0).then(|| self.expression(ty, depth - 1));
        format!("{ty} {}", expression.flatten().unwrap_or_else(|| self.leaf(ty, depth)))
    }

    fn leaf(&mut self, ty: Ty, depth: u32) -> String {
        let depth = depth.saturating_sub(1);
        let number = match (ty.0, ty.1) {
            _ if self.below(6) == 0 => self.pick(&["undef", "poison", "zeroinitializer"]),
            (Lanes::Fixed(lanes), _) if self.below(3) > 0 => {
                let lanes: Vec<_> = (0..lanes).map(|_| self.typed(ty.lane(), depth)).collect();
                return format!("<{}>", lanes.join(", "));
            }
            (Lanes::Fixed(_) | Lanes::Scalable(_), _) => {
                return format!("splat ({})", self.typed(ty.lane(), depth));
            }
            (_, "ptr") => self.pick(&["@g", "@h"]),
            (_, "ptr addrspace(1)") => "@one",
            (_, "ptr addrspace(2)") => "@two",
            (_, "fp128") => "0xL00000000000000013FFF000000000000",
            (_, "ppc_fp128") => "0xM3FF00000000000000000000000000000",
            (_, "half") => self.pick(&["1.5", "0xHFFFF", "-0.0"]),
            (_, "bfloat" | "float" | "double") => self.pick(&["1.5", "-0.0"]),
            _ if self.below(3) == 0 => return format!("ptrtoint (ptr @g to {ty})"),
            _ => self.pick(&["0", "1", "1", "-1", "-1", "2", "9223372036854775807"]),
        };
        number.to_owned()
    }

    fn index(&mut self, depth: u32) -> String {
        let ty = self.pick(&["i32", "i64"]);
        match self.below(4) {
            0 => self.typed(Ty(Lanes::Scalar, ty), depth.min(1)),
            _ => format!("{ty} {}", self.pick(&[0, 0, 0, 1, 1, 3])),
        }
    }

    fn expression(&mut self, ty: Ty, depth: u32) -> Option<String> {
        let is_pointer = POINTERS.contains(&ty.1);
        match (self.below(10), ty.0) {
            (0..=3, _) if is_pointer => Some(self.gep(ty, depth)),
            (0..=3, _) if INTS.contains(&ty.1) => {
                let opcode = self.pick(&["add", "add", "add nuw", "sub", "sub nsw", "xor"]);
                Some(format!("{opcode} ({}, {})", self.typed(ty, depth), self.typed(ty, depth)))
            }
            (..=6, _) => self.cast(ty, depth),
            (_, Lanes::Scalar) => {
                let vector = Ty(self.pick(&VECTORS), ty.1);
                Some(format!(
                    "extractelement ({}, {})",
                    self.typed(vector, depth),
                    self.index(depth)
                ))
            }
            (7, _) => Some(self.shuffle(ty, depth)),
            _ => {
                let (vector, lane) = (self.typed(ty, depth), self.typed(ty.lane(), depth));
                Some(format!("insertelement ({vector}, {lane}, {})", self.index(depth)))
            }
        }
    }

    fn cast(&mut self, to: Ty, depth: u32) -> Option<String> {
        let (opcode, from) = (0..60).find_map(|_| {
            let from = self.any_type();
            let family = |ty: Ty| [INTS.contains(&ty.1), POINTERS.contains(&ty.1)];
            let opcode = match (family(from), family(to)) {
                ([_, false], [_, false]) if from.size() == to.size() => "bitcast",
                _ if from.0 != to.0 => return None,
                ([true, _], [true, _]) if from.size() > to.size() => "trunc",
                ([true, _], [_, true]) => "inttoptr",
                ([_, true], [true, _]) if to.1 == "i64" => self.pick(&["ptrtoint", "ptrtoaddr"]),
                ([_, true], [true, _]) => "ptrtoint",
                ([_, true], [_, true]) if from != to => "addrspacecast",
                _ => return None,
            };
            Some((opcode, from))
        })?;
        Some(format!("{opcode} ({} to {to})", self.typed(from, depth)))
    }

    fn shuffle(&mut self, ty: Ty, depth: u32) -> String {
        let count = self.pick(&[1, 2]);
        let (source, mask) = match ty.0 {
            Lanes::Fixed(lanes) => {
                let choices = ["i32 0", "i32 0", "i32 1", "i32 poison", "i32 undef"];
                let mask: Vec<_> = (0..lanes).map(|_| self.pick(&choices)).collect();
                (Lanes::Fixed(count), format!("<{}>", mask.join(", ")))
            }
            _ => {
                let mask = self.pick(&["zeroinitializer", "zeroinitializer", "undef"]);
                (Lanes::Scalable(count), mask.to_owned())
            }
        };
        let [left, right] = [depth, 0].map(|depth| self.typed(Ty(source, ty.1), depth));
        format!("shufflevector ({left}, {right}, {} {mask})", Ty(ty.0, "i32"))
    }

    fn gep(&mut self, ty: Ty, depth: u32) -> String {
        let flags = self.pick(&["", "inbounds", "nuw", "nusw nuw", "inrange(-4, 8)"]);
        let base_lanes = self.pick(&[ty.0, Lanes::Scalar]);
        let index_lanes = if base_lanes == ty.0 { self.pick(&[ty.0, Lanes::Scalar]) } else { ty.0 };
        let base = self.typed(Ty(base_lanes, ty.1), depth);
        let first = self.typed(Ty(index_lanes, "i64"), depth.min(1));
        let rest = match (self.below(4), ty.0) {
            (0, _) => format!(", i32 1, {}", self.index(0)),
            (1, Lanes::Fixed(_)) => format!(", {} splat (i32 1)", Ty(ty.0, "i32")),
            (2, _) => ", i32 0".to_owned(),
            _ => String::new(),
        };
        format!("getelementptr {flags} ({{ i8, [4 x i16] }}, {base}, {first}{rest})")
    }
}

/// Each constant is alone in a distinct node, since a global cannot hold a scalable vector.
fn random_module(dice: &mut Dice, count: usize) -> (Vec<String>, String) {
    let mut constant = |index| {
        let ty = dice.any_type();
        dice.typed(ty, 1 + index as u32 % 4)
    };
    let constants: Vec<_> = (0..count).map(&mut constant).collect();
    let mut text = format!("{GLOBALS}@one = external addrspace(1) global i8\n");
    text.push_str("@two = external addrspace(2) global i8\n");
    for (index, constant) in constants.iter().enumerate() {
        writeln!(text, "!all = !{{!{index}}}\n!{index} = distinct !{{{constant}}}").unwrap();
    }
    (constants, text)
}

fn nodes(text: &str) -> Vec<&str> {
    text.lines().filter(|line| line.contains("= distinct")).collect()
}

#[test]
fn what_is_printed_is_already_folded() {
    let once = reprint(&random_module(&mut Dice::new(), 1000).1);
    for (once, twice) in nodes(&once).iter().zip(nodes(&reprint(&once))) {
        assert_eq!(*once, twice);
    }
    assert_eq!(nodes(&once).len(), 1000);
}

#[test]
#[ignore = "needs LLVM 22"]
fn random_expressions_fold_as_in_llvm() {
    let (constants, text) = random_module(&mut Dice::new(), 30_000);
    let (ours, llvms) = (reprint(&text), llvm::reprint(&text));
    let (ours, llvms) = (nodes(&ours), nodes(&llvms));
    assert_eq!((ours.len(), llvms.len()), (constants.len(), constants.len()));
    let mut differing: Vec<_> = (0..ours.len()).filter(|&at| ours[at] != llvms[at]).collect();
    differing.sort_by_key(|&at| constants[at].len());
    let show =
        |&at: &usize| format!("{}\n ours: {}\n llvm: {}\n", constants[at], ours[at], llvms[at]);
    let shortest: String = differing.iter().take(8).map(show).collect();
    assert!(differing.is_empty(), "{} differ:\n{shortest}", differing.len());
}
