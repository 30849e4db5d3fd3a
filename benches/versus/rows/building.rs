//! Building functions as an unoptimising frontend does, each instruction with its own location.
//!
//! The functions and their subprograms exist before the clock starts. Our side also checks each
//! body, which `IRBuilder` leaves to the verifier.

use llvm_context::{
    DebugField, DebugKind, FunctionBuilder, Global, IntPredicate, LlvmContext, Metadata, ModuleRef,
    OpFlags, Opcode, SubprogramFlags, Type, Value,
};

use crate::bench::{Bench, Run};
use crate::measure::{resident_bytes, timed};
use crate::report::Row;
use crate::{Result, Section};

const FUNCTIONS: usize = 10_000;
const STATEMENTS: u32 = 4;

pub const SECTION: Section = Section {
    name: "building",
    title: "Building functions, against `IRBuilder`",
    jobs: &[("build", build)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    let [ours, llvm, two] = bench.in_turn([
        Run::Ours(&["build", "1"]),
        Run::Llvm(&["build"]),
        Run::Ours(&["build", "2"]),
    ])?;
    assert_eq!(ours[2], llvm[2], "both sides build as many instructions");
    let label = format!("10,000 functions of {} instructions with locations", ours[2]);
    bench.add(Row::seconds(label, ours[0], llvm[0]).aiming_at(3.0));
    bench.add(Row::bytes("the memory that they take", ours[1], llvm[1]));
    bench.add(Row::seconds("on two threads, against our one", two[0], ours[0]).aiming_at(1.5));
    Ok(())
}

/// Seconds, bytes, and instructions per function. The argument is the number of threads.
fn build(arguments: &[String]) -> Result<Vec<f64>> {
    let threads: usize = arguments[0].parse()?;
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("functions"))?;
    let ty = cx.function_type(cx.i64_type(), &[cx.ptr_type(), cx.i64_type()])?;
    let functions = &declare(&module, ty)?;
    let build_share = |module: &ModuleRef<'_>, share: usize| {
        (share * FUNCTIONS / threads..(share + 1) * FUNCTIONS / threads).try_for_each(|index| {
            let ((function, scope), (callee, _)) =
                (functions[index], functions[(index + 1) % FUNCTIONS]);
            let builder = module.context().build_function(function)?;
            let mut frontend = Frontend { builder, scope, line: 0 };
            frontend.write_body(ty, callee)?;
            module.attach_body(function, frontend.builder.finish()?)
        })
    };

    let before = resident_bytes()?;
    let (outcome, seconds) = timed(|| {
        std::thread::scope(|scope| {
            let spawn = |share| {
                let (cx, module) = (cx.clone(), module.handle());
                scope.spawn(move || build_share(&cx.module(module)?, share))
            };
            let others: Vec<_> = (1..threads).map(spawn).collect();
            build_share(&module, 0)?;
            others.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })
    });
    outcome?;
    let bytes = resident_bytes()? - before;
    let last = module.body(functions[FUNCTIONS - 1].0)?.ok_or("a function has no body")?;
    Ok(vec![seconds, bytes, last.view(&cx)?.all_instructions().count() as f64])
}

fn declare(module: &ModuleRef<'_>, ty: Type) -> Result<Vec<(Global, Metadata)>> {
    let cx = module.context();
    let unit = module.parse_metadata(
        r#"!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !DIFile(filename: "a.c", directory: ""))"#,
    )?;
    let declare = |index| {
        let name = format!("f{index}");
        let scope = cx
            .debug_node(DebugKind::Subprogram)
            .set(DebugField::Name, name.as_str())?
            .set(DebugField::SubprogramFlags, SubprogramFlags::DEFINITION)?
            .set(DebugField::Unit, unit)?
            .build_distinct()?;
        let function = module.add_function(name, ty)?;
        module.add_attachment(function, "dbg", scope)?;
        Ok((function, scope))
    };
    (0..FUNCTIONS).map(declare).collect()
}

struct Frontend<'cx> {
    builder: FunctionBuilder<'cx>,
    scope: Metadata,
    line: u32,
}

impl<'cx> Frontend<'cx> {
    /// The builder, at a new location.
    fn next(&mut self) -> llvm_context::Result<&mut FunctionBuilder<'cx>> {
        self.line += 1;
        let location = self.builder.context().debug_location(self.line, 3, self.scope, None)?;
        self.builder.set_location(Some(location))?;
        Ok(&mut self.builder)
    }

    /// `for (i = 0; i < n; i++) { sum += p[i] * 3; ...; sum = callee(p, sum); } return sum;`
    fn write_body(&mut self, ty: Type, callee: Global) -> llvm_context::Result<()> {
        let (cx, b) = (self.builder.context(), &mut self.builder);
        let (int, ptr) = (cx.i64_type(), cx.ptr_type());
        let number = |value: u32| cx.const_int(int, value).map(Value::from);
        let (entry, head) = (b.add_block("")?, b.add_block("")?);
        let (step, exit) = (b.add_block("")?, b.add_block("")?);
        b.position_at_end(entry)?;
        let initial = [b.argument(0)?, b.argument(1)?, number(0)?, number(0)?];
        let slots @ [p, n, i, sum] =
            [b.alloca(ptr)?, b.alloca(int)?, b.alloca(int)?, b.alloca(int)?];
        for (value, slot) in initial.into_iter().zip(slots) {
            self.next()?.store(value, slot)?;
        }
        self.next()?.br(head)?;

        self.builder.position_at_end(head)?;
        let (index, count) = (self.next()?.load(int, i)?, self.next()?.load(int, n)?);
        let goes_on = self.next()?.icmp(IntPredicate::Slt, index, count)?;
        self.next()?.cond_br(goes_on, step, exit)?;

        self.builder.position_at_end(step)?;
        for statement in 0..STATEMENTS {
            let (base, index) = (self.next()?.load(ptr, p)?, self.next()?.load(int, i)?);
            let address = self.next()?.gep(int, base, &[index])?;
            self.builder.set_flags(address, OpFlags::INBOUNDS)?;
            let element = self.next()?.load(int, address)?;
            let product = self.next()?.binary(Opcode::Mul, element, number(statement + 3)?)?;
            self.builder.set_flags(product, OpFlags::NSW)?;
            let earlier = self.next()?.load(int, sum)?;
            let total = self.next()?.binary(Opcode::Add, earlier, product)?;
            self.next()?.store(total, sum)?;
        }
        let arguments = [self.next()?.load(ptr, p)?, self.next()?.load(int, sum)?];
        let result = self.next()?.call(ty, callee, &arguments)?;
        self.next()?.store(result, sum)?;
        let following = self.next()?.binary(Opcode::Add, index, number(1)?)?;
        self.next()?.store(following, i)?;
        self.next()?.br(head)?;

        self.builder.position_at_end(exit)?;
        let result = self.next()?.load(int, sum)?;
        self.next()?.ret(result).map(drop)
    }
}
