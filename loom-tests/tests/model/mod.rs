//! What the models of the context share.

#![allow(dead_code, reason = "each file of models uses a part")]

use loom_tests::LlvmContext;

/// Tries every schedule with up to three preemptions, or as many as `LOOM_MAX_PREEMPTIONS` says.
pub fn check(model: impl Fn() + Send + Sync + Copy + 'static) {
    explore(3, model);
}

/// The same with fewer preemptions, for a model whose third thread multiplies the schedules.
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + Copy + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 10_000;
    // A context outgrows the stack that loom gives a model.
    builder.check(move || spawn(model).join().unwrap());
}

pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> loom::thread::JoinHandle<T> {
    loom::thread::Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

/// Runs `work` here as side 0 and, on another thread and owner, as side 1.
pub fn race<T: Send + 'static>(
    cx: &LlvmContext,
    work: impl Fn(&LlvmContext, usize) -> T + Send + Copy + 'static,
) -> [T; 2] {
    let other = cx.clone();
    let there = spawn(move || work(&other, 1));
    [work(cx, 0), there.join().unwrap()]
}
