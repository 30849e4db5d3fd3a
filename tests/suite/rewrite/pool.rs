//! `SharedContext`, on real threads. CI also runs these under AddressSanitizer.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use llvm_context::{
    ErrorKind, LlvmContext, Metadata, ProfilerOptions, SharedContext, Symbol, ValueEvent,
};

use super::text_of;

const PATIENCE: Duration = Duration::from_secs(600);
const SAMPLE: &str = include_str!("../../../examples/sample.ll");

fn collect(shared: &SharedContext) -> u64 {
    shared.exclusively(PATIENCE, |cx| cx.collect()).unwrap().nodes_freed
}

#[test]
fn eight_workers_serve_requests_while_each_collects_and_replaces() {
    const REQUESTS: usize = 4_000;
    let cx = LlvmContext::new();
    let prelude = cx.parse_module("prelude", SAMPLE).unwrap();
    let expected = text_of(&cx, prelude);
    let row = cx.named_struct_by_key("Row", "Row").unwrap();
    cx.set_struct_body(row, &[cx.f64_type(), cx.ptr_type()]).unwrap();
    let (_pin, common) = (cx.track(row).unwrap(), cx.add_module("common"));
    let (shared, next, sizes) = (cx.into_shared(), AtomicUsize::new(0), Mutex::new(Vec::new()));

    let serve = |request: usize| -> llvm_context::Result<()> {
        let cx = shared.enter();
        assert_eq!(cx.named_struct_by_key("Row", "Row")?, row);
        let name = format!("g{}", request % 50);
        let declared = cx.module(common)?.get_or_declare(&Symbol::variable(&name, row))?;
        assert_eq!(cx.module(common)?.get(&name)?, Some(declared));

        let module = cx.module(cx.add_module("request"))?;
        let text = module.private_constant(cx.const_bytes(format!("request {request}"))?)?;
        let value = cx.const_struct(row, &[cx.const_f64(request as f64)?, text.into()])?;
        module.set_initializer(module.add_variable("row", row)?, value)?;
        assert!(text_of(&cx, module.handle()).contains(&format!("c\"request {request}\"")));
        if request.is_multiple_of(500) {
            assert_eq!(text_of(&cx, prelude), expected);
        }
        cx.remove_module(module.handle())
    };
    let tidy = |cx: &mut LlvmContext| {
        let module = cx.module(common)?;
        if let (Some(old), Some(new)) = (module.get("g0")?, module.get("g1")?) {
            let holder = cx.md_tuple(&[Metadata::from(old)])?;
            drop(module);
            cx.replace_global(old, new)?;
            assert_eq!(cx.current(holder)?, cx.md_tuple(&[Metadata::from(new)])?);
        } else {
            drop(module);
        }
        cx.collect()?;
        sizes.lock().unwrap().push(cx.stats().total_bytes());
        Ok(())
    };
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                while let request @ ..REQUESTS = next.fetch_add(1, Ordering::Relaxed) {
                    serve(request).unwrap();
                    if request % 100 == 99 {
                        shared.exclusively(PATIENCE, tidy).unwrap();
                    }
                }
            });
        }
    });
    let sizes = sizes.into_inner().unwrap();
    // Each of the eight owners that can be inside at once leaves its counters.
    assert!(sizes[sizes.len() - 1] <= sizes[0] + 8 * 4096, "{sizes:?}");
}

#[test]
fn a_time_out_counts_the_owners_that_stayed_and_lets_the_others_in() {
    let shared = LlvmContext::new().into_shared();
    let owners = [shared.enter(), shared.enter()];
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                let never = |_: &mut LlvmContext| -> llvm_context::Result<()> { unreachable!() };
                let error = shared.exclusively(Duration::from_millis(2), never).unwrap_err();
                assert!(matches!(error.kind(), ErrorKind::OwnersStayed { owners: 2..=3 }));
            }
        });
        // As under work stealing: this thread holds owners and enters again, however often the door closes.
        (0..20).for_each(|_| drop(shared.enter()));
        is_done.store(true, Ordering::Relaxed);
    });
    drop(owners);
    assert_eq!(collect(&shared), 0);
}

#[test]
fn the_closure_may_enter_and_ask_again_on_its_own_thread() {
    let shared = LlvmContext::new().into_shared();
    let report = shared.exclusively(Duration::MAX, |cx| {
        let inner = shared.enter();
        assert_eq!(inner.const_bytes("text")?, cx.const_bytes("text")?);
        assert!(matches!(cx.collect().unwrap_err().kind(), ErrorKind::SharedContext));
        drop(inner);
        let again = shared.exclusively(Duration::MAX, |cx| cx.collect());
        assert!(matches!(again.unwrap_err().kind(), ErrorKind::OwnersStayed { owners: 1 }));
        cx.collect()
    });
    assert_eq!(report.unwrap().nodes_freed, 1);
}

