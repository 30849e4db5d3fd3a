//! Variables and dominators on arbitrary graphs, irreducible ones included, against plain models.

use std::collections::{HashMap, HashSet};

use llvm_context::*;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{int, start};

const VARIABLES: usize = 8;

/// A block: assignments `target = left * 3 + right` or copies, then a branch to two others.
#[derive(Clone, Debug)]
struct Step {
    assignments: Vec<(usize, usize, Option<usize>)>,
    next: [usize; 2],
}

fn programs() -> impl Strategy<Value = Vec<Step>> {
    (1..40usize, 0..4usize).prop_flat_map(|(count, assignments)| {
        let assignment = (0..VARIABLES, 0..VARIABLES, proptest::option::of(0..VARIABLES));
        // Short hops make deep dominator trees and nested loops, and far ones make tangles.
        let hop =
            prop_oneof![6 => Just(1), 3 => 0..4usize, 2 => 4 * count - 4..4 * count, 1 => 0..count];
        let step = (vec(assignment, 0..assignments + 2), [hop.clone(), hop]);
        vec(step, count).prop_map(move |steps| {
            let step = |(at, (assignments, hops)): (usize, (_, [usize; 2]))| Step {
                assignments,
                next: hops.map(|hop| (at + hop) % count),
            };
            steps.into_iter().enumerate().map(step).collect()
        })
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
    let (mut values, mut at, mut sums) =
        ((1..=VARIABLES as i32).collect::<Vec<_>>(), 0, Vec::new());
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
    let mut values: HashMap<Value, i32> = (1..=VARIABLES as i32).map(|n| (int(cx, n), n)).collect();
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

/// The block that reads and assigns is found to need a phi only after several other blocks.
#[test]
fn a_read_waits_for_a_meeting_that_is_found_late() -> Result<()> {
    let next = [[1, 4], [2, 2], [6, 3], [4, 4], [7, 5], [6, 3], [1, 7], [0, 0]];
    let mut program = next.map(|next| Step { assignments: Vec::new(), next });
    program[4].assignments.push((3, 0, Some(3)));
    let cx = LlvmContext::new();
    let (body, blocks) = build(&cx, &program)?;
    assert_eq!(run_body(&cx, body.view(&cx)?, blocks[0], &[true; 8]), [7, 10, 13]);
    Ok(())
}

proptest! {
    #[test]
    fn every_phi_merges_two_values(program in programs()) {
        let cx = LlvmContext::new();
        let (body, _) = build(&cx, &program)?;
        let body = body.view(&cx)?;
        let dominators = Dominators::new(&body.control_flow());
        for instruction in body.all_instructions() {
            if let InstructionKind::Phi(edges) = instruction.kind() {
                let taken = edges.iter().filter(|edge| dominators.is_reachable(edge.1));
                let mut values: HashSet<_> = taken.map(|edge| edge.0).collect();
                values.remove(&instruction.handle().into());
                prop_assert!(values.len() >= 2);
            }
        }
    }

    #[test]
    fn phis_carry_what_the_variables_held(program in programs(), choices in vec(any::<bool>(), 200)) {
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
