//! Builder variables, against stack slots that LLVM's `mem2reg` promotes.
//!
//! A function is written to a file as a list of steps, which both sides play on their builders. Our
//! time is that of `finish`, which also checks the body. LLVM's is that of the dominator tree and
//! `PromoteMemToReg`. Memory is the peak that building and promoting add to the process.

use llvm_context::{LlvmContext, Opcode};

use crate::bench::{Bench, Run};
use crate::measure::{random, resident_bytes, timed};
use crate::peer::work_folder;
use crate::report::{Row, with_commas};
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "variables",
    title: "Builder variables, against `mem2reg`",
    jobs: &[("variables", play)],
    add_rows,
};

/// Writes a function of some size.
type Shape = fn(&mut Script, u32);

const SHAPES: [(&str, u32, Shape); 7] = [
    ("variables, each live across as many branches", 4000, long_lived),
    ("variables, each live around one long loop", 2000, long_loop),
    ("diamonds over 8 variables", 10_000, diamonds),
    ("nested loops, each with its counter", 2000, nested_loops),
    ("cases of a switch in a loop, over 8 variables", 5000, interpreter),
    ("blocks of irreducible flow, over 8 variables", 5000, tangle),
    ("variables, each with a cleanup", 2000, cleanups),
];

fn add_rows(bench: &mut Bench) -> Result<()> {
    for (name, size, shape) in SHAPES {
        let (small, large) = (write_script(shape, size)?, write_script(shape, 10 * size)?);
        let [ours, llvm, tenfold] = bench.in_turn([
            Run::Ours(&["variables", &small]),
            Run::Llvm(&["variables", &small]),
            Run::Ours(&["variables", &large]),
        ])?;
        assert_eq!(ours[3], llvm[3], "both sides build as many phis for {name}");
        let label = format!("{} {name}", with_commas(size as usize));
        bench.add(Row::seconds(label, ours[1], llvm[1]).aiming_at(2.0));
        let whole = |figures: &[f64]| figures[0] + figures[1];
        bench.add(Row::seconds("with building, on both sides", whole(&ours), whole(&llvm)));
        bench.add(Row::bytes("the memory that it takes", ours[2], llvm[2]).aiming_at(1.0));
        let label = "ten times the size, against 15 times our time";
        bench.add(Row::seconds(label, whole(&tenfold), 15.0 * whole(&ours)).aiming_at(1.0));
        let label = "the same, against 15 times our memory";
        bench.add(Row::bytes(label, tenfold[2], 15.0 * ours[2]).aiming_at(1.0));
    }
    Ok(())
}

// A step is one of these and two numbers. `llvm/variables.cpp` has the same list.
/// The numbers of blocks and of variables. It comes first.
const COUNTS: u32 = 0;
const ENTER: u32 = 1;
/// Gives a variable a constant.
const SET: u32 = 2;
/// Adds the second variable to the first.
const ADD: u32 = 3;
/// Stores a variable to memory.
const USE: u32 = 4;
const JUMP: u32 = 5;
const BRANCH: u32 = 6;
/// Has a case for each block after the first, up to the second. The first is the default.
const SWITCH: u32 = 7;
const RETURN: u32 = 8;

struct Script(Vec<[u32; 3]>);

impl Script {
    fn step(&mut self, kind: u32, first: u32, second: u32) -> &mut Self {
        self.0.push([kind, first, second]);
        self
    }

    fn block(&mut self) -> u32 {
        self.0[0][1] += 1;
        self.0[0][1] - 1
    }

    /// Adds `count` blocks, and gives the first.
    fn blocks(&mut self, count: u32) -> u32 {
        self.0[0][1] += count;
        self.0[0][1] - count
    }

    /// Adds a variable, and gives it a value of its own.
    fn variable(&mut self) -> u32 {
        let variable = self.0[0][2];
        self.0[0][2] += 1;
        self.step(SET, variable, variable);
        variable
    }

    fn variables(&mut self, count: u32) {
        (0..count).for_each(|_| _ = self.variable());
    }

    fn use_all(&mut self) {
        (0..self.0[0][2]).for_each(|variable| _ = self.step(USE, variable, 0));
    }

    fn go_on_in(&mut self, block: u32) -> &mut Self {
        self.step(JUMP, block, 0).step(ENTER, block, 0)
    }

    /// Adds one of 8 variables to another.
    fn mix(&mut self) -> &mut Self {
        let bits = random(self.0.len() as u64) as u32;
        self.step(ADD, bits % 8, bits / 8 % 8)
    }

    /// Changes each of the first `count` variables under a condition.
    fn change_each(&mut self, count: u32) {
        for variable in 0..count {
            let (side, join) = (self.block(), self.block());
            self.step(BRANCH, side, join).step(ENTER, side, 0);
            self.step(ADD, variable, variable).go_on_in(join);
        }
    }
}

fn long_lived(script: &mut Script, size: u32) {
    script.variables(size);
    script.change_each(size);
    script.use_all();
}

fn long_loop(script: &mut Script, size: u32) {
    script.variables(size);
    let (head, exit) = (script.block(), script.block());
    script.go_on_in(head).change_each(size);
    script.step(BRANCH, head, exit).step(ENTER, exit, 0).use_all();
}

fn diamonds(script: &mut Script, size: u32) {
    script.variables(8);
    for _ in 0..size {
        let (left, right, join) = (script.block(), script.block(), script.block());
        script.step(BRANCH, left, right);
        script.step(ENTER, left, 0).mix().step(JUMP, join, 0);
        script.step(ENTER, right, 0).mix().go_on_in(join);
    }
    script.use_all();
}

