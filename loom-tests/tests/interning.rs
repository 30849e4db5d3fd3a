//! Owners that intern, read and fill at the same time.

use loom_tests::{ConstantKind, LlvmContext, MetadataKind, NodeKind, Symbol};

mod model;
use model::{check, explore, race, spawn};

#[test]
fn equal_keys_get_one_node() {
    check(|| {
        let cx = LlvmContext::new();
        let [here, there] = race(&cx, |cx, _| cx.const_f64(0.5).unwrap());
        assert_eq!(here, there);
        assert_eq!(cx.const_f64(0.5).unwrap(), here);
    });
}

#[test]
fn a_node_made_alone_is_found_by_both_owners() {
    check(|| {
        let cx = LlvmContext::new();
        let early = cx.md_string("early").unwrap();
        assert_eq!(race(&cx, |cx, _| cx.md_string("early").unwrap()), [early; 2]);
    });
}

/// Loom's blocks hold a few nodes and its first tables are tiny, so these calls grow the map and
/// outgrow the page table that the reader has.
#[test]
fn a_read_races_with_the_growth_of_tables_and_pages() {
    check(|| {
        let cx = LlvmContext::new();
        let other = cx.clone();
        let first = other.const_bytes("first").unwrap();
        let writer = spawn(move || {
            (1..=7).for_each(|number| _ = other.const_bytes([number; 16]).unwrap());
        });
        assert_eq!(cx.const_bytes("first").unwrap(), first);
        let ConstantKind::Data(data) = cx.constant_kind(first).unwrap() else { panic!() };
        assert_eq!(data.bytes(), b"first");
        writer.join().unwrap();
    });
}

/// A map starts with four slots under loom, so the next new float doubles this one's.
fn nearly_full() -> ([LlvmContext; 3], [loom_tests::Constant; 3]) {
    let cx = LlvmContext::new();
    let owners = [cx.clone(), cx.clone(), cx];
    let old = [1.0, 2.0, 3.0].map(|number| owners[0].const_f64(number).unwrap());
    (owners, old)
}

/// Loom finds the races of a reader that starts after the writer, so the reader is the new thread.
#[test]
fn hits_find_their_nodes_while_the_map_doubles() {
    check(|| {
        let ([cx, other, _idle], old) = nearly_full();
        let reader = spawn(move || ([1.0, 2.0, 3.0].map(|it| other.const_f64(it).unwrap()), other));
        cx.const_f64(4.0).unwrap();
        assert_eq!(reader.join().unwrap().0, old);
        assert!(cx.stats().kind(NodeKind::Float).table_bytes > 0, "the map has not doubled");
    });
}

/// One thread doubles the map, while two more add one key, to the old size and to the new.
#[test]
fn equal_keys_get_one_node_while_the_map_doubles() {
    explore(1, || {
        let ([cx, second, third], old) = nearly_full();
        let start = |owner: LlvmContext, number| spawn(move || (owner.const_f64(number), owner));
        let threads = [start(second, 4.0), start(third, 5.0)];
        let here = cx.const_f64(5.0).unwrap();
        let [(four, _second), (five, _third)] = threads.map(|thread| thread.join().unwrap());
        let all = [1.0, 2.0, 3.0, 4.0, 5.0].map(|number| cx.const_f64(number).unwrap());
        assert_eq!(all, [old[0], old[1], old[2], four.unwrap(), five.unwrap()]);
        assert_eq!((here, cx.stats().kind(NodeKind::Float).unique), (all[4], 5));
    });
}

/// A map that has doubled once has room left, so an entry can go in while it doubles again.
#[test]
fn no_entry_is_lost_to_a_doubling() {
    check(|| {
        let ([cx, other, _idle], _) = nearly_full();
        (4..=5).for_each(|number| _ = cx.const_f64(number.into()).unwrap());
        let intern =
            |cx: &LlvmContext, numbers: [f64; 2]| numbers.map(|it| cx.const_f64(it).unwrap());
        let writer = spawn(move || (intern(&other, [6.0, 7.0]), other));
        let here = intern(&cx, [8.0, 9.0]);
        let (there, _other) = writer.join().unwrap();
        assert_eq!([intern(&cx, [6.0, 7.0]), intern(&cx, [8.0, 9.0])], [there, here]);
    });
}

