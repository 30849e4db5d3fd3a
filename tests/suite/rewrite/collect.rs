use llvm_context::{Constant, ErrorKind, LlvmContext, Metadata, Module, NodeKind};

use super::{Fixture, on_small_stack, text_of};

const SAMPLE: &str = include_str!("../../../examples/sample.ll");

#[test]
fn a_module_prints_the_same_after_each_collection_and_interns_to_the_same_nodes() {
    let mut it = Fixture::new(SAMPLE);
    let before = it.text();
    for _ in 0..3 {
        let scratch = it.cx.parse_module("scratch", SAMPLE).unwrap();
        it.cx.remove_module(scratch).unwrap();
        assert!(it.cx.collect().unwrap().nodes_freed > 0);
        assert_eq!(it.text(), before);
    }
    let flags = it.named("llvm.module.flags");
    let again = it.cx.parse_module("again", SAMPLE).unwrap();
    assert_eq!(it.cx.module(again).unwrap().named_metadata("llvm.module.flags").unwrap(), flags);
}

#[test]
fn a_pinned_prelude_survives_and_the_rest_stays_refused_when_its_ids_are_reused() {
    let mut cx = LlvmContext::new();
    let (prelude, small) =
        (cx.md_tuple(&[cx.md_string("prelude").unwrap()]).unwrap(), cx.const_bool(true));
    let _pin = cx.track(prelude).unwrap();
    let mut stale = Vec::new();
    for round in 0..20 {
        let fresh: Vec<_> =
            (0..500).map(|n| cx.md_string(format!("{round} {n}")).unwrap()).collect();
        for handle in &stale {
            assert!(matches!(
                cx.current(*handle).unwrap_err().kind(),
                ErrorKind::InvalidHandle { .. }
            ));
        }
        stale.extend(fresh.into_iter().step_by(10));
        assert_eq!(cx.collect().unwrap().nodes_kept, 2);
    }
    assert_eq!(cx.md_tuple(&[cx.md_string("prelude").unwrap()]).unwrap(), prelude);
    assert_eq!(cx.const_bool(true), small);
}

fn small_module(cx: &LlvmContext, round: usize) -> (Module, Constant) {
    let module = cx.module(cx.add_module(format!("m{round}"))).unwrap();
    let row = cx.named_struct("Row").unwrap();
    let (number, text) = (
        cx.const_f64(round as f64 + 0.5).unwrap(),
        cx.const_bytes(format!("row {round:06}")).unwrap(),
    );
    cx.set_struct_body(row, &[cx.f64_type(), cx.ptr_type()]).unwrap();
    let value =
        cx.const_struct(row, &[number, module.private_constant(text).unwrap().into()]).unwrap();
    module
        .set_initializer(module.add_variable(format!("row{round}"), row).unwrap(), value)
        .unwrap();
    module.add_named_metadata("rows", &[cx.md_tuple(&[Metadata::from(value)]).unwrap()]).unwrap();
    (module.handle(), text)
}

/// The context's size after 1,000 rounds and after 10,000. The benchmark runs ten times as many.
fn sizes_over_rounds(keeps_survivors: bool) -> [i64; 2] {
    let (mut cx, mut survivors, mut sizes) = (LlvmContext::new(), Vec::new(), Vec::new());
    for round in 1..=10_000 {
        let (module, text) = small_module(&cx, round);
        if round % 1_000 == 0 {
            assert!(text_of(&cx, module).contains("%Row = type"));
        }
        cx.remove_module(module).unwrap();
        survivors.extend(keeps_survivors.then(|| cx.track(text).unwrap()));
        if round % 100 == 0 {
            cx.collect().unwrap();
            sizes.extend([1_000, 10_000].contains(&round).then(|| cx.stats().total_bytes()));
        }
    }
    sizes.try_into().unwrap()
}

#[test]
fn memory_is_flat_over_many_modules() {
    let [early, late] = sizes_over_rounds(false);
    assert!(late <= early + early / 10, "{early} then {late}");
}

#[test]
fn the_bytes_of_a_removed_module_come_back_at_the_next_collection() {
    let mut cx = LlvmContext::new();
    let empty = cx.stats().total_bytes();
    let line = |n| format!("@g{n} = constant [8 x i8] c\"{n:08}\", !note !{{!\"{n}\"}}\n");
    let module = cx.parse_module("m", (0..20_000).map(line).collect::<String>()).unwrap();
    let full = cx.stats().total_bytes();
    cx.remove_module(module).unwrap();
    let (removed, report) = (cx.stats(), cx.collect().unwrap());
    let collected = cx.stats();
    assert_eq!(
        (report.nodes_kept, collected.total().node_bytes, report.nodes_freed > 0),
        (0, 0, true)
    );
    assert_eq!(removed.total_bytes() - collected.total_bytes(), report.bytes_freed as i64);
    assert!(collected.total_bytes() - empty < (full - empty) / 100, "{empty}, {full}, {collected}");
}

#[test]
fn a_survivor_pins_no_more_than_256_bytes() {
    let [early, late] = sizes_over_rounds(true);
    assert!(late - early <= 9_000 * 256, "{early} then {late}");
}

#[test]
fn a_chain_and_a_cycle_of_a_million_nodes_collect_and_drop_on_a_small_stack() {
    on_small_stack(|| {
        let mut cx = LlvmContext::new();
        let ring = |cx: &LlvmContext, is_closed: bool| {
            let foot = cx.md_reserve("foot").unwrap();
            let top = (1..1_000_000).fold(foot, |below, _| cx.md_tuple(&[below]).unwrap());
            cx.md_fill_tuple(foot, &[is_closed.then_some(top)]).unwrap();
            cx.track(top).unwrap()
        };
        let (chain, cycle) = (ring(&cx, false), ring(&cx, true));
        assert_eq!(cx.collect().unwrap().nodes_kept, 2_000_000);
        drop(chain);
        assert_eq!(cx.collect().unwrap().nodes_freed, 1_000_000);
        assert_eq!(cx.teardown().unwrap().kind(NodeKind::Tuple).references_dropped, 1_000_000);
        assert_eq!(cycle.get(), None);
    });
}

#[test]
fn a_key_forgets_a_collected_node_and_keeps_a_surviving_one() {
    let mut cx = LlvmContext::new();
    let [kept, lost] = ["kept", "lost"].map(|key| cx.md_reserve_by_key(key).unwrap().0);
    let _pin = cx.track(kept).unwrap();
    cx.collect().unwrap();
    assert_eq!(cx.md_reserve_by_key("kept").unwrap(), (kept, false));
    let (again, is_new) = cx.md_reserve_by_key("lost").unwrap();
    assert!(is_new && again != lost);
    cx.md_fill_tuple(kept, &[again]).unwrap();
}