fn nested_loops(script: &mut Script, size: u32) {
    let sum = script.variable();
    let open = |_| {
        let (counter, head) = (script.variable(), script.block());
        script.go_on_in(head).step(ADD, sum, counter);
        (counter, head)
    };
    for (counter, head) in (0..size).map(open).collect::<Vec<_>>().into_iter().rev() {
        let exit = script.block();
        script.step(ADD, counter, sum).step(BRANCH, head, exit).step(ENTER, exit, 0);
    }
    script.step(USE, sum, 0);
}

fn interpreter(script: &mut Script, size: u32) {
    script.variables(8);
    let (head, exit) = (script.block(), script.blocks(size + 1));
    script.go_on_in(head).step(SWITCH, exit, exit + size);
    for case in exit + 1..=exit + size {
        script.step(ENTER, case, 0).mix().step(JUMP, head, 0);
    }
    script.step(ENTER, exit, 0).use_all();
}

fn tangle(script: &mut Script, size: u32) {
    script.variables(8);
    let first = script.blocks(size + 1);
    script.step(JUMP, first, 0);
    for block in first..first + size {
        let far = first + (random(block.into()) % u64::from(size)) as u32;
        script.step(ENTER, block, 0).mix().step(BRANCH, block + 1, far);
    }
    script.step(ENTER, first + size, 0).use_all();
}

/// Each step may fail, and then releases what it and the steps before it have taken.
fn cleanups(script: &mut Script, size: u32) {
    let exit = script.blocks(size + 1);
    for cleanup in exit + 1..=exit + size {
        let next = script.block();
        script.variable();
        script.step(BRANCH, next, cleanup).step(ENTER, next, 0);
    }
    for variable in (0..size).rev() {
        script.go_on_in(exit + 1 + variable).step(USE, variable, 0);
    }
    script.go_on_in(exit);
}

/// Gives the path of the file.
fn write_script(shape: Shape, size: u32) -> Result<String> {
    let mut script = Script(vec![[COUNTS, 1, 0], [ENTER, 0, 0]]);
    shape(&mut script, size);
    script.step(RETURN, 0, 0);
    let path = work_folder().join(format!("variables-{size}"));
    let bytes = script.0.as_flattened().iter().flat_map(|word| word.to_ne_bytes());
    std::fs::write(&path, bytes.collect::<Vec<_>>())?;
    Ok(path.display().to_string())
}

/// The seconds to build and to finish, the peak bytes, and the number of phis.
fn play(arguments: &[String]) -> Result<Vec<f64>> {
    let bytes = std::fs::read(&arguments[0])?;
    let steps = bytes.as_chunks::<4>().0.as_chunks::<3>().0;
    let steps = steps.iter().map(|step| step.map(u32::from_ne_bytes));
    let cx = LlvmContext::new();
    let (module, int) = (cx.module(cx.add_module("variables"))?, cx.i32_type());
    let ty = cx.function_type(cx.void_type(), &[cx.i1_type(), int, cx.ptr_type()])?;
    let mut b = cx.build_function(module.add_function("f", ty)?)?;
    let (condition, selector, pointer) = (b.argument(0)?, b.argument(1)?, b.argument(2)?);
    let (mut blocks, mut variables) = (Vec::new(), Vec::new());

    let before = resident_bytes()?;
    let (outcome, building) = timed(|| -> llvm_context::Result<()> {
        for [kind, first, second] in steps {
            let (x, y) = (first as usize, second as usize);
            match kind {
                COUNTS => {
                    blocks =
                        (0..x).map(|_| b.add_block("")).collect::<std::result::Result<_, _>>()?;
                    variables = (0..y)
                        .map(|_| b.variable(int, ""))
                        .collect::<std::result::Result<_, _>>()?;
                }
                ENTER => b.position_at_end(blocks[x])?,
                SET => b.set_variable(variables[x], cx.const_int(int, second)?)?,
                ADD => {
                    let (left, right) =
                        (b.get_variable(variables[x])?, b.get_variable(variables[y])?);
                    let sum = b.binary(Opcode::Add, left, right)?;
                    b.set_variable(variables[x], sum)?;
                }
                USE => {
                    let value = b.get_variable(variables[x])?;
                    b.store(value, pointer)?;
                }
                JUMP => _ = b.br(blocks[x])?,
                BRANCH => _ = b.cond_br(condition, blocks[x], blocks[y])?,
                SWITCH => {
                    let case = |at: usize| Ok((cx.const_int(int, at as u32)?, blocks[at]));
                    let cases = (x + 1..=y).map(case).collect::<llvm_context::Result<Vec<_>>>()?;
                    b.switch(selector, blocks[x], &cases)?;
                }
                _ => _ = b.ret_void()?,
            }
        }
        Ok(())
    });
    outcome?;
    let (body, finishing) = timed(|| b.finish());
    let (body, peak) = (body?, peak_bytes()? - before);
    let phis = body.view(&cx)?.all_instructions().filter(|it| it.opcode() == Opcode::Phi).count();
    Ok(vec![building, finishing, peak, phis as f64])
}

/// The most memory that the process has had, less the pages of files.
fn peak_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kibibytes = |name| -> Result<f64> {
        let mut words = status.split_whitespace().skip_while(|word| *word != name);
        Ok(words.nth(1).ok_or("no memory figure")?.parse()?)
    };
    Ok((kibibytes("VmHWM:")? - kibibytes("RssFile:")?) * 1024.0)
}