#[test]
fn a_symbol_is_found_while_the_map_of_names_doubles() {
    check(|| {
        let cx = LlvmContext::new();
        let (other, module) = (cx.clone(), cx.add_module(""));
        let add = |name| cx.module(module).unwrap().add_variable(name, cx.i8_type()).ok();
        let globals = ["a", "b", "c"].map(add);
        let reader = spawn(move || (other.module(module).unwrap().get("a").unwrap(), other));
        cx.md_reserve_by_key("d").unwrap();
        assert_eq!(reader.join().unwrap().0, globals[0]);
        assert!(cx.stats().kind(NodeKind::Name).table_bytes > 0, "the map has not doubled");
    });
}

#[test]
fn a_symbol_that_is_found_by_name_is_whole() {
    check(|| {
        let cx = LlvmContext::new();
        let (other, module) = (cx.clone(), cx.add_module(""));
        let opened = cx.module(module).unwrap();
        // The name is there already, so nothing but its link leads to the new global.
        cx.erase_global(opened.add_variable("g", cx.i8_type()).unwrap()).unwrap();
        let reader = spawn(move || {
            if let Some(global) = other.module(module).unwrap().get("g").unwrap() {
                assert_eq!(other.type_of(global).unwrap(), other.ptr_type());
            }
            other
        });
        opened.add_variable("g", cx.i8_type()).unwrap();
        reader.join().unwrap();
    });
}

#[test]
fn one_of_two_racing_owners_reserves_a_keyed_node() {
    check(|| {
        let [here, there] = race(&LlvmContext::new(), |cx, _| cx.md_reserve_by_key("k").unwrap());
        assert!(here.0 == there.0 && here.1 != there.1);
    });
}

/// Listing users meets the other owner's nodes through their block alone, with no lock between.
#[test]
fn a_node_is_whole_before_another_owner_meets_it() {
    check(|| {
        let cx = LlvmContext::new();
        let other = cx.clone();
        let name = other.md_string("name").unwrap();
        let first = other.md_distinct_tuple(&[name]).unwrap();
        let writer = spawn(move || (other.md_distinct_tuple(&[name]).unwrap(), other));
        let users = cx.users(name).unwrap();
        let (second, _other) = writer.join().unwrap();
        let expected = [first, second].map(loom_tests::User::Metadata);
        assert!(users.contains(&expected[0]) && users.iter().all(|user| expected.contains(user)));
    });
}

#[test]
fn one_of_two_racing_fills_wins() {
    check(|| {
        let cx = LlvmContext::new();
        let reserved = cx.md_reserve("node").unwrap();
        let contents = [cx.const_bool(false).into(), cx.const_bool(true).into()];
        let outcomes = race(&cx, move |cx, side| {
            let has_won = cx.md_fill_tuple(reserved, &contents[side..=side]).is_ok();
            let MetadataKind::Tuple { operands, .. } = cx.metadata_kind(reserved).unwrap() else {
                panic!("the loser must see the winner's content");
            };
            (has_won, operands.get(0).unwrap().unwrap())
        });
        let winner = usize::from(outcomes[1].0);
        assert_eq!(outcomes[winner], (true, contents[winner]));
        assert_eq!(outcomes[1 - winner], (false, contents[winner]));
    });
}

#[test]
fn racing_declarations_get_one_global() {
    check(|| {
        let cx = LlvmContext::new();
        let module = cx.add_module("");
        let [here, there] = race(&cx, move |cx, _| {
            cx.module(module).unwrap().get_or_declare(&Symbol::variable("g", cx.i8_type())).unwrap()
        });
        assert_eq!(here, there);
        assert_eq!(cx.module(module).unwrap().snapshot().unwrap().all_symbols().len(), 1);
    });
}