/// The closure's own thread could enter in the middle of the other thread's work.
#[test]
fn the_closures_owner_is_not_the_only_one_on_another_thread() {
    let shared = LlvmContext::new().into_shared();
    let lend = |cx: &mut LlvmContext| thread::scope(|it| it.spawn(|| cx.collect()).join().unwrap());
    let refusal = shared.exclusively(PATIENCE, lend).unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::SharedContext));
}

#[test]
fn a_panic_in_the_closure_opens_the_door() {
    let shared = LlvmContext::new().into_shared();
    let fail = |_: &mut LlvmContext| -> llvm_context::Result<()> { panic!("on purpose") };
    assert!(
        thread::scope(|scope| scope.spawn(|| shared.exclusively(PATIENCE, fail)).join()).is_err()
    );
    shared.enter().const_f64(0.5).unwrap();
    assert_eq!(collect(&shared), 1);
}

#[test]
fn an_owner_that_is_taken_out_of_the_closure_is_one_like_any_other() {
    let shared = LlvmContext::new().into_shared();
    let mut taken = shared.exclusively(PATIENCE, |cx| Ok(std::mem::take(cx))).unwrap();
    assert!(matches!(taken.collect().unwrap_err().kind(), ErrorKind::SharedContext));
    assert_eq!(taken.const_f64(0.5).unwrap(), shared.enter().const_f64(0.5).unwrap());
    drop(shared);
    assert_eq!(taken.collect().unwrap().nodes_freed, 1);
}

#[test]
fn what_a_callback_adds_during_a_collection_survives_it() {
    let shared = LlvmContext::new().into_shared();
    let (inner, pin) = (shared.clone(), Arc::new(Mutex::new(None)));
    let (cx, slot) = (shared.enter(), pin.clone());
    let _watcher = cx.watch(cx.const_f64(0.5).unwrap(), move |_, _| {
        let cx = inner.enter();
        *slot.lock().unwrap() = cx.track(cx.const_bytes("late").unwrap()).ok();
    });
    drop(cx);
    assert_eq!(collect(&shared), 1);
    let late = pin.lock().unwrap().take().unwrap().get();
    assert_eq!(shared.enter().const_bytes("late").ok(), late);
}

#[test]
fn teardown_waits_for_the_last_owner_and_the_last_shared_handle() {
    for is_owner_last in [false, true] {
        let (cx, is_deleted) = (LlvmContext::new(), Arc::new(AtomicBool::new(false)));
        let flag = is_deleted.clone();
        let _watcher = cx.watch(cx.const_f64(0.5).unwrap(), move |_, event| {
            flag.store(matches!(event, ValueEvent::Deleted(_)), Ordering::Relaxed);
        });
        let shared = cx.into_shared();
        assert!(shared.enter().teardown().is_none());
        let mut holders: Vec<Box<dyn Send>> = vec![Box::new(shared.enter()), Box::new(shared)];
        holders.remove(usize::from(is_owner_last));
        assert!(!is_deleted.load(Ordering::Relaxed));
        drop(holders);
        assert!(is_deleted.load(Ordering::Relaxed));
    }
}

#[test]
fn an_owner_is_as_small_in_a_large_context_as_in_an_empty_one() {
    let add_struct = |cx: &LlvmContext| {
        let ty = cx.named_struct("S").unwrap();
        cx.set_struct_body(ty, &[cx.ptr_type()]).unwrap();
        cx.const_zero(ty).unwrap();
    };
    let cx = LlvmContext::new();
    (0..50_000).for_each(|_| add_struct(&cx));
    let shared = cx.into_shared();
    let first = shared.enter();
    let before = first.stats().total_bytes();
    let owners: Vec<_> = (0..64).map(|_| shared.enter()).collect();
    owners.iter().for_each(add_struct);
    let each = (first.stats().total_bytes() - before) / 64;
    assert!(each < 32 << 10, "{each}");
}

#[test]
fn the_profiler_reports_collections_and_their_pauses() {
    let shared = LlvmContext::with_profiler(ProfilerOptions::default()).into_shared();
    (0..1000).for_each(|number| _ = shared.enter().const_f64(number.into()).unwrap());
    let freed = shared.exclusively(PATIENCE, |cx| cx.collect()).unwrap().bytes_freed;
    let cx = shared.enter();
    assert!(shared.exclusively(Duration::ZERO, |cx| cx.collect()).is_err());

    let profile = cx.profile().unwrap();
    assert_eq!((profile.collections.count, profile.pauses.count), (1, 2));
    assert!(freed > 16_000 && profile.collected_bytes == freed);
    assert!(profile.pauses.longest >= profile.collections.longest);
    let text = profile.to_string();
    assert!(text.contains("Collections: ") && text.contains("Workers held up: "), "{text}");
}
