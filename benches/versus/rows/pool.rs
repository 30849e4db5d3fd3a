//! A pool of workers on one `SharedContext`: what an owner costs, and whether memory stays flat.

use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use llvm_context::{LlvmContext, SharedContext};

use crate::bench::{Bench, Run};
use crate::measure::{peak_resident_bytes, resident_bytes, timed};
use crate::report::{Row, with_commas};
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "pool",
    title: "A pool of workers",
    jobs: &[("owners", owners), ("serve", serve), ("look-ups", failed_look_ups)],
    add_rows,
};

const WORKERS: usize = 8;
const REQUESTS: usize = 1_000_000;
const REQUESTS_PER_COLLECTION: usize = 10_000;

fn add_rows(bench: &mut Bench) -> Result<()> {
    for structs in [0, 1_000_000] {
        let [ours] = bench.in_turn([Run::Ours(&["owners", &structs.to_string()])])?;
        let label = |what: &str| format!("with {} named structs: {what}", with_commas(structs));
        let row = Row::seconds(label("enter and drop, against an empty context"), ours[0], ours[1]);
        bench.add(row.aiming_at(1.0));
        let label = label("an idle owner that has made a struct, against 32 KiB");
        bench.add(Row::bytes(label, ours[2], 32768.0).aiming_at(1.0));
    }
    let ours = bench.once(Run::Ours(&["serve"]))?;
    for (what, at) in [("the context before a collection", 0), ("the process's peak", 1)] {
        let label = format!("after a million requests on 8 workers, against 100,000: {what}");
        bench.add(Row::bytes(label, ours[2 + at], ours[at]).aiming_at(1.0 / 1.25));
    }
    let ours = bench.once(Run::Ours(&["look-ups"]))?;
    let label = "what two million failed look-ups keep, against one page";
    bench.add(Row::bytes(label, ours[0], 4096.0).aiming_at(1.0));
    Ok(())
}

/// Seconds to enter and leave, and to make and drop an empty context; and an owner's bytes.
fn owners(arguments: &[String]) -> Result<Vec<f64>> {
    const TIMES: usize = 100_000;
    const OWNERS: usize = 64;
    let cx = LlvmContext::new();
    let add_struct = |cx: &LlvmContext| cx.set_struct_body(cx.named_struct("S")?, &[cx.ptr_type()]);
    (0..arguments[0].parse()?).try_for_each(|_: usize| add_struct(&cx))?;
    let shared = cx.into_shared();
    let each = |work: &dyn Fn() -> LlvmContext| {
        timed(|| (0..TIMES).for_each(|_| drop(black_box(work())))).1 / TIMES as f64
    };
    let (entering, making) = (each(&|| shared.enter()), each(&LlvmContext::new));

    let before = resident_bytes()?;
    let owners: Vec<_> = (0..OWNERS).map(|_| shared.enter()).collect();
    owners.iter().try_for_each(add_struct)?;
    Ok(vec![entering, making, (resident_bytes()? - before) / OWNERS as f64])
}

/// The context's bytes and the process's peak after a tenth of the requests, and after all.
fn serve(_: &[String]) -> Result<Vec<f64>> {
    let (shared, next) = (LlvmContext::new().into_shared(), AtomicUsize::new(1));
    let figures = Mutex::new(Vec::new());
    let work = || {
        while let request @ ..=REQUESTS = next.fetch_add(1, Ordering::Relaxed) {
            serve_one(&shared, request)?;
            if request % REQUESTS_PER_COLLECTION == 0 {
                let collect = |cx: &mut LlvmContext| Ok((cx.stats().total_bytes(), cx.collect()?));
                let (bytes, _) = shared.exclusively(Duration::from_secs(10), collect)?;
                if [REQUESTS / 10, REQUESTS].contains(&request) {
                    figures.lock().unwrap().extend([bytes as f64, peak_resident_bytes()?]);
                }
            }
        }
        Result::Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no panic"))
    })?;
    Ok(figures.into_inner()?)
}

fn serve_one(shared: &SharedContext, request: usize) -> llvm_context::Result<()> {
    let cx = shared.enter();
    let module = cx.module(cx.add_module("request"))?;
    let row = cx.named_struct_with_body("Row", &[cx.f64_type(), cx.ptr_type()])?;
    let text = module.private_constant(cx.const_bytes(format!("request {request}"))?)?;
    let value = cx.const_struct(row, &[cx.const_f64(request as f64)?, text.into()])?;
    module.set_initializer(module.add_variable(format!("row{request}"), row)?, value)?;
    cx.remove_module(module.handle())
}

fn failed_look_ups(_: &[String]) -> Result<Vec<f64>> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module("m"))?;
    module.add_variable("present", cx.i8_type())?;
    let before = cx.stats().total_bytes();
    for index in 0..2_000_000 {
        assert_eq!(module.get(format!("absent{index}"))?, None);
    }
    Ok(vec![(cx.stats().total_bytes() - before) as f64])
}
