//! Workers that enter a shared context, against those who want it to themselves, and its teardown.

use std::time::Duration;

use loom::sync::Arc;
use loom::sync::atomic::{AtomicUsize, Ordering};
use loom_tests::{ConstantKind, ErrorKind, LlvmContext, SharedContext};

mod model;
use model::{check, explore, spawn};

/// No schedule takes this long, and under loom a wait never times out.
const PATIENCE: Duration = Duration::from_secs(3600);

/// A collection in the middle of this would make the handle stale, or free what is being read.
fn serve(shared: &SharedContext) {
    let cx = shared.enter();
    let text = cx.const_bytes("request").unwrap();
    let ConstantKind::Data(data) = cx.constant_kind(text).unwrap() else { panic!() };
    assert_eq!(data.bytes(), b"request");
}

fn worker(shared: &SharedContext) -> loom::thread::JoinHandle<()> {
    let shared = shared.clone();
    spawn(move || serve(&shared))
}

#[test]
fn a_collection_runs_between_requests() {
    check(|| {
        let shared = LlvmContext::new().into_shared();
        let worker = worker(&shared);
        shared.exclusively(PATIENCE, |cx| cx.collect()).unwrap();
        worker.join().unwrap();
    });
}

/// One worker is inside while the door closes, and the other comes to it closed.
#[test]
fn a_collection_waits_for_one_worker_and_holds_up_another() {
    explore(2, || {
        let shared = LlvmContext::new().into_shared();
        let (inside, second) = (shared.enter(), shared.clone());
        let threads = [spawn(move || drop(inside)), spawn(move || drop(second.enter()))];
        shared.exclusively(PATIENCE, |cx| cx.collect()).unwrap();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_refusal_lets_the_worker_go_on() {
    check(|| {
        let shared = LlvmContext::new().into_shared();
        let worker = worker(&shared);
        if let Err(error) = shared.exclusively(Duration::ZERO, |cx| cx.collect()) {
            assert!(matches!(error.kind(), ErrorKind::OwnersStayed { owners: 1 }));
        }
        worker.join().unwrap();
    });
}

#[test]
fn two_collections_take_turns() {
    check(|| {
        let shared = LlvmContext::new().into_shared();
        let collect = |shared: SharedContext| shared.exclusively(PATIENCE, |cx| cx.collect());
        let other = shared.clone();
        let there = spawn(move || collect(other));
        collect(shared).unwrap();
        there.join().unwrap().unwrap();
    });
}

#[test]
fn an_owner_that_entered_never_collects_by_itself() {
    check(|| {
        let shared = LlvmContext::new().into_shared();
        let worker = worker(&shared);
        let refusal = shared.enter().collect().unwrap_err();
        assert!(matches!(refusal.kind(), ErrorKind::SharedContext));
        worker.join().unwrap();
    });
}

/// The worker's page table is outgrown while it reads, and is freed by the collection.
#[test]
fn an_outgrown_page_table_is_freed_only_after_its_reader_has_left() {
    check(|| {
        let shared = LlvmContext::new().into_shared();
        let reader = shared.enter();
        let text = reader.const_bytes("early").unwrap();
        let there = spawn(move || assert!(reader.constant_kind(text).is_ok()));
        let cx = shared.enter();
        (1..=3).for_each(|byte| _ = cx.const_bytes([byte; 200]).unwrap());
        drop(cx);
        assert_eq!(shared.exclusively(PATIENCE, |cx| cx.collect()).unwrap().nodes_freed, 4);
        there.join().unwrap();
    });
}

#[test]
fn the_last_of_owners_and_shared_handles_tears_down_once() {
    explore(2, || {
        let cx = LlvmContext::new();
        let teardowns = Arc::new(AtomicUsize::new(0));
        let count = teardowns.clone();
        let text = cx.const_bytes("watched").unwrap();
        let _watcher = cx.watch(text, move |_, _| _ = count.fetch_add(1, Ordering::Relaxed));
        let (owner, shared) = (cx.clone(), cx.into_shared());
        let second = shared.clone();
        let read = move |cx: LlvmContext| assert!(cx.type_of(text).is_ok());
        let threads = [spawn(move || read(owner)), spawn(move || read(second.enter()))];
        drop(shared);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(teardowns.load(Ordering::Relaxed), 1);
    });
}
