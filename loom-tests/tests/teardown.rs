//! Owners that go while others work. Under loom, teardown verifies itself between its steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use loom_tests::{ErrorKind, LlvmContext, Metadata, MetadataKind, NodeKind, ValueEvent};

mod model;
use model::{check, race, spawn};

/// A tuple that holds an array that holds a float.
fn nested(cx: &LlvmContext) -> Metadata {
    let half = cx.const_f64(0.5).unwrap();
    let array = cx.const_array(cx.f64_type(), &[half, cx.const_undef(cx.f64_type()).unwrap()]);
    cx.md_tuple(&[Metadata::from(array.unwrap())]).unwrap()
}

#[test]
fn exactly_one_owner_tears_down_while_the_other_interns() {
    check(|| {
        let cx = LlvmContext::new();
        let tuple = nested(&cx);
        let other = cx.clone();
        let there = spawn(move || {
            other.md_tuple(&[tuple]).unwrap();
            other.teardown()
        });
        let reports: Vec<_> =
            [cx.teardown(), there.join().unwrap()].into_iter().flatten().collect();
        let [report] = &reports[..] else { panic!("{} teardowns", reports.len()) };
        assert_eq!(report.kind(NodeKind::Tuple).nodes_freed, 2);
        assert_eq!(report.kind(NodeKind::Tuple).references_dropped, 2);
    });
}

#[test]
fn either_thread_may_drop_last_while_the_other_reads() {
    check(|| {
        let cx = LlvmContext::new();
        let tuple = nested(&cx);
        let other = cx.clone();
        let read_and_drop = move |cx: LlvmContext| {
            let Ok(MetadataKind::Tuple { operands, .. }) = cx.metadata_kind(tuple) else {
                panic!()
            };
            assert!(operands.get(0).unwrap().is_some());
        };
        let there = spawn(move || read_and_drop(other));
        read_and_drop(cx);
        there.join().unwrap();
    });
}

#[test]
fn a_weak_handle_is_used_and_dropped_during_teardown() {
    check(|| {
        let cx = LlvmContext::new();
        let tuple = nested(&cx);
        let (kept, sent) = (cx.weak(tuple).unwrap(), cx.weak(tuple).unwrap());
        let there = spawn(move || [sent.get(), sent.get()]);
        drop(cx);
        assert_eq!(kept.get(), None);
        let seen = there.join().unwrap();
        assert!([[Some(tuple); 2], [Some(tuple), None], [None; 2]].contains(&seen));
    });
}

fn counter() -> (Arc<AtomicUsize>, impl Fn() + Send + 'static) {
    let count = Arc::new(AtomicUsize::new(0));
    (count.clone(), move || _ = count.fetch_add(1, Ordering::Relaxed))
}

#[test]
fn a_callback_fires_once_and_can_read_its_value() {
    check(|| {
        let cx = LlvmContext::new();
        let (calls, count) = counter();
        let _watcher = cx.watch(nested(&cx), move |view, event| {
            let ValueEvent::Deleted(tuple) = event else { panic!() };
            let Ok(MetadataKind::Tuple { operands, .. }) = view.metadata_kind(tuple) else {
                panic!()
            };
            assert!(operands.get(0).unwrap().is_some());
            count();
        });
        let other = cx.clone();
        let there = spawn(move || drop(other));
        drop(cx);
        there.join().unwrap();
        assert_eq!(calls.load(Ordering::Relaxed), 1);
    });
}

#[test]
fn a_callback_fires_once_when_an_erasure_races_with_the_removal_of_its_module() {
    check(|| {
        let cx = LlvmContext::new();
        let module = cx.add_module("");
        let global = cx.module(module).unwrap().add_variable("", cx.i8_type()).unwrap();
        let (calls, count) = counter();
        let _watcher = cx.watch(global, move |_, _| count());
        let [removed, _] = race(&cx, move |cx, side| match side {
            0 => cx.remove_module(module).is_ok(),
            _ => cx.erase_global(global).is_ok(),
        });
        assert!(removed);
        drop(cx);
        assert_eq!(calls.load(Ordering::Relaxed), 1);
    });
}

#[test]
fn a_weak_handle_that_races_with_an_erasure_ends_empty() {
    check(|| {
        let cx = LlvmContext::new();
        let global = cx.module(cx.add_module("")).unwrap().add_variable("", cx.i8_type()).unwrap();
        let [_, weak] = race(&cx, move |cx, side| match side {
            0 => cx.erase_global(global).map(|()| None).unwrap(),
            _ => cx.weak(global).ok(),
        });
        assert_eq!(weak.and_then(|weak| weak.get()), None);
    });
}

#[test]
fn a_collection_waits_for_the_other_owner_to_go() {
    check(|| {
        let mut cx = LlvmContext::new();
        let tuple = nested(&cx);
        let other = cx.clone();
        let there = spawn(move || {
            assert!(matches!(other.metadata_kind(tuple), Ok(MetadataKind::Tuple { .. })));
        });
        // No join comes first, so only the count of owners orders the collection after the read.
        while let Err(error) = cx.collect() {
            assert!(matches!(error.kind(), ErrorKind::SharedContext));
            loom::thread::yield_now();
        }
        there.join().unwrap();
        assert!(cx.metadata_kind(tuple).is_err());
    });
}
