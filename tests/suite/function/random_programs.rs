//! Variables and dominators on arbitrary graphs, irreducible ones included, against plain models.

use std::collections::HashMap;

use llvm_context::*;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{int, start};

const VARIABLES: usize = 3;

/// A block: assignments `target = left * 3 + right` or copies, then a branch to two others.
#[derive(Clone, Debug)]
struct Step {
    assignments: Vec<(usize, usize, Option<usize>)>,
    next: [usize; 2],
}

fn programs() -> impl Strategy<Value = Vec<Step>> {
    (1..12usize).prop_flat_map(|count| {
        let assignment = (0..VARIABLES, 0..VARIABLES, proptest::option::of(0..VARIABLES));
        let step = (vec(assignment, 0..3), [0..count, 0..count]);
        vec(step.prop_map(|(assignments, next)| Step { assignments, next }), count)
    })
}

fn build(cx: &LlvmContext, program: &[Step]) -> Result<(Body, Vec<Block>)> {
    let (_, mut b) = start(cx, "void (i1)");
    let variables = [(); VARIABLES].map(|()| b.variable(cx.i32_type(), "v").unwrap());
    let blocks = program.iter().map(|_| b.add_block("")).collect::<Result<Vec<_>>>()?;
    for (value, variable) in (1..).zip(variables) {
        b.set_variable(variable, int(cx, value))?;
    }
    b.br(blocks[0])?;
    for (step, &block) in program.iter().zip(&blocks).rev() {
        b.position_at_end(block)?;
        for &(target, left, right) in &step.assignments {
            let mut value = b.get_variable(variables[left])?;
            if let Some(right) = right {
                let right = b.get_variable(variables[right])?;
                let tripled = b.binary(Opcode::Mul, value, int(cx, 3))?;
                value = b.binary(Opcode::Add, tripled, right)?;
            }
            b.set_variable(variables[target], value)?;
        }
        b.cond_br(b.argument(0)?, blocks[step.next[0]], blocks[step.next[1]])?;
    }
    Ok((b.finish()?, blocks))
}

/// The result of each `add` along the path that `choices` pick.
fn run_model(program: &[Step], choices: &[bool]) -> Vec<i32> {
    let (mut values, mut at, mut sums) = ([1i32, 2, 3], 0, Vec::new());
    for &choice in choices {
        for &(target, left, right) in &program[at].assignments {
            values[target] = right.map_or(values[left], |right| {
                sums.push(values[left].wrapping_mul(3).wrapping_add(values[right]));
                sums[sums.len() - 1]
            });
        }
        at = program[at].next[usize::from(choice)];
    }
    sums
}

fn run_body(cx: &LlvmContext, body: BodyView<'_>, first: Block, choices: &[bool]) -> Vec<i32> {
    let (mut from, mut at, mut sums) = (body.blocks().next().unwrap(), first, Vec::new());
    let mut values: HashMap<Value, i32> = (1..=3).map(|n| (int(cx, n), n)).collect();
    for &choice in choices {
        let on_entry = values.clone();
        for instruction in body.instructions(at).unwrap() {
            let result = match instruction.kind() {
                InstructionKind::Phi(edges) => {
                    on_entry[&edges.iter().find(|edge| edge.1 == from).unwrap().0]
                }
                InstructionKind::Binary { left, right } if instruction.opcode() == Opcode::Mul => {
                    values[&left].wrapping_mul(values[&right])
                }
                InstructionKind::Binary { left, right } => {
                    sums.push(values[&left].wrapping_add(values[&right]));
                    sums[sums.len() - 1]
                }
                _ => {
                    (from, at) = (at, instruction.successors().nth(choice.into()).unwrap());
                    break;
                }
            };
            values.insert(instruction.handle().into(), result);
        }
    }
    sums
}

/// Whether the first step leads to `goal` without passing `avoided`.
fn reaches(program: &[Step], goal: usize, avoided: Option<usize>) -> bool {
    let (mut seen, mut pending) = (vec![false; program.len()], vec![0]);
    while let Some(at) = pending.pop() {
        if Some(at) != avoided && !std::mem::replace(&mut seen[at], true) {
            pending.extend(program[at].next);
        }
    }
    seen[goal]
}

proptest! {
    #[test]
    fn phis_carry_what_the_variables_held(program in programs(), choices in vec(any::<bool>(), 40)) {
        let cx = LlvmContext::new();
        let (body, blocks) = build(&cx, &program)?;
        prop_assert_eq!(run_body(&cx, body.view(&cx)?, blocks[0], &choices), run_model(&program, &choices));
    }

    #[test]
    fn a_dominator_is_a_block_that_no_path_avoids(program in programs()) {
        let cx = LlvmContext::new();
        let (body, blocks) = build(&cx, &program)?;
        let dominators = Dominators::new(&body.view(&cx)?.control_flow());
        for (goal, &block) in blocks.iter().enumerate() {
            prop_assert_eq!(dominators.is_reachable(block), reaches(&program, goal, None));
            for (avoided, &other) in blocks.iter().enumerate() {
                prop_assert_eq!(dominators.dominates(other, block), !reaches(&program, goal, Some(avoided)));
            }
        }
    }
}
